"""Judging an author's own code in this process, with no confinement, as the hidden tests do in Jupyter."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from mlbank.coach.calls import Outcome, call
from mlbank.coach.data import plain
from mlbank.coach.rules import Inspection
from mlbank.course.assignment import files_beside, links_beside, modules_of
from mlbank.course.folders import Course
from mlbank.course.modules import private_files
from mlbank.course.notebook import read_cells
from mlbank.exercise import STUDENT_ID, Function
from mlbank.judge.diagnose import diagnose
from mlbank.judge.key import Key
from mlbank.judge.loading import Exercise, Files
from mlbank.run import arguments


def open_exercise(course: Course, name: str, secret: str, notebook: Path | None = None) -> Exercise:
    """The module `name`, with the given code and files of its notebook, wherever in the course that lies."""
    own = course.folder("source", name) / f"{name}.ipynb"
    copies = (course.folder("source", assignment) / own.name for assignment in course.assignments())
    notebook = notebook or (own if own.exists() else next(filter(Path.exists, copies), own))
    given = [cell.source for cell in read_cells(notebook) if cell.role == "given"]
    assignment = next((each for each in course.assignments() if course.folder("source", each) == notebook.parent), name)
    files = Files(files_beside(course, assignment) | private_files(course, name), links_beside(course, assignment))
    return Exercise(name, modules_of(course, name, assignment), given, files, secret)


def inspected(key: Key, answer: Function, outcomes: list[Outcome], module: str = arguments.REFERENCE) -> list[Outcome]:
    """`outcomes`, with the rule that `answer` breaks. Its own code is that of `module`, less the given functions."""
    given = {argument.__name__ for case in key.cases for argument in case if isinstance(argument, FunctionType)}
    inspection = Inspection(answer, key.question.rules, lambda f: f.__module__ == module and f.__name__ not in given)
    return [replace(outcomes[0], broken=inspection.broken), *outcomes[1:]]


def answer_in(namespace: dict[str, Any], exercise: Exercise, name: str) -> tuple[Key, list[Outcome]]:
    key = exercise.key(name, namespace.get(STUDENT_ID))
    if key.question.kind != "function":
        return key, [Outcome(plain(namespace[name]))]
    cases = [case for packed, _names in key.packed for case in arguments.unpack(packed, namespace)]
    outcomes = [call(key.driven(namespace[name]), case) for case in cases]
    return key, inspected(key, namespace[name], outcomes, "__main__")


@cache
def _exercise_at(folder: Path, name: str, _modified: int) -> Exercise:
    course = Course.find(folder)
    return open_exercise(course, name, course.secret(keep=False))


def verify_here(assignment: str, question: str, namespace: dict[str, Any]) -> None:
    modules = Course.find(Path.cwd()).reference(assignment).parent.rglob("*.py")
    modified = max((path.stat().st_mtime_ns for path in modules), default=0)
    key, outcomes = answer_in(namespace, _exercise_at(Path.cwd(), assignment, modified), question)
    if not key.passes(outcomes):
        raise AssertionError(f"{question}: {diagnose(key, outcomes).message}")
