"""Inside the confinement: runs steps, and answers each question from a fork of the state that they leave.

Student code shares this process, so nothing that is said from here is trusted.
"""

import builtins
import copy
import inspect
import linecache
import marshal
import math
import numbers
import os
import sys
import traceback
import types
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import numpy.random

from mlbank.run import jupyter, wire
from mlbank.run.values import Opaque, Sink, call, failure, plain

CHANNEL = 3
ANSWERED = 77  # not 0, which os._exit(0) in student code would give

_libraries: list[tuple[dict[str, Any], dict[str, Any]]] = []
_main = types.ModuleType("__main__")
_output = Sink(0)


def prepare(setup: wire.Setup) -> None:
    """The part of a child's start that the server can do once for all."""
    warnings.simplefilter("ignore")
    np.random.seed(0)
    _output.room = setup.output
    jupyter.imitate(_main)
    guarded = (builtins, math, np, np.linalg, sys.modules.get("numpy.testing"), sys.modules.get("pandas.testing"))
    _libraries.extend((vars(module), dict(vars(module))) for module in guarded if module)


def _restore_libraries() -> None:
    for live, original in _libraries:
        live.update(original)


def _send(message: wire.Reply) -> None:
    data = memoryview(wire.frame(message))
    while data:
        data = data[os.write(CHANNEL, data) :]


def _read(size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        data += os.read(CHANNEL, min(size - len(data), 2**20)) or os._exit(0)
    return data


def _receive() -> Any:
    return wire.read_order(_read(*wire.HEADER.unpack(_read(wire.HEADER.size))))


def main(channel: int) -> None:
    os.dup2(channel, CHANNEL, inheritable=False)  # over the server's own socket
    begin = _receive()
    for name, data in begin.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nothing, standard)
    os.closerange(CHANNEL + 1, 1024)
    sys.path.insert(0, os.getcwd())
    sys.modules["__main__"] = _main
    notebook = Notebook(begin.draw)
    _send(wire.Ready())
    while True:
        order = _receive()
        if isinstance(order, wire.Run):
            for step in order.steps:
                _send(notebook.run(step))
        elif (pid := os.fork()) == 0:
            notebook.answer(order)
        elif os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) != ANSWERED:
            _send(wire.Died())


class Complaints(Sink):
    """Standard error. As in nbgrader, a test fails by writing here; anyone else's warning costs nothing."""

    test = ""
    heard = False

    def write(self, text: Any) -> int:
        self.heard |= sys._getframe(1).f_code.co_filename == self.test
        return _output.write(text)


class Notebook:
    def __init__(self, draw: bool) -> None:
        self.names = vars(_main)
        self.pid = os.getpid()
        self.stderr = Complaints(0)
        self.originals: dict[str, Any] = {}
        self.functions: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {}
        jupyter.figures.room = _output.room if draw else 0

    def run(self, step: wire.Step) -> wire.Ran:
        ran, testing = wire.Ran(), step.role == "test"
        if step.source:
            linecache.cache[step.file] = (len(step.source), None, step.source.splitlines(True), step.file)
            if step.role in ("answer", "test"):
                self._restore(functions=testing)
        sys.stdout, sys.stderr = _output, self.stderr
        self.stderr.test, self.stderr.heard = step.file if testing else "", False
        try:
            value = None
            for code in map(marshal.loads, step.code):
                value = eval(code, self.names)
                if code.co_flags & inspect.CO_COROUTINE:
                    value = __import__("asyncio").run(value)
            if testing:
                ran.score = 0.0 if self.stderr.heard else _worth(value)
            if step.last and value is not None:
                jupyter.display(value)
            self._keep(step, ran)
        except BaseException as error:
            outcome = failure(error)
            lines = [n for frame, n in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == step.file]
            ran.error, ran.message, ran.line = outcome.error, outcome.message, (lines or [0])[0] or 0
        if os.getpid() != self.pid:  # the step forked, and this is the copy
            os._exit(0)
        ran.images = jupyter.figures.take() if step.last else []
        ran.text = _output.take()
        return ran

    def _restore(self, functions: bool) -> None:
        _restore_libraries()
        for name, original in self.originals.items():
            rebound = not isinstance(self.names.get(name), types.ModuleType)
            if rebound if isinstance(original, types.ModuleType) else functions:
                self.names[name] = original

    def _keep(self, step: wire.Step, ran: wire.Ran) -> None:
        names = self.names
        self.originals.update((name, names[name]) for name in step.originals if name in names)
        ran.kept = {name: plain(names[name]) for name in step.variables if name in names}
        for name in step.functions:
            if callable(names.get(name)):
                self.functions[name] = names[name], dict(names)
                ran.kept[name] = True

    def answer(self, ask: wire.Ask) -> None:
        """In a fork: call one function, with names as they stood at its own cell."""
        try:
            pid, names = os.getpid(), self.names
            function, then = self.functions[ask.name]
            for name in names.keys() & vars(builtins).keys() - then.keys():
                del names[name]
            names.update(then)
            names.update({name: kept for name, (kept, _) in self.functions.items()})
            self._restore(functions=False)
            for name, callable_ in ask.stand_ins.items():
                wrong = names.get(name) if name in self.functions else None
                aliases = [alias for alias, value in names.items() if wrong and value is wrong]
                names.update(dict.fromkeys([name, *aliases], _stand_in(name, wrong if callable_ else None)))
            given = names | self.originals
            cases = [[given[a.name] if isinstance(a, Opaque) else a for a in case] for case in ask.cases]
            outcomes = []
            for case in cases:
                outcomes.append(call(function, case))
                if os.getpid() != pid:
                    return
            _send(wire.Answer(ask.name, outcomes))
            os._exit(ANSWERED)
        finally:
            os._exit(1)


def _worth(value: Any) -> float | None:
    """A test cell's last value as points. None means that the cell did not name a number, and earns them all."""
    result = getattr(value, "result", value)
    if hasattr(result, "wasSuccessful"):  # unittest reports failure without raising
        value = result.wasSuccessful()
    if isinstance(value, bool | np.bool_):
        return None if value else 0.0
    return float(value) if isinstance(value, numbers.Real) else None


def _stand_in(name: str, own: Callable[..., Any] | None) -> Callable[..., Any]:
    """Gives the reference's values, as an array or a column where the student's `own` version gives one."""

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        _send(wire.Need(name, [plain(a) for a in args], {key: plain(a) for key, a in kwargs.items()}))
        outcome = _receive().outcome
        if outcome.error:
            raise getattr(builtins, outcome.error, ValueError)(outcome.message)
        value, theirs = outcome.value, None
        with suppress(Exception):
            theirs = own(*copy.deepcopy(args), **copy.deepcopy(kwargs)) if own else None
        if isinstance(theirs, np.ndarray) and theirs.shape in ((np.size(value),), (np.size(value), 1)):
            return np.reshape(value, theirs.shape) if np.ndim(value) == 1 else value
        return np.float64(value) if type(value) is float else value

    stand_in.__name__ = name
    return stand_in
