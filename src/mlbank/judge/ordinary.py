"""Marks an ordinary nbgrader notebook: its tests run beside the student's code, and pass only by finishing."""

import ast
import re
from collections.abc import Collection

from mlbank.coach.calls import error_name
from mlbank.coach.words import _
from mlbank.course.code import statements_of
from mlbank.course.verdicts import Status, Verdict, grader_fault
from mlbank.judge import colab
from mlbank.judge.reading import Marked, Reading, Result, Workspace, second_reading_note, too_many_limits
from mlbank.repair.work import Work, WorkCell
from mlbank.run import wire
from mlbank.run.session import Exhausted
from mlbank.run.watch import Stopped


def mark(space: Workspace, names: Collection[str]) -> Marked:
    work, first = space.work, space.first_reading()
    first.run()
    tests = {each.cell.grade_id: each for each in work.as_written if each.is_check and each.cell.grade_id in names}
    results = {name: first.results[test][0][1] for name, test in tests.items()}
    marked = Marked({}, [first], noisy={name for name, r in results.items() if getattr(r, "complained", False)})
    noisy = space.model.noisy if space.model else marked.noisy
    for name, test in tests.items():
        marked.verdicts[name] = _verdict(first, test, results[name], name in noisy)
    if doubtful := [name for name in tests if _deserves_second_reading(first, name, marked.verdicts[name])]:
        second = space.second_reading(doubtful, first)
        try:
            second.run()
        except Exhausted:
            marked.verdicts |= dict.fromkeys(doubtful, too_many_limits())
            return marked
        marked.readings.append(second)
        for name in doubtful:
            marked.verdicts[name] = _reconsider(second, tests[name], marked.verdicts[name], name in noisy)
    return marked


def _is_blank(work: Work, name: str) -> bool:
    return name in work.lesson.answer_slot and not work.answer_to(name)


def _deserves_second_reading(first: Reading, name: str, verdict: Verdict) -> bool:
    if verdict.status is Status.CORRECT or _is_blank(first.space.work, name):
        return False
    return verdict.status in (Status.ERROR, Status.MISSING) or first.shows_damage(name)


def _reconsider(second: Reading, test: WorkCell, before: Verdict, noisy: bool) -> Verdict:
    """The second reading can only add marks."""
    result = second.results[test][0][1]
    verdict, points = _verdict(second, test, result, noisy), test.cell.points
    if verdict.status is not Status.CORRECT:
        reads = {name for statement in statements_of(test.cell.source) for name in statement.names.reads}
        if cause := colab.cause([result] if isinstance(result, wire.Ran) else []) or colab.inherited(second, reads):
            return grader_fault(cause)
    if verdict.status is Status.CORRECT or verdict.partial > (before.score(points) or 0):
        verdict.notes.append(second_reading_note())
        return verdict
    return before


def _verdict(reading: Reading, test: WorkCell, result: Result, noisy: bool) -> Verdict:
    points = test.cell.points
    if isinstance(result, Stopped):
        return reading.stopped(result)
    if result.error:
        return _failed(reading.space, test, result)
    score = 0.0 if result.complained and not noisy else result.score
    if score is None or score == points:
        return Verdict(Status.CORRECT)
    if not 0 <= score < points:
        return Verdict(Status.NEEDS_REVIEW, _("The test gave a score outside its range. A person will mark this."))
    message = _("The test gave partial credit.") if score else _("The test did not pass.")
    return Verdict(Status.WRONG, message, partial=score)


def _failed(space: Workspace, test: WorkCell, result: wire.Ran) -> Verdict:
    """Quote the failing line only if the release shows it. An error's message could quote a hidden test."""
    work, error, number = space.work, error_name(result.error), result.line
    if error == "NotImplementedError" or _is_blank(work, test.cell.grade_id):
        return Verdict(Status.MISSING, _("There is no answer, or it still raises NotImplementedError."))
    assert test.slot is not None
    line = "".join(test.cell.source.split("\n")[max(number - 1, 0) : max(number, 0)]).strip()
    if line and "`" not in line and line in map(str.strip, work.lesson.cells[test.slot].source.split("\n")):
        message = _("`{line}` raised {error}.", line=line, error=error)
    else:
        message = _("A hidden test raised {error}.", error=error)
    if error == "AssertionError" and space.assignment.settings.show_assert_messages:
        message = f"{message} {_literal_message(test, result.message)}".strip()
    return Verdict(Status.WRONG if error == "AssertionError" else Status.ERROR, message)


def _literal_message(test: WorkCell, raised: str) -> str:
    """The failed assert's message as its author wrote it. What was filled in could be a hidden value, and is not."""
    nodes = (node for s in statements_of(test.cell.source) if s.node for node in ast.walk(s.node))
    for message in (node.msg for node in nodes if isinstance(node, ast.Assert)):
        parts = message.values if isinstance(message, ast.JoinedStr) else [message]
        texts = [str(part.value) if isinstance(part, ast.Constant) else None for part in parts]
        pattern = "".join(".*" if text is None else re.escape(text) for text in texts)
        if any(texts) and re.fullmatch(pattern, raised, re.DOTALL):
            return "".join("…" if text is None else text for text in texts)
    return ""
