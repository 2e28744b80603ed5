"""What a test cell of a bank notebook hides: a call of `verify`, asserts of its own, or both."""

import ast
from typing import NamedTuple

from mlbank.course.code import Statement, statements_of


class Test(NamedTuple):
    calls: list[tuple[str, str]]  # of `verify`, each with its module and question
    others: list[Statement]  # the rest of what is hidden, and the visible statements that it needs

    @property
    def asserts(self) -> bool:
        return not self.calls or any(statement.kind != "import" for statement in self.others)


def split(source: str, released: str) -> Test:
    statements = [s for s in statements_of(source) if not _imports_mlbank(s)]
    visible = {statement.source for statement in statements_of(released)}
    calls = {s: call for s in statements if (call := _verify_call(s.node))}
    others: list[Statement] = []
    needed: set[str] = set()
    for s in reversed(statements):
        if s not in calls and (s.source not in visible or needed & (s.names.binds | s.names.changes)):
            others.insert(0, s)
            needed |= s.names.reads
    return Test(list(calls.values()), others)


def _imports_mlbank(statement: Statement) -> bool:
    return statement.kind == "import" and any(name.split(".")[0] == "mlbank" for name in statement.names.imports)


def _verify_call(node: ast.stmt | None) -> tuple[str, str] | None:
    match node:
        case ast.Expr(ast.Call(ast.Name("verify") | ast.Attribute(ast.Name(), "verify"), arguments, keywords)):
            given = dict(zip(("assignment", "question"), arguments, strict=False))
            given |= {keyword.arg: keyword.value for keyword in keywords if keyword.arg}
            module, question = (str(getattr(given.get(name), "value", "")) for name in ("assignment", "question"))
            return module, question
    return None
