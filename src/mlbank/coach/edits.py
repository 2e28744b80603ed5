"""Small edits of a student's syntax tree. Each has a rank: the lower, the likelier it is to undo a real slip."""

import ast
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from mlbank.coach.source import SCOPES, Located, Unit, is_idle, loaded, stored

Node = TypeVar("Node", bound=ast.AST)
NUMPY = "_coach_np"  # A trial's namespace has this, whatever the student calls it.
Slot = tuple[Any, str | int]  # a node and one of its fields, or a list and an index


class Edit(NamedTuple):
    rank: float
    kind: str
    unit: Unit
    node: Located  # to be shown
    changes: Sequence[tuple[Slot, Any]]  # Each new value may also be a template with its parts, built when needed.

    def apply(self) -> list[tuple[Slot, Any]]:
        """Returns what `put` needs to undo it."""
        return put([(slot, new.build(self.node) if isinstance(new, Template) else new) for slot, new in self.changes])


def put(changes: Sequence[tuple[Slot, Any]]) -> list[tuple[Slot, Any]]:
    before: list[tuple[Slot, Any]] = []
    for (holder, key), value in changes:
        if isinstance(key, int):
            before.append(((holder, key), holder[key]))
            holder[key] = value
        else:
            before.append(((holder, key), getattr(holder, key)))
            setattr(holder, key, value)
    return before[::-1]


class Template:
    """Code in which A, B and C stand for parts of the student's."""

    def __init__(self, text: str, *parts: ast.AST) -> None:
        self.text, self.parts = text, parts

    def build(self, at: Located) -> Any:
        return self._copy(_parsed(self.text), at)

    def _copy(self, node: Any, at: Located) -> Any:
        if isinstance(node, list):
            return [self._copy(each, at) for each in node]
        if isinstance(node, ast.Name) and node.id in ("A", "B", "C") and ord(node.id) - ord("A") < len(self.parts):
            return self.parts[ord(node.id) - ord("A")]
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        return _at(type(node)(**{name: self._copy(value, at) for name, value in ast.iter_fields(node)}), at)


@cache
def _parsed(text: str) -> ast.AST:
    (statement,) = ast.parse(text.replace("np.", f"{NUMPY}.")).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def _at(node: Node, place: Located) -> Node:
    """`ast.copy_location`, but several times quicker."""
    vars(node).update(lineno=place.lineno, col_offset=place.col_offset)
    vars(node).update(end_lineno=place.end_lineno, end_col_offset=place.end_col_offset)
    return node


def _name(name: str, at: Located, context: type[ast.expr_context] = ast.Load) -> ast.Name:
    return _at(ast.Name(name, context()), at)


OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add, ast.Mult, ast.Div],
    ast.Mult: [ast.Div, ast.MatMult, ast.Add, ast.Sub, ast.Pow],
    ast.Div: [ast.Mult, ast.FloorDiv, ast.Sub],
    ast.FloorDiv: [ast.Div, ast.Mod, ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.BitXor: [ast.Pow],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
COMPARISONS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.Gt, ast.GtE, ast.NotEq],
    ast.LtE: [ast.Lt, ast.GtE, ast.Gt, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt, ast.LtE, ast.NotEq, ast.Eq],
    ast.GtE: [ast.Gt, ast.LtE, ast.Lt, ast.Eq],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE, ast.In, ast.Lt, ast.Gt],
    ast.NotEq: [ast.Eq, ast.NotIn, ast.Lt, ast.Gt],
    ast.In: [ast.NotIn, ast.Eq],
    ast.NotIn: [ast.In, ast.NotEq],
    ast.Is: [ast.Eq, ast.IsNot],
    ast.IsNot: [ast.NotEq, ast.Is],
}
# Names that are taken for one another.
FAMILIES = """sum mean prod, min max minimum maximum, argmin argmax, all any, var std, log log10 log2, zeros ones empty,
zeros_like ones_like, floor ceil round, int float, append extend, dot multiply outer, inv pinv, eigvals eigvalsh,
hstack vstack column_stack, sqrt square, exp exp2, pop remove, index count, sort sorted, keys values, eye ones diag"""
# What is often left out of a formula, and the rank of putting it back.
WRAPPERS = {"-A": 3, "A.T": 3, "np.sum(A)": 3.5, "A ** 2": 3.5, "A / 2": 3.5, "2 * A": 3.5, "abs(A)": 3.5}
WRAPPERS |= {"np.sqrt(A)": 4, "1 - A": 4, "1 / A": 4.5, "np.maximum(0, A)": 4, "np.log(A)": 4.5, "np.mean(A)": 4.5}
WRAPPERS |= {"A + 1": 4.5, "A - 1": 4.5, "np.ravel(A)": 4, "np.exp(A)": 5, "np.asarray(A)[:, None]": 5}


@cache
def _relatives(name: str) -> list[str]:
    families = (family.split() for family in FAMILIES.split(","))
    return [other for family in families if name in family for other in family if other != name]


def edits_of(unit: Unit, functions: Sequence[str], known: Container[str], rank: float) -> Iterator[Edit]:
    """`functions` are the earlier answers, of which one may have been left out. The notebook has `known`."""
    scopes = [node for node in ast.walk(unit.node) if isinstance(node, SCOPES)]
    inner = {id(node) for scope in scopes for node in ast.walk(scope) if node is not scope}
    for scope in (scope for scope in scopes if id(scope) not in inner):
        yield from (edit for edit in _Editor(unit, scope, functions, known, rank).edits() if edit.rank <= rank)


class _Editor:
    def __init__(
        self,
        unit: Unit,
        scope: ast.FunctionDef | ast.Lambda,
        functions: Sequence[str],
        known: Container[str],
        rank: float,
    ) -> None:
        self.unit, self.scope, self.functions, self.rank = unit, scope, functions, rank
        self.names = stored(scope)
        self.parameters = [each.arg for each in scope.args.args if each.arg != "self"]
        read = {name.id for name in loaded(scope)}
        self.read = [name for name in sorted(read) if name in self.names or name not in known]
        self.unread = [name for name in self.names if name not in read and name not in ("_", "self")]

    def edit(self, rank: float, kind: str, node: Located, slot: Slot, new: Any) -> Edit:
        return Edit(rank, kind, self.unit, node, [(slot, new)])

    def edits(self) -> Iterator[Edit]:
        yield from self.below(self.scope, "body")
        yield from self.renamings()

    def below(self, parent: ast.AST, field: str) -> Iterator[Edit]:
        value = getattr(parent, field)
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield from self.block(parent, field)
        children = (
            [((value, i), each) for i, each in enumerate(value)]
            if isinstance(value, list)
            else [((parent, field), value)]
        )
        for slot, node in children:
            if not isinstance(node, ast.AST) or _is_output(node):
                continue
            is_callee = isinstance(parent, ast.Call) and field == "func"
            if isinstance(node, ast.expr) and not is_callee and not self.is_library(node):
                yield from self.expression(node, slot, parent, field)
            for inner in node._fields:
                yield from self.below(node, inner) if inner not in ("returns", "annotation", "ctx") else ()

    def is_library(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in ("np", "numpy", "math", "pd") and node.id not in self.names

    def expression(self, node: ast.expr, slot: Slot, parent: ast.AST, field: str) -> Iterator[Edit]:
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            yield from self.indices(node) if isinstance(node, ast.Subscript) else ()
            for other in self.read if isinstance(node, ast.Name) else ():
                yield self.edit(2.8 if other in self.names else 1.9, "name", node, slot, _name(other, node, ast.Store))
            return
        # NumPy never finishes reading a list that holds itself.
        holders = {name.id for part in _containers(parent) for name in loaded(part)}
        for rank, kind, new in self.replacements(node):
            if not (isinstance(new, ast.Name) and new.id in holders):
                yield self.edit(rank, kind, node, slot, new)
        yield from self.in_place(node)
        if field in ("test", "ifs") or isinstance(parent, ast.BoolOp):
            yield self.edit(2.5, "condition", node, slot, Template("not A", node))
        elif field == "iter":
            for text in ("list(A)", "A[1:]", "A[::-1]", "range(len(A))", "range(A)"):
                yield self.edit(2.5, "bound", node, slot, Template(text, node))
        elif field in ("slice", "lower", "upper") or _is_call(parent, "range") or isinstance(parent, ast.Tuple):
            if not isinstance(node, ast.Slice | ast.Tuple | ast.Constant):
                yield from (self.edit(2.2, "bound", node, slot, Template(text, node)) for text in ("A + 1", "A - 1"))
            if _is_call(parent, "range"):
                sizes = (f"len({name}{part})" for name in self.parameters for part in ("", "[0]"))
                yield from (self.edit(2.4, "bound", node, slot, Template(text)) for text in sizes)
        elif not isinstance(node, ast.Slice | ast.Starred | ast.Tuple):
            yield from self.omissions(node, slot, parent)

    def replacements(self, node: ast.expr) -> Iterator[tuple[float, str, Any]]:
        match node:
            case ast.Name(name):
                for other in (other for other in self.names if other != name):
                    yield 1.8 if other in self.unread else 2.6, "name", _name(other, node)
                if name not in self.names:
                    yield from ((2.6, "name", Template(f"len({other})")) for other in self.parameters)
            case ast.Constant(bool(truth)):
                yield 1.5, "constant", Template(repr(not truth))
            case ast.Constant(int(value) | float(value)):
                numbers = {0.5: 2.8, 2: 2.8, -value: 2, 1: 2, 0: 2, value - 1: 1.6, value + 1: 1.6}
                yield from ((rank, "constant", Template(repr(n))) for n, rank in numbers.items() if n != value)
                yield 2.4, "type", Template(repr(float(value)))
                for other in self.parameters:
                    yield 1.9 if other in self.unread else 3.2, "constant", _name(other, node)
                    yield 3.2, "constant", Template(f"len({other})")
                if "linalg" not in "".join(self.unit.lines):  # LAPACK may never return from an infinity.
                    yield from ((3.4, "constant", Template(text)) for text in ("np.inf", "-np.inf"))
            case ast.UnaryOp(_, operand):
                yield 1.2, "operator", operand
            case ast.BinOp(left, op, right):
                yield from _operands(node, left, op, right)
            case ast.BoolOp(_, values):
                yield from ((2.9, "extra", each) for each in values)
            case ast.Attribute(inner, "T"):
                yield 1.5, "transpose", inner
            case ast.Subscript(inner):
                yield 2.7, "index", inner
            case ast.IfExp(test, body, orelse):
                yield 2, "condition", Template("C if A else B", test, body, orelse)
            case ast.Call():
                yield from self.call(node)

    def call(self, node: ast.Call) -> Iterator[tuple[float, str, Any]]:
        func, args = node.func, node.args
        name = func.attr if isinstance(func, ast.Attribute) else getattr(func, "id", "")

        def like(
            func: ast.expr = func, args: list[ast.expr] = args, keywords: list[ast.keyword] = node.keywords
        ) -> Any:
            return _at(ast.Call(func, args, keywords), node)

        for other in _relatives(name):
            if isinstance(func, ast.Attribute):
                yield 1.7, "function", like(Template(f"A.{other}", func.value).build(node))
            yield (
                1.75,
                "function",
                like(Template(f"np.{other}" if other not in ("int", "float", "sorted") else other).build(node)),
            )
        if isinstance(func, ast.Attribute) and getattr(func.value, "id", "") == "math":
            yield 1.7, "function", like(Template(f"np.{name}").build(node))
        is_method = isinstance(func, ast.Attribute) and not self.is_library(func)
        for inner in [func.value] if is_method and isinstance(func, ast.Attribute) else args[:2]:
            yield from [] if isinstance(inner, ast.Starred) else [(2.3, "extra", inner)]
        for i in range(len(args) - 1):
            yield 2.1, "order", like(args=[*args[:i], args[i + 1], args[i], *args[i + 2 :]])
        for i in range(len(args) if args[1:] else 0):
            yield 2, "bound" if name == "range" else "extra", like(args=args[:i] + args[i + 1 :])
        if name == "range" and len(args) == 1:
            yield 2.3, "bound", Template("range(1, A)", args[0])
        for keyword in node.keywords:
            kind = "axis" if keyword.arg == "axis" else "extra"
            yield 1.7, kind, like(keywords=[each for each in node.keywords if each is not keyword])
        for kind, text in _keywords(name):
            (added,) = Template(f"f({text})").build(node).keywords
            kept = [each for each in node.keywords if each.arg != added.arg]
            numpys = (
                like(Template(f"np.{name}").build(node)) if isinstance(func, ast.Name) and kind == "axis" else like()
            )
            yield 1.9, kind, like(numpys.func, keywords=[*kept, added])

    def in_place(self, node: ast.expr) -> Iterator[Edit]:
        if isinstance(node, ast.BinOp | ast.BoolOp):
            for order, other in enumerate(OPERATORS.get(type(node.op), ())):
                yield self.edit(1.3 if order else 1, "operator", node, (node, "op"), other())
        elif isinstance(node, ast.Compare):
            for i, op in enumerate(node.ops):
                for order, other in enumerate(COMPARISONS.get(type(op), ())):
                    yield self.edit(1 + order / 5, "comparison", node, (node.ops, i), other())
        elif isinstance(node, ast.Tuple | ast.List) and len(node.elts) == 2:
            yield self.edit(2, "order", node, (node, "elts"), node.elts[::-1])
        elif isinstance(node, ast.Slice):
            for field in (field for field in node._fields if getattr(node, field)):
                yield self.edit(2, "bound", node, (node, field), None)
        elif isinstance(node, ast.Subscript):
            yield from self.indices(node)

    def indices(self, node: ast.Subscript) -> Iterator[Edit]:
        if isinstance(node.value, ast.Subscript):
            swapped = [((node, "slice"), node.value.slice), ((node.value, "slice"), node.slice)]
            yield Edit(2, "index", self.unit, node, swapped)
        elif not isinstance(node.slice, ast.Tuple):
            whole = _at(ast.Slice(None, None, None), node)
            yield self.edit(2.7, "index", node, (node, "slice"), Template("(A, B)", whole, node.slice))

    def omissions(self, node: ast.expr, slot: Slot, parent: ast.AST) -> Iterator[Edit]:
        """Something left out of a whole statement's value is tried before something left out of a part."""
        deeper = 0 if isinstance(parent, ast.stmt) else 0.3
        if isinstance(node, ast.Constant | ast.List | ast.Compare):
            texts = {"np.array(A)": 3.0} if isinstance(node, ast.List) else {}
        else:
            texts = WRAPPERS | {f"{function}(A)": 3.2 for function in self.functions}
            for name in self.parameters:
                rank = 2.0 if name in self.unread else 5.0
                texts |= {f"A {op} {name}": rank for op in "*+-/"} | {f"A / len({name})": 4.2, f"A * len({name})": 4.6}
        for text, rank in ((text, rank) for text, rank in texts.items() if rank <= self.rank):
            kind = {"-A": "sign", "A.T": "transpose"}.get(text, "missing")
            yield self.edit(rank + deeper, kind, node, slot, Template(text, node))
        if isinstance(parent, ast.Assign):
            yield self.edit(2.5, "copy", node, slot, Template("A.copy()", node))
            yield self.edit(2.6, "type", node, slot, Template("np.array(A, dtype=float)", node))

    def renamings(self) -> Iterator[Edit]:
        """One name is used for another throughout."""
        places: dict[str, list[ast.Name]] = {}
        for name in loaded(self.scope):
            places.setdefault(name.id, []).append(name)
        for nodes in (nodes for nodes in places.values() if nodes[1:]):
            first = min(nodes, key=lambda node: (node.lineno, node.col_offset))
            for other in self.unread:
                yield Edit(2, "name", self.unit, first, [((node, "id"), other) for node in nodes])

    def block(self, parent: ast.AST, field: str) -> Iterator[Edit]:
        body: list[ast.stmt] = getattr(parent, field)
        for i, node in enumerate(body):
            if is_idle(node):
                continue
            before, after = body[:i], body[i + 1 :]
            for rank, kind, instead in self.statement(node):
                new = [each.build(node) if isinstance(each, Template) else each for each in instead]
                yield self.edit(
                    rank, kind, node, (parent, field), [*before, *new, *after] or [Template("pass").build(node)]
                )
            if after and not isinstance(node, ast.Return):
                yield self.edit(3.3, "sequence", node, (parent, field), [*before, after[0], node, *after[1:]])
            if isinstance(node, ast.For | ast.While | ast.If):
                yield from self.moves(node, (parent, field), before, after)
        if parent is self.scope and not isinstance(body[-1], ast.Return):
            results = [*self.names[::-1], "True", "False", "0", *(f"len({name})" for name in self.parameters)]
            last = self.unit.statements()[-1:] or body[-1:]
            for result in results:
                yield self.edit(
                    1.4, "return", last[0], (parent, field), [*body, Template(f"return {result}").build(body[-1])]
                )

    def statement(self, node: ast.stmt) -> Iterator[tuple[float, str, list[Any]]]:
        """What might stand in a statement's place."""
        yield from [] if _is_output(node) else [(3.1, "needless", [])]
        match node:
            case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target], value):
                for rank, op in ((1.1, ast.Add), (2, ast.Sub), (2, ast.Mult)):
                    yield rank, "assignment", [_at(ast.AugAssign(target, op(), value), node)]
            case ast.AugAssign(target, op, value):
                yield 1.2, "assignment", [_at(ast.Assign([target], value), node)]
                for kind in OPERATORS.get(type(op), ()):
                    yield 1.05, "operator", [_at(ast.AugAssign(target, kind(), value), node)]
                if isinstance(target, ast.Name):
                    combined = _at(ast.BinOp(_name(target.id, node), op, value), node)
                    yield 2.2, "copy", [_at(ast.Assign([target], combined), node)]
            case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
                yield 1, "return", [Template("return A", value)]
            case ast.Expr(value):
                yield 1, "return", [Template("return A", value)]
                for name in dict.fromkeys(name.id for name in loaded(value) if name.id in self.names):
                    yield 1.3, "discarded", [_at(ast.Assign([_name(name, node, ast.Store)], value), node)]
            case ast.Return(ast.Call(ast.Attribute(holder)) as value):
                yield 2, "return", [_at(ast.Expr(value), node), Template("return A", holder)]
            case ast.Break() | ast.Continue():
                yield 1.5, "flow", [Template("continue" if isinstance(node, ast.Break) else "break")]
            case ast.If(test, body, []):
                yield 3.2, "condition", body
                yield 3, "flow", [_at(ast.If(test, [*body, Template("break").build(node)], []), node)]
            case ast.If(test, body, [ast.If() as other]):
                yield 2.5, "flow", [_at(ast.If(test, body, []), node), other]

    def moves(
        self, node: ast.For | ast.While | ast.If, slot: Slot, before: list[ast.stmt], after: list[ast.stmt]
    ) -> Iterator[Edit]:
        """A statement goes into or out of the block of `node`."""
        body, nothing = node.body, [Template("pass").build(node)]

        def moved(rank: float, kind: str, shown: ast.stmt, inside: list[ast.stmt], outside: list[ast.stmt]) -> Edit:
            return Edit(rank, kind, self.unit, shown, [((node, "body"), inside or nothing), (slot, outside)])

        for count in range(1, min(len(body), 3) + 1):
            early = 0.8 if isinstance(body[-1], ast.Return) and not isinstance(node, ast.If) else 1.4
            yield moved(
                early + count / 10, "indent", body[-count], body[:-count], [*before, node, *body[-count:], *after]
            )
        for count in range(1, min(len(after), 2) + 1):
            yield moved(1.5 + count / 10, "indent", after[0], [*body, *after[:count]], [*before, node, *after[count:]])
        if isinstance(node, ast.If):
            return
        for i, each in enumerate(body):
            if isinstance(each, ast.Assign):
                yield moved(1.5, "loop", each, body[:i] + body[i + 1 :], [*before, each, node, *after])
        for i, each in enumerate(before):
            if isinstance(each, ast.Assign):
                yield moved(1.5, "loop", each, [each, *body], [*before[:i], *before[i + 1 :], node, *after])
        match body[-1]:
            case ast.If(orelse=[ast.Return() as early_return]) as branch:
                changes = [((branch, "orelse"), []), (slot, [*before, node, early_return, *after])]
                yield Edit(1, "indent", self.unit, early_return, changes)


def _operands(node: ast.BinOp, left: ast.expr, op: ast.operator, right: ast.expr) -> Iterator[tuple[float, str, Any]]:
    def joined(a: ast.expr, op: ast.operator, b: ast.expr) -> ast.BinOp:
        return _at(ast.BinOp(a, op, b), node)

    if not isinstance(op, ast.Mult):
        yield 1.25 if isinstance(op, ast.Sub) else 2, "order", joined(right, op, left)
    yield 1.9 if isinstance(right, ast.Constant) else 2.5, "extra", left
    yield 1.9 if isinstance(left, ast.Constant) else 2.5, "extra", right
    if isinstance(left, ast.BinOp):
        yield 1.8, "brackets", joined(left.left, left.op, joined(left.right, op, right))
    if isinstance(right, ast.BinOp):
        yield 1.8, "brackets", joined(joined(left, op, right.left), right.op, right.right)
    if isinstance(left, ast.Call) and len(left.args) == 1:
        yield (
            2.2,
            "brackets",
            _at(ast.Call(left.func, [joined(left.args[0], op, right)], left.keywords), node),
        )
    if isinstance(left, ast.List) and isinstance(op, ast.Mult) and len(left.elts) == 1:
        yield 1.5, "copy", Template("[A for _ in range(B)]", left.elts[0], right)


def _containers(node: ast.AST) -> list[ast.expr]:
    """What a statement or a call puts its value into."""
    match node:
        case ast.Call(ast.Attribute(holder, "append" | "insert" | "add")) | ast.Assign([ast.Subscript(holder)]):
            return [holder]
    return []


def _keywords(function: str) -> list[tuple[str, str]]:
    if function in ("sum", "mean", "var", "std", "max", "min", "argmax", "argmin", "norm", "all", "any", "concatenate"):
        return [("axis", "axis=0"), ("axis", "axis=1"), ("axis", "keepdims=True")]
    if function in ("sort", "sorted"):
        return [("order", "reverse=True"), ("missing", "key=lambda item: item[1]")]
    return [("type", "dtype=float")] if function in ("array", "zeros_like", "ones_like", "empty_like", "full") else []


def _is_call(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == name


def _is_output(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and (_is_call(node.value, "print") or isinstance(node.value, ast.Constant))
