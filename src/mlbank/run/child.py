"""Inside the confinement: runs cells in the shell, and answers each question from the state that they leave.

Student code shares this process, so nothing that is said from here is trusted.
"""

import builtins
import multiprocessing
import multiprocessing.heap
import numbers
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import msgspec
import numpy as np
import numpy.random

from mlbank.coach import errors
from mlbank.coach.calls import Outcome, call, failure
from mlbank.coach.data import plain
from mlbank.coach.practice import Practice, revive
from mlbank.coach.rules import Inspection
from mlbank.coach.words import speaking
from mlbank.course.notebook import COACH
from mlbank.run import arguments, wire
from mlbank.run.confine import SCOPED_SIGNALS
from mlbank.run.guard import Complaints, Guard
from mlbank.run.mending import Mender
from mlbank.run.shell import Shell

CHANNEL = 3
IDLE_COACH = SimpleNamespace(check=lambda *_name: None, summary=lambda: None)
# All that Python 3.12 and 3.13 added to the syntax is in f-strings, type aliases and type parameters.
MAYBE_NEWER = re.compile(r"""\b(f|fr|rf)["']|\btype +\w|\b(def|class) +\w+ *\[""", re.IGNORECASE)


def prepare(setup: wire.Setup, shell: Shell) -> None:
    """The part of a child's start that the server can do once for all."""
    shell.warm_up()
    errors.explain(Outcome(error="Exception"))  # This compiles its patterns.
    np.random.seed(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # As on Colab, a pool's workers are forks, which know the notebook's functions. By default they fit the limit.
    vars(multiprocessing.context._default_context)["_default_context"] = multiprocessing.get_context("fork")
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    vars(os).update(cpu_count=lambda: setup.processors, process_cpu_count=lambda: setup.processors)
    if setup.confine and setup.landlock < SCOPED_SIGNALS:
        vars(os)["kill"] = _ask_for_signal


def _ask_for_signal(pid: int, number: int) -> None:
    if os.getpgid(pid) != os.getpgid(0):
        raise PermissionError("That process is not this notebook's.")
    _send(wire.Signal(pid, int(number)))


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


def main(channel: int, shell: Shell) -> None:
    os.dup2(channel, CHANNEL, inheritable=False)  # This replaces the server's own socket.
    begin = _receive()
    _lay_out(begin)
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nothing, standard)
    os.closerange(CHANNEL + 1, 1024)
    kernel = Kernel(shell, begin)
    _send(wire.Ready())
    while True:
        order = _receive()
        if isinstance(order, wire.Run):
            for step in order.steps:
                kernel.reply(kernel.run(step))
        elif isinstance(order, wire.Collect):
            kernel.reply(kernel.leftovers())
        else:
            kernel.reply(kernel.answer(order) if isinstance(order, wire.Ask) else kernel.consult(order))


def _lay_out(begin: wire.Begin) -> None:
    for name, data in begin.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    for name, target in begin.links.items():
        with suppress(FileExistsError, NotADirectoryError):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).symlink_to(target)


class Kernel:
    def __init__(self, shell: Shell, begin: wire.Begin) -> None:
        self.shell, self.names, self.begin = shell, shell.user_ns, begin
        self.pid, self.folder, self.preloaded = os.getpid(), os.getcwd(), len(sys.modules)
        self.guard = Guard(shell, begin)
        self.mender = Mender(shell, self.guard, begin.mending) if begin.mending else None
        shell.compile.lesson_files = {os.path.join(self.folder, name) for name in begin.lesson_files}
        self.stderr = Complaints(shell.output, shell.compile.lesson_files)
        sys.stdout, sys.stderr = shell.output, self.stderr
        sys.path[:0] = [self.folder, ""]
        if begin.coached:
            self.names.update(dict.fromkeys(("coach", COACH), IDLE_COACH))
        if begin.draw:
            shell.draw(shell.output.room)

    def reply(self, message: wire.Reply) -> None:
        if os.getpid() != self.pid:  # The student's code forked, and this is the copy.
            os._exit(0)
        _send(message)

    def run(self, step: wire.Step) -> wire.Ran:
        ran, shell = wire.Ran(), self.shell
        shell.compile.by_lesson, self.stderr.heard = step.author in ("lesson", "test"), False
        with ExitStack() as stack:
            if self.mender is not None:
                stack.enter_context(self.mender.running(step))
            if step.source and shell.compile.by_lesson:
                guarded = step.author == "test" and self.begin.guard
                stack.enter_context(self.guard.test_cell() if guarded else self.guard.lesson_cell(step.source))
                if guarded:
                    shell.let_inspect(step.source)
            error = shell.execute(step.source, step.last) if step.source else None
        if error is not None:
            outcome = failure(error)
            ran.error, ran.message, ran.line = outcome.error, outcome.message, shell.line_of(error)
            ran.newer_syntax = self.mender is not None and isinstance(error, SyntaxError) and _is_newer(step.source)
        elif step.author == "test" and step.source:
            ran.score, ran.complained = _worth(next(iter(shell.results), None)), self.stderr.heard
        for name in step.report:
            with suppress(Exception):  # There is then no value.
                ran.values[name] = plain(self._value(name))
        ran.text, ran.images, shell.images = shell.output.take(), shell.images, []
        return ran

    def _value(self, name: str) -> Any:
        return self.names[name] if name in self.names or self.mender is None else self.mender[name]

    def answer(self, ask: wire.Ask) -> wire.Answer:
        """Call one function on each case."""
        with self._asking(ask) as function:
            cases = arguments.unpack(ask.cases, self.names | self.guard.originals)
            return wire.Answer(ask.name, self._outcomes(function, cases, ask) if callable(function) else [])

    def consult(self, order: wire.Consult) -> wire.Advised:
        with self._asking(order) as function, speaking(order.catalog), suppress(Exception):  # Marks need no advice.
            key = Practice(msgspec.json.decode(order.practice), self.names, self.names | self.guard.originals)
            if callable(function) and not key.passes((tried := key.attempt()).outcomes):
                return wire.Advised(key.advise(tried))
        return wire.Advised(None)

    @contextmanager
    def _asking(self, order: wire.Ask | wire.Consult) -> Iterator[Any]:
        """Gives the answer, with a stand-in under every name that its helper has."""
        if self.mender is not None:
            self.mender.before_question(order.place)
        function = self.names.get(order.name)
        replaced: dict[str, StandIn] = {}
        for helper, form in order.stand_ins.items():
            own = self.names.get(helper)
            aliases = [name for name, value in self.names.items() if callable(own) and value is own]
            replaced |= dict.fromkeys([helper, *aliases], StandIn(helper, form))
        theirs = {name: self.names[name] for name in replaced if name in self.names}
        self.names.update(replaced)
        try:
            yield function
        finally:
            for name in replaced:
                self.names.pop(name, None)
            self.names.update(theirs)

    def _outcomes(self, answer: Any, cases: list[Any], ask: wire.Ask) -> list[Outcome]:
        function = partial(revive(msgspec.to_builtins(ask.driver), self.names), answer) if ask.driver else answer
        if not ask.rules:
            return [call(function, case) for case in cases if os.getpid() == self.pid]
        inspection = Inspection(answer, ask.rules, self._is_students)
        with inspection.watching():  # That is slow, so it is done for one case.
            first = call(function, cases[0])
        first.broken = inspection.broken
        return [first, *(call(function, case) for case in cases[1:] if os.getpid() == self.pid)]

    def _is_students(self, function: FunctionType) -> bool:
        file = function.__code__.co_filename
        written_here = function.__globals__ is self.names or file.startswith(self.folder + os.sep)
        return written_here and file not in self.shell.compile.lesson_files

    def leftovers(self) -> wire.Leftovers:
        files = {}
        for folder, _subfolders, names in os.walk(self.folder):
            for path in (Path(folder, name) for name in names if "__pycache__" not in folder):
                name = str(path.relative_to(self.folder))
                with suppress(OSError):
                    if name.isprintable() and path.is_file() and not path.is_symlink():
                        files[name] = path.read_bytes()
        written = {name: data for name, data in files.items() if data != self.begin.files.get(name)}
        modules = [name for name in list(sys.modules)[self.preloaded :] if type(name) is str and name.isprintable()]
        return wire.Leftovers(written, modules, frozenset(self.guard.replaceable))


def _is_newer(source: str) -> bool:
    """Is this Python for Colab, although not for the Python that grades?"""
    if sys.version_info >= (3, 13) or not MAYBE_NEWER.search(source):
        return False
    try:
        import libcst

        libcst.parse_module(f"{source}\n")
    except Exception:
        return False
    return True


def _worth(value: Any) -> float | None:
    """A test cell's value as points. None means that the cell did not name a number, and earns them all."""
    if unittest := sys.modules.get("unittest"):  # It reports failure without raising.
        result = value.result if isinstance(value, unittest.TestProgram) else value
        value = result.wasSuccessful() if isinstance(result, unittest.TestResult) else value
    if isinstance(value, bool | np.bool_):
        return None if value else 0.0
    return float(value) if isinstance(value, numbers.Real) else None


class StandIn:
    """Gives the reference's values, which it gets from the judge."""

    def __init__(self, name: str, form: wire.Form) -> None:
        self.__name__, self.form = name, form

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        generators = {place: a for place, a in given.items() if isinstance(a, np.random.Generator)}
        states = {place: wire.write_state(each.bit_generator.state, default=list) for place, each in generators.items()}
        _send(wire.Need(self.__name__, list(map(plain, args)), {key: plain(a) for key, a in kwargs.items()}, states))
        supplied = _receive()
        if supplied.error:
            raise getattr(builtins, supplied.error, ValueError)(supplied.message)
        value, advanced = arguments.unpack(supplied.result, {})
        for place, generator in generators.items():
            generator.bit_generator.state = advanced[place].bit_generator.state
        if self.form != "reference" and isinstance(value, list | np.ndarray) and np.ndim(value) == 1:
            return np.reshape(value, (-1, 1) if self.form == "column" else -1)
        return np.float64(value) if type(value) is float else value
