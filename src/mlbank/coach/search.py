"""Looks for the place where one small edit, or two, makes every case pass."""

import builtins
import math
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import chain
from typing import NamedTuple

import numpy as np

from mlbank.coach import recognition
from mlbank.coach.calls import Outcome, Sink
from mlbank.coach.compare import fitted, numeric
from mlbank.coach.edits import Edit, edits_of, put
from mlbank.coach.key import Key
from mlbank.coach.source import Program
from mlbank.coach.trials import Bench, is_harmless, memory_bounded

BUDGET = 1600  # in the bench's units, of which a trial of a short function takes about one
FOR_SINGLES = 0.7
LIKELY = 2.4  # the rank up to which edits are tried for an answer whose mistake is known
# An edit that takes something away can turn any answer into a known mistake.
REMOVALS = ("extra", "needless", "constant", "name", "return", "index", "missing")
SEEDS = 6
PATIENCE = 4  # seconds, for code whose work the bench cannot count
# How near a result comes to the right one.
RAISES, MALFORMED, WRONG, RELATED, RIGHT = range(5)


class Found(NamedTuple):
    edits: list[Edit]
    passed: int  # of the cases, once they are made


class Search:
    def __init__(self, key: Key, program: Program, outcomes: Sequence[Outcome], functions: Sequence[str]) -> None:
        self.key, self.program, self.functions = key, program, functions
        self.failing = sorted(key.failing(outcomes), key=lambda i: _size(key.cases[i]))
        self.passing = [i for i in range(len(outcomes)) if i not in self.failing]
        self.hangs = any(outcome.error == "TimeoutError" for outcome in outcomes)
        self.bench, self.deadline = Bench(key, program), time.monotonic() + PATIENCE
        self.seeds: list[tuple[tuple[float, ...], Edit, list[int]]] = []
        self.lead: Found | None = None  # the best that is not a whole cure

    def run(self, thorough: bool) -> Found | None:
        """Unless `thorough`, only the likeliest single edits are tried."""
        bench = self.bench
        if not self.program.units or not is_harmless(self.program):
            return None
        with _quietly("linalg" in self.program.reach.attributes), memory_bounded():
            if not bench.define(self.program.units):
                return None
            # The copy must do what the student's own does, or nothing follows from trying it.
            cases = range(len(self.key.cases))
            outcomes = bench.calibrate(cases, self.hangs)
            if not self.hangs and self.key.failing(outcomes) != sorted(self.failing):
                return None
            self.failing = [i for i in self.failing if self.key.fault(i, outcomes[i])] or self.failing
            self.passing = [i for i in cases if i not in self.failing]
            self.start = self.nearness(self.failing[0], bench.run(self.failing[0]))
            self.ticks = bench.ticks
            self.ranked = self.edits(math.inf if thorough else LIKELY)
            return self.singles() or (self.pairs() if thorough else None) or self.lead

    def edits(self, rank: float) -> list[Edit]:
        known = self.program.names.keys() | vars(builtins).keys()
        every = chain.from_iterable(edits_of(unit, self.functions, known, rank) for unit in self.program.units)
        # Of two places that both cure it, the later often only undoes what the earlier did.
        ranked = sorted(every, key=lambda edit: (edit.rank, edit.node.lineno))
        self.bench.spent += len(ranked) / 100
        return ranked

    def trying(self, edits: Sequence[Edit], budget: float) -> Iterator[Edit]:
        """Each edit that leaves a program, while it is applied and the budget lasts."""
        for edit in edits:
            if self.bench.spent > budget or time.monotonic() > self.deadline:
                return
            with self.applied(edit) as runs:
                if runs:
                    yield edit

    @contextmanager
    def applied(self, edit: Edit) -> Iterator[bool]:
        undo = edit.apply()
        try:
            yield self.bench.define([edit.unit])
        finally:
            put(undo)
            if len(self.program.units) > 1:
                self.bench.define([edit.unit])

    def singles(self) -> Found | None:
        first, total = self.failing[0], len(self.key.cases)
        for edit in self.trying(self.ranked, BUDGET * FOR_SINGLES):
            near = self.nearness(first, self.bench.run(first))
            if near == RELATED and self.bench.ticks < self.ticks:  # Skipping the work is a known mistake, and no step.
                continue
            if near <= self.start and not (self.failing[1:] and self.passing and self.is_right(self.failing[-1])):
                continue
            outcomes = [self.bench.run(i) for i in range(total)]
            failing = self.key.failing(outcomes)
            if not failing:
                return Found([edit], total)
            self.note(edit, near, outcomes, failing)
        return None

    def note(self, edit: Edit, near: int, outcomes: list[Outcome], failing: list[int]) -> None:
        """An edit that helps, and may be one of two."""
        passed, clean = len(outcomes) - len(failing), sum(not outcome.error for outcome in outcomes)
        known = recognition.recognise(self.key, outcomes) if near == RELATED and edit.kind not in REMOVALS else None
        known = known if known and known.certain and known.exact else None
        order = sorted(failing, key=lambda i: _size(self.key.cases[i]))
        self.seeds.append(((not known, -passed, -clean, -min(near, RELATED), edit.rank), edit, order))
        better = passed > (self.lead.passed if self.lead else len(self.passing)) and set(failing) <= set(self.failing)
        if better:
            self.lead = Found([edit], passed)

    def pairs(self) -> Found | None:
        """A second edit after each of the first edits that helped, and then after the likeliest of the others."""
        seeds = [(edit, order) for _score, edit, order in sorted(self.seeds, key=lambda seed: seed[0])[:SEEDS]]
        plans = [(edit, order, 4.0) for edit, order in seeds[:1]] + [(edit, order, 2.7) for edit, order in seeds[1:]]
        plans += [(edit, self.failing, 1.9) for edit in self.ranked if edit.rank <= 1.9]
        for first, order, rank in plans:
            if self.bench.spent > BUDGET:
                break
            cases = [*order, *(i for i in range(len(self.key.cases)) if i not in order)]
            with self.applied(first) as runs:
                seconds = self.edits(rank) if runs else []
                trials = self.trying(seconds, BUDGET)
                second = next((edit for edit in trials if all(map(self.is_right, cases))), None)
                trials.close()  # type: ignore[attr-defined]
            if second:
                return Found([first, second], len(cases))
        return None

    def is_right(self, index: int) -> bool:
        return not self.key.fault(index, self.bench.run(index))

    def nearness(self, index: int, outcome: Outcome) -> int:
        if outcome.error:
            return RAISES
        fault = self.key.fault(index, outcome)
        if fault != "value":
            return MALFORMED if fault else RIGHT
        mark = recognition.trace(self.key, index, outcome)
        if any(recognition.alike(self.key, mark, known.traces[index]) for known in self.key.known):
            return RELATED
        return RELATED if _in_proportion(outcome.value, self.key.expected[index]) else WRONG


def _in_proportion(value: object, want: object) -> bool:
    got = numeric(value)
    if got is None or not isinstance(want, np.ndarray) or want.size < 2 or fitted(got, want.shape).shape != want.shape:
        return False
    a, b = got.ravel(), want.ravel()
    return bool(0 < (1 - 1e-9) * (a @ a) * (b @ b) < (a @ b) ** 2)


def _size(case: tuple[object, ...]) -> int:
    """The smallest cases are quick, but say little: many wrong programs pass them."""
    size = sum(getattr(a, "size", len(a) if isinstance(a, list | tuple | str) else 1) for a in case)
    return size if size > 2 * len(case) else 1000 + size


@contextmanager
def _quietly(strict: bool) -> Iterator[None]:
    """LAPACK complains of NaN and infinity where Python cannot catch it, so `strict` stops them as they arise."""
    with (
        redirect_stdout(Sink(0)),
        redirect_stderr(Sink(0)),
        np.errstate(all="raise" if strict else "ignore", under="ignore"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield
