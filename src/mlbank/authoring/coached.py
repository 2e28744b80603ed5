"""Puts the coach into a notebook: its one collapsed cell, a line in each check, and a summary at the end."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mlbank import STUDENT_ID, Problem
from mlbank.coach.compare import word
from mlbank.coach.data import Unordered
from mlbank.coach.words import _, speaking
from mlbank.course import notebook
from mlbank.course.assignment import catalog_for, read_lesson
from mlbank.course.folders import BANK, Course
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import COACH
from mlbank.judge import packing
from mlbank.judge.coaching import coach_catalog, coach_sources
from mlbank.judge.key import Key
from mlbank.judge.loading import Exercise
from mlbank.judge.trusted import open_exercise

PRACTICE_ID = "practice"
# The package gets another name, so that it never meets an installed mlbank.
START = f"""\
import sys
from importlib import machinery
class Finder:
    def find_spec(self, name, *_where):
        if name.partition(".")[0] == "{COACH}":
            return machinery.ModuleSpec(name, self, is_package=name == "{COACH}")
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        source = sources.get(module.__name__.partition(".")[2], "")
        exec(compile(source, f"<{{module.__name__}}>", "exec"), vars(module))
for name in [name for name in sys.modules if name.partition(".")[0] == "{COACH}"]:
    del sys.modules[name]
sys.meta_path.insert(0, finder := Finder())
try:
    from {COACH}.notebook import Coach
finally:
    sys.meta_path.remove(finder)
coach = Coach(packed, notebook)
"""
UNPACK = '__import__("json").loads(__import__("zlib").decompress(__import__("base64").b85decode("{}")))'
NUMBER_WORDS = """zero one|한|하나 two|두|둘 three|세|셋 four|네|넷 five|다섯 six|여섯
seven|일곱 eight|여덟 nine|아홉 ten|열"""


def add_coach(document: Any, course: Course, path: Path, practice: bool = False) -> list[str]:
    """Changes a source notebook before nbgrader takes its answers out. Returns what kept a question from it."""
    import nbformat

    assignment = next(
        (name for name in course.assignments() if course.folder("source", name) == path.parent), path.stem
    )
    lesson = read_lesson(course, assignment, path, notebook.read_cells(path))
    if not lesson.banked:
        return []
    catalog, is_on = catalog_for(course, [lesson.exercise]), practice or course.settings.coach
    code = "\n".join(cell.source for cell in lesson.cells if cell.kind == "code")
    name = COACH if re.search(r"\bcoach\b", code) else "coach"
    with speaking(catalog):
        for cell, ours in zip(document.cells, lesson.cells, strict=True):
            if ours.grade_id in lesson.asked:
                line = (
                    f'{name}.check("{ours.grade_id}")'
                    if is_on
                    else "# " + _("`{name}` is marked after you hand in.", name=ours.grade_id)
                )
                cell.source = f"{line}\n{cell.source}"
        if not is_on:
            return []
        try:
            edition = Edition(course, lesson, open_exercise(course, lesson.exercise, "", path), catalog, name, practice)
        except Problem as problem:
            return [str(problem)]
        released = [] if practice else [c.folder("release", assignment) / path.name for c in (course, Course(BANK))]
        source = next(_made_before(released, edition.digest), None) or edition.source()
    locked = {"editable": False, "deletable": False}
    collapsed = {
        "jupyter": {"source_hidden": True},
        "cellView": "form",
        COACH: "" if edition.problems else edition.digest,
    }
    first = next(i for i, cell in enumerate(lesson.cells) if cell.kind == "code")
    place = first if lesson.cells[first].role in ("given", "free", "picture") else 0
    for index, text, metadata in (
        (place, source, collapsed),
        (len(lesson.cells) + 1, f"{name}.summary()", {COACH: ""}),
    ):
        cell = nbformat.v4.new_code_cell(text, metadata=locked | metadata, id=f"{COACH}_{index}")
        document.cells.insert(
            index,
            cell if document.nbformat_minor >= 5 else nbformat.from_dict({k: v for k, v in cell.items() if k != "id"}),
        )
    return edition.problems


def _made_before(paths: list[Path], digest: str) -> Iterator[str]:
    """The last digits of the packed values differ between machines, so a cell that is current is kept."""
    for path in paths:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            cells = json.loads(path.read_bytes())["cells"]
            yield from ("".join(cell["source"]) for cell in cells if cell["metadata"].get(COACH) == digest)


@dataclass
class Edition:
    course: Course
    lesson: Lesson
    exercise: Exercise
    catalog: dict[str, str]
    name: str
    practice: bool

    def __post_init__(self) -> None:
        self.problems: list[str] = []

    @cached_property
    def digest(self) -> str:
        exercise, lesson = self.exercise, self.lesson
        asked = [(name, self._asking(name)) for name in lesson.questions]
        parts = [exercise.sources, exercise.files.data, exercise.given, asked, self.catalog, self.name, self.practice]
        parts += [self.course.settings.seconds, coach_sources(), START, Path(packing.__file__).read_bytes()]
        return hashlib.sha256(msgspec.msgpack.encode(parts, order="sorted")).hexdigest()[:16]

    def source(self) -> str:
        questions = {}
        for name in (
            name for name in self.lesson.questions if name in self.lesson.asked & self.exercise.questions.keys()
        ):
            try:
                questions[name] = self._question(name)
            except Problem as problem:
                self.problems.append(str(problem))
        others = [name for name in self.lesson.questions if name not in questions]
        packed = {"questions": questions, "others": others, "catalog": coach_catalog(self.catalog)}
        sources = {name: source.replace("mlbank.coach", COACH) for name, source in coach_sources().items()}
        data = json.dumps(
            {"start": START, "sources": sources, "packed": packed}, ensure_ascii=False, separators=(",", ":")
        )
        unpacked = UNPACK.format(base64.b85encode(zlib.compress(data.encode(), 9)).decode())
        title = _("Run this cell. It sets up the checks of your answers.")
        start = f'lambda {COACH}: exec({COACH}["start"], {COACH}) or {COACH}["coach"]'
        return f'# @title {title}\n{self.name} = ({start})({unpacked} | {{"notebook": globals()}})'

    def _question(self, name: str) -> dict[str, Any]:
        exercise, seconds = self.exercise, self.course.settings.seconds
        key = exercise.key(name, PRACTICE_ID)
        if key.question.kind == "function":
            return exercise.packed(name, seconds)
        form = {"is_function": False, "own": bool(key.question.own), "form": _form(key, self._asking(name))}
        if not self.practice:
            return form
        values = packing.pack(key, exercise.questions, (), seconds)
        return (values if values.get("by_value") else {}) | form | {"id": PRACTICE_ID}

    def _asking(self, name: str) -> str:
        """What students read of a question: its prompt, and its cell as far as the model answer."""
        slot = self.lesson.answer_slot.get(name)
        stub, marker, _answer = ("" if slot is None else self.lesson.cells[slot].source).partition("BEGIN SOLUTION")
        return f"{self.lesson.prompt(name)}\n{stub if marker else ''}"


def _form(key: Key, asking: str) -> dict[str, Any]:
    """No more than the prompt says, since a size or a list of options could give the answer away."""
    want = key.expected[0]
    quoted = {word(a or b) for a, b in re.findall(r"""\"([^"\n`]{1,60})"|`'([^'\n`]{1,60})'`""", asking)}
    if key.question.kind == "choice":
        options = sorted(quoted) if key.options <= quoted else []
        return {"kind": "choice", "options": options, "single": isinstance(want, str)}
    is_words = isinstance(want, list) and all(isinstance(item, str) for item in want)
    if isinstance(want, Unordered) or not (is_words or isinstance(want, np.ndarray)) or key.question.any_shape:
        return {"kind": "other"}
    shape = np.shape(want)
    stated = shape if all(_states(asking, size) for size in shape) else None
    if not is_words:
        return {"kind": "numbers", "shape": stated}
    used = {
        word(item)
        for value in (want, *(each.traces[0] for each in key.known))
        for item in value
        if isinstance(item, str)
    }
    return {"kind": "words", "shape": stated, "options": sorted(quoted) if used <= quoted else []}


def _states(text: str, size: int) -> bool:
    spelled = dict(enumerate(NUMBER_WORDS.split())).get(size, size)
    counted = rf"{size} ?(?:×|\\times|개|[a-z]{{4,}})|(?:×|\\times) ?{size}\b"
    return bool(re.search(rf"\b(?:(?:{spelled})\b|{counted})", text, re.IGNORECASE))


def fill_in_id(document: Any, course: Course) -> None:
    """The self-study edition knows the answers for one id's numbers."""
    for cell in document.cells:
        if cell.metadata.get("nbgrader", {}).get("grade_id") == f"{STUDENT_ID}_answer":
            with speaking(catalog_for(course, [])):
                note = _("Keep this id, and the check can tell you whether your answer is right.")
            cell.source = f'# {note}\n{STUDENT_ID} = "{PRACTICE_ID}"'
