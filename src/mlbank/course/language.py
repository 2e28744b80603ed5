"""The languages of the bank, and their gettext files."""

from pathlib import Path

LANGUAGES = ("en", "ko")


def read_catalog(path: Path) -> dict[str, str]:
    """The finished translations of a gettext file; none if there is no such file."""
    if not path.exists():
        return {}
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy}


def engine_catalog(language: str) -> Path:
    return Path(__file__).parents[1] / "locale" / f"{language}.po"
