"""Times, which always carry a zone, and what lateness costs."""

import math
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec

from mlbank import Problem
from mlbank.course.folders import CONFIG, Course

DAY = 24 * 3600


class Receipt(msgspec.Struct, omit_defaults=True):
    """What an LMS said of a hand-in, beyond its time. It is kept beside the hand-in's files."""

    name: str = ""
    late: bool = False  # Canvas says that, but not by how much
    attempt: int = 0  # larger is later; 0 where the LMS gives no order
    lms: str = ""  # where it came from; empty for a plain folder
    digest: str = ""  # of the files as they were taken in, so that the same download does not undo a repair
    content: str = ""  # of the work alone
    refused: str = ""  # why its files were not taken in

    @classmethod
    def of(cls, data: bytes) -> "Receipt":
        try:
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError:
            return cls()


def parse_time(text: str, zone: str = "UTC") -> datetime:
    """'2027-03-14 23:59', with an optional offset or zone name. A date alone means the end of that day."""
    match = re.fullmatch(
        r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):([\d:.]+))? *(\S*)", text.strip("\ufeff \r\n")
    )
    try:
        if not match:
            raise ValueError
        year, month, day, hour, rest, named = match.groups()
        offset = named if re.fullmatch(r"Z|[-+][\d:]+", named) else ""
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2} {hour or 23:0>2}:{rest or '59:59'}{offset}")
        return (moment if offset else moment.replace(tzinfo=ZoneInfo(named or zone))).astimezone(UTC)
    except (ValueError, LookupError, OSError, OverflowError):
        raise Problem(
            f"{text.strip()[:80]!r} is not a time in a known zone. Write it as 2027-03-14 23:59, "
            "followed if you wish by a zone such as +09:00 or Asia/Seoul."
        ) from None


class Deadlines:
    """One assignment's due dates. The settings come first, then what nbgrader keeps in the gradebook."""

    def __init__(self, course: Course, assignment: str, stored: datetime | None) -> None:
        settings = course.settings
        for name in (settings.due.keys() | settings.extensions.keys()) - {assignment}:
            if not course.folder("source", name).is_dir():
                raise Problem(f"{CONFIG}: c.MLBank.due or c.MLBank.extensions names {name}, which is no assignment.")
        try:
            due, extended = settings.due.get(assignment), settings.extensions.get(assignment, {})
            self.due = parse_time(due, settings.timezone) if due else stored
            self.extended = {student: parse_time(text, settings.timezone) for student, text in extended.items()}
        except Problem as problem:
            raise Problem(f"{CONFIG}: {problem}") from problem
        all_lost = course.option("LateSubmissionPlugin", "penalty_method", "none") == "zero"
        self.rate = settings.late_penalty or float(all_lost)

    def due_for(self, student: str, extension: timedelta) -> datetime | None:
        return self.extended.get(student) or (self.due + extension if self.due else None)

    def days_late(self, student: str, extension: timedelta, handed_in: datetime | None, flagged: bool) -> int:
        """Days begun. An LMS's bare "late" counts as one, unless the student has an extension."""
        due = self.due_for(student, extension)
        if due and handed_in:
            return max(0, math.ceil((handed_in - due).total_seconds() / DAY))
        return int(flagged and student not in self.extended and not extension)
