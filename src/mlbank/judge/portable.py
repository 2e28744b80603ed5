"""Cuts a driver, a view or a property out of its module, to run beside the student's code."""

import ast
from functools import cache
from types import FunctionType
from typing import Any

from mlbank import Problem
from mlbank.course.code import Statement, statements_of, without_types
from mlbank.exercise import AnyQuestion, Function, Question
from mlbank.run import wire

LAMBDA = "unnamed"


@cache
def driver_of(question: AnyQuestion) -> wire.Code | None:
    driver = question.driver
    if driver and not (_is_authors(driver) and getattr(driver, "__name__", "") in vars_of(driver)):
        raise Problem("its driver must be a function at the top level of the module")
    return driver and _cut_out(driver)[0]


def vars_of(function: Any) -> dict[str, Any]:
    return getattr(function, "__globals__", {})


def _is_authors(function: Function) -> bool:
    return isinstance(function, FunctionType) and "__source__" in function.__globals__


@cache
def for_notebook(function: Function, question: AnyQuestion) -> wire.Code | None:
    """None unless students may read it: it shares no code with a reference, and takes along no data."""
    if not _is_authors(function):
        module, name = getattr(function, "__module__", None) or "numpy", getattr(function, "__name__", "")
        return wire.Code(f"from {module} import {name}", name, {}) if name.isidentifier() else None
    try:
        code, kept = _cut_out(function)
    except Problem:
        return None
    questions = _questions(vars_of(function))
    of_references = _needed(vars_of(function), list(questions), {})[1]
    secret = any(s.kind not in ("import", "constant") and (s in of_references or s.kind != "function") for s in kept)
    return None if secret or question.name in code.questions.values() else code


def _questions(module: dict[str, Any]) -> dict[str, AnyQuestion]:
    return {name: each for name, each in module.items() if isinstance(each, Question)}


@cache
def _statements(source: str) -> list[Statement]:
    """A module's statements, less their decorators and the imports that cannot be made beside the student's code."""
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.decorator_list = [each for each in node.decorator_list if "cache" in ast.unparse(each)]
    tree.body = [node for node in tree.body if not _is_ours(node)]
    return list(statements_of(without_types(ast.unparse(tree))))


def _is_ours(node: ast.stmt) -> bool:
    if not isinstance(node, ast.ImportFrom):
        return False
    return bool(node.level) or (node.module or "").startswith(("mlbank", "__future__"))


def _needed(
    module: dict[str, Any], names: list[str], left: dict[str, AnyQuestion]
) -> tuple[list[str], list[Statement]]:
    """All that `names` lead to, and the statements that define it, but for the questions that are `left` out."""
    statements, kept = _statements(module["__source__"]), set()
    for name in names:
        for statement in (s for s in statements if name in s.names.binds and name not in left):
            kept.add(statement)
            names += sorted(statement.names.reads.difference(names))
    return names, [statement for statement in statements if statement in kept]


def _cut_out(function: Any) -> tuple[wire.Code, list[Statement]]:
    """With the imports, constants and plain functions that it needs. No question's code goes with it."""
    module, name, own = vars_of(function), function.__name__, ""
    questions = _questions(module)
    if name == "<lambda>":
        lambdas = [n for n in ast.walk(ast.parse(module["__source__"])) if isinstance(n, ast.Lambda)]
        alike = [node for node in lambdas if node.lineno == function.__code__.co_firstlineno]
        alike = [node for node in alike if _variables(node) == function.__code__.co_varnames[:1]]
        if len(alike) != 1:
            raise Problem("two lambdas share a line")
        name, own = LAMBDA, f"{LAMBDA} = {ast.unparse(alike[0])}"
    if function.__closure__ or not (own or module.get(name) is function):
        raise Problem(f"{name} is not at the top level of the module")
    names, kept = _needed(module, sorted(statements_of(own)[0].names.reads) if own else [name], questions)
    answers = {id(f) for q in questions.values() for f in (*q.alternatives, *(m.function for m in q.mistakes))}
    defined = set(questions).union(*(statement.names.binds for statement in kept))
    for each in names:
        if id(module.get(each)) in answers:
            raise Problem(f"its driver calls {each}, whose code must not reach the student's")
        if each in module and each not in defined:
            raise Problem(f"its driver needs {each}, which comes from mlbank or another module. Pass it in the case")
    source = "\n".join([*(statement.source for statement in kept), own])
    return wire.Code(source, name, {each: questions[each].name for each in names if each in questions}), kept


def _variables(node: ast.Lambda) -> tuple[str, ...]:
    return tuple(each.arg for each in node.args.args[:1])
