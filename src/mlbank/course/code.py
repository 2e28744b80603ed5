"""A cell's top-level statements, with the names that each reads and binds. Nothing here runs any code."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

DEFINITION = re.compile(r"^(?:%time[ \t]+)?(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", re.MULTILINE)
BLOCK_START = re.compile(r"(?!else\b|elif\b|except\b|finally\b)[^\s#)\]}]")
IDLE_CELL_MAGIC = re.compile(r"\A(\s*)%%(time|capture)[ \t]*$", re.MULTILINE)
MAX_SYNTAX_ERRORS = 20
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IMMUTABLE = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)
RANDOM = "<random>"  # Reading this name stands for using the state of a global random generator.

# A function is one that keeps no state, a stub is a placeholder for an answer, and opaque text is not plain Python.
Kind = Literal["import", "function", "constant", "stub", "opaque", "other"]


@dataclass
class Names:
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # by item or attribute, as in `xi[0] = 1`
    deferred: set[str] = field(default_factory=set)  # read inside a function, whenever that is called
    declared: set[str] = field(default_factory=set)  # bound from an inner scope, by `global` or `:=`
    imports: set[str] = field(default_factory=set)
    has_function: bool = False


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    line: int
    kind: Kind
    names: Names
    node: ast.stmt | None = None

    @property
    def assigned(self) -> set[str]:
        """The names that surely get a new value, which in a loop or a branch they may not."""
        plain = isinstance(self.node, ast.Assign | ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
        return self.names.binds - self.names.declared if plain else set()


class Definition(NamedTuple):
    """A statement, as the second reading may call on it."""

    place: int  # of its cell
    source: str
    binds: set[str]
    reads: set[str]
    kind: Kind


@lru_cache(maxsize=2048)
def statements_of(source: str) -> tuple[Statement, ...]:
    """Whatever is not Python, such as a magic or a slip, is a statement of its own and spoils no other."""
    source = IDLE_CELL_MAGIC.sub(r"\1", source)
    if source.lstrip().startswith("%%"):
        return (_opaque(source, 1),)
    try:
        with warnings.catch_warnings(action="ignore"):
            return tuple(sorted(_split(source), key=lambda statement: statement.line))
    except UNPARSABLE:
        return (_opaque(source, 1),)


def filled_names(statements: Iterable[Statement]) -> set[str]:
    """The names that are given more than a placeholder."""
    return {name for s in statements if s.kind != "stub" for name in s.names.binds | s.names.changes}


def defined_in(text: str) -> frozenset[str]:
    """A quick guess that needs no parsing."""
    return frozenset(a or b for a, b in DEFINITION.findall(text))


def without_types(source: str) -> str:
    """The same code less its annotations and comments."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant("")
    return ast.unparse(tree)


def _opaque(text: str, line: int) -> Statement:
    return Statement(text, line, "opaque", Names(set(re.findall(r"\w+", text)), set(defined_in(text))))


def _split(source: str) -> Iterator[Statement]:
    lines = source.split("\n")
    for attempt in range(MAX_SYNTAX_ERRORS):
        try:
            nodes = ast.parse("\n".join(lines)).body
        except SyntaxError as error:
            if attempt == 0:  # Pasted code is often indented, or has non-breaking spaces.
                lines = textwrap.dedent(source.replace("\xa0", " ")).split("\n")
                continue
            start, end = _block_around(lines, min(error.lineno or 1, len(lines)) - 1)
            yield _opaque("\n".join(lines[start:end]), start + 1)
            lines[start:end] = [""] * (end - start)
        else:
            encoded = [line.encode() for line in lines]
            yield from (statement for node in nodes for statement in _statements(node, encoded))
            return
    raise SyntaxError


def _block_around(lines: list[str], at: int) -> tuple[int, int]:
    starts = [number for number, line in enumerate(lines) if BLOCK_START.match(line)]
    return max((n for n in starts if n <= at), default=0), min((n for n in starts if n > at), default=len(lines))


def _statements(node: ast.stmt, lines: list[bytes]) -> Iterator[Statement]:
    if isinstance(node, ast.Import):  # One absent module must not take the others with it.
        for part in (ast.Import([alias]) for alias in node.names):
            yield Statement(ast.unparse(part), node.lineno, "import", _scan([part]), part)
        return
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    own = lines[first - 1 : node.end_lineno]
    if len(own) == 1:  # ast.get_source_segment would read the whole cell again for each statement.
        text = own[0][node.col_offset : node.end_col_offset]
    else:
        text = b"\n".join([own[0][node.col_offset :], *own[1:-1], own[-1][: node.end_col_offset]])
    names = _scan([node])
    if isinstance(node, ast.For):  # A loop binds its own variable before it reads it.
        names.reads -= _scan([node.target]).binds - _scan([node.iter]).reads
    yield Statement(text.decode(), first, _kind(node, names), names, node)


def _kind(node: ast.stmt, names: Names) -> Kind:
    match node:
        case ast.ImportFrom():
            return "import"
        case ast.FunctionDef() if _is_stub_body(node.body):
            return "stub"
        case ast.FunctionDef(decorator_list=[]) if not names.declared:
            defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
            parts = (part for value in defaults for part in ast.walk(value))
            return "function" if all(isinstance(part, IMMUTABLE) for part in parts) else "other"
        case ast.Assign(value=ast.Constant(value)) | ast.AnnAssign(value=ast.Constant(value)) if not names.changes:
            return "stub" if value in (None, ..., "") else "constant"
        case ast.AnnAssign(value=None):
            return "stub"
    return "stub" if is_stub_raise(node) else "other"


def is_stub_raise(node: ast.stmt) -> bool:
    match node:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _is_stub_body(body: list[ast.stmt]) -> bool:
    """It holds no more than a docstring, `pass`, the stub's raise, and then perhaps the stub's own `return`."""
    work = [
        n for n in body if not isinstance(n, ast.Pass) and not (type(n) is ast.Expr and type(n.value) is ast.Constant)
    ]
    given_return = len(work) == 2 and isinstance(work[1], ast.Return) and isinstance(work[1].value, ast.Name)
    return not work or (is_stub_raise(work[0]) and (len(work) == 1 or given_return))


def _scan(nodes: Iterable[ast.AST]) -> Names:
    names, pending = Names(), list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            (names.binds if isinstance(node.ctx, ast.Store) else names.reads).add(node.id)
        elif isinstance(node, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)):
            pending += _enter_scope(node, names)
        elif not isinstance(node, ast.Constant | ast.expr_context | ast.operator):
            _note_names(node, names)
            pending += _parts(node)
    return names


def _parts(node: ast.AST) -> Iterable[ast.AST]:
    """A node's children, less a `.random` that does not by itself lead to a global generator."""
    match node:
        case ast.Attribute(ast.Attribute(owner, "random"), "default_rng", ast.Load()):
            return [owner]
        case ast.Call(ast.Attribute(owner, "random"), arguments, keywords):  # It is a method, and not the module.
            return [owner, *arguments, *keywords]
    return ast.iter_child_nodes(node)


def _note_names(node: ast.AST, names: Names) -> None:
    match node:
        case ast.Attribute(attr="random", ctx=ast.Load()):
            names.reads.add(RANDOM)
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            target: ast.expr = node
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            names.changes |= {target.id} if isinstance(target, ast.Name) else set()
        case ast.arg(name):
            names.binds.add(name)
        case ast.AugAssign(ast.Name(name)):
            names.reads.add(name)
        case ast.Global(declared):
            names.declared.update(declared)
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            modules = {prefix + alias.name for alias in aliases}
            names.imports |= modules
            names.binds |= {alias.asname or alias.name.partition(".")[0] for alias in aliases}
            names.reads |= {RANDOM for module in modules if "random" in module.split(".")}


def _enter_scope(node: ast.AST, names: Names) -> list[ast.AST]:
    """Add what an inner scope does to the names around it. Returns the parts of it that are evaluated outside."""
    inner = _scan(ast.iter_child_nodes(node))
    if isinstance(node, COMPREHENSIONS):
        inner.declared |= {each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)}
    local = set() if isinstance(node, ast.ClassDef) else inner.binds - inner.declared
    names.reads |= inner.reads - local
    names.deferred |= (inner.reads if isinstance(node, FUNCTIONS) else inner.deferred) - local
    names.declared |= inner.declared
    names.binds |= inner.declared & inner.binds
    names.imports |= inner.imports
    names.has_function |= inner.has_function or isinstance(node, FUNCTIONS)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        names.binds.add(node.name)
    if isinstance(node, FUNCTIONS):
        return list(filter(None, (*node.args.defaults, *node.args.kw_defaults)))
    return [node.generators[0].iter] if isinstance(node, COMPREHENSIONS) else []
