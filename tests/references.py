"""A lesson's reference module, as the tests of its numbers see it."""

from types import SimpleNamespace

from mlbank.course.folders import BANK, Course
from mlbank.judge.trusted import open_exercise


def reference(name):
    """The module's names, with `cases(question)` for hidden inputs and `own(question, id)` for own numbers."""
    exercise = open_exercise(Course(BANK), name, "tests")
    return SimpleNamespace(
        **exercise.namespace
        | {
            "cases": lambda question: exercise.key(question).cases,
            "answer": lambda question: exercise.key(question).expected[0],
            "own": lambda question, student_id: exercise.key(question, student_id).cases[0],
        }
    )
