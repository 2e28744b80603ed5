"""Keeps the lesson's own names and libraries for the lesson's own code, and leaves the student theirs."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType
from typing import Any

from mlbank.coach.calls import Sink
from mlbank.course.code import statements_of
from mlbank.run.shell import Shell
from mlbank.run.wire import Begin

LIBRARIES = ("builtins", "math", "numpy", "numpy.linalg", "numpy.testing", "pandas.testing")
REPLACEABLE = {"builtins.input", "builtins.print"}  # Students replace these to try their code, and neither asserts.
RELAYS = ("logging", "traceback")  # These write to standard error on their caller's behalf.
ALIAS = "_the_lessons_"


def is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


class Guard:
    def __init__(self, shell: Shell, begin: Begin) -> None:
        self.shell, self.names, self.begin = shell, shell.user_ns, begin
        self.originals: dict[str, Any] = {}  # the lesson's imports and functions
        self.libraries: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
        # These names and attributes are the student's to replace, because the model answer replaces them.
        self.replaceable = REPLACEABLE | (begin.replaceable or set())
        self._remember_libraries()

    def _remember_libraries(self) -> None:
        if self.begin.guard or self.begin.mending:
            modules = {name: vars(sys.modules[name]) for name in LIBRARIES if name in sys.modules}
            self.libraries = {name: (live, dict(live)) for name, live in modules.items()}

    def _protected(self, names: set[str]) -> set[str]:
        if self.begin.replaceable is None:  # This is the model answer.
            self.replaceable |= names
        return names - self.replaceable

    def restore_libraries(self) -> None:
        for library, (live, kept) in self.libraries.items():
            for name, value in kept.items():
                if live.get(name) is not value and self._protected({f"{library}.{name}"}):
                    live[name] = value

    @contextmanager
    def lesson_cell(self, source: str = "") -> Iterator[None]:
        """Whatever a cell of the lesson's binds or patches is from then on the original."""
        self.restore_libraries()
        before = dict(self.names)
        yield
        self._remember_libraries()
        for name in before.keys() - self.names.keys():
            self.originals.pop(name, None)
        # An import changes nothing where the student made it first, and is the lesson's even so.
        statements = statements_of(source) if "import" in source and (self.begin.guard or self.begin.mending) else ()
        imported = {name for statement in statements if statement.kind == "import" for name in statement.names.binds}
        for name, value in self.names.items():
            if (name in imported or value is not before.get(name)) and name.strip("_0123456789"):
                self.originals.pop(name, None)
                self.originals |= {name: value} if is_code(value) else {}

    @contextmanager
    def test_cell(self) -> Iterator[None]:
        """A test sees the originals. Where the student's functions read a name too, they go on seeing their own."""
        rebound = {name for name, value in self.originals.items() if self.names.get(name) is not value}
        displaced = {name: self.originals[name] for name in self._protected(rebound)}
        aliased = displaced.keys() & self.begin.shared_names
        theirs = {name: self.names[name] for name in displaced.keys() - aliased if name in self.names}
        self.names.update({ALIAS + name if name in aliased else name: value for name, value in displaced.items()})
        transformers = self.shell.ast_transformers
        self.shell.ast_transformers = [*transformers, _Aliases(aliased)] if aliased else transformers
        with self.lesson_cell():
            yield
        self.shell.ast_transformers = transformers
        self.names.update({name: value for name, value in theirs.items() if self.names.get(name) is displaced[name]})


class _Aliases(ast.NodeTransformer):
    """Makes a cell read each of `names` under its alias, unless the cell binds that name itself."""

    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit(self, tree: ast.AST) -> ast.AST:
        uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in self.names]
        bound = {node.id for node in uses if not isinstance(node.ctx, ast.Load)}
        bound |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for node in uses:
            node.id = node.id if node.id in bound else ALIAS + node.id
        return tree


class Complaints(Sink):
    """Standard error. As in nbgrader, the lesson's code fails a test by writing here. Warnings cost nothing."""

    def __init__(self, output: Sink, files: set[str]) -> None:
        super().__init__(0)
        self.output, self.files, self.heard = output, files, False

    def write(self, text: Any) -> int:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__") in RELAYS:
            frame = frame.f_back
        self.heard |= bool(text and frame and frame.f_code.co_filename in self.files)
        return self.output.write(text)
