"""Simulated students, for the demo, the tests and the benchmark. Their code comes from the reference modules."""

import ast
import copy
import json
import re
from functools import cache
from typing import Any

import numpy as np

from mlbank.course.assignment import read_lesson
from mlbank.course.folders import Course
from mlbank.exercise import STUDENT_ID, Function
from mlbank.judge.trusted import open_exercise


class Simulator:
    """Fills in one released bank notebook."""

    def __init__(self, course: Course, name: str) -> None:
        self.name = name
        self.lesson = read_lesson(course, name, course.folder("source", name) / f"{name}.ipynb")
        self.exercise = open_exercise(course, name, "")
        self.questions = {name: copy.copy(self.exercise.questions[name]) for name in self.lesson.questions}
        for question in self.questions.values():
            if question.kind == "function":  # one that another function makes has no code of its own to copy
                question.mistakes = [m for m in question.mistakes if "<locals>" not in m.__code__.co_qualname]
        self.blank = json.loads((course.folder("release", name) / f"{name}.ipynb").read_bytes())
        self.module = ast.parse(course.reference(name).read_text(encoding="utf-8"))

    def notebook(self, student: str, answers: dict[str, Function | str | None] | None = None) -> dict[str, Any]:
        """Right work, but for `answers`: a mistake or an alternative, a cell's code, or None to leave it blank."""
        document = copy.deepcopy(self.blank)
        for slot, names in self.lesson.wanted.items():
            for name in names:
                answer = (answers or {}).get(name, self.model(name, student))
                if answer is not None:
                    code = answer if isinstance(answer, str) else self.code(name, answer, student)
                    document["cells"][slot]["source"] = code.splitlines(keepends=True)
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
            return _as_students_code(self.module, function.__name__, name)
        with np.errstate(all="ignore"):
            value = function(*self.exercise.key(name, student).cases[0])
        text = json.dumps(value, default=lambda part: sorted(part) if isinstance(part, set) else part.tolist())
        return f"{name} = " + re.sub(r"\b(inf|nan)\b", r"np.\1", repr(json.loads(text)))


@cache
def _as_students_code(module: ast.Module, function: str, name: str) -> str:
    """A module's function under the question's name, after private copies of whatever it uses."""
    tops: dict[str, ast.stmt] = {}
    node: ast.AST
    for node in copy.deepcopy(module.body):
        if isinstance(node, ast.FunctionDef):
            tops[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            tops |= {n.id: node for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    order, needed = list(tops.values()), [tops[function]]
    for top in needed:
        local = set()
        if isinstance(top, ast.FunctionDef):
            top.name, top.decorator_list = name if top is needed[0] else f"_{top.name}", []
            top.body = top.body[1:] if ast.get_docstring(top) else top.body
            local = {n.arg for n in ast.walk(top) if isinstance(n, ast.arg)}
            local |= {n.id for n in ast.walk(top) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        for node in ast.walk(top):
            if isinstance(node, ast.FunctionDef):
                node.returns = None
            elif isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.AnnAssign):
                node.annotation = ast.Constant("")
        for node in ast.walk(top):
            if isinstance(node, ast.Name) and node.id in tops.keys() - local:
                needed += [] if tops[node.id] in needed else [tops[node.id]]
                node.id = name if node.id == function else f"_{node.id}"
    body = "\n\n\n".join(ast.unparse(node) for node in sorted(needed, key=lambda n: (n is needed[0], order.index(n))))
    imports = (node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom))
    used = [ast.unparse(n) for n in imports if any(not a.asname and a.name in body for a in n.names)]
    return "\n".join([*(line for line in used if "mlbank" not in line), body])


def code_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}


def hand_in(course: Course, student: str, name: str, document: dict[str, Any]) -> None:
    folder = course.folder("submitted", name, student)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ipynb").write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")
