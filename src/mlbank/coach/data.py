"""Reduces whatever an answer returns to plain, bounded data."""

import datetime
import hashlib
import math
import numbers
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np

MAX_ITEMS = 50_000
MAX_DEPTH = 8
MAX_TEXT = 1000


class Opaque:
    """Something that is not data. Only its name is kept."""

    def __init__(self, name: str) -> None:
        self.name = name


class Unordered(list[Any]):
    """The members of a set."""


class Table:
    """A pandas DataFrame or, if `series`, a Series. Rows that are merely numbered have no `labels`."""

    def __init__(self, labels: list[Hashable] | None, columns: dict[Hashable, Any], series: bool) -> None:
        self.labels, self.columns, self.series = labels, columns, series

    def values(self) -> Any:
        """As `to_numpy` would give them."""
        columns = list(self.columns.values())
        return columns[0] if self.series else [list(row) for row in zip(*map(listed, columns), strict=True)]

    def in_pandas(self) -> Any:
        import pandas  # Only an exercise that needs it anyway asks for this.

        index = None if self.labels is None else pandas.Index(self.labels)
        return pandas.Series(self.values(), index) if self.series else pandas.DataFrame(self.columns, index)


def listed(items: Any) -> list[Any]:
    return items.tolist() if isinstance(items, np.ndarray) else items


def clean(text: str) -> str:
    """`text` without the lone surrogates that UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def plain(value: Any) -> Any:
    """None, a number, a string, an array, a list or dict of these, a Table, or Opaque."""
    try:
        return _Reduction().of(value, 0)
    except OverflowError:
        return Opaque("oversized")


class _Reduction:
    room = MAX_ITEMS

    def of(self, x: Any, depth: int) -> Any:
        self.room -= (x.size or math.prod(n or 1 for n in x.shape)) if isinstance(x, np.ndarray) else 1
        if self.room < 0 or depth > MAX_DEPTH:
            raise OverflowError
        if x is None or type(x) in (bool, float, Opaque):
            return x
        if isinstance(x, np.ndarray):
            return self.array(x, depth + 1)
        if isinstance(x, str):
            return _text(x)
        if isinstance(x, np.bool_):
            return bool(x)
        if isinstance(x, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
            return str(x).replace("T", " ").removesuffix(" 00:00:00")
        if isinstance(x, numbers.Integral) and abs(int(x)) < 2**63:
            return int(x)
        if isinstance(x, Table):
            return self.table(x, depth + 1)
        if type(x).__module__.startswith("pandas") and (known := _from_pandas(x)) is not x:
            return self.of(known, depth)
        if isinstance(x, numbers.Number | Decimal) or hasattr(type(x), "__float__"):
            return self.of(np.asarray(x), depth + 1) if getattr(x, "ndim", 0) else _number(x)
        if hasattr(type(x), "__array__"):
            return self.of(np.asarray(x), depth + 1)
        return self.collection(x, depth + 1)

    def array(self, x: Any, depth: int) -> Any:
        # np.matrix has no flat form, so its one-row results stand for vectors.
        array = np.asarray(x)[0] if isinstance(x, np.matrix) and len(x) == 1 else np.asarray(x)
        if array.dtype.kind == "c" and np.allclose(array.imag, 0):
            array = array.real
        if array.dtype.kind in "biuf" and array.ndim:
            return array.astype({"b": "?", "f": "<f8"}.get(array.dtype.kind, "<i8"))
        return self.of((array.astype("M8[us]") if array.dtype.kind == "M" else array).tolist(), depth)

    def collection(self, x: Any, depth: int) -> Any:
        if isinstance(x, Mapping):
            return {self.key(key, depth): self.of(item, depth) for key, item in x.items()}
        if isinstance(x, set | frozenset | Unordered):
            return Unordered(self.of(item, depth) for item in x)
        if isinstance(x, Sequence | Set | ValuesView | Iterator):
            return [self.of(item, depth) for item in x]
        return Opaque(clean(str(getattr(x, "__name__", type(x).__name__))[:80]))

    def key(self, x: Any, depth: int) -> Hashable:
        return _hashable(self.of(x, depth))

    def table(self, x: Table, depth: int) -> Any:
        labels = None if x.labels is None else [self.key(label, depth) for label in x.labels]
        columns = {self.key(name, depth): self.of(column, depth) for name, column in x.columns.items()}
        parts = [*columns.values(), *([] if labels is None else [labels])]
        whole = all(isinstance(part, list | np.ndarray) for part in parts) and len(set(map(len, parts))) <= 1
        return Table(labels, columns, x.series is True and len(columns) == 1) if whole else Opaque("table")


def _hashable(value: Any) -> Hashable:
    if isinstance(value, list | np.ndarray):
        return tuple(map(_hashable, listed(value)))
    if isinstance(value, Opaque | Table | dict):
        return f"<{getattr(value, 'name', 'table')}>"
    return "nan" if value != value else value


def _text(text: str) -> str:
    """A long text ends in a digest of the whole, so that two which differ late still differ."""
    text = clean(str.__str__(text))
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 64] + hashlib.sha256(text.encode()).hexdigest()


def _number(x: Any) -> Any:
    z = complex(x)
    return z.real if abs(z.imag) < 1e-8 else Opaque("complex")


def _from_pandas(x: Any) -> Any:
    pandas = sys.modules["pandas"]
    if x is pandas.NA:
        return math.nan
    if isinstance(x, pandas.Interval | pandas.Period):
        return str(x)
    if not isinstance(x, pandas.Series | pandas.DataFrame):
        return x
    if x.size > MAX_ITEMS:
        raise OverflowError
    series = isinstance(x, pandas.Series)
    if not series and not x.columns.is_unique:
        return Opaque("DataFrame with a repeated column")
    numbered = x.index.name is None and pandas.api.types.is_integer_dtype(x.index.dtype) and not _counts(x)
    columns = {name: _column(column) for name, column in ([(0, x)] if series else x.items())}
    return Table(None if numbered else x.index.tolist(), columns, series)


def _counts(x: Any) -> bool:
    """`value_counts` of a nameless Series has a nameless index too, but one that means something."""
    return x.ndim == 1 and x.name in ("count", "proportion")


def _column(column: Any) -> Any:
    """pandas has several ways to say that a value is missing. They all become NaN."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    return [math.nan if missing else item for item, missing in zip(column.tolist(), column.isna(), strict=True)]
