"""Starts the warm servers from the trusted side, and keeps them for the next hand-in."""

import atexit
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence

import msgspec

from mlbank.course.folders import BANK, PACKAGE
from mlbank.course.settings import MB, Settings
from mlbank.run import wire
from mlbank.run.confine import STARTUP, landlock_version

MAX_SERVERS = 4
ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JOBLIB_MULTIPROCESSING": "0",  # The cores go to hand-ins, so `n_jobs` does its work in one process.
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
INHERITED = ("HOME", "TMPDIR", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONPYCACHEPREFIX")
# Loading libraries makes next to no garbage, so only the children collect it.
START = """import gc, sys
gc.disable()
sys.path[:] = sys.argv[2:]
from mlbank.run.server import serve
serve(sys.argv[1])"""


class Server:
    def __init__(self, setup: wire.Setup) -> None:
        self.loaded: Sequence[str] = ()
        self.control, theirs = socket.socketpair()
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", START, msgspec.json.encode(setup).decode(), *setup.path, str(PACKAGE.parent)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env=ENVIRONMENT | inherited | {"PYTHONPATH": os.pathsep.join([str(STARTUP), *setup.path])},
                start_new_session=True,  # it must outlive a killed grader, to clear up
            )

    def load(self, modules: Sequence[str]) -> None:
        """Import these once, for every later child."""
        if modules and modules != self.loaded:
            names = " ".join(modules).encode()
            self.control.sendall(wire.IMPORT + wire.HEADER.pack(len(names)) + names)
            self.loaded = modules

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
        landlock=landlock_version(),
        run_as=settings.run_as,
        memory=int(settings.memory_mb * MB),
        disk=max(int(settings.disk_mb * MB), files),
        output=int(settings.output_mb * MB),
        processors=max(1, min(os.cpu_count() or 1, settings.processes // 4)),
    )
