"""Grades one notebook and stores nothing."""

from pathlib import Path

from mlbank import Problem, WrongCall
from mlbank.course.assignment import Assignment, signatures
from mlbank.course.folders import Course
from mlbank.gradebook.records import Mark, Record
from mlbank.gradebook.tables import prepare
from mlbank.grading.handin import ModelRuns, grade_handin, run_models
from mlbank.intake.files import Allowance, HandIn, read_handin, unpack
from mlbank.intake.notebooks import no_notebook, notebooks_in, recognise

_models: dict[str, ModelRuns] = {}


def record_of(assignment: Assignment, handin: HandIn, only_present: bool = False) -> Record:
    if assignment.fingerprint not in _models:
        _models[assignment.fingerprint] = run_models(assignment)
    result = grade_handin(assignment, _models[assignment.fingerprint], handin)
    marks = [
        Mark(lesson.name, name, cell.points, verdict, verdict.score(cell.points))
        for lesson in assignment.lessons
        if not only_present or lesson.name not in result.absent
        for name, cell in lesson.questions.items()
        for verdict in [result.notebooks[lesson.name].verdicts[name]]
    ]
    notes = {name: graded.notes for name, graded in result.notebooks.items()}
    return Record(handin.student, assignment.name, marks, notes, {})


def attempt(course: Course, path: Path) -> tuple[Assignment, Record]:
    """Work out which assignment a notebook, folder or zip answers, and grade it."""
    if not path.exists():
        raise WrongCall(f"{path} does not exist.")
    handin = read_handin(path.stem, path, course.settings)
    known = signatures(course)
    assignment = prepare(course, _assignment_of(handin, path, course, known), course.secret(keep=False), known)
    if path.is_file():
        handin.files |= _imported_neighbours(path, handin)
    return assignment, record_of(assignment, handin, only_present=path.is_file())


def _imported_neighbours(path: Path, handin: HandIn) -> dict[str, bytes]:
    text = b"".join(handin.files.values())
    return {p.name: p.read_bytes() for p in path.parent.glob("*.py") if p.is_file() and p.stem.encode() in text}


def _assignment_of(handin: HandIn, path: Path, course: Course, known: dict[tuple[str, str], frozenset[str]]) -> str:
    # Where the content cannot say, the name of the file or of its folder may.
    hints = [name for name in (path.resolve().parent.name, path.stem) if name in course.assignments()]
    try:
        if handin.problem:
            raise Problem(handin.problem)
        files = unpack(handin.files, Allowance(course.settings))
        notebooks = notebooks_in(files).values()
        readable = [cells for cells in notebooks if isinstance(cells, list)]
        if not readable:
            raise next((p for p in notebooks if isinstance(p, Problem)), no_notebook(files))
    except Problem as problem:
        if hints:
            return hints[-1]
        raise Problem(f"unreadable: {problem}") from problem
    names = sorted({name for cells in readable for name, _notebook in recognise(cells, known)})
    names = [name for name in hints if name in names][-1:] or names or hints[-1:]
    if len(names) != 1:
        which = f"could be {' or '.join(names)}; name the file after one" if names else "is no released assignment's"
        raise Problem(f"{path} {which}.")
    return names[0]
