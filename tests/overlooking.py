"""Tries answers on many secrets, such as those that look at only some of their items, to find weak hidden inputs."""

import inspect
from functools import cache, partial

import numpy as np

from mlbank.course.folders import BANK, Course
from mlbank.judge.trusted import open_exercise

SECRETS = [f"secret {n}" for n in range(200)]
PARTS = {"first": slice(1), "last": slice(-1, None), "all but first": slice(1, None), "all but last": slice(-1)}


@cache
def exercise(name):
    return open_exercise(Course(BANK), name, "tests")


@cache
def keys(name, question):
    return [exercise(name).drawn(question, secret) for secret in SECRETS]


def always_passes(name, question, answer, secrets=200):
    return all(key.passes(key.run(answer)) for key in keys(name, question)[:secrets])


def never_passes(name, question, answer, secrets=200):
    """An answer that raises on every case would show nothing about the inputs, so that counts as a broken test."""
    for key in keys(name, question)[:secrets]:
        outcomes = key.run(answer)
        assert not all(outcome.error for outcome in outcomes), outcomes[0].message
        if key.passes(outcomes):
            return False
    return True


def distinct(X, y):
    """The examples less any repeats, in their order."""
    rows = np.sort(np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1])
    return X[rows], y[rows]


def part_of(part, items):
    """A single item is kept, so that an answer is caught by its value and not by an empty array."""
    return items[PARTS[part]] if np.ndim(items) and len(items) > 1 else items


def lucky(name, question, answer_for):
    """For each part on which `answer_for(some)` earns its marks, the number of secrets on which it does."""
    answers = {part: answer_for(partial(part_of, part)) for part in PARTS}
    counts = {part: sum(key.passes(key.run(a)) for key in keys(name, question)) for part, a in answers.items()}
    return {part: count for part, count in counts.items() if count}


def lucky_rows(name, question, rows):
    """The same, for the reference on only some rows of the parameters `rows`, as in "X y"."""
    reference = exercise(name).questions[question]
    shortened = [parameter in rows.split() for parameter in inspect.signature(reference.reference).parameters]
    assert sum(shortened) == len(rows.split())

    def on_some_rows(some, *case):
        return reference(*(some(a) if short else a for short, a in zip(shortened, case, strict=True)))

    return lucky(name, question, lambda some: partial(on_some_rows, some))
