"""An exercise's answer key: hidden inputs, the reference's values, and what each known mistake gives."""

import hashlib
import traceback
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mlbank import Problem
from mlbank.coach.compare import Difference, difference, fitted, numeric, picked, settle, word
from mlbank.exercise import AnyQuestion, Case, Function, Question
from mlbank.run.values import Outcome, call, plain


class Key:
    """One question on one list of cases. A variable has a single case."""

    def __init__(self, question: AnyQuestion, cases: Sequence[Case]) -> None:
        self.question, self.cases = question, list(cases)
        self.written = self.run(question.reference)  # as the reference gives them: True, not 1.0
        self.expected = []
        for outcome in self.written:
            value = settle(outcome.value)
            if outcome.error:
                raise Problem(f"the reference raises {outcome.error}: {outcome.message}")
            if not _sound(value):
                raise Problem("the reference must return finite numbers, words, or lists of them")
            self.expected.append(value)

    def run(self, function: Function) -> list[Outcome]:
        """What the author's own `function` gives."""
        return [call(function, case) for case in self.cases]

    @cached_property
    def plain_cases(self) -> list[list[Any]]:
        return [[plain(argument) for argument in case] for case in self.cases]

    @cached_property
    def slips(self) -> list[tuple[Function, list[Outcome]]]:
        """What each known mistake gives."""
        return [(mistake, self.run(mistake)) for mistake in self.question.mistakes]

    @cached_property
    def mistakes(self) -> list[tuple[Function, list[Outcome]]]:
        """The same, settled as expected values."""
        return [(m, [Outcome(settle(o.value), o.error, o.message) for o in some]) for m, some in self.slips]

    @cached_property
    def examples(self) -> "Key":
        return Key(self.question, self.question.examples)

    @cached_property
    def options(self) -> frozenset[str]:
        answers = [self.expected[0], *(outcomes[0].value for _, outcomes in self.mistakes)]
        return frozenset(word(o) for answer in answers for o in ([answer] if isinstance(answer, str) else answer))

    def chosen(self, value: Any) -> frozenset[str] | None:
        return picked(value.tolist() if isinstance(value, np.ndarray) else value, self.options)

    def unmet(self, index: int, value: Any) -> Function | None:
        """The first required property that `value` lacks."""
        array = numeric(value, spelled=self.question.kind == "by_hand")
        assert array is not None
        args = (fitted(array, self.expected[index].shape), *self.cases[index])
        with np.errstate(all="ignore"):
            return next((holds for holds in self.question.requirements if not holds(*args)), None)

    def fault(self, index: int, outcome: Outcome, widen: float = 1) -> Difference:
        """What is wrong with the answer to one case, or None."""
        want = self.expected[index]
        if outcome.error or outcome.value is None:
            return "absent"
        if self.question.kind == "choice":
            chosen = self.chosen(outcome.value)
            return "type" if chosen is None else None if chosen == self.chosen(want) else "value"
        found = difference(outcome.value, want, self.question, widen)
        if self.question.requirements and found in (None, "value"):
            finite = _sound(numeric(outcome.value, spelled=True))
            return None if finite and not self.unmet(index, outcome.value) else "value"
        return found

    def passes(self, outcomes: Sequence[Outcome], widen: float = 1) -> bool:
        """A mark needs a right answer to every case: silence earns nothing."""
        complete = len(outcomes) == len(self.cases) > 0
        return complete and not any(self.fault(i, outcome, widen) for i, outcome in enumerate(outcomes))


def _sound(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_sound, value))
    return isinstance(value, str) or (isinstance(value, np.ndarray) and bool(np.isfinite(value).all()))


class Exercise:
    """A reference module, loaded. `given` is the notebook's given code, which makes numbers of one's own."""

    def __init__(self, path: str, module: str, given: Sequence[str], secret: str) -> None:
        self.path, self.given, self.secret = path, given, secret
        self.namespace: dict[str, Any] = {"__name__": "reference"}
        try:
            exec(compile(module, path, "exec"), self.namespace)
        except Exception as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
            where = f"{path}, line {lines[-1]}" if lines else path
            raise Problem(f"{where}: {type(error).__name__}: {error}") from error
        self.questions: dict[str, AnyQuestion] = {q.name: q for q in self.namespace.values() if isinstance(q, Question)}
        self._keys: dict[str, Key] = {}
        self._makers: dict[str, Function] = {}

    def key(self, name: str, student_id: object = None) -> Key:
        if name not in self.questions:
            raise Problem(f"{self.path} has no question called {name}")
        question = self.questions[name]
        try:
            if question.own:
                return Key(question, [tuple(self._maker(question.own)(student_id))])
            if name not in self._keys:
                self._keys[name] = Key(question, self.cases(question, self.secret))
        except Exception as error:
            cause = error if isinstance(error, Problem) else f"its inputs raise {type(error).__name__}: {error}"
            raise Problem(f"{self.path}: {name}: {cause}") from error
        return self._keys[name]

    @staticmethod
    def cases(question: AnyQuestion, secret: str) -> list[Case]:
        if question.inputs is None:
            return [question.on]
        seed = int.from_bytes(hashlib.sha256(f"{secret}:{question.name}".encode()).digest())
        cases = list(question.inputs(np.random.default_rng(seed)))
        if not cases or not all(isinstance(case, tuple) for case in cases):
            raise Problem("its inputs must yield tuples of arguments, such as (x,)")
        return cases

    def _maker(self, name: str) -> Function:
        if name not in self._makers:
            cell = next((code for code in self.given if f"def {name}(" in code), None)
            if cell is None:
                raise Problem(f"no read-only cell of the notebook defines {name}")
            namespace: dict[str, Any] = {"np": np}
            exec(cell, namespace)
            self._makers[name] = namespace[name]
        return self._makers[name]
