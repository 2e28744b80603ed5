"""Lines a handed-in notebook up with its lesson, in a few small passes. Whatever was mended is noted."""

import re
from collections import defaultdict
from dataclasses import replace

from mlbank.course.code import statements_of
from mlbank.course.language import _
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.repair.work import LOCKED, OPEN, Work, WorkCell

MAX_REVIVED = 20_000  # characters of a text cell that are read as code; intake limits only the code cells
ALIKE = 0.6  # A cell that shares this much of its lines with a locked cell is an edited copy of it.


def line_up(lesson: Lesson, cells: list[Cell]) -> Work:
    handed_in = [WorkCell(cell, position) for position, cell in enumerate(cells, 1)]
    work = Work(lesson, handed_in, [_original(lesson, slot) for slot in range(len(lesson.cells))])
    for step in (identify_cells, put_back, keep_additions, choose_answers, find_answers, restore_lesson):
        step(work)
    return work


def _original(lesson: Lesson, slot: int) -> WorkCell:
    """A bank exercise's hidden test is the judge's to ask, so only the visible check is run."""
    cell = lesson.cells[slot]
    visible = statements_of(cell.source) if lesson.banked and cell.role == "test" else None
    return WorkCell(cell if cell.role in OPEN else lesson.full(cell), slot=slot, by_student=False, part=visible)


def _gist(source: str) -> str:
    return "".join(source.split())


def _lines(cell: Cell) -> set[str]:
    return {line.strip() for line in cell.source.splitlines()} - {""}


def identify_cells(work: Work) -> None:
    """Which of the lesson's cells is each one? Ask its metadata, then its text, then most of its lines."""
    cells = work.lesson.cells
    by_grade_id = {cell.grade_id: slot for slot, cell in enumerate(cells) if cell.grade_id}
    by_id = {cell.id: slot for slot, cell in enumerate(cells) if cell.id}
    for each in work.handed_in:
        each.slot = by_grade_id.get(each.cell.grade_id, by_id.get(each.cell.id))
    if not any(work.role(each) in OPEN for each in work.handed_in) and any(cell.role in OPEN for cell in cells):
        work.note_damage(_("The cells had lost their labels, so the answers were found by name."))
    for matches in (_same_text, _edited_copy):
        unclaimed = sorted(set(range(len(cells))) - {each.slot for each in work.handed_in})
        for each in (each for each in work.handed_in if each.slot is None and each.cell.source.strip()):
            each.slot = next((slot for slot in unclaimed if matches(each.cell, cells[slot])), None)
            unclaimed = [slot for slot in unclaimed if slot != each.slot]
    # As in nbgrader, the last copy of a lesson's cell is the real one, and the others are the student's.
    last = {each.slot: each for each in work.handed_in}
    for each in work.handed_in:
        if each.slot is not None and last[each.slot] is not each and work.role(each) not in OPEN:
            if work.role(each) in LOCKED:
                work.note_damage(_("Some of the lesson's cells were missing or repeated. They were restored."))
            each.slot = None
    for each in work.handed_in:
        if each.slot is not None:
            each.by_student = not _untouched(each.cell, cells[each.slot], work.originals[each.slot].cell)


def _same_text(cell: Cell, original: Cell) -> bool:
    return cell.source.strip() == original.source.strip()


def _edited_copy(cell: Cell, original: Cell) -> bool:
    if cell.kind != "code" or original.role not in LOCKED:
        return False
    mine, theirs = _lines(cell), _lines(original)
    return len(mine & theirs) >= max(2, len(theirs) * ALIKE, len(mine) * ALIKE)


def _untouched(cell: Cell, *versions: Cell) -> bool:
    return any(cell.source == v.source or cell.source.split() == v.source.split() for v in versions)


def put_back(work: Work) -> None:
    """The student's cells in the student's order, with the locked ones as the lesson has them."""
    cells = []
    for each in work.handed_in:
        restored = work.role(each) in LOCKED or (not each.by_student and each.cell.kind == "code")
        cells.append(work.originals[each.slot] if each.slot is not None and restored else each)
        if each.slot is not None and each.cell.kind != work.lesson.cells[each.slot].kind:
            work.rearranged = True
    present = {each.slot for each in cells}
    lost = [each for each in work.originals if each.slot not in present and each.cell.role in LOCKED]
    if lost:
        work.note_damage(_("Some of the lesson's cells were missing or repeated. They were restored."))
    # Given code goes as early as it may, and a test as late, so that the student's cells lie between them.
    for each in sorted(lost, key=lambda each: each.cell.role == "test"):
        slot, places = each.slot or 0, [(c.slot, i) for i, c in enumerate(cells) if c.slot is not None]
        if each.cell.role == "given":
            cells.insert(max((p for p in places if p[0] < slot), default=(0, -1))[1] + 1, each)
        else:
            cells.insert(min((p for p in places if p[0] > slot and p[0] in present), default=(0, len(cells)))[1], each)
    work.as_written = [each for each in cells if each.cell.kind == "code"]


def keep_additions(work: Work) -> None:
    """Of a locked cell that was edited, keep what the student added, unless it only replaces the lesson's names."""
    for each in work.handed_in:
        if each.slot is None or not each.by_student:
            continue
        original = work.originals[each.slot]
        if work.role(each) in LOCKED and each.cell.kind == "code":
            theirs, taken = {_gist(s.source) for s in original.statements}, original.fills
            mine = (s for s in each.statements if _gist(s.source) not in theirs)
            each.part = tuple(
                s for s in mine if not s.names.binds or s.names.binds - taken or s.source.startswith(("for ", "while "))
            )
            edited = _("Cell {number} is the lesson's and was edited. The original was restored.", number=each.position)
            work.note_damage(edited)
        elif work.role(each) not in OPEN and "code" not in (each.cell.kind, original.cell.kind):
            each.slot = None  # Edited text is kept, as an added cell.


def _as_code(cell: Cell) -> Cell:
    text = cell.source[:MAX_REVIVED]
    fenced = re.findall(r"^```[^\n]*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return replace(cell, kind="code", source="".join(fenced) or text)


def _revive(work: Work, each: WorkCell) -> None:
    if each.cell.kind != "code":
        each.cell = _as_code(each.cell)
        work.note_damage(_("Cell {number} had been turned into text. It was run as code.", number=each.position))


def choose_answers(work: Work) -> None:
    """Of the copies of an answer cell, the last that is filled in is the answer. Other filled ones are added cells."""
    copies = defaultdict(list)
    for each in work.handed_in:
        if each.slot is not None and work.role(each) in OPEN:
            copies[each.slot].append(each)
    for slot, cells in copies.items():
        written = [each for each in cells if each.by_student and each.cell.source.strip()]
        names = work.lesson.wanted.get(slot, frozenset())
        for each in written:
            each.slot = None
            if slot in work.lesson.wanted:
                _revive(work, each)
        if written:
            answer = ([each for each in written if names & each.fills] or written)[-1]
            work.filled[slot], answer.slot = answer, slot
            work.homes |= dict.fromkeys(names & answer.fills, answer)
        if len(cells) > 1:
            work.note_damage(_("An answer cell appears more than once. The last filled copy was graded."))


def find_answers(work: Work) -> None:
    """An answer that is not in its cell is in the first cell below its prompt that defines it, or else above."""
    for slot, cell in enumerate(work.lesson.cells):
        if cell.role not in OPEN:
            continue
        prompt = next((each.position for each in work.handed_in if each.slot == slot - 1), 0)
        for name in sorted(work.lesson.wanted.get(slot, frozenset()) - work.homes.keys()):
            if defining := [each for each in work.handed_in if _defines(work, each, name)]:
                home = work.homes[name] = next((each for each in defining if each.position > prompt), defining[-1])
                _revive(work, home)
                work.filled.setdefault(slot, home)
                if any(each.slot == slot for each in work.handed_in):
                    work.note_damage(_("`{name}` was taken from cell {number}.", name=name, number=home.position))
        if slot not in work.filled and not work.lesson.wanted.get(slot):
            _adopt_neighbour(work, slot)


def _defines(work: Work, each: WorkCell, name: str) -> bool:
    if not each.by_student or name not in each.cell.source:
        return False
    statements = each.statements if each.cell.kind == "code" else statements_of(_as_code(each.cell).source)
    if each.cell.kind != "code" and (each.slot is not None or any(s.kind == "opaque" for s in statements)):
        return False
    given = set() if each.slot is None else work.originals[each.slot].fills  # Starter code is nobody's answer.
    return name not in given and any(name in s.names.binds and s.kind != "stub" for s in statements)


def _adopt_neighbour(work: Work, slot: int) -> None:
    """An answer with no name to look for, such as an essay, is what was added at its place."""
    anchor = -1
    for each in work.handed_in:
        if each.slot is not None:
            anchor = each.slot
        elif anchor in (slot - 1, slot) and each.cell.source.strip() and each not in work.filled.values():
            work.filled[slot], each.slot = each, slot
            return


def restore_lesson(work: Work) -> None:
    """Lay the lesson out as released. An added cell stays after the cell that it followed."""
    order = list(dict.fromkeys(each.slot for each in work.handed_in if each.slot is not None))
    work.present = set(order)
    if order != sorted(order):
        work.note_damage(_("The cells were out of order. They were also run in the lesson's order."))
    lost_place = {each: slot for slot, each in reversed(work.filled.items()) if slot not in work.present}
    standing, added, anchor = list(work.originals), defaultdict(list), -1
    for each in work.handed_in:
        each.slot = lost_place.get(each) if each.slot is None else each.slot
        anchor = anchor if each.slot is None else each.slot
        if not each.by_student or not each.cell.source.strip():
            continue
        if each.slot is not None and work.role(each) not in LOCKED:
            standing[anchor] = each
        else:  # What was added to a test goes before it.
            added[anchor - 1 if work.role(each) == "test" else _past_lost_cells(work, anchor)].append(each)
            each.slot = None
    work.mended = [*added[-1], *(each for slot, cell in enumerate(standing) for each in (cell, *added[slot]))]


def _past_lost_cells(work: Work, slot: int) -> int:
    """Restored imports and data go before the student's cells, which may need them."""
    cells = work.lesson.cells
    while slot + 1 < len(cells) and slot + 1 not in work.present and cells[slot + 1].role not in ("test", *OPEN):
        slot += 1
    return slot
