"""The terms on which a question's answers are judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Rule:
    """A limit on how an answer is written. `no_loops` and `without` make them."""

    loops: int | None = None
    banned: Sequence[str] = ()
    only_in: str = ""
    hint: str = ""


@dataclass(eq=False, kw_only=True)
class Terms:
    kind: Literal["function", "by_hand", "choice"]
    atol: float = 1e-6
    rtol: float = 1e-6
    view: Callable[..., Any] | None = None
    driver: Callable[..., Any] | None = None
    rules: Sequence[Rule] = ()
    any_shape: bool = False
    exact_text: bool = False
