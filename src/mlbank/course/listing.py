"""What a course offers, in teaching order."""

from typing import Any, NamedTuple

from mlbank import Problem
from mlbank.course import notebook
from mlbank.course.folders import Course

UNORDERED = 10**6


class Listing(NamedTuple):
    order: float
    name: str
    points: float
    minutes: int | None
    part: str
    teaches: str
    level: str
    after: list[str]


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
        level, after = facts.get("level", ""), facts.get("after", [])
        found.append(Listing(order, name, points, facts.get("minutes"), part, teaches, level, after))
    return sorted(found, key=lambda listing: listing[:2])
