"""Gives a lesson's top-level names other spellings, in its code and in its text."""

import ast
import re
from collections.abc import Iterator, Mapping

from mlbank.course.code import COMPREHENSIONS, FUNCTIONS, statements_of

Names = Mapping[str, str]
CODE_SPAN = re.compile(r"(`+).+?\1", re.DOTALL)
IDENTIFIER = re.compile(r"""(?<![\w."'])[^\W\d]\w*(?![\w"'=])""")


def in_markdown(text: str, names: Names) -> str:
    return CODE_SPAN.sub(lambda span: IDENTIFIER.sub(lambda word: names.get(word[0], word[0]), span[0]), text)


def in_code(source: str, names: Names) -> str:
    """A parameter or a local variable of the same name stays as it is."""
    lines = [line.encode() for line in source.split("\n")]
    places: set[tuple[int, int, str]] = set()
    for statement in statements_of(source):
        if statement.node:
            places |= set(_uses(statement.node, set(names), lines))
        else:  # A magic has no syntax tree.
            for row, line in enumerate(statement.source.encode().split(b"\n"), statement.line):
                places |= {(row, word.start(), word[0].decode()) for word in re.finditer(rb"(?<![\w.])\w+", line)}
    for row, column, name in sorted(places, reverse=True):
        line, end = lines[row - 1], column + len(name.encode())
        if name in names and line[column:end] == name.encode():
            lines[row - 1] = line[:column] + names[name].encode() + line[end:]
    return b"\n".join(lines).decode()


def _uses(node: ast.AST, names: set[str], lines: list[bytes]) -> Iterator[tuple[int, int, str]]:
    if isinstance(node, ast.Name) and node.id in names:
        yield node.lineno, node.col_offset, node.id
    elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Global):
        for name in names & set(node.names if isinstance(node, ast.Global) else [node.name]):
            if found := re.search(rb"\b%s\b" % name.encode(), lines[node.lineno - 1]):
                yield node.lineno, found.start(), name
    if isinstance(node, FUNCTIONS):
        outside = [*node.args.defaults, *filter(None, node.args.kw_defaults), *getattr(node, "decorator_list", ())]
    else:
        outside = [node.generators[0].iter] if isinstance(node, COMPREHENSIONS) else []
    for part in outside:
        yield from _uses(part, names, lines)
    inner = names - _bound_in(node) if isinstance(node, (*FUNCTIONS, *COMPREHENSIONS)) else names
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.ClassDef) and isinstance(child, ast.FunctionDef)
        yield from (use for use in _uses(child, inner, lines) if not (is_method and _is_def(use, lines)))


def _is_def(use: tuple[int, int, str], lines: list[bytes]) -> bool:
    return lines[use[0] - 1][: use[1]].split()[-1:] == [b"def"]


def _bound_in(scope: ast.AST) -> set[str]:
    bound, declared, pending = set(), set(), list(ast.iter_child_nodes(scope))
    for node in pending:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Global):
            declared.update(node.names)
        elif isinstance(node, ast.FunctionDef):
            bound.add(node.name)
        if not isinstance(node, (*FUNCTIONS, *COMPREHENSIONS)):
            pending += ast.iter_child_nodes(node)
    return bound - declared


def in_messages(source: str, name: str, new: str) -> str:
    """A question's own cells speak of it in plain words: "# Set xi to a list", "xi should hold five numbers"."""
    word = rf"(?<![\w.])(?a:{re.escape(name)}\b)"
    in_comment = re.compile(rf"^(# (?:\w+ )?){word}", re.MULTILINE)
    opening_a_message = re.compile(rf"""^((?:assert\b.*, | +)f?["'](?:Set |Make |Give )?){word}""", re.MULTILINE)
    return opening_a_message.sub(rf"\g<1>{new}", in_comment.sub(rf"\g<1>{new}", source))
