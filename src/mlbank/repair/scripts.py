"""What each reading runs, and where it asks each question."""

import ast
import copy
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from mlbank.course.code import Definition, Statement, is_stub_raise
from mlbank.repair.shortcuts import idle_imports, unobservable
from mlbank.repair.work import Work, WorkCell


class Turn(NamedTuple):
    """Run `source`, which is a cell or one `statement` of it, or else ask a bank exercise's `question`."""

    cell: WorkCell
    source: str = ""
    statement: Statement | None = None
    question: str = ""


def first_reading(work: Work, makers: Set[str]) -> list[Turn]:
    """Whole cells in the student's order, as Restart and Run All would run them."""
    banked = work.lesson.banked
    # In an ordinary assignment nbgrader, too, leaves out the cells that are tagged `skip-execution`.
    skipped = (
        unobservable(work.as_written, makers) if banked else {c for c in work.as_written if work.role(c) == "picture"}
    )
    idle = idle_imports([each for each in work.as_written if each not in skipped]) if banked else set()
    turns = []
    for each in work.as_written:
        kept = [statement.source for statement in each.statements if statement not in idle]
        source = each.cell.source if len(kept) == len(each.statements) else "\n".join(kept)
        turns += [] if each in skipped else [Turn(each, source)]
        turns += (
            [Turn(each, question=each.cell.grade_id)]
            if each.is_check and each.cell.grade_id in work.lesson.asked
            else []
        )
    return turns


def second_reading(work: Work, questions: Collection[str], pictures: bool) -> list[Turn]:
    """Statement by statement, in the lesson's order. A bank question is asked after its cell, and at its check."""
    turns, end = [], 0
    for each in work.mended:
        asked = [q for q in questions if each.is_check and each.cell.grade_id == q]
        if each.is_check:
            turns += [] if work.lesson.banked else [Turn(each, each.cell.source)]
        elif pictures or each.by_student or each.cell.role != "picture":
            turns += [Turn(each, source, statement) for statement, source in _mended(each)]
        if work.lesson.banked:
            asked += [q for q in questions if work.homes.get(q) is each]
            turns += [Turn(each, question=question) for question in asked]
        end = len(turns) if asked else end
    return turns[:end]


def _mended(each: WorkCell) -> Iterator[tuple[Statement, str]]:
    """A cell's statements, less the stub's `raise NotImplementedError()`."""
    for statement in each.statements:
        node = statement.node
        if not isinstance(node, ast.FunctionDef) or not any(map(is_stub_raise, node.body)):
            yield from [] if node and is_stub_raise(node) else [(statement, statement.source)]
        elif statement.kind != "stub":
            node = copy.copy(node)
            node.body = [*(inner for inner in node.body[:-1] if not is_stub_raise(inner)), node.body[-1]]
            yield statement, ast.unparse(node)


def definitions(work: Work) -> Iterator[Definition]:
    """The code that can be called on for a name which is needed before its cell has run. A picture's always can."""
    # An answer is taken only from the student, since a later cell of the lesson's may well hand it over.
    answers = work.lesson.asked if work.lesson.banked else work.lesson.model_names
    for place, each in enumerate(work.mended):
        place = len(work.mended) if not each.by_student and each.cell.role == "picture" else place
        for s, source in () if each.is_check else _mended(each):
            own = {n for n in s.names.binds if n not in answers or work.homes.get(n, each.by_student and each) is each}
            yield Definition(place, source, own, s.names.reads, s.kind)
