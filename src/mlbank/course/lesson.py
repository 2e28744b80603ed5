"""One notebook of an assignment: its cells, its questions, and where each is answered."""

import ast
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mlbank import STUDENT_ID
from mlbank.course import hidden, rubric
from mlbank.course.code import Statement, filled_names, statements_of
from mlbank.course.notebook import Cell

TITLE = re.compile(r"^#{2,6} +(.*?)(?: *\([\d.]+ ?(?:points?|점)\))? *$", re.MULTILINE)
GRADED = ("test", "manual", "task")


@dataclass(frozen=True)
class Lesson:
    """One notebook: its cells as students got them, and by grade id as the author wrote them."""

    name: str
    cells: list[Cell]
    written: dict[str, Cell]
    metadata: dict[str, Any]
    exercise: str = ""  # the reference module that judges it, if its own asserts do not
    stamp: str = ""  # of the release's coach, which differs once a question is added

    @property
    def banked(self) -> bool:
        return bool(self.exercise)

    @cached_property
    def questions(self) -> dict[str, Cell]:
        return {c.grade_id: self.full(c) for c in self.cells if c.role in GRADED}

    @cached_property
    def hidden_tests(self) -> dict[str, hidden.Test]:
        tests = (cell for cell in self.cells if cell.role == "test" and self.banked)
        return {cell.grade_id: hidden.split(self.full(cell).source, cell.source) for cell in tests}

    @cached_property
    def asked(self) -> frozenset[str]:
        """The questions that the reference module judges."""
        return frozenset(name for name, test in self.hidden_tests.items() if test.calls)

    @cached_property
    def asserted(self) -> frozenset[str]:
        """The questions that their own code tests. A cell that has both kinds of test is in both sets."""
        tests = (name for name, cell in self.questions.items() if cell.role == "test")
        return frozenset(name for name in tests if not self.banked or self.hidden_tests[name].asserts)

    @cached_property
    def editions(self) -> list["Lesson"]:
        """A notebook with both kinds of test is run once for each, since feedback quotes only the bank's run."""
        if not (self.banked and self.asserted):
            return [self]
        written = dict(self.written)
        for name in self.asked:
            source = "\n".join(statement.source for statement in self.hidden_tests[name].others)
            written[name] = replace(written[name], source=source)
        return [self, replace(self, written=written, exercise="")]

    @cached_property
    def rubrics(self) -> dict[str, dict[str, rubric.Item]]:
        return {name: rubric.read(cell.source) for name, cell in self.questions.items() if cell.role != "test"}

    def full(self, cell: Cell) -> Cell:
        """A released cell with its hidden tests, its model answer and today's points."""
        return self.written.get(cell.grade_id, cell)

    def as_run(self, cell: Cell) -> Cell:
        """A released cell as it is put back. A bank exercise's hidden test is the judge's to ask, so it is left out."""
        return cell if cell.role in ("answer", "manual") or (self.banked and cell.role == "test") else self.full(cell)

    def statements(self, *roles: str) -> list[Statement]:
        """The code of the cells with those roles, or of all, as the author wrote it."""
        cells = (cell for cell in self.cells if cell.kind == "code" and (not roles or cell.role in roles))
        return [statement for cell in cells for statement in statements_of(self.full(cell).source)]

    @cached_property
    def imports(self) -> frozenset[str]:
        return frozenset(name for statement in self.statements() for name in statement.names.imports)

    @cached_property
    def wanted(self) -> dict[int, frozenset[str]]:
        """The names that each answer cell is there to define."""
        wanted: dict[int, frozenset[str]] = {}
        tested = {name for statement in self.statements("test") for name in statement.names.reads}
        for slot, cell in enumerate(self.cells):
            if cell.role == "answer" and cell.kind == "code":
                model = (s for s in statements_of(self.full(cell).source) if s.kind != "import")
                names = frozenset(name for s in model for name in s.names.binds | s.names.changes)
                if self.banked:
                    wanted[slot] = names & {*self.asked, STUDENT_ID}.difference(*wanted.values())
                else:
                    wanted[slot] = (names & tested) - filled_names(statements_of(cell.source))
        return wanted

    @cached_property
    def model_names(self) -> frozenset[str]:
        """The names that the model answers bind, other than by importing."""
        model = (s for s in self.statements("answer", "manual") if s.kind != "import")
        return frozenset(name for statement in model for name in statement.names.binds)

    @cached_property
    def answer_functions(self) -> frozenset[str]:
        """The answers that are functions or classes."""
        nodes = (statement.node for statement in self.statements("answer"))
        defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        return frozenset(name for names in self.wanted.values() for name in names & defined)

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
    def headings(self) -> dict[str, str]:
        """The title of each question's prompt, less its points."""
        return {name: "".join(TITLE.findall(self.prompt(name))[-1:]) for name in self.questions}

    @cached_property
    def title(self) -> str:
        first = next((c.source for c in self.cells if c.kind == "markdown"), "").lstrip()
        return first.splitlines()[0].lstrip("# ") if first.startswith("# ") else self.name
