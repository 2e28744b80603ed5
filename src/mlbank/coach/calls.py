"""Calling a function, and what came of it."""

import builtins
import copy
import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlbank.coach.data import MAX_TEXT, clean, plain


@dataclass(slots=True)
class Outcome:
    """What one call did."""

    value: Any = None
    error: str = ""
    message: str = ""
    printed: bool = False
    mutated: bool = False
    kind: str = ""  # the name of the result's type, which plain data does not show
    broken: tuple[int, str] | None = None  # the number of a rule that the code breaks, and the banned name if any


class Sink(io.TextIOBase):
    """A stream that keeps the start of what is written to it."""

    encoding = "utf-8"

    def __init__(self, room: int) -> None:
        self.room = room
        self.parts: list[str] = []
        self.buffer = self

    def write(self, text: Any) -> int:
        if self.room > 0:
            self.parts.append(str(text[: self.room]))
            self.room -= len(text)
            if self.room <= 0:
                self.parts.append("\n[output cut short]\n")
        return len(text)

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open: the stream is ours, whoever was handed it."""

    def take(self) -> str:
        text, self.parts = "".join(self.parts), []
        return clean(text)


def failure(error: BaseException) -> Outcome:
    """An exception, under the name of the nearest class that Python or NumPy defines."""
    public = (c for c in type(error).__mro__ if not c.__name__.startswith("_"))
    kind = next(c for c in public if c.__module__ in ("builtins", "numpy.linalg"))
    message = error.msg if isinstance(error, SyntaxError) else error
    return Outcome(error=kind.__name__, message=clean(str(message)[:MAX_TEXT]))


def copied(args: Sequence[Any]) -> list[Any]:
    return [a.copy() if type(a) is np.ndarray else a if callable(a) else copy.deepcopy(a) for a in args]


def call(function: Callable[..., Any], args: Sequence[Any], errors: list[BaseException] | None = None) -> Outcome:
    """Call `function` on copies of `args`, so that no other case sees what it changes. `errors` gets what it raises."""
    copies = copied(args)
    sink = Sink(1)
    try:
        with redirect_stdout(sink), redirect_stderr(Sink(0)), np.errstate(all="ignore"):
            result = function(*copies)
            outcome = Outcome(plain(result), kind=clean(type(result).__name__[:80]))
    except (Exception, SystemExit) as error:
        outcome = failure(error)
        if errors is not None:
            errors.append(error)
    outcome.printed = bool(sink.parts)
    outcome.mutated = any(
        type(a) is np.ndarray and a.tobytes() != np.asarray(b).tobytes() for a, b in zip(args, copies, strict=True)
    )
    return outcome


def error_name(name: str) -> str:
    """The name itself if it is one of Python's or NumPy's. Any other could carry a message from the student's code."""
    known = getattr(builtins, name, None)
    return (
        name if name == "LinAlgError" or (isinstance(known, type) and issubclass(known, BaseException)) else "Exception"
    )
