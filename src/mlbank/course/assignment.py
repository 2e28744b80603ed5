"""An assignment with all that grading it takes, so that it can travel to a worker with no shared disk."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec

from mlbank import Problem
from mlbank.course import notebook
from mlbank.course.folders import PACKAGE, Course
from mlbank.course.language import engine_catalog, read_catalog
from mlbank.course.lesson import GRADED, HIDDEN_TEST, Lesson
from mlbank.course.notebook import Cell
from mlbank.course.settings import Settings
from mlbank.course.statements import defined_in

IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default


@dataclass
class Assignment:
    name: str
    lessons: list[Lesson]
    settings: Settings
    files: dict[str, bytes] = field(default_factory=dict)  # beside the source notebook
    editable: list[str] = field(default_factory=list)  # those of `files` where a student's version counts
    module: str = ""
    secret: str = ""
    catalog: dict[str, str] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)  # folders that student code must not read
    signatures: dict[tuple[str, str], frozenset[str]] = field(default_factory=dict)  # of the course's notebooks

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a hand-in's result could."""
        settings = msgspec.structs.replace(self.settings, due={}, extensions={}, late_penalty=0, timezone="")
        cells = [(lesson.name, cell, lesson.full(cell)) for lesson in self.lessons for cell in lesson.cells]
        lessons = [(name, c.id, c.source, full.kind, full.source, full.metadata) for name, c, full in cells]
        parts = [lessons, settings, self.files, self.editable, self.module, self.secret, self.catalog, _engine()]
        return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()

    @property
    def points(self) -> float:
        return sum(cell.points for lesson in self.lessons for cell in lesson.questions.values())


@cache
def _engine() -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in engine_files())).digest()


def engine_files() -> list[Path]:
    """All of mlbank's own code, wherever in the package it lies."""
    folders = (path for path in PACKAGE.iterdir() if (path / "__init__.py").exists())
    return sorted([*PACKAGE.glob("*.py"), *(path for folder in folders for path in folder.rglob("*.py"))])


def signature(cells: list[Cell]) -> frozenset[str]:
    """What a notebook can be recognised by. Texts, ids and defined names each survive some damage."""
    marks = {f"text {cell.source.strip()[:200]}" for cell in cells if cell.source.strip()}
    marks |= {f"id {cell.id}" for cell in cells if cell.id} | {f"grade {c.grade_id}" for c in cells if c.grade_id}
    return frozenset(marks | {f"name {name}" for cell in cells for name in defined_in(cell.source)})


def signatures(course: Course) -> dict[tuple[str, str], frozenset[str]]:
    """The signature of each released notebook, by assignment and notebook."""
    found = {}
    for name in course.assignments():
        for path in sorted(course.folder("release", name).glob("*.ipynb")):
            try:
                cells = notebook.read_cells(path)
            except Problem:  # loading that assignment reports it
                continue
            marks = {mark for mark in signature(cells) if not mark.startswith("name ")}
            names = {cell.grade_id for cell in cells if cell.role in GRADED}
            names |= {name for cell in cells if cell.role == "answer" for name in defined_in(cell.source)}
            found[name, path.stem] = frozenset(marks | {f"name {name}" for name in names})
    return found


def source_files(course: Course, name: str) -> Iterator[Path]:
    """What lies in an assignment's source folder, less what nbgrader ignores."""
    ignored = course.option("CourseDirectory", "ignore", IGNORED)
    for folder, subfolders, files in os.walk(course.folder("source", name)):
        subfolders[:] = sorted(s for s in subfolders if not any(fnmatch(s, pattern) for pattern in ignored))
        yield from (Path(folder, f) for f in sorted(files) if not any(fnmatch(f, pattern) for pattern in ignored))


def read_source(course: Course, path: Path) -> tuple[list[Cell], dict[str, Any]]:
    cells, metadata = notebook.read(path)
    kernel = metadata.get("kernelspec", {})
    language = kernel.get("language") or metadata.get("language_info", {}).get("name", "python")
    if not language.lower().startswith("python"):
        raise Problem(
            f"{course.show(path)} is for the kernel {kernel.get('name', language)} ({language}). "
            "mlbank grades Python only: grade this one with stock nbgrader, in a course of its own."
        )
    return cells, metadata


def read_lesson(course: Course, name: str, path: Path, released: list[Cell] | None = None) -> Lesson:
    cells, metadata = read_source(course, path)
    if released is None:
        release = course.folder("release", name) / path.name
        if not release.exists():
            raise Problem(f"{course.show(release)} does not exist. Run `mlbank release {name}` first.")
        released = notebook.read_cells(release)
    written = {cell.grade_id: cell for cell in cells if cell.grade_id}
    if unreleased := {c.grade_id for c in cells if c.role in GRADED} - {c.grade_id for c in released}:
        raise Problem(f"{course.show(path)}: {min(unreleased)} is not in the release. Run `mlbank release {name}`.")
    banked = path.stem == name and any(HIDDEN_TEST in cell.source for cell in cells)
    if banked and (gone := {c.grade_id for c in released if c.role == "test"} - written.keys()):
        raise Problem(f"{course.show(path)}: {min(gone)} is only in the release. Run `mlbank release {name}`.")
    return Lesson(path.stem, released, written, metadata, banked)


def load(course: Course, name: str, secret: str = "", lessons: list[Lesson] | None = None) -> Assignment:
    folder = course.folder("source", name)
    paths = list(source_files(course, name))
    notebooks = [path for path in paths if path.parent == folder and path.suffix == ".ipynb"]
    lessons = lessons or [read_lesson(course, name, path) for path in notebooks]
    assignment = Assignment(name, lessons, course.settings, secret=secret, hidden=hidden_folders(course))
    assignment.files = {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.suffix != ".ipynb"}
    assignment.editable = list(course.option("Autograde", "exclude_overwriting", {}).get(name, []))
    if any(lesson.banked for lesson in lessons):
        if not course.reference(name).exists():
            raise Problem(f"{course.show(course.reference(name))} does not exist, and {name}'s hidden tests need it.")
        assignment.module = course.reference(name).read_text(encoding="utf-8-sig")
    if (language := course.settings.language) != "en":
        assignment.catalog = read_catalog(engine_catalog(language)) | read_catalog(course.translation(name, language))
    return assignment


def hidden_folders(course: Course) -> list[str]:
    steps = ("source", "submitted", "autograded", "feedback")
    outside = [course.root / course.option("CourseDirectory", f"{step}_directory", step) for step in steps]
    return [str(path) for path in (course.root, *outside, course.database)]


def with_stored_tests(lesson: Lesson, stored: dict[str, str]) -> None:
    """nbgrader writes `### AUTOTEST` lines out at release, so such tests exist only in the gradebook."""
    for grade_id, cell in lesson.written.items():
        if cell.role == "test" and "AUTOTEST" in cell.source:
            if grade_id not in stored:
                raise Problem(
                    f"{lesson.name}: the test {grade_id} uses AUTOTEST. Run `mlbank release` to write it out."
                )
            lesson.written[grade_id] = replace(cell, source=stored[grade_id])
    vars(lesson).pop("questions", None)
