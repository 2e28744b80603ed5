"""The term as it stands now. Every reader of marks comes through here, so that none shows an outdated one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from mlbank import Problem, WrongCall
from mlbank.coach.words import _, speaking
from mlbank.course.assignment import Assignment
from mlbank.course.deadlines import Deadlines, Receipt, days_late
from mlbank.course.folders import CONFIG, Course
from mlbank.gradebook.observed import why_outdated
from mlbank.gradebook.records import Record, waiting
from mlbank.gradebook.roster import Person, Place, Roster
from mlbank.gradebook.tables import Gradebook, Submission, prepare
from mlbank.intake import attempts
from mlbank.intake.files import TIMESTAMP, printable
from mlbank.intake.unplaced import ANY, Misplaced, Unplaced, strays

NEVER = datetime.max.replace(tzinfo=UTC)
TO_MARK = ("needs_review", "recheck")  # These are a marker's ordinary work, and no fault.


class Need(NamedTuple):
    """Something that a person must settle."""

    kind: str
    cause: str
    student: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.student, self.kind, self.cause))) if self.student else self.cause


class Term:
    """It reads each thing once, so make a new one after a change."""

    def __init__(self, course: Course, book: Gradebook) -> None:
        self.course, self.book = course, book
        self._assignments: dict[str, Assignment | Problem] = {}
        self._stored: dict[str, dict[str, Submission]] = {}
        self._has_slip_days = bool(course.settings.slip_days)  # until they are spent
        self._records: dict[Place, Record] = {}
        self._deadlines: dict[str, tuple[Deadlines, dict[str, datetime], list[Need]]] = {}

    @cached_property
    def names(self) -> list[str]:
        """The assignments, with those whose source is gone and whose marks are still stored."""
        return sorted({*self.course.assignments(), *filter(self.stored, self.book.assignments())})

    def assignment(self, name: str) -> Assignment | Problem:
        if name not in self._assignments:
            try:
                if not any(self.course.folder("source", name).glob("*.ipynb")):
                    raise Problem("its source is gone. Put it back, or run `mlbank grade` to withdraw its hand-ins")
                self._assignments[name] = prepare(self.course, name, self.course.secret(keep=False))
            except Problem as problem:
                self._assignments[name] = problem
        return self._assignments[name]

    def stored(self, name: str) -> dict[str, Submission]:
        if name not in self._stored:
            submissions = self.book.submissions(name).items()
            self._stored[name] = {id_: s for id_, s in submissions if not (s.observed and s.observed.withdrawn)}
        return self._stored[name]

    @cached_property
    def ungraded(self) -> dict[str, list[str]]:
        return {name: [s for s in self.course.students(name) if s not in self.stored(name)] for name in self.names}

    @cached_property
    def misplaced(self) -> list[Misplaced]:
        return [*Unplaced(self.course), *strays(self.course, self.names)]

    @cached_property
    def roster(self) -> Roster:
        receipts = {}
        for name in self.names:
            for student in (*self.stored(name), *self.ungraded[name]):
                seen = self.stored(name)[student].observed if student in self.stored(name) else None
                receipts[name, student] = seen.receipt if seen else self._receipt(name, student)
        return Roster(self.book.listed(), self.book.accounts(), receipts, self.course.settings.ids)

    def _receipt(self, name: str, student: str) -> Receipt:
        return attempts.receipt_in(self.course.folder("submitted", name, student))

    def folder_of(self, id_: str, name: str) -> str | None:
        """The id of the hand-in that any of a student's ids means. None if they have handed in nothing."""
        folders = self.roster.folders(id_, name)
        if folders and folders[1:]:
            raise WrongCall(f"The id {id_} fits several in {name}: {', '.join(folders)}. Use another of the student's.")
        return folders[0] if folders else None

    def outdated(self, name: str, student: str) -> str:
        """Why the stored marks of a hand-in cannot be shown. Stock nbgrader's cannot be checked, and stand."""
        observed = self.stored(name)[student].observed
        if observed and (cause := why_outdated(self.course, self.assignment(name), student, observed)):
            return cause
        if newer := self._newer_work.get((name, student)) or self._newer_work.get((ANY, student)):
            return newer
        for person in self.roster.owners[name, student]:
            if others := [folder for each, folder in person.handins if each == name and folder != student]:
                return f"{others[0]} is the same student. Delete one of the two folders, and run `mlbank grade`"
        return ""

    @cached_property
    def _newer_work(self) -> dict[Place, str]:
        return {(each.assignment, student): each.cause for each in self.misplaced for student in each.students}

    def records(self, name: str, students: Iterable[str] | None = None) -> list[Record]:
        """In order of id: everyone's, or those of `students`."""
        stored = self.stored(name)
        records = [
            self._record(name, student) for student in (stored if students is None else students) if student in stored
        ]
        if self._has_slip_days and any(record.days_late for record in records):
            self._has_slip_days = False
            self._spend_slip_days()
        return records

    def _record(self, name: str, student: str) -> Record:
        if (name, student) not in self._records:
            submission = self.stored(name)[student]
            record = self._records[name, student] = self.book.record(name, student, submission.id)
            owner, *others = self.roster.owners[name, student]
            record.first_name, record.last_name = (
                ("", self.roster.receipts[name, student].name) if others else owner.names
            )
            record.email = "" if others else owner.email
            self._judge_time(record, submission)
            self._compare_rubrics(record)
            if cause := self.outdated(name, student):
                assignment = self.assignment(name)
                with speaking({} if isinstance(assignment, Problem) else assignment.catalog):
                    record.withhold(cause, _("This is waiting to be marked again."))
        return self._records[name, student]

    def _compare_rubrics(self, record: Record) -> None:
        for mark in (mark for mark in record.marks if mark.picked):
            assignment = self.assignment(record.assignment)
            lessons = [] if isinstance(assignment, Problem) else assignment.lessons
            items = next((x.rubrics.get(mark.question, {}) for x in lessons if x.name == mark.notebook), {})
            now = {name: item.points for name, item in items.items()}
            mark.rubric_changed = not (mark.picked or {}).items() <= now.items()

    def deadlines(self, name: str) -> tuple[Deadlines, dict[str, datetime], list[Need]]:
        """With each hand-in's own due date, and the extensions that are nobody's or several people's."""
        if name not in self._deadlines:
            deadlines = Deadlines(self.course, name, self.book.due(name))
            own: dict[str, datetime] = {}
            needs = []
            for id_, due in deadlines.extended.items():
                folders = self.roster.folders(id_, name)
                if folders is None or folders[1:]:
                    whom = f"several: {', '.join(folders)}" if folders else "nobody on the roster"
                    needs.append(Need("extension", f"{CONFIG}: the extension for {id_} in {name} fits {whom}."))
                elif folders:
                    own[folders[0]] = max(due, own.get(folders[0], due))
            self._deadlines[name] = deadlines, own, needs
        return self._deadlines[name]

    def _judge_time(self, record: Record, submission: Submission) -> None:
        (deadlines, own, _needs), observed = self.deadlines(record.assignment), submission.observed
        record.due = own.get(record.student) or (deadlines.due and deadlines.due + submission.extension)
        try:
            record.handed_in = observed.handed_in(self.course) if observed else submission.timestamp
        except Problem as problem:
            record.bad_time = f"{TIMESTAMP}: {problem}"
            record.penalty_unknown = record.bad_time if deadlines.rate and record.due else ""
        extended = record.student in own or bool(submission.extension)
        record.days_late = days_late(
            record.due, record.handed_in, bool(observed and observed.flagged_late) and not extended
        )
        record.deduction = (
            deadlines.rate * record.days_late * record.max_score if deadlines.rate else submission.penalty
        )

    def _spend_slip_days(self) -> None:
        """Each student's allowance covers their late days in order of due date, until it is used up."""
        left: dict[Person, int] = defaultdict(lambda: self.course.settings.slip_days)
        unknown: dict[Person, str] = {}
        charged = [name for name in self.names if self.deadlines(name)[0].rate]
        for name in sorted(charged, key=lambda name: (self.deadlines(name)[0].due or NEVER, name)):
            for student in (*self.stored(name), *self.ungraded[name]):
                people = self.roster.owners[name, student]
                record = self._record(name, student) if student in self.stored(name) else None
                if record is None or record.outdated or record.penalty_unknown:
                    unknown |= {person: name for person in people if left[person] and person not in unknown}
                elif record.days_late:
                    self._cover(record, people, left, unknown)

    def _cover(self, record: Record, people: list[Person], left: dict[Person, int], unknown: dict[Person, str]) -> None:
        record.slip_days = min(record.days_late, *(left[person] for person in people))
        record.deduction *= 1 - record.slip_days / record.days_late
        for person in people:
            left[person] -= record.slip_days
        if record.slip_days and (doubt := self.roster.doubts.get((record.assignment, record.student))):
            record.penalty_unknown = f"its id {doubt}, so its slip days are not known"
        if record.slip_days and (earlier := next((unknown[person] for person in people if person in unknown), "")):
            record.penalty_unknown = f"the slip days that are left depend on {earlier}, which is not settled"

    def needs(self, name: str, students: Collection[str] | None = None) -> Iterator[Need]:
        """All that keeps one assignment's marks from being final: everyone's, or those of `students`."""
        for student in self.ungraded.get(name, ()):
            if students is None or student in students:
                unnamed = printable(student) != student
                advice = "rename this folder; its name is not text" if unnamed else "run `mlbank grade`"
                yield Need("ungraded", advice, printable(student))
        for record in self.records(name, students):
            yield from (Need(kind, cause, record.student) for kind, cause in waiting(record))
        if students is None and self.stored(name):
            yield from self.deadlines(name)[2]

    def misplaced_needs(self, names: Collection[str]) -> list[Need]:
        """Work that has not reached a hand-in's folder, and may be for one of `names`."""
        return [Need("misplaced", each.cause) for each in self.misplaced if each.assignment in ("", ANY, *names)]
