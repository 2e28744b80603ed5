"""Ridge regression: a penalty as a prior, and what it does to bias and variance."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

THREE = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([1.0, 2, 6]), 2.0

EXAMPLES = [
    (np.array([[1.0, 1], [1, 3], [1, 5]]), np.array([2.0, 3, 10]), 8.0),
    (np.array([[1.0, 2, 0], [1, 0, 1]]), np.array([4.0, -2]), 0.5),
]


def regressions(rng: Rng) -> Cases:
    for n, d, scale in [(6, 1, 1), (9, 3, 4), (3, 5, 1), (4, 3, 0.2), (12, 2, 0), (1, 2, 1)]:
        X = np.column_stack([np.ones(n), rng.normal(1, 1, size=(n, d))])
        yield X, rng.normal(3, 2, size=n), scale * rng.uniform(1.3, 3)
    # An example occurs twice, first with a small feature and a small penalty, and then with large ones.
    x, y = np.array([-2, 1, rng.integers(2, 5), -2]), (np.array([1.0, 10, 5]) + rng.integers(3, size=3))[[0, 1, 2, 0]]
    yield np.column_stack([np.ones(4), x / 20]), y, rng.integers(2, 9) / 1e4
    yield np.column_stack([np.ones(4), x * 100]), y, rng.integers(2, 9) * 1e4


def weight_mask(X: Matrix) -> Matrix:
    """The identity matrix, less the intercept's entry."""
    return np.diag([0.0] + [1.0] * (X.shape[1] - 1))


def solved(X: Matrix, y: Vector, prices: Matrix) -> Vector:
    return np.linalg.solve(X.T @ X + prices, X.T @ y)


@question(inputs=regressions, examples=EXAMPLES)
def ridge_fit(X: Matrix, y: Vector, lam: float) -> Vector:
    return solved(X, y, lam * weight_mask(X))


@ridge_fit.alternative
def along_the_diagonal(X: Matrix, y: Vector, lam: float) -> Vector:
    A = X.T @ X
    for j in range(1, len(A)):
        A[j][j] += lam
    return np.linalg.inv(A) @ X.T @ y


@ridge_fit.alternative
def with_extra_rows(X: Matrix, y: Vector, lam: float) -> Vector:
    rows = np.sqrt(lam) * np.eye(X.shape[1])[1:]
    return np.linalg.lstsq(np.vstack([X, rows]), np.append(y, np.zeros(len(rows))), rcond=None)[0]


line = ridge_fit.by_hand(on=THREE, decimals=2, by_entry=True)

ridge_fit.mistake_table(
    intercept_penalised=(lambda X, y, lam: solved(X, y, lam * np.eye(X.shape[1])),
        "The intercept is pulled towards zero too. Where does the penalty's sum start?"),
    no_penalty=(lambda X, y: np.linalg.pinv(X) @ y,
        "This is plain least squares: λ has no effect."),
    penalty_doubled=(lambda X, y, lam: ridge_fit(X, y, 2 * lam),
        "The weights shrink too much. Both terms of the cost carry a ½."),
    penalty_halved=(lambda X, y, lam: ridge_fit(X, y, lam / 2),
        "The weights shrink too little. What becomes of the ½ when you differentiate a square?"),
    mean_cost=(lambda X, y, lam: ridge_fit(X, y, len(y) * lam),
        "Your penalty grows with the number of examples. The cost is a sum, not a mean."),
)  # fmt: skip

ridge_fit.bug_table(
    intercept_is_the_mean=(lambda ridge_fit, y: np.append(y.mean(), ridge_fit[1:]),
        "The weights are right, but your intercept fits only features that average to zero."),
    last_spared=(lambda X, y, lam: solved(X, y, lam * weight_mask(X)[::-1, ::-1]),
        "The last parameter escapes the penalty. Which column holds the ones?"),
)  # fmt: skip


@choice
def twice() -> str:
    return "c"


twice.mistake_table(
    stronger=("a", "Which of the cost's two terms grows when the rows are repeated?"),
    unchanged=("b", "That would hold if the cost took a mean over the examples. Does it?"),
    squared=("d", "No residual changes size. There are only more of them."),
)  # fmt: skip


def spreads(rng: Rng) -> Cases:
    # The last two are so far apart that a cap or a floor would show.
    for noise, prior in [(1, 4), (4, 1), (0.2, 0.1), (10, 0.3), (1000, 0.2), (1, 100)]:
        yield noise * rng.uniform(1.1, 1.8), prior * rng.uniform(1.1, 1.8)


@question(inputs=spreads, examples=[(1.5, 0.4), (0.7, 2.5)])
def prior_penalty(sigma: float, tau: float) -> float:
    return sigma**2 / tau**2


@prior_penalty.alternative
def from_the_two_exponents(sigma: float, tau: float) -> float:
    on_residuals = 1 / (2 * sigma * sigma)
    on_weights = 1 / (2 * tau * tau)
    return on_weights / on_residuals


@prior_penalty.alternative
def squared_ratio(sigma: float, tau: float) -> float:
    return np.square(sigma / tau)


prior_penalty.mistake_table(
    inverted=(lambda prior_penalty: 1 / prior_penalty,
        "Your penalty grows as the prior widens. Should a vaguer belief pull harder?"),
    not_squared=(lambda sigma, tau: sigma / tau,
        "σ and τ are standard deviations. How do they enter a Gaussian's exponent?"),
    noise_ignored=(lambda tau: 1 / tau**2,
        "The noise plays no part. Compare the factor before your squared residuals with that in the cost."),
    half_kept=(lambda prior_penalty: prior_penalty / 2,
        "Your penalty is too weak. The cost already has a ½ beside λ."),
)  # fmt: skip


@by_hand(on=(np.array([4, 0.05]),), by_entry=True)
def svm_penalties(C: Vector) -> Vector:
    return 1 / C


svm_penalties.mistake_table(
    same_as_c=(lambda C: C,
        "C multiplies the loss, and λ the norm. Does a larger C make the weights smaller?"),
    half_kept=(lambda C: 0.5 / C,
        "Your penalty is too weak. The cost already has a ½ beside λ."),
)  # fmt: skip


@by_hand(on=(0.5, 2.0, 100), by_entry=True)
def turning_points(w: float, sigma: float, n: int) -> Vector:
    return np.array([sigma**2 / w**2, abs(w) * np.sqrt(n)])


turning_points.mistake_table(
    bias_not_squared=(lambda w, sigma, n: [sigma**2 / w, np.sqrt(w * n)],
        "The bias enters the error without its square."),
    sigma_not_squared=(lambda w, sigma, n: [sigma / w**2, w**2 * n],
        "You treat σ as the noise's variance. It is a standard deviation."),
)  # fmt: skip


def true_lines(rng: Rng) -> Cases:
    for w, sigma, s in [(1, 2, 5), (-2, 1, 20), (0.2, 3, 0.4), (-0.3, 0.2, 2), (3, 0, 4)]:
        yield w * rng.uniform(1.1, 1.8), sigma * rng.uniform(1.1, 1.8), s * rng.uniform(1.1, 1.8)
    # Heavy noise calls for a huge penalty, and large numbers may not be capped.
    yield rng.integers(3, 6) / 10, 100.0 * rng.integers(2, 6), rng.integers(2, 5) / 10
    yield -100.0 * rng.integers(2, 9), 100.0 * rng.integers(2, 9), 1000.0 * rng.integers(2, 9)


def penalised_lines(rng: Rng) -> Cases:
    for case, scale in zip(true_lines(rng), [1, 50, 0.1, 0, 2, 0.001, 10_000], strict=True):
        yield *case, scale * rng.uniform(1.1, 1.8)


@question(inputs=penalised_lines, examples=[(2.5, 3.0, 6.0, 4.0), (-1.5, 0.7, 2.0, 0.0)])
def slope_error(w: float, sigma: float, s: float, lam: float) -> Vector:
    return np.array([lam**2 * w**2, s * sigma**2]) / (s + lam) ** 2


@slope_error.alternative
def step_by_step(w: float, sigma: float, s: float, lam: float) -> list[float]:
    factor = s / (s + lam)
    parts = []
    for root in (w - factor * w, factor * sigma / s**0.5):
        parts.append(root * root)
    return parts


@slope_error.alternative
def by_relative_penalty(w: float, sigma: float, s: float, lam: float) -> tuple[float, float]:
    r = lam / s
    return (w * r / (1 + r)) ** 2, sigma**2 / s / (1 + r) ** 2


slope_error.mistake_table(
    bias_not_squared=(lambda slope_error, w, s, lam: [-lam * w / (s + lam), slope_error[1]],
        "The bias enters the error without its square."),
    factor_not_squared=(lambda slope_error, sigma, s, lam: [slope_error[0], sigma**2 / (s + lam)],
        "The variance falls too slowly. What does scaling a random number do to its variance?"),
    variance_unchanged=(lambda slope_error, sigma, s: [slope_error[0], sigma**2 / s],
        "Your variance ignores λ. The penalty shrinks the noise in the slope too."),
    mean_for_bias=(lambda slope_error, w, s, lam: [(s * w / (s + lam)) ** 2, slope_error[1]],
        "Your bias is largest with no penalty. Bias is measured from the true slope, not from zero."),
    swapped=(lambda slope_error: slope_error[::-1],
        "The two numbers are in the wrong order."),
)  # fmt: skip


@question(inputs=true_lines, examples=[(2.5, 3.0, 6.0), (-1.5, 0.7, 2.0)])
def best_penalty(w: float, sigma: float, s: float) -> float:
    return sigma**2 / w**2


@best_penalty.alternative
def from_the_best_factor(w: float, sigma: float, s: float) -> float:
    factor = w**2 / (w**2 + sigma**2 / s)
    return s / factor - s


@best_penalty.alternative
def by_bisection(w: float, sigma: float, s: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(60):
        factor = (low + high) / 2
        if (factor - 1) * w**2 + factor * sigma**2 / s > 0:
            high = factor
        else:
            low = factor
    return s / factor - s


best_penalty.mistake_table(
    parts_equal=(lambda w, sigma, s: sigma * np.sqrt(s) / abs(w),
        "Here the squared bias equals the variance. Their sum need not be lowest where they cross."),
    the_factor=(lambda w, sigma, s: w**2 / (w**2 + sigma**2 / s),
        "This is the best factor for the slope. Which λ gives it?"),
    not_squared=(lambda w, sigma: sigma / abs(w),
        "The units are wrong: for the cost's two terms to add up, λ needs the units of x²."),
    no_penalty=(lambda: 0.0,
        "No bias does not mean least error. Which way does the sum move as λ leaves zero?"),
)  # fmt: skip
