"""Cuts a question's driver out of its module, to run beside the student's code."""

import ast
from functools import cache

from mlbank import Problem
from mlbank.course.code import statements_of, without_types
from mlbank.exercise import AnyQuestion, Question
from mlbank.run import wire


@cache
def driver_of(question: AnyQuestion) -> wire.Driver | None:
    """The driver with the imports, constants and plain functions that it needs. No question's code goes with it."""
    driver = question.driver
    if driver is None:
        return None
    module, own_name = getattr(driver, "__globals__", {}), getattr(question.driver, "__name__", "")
    if "__source__" not in module or module.get(own_name) is not driver:
        raise Problem("its driver must be a function at the top level of the module")
    questions = {name: each for name, each in module.items() if isinstance(each, Question)}
    answers = {id(f) for q in questions.values() for f in (*q.alternatives, *(m.function for m in q.mistakes))}
    statements = [s for s in statements_of(without_types(module["__source__"])) if not _is_ours(s.node)]
    needed, kept = [own_name], set()
    for name in needed:
        if id(module.get(name)) in answers:
            raise Problem(f"its driver calls {name}, whose code must not reach the student's")
        for statement in (s for s in statements if name in s.names.binds and name not in questions):
            kept.add(statement)
            needed += statement.names.reads.difference(needed)
    if ours := [
        name
        for name in needed
        if name in module and name not in questions and not any(name in s.names.binds for s in kept)
    ]:
        raise Problem(f"its driver needs {ours[0]}, which comes from mlbank or another module. Pass it in the case")
    source = "\n".join(s.source for s in statements if s in kept)
    return wire.Driver(source, own_name, {name: questions[name].name for name in needed if name in questions})


def _is_ours(node: ast.stmt | None) -> bool:
    """These imports cannot be made beside the student's code."""
    if not isinstance(node, ast.ImportFrom):
        return False
    return bool(node.level) or (node.module or "").startswith(("mlbank", "__future__"))
