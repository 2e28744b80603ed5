"""The rubric of a question that a person marks. Its author writes it in the model answer or the mark scheme."""

import re
from typing import NamedTuple

from mlbank import Problem, WrongCall

NONE = "none"  # what a marker says when no item applies
REGION = re.compile(r"BEGIN RUBRIC[^\n]*\n(.*?)(?:^[^\n]*(END RUBRIC)|\Z)", re.DOTALL | re.MULTILINE)
ITEM = re.compile(r"[-*#\s]*([\w-]+) \(([-+]?\d*\.?\d+)\): *(\S.*)")


class Item(NamedTuple):
    name: str
    points: float
    text: str


def read(source: str) -> dict[str, Item]:
    region = REGION.search(source)
    if not region:
        return {}
    if not region[2]:
        raise Problem("its rubric has no END RUBRIC")
    items: dict[str, Item] = {}
    for line in filter(lambda line: line.strip("# "), region[1].splitlines()):
        match = ITEM.fullmatch(line)
        if not match or match[1].casefold() in items or match[1].casefold() == NONE:
            raise Problem(f"a rubric's line is like `trend (2): Names the trend.`, with a name of its own: {line!r}")
        items[match[1].casefold()] = Item(match[1].casefold(), float(match[2]), match[3].strip())
    return items


def pick(items: dict[str, Item], named: str) -> list[Item]:
    """The items that a marker has named."""
    if not items:
        raise WrongCall("That question has no rubric. Give a score.")
    names = set(re.findall(r"[^\s,;]+", named.casefold()))
    if names != {NONE} and not (names and names <= items.keys()):
        choices = "; ".join(f"{item.name} ({item.points:g}): {item.text}" for item in items.values())
        raise WrongCall(f"{named!r} is not a list of the rubric's items. Say {NONE}, or choose from: {choices}")
    return [item for item in items.values() if item.name in names]


def score(items: dict[str, Item], picked: list[Item], points: float) -> float:
    """A rubric of deductions alone starts from full marks, and any other from nothing."""
    start = 0 if any(item.points > 0 for item in items.values()) else points
    return round(min(max(start + sum(item.points for item in picked), 0), points), 6)


def write_picks(picked: list[Item]) -> str:
    return ", ".join(f"{item.name} ({item.points})" for item in picked) or NONE


def read_picks(text: str) -> dict[str, float]:
    return {name: float(points) for name, points in re.findall(r"([\w-]+) \((\S+)\)", text)}
