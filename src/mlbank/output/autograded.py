"""The graded notebook that staff and Formgrader open."""

import base64
import re
from typing import Any

import msgspec

from mlbank.course.settings import MB
from mlbank.course.verdicts import Graded, Verdict
from mlbank.judge.execution import Trace
from mlbank.repair.mend import Piece, Work
from mlbank.run.watch import Stopped

COMPANION = re.compile(r"([^./]+/){0,3}[^/]+\.(png|jpe?g|gif|py)", re.IGNORECASE)
IMAGES = ("image/png", "image/jpeg")
# Formgrader renders a student's Markdown. A space after any of these leaves it as text: a tag, a link or picture
# that is neither attached nor beside the notebook, and MathJax's own link.
ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|\](?=:|\((?!attachment:|\w[\w./-]*\)))|\\(?=href|require|unicode|style)")


def render(work: Work, graded: Graded, trace: Trace) -> bytes:
    lesson = work.lesson
    cells = [_cell(work, piece, graded, trace) | {"id": f"cell-{i}"} for i, piece in enumerate(work.pieces)]
    metadata = {name: lesson.metadata[name] for name in ("kernelspec", "language_info") if name in lesson.metadata}
    return msgspec.json.encode({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def companions(files: dict[str, bytes]) -> dict[str, bytes]:
    """The small files beside the notebook: pictures that it shows, and modules that a marker may want to read."""
    return {name: data for name, data in files.items() if len(data) <= MB and COMPANION.fullmatch(name)}


def _cell(work: Work, piece: Piece, graded: Graded, trace: Trace) -> dict[str, Any]:
    original = None if piece.slot is None else work.lesson.full(work.lesson.cells[piece.slot])
    kind = piece.cell.kind if piece.cell.kind in ("code", "markdown") else "raw"
    if original and original.grade_id and kind == "raw":  # nbgrader knows only the other two
        kind = original.kind
    # Metadata is always the lesson's, since Formgrader trusts it.
    cell: dict[str, Any] = {"cell_type": kind, "source": piece.cell.source, "metadata": {}}
    if original:
        cell["metadata"] = original.metadata
    if kind == "code":
        verdict = graded.verdicts.get(original.grade_id) if original and original.role == "test" else None
        return cell | {"execution_count": None, "outputs": _outputs(piece, trace, verdict)}
    if piece.number:
        cell |= {"cell_type": "markdown", "source": ACTIVE.sub(r"\g<0> ", cell["source"])}
    pictures = {
        str(name): {kind: data for kind, data in bundle.items() if kind in IMAGES and _is_base64(data)}
        for name, bundle in piece.cell.attachments.items()
        if isinstance(bundle, dict) and name.isprintable()
    }
    return cell | ({"attachments": {name: bundle for name, bundle in pictures.items() if bundle}} if pictures else {})


def _is_base64(data: Any) -> bool:
    return isinstance(data, str) and bool(re.fullmatch(r"[\w+/=\s]*", data, re.ASCII))


def _outputs(piece: Piece, trace: Trace, verdict: Verdict | None) -> list[dict[str, Any]]:
    text, images = [f"SyntaxError: {piece.code.error}\n"] if piece.code.error else [], []
    for _statement, result in trace.results.get(piece, ()):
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
