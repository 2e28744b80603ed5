"""A question's cases, their expected values, and what is known of wrong answers. It holds no reference."""

import copy
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mlbank.coach.calls import Outcome, copied
from mlbank.coach.compare import Difference, difference, entries, like, parts, picked, settle, unviewed, word
from mlbank.coach.data import MAX_ITEMS, Opaque, Table, Unordered, listed
from mlbank.coach.show import literal
from mlbank.coach.terms import Terms


class Property(NamedTuple):
    label: str
    hint: str
    holds: Callable[..., Any]


class Known(NamedTuple):
    """A known mistake, by what it does on each case: see `recognition.trace`."""

    label: str
    hint: str
    traces: list[Any]
    step: str = ""  # the earlier question in which it is made, if not in this one
    factors: list[float] | None = None  # by which it multiplies each right result, if that is all that it does


@dataclass(frozen=True)
class Wording:
    """What a student is told of how the answer is called."""

    name: str
    parameters: Sequence[str] = ()  # of the answer, or after it of its driver
    needed: Sequence[str] = ()  # the parameters that every correct method uses
    how: str = ""  # what the driver does
    rules: Sequence[str] = ()  # the author's hint for each rule, if there is one


class Key:
    """A variable has a single case. `whole_cases` also have what is withheld from the answer."""

    question: Terms
    wording: Wording
    cases: list[tuple[Any, ...]]
    whole_cases: list[tuple[Any, ...]]
    written: list[Outcome]  # as the reference gives them: True, not 1.0
    expected: list[Any]
    properties: list[Property]

    @cached_property
    def known(self) -> list[Known]:
        return []

    @cached_property
    def flows(self) -> list[Known]:
        """What comes of each mistake in a question that this one builds on."""
        return []

    @cached_property
    def withholds(self) -> bool:
        return any(len(whole) > len(case) for whole, case in zip(self.whole_cases, self.cases, strict=True))

    @cached_property
    def lengths(self) -> list[int]:
        """Of each case, written out."""
        return [len(literal(case)) for case in self.whole_cases]

    @cached_property
    def options(self) -> frozenset[str]:
        answers = [self.expected[0], *(mistake.traces[0] for mistake in self.known)]
        return frozenset(word(o) for answer in answers for o in ([answer] if isinstance(answer, str) else answer))

    def at_home(self) -> AbstractContextManager[Any]:
        """Where the author's code finds its files."""
        return nullcontext()

    def driven(self, answer: Callable[..., Any]) -> Callable[..., Any]:
        return partial(self.question.driver, answer) if self.question.driver else answer

    def part(self, name: Hashable) -> "Key":
        """The key of one entry of a dict, or one column of a table, to be compared by value."""
        other = copy.copy(self)
        other.properties, other.expected = [], [(parts(want, want) or {})[name] for want in self.expected]
        return other

    def chosen(self, value: Any) -> frozenset[str] | None:
        return picked(listed(value.values() if isinstance(value, Table) else value), self.options)

    def unmet(self, index: int, value: Any) -> Property | None:
        """The first required property that `value` lacks. One that raises on it is not met."""
        with self.at_home(), np.errstate(all="ignore"):
            for each in self.properties:
                try:
                    if not self.meets(each, index, value):
                        return each
                except Exception:
                    return each
        return None

    def meets(self, each: Property, index: int, value: Any) -> bool:
        return bool(each.holds(like(value, self.expected[index], self.question), *copied(self.whole_cases[index])))

    def fault(self, index: int, outcome: Outcome, widen: float = 1) -> Difference:
        """What is wrong with the answer to one case, or None."""
        want, question = self.expected[index], self.question
        if outcome.error or (outcome.value is None and want is not None):
            return "absent"
        if question.kind == "choice":
            chosen = self.chosen(outcome.value)
            return "type" if chosen is None else None if chosen == self.chosen(want) else "value"
        if self.properties:
            form = (difference if question.view else unviewed)(outcome.value, want, question)
            if form in ("absent", "type") or (form == "shape" and not question.any_shape):
                return form
            return "value" if unsound(settle(outcome.value)) or self.unmet(index, outcome.value) else None
        # A set's members may come in the order asked for, but only by luck.
        in_order = question.kind == "function" and not question.view and not isinstance(want, Unordered)
        if in_order and outcome.kind in ("set", "frozenset"):
            return "type"
        return difference(outcome.value, want, question, widen)

    def failing(self, outcomes: Sequence[Outcome]) -> list[int]:
        return [i for i, outcome in enumerate(outcomes) if self.fault(i, outcome)]

    def is_answered_by(self, outcomes: Sequence[Outcome]) -> bool:
        """A mark needs an answer to every case, by code that keeps the rules: silence earns nothing."""
        return len(outcomes) == len(self.cases) > 0 and not any(outcome.broken for outcome in outcomes)

    def passes(self, outcomes: Sequence[Outcome], widen: float = 1) -> bool:
        return self.is_answered_by(outcomes) and not any(self.fault(i, o, widen) for i, o in enumerate(outcomes))

    def entries(self, outcomes: Sequence[Outcome], group: range) -> dict[Hashable, bool]:
        """Which entries of the result are right on every case of a group."""
        each = [entries(outcomes[i].value, self.expected[i], self.question) for i in group]
        return {name: all(case.get(name) for case in each) for name in each[0]}


def unsound(value: Any, in_table: bool = False) -> str:
    """Why a settled value cannot be an expected one. Only a table may have missing values."""
    if isinstance(value, Opaque):
        if value.name == "oversized":
            return f"is too large or too deeply nested: it may have {MAX_ITEMS:,} entries"
        return f"holds a {value.name}, which cannot be passed back from the student's code. Have a driver return data"
    if isinstance(value, np.ndarray):
        return "" if in_table or np.isfinite(value).all() else "holds NaN or infinity"
    if isinstance(value, Table):
        value, in_table = value.columns, True
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, (unsound(item, in_table) for item in items)), "")
