"""The kernel trick: the inner product of two feature vectors, without either of them."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.kernels import rbf_kernel

PAIR = np.array([1, 2]), np.array([3, 1])


@by_hand(on=PAIR)
def kernel_value(x: Vector, z: Vector) -> float:
    return float(x @ z) ** 2


kernel_value.mistake_table(
    not_squared=(lambda x, z: float(x @ z), "This is the inner product itself. The kernel takes one more step."),
    squared_term_by_term=(lambda x, z: np.sum((x * z) ** 2),
        "You squared each product and then added. Add first: (a + b)² is not a² + b²."),
    doubled=(lambda x, z: float(2 * x @ z), "The inner product is doubled, not squared."),
    lengths_multiplied=(lambda x, z: float((x @ x) * (z @ z)),
        "This is ‖x‖²‖z‖². The kernel squares the inner product of x with z."),
    coordinates_crossed=(lambda x, z: kernel_value(x, z[::-1]),
        "Either the wrong coordinates are paired, or you kept the worked example's constant 2. Multiply first by first "
        "and second by second, and add nothing else."),
    constant_added=(lambda x, z: float(1 + x @ z) ** 2,
        "Either 1 is added inside the bracket, or the two products are multiplied. Write out xᵀz as a sum."),
)  # fmt: skip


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
def root_too_early(x: Vector, z: Vector) -> list[float]:
    """The squares are right. The mixed term keeps its whole coefficient until it is split between x and z."""
    a, b = x * z
    return [a**2, b**2, math.sqrt(2) * a * b]


terms.mistake_table(
    coordinates_crossed=(lambda x, z: terms(x, z[::-1]),
        "The wrong coordinates are paired. Here x₁ and x₂ are the two coordinates of x, and z₁ and z₂ those of z."),
    not_collected=(lambda x, z: np.outer(x * z, x * z).ravel(),
        "Two of your four terms are alike. Collect them into one."),
    z_left_out=(lambda x: terms(x, np.ones(2)),
        "These come from x alone. Each term of the expansion holds coordinates of both x and z."),
)  # fmt: skip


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
    # A far point comes twice, and is neither clipped nor dropped.
    yield (np.array([[30.0, 4], [0.5, 0.25], [30, 4]]) * rng.integers(2, 30),)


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
def one_for_root_two(X: Matrix) -> Matrix:
    """The mixed term comes out too small. Which number, multiplied by itself, gives that term's coefficient?"""
    return phi(X) / [1, 1, np.sqrt(2)]


@phi.mistake
def features_in_rows(X: Matrix) -> Matrix:
    """Each row of your result is a feature. Each row should be a point: transpose it."""
    return phi(X).T


@phi.bug
def written_for_one_point(X: Matrix) -> Matrix:
    """This is written for a single point, so `X[0]` and `X[1]` pick two rows. X holds n points: work on its
    columns, and return one row for each point."""
    return phi(X[:2].T).T


phi.mistake_table(
    two_for_root_two=(lambda phi: phi * [1, 1, np.sqrt(2)],
        "The mixed term comes out too large. Its coefficient appears in φ(x) and again in φ(z), so the inner product "
        "squares it."),
    no_cross_term=(lambda X: X**2,
        "Your features give the two squares only. The expansion has a third term, which mixes the coordinates."),
    root_over_the_product=(lambda X: np.column_stack([X**2, np.sqrt(2 * X[:, 0] * X[:, 1])]),
        "The root covers the coordinates too, and fails when their product is negative. Only the coefficient belongs "
        "under it."),
    inputs_unchanged=(lambda X: X,
        "Your features give xᵀz, not its square. Each feature should be a product of two coordinates."),
    squares_left_out=(lambda phi, X: np.column_stack([X, phi[:, 2]]),
        "The mixed feature is right, but the other two give x₁z₁ and x₂z₂. Compare those with your expansion."),
    lower_degrees=(lambda phi, X: np.column_stack([np.ones(len(X)), np.sqrt(2) * X, phi]),
        "These are the features of (1 + xᵀz)². This kernel has no constant, so it has no terms of lower degree."),
    map_for_rings=(lambda X: np.column_stack([X, np.sum(X**2, axis=1)]),
        "Adding x₁² + x₂² to the inputs is a feature map, but of another kernel. Start from your expansion."),
    features_in_rows_mixed_second=(lambda X: features_in_rows(X)[[0, 2, 1]],
        "Each row of your result is a feature. Each row should be a point: transpose it."),
)  # fmt: skip

phi.bug_table(
    root_rounded=(lambda X: one_for_root_two(X) * [1, 1, 1.414],
        "The idea is right, but a root is rounded. Let `np.sqrt` compute it."),
    root_to_two_decimals=(lambda X: one_for_root_two(X) * [1, 1, 1.41],
        "The idea is right, but a root is rounded. Let `np.sqrt` compute it."),
    root_to_four_decimals=(lambda X: one_for_root_two(X) * [1, 1, 1.4142],
        "The idea is right, but a root is rounded. Let `np.sqrt` compute it."),
    rows_as_coordinates=(lambda X: phi(X[:2].T),
        "`X[0]` and `X[1]` are the first two points. The coordinates x₁ and x₂ are the columns of X."),
    written_for_one_point_mixed_second=(lambda X: written_for_one_point(X)[[0, 2, 1]],
        "This is written for a single point, so `X[0]` and `X[1]` pick two rows. X holds n points: work on its "
        "columns, and return one row for each point."),
    kernel_values_returned=(lambda X: (X @ X.T) ** 2,
        "These are the kernel's values. `phi` should return features, each made from one point alone."),
)  # fmt: skip


@by_hand(on=(100,))
def n_features(d: int) -> int:
    return d * (d + 1) // 2


n_features.mistake_table(
    both_orders=(lambda d: d**2, "You count x₃x₇ and x₇x₃ separately. The question takes them as one feature."),
    no_squares=(lambda d: d * (d - 1) // 2,
        "These are the products of two different coordinates. The squares are features too."),
    squares_halved=(lambda d: d**2 // 2,
        "Halving d² halves the squares as well, and they were counted only once. Try your rule with d = 2."),
    both_orders_no_squares=(lambda d: d * (d - 1),
        "You count each mixed product in both orders, and leave out the squares. Try your rule with d = 2."),
    not_halved=(lambda d: d * (d + 1), "Every feature is counted twice. Try your rule with d = 2."),
    squares_only=(lambda d: d,
        "That counts only the squares. Every pair of different coordinates gives a feature too."),
    twice_the_inputs=(lambda d: 2 * d,
        "Degree 2 does not mean twice as many features. Each coordinate is paired with every other."),
    lower_degrees=(lambda d: math.comb(d + 2, 2),
        "You also count the constant and the inputs themselves. This kernel has only products of two coordinates."),
    inputs_counted=(lambda n_features, d: n_features + d,
        "That is d too many: either the squares are counted twice, or the inputs themselves are counted."),
    pairs_overcounted=(lambda d: d**2 // 2 + d,
        "You add the d squares to half of d², which already holds half of them. Try your rule with d = 2."),
)  # fmt: skip


@choice
def kernel_cost() -> str:
    return "c"


kernel_cost.mistake_table(
    grows_with_degree=("a",
        "How many times must the inner product xᵀz be computed? What is it that is raised to the power?"),
    grows_with_features=("b",
        "That is the cost of the long road. List the steps of the short one: does it ever build a feature?"),
    approximation=("d",
        "Expanding a power is an identity, at any degree. Did the two roads differ in the worked example?"),
)  # fmt: skip


def pairs(rng: Rng) -> Cases:
    for d in (2, 3, 1, 5, 4):
        yield rng.normal(size=d), rng.normal(size=d)
    x = rng.normal(size=3)
    yield x, x.copy()
    a = float(rng.integers(1, 3))
    yield np.array([a, -1]), np.array([-1, a])  # The inner product is negative.
    # The values are large, and a repeated coordinate counts each time.
    yield np.array([400.0, 400, rng.integers(2, 99)]), np.array([-50.0, -50, 7])


def pairs_and_powers(rng: Rng) -> Cases:
    degrees, constants = [2, 3, 4, 1, 2, 2, 3, 3], [1.5, 0.5, 2.0, 3.0, 0.0, 1.0, 0.25, 100.0]
    for (x, z), degree, c in zip(pairs(rng), degrees, constants, strict=True):
        yield x, z, degree, c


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


@linear_kernel.bug
def elementwise(x: Vector, z: Vector) -> Vector:
    """`*` multiplies entry by entry and adds nothing up. An inner product is one number."""
    return x * z


linear_kernel.mistake_table(
    outer_product=(lambda x, z: np.outer(x, z),
        "This is xzᵀ, the table of all products. You need xᵀz, which is one number."),
    still_squared=(lambda x, z: kernel_value(x, z),
        "The square belongs to the kernel of the earlier questions. The linear kernel has none."),
    sums_multiplied=(lambda x, z: x.sum() * z.sum(),
        "Every coordinate of x meets every coordinate of z here. Pair only those in the same place."),
)  # fmt: skip


@question(inputs=pairs_and_powers, examples=[(*pair, 3, 0.5) for pair in EXAMPLES], uses=[linear_kernel])
def polynomial_kernel(x: Vector, z: Vector, degree: int, c: float) -> float:
    return (c + linear_kernel(x, z)) ** degree


@polynomial_kernel.alternative
def repeated_product(x: Vector, z: Vector, degree: int, c: float) -> float:
    return math.prod([c + sum_of_products(x, z)] * degree)


@polynomial_kernel.alternative
def with_an_extra_coordinate(x: Vector, z: Vector, degree: int, c: float) -> Matrix:
    return np.power(row_times_column(np.append(x, c**0.5), np.append(z, c**0.5)), degree)


polynomial_kernel.mistake_table(
    constant_outside=(lambda linear_kernel, degree, c: c + linear_kernel ** degree,
        "c is added after the power is taken. It belongs inside the bracket."),
    power_before_sum=(lambda x, z, degree, c: np.sum((c + x * z) ** degree),
        "The power is taken before the sum, which loses every mixed term. Finish the inner product first."),
    constant_in_every_term=(lambda x, z, degree, c: np.sum(c + x * z) ** degree,
        "c is added once for each coordinate. Add it once, after the inner product."),
)  # fmt: skip

polynomial_kernel.bug_table(
    constant_dropped=(lambda x, z, degree: polynomial_kernel(x, z, degree, 0),
        "The argument `c` is never used, so all the features of lower degree are lost."),
    constant_fixed=(lambda x, z, degree: polynomial_kernel(x, z, degree, 1),
        "Your constant is always 1. Use the argument `c`."),
    degree_fixed=(lambda x, z, c: polynomial_kernel(x, z, 2, c), "You always square. Use the argument `degree`."),
    dimension_as_degree=(lambda x, z, c: polynomial_kernel(x, z, len(x), c),
        "Your power is d, the number of coordinates. Use the argument `degree`."),
    times_degree=(lambda linear_kernel, degree, c: (c + linear_kernel) * degree,
        "You multiply by the degree. In Python a power is written `**`."),
    caret=(lambda x, z, degree, c: (c + x @ z) ^ degree,
        "An operator got a type that it cannot handle. If you wrote `^`, that is not a power in Python: use `**`."),
    elementwise=(lambda x, z, degree, c: (c + x * z) ** degree,
        "`x * z` multiplies entry by entry and adds nothing up. The bracket should hold one number."),
)  # fmt: skip


rbf_kernel.uses = [linear_kernel]


@choice
def far_apart() -> str:
    return "b"


far_apart.mistake_table(
    opposite=("a", "Opposite vectors of length 1 have the inner product −1. Which values can an exponential take?"),
    vanishing=("c", "An inner product can be near 0 although neither vector is. Work out K(x, x) to find the length."),
    unbounded=("d", "Work out K(x, x) and K(z, z). How far apart can two vectors of those lengths be?"),
)


def pairs_and_weights(rng: Rng) -> Cases:
    for d in (2, 1, 3, 5, 8):
        yield rng.normal(size=d), rng.normal(size=d), rng.uniform(1.2, 1.8)
    yield rng.uniform(0.5, 1.5, size=60), rng.uniform(-0.5, 1.5, size=60), rng.uniform(0.2, 0.4)
    # A coordinate of 0, and a kernel value below 0.
    yield np.array([rng.uniform(5, 9), 0, 2]), np.array([-1.0, 3, 1]), 0.5
    # A repeated coordinate counts each time, and a small weight still matters beside large values.
    yield np.array([4000.0, 4000, rng.integers(2, 99)]), np.array([5000.0, 5000, -700]), 0.001


@question(inputs=pairs_and_weights, examples=[(*EXAMPLES[0], 3.0), (*EXAMPLES[1], 0.5)])
def subset_kernel(x: Vector, z: Vector, a: float) -> float:
    return float(np.prod(1 + a**2 * x * z))


@subset_kernel.alternative
def one_coordinate_at_a_time(x: Vector, z: Vector, a: float) -> float:
    total = 1.0
    for i in range(len(x)):
        total += total * (a * x[i]) * (a * z[i])
    return total


@subset_kernel.alternative
def by_size_of_subset(x: Vector, z: Vector, a: float) -> float:
    return float(np.poly(-x * z) @ a ** (2 * np.arange(len(x) + 1)))


subset_kernel.mistake_table(
    weight_once=(lambda x, z, a: subset_kernel(x, z, a**0.5),
        "Only one of the two points carries the weight a. Both go through the same map."),
    weight_ignored=(lambda x, z: subset_kernel(x, z, 1), "The argument `a` has no effect."),
    weight_outside=(lambda x, z, a: a**2 * subset_kernel(x, z, 1),
        "Every subset gets the same weight. The weight should depend on the size of the subset."),
    empty_subset_lost=(lambda subset_kernel: subset_kernel - 1, "One feature is missing: that of the empty subset."),
    whole_set_only=(lambda x, z, a: np.prod(a**2 * x * z),
        "This is the term of just one subset, the one with every coordinate. A coordinate may also be left out."),
    single_coordinates_only=(lambda x, z, a: 1 + a**2 * x @ z,
        "Subsets of two or more coordinates are missing. Write out all four terms for d = 2."),
    middle_sizes_lost=(lambda x, z, a: 1 + a**2 * x @ z + a**4 * np.prod(x * z),
        "This is right for d = 2 only. Write out all eight terms for d = 3, and try to factorise their sum."),
    polynomial=(lambda x, z, a: (1 + a**2 * x @ z) ** len(x),
        "This is a polynomial kernel, whose features include squares. A subset holds each coordinate at most once."),
    summed=(lambda x, z, a: np.sum(1 + a**2 * x * z),
        "Nothing in your result mixes two coordinates. Compare it with the four terms for d = 2."),
    features_summed_first=(lambda x, z, a: np.prod(1 + a * x) * np.prod(1 + a * z),
        "Every feature of x meets every feature of z here. An inner product pairs only those of the same subset."),
    two_coordinates_only=(lambda x, z, a: subset_kernel(x[:2], z[:2], a),
        "Only the first two coordinates count. What does a third do to the list of subsets?"),
)  # fmt: skip
