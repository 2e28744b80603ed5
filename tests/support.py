"""Driving a course as its users do."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import pytest
from damage import saved

from mlbank.course.assignment import signatures
from mlbank.course.folders import BANK, CONFIG, Course
from mlbank.demo.simulate import Simulator, hand_in
from mlbank.gradebook.tables import prepare
from mlbank.grading.trial import record_of
from mlbank.intake.files import HandIn
from mlbank.run.confine import obstacle

LESSONS = ["slack", "gradient_ascent", "normal_equation"]
BIN = Path(sys.executable).parent
ENV = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
NOT_CLIPPED = "def slack(X, y, theta, theta0):\n    return 1 - scores(X, y, theta, theta0)"

needs_confinement = pytest.mark.skipif(bool(obstacle()), reason=f"no confinement: {obstacle()}")


def run(*command, cwd, expect=0, **options):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, **{"env": ENV} | options)
    assert expect is None or done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr or Path(command[0]).name != "mlbank", done.stderr
    return done


@cache
def simulator(name):
    return Simulator(Course(BANK), name)


@cache
def assignment(name):
    prepared = prepare(Course(BANK), name, "tests", signatures(Course(BANK)))
    return replace(prepared, settings=msgspec.structs.replace(prepared.settings, seconds=2, confine=not obstacle()))


def solved(name="slack", student="s001", **answers):
    """A right notebook, but for `answers`: a cell's code, a function of the module, or None for a blank."""
    return simulator(name).notebook(student, answers)


def marks_for(name, /, **answers):
    """{question: its mark}, for the hand-in that `solved` makes."""
    record = record_of(assignment(name), HandIn("s001", {"a.ipynb": saved(solved(name, **answers))}))
    return {mark.question: mark for mark in record.marks}


def _with_values(name, values):
    return marks_for(name, **{question: f"{question} = {value}" for question, value in values.items()})


def scores_for(name, /, **values):
    """The points that each of these values earns, in a hand-in that is otherwise right. A string is Python's text."""
    marks = _with_values(name, values)
    return [marks[question].score for question in values]


def points_lost(name, /, **values):
    """The points that each question loses in such a hand-in."""
    marks = _with_values(name, values)
    return {question: mark.max_score - mark.score for question, mark in marks.items() if mark.score < mark.max_score}


class CourseDir:
    def __init__(self, root):
        self.root = Path(root)
        if obstacle():  # the tests' hand-ins are the project's own code
            self.configure("c.MLBank.confine = False")

    def mlbank(self, *args, **options):
        return run(BIN / "mlbank", *args, cwd=self.root, **options)

    def nbgrader(self, *args, **options):
        return run(BIN / "nbgrader", *args, cwd=self.root, **options)

    def configure(self, *lines):
        with (self.root / CONFIG).open("a") as config:
            config.write("\n".join(["", *lines, ""]))

    def hand_in(self, student, notebook, name="slack"):
        hand_in(Course(self.root), student, name, notebook)
        return self.root / "submitted" / student / name

    def marks(self, *names, expect=0):
        """{student: {question: its row of the JSON export}}"""
        marks = {}
        for row in json.loads(self.mlbank("export", *names, "--format", "json", expect=expect).stdout):
            marks.setdefault(row["student"], {})[row["question"]] = row
        return marks

    def page(self, student, name="slack", notebook=None):
        return (self.root / "feedback" / student / name / f"{notebook or name}.html").read_text()
