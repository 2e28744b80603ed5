"""Marks as CSV and JSON. A score that nobody has given stays empty."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

import msgspec

from mlbank.console import some
from mlbank.gradebook.marking import Change
from mlbank.gradebook.records import Record
from mlbank.gradebook.term import Term

# nbgrader's own columns, so that scripts written for its export read ours.
COLUMNS = """assignment duedate timestamp student_id last_name first_name email
raw_score late_submission_penalty score max_score"""


def chosen(term: Term, named: Sequence[str]) -> list[str]:
    """An assignment may be named even if its source is gone."""
    return list(dict.fromkeys(name if name in term.names else term.course.assignments([name])[0] for name in named))


def problems_of(term: Term, names: Sequence[str], students: Collection[str] | None = None) -> list[str]:
    """What keeps the marks of `names` from being final. A cause that many students share is said once."""
    problems = [str(need) for need in term.misplaced_needs(names) if students is None]
    for name in names:
        blank = {record.student for record in term.records(name, students) if record.score is None}
        causes = defaultdict(list)
        for need in term.needs(name, students):
            effect = "left out" if need.kind == "ungraded" else "left blank" if need.student in blank else "not final"
            causes[f"{effect}. {need.kind}: {need.cause}" if need.student else need.cause].append(need.student)
        problems += [f"{name}, {some(ids)}: {cause}" if any(ids) else cause for cause, ids in causes.items()]
    return problems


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
            "line": None if mark.overruled else mark.verdict.line,
            "message": " ".join(
                filter(None, ("" if mark.overruled else mark.verdict.message, *mark.verdict.notes, mark.comment))
            ),
        }
        for record in records
        for mark in record.marks
    )
    lines = (msgspec.json.format(msgspec.json.encode(row), indent=0).decode() for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def history_as_csv(changes: Iterable[Change]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["time_utc", *Change._fields[1:]])
    writer.writerows([as_text(value) if isinstance(value, str) else value for value in change] for change in changes)
    return text.getvalue()
