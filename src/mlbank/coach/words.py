"""The language in which the student is being addressed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_catalog: ContextVar[Mapping[str, str] | None] = ContextVar("catalog", default=None)


def _(text: str, **fields: object) -> str:
    """`text` in the current language, with its {fields} filled in."""
    translated = (_catalog.get() or {}).get(text, text)
    return translated.format(**fields) if fields else translated


@contextmanager
def speaking(catalog: Mapping[str, str]) -> Iterator[None]:
    token = _catalog.set(catalog)
    try:
        yield
    finally:
        _catalog.reset(token)
