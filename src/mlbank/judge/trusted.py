"""Judging an author's own code in this process, with no confinement: hidden tests in Jupyter, and proofs."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mlbank.course.folders import Course
from mlbank.course.notebook import read_cells
from mlbank.exercise import STUDENT_ID, AnyQuestion, Function, hint
from mlbank.judge.diagnose import diagnose
from mlbank.judge.key import Exercise, Key
from mlbank.run.values import Outcome, call, plain

MARGIN = 100  # a function's mistakes must fail even with the tolerance this much wider


def open_exercise(course: Course, name: str, secret: str) -> Exercise:
    own = course.folder("source", name) / f"{name}.ipynb"
    copies = (course.folder("source", assignment) / own.name for assignment in course.assignments())
    cells = read_cells(own if own.exists() else next(filter(Path.exists, copies), own))
    module = course.reference(name)
    given = [cell.source for cell in cells if cell.role == "given"]
    return Exercise(course.show(module), module.read_text(encoding="utf-8-sig"), given, secret)


def answer_in(namespace: dict[str, Any], exercise: Exercise, name: str) -> tuple[Key, list[Outcome]]:
    key = exercise.key(name, namespace.get(STUDENT_ID))
    if key.question.kind != "function":
        return key, [Outcome(plain(namespace[name]))]
    cases = [[namespace[a.__name__] if callable(a) else a for a in case] for case in key.cases]
    return key, [call(namespace[name], case) for case in cases]


@cache
def _exercise_at(folder: Path, name: str, _modified: int) -> Exercise:
    course = Course.find(folder)
    return open_exercise(course, name, course.secret(keep=False))


def verify_here(assignment: str, question: str, namespace: dict[str, Any]) -> None:
    modified = Course.find(Path.cwd()).reference(assignment).stat().st_mtime_ns
    key, outcomes = answer_in(namespace, _exercise_at(Path.cwd(), assignment, modified), question)
    if not key.passes(outcomes):
        raise AssertionError(f"{question}: {diagnose(key, outcomes).message}")


def flaws(exercise: Exercise, secrets: Sequence[str]) -> Iterator[str]:
    """Whatever is unsound in a reference module, for each of `secrets` as the secret or as a typed id."""
    for name, question in exercise.questions.items():
        found = list(_static_flaws(exercise, question))
        if question.inputs:
            keys = [Key(question, exercise.cases(question, secret)) for secret in secrets]
        else:
            keys = [exercise.key(name, secret) for secret in (secrets if question.own else secrets[:1])]
        found += (flaw for key in keys for flaw in _wrong_marks(key))
        confusions = [_confusions(key) for key in keys]
        for mistake in question.mistakes:
            # Two mistakes may meet on somebody's own numbers, who then gets both hints, but not on everybody's.
            told = [each[mistake] for each in confusions if mistake in each]
            if told and (not question.own or len(told) == len(keys)):
                found.append(
                    f"the mistake {mistake.__name__} gets the hint of {told[0]}; tell them apart, or merge them"
                )
        yield from (f"{exercise.path}: {name}: {flaw}" for flaw in dict.fromkeys(found))


def _static_flaws(exercise: Exercise, question: AnyQuestion) -> Iterator[str]:
    key = exercise.key(question.name, "check")
    for function in (*question.mistakes, *question.requirements):
        if not hint(function):
            yield f"{function.__name__} has no docstring, so it has no hint"
    if question.kind == "function":
        if not question.alternatives:
            yield f"no other correct method is listed; add one with @{question.name}.alternative"
        if {repr(case) for case in key.cases} & {repr(case) for case in key.examples.cases}:
            yield "an example is also a hidden input, so feedback would show a case that carries marks"


def _wrong_marks(key: Key) -> Iterator[str]:
    question = key.question
    for right in (question.reference, *question.alternatives):
        if not key.passes(key.run(right)):
            yield f"the correct method {right.__name__} does not pass"
    for mistake, outcomes in key.slips:
        if key.passes(outcomes, widen=MARGIN if question.kind == "function" else 1):
            yield f"the mistake {mistake.__name__} passes, or nearly; add an input that tells it apart"


def _confusions(key: Key) -> dict[Function, str | None]:
    told = {mistake: diagnose(key, outcomes).mistake for mistake, outcomes in key.slips if not key.passes(outcomes)}
    return {mistake: label for mistake, label in told.items() if label != key.question.label(mistake)}
