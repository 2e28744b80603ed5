"""What the grader knows of this exercise: the references, the hidden inputs and the known mistakes."""

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, by_hand, choice, question

POINTS = np.array([1.0, 2, 6]), np.array([2.0, 2, 3])


def predictions(rng: Rng) -> Cases:
    for n in (1, 2, 5, 20):
        yield rng.normal(size=n), rng.normal(size=n)


@question(inputs=predictions, examples=[(np.array([1.0, 5]), np.array([2.0, 2]))])
def mean_squared_error(y: Vector, predicted: Vector) -> float:
    return np.mean((y - predicted) ** 2)


@mean_squared_error.alternative
def with_a_loop(y: Vector, predicted: Vector) -> float:
    return sum((a - b) ** 2 for a, b in zip(y, predicted, strict=True)) / len(y)


@by_hand(on=POINTS, decimals=2)
def error(y: Vector, predicted: Vector) -> float:
    return mean_squared_error(y, predicted)


@error.mistake
@mean_squared_error.mistake
def a_sum(y: Vector, predicted: Vector) -> float:
    """This grows with the number of points. What makes a sum a mean?"""
    return np.sum((y - predicted) ** 2)


@error.mistake
@mean_squared_error.mistake
def not_squared(y: Vector, predicted: Vector) -> float:
    """Errors above and below cancel here. What keeps each one positive?"""
    return np.mean(y - predicted)


@choice
def doubled() -> str:
    return "b"


@doubled.mistake
def linear() -> str:
    """That would hold for absolute errors. What happens to each error before the mean is taken?"""
    return "a"
