"""Writing an exercise into a course, as its author would."""

import copy
import json
from textwrap import dedent

from mlbank.course.notebook import COACH

KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}


def cell(source, grade_id=None, kind="code", **flags):
    usual = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    metadata = {"nbgrader": usual | {"grade_id": grade_id} | flags} if grade_id else {}
    outputs = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "source": dedent(source).strip(), "metadata": metadata} | outputs


def given(source, grade_id="given"):
    return cell(source, grade_id, locked=True)


def answer(name, source):
    return cell(f"### BEGIN SOLUTION\n{dedent(source).strip()}\n### END SOLUTION", f"{name}_answer", solution=True)


def hidden(name, source, points=4, visible=""):
    text = f"{visible}\n### BEGIN HIDDEN TESTS\n{dedent(source).strip()}\n### END HIDDEN TESTS"
    return cell(text, name, grade=True, locked=True, points=points)


def verified(exercise, name, also="", **options):
    return hidden(name, f'from mlbank import verify\nverify("{exercise}", "{name}", globals())\n{also}', **options)


def asked(exercise, models):
    """An answer cell and a test of 4 points for each of {question: its model answer}."""
    return [each for name, code in models.items() for each in (answer(name, code), verified(exercise, name))]


def write(course, name, cells, module=None):
    folder = course.root / "source" / name
    folder.mkdir(parents=True, exist_ok=True)
    cells = [cell(f"# {name}", kind="markdown"), *cells]
    cells = [each | {"id": f"{name}-{number}"} for number, each in enumerate(cells)]
    document = {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 5}
    (folder / f"{name}.ipynb").write_text(json.dumps(document))
    if module:
        (course.root / "reference_solutions").mkdir(exist_ok=True)
        (course.root / "reference_solutions" / f"{name}.py").write_text(dedent(module))


def filled(course, name, **answers):
    """The release with the model answers, but for `answers`, which are by question."""
    released, source = (
        json.loads((course.root / s / name / f"{name}.ipynb").read_text()) for s in ("release", "source")
    )
    notebook, answers = copy.deepcopy(released), dict(answers)
    cells = [each for each in notebook["cells"] if COACH not in each["metadata"]]
    for each, model in zip(cells, source["cells"], strict=True):
        flags = each["metadata"].get("nbgrader", {})
        if flags.get("solution"):
            question = flags["grade_id"].removesuffix("_answer")
            each["source"] = dedent(answers.pop(question)).strip() if question in answers else model["source"]
    assert not answers, f"no answer cell for {answers}"
    return notebook
