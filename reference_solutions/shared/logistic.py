"""The sigmoid, where a lesson needs it only as a step."""

import math

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, question


def some_scores(rng: Rng) -> Cases:
    for n in (2, 5, 9):
        yield (rng.uniform(-4, 4, size=n),)
    yield (float(rng.uniform(0.3, 3)),)
    yield (-float(rng.integers(2, 6)),)
    yield (np.array([-15, 0, rng.uniform(5, 9), 15]),)
    yield (rng.permutation(np.arange(-3.0, 4)),)


@question(inputs=some_scores, examples=[(np.array([-3.0, 0.25, 4]),), (2.5,)])
def sigmoid(z: Vector) -> Vector:
    return 1 / (1 + np.exp(-z))


@sigmoid.alternative
def by_tanh(z: Vector) -> Vector:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def entry_by_entry(z: Vector) -> list[float]:
    return [math.exp(v) / (1 + math.exp(v)) for v in np.ravel(z)]


sigmoid.mistake_table(
    mirrored=(lambda z: sigmoid(-z),
        "This is g(−z): it falls as z rises. A large score should give a probability near 1. Check the exponent's "
        "sign."),
    minus_in_denominator=(lambda z: 1 / (1 - np.exp(-z)),
        "The denominator subtracts, so it is zero at z = 0. Compare it with the formula for g."),
    minus_outside=(lambda z: 1 / (1 - np.exp(z)),
        "The minus sign stands in front of the exponential. It belongs in the exponent."),
    two_forms_mixed=(lambda z: np.exp(z) / (1 + np.exp(-z)),
        "There is an exponential above the line, and your values pass 1. Two ways to write g have been mixed."),
)  # fmt: skip

sigmoid.bug_table(
    brackets=(lambda z: 1 + np.exp(-z),
        "Your values are above 1. Python divides before it adds, so the whole denominator needs brackets."),
    thresholded=(lambda z: np.where(z >= 0, 1, 0),
        "Only 0 and 1 come back. The sigmoid gives a probability: do not round it to a label."),
    one_number_only=(lambda z: 1 / (1 + math.exp(-z)),
        "This works on one number but not on an array, as `math.exp` and `float` do. NumPy has its own exponential."),
    arrays_only=(lambda z: [sigmoid(v) for v in z],
        "This works on an array but not on a single number, which cannot be looped over. NumPy's functions take both."),
    length_of_a_number=(lambda z: [sigmoid(z[i]) for i in range(len(z))],
        "This works on an array but not on a single number, which has no `len`. NumPy's functions take both."),
)  # fmt: skip
