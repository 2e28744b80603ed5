"""A cell's Python as separate statements, so that one bad line does not take the rest of its cell with it."""

import __future__

import ast
import marshal
import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", re.MULTILINE)
# Nothing is installed for a hand-in, and these change only how a notebook looks or how long it takes.
IDLE_MAGIC = re.compile(
    r"(matplotlib|config|(re)?load_ext|autoreload|timeit|pinfo2?|precision|xmode)\b"
    r"|\s*(\S+\s+)?(-m\s+)?(pip3?|conda|mamba|uv|apt(-get)?)\b"
)
WRAPPING_MAGICS = ("time", "capture", "prun")
MAX_MAGICS = 100
MAX_SYNTAX_ERRORS = 20
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Statement:
    code: bytes
    text: str  # less layout, to recognise the lesson's own statements
    binds: frozenset[str]
    reads: frozenset[str]
    imports: tuple[str, ...]
    kind: str  # import, definition, stub (a placeholder for an answer) or other


@dataclass(frozen=True)
class Code:
    file: str
    statements: tuple[Statement, ...]
    error: str  # the first syntax error
    broken: frozenset[str]  # names that the unparsable parts set out to define

    @property
    def fills(self) -> frozenset[str]:
        """The names for which the cell offers an answer."""
        return self.broken.union(*(s.binds for s in self.statements if s.kind != "stub"))


@lru_cache(maxsize=2048)
def analyse(source: str, filled: bool = False) -> Code:
    """`filled` says that a student has written in this answer cell, so a leftover stub line may go."""
    file = f"<cell-{zlib.crc32(source.encode()):08x}>"
    with warnings.catch_warnings(action="ignore"):
        lines, nodes, errors, dropped = _parse(source)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if re.search(r"^from __future__ import annotations", source, re.MULTILINE):
            flags |= __future__.annotations.compiler_flag
        statements = []
        for node in nodes:
            if filled and _is_stub_raise(node):
                continue
            if filled and isinstance(node, ast.FunctionDef):
                _drop_leftover_raise(node.body)
            written = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            try:
                statements += [_statement(part, written, file, flags) for part in _unwrap(node, written)]
            except UNPARSABLE as error:
                errors.append(_describe(error))
                dropped += f"\n{written}"
    return Code(file, tuple(statements), errors[0] if errors else "", defined_in(dropped))


def defined_in(text: str) -> frozenset[str]:
    """A quick guess that needs no parsing."""
    return frozenset(a or b for a, b in DEFINITION.findall(text))


def _describe(error: Exception) -> str:
    return f"{error.msg} (line {error.lineno})" if isinstance(error, SyntaxError) else "it cannot be parsed"


def _parse(source: str) -> tuple[list[str], list[ast.stmt], list[str], str]:
    """Parse as Python, else as IPython, and leave out each top-level block that is still wrong."""
    try:
        return source.split("\n"), ast.parse(source).body, [], ""
    except UNPARSABLE:
        lines = _from_ipython(source.replace("\xa0", " ")).split("\n")
    errors: list[str] = []
    dropped: list[str] = []
    while len(errors) < MAX_SYNTAX_ERRORS:
        try:
            return lines, ast.parse("\n".join(lines)).body, errors, "\n".join(dropped)
        except UNPARSABLE as error:
            errors.append(_describe(error))
            at = min(getattr(error, "lineno", None) or 1, len(lines)) - 1
            starts = [i for i, line in enumerate(lines) if re.match(r"(?!else\b|elif\b|except\b)[^\s#)\]}]", line)]
            start = max((i for i in starts if i <= at), default=0)
            end = min((i for i in starts if i > at), default=len(lines))
            dropped += lines[start:end]
            lines[start:end] = [""] * (end - start)
    return lines, [], errors, source


def _from_ipython(source: str) -> str:
    if len(re.findall(r"(?:^|=)[ \t]*[%!?/,;]|\?[ \t]*$", source, re.MULTILINE)) > MAX_MAGICS:
        return source  # IPython reads the whole cell again for each one
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return TransformerManager().transform_cell(source)
    except Exception:
        return source


def _unwrap(node: ast.stmt, written: str) -> Iterator[ast.stmt]:
    """`%time x = 1` is `x = 1`, and `%pip install …` is nothing."""
    match getattr(node, "value", None) if "get_ipython()" in written else None:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"))), [*args]) if args:
            words = [str(arg.value) for arg in args if isinstance(arg, ast.Constant)]
            if words and words[0] in WRAPPING_MAGICS:
                for inner in _parse(words[-1])[1]:
                    ast.increment_lineno(inner, node.lineno - 1)
                    if isinstance(node, ast.Assign) and isinstance(inner, ast.Expr):
                        inner = ast.copy_location(ast.Assign(node.targets, inner.value), node)
                    yield from _unwrap(inner, words[-1])
                return
            if words and IDLE_MAGIC.match(words[0]):
                return
    if isinstance(node, ast.Import):  # so that one absent module does not take the others with it
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    else:
        yield node


def _statement(node: ast.stmt, written: str, file: str, flags: int) -> Statement:
    if isinstance(node, ast.Expr):
        code = compile(ast.Expression(node.value), file, "eval", flags, dont_inherit=True)
    else:
        code = compile(ast.Module([node], []), file, "exec", flags, dont_inherit=True)
    imports = tuple(_imports(node)) if "import" in written else ()
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        binds, kind = {node.name}, "stub" if _is_stub_body(node.body) else "definition"
    else:
        binds, kind = set(_bound(node)), "import" if isinstance(node, ast.Import | ast.ImportFrom) else "other"
        value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else node
        if value is None or (isinstance(value, ast.Constant) and value.value in (None, ..., "")):
            kind = "stub"
    reads = set(_names(code)) if kind != "import" else set()
    text = re.sub(r"\s+", "", ast.unparse(node) if kind == "import" else written)
    return Statement(marshal.dumps(code), text, frozenset(binds), frozenset(reads), imports, kind)


def _names(code: CodeType) -> Iterator[str]:
    """The globals that `code` may touch. Attribute names come along, which does no harm."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name | ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
        target: ast.AST = node
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        for inner in ast.iter_child_nodes(node):
            yield from _bound(inner)


def _imports(node: ast.AST) -> Iterator[str]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Import):
            yield from (alias.name for alias in inner.names)
        elif isinstance(inner, ast.ImportFrom) and inner.module:
            yield inner.module


def _is_stub_raise(node: ast.stmt) -> bool:
    match node:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _is_stub_body(body: list[ast.stmt]) -> bool:
    idle = [isinstance(n, ast.Pass) or isinstance(getattr(n, "value", None), ast.Constant) for n in body]
    first = next((n for n, skip in zip(body, idle, strict=True) if not skip or isinstance(n, ast.Return)), None)
    return first is None or _is_stub_raise(first)


def _drop_leftover_raise(body: list[ast.stmt]) -> None:
    """The stub's raise, where the function goes on below it."""
    body[:-1] = [node for node in body[:-1] if not _is_stub_raise(node)]
