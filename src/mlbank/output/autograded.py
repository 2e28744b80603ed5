"""The graded notebook that staff and Formgrader open."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from mlbank.course.lesson import Lesson
from mlbank.course.settings import MB
from mlbank.course.verdicts import Graded, Verdict
from mlbank.judge.reading import Reading
from mlbank.repair.work import Work, WorkCell
from mlbank.run.watch import Stopped

COMPANION = re.compile(r"([^./]+/){0,3}[^/]+\.(png|jpe?g|gif|py)", re.IGNORECASE)
IMAGES = ("image/png", "image/jpeg")
# Formgrader renders a student's Markdown. A space after any of these leaves it as text: a tag, a link or picture
# that is neither attached nor beside the notebook, and MathJax's own link.
ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|\](?=:|\((?!attachment:|\w[\w./-]*\)))|\\(?=href|require|unicode|style)")


def render(work: Work, graded: Graded, readings: Sequence[Reading]) -> bytes:
    lesson = work.lesson
    cells = [cell for each in work.mended for cell in (_cell(work, each, graded, readings), *_rubric(work, each))]
    cells = [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells)]
    metadata = {name: lesson.metadata[name] for name in ("kernelspec", "language_info") if name in lesson.metadata}
    return msgspec.json.encode({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def model_notebook(lesson: Lesson) -> bytes:
    """The source notebook's code, for another notebook of the assignment to run."""
    blank: dict[str, Any] = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    cells = [blank | {"source": lesson.full(cell).source} for cell in lesson.cells if cell.kind == "code"]
    return msgspec.json.encode({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def companions(files: dict[str, bytes]) -> dict[str, bytes]:
    """The small files beside the notebook: pictures that it shows, and modules that a marker may want to read."""
    return {name: data for name, data in files.items() if len(data) <= MB and COMPANION.fullmatch(name)}


def _cell(work: Work, each: WorkCell, graded: Graded, readings: Sequence[Reading]) -> dict[str, Any]:
    original = None if each.slot is None else work.lesson.full(work.lesson.cells[each.slot])
    kind = each.cell.kind if each.cell.kind in ("code", "markdown") else "raw"
    if original and original.grade_id and kind == "raw":  # nbgrader knows only the other two
        kind = original.kind
    # Metadata is always the lesson's, since Formgrader trusts it.
    cell: dict[str, Any] = {"cell_type": kind, "source": each.cell.source, "metadata": {}}
    if original:
        cell |= {"metadata": original.metadata} | ({"source": original.source} if each.is_check else {})
    if kind == "code":
        verdict = graded.verdicts.get(original.grade_id) if original and original.role == "test" else None
        return cell | {"execution_count": None, "outputs": _outputs(each, readings, verdict)}
    if each.by_student:
        cell |= {"cell_type": "markdown", "source": ACTIVE.sub(r"\g<0> ", cell["source"])}
    pictures = {
        str(name): {kind: data for kind, data in bundle.items() if kind in IMAGES and _is_base64(data)}
        for name, bundle in each.cell.attachments.items()
        if isinstance(bundle, dict) and name.isprintable()
    }
    return cell | ({"attachments": {name: bundle for name, bundle in pictures.items() if bundle}} if pictures else {})


def _rubric(work: Work, each: WorkCell) -> list[dict[str, Any]]:
    """For the marker, below the answer."""
    question = "" if each.slot is None else work.lesson.cells[each.slot].grade_id
    items = work.lesson.rubrics.get(question, {}).values()
    lines = "".join(f"\n- `{item.name}` ({item.points:g}): {item.text}" for item in items)
    text = f"**Rubric**, for `mlbank mark STUDENT ASSIGNMENT {question} --rubric ITEM,ITEM`:\n{lines}"
    return [{"cell_type": "markdown", "metadata": {}, "source": text}] if items else []


def _is_base64(data: Any) -> bool:
    return isinstance(data, str) and bool(re.fullmatch(r"[\w+/=\s]*", data, re.ASCII))


def _outputs(each: WorkCell, readings: Sequence[Reading], verdict: Verdict | None) -> list[dict[str, Any]]:
    """What the cell gave in the first reading, unless it failed there and was run again in the second."""
    text, images = [], []
    runs = [reading for reading in readings if each in reading.results]
    mended = runs[1:] and any(runs[0].failures(each))
    for _turn, result in runs[-1 if mended else 0].results[each] if runs else ():
        if isinstance(result, Stopped):
            text.append(f"Stopped: {result.why}\n")
        else:
            text += [result.text, f"{result.error}: {result.message}\n" if result.error else ""]
            images += result.images
    if verdict:
        text.append(f"{verdict.status}. {verdict.message} {verdict.detail}".strip() + "\n")
    outputs: list[dict[str, Any]] = [{"output_type": "stream", "name": "stdout", "text": "".join(text)}]
    return (outputs if any(text) else []) + [
        {"output_type": "display_data", "metadata": {}, "data": {"image/png": base64.b64encode(image).decode()}}
        for image in images
    ]
