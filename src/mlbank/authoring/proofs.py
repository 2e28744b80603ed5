"""Whatever is unsound in a reference module."""

import importlib.util
import pkgutil
from collections.abc import Iterator, Sequence

import numpy as np

from mlbank import Problem
from mlbank.coach import rules
from mlbank.coach.calls import Outcome
from mlbank.course.code import filled_names, statements_of
from mlbank.exercise import AnyQuestion, Mistake, hint, signature
from mlbank.judge import stand_ins
from mlbank.judge.colab import LIBRARIES
from mlbank.judge.diagnose import diagnose
from mlbank.judge.key import Key
from mlbank.judge.loading import Exercise
from mlbank.judge.portable import driver_of
from mlbank.judge.trusted import inspected

MARGIN = 100  # a function's mistakes must fail even with the tolerance this much wider


def flaws(exercise: Exercise, secrets: Sequence[str]) -> Iterator[str]:
    """For each of `secrets` as the secret or as a typed id."""
    for name, question in exercise.questions.items():
        found = list(_in_the_words(question))
        if not found:
            keys = [exercise.drawn(name, secret) for secret in (secrets if question.inputs or question.own else [""])]
            try:
                found += _in_the_cases(exercise, keys[0])
            except Problem as problem:
                found.append(str(problem).removeprefix(f"{name}: "))
            found += (flaw for key in keys for flaw in _wrong_marks(key))
            found += _wrong_forecasts(exercise, question) if question.kind == "function" and not found else ()
            found += _wrong_hints(question, keys)
        yield from (f"{exercise.path}: {name}: {flaw}" for flaw in dict.fromkeys(found))


def _in_the_words(question: AnyQuestion) -> Iterator[str]:
    hints = [(mistake.name, mistake.hint) for mistake in question.listed]
    hints += [(f.__name__, hint(f)) for f in (*question.requirements, *question.groups)]
    yield from (f"{name} has no docstring, so it has no hint" for name, text in hints if not text)
    if isinstance(question.reference, type) and not question.driver:
        yield "a class needs a driver, which makes an object of it and returns data"
    if question.by_entry and (question.view or question.requirements):
        yield "with a view or a required property there are no right entries to count, so by_entry cannot be used"
    if not all(weight > 0 for weight in question.inputs.values()):
        yield "each group of inputs needs a weight above 0"
    for rule in question.rules:
        if rule.only_in and not hasattr(question.reference, rule.only_in):
            yield f"a rule is only_in {rule.only_in}, which is no method of the reference"
        yield from (f"a rule bans {name}, which does not exist" for name in rule.banned if not _exists(name))
    for mistake in (mistake for mistake in question.listed if callable(mistake.row)):
        known = {*signature(question.reference).parameters, *question.in_scope()}
        for name in sorted(signature(mistake.row).parameters.keys() - known):
            yield f"the mistake {mistake.name} takes {name}, which is neither an argument nor a question in `uses`"


def _exists(banned: str) -> bool:
    if banned.startswith("."):
        return banned[1:].isidentifier()
    name = rules.full_name(banned)
    if not importlib.util.find_spec(name.partition(".")[0]):
        return name in LIBRARIES.split()
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    return True


def _in_the_cases(exercise: Exercise, key: Key) -> Iterator[str]:
    question = key.question
    if question.kind != "function":
        yield from _idle_links(exercise, key)
        return
    driver_of(question)
    if not question.alternatives:
        yield f"no other correct method is listed; add one with @{question.name}.alternative"
    if {repr(case) for case in key.cases} & {repr(case) for case in question.examples}:
        yield "an example is also a hidden input, so feedback would show a case that carries marks"
    given = filled_names(s for code in exercise.given for s in statements_of(code)) | exercise.questions.keys()
    for name in sorted(
        {name for _data, names in (*key.packed, *exercise.practice(question.name).packed) for name in names} - given
    ):
        yield f"an argument is the module's own {name}, which cannot cross unless a read-only cell defines that name"
    for group in key.groups if question.by_entry else ():
        if len({frozenset(key.entries(key.written, range(i, i + 1))) for i in group}) > 1:
            yield "by_entry needs a result that has the same entries on every case, such as a dict"


def _idle_links(exercise: Exercise, key: Key) -> Iterator[str]:
    """A declared link is real if a slip in the earlier value changes this one."""
    for earlier in (q for q in key.question.uses if q.kind == "by_hand" and q.name in exercise.questions):
        theirs = exercise.key(earlier.name, "check")
        mine = exercise.key(key.question.name, "check")
        slips = [outcomes[0] for _mistake, outcomes in theirs.slips]
        if isinstance(theirs.expected[0], np.ndarray):
            slips += [Outcome(np.asarray(theirs.expected[0] * factor + 1)) for factor in (2, -3)]
        followed = (other for slip in slips for other in stand_ins.followed(mine, [(theirs, slip)]))
        if slips and all(other.passes(mine.written) for other in followed):
            yield f"it uses {earlier.name}, but its reference does not call that, so no slip can be followed"


def _wrong_marks(key: Key) -> Iterator[str]:
    question = key.question
    for right in (question.reference, *question.alternatives):
        outcomes = key.run(right)
        if not key.passes(outcomes):
            yield f"the correct method {right.__name__} does not pass: {_why_not(key, outcomes)}"
        # The reference is never handed in, so it may be written in any way.
        elif right in question.alternatives and not key.passes(outcomes := inspected(key, right, outcomes)):
            yield f"the correct method {right.__name__} breaks a rule: {diagnose(key, outcomes).message}"
    for mistake, outcomes in key.slips:
        margin = MARGIN if question.kind == "function" else 1
        if key.passes(outcomes, margin) and key.passes(inspected(key, mistake.function, outcomes), margin):
            yield f"the mistake {mistake.name} passes, or nearly; add an input that tells it apart"


def _wrong_forecasts(exercise: Exercise, question: AnyQuestion) -> Iterator[str]:
    """The check in the notebook must foretell the mark."""
    key = exercise.practice(question.name)
    for right in question.alternatives if key.cases else ():
        if not key.passes(outcomes := key.run(right)):
            yield f"the correct method {right.__name__} fails the practice cases: {_why_not(key, outcomes)}"
    for mistake, outcomes in key.slips if key.cases else ():
        if key.passes(inspected(key, mistake.function, outcomes)):
            yield (
                f"the mistake {mistake.name} passes the practice cases. An input that is the same for every seed is "
                "not among them: let it vary, or add an example like it"
            )


def _why_not(key: Key, outcomes: list[Outcome]) -> str:
    index = key.failing(outcomes)[0]
    outcome = outcomes[index]
    if outcome.error:
        return f"it raises {outcome.error}: {outcome.message}"
    if key.fault(index, outcome) == "value" and (unmet := key.unmet(index, outcome.value)):
        try:
            key.meets(unmet, index, outcome.value)
        except Exception as error:
            return f"{unmet.label} raises {type(error).__name__}: {error}"
        return f"it does not meet {unmet.label}"
    return f"its result differs in {key.fault(index, outcome)}".replace("differs in absent", "lacks a part")


def _wrong_hints(question: AnyQuestion, keys: list[Key]) -> Iterator[str]:
    confusions = [_confusions(key) for key in keys]
    for mistake in question.listed:
        # Two mistakes may meet on somebody's own numbers, who then gets both hints, but not on everybody's.
        told = [each[mistake] for each in confusions if mistake in each]
        if told and (not question.own or len(told) == len(keys)):
            yield f"the mistake {mistake.name} gets the hint of {told[0]}; tell them apart, or merge them"


def _confusions(key: Key) -> dict[Mistake, str | None]:
    slips = ((m, outcomes) for m, outcomes in key.slips if m.question is key.question and not key.passes(outcomes))
    told = {mistake: diagnose(key, outcomes).mistake for mistake, outcomes in slips}
    return {mistake: label for mistake, label in told.items() if label != mistake.label}
