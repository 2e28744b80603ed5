"""One question's answer key: its inputs, the reference's values, and what each known mistake gives."""

import copy
import dis
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from mlbank import Problem
from mlbank.coach import key as coach
from mlbank.coach import recognition
from mlbank.coach.calls import Outcome, call
from mlbank.coach.compare import settle
from mlbank.coach.key import unsound
from mlbank.coach.words import _
from mlbank.exercise import AnyQuestion, Case, Function, Mistake, Withheld, hint, replacing, signature
from mlbank.run import arguments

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


class Key(coach.Key):
    """One question on one list of cases, which fall into groups of these `sizes`. A variable has a single case."""

    question: AnyQuestion

    def __init__(self, question: AnyQuestion, cases: Sequence[Case], sizes: Sequence[int] = ()) -> None:
        self.question, self.given_cases = question, list(cases)
        self.cases = [tuple(a for a in case if not isinstance(a, Withheld)) for case in cases]
        self.whole_cases = [tuple(a.value if isinstance(a, Withheld) else a for a in case) for case in cases]
        self.groups = [range(*ends) for ends in pairwise(accumulate(sizes or [len(cases)], initial=0))]
        self.properties = [
            coach.Property(question.label(f.__name__), self.worded(hint(f)), f) for f in question.requirements
        ]
        self._singles: dict[int, Key] = {}
        self._expect(self.run(question.reference))

    @cached_property
    def wording(self) -> coach.Wording:  # type: ignore[override]
        question, driver = self.question, self.question.driver
        names = list(signature(driver or question.reference).parameters)[bool(driver) :]
        rights = [
            (list(signature(f).parameters), _parameters_used(f)) for f in (question.reference, *question.alternatives)
        ]
        needed = [name for i, name in enumerate(names) if all(set(own[i : i + 1]) & used for own, used in rights)]
        how = self.worded(hint(driver)) if driver else ""
        return coach.Wording(question.name, names, needed, how, [self.worded(rule.hint) for rule in question.rules])

    def only(self, index: int) -> "Key":
        if index not in self._singles:
            self._singles[index] = Key(self.question, [self.given_cases[index]])
        return self._singles[index]

    def worded(self, text: str) -> str:
        """An author's text in the student's language, and with the names that this notebook uses."""
        return re.sub(r"(?<=`)\w+(?=[`(])", lambda name: self.question.spelled(name[0]), _(text))

    def at_home(self) -> AbstractContextManager[Any]:
        return self.question.at_home()

    def _expect(self, written: list[Outcome]) -> None:
        self.written = written
        self.expected = [settle(outcome.value) for outcome in written]
        for outcome, value in zip(written, self.expected, strict=True):
            if outcome.error:
                raise Problem(f"the reference raises {outcome.error}: {outcome.message}")
            if flaw := unsound(value):
                raise Problem(f"the reference's result {flaw}")
        if written and all(value is None for value in self.expected):
            raise Problem("the reference returns nothing")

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
                if outcomes[-1].error or unsound(settle(outcomes[-1].value)):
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
    def flowing(self) -> Slips:
        """What comes of each mistake in a question that this one builds on."""
        theirs = ((helper, mistake) for helper in self.question.helpers() for mistake in helper.mistakes)
        on_paper = self.question.kind != "function"
        flows = ((m, self.run_with({helper: m})) for helper, m in theirs if not (on_paper and m.in_code))
        return [(mistake, outcomes) for mistake, outcomes in flows if outcomes and not self.passes(outcomes)]

    @cached_property
    def known(self) -> list[coach.Known]:
        return [
            coach.Known(
                m.label, self.worded(m.hint), recognition.traces(self, some), "", recognition.factors(self, some)
            )
            for m, some in self.slips
        ]

    @cached_property
    def flows(self) -> list[coach.Known]:
        return [
            coach.Known(m.label, self.worded(m.hint), recognition.traces(self, outcomes), m.question.name)
            for m, outcomes in self.flowing
        ]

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


def _parameters_used(function: Function) -> set[str]:
    code = getattr(function, "__code__", None)
    steps = dis.get_instructions(code) if code else ()
    names = (step.argval for step in steps if step.opname.startswith(("LOAD_FAST", "LOAD_DEREF", "LOAD_CLOSURE")))
    return {name for each in names for name in (each if isinstance(each, tuple) else [each])}
