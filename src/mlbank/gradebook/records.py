"""A student's standing on an assignment: the grader's verdicts together with what people have entered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from mlbank.course.verdicts import Status, Verdict


class Mark(Struct):
    notebook: str
    question: str
    max_score: float
    verdict: Verdict
    auto: float | None
    manual: float | None = None
    extra: float = 0
    comment: str = ""
    recheck: bool = False  # the work has changed since a person marked it
    added: bool = False  # the question is newer than the verdicts
    picked: dict[str, float] | None = None  # the rubric's items that gave a person's score, with their points then
    rubric_changed: bool = False  # Those items now have other points, or are gone.

    @property
    def score(self) -> float | None:
        score = self.auto if self.manual is None else self.manual
        return None if score is None or self.too_high else score + self.extra

    @property
    def too_high(self) -> bool:
        return self.manual is not None and self.manual > self.max_score

    @property
    def status(self) -> Status:
        if self.too_high:
            return Status.NEEDS_REVIEW
        return self.verdict.status if self.manual is None else Status.of_score(self.manual, self.max_score)

    @property
    def overruled(self) -> bool:
        """A person's mark has made the grader's message beside the point."""
        return self.manual is not None and (
            self.auto is None or self.status is Status.CORRECT or not self.verdict.message
        )


class Record(Struct):
    student: str
    assignment: str
    marks: list[Mark]
    notes: dict[str, list[str]]  # by notebook: what was mended
    remarks: dict[str, list[str]]  # by notebook: comments on cells that belong to no question
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    typed_id: str = ""
    handed_in: datetime | None = None
    due: datetime | None = None
    days_late: int = 0
    slip_days: int = 0  # of those, how many the term's allowance covers
    deduction: float = 0  # before it is capped at the score
    bad_time: str = ""  # why the time of the hand-in cannot be read
    penalty_unknown: str = ""  # why a penalty that may apply cannot be worked out
    outdated: str = ""  # why the stored marks cannot be shown

    def withhold(self, cause: str, message: str) -> None:
        """Show none of the stored marks. `cause` is for staff, and `message` for the student."""
        verdict = Verdict(Status.NEEDS_REVIEW, message)
        self.marks = [Mark(m.notebook, m.question, m.max_score, verdict, None, comment=m.comment) for m in self.marks]
        self.outdated, self.notes, self.deduction = cause, {}, 0

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def max_score(self) -> float:
        return sum(mark.max_score for mark in self.marks)

    @property
    def raw_score(self) -> float | None:
        """None while any question is unscored: a null never becomes a zero."""
        scores = [mark.score for mark in self.marks]
        return None if None in scores else round(sum(filter(None, scores)), 6)

    @property
    def penalty(self) -> float:
        return round(min(self.deduction, self.max_score if self.raw_score is None else self.raw_score), 6)

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None or self.penalty_unknown else round(self.raw_score - self.penalty, 6)


def waiting(record: Record) -> Iterator[tuple[str, str]]:
    """What in a record needs a person, as (kind, cause)."""
    if record.outdated:
        yield "outdated", record.outdated
        return
    if record.bad_time or record.penalty_unknown:
        yield "bad_time", record.bad_time or record.penalty_unknown
    causes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for mark in record.marks:
        if mark.too_high:
            causes["recheck", "a person's mark is above the question's points"].append(mark.question)
        elif mark.rubric_changed:
            causes["recheck", "marked by an earlier rubric"].append(mark.question)
        elif mark.score is None:
            causes[mark.status, mark.verdict.detail].append(mark.question)
        elif mark.recheck:
            causes["recheck", "marked by a person on an earlier attempt"].append(mark.question)
    for (status, detail), questions in causes.items():
        which = "" if len(questions) == len(record.marks) and detail else ", ".join(questions)
        yield status, ": ".join(filter(None, (which, detail)))


def doubtful_ids(records: Iterable[Record], roster: set[str]) -> Iterator[str]:
    """Typed ids that two hand-ins share, or that are nobody's. They cost no marks."""
    typed = defaultdict(list)
    for record in records:
        if record.typed_id:
            typed[record.typed_id.casefold()].append(record.student)
    known = {name.casefold() for name in roster}
    yield from (f"{', '.join(students)} all typed the id {id_!r}" for id_, students in typed.items() if students[1:])
    if len(typed) > 1 and not typed.keys() & known:
        yield "no typed id is on the roster; it fills with `export --into`, or `nbgrader db student import`"
    else:
        strangers = ((id_, students) for id_, students in typed.items() if id_ not in known and not students[1:])
        yield from (f"{', '.join(students)} typed the id {id_!r}, which is nobody's" for id_, students in strangers)
