"""Finds each lesson's notebook among the files of a hand-in, by its content."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import msgspec

from mlbank import Problem
from mlbank.coach.words import _
from mlbank.course import notebook
from mlbank.course.assignment import Assignment, signature
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.course.settings import MB
from mlbank.intake.files import Allowance, HandIn, unpack

MAX_CELLS, MAX_CODE = 5000, MB


@dataclass
class Found:
    """The notebook that answers one lesson."""

    cells: list[Cell]
    path: str
    files: dict[str, bytes]  # what lies beside it
    notes: list[str]
    notebooks: dict[str, bytes] = field(default_factory=dict)  # the hand-in's notebooks, which it may run


def notebooks_in(files: Mapping[str, bytes]) -> dict[str, list[Cell] | Problem]:
    """Every file that is a notebook or claims to be one, whatever its name."""
    found: dict[str, list[Cell] | Problem] = {}
    for name, data in files.items():
        claims = ".ipynb" in PurePosixPath(name).name.lower()
        if claims or (b"{" in data[:8] and b'"cell_type"' in data):
            try:
                found[name] = cells = notebook.parse(data)[0]
                if len(cells) > MAX_CELLS or sum(len(c.source) for c in cells if c.kind == "code") > MAX_CODE:
                    raise Problem(f"it has more than {MAX_CELLS} cells or {MAX_CODE // MB} MB of code")
            except Problem as problem:
                found[name] = Problem(f"{name}: {problem}")
    return found


def recognise(
    cells: list[Cell], signatures: Mapping[tuple[str, str], frozenset[str]], expected: str = ""
) -> list[tuple[str, str]]:
    """The (assignment, notebook) pairs that `cells` most resemble: several for a tie, none for a stranger."""
    marks = signature(cells)
    shared = {key: marks & theirs for key, theirs in signatures.items()}
    # Lessons share names such as `theta`, so names alone never overrule the folder that a hand-in is in.
    if any(common for key, common in shared.items() if key[0] == expected):
        telling = {key: sum(not mark.startswith("name ") for mark in common) for key, common in shared.items()}
        own = max(count for key, count in telling.items() if key[0] == expected)
        if max(telling.values()) < own + 3:
            shared = {key: common for key, common in shared.items() if key[0] == expected}
    best = max(map(len, shared.values()), default=0)
    return [key for key, common in shared.items() if best and len(common) == best]


def find_notebooks(handin: HandIn, assignment: Assignment) -> dict[str, Found | Problem | None]:
    """For each lesson, its notebook, or why a person must look, or None if only the others were handed in."""
    try:
        if handin.problem:
            raise Problem(handin.problem)
        files = unpack(handin.files, Allowance(assignment.settings))
    except Problem as problem:
        return {lesson.name: problem for lesson in assignment.lessons}
    notebooks = notebooks_in(files)
    candidates, strays = _sort_by_lesson(notebooks, assignment)
    beside = {path: data for path, data in files.items() if path not in notebooks}
    found: dict[str, Found | Problem | None] = {}
    for lesson in assignment.lessons:
        damaged = [problem for path, problem in strays.items() if _named(path, lesson)]
        if candidates[lesson.name] and not damaged:
            found[lesson.name] = _choose(lesson, candidates[lesson.name], beside)
        elif strays or not any(candidates.values()):
            found[lesson.name] = next(iter([*damaged, *strays.values()]), None) or no_notebook(files)
        else:
            found[lesson.name] = None
    runnable = {PurePosixPath(path).name: files[path] for path in notebooks if path.endswith(".ipynb")}
    runnable |= {f"{name}.ipynb": files[each.path] for name, each in found.items() if isinstance(each, Found)}
    return {name: _with_notebooks(each, runnable) if isinstance(each, Found) else each for name, each in found.items()}


def _with_notebooks(found: Found, notebooks: dict[str, bytes]) -> Found:
    """A notebook is large, so it goes along only where some code could name it."""
    code = [cell.source.encode() for cell in found.cells if cell.kind == "code"]
    named = any(b"%run" in text or b"ipynb" in text for text in (*code, *found.files.values()))
    return replace(found, notebooks=notebooks) if named else found


def _sort_by_lesson(
    notebooks: Mapping[str, list[Cell] | Problem], assignment: Assignment
) -> tuple[dict[str, dict[str, list[Cell]]], dict[str, Problem]]:
    """By path: the notebooks that may answer each lesson, and why the others answer none."""
    candidates: dict[str, dict[str, list[Cell]]] = {lesson.name: {} for lesson in assignment.lessons}
    strays = {path: cells for path, cells in notebooks.items() if isinstance(cells, Problem)}
    for path, cells in notebooks.items():
        if isinstance(cells, Problem):
            continue
        keys = recognise(cells, assignment.signatures, assignment.name)
        ours = [name for owner, name in keys if owner == assignment.name]
        named = [each.name for each in assignment.lessons if _named(path, each) and not each.banked]
        if len(ours) != 1 and named and (named[0] in ours or not keys) and cells:
            ours = named
        if len(ours) == 1:
            candidates[ours[0]][path] = cells
        else:
            what = f"the notebook of {' or '.join(key[1] for key in keys)}" if keys else "another notebook"
            strays[path] = Problem(f"{path} is {what}, not {assignment.name}")
    return candidates, strays


def content_digest(found: Mapping[str, Found | Problem | None]) -> str:
    """A digest of the work itself, which outputs, file names and metadata do not change."""
    work = [([c.source for c in f.cells], sorted(f.files.items())) for f in found.values() if isinstance(f, Found)]
    return hashlib.sha256(msgspec.msgpack.encode(work)).hexdigest() if work else ""


def _named(path: str, lesson: Lesson) -> bool:
    return PurePosixPath(path).name.lower() == f"{lesson.name}.ipynb".lower()


def no_notebook(files: Mapping[str, bytes]) -> Problem:
    if not files:
        return Problem("the folder is empty")
    causes = (f"{name}: {notebook.why_unreadable(data)}" for name, data in list(files.items())[:3])
    return Problem("; ".join(causes))


def _choose(lesson: Lesson, candidates: dict[str, list[Cell]], files: dict[str, bytes]) -> Found | Problem:
    """Copies count once, and an untouched release does not compete with work."""
    released = {cell.source.strip() for cell in lesson.cells} | {""}
    versions: dict[tuple[str, ...], str] = {}
    for path in sorted(candidates, key=lambda path: (not _named(path, lesson), len(path))):
        versions.setdefault(tuple(t for c in candidates[path] if (t := c.source.strip()) not in released), path)
    paths = [path for work, path in versions.items() if work] or [versions[()]]
    if len(paths) > 1:
        return Problem(f"{' and '.join(paths[:5])} are different notebooks, and nothing says which is the later")
    folder = paths[0][: paths[0].rfind("/") + 1]
    beside = {path.removeprefix(folder): data for path, data in files.items() if path.startswith(folder)}
    # A zip can hold both a file and a folder of one name. A disk cannot.
    beside = {
        path: data for path, data in beside.items() if beside.keys().isdisjoint(map(str, PurePosixPath(path).parents))
    }
    renamed = paths[0] != f"{lesson.name}.ipynb"
    notes = [_("The notebook was found as `{path}`.", path=paths[0].replace("`", "'"))] if renamed else []
    return Found(candidates[paths[0]], paths[0], beside, notes)
