"""Calling a function, and reducing what it returns to plain, bounded data."""

import copy
import io
import math
import numbers
from collections.abc import Callable, Iterator, Sequence, Set, ValuesView
from contextlib import redirect_stderr, redirect_stdout
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

MAX_ITEMS = 50_000
MAX_DEPTH = 8
MAX_TEXT = 1000


class Opaque:
    """Something that is not data. Functions cross the boundary this way, by name."""

    def __init__(self, name: str) -> None:
        self.name = name


class Outcome(msgspec.Struct, array_like=True):
    """What one call did."""

    value: Any = None
    error: str = ""
    message: str = ""
    printed: bool = False
    mutated: bool = False
    kind: str = ""  # the name of the result's type, which plain data does not show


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


def clean(text: str) -> str:
    """`text` without the lone surrogates that UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def plain(value: Any) -> Any:
    """None, a number, a string, an array, a list of these, or Opaque."""
    room = MAX_ITEMS

    def reduce(x: Any, depth: int) -> Any:
        nonlocal room
        room -= (x.size or math.prod(n or 1 for n in x.shape)) if isinstance(x, np.ndarray) else 1
        if room < 0 or depth > MAX_DEPTH:
            raise OverflowError
        if x is None or type(x) in (bool, float, Opaque):
            return x
        if isinstance(x, np.ndarray):
            # np.matrix has no flat form, so its one-row results stand for vectors.
            array = np.asarray(x)[0] if isinstance(x, np.matrix) and len(x) == 1 else np.asarray(x)
            if array.dtype.kind == "c" and np.allclose(array.imag, 0):
                array = array.real
            if array.dtype.kind in "biuf" and array.ndim:
                return array.astype({"b": "?", "f": "<f8"}.get(array.dtype.kind, "<i8"))
            return reduce(array.tolist(), depth + 1)
        if isinstance(x, str):
            return clean(str.__getitem__(x, slice(MAX_TEXT)))
        if isinstance(x, np.bool_):
            return bool(x)
        if isinstance(x, numbers.Integral) and abs(int(x)) < 2**63:
            return int(x)
        if isinstance(x, numbers.Number | Decimal) or hasattr(type(x), "__float__"):
            return reduce(np.asarray(x), depth + 1) if getattr(x, "ndim", 0) else number(x)
        if hasattr(type(x), "__array__"):
            return reduce(np.asarray(x), depth + 1)
        if isinstance(x, Sequence | Set | ValuesView | Iterator):
            return [reduce(item, depth + 1) for item in x]
        return Opaque(clean(str(getattr(x, "__name__", type(x).__name__))[:80]))

    def number(x: Any) -> Any:
        z = complex(x)
        return z.real if abs(z.imag) < 1e-8 else Opaque("complex")

    try:
        return reduce(value, 0)
    except OverflowError:
        return Opaque("oversized")


def failure(error: BaseException) -> Outcome:
    """An exception, under the name of the nearest class that Python or NumPy defines."""
    public = (c for c in type(error).__mro__ if not c.__name__.startswith("_"))
    kind = next(c for c in public if c.__module__ in ("builtins", "numpy.linalg"))
    message = error.msg if isinstance(error, SyntaxError) else error
    return Outcome(error=kind.__name__, message=clean(str(message)[:MAX_TEXT]))


def call(function: Callable[..., Any], args: Sequence[Any]) -> Outcome:
    """Call `function` on copies of `args`, so that no other case sees what it changes."""
    copies = [a.copy() if type(a) is np.ndarray else copy.deepcopy(a) if type(a) is list else a for a in args]
    sink = Sink(1)
    try:
        with redirect_stdout(sink), redirect_stderr(Sink(0)), np.errstate(all="ignore"):
            result = function(*copies)
            outcome = Outcome(plain(result), kind=clean(type(result).__name__[:80]))
    except (Exception, SystemExit) as error:
        outcome = failure(error)
    outcome.printed = bool(sink.parts)
    outcome.mutated = any(
        type(a) is np.ndarray and a.tobytes() != np.asarray(b).tobytes() for a, b in zip(args, copies, strict=True)
    )
    return outcome
