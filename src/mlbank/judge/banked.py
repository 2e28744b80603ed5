"""Marks a bank exercise: asks the confined child each question, and compares its data with the key."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mlbank import Problem
from mlbank.coach.advice import wrong_entries
from mlbank.coach.calls import Outcome, error_name
from mlbank.coach.show import show
from mlbank.coach.source import Place
from mlbank.coach.words import _
from mlbank.course.verdicts import Status, Verdict, grader_fault
from mlbank.exercise import STUDENT_ID, hint
from mlbank.judge import colab, stand_ins
from mlbank.judge.attempt import Attempt
from mlbank.judge.coaching import Coaching
from mlbank.judge.diagnose import diagnose
from mlbank.judge.key import Key
from mlbank.judge.loading import Exercise
from mlbank.judge.portable import driver_of
from mlbank.judge.reading import Marked, Reading, Workspace, second_reading_note, too_many_limits
from mlbank.repair.scripts import Turn
from mlbank.run import wire
from mlbank.run.session import Exhausted
from mlbank.run.watch import Stopped


def mark(space: Workspace, exercise: Exercise) -> Marked:
    return Examination(space, exercise).run()


class Examination:
    def __init__(self, space: Workspace, exercise: Exercise) -> None:
        self.space, self.work, self.exercise = space, space.work, exercise
        self.variables = {STUDENT_ID, *(name for name, q in exercise.questions.items() if q.kind != "function")}
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.unscored: dict[str, Verdict] = {}
        self.rehearsals: dict[Reading, Reading] = {}
        self.typed_id: object = None
        self.coaching = Coaching(space, exercise, self.call)

    def run(self) -> Marked:
        first = self.space.first_reading({q.spelled(q.own) for q in self.exercise.questions.values() if q.own})
        first.run(self.ask, self.variables, self.glance)
        readings = [first]
        if doubtful := [name for name in self.attempts if self.deserves_second_reading(first, name)]:
            readings.append(self.space.second_reading(doubtful, first))
            try:
                readings[1].run(self.ask, self.variables)
            except Exhausted:
                self.unscored |= {name: too_many_limits() for name in doubtful if not self.counted(name).passes}
        counted = {name: self.counted(name) for name in self.attempts}
        for attempt in counted.values():
            self.follow_through(attempt, counted)
        for reading in readings:
            if attempts := [a for a in counted.values() if a.reading is reading and self.needs_rehearsal(a)]:
                self.rehearsals[reading] = self.coaching.rehearse(reading, attempts, self.variables)
        verdicts = {name: self.verdict(attempt, readings) for name, attempt in counted.items()}
        typed = next((a.typed_id for a in counted.values() if a.key.question.own), self.typed_id)
        return Marked(verdicts | self.unscored, readings, str(typed or "").strip()[:100])

    def ask(self, reading: Reading, turn: Turn, values: dict[str, Any]) -> None:
        name, typed = turn.question, values.get(STUDENT_ID)
        typed = typed if type(typed) in (str, int, float) and str(typed).strip() else None
        self.typed_id = self.typed_id or typed
        try:
            key = self.exercise.key(name, typed or "anyone")
            if key.question.kind == "function":
                _sendable = key.packed, driver_of(key.question)
        except Problem as problem:
            self.unscored[name] = grader_fault(problem)
        else:
            self.examine(reading, turn, key, values, typed)

    def examine(self, reading: Reading, turn: Turn, key: Key, values: dict[str, Any], typed: object) -> None:
        name = turn.question
        if key.question.kind != "function":
            outcomes = [Outcome(values[name])] if name in values else []
            self.attempts[name].append(Attempt(reading, turn, key, outcomes, typed_id=typed))
            return
        if any(each.passes or (each.stop and each.reading is reading) for each in self.attempts.get(name, ())):
            return
        for offered in self.offers(key):
            attempt = self.call(reading, turn, key, offered)
            self.attempts[name].append(attempt)
            # Where no stand-in was called, another set of them would change nothing.
            if attempt.passes or (offered and not attempt.used) or not (attempt.outcomes or attempt.stop):
                break

    def offers(self, key: Key) -> list[dict[str, wire.Form]]:
        """The sets of stand-ins to try a function with. The student's own helpers come first, unless one hangs."""
        functions = (q for q in key.question.helpers() if q.kind == "function" and not isinstance(q.reference, type))
        names = [q.name for q in functions if q.name in self.exercise.questions]
        helpers = {name: self.counted(name) if name in self.attempts else None for name in names}
        doubtful = {
            name: attempt
            for name, attempt in helpers.items()
            if not (attempt and attempt.passes and stand_ins.is_like_reference(attempt.key, attempt.outcomes))
        }
        as_named: dict[str, wire.Form] = dict.fromkeys(doubtful, "reference")
        as_own = as_named | {name: stand_ins.own_form(a.key, a.outcomes) for name, a in doubtful.items() if a}
        offers = [as_named] if as_own == as_named else [as_named, as_own]
        hangs = any(attempt and attempt.stop for attempt in doubtful.values())
        return [{}] if not doubtful else [*offers, {}] if hangs else [{}, *offers]

    def call(self, reading: Reading, turn: Turn, key: Key, offered: dict[str, wire.Form]) -> Attempt:
        used = set()

        def supply(need: wire.Need) -> wire.Supply:
            used.add(need.name)
            return stand_ins.supply(self.exercise, need, self.space.seconds)

        # Each group is asked alone, so that a hang in one leaves the others their credit.
        question, place, outcomes, stop = key.question, reading.places[turn.cell], [], None
        for group, (cases, _names) in zip(key.groups, key.packed, strict=True):
            ask = wire.Ask(turn.question, cases, len(group), offered, place, driver_of(question), list(question.rules))
            result = reading.session.ask(ask, supply)
            if isinstance(result, Stopped):
                stop, result = result, [Outcome(error="TimeoutError")] * len(group) if key.groups[1:] else []
            outcomes += result
        return Attempt(reading, turn, key, outcomes if len(outcomes) == len(key.cases) else [], stop, offered, used)

    def follow_through(self, attempt: Attempt, counted: dict[str, Attempt]) -> None:
        """A by-hand value that follows from the student's own earlier ones has the credit that it would then have."""
        if attempt.passes or attempt.key.question.kind != "by_hand" or not attempt.has_value:
            return
        links = (counted.get(q.name) for q in attempt.key.question.helpers() if q.kind == "by_hand")
        earlier = [each for each in links if each and each.has_value]
        for key in stand_ins.followed(attempt.key, [(each.key, each.outcomes[0]) for each in earlier]):
            if key.credit(attempt.outcomes) > attempt.credit:
                attempt.credit = key.credit(attempt.outcomes)
                attempt.follows = [each.turn.question for each in earlier if not each.key.passes(each.outcomes)]

    def deserves_second_reading(self, first: Reading, name: str) -> bool:
        attempt = self.counted(name)
        if attempt.passes or name not in self.work.homes:
            return False
        if attempt.key.question.kind == "choice" and attempt.has_value:
            return False
        raised = not attempt.stop and (not attempt.outcomes or any(outcome.error for outcome in attempt.outcomes))
        return raised or first.shows_damage(name)

    def counted(self, name: str) -> Attempt:
        """The attempt that passes, or else the one that tells the student most. A choice has only its latest value."""
        attempts = self.attempts[name]
        if attempts[0].key.question.kind == "choice":
            return next((a for a in reversed(attempts) if a.has_value), attempts[0])
        best = max(attempt.credit for attempt in attempts)
        attempts = [attempt for attempt in attempts if attempt.credit == best]
        if best == 1:
            return attempts[0]
        # What went wrong with a correct helper in place is the function's own mistake.
        own = [a for a in attempts if not any(b.used and b.turn is a.turn for b in attempts) or a.used]
        telling = (a for a in own if a.has_value or a.stop or a.match)
        return next(telling, next((a for a in reversed(own) if a.outcomes), own[-1]))

    def needs_rehearsal(self, attempt: Attempt) -> bool:
        home = self.work.homes.get(attempt.turn.question)
        if attempt.passes or attempt.advice or not home or (attempt.stop and attempt.stop.why != "timeout"):
            return False
        return attempt.is_function or any(attempt.reading.failures(home))

    def glance(self, _reading: Reading) -> None:
        for attempt in map(self.counted, self.attempts):
            if attempt.is_function and attempt.outcomes and self.needs_rehearsal(attempt):
                self.coaching.glance(attempt)

    def verdict(self, attempt: Attempt, readings: list[Reading]) -> Verdict:
        name = attempt.turn.question
        if attempt.passes:
            verdict = Verdict(Status.CORRECT, notes=[second_reading_note()] if attempt.reading.mending else [])
        elif name not in self.work.homes:
            return Verdict(Status.MISSING, self.absence(name))
        elif cause := self.our_cause(attempt, readings):
            return grader_fault(cause)
        else:
            verdict = self.failure(attempt, readings[0])
            self.add_advice(verdict, attempt)
            verdict.partial = _points(attempt.credit, self.work.lesson.questions[name].points)
        verdict.notes += self.notes(attempt)
        return verdict

    def absence(self, name: str) -> str:
        cell = self.work.answer_to(name)
        if cell is None:
            return _("No answer was written.")
        near = [each for each in cell.fills if each.casefold() == name.casefold()]
        other = _("`{near}` is defined, but capital letters count.", near=near[0]) if near else ""
        undefined = _("Your cell does not define `{name}`, so there is no answer to mark.", name=name)
        return f"{undefined} {other}".strip()

    def add_advice(self, verdict: Verdict, attempt: Attempt) -> None:
        if not (advice := attempt.advice):
            return
        located = [self.coaching.located(place) for place in advice.places]
        verdict.example, verdict.places = advice.example, [place for _cell, place in located]
        if located and located[0][0] is self.work.homes[attempt.turn.question]:
            verdict.line = located[0][1].line

    def our_cause(self, attempt: Attempt, readings: list[Reading]) -> str:
        """Why the answer may fail only for want of what Colab has."""
        name = attempt.turn.question
        names = {name, STUDENT_ID} if attempt.key.question.own else {name}
        latest = self.attempts[name][-1]
        return colab.cause(latest.outcomes) or colab.inherited(readings[-1], names, spared=latest.used)

    def failure(self, attempt: Attempt, first: Reading) -> Verdict:
        if attempt.stop:
            return first.stopped(attempt.stop)
        if attempt.lacks_id:
            return Verdict(Status.MISSING, _("This question needs your id. Set `student_id`, in quotes."))
        if not attempt.is_function and (unfinished := self.unfinished(attempt, first)):
            return unfinished
        if not attempt.outcomes:
            message = _(
                "`{name}` is not what the question asks for. Keep the given `def` line.", name=attempt.turn.question
            )
            return Verdict(Status.WRONG, message)
        verdict = diagnose(attempt.key, attempt.outcomes, attempt.advice)
        verdict.message = f"{verdict.message} {wrong_entries(attempt.key, attempt.outcomes[0])}".strip()
        return verdict

    def unfinished(self, attempt: Attempt, first: Reading) -> Verdict | None:
        """What kept the answer's cell from giving the answer its value, if anything did."""
        name = attempt.turn.question
        home = self.work.homes[name]
        # A limit explains whatever failed after it.
        for _turn, result in (*attempt.reading.failures(home), *first.failures(home)):
            if isinstance(result, Stopped):
                return first.stopped(result)
        rehearsal = self.rehearsals.get(attempt.reading)
        for turn, result in rehearsal.failures(home) if rehearsal else ():
            names = turn.statement.names if turn.statement else None
            if isinstance(result, wire.Ran) and (
                not attempt.outcomes or (names and name in names.binds | names.changes)
            ):
                return _raised(result, turn)
        return None

    def notes(self, attempt: Attempt) -> Iterator[str]:
        wrong = sorted(name for name in attempt.used if not self.attempts.get(name) or not self.counted(name).passes)
        if wrong:
            names = ", ".join(f"`{name}`" for name in wrong)
            if attempt.credit:
                yield _(
                    "Graded with a correct {names} in place of yours, so that mistake costs you only once.", names=names
                )
            else:
                yield _("This was tried with a correct {names} in place of yours, and fails even so.", names=names)
        if attempt.follows:
            names = ", ".join(f"`{name}`" for name in attempt.follows)
            yield _("Marked as it follows from your own {names}, so that mistake costs you only once.", names=names)
        if 0 < attempt.credit < 1 and not attempt.follows:
            yield from _partial_credit(attempt.key, attempt.outcomes)
        if any(outcome.mutated for outcome in attempt.outcomes):
            yield _("The function changes its arguments in place. That costs nothing here; avoid it.")
        key = attempt.key
        if key.question.own and not attempt.passes and not attempt.lacks_id:
            numbers = zip(key.wording.parameters, map(show, key.cases[0]), strict=False)
            id_, listed = str(attempt.typed_id)[:100].replace("`", "'"), ", ".join(f"`{a} = {b}`" for a, b in numbers)
            yield _("Your numbers, made from the id `{id}`: {numbers}.", id=id_, numbers=listed)
        revealed = self.space.assignment.settings.reveal_answers and key.question.kind != "function"
        if revealed and not attempt.passes and not attempt.lacks_id:
            yield _("The model answer is {value}.", value=show(key.written[0].value))


def _points(credit: float, points: float) -> float:
    """To two places, and never all of them for less than all of the work."""
    return min(round(credit * points, 2), math.floor(points * 100 - 0.5) / 100) if credit and points else 0.0


def _partial_credit(key: Key, outcomes: list[Outcome]) -> Iterator[str]:
    if key.groups[1:]:
        for inputs, share in zip(key.question.groups, key.shares(outcomes), strict=True):
            group = key.worded(hint(inputs))
            yield _("Right on: {group}", group=group) if share == 1 else _("Not right on: {group}", group=group)
    elif key.question.kind == "function":
        right = key.entries(outcomes, key.groups[0]).values()
        yield _("{right} of the {count} entries are right.", right=sum(right), count=len(right))


def _raised(result: wire.Ran, turn: Turn) -> Verdict:
    said = result.message[:300].replace("`", "'").replace("\n", " ")
    if result.error in ("SyntaxError", "IndentationError", "TabError"):
        message = _("The cell is not valid Python: `SyntaxError: {message}`", message=said)
        verdict = Verdict(Status.ERROR, message, "syntax_error")
    else:
        said = f"{error_name(result.error)}: {said}"
        verdict = Verdict(Status.ERROR, _("The cell raised `{error}`.", error=said))
    line, lines = result.line + (turn.statement.line - 1 if turn.statement else 0), turn.cell.cell.source.split("\n")
    if result.line and 0 < line <= len(lines):
        text = lines[line - 1].rstrip()[:1000]
        verdict.line, verdict.places = line, [Place(text, len(text) - len(text.lstrip()), len(text), line)]
    return verdict
