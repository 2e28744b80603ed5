"""One mistake costs once: the reference can stand in for a helper that the student got wrong."""

import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlbank.coach.compare import numeric
from mlbank.judge.key import Exercise, Key
from mlbank.run import wire
from mlbank.run.values import Opaque, Outcome, call

MAX_SUPPLIED = 5000  # values in an argument to a stand-in; a reference may well square that


def is_like_reference(key: Key, outcomes: Sequence[Outcome]) -> bool:
    """Are the results of the type and shape that the prompt names, and not merely of one that earns the marks?"""
    return all(
        got.kind == want.kind and getattr(got.value, "shape", None) == getattr(want.value, "shape", None)
        for got, want in zip(outcomes, key.written, strict=True)
    )


def own_form(key: Key, outcomes: Sequence[Outcome]) -> wire.Form:
    """The form that the student's other functions may expect of this one."""
    for got, want in zip(outcomes, key.written, strict=False):
        if isinstance(got.value, np.ndarray) and got.value.shape[1:] == (1,) and np.ndim(want.value) == 1:
            return "column"
        if got.kind == "ndarray" and want.kind == "list":
            return "array"
    return "reference"


def supply(exercise: Exercise, need: wire.Need, seconds: float) -> Outcome:
    """A reference's value on arguments from student code, which may ask for a million steps."""
    reference = exercise.questions[need.name].reference
    offered = {a.__name__: a for case in exercise.key(need.name).cases for a in case if callable(a)}
    deadline = time.thread_time() + seconds

    def argument(value: Any) -> Any:
        if isinstance(value, Opaque):
            return offered.get(value.name)
        array = numeric(value)
        if array is not None and array.size > MAX_SUPPLIED:
            return None
        if type(value) is int and abs(value) > MAX_SUPPLIED:  # It is too large for a size or a count.
            return float(value)
        return array if isinstance(value, list) and array is not None else value

    def hurry(*_frame: Any) -> Any:
        if time.thread_time() > deadline:
            raise TimeoutError
        return hurry

    named = {name: argument(value) for name, value in need.kwargs.items()}
    previous = sys.gettrace()
    sys.settrace(hurry)
    try:
        return call(lambda *args: reference(*args, **named), [argument(value) for value in need.args])
    finally:
        sys.settrace(previous)
