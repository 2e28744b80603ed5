"""The warm server: imports the libraries once, then forks one confined child at a time.

It is a fresh interpreter, so it has never held a reference or the secret, and student code never passes through
it. When the grader goes away, for whatever reason, it kills the child and clears up.
"""

import gc
import importlib
import os
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from mlbank.run import child
from mlbank.run.confine import PR_SET_CHILD_SUBREAPER, Confinement, prctl
from mlbank.run.shell import Shell
from mlbank.run.wire import HEADER, IMPORT, Setup


def serve(setup_json: str) -> None:
    setup = msgspec.json.decode(setup_json, type=Setup)
    control = socket.socket(fileno=os.dup(0))
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory(prefix="mlbank-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        # The shell comes first, since libraries decide as they load whether they are in a notebook.
        shell = Shell.start(scratch / ".ipython", setup.output)
        _import(setup.preload)
        confinement = Confinement(setup, scratch)
        os.chdir(scratch)
        os.environ.update(HOME=folder, TMPDIR=folder, XDG_CACHE_HOME=folder)
        tempfile.tempdir = folder
        child.prepare(setup, shell)
        with suppress(ConnectionError):
            while True:
                gc.freeze()
                _wipe(scratch)
                order, descriptors, *_ = socket.recv_fds(control, 1, 1)
                if descriptors:
                    _host(control, descriptors[0], confinement)
                elif order == IMPORT:
                    _import(_parts_of_loaded_libraries(control))
                else:
                    break
        _wipe(scratch)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        with Shell.instance().builtin_trap, suppress(Exception):  # The notebook's own import will report it.
            importlib.import_module(module)


def _parts_of_loaded_libraries(control: socket.socket) -> list[str]:
    """Libraries load much of themselves only on first use. A library that is not here yet may be unsafe to fork."""
    (size,) = HEADER.unpack(control.recv(HEADER.size, socket.MSG_WAITALL))
    names = control.recv(size, socket.MSG_WAITALL).decode().split()
    return [name for name in names if name not in sys.modules and name.partition(".")[0] in sys.modules]


def _host(control: socket.socket, channel: int, confinement: Confinement) -> None:
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            confinement.enter()
            gc.enable()
            child.main(channel, Shell.instance())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    try:
        os.close(channel)
        with suppress(OSError):
            os.setpgid(pid, pid)
        control.sendall(HEADER.pack(pid))
        control.recv(1)  # "stop", or the end of the grader
    finally:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # seccomp lets nobody leave the group
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)


def _wipe(scratch: Path) -> None:
    """Empty the folder, however deeply it is nested and whatever modes its contents were made with."""
    while names := os.listdir(scratch):
        for path in map(scratch.joinpath, names):
            if path.is_symlink() or not path.is_dir():
                path.unlink()
                continue
            path.chmod(0o700)
            for inner in path.iterdir():
                if inner.is_dir() and not inner.is_symlink():
                    inner.chmod(0o700)
                    inner.rename(scratch / os.urandom(8).hex())
            shutil.rmtree(path)
