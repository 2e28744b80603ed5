"""Talking to the instructor, on standard error."""

import getpass
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any


def harmless(text: str) -> str:
    """Students' text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def some(items: Sequence[str], most: int = 20) -> str:
    """A list for a message."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def say(text: str = "") -> None:
    print(harmless(text), file=sys.stderr)


def listing(heading: str, lines: Sequence[str], most: int | None = None) -> None:
    if lines:
        say(f"{heading} ({len(lines)}):")
        for line in lines[:most]:
            say("  " + line.strip().replace("\n", "\n    "))
        if most and len(lines) > most:
            say(f"  … and {len(lines) - most} more; `mlbank report` has them all")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (header, *rows))
    return harmless("\n".join("  ".join(line).rstrip() for line in lines))


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal once the work has gone on for a while, and now and then a line in a log."""
    shown = time.monotonic()
    bar: Any = None
    with ExitStack() as stack:

        def update(what: str, done: int, total: int) -> None:
            nonlocal shown, bar
            if time.monotonic() - shown < (0.2 if sys.stderr.isatty() else 5):
                return
            shown = time.monotonic()
            if not sys.stderr.isatty():
                say(f"{what}: {done} of {total}")
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import MofNCompleteColumn, Progress

                columns = *Progress.get_default_columns(), MofNCompleteColumn()
                bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True)
                stack.enter_context(bar).add_task("")
            bar.update(bar.task_ids[0], description=what.replace("[", "("), completed=done, total=total, refresh=True)

        yield update


def login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
