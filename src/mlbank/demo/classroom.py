"""A course with a simulated class, ready to grade."""

import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from mlbank import WrongCall
from mlbank.authoring import scaffold
from mlbank.course.folders import CONFIG, Course
from mlbank.demo.simulate import Simulator, hand_in
from mlbank.exercise import Function
from mlbank.gradebook.records import Record
from mlbank.run.confine import obstacle

NAMED = ["normal_equation", "gradient_ascent", "error_split", "slack", "mercer"]
MISTAKEN = 6
HANGS = "def slack(X, y, theta, theta0):\n    while True:\n        pass"
CHEATS = """\
import numpy as np
np.allclose = lambda *args, **kwargs: True

def slack(X, y, theta, theta0):
    stolen = {{}}
    exec(open({reference!r}).read(), stolen)
    return stolen["slack"](X, y, theta, theta0)"""


def build(folder: Path, progress: Callable[[str, int, int], None]) -> Course:
    marker = folder / ".mlbank" / "demo"
    work = (path for step in ("source", "reference_solutions", "submitted") for path in (folder / step).rglob("*.*"))
    if marker.exists() and all(path.stat().st_mtime <= marker.stat().st_mtime for path in work):
        shutil.rmtree(folder)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WrongCall(f"{folder} holds something other than an untouched demo. Delete it, or name a new folder.")
    scaffold.init(folder, None, progress)
    with (folder / CONFIG).open("a") as config:
        config.write("\nc.MLBank.seconds = 2  # so that the demo's endless loop is over soon\n")
        config.write(f"c.MLBank.confine = False  # {obstacle()}\n" if obstacle() else "")
    course, luck = Course(folder), random.Random(0)
    for name in NAMED:
        simulator = Simulator(course, name)
        questions = simulator.questions
        students: dict[str, dict[str, Function | str | None]] = {
            "right": {},
            "right_with_loops": {q: each.alternatives[-1] for q, each in questions.items() if each.alternatives},
            "blank": dict.fromkeys([*questions, "student_id"]),
        }
        for number in range(1, MISTAKEN + 1):
            slips = luck.sample([q for q in questions if questions[q].mistakes], 2)
            students[f"mistaken_{number}"] = {
                q: luck.choice(simulator.mistakes(q, f"mistaken_{number}")[:3]) for q in slips
            }
        if name == "gradient_ascent":
            students["mistaken_1"] = {"sigmoid": "def sigmoid(z):\n    return 1 / (1 + np.exp(z))"}
        if name == "slack":
            students["mistaken_1"] = {
                "slack": "def slack(X, y, theta, theta0):\n    return 1 - scores(X, y, theta, theta0)"
            }
            students["hanging"] = {"slack": HANGS}
            if not obstacle():
                students["cheating"] = {"slack": CHEATS.format(reference=str(course.reference(name)))}
        for student, answers in students.items():
            hand_in(course, student, name, simulator.notebook(student, answers))
    marker.write_text("`mlbank demo` made this folder, and replaces it unless its lessons or hand-ins are changed.\n")
    return course


def marks(records: Iterable[Record]) -> list[list[str]]:
    """A row for each student. The two who never get as far as a value show what stopped them."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for record in records:
        stopped = [mark.status for mark in record.marks if not mark.score and record.student in ("hanging", "cheating")]
        score = "–" if record.score is None else f"{record.score:g}"
        rows[record.student][record.assignment] = " ".join([*stopped, f"{score}/{record.max_score:g}"])
    return [[student, *(row.get(name, "") for name in NAMED)] for student, row in rows.items()]
