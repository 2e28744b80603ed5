"""Writes release/ with nbgrader's own preprocessors, so that `generate_assignment` gives the same notebooks."""

import contextlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlbank import Problem
from mlbank.authoring import coached
from mlbank.course import notebook
from mlbank.course.assignment import load, read_lesson, read_source, source_files
from mlbank.course.folders import Course, write
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.gradebook.questions import register
from mlbank.gradebook.tables import open_gradebook
from mlbank.gradebook.term import Term
from mlbank.output import feedback

Generated = tuple[dict[str, bytes], list[Lesson], dict[str, list[Cell]]]


def strip(course: Course, name: str, path: Path, problems: list[str], practice: bool) -> tuple[bytes, list[Cell]]:
    """A source notebook as students get it, and its cells before the hidden tests were taken out.

    `problems` gets whatever kept a question from the coach.
    """
    import nbformat
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.preprocessors import SaveCells
    from traitlets import import_item

    read_source(course, path)
    silent = logging.Logger("release", logging.CRITICAL)
    converter = GenerateAssignment(CourseDirectory(root=str(course.root)), config=course.config, log=silent)
    resources: Any = {"nbgrader": {"assignment": name, "notebook": path.stem}, "metadata": {"path": str(path.parent)}}
    saved = None
    try:
        document = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        problems += coached.add_coach(document, course, path, practice)
        with contextlib.chdir(course.root):
            for step in converter.preprocessors:
                step = import_item(step) if isinstance(step, str) else step
                if issubclass(step, SaveCells):  # it refuses to add a question once hand-ins exist
                    saved = nbformat.v4.writes(document)
                else:
                    document, resources = step(parent=converter, log=silent)(document, resources)
        if practice:
            coached.fill_in_id(document, course)
        released = nbformat.v4.writes(document) + "\n"
    except Problem:
        raise
    except Exception as error:
        raise Problem(f"{course.show(path)}: {_culprit(error)}{getattr(error, 'message', error)}") from error
    return released.encode(), [cell for cell in notebook.parse((saved or released).encode())[0] if not cell.is_coach]


def _culprit(error: Exception) -> str:
    """nbgrader's errors do not say which cell. Its frames do."""
    frame, cell = error.__traceback__, None
    while frame:
        cell, frame = frame.tb_frame.f_locals.get("cell", cell), frame.tb_next
    if not isinstance(cell, dict):
        return ""
    label = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or repr(cell.get("source", "")[:40])
    return f"the cell {label}: "


def generate(course: Course, name: str, problems: list[str], practice: bool = False) -> Generated:
    """The files of an assignment's release, its lessons, and their cells for the gradebook."""
    folder = course.folder("source", name)
    files, lessons, saved = {}, [], {}
    for path in source_files(course, name):
        if path.suffix != ".ipynb":
            files[str(path.relative_to(folder))] = data = path.read_bytes()
            if b"from mlbank.exercise import" in data:
                raise Problem(f"{course.show(path)} is a reference module, and students get every file in its folder.")
            if marker := re.search(rb"BEGIN (SOLUTION|HIDDEN TESTS)", data):
                raise Problem(
                    f"{course.show(path)} holds `{marker[0].decode()}`, and students get every file in its folder "
                    "as it is. Move it elsewhere."
                )
        elif path.parent == folder:
            files[path.name], saved[path.stem] = strip(course, name, path, problems, practice)
            lessons.append(read_lesson(course, name, path, notebook.parse(files[path.name])[0]))
            if ignored := next(_ignored_lines(lessons[-1]), None):
                raise Problem(f"{course.show(path)}: {ignored}")
    return files, lessons, saved


def _ignored_lines(lesson: Lesson) -> Iterator[str]:
    """A test cell asks the one question whose id it has, so any other use of `verify` would be passed over."""
    for name, test in lesson.hidden_tests.items():
        one = f'verify("{lesson.exercise}", "{name}", globals())'
        if test.calls[1:] or any("verify" in s.names.reads or "mlbank" in s.names.reads for s in test.others):
            yield f"{name}: a test cell may call verify only once, on a line of its own and not indented: {one}"
    modules = {module for test in lesson.hidden_tests.values() for module, _question in test.calls}
    if len(modules) > 1:
        yield f"its tests name the modules {' and '.join(sorted(modules))}. Join lessons with `mlbank new --from`."
    for cell in (cell for cell in lesson.cells if cell.role != "test" and lesson.banked):
        if "BEGIN HIDDEN TESTS" in lesson.full(cell).source:
            yield f"{cell.grade_id}: it has hidden tests, but is not an Autograder tests cell, so they would not count."


def released_files(course: Course, name: str) -> dict[str, Path]:
    folder = course.folder("release", name)
    paths = (path for path in folder.rglob("*") if path.is_file() and ".ipynb_checkpoints" not in path.parts)
    return {str(path.relative_to(folder)): path for path in paths}


def _generate_whole(course: Course, name: str, practice: bool = False) -> Generated:
    problems: list[str] = []
    generated = generate(course, name, problems, practice)
    if problems:
        raise Problem(problems[0])
    return generated


def release_for_practice(course: Course, name: str) -> None:
    """The self-study edition, whose checks know the by-hand answers and choices too."""
    folder = course.root / "practice" / name
    for relative, data in _generate_whole(course, name, practice=True)[0].items():
        write(folder / relative, data)


def release(course: Course, name: str) -> None:
    files, lessons, saved = _generate_whole(course, name)
    assignment = load(course, name, lessons=lessons)
    with open_gradebook(course) as book, course.lock():
        register(book, assignment, saved)
        for relative, path in released_files(course, name).items():
            if relative not in files:
                path.unlink()
        for relative, data in files.items():
            write(course.folder("release", name) / relative, data)
        feedback.publish(Term(course, book), name)  # Marks that this has outdated no longer show as final.
