"""A question's practice cases, as they are unpacked in a notebook or in the grader's child."""

from collections.abc import Callable, Mapping
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np

from mlbank.coach.advice import Advice, Attempt, advise, attempt
from mlbank.coach.calls import Outcome
from mlbank.coach.compare import settle
from mlbank.coach.data import Table, Unordered
from mlbank.coach.key import Key, Known, Property, Wording
from mlbank.coach.source import Program
from mlbank.coach.terms import Rule, Terms


class _Names(dict[str, Any]):
    """What a packed value may name: our types, NumPy, pandas, and the notebook's given functions."""

    def __init__(self, notebook: Mapping[str, Any]) -> None:
        super().__init__(np=np, Table=Table, Unordered=Unordered)
        self.notebook = notebook

    def __missing__(self, name: str) -> Any:
        return import_module("pandas") if name == "pd" else self.notebook[name]


def evaluate(text: str, notebook: Mapping[str, Any]) -> Any:
    return eval(text, {}, _Names(notebook))


def revive(code: Mapping[str, Any] | None, notebook: Mapping[str, Any]) -> Any:
    """An author's driver, view or property. Where it names a question, it gets the student's answer."""
    if code is None:
        return None
    names = {own: notebook[theirs] for own, theirs in code["questions"].items() if theirs in notebook}
    exec(code["source"], names)
    return names[code["name"]]


class Practice(Key):
    def __init__(
        self, packed: Mapping[str, Any], notebook: dict[str, Any], given: Mapping[str, Any] | None = None
    ) -> None:
        """`given` has the lesson's own functions, where the student's may have taken their names."""
        self.packed, self.notebook, self.wording = packed, notebook, Wording(**packed["wording"])
        code = {name: revive(packed[name], notebook) for name in ("view", "driver")}
        self.question = Terms(**packed["terms"], **code, rules=[Rule(**rule) for rule in packed["rules"]])
        self.properties = [
            Property(label, hint, revive(holds, notebook)) for label, hint, holds in packed["properties"]
        ]
        self.whole_cases = [evaluate(text, given or notebook) for text in packed["cases"]]
        opened = zip(self.whole_cases, packed["withheld"], strict=True)
        self.cases = [tuple(a for i, a in enumerate(case) if i not in withheld) for case, withheld in opened]
        self.lengths = list(map(len, packed["cases"]))
        self.written = [Outcome(evaluate(text, {}), kind=kind) for text, kind in packed["written"]]
        self.expected = [settle(outcome.value) for outcome in self.written]
        self.known, self.flows = ([self._known(*each) for each in packed[name]] for name in ("known", "flows"))

    def _known(self, label: str, hint: str, traces: Any, step: str, factors: list[float] | None) -> Known:
        return Known(
            label, hint, settle_all(evaluate(traces, {})) if isinstance(traces, str) else traces, step, factors
        )

    def is_theirs(self, function: FunctionType) -> bool:
        return function.__globals__ is self.notebook and function.__name__ not in self.packed["given"]

    def attempt(self, is_theirs: Callable[[FunctionType], bool] | None = None) -> Attempt:
        return attempt(self, self.notebook[self.wording.name], is_theirs or self.is_theirs, self.packed["seconds"])

    def advise(self, tried: Attempt) -> Advice:
        helpers = self.packed["helpers"]
        state = np.random.get_state()
        try:
            program = Program(
                self.wording.name, self.notebook, lambda f: self.is_theirs(f) and f.__name__ not in helpers
            )
            return advise(self, tried, program, self.packed["given"], [h for h in helpers if h in self.notebook])
        finally:
            np.random.set_state(state)


def settle_all(values: list[Any]) -> list[Any]:
    return [settle(value) for value in values]
