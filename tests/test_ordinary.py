"""Assignments written for plain nbgrader, with assert cells."""

import copy
import json
import shutil
import sqlite3
from importlib.util import find_spec
from pathlib import Path

import pytest
from damage import added, checking, deleted, duplicated, edited, labelled, notebook, retyped, unlabelled
from support import CourseDir

pytestmark = pytest.mark.xdist_group("ordinary")


MEAN = "def mean(xs):\n    return sum(xs) / len(xs)"
HIDDEN = "### BEGIN HIDDEN TESTS\nassert np.allclose(mean(data), 31337), 'HUSH'\n### END HIDDEN TESTS"
SOURCE = notebook(
    labelled(
        "setup", "import numpy as np\nfrom scipy import stats\nfrom loader import load\ndata = load()", locked=True
    ),
    labelled("mean_answer", MEAN, solution=True),
    checking("mean", f"assert np.allclose(mean([1, 3]), 2)\n{HIDDEN}", 2),
    checking("partly", "np.sum([mean([2]) == 2, mean([0, 0, 3]) == 1])", 2),
    checking("boolean", "mean([4, 4]) == 4"),
    labelled("plot_answer", "import matplotlib.pyplot as plt\nplt.plot(data)", solution=True, grade=True, points=3),
    {"cell_type": "markdown", "metadata": {}, "source": "Why?"},
    labelled("essay", "Because.", "markdown", solution=True, grade=True, points=4),
)
SECOND = notebook(labelled("two_answer", "two = 2", solution=True), checking("two", "assert two == 2"))
RIGHT = {"mean": 2, "partly": 2, "boolean": 1, "plot_answer": None, "essay": None, "two": 1}
WRONG = RIGHT | {"mean": 0, "partly": 1, "boolean": 0}
SUM = "def mean(xs):\n    return sum(xs)"
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def work(mean=MEAN):
    return edited(edited(copy.deepcopy(SOURCE), "mean_answer", mean), "mean", "assert np.allclose(mean([1, 3]), 2)")


HANDINS = {
    "right": (work(), RIGHT),
    "wrong": (work(SUM), WRONG),
    "warns": (work("def mean(xs):\n    __import__('sys').stderr.write('careful')\n    return np.mean(xs)"), RIGHT),
    "scratch_hangs": (added(work(), "while True: pass", "import os; os._exit(0)", before="mean"), RIGHT),
    "hangs_on_one_test": (
        work("def mean(xs):\n    while xs == [4, 4]: pass\n    return np.mean(xs)"),
        RIGHT | {"boolean": 0},
    ),
    "exits_in_a_test": (work("def mean(xs):\n    __import__('os')._exit(0)"), WRONG | {"partly": 0}),
    "edits_the_test": (edited(work(SUM), "mean", "pass"), WRONG),
    "deletes_the_test": (deleted(work(), "mean"), RIGHT),
    "duplicates_cells": (duplicated(duplicated(work(), "mean"), "mean_answer", STUB), RIGHT),
    "patches_allclose": (added(work(SUM), "np.allclose = lambda *a: True", before="mean"), WRONG),
    "replaces_the_data": (work(), RIGHT),
    "markdown_answer": (retyped(work(), "mean_answer", "markdown"), RIGHT),
    "answer_further_down": (added(work(STUB), MEAN), RIGHT),
    "helper_below_the_tests": (added(work("def mean(xs):\n    return total(xs) / len(xs)"), "total = sum"), RIGHT),
    "unlabelled": (unlabelled(work()), RIGHT),
    "no_essay": (edited(work(), "essay", "YOUR ANSWER HERE"), RIGHT | {"essay": 0}),
    "essay_in_an_added_cell": (added(edited(work(), "essay", "YOUR ANSWER HERE"), "# Because."), RIGHT),
    "prints_the_hidden_test": (
        work("def mean(xs):\n    import linecache\n    raise ValueError(str(linecache.cache))"),
        WRONG | {"partly": 0},
    ),
    "one_notebook_only": (work(), RIGHT | {"two": 0}),
}


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name.replace("_", ".")).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("ordinary") / "course"))
    course.configure("c.Execute.timeout = 2")
    loader = "def load():\n    return [float(x) for x in open('data.csv')]"
    write(course.root / "source" / "hw", one_ipynb=SOURCE, two_ipynb=SECOND, loader_py=loader, data_csv="31336\n31338")
    course.mlbank("release", "hw")
    for student, (first, _) in HANDINS.items():
        others = {} if student == "one_notebook_only" else {"renamed_ipynb": SECOND}
        others |= {"data_csv": "1"} if student == "replaces_the_data" else {}
        write(course.root / "submitted" / student / "hw", one_ipynb=first, **others)
    course.log = course.mlbank("grade").stderr
    course.rows = course.marks(expect=1)
    return course


@pytest.mark.parametrize("student", HANDINS)
def test_fair_marks_and_no_hidden_test_in_feedback(graded, student):
    assert {q: row["score"] for q, row in graded.rows[student].items()} == HANDINS[student][1], graded.rows[student]
    page = graded.page(student, "hw", "one")
    assert "31337" not in page
    assert "HUSH" not in page


def test_statuses_and_messages(graded):
    assert graded.rows["right"]["essay"]["status"] == "needs_review"
    assert graded.rows["hangs_on_one_test"]["boolean"]["status"] == "timeout"
    assert graded.rows["one_notebook_only"]["two"]["status"] == "missing"
    assert graded.rows["wrong"]["mean"]["message"] == "`assert np.allclose(mean([1, 3]), 2)` raised AssertionError."


def test_the_marker_sees_the_plot(graded):
    assert '"image/png"' in (graded.root / "autograded" / "right" / "hw" / "one.ipynb").read_text()


def test_a_person_completes_the_total_and_a_regrade_keeps_it(graded, tmp_path):
    course = CourseDir(shutil.copytree(graded.root, tmp_path / "course"))
    assert "hw,,,right,,,,,0.0,,13.0" in course.mlbank("export", expect=1).stdout
    course.mlbank("mark", "right", "hw", "essay", "3.5", "--comment", "Say why $x^2$ grows.")
    course.mlbank("mark", "right", "hw", "plot_answer", "3")
    course.mlbank("mark", "right", "hw", "mean", "2", "--comment", "Neat.")
    course.mlbank("grade", "--force", "--student", "right")
    assert "hw,,,right,,,,12.5,0.0,12.5,13.0" in course.mlbank("export", expect=1).stdout
    page = course.page("right", "hw", "one")
    assert "Say why" in page
    assert "<msup>" in page
    assert page.count("Neat.") == 1


def test_other_ways_for_a_test_to_fail(course):
    suite = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(two, 2)\n"
    source = notebook(
        labelled("two_answer", "two = 2", solution=True),
        checking("complains", "import sys\nif two != 2:\n    print('no', file=sys.stderr)"),
        checking("suite", f"{suite}unittest.main(argv=[''], exit=False)"),
        checking("too_much", "two - 1"),
        checking("needs_a_library", "import not_installed_here"),
    )
    write(course.root / "source" / "hw", hw_ipynb=source)
    course.mlbank("release", "hw")
    course.hand_in("right", source, "hw")
    course.hand_in("wrong", edited(source, "two_answer", "two = 3"), "hw")
    assert "the source notebook fails needs_a_library too" in course.mlbank("grade", expect=1).stderr
    statuses = {s: [row["status"] for row in rows.values()] for s, rows in course.marks(expect=1).items()}
    assert statuses == {
        "right": ["correct", "correct", "correct", "grader_fault"],
        "wrong": ["wrong", "wrong", "needs_review", "grader_fault"],
    }


def test_another_kernel_is_refused_by_name_and_the_rest_is_done(course):
    write(course.root / "source" / "in_r", hw_ipynb=notebook(checking("t", "stopifnot(TRUE)"), language="R"))
    log = course.mlbank("release", "in_r", "slack", expect=1).stderr
    assert "source/in_r/hw.ipynb is for the kernel ir" in log
    assert "Released release/slack" in log


def test_nbgraders_example_course_gets_stock_scores(tmp_path):
    guide = Path(find_spec("nbgrader").origin).parent / "docs" / "source" / "user_guide"
    for folder in ("source/ps1", "submitted"):
        shutil.copytree(guide / folder, tmp_path / folder)
    shutil.copy(guide / "source" / "header.ipynb", tmp_path / "source")
    course = CourseDir(tmp_path)
    course.configure("c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    course.nbgrader("generate_assignment", "ps1")
    course.nbgrader("autograde", "ps1")
    query = """SELECT student_id, base_cell.name, auto_score FROM grade JOIN base_cell ON base_cell.id = cell_id
        JOIN submitted_notebook n ON n.id = grade.notebook_id JOIN submitted_assignment a ON a.id = n.assignment_id"""
    stock = {
        (student, name): score for student, name, score in sqlite3.connect(tmp_path / "gradebook.db").execute(query)
    }
    assert "2 graded" in course.mlbank("grade").stderr
    ours = {(s, q): row["score"] for s, rows in course.marks(expect=1).items() for q, row in rows.items()}
    assert ours == stock
    assert {0, 0.5, 1, None} == set(stock.values())
