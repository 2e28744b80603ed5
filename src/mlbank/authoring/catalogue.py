"""Writes docs/catalogue.md."""

import sys
from pathlib import Path

from mlbank.course.folders import BANK, Course
from mlbank.course.listing import listings


def page(course: Course) -> str:
    """docs/catalogue.md"""
    lines = [
        "# Catalogue",
        "",
        "The assignments in teaching order. Each name opens the notebook that students get. The minutes are estimates.",
        "[A twelve-week plan](plan.md) makes homeworks of them.",
    ]
    part = None
    for item in listings(course):
        if item.part != part:
            part = item.part
            lines += [
                "",
                f"## {part}",
                "",
                "| assignment | teaches | level | after | minutes | points |",
                "| --- | --- | --- | --- | ---: | ---: |",
            ]
        link = f"[`{item.name}`](../release/{item.name}/{item.name}.ipynb)"
        after = ", ".join(f"`{name}`" for name in item.after)
        lines.append(f"| {link} | {item.teaches} | {item.level} | {after} | {item.minutes} | {item.points:g} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(Course(BANK)), encoding="utf-8")
