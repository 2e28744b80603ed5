"""Recognises known mistakes from an answer's results."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mlbank.coach.calls import Outcome
from mlbank.coach.compare import difference, like, numeric, settle, word
from mlbank.coach.data import Table, Unordered, listed, plain
from mlbank.coach.key import Key, Known
from mlbank.coach.words import _

RAISES = "raises "


class Match(NamedTuple):
    label: str
    hint: str
    certain: bool  # Another fault could hardly give these results.
    exact: bool = True  # It does on every case what one known mistake does.


def trace(key: Key, index: int, outcome: Outcome) -> Any:
    """What is kept of a mistake's result: a variable's value, or for a function one number or its exception.

    So a hundred mistakes fit into a notebook.
    """
    if outcome.error:
        # An exception, less the sizes in its message. `@` and np.dot word one complaint in two ways.
        words = re.findall(r"[a-z]+", outcome.message.lower())[:3]
        return " ".join([RAISES + outcome.error, *(["matmul"] if words[:1] in (["matmul"], ["shapes"]) else words)])
    if key.question.kind != "function":
        return settle(outcome.value)
    value, question = outcome.value, key.question
    if question.view:
        try:
            with np.errstate(all="ignore"):
                value = plain(question.view(like(value, key.expected[index], question)))
        except Exception:  # A view is written for the right shape.
            pass
    return round(_digest(value, key.expected[index]), 7)


def traces(key: Key, outcomes: Sequence[Outcome]) -> list[Any]:
    return [trace(key, index, outcome) for index, outcome in enumerate(outcomes)]


def _digest(value: Any, want: Any) -> float:
    """A number that is nearly the same for values that are nearly the same, however they are written."""
    if isinstance(value, Table) and isinstance(want, Table):
        return _digest([value.labels if want.labels else None, value.columns], None)
    array = numeric(value)
    if array is not None:
        shape, numbers = array.shape, array.ravel().tolist()
        if array.size == 1 or (shape[1:] == (1,) and getattr(want, "ndim", 0) < 2):  # These are only ways of writing.
            shape = () if array.size == 1 else shape[:1]
        return _hash(shape) + _weighted([math.asinh(x) if math.isfinite(x) else 0.7531 for x in numbers])
    if isinstance(value, dict):
        return _weighted([_hash(name) + _digest(value[name], None) for name in sorted(value, key=repr)])
    if isinstance(value, list | Table):
        digests = [_digest(item, None) for item in listed(value.values() if isinstance(value, Table) else value)]
        return _weighted(sorted(digests) if isinstance(want, Unordered) else digests)
    return _hash(word(value) if isinstance(value, str) else type(value).__name__)


def _hash(value: Any) -> float:
    return zlib.crc32(repr(value).encode()) / 2**30


def _weighted(numbers: list[float]) -> float:
    return sum(x * (1.1 + math.sin(1.7 * i * i + i)) for i, x in enumerate(numbers)) / max(len(numbers), 1) ** 0.5


def _raises(mark: Any) -> bool:
    return isinstance(mark, str) and mark.startswith(RAISES)


def alike(key: Key, got: Any, theirs: Any) -> bool:
    if _raises(got) or _raises(theirs):
        return _raises(got) and _raises(theirs) and got == theirs
    if key.question.kind == "function":
        return bool(abs(got - theirs) <= 3 * key.question.atol + 1e-6)
    return not difference(got, theirs, key.question)


def factors(key: Key, outcomes: Sequence[Outcome]) -> list[float] | None:
    """By what a mistake multiplies the right result of each case, if that is all that it does."""
    found = []
    for outcome, want in zip(outcomes, key.expected, strict=True):
        got = numeric(outcome.value)
        if (
            got is None
            or not isinstance(want, np.ndarray)
            or got.shape != want.shape
            or key.question.kind != "function"
            or not np.isfinite(got).all()
        ):
            return None
        factor = float(np.sum(got * want) / np.sum(want * want)) if want.any() else 1.0
        if not factor or not math.isfinite(factor) or not np.allclose(got, factor * want):
            return None
        found.append(factor)
    # Any single number is some multiple of another, so the factors must also be simple, as 1/n is.
    simple = all(any(abs(f * n - round(f * n)) < 1e-9 for n in range(1, 200)) for f in found)
    return found if simple or np.allclose(found, found[0]) else None


def recognise(key: Key, outcomes: Sequence[Outcome]) -> Match | None:
    """The known mistake that behaves like the answer, or one in an earlier step, or two combined."""
    if key.question.kind == "choice":
        return _choice(key, outcomes[0])
    wrong, marks = key.failing(outcomes), traces(key, outcomes)
    if not wrong:
        return None
    certain = key.question.kind == "function" and is_telling([outcomes[i] for i in wrong])
    exact = [each for each in key.known if _fits(key, marks, each)]
    if exact:
        others = [each.hint for each in exact[1:2] if each.hint != exact[0].hint and key.question.kind != "function"]
        return Match(exact[0].label, (" " + _("Or this?") + " ").join([exact[0].hint, *others]), certain)
    for each in key.known:
        if _fits_where_neither_raises(key, marks, each, wrong):
            return Match(each.label, each.hint, certain, exact=False)
    if any(map(_raises, marks)) or (key.question.kind == "function" and not certain):
        return None
    flows = [each for each in key.flows if _fits(key, marks, each)]
    if len({each.hint for each in flows}) == 1:
        step = _("That is about the step `{name}`, whose result yours builds on.", name=flows[0].step)
        return Match(flows[0].label, f"{flows[0].hint} {step}", certain, exact=False)
    return next(_combined(key, outcomes), None)


def _fits(key: Key, marks: list[Any], known: Known) -> bool:
    return all(alike(key, got, theirs) for got, theirs in zip(marks, known.traces, strict=True))


def _fits_where_neither_raises(key: Key, marks: list[Any], known: Known, wrong: list[int]) -> bool:
    both = [i for i, pair in enumerate(zip(marks, known.traces, strict=True)) if not any(map(_raises, pair))]
    return len(set(both) & set(wrong)) >= 2 and all(alike(key, marks[i], known.traces[i]) for i in both)


def is_telling(outcomes: Sequence[Outcome]) -> bool:
    """Many faults end in the same exception, in NaN, or in the same few labels. Few end in the same fractions."""
    numbers = {x for outcome in outcomes for x in _numbers_in(outcome.value) if math.isfinite(x)}
    return sum(x % 1 != 0 for x in numbers) >= 2 or len(numbers) > 8


def _numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, np.ndarray | int | float):
        yield from np.ravel(value)[:20].astype(float).tolist()
    elif isinstance(value, list | dict | Table):
        inner = value.columns if isinstance(value, Table) else value
        for item in inner.values() if isinstance(inner, dict) else inner[:20]:
            yield from _numbers_in(item)


def _combined(key: Key, outcomes: Sequence[Outcome]) -> Iterator[Match]:
    """A mistake together with one or two that only scale the result."""
    arrays, scalings = [numeric(outcome.value) for outcome in outcomes], [each for each in key.known if each.factors]
    for some in (*combinations(scalings, 1), *combinations(scalings, 2)):
        products = np.prod(np.array([each.factors for each in some]), axis=0)
        marks = traces(key, [Outcome(a if a is None else a / f) for a, f in zip(arrays, products, strict=True)])
        for other in (each for each in key.known if each not in some and _fits(key, marks, each)):
            hints = " ".join(f"({number}) {each.hint}" for number, each in enumerate((other, *some), 1))
            message = _("Your results are what these slips give together. {hints}", hints=hints)
            yield Match(other.label, message, certain=True, exact=False)


def _choice(key: Key, outcome: Outcome) -> Match | None:
    chosen, right = key.chosen(outcome.value), key.chosen(key.expected[0]) or frozenset()
    if outcome.error or chosen == right:
        return None
    if not chosen or not chosen <= key.options:
        return Match("not_an_option", _("This is not one of the options. Copy the option's name, in quotes."), True)
    if isinstance(key.expected[0], str) and len(chosen) > 1:
        return Match("several_options", _("Only one option is right, and you gave several."), True)
    # Among several options a student may slip more than once: name the largest slip that is part of theirs.
    slips = [((key.chosen(each.traces[0]) or frozenset()) ^ right, each) for each in key.known]
    within = [(len(slip), each) for slip, each in slips if slip <= chosen ^ right]
    largest = max(within, key=lambda pair: pair[0])[1] if within else None
    return largest and Match(largest.label, largest.hint, True)
