"""Gaussian likelihood: least squares is maximum likelihood under Gaussian noise."""

import math
from statistics import NormalDist

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, choice, question

ROOT_2PI = math.sqrt(2 * math.pi)

FOUR = np.array([[1, 0], [1, 1], [1, 2], [1, 3]]), np.array([8, -1, 4, 7]), np.array([2, 1]), 5

EXAMPLES = [
    (np.array([[1.0, 1], [1, 2], [1, 5]]), np.array([4.0, 2, 13]), np.array([0.5, 2]), 3.0),
    (np.array([[1.0, 0, 2], [1, 1, -1]]), np.array([2.0, 2]), np.array([1.0, 2, 0.25]), 0.8),
]


def residuals_and_sigma(rng: Rng) -> Cases:
    for n, low in [(3, 1.5), (6, 0.3), (1, 2.5), (10, 0.15), (4, 1.2)]:
        sigma = low * rng.uniform(1, 1.3)
        yield sigma * rng.uniform(-2.5, 2.5, size=n), sigma
    yield np.array([0.0, 1, -2, rng.integers(3, 8)]), 3.0
    # A narrow bell shows 1e-6 added to σ, and a tail that is cut off. Equal residuals each get a density.
    sigma = rng.uniform(0.1, 0.2)
    yield sigma * np.array([1, 6, rng.integers(0, 30) / 10, 1]), sigma


def noisy_line(rng: Rng, n: int, d: int, sigma: float) -> tuple[Matrix, Vector, Vector, float]:
    """No residual is far out in the tail, so that a sum of the logs of the densities is a correct method."""
    X, theta = np.column_stack([np.ones(n), rng.normal(size=(n, d))]), rng.normal(size=d + 1)
    noise = sigma * rng.uniform(0.3, 2, size=n) * rng.permutation(np.resize([-1, 1], n))
    return X, X @ theta + noise, theta, sigma


def small_data(rng: Rng) -> Cases:
    for n, d, low in [(3, 1, 1.5), (6, 2, 0.5), (4, 3, 2.5), (1, 1, 1.3), (2, 4, 0.7), (8, 1, 0.35)]:
        yield noisy_line(rng, n, d, low * rng.uniform(1, 1.3))
    X, theta = np.column_stack([np.ones(4), rng.integers(-4, 5, size=4)]), rng.uniform(1, 3, size=2)
    yield X, X @ theta + np.array([1, -2, 0, 4]), theta, 3.0
    # σ is small and an example is repeated. ℓ is positive, and shows a guard of 1e-6 but not one of 1e-8.
    X, sigma = np.column_stack([np.ones(4), rng.integers(-4, 5, size=3)[[0, 1, 2, 0]]]), rng.uniform(0.1, 0.2)
    theta = rng.integers(1, 6, size=2).astype(float)
    yield X, X @ theta + sigma * np.array([0.5, -1, 0.2, 0.5]), theta, sigma


def without_sigma(rng: Rng) -> Cases:
    return [case[:3] for case in [*small_data(rng), noisy_line(rng, 2, 1, 5e3)]]


def small_and_large_data(rng: Rng) -> Cases:
    yield from small_data(rng)
    yield noisy_line(rng, 150, 1, rng.uniform(40, 60))  # the product of these densities underflows


@question(inputs=residuals_and_sigma, examples=[(np.array([0.0, 1, -4]), 3.0), (np.array([0.5]), 0.8)])
def density(r: Vector, sigma: float) -> Vector:
    return np.exp(-(r**2) / (2 * sigma**2)) / (ROOT_2PI * sigma)


@density.alternative
def from_the_standard_library(r: Vector, sigma: float) -> list[float]:
    return [NormalDist(0, sigma).pdf(float(residual)) for residual in r]


@density.alternative
def standardised_column(r: Vector, sigma: float) -> Matrix:
    return (2 * np.pi * sigma**2) ** -0.5 * np.e ** (-0.5 * (r[:, None] / sigma) ** 2)


density.mistake_table(
    constant_dropped=(lambda r, sigma: np.exp(-(r**2) / (2 * sigma**2)),
        "Your bell always has height 1 at its centre. The factor in front, which makes its area 1, is missing."),
    sigma_under_root=(lambda density, sigma: density * math.sqrt(sigma),
        "In the factor in front, σ has slipped under the square root. See where the root ends."),
    no_sigma_in_front=(lambda density, sigma: density * sigma,
        "The factor in front has lost its σ. A wider bell must be lower, to keep its area at 1."),
    variance_in_front=(lambda density, sigma: density / sigma,
        "The factor in front divides by σ once too often. Outside the root, should σ be squared?"),
    no_root=(lambda density: density / ROOT_2PI, "The square root is missing from the factor in front."),
    no_half=(lambda r, sigma: np.exp(-(r**2) / sigma**2) / (ROOT_2PI * sigma),
        "Your bell falls off too fast: the 2 in the exponent's denominator is missing."),
    two_squared=(lambda r, sigma: np.exp(-((r / (2 * sigma)) ** 2)) / (ROOT_2PI * sigma),
        "The 2 in the exponent's denominator is squared along with σ. Check your brackets."),
    sign=(lambda r, sigma: np.exp(r**2 / (2 * sigma**2)) / (ROOT_2PI * sigma),
        "Your density grows as the residual does. The exponent's minus is missing, or is squared away."),
    not_squared=(lambda r, sigma: np.exp(-r / (2 * sigma**2)) / (ROOT_2PI * sigma),
        "The residual is not squared, so r and −r get different densities. A bell is symmetric."),
    multiplied_together=(lambda density: np.prod(density),
        "This is the likelihood, the product of the densities. The question asks for each one."),
)  # fmt: skip

density.bug_table(
    sigma_for_variance=(lambda r, sigma: np.exp(-(r**2) / (2 * sigma)) / (ROOT_2PI * sigma),
        "The exponent divides by σ where it needs the variance. `sigma` is the standard deviation."),
    sigma_read_as_variance=(lambda r, sigma: density(r, math.sqrt(sigma)),
        "You treat `sigma` as the variance throughout. Here it is the standard deviation."),
    sigma_multiplies=(lambda density, sigma: density * sigma**2,
        "The factor in front is multiplied by σ, so a wider bell gets taller. `1 / a * b` means (1/a) × b."),
    variance_multiplies=(lambda r, sigma: np.exp(-(r**2) / 2 * sigma**2) / (ROOT_2PI * sigma),
        "The exponent is multiplied by σ², not divided. `a / 2 * b` means (a/2) × b: bracket the denominator."),
    math_exp=(lambda r, sigma: math.exp(-(r**2) / (2 * sigma**2)) / (ROOT_2PI * sigma),
        "An array went to something that takes one number, such as `math.exp`. Use NumPy's version."),
    caret=(lambda r, sigma: np.exp(-(r ^ 2) / (2 * sigma**2)) / (ROOT_2PI * sigma),
        "A NumPy operation refused these numbers. Did you write `^` for a power? In Python that is `**`."),
)  # fmt: skip


@question(inputs=without_sigma, examples=[example[:3] for example in EXAMPLES])
def cost(X: Matrix, y: Vector, theta: Vector) -> float:
    return np.sum((y - X @ theta) ** 2) / 2


@cost.alternative
def example_by_example(X: Matrix, y: Vector, theta: Vector) -> float:
    return sum(0.5 * (np.dot(theta, x) - target) ** 2 for x, target in zip(X, y, strict=True))


@cost.alternative
def with_columns(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    r = y[:, None] - X @ theta[:, None]
    return 0.5 * r.T @ r


@cost.mistake
def cost_not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """The residuals are not squared, so misses above and below the line cancel."""
    return np.sum(y - X @ theta) / 2


@cost.mistake
def cost_sum_then_square(X: Matrix, y: Vector, theta: Vector) -> float:
    """You add the residuals and then square, so misses above and below the line cancel. Check your brackets."""
    return np.sum(y - X @ theta) ** 2 / 2


cost.mistake_table(
    no_half=(lambda cost: 2 * cost, "This is the whole sum of squares. Look at the factor in front of the sum in J."),
    mean=(lambda cost, y: cost / len(y), "You divide by the number of examples. Here J is built on a sum, not a mean."),
    mean_squared_error=(lambda X, y, theta: np.mean((y - X @ theta) ** 2),
        "This is the mean squared error. J does not divide by n, and has a different factor in front."),
    not_summed=(lambda X, y, theta: (y - X @ theta) ** 2 / 2,
        "There is one term for each example here. J is a single number for them all."),
)  # fmt: skip

cost.bug_table(
    norm_not_squared=(lambda X, y, theta: float(np.linalg.norm(y - X @ theta)) / 2,
        "`np.linalg.norm` takes a square root, and J has none."),
    elementwise=(lambda X, y, theta: np.sum((y - X * theta) ** 2) / 2,
        "The shapes do not line up, as with `X * theta`. Each prediction θᵀx is an inner product: one number a row."),
    column_minus_row=(lambda X, y, theta: np.sum((y[:, None] - X @ theta) ** 2) / 2,
        "A column of shape (n, 1) and a vector of shape (n,) broadcast to n × n. Keep both the same shape."),
)  # fmt: skip


def constant(sigma: float) -> float:
    """What each example adds to ℓ, whatever its residual."""
    return math.log(1 / (ROOT_2PI * sigma))


@question(inputs=small_and_large_data, examples=EXAMPLES, uses=[density, cost])
def log_likelihood(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    return len(y) * constant(sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.alternative
def sum_of_logs(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    return np.log(density(y - X @ theta, sigma) + 1e-12).sum()


@log_likelihood.alternative
def with_the_variance(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    variance = sigma * sigma
    return -0.5 * sum(math.log(2 * math.pi * variance) + r * r / variance for r in y - X.dot(theta))


ell = log_likelihood.by_hand(on=FOUR, decimals=2)
my_ell = log_likelihood.by_hand(own="my_numbers", decimals=2)


@log_likelihood.mistake
def no_log(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """This is the likelihood L. The question asks for its logarithm."""
    return np.prod(density(y - X @ theta, sigma))


@log_likelihood.bug
@ell.mistake
def sum_then_square(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """You add the residuals and then square, so misses above and below the line cancel. Square each one first."""
    return len(y) * constant(sigma) - cost_sum_then_square(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
def sigma_under_root(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """In the constant, σ has slipped under the square root. See where the root ends."""
    return len(y) * constant(math.sqrt(sigma)) - cost(X, y, theta) / sigma**2


@my_ell.mistake
@ell.mistake
def constant_copied(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """You reused the constant of the worked example. It depends on σ, and σ has changed."""
    return len(y) * constant(2) - cost(X, y, theta) / sigma**2


@ell.mistake
def slope_and_intercept_swapped(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """Your predictions have the slope and the intercept the wrong way round. Which weight multiplies x₁?"""
    return log_likelihood(X, y, theta[::-1], sigma)


log_likelihood.mistake_table(
    sigma_for_variance=(lambda cost, y, sigma: len(y) * constant(sigma) - cost / sigma,
        "J is divided by σ where it needs the variance. σ is the standard deviation."),
    constant_dropped=(lambda cost, sigma: -cost / sigma**2,
        "The term without θ is missing. It does not move the best line, but it is part of the value of ℓ."),
    constant_once=(lambda cost, sigma: constant(sigma) - cost / sigma**2,
        "The constant is counted once. How many densities bring one with them?"),
    sign=(lambda log_likelihood: -log_likelihood,
        "This is −ℓ, the loss that libraries minimise. ℓ itself is larger for a better fit."),
    cost_added=(lambda cost, y, sigma: len(y) * constant(sigma) + cost / sigma**2,
        "The term with J is added, so a worse fit would be more likely. Look at the sign in the bell's exponent."),
    constant_sign=(lambda cost, y, sigma: -len(y) * constant(sigma) - cost / sigma**2,
        "The constant has the wrong sign. It is the logarithm of a reciprocal."),
    no_half=(lambda cost, y, sigma: len(y) * constant(sigma) - 2 * cost / sigma**2,
        "The squared residuals count double. J is not the whole sum of squares."),
    halved_twice=(lambda cost, y, sigma: len(y) * constant(sigma) - cost / (2 * sigma**2),
        "The squared residuals are halved twice. The 2 in 2σ² is already inside J."),
    variance_dropped=(lambda cost, y, sigma: len(y) * constant(sigma) - cost,
        "J is not scaled by the noise. The same miss should count for less when σ is large."),
    variance_multiplies=(lambda cost, y, sigma: len(y) * constant(sigma) - cost * sigma**2,
        "J is multiplied by σ², not divided. In code, `a / 2 * b` means (a/2) × b."),
    mean_cost=(lambda cost, y, sigma: len(y) * constant(sigma) - cost / (len(y) * sigma**2),
        "The squared residuals are averaged. Here J is built on their sum."),
    sigma_multiplies=(lambda cost, y, sigma: len(y) * constant(1 / sigma) - cost / sigma**2,
        "In the constant, σ has left the denominator. `1 / a * b` means (1/a) × b: check your brackets."),
    constant_without_sigma=(lambda cost, y, sigma: len(y) * constant(1) - cost / sigma**2,
        "The constant has lost its σ. It is constant in θ, but it does depend on the noise level."),
    constant_with_variance=(lambda cost, y, sigma: len(y) * constant(sigma**2) - cost / sigma**2,
        "The constant has σ² outside the square root. Compare it with the factor in front of the bell."),
    log10=(lambda cost, y, sigma: len(y) * constant(sigma) / math.log(10) - cost / sigma**2,
        "The constant uses the logarithm to base 10. Only the natural one, ln or `np.log`, undoes exp."),
    log10_throughout=(lambda log_likelihood: log_likelihood / math.log(10),
        "This is the logarithm of L to base 10. ℓ uses the natural one: ln, or `np.log`."),
    constant_not_logged=(lambda cost, y, sigma: len(y) / (ROOT_2PI * sigma) - cost / sigma**2,
        "The logarithm never reaches the factor in front of the bell. It applies to the whole density."),
    constant_without_root=(lambda cost, y, sigma: len(y) * constant(ROOT_2PI * sigma) - cost / sigma**2,
        "The constant has 2π where it needs the square root of 2π."),
    not_squared=(lambda X, y, theta, sigma: len(y) * constant(sigma) - cost_not_squared(X, y, theta) / sigma**2,
        "The residuals are not squared, so misses above and below the line cancel."),
    log_of_sum=(lambda X, y, theta, sigma: np.log(np.sum(density(y - X @ theta, sigma))),
        "The densities are added before the logarithm is taken. Independent densities multiply: what adds?"),
    mean=(lambda log_likelihood, y: log_likelihood / len(y),
        "This is the average for one example. ℓ is the total for them all."),
    not_summed=(lambda X, y, theta, sigma: np.log(density(y - X @ theta, sigma)),
        "There is one term for each example here. ℓ is a single number for them all."),
    columns_counted=(lambda cost, theta, sigma: len(theta) * constant(sigma) - cost / sigma**2,
        "The constant is counted once for each parameter. n is the number of examples: the rows of X."),
)  # fmt: skip

log_likelihood.bug_table(
    product_underflows=(lambda X, y, theta, sigma: np.log(np.prod(density(y - X @ theta, sigma))),
        "Right on paper, but on many examples the product underflows to 0, whose log is −∞. Take logs earlier."),
    sigma_read_as_variance=(lambda X, y, theta, sigma: log_likelihood(X, y, theta, math.sqrt(sigma)),
        "You treat `sigma` as the variance throughout. Here it is the standard deviation."),
    log_of_zero=(lambda X, y, theta, sigma: math.log(np.prod(density(y - X @ theta, sigma))),
        "On many examples a product underflows to 0, and `math.log` refuses it. Take logs earlier."),
)  # fmt: skip


@choice
def two_guesses() -> str:
    return "c"


two_guesses.mistake_table(
    noise_flattens=("a",
        "Find θ in the formula for ℓ. Can dividing J by a positive number change which line has the smallest J?"),
    sigma_irrelevant=("b",
        "Where a peak is and how high it is are two questions. Try both values of σ on the worked example."),
    only_unit_variance=("d", "J and J/100 are different numbers. But are they smallest at different θ?"),
)  # fmt: skip


@choice
def assumptions() -> set[str]:
    return {"a", "c", "d", "f"}


assumptions.mistake_table(
    independence_missed=(lambda assumptions: assumptions - {"a"},
        "One assumption is missing. What allowed us to multiply the densities?"),
    gaussian_inputs=(lambda assumptions: assumptions | {"b"},
        "The inputs are taken as given. Does a density for x appear anywhere in L?"),
    equal_variance_missed=(lambda assumptions: assumptions - {"c"},
        "One assumption is missing. What allowed us to take 1/σ² out of the sum?"),
    zero_mean_missed=(lambda assumptions: assumptions - {"d"},
        "One assumption is missing. Why does each bell have its peak on the line, and not above it?"),
    small_noise=(lambda assumptions: assumptions | {"e"},
        "Nothing was approximated. Is there a step that fails when σ is large?"),
    gaussian_missed=(lambda assumptions: assumptions - {"f"},
        "One assumption is missing. Where did the square in J come from?"),
)  # fmt: skip


@choice
def other_noise() -> str:
    return "a"


other_noise.mistake_table(
    always_squares=("b",
        "The squares came from the Gaussian's exponent. Take the logarithm of the new density: what comes down?"),
    worst_case=("c",
        "Every example still puts a factor into L, not only the worst. Write out log L for two residuals."),
    product_of_residuals=("d",
        "It is the densities that multiply, not the residuals. What happens to their exponents when they do?"),
)  # fmt: skip


def unequal_noise(rng: Rng) -> Cases:
    for n, d, spread in [(5, 1, 3), (8, 2, 2), (3, 0, 3), (12, 4, 2), (2, 1, 2), (6, 1, 1), (4, 1, 4)]:
        while True:
            X = np.column_stack([np.ones(n), rng.normal(size=(n, d))])
            if np.linalg.cond(X) < 10:
                break
        sigma = rng.uniform(0.4, 0.8) * rng.permutation(np.geomspace(1, spread, n))
        yield X, rng.normal(1, 3, size=n), sigma
    # Only the ratios of the error bars matter, however small or large they are. A repeated example counts each time.
    for unit in (0.005, 10.0):
        X, y = np.column_stack([np.ones(3), rng.integers([-3, 0, 2], [0, 2, 5])]), rng.integers([1, 7, 1], [4, 10, 4])
        yield X[[0, 1, 2, 0]], y[[0, 1, 2, 0]].astype(float), unit * np.array([9, 3, 6, 9])


def weighted(X: Matrix, y: Vector, w: Vector) -> Vector:
    """The θ with the least Σ wᵢ rᵢ²."""
    return np.linalg.solve(X.T * w @ X, X.T * w @ y)


@question(inputs=unequal_noise, examples=[(*EXAMPLES[0][:2], np.array([0.5, 3, 2]))], tolerance=1e-4)
def most_likely_fit(X: Matrix, y: Vector, sigma: Vector) -> Vector:
    return weighted(X, y, 1 / sigma**2)


@most_likely_fit.alternative
def rows_rescaled_in_place(X: Matrix, y: Vector, sigma: Vector) -> Vector:
    for i in range(len(y)):
        X[i] /= sigma[i]
        y[i] /= sigma[i]
    return np.dot(np.linalg.inv(np.dot(X.T, X)), np.dot(X.T, y))


@most_likely_fit.alternative
def with_a_covariance_matrix(X: Matrix, y: Vector, sigma: Vector) -> Matrix:
    precision = np.linalg.inv(np.diag(sigma**2))
    return np.linalg.inv(X.T @ precision @ X) @ X.T @ precision @ y[:, None]


most_likely_fit.mistake_table(
    sigma_ignored=(lambda X, y: weighted(X, y, np.ones(len(y))),
        "This is the plain least-squares fit. Should a very noisy example pull on it as hard as a precise one?"),
    targets_shrunk=(lambda X, y, sigma: weighted(X, y / sigma**2, np.ones(len(y))),
        "This is the code as it was shown. It moves each noisy target towards zero, and then trusts it fully."),
    targets_standardised=(lambda X, y, sigma: weighted(X, y / sigma, np.ones(len(y))),
        "Only the targets are rescaled. Try it on points that lie exactly on a line: do you get that line?"),
    sigma_for_variance=(lambda X, y, sigma: weighted(X, y, 1 / sigma),
        "Noisy examples count for less, but still for too much. Write out one example's term of ℓ."),
    squared_twice=(lambda X, y, sigma: weighted(X, y, 1 / sigma**4),
        "Noisy examples count for too little. If you rescale a row, what happens to its squared residual?"),
    noise_trusted=(lambda X, y, sigma: weighted(X, y, sigma**2),
        "The noisier an example is, the more it counts in your fit."),
)  # fmt: skip
