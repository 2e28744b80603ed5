"""Grades what is new or changed in submitted/, and stores it. Stopped at any point, it can simply be run again."""

import hashlib
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from mlbank import Problem, WrongCall
from mlbank.course.assignment import Assignment, signatures
from mlbank.course.deadlines import Deadlines, parse_time
from mlbank.course.folders import CONFIG, Course, write
from mlbank.course.verdicts import Status
from mlbank.gradebook.assignments import prepare
from mlbank.gradebook.records import Record, doubtful_ids, waiting
from mlbank.gradebook.tables import Entry, Gradebook, open_gradebook
from mlbank.grading import workers
from mlbank.grading.handin import GradedHandIn
from mlbank.intake.files import TIMESTAMP, HandIn, is_junk, printable, read_handin
from mlbank.output import feedback
from mlbank.run.confine import require_confinement

Progress = Callable[[str, int, int], None]  # what, done, of how many
COMMIT_SECONDS = 0.5


@dataclass
class Summary:
    """What became of one assignment."""

    assignment: str
    max_score: float
    handins: int = 0
    graded: int = 0
    scores: list[float] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    to_mark: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def grade(
    course: Course,
    names: Sequence[str],
    only: Collection[str] | None = None,
    jobs: int = 1,
    force: bool = False,
    scheduler: str = "",
    progress: Progress = lambda *_: None,
    warn: Callable[[str], None] = lambda _text: None,
) -> tuple[list[Summary], list[str]]:
    """The summaries, and why any assignment could not be graded at all."""
    if course.option("AssignLatePenalties", "plugin_class", None):
        raise Problem(f"{CONFIG}: mlbank does not run a late-penalty plugin. Set c.MLBank.late_penalty instead.")
    students = {name: [s for s in course.students(name) if only is None or s in only] for name in names}
    if only and not any(students.values()):
        raise WrongCall(f"{min(only)} has no hand-in in submitted/ for {', '.join(names[:5])}.")
    assignments, refused, known = [], [], signatures(course)
    with course.lock():
        for name in filter(students.get, names):
            try:
                Deadlines(course, name, None)
                assignments.append(prepare(course, name, course.secret(), known))
            except Problem as problem:
                refused.append(str(problem))
        if assignments and not scheduler:
            require_confinement(course.settings)
        summaries = []
        with open_gradebook(course) as book, workers.grader(assignments, jobs, scheduler, warn) as grader:
            if only is None:
                refused += _strays(course, {*course.assignments(), *book.graded()})
            for assignment in assignments:
                try:
                    book.register(assignment)
                except Problem as problem:
                    refused.append(str(problem))
                    continue
                batch = Batch(course, book, assignment, students[assignment.name], progress)
                summaries.append(batch.run(grader, force))
    return summaries, refused


def _strays(course: Course, known: set[str]) -> Iterator[str]:
    """Whatever lies in submitted/ but in no assignment's folder, and so would silently go without a mark."""
    pattern = course.folder("submitted", "<assignment>", "<student>")
    top = pattern.parents[1]
    for entry in sorted(top.glob("[!._]*")) if pattern.parent.name == "<student>" else ():
        inside = sorted(entry.glob("[!._]*")) if entry.is_dir() else []
        for path in [p for p in inside if p.name not in known or not p.is_dir()] if inside else [entry]:
            if not is_junk(path.name):
                yield f"{printable(course.show(path))} is not graded. Hand-ins go in {course.show(pattern)}/."


class Batch:
    def __init__(
        self, course: Course, book: Gradebook, assignment: Assignment, students: list[str], progress: Progress
    ) -> None:
        self.course, self.book, self.assignment, self.students = course, book, assignment, students
        self.progress, self.done = progress, 0
        self.summary = Summary(assignment.name, assignment.points, len(students))
        self.fresh: set[str] = set()
        self.before: dict[str, float | None] = {}
        self.stamps: dict[str, str] = {}

    def run(self, grader: workers.Grader, force: bool) -> Summary:
        entries, committed = [], time.monotonic()
        for handin, result in grader(self.assignment, self._due(force)):
            # Files first: a hand-in counts as graded only once the gradebook says so.
            self._write_autograded(handin, result)
            entries.append(self._entry(handin, result))
            self.fresh.add(handin.student)
            self._advance()
            if time.monotonic() - committed > COMMIT_SECONDS:
                self.book.store(self.assignment, entries)
                entries, committed = [], time.monotonic()
        self.book.store(self.assignment, entries)
        self._conclude()
        return self.summary

    def _advance(self) -> None:
        self.done += 1
        self.progress(self.assignment.name, self.done, len(self.students))

    def _due(self, force: bool) -> Iterator[HandIn]:
        name = self.assignment.name
        stored, known = self.book.stamps(name), self.book.students(name)
        for student in self.students:
            if printable(student) != student:
                self.summary.problems.append(f"{printable(student)}: rename this folder; its name is not text")
                self._advance()
                continue
            handin = self._read(student)
            stamp = f"{self.assignment.fingerprint}{handin.digest}{handin.bookkeeping}{self.course.settings.timezone}"
            self.stamps[student] = hashlib.sha256(stamp.encode()).hexdigest()
            folder = self.course.folder("autograded", name, student)
            intact = all((folder / f"{lesson.name}.ipynb").exists() for lesson in self.assignment.lessons)
            if not force and intact and stored.get(student, ("",))[0] == self.stamps[student]:
                self._advance()
                continue
            if student in known:
                self.before |= {record.student: record.raw_score for record in self.book.records(name, [student])}
            yield handin

    def _read(self, student: str) -> HandIn:
        folder = self.course.folder("submitted", self.assignment.name, student)
        if folder.is_symlink() or (folder.parent.is_symlink() and folder.parent.name == student):
            return HandIn(student, problem=f"{self.course.show(folder)} is a link that leaves its folder")
        return read_handin(student, folder, self.course.settings)

    def _time(self, handin: HandIn) -> datetime | Problem | None:
        text = handin.bookkeeping.get(TIMESTAMP, b"").decode(errors="replace").strip()
        try:
            return parse_time(text, self.course.settings.timezone) if text else None
        except Problem as problem:
            return Problem(f"{TIMESTAMP}: {problem}")

    def _entry(self, handin: HandIn, result: GradedHandIn) -> Entry:
        statuses = {v.status for graded in result.notebooks.values() for v in graded.verdicts.values()}
        stamp = "" if Status.GRADER_FAULT in statuses else self.stamps[handin.student]
        return Entry(handin.student, stamp, result.content, self._time(handin), handin.receipt, result.notebooks)

    def _write_autograded(self, handin: HandIn, result: GradedHandIn) -> None:
        folder = self.course.folder("autograded", self.assignment.name, handin.student)
        if handin.student in self.before:
            shutil.rmtree(folder, ignore_errors=True)  # files of two attempts never mix
        for name, data in (result.files | handin.bookkeeping).items():
            write(folder / name, data)

    def _conclude(self) -> None:
        summary = self.summary
        records = list(self.book.records(self.assignment.name, self.students))
        feedback.publish(self.course, self.book, self.assignment, records)
        summary.graded = len(self.fresh)
        summary.ids = list(doubtful_ids(records, self.book.roster()))
        for record in records:
            student = record.student
            summary.scores += [] if record.score is None else [record.score]
            if self.before.get(student, record.raw_score) != record.raw_score:
                was, now = ("no score" if s is None else f"{s:g}" for s in (self.before[student], record.raw_score))
                summary.moved.append(f"{student}: {was} → {now}")
            if student in self.fresh:
                notes = [note for notes in record.notes.values() for note in notes]
                summary.mended += [f"{student}: {' '.join(notes)}"] if notes else []
                summary.late += (
                    [f"{student}: {record.days_late} day(s), {record.penalty:g} point(s) off"]
                    if record.days_late
                    else []
                )
            for status, cause in waiting(record):
                lines = summary.to_mark if status in ("needs_review", "recheck") else summary.problems
                lines.append(f"{student}: {status}: {cause}")


def mark(course: Course, student: str, name: str, question: str, score: float, comment: str | None) -> Record:
    """Store a person's mark, and bring the student's page up to date."""
    assignment = prepare(course, course.assignments([name])[0], course.secret())
    with course.lock(), open_gradebook(course, create=False) as book:
        book.mark(student, assignment.name, question, score, comment)
        (record,) = book.records(assignment.name, [student])
        feedback.publish(course, book, assignment, [record])
    return record
