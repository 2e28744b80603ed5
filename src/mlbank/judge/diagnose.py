"""Why is a wrong answer wrong? Known mistakes first, then the slips that every exercise shares.

Outcomes on hidden inputs only ever select among our own sentences. No text or number from them is quoted.
"""

import builtins
import hashlib
import re
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlbank.coach.compare import close, difference, fitted, numeric, parts, rows_differ
from mlbank.coach.data import Table, Unordered
from mlbank.coach.show import show
from mlbank.course.language import _
from mlbank.course.verdicts import Example, Status, Verdict
from mlbank.exercise import AnyQuestion, Mistake, Vector, hint, signature
from mlbank.judge.key import Key
from mlbank.run.values import Outcome

Finding = tuple[str | None, str]  # the mistake's label, and the hint
STATUS_OF_ERROR = {"": Status.WRONG, "NotImplementedError": Status.MISSING, "MemoryError": Status.MEMORY}


def error_name(name: str) -> str:
    known = name == "LinAlgError" or issubclass(_builtin_class(name), BaseException)
    return name if known else "Exception"


def _builtin_class(name: str) -> type:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) else object


def diagnose(key: Key, outcomes: Sequence[Outcome], on_examples: Sequence[Outcome] = ()) -> Verdict:
    """The verdict on `outcomes`, which do not pass."""
    wrong, breach = key.failing(outcomes), _breach(key.question, outcomes)
    if breach and not wrong:
        return Verdict(Status.WRONG, breach[1], breach[0])
    error = next((error_name(o.error) for o in outcomes if o.error), "")
    known = _choice(key, outcomes[0]) if key.question.kind == "choice" else _known(key, outcomes, wrong)
    notes = [breach[1]] if breach else []
    if not known and (flow := _flow(key, outcomes)):
        known, step = _named(key, flow), flow.question.name
        notes.insert(0, _("That hint is about the step `{name}`, whose result yours builds on.", name=step))
    label, message = known or _slip(Evidence(key, outcomes, wrong, on_examples))
    status = STATUS_OF_ERROR.get(error, Status.ERROR)
    seen = [o.error or show(o.value, digits=4, limit=sys.maxsize) for o in outcomes] if not label else ""
    group = hashlib.sha256(repr(seen).encode()).hexdigest()[:12] if seen else ""
    return Verdict(status, message, label, _example(key, on_examples), group, notes)


def is_known_mistake(key: Key, outcomes: Sequence[Outcome]) -> bool:
    wrong = key.failing(outcomes)
    return bool(wrong and _known(key, outcomes, wrong))


def foreseen(key: Key, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """What the known mistake behind `outcomes` gives on the examples. Empty if there is no such mistake."""
    known = _known(key, outcomes, key.failing(outcomes))
    return next((ours for mistake, ours in key.examples.slips if _named(key, mistake) == known), [])


def quoted(outcome: Outcome) -> str:
    return f"{error_name(outcome.error)}: {outcome.message}" if outcome.error else show(outcome.value)


def worded(question: AnyQuestion, text: str) -> str:
    """An author's text in the student's language, and with the names that this notebook uses."""
    return re.sub(r"(?<=`)\w+(?=[`(])", lambda name: question.spelled(name[0]), _(text))


def _named(key: Key, mistake: Mistake) -> Finding:
    return mistake.label, worded(key.question, mistake.hint)


def _breach(question: AnyQuestion, outcomes: Sequence[Outcome]) -> Finding | None:
    broken = next((outcome.broken for outcome in outcomes if outcome.broken), None)
    if not broken or not question.rules:
        return None
    rule = question.rules[broken[0] % len(question.rules)]
    if rule.loops is None:
        name = broken[1] if broken[1] in rule.banned else rule.banned[0]  # The child's own words are never quoted.
        message = _("This must be written without `{name}`. Your code uses it, itself or in a helper.", name=name)
    elif rule.loops:
        message = _("Your code has too many loops. The limit is {n}.", n=rule.loops)
    else:
        message = _("This must be written without a loop.")
    if rule.loops is not None:
        message += " " + _("Loops in helpers count, and so do comprehensions, `map`, `np.vectorize` and recursion.")
    place = f"`{rule.only_in}`: " if rule.only_in else ""
    return "forbidden" if rule.loops is None else "loop", worded(question, rule.hint) if rule.hint else place + message


def _flow(key: Key, outcomes: Sequence[Outcome]) -> Mistake | None:
    """The mistake in an earlier step that alone explains every result. One that never varies has too many causes."""
    if not key.question.uses or any(outcome.error for outcome in outcomes) or _constant(key, outcomes):
        return None
    alike = [
        mistake
        for mistake, theirs in key.flows
        if not any(difference(got.value, want.value, key.question) for got, want in zip(outcomes, theirs, strict=True))
    ]
    return alike[0] if len({mistake.hint for mistake in alike}) == 1 else None


def _choice(key: Key, outcome: Outcome) -> Finding | None:
    chosen, right = key.chosen(outcome.value), key.chosen(key.expected[0]) or frozenset()
    if outcome.error:
        return None
    if not chosen or not chosen <= key.options:
        return "not_an_option", _("This is not one of the options. Copy the option's name, in quotes.")
    if isinstance(key.expected[0], str) and len(chosen) > 1:
        return "several_options", _("Only one option is right, and you gave several.")
    # Among several options a student may slip more than once: name the largest slip that is part of theirs.
    slips = [((key.chosen(o[0].value) or frozenset()) ^ right, mistake) for mistake, o in key.mistakes]
    within = [(len(slip), mistake) for slip, mistake in slips if slip <= chosen ^ right]
    return _named(key, max(within, key=lambda pair: pair[0])[1]) if within else None


def _gist(outcome: Outcome) -> tuple[str, ...]:
    """An exception, less the sizes in its message. `@` and np.dot word one complaint in two ways."""
    words = re.findall(r"[a-z]+", outcome.message.lower())[:3]
    return (outcome.error, *(["matmul"] if words[:1] in (["matmul"], ["shapes"]) else words))


def _known(key: Key, outcomes: Sequence[Outcome], wrong: list[int]) -> Finding | None:
    """The mistake that behaves like the answer on every case or, failing that, wherever neither raises."""
    alike, nearly = [], []
    for mistake, theirs in key.mistakes:
        exact, shared = True, 0
        for i, (got, want) in enumerate(zip(outcomes, theirs, strict=True)):
            if got.error or want.error:
                exact = exact and _gist(got) == _gist(want)
            elif difference(got.value, want.value, key.question):
                break
            else:
                shared += i in wrong
        else:
            if exact:
                alike.append(_named(key, mistake))
            elif shared >= 2:
                nearly.append(_named(key, mistake))
    if key.question.own and alike[1:] and alike[0][1] != alike[1][1]:
        also = _("On your numbers, another slip gives the same value:")
        return alike[0][0], f"{alike[0][1]} {also} {alike[1][1]}"
    return next(iter(alike + nearly), None)


@dataclass
class Evidence:
    """A wrong answer, as the detectors of slips see it."""

    key: Key
    outcomes: Sequence[Outcome]
    wrong: list[int]  # the cases that it fails
    on_examples: Sequence[Outcome]

    def __post_init__(self) -> None:
        self.first, self.want = self.outcomes[self.wrong[0]], self.key.expected[self.wrong[0]]
        self.fault = self.key.fault(self.wrong[0], self.first)
        self.pairs = _numbers(self.key, self.outcomes)
        self.finite = all(np.isfinite(got).all() for got, _want in self.pairs)


def _slip(evidence: Evidence) -> Finding:
    detectors = (
        _wrong_part,
        _fixed_size,
        _exception,
        _no_result,
        _ignores_input,
        _wrong_form,
        _unmet_property,
        _wrong_arithmetic,
    )
    found = next(filter(None, (detect(evidence) for detect in detectors)), None)
    return found or (None, _unexplained(evidence.key, evidence.wrong))


def _fixed_size(e: Evidence) -> Finding | None:
    if not _tied_to_one_size(e.key, e.wrong, e.on_examples):
        return None
    return "fixed_size", _(
        "This works only for inputs of one size. Take the sizes from the arguments' shapes, not from the example."
    )


def _exception(e: Evidence) -> Finding | None:
    return next((_raised(outcome, error_name(outcome.error)) for outcome in e.outcomes if outcome.error), None)


def _no_result(e: Evidence) -> Finding | None:
    if e.first.value is not None:
        return None
    if e.key.question.kind != "function":
        return "no_return", _("The value is None. Does the function that made it end in `return`?")
    if e.first.printed:
        return "printed", _("The function prints its result and returns None. Use `return`, not `print`.")
    return "no_return", _("The function returned None. Every path through it must end in `return`.")


def _ignores_input(e: Evidence) -> Finding | None:
    if len(e.outcomes) <= 2 or not e.finite or e.fault == "type" or not _constant(e.key, e.outcomes):
        return None
    return "constant", _(
        "The result is the same whatever the input. Check that it is computed from the function's arguments, "
        "and not from the notebook's variables or an example's value."
    )


def _wrong_part(e: Evidence) -> Finding | None:
    """In a dict or a table. The names of the parts are told only if every case has the same, so none is secret."""
    if not isinstance(e.want, dict | Table) or (given := parts(e.first.value, e.want)) is None:
        return None
    wanted = list(parts(e.want, e.want) or ())
    public = all(list(parts(want, e.want) or ()) == wanted for want in (*e.key.expected, *e.key.examples.expected))
    if given.keys() != set(wanted):
        if not public:
            return "wrong_keys", _("This does not have the keys or columns that the question asks for.")
        names = ", ".join(f"`{name!r}`" for name in wanted)
        return "wrong_keys", _("The result must have these keys or columns, and no others: {names}.", names=names)
    if e.key.question.view or (e.key.question.requirements and e.fault == "value"):
        return None
    if isinstance(e.want, Table) and (rows := _wrong_rows(e.first.value, e.want)):
        return rows
    return _slip_in_a_part(e, wanted) if public and not any(outcome.error for outcome in e.outcomes) else None


def _wrong_rows(got: Any, want: Table) -> Finding | None:
    fault = rows_differ(got, want)
    if fault == "value":
        return "order", _("The right rows are there, but in another order than the question asks for.")
    if fault or any(len(column) != len(want.columns[name]) for name, column in (parts(got, want) or {}).items()):
        return "wrong_rows", _("This does not have the rows that the question asks for. Look at its index.")
    return None


def _slip_in_a_part(e: Evidence, names: list[Hashable]) -> Finding | None:
    """Name the wrong parts, and look at the first as at a whole answer."""
    wrong = {}
    for name in names:
        key = e.key.part(name)
        outcomes = [
            Outcome((parts(o.value, w) or {}).get(name)) for o, w in zip(e.outcomes, e.key.expected, strict=True)
        ]
        faults = {i: key.fault(i, outcome) for i, outcome in enumerate(outcomes)}
        # Where properties judge the values, only a part's form can be wrong by itself.
        if failing := [
            i for i, fault in faults.items() if fault and not (e.key.question.requirements and fault == "value")
        ]:
            wrong[name] = Evidence(key, outcomes, failing, ())
    if not wrong:
        return None
    first, evidence = next(iter(wrong.items()))
    found = _wrong_part(evidence) or _wrong_form(evidence) or _wrong_arithmetic(evidence)
    if isinstance(e.want, Table) and e.want.series:
        return found
    listed = _("These parts of the result are wrong: {names}.", names=", ".join(f"`{name!r}`" for name in wrong))
    if not found:
        return None, listed
    return found[0], f"{listed} `{first!r}`: {found[1]}" if len(wrong) > 1 else f"`{first!r}`: {found[1]}"


def _wrong_form(e: Evidence) -> Finding | None:
    got, wanted = _("a set") if e.first.kind in ("set", "frozenset") else _kind(e.first.value), _kind(e.want)
    if e.fault == "type":
        return "wrong_type", _("Expected {want}, but this is {got}.", want=wanted, got=got)
    if e.fault == "shape":
        if e.pairs and all(g.T.shape == w.shape and close(g.T, w, e.key.question) for g, w in e.pairs):
            return "transposed", _("The values are right, but the result is transposed.")
        if got == wanted:
            return "wrong_shape", _("This is {got}, but not of the expected size.", got=got)
        return "wrong_shape", _("Expected {want}, but this is {got}.", want=wanted, got=got)
    if not e.finite:
        return "not_finite", _(
            "The result holds NaN or infinity. Look for a division by zero, the log of zero or an overflow."
        )
    return None


def _unmet_property(e: Evidence) -> Finding | None:
    unmet = e.key.unmet(e.wrong[0], e.first.value) if e.key.question.requirements else None
    return (e.key.question.label(unmet.__name__), worded(e.key.question, hint(unmet))) if unmet else None


def _wrong_arithmetic(e: Evidence) -> Finding | None:
    comparable = e.pairs and not e.key.question.view and all(got.shape == want.shape for got, want in e.pairs)
    return _arithmetic(e.key, e.pairs) if comparable else None


def _constant(key: Key, outcomes: Sequence[Outcome]) -> bool:
    given = {show(outcome.value, limit=sys.maxsize) for outcome in outcomes}
    empty = (array := numeric(outcomes[0].value)) is not None and not array.size
    return len(given) == 1 and not empty and len(set(map(show, key.expected))) > 1


def _unexplained(key: Key, wrong: list[int]) -> str:
    if key.question.kind != "function" and not isinstance(key.expected[0], np.ndarray):
        return _("At least one part of this is wrong. Check each against the lesson's definitions.")
    if key.question.kind != "function":
        return _("This is not the right value. Work it out again, one step at a time, from the definitions.")
    if len(wrong) < len(key.cases) / 2:
        return _("Right on most inputs, but not on all. Check the edge cases that the question describes.")
    return _("The result has the right form but the wrong value. Compare your code with the formula.")


def _raised(outcome: Outcome, error: str) -> Finding:
    if error == "NotImplementedError":
        return None, _("The code still reaches `raise NotImplementedError()`. Return the result before it.")
    if error == "MemoryError":
        return None, _("The code used more memory than allowed.")
    if error in ("NameError", "UnboundLocalError"):
        return "undefined_name", _(
            "The code raised NameError: it uses a name that the saved notebook does not define. "
            "Restart the kernel and run all cells to see it."
        )
    if error == "TypeError" and re.search(r"positional arguments?", outcome.message):
        return "signature", _(
            "A call has the wrong number of arguments (TypeError). Keep the `def` line as it was given, "
            "and check the calls inside it."
        )
    if error == "ValueError" and re.search(r"matmul|not aligned|broadcast", outcome.message):
        return "shapes_clash", _(
            "The code raised ValueError: two shapes do not fit. Print each `.shape`, and check for a "
            "missing `.T`, or `*` where `@` is meant."
        )
    if error == "ValueError" and "truth value" in outcome.message:
        return "if_on_array", _(
            "The code raised ValueError: `if`, `max` or `and` was given a whole array. "
            "Use NumPy's elementwise functions, or `.all()` or `.any()`."
        )
    if "Cannot cast ufunc" in outcome.message:
        return "integer_array", _(
            "The code updates an array of integers in place with fractions. Make a new array of floats."
        )
    return None, _("The code raised {error}.", error=error)


def _numbers(key: Key, outcomes: Sequence[Outcome]) -> list[tuple[Vector, Vector]]:
    """Each answer beside its expected value, if they are all numbers."""
    pairs = []
    for outcome, want in zip(outcomes, key.expected, strict=True):
        got = numeric(outcome.value, spelled=key.question.kind == "by_hand")
        if got is None or not isinstance(want, np.ndarray):
            return []
        pairs.append((fitted(got, want.shape), want))
    return pairs


def _arithmetic(key: Key, pairs: list[tuple[Vector, Vector]]) -> Finding | None:
    question = key.question
    got, want = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    if all(close(g.T, w, question) if g.T.shape == w.shape else False for g, w in pairs):
        return "transposed", _("The values are right, but the result is transposed.")
    if close(-got, want, question):
        return "sign", _("The sign is reversed. Check the order of each subtraction, and each minus.")
    if all(close(np.sort(g, axis=None), np.sort(w, axis=None), question) for g, w in pairs):
        return "order", _("The right values are there, but in another order than the question asks for.")
    if any(close(got, np.round(want, digits), question) for digits in range(1, 6)):
        return "rounded", _("The result is rounded too much. Keep the precision that the question states.")
    if question.kind != "function":
        return None
    if close(got, np.trunc(want), question):
        return "integer_array", _("The fractions are cut off. The result is probably stored in an array of integers.")
    with np.errstate(all="ignore"):
        if len(np.unique(want)) > 2 and close(got * (want @ want) / (got @ want), want, question):
            return "factor", _("Every result is off by the same factor. Check the constants in the formula.")
        if len(np.unique(want)) > 2 and close(got - np.mean(got - want), want, question):
            return "offset", _("Every result is off by the same amount. A constant term is lost or added.")
    return None


def _tied_to_one_size(key: Key, wrong: list[int], on_examples: Sequence[Outcome]) -> bool:
    """Is there a dimension at which the answer works for an example's size, and for no other?"""
    trials = [(case, i not in wrong) for i, case in enumerate(key.cases)]
    trials += [(key.examples.cases[i], not key.examples.fault(i, o)) for i, o in enumerate(on_examples)]
    for position, argument in enumerate(key.examples.cases[0] if on_examples else ()):
        for axis, size in enumerate(argument.shape if isinstance(argument, np.ndarray) else ()):
            sizes = [(np.shape(case[position])[axis : axis + 1], ok) for case, ok in trials if case[position:]]
            if size > 1 and sum(ok for _size, ok in sizes) > 1 and all((n == (size,)) == ok for n, ok in sizes):
                return True
    return False


def _kind(value: Any) -> str:
    if isinstance(value, Table):
        return _("a Series") if value.series else _("a DataFrame")
    if isinstance(value, dict | Unordered):
        return _("a dict") if isinstance(value, dict) else _("a set")
    if value is None:
        return "None"
    array = numeric(value)
    if array is not None:
        kinds = [_("a single value"), _("a vector"), _("a matrix"), _("an array of three or more dimensions")]
        return kinds[min(array.ndim, 3)] if array.size else _("an empty array")
    if isinstance(value, list):
        words = all(isinstance(item, str) for item in value)
        return _("a list of words") if words else _("a list of parts with different shapes")
    return _("text") if isinstance(value, str) else _("an object that is not a number, text or array")


def _example(key: Key, outcomes: Sequence[Outcome]) -> Example | None:
    for i, outcome in enumerate(outcomes):
        if key.examples.fault(i, outcome):
            driver = key.question.driver
            names = list(signature(driver or key.question.reference).parameters)[bool(driver) :]
            inputs = [(name, show(value)) for name, value in zip(names, key.examples.cases[i], strict=False)]
            many_right = key.question.view or key.question.requirements
            expected = "" if many_right else show(key.examples.written[i].value)
            how = worded(key.question, hint(driver)) if driver and hint(driver) else ""
            return Example(inputs, quoted(outcome)[:600], expected, how)
    return None
