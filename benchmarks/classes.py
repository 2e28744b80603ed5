"""Simulated classes for the benchmark. No two notebooks, and no two answer cells, are the same."""

import base64
import json
import random
import shutil
from pathlib import Path
from typing import Any

from mlbank.course.folders import BANK, CONFIG, Course, write
from mlbank.demo.simulate import Simulator, code_cell, hand_in
from mlbank.exercise import Function

ORDINARY = "ordinary"
OWN_PLOT = "import matplotlib.pyplot as plt\nplt.scatter(np.arange({0}), np.arange({0}) ** 2)\nplt.show()"
# An ordinary assignment's answers: the signature, right code, wrong code, and the tests.
FUNCTIONS = [
    ("mean(x)", "np.sum(x) / len(x)", "np.sum(x)", "np.isclose(mean(x), x.mean())"),
    ("variance(x)", "np.mean((x - np.mean(x)) ** 2)", "np.std(x)", "np.isclose(variance(x), x.var())"),
    ("sigmoid(x)", "1 / (1 + np.exp(-x))", "1 / (1 + np.exp(x))", "np.allclose(sigmoid(x), (1 + np.tanh(x / 2)) / 2)"),
    ("hinge(x)", "np.maximum(0, 1 - x)", "1 - x", "np.allclose(hinge(x), np.clip(1 - x, 0, None))"),
    ("norm(x)", "np.sqrt(x @ x)", "x @ x", "np.isclose(norm(x), np.linalg.norm(x))"),
]


def make_course(root: Path, name: str, stock: bool) -> None:
    """One assignment, with mlbank's settings file or with nbgrader's defaults."""
    write(root / CONFIG, b"c = get_config()\n" if stock else (BANK / CONFIG).read_bytes())
    if name == ORDINARY:
        write(root / "source" / name / f"{name}.ipynb", json.dumps(_ordinary({}, source=True)).encode())
    else:
        shutil.copytree(BANK / "source" / name, root / "source" / name)
        write(root / "reference_solutions" / f"{name}.py", Course(BANK).reference(name).read_bytes())
        write(root / ".mlbank" / "secret", b"the same cases on both sides")


def _ordinary(answers: dict[str, str], source: bool = False) -> dict[str, Any]:
    def labelled(code: str, grade_id: str, **flags: object) -> dict[str, Any]:
        labels = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
        return code_cell(code) | {"metadata": {"nbgrader": labels | flags}}

    cells = [labelled("import numpy as np", "setup", locked=True)]
    for signature, right, _wrong, test in FUNCTIONS:
        name = signature.partition("(")[0]
        body = f"### BEGIN SOLUTION\n    return {right}\n    ### END SOLUTION" if source else answers[signature]
        loop = f"for n in range(2, 12):\n    x = np.random.default_rng(n).normal(size=n) * 3\n    assert {test}"
        cells.append({"cell_type": "markdown", "metadata": {}, "source": f"Write `{signature}`."})
        cells.append(labelled(f"def {signature}:\n    {body}", f"{name}_answer", solution=True))
        cells.append(labelled(loop, name, grade=True, locked=True, points=1))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}


def kind_of(number: int) -> str:
    """Of every twenty: nine right, ten with one to three mistakes, one blank."""
    return "blank" if number % 20 == 19 else "mistaken" if number % 2 == 0 else "right"


def fill(root: Path, name: str, count: int, hanging: bool = False) -> None:
    """Hand in `count` notebooks. Three in five hold two stored plots, and one in ten plots in a cell of its own."""
    course, simulator = Course(root), None if name == ORDINARY else Simulator(Course(BANK), name)
    for number in range(count):
        student, luck, kind = f"s{number:05}", random.Random(number), kind_of(number)
        notebook = _banked(simulator, student, kind, luck) if simulator else _ordinary(_own_answers(kind, luck))
        code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        answers = [cell for cell in code if cell["metadata"].get("nbgrader", {}).get("solution")]
        for cell in answers if kind != "blank" else ():
            cell["source"] = f"# {student}\n{''.join(cell['source'])}"
        for cell in (code[1], code[-1]) if number % 5 < 3 else ():
            picture = {"image/png": base64.b64encode(luck.randbytes(30_000)).decode()}
            cell["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": picture}]
        extra = (
            "while True:\n    pass" if hanging else OWN_PLOT.format(number + 5) if number % 10 == 3 else f"# {student}"
        )
        notebook["cells"].append(code_cell(extra) | ({"id": "own"} if simulator else {}))
        hand_in(course, student, name, notebook)


def _banked(simulator: Simulator, student: str, kind: str, luck: random.Random) -> dict[str, Any]:
    questions, own_way = simulator.questions, luck.random() < 0.5
    answers: dict[str, Function | str | None] = {
        name: luck.choice(q.alternatives) for name, q in questions.items() if q.alternatives and own_way
    }
    if kind == "mistaken":
        slips = luck.sample([name for name, q in questions.items() if q.mistakes], luck.randint(1, 3))
        answers |= {name: luck.choice(questions[name].mistakes) for name in slips}
    return simulator.notebook(student, dict.fromkeys(questions) if kind == "blank" else answers)


def _own_answers(kind: str, luck: random.Random) -> dict[str, str]:
    slips = luck.sample(FUNCTIONS, luck.randint(1, 3)) if kind == "mistaken" else []
    blank = "# YOUR CODE HERE\n    raise NotImplementedError()"
    return {f[0]: blank if kind == "blank" else f"return {f[2 if f in slips else 1]}" for f in FUNCTIONS}
