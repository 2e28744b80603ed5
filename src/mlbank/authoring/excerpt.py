"""Some of a lesson's questions, with all that they need: other questions, given code and the text that teaches them."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from mlbank import STUDENT_ID
from mlbank.course.code import statements_of
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.exercise import AnyQuestion

# A comment in fenced code looks like a heading, so the fences are matched too, and passed over.
HEADING = re.compile(r"^```.*?^```|^(#{1,6}) [^\n]*", re.MULTILINE | re.DOTALL)
Questions = Mapping[str, AnyQuestion]


def headings(text: str) -> list[re.Match[str]]:
    return [match for match in HEADING.finditer(text) if match[1]]


def bound(cell: Cell) -> set[str]:
    statements = statements_of(cell.source) if cell.kind == "code" else ()
    return {name for statement in statements if statement.kind != "import" for name in statement.names.binds}


def _free(cell: Cell) -> set[str]:
    """The names that a cell takes from earlier ones."""
    free: set[str] = set()
    for statement in reversed(statements_of(cell.source) if cell.kind == "code" else ()):
        free = (free - statement.assigned) | statement.names.reads
    return free


def with_needs(lesson: Lesson, questions: Questions, chosen: Collection[str]) -> set[str]:
    needed = list(chosen)
    for name in needed:
        needed += sorted(set(_needs(lesson, questions, name)).intersection(lesson.questions).difference(needed))
    return set(needed)


def _needs(lesson: Lesson, questions: Questions, name: str) -> Iterator[str]:
    yield from lesson.metadata.get("mlbank", {}).get("needs", {}).get(name, ())
    if name in questions:  # Work on paper needs no function, although its reference may call one.
        yield from (each.name for each in questions[name].uses if each.kind == questions[name].kind)
    own = lesson.answer_slot.get(name)
    reads = _free(lesson.questions[name]) | (set() if own is None else _free(lesson.cells[own]))
    for other, slot in lesson.answer_slot.items():
        if slot == own or (slot < (own or 0) and reads & bound(lesson.cells[slot])):
            yield other


def excerpt(lesson: Lesson, questions: Questions, chosen: set[str]) -> list[Cell]:
    """The lesson as far as the last chosen question, less the others and the code that rests on their answers."""
    if chosen == lesson.questions.keys():
        return list(lesson.cells)
    end = max(slot for slot, cell in enumerate(lesson.cells) if cell.grade_id in chosen) + 1
    cells = dict(enumerate(lesson.cells[:end]))
    for slot in _left_out(lesson, questions, chosen) & cells.keys():
        cell = cells.pop(slot)
        if cell.role in ("answer", "manual") and slot - 1 in cells:
            cells[slot - 1] = _before_prompt(cells[slot - 1])
        if cell.grade_id in lesson.questions and slot + 1 in cells and slot + 2 not in lesson.answer_slot.values():
            cells[slot + 1] = _after_remark(cells[slot + 1])
    lost: set[str] = set()
    for slot, cell in enumerate(lesson.cells[:end]):
        if cell.role in ("picture", "free") and lost & _free(cell):
            del cells[slot]
        lost = lost - bound(cell) if slot in cells else lost | bound(cell)
    return _without_empty_sections([cell for cell in cells.values() if cell.source.strip() or cell.grade_id])


def _left_out(lesson: Lesson, questions: Questions, chosen: set[str]) -> set[int]:
    others = lesson.questions.keys() - chosen
    slots = {slot for slot, cell in enumerate(lesson.cells) if cell.grade_id in others}
    slots |= {slot for name, slot in lesson.answer_slot.items() if name in others}
    makers = {name: q.spelled(q.own) for name, q in questions.items() if q.own}
    unused = set(makers.values()) - {maker for name, maker in makers.items() if name in chosen}
    unused |= {STUDENT_ID} if makers and chosen.isdisjoint(makers) else set()
    return slots | {slot for slot, cell in enumerate(lesson.cells) if bound(cell) and bound(cell) <= unused}


def _before_prompt(cell: Cell) -> Cell:
    """A prompt runs from the last heading of the cell above its answer."""
    found = headings(cell.source)
    return (
        replace(cell, source=cell.source[: found[-1].start() if found else 0].rstrip()) if cell.role == "text" else cell
    )


def _after_remark(cell: Cell) -> Cell:
    """Text that follows a question with no new heading is about that question."""
    found = headings(cell.source)
    return replace(cell, source=cell.source[found[0].start() :] if found else "") if cell.role == "text" else cell


def _without_empty_sections(cells: list[Cell]) -> list[Cell]:
    kept: list[Cell] = []
    for cell in reversed(cells):
        found = headings(cell.source) if cell.role == "text" else []
        following = HEADING.match(kept[-1].source) if kept and kept[-1].role == "text" else None
        ends_in_heading = found and not cell.source[found[-1].end() :].strip()
        if ends_in_heading and following and following[1] and len(following[1]) <= len(found[-1][1]):
            cell = replace(cell, source=cell.source[: found[-1].start()].rstrip())
        kept += [cell] if cell.source or cell.grade_id else []
    return kept[::-1]
