"""Marks an ordinary nbgrader notebook: top to bottom in one state, and a test passes only by finishing."""

from mlbank.course.assignment import Assignment
from mlbank.course.language import _
from mlbank.course.verdicts import Graded, Verdict, grader_fault
from mlbank.judge import ordering
from mlbank.judge.diagnose import error_name
from mlbank.judge.execution import Result, Trace, execute, mention_failures, open_session, stopped
from mlbank.repair.mend import Piece, Work
from mlbank.run.session import Session
from mlbank.run.watch import Stopped


def grade(assignment: Assignment, work: Work, files: dict[str, bytes], trace: Trace) -> Graded:
    plan = ordering.for_ordinary(work)
    with open_session(assignment, work, plan, files) as session:
        execute(session, work, plan, trace)
    mention_failures(work, trace, session)
    verdicts = {}
    for piece in work.pieces:
        if not piece.number and piece.cell.role == "test":
            name, results = piece.cell.grade_id, trace.results.get(piece)
            if piece.code.error:
                verdicts[name] = grader_fault(f"the test {name} has a syntax error: {piece.code.error}")
            else:  # as in nbgrader, a test cell with nothing to run asks for nothing
                verdicts[name] = _verdict(work, piece, results[0][1], session) if results else Verdict("correct")
    return Graded(verdicts)


def _verdict(work: Work, test: Piece, result: Result, session: Session) -> Verdict:
    points = test.cell.points
    if isinstance(result, Stopped):
        return stopped(result, session)
    if result.error:
        return _failed(work, test, error_name(result.error), result.line)
    if result.score is None or result.score == points:
        return Verdict("correct")
    if not 0 <= result.score < points:
        return Verdict("needs_review", _("The test gave a score outside its range. A person will mark this."))
    message = _("The test gave partial credit.") if result.score else _("The test did not pass.")
    return Verdict("wrong", message, partial=result.score)


def _failed(work: Work, test: Piece, error: str, number: int) -> Verdict:
    """Quote the failing line only if the release shows it. An error's message could quote a hidden test."""
    name = test.cell.grade_id
    if error == "NotImplementedError" or (name in work.lesson.answer_slot and not work.answer_to(name)):
        return Verdict("missing", _("There is no answer, or it still raises NotImplementedError."))
    assert test.slot is not None
    line = "".join(test.cell.source.split("\n")[max(number - 1, 0) : max(number, 0)]).strip()
    if line and "`" not in line and line in map(str.strip, work.lesson.cells[test.slot].source.split("\n")):
        message = _("`{line}` raised {error}.", line=line, error=error)
    else:
        message = _("A hidden test raised {error}.", error=error)
    return Verdict("wrong" if error == "AssertionError" else "error", message)
