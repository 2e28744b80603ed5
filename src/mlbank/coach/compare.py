"""Is one value the same answer as another? Present, then type, then shape, then value."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from fractions import Fraction
from math import isfinite
from typing import Any, Literal

import numpy as np

from mlbank.coach.data import Table, Unordered, listed, plain
from mlbank.coach.terms import Terms

Vector = np.ndarray[Any, Any]
Difference = Literal["absent", "type", "shape", "value"] | None
WORST_FIRST: tuple[Difference, ...] = ("absent", "type", "shape", "value")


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
    if isinstance(value, Table):
        return numeric(value.values(), spelled)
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
    """An expected value with its numbers as arrays. A bundle such as (θ, θ₀) keeps its parts."""
    if isinstance(value, dict):
        return {key: settle(item) for key, item in value.items()}
    if isinstance(value, Table):
        return Table(value.labels, {name: settle(column) for name, column in value.columns.items()}, value.series)
    if isinstance(value, Unordered):
        return Unordered(map(settle, value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return value
    bundle = isinstance(value, list) and not all(map(_is_spelled_out, value))
    array = None if bundle else numeric(value)
    if array is not None:
        return array
    return [settle(item) for item in value] if isinstance(value, list) else value


def _is_spelled_out(item: Any) -> bool:
    return all(map(_is_spelled_out, item)) if type(item) is list else isinstance(item, int | float)


def fitted(got: Vector, shape: tuple[int, ...]) -> Vector:
    """`got` in the wanted shape where that is only a matter of writing: a column for a vector, [3] for 3."""
    column = len(shape) == 1 and got.shape == (*shape, 1)
    one_row = len(shape) == 2 and shape == (1, *got.shape)
    single = got.size == 1 and got.ndim <= 2 and all(n == 1 for n in shape)
    return got.reshape(shape) if column or one_row or single else got


def close(got: Vector, want: Vector, question: Terms, widen: float = 1) -> bool:
    """In plain Python, which at these sizes is several times quicker than NumPy."""
    atol, rtol = widen * question.atol, widen * question.rtol
    for g, w in zip(got.ravel().tolist(), want.ravel().tolist(), strict=True):
        # Only a mistake is ever expected to give NaN or infinity.
        if not (abs(g - w) <= atol + rtol * abs(w) if isfinite(w) else not isfinite(g)):
            return False
    return True


def difference(got: Any, want: Any, question: Terms, widen: float = 1) -> Difference:
    """The worst way in which `got` differs from the settled `want`, or None."""
    found = unviewed(got, want, question, widen)
    if not question.view or found in ("absent", "type"):
        return found
    try:
        with np.errstate(all="ignore"):
            got, want = (plain(question.view(like(value, want, question))) for value in (got, want))
    except Exception:  # A view is written for the right shape.
        return "shape"
    return unviewed(got, settle(want), question, widen)


def unviewed(got: Any, want: Any, question: Terms, widen: float = 1) -> Difference:
    if want is None:
        return None if got is None else "value"
    if got is None:
        return "absent"
    if isinstance(want, np.ndarray):
        array = numeric(got, spelled=question.kind == "by_hand")
        if array is None:
            return "type"
        array = fitted(array, want.shape)
        return "shape" if array.shape != want.shape else None if close(array, want, question, widen) else "value"
    if isinstance(want, str):
        got = got[0] if isinstance(got, list) and len(got) == 1 else got
        if not isinstance(got, str):
            return "type"
        return None if got == want or (not question.exact_text and word(got) == word(want)) else "value"
    if not isinstance(want, list | dict | Table):
        return None if type(got) is type(want) else "type"
    given, wanted = parts(got, want), parts(want, want)
    if given is None or wanted is None:
        return "type"
    if given.keys() != wanted.keys():
        return "shape"
    found = _worst(unviewed(given[key], wanted[key], question, widen) for key in wanted)
    if isinstance(want, Table):
        # A table's cells may be missing, so a NaN where a word belongs is only a wrong value.
        return rows_differ(got, want) or ("value" if found == "type" else found)
    return found


def _worst(differences: Iterable[Difference]) -> Difference:
    return min(filter(None, differences), key=WORST_FIRST.index, default=None)


def parts(value: Any, want: Any) -> dict[Hashable, Any] | None:
    """`value` taken apart as the list, set, dict or table `want` is. None if it is no such thing."""
    if isinstance(want, Table):
        table = _as_table(value, want)
        return None if table is None else table.columns
    if isinstance(want, dict):
        return _as_dict(value)
    if isinstance(value, str) and want and all(isinstance(item, str) for item in want):  # "a, b, a" or "aba"
        value = value.split(",") if "," in value else value.split() if " " in value.strip() else list(value)
    items = listed(value.values() if isinstance(value, Table) else value)
    if not isinstance(items, list):
        return None
    return dict(enumerate(sorted(items, key=_rank) if isinstance(want, Unordered) else items))


def _rank(item: Any) -> tuple[Any, ...]:
    """Any order will do for a set's members, as long as equal answers get the same."""
    item = listed(item)
    if isinstance(item, list):
        ranks = list(map(_rank, item))
        return 2, sorted(ranks) if isinstance(item, Unordered) else ranks
    return (0, round(item, 6)) if isinstance(item, int | float) else (1, word(item) if isinstance(item, str) else "")


def _as_dict(value: Any) -> dict[Hashable, Any] | None:
    if not isinstance(value, Table):
        return value if isinstance(value, dict) else None
    if not value.series:
        return value.columns
    items = listed(value.values())
    entries = dict(zip(value.labels or range(len(items)), items, strict=True))
    return entries if len(entries) == len(items) else None


def _as_table(value: Any, want: Table) -> Table | None:
    """A Series may be written as a dict or as a table of one column, and one with no labels as a list."""
    if not want.series:
        return value if isinstance(value, Table) and not value.series else None
    if isinstance(value, Table):
        return Table(value.labels, dict(enumerate(value.columns.values())), True)
    if isinstance(value, dict):
        labels = want.labels if want.labels and value.keys() == set(want.labels) else list(value)
        return Table(labels, {0: [value[label] for label in labels]}, True)
    return Table(None, {0: value}, True) if want.labels is None and isinstance(value, list | np.ndarray) else None


def rows_differ(got: Any, want: Table) -> Difference:
    table = _as_table(got, want)
    if table is None or want.labels is None or table.labels == want.labels:
        return None
    labels = list(range(len(want.labels))) if table.labels is None else table.labels
    return None if labels == want.labels else "value" if set(labels) == set(want.labels) else "shape"


def entries(got: Any, want: Any, question: Terms) -> dict[Hashable, bool]:
    """Which of the entries of `want` are right in `got`: an array's numbers, or else the parts."""
    if isinstance(want, np.ndarray):
        array = numeric(got, spelled=question.kind == "by_hand")
        fits = array is not None and fitted(array, want.shape).shape == want.shape
        got, want = (np.ravel(array) if array is not None and fits else None), list(map(np.asarray, want.flat))
    elif isinstance(want, Table) and want.series:
        got, want = _as_table(got, want), settle(_as_dict(want))
    elif not isinstance(want, list | dict | Table):
        got, want = [got], [want]
    given, wanted = parts(got, want) or {}, parts(want, want) or {}
    if (isinstance(want, list) and len(given) != len(wanted)) or (isinstance(want, Table) and rows_differ(got, want)):
        given = {}
    return {key: key in given and not unviewed(given[key], part, question) for key, part in wanted.items()}


def like(value: Any, want: Any, question: Terms) -> Any:
    """`value` in the types of the settled `want`, which an author's view or property is written for."""
    if isinstance(want, np.ndarray):
        array = numeric(value, spelled=question.kind == "by_hand")
        if array is None:
            raise TypeError
        whole = want.dtype.kind == "i" and bool(np.all(array % 1 == 0))
        return fitted(array, want.shape).astype(int if whole else float)
    if isinstance(want, Table):
        table = _as_table(value, want)
        if table is None:
            raise TypeError
        return table.in_pandas()
    if not isinstance(want, list | dict):
        return value
    given, wanted = parts(value, want), parts(want, want) or {}
    if given is None:
        raise TypeError
    other = want[0] if want and isinstance(want, list) else None
    alike = {key: like(part, wanted.get(key, other), question) for key, part in given.items()}
    return alike if isinstance(want, dict) else list(alike.values())
