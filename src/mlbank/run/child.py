"""Inside the confinement: runs steps, and answers each question from the state that they leave.

Student code shares this process, so nothing that is said from here is trusted.
"""

import builtins
import copy
import dis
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
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import numpy.random

from mlbank.run import jupyter, wire
from mlbank.run.values import Opaque, Sink, call, failure, plain

CHANNEL = 3
ANSWERED = 77  # not 0, which os._exit(0) in student code would give
STATEFUL_NAMES = {"random", "open", "eval", "exec", "globals", "setattr", "__import__", "exit", "quit", "get_ipython"}
STATEFUL_OPS = {dis.opmap[name] for name in ("IMPORT_NAME", "STORE_ATTR", "DELETE_ATTR")}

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
        else:
            notebook.answer(order)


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
        """Call one function, and leave the state as it was. That takes a fork, unless the code can change nothing."""
        before = dict(self.names)
        function, cases, reachable = self._stage(ask)
        if _changes_nothing(reachable, self.names, set()):
            _send(wire.Answer(ask.name, [call(function, case) for case in cases]))
        elif (pid := os.fork()) == 0:
            try:
                pid = os.getpid()
                outcomes = [call(function, case) for case in cases if os.getpid() == pid]
                if os.getpid() == pid:  # and not a fork of the student's own
                    _send(wire.Answer(ask.name, outcomes))
                    os._exit(ANSWERED)
            finally:
                os._exit(1)
        elif os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) != ANSWERED:
            _send(wire.Died())
        self.names.clear()
        self.names.update(before)

    def _stage(self, ask: wire.Ask) -> tuple[Callable[..., Any], list[list[Any]], list[Any]]:
        """Set the names as they stood at the function's own cell. Returns it, its cases, and all that it is handed."""
        names = self.names
        function, then = self.functions[ask.name]
        for name in names.keys() & vars(builtins).keys() - then.keys():
            del names[name]
        # A helper that was defined further down counts, even if its name once held some data.
        helpers = {name for name, value in names.items() if isinstance(value, types.FunctionType)}
        names.update({name: value for name, value in then.items() if callable(value) or name not in helpers})
        names.update({name: kept for name, (kept, _) in self.functions.items()})
        self._restore(functions=False)
        for name, safe in ask.stand_ins.items():
            own = names.get(name) if name in self.functions else None
            aliases = [alias for alias, value in names.items() if own and value is own]
            names.update(dict.fromkeys([name, *aliases], StandIn(name, own if safe else None)))
        given = names | self.originals
        cases = [[given[a.name] if isinstance(a, Opaque) else a for a in case] for case in ask.cases]
        return function, cases, [function, *(a for case in cases for a in case if callable(a))]


def _changes_nothing(values: Iterable[Any], names: dict[str, Any], seen: set[Any]) -> bool:
    """Are these only constants, NumPy, math, and plain functions that reach nothing else?

    It need be right only about honest code: whoever fools it spoils their own later answers, and no one else's.
    """
    for value in values:
        if isinstance(value, StandIn):
            inner: list[Any] = [value.own]
        elif isinstance(value, types.FunctionType) and value.__globals__ is names:
            if value.__closure__ or value.__dict__:
                return False
            inner = [value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        elif isinstance(value, types.CodeType):
            if value in seen:
                continue
            seen.add(value)
            if not STATEFUL_NAMES.isdisjoint(value.co_names) or not STATEFUL_OPS.isdisjoint(value.co_code[::2]):
                return False
            inner = [names.get(name) for name in value.co_names]
            inner += [constant for constant in value.co_consts if isinstance(constant, types.CodeType)]
        elif value is None or value is np or value is math or type(value) in (bool, int, float, str):
            continue
        else:
            return False
        if not _changes_nothing(inner, names, seen):
            return False
    return True


def _worth(value: Any) -> float | None:
    """A test cell's last value as points. None means that the cell did not name a number, and earns them all."""
    result = getattr(value, "result", value)
    if hasattr(result, "wasSuccessful"):  # unittest reports failure without raising
        value = result.wasSuccessful()
    if isinstance(value, bool | np.bool_):
        return None if value else 0.0
    return float(value) if isinstance(value, numbers.Real) else None


class StandIn:
    """Gives the reference's values, as an array or a column where the student's `own` version gives one."""

    def __init__(self, name: str, own: Callable[..., Any] | None) -> None:
        self.__name__, self.own = name, own

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        _send(wire.Need(self.__name__, [plain(a) for a in args], {key: plain(a) for key, a in kwargs.items()}))
        outcome = _receive().outcome
        if outcome.error:
            raise getattr(builtins, outcome.error, ValueError)(outcome.message)
        value, theirs = outcome.value, None
        words = isinstance(value, list) and all(np.isscalar(item) for item in value)
        if self.own and (words or getattr(value, "ndim", 0) == 1):
            with suppress(Exception):
                theirs = self.own(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        if isinstance(theirs, np.ndarray) and theirs.shape in ((len(value),), (len(value), 1)):
            return np.reshape(value, theirs.shape)
        return np.float64(value) if type(value) is float else value
