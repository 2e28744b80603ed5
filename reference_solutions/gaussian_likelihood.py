"""Gaussian likelihood: least squares is maximum likelihood under Gaussian noise."""

import math
from statistics import NormalDist

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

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


def noisy_line(rng: Rng, n: int, d: int, sigma: float) -> tuple[Matrix, Vector, Vector, float]:
    """No residual is far out in the tail, so that a sum of the logs of the densities is a correct method."""
    X, theta = np.column_stack([np.ones(n), rng.normal(size=(n, d))]), rng.normal(size=d + 1)
    noise = sigma * rng.uniform(0.3, 2, size=n) * rng.permutation(np.resize([-1, 1], n))
    return X, X @ theta + noise, theta, sigma


def small_data(rng: Rng) -> Cases:
    for n, d, low in [(3, 1, 1.5), (6, 2, 0.5), (4, 3, 2.5), (1, 1, 1.3), (2, 4, 0.7), (8, 1, 0.15)]:
        yield noisy_line(rng, n, d, low * rng.uniform(1, 1.3))
    X, theta = np.column_stack([np.ones(4), rng.integers(-4, 5, size=4)]), rng.uniform(1, 3, size=2)
    yield X, X @ theta + np.array([1, -2, 0, 4]), theta, 3.0


def without_sigma(rng: Rng) -> Cases:
    return [case[:3] for case in small_data(rng)]


def small_and_large_data(rng: Rng) -> Cases:
    yield from small_data(rng)
    yield noisy_line(rng, 150, 1, rng.uniform(80, 120))  # the product of these densities underflows


@question(inputs=residuals_and_sigma, examples=[(np.array([0.0, 1, -4]), 3.0), (np.array([0.5]), 0.8)])
def density(r: Vector, sigma: float) -> Vector:
    return np.exp(-(r**2) / (2 * sigma**2)) / (ROOT_2PI * sigma)


@density.alternative
def from_the_standard_library(r: Vector, sigma: float) -> list[float]:
    return [NormalDist(0, sigma).pdf(float(residual)) for residual in r]


@density.alternative
def standardised_column(r: Vector, sigma: float) -> Matrix:
    return (2 * np.pi * sigma**2) ** -0.5 * np.e ** (-0.5 * (r[:, None] / sigma) ** 2)


@density.mistake
def density_sigma_for_variance(r: Vector, sigma: float) -> Vector:
    """The exponent divides by σ where it needs the variance. `sigma` is the standard deviation."""
    return np.exp(-(r**2) / (2 * sigma)) / (ROOT_2PI * sigma)


@density.mistake
def density_sigma_read_as_variance(r: Vector, sigma: float) -> Vector:
    """You treat `sigma` as the variance throughout. Here it is the standard deviation."""
    return density(r, math.sqrt(sigma))


@density.mistake
def density_constant_dropped(r: Vector, sigma: float) -> Vector:
    """Your bell always has height 1 at its centre. The factor in front, which makes its area 1, is missing."""
    return np.exp(-(r**2) / (2 * sigma**2))


@density.mistake
def density_sigma_under_root(r: Vector, sigma: float) -> Vector:
    """In the factor in front, σ has slipped under the square root. See where the root ends."""
    return density(r, sigma) * math.sqrt(sigma)


@density.mistake
def density_sigma_multiplies(r: Vector, sigma: float) -> Vector:
    """The factor in front is multiplied by σ, so a wider bell gets taller. `1 / a * b` means (1/a) × b."""
    return density(r, sigma) * sigma**2


@density.mistake
def density_no_sigma_in_front(r: Vector, sigma: float) -> Vector:
    """The factor in front has lost its σ. A wider bell must be lower, to keep its area at 1."""
    return density(r, sigma) * sigma


@density.mistake
def density_variance_in_front(r: Vector, sigma: float) -> Vector:
    """The factor in front divides by σ once too often. Outside the root, should σ be squared?"""
    return density(r, sigma) / sigma


@density.mistake
def density_no_root(r: Vector, sigma: float) -> Vector:
    """The square root is missing from the factor in front."""
    return density(r, sigma) / ROOT_2PI


@density.mistake
def density_no_half(r: Vector, sigma: float) -> Vector:
    """Your bell falls off too fast: the 2 in the exponent's denominator is missing."""
    return np.exp(-(r**2) / sigma**2) / (ROOT_2PI * sigma)


@density.mistake
def two_squared(r: Vector, sigma: float) -> Vector:
    """The 2 in the exponent's denominator is squared along with σ. Check your brackets."""
    return np.exp(-((r / (2 * sigma)) ** 2)) / (ROOT_2PI * sigma)


@density.mistake
def density_variance_multiplies(r: Vector, sigma: float) -> Vector:
    """The exponent is multiplied by σ², not divided. `a / 2 * b` means (a/2) × b: bracket the denominator."""
    return np.exp(-(r**2) / 2 * sigma**2) / (ROOT_2PI * sigma)


@density.mistake
def density_sign(r: Vector, sigma: float) -> Vector:
    """Your density grows as the residual does. The exponent's minus is missing, or is squared away."""
    return np.exp(r**2 / (2 * sigma**2)) / (ROOT_2PI * sigma)


@density.mistake
def density_not_squared(r: Vector, sigma: float) -> Vector:
    """The residual is not squared, so r and −r get different densities. A bell is symmetric."""
    return np.exp(-r / (2 * sigma**2)) / (ROOT_2PI * sigma)


@density.mistake
def multiplied_together(r: Vector, sigma: float) -> float:
    """This is the likelihood, the product of the densities. The question asks for each one."""
    return np.prod(density(r, sigma))


@density.mistake
def math_exp(r: Vector, sigma: float) -> float:
    """An array went to something that takes one number, such as `math.exp`. Use NumPy's version."""
    return math.exp(-(r**2) / (2 * sigma**2)) / (ROOT_2PI * sigma)


@density.mistake
def caret(r: Vector, sigma: float) -> Vector:
    """A NumPy operation refused these numbers. Did you write `^` for a power? In Python that is `**`."""
    return np.exp(-(r ^ 2) / (2 * sigma**2)) / (ROOT_2PI * sigma)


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
def cost_no_half(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the whole sum of squares. Look at the factor in front of the sum in J."""
    return 2 * cost(X, y, theta)


@cost.mistake
def cost_mean(X: Matrix, y: Vector, theta: Vector) -> float:
    """You divide by the number of examples. Here J is built on a sum, not a mean."""
    return cost(X, y, theta) / len(y)


@cost.mistake
def mean_squared_error(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the mean squared error. J does not divide by n, and has a different factor in front."""
    return np.mean((y - X @ theta) ** 2)


@cost.mistake
def cost_not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """The residuals are not squared, so misses above and below the line cancel."""
    return np.sum(y - X @ theta) / 2


@cost.mistake
def cost_sum_then_square(X: Matrix, y: Vector, theta: Vector) -> float:
    """You add the residuals and then square, so misses above and below the line cancel. Check your brackets."""
    return np.sum(y - X @ theta) ** 2 / 2


@cost.mistake
def norm_not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """`np.linalg.norm` takes a square root, and J has none."""
    return float(np.linalg.norm(y - X @ theta)) / 2


@cost.mistake
def cost_not_summed(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """There is one term for each example here. J is a single number for them all."""
    return (y - X @ theta) ** 2 / 2


@cost.mistake
def elementwise(X: Matrix, y: Vector, theta: Vector) -> float:
    """The shapes do not line up, as with `X * theta`. Each prediction θᵀx is an inner product: one number a row."""
    return np.sum((y - X * theta) ** 2) / 2


@cost.mistake
def column_minus_row(X: Matrix, y: Vector, theta: Vector) -> float:
    """A column of shape (n, 1) and a vector of shape (n,) broadcast to n × n. Keep both the same shape."""
    return np.sum((y[:, None] - X @ theta) ** 2) / 2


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


@by_hand(on=FOUR, decimals=2)
def ell(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    return log_likelihood(X, y, theta, sigma)


@by_hand(own="my_numbers", decimals=2)
def my_ell(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    return log_likelihood(X, y, theta, sigma)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def sigma_for_variance(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """J is divided by σ where it needs the variance. σ is the standard deviation."""
    return len(y) * constant(sigma) - cost(X, y, theta) / sigma


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_dropped(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The term without θ is missing. It does not move the best line, but it is part of the value of ℓ."""
    return -cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_once(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant is counted once. How many densities bring one with them?"""
    return constant(sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def sign(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """This is −ℓ, the loss that libraries minimise. ℓ itself is larger for a better fit."""
    return -log_likelihood(X, y, theta, sigma)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def cost_added(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The term with J is added, so a worse fit would be more likely. Look at the sign in the bell's exponent."""
    return len(y) * constant(sigma) + cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_sign(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant has the wrong sign. It is the logarithm of a reciprocal."""
    return -len(y) * constant(sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def no_half(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The squared residuals count double. J is not the whole sum of squares."""
    return len(y) * constant(sigma) - 2 * cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def halved_twice(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The squared residuals are halved twice. The 2 in 2σ² is already inside J."""
    return len(y) * constant(sigma) - cost(X, y, theta) / (2 * sigma**2)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def variance_dropped(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """J is not scaled by the noise. The same miss should count for less when σ is large."""
    return len(y) * constant(sigma) - cost(X, y, theta)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def variance_multiplies(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """J is multiplied by σ², not divided. In code, `a / 2 * b` means (a/2) × b."""
    return len(y) * constant(sigma) - cost(X, y, theta) * sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def mean_cost(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The squared residuals are averaged. Here J is built on their sum."""
    return len(y) * constant(sigma) - cost(X, y, theta) / (len(y) * sigma**2)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def sigma_under_root(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """In the constant, σ has slipped under the square root. See where the root ends."""
    return len(y) * constant(math.sqrt(sigma)) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def sigma_multiplies(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """In the constant, σ has left the denominator. `1 / a * b` means (1/a) × b: check your brackets."""
    return len(y) * constant(1 / sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_without_sigma(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant has lost its σ. It is constant in θ, but it does depend on the noise level."""
    return len(y) * constant(1) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_with_variance(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant has σ² outside the square root. Compare it with the factor in front of the bell."""
    return len(y) * constant(sigma**2) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def log10(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant uses the logarithm to base 10. Only the natural one, ln or `np.log`, undoes exp."""
    return len(y) * constant(sigma) / math.log(10) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def log10_throughout(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """This is the logarithm of L to base 10. ℓ uses the natural one: ln, or `np.log`."""
    return log_likelihood(X, y, theta, sigma) / math.log(10)


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def no_log(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """This is the likelihood L. The question asks for its logarithm."""
    return np.prod(density(y - X @ theta, sigma))


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_not_logged(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The logarithm never reaches the factor in front of the bell. It applies to the whole density."""
    return len(y) / (ROOT_2PI * sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def constant_without_root(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant has 2π where it needs the square root of 2π."""
    return len(y) * constant(ROOT_2PI * sigma) - cost(X, y, theta) / sigma**2


@log_likelihood.mistake
@ell.mistake
def sum_then_square(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """You add the residuals and then square, so misses above and below the line cancel. Square each one first."""
    return len(y) * constant(sigma) - cost_sum_then_square(X, y, theta) / sigma**2


@log_likelihood.mistake
@my_ell.mistake
@ell.mistake
def not_squared(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The residuals are not squared, so misses above and below the line cancel."""
    return len(y) * constant(sigma) - cost_not_squared(X, y, theta) / sigma**2


@my_ell.mistake
@ell.mistake
def constant_copied(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """You reused the constant of the worked example. It depends on σ, and σ has changed."""
    return len(y) * constant(2) - cost(X, y, theta) / sigma**2


@ell.mistake
def slope_and_intercept_swapped(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """Your predictions have the slope and the intercept the wrong way round. Which weight multiplies x₁?"""
    return log_likelihood(X, y, theta[::-1], sigma)


@log_likelihood.mistake
def sigma_read_as_variance(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """You treat `sigma` as the variance throughout. Here it is the standard deviation."""
    return log_likelihood(X, y, theta, math.sqrt(sigma))


@log_likelihood.mistake
def product_underflows(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """Right on paper, but on many examples the product underflows to 0, whose log is −∞. Take logs earlier."""
    return np.log(np.prod(density(y - X @ theta, sigma)))


@log_likelihood.mistake
def log_of_zero(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """On many examples a product underflows to 0, and `math.log` refuses it. Take logs earlier."""
    return math.log(np.prod(density(y - X @ theta, sigma)))


@log_likelihood.mistake
def log_of_sum(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The densities are added before the logarithm is taken. Independent densities multiply: what adds?"""
    return np.log(np.sum(density(y - X @ theta, sigma)))


@log_likelihood.mistake
def mean(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """This is the average for one example. ℓ is the total for them all."""
    return log_likelihood(X, y, theta, sigma) / len(y)


@log_likelihood.mistake
def not_summed(X: Matrix, y: Vector, theta: Vector, sigma: float) -> Vector:
    """There is one term for each example here. ℓ is a single number for them all."""
    return np.log(density(y - X @ theta, sigma))


@log_likelihood.mistake
def columns_counted(X: Matrix, y: Vector, theta: Vector, sigma: float) -> float:
    """The constant is counted once for each parameter. n is the number of examples: the rows of X."""
    return len(theta) * constant(sigma) - cost(X, y, theta) / sigma**2


@choice
def two_guesses() -> str:
    return "c"


@two_guesses.mistake
def noise_flattens() -> str:
    """Find θ in the formula for ℓ. Can dividing J by a positive number change which line has the smallest J?"""
    return "a"


@two_guesses.mistake
def sigma_irrelevant() -> str:
    """Where a peak is and how high it is are two questions. Try both values of σ on the worked example."""
    return "b"


@two_guesses.mistake
def only_unit_variance() -> str:
    """J and J/100 are different numbers. But are they smallest at different θ?"""
    return "d"


@choice
def assumptions() -> set[str]:
    return {"a", "c", "d", "f"}


@assumptions.mistake
def independence_missed() -> set[str]:
    """One assumption is missing. What allowed us to multiply the densities?"""
    return assumptions() - {"a"}


@assumptions.mistake
def gaussian_inputs() -> set[str]:
    """The inputs are taken as given. Does a density for x appear anywhere in L?"""
    return assumptions() | {"b"}


@assumptions.mistake
def equal_variance_missed() -> set[str]:
    """One assumption is missing. What allowed us to take 1/σ² out of the sum?"""
    return assumptions() - {"c"}


@assumptions.mistake
def zero_mean_missed() -> set[str]:
    """One assumption is missing. Why does each bell have its peak on the line, and not above it?"""
    return assumptions() - {"d"}


@assumptions.mistake
def small_noise() -> set[str]:
    """Nothing was approximated. Is there a step that fails when σ is large?"""
    return assumptions() | {"e"}


@assumptions.mistake
def gaussian_missed() -> set[str]:
    """One assumption is missing. Where did the square in J come from?"""
    return assumptions() - {"f"}


@choice
def other_noise() -> str:
    return "a"


@other_noise.mistake
def always_squares() -> str:
    """The squares came from the Gaussian's exponent. Take the logarithm of the new density: what comes down?"""
    return "b"


@other_noise.mistake
def worst_case() -> str:
    """Every example still puts a factor into L, not only the worst. Write out log L for two residuals."""
    return "c"


@other_noise.mistake
def product_of_residuals() -> str:
    """It is the densities that multiply, not the residuals. What happens to their exponents when they do?"""
    return "d"
