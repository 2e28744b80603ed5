"""The slips that every exercise shares, found from an answer's results. No text or number of those is quoted."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlbank.coach.calls import Outcome
from mlbank.coach.compare import Vector, close, fitted, numeric, parts, rows_differ
from mlbank.coach.data import Table, Unordered
from mlbank.coach.key import Key
from mlbank.coach.show import show
from mlbank.coach.words import _

Finding = tuple[str | None, str]  # the mistake's label, and the hint


@dataclass
class Evidence:
    """A wrong answer, as the detectors of slips see it."""

    key: Key
    outcomes: Sequence[Outcome]
    wrong: list[int]  # the cases that it fails

    def __post_init__(self) -> None:
        self.first, self.want = self.outcomes[self.wrong[0]], self.key.expected[self.wrong[0]]
        self.fault = self.key.fault(self.wrong[0], self.first)
        self.pairs = _numbers(self.key, self.outcomes)
        self.finite = all(np.isfinite(got).all() for got, _want in self.pairs)


def slip(key: Key, outcomes: Sequence[Outcome]) -> Finding | None:
    """For an answer that fails, and raises nowhere."""
    evidence = Evidence(key, outcomes, key.failing(outcomes))
    detectors = (_wrong_part, _no_result, _ignores_input, _wrong_form, _unmet_property, _wrong_arithmetic)
    return next(filter(None, (detect(evidence) for detect in detectors)), None)


def _no_result(e: Evidence) -> Finding | None:
    if e.first.value is not None:
        return None
    if e.key.question.kind != "function":
        return "no_return", _("The value is None. Does the function that made it end in `return`?")
    if e.first.printed:
        return "printed", _("The function prints its result and returns None. Use `return`, not `print`.")
    return "no_return", _("The function returned None. Every path through it must end in `return`.")


def _ignores_input(e: Evidence) -> Finding | None:
    if len(e.outcomes) <= 2 or not e.finite or e.fault == "type" or not is_constant(e.key, e.outcomes):
        return None
    return "constant", _("The result is the same on every input that was tried.")


def _wrong_part(e: Evidence) -> Finding | None:
    """In a dict or a table. The names of the parts are told only if every case has the same, so none is secret."""
    if not isinstance(e.want, dict | Table) or (given := parts(e.first.value, e.want)) is None:
        return None
    wanted = list(parts(e.want, e.want) or ())
    public = all(list(parts(want, e.want) or ()) == wanted for want in e.key.expected)
    public = public and (e.key.question.kind != "function" or len(e.key.expected) > 1)
    if given.keys() != set(wanted):
        if not public:
            return "wrong_keys", _("This does not have the keys or columns that the question asks for.")
        names = ", ".join(f"`{name!r}`" for name in wanted)
        return "wrong_keys", _("The result must have these keys or columns, and no others: {names}.", names=names)
    if e.key.question.view or (e.key.properties and e.fault == "value"):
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
        if failing := [i for i, fault in faults.items() if fault and not (e.key.properties and fault == "value")]:
            wrong[name] = Evidence(key, outcomes, failing)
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
    got, wanted = _("a set") if e.first.kind in ("set", "frozenset") else kind_of(e.first.value), kind_of(e.want)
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
    unmet = e.key.unmet(e.wrong[0], e.first.value) if e.key.properties else None
    return (unmet.label, unmet.hint) if unmet else None


def _wrong_arithmetic(e: Evidence) -> Finding | None:
    comparable = e.pairs and not e.key.question.view and all(got.shape == want.shape for got, want in e.pairs)
    return _arithmetic(e.key, e.pairs) if comparable else None


def is_constant(key: Key, outcomes: Sequence[Outcome]) -> bool:
    given = {show(outcome.value, limit=sys.maxsize) for outcome in outcomes}
    empty = (array := numeric(outcomes[0].value)) is not None and not array.size
    return len(given) == 1 and not empty and len(set(map(show, key.expected))) > 1


def unexplained(key: Key, wrong: list[int]) -> str:
    if key.question.kind != "function" and not isinstance(key.expected[0], np.ndarray):
        return _("At least one part of this is wrong. Check each against the lesson's definitions.")
    if key.question.kind != "function":
        return _("This is not the right value. Work it out again, one step at a time, from the definitions.")
    if len(wrong) < len(key.cases) / 2:
        return _("Right on most inputs, but not on all.")
    return _("The result is wrong.")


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
    # Among a few whole numbers, any of these patterns may be chance.
    if question.kind == "function" and len(np.unique(want)) <= 3:
        return None
    if close(-got, want, question):
        return "sign", _("The sign is reversed.")
    if all(close(np.sort(g, axis=None), np.sort(w, axis=None), question) for g, w in pairs):
        return "order", _("The right values are there, but in another order than the question asks for.")
    if any(close(got, np.round(want, digits), question) for digits in range(1, 6)):
        if question.kind == "function":
            return "rounded", _("The result is rounded. Return it with all its digits.")
        return "rounded", _("The result is rounded too much. Keep the precision that the question states.")
    if question.kind != "function":
        return None
    if close(got, np.trunc(want), question):
        return "integer_array", _("The fractions are cut off. Is the result stored in an array of integers?")
    if close(got, want, question, widen=100):  # So small an error fits any pattern within the tolerance.
        return None
    with np.errstate(all="ignore"):
        if len(np.unique(want)) > 2 and close(got * (want @ want) / (got @ want), want, question):
            return "factor", _("Every result is off by the same factor.")
        if len(np.unique(want)) > 2 and close(got - np.mean(got - want), want, question):
            return "offset", _("Every result is off by the same amount.")
    return None


def kind_of(value: Any) -> str:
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
        return _("a list of words") if words else _("a list of several parts")
    return _("text") if isinstance(value, str) else _("an object that is not a number, text or array")
