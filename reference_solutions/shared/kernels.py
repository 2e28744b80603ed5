"""The RBF kernel."""

import math

import numpy as np

from mlbank.exercise import Cases, Rng, Vector, question


def pairs_and_widths(rng: Rng) -> Cases:
    for d in (2, 3, 1, 5):
        yield rng.normal(size=d), rng.normal(size=d), rng.uniform(0.05, 0.4)
    x = rng.integers(-3, 4, size=2).astype(float)
    yield x, x.copy(), 0.5
    yield x, x + np.array([1, -2]), 0.25
    yield np.array([0.5, 0.25]), np.array([0.25, 0.75]), float(rng.integers(2, 5))
    # The distance may be huge or small if γ makes up for it, and a kernel value near 0 is still not 0.
    yield np.array([rng.integers(500, 600), 40.0]), np.array([-300.0, 90]), 1e-5
    yield np.array([rng.integers(50, 99) / 1e3, 0]), np.array([0, 0.05]), 100.0


@question(inputs=pairs_and_widths, examples=[(np.array([2.0, -1]), np.array([1.0, 4]), 0.1)])
def rbf_kernel(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(-gamma * np.sum((x - z) ** 2))


@rbf_kernel.alternative
def with_the_math_module(x: Vector, z: Vector, gamma: float) -> float:
    return math.exp(-gamma * math.dist(x, z) ** 2)


@rbf_kernel.alternative
def from_inner_products(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(gamma * (2 * x @ z - x @ x - z @ z))


@rbf_kernel.bug
def distance_not_squared(x: Vector, z: Vector, gamma: float) -> float:
    """The exponent holds the distance, not its square. `np.linalg.norm` has already taken a square root."""
    return np.exp(-gamma * np.linalg.norm(x - z))


@rbf_kernel.bug
def gamma_ignored(x: Vector, z: Vector, gamma: float) -> float:
    """The argument `gamma` is never used."""
    return rbf_kernel(x, z, 1)


@rbf_kernel.mistake
def not_summed(x: Vector, z: Vector, gamma: float) -> Vector:
    """You get one value for each coordinate. The squared distance adds them up, inside the exponential."""
    return np.exp(-gamma * (x - z) ** 2)


rbf_kernel.mistake_table(
    exponent_sign=(lambda x, z, gamma: rbf_kernel(x, z, -gamma),
        "Your value grows as the points move apart, and it should fade. Check the sign of the exponent."),
    gamma_as_sigma=(lambda x, z, gamma: rbf_kernel(x, z, 1 / (2 * gamma**2)),
        "You use the form with 2σ² in a denominator, with γ in place of σ. Here γ simply multiplies."),
    divided_by_gamma=(lambda x, z, gamma: rbf_kernel(x, z, 1 / gamma),
        "You divide by γ. It multiplies the squared distance."),
    exponent_halved=(lambda x, z, gamma: rbf_kernel(x, z, gamma / 2),
        "There is a ½ in your exponent, as in the normal density. Here γ already includes it."),
    gamma_outside=(lambda x, z, gamma: gamma * rbf_kernel(x, z, 1),
        "γ multiplies your result. It belongs in the exponent."),
    square_outside=(lambda x, z, gamma: distance_not_squared(x, z, gamma) ** 2,
        "The square is applied to the exponential. Check your brackets: it belongs on the distance."),
    sum_then_square=(lambda x, z, gamma: np.exp(-gamma * np.sum(x - z) ** 2),
        "You add the differences and then square, so they can cancel. Square each difference first."),
    difference_of_squares=(lambda x, z, gamma: np.exp(-gamma * np.sum(x**2 - z**2)),
        "‖x − z‖² is not ‖x‖² − ‖z‖². Subtract the points first, then square."),
    summed_outside=(lambda x, z, gamma: not_summed(x, z, gamma).sum(),
        "The sum over the coordinates is outside the exponential. It belongs inside."),
    mean_for_sum=(lambda x, z, gamma: rbf_kernel(x, z, gamma / len(x)),
        "You average the squared differences. A squared distance is their sum."),
    no_exponential=(lambda x, z, gamma: -gamma * np.sum((x - z) ** 2), "This is the exponent. One step is left."),
)  # fmt: skip
