"""One question's answer key: its inputs, the reference's values, and what each known mistake gives."""

import copy
import sys
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from mlbank import Problem
from mlbank.coach.compare import Difference, difference, entries, like, parts, picked, settle, unviewed, word
from mlbank.coach.data import MAX_ITEMS, Opaque, Table, Unordered, listed
from mlbank.exercise import AnyQuestion, Case, Function, Mistake, Withheld, replacing
from mlbank.run import arguments
from mlbank.run.values import Outcome, call

PATIENCE = 2  # seconds for a reference that runs on a wrong value, with which it may never end
Slips = list[tuple[Mistake, list[Outcome]]]


@contextmanager
def hurried(seconds: float) -> Iterator[None]:
    """Raises TimeoutError inside the author's code once it has run for so long."""
    deadline, previous = time.thread_time() + seconds, sys.gettrace()

    def hurry(*_frame: Any) -> Any:
        if time.thread_time() > deadline:
            raise TimeoutError
        return hurry

    sys.settrace(hurry)
    try:
        yield
    finally:
        sys.settrace(previous)


class Key:
    """One question on one list of cases, which fall into groups of these `sizes`. A variable has a single case."""

    def __init__(self, question: AnyQuestion, cases: Sequence[Case], sizes: Sequence[int] = ()) -> None:
        self.question = question
        self.cases = [tuple(a for a in case if not isinstance(a, Withheld)) for case in cases]
        self.whole_cases = [tuple(a.value if isinstance(a, Withheld) else a for a in case) for case in cases]
        self.groups = [range(*ends) for ends in pairwise(accumulate(sizes or [len(cases)], initial=0))]
        self._expect(self.run(question.reference))

    def _expect(self, written: list[Outcome]) -> None:
        self.written = written  # as the reference gives them: True, not 1.0
        self.expected = [settle(outcome.value) for outcome in written]
        for outcome, value in zip(written, self.expected, strict=True):
            if outcome.error:
                raise Problem(f"the reference raises {outcome.error}: {outcome.message}")
            if flaw := _unsound(value):
                raise Problem(f"the reference's result {flaw}")
        if written and all(value is None for value in self.expected):
            raise Problem("the reference returns nothing")

    def driven(self, function: Function) -> Function:
        return partial(self.question.driver, function) if self.question.driver else function

    def run(self, function: Function) -> list[Outcome]:
        """What the author's own `function` gives."""
        with self.question.at_home():
            return [call(self.driven(function), case) for case in self.cases]

    def run_with(self, replacements: Mapping[AnyQuestion, Function]) -> list[Outcome]:
        """What the reference gives when the questions that it builds on go wrong. Empty if it then fails."""

        def bounded(*args: Any) -> Any:
            with replacing(replacements), hurried(PATIENCE):
                return self.driven(self.question.reference)(*args)

        outcomes = []
        with self.question.at_home():
            for case in self.cases:
                outcomes.append(call(bounded, case))
                if outcomes[-1].error or _unsound(settle(outcomes[-1].value)):
                    return []
        return outcomes

    def following(self, replacements: Mapping[AnyQuestion, Function]) -> "Key | None":
        """The key as it would be if those earlier results were right."""
        outcomes = self.run_with(replacements)
        if not outcomes or outcomes[0].value is None:
            return None
        other = copy.copy(self)
        other._expect(outcomes)
        return other

    def part(self, name: Hashable) -> "Key":
        """The key of one entry of a dict, or one column of a table, to be compared by value."""
        other = copy.copy(self)
        other.question = replace(self.question, requirements=[], examples=())
        other.expected = [(parts(want, want) or {})[name] for want in self.expected]
        vars(other).pop("examples", None)
        return other

    @cached_property
    def packed(self) -> list[tuple[bytes, set[str]]]:
        """Each group of cases for the student's code, with the names that the notebook must define."""
        groups = ([arguments.as_typed(self.cases[i]) for i in group] for group in self.groups)
        return [arguments.pack(cases, self.question.spelled) for cases in groups]

    @cached_property
    def slips(self) -> Slips:
        """What each known mistake gives. An inherited one that does not show on these numbers is left out."""
        slips = ((mistake, self.run(mistake)) for mistake in self.question.mistakes)
        return [
            (mistake, outcomes)
            for mistake, outcomes in slips
            if mistake.question is self.question or not (self.passes(outcomes) or any(o.error for o in outcomes))
        ]

    @cached_property
    def mistakes(self) -> Slips:
        """The same, settled as expected values."""
        return _settled(self.slips)

    @cached_property
    def flows(self) -> Slips:
        """What comes of each mistake in a question that this one builds on."""
        theirs = ((helper, mistake) for helper in self.question.helpers() for mistake in helper.mistakes)
        flows = ((mistake, self.run_with({helper: mistake})) for helper, mistake in theirs)
        on_paper = self.question.kind != "function"
        return _settled([(m, o) for m, o in flows if o and not self.passes(o) and not (on_paper and m.in_code)])

    @cached_property
    def examples(self) -> "Key":
        try:
            return Key(self.question, self.question.examples)
        except Problem as problem:
            raise Problem(f"{self.question.name}: on its examples, {problem}") from problem

    @cached_property
    def options(self) -> frozenset[str]:
        answers = [self.expected[0], *(outcomes[0].value for _, outcomes in self.mistakes)]
        return frozenset(word(o) for answer in answers for o in ([answer] if isinstance(answer, str) else answer))

    def chosen(self, value: Any) -> frozenset[str] | None:
        return picked(listed(value.values() if isinstance(value, Table) else value), self.options)

    def unmet(self, index: int, value: Any) -> Function | None:
        """The first required property that `value` lacks. One that raises on it is not met."""
        with self.question.at_home(), np.errstate(all="ignore"):
            for holds in self.question.requirements:
                try:
                    if not self.meets(holds, index, value):
                        return holds
                except Exception:
                    return holds
        return None

    def meets(self, holds: Function, index: int, value: Any) -> bool:
        return bool(holds(like(value, self.expected[index], self.question), *copy.deepcopy(self.whole_cases[index])))

    def fault(self, index: int, outcome: Outcome, widen: float = 1) -> Difference:
        """What is wrong with the answer to one case, or None."""
        want, question = self.expected[index], self.question
        if outcome.error or (outcome.value is None and want is not None):
            return "absent"
        if question.kind == "choice":
            chosen = self.chosen(outcome.value)
            return "type" if chosen is None else None if chosen == self.chosen(want) else "value"
        if question.requirements:
            form = (difference if question.view else unviewed)(outcome.value, want, question)
            if form in ("absent", "type") or (form == "shape" and not question.any_shape):
                return form
            return "value" if _unsound(settle(outcome.value)) or self.unmet(index, outcome.value) else None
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

    def shares(self, outcomes: Sequence[Outcome]) -> list[float]:
        """How much of each group's credit is earned."""
        if not self.is_answered_by(outcomes):
            return [0.0] * len(self.groups)
        failing, shares = set(self.failing(outcomes)), []
        for group in self.groups:
            right = list(self.entries(outcomes, group).values()) if self.question.by_entry else []
            # What has every entry right and still fails has entries too many, which count as one wrong.
            part = sum(right) / (len(right) + all(right))
            shares.append(1.0 if failing.isdisjoint(group) else part)
        return shares

    def credit(self, outcomes: Sequence[Outcome]) -> float:
        """The share of the question's points that is earned."""
        if len(self.groups) == 1 and not self.question.by_entry:
            return float(self.passes(outcomes))
        weights = list(self.question.inputs.values()) or [1]
        return sum(w * share for w, share in zip(weights, self.shares(outcomes), strict=True)) / sum(weights)


def _settled(slips: Slips) -> Slips:
    return [(m, [Outcome(settle(o.value), o.error, o.message) for o in outcomes]) for m, outcomes in slips]


def _unsound(value: Any, in_table: bool = False) -> str:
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
    return next(filter(None, (_unsound(item, in_table) for item in items)), "")
