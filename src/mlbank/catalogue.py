"""What a course offers, in teaching order."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from mlbank import Problem, notebook
from mlbank.course import BANK, Course

UNORDERED = 10**6


class Listing(NamedTuple):
    order: float
    name: str
    points: float
    minutes: int | None
    part: str
    teaches: str


def listings(course: Course) -> list[Listing]:
    found = []
    for name in course.assignments():
        points = 0.0
        facts: dict[str, Any] = {}
        for path in course.folder("source", name).glob("*.ipynb"):
            try:
                cells, metadata = notebook.read(path)
            except Problem:  # `check` and `release` say why
                continue
            points += sum(cell.points for cell in cells if cell.role in ("test", "manual", "task"))
            facts = metadata.get("mlbank", facts)
        order, part, teaches = facts.get("order", UNORDERED), facts.get("part", ""), facts.get("teaches", "")
        found.append(Listing(order, name, points, facts.get("minutes"), part, teaches))
    return sorted(found, key=lambda listing: listing[:2])


def page(course: Course) -> str:
    """docs/catalogue.md"""
    lines = ["# Catalogue", "", "The assignments in teaching order. Each name opens the notebook that students get."]
    part = None
    for item in listings(course):
        if item.part != part:
            part = item.part
            lines += [
                "",
                f"## {part}",
                "",
                "| assignment | teaches | minutes | points |",
                "| --- | --- | ---: | ---: |",
            ]
        link = f"[`{item.name}`](../release/{item.name}/{item.name}.ipynb)"
        lines.append(f"| {link} | {item.teaches} | {item.minutes} | {item.points:g} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(Course(BANK)), encoding="utf-8")
