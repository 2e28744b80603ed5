"""People's marks, and the history of who changed which."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mlbank import WrongCall
from mlbank.gradebook.tables import GRADES, Gradebook

HISTORY = """SELECT at, coalesce(who, 'another program'), a.name, student_id, question, field, old, new, out_of
    FROM mlbank_history h JOIN submitted_assignment s ON s.id = submission_id
    JOIN assignment a ON a.id = s.assignment_id"""


class Decision(NamedTuple):
    """What a marker says of one question. None leaves a part as it is, and `clear` takes the score back."""

    score: float | None = None
    comment: str | None = None
    extra: float | None = None
    clear: bool = False
    rubric: str | None = None  # the items picked


class Change(NamedTuple):
    at: str | None  # in UTC
    who: str
    assignment: str
    student: str
    question: str
    field: str
    old: Any
    new: Any
    out_of: float | None


class Grade(NamedTuple):
    """One question of one hand-in."""

    id: str
    points: float
    notebook_id: str
    answer_cell: str | None
    notebook: str
    question: str


def find_grade(book: Gradebook, submission: str, question: str, decision: Decision) -> Grade:
    """The question that `decision` is about, if it can be made. Where notebooks share an id, it is `notebook/id`."""
    query = f"""SELECT a.name, n.name, c.name, g.id, coalesce(gc.max_score, tc.max_score), sn.id, answer_cell_id
        FROM {GRADES} WHERE s.id = ? ORDER BY n.name, position"""
    rows = book.db.execute(query, [submission]).fetchall()
    found = [row for row in rows if question in (row[2], f"{row[1]}/{row[2]}")]
    found = found or [row for row in rows if question.casefold() == row[2].casefold()]
    if len(found) != 1:
        names = ", ".join(f"{row[1]}/{row[2]}" if found else row[2] for row in found or rows)
        raise WrongCall(f"{question} does not name one question. Choose from: {names}.")
    grade = Grade._make((*found[0][3:], *found[0][1:3]))
    if decision.score is not None and not 0 <= decision.score <= grade.points:
        raise WrongCall(
            f"{question} is worth {grade.points:g} points, so its score must be from 0 to {grade.points:g}."
        )
    return grade


@contextmanager
def signed(book: Gradebook, who: str) -> Iterator[list[tuple[Change, Change | None]]]:
    """One transaction, whose changes go into the history as `who`'s. Gives each with the one that it replaced."""
    changes: list[tuple[Change, Change | None]] = []
    with book.transaction():
        (start,) = book.db.execute("SELECT coalesce(max(id), 0) FROM mlbank_history").fetchone()
        yield changes
        book.db.execute("UPDATE mlbank_history SET who = ? WHERE id > ?", (who, start))
        for row in book.db.execute(
            "SELECT id, submission_id, cell_id, field FROM mlbank_history WHERE id > ?", [start]
        ):
            query = f"{HISTORY} WHERE h.id <= ? AND submission_id = ? AND cell_id = ? AND field = ? ORDER BY h.id DESC"
            change, *before = (Change(*each) for each in book.db.execute(f"{query} LIMIT 2", row))
            changes.append((change, before[0] if before else None))


def enter(book: Gradebook, grade: Grade, decision: Decision) -> None:
    db = book.db
    if decision.score is not None or decision.clear:
        query = (
            "UPDATE grade SET manual_score = ?1, needs_manual_grade = coalesce(?1, auto_score) IS NULL WHERE id = ?2"
        )
        db.execute(query, (decision.score, grade.id))
    if decision.rubric is not None:
        _note_rubric(book, grade, decision.rubric)
    if decision.extra is not None:
        db.execute("UPDATE grade SET extra_credit = ? WHERE id = ?", (decision.extra or None, grade.id))
    if decision.comment is not None and grade.answer_cell:
        comment = book.row("comment", {"cell_id": grade.answer_cell, "notebook_id": grade.notebook_id})
        db.execute("UPDATE comment SET manual_comment = ? WHERE id = ?", (decision.comment or None, comment))
    elif decision.comment is not None:
        db.execute("INSERT OR IGNORE INTO mlbank_comment VALUES (?, '')", [grade.id])
        db.execute("UPDATE mlbank_comment SET text = ? WHERE grade_id = ?", (decision.comment, grade.id))


def _note_rubric(book: Gradebook, grade: Grade, picked: str) -> None:
    """The history is where picked items are kept. They stand until somebody changes the score."""
    query = """SELECT assignment_id, cell_id FROM grade g JOIN submitted_notebook sn ON sn.id = g.notebook_id
        WHERE g.id = ?"""
    submission, cell = book.db.execute(query, [grade.id]).fetchone()
    if (before := book.picked(submission).get(cell)) != picked:
        book.db.execute(
            """INSERT INTO mlbank_history (submission_id, cell_id, question, field, old, new, out_of)
            VALUES (?, ?, ?, 'rubric', ?, ?, ?)""",
            (submission, cell, grade.question, before, picked, grade.points),
        )


def history(book: Gradebook) -> list[Change]:
    return [Change(*row) for row in book.db.execute(f"{HISTORY} ORDER BY h.id")]
