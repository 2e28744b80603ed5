"""Is one value the same answer as another? Present, then type, then shape, then value."""

import re
import unicodedata
from fractions import Fraction
from math import isfinite
from typing import Any, Literal

import numpy as np

from mlbank.exercise import AnyQuestion, Vector

Difference = Literal["absent", "type", "shape", "value"] | None


def word(text: str) -> str:
    """An option however it was typed: ' (B) ' is 'b', 'More_data' is 'more data'."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip(" ().[]'\"")


def picked(value: Any, options: frozenset[str]) -> frozenset[str] | None:
    """The options that ['a', 'c'], 'a, c', 'a and c' or 'ac' stands for."""
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        return None
    found: set[str] = set()
    for piece in (word(piece) for item in items for piece in re.split(r"[,;&/+]|\band\b", item)):
        readings = [{piece}, {word(part) for part in piece.split()}, set(piece)]
        found |= next((reading for reading in readings if reading <= options), {piece})
    return frozenset(found)


def numeric(value: Any, spelled: bool = False) -> Vector | None:
    """`value` as an array of floats, if it is one. With `spelled`, '0.5' and '2/3' count as numbers."""
    if isinstance(value, np.ndarray | int | float):
        return np.asarray(value, dtype=float)
    if isinstance(value, str) and spelled and re.fullmatch(r"\s*[-+−]?\d*\.?\d+(/0*[1-9]\d*)?\s*", value[:40]):
        top, _, bottom = value[:40].replace("−", "-").partition("/")
        return np.asarray(float(Fraction(top) / Fraction(bottom or 1)))
    if not isinstance(value, list):
        return None
    if all(type(item) in (float, int, bool) for item in value):
        return np.array(value, dtype=float)
    parts = [numeric(item, spelled) for item in value]
    rows = [part for part in parts if part is not None]
    if len(rows) < len(parts) or rows[0].ndim > 8:
        return None
    if len({row.shape for row in rows}) > 1:
        return np.array([row.item() for row in rows]) if all(row.size == 1 for row in rows) else None
    return np.array(rows)


def settle(value: Any) -> Any:
    """An expected value as a float array, unless it holds words or is a bundle such as (θ, θ₀)."""
    bundle = isinstance(value, list) and any(isinstance(item, np.ndarray) for item in value)
    array = None if bundle else numeric(value)
    if array is not None:
        return array
    return [settle(item) for item in value] if isinstance(value, list) else value


def fitted(got: Vector, shape: tuple[int, ...]) -> Vector:
    """`got` in the wanted shape where that is only a matter of writing: a column for a vector, [3] for 3."""
    column = len(shape) == 1 and got.shape == (*shape, 1)
    one_row = len(shape) == 2 and shape == (1, *got.shape)
    single = got.size == 1 and got.ndim <= 2 and all(n == 1 for n in shape)
    return got.reshape(shape) if column or one_row or single else got


def close(got: Vector, want: Vector, question: AnyQuestion, widen: float = 1) -> bool:
    """In plain Python, which at these sizes is several times quicker than NumPy."""
    atol, rtol = widen * question.atol, widen * question.rtol
    for g, w in zip(got.ravel().tolist(), want.ravel().tolist(), strict=True):
        # Only a mistake is ever expected to give NaN or infinity.
        if not (abs(g - w) <= atol + rtol * abs(w) if isfinite(w) else not isfinite(g)):
            return False
    return True


def difference(got: Any, want: Any, question: AnyQuestion, widen: float = 1) -> Difference:
    """The first way in which `got` differs from the settled `want`, or None."""
    if want is None:
        return None if got is None else "value"
    if got is None:
        return "absent"
    if isinstance(want, list):
        if isinstance(got, str) and all(isinstance(item, str) for item in want):  # "a, b, a" or "aba"
            got = got.split(",") if "," in got else got.split() if " " in got.strip() else list(got)
        if not isinstance(got, list | np.ndarray):
            return "type"
        if len(got) != len(want):
            return "shape"
        items = got if isinstance(got, list) else got.tolist()
        return next(filter(None, (difference(g, w, question, widen) for g, w in zip(items, want, strict=True))), None)
    if isinstance(want, str):
        got = got[0] if isinstance(got, list) and len(got) == 1 else got
        return "type" if not isinstance(got, str) else None if word(got) == word(want) else "value"
    if not isinstance(want, np.ndarray):
        return None if type(got) is type(want) else "type"
    array = numeric(got, spelled=question.kind == "by_hand")
    if array is None:
        return "type"
    array = fitted(array, want.shape)
    if question.view:
        try:
            with np.errstate(all="ignore"):
                array, want = np.asarray(question.view(array), float), np.asarray(question.view(want), float)
        except (ValueError, IndexError, TypeError, MemoryError):  # a view is written for the right shape
            return "shape"
    if array.shape != want.shape:
        return "shape"
    return None if close(array, want, question, widen) else "value"
