"""Does an answer keep the rules on how it is written? Its live objects are followed, so helpers and aliases count."""

import ast
import builtins
import dis
import functools
import linecache
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from traceback import walk_stack
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mlbank.coach.terms import Rule

HIDDEN_LOOPS = (map, filter, functools.reduce, np.vectorize, np.frompyfunc, np.apply_along_axis)
SHORT_NAMES = {"np": "numpy", "pd": "pandas"}
MAX_MEMBERS = 200  # of a list or dict, in which a function might be kept
NOTHING = object()
Line = tuple[str, int]  # a file, and a number in it
IsTheirs = Callable[[FunctionType], bool]


def full_name(name: str) -> str:
    first, dot, rest = name.partition(".")
    return f"builtins.{name}" if hasattr(builtins, first) else SHORT_NAMES.get(first, first) + dot + rest


def resolve(name: str) -> Any:
    """What a banned name stands for. Nothing is imported, since what is not loaded cannot have been used."""
    first, *attributes = full_name(name).split(".")
    found = sys.modules.get(first, NOTHING)
    for attribute in attributes:
        found = getattr(found, attribute, NOTHING)
    return found


def _within(module: object, package: str) -> bool:
    return isinstance(module, str) and f"{module}.".startswith(f"{full_name(package)}.")


class Reach:
    """All the student's own code that an answer can call, and whatever else that code names."""

    def __init__(self, answer: Any, only_in: str, is_theirs: IsTheirs) -> None:
        self.is_theirs = is_theirs
        self.codes: set[CodeType] = set()
        self.objects: dict[int, Any] = {}
        self.attributes: set[str] = set()
        self.imports: set[str] = set()
        self.mentions: dict[object, Line] = {}  # by an object's id, an attribute or an import: a line that names it
        self.owner = answer if only_in and isinstance(answer, type) else None
        self.pending = _members(answer, only_in) if self.owner else [answer]
        while self.pending:
            value = self.pending.pop()
            if id(value) not in self.objects and value is not self.owner:
                self.objects[id(value)] = value
                self._enter(value)

    def _enter(self, value: Any) -> None:
        if isinstance(value, FunctionType) and self.is_theirs(value):
            self.pending += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            closed = {}
            for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                with suppress(ValueError):  # The cell is empty.
                    closed[name] = cell.cell_contents
            self._read(value.__code__, vars(builtins) | value.__globals__, closed)
        else:
            self.pending += _wrapped_in(value)

    def _read(self, code: CodeType, names: dict[str, Any], closed: dict[str, Any]) -> None:
        self.codes.add(code)
        latest, module, line = NOTHING, "", code.co_firstlineno
        starts = dict(dis.findlinestarts(code))
        for step in dis.get_instructions(code):
            line = starts.get(step.offset) or line
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
                self.attributes.add(step.argval)
                self.pending += _members(self.owner, step.argval) if self.owner else []
                latest = getattr(latest, step.argval, NOTHING) if isinstance(latest, ModuleType | type) else NOTHING
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"):
                latest = (closed if step.opname == "LOAD_DEREF" else names).get(step.argval, NOTHING)
            elif step.opname == "IMPORT_NAME":
                module = step.argval
                self.imports.add(module)
            elif step.opname == "IMPORT_FROM":
                self.imports.add(f"{module}.{step.argval}")
                latest = resolve(f"{module}.{step.argval}")
            elif step.opname != "EXTENDED_ARG":
                latest = NOTHING
            self.pending.append(latest)
            for mention in (
                id(latest),
                step.argval if step.opname.startswith(("LOAD_", "IMPORT")) and isinstance(step.argval, str) else None,
            ):
                self.mentions.setdefault(mention, (code.co_filename, line))
        for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
            self._read(inner, names, closed)

    def loops(self) -> list[Line | None]:
        written = sorted({place for code in self.codes for place in _loops_in(code)})
        hidden = [self.mentions.get(id(each)) for each in HIDDEN_LOOPS if id(each) in self.objects]
        return [*(place[:2] for place in written), *hidden]

    def uses(self, banned: str) -> list[Line | None]:
        if banned.startswith("."):
            return [self.mentions.get(banned[1:])] if banned[1:] in self.attributes else []
        target = resolve(banned)
        if target is not NOTHING and not isinstance(target, ModuleType):
            return [self.mentions.get(id(target))] if id(target) in self.objects else []
        homes = {name: name for name in self.imports} | {key: _home(value) for key, value in self.objects.items()}
        return [self.mentions.get(key) for key, home in homes.items() if _within(home, banned)]


def _members(owner: type, name: str) -> list[Any]:
    return [vars(base)[name] for base in owner.__mro__ if name in vars(base)]


def _home(value: Any) -> object:
    if isinstance(value, ModuleType):
        return value.__name__
    return getattr(value, "__module__", None) or type(value).__module__


def _wrapped_in(value: Any) -> list[Any]:
    """What calling or opening a value that is not the student's own function may lead to."""
    if isinstance(value, type):
        return [*value.__bases__, *(each for each in vars(value).values() if callable(each) or _is_accessor(each))]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, np.vectorize):
        return [np.vectorize, value.pyfunc]
    if isinstance(value, property):
        return [value.fget]
    if type(value) in (list, tuple, set, dict):
        return list(islice(value.values() if isinstance(value, dict) else value, MAX_MEMBERS))
    if isinstance(value, ModuleType):
        return []
    own_kind = [type(value)] if type(value).__module__ == "__main__" else []
    return [getattr(value, "__wrapped__", NOTHING), *own_kind]


def _is_accessor(value: Any) -> bool:
    return isinstance(value, property | classmethod)


def _loops_in(code: CodeType) -> Iterator[tuple[str, int, int]]:
    tree = parsed("".join(linecache.getlines(code.co_filename)))
    functions = [node for node in ast.walk(tree) if first_line(node) == (code.co_name, code.co_firstlineno)]
    if not tree.body:  # Code that `exec` or a magic compiled has no source.
        yield from (
            (code.co_filename, code.co_firstlineno, step.offset)
            for step in dis.get_instructions(code)
            if step.opname == "FOR_ITER"
        )
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.For | ast.While | ast.comprehension):
            start: ast.expr = node.test if isinstance(node, ast.While) else node.target
            yield code.co_filename, start.lineno, start.col_offset


def first_line(node: ast.AST) -> tuple[str, int] | None:
    if isinstance(node, ast.FunctionDef):
        return node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])
    return ("<lambda>", node.lineno) if isinstance(node, ast.Lambda) else None


@functools.lru_cache(maxsize=16)
def parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])


class Inspection:
    """One answer, held to its rules. `broken` is the number of the first that it breaks, with the banned name."""

    def __init__(self, answer: Any, rules: Sequence[Rule], is_theirs: IsTheirs) -> None:
        self.rules = [(rule, Reach(answer, rule.only_in, is_theirs)) for rule in rules]
        self.broken: tuple[int, str] | None = None
        self.line: Line | None = None  # that breaks it
        for number, (rule, reach) in enumerate(self.rules):
            for line in () if rule.loops is None else reach.loops()[rule.loops :]:
                self._note(number, "", line)
            for banned in rule.banned:
                for line in sorted(reach.uses(banned), key=lambda line: line is None):
                    self._note(number, banned, line)

    def _note(self, number: int, banned: str, line: Line | None) -> None:
        if not self.broken:
            self.broken, self.line = (number, banned), line

    @contextmanager
    def watching(self, on: bool = True) -> Iterator[None]:
        """A name that is looked up as the code runs, by a local alias or `getattr`, shows only in what is called."""
        watched = [
            (reach.codes, number, banned, resolve(banned))
            for number, (rule, reach) in enumerate(self.rules)
            for banned in rule.banned
        ]

        # Recursion is a loop too, so it breaks a rule whose loops are all spent.
        spent = [(reach.codes, n) for n, (rule, reach) in enumerate(self.rules) if rule.loops == len(reach.loops())]

        def look(frame: FrameType, event: str, built_in: Any) -> None:
            for codes, number in spent if event == "call" else ():
                if frame.f_code in codes and any(f.f_code is frame.f_code for f, _line in walk_stack(frame.f_back)):
                    self._note(number, "", frame.f_back and (frame.f_back.f_code.co_filename, frame.f_back.f_lineno))
            caller = frame if event == "c_call" else frame.f_back if event == "call" else None
            for codes, number, banned, target in watched if caller else ():
                if caller and caller.f_code in codes and _is_call_of(banned, target, frame, built_in):
                    self._note(number, banned, (caller.f_code.co_filename, caller.f_lineno))

        if not on or not (watched or spent) or self.broken:
            yield
            return
        previous = sys.getprofile()
        sys.setprofile(look)
        try:
            yield
        finally:
            sys.setprofile(previous)


def _is_call_of(banned: str, target: Any, frame: FrameType, built_in: Any) -> bool:
    if built_in is not None:
        return built_in is target or banned == f".{built_in.__name__}"
    code = getattr(getattr(target, "__wrapped__", target), "__code__", None)
    return frame.f_code is code or _within(frame.f_globals.get("__name__"), banned)
