"""Keeps a student's latest attempt in submitted/, whole, and the others in attempts/."""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from mlbank import Problem
from mlbank.course.deadlines import Receipt, parse_time
from mlbank.course.folders import Course, write
from mlbank.intake.files import RECEIPT, TIMESTAMP, read_handin

Placement = Literal["new", "replaced", "reverted", "unchanged", "older"]


class Attempt(NamedTuple):
    receipt: Receipt
    time: datetime | None

    def same_as(self, other: "Attempt") -> bool:
        return (self.receipt.digest, self.receipt.attempt) == (other.receipt.digest, other.receipt.attempt)

    def before(self, other: "Attempt") -> bool:
        if self.receipt.lms == other.receipt.lms and self.receipt.attempt and other.receipt.attempt:
            return self.receipt.attempt < other.receipt.attempt
        return bool(self.time and other.time and self.time < other.time)

    def bookkeeping(self) -> dict[str, bytes]:
        time = {TIMESTAMP: f"{self.time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()} if self.time else {}
        return time | {RECEIPT: msgspec.json.encode(self.receipt)}


def receipt_in(folder: Path) -> Receipt:
    path = folder / RECEIPT
    return Receipt.of(path.read_bytes()) if path.is_file() else Receipt()


def _stored(course: Course, folder: Path) -> Attempt:
    receipt, time = receipt_in(folder), None
    receipt.digest = receipt.digest or read_handin("", folder, course.settings).digest  # as from `nbgrader collect`
    with suppress(OSError, Problem):  # grading reports a bad time
        time = parse_time((folder / TIMESTAMP).read_text(errors="replace"), course.settings.timezone)
    return Attempt(receipt, time)


def _stage(target: Path, files: dict[str, bytes]) -> Path:
    """Write beside `target`, under a name that neither mlbank nor nbgrader takes for a hand-in."""
    stage = target.with_name(".incoming")
    shutil.rmtree(stage, ignore_errors=True)
    try:
        for name, data in files.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_bytes(data)
    except OSError:
        shutil.rmtree(stage, ignore_errors=True)
        raise
    return stage


def place(course: Course, student: str, name: str, attempt: Attempt, files: dict[str, bytes]) -> Placement:
    """Folders change only by renaming, so a stopped run leaves every attempt whole, and the next one finishes."""
    folder, archive = course.folder("submitted", name, student), course.root / "attempts" / student / name
    numbers = [int(path.name) for path in archive.glob("*") if path.name.isdecimal()]
    kept = [_stored(course, archive / str(number)) for number in numbers]
    known = any(map(attempt.same_as, kept))
    free = archive / str(max(numbers, default=0) + 1)
    current = _stored(course, folder) if folder.is_dir() else None
    outcome: Placement
    if current and attempt.same_as(current):
        outcome = "unchanged"
    elif current and attempt.before(current):
        outcome = "older"
        if not known:
            _stage(free, files | attempt.bookkeeping()).rename(free)
    else:
        outcome = "new" if not current else "reverted" if known else "replaced"
        stage = _stage(folder, files | attempt.bookkeeping())
        if current:
            archive.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, free)
            kept.append(current)
        stage.rename(folder)
        current = attempt
    _backdate(folder, current, [attempt, *kept])
    return outcome


def _backdate(folder: Path, current: Attempt, others: list[Attempt]) -> None:
    """The same work again is not late. The gradebook knows that too, but sees only attempts that were graded."""
    alike = [current, *(a for a in others if a.receipt.content and a.receipt.content == current.receipt.content)]
    receipt = msgspec.structs.replace(current.receipt, late=all(a.receipt.late for a in alike))
    earliest = Attempt(receipt, current.time and min(a.time for a in alike if a.time))
    if earliest != current:
        for name, data in earliest.bookkeeping().items():
            write(folder / name, data)
