"""The language in which students are addressed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

LANGUAGES = ("en", "ko")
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


def read_catalog(path: Path) -> dict[str, str]:
    """The finished translations of a gettext file; none if there is no such file."""
    if not path.exists():
        return {}
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy}


def engine_catalog(language: str) -> Path:
    return Path(__file__).parents[1] / "locale" / f"{language}.po"
