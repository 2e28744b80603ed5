"""The perceptron: a step in place of the sigmoid, and an update for each error."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, no_loops, question

FOUR = np.array([[1.0, 2, 1], [1, -1, 2], [1, 1, -1], [1, 3, 1]]), np.array([0.0, 1, 0, 1]), np.zeros(3)
SMALL = np.array([[1.0, 3], [1, -2], [1, 1]]), np.array([1.0, 0, 0])
PASSES = 20


def with_ones(features: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(features)), features])


def quarters(rng: Rng, *shape: int) -> Matrix:
    """Exact numbers, so that every method meets the same ties."""
    return rng.integers(-12, 13, size=shape) / 4


def passes(rng: Rng) -> Cases:
    for n, d in [(7, 2), (4, 3), (9, 1)]:
        yield with_ones(quarters(rng, n, d)), rng.permutation(np.resize([0.0, 1], n)), quarters(rng, d + 1)
    # A tie with each label, and then a pass in which both examples are errors.
    for label in (0.0, 1.0):
        a, b = rng.integers(1, 40, size=2) / 4
        yield np.array([[1, a]]), np.array([label]), np.array([-a * b, b])
    yield with_ones(abs(quarters(rng, 2, 2))), np.array([1.0, 0]), np.array([-0.25, 0, 0])
    # A score just below 0 is no tie, and a large example that comes twice is judged twice.
    X = with_ones(rng.integers(200, 900) + np.array([0, 1, 0]))
    yield X, np.array([1.0, 0, 1]), np.array([-rng.integers(2, 5) / 1e7, 0])


def training_sets(rng: Rng) -> Cases:
    for n, d in [(5, 2), (4, 3)]:
        X = with_ones(quarters(rng, n, d))
        yield X, (X[:, 1] > 0).astype(float)
    # No error at all; one error; and one point with both labels, which never ends.
    yield with_ones(quarters(rng, 2, 3)), np.ones(2)
    yield with_ones(quarters(rng, 1, 4)), np.zeros(1)
    yield with_ones(quarters(rng, 2, 2))[[0, 1, 1]], np.array([0.0, 1, 0])
    # The errors rise before they fall to zero, and the repeated example makes some of them.
    yield with_ones(np.array([-2, 1, 2, 1]) * rng.integers(16, 64) / 16), np.array([1.0, 1, 0, 1])


def sweep(X: Matrix, y: Vector, theta: Vector, push: Callable[[float, float], float]) -> tuple[Vector, int]:
    """A pass that adds push(score, label) times each row."""
    errors = 0
    for x, label in zip(X, y.tolist(), strict=True):
        if size := push(float(x @ theta), label):
            theta, errors = theta + size * x, errors + 1
    return theta, errors


@by_hand(on=FOUR, by_entry=True)
def theta_after(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return one_pass(X, y, theta)[0]


theta_after.mistake_table(
    tie_as_zero=([2, 2, 3], "A score of exactly 0 was given the wrong prediction."),
    always_updates=([0, -1, 3], "Every example moved θ. What is y − h on a right answer?"),
    batch=([-2, -3, 0], "All rows were judged by the starting θ. Which θ should a row meet?"),
)


@by_hand()
def spoiled() -> Vector:
    return np.array([-3.0, -6])


@spoiled.requires
def wrong_before(point: Vector) -> bool:
    """Your example is wrong before the update, so there is nothing to spoil."""
    return bool(1 + 2 * point[0] - point[1] >= -1e-12)


@spoiled.requires
def right_after(point: Vector) -> bool:
    """Your example is still right after the update. Find the new θ, and draw both boundaries."""
    return bool(2 + point[0] < 0)


@question(inputs=passes, examples=[(*SMALL, np.array([0.5, -1]))])
def one_pass(X: Matrix, y: Vector, theta: Vector) -> tuple[Vector, int]:
    return sweep(X, y, theta, lambda score, label: label - (score >= 0))


@one_pass.alternative
def by_cases(X: Matrix, y: Vector, theta: Vector) -> tuple[list[float], int]:
    weights, errors = list(theta), 0
    for i in range(len(X)):
        score = sum(weights[j] * X[i][j] for j in range(len(weights)))
        if (score < 0 and y[i] == 1) or (score >= 0 and y[i] == 0):
            errors += 1
            for j in range(len(weights)):
                weights[j] += X[i][j] if y[i] == 1 else -X[i][j]
    return weights, errors


@one_pass.alternative
def by_heaviside(X: Matrix, y: Vector, theta: Vector) -> tuple[Vector, float]:
    theta, misses = np.array(theta), np.zeros_like(y)
    for i, x in enumerate(X):
        misses[i] = y[i] - np.heaviside(x @ theta, 1)
        theta += misses[i] * x
    return theta, abs(misses).sum()


def as_given(X: Matrix, y: Vector, theta: Vector) -> tuple[Vector, int]:
    """The prompt's code, in which each label 0 counts as an error and moves nothing."""
    theta, errors = sweep(X, y, theta, lambda score, label: label * (score <= 0))
    return theta, errors + int(np.sum(y == 0))


one_pass.mistake_table(
    labels_as_signs=(lambda X, y, theta: as_given(X, y, theta),
        "Examples with label 0 never move θ. Which labels was the given code written for?"),
    tie_as_zero=(lambda X, y, theta: sweep(X, y, theta, lambda s, t: t - (s > 0)),
        "A score of exactly 0 was given the wrong prediction."),
    tie_is_an_error=(lambda X, y, theta: sweep(X, y, theta, lambda s, t: (2 * t - 1) * ((2 * t - 1) * s <= 0)),
        "A score of 0 counts as an error for both labels. It is right for one of them."),
    always_updates=(lambda X, y, theta, one_pass: (theta + (2 * y - 1) @ X, one_pass[1]),
        "Every example moved θ. What is y − h on a right answer?"),
    batch=(lambda X, y, theta: (theta + (y - (X @ theta >= 0)) @ X, np.sum(y != (X @ theta >= 0))),
        "All rows were judged by the starting θ. Which θ should a row meet?"),
    wrong_way=(lambda X, y, theta: sweep(X, y, theta, lambda s, t: (s >= 0) - t),
        "An error pushes its score further to the wrong side. Check the update's sign."),
)  # fmt: skip


def trained(X: Matrix, y: Vector, theta: Vector, most: int) -> tuple[Vector, list[int]]:
    history: list[int] = []
    while len(history) < most and (not history or history[-1] > 0):
        theta, errors = one_pass(X, y, theta)
        history.append(errors)
    return theta, history


@question(inputs=training_sets, examples=[SMALL], uses=[one_pass])
def train(X: Matrix, y: Vector) -> tuple[Vector, list[int]]:
    return trained(X, y, np.zeros(X.shape[1]), PASSES)


@train.alternative
def with_lists(X: Matrix, y: Vector) -> tuple[list[float], list[int]]:
    theta, counts = [0.0] * len(X[0]), []
    for _ in range(20):
        theta, errors = by_cases(X, y, np.array(theta))
        counts.append(errors)
        if not errors:
            break
    return theta, counts


@train.alternative
def as_one_stream(X: Matrix, y: Vector) -> tuple[Vector, Vector]:
    theta, counts = np.zeros_like(X[0]), np.zeros(20)
    for t, i in np.ndindex(20, len(X)):
        if (X[i] @ theta >= 0) != y[i]:
            theta += X[i] if y[i] else -X[i]
            counts[t] += 1
        if i == len(X) - 1 and counts[t] == 0:
            break
    return theta, counts[: t + 1]


train.mistake_table(
    clean_pass_lost=(lambda train: (train[0], [errors for errors in train[1] if errors]),
        "The pass with no error is missing from your list."),
    never_stops_early=(lambda train: (train[0], train[1] + [0] * (PASSES - len(train[1]))),
        "Your loop goes on after a pass with no error."),
    a_pass_too_few=(lambda X, y: trained(X, y, np.zeros(X.shape[1]), PASSES - 1),
        "On data that no line separates, your loop gives up one pass early."),
)  # fmt: skip


def single_examples(rng: Rng) -> Cases:
    for label in (0.0, 1.0):
        # On a tie, some whole pushes from it, and in between; on the right side and on the wrong one.
        whole = 0, rng.integers(2, 9), -rng.integers(2, 9)
        for away in (*whole, 0.25, -0.25, 1 / 128, -1 / 128, 0.75 - rng.integers(3, 9), 3.5):
            x = np.array([1, rng.integers(3, 13) / 2, *quarters(rng, int(rng.integers(3)))])
            if away in whole:
                # A length of exactly 4 keeps the tie, even if the length is found first and then squared.
                x = np.array([1.0, *rng.permutation([1, -1, 2, 3])])
            theta = quarters(rng, len(x))
            theta[0] += away * (x @ x) - x @ theta
            yield x, label, theta
        # A score just below 0 is no tie, and a score far on the wrong side takes over a thousand pushes.
        x = np.array([1.0, rng.integers(4, 7)])
        yield x, label, np.array([-rng.integers(1, 5) / 1e6, 0])
        yield x, label, np.array([0, (1 - 2 * label) * 1000 * rng.integers(7, 10)])


@question(inputs=single_examples, examples=[(np.array([1.0, 2]), 1.0, np.array([-4.0, -4]))], rules=[no_loops()])
def pushes(x: Vector, y: float, theta: Vector) -> int:
    ratio = x @ theta / (x @ x)
    return max(0, math.ceil(-ratio) if y == 1 else math.floor(ratio) + 1)


@pushes.alternative
def case_by_case(x: Vector, y: float, theta: Vector) -> float:
    score, size = np.dot(x, theta), sum(x * x)
    if y == 1 and score < 0:
        return -(score // size)
    if y == 0 and score >= 0:
        return score // size + 1
    return 0


@pushes.alternative
def by_remainder(x: Vector, y: float, theta: Vector) -> float:
    whole, rest = divmod(abs(x @ theta), x @ x)
    return ((x @ theta >= 0) != y) * (whole + (y == 0 or rest > 0))


pushes.mistake_table(
    tie_is_enough=(lambda x, y, theta: max(0, math.ceil((1 - 2 * y) * (x @ theta) / (x @ x))),
        "With label 0 you stop at a score of exactly 0. What does that score predict?"),
    tie_is_an_error=(lambda x, y, theta: max(0, math.floor((1 - 2 * y) * (x @ theta) / (x @ x)) + 1),
        "A score of 0 counts as an error for both labels. It is right for one of them."),
    not_squared=(lambda x, y, theta: pushes(x, y, theta * np.linalg.norm(x)),
        "Your updates move the score too little. Multiply the new θ by x, and expand."),
)  # fmt: skip


def separated(rng: Rng) -> Cases:
    for n, d in [(6, 2), (3, 2), (9, 4), (1, 1)]:
        X, u = with_ones(rng.uniform(-2, 2, size=(n, d))), rng.uniform(1, 2, size=d + 1)
        X[:, 1] += np.sign(X @ u) / 2
        yield X, u
    # The nearest row is on the negative side, and the longest is at the other end.
    X = with_ones(np.array([[-1.0], [-3], [2], [5]]) + rng.uniform(-0.2, 0.2, size=(4, 1)))
    for rows in (X, X[::-1].copy()):
        yield rows, np.array([0.5, rng.uniform(2, 3)])
    # One row near the line and one far away give a huge bound, which shows a cap, or 1e-6 added to the divisor.
    yield with_ones(np.array([-3, rng.integers(2, 5) / 10, rng.integers(500, 2000)])), np.array([0.0, 1])


@question(inputs=separated, examples=[(SMALL[0], np.array([-3.0, 2.5]))])
def error_limit(X: Matrix, u: Vector) -> float:
    R, m = np.linalg.norm(X, axis=1).max(), abs(X @ u).min()
    return (R * np.linalg.norm(u) / m) ** 2


@error_limit.alternative
def row_by_row(X: Matrix, u: Vector) -> float:
    longest, nearest = 0.0, math.inf
    for x in X:
        longest = max(longest, sum(x * x))
        nearest = min(nearest, sum(x * u) ** 2)
    return longest * sum(u * u) / nearest


@error_limit.alternative
def from_a_unit_vector(X: Matrix, u: Vector) -> float:
    return np.diag(X @ X.T).max() / np.min((X @ (u / np.linalg.norm(u))) ** 2)


error_limit.mistake_table(
    root=(lambda error_limit: error_limit**0.5,
        "This bounds √k. One step is left."),
    unit_length_assumed=(lambda error_limit, u: error_limit / (u @ u),
        "Your bound changes when u is doubled, although the line does not."),
    ones_left_out=(lambda X, u: (X[:, 1:] ** 2).sum(axis=1).max() * (u @ u) / abs(X @ u).min() ** 2,
        "The rows are measured without their leading 1, but an update adds the whole row."),
    signed_scores=(lambda X, u: (X**2).sum(axis=1).max() * (u @ u) / (X @ u).min() ** 2,
        "You use the lowest score. Is that the row nearest to the line?"),
)  # fmt: skip


@choice
def on_xor() -> str:
    return "d"


on_xor.mistake_table(
    settles=("a", "What does the perceptron do when it meets the fourth, wrong, example?"),
    grows=("b", "Updates can cancel each other. Print θ after each of five passes."),
    best_line=("c", "Could one update in a pass bring θ back to where it was? Run five passes."),
)
