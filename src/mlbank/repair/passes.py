"""Lines a handed-in notebook up with its lesson, in a few small passes. Whatever was mended is noted."""

import re
from collections import defaultdict
from dataclasses import replace

from mlbank.coach.words import _
from mlbank.course.code import statements_of
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.repair.work import LOCKED, OPEN, Work, WorkCell

MAX_REVIVED = 20_000  # characters of a text cell that are read as code; intake limits only the code cells


def line_up(lesson: Lesson, cells: list[Cell]) -> Work:
    handed_in = [WorkCell(cell, position) for position, cell in enumerate(cells, 1) if not cell.is_coach]
    originals = [WorkCell(lesson.as_run(cell), slot=slot, by_student=False) for slot, cell in enumerate(lesson.cells)]
    work = Work(lesson, handed_in, originals)
    for step in (identify_cells, demote_copies, put_back, keep_additions, choose_answers, find_answers, restore_lesson):
        step(work)
    return work


def identify_cells(work: Work) -> None:
    """Which of the lesson's cells is each one? Ask its metadata, and then its text."""
    cells = work.lesson.cells
    by_grade_id = {cell.grade_id: slot for slot, cell in enumerate(cells) if cell.grade_id}
    by_id = {cell.id: slot for slot, cell in enumerate(cells) if cell.id}
    for each in work.handed_in:
        each.slot = by_grade_id.get(each.cell.grade_id, by_id.get(each.cell.id))
    if not any(work.role(each) in OPEN for each in work.handed_in) and any(cell.role in OPEN for cell in cells):
        work.note_damage(_("The cells had lost their labels, so the answers were found by name."))
    unclaimed = defaultdict(list)
    for slot in sorted(set(range(len(cells))) - {each.slot for each in work.handed_in}, reverse=True):
        unclaimed[_trimmed(cells[slot].source)].append(slot)
    for each in work.handed_in:
        if each.slot is None and (text := _trimmed(each.cell.source)) and unclaimed[text]:
            each.slot = unclaimed[text].pop()
        if each.slot is not None:
            released = cells[each.slot]
            versions = [released] if released.role in OPEN else [released, work.lesson.full(released)]
            each.by_student = _trimmed(each.cell.source) not in (_trimmed(cell.source) for cell in versions)


def _trimmed(source: str) -> str:
    """Editors add and strip space at the ends of lines."""
    return "\n".join(filter(None, map(str.rstrip, source.splitlines())))


def demote_copies(work: Work) -> None:
    """As in nbgrader, the last copy of a lesson's cell is the real one. Others, and edited text, are added cells."""
    last = {each.slot: each for each in work.handed_in}
    for each in (each for each in work.handed_in if work.role(each) not in OPEN):
        if last[each.slot] is not each or (each.by_student and work.role(each) in ("text", "task")):
            each.slot, each.by_student = None, True


def put_back(work: Work) -> None:
    """The student's cells in the student's order, with the locked ones as the lesson has them."""
    cells = [c if c.by_student and work.role(c) not in LOCKED else work.original(c) for c in work.handed_in]
    work.present = {each.slot for each in cells if each.slot is not None}
    lost = [each for each in work.originals if each.slot not in work.present and each.cell.role in LOCKED]
    if lost or any(each.slot is None and each.cell.grade_id in work.lesson.written for each in cells):
        work.note_damage(_("Some of the lesson's cells were missing or repeated. They were restored."))
    switched_off = {c.slot for c in work.handed_in if c.cell.kind != "code" and work.role(c) in ("free", "picture")}
    # Given code goes as early as it may, and a test as late, so that the student's cells lie between them.
    for each in sorted(lost, key=lambda each: each.cell.role == "test"):
        slot, places = each.slot or 0, [(c.slot, i) for i, c in enumerate(cells) if c.slot is not None]
        before = max((p for p in places if p[0] < slot), default=(0, -1))[1] + 1
        after = min((p for p in places if p[0] > slot and p[0] in work.present), default=(0, len(cells)))[1]
        cells.insert(after if each.cell.role == "test" else before, each)
    work.as_written = [each for each in cells if each.cell.kind == "code" and each.slot not in switched_off]


def keep_additions(work: Work) -> None:
    """What the student wrote in a locked cell is kept, to be run before the original."""
    for each in work.handed_in:
        if each.by_student and work.role(each) in LOCKED:
            theirs = {statement.source for statement in work.original(each).statements}
            each.part = tuple(statement for statement in each.statements if statement.source not in theirs)
            edited = _("Cell {number} is the lesson's and was edited. The original was restored.", number=each.position)
            work.note_damage(edited, each)


def _as_code(cell: Cell) -> Cell:
    text = cell.source[:MAX_REVIVED]
    fenced = re.findall(r"^```[^\n]*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return replace(cell, kind="code", source="".join(fenced) or text)


def _revive(work: Work, each: WorkCell) -> None:
    if each.cell.kind != "code":
        each.cell = _as_code(each.cell)
        work.note_damage(_("Cell {number} had been turned into text. It was run as code.", number=each.position), each)


def choose_answers(work: Work) -> None:
    """Of the copies of an answer cell, the last that is filled in is the answer. Other filled ones are added cells."""
    copies = defaultdict(list)
    for each in work.handed_in:
        if each.slot is not None and work.role(each) in OPEN:
            copies[each.slot].append(each)
    for slot, cells in copies.items():
        written = [each for each in cells if each.is_written]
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
                    work.note_damage(_("`{name}` was taken from cell {number}.", name=name, number=home.position), home)
        if slot not in work.filled and not work.lesson.wanted.get(slot):
            _adopt_neighbour(work, slot)


def _defines(work: Work, each: WorkCell, name: str) -> bool:
    if not each.by_student or name not in each.cell.source:
        return False
    statements = each.statements if each.cell.kind == "code" else statements_of(_as_code(each.cell).source)
    if each.cell.kind != "code" and (each.slot is not None or any(s.kind == "opaque" for s in statements)):
        return False
    given = set() if each.slot is None else work.original(each).fills  # Starter code is nobody's answer.
    return name not in given and any(name in s.names.binds and s.kind != "stub" for s in statements)


def _adopt_neighbour(work: Work, slot: int) -> None:
    """An answer with no name to look for, such as an essay, is what was added at its place."""
    anchor = -1
    for each in work.handed_in:
        if each.slot is not None:
            anchor = each.slot
        elif anchor in (slot - 1, slot) and each.is_written and each not in work.filled.values():
            work.filled[slot], each.slot = each, slot
            return


def restore_lesson(work: Work) -> None:
    """Lay the lesson out as released. An added cell stays after the cell that it followed."""
    order = list(dict.fromkeys(each.slot for each in work.handed_in if each.slot is not None))
    if order != sorted(order):
        work.note_damage(_("The cells were out of order. They were also run in the lesson's order."))
    lost_place = {each: slot for slot, each in reversed(work.filled.items()) if slot not in work.present}
    standing, added, anchor = list(work.originals), defaultdict(list), -1
    for each in work.handed_in:
        each.slot = lost_place.get(each) if each.slot is None else each.slot
        anchor = anchor if each.slot is None else each.slot
        if work.role(each) in LOCKED and each.by_student:
            added[anchor - 1].append(each)
            each.slot = None
        elif each.slot is None and each.is_written:
            added[anchor].append(each)
        elif each.is_written:
            standing[anchor] = each
    work.mended = [*added[-1], *(each for slot, cell in enumerate(standing) for each in (cell, *added[slot]))]
