"""The words in which a module of `reference_solutions/` is written. docs/exercises.md is the reference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from mlbank import STUDENT_ID as STUDENT_ID

Vector: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator
Case: TypeAlias = tuple[Any, ...]
Cases: TypeAlias = Iterable[Case]
Function: TypeAlias = Callable[..., Any]

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Function)


@dataclass(eq=False)
class Question(Generic[P, R]):
    """A graded name. Calling it calls the reference."""

    reference: Callable[P, R]
    kind: Literal["function", "by_hand", "choice"]
    inputs: Callable[[Rng], Cases] | None = None
    examples: Sequence[Case] = ()
    uses: Sequence["AnyQuestion"] = ()
    atol: float = 1e-6
    rtol: float = 1e-6
    on: Case = ()
    own: str | None = None
    view: Function | None = None
    mistakes: list[Function] = field(default_factory=list)
    alternatives: list[Function] = field(default_factory=list)
    requirements: list[Function] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.__name__ = self.reference.__name__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.reference(*args, **kwargs)

    def mistake(self, wrong: F) -> F:
        """Register a wrong answer. Its docstring is the hint."""
        self.mistakes.append(wrong)
        return wrong

    def alternative(self, right: F) -> F:
        """Register another correct method, which `check` proves to pass."""
        self.alternatives.append(right)
        return right

    def requires(self, holds: F) -> F:
        """Judge by `holds(answer, *inputs)`, not by the reference's value. Its docstring is the hint."""
        self.requirements.append(holds)
        return holds

    def label(self, mistake: Function) -> str:
        """`xi_not_clipped` is reported as `not_clipped` on `xi`, so that questions can share a label."""
        return mistake.__name__.removeprefix(f"{self.name}_")

    def helpers(self) -> list["AnyQuestion"]:
        """The earlier functions that this one may call, directly or not."""
        return list(dict.fromkeys(q for used in self.uses for q in (*used.helpers(), used)))


AnyQuestion: TypeAlias = Question[..., Any]


def hint(function: Function) -> str:
    return " ".join((function.__doc__ or "").split())


def question(
    *,
    inputs: Callable[[Rng], Cases],
    examples: Sequence[Case],
    uses: Sequence[AnyQuestion] = (),
    tolerance: float = 1e-6,
    view: Function | None = None,
) -> Callable[[Callable[P, R]], Question[P, R]]:
    """The student writes this function. `inputs` carry the marks; feedback may show one of the `examples`."""
    return lambda f: Question(f, "function", inputs, examples, uses, tolerance, tolerance, view=view)


def by_hand(
    *, decimals: int | None = None, on: Case = (), own: str | None = None, view: Function | None = None
) -> Callable[[Callable[P, R]], Question[P, R]]:
    """The student sets this variable, to the reference's value `on` some data or on numbers of their `own`.

    `own` names the function in the notebook that makes those numbers from a student's id.
    """
    atol = 1e-6 if decimals is None else 0.999 * 10.0**-decimals  # rounded or cut off, but not one unit out
    return lambda f: Question(f, "by_hand", atol=atol, rtol=1e-9, on=on, own=own, view=view)


def choice(reference: Callable[P, R]) -> Question[P, R]:
    """The student picks one option (a string) or several (a set). Each wrong option is a mistake."""
    return Question(reference, "choice")
