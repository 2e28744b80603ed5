"""Which of a bank lesson's cells can be left out, because no later code could tell."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence, Set

from mlbank.course.code import RANDOM, Statement
from mlbank.exercise import STUDENT_ID
from mlbank.repair.work import WorkCell

# Code that uses one of these can see a name, or an earlier cell, without naming it.
INTROSPECTION = re.compile(r"globals|locals|vars|dir|eval|exec|get_ipython|__main__|In|Out|_+i*\d*|_[io]h")
DRAWING = ("matplotlib", "pylab", "seaborn", "plot", "hist")
MAX_CELLS = 200  # Past this, the search could take longer than the pictures.
STATELESS = ("import", "function", "constant", "stub")


def unobservable(cells: Sequence[WorkCell], makers: Set[str]) -> set[WorkCell]:
    """The cells that carry no marks, bind no name that is read later, and can change no data that is read later.

    `makers` are the given functions that make numbers of one's own, which the judge runs for itself.
    """
    if len(cells) > MAX_CELLS:
        return set()
    optional = {each for each in cells if _carries_no_marks(each, makers)}
    leads_to: dict[str, list[set[str]]] = defaultdict(list)
    data, code = {RANDOM}, set()
    for each in cells:
        for s in each.statements:
            for name in s.names.binds | s.names.changes:
                leads_to[name].append(s.names.deferred if each in optional else s.names.reads)
            data |= set() if s.kind in STATELESS else s.names.binds | s.names.changes
            code |= s.names.binds if s.names.has_function or s.kind == "opaque" else set()
    needed: set[str] = set()
    skipped = set()
    for each in reversed(cells):
        if each.is_check:
            needed |= _reach({each.cell.grade_id, STUDENT_ID}, leads_to)
        uses = _reach(_free_names(each.statements), leads_to)
        only_looks = uses.isdisjoint(code) and all(isinstance(s.node, ast.Assert) for s in each.statements)
        affects = set().union(*(s.names.binds for s in each.statements), () if only_looks else uses & data)
        if each in optional and needed.isdisjoint(affects) and not any(map(INTROSPECTION.fullmatch, needed)):
            skipped.add(each)
        else:
            needed = needed.difference(*(s.assigned for s in each.statements)) | uses
    return skipped


def idle_imports(cells: Sequence[WorkCell]) -> set[Statement]:
    """The lesson's imports of matplotlib, if none of the cells that are run can tell. A child is quicker without it."""
    ours = {s for each in cells if not each.by_student for s in each.statements if s.kind == "import" and draws(s)}
    names = {name for statement in ours for name in statement.names.binds}
    for s in (s for each in cells for s in each.statements if s not in ours or each.by_student):
        if (
            s.kind == "opaque"
            or draws(s)
            or any(name in names or INTROSPECTION.fullmatch(name) for name in s.names.reads)
        ):
            return set()
    return ours


def draws(statement: Statement) -> bool:
    return any(word in statement.source for word in DRAWING)


def _carries_no_marks(each: WorkCell, makers: Set[str]) -> bool:
    if each.by_student or each.cell.role == "given":
        return all(s.kind == "function" and s.names.binds <= makers and not each.by_student for s in each.statements)
    return each.cell.role in ("picture", "test")


def _free_names(statements: Sequence[Statement]) -> set[str]:
    """What a cell takes from the cells before it."""
    free: set[str] = set()
    for statement in reversed(statements):
        free -= statement.assigned
        free |= statement.names.reads
    return free


def _reach(names: set[str], leads_to: dict[str, list[set[str]]]) -> set[str]:
    """`names`, and whatever the statements that bind them read, directly or not."""
    reached, pending, followed = set(names), list(names), set()
    while pending:
        for reads in leads_to.get(pending.pop(), ()):
            if id(reads) not in followed:
                followed.add(id(reads))
                pending += reads - reached
                reached |= reads
    return reached
