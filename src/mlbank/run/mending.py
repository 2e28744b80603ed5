"""What the second reading puts right while the code runs."""

import builtins
import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from mlbank.course.code import Definition
from mlbank.run.guard import Guard, is_code
from mlbank.run.shell import Shell
from mlbank.run.wire import Mending, Step

TYPE_FLAGS_OFFSET = 21 * ctypes.sizeof(ctypes.c_void_p)  # of tp_flags in CPython's type object
IMMUTABLE_TYPE = 1 << 8


class Mender(dict[str, Any]):
    """Stands in the place of the notebook's builtins, where Python looks last for a name.

    A name that is not defined yet is defined there and then, by the first cell further down that can.
    """

    def __init__(self, shell: Shell, guard: Guard, mending: Mending) -> None:
        super().__init__(vars(builtins))
        self.shell, self.names, self.guard, self.mending = shell, shell.user_ns, guard, mending
        self.place = 0
        self.sought: set[str] = set()
        self.names["__builtins__"] = self
        _let_one_element_be_a_number()

    def __getitem__(self, name: str) -> Any:
        if name in vars(builtins):
            return vars(builtins)[name]
        if name not in self.sought:
            self.sought.add(name)
            for definition in self._below(name):
                with suppress(Exception):
                    exec(self.shell.transform_cell(definition.source), self.names)
        return self.names[name]

    def _below(self, name: str) -> list[Definition]:
        """A function or an import is one statement. Data may be built up by the rest of its cell."""
        below = [each for each in self.mending.definitions if each.place > self.place]
        first = next((each for each in below if name in each.binds), None)
        if first is None or first.kind in ("function", "import"):
            return [first] if first else []
        return [each for each in below if each.place == first.place and (name in each.binds or name in each.reads)]

    @contextmanager
    def running(self, step: Step) -> Iterator[None]:
        """Data does not take the name of an answer that is a function or, in an added cell, one of the lesson's."""
        self.place = step.place
        kept = self.mending.functions | (
            self.guard.originals.keys() - self.guard.replaceable if step.author == "added" else set()
        )
        before = {name: self.names[name] for name in kept if is_code(self.names.get(name))}
        yield
        if step.author in ("answer", "added"):
            self.names.update({name: value for name, value in before.items() if not is_code(self.names.get(name))})

    def before_question(self, place: int) -> None:
        """A helper that is defined further down counts, even if its name holds some data now."""
        self.place = place
        self.guard.restore_libraries()
        for each in self.mending.definitions:
            for name in each.binds if each.place > place and each.kind == "function" else ():
                if name in self.names and not is_code(self.names[name]):
                    del self.names[name]


def _let_one_element_be_a_number() -> None:
    """On Colab's NumPy, `float(a)` and `b[0] = a` take an array of one element. From NumPy 2.4 they raise."""
    if np.lib.NumpyVersion(np.__version__) < "2.4.0":
        return
    flags = ctypes.c_ulong.from_address(id(np.ndarray) + TYPE_FLAGS_OFFSET)
    if flags.value != np.ndarray.__flags__:  # This Python lays its types out in another way.
        return
    flags.value &= ~IMMUTABLE_TYPE
    for method in ("__float__", "__int__", "__complex__"):
        setattr(np.ndarray, method, _lenient(getattr(np.ndarray, method)))
    flags.value |= IMMUTABLE_TYPE


def _lenient(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda array: convert(np.asarray(array).reshape(()) if array.size == 1 else array)
