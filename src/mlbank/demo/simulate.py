"""Simulated students, for the demo, the tests and the benchmark. Their code comes from the reference modules."""

import copy
import json
import random
import re
from typing import Any

import numpy as np

from mlbank.coach.recognition import recognise
from mlbank.course.assignment import read_lesson
from mlbank.course.folders import Course
from mlbank.demo.copying import as_students_code
from mlbank.exercise import STUDENT_ID, Function
from mlbank.judge.key import PATIENCE, hurried
from mlbank.judge.trusted import open_exercise

SLIPS_OF_THE_PEN = [
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \* ", " + "),
    (r" / ", " * "),
    (r" @ ", " * "),
    (r"\b1\b", "2"),
    (r"\b0\b", "1"),
    (r"\.T\b", ""),
    (r"\bexp\b", "exp2"),
    (r"range\(", "range(1, "),
]


class Simulator:
    """Fills in one released bank notebook."""

    def __init__(self, course: Course, name: str) -> None:
        self.name = name
        self.lesson = read_lesson(course, name, course.folder("source", name) / f"{name}.ipynb")
        self.exercise = open_exercise(course, name, "")
        self.questions = {q: self.exercise.questions[q] for q in self.lesson.questions if q in self.lesson.asked}
        self.blank = json.loads((course.folder("release", name) / f"{name}.ipynb").read_bytes())

    def mistakes(self, name: str, student: str = "s001") -> list[Function]:
        """The known mistakes that this student could make."""
        return [mistake for mistake, _outcomes in self.exercise.key(name, student).slips]

    def unlisted(self, name: str, student: str, luck: random.Random) -> str:
        """A wrong answer that matches no known mistake: a right method with one or two slips of the pen."""
        question, key = self.questions[name], self.exercise.key(name, student)
        if question.kind != "function":
            wrong = (
                np.round(key.expected[0] + luck.uniform(3, 9), 3).tolist()
                if isinstance(key.expected[0], np.ndarray)
                else "z"
            )
            return f"{name} = {wrong!r}"
        while True:
            code = self.code(name, luck.choice([question.reference, *question.alternatives]), student)
            for _slip in range(luck.choice([1, 1, 2])):
                pattern, replacement = luck.choice(SLIPS_OF_THE_PEN)
                if found := list(re.finditer(pattern, code)):
                    match = luck.choice(found)
                    code = code[: match.start()] + replacement + code[match.end() :]
            names: dict[str, Any] = {"np": np}
            exec(code, names)
            outcomes = key.run(hurried(PATIENCE)(names[name]))
            hangs = any(outcome.error == "TimeoutError" for outcome in outcomes)
            if not (hangs or key.passes(outcomes) or recognise(key, outcomes)):
                return code

    def notebook(self, student: str, answers: dict[str, Function | str | None] | None = None) -> dict[str, Any]:
        """Right work, but for `answers`: a mistake or an alternative, a cell's code, or None to leave it blank."""
        document = copy.deepcopy(self.blank)
        wanted = {self.lesson.cells[slot].grade_id: names for slot, names in self.lesson.wanted.items()}
        for cell in document["cells"]:
            for name in wanted.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), ()):
                answer = (answers or {}).get(name, self.model(name, student))
                if answer is not None:
                    code = answer if isinstance(answer, str) else self.code(name, answer, student)
                    cell["source"] = code.splitlines(keepends=True)
        return document

    def model(self, name: str, student: str) -> str:
        if name == STUDENT_ID:
            return f"{STUDENT_ID} = {student!r}"
        if self.questions[name].own:
            return self.code(name, self.questions[name].reference, student)
        source = self.lesson.full(self.lesson.cells[self.lesson.answer_slot[name]]).source
        return "\n".join(line for line in source.split("\n") if " SOLUTION" not in line)

    def code(self, name: str, function: Function, student: str) -> str:
        if self.questions[name].kind == "function":
            return as_students_code(self.questions[name], function)
        with np.errstate(all="ignore"):
            value = function(*self.exercise.key(name, student).cases[0])
        text = json.dumps(value, default=lambda part: sorted(part) if isinstance(part, set) else part.tolist())
        return f"{name} = " + re.sub(r"\b(inf|nan)\b", r"np.\1", repr(json.loads(text)))


def code_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}


def hand_in(course: Course, student: str, name: str, document: dict[str, Any]) -> None:
    folder = course.folder("submitted", name, student)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ipynb").write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")
