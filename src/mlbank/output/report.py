"""The class on one page: what needs a person, then what each assignment shows was not understood."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from mlbank.course.folders import Course, write
from mlbank.course.listing import listings
from mlbank.course.verdicts import Status, Verdict
from mlbank.gradebook.records import Mark, Record, doubtful_ids, waiting
from mlbank.gradebook.tables import open_gradebook
from mlbank.intake.files import printable
from mlbank.output.pages import template

MOST_BARS = 20
Heading = TypeVar("Heading")
Item = TypeVar("Item")


class Need(NamedTuple):
    status: str
    cause: str
    students: list[str]


class Question(NamedTuple):
    name: str
    max_score: float
    outcomes: Counter[str]  # right, lost, blank and open

    @property
    def rate(self) -> float | None:
        """Of the answers that have a score, the share with full marks."""
        scored = self.outcomes.total() - self.outcomes["open"]
        return self.outcomes["right"] / scored if scored else None


class Finding(NamedTuple):
    """Students who went wrong in the same way, and the shortest of their answers."""

    question: str
    verdict: Verdict
    students: list[str]


@dataclass
class Chapter:
    name: str
    teaches: str
    records: list[Record]
    pages: dict[str, dict[str, str]]  # by student and notebook: the address of the feedback page
    needs: list[Need]

    def __post_init__(self) -> None:
        self.scores = [score for record in self.records if (score := record.score) is not None]
        self.max_score = max((record.max_score for record in self.records), default=0)
        self.mean = statistics.fmean(self.scores) if self.scores else None
        self.median = statistics.median(self.scores) if self.scores else None
        self.late = [record for record in self.records if record.days_late or record.penalty]
        self.mended = _commonest(
            (note, record.student)
            for record in self.records
            for note in dict.fromkeys(note for notes in record.notes.values() for note in notes)
        )
        answers = [(_label(mark, record), record.student, mark) for record in self.records for mark in record.marks]
        self.questions = [
            Question(name, marks[0].max_score, Counter(map(_outcome, marks)))
            for name, marks in _grouped((name, mark) for name, _student, mark in answers).items()
        ]
        lost = [(name, s, mark.verdict) for name, s, mark in answers if _outcome(mark) == "lost" and not mark.overruled]
        self.mistakes = _findings(((name, v.mistake), (s, v)) for name, s, v in lost if v.mistake)
        groups = _findings(((name, v.group), (s, v)) for name, s, v in lost if v.group)
        self.groups = [group for group in groups if len(group.students) > 1]

    def spread(self) -> list[tuple[float, int]]:
        """Each bar's lowest mark and its count. A bar is one point wide, unless that would make too many."""
        widths = (factor * 10**power for power in range(-2, 309) for factor in (1, 2, 5))
        top = max([self.max_score, *self.scores])
        least = 1 if all(score == int(score) for score in self.scores) else 0
        width = next(width for width in widths if width >= max(least, top / MOST_BARS))
        counts = Counter(int(round(max(score, 0) / width, 6)) for score in self.scores)
        return [(bar * width, counts[bar]) for bar in range(int(round(top / width, 6)) + 1)]


def _label(mark: Mark, record: Record) -> str:
    several = record.marks[0].notebook != record.marks[-1].notebook
    return f"{mark.notebook}/{mark.question}" if several else mark.question


def _outcome(mark: Mark) -> str:
    return "open" if mark.score is None else {Status.CORRECT: "right", Status.MISSING: "blank"}.get(mark.status, "lost")


def _grouped(pairs: Iterable[tuple[Heading, Item]]) -> dict[Heading, list[Item]]:
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def _commonest(pairs: Iterable[tuple[Heading, Item]]) -> list[tuple[Heading, list[Item]]]:
    return sorted(_grouped(pairs).items(), key=lambda group: -len(group[1]))


def _findings(answers: Iterable[tuple[tuple[str, str], tuple[str, Verdict]]]) -> list[Finding]:
    return [
        Finding(question, min((v for _, v in alike), key=lambda v: (not v.code, len(v.code))), [s for s, _ in alike])
        for (question, _way), alike in _commonest(answers)
    ]


def _needs(records: list[Record], handed_in: list[str], roster: set[str]) -> list[Need]:
    ungraded = sorted(set(map(printable, handed_in)) - {record.student for record in records})
    causes = _commonest((cause, record.student) for record in records for cause in waiting(record))
    return [
        *([Need("ungraded", "", ungraded)] if ungraded else []),
        *(Need(status, cause, students) for (status, cause), students in causes),
        *(Need("typed_id", doubt, []) for doubt in doubtful_ids(records, roster)),
    ]


def _pages(course: Course, record: Record, start: Path) -> dict[str, str]:
    """Relative addresses, so that the course can be moved or shared with its report."""
    folder = course.folder("feedback", record.assignment, record.student)
    address = os.path.relpath(folder, start)
    notebooks = dict.fromkeys(mark.notebook for mark in record.marks)
    return {n: quote(os.fsencode(f"{address}/{n}.html")) for n in notebooks if os.path.exists(f"{folder}/{n}.html")}


def publish(course: Course, names: Sequence[str], to: Path | None) -> Path:
    path = to or course.root / "report.html"
    start, chapters = path.resolve().parent, []
    with open_gradebook(course, create=False) as book:
        roster = book.roster()
        for listing in (listing for listing in listings(course) if listing.name in names):
            records, handed_in = list(book.records(listing.name)), course.students(listing.name)
            if records or handed_in:
                pages = {record.student: _pages(course, record, start) for record in records}
                needs = _needs(records, handed_in, roster)
                chapters.append(Chapter(listing.name, listing.teaches, records, pages, needs))
    page = template("report.html").render(
        title=course.option("CourseDirectory", "course_id", "") or printable(course.root.name),
        made=datetime.now().astimezone(),
        chapters=chapters,
        names={record.student: record.name for chapter in chapters for record in chapter.records},
    )
    write(path, page.encode())
    return path
