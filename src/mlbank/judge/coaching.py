"""Gets the coach's advice on wrong functions. Whatever it quotes comes from a child that has seen no hidden input."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import msgspec

from mlbank.coach import advice as coach
from mlbank.coach.advice import Advice
from mlbank.coach.calls import Outcome
from mlbank.coach.source import Place, Unit
from mlbank.coach.words import _
from mlbank.course.folders import PACKAGE
from mlbank.judge import stand_ins
from mlbank.judge.attempt import Attempt
from mlbank.judge.key import Key
from mlbank.judge.loading import Exercise
from mlbank.judge.reading import Reading, Workspace
from mlbank.repair.scripts import Turn
from mlbank.repair.work import WorkCell
from mlbank.run import wire
from mlbank.run.session import Exhausted

MAX_TEXT = 4000
KNOWN_HANG = 0.5  # seconds for which code that has run out of time is run again, to see where


@cache
def coach_sources() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted((PACKAGE / "coach").glob("[a-z]*.py"))}


@cache
def _coach_texts() -> list[str]:
    calls = (n for source in coach_sources().values() for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Call))
    return [getattr(call.args[0], "value", "") for call in calls if getattr(call.func, "id", "") == "_"]


def coach_catalog(catalog: Mapping[str, str]) -> dict[str, str]:
    """Only the coach's own sentences. A course's catalog also has the hints of by-hand questions."""
    return {text: catalog[text] for text in _coach_texts() if text in catalog} if catalog else {}


@lru_cache(maxsize=1000)
def _foreseen(practice: Key, label: str) -> tuple[list[Outcome], int | None, coach.Recognised | None]:
    """What a known mistake gives on the practice cases, which of them is shown, and what is then said."""
    ours = next((outcomes for mistake, outcomes in practice.slips if mistake.label == label), [])
    return (ours, coach.shortest(practice, ours), coach.recognised(practice, ours)) if ours else ([], None, None)


class Coaching:
    def __init__(self, space: Workspace, exercise: Exercise, call: Callable[..., Attempt]) -> None:
        self.space, self.work, self.exercise, self.call = space, space.work, exercise, call

    def glance(self, attempt: Attempt) -> None:
        """Where one line makes a known mistake, ours is quoted, once the student's is seen to give the same.

        That saves a second child.
        """
        name, match = attempt.turn.question, attempt.match
        unit = self.definition(name)
        if not (match and match.exact and unit) or attempt.stop or any(o.broken for o in attempt.outcomes):
            return
        practice = self.exercise.practice(name)
        ours, index, told = _foreseen(practice, match.label)
        if index is not None and (advice := coach.at_a_glance(practice, told, unit)):
            with suppress(Exhausted):
                theirs = self.call(attempt.reading, attempt.turn, practice.only(index), attempt.offered).outcomes
                attempt.advice = advice if list(map(coach.quoted, theirs)) == [coach.quoted(ours[index])] else None

    def definition(self, name: str) -> Unit | None:
        """The answer's `def`, if the notebook binds its name nowhere else."""
        binding = [(c, s) for c in self.work.mended if c.by_student for s in c.statements if name in s.names.binds]
        if len(binding) != 1 or not isinstance(node := binding[0][1].node, ast.FunctionDef):
            return None
        return Unit(node, binding[0][0].cell.source.split("\n"))

    def rehearse(self, reading: Reading, attempts: Sequence[Attempt], variables: set[str]) -> Reading:
        """Run the notebook again as far as these questions, and consult the coach at each function."""
        rehearsal = self._again(reading, attempts, variables, hidden=False)
        # What passes the practice cases can still be shown its line. That child's words are never repeated.
        unseen = [a for a in attempts if a.is_function and not a.advice and not a.key.withholds]
        if unseen:
            self._again(reading, unseen, variables, hidden=True)
        return rehearsal

    def _again(self, reading: Reading, attempts: Sequence[Attempt], variables: set[str], hidden: bool) -> Reading:
        def ask(rehearsal: Reading, turn: Turn, _values: dict[str, Any]) -> None:
            for attempt in (a for a in attempts if a.turn is turn and a.is_function):
                advice = self._consult(rehearsal, attempt, hidden)
                if advice and hidden:
                    says = _("The practice cases pass, and others do not. Is the fault here?")
                    found = [self.located(place) for place in advice.places[:1]]
                    advice = Advice("", places=[_whole_line(cell, place, says) for cell, place in found if cell])
                attempt.advice = advice

        rehearsal = reading.again({attempt.turn.question for attempt in attempts})
        with suppress(Exhausted):
            rehearsal.run(ask, variables)
        return rehearsal

    def _consult(self, rehearsal: Reading, attempt: Attempt, hidden: bool) -> Advice | None:
        name, space = attempt.turn.question, self.space
        packed = self.exercise.packed(name, space.seconds, hidden)
        if not packed.get("cases"):
            return None
        seconds = min(packed["seconds"], KNOWN_HANG) if attempt.stop else packed["seconds"]
        order = wire.Consult(
            name,
            msgspec.json.encode(packed | {"seconds": seconds}),
            coach_catalog(space.assignment.catalog),
            attempt.offered,
            rehearsal.places[attempt.turn.cell],
        )
        advice = rehearsal.session.consult(order, seconds, lambda need: stand_ins.supply(self.exercise, need, seconds))
        return advice and _bounded(advice)

    def located(self, place: Place) -> tuple[WorkCell | None, Place]:
        """The place's cell, and its line there. Only a statement of that may have been run."""
        for cell in reversed([each for each in self.work.mended if each.by_student]):
            lines = cell.cell.source.split("\n")
            for statement in reversed([s for s in cell.statements if place.within in s.names.binds]):
                line = statement.line + place.offset
                if 0 < line <= len(lines) and lines[line - 1].strip() == place.text.strip():
                    return cell, replace(place, line=line)
        return None, place


def _whole_line(cell: WorkCell, place: Place, says: str) -> Place:
    text = cell.cell.source.split("\n")[place.line - 1].rstrip()
    return replace(place, text=text, start=len(text) - len(text.lstrip()), end=len(text), says=says)


def _bounded(advice: Advice) -> Advice:
    """The student's code shares the coach's process, and could have written any of this."""
    places = [
        replace(
            p,
            text=p.text[:MAX_TEXT],
            within=p.within[:100],
            says=p.says[:MAX_TEXT],
            start=_column(p.start),
            end=_column(p.end),
        )
        for p in advice.places[:4]
    ]
    label = advice.mistake if re.fullmatch(r"\w{1,80}", advice.mistake or "") else None
    example = advice.example if len(repr(advice.example)) < 3 * MAX_TEXT else None
    return Advice(advice.message[:MAX_TEXT], label, places, example)


def _column(number: int) -> int:
    return min(max(number, 0), MAX_TEXT)
