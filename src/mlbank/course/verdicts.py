"""What grading produces."""

from enum import StrEnum

from msgspec import Struct, field

from mlbank.coach.advice import Example
from mlbank.coach.source import Place
from mlbank.coach.words import _


class Status(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    MISSING = "missing"
    ERROR = "error"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    NEEDS_REVIEW = "needs_review"
    UNREADABLE = "unreadable"
    GRADER_FAULT = "grader_fault"

    @classmethod
    def of_score(cls, score: float, points: float) -> "Status":
        return cls.CORRECT if score >= points else cls.WRONG


# These carry no score until a person acts.
UNSCORED = (Status.NEEDS_REVIEW, Status.UNREADABLE, Status.GRADER_FAULT)


class Verdict(Struct, omit_defaults=True):
    status: Status
    message: str = ""
    mistake: str | None = None
    example: Example | None = None
    group: str = ""  # the same for answers that gave the same unrecognised wrong output
    notes: list[str] = field(default_factory=list)
    code: str = ""  # the student's
    partial: float = 0.0  # points that were earned although not all were
    detail: str = ""  # for staff only
    places: list[Place] = field(default_factory=list)  # in the student's code
    line: int | None = None  # at fault, in the cell that holds the answer

    def score(self, points: float) -> float | None:
        return None if self.status in UNSCORED else points if self.status is Status.CORRECT else self.partial


def grader_fault(cause: object) -> Verdict:
    message = _("The grader failed here. That is not your fault, and staff will mark it.")
    return Verdict(Status.GRADER_FAULT, message, detail=str(cause))


class Graded(Struct, omit_defaults=True):
    """One notebook of one hand-in."""

    verdicts: dict[str, Verdict]
    notes: list[str] = field(default_factory=list)
    typed_id: str = ""
