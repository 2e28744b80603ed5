"""Carries the hand-ins of format 1 over. Its stamps included the engine's code, so they cannot be checked again."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.course.folders import Course
from mlbank.course.verdicts import Graded
from mlbank.gradebook.observed import Observed, look
from mlbank.intake.files import read_submitted
from mlbank.intake.notebooks import content_digest, find_notebooks

HAND_INS = """SELECT s.id, a.name, student_id, content, handed_in, late, graded FROM mlbank_handin
    JOIN submitted_assignment s ON s.id = submission_id JOIN assignment a ON a.id = s.assignment_id ORDER BY a.name"""
SCORES = """SELECT n.name, c.name, auto_score FROM grade JOIN submitted_notebook sn ON sn.id = grade.notebook_id
    JOIN notebook n ON n.id = sn.notebook_id JOIN base_cell c ON c.id = cell_id WHERE sn.assignment_id = ?"""


def carry_over(course: Course, db: sqlite3.Connection, assignment_of: Callable[[str], Assignment]) -> None:
    """A record stays current if the work is the same, and its verdicts give its scores at today's points."""
    assignments: dict[str, Assignment | None] = {}
    for submission, name, student, content, handed_in, late, verdicts in db.execute(HAND_INS).fetchall():
        if name not in assignments:
            assignments[name] = None
            with suppress(Problem):
                assignments[name] = assignment_of(name)
        observed = Observed(content=content)
        if (assignment := assignments[name]) and (seen := look(course, name, student)):
            handin = read_submitted(course, name, student)
            if content in ("", content_digest(find_notebooks(handin, assignment)) or handin.digest):
                basis = assignment.basis if _scores_follow(db, submission, assignment, verdicts) else ""
                observed = Observed.of(handin, basis, content, seen)
        observed.was_on_time = not late and observed.receipt.late
        if handed_in and not _same_time(course, observed, handed_in):
            observed.earlier = [f"{handed_in} UTC"]
        row = submission, msgspec.json.encode(observed).decode(), verdicts
        db.execute("INSERT INTO mlbank_graded VALUES (?, ?, '', '', ?)", row)


def _same_time(course: Course, observed: Observed, stored: str) -> bool:
    with suppress(Problem):
        return observed.handed_in(course) == datetime.fromisoformat(stored).replace(tzinfo=UTC)
    return False


def _scores_follow(db: sqlite3.Connection, submission: str, assignment: Assignment, verdicts: str) -> bool:
    graded = msgspec.json.decode(verdicts, type=dict[str, Graded])
    points = {(each.name, name): cell.points for each in assignment.lessons for name, cell in each.questions.items()}
    expected = {
        (notebook, name): verdict.score(points.get((notebook, name), -1))
        for notebook, each in graded.items()
        for name, verdict in each.verdicts.items()
    }
    stored = {(notebook, name): score for notebook, name, score in db.execute(SCORES, [submission])}
    return expected == stored and stored.keys() == points.keys()
