"""Newton's method for logistic regression."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.logistic import entry_by_entry, sigmoid

SMALL = np.array([[1.0, -2], [1, 0], [1, 1], [1, 3]]), np.array([0.0, 1, 0, 1])
THETA = np.array([0.5, -0.25])


@by_hand(decimals=2, by_entry=True)
def two_steps() -> list[float]:
    first = 1 - (3 / 1 - 1) / (-3 / 1**2)
    return [first, first - (3 / first - 1) / (-3 / first**2)]


two_steps.mistake_table(
    downhill=([1 / 3, 1 / 27], "You step downhill. Check the sign of the second derivative."),
    root_of_f=([1.5, 1.784], "These steps look for a zero of f. What is zero at a maximum?"),
)


def data(rng: Rng, pairs: int, others: int, d: int) -> tuple[Matrix, Vector]:
    """Some points come with both labels, so that the likelihood has a maximum."""
    twice = np.eye(pairs, d) * 2 - 1 + rng.uniform(-0.2, 0.2, size=(pairs, d))
    features = np.vstack([twice, twice, rng.uniform(-2, 2, size=(others, d))])
    y = np.concatenate([np.zeros(pairs), np.ones(pairs), np.resize([1.0, 0, 1], others)])
    order = rng.permutation(len(y))
    return np.column_stack([np.ones(len(y)), features])[order], y[order]


def points(rng: Rng) -> Cases:
    for others, d in [(3, 1), (1, 2), (6, 3), (3, 0)]:
        yield *data(rng, d + 1, others, d), rng.uniform(-0.6, 0.6, size=d + 1)
    yield rng.uniform(-0.2, 0.2, size=(2, 2)) * [0, 1] + [[1, -1], [1, 2]], np.array([0.0, 1]), np.zeros(2)
    # From here the full step overshoots, and ℓ falls. One row is repeated, and the last score is beyond any mild clip.
    X = np.column_stack([np.ones(6), [-1, 1, -1, 1, 1, 4.5]])
    yield X, np.array([0.0, 1, 1, 0, 1, 1]), np.array([0, round(rng.uniform(2.8, 3), 2)])


def unlabelled(rng: Rng) -> Cases:
    for X, _, theta in points(rng):
        yield X, theta
    yield np.array([[1, rng.uniform(2, 3)]]), np.array([1.0, -2])


def at_the_tolerance(rng: Rng) -> Cases:
    """The first gradient is (0, size), with no rounding, and its norm equals the tolerance."""
    size, y = 2.0 ** rng.integers(-1, 3), rng.permutation([0.0, 1])
    X = np.column_stack([np.ones(2), size * (2 * y - 1)])
    yield X, y, size
    # With each row repeated, the norm is just above this tolerance.
    yield np.tile(X, (2, 1)), np.tile(y, 2), 2 * size - 1e-6


def with_tolerances(rng: Rng) -> Cases:
    for others, d, tol in [(4, 1, 1e-7), (6, 2, 1e-3), (7, 3, 0.3), (3, 1, 50)]:
        yield *data(rng, d + 1, others, d), tol * rng.uniform(1, 2)
    # The first gradient is (1/2, 1/2): this tolerance tells its norm from its square and its largest entry.
    a = rng.uniform(2, 3)
    yield np.array([[1, -a], [1, 1], [1, -a]]), np.array([0.0, 1, 1]), rng.uniform(0.55, 0.65)
    yield from at_the_tolerance(rng)


def with_rates(rng: Rng) -> Cases:
    # Soon there, there from the start, and too slow to arrive.
    for others, d, alpha, tol in [(4, 1, 0.2, 0.1), (4, 2, 0.15, 0.3), (1, 3, 0.1, 50.0), (3, 1, 0.005, 1e-6)]:
        yield *data(rng, d + 1, others, d), alpha * rng.uniform(0.8, 1), tol
    a = rng.uniform(2, 3)
    yield np.array([[1, -a], [1, 1], [1, -a]]), np.array([0.0, 1, 1]), 0.25, rng.uniform(0.55, 0.65)
    for X, y, tol in at_the_tolerance(rng):
        yield X, y, 0.125, tol
    # At this rate the first step lowers ℓ, and the ascent goes on.
    yield np.ones((4, 1)), rng.permutation([0.0, 1, 1, 1]), round(rng.uniform(2.5, 2.7), 2), 0.4


@question(inputs=points, examples=[(*SMALL, THETA)], uses=[sigmoid])
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (y - sigmoid(X @ theta))


@gradient.alternative
def row_by_row(X: Matrix, y: Vector, theta: Vector) -> Vector:
    total = np.zeros_like(theta)
    for x, label, h in zip(X, y, entry_by_entry(X @ theta), strict=True):
        total += (label - h) * x
    return total


@gradient.alternative
def with_signs(X: Matrix, y: Vector, theta: Vector) -> Vector:
    signs = 2 * y - 1
    return signs / (1 + np.exp(signs * (X @ theta))) @ X


gradient.mistake_table(
    downhill=(lambda gradient: -gradient,
        "This points downhill: it is the gradient of −ℓ."),
    mean=(lambda gradient, y: gradient / len(y),
        "You average over the examples, but ℓ is a sum."),
    no_sigmoid=(lambda X, y, theta: X.T @ (y - X @ theta),
        "This is the update of linear regression. Differentiate the logarithm again."),
)  # fmt: skip


@question(inputs=unlabelled, examples=[(SMALL[0], THETA)], uses=[sigmoid])
def hessian(X: Matrix, theta: Vector) -> Matrix:
    h = sigmoid(X @ theta)
    return -X.T @ np.diag(h * (1 - h)) @ X


@hessian.alternative
def with_three_loops(X: Matrix, theta: Vector) -> list[list[float]]:
    H = [[0.0] * len(theta) for _ in theta]
    for x, h in zip(X, entry_by_entry(X @ theta), strict=True):
        for j in range(len(theta)):
            for k in range(len(theta)):
                H[j][k] -= h * (1 - h) * x[j] * x[k]
    return H


@hessian.alternative
def by_cosh(X: Matrix, theta: Vector) -> Matrix:
    return np.einsum("i,ij,ik", -0.25 / np.cosh(X @ theta / 2) ** 2, X, X)


hessian.mistake_table(
    curves_upward=(lambda hessian: -hessian,
        "Your ℓ curves upward, so it could have no maximum. Follow the signs again."),
    h_alone=(lambda X, theta: -(X.T * sigmoid(X @ theta)) @ X,
        "Each example is weighted by its prediction. What is the derivative of the sigmoid?"),
    unweighted=(lambda X: -X.T @ X,
        "Your curvature does not depend on θ. The chain rule has one more factor."),
    mean=(lambda hessian, X: hessian / len(X),
        "You average over the examples, but ℓ is a sum."),
    diagonal_only=(lambda hessian: np.diag(np.diag(hessian)),
        "The mixed derivatives, off the diagonal, are missing."),
)  # fmt: skip


# The overshoot magnifies a guard. This tolerance allows 1e-8 on each h(1 − h), but not 1e-6 on the diagonal.
@question(inputs=points, examples=[(*SMALL, THETA)], uses=[gradient, hessian], tolerance=3e-6)
def newton_step(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return theta - np.linalg.solve(hessian(X, theta), gradient(X, y, theta))


@newton_step.alternative
def by_the_inverse(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    inverse, slope = np.linalg.inv(with_three_loops(X, theta)), row_by_row(X, y, theta)
    return [theta[j] - sum(inverse[j] * slope) for j in range(len(theta))]


@newton_step.alternative
def as_weighted_least_squares(X: Matrix, y: Vector, theta: Vector) -> Vector:
    h = sigmoid(X @ theta)
    root = np.sqrt(h * (1 - h))
    return np.linalg.lstsq(root[:, None] * X, root * (X @ theta) + (y - h) / root, rcond=None)[0]


@newton_step.alternative
def with_guarded_weights(X: Matrix, y: Vector, theta: Vector) -> Vector:
    h = sigmoid(X @ theta)
    return theta + np.linalg.solve((X.T * (h * (1 - h) + 1e-8)) @ X, X.T @ (y - h))


newton_step.mistake_table(
    diagonal_only=(lambda theta, gradient, hessian: theta - gradient / np.diag(hessian),
        "Each weight moves as if the others stood still: most of H is unused."),
    entry_by_entry=(lambda theta, gradient, hessian: theta - (1 / hessian) @ gradient,
        "Dividing by each entry of a matrix does not undo multiplying by that matrix."),
    downhill=(lambda theta, newton_step: 2 * theta - newton_step,
        "You step away from the top. Which sign does the curvature have?"),
    step_alone=(lambda theta, newton_step: newton_step - theta,
        "This is the step. The question asks where it lands."),
)  # fmt: skip


def climb(X: Matrix, y: Vector, step: Callable[[Vector, Vector], Vector], tol: float, most: int) -> tuple[Vector, int]:
    """From zero, go to step(θ, gradient) until the gradient is small, but `most` times at most."""
    theta, steps = np.zeros(X.shape[1]), 0
    while steps < most and math.hypot(*(slope := gradient(X, y, theta))) > tol:
        theta, steps = step(theta, slope), steps + 1
    return theta, steps


@question(inputs=with_tolerances, examples=[(*SMALL, 0.001)], uses=[newton_step])
def newton(X: Matrix, y: Vector, tol: float) -> tuple[Vector, int]:
    # The limit is reached only when a mistaken step stands in for the right one.
    return climb(X, y, lambda theta, _: newton_step(X, y, theta), tol, 20)


@newton.alternative
def until_a_return(X: Matrix, y: Vector, tol: float) -> tuple[Vector, int]:
    theta, steps = np.zeros(len(X[0])), 0
    while True:
        if math.sqrt(sum(g * g for g in row_by_row(X, y, theta))) <= tol:
            return theta, steps
        theta = np.array(by_the_inverse(X, y, theta))
        steps += 1


@newton.alternative
def keeping_the_path(X: Matrix, y: Vector, tol: float) -> tuple[Vector, int]:
    path = [np.zeros_like(X[0])]
    while np.linalg.norm(with_signs(X, y, path[-1])) > tol:
        path.append(as_weighted_least_squares(X, y, path[-1]))
    return path[-1], len(path) - 1


newton.mistake_table(
    start_counted=(lambda newton: (newton[0], newton[1] + 1),
        "Your θ is right, but your count is one too high. The start is not a step."),
    tested_too_late=(lambda X, y, newton: (newton_step(X, y, newton[0]), newton[1] + 1),
        "You take one more step after the gradient is small enough."),
    norm_squared=(lambda X, y, tol: newton(X, y, tol**0.5),
        "You compare the square of the norm with `tol`."),
    goes_on_at_tol=(lambda X, y, tol: newton(X, y, np.nextafter(tol, 0)),
        "You take another step when the norm equals `tol`. Read the test for stopping again."),
)  # fmt: skip


@question(inputs=with_rates, examples=[(*SMALL, 0.25, 0.1)], uses=[gradient])
def ascent(X: Matrix, y: Vector, alpha: float, tol: float) -> tuple[Vector, int]:
    return climb(X, y, lambda theta, slope: theta + alpha * slope, tol, 100)


@ascent.alternative
def weight_by_weight(X: Matrix, y: Vector, alpha: float, tol: float) -> tuple[Vector, int]:
    theta = np.zeros(len(X[0]))
    for steps in range(100):
        slope = gradient(X, y, theta)
        if math.sqrt(slope @ slope) <= tol:
            return theta, steps
        for j in range(len(theta)):
            theta[j] += alpha * slope[j]
    return theta, 100


@ascent.alternative
def counting_down(X: Matrix, y: Vector, alpha: float, tol: float) -> tuple[Vector, int]:
    theta, left = np.zeros_like(X[0]), 100
    while left and (slope := with_signs(X, y, theta)) @ slope > tol**2:
        theta, left = theta + alpha * slope, left - 1
    return theta, 100 - left


ascent.mistake_table(
    start_counted=(lambda ascent: (ascent[0], ascent[1] + 1),
        "Your θ is right, but your count is one too high. The start is not a step."),
    mean=(lambda X, y, alpha, tol: ascent(X, y, alpha / len(y), tol),
        "You average over the examples, but ℓ is a sum."),
    goes_on_at_tol=(lambda X, y, alpha, tol: ascent(X, y, alpha, np.nextafter(tol, 0)),
        "You take another step when the norm equals `tol`. Read the test for stopping again."),
)  # fmt: skip


@choice
def new_units() -> str:
    return "b"


new_units.mistake_table(
    same_theta=("a", "With the same θ, what would happen to the scores?"),
    larger_weight=("c", "Could a larger weight on a larger feature give the same score?"),
    overshoots=("d", "That may happen with a fixed learning rate. Does only the gradient grow here?"),
)


@by_hand(decimals=2)
def endless_start() -> float:
    # The update is θ − sinh θ, which is −θ where θ = arsinh 2θ.
    theta = 2.0
    for _ in range(40):
        theta = math.asinh(2 * theta)
    return theta


endless_start.mistake_table(
    the_maximum=(0.0, "From there the method does not move. Look for a start that it leaves and returns to."),
    the_jump=(4.355, "This is the length of the jump. Where does it begin?"),
)
