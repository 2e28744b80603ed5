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
