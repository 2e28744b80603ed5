"""A handed-in notebook beside its lesson: in the student's order for the first reading, and mended for the second."""

from dataclasses import dataclass, field

from mlbank.coach.words import _
from mlbank.course.code import Statement, filled_names, statements_of
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell

MAX_NOTES = 20
OPEN = ("answer", "manual")  # These cells are the student's to write in.
LOCKED = ("given", "test")  # These are always the lesson's.


@dataclass(eq=False)
class WorkCell:
    cell: Cell
    position: int = 0  # in the hand-in, counted from 1
    slot: int | None = None  # the index of the lesson's cell that it stands for
    by_student: bool = True  # False for the lesson's own text, and for an untouched stub
    part: tuple[Statement, ...] | None = None  # the statements that are run, if not all

    @property
    def statements(self) -> tuple[Statement, ...]:
        whole = statements_of(self.cell.source) if self.cell.kind == "code" else ()
        return whole if self.part is None else self.part

    @property
    def fills(self) -> set[str]:
        return filled_names(self.statements)

    @property
    def is_written(self) -> bool:
        return self.by_student and bool(self.cell.source.strip())

    @property
    def is_check(self) -> bool:
        return not self.by_student and self.cell.role == "test"


@dataclass
class Work:
    lesson: Lesson
    handed_in: list[WorkCell]
    originals: list[WorkCell]  # the lesson's cells, by slot
    as_written: list[WorkCell] = field(default_factory=list)  # the code of the first reading
    mended: list[WorkCell] = field(default_factory=list)  # the lesson as released, with the student's cells in place
    filled: dict[int, WorkCell] = field(default_factory=dict)  # by slot, the cell in which the student answered
    homes: dict[str, WorkCell] = field(default_factory=dict)  # by name, the cell that gives the answer
    present: set[int] = field(default_factory=set)  # the slots that the hand-in has
    rearranged: bool = False  # A cell was moved, lost, repeated, retyped, or edited although it is locked.
    notes: list[str] = field(default_factory=list)

    def note(self, text: str, about: WorkCell | None = None) -> None:
        """Students do not see their cells numbered, so a note about one also says how it begins."""
        if about and (start := about.cell.source.strip().partition("\n")[0].replace("`", "'")):
            text += " " + _("It begins: `{start}`", start=start[:50] + "…" * (len(start) > 50))
        if len(self.notes) < MAX_NOTES and text not in self.notes:
            self.notes.append(text)

    def note_damage(self, text: str, about: WorkCell | None = None) -> None:
        self.rearranged = True
        self.note(text, about)

    def role(self, cell: WorkCell) -> str:
        return "added" if cell.slot is None else self.lesson.cells[cell.slot].role

    def original(self, cell: WorkCell) -> WorkCell:
        assert cell.slot is not None
        return self.originals[cell.slot]

    def answer_to(self, question: str) -> WorkCell | None:
        home = self.homes.get(question) if self.lesson.banked else None
        return home or self.filled.get(self.lesson.answer_slot.get(question, -1))
