"""Times, which always carry a zone, and what lateness costs."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from mlbank import Problem
from mlbank.course.folders import CONFIG, Course

DAY = 24 * 3600
OTHERS = "*"  # in c.MLBank.late_penalty, every assignment that it does not name


class Receipt(msgspec.Struct, omit_defaults=True):
    """What an LMS said of a hand-in, beyond its time. It is kept beside the hand-in's files."""

    name: str = ""
    late: bool = False  # Canvas says that, but not by how much
    attempt: int = 0  # larger is later; 0 where the LMS gives no order
    lms: str = ""  # where it came from; empty for a plain folder
    digest: str = ""  # of the files as they were taken in, so that the same download does not undo a repair
    content: str = ""  # of the work alone
    refused: str = ""  # why its files were not taken in
    earlier: list[str] = []  # the times, as written, at which the same work was handed in before
    formerly: list[str] = []  # the student's other ids in this assignment, such as an anonymous one

    @classmethod
    def of(cls, data: bytes) -> "Receipt":
        try:
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError:
            return cls()


def parse_time(text: str, zone: str = "UTC", *other_zones: str) -> datetime:
    """'2027-03-14 23:59', with an optional offset or zone. A date alone means the end of that day.

    An abbreviation such as PST is read as that of `zone` or `other_zones`, or else if it has only one meaning.
    """
    match = re.fullmatch(
        r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):([\d:.]+))? *(\S*)", text.strip("\ufeff \r\n")
    )
    try:
        if not match:
            raise ValueError
        year, month, day, hour, rest, named = match.groups()
        offset = named if re.fullmatch(r"Z|[-+][\d:]+", named) else ""
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2} {hour or 23:0>2}:{rest or '59:59'}{offset}")
        if named != "UTC" and re.fullmatch(r"[A-Z][A-Za-z]?[A-Z]{2,3}", named):
            return moment.replace(tzinfo=_abbreviated(named, moment, (*other_zones, zone))).astimezone(UTC)
        return (moment if offset else moment.replace(tzinfo=ZoneInfo(named or zone))).astimezone(UTC)
    except (ValueError, LookupError, OSError, OverflowError):
        raise Problem(
            f"{text.strip()[:80]!r} is not a time in a known zone. Write it as 2027-03-14 23:59, "
            "followed if you wish by a zone such as +09:00 or Asia/Seoul."
        ) from None


def _abbreviated(name: str, moment: datetime, zones: Sequence[str]) -> tzinfo:
    meanings = _meanings(tuple(zones), moment.year).get(name) or _meanings(None, moment.year).get(name, set())
    return timezone(min(meanings)) if len(meanings) == 1 else ZoneInfo(name)


@cache
def _meanings(zones: tuple[str, ...] | None, year: int) -> dict[str, set[timedelta]]:
    """The offsets that each abbreviation has in those zones, or in all, in winter and summer of that year."""
    meanings = defaultdict(set)
    for zone in available_timezones() if zones is None else zones:
        with suppress(LookupError, ValueError, OSError):
            for moment in (datetime(year, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7)):
                meanings[moment.tzname() or ""].add(moment.utcoffset() or timedelta())
    return dict(meanings)


def course_time(course: Course, text: str) -> datetime:
    """A time as it was written in a hand-in, read by today's settings."""
    return parse_time(text, course.settings.timezone, course.option("Exchange", "timezone", "UTC"))


class Deadlines:
    """One assignment's due dates. The settings come first, then what nbgrader keeps in the gradebook."""

    def __init__(self, course: Course, assignment: str, stored: datetime | None) -> None:
        settings = course.settings
        rates = settings.late_penalty if isinstance(settings.late_penalty, dict) else {OTHERS: settings.late_penalty}
        for name in {*settings.due, *settings.extensions, *rates} - {assignment, OTHERS}:
            if not course.folder("source", name).is_dir():
                raise Problem(f"{CONFIG}: a due date, extension or late penalty names {name}, which is no assignment.")
        try:
            due, extended = settings.due.get(assignment), settings.extensions.get(assignment, {})
            self.due = course_time(course, due) if due else stored
            self.extended = {student: course_time(course, text) for student, text in extended.items()}
        except Problem as problem:
            raise Problem(f"{CONFIG}: {problem}") from problem
        all_lost = course.option("LateSubmissionPlugin", "penalty_method", "none") == "zero"
        self.rate = rates.get(assignment, rates.get(OTHERS) or float(all_lost))


def days_late(due: datetime | None, handed_in: datetime | None, flagged: bool) -> int:
    """Days begun. Where there is no time to compare, an LMS's bare "late" counts as one."""
    if due and handed_in:
        return max(0, math.ceil((handed_in - due).total_seconds() / DAY))
    return int(flagged)
