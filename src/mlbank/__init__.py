"""Auto-graded machine-learning exercises on nbgrader.

hand-in -> intake -> repair -> run (confined) -> judge (trusted) -> gradebook -> feedback, report, export
"""

from typing import Any

STUDENT_ID = "student_id"  # the variable in which a student types their id


class Problem(Exception):
    """Something a person must put right. The message says what happened, to which file, and what to do."""


class WrongCall(Problem):
    """The command itself was wrong."""


def verify(assignment: str, question: str, namespace: dict[str, Any]) -> None:
    """A hidden test, as its author runs it in Jupyter: raises AssertionError unless the answer is right."""
    from mlbank.judge.trusted import verify_here

    verify_here(assignment, question, namespace)
