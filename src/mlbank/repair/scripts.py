"""What each reading runs, and where it asks each question."""

import ast
import copy
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mlbank.course.code import Statement, is_stub_raise
from mlbank.repair.shortcuts import unobservable
from mlbank.repair.work import Work, WorkCell


class Turn(NamedTuple):
    """Run `source`, which is a cell or one `statement` of it, or else ask a bank exercise's `question`."""

    cell: WorkCell
    source: str = ""
    statement: Statement | None = None
    question: str = ""


def first_reading(work: Work) -> list[Turn]:
    """Whole cells in the student's order, as Restart and Run All would run them."""
    banked = work.lesson.banked
    # In an ordinary assignment nbgrader, too, leaves out the cells that are tagged `skip-execution`.
    skipped = unobservable(work.as_written) if banked else {c for c in work.as_written if work.role(c) == "picture"}
    turns = []
    for each in work.as_written:
        visible = work.lesson.cells[each.slot or 0] if banked and each.is_check else each.cell
        turns += [] if each in skipped else [Turn(each, visible.source)]
        turns += [Turn(each, question=each.cell.grade_id)] if banked and each.is_check else []
    return turns


def second_reading(work: Work, questions: Collection[str], pictures: bool) -> list[Turn]:
    """Statement by statement, in the lesson's order, as far as the last of `questions`.

    A bank question is asked after the cell that answers it, and at its check if other cells stand between the two.
    """
    turns, end = [], 0
    unsettled: set[str] = set()
    for each in work.mended:
        name = each.cell.grade_id if each.is_check else ""
        if not name and (pictures or each.by_student or work.role(each) != "picture"):
            turns += [Turn(each, source, statement) for statement, source in _mended(each)]
        if not work.lesson.banked:
            turns += [Turn(each, each.cell.source)] if name else []
            end = len(turns) if name in questions else end
            continue
        unsettled |= {turn.question for turn in turns} if each.by_student and each.statements else set()
        if asked := [q for q in questions if work.homes.get(q) is each or (q == name and q in unsettled)]:
            turns += [Turn(each, question=question) for question in asked]
            end = len(turns)
    return turns[:end]


def _mended(each: WorkCell) -> Iterator[tuple[Statement, str]]:
    """A cell's statements, less what is left of the stub."""
    for statement in each.statements:
        node = statement.node
        if statement.kind == "stub" and isinstance(node, ast.Raise | ast.FunctionDef) and "NotImpl" in statement.source:
            continue
        if isinstance(node, ast.FunctionDef) and any(map(is_stub_raise, node.body[:-1])):
            node = copy.copy(node)
            node.body = [inner for inner in node.body if not is_stub_raise(inner)]
            yield statement, ast.unparse(node)
        else:
            yield statement, statement.source


def definitions(work: Work) -> dict[str, list[tuple[int, bool, list[str]]]]:
    """Where a name can be found if it is needed before its cell has run, as when cells were run out of order.

    For each name: the place of each cell that gives it a value, whether that is a function, and the code that does it.
    Only its home gives an answer, since a later cell of the lesson's may well hand that over.
    """
    found: dict[str, list[tuple[int, bool, list[str]]]] = defaultdict(list)
    answers = set().union(*work.lesson.wanted.values(), () if work.lesson.banked else work.lesson.model_names)
    for place, each in enumerate(work.mended):
        code = [] if each.is_check else list(_mended(each))
        mentions = defaultdict(list)
        for statement, source in code:
            for name in statement.names.binds | statement.names.reads:
                mentions[name].append((statement, source))
        for name in each.fills if code else ():
            if name in answers and work.homes.get(name, each if each.by_student else None) is not each:
                continue
            binding = [pair for pair in mentions[name] if name in pair[0].names.binds]
            defined = bool(binding) and all(s.kind in ("function", "import") for s, _source in binding)
            skipped = work.role(each) == "picture" and not each.by_student
            sources = [source for _s, source in (binding if defined or skipped else mentions[name])]
            found[name] += [(len(work.mended) if skipped else place, defined, sources)] if binding else []
    return dict(found)
