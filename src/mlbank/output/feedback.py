"""What a student is told: one self-contained page for each notebook, or the same as text."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from mlbank import Problem
from mlbank.coach.notebook import marked, pasteable
from mlbank.coach.words import _, speaking
from mlbank.course.assignment import Assignment
from mlbank.course.folders import PACKAGE, write
from mlbank.course.lesson import Lesson
from mlbank.course.verdicts import Status
from mlbank.gradebook.records import Mark, Record
from mlbank.intake.files import BOOKKEEPING, RECEIPT

if TYPE_CHECKING:
    from mlbank.gradebook.term import Term


def status_name(mark: Mark) -> str:
    if mark.status is Status.WRONG and mark.score:
        return _("partly right")
    return {
        Status.CORRECT: _("correct"),
        Status.WRONG: _("wrong"),
        Status.MISSING: _("no answer"),
        Status.ERROR: _("error"),
        Status.TIMEOUT: _("out of time"),
        Status.MEMORY: _("out of memory"),
    }.get(mark.status) or _("not marked yet")


def page(assignment: Assignment, lesson: Lesson, record: Record) -> str:
    from mlbank.output.pages import Heading, heading, template

    def headed_by(mark: Mark) -> Heading:
        title = lesson.headings.get(mark.question, "")
        return heading(title, mark.question, mark.status, status_name(mark), mark.score, mark.max_score)

    marks = [mark for mark in record.marks if mark.notebook == lesson.name]
    with speaking(assignment.catalog):
        headed = [(mark, headed_by(mark)) for mark in marks]
        return template("feedback.html").render(
            language=assignment.settings.language, lesson=lesson, record=record, marks=marks, headed=headed
        )


def explanation(mark: Mark) -> Iterator[str]:
    """The lines that go under a question's score, where there is no page."""
    verdict = mark.verdict
    yield from filter(None, (verdict.message, *verdict.notes))
    for place in verdict.places:
        yield from marked(place)
    yield from pasteable(verdict.example) if verdict.example else ()


def text(assignment: Assignment, record: Record) -> str:
    total = "–" if record.score is None else f"{record.score:g}"
    lines = [f"{record.assignment}: {total} / {record.max_score:g}", ""]
    with speaking(assignment.catalog):
        for mark in record.marks:
            score = "–" if mark.score is None else f"{mark.score:g}"
            lines.append(f"{mark.question}: {status_name(mark)}, {score} / {mark.max_score:g}")
            lines += [f"    {line}" for line in explanation(mark)]
    notes = [note for notes in record.notes.values() for note in notes]
    return "\n".join([*lines, "", *notes] if notes else lines)


@cache
def _design() -> bytes:
    return b"".join((PACKAGE / "templates" / name).read_bytes() for name in ("feedback.html", "base.html"))


def publish(term: "Term", name: str, students: Iterable[str] | None = None) -> None:
    """Write the pages that are absent or out of date, as after a mark in Formgrader."""
    course, assignment, stamps = term.course, term.assignment(name), {}
    if isinstance(assignment, Problem) or not term.stored(name):
        return
    common = hashlib.sha256(assignment.fingerprint.encode() + _design()).digest()
    for record in term.records(name, students):
        stamp = hashlib.sha256(common + msgspec.json.encode(record)).hexdigest()
        folder, submission = course.folder("feedback", name, record.student), term.stored(name)[record.student]
        paths = [folder / f"{lesson.name}.html" for lesson in assignment.lessons]
        if submission.page == stamp and all(path.exists() for path in paths):
            continue
        for lesson, path in zip(assignment.lessons, paths, strict=True):
            write(path, page(assignment, lesson, record).encode())
        graded = course.folder("autograded", name, record.student)
        for file in BOOKKEEPING:  # `nbgrader release_feedback` needs them.
            if file != RECEIPT and (graded / file).exists():
                write(folder / file, (graded / file).read_bytes())
        stamps[submission.id] = stamp
    term.book.note_pages(stamps)
