"""The kernel trick: the inner product of two feature vectors, without either of them."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

PAIR = np.array([1, 2]), np.array([3, 1])


@by_hand(on=PAIR)
def kernel_value(x: Vector, z: Vector) -> float:
    return float(x @ z) ** 2


@kernel_value.mistake
def not_squared(x: Vector, z: Vector) -> float:
    """This is the inner product itself. The kernel takes one more step."""
    return float(x @ z)


@kernel_value.mistake
def squared_term_by_term(x: Vector, z: Vector) -> float:
    """You squared each product and then added. Add first: (a + b)² is not a² + b²."""
    return np.sum((x * z) ** 2)


@kernel_value.mistake
def doubled(x: Vector, z: Vector) -> float:
    """The inner product is doubled, not squared."""
    return float(2 * x @ z)


@kernel_value.mistake
def lengths_multiplied(x: Vector, z: Vector) -> float:
    """This is ‖x‖²‖z‖². The kernel squares the inner product of x with z."""
    return float((x @ x) * (z @ z))


@kernel_value.mistake
def coordinates_crossed(x: Vector, z: Vector) -> float:
    """Either the wrong coordinates are paired, or you kept the worked example's constant 2. Multiply first by
    first and second by second, and add nothing else."""
    return kernel_value(x, z[::-1])


@kernel_value.mistake
def constant_added(x: Vector, z: Vector) -> float:
    """Either 1 is added inside the bracket, or the two products are multiplied. Write out xᵀz as a sum."""
    return float(1 + x @ z) ** 2


@by_hand(on=PAIR, decimals=2, view=np.sort)
def terms(x: Vector, z: Vector) -> list[float]:
    a, b = x * z
    return [a**2, b**2, 2 * a * b]


@terms.mistake
def cross_term_once(x: Vector, z: Vector) -> list[float]:
    """The squares are right. How many times does the mixed product turn up when you multiply out?"""
    a, b = x * z
    return [a**2, b**2, a * b]


@terms.mistake
def cross_term_four_times(x: Vector, z: Vector) -> list[float]:
    """The mixed term's coefficient is too large. Multiply out (a + b)(a + b), and count."""
    a, b = x * z
    return [a**2, b**2, 4 * a * b]


@terms.mistake
def terms_no_cross_term(x: Vector, z: Vector) -> list[float]:
    """The mixed term is not zero: (a + b)² is more than a² + b²."""
    a, b = x * z
    return [a**2, b**2, 0]


@terms.mistake
def squares_forgotten(x: Vector, z: Vector) -> list[float]:
    """The mixed term is right, but the other two have not been squared."""
    a, b = x * z
    return [a, b, 2 * a * b]


@terms.mistake
def terms_coordinates_crossed(x: Vector, z: Vector) -> list[float]:
    """The wrong coordinates are paired. Here x₁ and x₂ are the two coordinates of x, and z₁ and z₂ those of z."""
    return terms(x, z[::-1])


@terms.mistake
def not_collected(x: Vector, z: Vector) -> Vector:
    """Two of your four terms are alike. Collect them into one."""
    return np.outer(x * z, x * z).ravel()


@terms.mistake
def root_too_early(x: Vector, z: Vector) -> list[float]:
    """The squares are right. The mixed term keeps its whole coefficient until it is split between x and z."""
    a, b = x * z
    return [a**2, b**2, math.sqrt(2) * a * b]


@terms.mistake
def z_left_out(x: Vector, z: Vector) -> list[float]:
    """These come from x alone. Each term of the expansion holds coordinates of both x and z."""
    return terms(x, np.ones(2))


@terms.mistake
def features_for_terms(x: Vector, z: Vector) -> Vector:
    """These are features of x, which belong to the next question. Each term holds coordinates of both x and z."""
    return phi(x[None])[0]


def points_in_the_plane(rng: Rng) -> Cases:
    for n in (5, 2, 3, 4, 8):
        yield (rng.normal(size=(n, 2)),)
    # The origin, an axis, and a perpendicular pair, whose terms must cancel.
    a, b = rng.integers(2, 6, size=2)
    yield (np.array([[a, -b], [0.0, 0], [0, b], [-a, -1], [1, a], [b, a]]),)


def inner_products(features: Matrix) -> Matrix:
    """All that two feature maps of one kernel have in common."""
    return features @ features.T


@question(
    inputs=points_in_the_plane,
    examples=[(np.array([[1.0, 1], [2, -1], [0, 3], [-1, 2], [2, 2]]),), (np.array([[1.0, -1], [2, 3]]),)],
    view=inner_products,
)
def phi(X: Matrix) -> Matrix:
    x1, x2 = X.T
    return np.column_stack([x1**2, x2**2, np.sqrt(2) * x1 * x2])


@phi.alternative
def all_four_products(X: Matrix) -> list[list[float]]:
    return [[a * b for a in x for b in x] for x in X]


@phi.alternative
def rotated(X: Matrix) -> Matrix:
    x1, x2 = X.T
    return np.array([x1**2 - x2**2, 2 * x1 * x2, x1**2 + x2**2]).T / math.sqrt(2)


@phi.mistake
def two_for_root_two(X: Matrix) -> Matrix:
    """The mixed term comes out too large. Its coefficient appears in φ(x) and again in φ(z), so the inner
    product squares it."""
    return phi(X) * [1, 1, np.sqrt(2)]


@phi.mistake
def one_for_root_two(X: Matrix) -> Matrix:
    """The mixed term comes out too small. Which number, multiplied by itself, gives that term's coefficient?"""
    return phi(X) / [1, 1, np.sqrt(2)]


@phi.mistake
def no_cross_term(X: Matrix) -> Matrix:
    """Your features give the two squares only. The expansion has a third term, which mixes the coordinates."""
    return X**2


@phi.mistake
def root_rounded(X: Matrix) -> Matrix:
    """The idea is right, but a root is rounded. Let `np.sqrt` compute it."""
    return one_for_root_two(X) * [1, 1, 1.414]


@phi.mistake
def root_to_two_decimals(X: Matrix) -> Matrix:
    """The idea is right, but a root is rounded. Let `np.sqrt` compute it."""
    return one_for_root_two(X) * [1, 1, 1.41]


@phi.mistake
def root_to_four_decimals(X: Matrix) -> Matrix:
    """The idea is right, but a root is rounded. Let `np.sqrt` compute it."""
    return one_for_root_two(X) * [1, 1, 1.4142]


@phi.mistake
def root_over_the_product(X: Matrix) -> Matrix:
    """The root covers the coordinates too, and fails when their product is negative. Only the coefficient
    belongs under it."""
    return np.column_stack([X**2, np.sqrt(2 * X[:, 0] * X[:, 1])])


@phi.mistake
def inputs_unchanged(X: Matrix) -> Matrix:
    """Your features give xᵀz, not its square. Each feature should be a product of two coordinates."""
    return X


@phi.mistake
def squares_left_out(X: Matrix) -> Matrix:
    """The mixed feature is right, but the other two give x₁z₁ and x₂z₂. Compare those with your expansion."""
    return np.column_stack([X, phi(X)[:, 2]])


@phi.mistake
def lower_degrees(X: Matrix) -> Matrix:
    """These are the features of (1 + xᵀz)². This kernel has no constant, so it has no terms of lower degree."""
    return np.column_stack([np.ones(len(X)), np.sqrt(2) * X, phi(X)])


@phi.mistake
def map_for_rings(X: Matrix) -> Matrix:
    """Adding x₁² + x₂² to the inputs is a feature map, but of another kernel. Start from your expansion."""
    return np.column_stack([X, np.sum(X**2, axis=1)])


@phi.mistake
def features_in_rows(X: Matrix) -> Matrix:
    """Each row of your result is a feature. Each row should be a point: transpose it."""
    return phi(X).T


@phi.mistake
def features_in_rows_mixed_second(X: Matrix) -> Matrix:
    """Each row of your result is a feature. Each row should be a point: transpose it."""
    return features_in_rows(X)[[0, 2, 1]]


@phi.mistake
def rows_as_coordinates(X: Matrix) -> Matrix:
    """`X[0]` and `X[1]` are the first two points. The coordinates x₁ and x₂ are the columns of X."""
    return phi(X[:2].T)


@phi.mistake
def written_for_one_point(X: Matrix) -> Matrix:
    """This is written for a single point, so `X[0]` and `X[1]` pick two rows. X holds n points: work on its
    columns, and return one row for each point."""
    return phi(X[:2].T).T


@phi.mistake
def written_for_one_point_mixed_second(X: Matrix) -> Matrix:
    """This is written for a single point, so `X[0]` and `X[1]` pick two rows. X holds n points: work on its
    columns, and return one row for each point."""
    return written_for_one_point(X)[[0, 2, 1]]


@phi.mistake
def kernel_values_returned(X: Matrix) -> Matrix:
    """These are the kernel's values. `phi` should return features, each made from one point alone."""
    return (X @ X.T) ** 2


@by_hand(on=(100,))
def n_features(d: int) -> int:
    return d * (d + 1) // 2


@n_features.mistake
def both_orders(d: int) -> int:
    """You count x₃x₇ and x₇x₃ separately. The question takes them as one feature."""
    return d**2


@n_features.mistake
def no_squares(d: int) -> int:
    """These are the products of two different coordinates. The squares are features too."""
    return d * (d - 1) // 2


@n_features.mistake
def squares_halved(d: int) -> int:
    """Halving d² halves the squares as well, and they were counted only once. Try your rule with d = 2."""
    return d**2 // 2


@n_features.mistake
def both_orders_no_squares(d: int) -> int:
    """You count each mixed product in both orders, and leave out the squares. Try your rule with d = 2."""
    return d * (d - 1)


@n_features.mistake
def not_halved(d: int) -> int:
    """Every feature is counted twice. Try your rule with d = 2."""
    return d * (d + 1)


@n_features.mistake
def squares_only(d: int) -> int:
    """That counts only the squares. Every pair of different coordinates gives a feature too."""
    return d


@n_features.mistake
def twice_the_inputs(d: int) -> int:
    """Degree 2 does not mean twice as many features. Each coordinate is paired with every other."""
    return 2 * d


@n_features.mistake
def n_features_lower_degrees(d: int) -> int:
    """You also count the constant and the inputs themselves. This kernel has only products of two coordinates."""
    return math.comb(d + 2, 2)


@n_features.mistake
def inputs_counted(d: int) -> int:
    """That is d too many: either the squares are counted twice, or the inputs themselves are counted."""
    return n_features(d) + d


@n_features.mistake
def pairs_overcounted(d: int) -> int:
    """You add the d squares to half of d², which already holds half of them. Try your rule with d = 2."""
    return d**2 // 2 + d


@choice
def kernel_cost() -> str:
    return "c"


@kernel_cost.mistake
def grows_with_degree() -> str:
    """How many times must the inner product xᵀz be computed? What is it that is raised to the power?"""
    return "a"


@kernel_cost.mistake
def grows_with_features() -> str:
    """That is the cost of the long road. List the steps of the short one: does it ever build a feature?"""
    return "b"


@kernel_cost.mistake
def approximation() -> str:
    """Expanding a power is an identity, at any degree. Did the two roads differ in the worked example?"""
    return "d"


def pairs(rng: Rng) -> Cases:
    for d in (2, 3, 1, 5, 4):
        yield rng.normal(size=d), rng.normal(size=d)
    x = rng.normal(size=3)
    yield x, x.copy()
    a = float(rng.integers(1, 3))
    yield np.array([a, -1]), np.array([-1, a])  # The inner product is negative.


def pairs_and_powers(rng: Rng) -> Cases:
    for (x, z), degree, c in zip(pairs(rng), [2, 3, 4, 1, 2, 2, 3], [1.5, 0.5, 2.0, 3.0, 0.0, 1.0, 0.25], strict=True):
        yield x, z, degree, c


def pairs_and_widths(rng: Rng) -> Cases:
    for x, z in pairs(rng):
        yield x, z, rng.uniform(0.05, 0.4)
    yield np.array([0.5, 0.25]), np.array([0.25, 0.75]), float(rng.integers(2, 5))


EXAMPLES = [(np.array([2.0, -1]), np.array([1.0, 4])), (np.array([1.0, 0, 2]), np.array([2.0, 1, 3]))]


@question(inputs=pairs, examples=EXAMPLES)
def linear_kernel(x: Vector, z: Vector) -> float:
    return float(x @ z)


@linear_kernel.alternative
def sum_of_products(x: Vector, z: Vector) -> float:
    return sum(a * b for a, b in zip(x, z, strict=True))


@linear_kernel.alternative
def row_times_column(x: Vector, z: Vector) -> Matrix:
    return x[:, None].T @ z[:, None]


@linear_kernel.mistake
def elementwise(x: Vector, z: Vector) -> Vector:
    """`*` multiplies entry by entry and adds nothing up. An inner product is one number."""
    return x * z


@linear_kernel.mistake
def outer_product(x: Vector, z: Vector) -> Matrix:
    """This is xzᵀ, the table of all products. You need xᵀz, which is one number."""
    return np.outer(x, z)


@linear_kernel.mistake
def still_squared(x: Vector, z: Vector) -> float:
    """The square belongs to the kernel of the earlier questions. The linear kernel has none."""
    return kernel_value(x, z)


@linear_kernel.mistake
def sums_multiplied(x: Vector, z: Vector) -> float:
    """Every coordinate of x meets every coordinate of z here. Pair only those in the same place."""
    return x.sum() * z.sum()


@question(inputs=pairs_and_powers, examples=[(*pair, 3, 0.5) for pair in EXAMPLES], uses=[linear_kernel])
def polynomial_kernel(x: Vector, z: Vector, degree: int, c: float) -> float:
    return (c + linear_kernel(x, z)) ** degree


@polynomial_kernel.alternative
def repeated_product(x: Vector, z: Vector, degree: int, c: float) -> float:
    return math.prod([c + sum_of_products(x, z)] * degree)


@polynomial_kernel.alternative
def with_an_extra_coordinate(x: Vector, z: Vector, degree: int, c: float) -> Matrix:
    return np.power(row_times_column(np.append(x, c**0.5), np.append(z, c**0.5)), degree)


@polynomial_kernel.mistake
def constant_outside(x: Vector, z: Vector, degree: int, c: float) -> float:
    """c is added after the power is taken. It belongs inside the bracket."""
    return c + linear_kernel(x, z) ** degree


@polynomial_kernel.mistake
def constant_dropped(x: Vector, z: Vector, degree: int, c: float) -> float:
    """The argument `c` is never used, so all the features of lower degree are lost."""
    return polynomial_kernel(x, z, degree, 0)


@polynomial_kernel.mistake
def constant_fixed(x: Vector, z: Vector, degree: int, c: float) -> float:
    """Your constant is always 1. Use the argument `c`."""
    return polynomial_kernel(x, z, degree, 1)


@polynomial_kernel.mistake
def degree_fixed(x: Vector, z: Vector, degree: int, c: float) -> float:
    """You always square. Use the argument `degree`."""
    return polynomial_kernel(x, z, 2, c)


@polynomial_kernel.mistake
def dimension_as_degree(x: Vector, z: Vector, degree: int, c: float) -> float:
    """Your power is d, the number of coordinates. Use the argument `degree`."""
    return polynomial_kernel(x, z, len(x), c)


@polynomial_kernel.mistake
def times_degree(x: Vector, z: Vector, degree: int, c: float) -> float:
    """You multiply by the degree. In Python a power is written `**`."""
    return (c + linear_kernel(x, z)) * degree


@polynomial_kernel.mistake
def caret(x: Vector, z: Vector, degree: int, c: float) -> float:
    """An operator got a type that it cannot handle. If you wrote `^`, that is not a power in Python: use `**`."""
    return (c + x @ z) ^ degree


@polynomial_kernel.mistake
def polynomial_kernel_elementwise(x: Vector, z: Vector, degree: int, c: float) -> Vector:
    """`x * z` multiplies entry by entry and adds nothing up. The bracket should hold one number."""
    return (c + x * z) ** degree


@polynomial_kernel.mistake
def power_before_sum(x: Vector, z: Vector, degree: int, c: float) -> float:
    """The power is taken before the sum, which loses every mixed term. Finish the inner product first."""
    return np.sum((c + x * z) ** degree)


@polynomial_kernel.mistake
def constant_in_every_term(x: Vector, z: Vector, degree: int, c: float) -> float:
    """c is added once for each coordinate. Add it once, after the inner product."""
    return np.sum(c + x * z) ** degree


@question(inputs=pairs_and_widths, examples=[(*pair, 0.1) for pair in EXAMPLES], uses=[linear_kernel])
def rbf_kernel(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(-gamma * np.sum((x - z) ** 2))


@rbf_kernel.alternative
def with_the_math_module(x: Vector, z: Vector, gamma: float) -> float:
    return math.exp(-gamma * math.dist(x, z) ** 2)


@rbf_kernel.alternative
def from_inner_products(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(gamma * (2 * linear_kernel(x, z) - linear_kernel(x, x) - linear_kernel(z, z)))


@rbf_kernel.mistake
def distance_not_squared(x: Vector, z: Vector, gamma: float) -> float:
    """The exponent holds the distance, not its square. `np.linalg.norm` has already taken a square root."""
    return np.exp(-gamma * np.linalg.norm(x - z))


@rbf_kernel.mistake
def exponent_sign(x: Vector, z: Vector, gamma: float) -> float:
    """Your value grows as the points move apart, and it should fade. Check the sign of the exponent."""
    return rbf_kernel(x, z, -gamma)


@rbf_kernel.mistake
def gamma_ignored(x: Vector, z: Vector, gamma: float) -> float:
    """The argument `gamma` is never used."""
    return rbf_kernel(x, z, 1)


@rbf_kernel.mistake
def gamma_as_sigma(x: Vector, z: Vector, gamma: float) -> float:
    """You use the form with 2σ² in a denominator, with γ in place of σ. Here γ simply multiplies."""
    return rbf_kernel(x, z, 1 / (2 * gamma**2))


@rbf_kernel.mistake
def divided_by_gamma(x: Vector, z: Vector, gamma: float) -> float:
    """You divide by γ. It multiplies the squared distance."""
    return rbf_kernel(x, z, 1 / gamma)


@rbf_kernel.mistake
def exponent_halved(x: Vector, z: Vector, gamma: float) -> float:
    """There is a ½ in your exponent, as in the normal density. Here γ already includes it."""
    return rbf_kernel(x, z, gamma / 2)


@rbf_kernel.mistake
def gamma_outside(x: Vector, z: Vector, gamma: float) -> float:
    """γ multiplies your result. It belongs in the exponent."""
    return gamma * rbf_kernel(x, z, 1)


@rbf_kernel.mistake
def square_outside(x: Vector, z: Vector, gamma: float) -> float:
    """The square is applied to the exponential. Check your brackets: it belongs on the distance."""
    return distance_not_squared(x, z, gamma) ** 2


@rbf_kernel.mistake
def sum_then_square(x: Vector, z: Vector, gamma: float) -> float:
    """You add the differences and then square, so they can cancel. Square each difference first."""
    return np.exp(-gamma * np.sum(x - z) ** 2)


@rbf_kernel.mistake
def difference_of_squares(x: Vector, z: Vector, gamma: float) -> float:
    """‖x − z‖² is not ‖x‖² − ‖z‖². Subtract the points first, then square."""
    return np.exp(-gamma * np.sum(x**2 - z**2))


@rbf_kernel.mistake
def not_summed(x: Vector, z: Vector, gamma: float) -> Vector:
    """You get one value for each coordinate. The squared distance adds them up, inside the exponential."""
    return np.exp(-gamma * (x - z) ** 2)


@rbf_kernel.mistake
def summed_outside(x: Vector, z: Vector, gamma: float) -> float:
    """The sum over the coordinates is outside the exponential. It belongs inside."""
    return not_summed(x, z, gamma).sum()


@rbf_kernel.mistake
def mean_for_sum(x: Vector, z: Vector, gamma: float) -> float:
    """You average the squared differences. A squared distance is their sum."""
    return rbf_kernel(x, z, gamma / len(x))


@rbf_kernel.mistake
def no_exponential(x: Vector, z: Vector, gamma: float) -> float:
    """This is the exponent. One step is left."""
    return -gamma * np.sum((x - z) ** 2)


@choice
def far_apart() -> str:
    return "b"


@far_apart.mistake
def opposite() -> str:
    """Opposite vectors of length 1 have the inner product −1. Which values can an exponential take?"""
    return "a"


@far_apart.mistake
def vanishing() -> str:
    """An inner product can be near 0 although neither vector is. Work out K(x, x) to find the length."""
    return "c"


@far_apart.mistake
def unbounded() -> str:
    """Work out K(x, x) and K(z, z). How far apart can two vectors of those lengths be?"""
    return "d"
