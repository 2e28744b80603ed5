"""A real kernel is the oracle for marks. MLBANK_NOTEBOOKS sets how many are tried, and MLBANK_FUZZ the seed."""

import copy
import json
import os
import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from damage import cell, checking, labelled, notebook, text, unlabelled
from habits import HABITS, Draft
from oracle import kernel
from support import CourseDir, simulator, solved

from mlbank.course.folders import BANK, CONFIG, Course

COUNT, SEED = int(os.environ.get("MLBANK_NOTEBOOKS", "60")), os.environ.get("MLBANK_FUZZ", "1")
LESSONS = Course(BANK).assignments()
VERIFY = "__import__('oracle').verify({!r}, {!r}, get_ipython().user_ns)"
# name: the right answer, a wrong one, and the test
TASKS = {
    "total": ("total = [sum(data), len(data)]", "total = [0, 0]", "assert list(total) == [10, 4]"),
    "centre": (
        "def centre(x):\n    return x - np.mean(x)",
        "def centre(x):\n    return x",
        "result = centre(data)\nassert np.allclose(result, [-1.5, -0.5, 0.5, 1.5])\nsame(len(result), 4)",
    ),
    "spread": (
        "def spread(x):\n    return sqrt(np.mean(np.square(centre(x))))",
        "def spread(x):\n    return np.var(x)",
        "for n in (2, 5):\n    assert np.isclose(spread(np.arange(n) * 3.0), 3 * np.std(np.arange(n)))",
    ),
    "largest": ("largest = [data.max(), scale]", "largest = [1, 1]", "same(list(largest), [4, 3])"),
}
OPENING = """import numpy as np
from math import sqrt
data = np.array([1.0, 2, 3, 4])
def same(got, want):
    assert got == want"""


def homework():
    cells = [labelled("setup", OPENING, locked=True)]
    for name, (right, _wrong, test) in TASKS.items():
        cells += [labelled("scale", "scale = len(data) - 1", locked=True)] if name == "largest" else []
        cells += [labelled(f"{name}_answer", right, solution=True), checking(name, test)]
    return notebook(*cells)


def draft(number):
    """One simulated student's lesson and work. A third of them do an ordinary assignment."""
    luck = random.Random(f"{SEED} {number}")
    lesson = luck.choice(LESSONS) if number % 3 else "homework"
    if lesson == "homework":
        work, right, wrong = homework(), *({name: task[i] for name, task in TASKS.items()} for i in (0, 1))
    else:
        bank, work = simulator(lesson), solved(lesson)
        questions = {name: q for name, q in bank.questions.items() if q.mistakes}
        right = {name: bank.model(name, "s001") for name in questions}
        wrong = {name: bank.code(name, luck.choice(bank.mistakes(name)), "s001") for name in questions}
    result = Draft(work, right, wrong, luck, tidy=luck.random() < 0.5)
    for _ in range(luck.randint(1, 5)):
        luck.choice(HABITS)(result, luck.choice(list(right)))
    return lesson, result


def in_a_kernel(folder, lesson, work):
    """The questions that pass, and whether anything raised but a check's own assert."""
    passed, raised = set(), False
    cells = [each for each in work["cells"] if each["cell_type"] == "code"]
    checks = [each for each in cells if each["metadata"].get("nbgrader", {}).get("grade")]
    counts_calls = any("len(calls)" in text(each) for each in cells)
    with kernel(folder) as run:
        for each in cells[: max(i for i, each in enumerate(cells) if each in checks) + 1]:
            # The grader's coach calls nothing, which only a function that counts its calls can tell.
            errors = [run("" if counts_calls and text(each).startswith("coach.check") else text(each))]
            if each in checks:
                name = each["metadata"]["nbgrader"]["grade_id"]
                if lesson != "homework":  # A visible check carries no marks.
                    errors.append(run(VERIFY.format(lesson, name), silent=True))
                passed |= set() if errors[-1] else {name}
            raised |= any(
                error not in (None, *(("AssertionError", "NotYet") if each in checks else ())) for error in errors
            )
    return passed, raised


def test_no_mark_is_lower_than_a_kernels_or_higher_without_damage(tmp_path):
    for folder in ("source", "release", "reference_solutions"):
        shutil.copytree(BANK / folder, tmp_path / folder)
    shutil.copy(BANK / CONFIG, tmp_path)
    course = CourseDir(tmp_path)
    (tmp_path / "source" / "homework").mkdir()
    (tmp_path / "source" / "homework" / "homework.ipynb").write_text(json.dumps(homework()))
    course.mlbank("release", "homework")
    (tmp_path / ".mlbank" / "secret").write_text(SEED)
    drafts = {f"s{number}": draft(number) for number in range(COUNT)}
    for student, (lesson, each) in drafts.items():
        saved = copy.deepcopy(each.notebook)
        if not each.tidy and each.luck.random() < 0.15:
            saved, each.rearranged = unlabelled(saved), True
        course.hand_in(student, saved, lesson)
    course.mlbank("grade")
    marks = course.marks(expect=None)

    def oracle(student):
        return in_a_kernel(tmp_path / "kernels" / student, drafts[student][0], drafts[student][1].notebook)

    seen, faults = Counter(), []
    with ThreadPoolExecutor(2) as pool:
        for student, (passed, raised) in zip(drafts, pool.map(oracle, drafts), strict=True):
            lesson, each = drafts[student]
            damaged = raised or each.rearranged
            seen["damaged notebooks" if damaged else "undamaged notebooks"] += 1
            for name, row in marks[student].items():
                if lesson in LESSONS and name not in simulator(lesson).questions:  # A person marks it.
                    continue
                helpers = {q.name for q in simulator(lesson).questions[name].helpers()} if lesson in LESSONS else set()
                # One mistake costs once: where a helper is wrong or loosely typed, the reference may stand in.
                may_gain = damaged or helpers - passed or helpers & each.loose
                ours = row["status"] == "correct"
                seen["kernel passes" if name in passed else "may gain" if may_gain else "must fail", ours] += 1
                if (name in passed and not ours) or (ours and name not in passed and not may_gain):
                    faults.append((student, lesson, name, row["status"], text(cell(each.notebook, f"{name}_answer"))))
    print(dict(seen))
    assert faults == []
    assert min(seen["kernel passes", True], seen["must fail", False], seen["may gain", True]) >= COUNT / 20
