"""Which statements run, and in what order. Students run cells in any order, so the page is only a first guide."""

import builtins
import sys
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

from mlbank.course.notebook import Cell
from mlbank.course.statements import Statement
from mlbank.repair.mend import Piece, Work

Plan = list[tuple[Piece, Sequence[Statement]]]

# What Colab or Anaconda may well have. Importing any other absent name is the student's own error.
COMMON = """autograd cvxopt cvxpy jax mpmath numba pandas plotly scipy seaborn sklearn statsmodels sympy tabulate
tensorflow torch tqdm"""


def for_bank(work: Work) -> Plan:
    """The student's statements, the given ones, and of the lesson's others only those that they need."""
    pieces = [p for p in work.pieces if p.cell.kind == "code" and (p.number or p.cell.role not in ("answer", "manual"))]
    whole = [(piece, piece.code.statements) for piece in pieces]
    certain = {id(s) for p, some in whole for s in some if p.number or (p.cell.role == "given" and s.kind != "import")}
    answers = set().union(*work.lesson.wanted.values())
    needed = set().union(*(s.reads for _piece, some in whole for s in some if id(s) in certain)) - answers
    plan: Plan = []
    for piece, statements in reversed(whole):
        chosen = []
        for s in reversed(statements):
            if id(s) in certain or (s.binds & needed and "verify" not in s.binds):
                chosen.append(s)
                needed |= s.reads - answers
        plan.append((piece, chosen[::-1]))
    return _hoisted(plan[::-1])


def for_ordinary(work: Work) -> Plan:
    pieces = []
    for piece in work.pieces:
        pieces.append(piece)
        # An answer that was written further down also runs at its own place, before its tests.
        answer = work.filled.get(-1 if piece.slot is None else piece.slot)
        if answer and answer not in pieces:
            pieces.append(answer)
    code = [piece for piece in pieces if piece.cell.kind == "code"]
    return _hoisted([(piece, piece.code.statements) for piece in code if piece.number or piece.cell.role != "picture"])


def _hoisted(plan: Plan) -> Plan:
    """A helper or an import that sits below the cell that needs it also runs just before that cell."""
    offered: dict[str, tuple[Piece, Statement]] = {}
    for piece, statements in plan:
        for s in statements if piece.number else ():
            if len(s.binds) == 1 or s.kind == "import":
                offered |= {name: (piece, s) for name in s.binds if name not in offered or name in piece.answers}
    bound: dict[str, Statement | None] = dict.fromkeys(vars(builtins))
    result: Plan = []

    def provide(statement: Statement, seen: set[str], depth: int = 0) -> None:
        for name in sorted(statement.reads - statement.binds - seen) if depth < 100 else ():
            seen.add(name)
            if (source := bound.get(name)) and source.kind == "definition":
                provide(source, seen, depth + 1)
            elif name not in bound and name in offered:
                piece, source = offered[name]
                bound[name] = source
                provide(source, seen, depth + 1)
                result.append((Piece(Cell("code", piece.cell.source), only=(source,)), [source]))

    for piece, statements in plan:
        seen: set[str] = set()
        for s in statements:
            if s.kind == "other":
                provide(s, seen)
            bound |= dict.fromkeys(s.binds, s)
        result.append((piece, statements))
    return result


@cache
def _absent(library: str) -> bool:
    return library in COMMON.split() and library not in sys.modules and not find_spec(library)


def uninstalled(work: Work) -> dict[str, str]:
    """The student's names that rest on a common library which this machine lacks, each with that library."""
    statements = [s for p in work.pieces if p.number and p.cell.kind == "code" for s in p.code.statements]
    roots = ((s, module.partition(".")[0]) for s in statements for module in s.imports)
    lacking = {name: root for s, root in roots if _absent(root) for name in s.binds}
    for s in statements * 2 if lacking else ():  # twice, for helpers that sit below
        if cause := next((lacking[name] for name in ("*", *s.reads) if name in lacking), None):
            lacking |= dict.fromkeys(s.binds, cause)
    return lacking
