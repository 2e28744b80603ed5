"""The words in which a module of `reference_solutions/` is written. docs/exercises.md is the reference."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from mlbank import STUDENT_ID as STUDENT_ID
from mlbank.coach.terms import Rule, Terms

Vector: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator
Case: TypeAlias = tuple[Any, ...]
Cases: TypeAlias = Iterable[Case]
Function: TypeAlias = Callable[..., Any]
Inputs: TypeAlias = Callable[[Rng], Cases]
Row: TypeAlias = tuple[Any, str]  # a wrong value or formula, and its hint

EXACT = 1e-6  # the tolerance of a by-hand value for which no decimals are named

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Function)

_replacements: ContextVar[Mapping["AnyQuestion", Function] | None] = ContextVar("replacements", default=None)
signature = cache(inspect.signature)


@dataclass(frozen=True)
class Withheld:
    value: Any


@dataclass(eq=False)
class Mistake:
    """A wrong answer. Calling it gives that answer."""

    name: str
    hint: str
    function: Function
    question: "AnyQuestion"  # for which it was written
    in_code: bool = False  # It cannot happen on paper.
    row: Any = None  # its value or formula, if it comes from a table

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def label(self) -> str:
        return self.question.label(self.name)


@dataclass(eq=False)
class Question(Terms, Generic[P, R]):
    """A graded name. Calling it calls the reference."""

    reference: Callable[P, R]
    inputs: Mapping[Inputs, float] = field(default_factory=dict)  # each group of cases, with its weight
    examples: Sequence[Case] = ()
    uses: Sequence["AnyQuestion"] = ()
    on: Case = ()
    own: str | None = None
    by_entry: bool = False
    origin: "AnyQuestion | None" = None  # the function that this one works by hand
    listed: list[Mistake] = field(default_factory=list)
    alternatives: list[Function] = field(default_factory=list)
    requirements: list[Function] = field(default_factory=list)
    practice: Inputs | None = None
    has_secrets: bool = False
    spelling: Mapping[str, str] = field(default_factory=dict)  # the notebook's names, where the module has others
    at_home: Callable[[], AbstractContextManager[Any]] = nullcontext  # among the exercise's files

    def __post_init__(self) -> None:
        self.__name__ = "" if self.origin else self.reference.__name__  # The loader names it after its variable.

    @property
    def name(self) -> str:
        return self.spelled(self.__name__)

    def spelled(self, name: str) -> str:
        return self.spelling.get(name, name)

    @property
    def __wrapped__(self) -> Function:
        return self.reference

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        replacements = _replacements.get()
        if not replacements or self not in replacements:
            return self.reference(*args, **kwargs)
        # A mistake may be written in terms of the right answer.
        with replacing({question: other for question, other in replacements.items() if question is not self}):
            return replacements[self](*args, **kwargs)

    def __mro_entries__(self, _bases: object) -> tuple[Any, ...]:
        """Lets a mistake or an alternative be a subclass of a reference that is a class."""
        return (self.reference,)

    def mistake(self, wrong: F) -> F:
        """Register a wrong answer. Its docstring is the hint."""
        self.listed.append(Mistake(wrong.__name__, hint(wrong), wrong, self))
        return wrong

    def bug(self, wrong: F) -> F:
        """Register a mistake that only code can make, so that no by-hand question inherits it."""
        self.listed.append(Mistake(wrong.__name__, hint(wrong), wrong, self, in_code=True))
        return wrong

    def mistake_table(self, /, **rows: Row) -> None:
        """Register mistakes as `label=(wrong, hint)`, where `wrong` is a value or a formula."""
        for name, (wrong, text) in rows.items():
            self.listed.append(Mistake(name, text, self._from_row(wrong), self, row=wrong))

    def bug_table(self, /, **rows: Row) -> None:
        for name, (wrong, text) in rows.items():
            self.listed.append(Mistake(name, text, self._from_row(wrong), self, in_code=True, row=wrong))

    def _from_row(self, wrong: Any) -> Function:
        def answer(*args: Any, **kwargs: Any) -> Any:
            if not callable(wrong):
                return wrong
            given = signature(self.reference).bind(*args, **kwargs)
            given.apply_defaults()
            return wrong(*(self._value(name, given.arguments) for name in signature(wrong).parameters))

        return answer

    def _value(self, name: str, given: Mapping[str, Any]) -> Any:
        """A formula names an argument, or a question, which stands for its right result on the same arguments."""
        if name in given:
            return given[name]
        if name not in (known := self.in_scope()):
            raise NameError(f"{name} is neither an argument of {self.__name__}, nor a question that it uses")
        return known[name](**{p: given[p] for p in signature(known[name].reference).parameters if p in given})

    def in_scope(self) -> dict[str, "AnyQuestion"]:
        return {q.__name__: q for q in (*self.helpers(), self.origin or self, self)}

    def alternative(self, right: F) -> F:
        """Register another correct method, which `check` proves to pass."""
        self.alternatives.append(right)
        return right

    def requires(self, holds: F) -> F:
        """Judge by `holds(answer, *inputs)`, not by the reference's value. Its docstring is the hint."""
        self.requirements.append(holds)
        return holds

    def requires_secretly(self, holds: F) -> F:
        """The same, for a property whose code would give the answer away. The notebook then checks only the form."""
        self.has_secrets = True
        return self.requires(holds)

    def by_hand(self, **options: Any) -> "Question[P, R]":
        """This function worked on paper, with the options of `by_hand`. It inherits the function's mistakes."""
        worked = by_hand(**options)(self.reference)
        worked.origin, worked.__name__, worked.uses = self, "", (*worked.uses, *self.uses)
        worked.view, worked.any_shape = worked.view or self.view, self.any_shape
        worked.requirements = list(self.requirements)
        return worked

    @property
    def mistakes(self) -> list[Mistake]:
        """Its own, and then the inherited ones whose labels they leave free."""
        labels = {mistake.label for mistake in self.listed}
        inherited = self.origin.mistakes if self.origin else ()
        return self.listed + [each for each in inherited if not each.in_code and each.label not in labels]

    @property
    def groups(self) -> list[Inputs]:
        """The groups of cases that earn credit apart. Their docstrings name them to the student."""
        return list(self.inputs) if len(self.inputs) > 1 else []

    def label(self, name: str) -> str:
        """`xi_not_clipped` is reported as `not_clipped` on `xi`, so that questions can share a label."""
        return name.removeprefix(f"{self.__name__}_")

    def helpers(self) -> list["AnyQuestion"]:
        """The earlier questions that this one builds on, directly or not."""
        return list(dict.fromkeys(q for used in self.uses for q in (*used.helpers(), used)))


AnyQuestion: TypeAlias = Question[..., Any]


@contextmanager
def replacing(replacements: Mapping[AnyQuestion, Function]) -> Iterator[None]:
    """Meanwhile, a reference that calls one of these questions gets the other function's result."""
    token = _replacements.set(replacements)
    try:
        yield
    finally:
        _replacements.reset(token)


def hint(function: Function) -> str:
    return " ".join((function.__doc__ or "").split())


def question(
    *,
    inputs: Inputs | Mapping[Inputs, float],
    examples: Sequence[Case],
    practice: Inputs | None = None,
    uses: Sequence[AnyQuestion] = (),
    tolerance: float = 1e-6,
    view: Function | None = None,
    driver: Function | None = None,
    rules: Sequence[Rule] = (),
    by_entry: bool = False,
    any_shape: bool = False,
    exact_text: bool = False,
) -> Callable[[Callable[P, R]], Question[P, R]]:
    """The student writes this function or class. `inputs` carry the marks; feedback may show one of the `examples`."""
    groups = inputs if isinstance(inputs, Mapping) else {inputs: 1.0}
    return lambda f: Question(
        f,
        groups,
        examples,
        uses,
        kind="function",
        practice=practice,
        atol=tolerance,
        rtol=tolerance,
        view=view,
        driver=driver,
        rules=rules,
        by_entry=by_entry,
        any_shape=any_shape,
        exact_text=exact_text,
    )


def by_hand(
    *,
    decimals: int | None = None,
    on: Case = (),
    own: str | None = None,
    view: Function | None = None,
    uses: Sequence[AnyQuestion] = (),
    by_entry: bool = False,
    works: AnyQuestion | None = None,
) -> Callable[[Callable[P, R]], Question[P, R]]:
    """The student sets this variable, to the reference's value `on` some data or on numbers of their `own`.

    `own` names the function in the notebook that makes those numbers from a student's id. A question that
    `works` a function by hand inherits its mistakes.
    """
    atol = EXACT if decimals is None else 0.999 * 10.0**-decimals  # rounded or cut off, but not one unit out
    return lambda f: Question(
        f, kind="by_hand", uses=uses, atol=atol, rtol=1e-9, on=on, own=own, view=view, by_entry=by_entry, origin=works
    )


def choice(reference: Callable[P, R]) -> Question[P, R]:
    """The student picks one option (a string) or several (a set). Each wrong option is a mistake."""
    return Question(reference, kind="choice")


def no_loops(*, at_most: int = 0, only_in: str = "", hint: str = "") -> Rule:
    """The answer and its helpers have no loop, or `at_most` so many. `only_in` names one method of a class."""
    return Rule(loops=at_most, only_in=only_in, hint=hint)


def without(*names: str, only_in: str = "", hint: str = "") -> Rule:
    """The answer and its helpers use none of these: "sorted", "numpy.sort", the package "sklearn", any ".sort"."""
    return Rule(banned=names, only_in=only_in, hint=hint)


def withheld(value: Any) -> Any:
    """Marks a part of a case that only the `requires` functions get, such as held-out labels."""
    return Withheld(value)


def renamed(module: ModuleType, /, **names: str) -> None:
    """Say what this notebook calls the questions and given functions of an imported module."""
    for each in vars(module).values():
        if isinstance(each, Question):
            each.spelling = names | {own: names.get(old, old) for own, old in each.spelling.items()}
