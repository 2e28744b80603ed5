"""Python imports this as it starts: in the runner's server, and in any Python that student code starts.

It lets two libraries do without the parts of the system that all users share, which confinement withholds.
"""

import _multiprocessing
import ctypes
import mmap
import os
import sys
from contextlib import suppress
from typing import Any, Self

SEMAPHORE_SIZE = 64  # at least that of sem_t
_Native: Any = _multiprocessing.SemLock
_libc = ctypes.CDLL(None)


def _path(name: str) -> str:
    return os.path.join(os.environ.get("TMPDIR", "."), f".semaphore-{name.strip('/')}")


class SemLock(_Native):
    """multiprocessing's semaphore, in memory that only this run shares, where the C library would use /dev/shm."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Self:
        if not unlink:  # A process that is spawned, not forked, finds it by name.
            with open(_path(name), "xb") as file:
                file.truncate(SEMAPHORE_SIZE)
        lock = cls._rebuild(0, kind, maxvalue, None if unlink else name)
        _libc.sem_init(ctypes.c_void_p(lock.handle), 1, value)
        return lock

    @classmethod
    def _rebuild(cls, _handle: int, kind: int, maxvalue: int, name: str | None) -> Any:
        if name is None:
            memory = mmap.mmap(-1, SEMAPHORE_SIZE)
        else:
            with open(_path(name), "r+b") as file:
                memory = mmap.mmap(file.fileno(), SEMAPHORE_SIZE)
        # Given no name, the native class takes its handle for the address of a semaphore.
        lock = super()._rebuild(ctypes.addressof(ctypes.c_char.from_buffer(memory)), kind, maxvalue, None)
        vars(lock).update(memory=memory, name=name)
        return lock

    @property
    def name(self) -> str | None:
        return vars(self)["name"]


if sys.platform == "linux":
    vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=lambda name: os.unlink(_path(name)))
    with suppress(ImportError):
        import threadpoolctl

        # It then asks the dynamic linker which libraries are loaded. /proc would show everybody's processes.
        threadpoolctl._HAS_PROCFS = False
