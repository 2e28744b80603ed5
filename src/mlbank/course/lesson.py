"""One notebook of an assignment: its cells, its questions, and where each is answered."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlbank.course.notebook import Cell
from mlbank.course.statements import analyse

GRADED = ("test", "manual", "task")
HIDDEN_TEST = "from mlbank import verify"


@dataclass
class Lesson:
    """One notebook: its cells as students got them, and by grade id as the author wrote them."""

    name: str
    cells: list[Cell]
    written: dict[str, Cell]
    metadata: dict[str, Any]
    banked: bool  # judged against a reference module, not by its own asserts

    @cached_property
    def questions(self) -> dict[str, Cell]:
        return {c.grade_id: self.full(c) for c in self.cells if c.role in GRADED}

    def full(self, cell: Cell) -> Cell:
        """A released cell with its hidden tests, its model answer and today's points."""
        return self.written.get(cell.grade_id, cell)

    @cached_property
    def wanted(self) -> dict[int, frozenset[str]]:
        """The names that each answer cell is there to define."""
        wanted: dict[int, frozenset[str]] = {}
        for slot, cell in enumerate(self.cells):
            if cell.role == "answer" and cell.kind == "code":
                model = analyse(self.full(cell).source).statements
                names = frozenset().union(*(s.binds for s in model if s.kind != "import"))
                if self.banked:
                    wanted[slot] = names & {*self.questions, "student_id"}.difference(*wanted.values())
                else:
                    stub = analyse(cell.source)
                    tests = (analyse(test.source) for test in self.questions.values() if test.role == "test")
                    tested = frozenset().union(*(s.reads for test in tests for s in test.statements))
                    wanted[slot] = (names & tested) - stub.fills
        return wanted

    @cached_property
    def answer_slot(self) -> dict[str, int]:
        """Where each question is answered: in the cell that defines it, or else the last answer cell above."""
        slots, above = {}, None
        for slot, cell in enumerate(self.cells):
            above = slot if cell.role in ("answer", "manual") else above
            if cell.role in GRADED:
                defining = [s for s, names in self.wanted.items() if self.banked and cell.grade_id in names]
                slots[cell.grade_id] = defining[0] if defining else slot if cell.role == "task" else above
        return {name: slot for name, slot in slots.items() if slot is not None}

    def prompt(self, question: str) -> str:
        slot = self.answer_slot.get(question, 0)
        cell = self.cells[slot if self.cells[slot].role == "task" else max(slot - 1, 0)]
        return cell.source if cell.role in ("text", "task") and question in self.answer_slot else ""

    @cached_property
    def title(self) -> str:
        first = next((c.source for c in self.cells if c.kind == "markdown"), "").lstrip()
        return first.splitlines()[0].lstrip("# ") if first.startswith("# ") else self.name
