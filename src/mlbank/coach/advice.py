"""What to tell a student about a wrong answer: its cause, its place, and an input on which it fails."""

import ast
import ctypes
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

import numpy as np

from mlbank.coach import errors, slips
from mlbank.coach.calls import Outcome, call, error_name
from mlbank.coach.data import Unordered
from mlbank.coach.key import Key
from mlbank.coach.recognition import Match, recognise
from mlbank.coach.rules import Inspection
from mlbank.coach.search import Found, Search
from mlbank.coach.show import literal, show
from mlbank.coach.slips import Finding
from mlbank.coach.source import Place, Program, Unit, stored
from mlbank.coach.words import _

MAX_QUOTED = 600  # characters of a result
MAX_INPUT = 4000


@dataclass
class Example:
    """A failing input that carries no marks."""

    inputs: list[tuple[str, str]]
    got: str
    expected: str
    how: str = ""  # what the question's driver does with the inputs
    call: str = ""


@dataclass
class Advice:
    message: str
    mistake: str | None = None
    places: list[Place] = field(default_factory=list)  # The first is the one at fault.
    example: Example | None = None


@dataclass
class Attempt:
    """What an answer did on the practice cases."""

    outcomes: list[Outcome]
    error: BaseException | None  # the first that it raised
    breach: tuple[str, int] | None  # the file and line that break a rule


class Overtime(Exception):
    pass


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """Raises Overtime in this thread, again and again if it is caught. Signals would do only on some systems."""
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            frame, importing = sys._current_frames().get(thread), False
            while frame:
                importing, frame = importing or "importlib" in frame.f_code.co_filename, frame.f_back
            wait = seconds if importing else 0.02
            if not importing and not done.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Overtime))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def attempt(key: Key, answer: Any, is_theirs: Callable[[FunctionType], bool], seconds: float) -> Attempt:
    inspection, raised = Inspection(answer, key.question.rules, is_theirs), list[BaseException]()
    outcomes: list[Outcome] = []
    try:
        with _within(seconds):
            for case in key.cases:
                with inspection.watching(not outcomes):
                    outcomes.append(call(key.driven(answer), case, raised))
                if raised and isinstance(raised[-1], Overtime):
                    outcomes.pop()
                    break
    except Overtime as error:
        raised.append(error)
    outcomes += [Outcome(error="TimeoutError", message=f"{seconds:g}") for _case in key.cases[len(outcomes) :]]
    outcomes[0].broken = inspection.broken
    stopped = [error for error in raised if isinstance(error, Overtime)]
    return Attempt(outcomes, next(iter(stopped + raised), None), inspection.line)


def breach(key: Key, outcomes: Sequence[Outcome]) -> Finding | None:
    broken, rules = next((outcome.broken for outcome in outcomes if outcome.broken), None), key.question.rules
    if not broken or not rules:
        return None
    number = broken[0] % len(rules)
    rule = rules[number]
    if rule.loops is None:
        name = broken[1] if broken[1] in rule.banned else rule.banned[0]  # The code's own words are never quoted.
        message = _("This must be written without `{name}`. Your code uses it, itself or in a helper.", name=name)
    elif rule.loops:
        message = _("Your code has too many loops. The limit is {n}.", n=rule.loops)
    else:
        message = _("This must be written without a loop.")
    if rule.loops is not None:
        message += " " + _("Loops in helpers count, and so do comprehensions, `map`, `np.vectorize` and recursion.")
    place = f"`{rule.only_in}`: " if rule.only_in else ""
    return "forbidden" if rule.loops is None else "loop", key.wording.rules[number] or place + message


def from_results(key: Key, outcomes: Sequence[Outcome], names: Sequence[str] | None = None) -> Advice:
    """All that can be said without the code. Without `names`, only our own sentences are used."""
    wrong, broken = key.failing(outcomes), breach(key, outcomes)
    if broken and not wrong:
        return Advice(broken[1], broken[0])
    match, raised = recognise(key, outcomes), next((outcome for outcome in outcomes if outcome.error), None)
    label: str | None
    if match and match.certain:
        label, message = match.label, match.hint
    else:
        seen = errors.explain(raised, names) if raised else slips.slip(key, outcomes)
        label, message = seen or (None, "" if match else slips.unexplained(key, wrong))
        if match:
            label, message = match.label, f"{message if raised else ''} {_asked(match)}".strip()
    return Advice(f"{message} {broken[1]}" if broken else message, label)


def _asked(match: Match) -> str:
    return _("Could this be the slip? {hint}", hint=match.hint)


Recognised = tuple[Advice, bool]  # and whether the match is certain


def recognised(key: Key, outcomes: Sequence[Outcome]) -> Recognised | None:
    """The advice for results that are in every case those of one known mistake."""
    match = recognise(key, outcomes)
    if not (match and match.exact):
        return None
    return replace(from_results(key, outcomes, ()), example=example(key, outcomes)), match.certain


def at_a_glance(key: Key, told: Recognised | None, unit: Unit) -> Advice | None:
    """A known mistake in a function of one line needs no search."""
    statement = unit.only_statement()
    if not (told and statement) or (not told[1] and _unused(key, unit)):
        return None
    return replace(told[0], places=[unit.place_of(statement)])


def advise(key: Key, tried: Attempt, program: Program, given: Sequence[str], functions: Sequence[str]) -> Advice:
    """For an attempt that fails. `given` are the lesson's names, and `functions` its earlier answers."""
    outcomes, units = tried.outcomes, program.units
    if not key.failing(outcomes):
        advice = from_results(key, outcomes)
        advice.places = list(filter(None, [tried.breach and program.place(*tried.breach)]))
        return advice
    if units and (advice_now := at_a_glance(key, recognised(key, outcomes), units[0])):
        return advice_now
    advice = _first_look(key, tried, program, set(given))
    advice.example = example(key, outcomes)
    # An edit that happens to lift a method over a bar on held-out data shows no fault.
    if isinstance(tried.error, NotImplementedError) or (key.withholds and not tried.error):
        return advice
    match = recognise(key, outcomes)
    sure = bool(match and match.certain)
    found = Search(key, program, outcomes, functions).run(thorough=not sure)
    if found:
        _add(advice, found, len(key.cases), sure)
    # A known mistake or an unmet property has named the cause, and a guess could only point away from it.
    if not advice.places and units and not (match or key.properties):
        uncured = _("No small change was found that cures it. Is the fault in this line?")
        advice.places = list(filter(None, [_likeliest(units[0], uncured)]))
    return advice


def _first_look(key: Key, tried: Attempt, program: Program, given: set[str]) -> Advice:
    outcomes, error = tried.outcomes, tried.error
    if isinstance(error, Overtime):
        message = _("The code was stopped after {n} seconds.", n=outcomes[-1].message)
        return Advice(message, None, list(filter(None, [program.loop_around(error, _("Does this loop ever end?"))])))
    own = [name for unit in program.units for name in stored(unit.node)]
    advice = from_results(key, outcomes, [*own, *(name for name in program.names if not name.startswith("_"))])
    match = recognise(key, outcomes)
    advice.places = list(filter(None, [program.where(error, _("The error arises here.")) if error else None]))
    if not program.units or (match and match.certain) or isinstance(error, NotImplementedError):
        return advice
    unused, outside = _unused(key, program.units[0]), program.outside_data(given)
    if unused and outside and (error or not match):
        unit, name = outside[0]
        message = _(
            "The argument `{unused}` is never used, and the code reads the notebook's variable `{name}`.",
            unused=unused[0].arg,
            name=name.id,
        )
        return Advice(message, "notebook_variable", [unit.place_of(name, _("This is not one of the arguments."))])
    if unused and not error:
        fact = _("The argument `{name}` is never used.", name=unused[0].arg)
        return Advice(f"{fact} {advice.message}" if advice.mistake else fact, advice.mistake or "unused_argument")
    if outside and not error:
        unit, name = outside[0]
        advice.places = [unit.place_of(name, _("This is the notebook's variable. Is it right for every input?"))]
    return advice


def _unused(key: Key, unit: Unit) -> list[ast.arg]:
    """By position, since a student may rename the parameters."""
    if not isinstance(unit.node, ast.FunctionDef) or key.question.driver:
        return []
    ours = dict(zip(unit.node.args.args, key.wording.parameters, strict=False))
    return [each for each in unit.unused() if ours.get(each) in key.wording.needed]


def _add(advice: Advice, found: Found, cases: int, sure: bool) -> None:
    places = [edit.unit.place_of(edit.node, _kind_of_fault(edit.kind)) for edit in found.edits]
    if found.passed == cases:
        one = _("One small change at the marked place makes every practice case pass.")
        two = _("Two small changes at the marked places make every practice case pass.")
        lines = {(place.within, place.line) for place in places}
        advice.message += f" {two if places[1:] else one}"
        advice.places = places + [place for place in advice.places if (place.within, place.line) not in lines]
    elif not sure:
        places[0].says = _("Is the fault here? A small change makes more of the cases pass.")
        advice.places += places


def _kind_of_fault(kind: str) -> str:
    return {
        "operator": _("Look at the operator."),
        "comparison": _("Look at the comparison."),
        "condition": _("Look at the condition."),
        "bound": _("Look at where this starts and ends."),
        "index": _("Look at the index."),
        "name": _("Look at the name."),
        "constant": _("Look at the value."),
        "function": _("Look at which function is called."),
        "axis": _("Look at the axis."),
        "transpose": _("Look at which way round this is."),
        "sign": _("Look at the sign."),
        "order": _("Look at the order."),
        "brackets": _("Look at the brackets."),
        "type": _("Look at the type of the numbers."),
        "copy": _("Is one object changed under two names?"),
        "missing": _("Is something missing here?"),
        "extra": _("Is something here too much?"),
        "needless": _("Does this line belong here?"),
        "assignment": _("Look at what becomes of the old value."),
        "discarded": _("Where does this result go?"),
        "return": _("Look at what is returned, and on which paths."),
        "indent": _("Look at the indentation."),
        "loop": _("Look at how often this line runs."),
        "sequence": _("Look at when this line runs."),
        "flow": _("Look at where the code goes on from here."),
    }[kind]


def _likeliest(unit: Unit, says: str) -> Place | None:
    """With no better evidence, the line that computes most."""

    def work(statement: ast.stmt) -> int:
        own = (
            [statement.test]
            if isinstance(statement, ast.If | ast.While)
            else []
            if isinstance(statement, ast.For)
            else [statement]
        )
        return sum(
            isinstance(n, ast.BinOp | ast.Compare | ast.Call | ast.AugAssign | ast.BoolOp)
            for part in own
            for n in ast.walk(part)
        )

    statements = [each for each in unit.statements() if not ast.unparse(each).startswith("print(")]
    busiest = max(reversed(statements), key=work, default=None)
    return unit.place_of(busiest, says) if busiest else None


def example(key: Key, outcomes: Sequence[Outcome]) -> Example | None:
    """The failing case that is shortest to write."""
    index = shortest(key, outcomes)
    if index is None:
        return None
    wording, case = key.wording, key.cases[index]
    inputs = [(name, literal(value)) for name, value in zip(wording.parameters, case, strict=False)]
    if sum(len(text) for _name, text in inputs) > MAX_INPUT:
        return None
    many_right = key.question.view or key.properties
    expected = "" if many_right else show(key.written[index].value)[:MAX_QUOTED]
    passed = "" if key.question.driver else f"{wording.name}({', '.join(name for name, _text in inputs)})"
    return Example(inputs, quoted(outcomes[index]), expected, wording.how, passed)


def shortest(key: Key, outcomes: Sequence[Outcome]) -> int | None:
    failing = key.failing(outcomes)
    # Of the cases that were not reached before the time ran out, only the first is known to fail.
    stopped = [i for i in failing if outcomes[i].error == "TimeoutError"]
    raising = [i for i in failing if outcomes[i].error == next((o.error for o in outcomes if o.error), None)]
    return min(stopped[:1] or raising or failing, key=lambda i: key.lengths[i], default=None)


def quoted(outcome: Outcome) -> str:
    if outcome.error == "TimeoutError":
        return "…"
    return (f"{error_name(outcome.error)}: {outcome.message}" if outcome.error else show(outcome.value))[:MAX_QUOTED]


def wrong_entries(key: Key, outcome: Outcome) -> str:
    """For a by-hand answer of which some entries are right."""
    if key.question.kind != "by_hand" or key.question.view or key.properties or isinstance(key.expected[0], Unordered):
        return ""
    right = key.entries([outcome], range(1))
    if all(right.values()) or not any(right.values()):
        return ""
    shape = getattr(key.expected[0], "shape", ())

    def named(entry: Any) -> str:
        if len(shape) > 1:
            return str(tuple(int(i) + 1 for i in np.unravel_index(entry, shape)))
        return str(entry + 1) if isinstance(key.expected[0], list | np.ndarray) else f"`{entry!r}`"

    wrong = ", ".join(named(entry) for entry, is_right in right.items() if not is_right)
    return _("Wrong entries, counted from 1: {entries}. The others are right.", entries=wrong)
