"""The trusted side of a run. Whatever stops a child, the next one carries on without the step that did it."""

import os
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

from mlbank import Problem
from mlbank.coach.advice import Advice
from mlbank.coach.calls import Outcome
from mlbank.coach.search import PATIENCE
from mlbank.course.settings import MB, Settings
from mlbank.run import wire
from mlbank.run.servers import servers
from mlbank.run.watch import TICK, Stopped, Watch

Supplier = Callable[[wire.Need], wire.Supply]
MAX_STOPS = 25
MAX_LIMITS = 30  # A whole notebook may take this many times the limit of one cell.
GRACE = 0.5  # seconds in which an interrupted cell must end


class Exhausted(Exception):
    """So much of the notebook ran into limits that a person should look at it."""


class Session:
    """One notebook's state: the steps that have run, in a child that is replaced when it has to be."""

    def __init__(
        self, setup: wire.Setup, settings: Settings, begin: wire.Begin, seconds: float, modules: Sequence[str] = ()
    ) -> None:
        self.modules = modules  # The notebook is likely to import these.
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
                self.server.control.sendall(wire.STOP)
            self.channel.close()
            self.channel = None

    def run(self, steps: Sequence[wire.Step]) -> list[wire.Ran | Stopped]:
        results: list[wire.Ran | Stopped] = []
        while len(results) < len(steps):
            self._revive()
            results += self._until_stopped(steps[len(results) :])
        return results

    def ask(self, ask: wire.Ask, supply: Supplier) -> list[Outcome] | Stopped:
        self._revive()
        try:
            reply = self._served(ask, self.seconds, supply)
            if not isinstance(reply, wire.Answer) or reply.name != ask.name:
                raise Stopped("crash")
            if len(reply.outcomes) not in (0, ask.count):
                raise Stopped("crash")
            for outcome in reply.outcomes:
                self._check(outcome.error)
        except Stopped as stop:
            return self._stop(stop)
        return reply.outcomes

    def consult(self, order: wire.Consult, seconds: float, supply: Supplier) -> Advice | None:
        self._revive()
        try:
            reply = self._served(order, seconds + 2 * PATIENCE, supply)
        except Stopped as stop:
            self._stop(stop)
            return None
        return reply.advice if isinstance(reply, wire.Advised) else None

    def _served(self, order: wire.Ask | wire.Consult, seconds: float, supply: Supplier) -> wire.Reply:
        self.watch.start(seconds)
        self._send(order)
        while isinstance(reply := self._receive(), wire.Need) and reply.name in order.stand_ins:
            self.watch.served = True
            self._send(supply(reply))
        return reply

    def leftovers(self) -> wire.Leftovers:
        """Only another confined child may be given the files, since their names can be any."""
        self._revive()
        try:
            self.watch.start(self.seconds)
            self._send(wire.Collect())
            self.allowance += self.setup.disk
            reply = self._receive(self.setup.disk)
        except Stopped:
            self.forget()
            return wire.Leftovers()
        return reply if isinstance(reply, wire.Leftovers) else wire.Leftovers()

    def _until_stopped(self, steps: Sequence[wire.Step]) -> list[wire.Ran | Stopped]:
        results: list[wire.Ran | Stopped] = []
        try:
            self._send(wire.Run(list(steps)))
            for step in steps:
                results.append(self._result())
                self.history += [step] if step.source and isinstance(results[-1], wire.Ran) else []
        except Stopped as stop:
            results.append(self._stop(stop))
        return results

    def _result(self) -> wire.Ran | Stopped:
        self.watch.start(self.seconds)
        try:
            reply = self._receive()
        except Stopped as stop:
            if stop.why != "timeout" or not self._interrupt():
                raise
            return self._count(stop)
        if not isinstance(reply, wire.Ran):
            raise Stopped("crash")
        self._check(reply.error)
        return reply

    def _interrupt(self) -> bool:
        """As nbgrader does, so that what the cell did before it hung still counts. Says whether the cell gave way."""
        with suppress(Stopped, OSError):
            os.killpg(self.pid, signal.SIGINT)
            self.watch.start(GRACE)
            reply = self._receive()
            return isinstance(reply, wire.Ran) and reply.error == "KeyboardInterrupt"
        return False

    def _check(self, error: str) -> None:
        if error == "MemoryError":  # What filled the memory may still be held.
            raise Stopped("memory")
        # Libraries report a full disk in many ways, and student code can claim one. So look at the disk itself.
        if error and self.watch.free_space() < (self.setup.disk if error == "OSError" else MB):
            raise Problem("the disk that holds the temporary folder is full")

    def _stop(self, stop: Stopped) -> Stopped:
        if self._server_gone():
            raise self._lost()
        self.forget()
        return self._count(stop)

    def _count(self, stop: Stopped) -> Stopped:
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
                self.server.load(self.modules)
                socket.send_fds(self.server.control, [wire.FORK], [theirs.fileno()])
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

    def _receive(self, room: int = 0) -> wire.Reply:
        while True:
            (size,) = wire.HEADER.unpack(self._take(wire.HEADER.size))
            self.allowance -= size
            if size > room + 5 * self.setup.output + 8 * MB or self.allowance < 0:
                raise Stopped("crash")
            reply = wire.read_reply(self._take(size))
            if not isinstance(reply, wire.Signal):
                return reply
            with suppress(OSError, OverflowError):
                if reply.pid > 0 and os.getpgid(reply.pid) == self.pid:
                    os.kill(reply.pid, reply.number)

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
