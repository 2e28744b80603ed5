"""Generalised linear models: exponential families, and Poisson regression."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

SMALL = [
    (np.array([[1.0, -1], [1, 0.5], [1, 2]]), np.array([0.0, 4, 3])),
    (np.array([[1.0, 0, 2], [1, 1, -1]]), np.array([5.0, 2])),
]
AT_A_THETA = [(*SMALL[0], np.array([0.5, 0.25])), (*SMALL[1], np.array([1.0, -0.5, 0.25]))]
WITH_RATES = [(*SMALL[0], np.array([0.1, 0.05])), (*SMALL[1], np.array([0.05, 0.02, 0.01]))]


def natural_parameters(rng: Rng) -> Cases:
    for n in (1, 3, 8):
        yield (rng.uniform(-4, 4, size=n),)
    # Just beyond ±10, a is near its asymptotes, but can still be told from them.
    # Much beyond 23, the exact route through 1 − φ would lose too many digits.
    yield (rng.permutation([-23, -rng.uniform(10, 10.5), 0, rng.uniform(5, 9), rng.uniform(10, 10.5), 23]),)


def counts(rng: Rng, n: int, d: int) -> tuple[Matrix, Vector]:
    X = np.column_stack([np.ones(n), rng.uniform(-1.5, 1.5, size=(n, d))])
    y = rng.integers(2, 9, size=n).astype(float)
    if n > 2:
        y[rng.integers(n)] = 0
    if n > 5:  # An example that occurs twice counts twice.
        X, y = X[np.r_[:n, 1]], y[np.r_[:n, 1]]
    return X, y


def counts_and_theta(rng: Rng) -> Cases:
    for n, d in [(6, 1), (3, 2), (1, 1), (9, 3), (2, 4)]:
        yield *counts(rng, n, d), rng.normal(scale=0.5, size=d + 1)
    X, y = counts(rng, 4, 1)
    yield X, y + rng.integers(200, 300), np.array([5.5, rng.uniform(0.1, 0.2)])
    # The means are small: adding 1e-6 to them changes their logarithms, and adding 1e-8 does not.
    yield *counts(rng, 2, 1), np.array([-3, rng.uniform(0.2, 0.5)]).round(2)


def also_a_large_mean(rng: Rng) -> Cases:
    yield from counts_and_theta(rng)
    # A cap on η shows here, unless it is 30 or more. The log-likelihood is spared this case, in which p(y) underflows.
    yield *counts(rng, 1, 1), np.array([28, rng.uniform(0.5, 1)]).round(2)


def counts_and_rates(rng: Rng) -> Cases:
    for n, d, steps in [(6, 1, 4), (3, 2, 1), (1, 1, 3), (5, 3, 12)]:
        yield *counts(rng, n, d), rng.uniform(0.01, 0.04, size=steps) / n
    # The first step overshoots and lowers the log-likelihood. It is taken all the same.
    X, y = counts(rng, 2, 1)
    yield X / [1, 2], y, np.array([rng.uniform(4, 4.5) / np.sum(y - 1), 0.001]).round(3)
    # The gradient is tiny, yet at these rates each step counts.
    yield np.array([[1, 0], [1, rng.integers(50, 90) / 1e8]]), np.array([0.0, 2]), np.full(2, rng.integers(20, 40) / 2)


@by_hand(decimals=2, by_entry=True)
def coin() -> Vector:
    return np.log([0.8 / 0.2, 1 / 0.2])


coin.mistake_table(
    sign_of_a=(np.log([4, 0.2]),
        "Your a has the wrong sign. The exponent subtracts it."),
    one_term_only=(np.log([0.8, 5]),
        "Part of η is missing. Both factors have y in their exponent."),
    mean_for_eta=([0.8, math.log(5)],
        "You gave the mean for η. What multiplies y in log p?"),
    base_ten=(np.log10([4, 5]),
        "These logarithms are to base 10. Use natural ones."),
)  # fmt: skip


@question(inputs=natural_parameters, examples=[(np.array([-2.0, 0.5, 3]),), (np.array([2.5]),)])
def bernoulli_a(eta: Vector) -> Vector:
    return np.logaddexp(0, eta)


@bernoulli_a.alternative
def by_adding_both_outcomes(eta: Vector) -> list[float]:
    return [math.log(sum(math.exp(value * y) for y in (0, 1))) for value in eta]


@bernoulli_a.alternative
def from_the_other_side(eta: Vector) -> Vector:
    return eta + np.log1p(np.exp(-eta))


@bernoulli_a.alternative
def through_the_mean(eta: Vector) -> Vector:
    return -np.log(1 - 1 / (1 + np.exp(-eta)))


bernoulli_a.mistake_table(
    negated=(lambda bernoulli_a: -bernoulli_a,
        "Your a has the wrong sign. The exponent subtracts it."),
    mirrored=(lambda eta: np.logaddexp(0, -eta),
        "Your a falls as η rises. Its slope is a mean, which is positive here."),
    the_mean=(lambda eta: 1 / (1 + np.exp(-eta)),
        "This is the mean φ, which is the slope of a and not a itself."),
    no_logarithm=(lambda eta: 1 + np.exp(eta),
        "Your values grow too fast. Remember that a stands in the exponent."),
)  # fmt: skip


@by_hand(decimals=2, by_entry=True)
def bell() -> list[float]:
    return [3, 3**2 / 2, -(2**2) / 2 - math.log(2 * math.pi) / 2]


bell.mistake_table(
    sign_of_a=([3, -4.5, -2.919],
        "Your a has the wrong sign. The exponent subtracts it."),
    constant_dropped=([3, 4.5, -2],
        "The density's constant factor has been lost."),
    constant_in_a=([3, 5.419, -2],
        "With the constant where you put it, a(0) is not 0."),
    b_itself=([3, 4.5, 0.054],
        "The last entry is b(2). The question asks for its logarithm."),
)  # fmt: skip


@choice
def same_update() -> str:
    return "c"


same_update.mistake_table(
    squared_error=("a",
        "Write down the Bernoulli's log-likelihood. Is there a square in it?"),
    approximation=("b",
        "Did your derivative need η to be small at any step?"),
    same_a=("d",
        "The slope of a is the mean. Can both distributions have a mean of 3?"),
)  # fmt: skip


def log_factorials(y: Vector) -> Vector:
    return np.array([math.lgamma(count + 1) for count in y])


@question(inputs=counts_and_theta, examples=AT_A_THETA)
def poisson_log_likelihood(X: Matrix, y: Vector, theta: Vector) -> float:
    eta = X @ theta
    return float(np.sum(y * eta - np.exp(eta) - log_factorials(y)))


@poisson_log_likelihood.alternative
def count_by_count(X: Matrix, y: Vector, theta: Vector) -> float:
    total = 0.0
    for i in range(len(y)):
        mean = math.exp(np.dot(theta, X[i]))
        total += y[i] * math.log(mean) - mean - math.log(math.factorial(int(y[i])))
    return total


@poisson_log_likelihood.alternative
def by_totals(X: Matrix, y: Vector, theta: Vector) -> float:
    return float(y @ X @ theta - np.exp(X @ theta).sum() - sum(np.log(np.arange(1, v + 1)).sum() for v in y))


poisson_log_likelihood.mistake_table(
    factorial_dropped=(lambda poisson_log_likelihood, y: poisson_log_likelihood + log_factorials(y).sum(),
        "The term without θ is missing. It does not move the maximum, but it is part of ℓ."),
    factorial_added=(lambda poisson_log_likelihood, y: poisson_log_likelihood + 2 * log_factorials(y).sum(),
        "The factorial raises your result. In p it stands below the line."),
    eta_for_its_mean=(lambda X, y, theta: np.sum((y - 1) * (X @ theta) - log_factorials(y)),
        "η stands where the mean λ belongs. How are the two related?"),
    averaged=(lambda poisson_log_likelihood, y: poisson_log_likelihood / len(y),
        "This is a mean over the examples. The question asks for their sum."),
)  # fmt: skip


@question(inputs=also_a_large_mean, examples=AT_A_THETA)
def poisson_gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (y - np.exp(X @ theta))


@poisson_gradient.alternative
def example_by_example(X: Matrix, y: Vector, theta: Vector) -> Vector:
    total = np.zeros_like(theta)
    for i in range(len(y)):
        total += (y[i] - math.exp(np.dot(theta, X[i]))) * X[i]
    return total


@poisson_gradient.alternative
def observed_less_expected(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return y @ X - np.exp(X * theta).prod(axis=1) @ X


poisson_gradient.mistake_table(
    eta_for_its_mean=(lambda X, y, theta: X.T @ (y - X @ theta),
        "η stands where the mean λ belongs. How are the two related?"),
    factorial_kept=(lambda poisson_gradient, X, y: poisson_gradient - X.T @ log_factorials(y),
        "log y! is still in your gradient. Does it change with θ?"),
    factorial_subtracted=(lambda poisson_gradient, y: poisson_gradient - log_factorials(y).sum(),
        "log y! is still in your gradient. Does it change with θ?"),
    logistic=(lambda X, y, theta: X.T @ (y - 1 / (1 + np.exp(-X @ theta))),
        "Your predictions stay below 1. That suits a coin, but not a count."),
    squared_error=(lambda X, y, theta: X.T @ ((y - np.exp(X @ theta)) * np.exp(X @ theta)),
        "This lowers the squared error. Start from the log-likelihood."),
    downhill=(lambda poisson_gradient: -poisson_gradient,
        "This points to where the log-likelihood falls."),
    averaged=(lambda poisson_gradient, y: poisson_gradient / len(y),
        "This is a mean over the examples. The question asks for their sum."),
)  # fmt: skip


@question(inputs=counts_and_rates, examples=WITH_RATES, uses=[poisson_gradient])
def fit_poisson(X: Matrix, y: Vector, rates: Vector) -> Vector:
    theta = np.zeros(X.shape[1])
    for alpha in rates:
        theta = theta + alpha * poisson_gradient(X, y, theta)
    return theta


@fit_poisson.alternative
def weight_by_weight(X: Matrix, y: Vector, rates: Vector) -> list[float]:
    theta = [0.0] * len(X[0])
    for alpha in rates:
        errors = y - np.exp(X @ theta)
        for j in range(len(theta)):
            theta[j] += alpha * np.dot(errors, X[:, j])
    return theta


@fit_poisson.alternative
def in_a_column(X: Matrix, y: Vector, rates: Vector) -> Matrix:
    theta = np.zeros((X.shape[1], 1))
    for alpha in rates:
        theta -= alpha * X.T @ (np.exp(X @ theta) - y[:, None])
    return theta


fit_poisson.mistake_table(
    descent=(lambda X, y, rates: fit_poisson(X, y, -rates),
        "Your steps lower the log-likelihood. They should climb."),
    one_step=(lambda X, y, rates: fit_poisson(X, y, rates[:1]),
        "Only the first step is taken. Is `return` inside the loop?"),
    stale_gradient=(lambda X, y, rates: fit_poisson(X, y, rates.sum(keepdims=True)),
        "Every step uses the gradient at the start. It changes as you move."),
    one_rate=(lambda X, y, rates: fit_poisson(X, y, np.full_like(rates, rates[0])),
        "Every step uses the first learning rate. Each has its own."),
)  # fmt: skip


@by_hand(decimals=2, by_entry=True)
def two_groups() -> Vector:
    return np.linalg.solve([[1, -1], [1, 1]], np.log([np.mean([0, 1, 2, 5]), np.mean([11, 25])]))


two_groups.mistake_table(
    eta_for_its_mean=([10, 8],
        "η stands where the mean λ belongs. How are the two related?"),
    night_as_zero=(np.log([2, 9]),
        "This would be right if night were x₁ = 0. Look again at its value."),
    totals=(np.log([36 * 8, 36 / 8]) / 2,
        "You matched each group's total. The model predicts a single hour."),
)  # fmt: skip
