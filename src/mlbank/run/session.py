"""The trusted side of a run. Whatever stops a child, the next one carries on without the step that did it."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

import msgspec

from mlbank import Problem
from mlbank.course.folders import BANK, PACKAGE
from mlbank.course.settings import MB, Settings
from mlbank.run import wire
from mlbank.run.values import DISK_FULL, Outcome
from mlbank.run.watch import TICK, Stopped, Watch

MAX_STOPS = 25
MAX_LIMITS = 30  # a whole notebook may take this many times the limit of one cell
MAX_SERVERS = 4
ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JOBLIB_MULTIPROCESSING": "0",
    "MPLBACKEND": "agg",
    "NBGRADER_EXECUTION": "autograde",
    "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
INHERITED = ("HOME", "TMPDIR", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONPYCACHEPREFIX")
START = "import sys; sys.path[:] = sys.argv[2:]; from mlbank.run.server import serve; serve(sys.argv[1])"


class Exhausted(Exception):
    """So much of the notebook ran into limits that a person should look at it."""


class Server:
    def __init__(self, setup: wire.Setup) -> None:
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", START, msgspec.json.encode(setup).decode(), *setup.path, str(PACKAGE.parent)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env=ENVIRONMENT | {name: os.environ[name] for name in INHERITED if name in os.environ},
                start_new_session=True,  # it must outlive a killed grader, to clear up
            )

    def close(self) -> str:
        """Stop the server, and return its last words."""
        self.control.close()
        words = self.process.communicate()[1].decode(errors="replace")
        return (words.strip().splitlines() or ["it was killed"])[-1]


class _Servers(threading.local):
    """A server hosts one child at a time, so each thread of each process has its own."""

    def __init__(self) -> None:
        self.open: dict[wire.Setup, Server] = {}

    def get(self, setup: wire.Setup) -> Server:
        server = self.open.pop(setup) if setup in self.open else None
        self.open[setup] = server if server and server.process.poll() is None else Server(setup)
        if len(self.open) > MAX_SERVERS:
            self.open.pop(next(iter(self.open))).close()
        return self.open[setup]

    def close(self) -> None:
        while self.open:
            self.open.popitem()[1].close()

    def disown(self) -> None:
        while self.open:
            self.open.popitem()[1].control.close()


servers = _Servers()
atexit.register(servers.close)
os.register_at_fork(after_in_child=servers.disown)


def setup_for(settings: Settings, hidden: Sequence[str], preload: Sequence[str], files: int) -> wire.Setup:
    return wire.Setup(
        preload=tuple(preload),
        path=tuple(path for path in sys.path if os.path.isabs(path) and path != os.getcwd()),
        readable=tuple(settings.readable),
        hidden=(*hidden, str(BANK)),
        confine=settings.confine,
        run_as=settings.run_as,
        memory=int(settings.memory_mb * MB),
        disk=max(int(settings.disk_mb * MB), files),
        output=int(settings.output_mb * MB),
    )


class Session:
    """One notebook's state: the steps that have run, in a child that is replaced when it has to be."""

    def __init__(self, setup: wire.Setup, settings: Settings, begin: wire.Begin, seconds: float) -> None:
        self.setup, self.settings, self.begin, self.seconds = setup, settings, begin, seconds
        self.history: list[wire.Step] = []
        self.channel: socket.socket | None = None
        self.stops, self.spent = 0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.forget()

    def forget(self) -> None:
        """Kill the child. The next has seen nothing but the steps."""
        if self.channel:
            self.spent += self.watch.total
            with suppress(OSError):
                self.server.control.sendall(b".")
            self.channel.close()
            self.channel = None

    def run(self, steps: Sequence[wire.Step]) -> list[wire.Ran | Stopped]:
        results: list[wire.Ran | Stopped] = []
        while len(results) < len(steps):
            self._revive()
            results += self._until_stopped(steps[len(results) :])
        return results

    def ask(self, ask: wire.Ask, supply: Callable[[wire.Need], Outcome]) -> list[Outcome] | Stopped:
        self._revive()
        try:
            self.watch.start(self.seconds)
            self._send(ask)
            while isinstance(reply := self._receive(), wire.Need) and reply.name in ask.stand_ins:
                self._send(wire.Supply(supply(reply)))
            if not isinstance(reply, wire.Answer) or (reply.name, len(reply.outcomes)) != (ask.name, len(ask.cases)):
                raise Stopped("crash")
            for outcome in reply.outcomes:
                _raise_for(outcome.error)
        except Stopped as stop:
            return self._stop(stop)
        return reply.outcomes

    def _until_stopped(self, steps: Sequence[wire.Step]) -> list[wire.Ran | Stopped]:
        results: list[wire.Ran | Stopped] = []
        try:
            self._send(wire.Run(list(steps)))
            for step in steps:
                self.watch.start(self.seconds)
                if not isinstance(reply := self._receive(), wire.Ran):
                    raise Stopped("crash")
                _raise_for(reply.error)
                results.append(reply)
                self.history.append(step)
        except Stopped as stop:
            results.append(self._stop(stop))
        return results

    def _stop(self, stop: Stopped) -> Stopped:
        if self._server_gone():
            raise self._lost()
        self.forget()
        self.stops += 1
        if self.stops > MAX_STOPS:
            raise Exhausted
        return stop

    def _server_gone(self) -> bool:
        """A child also dies when its server is killed, which is no fault of the student's."""
        with suppress(BlockingIOError):
            return not self.server.control.recv(1, socket.MSG_DONTWAIT)
        return False

    def _lost(self) -> Problem:
        if self.pid:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self.forget()
        return Problem(f"the runner stopped: {servers.open.pop(self.setup).close()}")

    def _revive(self) -> None:
        while not self.channel:
            self._spawn()
            steps, self.history = self.history, []
            if steps:  # a step that stops this time is left out of the next attempt
                done = len(self._until_stopped(steps))
                self.history += steps[done:]

    def _spawn(self) -> None:
        self.server, self.pid = servers.get(self.setup), 0
        room = self.settings.disk_mb * MB + sum(len(data) + 4096 for data in self.begin.files.values())
        self.watch = Watch(self.server.process.pid, self.settings, int(room))
        self.unread, self.allowance = bytearray(), 8 * self.setup.output + 64 * MB
        self.channel, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self.server.control, [b"+"], [theirs.fileno()])
            self.pid = int.from_bytes(self.server.control.recv(wire.HEADER.size, socket.MSG_WAITALL), "little")
            self.channel.sendall(wire.frame(self.begin))
            ready = wire.frame(wire.Ready())
            if self.channel.recv(len(ready), socket.MSG_WAITALL) != ready:
                raise ConnectionError
        except OSError:
            raise self._lost() from None
        self.channel.settimeout(TICK)
        self.watch.rest()

    def _send(self, order: wire.Order) -> None:
        data = memoryview(wire.frame(order))
        while data:
            data = data[self._patiently(socket.socket.send, data) :]

    def _receive(self) -> wire.Reply:
        (size,) = wire.HEADER.unpack(self._take(wire.HEADER.size))
        self.allowance -= size
        if size > 5 * self.setup.output + 8 * MB or self.allowance < 0:
            raise Stopped("crash")
        return wire.read_reply(self._take(size))

    def _take(self, size: int) -> bytes:
        while len(self.unread) < size:
            self.unread += self._patiently(socket.socket.recv, 2**16)
        data = bytes(self.unread[:size])
        del self.unread[:size]
        return data

    def _patiently(self, transfer: Callable[[Any, Any], Any], what: Any) -> Any:
        while True:
            self.watch.look()
            if self.spent + self.watch.total > MAX_LIMITS * max(self.seconds, 10):
                raise Exhausted
            try:
                if done := transfer(self.channel, what):
                    return done
                raise Stopped("crash")
            except TimeoutError:
                continue
            except ConnectionError:
                raise Stopped("crash") from None


def _raise_for(error: str) -> None:
    if error == "MemoryError":  # what filled the memory may still be held
        raise Stopped("memory")
    if error == DISK_FULL:
        raise Problem("the disk that holds the temporary folder is full")
