"""The student's own code behind an answer, as text and as syntax trees, and places in it."""

import ast
import linecache
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from mlbank.coach.rules import Reach

Located = ast.stmt | ast.expr
SCOPES = (ast.FunctionDef, ast.Lambda)


@dataclass
class Place:
    """A line of the student's, with the columns to mark."""

    text: str
    start: int
    end: int
    line: int  # in the text that was run, which may be less than a cell
    within: str = ""  # the function or class
    offset: int = 0  # of the line from the first of that
    says: str = ""


@dataclass(eq=False)
class Unit:
    """One top-level definition."""

    node: ast.stmt
    lines: list[str]  # of its cell
    file: str = ""

    @property
    def name(self) -> str:
        return getattr(self.node, "name", None) or next(iter(stored(self.node)), "")

    @property
    def first(self) -> int:
        return min([self.node.lineno, *(each.lineno for each in getattr(self.node, "decorator_list", ()))])

    def holds(self, file: str, line: int) -> bool:
        return file == self.file and self.first <= line <= (self.node.end_lineno or 0)

    def place(self, line: int, says: str = "", start: int = 0, end: int | None = None) -> Place:
        text = self.lines[line - 1].rstrip()
        data = text.encode()  # A syntax tree counts bytes.
        first = max(len(data[:start].decode(errors="ignore")), len(text) - len(text.lstrip()))
        return Place(text, first, len(data[:end].decode(errors="ignore")), line, self.name, line - self.first, says)

    def place_of(self, node: Located, says: str = "") -> Place:
        return self.place(
            node.lineno, says, node.col_offset, node.end_col_offset if node.end_lineno == node.lineno else None
        )

    def statements(self) -> list[ast.stmt]:
        """Those that do something, in order."""
        inner = (
            n
            for n in ast.walk(self.node)
            if isinstance(n, ast.stmt) and not isinstance(n, ast.FunctionDef | ast.ClassDef)
        )
        return sorted((node for node in inner if not is_idle(node)), key=lambda node: node.lineno)

    def only_statement(self) -> ast.stmt | None:
        statements = self.statements()
        return statements[0] if len(statements) == 1 and statements[0].end_lineno == statements[0].lineno else None

    def unused(self) -> list[ast.arg]:
        """The function's parameters that it never reads."""
        if not isinstance(self.node, ast.FunctionDef):
            return []
        read = {name.id for name in loaded(self.node)}
        return [each for each in self.node.args.args if each.arg not in read]


def is_idle(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
    return False


def stored(node: ast.AST) -> list[str]:
    """The names that are bound anywhere in `node`, as they first appear."""
    names = [
        n
        for n in ast.walk(node)
        if isinstance(n, ast.arg) or (isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    ]
    names.sort(key=lambda name: (name.lineno, name.col_offset))
    return list(dict.fromkeys(name.arg if isinstance(name, ast.arg) else name.id for name in names))


def loaded(node: ast.AST) -> Iterator[ast.Name]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
            yield each
        elif isinstance(each, ast.AugAssign) and isinstance(each.target, ast.Name):
            yield each.target


class Program:
    """An answer with the helpers of the student's own that it reaches. The answer's own definition comes first."""

    def __init__(self, name: str, names: dict[str, Any], is_theirs: Callable[[FunctionType], bool]) -> None:
        self.name, self.names = name, names
        self.reach = Reach(names[name], "", is_theirs)
        self.units: list[Unit] = []
        for code in sorted(self.reach.codes, key=lambda code: (code.co_filename, code.co_firstlineno)):
            if not self.unit_at(code.co_filename, code.co_firstlineno):
                self.units += [u for u in _units(code.co_filename) if u.holds(code.co_filename, code.co_firstlineno)]
        self.units.sort(key=lambda unit: (unit.name != name, unit.name))

    def unit_at(self, file: str, line: int) -> Unit | None:
        return next((unit for unit in self.units if unit.holds(file, line)), None)

    def place(self, file: str, line: int, says: str = "") -> Place | None:
        unit = self.unit_at(file, line)
        return unit.place(line, says) if unit else None

    def where(self, error: BaseException, says: str = "") -> Place | None:
        """The student's innermost line in a traceback."""
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.lineno and (unit := self.unit_at(frame.filename, frame.lineno)):
                # Python 3.10 knows no columns.
                one_line = getattr(frame, "end_lineno", None) == frame.lineno
                start, end = (getattr(frame, name) if one_line else None for name in ("colno", "end_colno"))
                return unit.place(frame.lineno, says, start or 0, end)
        return None

    def loop_around(self, error: BaseException, says: str = "") -> Place | None:
        """The loop in which the code was stopped: a `while` if there is one, else the outermost."""
        loops = [
            (unit, node)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if (unit := self.unit_at(frame.f_code.co_filename, line or 0))
            for node in unit.statements()
            if isinstance(node, ast.While | ast.For) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        loops.sort(key=lambda pair: isinstance(pair[1], ast.For))
        return loops[0][0].place_of(loops[0][1], says) if loops else self.where(error, says)

    def outside_data(self, given: set[str]) -> list[tuple[Unit, ast.Name]]:
        """Where the code reads one of the notebook's variables."""
        return [
            (unit, name)
            for unit in self.units
            for local in [set(stored(unit.node)) | given]
            for name in sorted(loaded(unit.node), key=lambda name: (name.lineno, name.col_offset))
            if name.id not in local and name.id in self.names and _is_data(self.names[name.id])
        ]


def _is_data(value: Any) -> bool:
    return not callable(value) and type(value).__name__ != "module"


def _units(file: str) -> list[Unit]:
    lines = linecache.getlines(file)
    try:
        tree = ast.parse("".join(lines))
    except SyntaxError:
        return []
    return [
        Unit(node, lines, file) for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign)
    ]
