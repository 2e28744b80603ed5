"""Turns a mistake or an alternative of a reference module into code that a simulated student could have written."""

import ast
import copy
from functools import cache
from types import FunctionType
from typing import Any

from mlbank.coach.show import show
from mlbank.course.code import without_types
from mlbank.exercise import AnyQuestion, Function, Mistake, Question, signature

Definitions = dict[str, ast.stmt]


@cache
def as_students_code(question: AnyQuestion, answer: Function) -> str:
    """The answer under the question's name, after private copies of whatever it uses."""
    if isinstance(answer, Mistake) and answer.row is not None:
        module, top = _from_row(question, answer.row)
    else:
        function = answer.function if isinstance(answer, Mistake) else answer
        module = _module_of(function)
        top = _definitions(module["__source__"])[function.__name__]
    parts: dict[str, str] = {}
    code = _copied(top, question.name, module, parts)
    return "\n\n\n".join([*parts.values(), code])


def _module_of(value: Any) -> dict[str, Any]:
    value = value.reference if isinstance(value, Question) else value
    members = (getattr(value, name) for name in (*vars(value), *dir(value))) if isinstance(value, type) else [value]
    return next(member.__globals__ for member in members if isinstance(member, FunctionType))


@cache
def _tree(source: str) -> ast.Module:
    return ast.parse(source)


@cache
def _definitions(source: str) -> Definitions:
    found: Definitions = {}
    for node in ast.parse(without_types(source)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            found |= {(alias.asname or alias.name).partition(".")[0]: node for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            found |= dict.fromkeys(_stored(node), node)
    return found


def _stored(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _from_row(question: AnyQuestion, row: Any) -> tuple[dict[str, Any], ast.stmt]:
    """A function with the reference's arguments that returns the row's value."""
    module = _module_of(question)
    top = copy.deepcopy(_definitions(module["__source__"])[question.reference.__name__])
    assert isinstance(top, ast.FunctionDef)
    top.name, given = "<row>", signature(question.reference).parameters
    if not callable(row):
        top.body = ast.parse(f"return {show(row, digits=17)}").body
        return module, top
    lambdas = (node for node in ast.walk(_tree(row.__globals__["__source__"])) if isinstance(node, ast.Lambda))
    formula = copy.deepcopy(next(node for node in lambdas if node.lineno == row.__code__.co_firstlineno).body)
    scope, named = question.in_scope(), signature(row).parameters.keys() - given.keys()
    for node in (node for node in ast.walk(formula) if isinstance(node, ast.Name) and node.id in named):
        node.id += f"({', '.join(f'{p}={p}' for p in signature(scope[node.id].reference).parameters if p in given)})"
    top.body = ast.parse(f"return {ast.unparse(formula)}").body
    return row.__globals__, top


def _copied(top: ast.stmt, name: str, module: dict[str, Any], parts: dict[str, str]) -> str:
    """`top` without its hint. What it needs of `module` is added to `parts`, each under a private name."""
    top, definitions = copy.deepcopy(top), _definitions(module["__source__"])
    local, own_name = set(), getattr(top, "name", "")
    if isinstance(top, ast.FunctionDef | ast.ClassDef):
        top.name, top.decorator_list = name, []
        top.body = (top.body[1:] if ast.get_docstring(top) else top.body) or [ast.Pass()]
        local = _stored(top) | {node.arg for node in ast.walk(top) if isinstance(node, ast.arg)}
    for node in ast.walk(top):
        if isinstance(node, ast.Name) and node.id in definitions.keys() - local:
            needed = node.id != own_name and isinstance(node.ctx, ast.Load)
            node.id = _needed(node.id, module, parts) if needed else name if node.id == own_name else f"_{node.id}"
    return ast.unparse(top)


def _needed(name: str, module: dict[str, Any], parts: dict[str, str]) -> str:
    """Adds a name's definition to `parts`, and returns what it is called there."""
    node = _definitions(module["__source__"])[name]
    if isinstance(node, ast.ImportFrom) and node.level:
        module = _module_of(module[name])
        node = _definitions(module["__source__"])[name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        parts |= {} if name == "np" else {name: ast.unparse(node)}
        return name
    if name not in parts:
        parts[name] = ""
        code = _copied(node, f"_{name}", module, parts)
        del parts[name]  # It must stand below what it needs.
        parts[name] = code
    return f"_{name}"
