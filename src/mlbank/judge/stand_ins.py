"""One mistake costs once: the reference stands in for a wrong helper, and follows from a wrong by-hand value."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mlbank import Problem
from mlbank.coach.calls import Outcome, call
from mlbank.coach.compare import like, numeric, settle, unviewed
from mlbank.coach.data import Opaque, Table, plain
from mlbank.exercise import EXACT, AnyQuestion, Function, signature
from mlbank.judge.key import Key, hurried
from mlbank.judge.loading import Exercise
from mlbank.run import arguments, wire

MAX_SUPPLIED = 5000  # the longest vector that a stand-in takes, unless its own cases are larger
MAX_LEEWAY = 10  # units of the last decimal place. A jump, as across a threshold, is no matter of rounding.


def is_like_reference(key: Key, outcomes: Sequence[Outcome]) -> bool:
    """Are the results of the type and shape that the prompt names, and not merely of one that earns the marks?"""
    return not any(outcome.mutated for outcome in outcomes) and all(
        got.kind == want.kind and getattr(got.value, "shape", None) == getattr(want.value, "shape", None)
        for got, want in zip(outcomes, key.written, strict=True)
    )


def own_form(key: Key, outcomes: Sequence[Outcome]) -> wire.Form:
    """The form that the student's other functions may expect of this one."""
    for got, want in zip(outcomes, key.written, strict=False):
        if isinstance(got.value, np.ndarray) and got.value.shape[1:] == (1,) and np.ndim(want.value) == 1:
            return "column"
        if got.kind == "ndarray" and want.kind == "list":
            return "array"
    return "reference"


def supply(exercise: Exercise, need: wire.Need, seconds: float) -> wire.Supply:
    """A reference's value on arguments from student code, which may ask for a million steps."""
    key = exercise.key(need.name)
    question, supplied = key.question, wire.Supply()
    functions = {question.spelled(a.__name__): a for case in key.cases for a in case if callable(a)}
    room = max([MAX_SUPPLIED, *(a.size for case in key.cases for a in case if isinstance(a, np.ndarray))])
    names = list(signature(question.reference).parameters)
    usual = {} if question.driver else dict(zip(names, key.cases[0], strict=False))

    def run() -> None:
        generators = {place: _generator(state) for place, state in need.generators.items()}

        def argument(place: int | str, value: Any) -> Any:
            model = usual.get(place if isinstance(place, str) else "".join(names[place : place + 1]))
            return generators.get(place) or _restored(value, model, functions, room)

        args = [argument(place, value) for place, value in enumerate(need.args)]
        kwargs = {name: argument(name, value) for name, value in need.kwargs.items()}
        with question.at_home(), hurried(seconds):
            result = question.reference(*args, **kwargs)
        if isinstance(plain(result), Opaque):
            raise Problem
        supplied.result = arguments.pack((result, generators), question.spelled)[0]

    outcome = call(run, [])
    supplied.error, supplied.message = outcome.error, outcome.message
    return supplied


def _generator(state: str) -> np.random.Generator:
    generator = np.random.Generator(np.random.PCG64(0))
    generator.bit_generator.state = wire.read_state(state)
    return generator


def _restored(value: Any, model: Any, functions: Mapping[str, Function], room: int) -> Any:
    """Plain data with the types that the reference's own cases have in that place."""
    if isinstance(value, Opaque):
        return functions.get(value.name)
    if isinstance(value, Table) and type(model).__module__.startswith("pandas"):
        return value.in_pandas()
    if isinstance(value, dict):
        models = model if isinstance(model, dict) else {}
        return {key: _restored(item, models.get(key), functions, room) for key, item in value.items()}
    if isinstance(value, list) and isinstance(model, list | tuple | set | frozenset):
        inner = list(model) or [None]
        items = [_restored(item, inner[min(i, len(inner) - 1)], functions, room) for i, item in enumerate(value)]
        return next(kind for kind in (list, tuple, set, frozenset) if isinstance(model, kind))(items)
    if type(value) is int and abs(value) > room:  # It is too large for a size or a count.
        return float(value)
    array = numeric(value)
    # A reference may well pair each row with every other, so an array's cost is its size times its longest side.
    if array is not None and array.size * max(array.shape, default=0) > room**2:
        return None
    return array if isinstance(value, list | Table) and array is not None else value


def followed(key: Key, earlier: Sequence[tuple[Key, Outcome]]) -> Iterator[Key]:
    """The keys of a by-hand question for a student whose `earlier` values are taken as right.

    They may have gone on from what they wrote down, or from the further digits that they had worked out.
    """
    attempts = [(theirs, outcome) for theirs, outcome in earlier if _is_an_attempt(theirs, outcome)]
    written = [(theirs, outcome.value) for theirs, outcome in attempts]
    wrong = [(theirs, outcome.value) for theirs, outcome in attempts if not theirs.passes([outcome])]
    if written and (other := key.following(_replacements(written))):
        yield other
    if wrong and (other := key.following(_replacements(wrong))):
        other.question = copy.copy(key.question)
        other.question.atol += _leeway(key, other, wrong)
        yield other


def _leeway(key: Key, other: Key, values: Sequence[tuple[Key, Any]]) -> float:
    """How far the digits that `values` leave out could move the answer of `other`, which follows from them."""
    if key.question.atol <= EXACT or not isinstance(answer := other.expected[0], np.ndarray):
        return 0.0
    spread = np.zeros(answer.shape)
    for place, (theirs, value) in enumerate(values):
        if (array := numeric(value)) is None:
            continue
        for nudge in np.eye(array.size) * theirs.question.atol:
            nudged = [*values[:place], (theirs, array + nudge.reshape(array.shape)), *values[place + 1 :]]
            if (moved := key.following(_replacements(nudged))) and np.shape(moved.expected[0]) == answer.shape:
                spread += abs(moved.expected[0] - answer)
    return min(float(spread.max(initial=0)), MAX_LEEWAY * key.question.atol)


def _is_an_attempt(key: Key, outcome: Outcome) -> bool:
    """Zeros are none, and would make the next step trivial."""
    array = numeric(outcome.value, spelled=True)
    return key.fault(0, outcome) in (None, "value") and (array is None or bool(array.any()))


def _replacements(values: Sequence[tuple[Key, Any]]) -> dict[AnyQuestion, Function]:
    replacements: dict[AnyQuestion, Function] = {}
    for key, value in values:
        theirs = like(value, key.expected[0], key.question)
        replacements[key.question] = _giving(theirs)
        if origin := key.question.origin:
            replacements[origin] = _giving_on(key, theirs, replacements.get(origin, origin))
    return replacements


def _giving(value: Any) -> Function:
    return lambda *_args, **_kwargs: copy.deepcopy(value)


def _giving_on(key: Key, value: Any, otherwise: Function) -> Function:
    """A function that was worked by hand gives the student's value, but only on that question's numbers."""
    theirs = settle(plain(key.cases[0]))

    def worked(*args: Any, **kwargs: Any) -> Any:
        given = signature(key.question.reference).bind(*args, **kwargs).args
        return otherwise(*args, **kwargs) if unviewed(plain(given), theirs, key.question) else copy.deepcopy(value)

    return worked
