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

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.course.folders import Course, write
from mlbank.course.listing import listings
from mlbank.course.verdicts import Status, Verdict
from mlbank.gradebook.records import Mark, Record, doubtful_ids
from mlbank.gradebook.tables import open_gradebook
from mlbank.gradebook.term import TO_MARK, Term
from mlbank.intake.files import BOOKKEEPING, printable
from mlbank.output import export
from mlbank.output.pages import template

MOST_BARS = 20
Heading = TypeVar("Heading")
Item = TypeVar("Item")


class Cause(NamedTuple):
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
    """Students who went wrong in the same way in one question, and the shortest of their answers."""

    question: str
    verdict: Verdict
    students: list[str]


class Misconception(NamedTuple):
    """One mistake, in whichever questions it was made."""

    label: str
    students: list[str]
    findings: list[Finding]


@dataclass
class Chapter:
    name: str
    teaches: str
    records: list[Record]
    pages: dict[str, dict[str, str]]  # by student and notebook: the address of the feedback page
    needs: list[Cause]
    prompts: dict[str, str]
    folders: dict[str, str]  # by student: the address of a hand-in that has no page worth opening

    def __post_init__(self) -> None:
        self.scores = [score for record in self.records if (score := record.score) is not None]
        self.names = {record.student: record.name for record in self.records}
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
        by_label = _grouped(
            (f.verdict.mistake, f) for f in _findings(((n, v.mistake), (s, v)) for n, s, v in lost if v.mistake)
        )
        mistakes = [
            Misconception(str(label), sorted({student for each in found for student in each.students}), found)
            for label, found in by_label.items()
        ]
        self.mistakes = sorted(mistakes, key=lambda mistake: -len(mistake.students))
        self.comments = [
            (student, name, mark) for name, student, mark in answers if mark.comment or mark.manual is not None
        ]
        self.remarks = [(r.student, text) for r in self.records for texts in r.remarks.values() for text in texts]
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


def _causes(term: Term, name: str, ids: set[str]) -> list[Cause]:
    needs = _commonest(((need.kind, need.cause), need.student) for need in term.needs(name))
    causes = [Cause(kind, "" if kind == "ungraded" else cause, list(filter(None, who))) for (kind, cause), who in needs]
    return causes + [Cause("typed_id", doubt, []) for doubt in doubtful_ids(term.records(name), ids)]


def _address(path: Path, start: Path) -> str:
    """Relative, so that the course can be moved or shared with its report."""
    return quote(os.fsencode(os.path.relpath(path, start)))


def _pages(course: Course, record: Record, start: Path) -> dict[str, str]:
    folder = course.folder("feedback", record.assignment, record.student)
    # A page is a file, which still shows the old marks until the next command that writes it.
    notebooks = () if record.outdated else dict.fromkeys(mark.notebook for mark in record.marks)
    address = _address(folder, start)
    return {n: f"{address}/{quote(n)}.html" for n in notebooks if os.path.exists(f"{folder}/{n}.html")}


def _unreadable(course: Course, record: Record) -> Path:
    """The file that could not be read, or else its folder."""
    folder = course.folder("submitted", record.assignment, record.student)
    files = [path for path in folder.glob("[!.]*") if path.name not in BOOKKEEPING]
    return files[0] if len(files) == 1 and not files[0].is_symlink() else folder


def _prompts(assignment: Assignment | Problem) -> dict[str, str]:
    lessons = [] if isinstance(assignment, Problem) else assignment.lessons
    return {
        f"{lesson.name}/{question}" if lessons[1:] else question: lesson.prompt(question)
        for lesson in lessons
        for question in lesson.questions
    }


def _chapter(term: Term, name: str, teaches: str, start: Path, ids: set[str]) -> Chapter:
    course, records = term.course, term.records(name)
    pages = {record.student: _pages(course, record, start) for record in records}
    unreadable = (r for r in records if any(mark.status is Status.UNREADABLE for mark in r.marks))
    folders = {record.student: _address(_unreadable(course, record), start) for record in unreadable}
    return Chapter(name, teaches, records, pages, _causes(term, name, ids), _prompts(term.assignment(name)), folders)


def publish(course: Course, named: Sequence[str], to: Path | None) -> tuple[Path, int]:
    """The page, and how many things on it need a person for more than ordinary marking."""
    path = to or course.root / "report.html"
    with open_gradebook(course, create=False) as book:
        term = Term(course, book)
        names, ids = export.chosen(term, named) or term.names, term.roster.all_ids()
        teaches = {listing.name: listing.teaches for listing in listings(course)}
        ordered = [name for name in dict.fromkeys([*teaches, *names]) if name in names]
        started = (name for name in ordered if term.stored(name) or term.ungraded[name])
        chapters = [_chapter(term, name, teaches.get(name, ""), path.resolve().parent, ids) for name in started]
        misplaced = [need.cause for need in term.misplaced_needs(names)]
    page = template("report.html").render(
        title=course.option("CourseDirectory", "course_id", "") or printable(course.root.name),
        made=datetime.now().astimezone(),
        chapters=chapters,
        misplaced=misplaced,
        people=len({person for place, people in term.roster.owners.items() if place[0] in names for person in people}),
        pages_folder=course.show(course.folder("feedback", "<assignment>", "<student>")),
    )
    write(path, page.encode())
    needs = [cause for chapter in chapters for cause in chapter.needs if cause.status not in (*TO_MARK, "typed_id")]
    return path, len(misplaced) + sum(len(cause.students) or 1 for cause in needs)
