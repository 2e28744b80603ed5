"""An assignment with all that grading it takes, so that it can travel to a worker with no shared disk."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec

from mlbank import Problem
from mlbank.course import notebook, rubric
from mlbank.course.code import defined_in
from mlbank.course.folders import PACKAGE, Course
from mlbank.course.language import engine_catalog, read_catalog
from mlbank.course.lesson import GRADED, Lesson
from mlbank.course.modules import private_files, read_modules
from mlbank.course.notebook import Cell
from mlbank.course.settings import OF_THE_TERM, OF_THE_WORDING, Settings

IMPORTS_MLBANK = re.compile(r"^[ \t]*(from|import)\b.*\bmlbank\b", re.MULTILINE)
VERIFY = re.compile(r"""\bverify\(\s*(?:assignment\s*=\s*)?["']([\w-]+)["']""")
NOTEBOOK_START = re.compile(rb'\W*\{\s*"(cells|metadata|nbformat\w*)"')
Signatures = dict[tuple[str, str], frozenset[str]]  # by assignment and notebook
IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default


@dataclass(frozen=True)
class Assignment:
    name: str
    lessons: list[Lesson]
    settings: Settings
    files: dict[str, bytes] = field(default_factory=dict)  # beside the source notebook
    editable: list[str] = field(default_factory=list)  # those of `files` where a student's version counts
    links: dict[str, str] = field(default_factory=dict)  # beside it too, to folders of shared data
    modules: dict[str, str] = field(default_factory=dict)  # the reference modules' source, by name
    private: dict[str, dict[str, bytes]] = field(default_factory=dict)  # by module, the files that only it reads
    secret: str = ""
    catalog: dict[str, str] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)  # folders that student code must not read
    signatures: Signatures = field(default_factory=dict)  # of the course's notebooks

    @cached_property
    def basis(self) -> str:
        """Changes whenever the instructor changes something that a mark could depend on."""
        settings = msgspec.structs.asdict(self.settings)
        limits = {name: value for name, value in settings.items() if name not in (*OF_THE_TERM, *OF_THE_WORDING)}
        cells = [
            (lesson.name, cell.source, full.source, full.role, full.grade_id, full.points)
            for lesson in self.lessons
            for cell, full in zip(lesson.cells, map(lesson.full, lesson.cells), strict=True)
            if cell.role != "text"
        ]
        return _digest([cells, limits, self.files, self.editable, self.links, self.modules, *self.private.items()])

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever anything in a hand-in's result could, be it only a hint's wording."""
        cells = [
            (c.id, c.source, each.full(c).source, each.full(c).metadata) for each in self.lessons for c in each.cells
        ]
        wording = [getattr(self.settings, name) for name in OF_THE_WORDING]
        return _digest([self.basis, cells, wording, self.secret, self.catalog, _engine()])

    @property
    def points(self) -> float:
        return sum(cell.points for lesson in self.lessons for cell in lesson.questions.values())


def _digest(parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()


@cache
def _engine() -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in engine_files())).digest()


def engine_files() -> list[Path]:
    """All of mlbank's own code, wherever in the package it lies."""
    folders = (path for path in PACKAGE.iterdir() if (path / "__init__.py").exists())
    inside = (path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".txt"))
    return sorted([*PACKAGE.glob("*.py"), *inside])


def signature(cells: list[Cell]) -> frozenset[str]:
    """What a notebook can be recognised by. Texts, ids and defined names each survive some damage."""
    cells = [cell for cell in cells if not cell.is_coach]
    marks = {f"text {cell.source.strip()[:200]}" for cell in cells if cell.source.strip()}
    marks |= {f"id {cell.id}" for cell in cells if cell.id} | {f"grade {c.grade_id}" for c in cells if c.grade_id}
    return frozenset(marks | {f"name {name}" for cell in cells for name in defined_in(cell.source)})


def signatures(course: Course) -> Signatures:
    """The signature of each released notebook, by assignment and notebook."""
    found = {}
    for name in course.assignments():
        for path in sorted(course.folder("release", name).glob("*.ipynb")):
            if not (course.folder("source", name) / path.name).exists():
                continue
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
        paths = (Path(folder, f) for f in sorted(files) if not any(fnmatch(f, pattern) for pattern in ignored))
        yield from (path for path in paths if not _is_spare_copy(path))


def files_beside(course: Course, name: str) -> dict[str, bytes]:
    paths = (path for path in source_files(course, name) if path.suffix != ".ipynb")
    return {str(path.relative_to(course.folder("source", name))): path.read_bytes() for path in paths}


def links_beside(course: Course, name: str) -> dict[str, str]:
    paths = course.folder("source", name).iterdir()
    return {path.name: str(path.resolve()) for path in paths if path.is_symlink() and path.is_dir()}


def _is_spare_copy(path: Path) -> bool:
    """A backup such as slack.ipynb.bak holds the model answers, and must reach neither students nor their code."""
    if path.suffix == ".ipynb":
        return False
    if ".ipynb" in path.name.lower():
        return True
    with path.open("rb") as file:
        start = file.read(200)
    return bool(NOTEBOOK_START.match(start)) and b'"nbgrader"' in path.read_bytes()


def read_source(course: Course, path: Path) -> tuple[list[Cell], dict[str, Any]]:
    cells, metadata = notebook.read(path)
    kernel = metadata.get("kernelspec", {})
    language = kernel.get("language") or metadata.get("language_info", {}).get("name", "python")
    if not language.lower().startswith("python"):
        raise Problem(
            f"{course.show(path)} is for the kernel {kernel.get('name', language)} ({language}). "
            "mlbank grades Python only: grade this one with stock nbgrader, in a course of its own."
        )
    ids = Counter(cell.grade_id for cell in cells if cell.grade_id)
    if repeated := next((grade_id for grade_id, count in ids.items() if count > 1), None):
        places = " and ".join(str(number) for number, cell in enumerate(cells, 1) if cell.grade_id == repeated)
        raise Problem(
            f"{course.show(path)}: cells {places} both have the id {repeated}. Delete one, or give it another."
        )
    for cell in (cell for cell in cells if cell.role in ("manual", "task")):
        try:
            rubric.read(cell.source)
        except Problem as problem:
            raise Problem(f"{course.show(path)}: {cell.grade_id}: {problem}") from None
    return cells, metadata


def read_lesson(course: Course, name: str, path: Path, released: list[Cell] | None = None) -> Lesson:
    cells, metadata = read_source(course, path)
    if released is None:
        release = course.folder("release", name) / path.name
        if not release.exists():
            raise Problem(f"{course.show(release)} does not exist. Run `mlbank release {name}` first.")
        released = notebook.read_cells(release)
    stamp, released = notebook.stamp(released), [cell for cell in released if not cell.is_coach]
    written = {cell.grade_id: cell for cell in cells if cell.grade_id}
    if unreleased := {c.grade_id for c in cells if c.role in GRADED} - {c.grade_id for c in released}:
        raise Problem(f"{course.show(path)}: {min(unreleased)} is not in the release. Run `mlbank release {name}`.")
    exercise = exercise_of(course, name, path.stem, cells)
    for cell in (cell for cell in released if cell.role in GRADED):
        source = written.get(cell.grade_id)
        # An ordinary assignment's header notebook may bring graded cells that the source does not have.
        if source.role != cell.role if source else exercise or not _has_header(course):
            raise Problem(
                f"{course.show(path)}: {cell.grade_id} is only in the release, or is another kind of cell there. "
                f"Put it back, or run `mlbank release {name}`."
            )
    return Lesson(path.stem, released, written, metadata, exercise, stamp)


def _has_header(course: Course) -> bool:
    return any(course.option("IncludeHeaderFooter", part, "") for part in ("header", "footer"))


def exercise_of(course: Course, assignment: str, stem: str, cells: list[Cell]) -> str:
    """The reference module that a source notebook's tests call on, if they do."""
    tests = "\n".join(cell.source for cell in cells if cell.role == "test")
    if "verify" not in tests or not any(IMPORTS_MLBANK.search(cell.source) for cell in cells if cell.kind == "code"):
        return ""
    named = VERIFY.search(tests)
    return named[1] if named and not (stem == assignment and course.reference(stem).exists()) else stem


def load(
    course: Course, name: str, secret: str = "", lessons: list[Lesson] | None = None, known: Signatures | None = None
) -> Assignment:
    """`known` is the course's signatures, which are needed to recognise a hand-in."""
    folder = course.folder("source", name)
    notebooks = [path for path in source_files(course, name) if path.parent == folder and path.suffix == ".ipynb"]
    lessons = lessons or [read_lesson(course, name, path) for path in notebooks]
    exercises = sorted({lesson.exercise for lesson in lessons if lesson.banked})
    return Assignment(
        name,
        lessons,
        course.settings,
        files=files_beside(course, name),
        editable=list(course.option("Autograde", "exclude_overwriting", {}).get(name, [])),
        links=links_beside(course, name),
        modules={path: text for each in exercises for path, text in modules_of(course, each, name).items()},
        private={each: files for each in exercises if (files := private_files(course, each))},
        secret=secret,
        catalog=catalog_for(course, exercises),
        hidden=hidden_folders(course),
        signatures=known or {},
    )


def catalog_for(course: Course, exercises: list[str]) -> dict[str, str]:
    language = course.settings.language
    paths = [engine_catalog(language), *(course.translation(each, language) for each in exercises)]
    return {} if language == "en" else {text: ours for path in paths for text, ours in read_catalog(path).items()}


def modules_of(course: Course, exercise: str, assignment: str) -> dict[str, str]:
    path = course.reference(exercise)
    if not path.exists():
        raise Problem(f"{course.show(path)} does not exist, and {assignment}'s hidden tests need it.")
    return read_modules(course, exercise)


def hidden_folders(course: Course) -> list[str]:
    outside = map(course.top, ("source", "submitted", "autograded", "feedback"))
    return [str(path) for path in (course.root, *outside, course.database)]


def with_stored_tests(lesson: Lesson, stored: Mapping[str, str]) -> Lesson:
    """nbgrader writes `### AUTOTEST` lines out at release, so such tests exist only in the gradebook."""
    written = dict(lesson.written)
    for grade_id, cell in lesson.written.items():
        if cell.role == "test" and "AUTOTEST" in cell.source:
            if grade_id not in stored:
                raise Problem(
                    f"{lesson.name}: the test {grade_id} uses AUTOTEST. Run `mlbank release` to write it out."
                )
            written[grade_id] = replace(cell, source=stored[grade_id])
    return replace(lesson, written=written)
