"""Learning management systems: their downloads, their sheets, and Gradescope."""

from collections.abc import Sequence


def some(items: Sequence[str], most: int = 20) -> str:
    """A list for a message."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
