"""Marks a bank exercise: asks the confined child each question, and compares its data with the key."""

import sys
import time
from collections.abc import Callable
from typing import Any

from mlbank import Problem
from mlbank.coach.compare import numeric
from mlbank.course.assignment import Assignment
from mlbank.course.language import _
from mlbank.course.verdicts import Graded, Verdict, grader_fault
from mlbank.exercise import STUDENT_ID
from mlbank.judge import ordering
from mlbank.judge.diagnose import diagnose, error_name, show
from mlbank.judge.execution import Trace, execute, mention_failures, open_session, stopped
from mlbank.judge.key import Exercise, Key
from mlbank.repair.mend import Piece, Work
from mlbank.run import wire
from mlbank.run.session import Session
from mlbank.run.values import Opaque, Outcome, call
from mlbank.run.watch import Stopped

MAX_SUPPLIED = 5000  # values in an argument to a stand-in; a reference may well square that


def grade(assignment: Assignment, exercise: Exercise, work: Work, files: dict[str, bytes], trace: Trace) -> Graded:
    functions = {name for name, question in exercise.questions.items() if question.kind == "function"}
    plan = ordering.for_bank(work)
    with open_session(assignment, work, plan, files) as session:
        if work.filled or any(piece.number for piece, statements in plan if statements):
            execute(session, work, plan, trace, functions)
        mention_failures(work, trace, session)
        examination = Examination(exercise, session, work, trace, assignment.settings.reveal_answers)
        return examination.run()


class Examination:
    def __init__(self, exercise: Exercise, session: Session, work: Work, trace: Trace, reveal: bool) -> None:
        self.exercise, self.session, self.work, self.trace, self.reveal = exercise, session, work, trace, reveal
        self.homes = {name: piece for piece in work.pieces for name in piece.answers}
        self.kept, self.finished = self._values(lambda piece: piece.answers), self._values(lambda piece: piece.finishes)
        typed = self.kept.get(STUDENT_ID)
        self.typed_id = typed if type(typed) in (str, int, float) and str(typed).strip() else None
        self.verdicts: dict[str, Verdict] = {}
        self.failed: list[tuple[Key, list[Outcome], dict[str, bool]]] = []
        self.supplied: set[str] = set()

    def _values(self, names: Callable[[Piece], set[str]]) -> dict[str, Any]:
        ran = ((piece, r) for piece, results in self.trace.results.items() for _statement, r in results)
        return {name: r.kept[name] for p, r in ran if isinstance(r, wire.Ran) for name in names(p) & r.kept.keys()}

    def run(self) -> Graded:
        tests = [name for name, cell in self.work.lesson.questions.items() if cell.role == "test"]
        # A function is asked after the ones that it may call.
        known = self.exercise.questions
        for name in sorted(tests, key=lambda name: len(known[name].helpers()) if name in known else 0):
            try:
                self.verdicts[name] = self.mark(name)
            except Problem as problem:
                self.verdicts[name] = grader_fault(problem)
        if self.failed:
            self.session.forget()  # what feedback quotes must come from a child that has seen no hidden input
        for key, outcomes, stand_ins in self.failed:
            on_examples = self.ask(key.examples, stand_ins) if key.examples.cases else []
            verdict = diagnose(key, outcomes, [] if isinstance(on_examples, Stopped) else on_examples)
            verdict.notes = self.verdicts[key.question.name].notes
            self.verdicts[key.question.name] = verdict
        return Graded(self.verdicts, typed_id=str(self.typed_id or "").strip()[:100])

    def mark(self, name: str) -> Verdict:
        key = self.exercise.key(name, self.typed_id or "anyone")
        question = key.question
        if name not in self.homes:
            return Verdict("missing", _("There is no answer: no cell defines `{name}`.", name=name))
        if question.own and self.typed_id is None:
            return Verdict("missing", _("This question needs your id. Set `student_id`, in quotes."))
        if question.kind == "function":
            return self.mark_function(key) if name in self.kept else self.undefined(name)
        outcomes = [Outcome(self.kept.get(name))]
        # Changing a value before its check may finish the answer or only play with it. A choice gets one try.
        if name in self.finished and not key.passes(outcomes):
            empty = show(outcomes[0].value) in ("None", "[]", "''")
            outcomes = [Outcome(self.finished[name])] if empty or question.kind != "choice" else outcomes
        if key.passes(outcomes):
            return Verdict("correct")
        unfinished = any(name in s.binds for s, _result in self.trace.failures(self.homes[name]))
        verdict = self.undefined(name) if unfinished or name not in self.kept else diagnose(key, outcomes)
        if self.reveal:
            verdict.notes.append(_("The model answer is {value}.", value=show(key.as_written(0))))
        return verdict

    def undefined(self, name: str) -> Verdict:
        """Why the cell that should define `name` did not. This happened before any hidden input was sent."""
        piece = self.homes[name]
        if name in piece.code.broken:
            return Verdict(
                "error",
                _("The cell is not valid Python: `SyntaxError: {message}`", message=piece.code.error.replace("`", "'")),
                "syntax_error",
            )
        failures = self.trace.failures(piece)
        # A limit explains whatever failed after it.
        for _statement, result in sorted(failures, key=lambda failure: not isinstance(failure[1], Stopped)):
            if isinstance(result, Stopped):
                return stopped(result, self.session)
            said = f"{error_name(result.error)}: {result.message[:300]}".replace("`", "'").replace("\n", " ")
            return Verdict("error", _("The cell raised `{error}`.", error=said))
        return Verdict("wrong", _("`{name}` is not what the question asks for. Keep the given `def` line.", name=name))

    def mark_function(self, key: Key) -> Verdict:
        """One mistake costs once: the reference stands in for each helper that was itself wrong."""
        helpers = {q.name: self.verdicts[q.name].status for q in key.question.helpers() if q.name in self.verdicts}
        stand_ins = {name: status == "wrong" for name, status in helpers.items() if status != "correct"}
        self.supplied = set()
        outcomes = self.ask(key, stand_ins)
        used = sorted(self.supplied)
        # The student's own helper may suit this function better than ours: two mistakes can cancel.
        if used and not _passes(key, outcomes) and all(helpers[name] in ("wrong", "error") for name in used):
            alone = self.ask(key, {})
            if _passes(key, alone):
                outcomes, used = alone, []
        if isinstance(outcomes, Stopped):
            return stopped(outcomes, self.session)
        verdict = Verdict("correct" if key.passes(outcomes) else "wrong")
        if used:
            names = ", ".join(f"`{name}`" for name in used)
            verdict.notes.append(
                _("Graded with a correct {names} in place of yours, so that mistake costs you only once.", names=names)
            )
        if any(outcome.mutated for outcome in outcomes):
            verdict.notes.append(_("The function changes its arguments in place. That costs nothing here; avoid it."))
        if verdict.status != "correct":
            self.failed.append((key, outcomes, stand_ins))
        return verdict

    def ask(self, key: Key, stand_ins: dict[str, bool]) -> list[Outcome] | Stopped:
        return self.session.ask(wire.Ask(key.question.name, key.plain_cases, stand_ins), self.supply)

    def supply(self, need: wire.Need) -> Outcome:
        """A reference's value on arguments from student code, which may ask for a million steps."""
        self.supplied.add(need.name)
        reference = self.exercise.questions[need.name].reference
        offered = {a.__name__: a for case in self.exercise.key(need.name).cases for a in case if callable(a)}
        deadline = time.thread_time() + self.session.seconds

        def argument(value: Any) -> Any:
            if isinstance(value, Opaque):
                return offered.get(value.name)
            array = numeric(value)
            if array is not None and array.size > MAX_SUPPLIED:
                return None
            if type(value) is int and abs(value) > MAX_SUPPLIED:  # too large for a size or a count
                return float(value)
            return array if isinstance(value, list) and array is not None else value

        def hurry(*_frame: Any) -> Any:
            if time.thread_time() > deadline:
                raise TimeoutError
            return hurry

        named = {name: argument(value) for name, value in need.kwargs.items()}
        previous = sys.gettrace()
        sys.settrace(hurry)
        try:
            outcome = call(lambda *args: reference(*args, **named), [argument(value) for value in need.args])
        finally:
            sys.settrace(previous)
        return outcome


def _passes(key: Key, outcomes: list[Outcome] | Stopped) -> bool:
    return not isinstance(outcomes, Stopped) and key.passes(outcomes)
