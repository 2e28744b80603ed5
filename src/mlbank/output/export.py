"""Marks as CSV and JSON. A score that nobody has given stays empty."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from mlbank.course.folders import Course
from mlbank.gradebook.records import Record, waiting
from mlbank.gradebook.tables import open_gradebook

# nbgrader's own columns, so that scripts written for its export read ours.
COLUMNS = """assignment duedate timestamp student_id last_name first_name email
raw_score late_submission_penalty score max_score"""


def collect(course: Course, names: Sequence[str]) -> tuple[list[Record], list[str]]:
    """The records of `names`, or of all, and what keeps them from being final."""
    records, problems = [], []
    with open_gradebook(course, create=False) as book:
        stored = book.graded()  # these count even where their source is gone
        named = [name if name in stored else course.assignments([name])[0] for name in names]
        for name in dict.fromkeys(named or sorted({*course.assignments(), *stored})):
            some = list(book.records(name))
            records += some
            if ungraded := sorted(set(course.students(name)) - {record.student for record in some}):
                problems.append(f"{name}: not graded yet, and left out: {', '.join(ungraded)}. Run `mlbank grade`.")
    for record in records:
        causes = [f"{status}: {cause}" for status, cause in waiting(record) if status != "recheck"]
        problems += (
            [f"{record.assignment}, {record.student}: left blank. {'; '.join(causes)}"] if record.score is None else []
        )
    return records, problems


def as_text(text: str) -> str:
    """Keeps a spreadsheet from running somebody's name as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _time(moment: datetime | None) -> str:
    return moment.isoformat(sep=" ") if moment else ""


def as_csv(records: Iterable[Record]) -> str:
    """One row for each hand-in."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS.split())
    for r in records:
        names = map(as_text, (r.student, r.last_name, r.first_name, r.email))
        scores = ("" if score is None else float(score) for score in (r.raw_score, r.penalty, r.score, r.max_score))
        writer.writerow([as_text(r.assignment), _time(r.due), _time(r.handed_in), *names, *scores])
    return text.getvalue()


def as_json(records: Iterable[Record]) -> str:
    """One object for each student and question, on a line of its own."""
    rows = (
        {
            "student": record.student,
            "assignment": record.assignment,
            "question": mark.question,
            "score": None if mark.score is None else float(mark.score),
            "max_score": mark.max_score,
            "status": mark.status,
            "mistake": None if mark.overruled else mark.verdict.mistake,
            "message": " ".join(
                filter(None, ("" if mark.overruled else mark.verdict.message, *mark.verdict.notes, mark.comment))
            ),
        }
        for record in records
        for mark in record.marks
    )
    lines = (msgspec.json.format(msgspec.json.encode(row), indent=0).decode() for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"
