"""Work that is in no hand-in's folder, and so would silently go without a mark."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from mlbank.course.folders import Course, write
from mlbank.intake.files import is_junk, printable

ANY = "*"  # It may be for any assignment.
FOOTER = "mlbank lists this until you delete this file, or take the work in."


class Misplaced(NamedTuple):
    cause: str
    students: frozenset[str] = frozenset()
    assignment: str = ""  # If this is known, the work may be newer than those students' hand-ins.
    label: str = ""


class Unplaced:
    """A note in unplaced/ for each thing that `grade --from` could not take in."""

    def __init__(self, course: Course) -> None:
        self.course, self.folder = course, course.root / "unplaced"
        self.notes = {path: _read(path) for path in sorted(self.folder.glob("*.txt"))}

    def _path(self, label: str) -> Path:
        stem = re.sub(r"\W+", "_", label, flags=re.ASCII).strip("_")[-60:]
        return self.folder / f"{stem}-{hashlib.sha256(printable(label).encode()).hexdigest()[:8]}.txt"

    def leave(self, label: str, cause: str, students: Collection[str] = (), assignment: str = "") -> None:
        facts = [("file", label), ("assignment", assignment), *(("student", each) for each in sorted(students))]
        lines = [printable(cause), "", *(f"{key}: {printable(value)}" for key, value in facts if value), "", FOOTER, ""]
        write(self.folder / ".gitignore", b"*\n")
        write(self._path(label), "\n".join(lines).encode())
        self.notes[self._path(label)] = Misplaced(cause, frozenset(students), assignment, label)

    def remove(self, label: str, cause: str) -> None:
        if (path := self._path(label)) in self.notes and self.notes[path].cause == cause:
            self._delete(path)

    def settle(self, label: str, student: str, assignment: str) -> None:
        """That file, or other work of that student's, has now been taken in."""
        for path, note in list(self.notes.items()):
            same_file = f"/{note.label}".endswith(f"/{label}") and note.assignment != ANY
            if same_file or (note.students, note.assignment) == (frozenset([student]), assignment):
                self._delete(path)

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        del self.notes[path]

    def __iter__(self) -> Iterator[Misplaced]:
        for path, note in self.notes.items():
            yield note._replace(cause=f"{note.cause.rstrip('.')}. To dismiss this, delete {self.course.show(path)}.")


def _read(path: Path) -> Misplaced:
    cause, _, rest = path.read_text(encoding="utf-8", errors="replace").partition("\n")
    facts = re.findall(r"^(file|assignment|student): (.*)$", rest, re.MULTILINE)
    students = frozenset(value for key, value in facts if key == "student")
    return Misplaced(cause, students, dict(facts).get("assignment", ""), dict(facts).get("file", ""))


def strays(course: Course, known: Collection[str]) -> Iterator[Misplaced]:
    """Whatever lies in submitted/ but in no assignment's folder."""
    pattern = course.folder("submitted", "<assignment>", "<student>")
    for entry in sorted(pattern.parents[1].glob("[!._]*")) if pattern.parent.name == "<student>" else ():
        inside = sorted(entry.glob("[!._]*")) if entry.is_dir() else [entry]
        for path in inside:
            if (path == entry or path.name not in known or not path.is_dir()) and not is_junk(path.name):
                cause = f"{printable(course.show(path))} is not graded. Hand-ins go in {course.show(pattern)}/."
                yield Misplaced(cause, frozenset([entry.name if entry.is_dir() else entry.stem]))
