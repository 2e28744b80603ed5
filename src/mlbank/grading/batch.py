"""Grades what is new or changed in submitted/, and stores it. Stopped at any point, it can simply be run again."""

import dataclasses
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from mlbank import Problem, WrongCall
from mlbank.course.assignment import Assignment, signatures
from mlbank.course.deadlines import Deadlines
from mlbank.course.folders import CONFIG, Course, write
from mlbank.course.verdicts import Status
from mlbank.gradebook.observed import Observed, look, why_outdated
from mlbank.gradebook.questions import register
from mlbank.gradebook.records import Record, doubtful_ids
from mlbank.gradebook.tables import Entry, Gradebook, open_gradebook, prepare
from mlbank.gradebook.term import TO_MARK, Term
from mlbank.grading import withdrawal, workers
from mlbank.grading.handin import GradedHandIn
from mlbank.intake.files import HandIn, printable, read_submitted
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
    only: dict[str, Collection[str]] | None = None,
    jobs: int = 1,
    force: bool = False,
    scheduler: str = "",
    progress: Progress = lambda *_: None,
    warn: Callable[[str], None] = lambda _text: None,
) -> tuple[list[Summary], list[str]]:
    """The summaries, and what could not be graded at all. `only` names the hand-ins, by assignment."""
    if course.option("AssignLatePenalties", "plugin_class", None):
        raise Problem(f"{CONFIG}: mlbank does not run a late-penalty plugin. Set c.MLBank.late_penalty instead.")
    with open_gradebook(course) as book, course.lock():
        if only is None:
            withdrawal.follow_folders(course, book, names, warn)
        students = {name: [s for s in course.students(name) if only is None or s in only[name]] for name in names}
        assignments, refused = _prepare(course, book, list(filter(students.get, names)), force, warn)
        if assignments and not scheduler:
            require_confinement(course.settings)
        batches = []
        with workers.grader(assignments, jobs, scheduler, warn) as grader:
            for assignment in assignments:
                batches.append(Batch(course, book, assignment, students[assignment.name], progress))
                batches[-1].run(grader, force)
        term = Term(course, book)
        # One late hand-in can change the slip days that are left for another assignment.
        for name in term.names if course.settings.slip_days else names:
            feedback.publish(term, name, None if only is None or course.settings.slip_days else students[name])
        refused += map(str, term.misplaced_needs(names) if only is None else ())
        return [batch.summary(term, everyone=only is None) for batch in batches], refused


def ids_of(course: Course, id_: str) -> list[str]:
    """`id_`, and the other ids of the one student who has it."""
    with open_gradebook(course) as book:
        people = Term(course, book).roster.find(id_)
    return [id_, *(sorted(people[0].ids() - {id_}) if len(people) == 1 else ())]


def handins_of(course: Course, id_: str, names: Sequence[str]) -> dict[str, Collection[str]]:
    """By assignment, the hand-in of the student who has that id."""
    with open_gradebook(course) as book:
        term = Term(course, book)
        folders = {name: term.folder_of(id_, name) for name in names}
    present = {name: {student} & set(course.students(name)) for name, student in folders.items() if student}
    if not any(present.values()):
        raise WrongCall(f"{id_} has no hand-in in submitted/ for {', '.join(names[:5])}.")
    return {name: present.get(name, set()) for name in names}


def _prepare(
    course: Course, book: Gradebook, names: list[str], force: bool, warn: Callable[[str], None]
) -> tuple[list[Assignment], list[str]]:
    """The assignments that can be graded, and why the others cannot."""
    assignments, refused, known = [], [], signatures(course)
    for name in names:
        Deadlines(course, name, None)  # A mistake in them stops the run before anything is graded.
        try:
            assignment = prepare(course, name, "", known)
            if assignment.modules:
                assignment = dataclasses.replace(assignment, secret=_secret(course, book, force, warn))
            register(book, assignment)
            assignments.append(assignment)
        except Problem as problem:
            refused.append(str(problem))
    return assignments, list(dict.fromkeys(refused))


def _secret(course: Course, book: Gradebook, force: bool, warn: Callable[[str], None]) -> str:
    """Another secret gives other hidden inputs, which must not happen unnoticed."""
    if not force and not book.knows_secret(course.secret(keep=False)):
        raise Problem(
            ".mlbank/secret is missing, or is not the one with which this course was graded. Put that one back, "
            "or run `mlbank grade --force` to grade everybody again on other hidden inputs."
        )
    if not course.has_secret:
        warn("Made .mlbank/secret, which seeds the hidden inputs. Git ignores it: copy it when you move the course.")
    book.note_secret(course.secret())
    return course.secret()


class Batch:
    def __init__(
        self, course: Course, book: Gradebook, assignment: Assignment, students: list[str], progress: Progress
    ) -> None:
        self.course, self.book, self.assignment, self.students = course, book, assignment, students
        self.progress, self.done = progress, 0
        self.sightings: dict[str, str] = {}  # of the hand-ins that are graded in this run
        self.before: dict[str, float | None] = {}
        self.unchanged: dict[str, Observed] = {}  # by submission

    def run(self, grader: workers.Grader, force: bool) -> None:
        entries, committed = [], time.monotonic()
        for handin, result in grader(self.assignment, self._due(force)):
            # Files come first: a hand-in counts as graded only once the gradebook says so.
            self._write_autograded(handin, result)
            entries.append(self._entry(handin, result))
            self._advance()
            if time.monotonic() - committed > COMMIT_SECONDS:
                self.book.store(self.assignment, entries)
                entries, committed = [], time.monotonic()
        self.book.store(self.assignment, entries)
        self.book.note_observed(self.unchanged)

    def _advance(self) -> None:
        self.done += 1
        self.progress(self.assignment.name, self.done, len(self.students))

    def _due(self, force: bool) -> Iterator[HandIn]:
        course, name = self.course, self.assignment.name
        stored = self.book.submissions(name)
        for student in self.students:
            seen, submission = look(course, name, student), stored.get(student)
            observed = submission and submission.observed
            if submission and observed and not force and self._is_current(student, observed, submission.fingerprint):
                self.unchanged[submission.id] = replace(observed, sighting=seen)
            elif printable(student) == student:
                if submission and not (observed and observed.withdrawn):
                    self.before[student] = _total_as_graded(self.book.record(name, student, submission.id))
                self.sightings[student] = seen
                yield read_submitted(course, name, student)
                continue
            self._advance()

    def _is_current(self, student: str, observed: Observed, fingerprint: str) -> bool:
        """A current record is still graded again for a new engine, new wording, or a graded notebook that is gone."""
        folder = self.course.folder("autograded", self.assignment.name, student)
        return (
            fingerprint == self.assignment.fingerprint
            and all((folder / f"{lesson.name}.ipynb").exists() for lesson in self.assignment.lessons)
            and not why_outdated(self.course, self.assignment, student, observed)
        )

    def _entry(self, handin: HandIn, result: GradedHandIn) -> Entry:
        statuses = {v.status for graded in result.notebooks.values() for v in graded.verdicts.values()}
        fingerprint = "" if Status.GRADER_FAULT in statuses else self.assignment.fingerprint
        observed = Observed.of(handin, self.assignment.basis, result.content, self.sightings[handin.student])
        return Entry(handin.student, observed, fingerprint, result.notebooks)

    def _write_autograded(self, handin: HandIn, result: GradedHandIn) -> None:
        folder = self.course.folder("autograded", self.assignment.name, handin.student)
        if handin.student in self.before:
            shutil.rmtree(folder, ignore_errors=True)  # Files of two attempts never mix.
        for name, data in (result.files | handin.bookkeeping).items():
            write(folder / name, data)

    def summary(self, term: Term, everyone: bool) -> Summary:
        name = self.assignment.name
        summary = Summary(name, self.assignment.points, len(self.students), len(self.sightings))
        records = term.records(name, self.students)
        summary.ids = list(doubtful_ids(records, term.roster.all_ids()))
        for record in records:
            student = record.student
            summary.scores += [] if record.score is None else [record.score]
            if self.before.get(student, record.raw_score) != record.raw_score:
                was, now = ("no score" if s is None else f"{s:g}" for s in (self.before[student], record.raw_score))
                summary.moved.append(f"{student}: {was} → {now}")
            if student in self.sightings:
                notes = [note for notes in record.notes.values() for note in notes]
                summary.mended += [f"{student}: {' '.join(notes)}"] if notes else []
                summary.late += [f"{student}: {_lateness(record)}"] if record.days_late else []
        for need in term.needs(name, None if everyone else self.students):
            (summary.to_mark if need.kind in TO_MARK else summary.problems).append(str(need))
        return summary


def _total_as_graded(record: Record) -> float | None:
    record.marks = [mark for mark in record.marks if not mark.added]
    return record.raw_score


def _lateness(record: Record) -> str:
    covered = f", {record.slip_days} of them slip days" if record.slip_days else ""
    return f"{record.days_late} day(s){covered}, {record.penalty:g} point(s) off"
