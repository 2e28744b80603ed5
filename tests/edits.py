"""Small edits to a lesson's model functions, to find hidden inputs that are too weak."""

import ast
import copy
import signal

from mlbank.course.folders import BANK, Course
from mlbank.course.notebook import read_cells
from mlbank.judge.trusted import answer_in, open_exercise

OPERATORS = {
    ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Mult: [ast.Div, ast.Add], ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult], ast.Pow: [ast.Mult], ast.BitAnd: [ast.BitOr], ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or], ast.Or: [ast.And], ast.USub: [ast.UAdd],
    ast.Lt: [ast.LtE, ast.Gt], ast.LtE: [ast.Lt, ast.GtE], ast.Gt: [ast.GtE, ast.Lt], ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq], ast.NotEq: [ast.Eq],
}  # fmt: skip
PAIRS = [("sum", "mean"), ("min", "max"), ("minimum", "maximum"), ("all", "any"), ("var", "std")]
NAMES = dict(PAIRS) | {b: a for a, b in PAIRS} | {"log": "log10", "exp": "exp2", "T": "real", "ones": "zeros"}


def changes(node):
    if type(getattr(node, "op", None)) in OPERATORS:
        yield from (("op", other()) for other in OPERATORS[type(node.op)])
    if isinstance(node, ast.Compare):
        for i, op in enumerate(node.ops):
            for other in OPERATORS.get(type(op), []):
                yield "ops", [*node.ops[:i], other(), *node.ops[i + 1 :]]
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield "value", not node.value
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (("value", node.value + step) for step in (1, -1))
    if isinstance(node, ast.Attribute) and node.attr in NAMES:
        yield "attr", NAMES[node.attr]


def edits(function):
    """Each (changed line, changed function) that differs from `function` in one place of its body."""
    before = ast.unparse(function).splitlines()
    signature = set(ast.walk(function.args))
    for position, node in enumerate(ast.walk(function)):
        for field, value in [] if node in signature else changes(node):
            edited = copy.deepcopy(function)
            setattr(list(ast.walk(edited))[position], field, value)
            code = ast.unparse(edited)
            yield next(b.strip() for a, b in zip(before, code.splitlines(), strict=True) if a != b), code


def surviving_edits(name):
    """The edits to the model functions of `name` that keep their marks, under any of three secrets."""
    cells = [c for c in read_cells(BANK / "source" / name / f"{name}.ipynb") if c.role in ("given", "answer")]
    namespace = {}
    for cell in cells:
        exec(cell.source, namespace)
    exercises = [open_exercise(Course(BANK), name, secret) for secret in "abc"]
    functions = [n for c in cells if c.role == "answer" for n in ast.parse(c.source).body]
    survivors, tried = set(), 0
    for function in functions:
        if isinstance(function, ast.FunctionDef) and function.name in exercises[0].questions:
            for line, code in edits(function):
                tried += 1
                edited = dict(namespace)
                exec(code, edited)
                if any(passes(edited, exercise, function.name) for exercise in exercises):
                    survivors.add(f"{function.name}: {line}")
    assert tried, f"{name} has no model function to edit"
    return survivors


def passes(namespace, exercise, name):
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 2, 0.05)
    try:
        key, outcomes = answer_in(namespace, exercise, name)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return key.passes(outcomes)
