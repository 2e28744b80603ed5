"""Simulated classes for the benchmark. No two notebooks, and no two answer cells, are the same."""

import base64
import json
import random
import shutil
from pathlib import Path
from typing import Any

from homework import HOMEWORKS, Homework

from mlbank.course.folders import BANK, CONFIG, Course, write
from mlbank.course.modules import private_files, private_folder, read_modules
from mlbank.demo.simulate import Simulator, code_cell, hand_in
from mlbank.exercise import Function

OWN_PLOT = "import matplotlib.pyplot as plt\nplt.scatter(np.arange({0}), np.arange({0}) ** 2)\nplt.show()"


def make_course(root: Path, name: str, stock: bool) -> None:
    """One assignment, with mlbank's settings file or with nbgrader's defaults."""
    write(root / CONFIG, b"c = get_config()\n" if stock else (BANK / CONFIG).read_bytes())
    if name in HOMEWORKS:
        source = {f"{name}.ipynb": json.dumps(HOMEWORKS[name].notebook()).encode()}
        for file, data in (source | HOMEWORKS[name].files).items():
            write(root / "source" / name / file, data)
    else:
        shutil.copytree(BANK / "source" / name, root / "source" / name)
        for module, text in read_modules(Course(BANK), name).items():
            write(root / "reference_solutions" / f"{module}.py", text.encode())
        for file, data in private_files(Course(BANK), name).items():
            write(private_folder(Course(root), name) / file, data)
        write(root / ".mlbank" / "secret", b"the same cases on both sides")


def kind_of(number: int) -> str:
    """Of every twenty: nine right, ten with one to three mistakes, one blank."""
    return "blank" if number % 20 == 19 else "mistaken" if number % 2 == 0 else "right"


def fill(root: Path, name: str, count: int, hanging: bool = False) -> None:
    """Hand in `count` notebooks. Three in five hold two stored plots, and one in ten plots in a cell of its own."""
    course, simulator = Course(root), None if name in HOMEWORKS else Simulator(Course(BANK), name)
    for number in range(count):
        student, luck, kind = f"s{number:05}", random.Random(number), kind_of(number)
        notebook = _banked(simulator, student, kind, luck) if simulator else _ordinary(HOMEWORKS[name], kind, luck)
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
        answers |= {name: _wrong(simulator, name, student, luck) for name in slips}
    return simulator.notebook(student, dict.fromkeys(questions) if kind == "blank" else answers)


def _wrong(simulator: Simulator, name: str, student: str, luck: random.Random) -> Function | str:
    """One wrong answer in five is in no module's list."""
    if luck.random() >= 0.2:
        return luck.choice(simulator.mistakes(name, student))
    return simulator.unlisted(name, student, luck)


def _ordinary(homework: Homework, kind: str, luck: random.Random) -> dict[str, Any]:
    slips = luck.sample(homework.tasks, luck.randint(1, 3)) if kind == "mistaken" else []
    blank = "# YOUR CODE HERE\nraise NotImplementedError()"
    bodies = {
        task: blank if kind == "blank" else task.wrong if task in slips else task.right for task in homework.tasks
    }
    return homework.notebook(bodies)
