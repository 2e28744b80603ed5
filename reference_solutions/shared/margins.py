"""The scores of labelled points against a line."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, question

EXAMPLES = [
    (np.array([[4.0, 1], [1, 1], [3, 2]]), np.array([1.0, -1, -1]), np.array([2.0, -1]), -1.25),
    (np.array([[1.0, 0, 2], [0, 1, 1]]), np.array([-1.0, 1]), np.array([1.0, 2, 2]), -0.5),
]


def labelled_points(rng: Rng) -> Cases:
    for n, d in [(8, 2), (5, 3), (4, 4), (12, 1), (1, 2), (20, 5)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        yield rng.normal(size=(n, d)), y, rng.normal(size=d), rng.uniform(0.3, 1.5) * rng.choice([-1, 1])
    # Every place at once, in exact numbers: beyond the edge, on it, inside, on the boundary, misclassified.
    # A repeated point is only just inside, and one lies far out on each side, so nothing may be rounded or capped.
    edge = rng.integers(2, 9)
    x = np.array([2, 0.5, 0.25, 0, -1.5, -2, 0.75, 0.4999, 0.4999, -900, 900])
    y = np.array([1.0, 1, 1, -1, 1, -1, -1, 1, 1, 1, 1])
    yield np.round(edge + x[:, None], 4), y, np.array([2.0]), -2.0 * edge


@question(inputs=labelled_points, examples=EXAMPLES)
def scores(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return y * (X @ theta + theta0)


@scores.alternative
def point_by_point(X: Matrix, y: Vector, theta: Vector, theta0: float) -> list[float]:
    return [label * (np.dot(theta, x) + theta0) for x, label in zip(X, y, strict=True)]


@scores.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    return np.diag(y) @ (X @ theta[:, None] + theta0)


@scores.mistake
def scores_theta0_outside(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."""
    return y * (X @ theta) + theta0


@scores.mistake
def unsigned(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Your scores are never negative, so they cannot show that a point is on the wrong side."""
    return abs(X @ theta + theta0)


scores.mistake_table(
    labels_ignored=(lambda X, theta, theta0: X @ theta + theta0,
        'The labels play no part, so a negative point on its own side gets a negative score. What turns "which side" '
        'into "its own side"?'),
    minus_theta0=(lambda X, y, theta, theta0: y * (X @ theta - theta0),
        "θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."),
    theta0_dropped=(lambda X, y, theta: y * (X @ theta),
        "θ₀ is never used, so your line always passes through the origin. Here X has no column of ones."),
    sign_only=(lambda scores: np.sign(scores),
        "Only the sign is left. That is enough for a prediction, but a score must also say how far."),
    summed=(lambda X, y, theta, theta0: float(y @ (X @ theta + theta0)),
        "The scores are added into one number. A matrix product with y does that; each point needs its own."),
)  # fmt: skip

scores.bug_table(
    elementwise=(lambda X, y, theta, theta0: y * (X * theta + theta0),
        "`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."),
    column_times_row=(lambda X, y, theta, theta0: y * (X @ theta[:, None] + theta0),
        "A column of shape (n, 1) times a vector of shape (n,) broadcasts to n × n. Keep both the same shape."),
)  # fmt: skip
