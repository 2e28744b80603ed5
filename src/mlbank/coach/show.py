"""Values as a student would type them."""

from typing import Any

import numpy as np

from mlbank.coach.data import Opaque, Table, listed, plain


def show(value: Any, digits: int = 6, limit: int = 60) -> str:
    def some(items: Any) -> list[str]:
        return [show(item, digits, limit) for item in list(items)[:limit]] + ["…"] * (len(items) > limit)

    if isinstance(value, np.ndarray):
        fits = 0 < value.size <= limit
        return show(value.tolist(), digits, limit) if fits else f"<array of shape {value.shape}>"
    if type(value) is list:
        return f"[{', '.join(some(value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(some(value))}{',' * (len(value) == 1)})"
    if isinstance(value, list | set | frozenset):
        return f"{{{', '.join(sorted(some(value)))}}}" if value else "set()"
    if isinstance(value, dict):
        pairs = zip(some(value), some(value.values()), strict=True)
        return f"{{{', '.join(f'{key}: {item}' for key, item in pairs)}}}"
    if isinstance(value, Table) or type(value).__name__ in ("Series", "DataFrame"):
        return _table(plain(value), digits, limit)
    return _single(value, digits)


def _single(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return f"{round(value, 12) + 0.0:.{digits}g}".replace("nan", "np.nan").replace("inf", "np.inf")
    if isinstance(value, np.random.Generator):
        return f"np.random.default_rng({getattr(value.bit_generator.seed_seq, 'entropy', '')})"
    if isinstance(value, Opaque):
        return f"<{value.name}>"
    return getattr(value, "__name__", None) or repr(value.item() if isinstance(value, np.generic) else value)


def _table(table: Table | Opaque, digits: int, limit: int) -> str:
    if isinstance(table, Opaque):
        return show(table)
    data = listed(table.values()) if table.series else {name: listed(c) for name, c in table.columns.items()}
    index = "" if table.labels is None else f", index={show(table.labels, digits, limit)}"
    return f"pd.{'Series' if table.series else 'DataFrame'}({show(data, digits, limit)}{index})"


def literal(value: Any) -> str:
    """Code that makes `value` again exactly, given `np` and `pd`. For a type that has none, it is not valid code."""
    if isinstance(value, np.ndarray):
        usual = value.dtype in (float, int, bool) and value.size
        items = literal(value.tolist()) + ("" if usual else f", dtype={str(value.dtype)!r}")
        return f"np.array({items})" + ("" if value.size else f".reshape({value.shape})")
    if isinstance(value, np.generic) and type(value) not in (np.float64, np.int64, np.bool_, np.str_):
        return f"np.{type(value).__name__}({literal(value.item())})"
    if isinstance(value, float):
        return repr(float(value)).replace("nan", "np.nan").replace("inf", "np.inf")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | set | frozenset):
        return _collection(value)
    if isinstance(value, Table):
        return f"Table({literal(value.labels)}, {literal(value.columns)}, {value.series})"
    if type(value).__name__ in ("Series", "DataFrame"):
        return _pandas(value)
    return f"pd.{value!r}" if type(value).__name__ == "Timestamp" else _single(value, 17)


def _collection(value: Any) -> str:
    items = sorted(map(literal, value)) if isinstance(value, set | frozenset) else list(map(literal, value))
    if isinstance(value, tuple):
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if type(value) is set and items:
        return f"{{{', '.join(items)}}}"
    return f"[{', '.join(items)}]" if type(value) is list else f"{type(value).__name__}([{', '.join(items)}])"


def _pandas(value: Any) -> str:
    index = value.index.tolist()
    labels = f"pd.Index({literal(index)}, name={value.index.name!r})" if value.index.name else literal(index)
    rows = "" if index == list(range(len(index))) and not value.index.name else f", index={labels}"
    if value.ndim == 1:
        return f"pd.Series({literal(value.tolist())}{rows}, name={value.name!r})"
    columns = "".join(f"\n    {name!r}: {literal(column.tolist())}," for name, column in value.items())
    return f"pd.DataFrame({{{columns}\n}}{rows})"
