"""Keeps a student's latest attempt in submitted/, whole, and the others in attempts/."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from mlbank import Problem
from mlbank.course.deadlines import Receipt, course_time
from mlbank.course.folders import Course, write
from mlbank.intake.files import RECEIPT, TIMESTAMP, read_handin

Placement = Literal["new", "replaced", "reverted", "unchanged", "older"]


class Attempt(NamedTuple):
    receipt: Receipt
    time: str  # as it was written

    def same_as(self, other: "Attempt") -> bool:
        return (self.receipt.digest, self.receipt.attempt) == (other.receipt.digest, other.receipt.attempt)

    def before(self, other: "Attempt", course: Course) -> bool:
        if self.receipt.lms == other.receipt.lms and self.receipt.attempt and other.receipt.attempt:
            return self.receipt.attempt < other.receipt.attempt
        with suppress(Problem):  # A time that is absent or unclear gives no order.
            return course_time(course, self.time) < course_time(course, other.time)
        return False

    def bookkeeping(self) -> dict[str, bytes]:
        return ({TIMESTAMP: self.time.encode()} if self.time else {}) | {RECEIPT: msgspec.json.encode(self.receipt)}


def receipt_in(folder: Path) -> Receipt:
    path = folder / RECEIPT
    return Receipt.of(path.read_bytes()) if path.is_file() else Receipt()


def _stored(course: Course, folder: Path) -> Attempt:
    receipt, path = receipt_in(folder), folder / TIMESTAMP
    receipt.digest = receipt.digest or read_handin("", folder, course.settings).digest  # as from `nbgrader collect`
    return Attempt(receipt, path.read_text(errors="replace").strip() if path.is_file() else "")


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
    elif current and attempt.before(current, course):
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
    _note_others(folder, current, [attempt, *kept])
    return outcome


def _note_others(folder: Path, current: Attempt, others: list[Attempt]) -> None:
    """Note when the same work came before, and under which ids. The gradebook sees only attempts that were graded."""
    alike = [current, *(a for a in others if a.receipt.content and a.receipt.content == current.receipt.content)]
    # An attempt that is the current one over again must not undo a correction of its time.
    times = {a.time for a in alike if a.time and not a.same_as(current)}
    receipt = msgspec.structs.replace(
        current.receipt,
        late=all(a.receipt.late for a in alike),
        earlier=sorted(times.union(current.receipt.earlier)),
        formerly=sorted({id_ for a in (current, *others) for id_ in a.receipt.formerly}),
    )
    if receipt != current.receipt:
        write(folder / RECEIPT, msgspec.json.encode(receipt))


def rename(course: Course, name: str, old: str, new: str) -> None:
    """Give a hand-in and its attempts to the same student's other id. Its receipt says so first."""
    source, target = (course.folder("submitted", name, student) for student in (old, new))
    if not source.exists():
        return
    receipt = receipt_in(source)
    receipt.formerly = sorted({*receipt.formerly, old})
    write(source / RECEIPT, msgspec.json.encode(receipt))
    archive = course.root / "attempts"
    for before, after in ((archive / old / name, archive / new / name), (source, target)):
        if before.exists() and not after.exists():
            os.renames(before, after)
