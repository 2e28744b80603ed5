"""Holds a run to its limits from outside, where student code cannot reach."""

import os
import time
from contextlib import suppress
from itertools import islice
from typing import Any

from mlbank.course.settings import MB, Settings

TICK = 0.05
MAX_FILES = 20_000
WALL_FACTOR = 30
SERVED_SHARE = 0.2  # of the time in which a stand-in works for the code; it is far slower than a helper of its own


class Stopped(Exception):
    """The child had to be killed. `why` is timeout, memory, disk, processes or crash."""

    def __init__(self, why: str) -> None:
        self.why = why


class Watch:
    """Time counts while the code computes or sleeps, and not while it waits for a busy processor."""

    def __init__(self, server: int, settings: Settings, disk: int) -> None:
        self.server, self.settings, self.disk = server, settings, disk
        self.used: dict[int, float] = {}
        self.total, self.peak = 0.0, 0
        self.served = False  # A stand-in has answered since the last look.
        self.rest()

    def rest(self) -> None:
        """Charge nothing for the time until now."""
        self.sampled = time.monotonic()
        self.start(self.settings.seconds)

    def start(self, seconds: float) -> None:
        self.seconds, self.spent, self.started = seconds, 0.0, time.monotonic()

    def free_space(self) -> float:
        """On the disk that holds the scratch folder."""
        import psutil

        try:
            return psutil.disk_usage(psutil.Process(self.server).cwd()).free
        except (psutil.Error, OSError):
            raise Stopped("crash") from None

    def look(self) -> None:
        now = time.monotonic()
        if now - self.sampled < TICK:
            return
        import psutil

        passed, self.sampled = min(now - self.sampled, 4 * TICK), now
        try:
            server = psutil.Process(self.server)
            family, scratch = server.children(recursive=True), server.cwd()
        except psutil.NoSuchProcess:
            raise Stopped("crash") from None
        if len(family) > self.settings.processes + 1:  # The first is ours.
            raise Stopped("processes")
        computed, memory, waiting = 0.0, 0, False
        for process in family:
            with suppress(psutil.Error), process.oneshot():
                used = sum(process.cpu_times()[:4])
                computed += used - self.used.get(process.pid, 0)
                self.used[process.pid] = used
                memory += process.memory_info().rss
                waiting |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        # Some virtual machines hand out memory slowly. Filling it should end as `memory` there too.
        growing, self.peak = memory > self.peak + 2 * MB, max(memory, self.peak)
        charge = 0 if growing else min(computed, passed) if waiting else passed
        if self.served:
            charge, self.served = SERVED_SHARE * passed, False
        self.spent += charge
        self.total += charge
        # Each process has its own limit. Together they get twice the room, and pages that forks share count once.
        if memory > 2 * self.settings.memory_mb * MB and _unshared(family) > 2 * self.settings.memory_mb * MB:
            raise Stopped("memory")
        if _too_full(scratch, [process.pid for process in family], self.disk):
            raise Stopped("disk")
        if self.spent > self.seconds or now - self.started > WALL_FACTOR * max(self.seconds, 10):
            raise Stopped("timeout")


def _unshared(family: list[Any]) -> int:
    import psutil

    total = 0
    for process in family:
        with suppress(psutil.NoSuchProcess):
            try:
                total += process.memory_full_info().pss
            except (psutil.AccessDenied, AttributeError):
                total += process.memory_info().rss
    return total


def _too_full(scratch: str, pids: list[int], room: int) -> bool:
    """Counts the scratch folder, and deleted files that are still open."""
    sizes: dict[int, int] = {}
    folders = [scratch, *(f"/proc/{pid}/fd" for pid in pids)]
    for folder in folders:
        descriptors = folder.startswith("/proc/")
        try:
            with os.scandir(folder) as listing:
                entries = list(islice(listing, MAX_FILES + 1))
        except (FileNotFoundError, NotADirectoryError, ProcessLookupError):
            continue
        except OSError:  # a folder that hides its size
            if descriptors:
                continue
            return True
        for entry in entries:
            with suppress(OSError):
                facts = entry.stat(follow_symlinks=descriptors)
                if not descriptors or facts.st_nlink == 0:
                    sizes[facts.st_ino] = facts.st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        if len(sizes) > MAX_FILES:
            return True
    return sum(sizes.values()) > room
