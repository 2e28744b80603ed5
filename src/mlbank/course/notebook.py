"""Notebook JSON as a list of cells. nbformat would do, but takes over a second to import."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from mlbank import Problem

COACH = "mlbank_coach"  # the key in the metadata of the coach's cells
COACH_LINE = re.compile(rf"^(# @title .*\n)?\w+ = \(lambda {COACH}: .*\n?|^\w*coach\.summary\(\)\Z", re.MULTILINE)
Role = Literal["text", "given", "picture", "free", "answer", "manual", "task", "test"]


@dataclass
class Cell:
    kind: str  # code, markdown or raw
    source: str
    metadata: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    attachments: dict[str, Any] = field(default_factory=dict)
    is_coach: bool = False

    def __post_init__(self) -> None:
        """No mark depends on the coach, so its code is dropped as a notebook is read, edited or not."""
        if COACH in self.metadata or self.id.startswith(COACH):
            self.source, self.is_coach = "", True
        elif "coach" in self.source:
            self.source, found = COACH_LINE.subn("", self.source)
            self.is_coach = bool(found) and not self.source.strip()

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return _mapping(self.metadata.get("nbgrader"))

    @cached_property
    def grade_id(self) -> str:
        return _text(self.nbgrader.get("grade_id"))

    @cached_property
    def points(self) -> float:
        return float(self.nbgrader.get("points", 0))

    @cached_property
    def role(self) -> Role:
        flags = self.nbgrader
        if flags.get("task"):
            return "task"
        if flags.get("solution"):
            return "manual" if flags.get("grade") else "answer"
        if flags.get("grade"):
            return "test" if self.kind == "code" else "task"
        if self.kind != "code":
            return "text"
        if "skip-execution" in self.metadata.get("tags", ()):
            return "picture"
        return "given" if flags.get("locked") else "free"


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    text = "".join([part for part in value if type(part) is str]) if isinstance(value, list) else value
    if not isinstance(text, str):
        return ""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")


def parse(data: bytes) -> tuple[list[Cell], dict[str, Any]]:
    """The cells and metadata of a notebook, however loosely it follows the format."""
    try:
        document = _mapping(json.loads(data))
    except (ValueError, RecursionError) as error:
        raise Problem(why_unreadable(data, error)) from error
    cells = document.get("cells")
    if isinstance(sheets := document.get("worksheets"), list) and sheets:  # nbformat 3
        cells = _mapping(sheets[0]).get("cells")
    if not isinstance(cells, list):
        raise Problem("it is JSON, but not a notebook")
    return [
        Cell(
            _text(cell.get("cell_type")),
            "" if COACH in _mapping(cell.get("metadata")) else _text(cell.get("source", cell.get("input"))),
            metadata := _mapping(cell.get("metadata")),
            _text(cell.get("id", metadata.get("id"))),
            _mapping(cell.get("attachments")),
        )
        for cell in map(_mapping, cells)
    ], _mapping(document.get("metadata"))


def why_unreadable(data: bytes, error: Exception | None = None) -> str:
    start = data[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if not start:
        return "the file is empty"
    if start.startswith(b"%pdf"):
        return "it is a PDF export, not a notebook"
    if start.startswith((b"<!doctype", b"<html")):
        return "it is an HTML export, not a notebook"
    if b"\n<<<<<<< " in data or start.startswith(b"<<<<<<< "):
        return "it holds unresolved merge markers"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if error and start.startswith(b"{"):
        return f"its JSON is cut off or damaged ({error})"
    return "it is not a notebook"


def read(path: Path) -> tuple[list[Cell], dict[str, Any]]:
    try:
        return parse(path.read_bytes())
    except Problem as problem:
        raise Problem(f"{path}: {problem}") from problem


def read_cells(path: Path) -> list[Cell]:
    return read(path)[0]


def stamp(cells: list[Cell]) -> str:
    """The digest that the coach's cell bears, if the notebook has kept it."""
    return next(filter(None, (_text(cell.metadata.get(COACH)) for cell in cells)), "")
