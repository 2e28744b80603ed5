"""Puts a handed-in notebook back into the shape of its lesson, by a few general rules.

The result has the lesson's cells in the lesson's order, as released, with the student's answers and added cells
in their places. Whatever was mended is noted.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from mlbank.course.language import _
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.course.statements import Code, Statement, analyse, defined_in

MAX_NOTES = 20
MAX_REVIVED = 20_000  # characters of a text cell that are read as code; intake limits only the code cells
OPEN = ("answer", "manual")  # roles of cells that are the student's to write in


@dataclass(eq=False)
class Piece:
    """A cell of the mended notebook."""

    cell: Cell
    number: int = 0  # its position in the hand-in, from 1; 0 for a cell of the lesson's
    slot: int | None = None  # the lesson cell that it is
    sure: bool = False  # it says so itself, in its metadata
    only: tuple[Statement, ...] | None = None  # in an edited cell of the lesson's, the student's additions
    answers: set[str] = field(default_factory=set)  # the names that are taken from it
    finishes: set[str] = field(default_factory=set)  # answers from above that it goes on to change

    @property
    def code(self) -> Code:
        code = analyse(self.cell.source, filled=self.number > 0)
        return code if self.only is None else Code(code.file, self.only, "", frozenset())


@dataclass
class Work:
    lesson: Lesson
    pieces: list[Piece]
    filled: dict[int, Piece] = field(default_factory=dict)  # by slot: the cell in which the student answered
    notes: list[str] = field(default_factory=list)
    present: set[int] = field(default_factory=set)  # the slots that the hand-in has

    def note(self, text: str) -> None:
        if len(self.notes) < MAX_NOTES and text not in self.notes:
            self.notes.append(text)

    def answer_to(self, question: str) -> Piece | None:
        own = next((piece for piece in self.pieces if question in piece.answers), None)
        return own if self.lesson.banked and own else self.filled.get(self.lesson.answer_slot.get(question, -1))


def mend(lesson: Lesson, cells: list[Cell]) -> Work:
    work = Work(lesson, [Piece(cell, number) for number, cell in enumerate(cells, 1)])
    for rule in (
        identify_cells,
        revive_answers,
        keep_additions,
        choose_answers,
        find_answers,
        restore_lesson,
        follow_answers,
    ):
        rule(work)
    return work


def _gist(cell: Cell) -> str:
    return "".join(cell.source.split())


def _lines(cell: Cell) -> set[str]:
    return {line.strip() for line in cell.source.splitlines()} - {""}


def identify_cells(work: Work) -> None:
    """Which of the lesson's cells is each one? Ask its metadata, then its text, then most of its lines."""
    cells = work.lesson.cells
    by_grade_id = {cell.grade_id: slot for slot, cell in enumerate(cells) if cell.grade_id}
    by_id = {cell.id: slot for slot, cell in enumerate(cells) if cell.id}
    by_text = defaultdict(list)
    for slot, cell in enumerate(cells):
        by_text[cell.source.strip()].append(slot)
    previous = -1
    for piece in work.pieces:
        piece.slot = by_grade_id.get(piece.cell.grade_id, by_id.get(piece.cell.id))
        piece.sure = piece.slot is not None
        if not piece.sure and (same := by_text.get(piece.cell.source.strip())):
            piece.slot = next((slot for slot in same if slot > previous), same[-1])
        elif not piece.sure and piece.cell.kind == "code":
            piece.slot = _edited_copy(piece.cell, cells)
        previous = previous if piece.slot is None else piece.slot
    if not any(piece.sure and cells[piece.slot or 0].role in OPEN for piece in work.pieces):
        work.note(_("The cells had lost their labels, so the answers were found by name."))


def _edited_copy(cell: Cell, cells: list[Cell]) -> int | None:
    lines = _lines(cell)
    for slot, original in enumerate(cells):
        if original.role in ("given", "picture", "test"):
            theirs = _lines(original)
            if len(lines & theirs) >= max(2, len(theirs) * 0.6, len(lines) * 0.6):
                return slot
    return None


def _as_code(cell: Cell) -> Cell:
    text = cell.source[:MAX_REVIVED]
    fenced = re.findall(r"^```[^\n]*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return replace(cell, kind="code", source="".join(fenced) or text)


def _revive(work: Work, piece: Piece) -> None:
    piece.cell = _as_code(piece.cell)
    work.note(_("Cell {number} had been turned into text. It was run as code.", number=piece.number))


def revive_answers(work: Work) -> None:
    """An answer cell that became Markdown or raw is code again."""
    for piece in work.pieces:
        if piece.slot in work.lesson.wanted and piece.cell.kind != "code":
            _revive(work, piece)


def keep_additions(work: Work) -> None:
    """Of a lesson cell that was edited, keep what the student added under names of their own."""
    for piece in work.pieces:
        if piece.slot is None or (original := work.lesson.cells[piece.slot]).role in OPEN:
            continue
        versions = (original, work.lesson.full(original))
        if piece.cell.source == original.source or _gist(piece.cell) in map(_gist, versions):
            continue
        if original.kind != "code" or piece.cell.kind != "code":  # edited text is kept, as an added cell
            piece.slot = None
            continue
        if original.role == "free" and not work.lesson.banked:  # as in nbgrader, it is the student's to change
            continue
        theirs = analyse(original.source).statements
        texts, taken = {s.text for s in theirs}, frozenset().union(*(s.binds for s in theirs))
        mine = [s for s in analyse(piece.cell.source).statements if s.text not in texts]
        piece.only = tuple(s for s in mine if s.binds - taken)
        work.note(_("Cell {number} is the lesson's and was edited. The original was restored.", number=piece.number))


def choose_answers(work: Work) -> None:
    """Of the copies of an answer cell, the last that is filled in counts. Other filled ones are added cells."""
    copies = defaultdict(list)
    for piece in work.pieces:
        if piece.slot is not None and work.lesson.cells[piece.slot].role in OPEN:
            copies[piece.slot].append(piece)
    for slot, pieces in copies.items():
        stub, names = _gist(work.lesson.cells[slot]), work.lesson.wanted.get(slot, frozenset())
        written = [piece for piece in pieces if _gist(piece.cell) not in (stub, "")]
        answering = [piece for piece in written if not names or names & piece.code.fills]
        for piece in written:
            piece.slot = None
        if answering:
            work.filled[slot], answering[-1].slot = answering[-1], slot
            answering[-1].answers |= {name for name in names if name in answering[-1].code.fills}
        if len(pieces) > 1:
            work.note(_("An answer cell appears more than once. The last filled copy was graded."))


def find_answers(work: Work) -> None:
    """An answer that is not in its cell comes from a cell that defines it."""
    lesson = work.lesson
    labelled = {piece.slot for piece in work.pieces if piece.sure}
    taken = {name for piece in work.filled.values() for name in piece.answers}
    for slot, cell in enumerate(lesson.cells):
        if cell.role not in OPEN:
            continue
        for name in sorted(lesson.wanted.get(slot, frozenset()) - taken):
            if defining := _defining(work, name):
                piece = _likeliest(work, slot, name, defining, slot in labelled)
                if piece.cell.kind != "code":
                    _revive(work, piece)
                piece.answers.add(name)
                work.filled.setdefault(slot, piece)
                if slot in labelled:
                    work.note(_("`{name}` was taken from cell {number}.", name=name, number=piece.number))
        if slot not in work.filled and not lesson.wanted.get(slot):
            _adopt_neighbour(work, slot)


def _likeliest(work: Work, slot: int, name: str, defining: list[Piece], labelled: bool) -> Piece:
    """The last cell that is meant as the answer or, where the cell lost its label, the nearest below its prompt."""
    lesson = work.lesson
    prompt = next((piece.number for piece in work.pieces if piece.slot == slot - 1), 0)
    check = next((piece.number for piece in work.pieces if piece.slot == slot + 1), 0)
    function = any(s.kind != "other" and name in s.binds for s in analyse(lesson.cells[slot].source).statements)
    wording = {line for line in _lines(lesson.cells[slot]) if line.startswith(("#", '"')) and "YOUR CODE" not in line}
    later = set().union(*(names for other, names in lesson.wanted.items() if other > slot))

    def stated(piece: Piece) -> bool:
        """Defined outright, and not as a step of some calculation."""
        own = [s for s in piece.code.statements if name in s.binds]
        return any(s.kind != "other" or (not function and s.reads <= {name, "np", "array"}) for s in own)

    for sign in (
        lambda piece: wording & _lines(piece.cell),
        lambda piece: piece.cell.kind == "code",
        lambda piece: prompt < piece.number < check or stated(piece),
        lambda piece: not later & piece.code.fills,
        lambda piece: not _changes(piece, name),
    ):
        defining = list(filter(sign, defining)) or defining
    below = [piece for piece in defining if piece.number > prompt > 0 and not labelled]
    return below[0] if below else defining[-1]


def _changes(piece: Piece, name: str) -> bool:
    """Does the cell build on the value that `name` has?"""
    ways = rf"{name} *(\[.*\] *[-+*/]?=(?!=)|\.(append|extend|insert|add|sort)\(|[-+*/@]=|=(?!=).*\b{name}\b)"
    return piece.cell.kind == "code" and bool(re.search(rf"^[ \t]*{ways}", piece.cell.source, re.MULTILINE))


def follow_answers(work: Work) -> None:
    """An answer may be finished in cells that were added between it and its check."""
    names: set[str] = set()
    for piece in work.pieces:
        if piece.number:
            piece.finishes = {name for name in names - piece.answers if _changes(piece, name)}
        names = names | piece.answers if piece.number else set()


def _is_students(work: Work, piece: Piece) -> bool:
    return piece.slot is None or piece.only is not None or piece in work.filled.values()


def _defining(work: Work, name: str) -> list[Piece]:
    def defines(piece: Piece) -> bool:
        if piece.cell.kind == "code":
            return name in piece.code.fills
        text = _as_code(piece.cell).source
        return name in defined_in(text) and not analyse(text).error and name in analyse(text).fills

    return [
        piece for piece in work.pieces if name in piece.cell.source and _is_students(work, piece) and defines(piece)
    ]


def _adopt_neighbour(work: Work, slot: int) -> None:
    """An answer with no name to look for, such as an essay, is what was added at its place."""
    anchor = -1
    for piece in work.pieces:
        if piece.slot is not None:
            anchor = piece.slot
        elif anchor in (slot - 1, slot) and _gist(piece.cell) and piece not in work.filled.values():
            work.filled[slot], piece.slot = piece, slot
            return


def restore_lesson(work: Work) -> None:
    """Lay the lesson out as released. An added cell stays after the cell that it followed."""
    lesson = work.lesson
    present = [piece.slot for piece in work.pieces if piece.slot is not None]
    counts = Counter(present)
    work.present = set(counts)
    if list(counts) != sorted(counts):
        work.note(_("The cells were out of order. They were run in the lesson's order."))
    if any(counts[slot] != 1 for slot, cell in enumerate(lesson.cells) if cell.role in ("given", "test")):
        work.note(_("Some of the lesson's cells were missing or repeated. They were restored."))
    found_at = {piece: slot for slot, piece in reversed(work.filled.items())}
    standing: dict[int, Piece] = {}
    added, anchor = defaultdict(list), -1
    for piece in work.pieces:
        if piece.slot is not None:
            anchor = piece.slot
        elif piece in found_at and found_at[piece] not in counts:  # it marks the place of its lost cell
            anchor = piece.slot = found_at[piece]
        if piece.slot is not None and work.filled.get(anchor) is piece:
            standing[anchor] = piece
        elif _is_students(work, piece) and _gist(piece.cell):
            added[_past_missing_cells(lesson, anchor, counts)].append(piece)
            piece.slot = None
        elif piece.slot is not None and lesson.cells[anchor].role == "free" and not lesson.banked:
            standing[anchor] = piece
    work.pieces = [*added[-1]]
    for slot, cell in enumerate(lesson.cells):
        work.pieces += [standing.get(slot) or Piece(cell if cell.role in OPEN else lesson.full(cell), slot=slot)]
        work.pieces += added[slot]


def _past_missing_cells(lesson: Lesson, slot: int, present: Counter[int]) -> int:
    """Restored imports and data go before the student's cells, which may need them."""
    cells = lesson.cells
    while slot + 1 < len(cells) and slot + 1 not in present and cells[slot + 1].role not in ("test", *OPEN):
        slot += 1
    return slot
