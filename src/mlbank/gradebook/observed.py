"""What was seen of a hand-in when it was graded, and the one test of whether its record is still current."""

import hashlib
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, field
from msgspec.structs import replace

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.course.deadlines import Receipt, course_time
from mlbank.course.folders import Course
from mlbank.intake.files import EXCHANGE_SECRET, HandIn, read_submitted, sighting


class Observed(Struct, omit_defaults=True):
    basis: str = ""  # of the assignment
    files: str = ""  # a digest of the files as they were saved
    content: str = ""  # a digest of the work alone
    sighting: str = ""
    time: str = ""  # as it was written
    receipt: Receipt = field(default_factory=Receipt)
    earlier: list[str] = []  # the times at which the same work was graded before
    was_on_time: bool = False  # An LMS has called the same work not late.
    withdrawn: bool = False

    @classmethod
    def of(cls, handin: HandIn, basis: str = "", content: str = "", seen: str = "") -> "Observed":
        # The exchange makes a new secret for each attempt, so the same files with another are another attempt.
        files = hashlib.sha256(handin.digest.encode() + handin.bookkeeping.get(EXCHANGE_SECRET, b"")).hexdigest()
        return cls(basis, files, content, seen, handin.time, handin.receipt)

    def is_other_work_than(self, before: "Observed") -> bool:
        return bool(self.content and before.content and self.content != before.content)

    def following(self, before: "Observed") -> "Observed":
        """Handing in the same work again does not make it late. Another time on the very same files is a correction."""
        if self.is_other_work_than(before):
            return self
        same_attempt = (self.files, self.receipt.attempt) == (before.files, before.receipt.attempt)
        corrected = same_attempt and self.time != before.time
        earlier = set() if corrected else {*before.earlier, before.time} - {"", self.time}
        on_time = before.was_on_time or bool(before.receipt.lms and not before.receipt.late)
        return replace(self, content=self.content or before.content, earlier=sorted(earlier), was_on_time=on_time)

    def handed_in(self, course: Course) -> datetime | None:
        """When this work first came, by today's time zone. Raises a Problem if its own time is unclear."""
        times = [course_time(course, self.time)] if self.time else []
        for text in (*self.earlier, *self.receipt.earlier):
            with suppress(Problem):
                times.append(course_time(course, text))
        return min(times, default=None)

    @property
    def flagged_late(self) -> bool:
        return self.receipt.late and not self.was_on_time


def look(course: Course, assignment: str, student: str) -> str:
    return sighting(course.folder("submitted", assignment, student), course.settings.handin_files)


def why_outdated(course: Course, assignment: Assignment | Problem, student: str, observed: Observed) -> str:
    """Why a stored record no longer follows from the hand-in and the assignment. Empty if it still does."""
    if isinstance(assignment, Problem):
        return str(assignment)
    seen = look(course, assignment.name, student)
    if not seen and not course.folder("submitted", assignment.name, student).is_dir():
        return "its folder is gone from submitted/. Put it back, or run `mlbank grade` to withdraw it"
    if observed.basis != assignment.basis:
        return "the assignment or its limits have changed since it was graded. Run `mlbank grade`"
    if not seen or seen != observed.sighting:
        now = Observed.of(read_submitted(course, assignment.name, student))
        if (now.files, now.time, now.receipt) != (observed.files, observed.time, observed.receipt):
            return "the hand-in has changed since it was graded. Run `mlbank grade`"
    return ""
