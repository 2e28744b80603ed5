"""The dual of the SVM: one multiplier for each point, and only inner products between them."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

TWO = np.array([[1, 1], [-1, -1]]), np.array([1, -1])

EXAMPLES = [
    (np.array([[2.0, 1], [0, 3], [1, -1]]), np.array([1.0, -1, 1]), np.array([0.5, 2, 1.5])),
    (np.array([[1.0, 0, 2], [0, 1, 1]]), np.array([-1.0, 1]), np.array([3.0, 3])),
]
CONSTRAINT_EXAMPLES = [
    (np.array([1.0, -1, 1]), np.array(lam), 2.0)
    for lam in ([0.5, 1.5, 1], [0.5, 1, 1], [0.0, 2, 2], [-1.0, 1, 2], [1.0, 3, 2], [0.5, 2, 1], [0.1, 0.3, 0.2])
]


def weighted_points(rng: Rng) -> Cases:
    for n, d in [(8, 2), (5, 3), (4, 4), (6, 1), (1, 2), (2, 5)]:
        lam = rng.uniform(0.2, 2, size=n)
        lam[4:5] = 0
        yield rng.normal(size=(n, d)), rng.permutation(np.resize([-1.0, 1], n)), lam


def points(rng: Rng) -> Cases:
    return ((X,) for X, _, _ in weighted_points(rng))


def weighted_products(rng: Rng) -> Cases:
    return ((X @ X.T, y, lam) for X, y, lam in weighted_points(rng))


def multipliers(rng: Rng) -> Cases:
    """Each case breaks at most one constraint, and all but the last are in exact numbers."""
    cases: list[tuple[list[int], list[float], float]] = [
        ([1, -1, 1], [0.25, 0.875, 0.625], 1),
        ([1, -1, -1, 1], [0, 1, 2, 3], 4),  # at zero
        ([-1, 1, 1], [2, 0.5, 1.5], 2),  # at the cap
        ([1], [0], 1),
        ([1, -1, 1], [1, 0.5, 1], 2),  # too much weight on the positive class
        ([1, -1], [1, 1 + 2**-12], 2),  # slightly too much on the negative class
    ]
    for position in rng.permutation(len(cases)):
        y, lam, C = cases[position]
        order, scale = rng.permutation(len(y)), float(rng.integers(1, 4))
        yield np.array(y, dtype=float)[order], scale * np.array(lam)[order], scale * C
    # One multiplier is below zero, and then one is above the cap, in each position in turn.
    for y, lam in [([1, 1, -1], [-0.125, 1, 0.875]), ([1, -1, 1, -1], [2.125, 1, 0.875, 2])]:
        for shift in range(len(y)):
            scale = float(rng.integers(1, 4))
            yield np.roll(y, shift).astype(float), scale * np.roll(lam, shift), scale * 2
    yield np.array([1.0, -1, -1]), np.ones(3), 3.0
    # Balanced but for rounding, in whatever order the sum is taken.
    yield np.array([1.0, 1, -1]), np.array([0.1, 0.2, 0.3 + 1e-12]), 0.5


@question(inputs=weighted_points, examples=EXAMPLES)
def weights(X: Matrix, y: Vector, lam: Vector) -> Vector:
    return (lam * y) @ X


@weights.alternative
def point_by_point(X: Matrix, y: Vector, lam: Vector) -> list[float]:
    return [sum(lam[i] * y[i] * X[i][j] for i in range(len(X))) for j in range(len(X[0]))]


@weights.alternative
def as_a_column(X: Matrix, y: Vector, lam: Vector) -> Matrix:
    return X.T @ np.diag(y) @ lam[:, None]


@weights.mistake
def weights_labels_dropped(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """The labels are missing, so both classes pull θ the same way. A negative point should pull against it."""
    return lam @ X


@weights.mistake
def weights_multipliers_dropped(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """The multipliers are missing, so every point counts equally. Each should count as much as its λ."""
    return y @ X


@weights.mistake
def weights_mean(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """The terms are averaged. θ is their sum: nothing is divided by n."""
    return weights(X, y, lam) / len(X)


@weights.mistake
def not_summed(X: Matrix, y: Vector, lam: Vector) -> Matrix:
    """Each row is one term λᵢyᵢxᵢ. They still have to be added into one vector."""
    return (lam * y)[:, None] * X


@weights.mistake
def wrong_axis(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """You added along each row, which leaves one number for each point. θ has one for each feature."""
    return not_summed(X, y, lam).sum(axis=1)


@weights.mistake
def summed_to_a_number(X: Matrix, y: Vector, lam: Vector) -> float:
    """Everything is added into one number. Add over the points only: `np.sum` needs an `axis`."""
    return weights(X, y, lam).sum()


@weights.mistake
def broadcast_over_features(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """A vector of shape (n,) times X lines up with the columns of X. Each λᵢyᵢ should multiply a row."""
    return np.sum(lam * y * X, axis=0)


@weights.mistake
def weights_no_transpose(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """The shapes in your matrix product do not pair the points with their multipliers. The sum runs over the n
    rows of X, and leaves d numbers."""
    return X @ (lam * y)


@weights.mistake
def last_term_only(X: Matrix, y: Vector, lam: Vector) -> Vector:
    """Only the last point is left. In a loop, add each term to the total so far."""
    return lam[-1] * y[-1] * X[-1]


@question(inputs=points, examples=[(X,) for X, _, _ in EXAMPLES])
def inner_products(X: Matrix) -> Matrix:
    return X @ X.T


@inner_products.alternative
def pair_by_pair(X: Matrix) -> list[list[float]]:
    return [[sum(a * b for a, b in zip(x, z, strict=True)) for z in X] for x in X]


@inner_products.alternative
def by_broadcasting(X: Matrix) -> Matrix:
    return (X[:, None, :] * X[None, :, :]).sum(axis=2)


@inner_products.mistake
def between_features(X: Matrix) -> Matrix:
    """These are inner products between the columns of X, a d × d matrix. The points are its rows."""
    return X.T @ X


@inner_products.mistake
def no_transpose(X: Matrix) -> Matrix:
    """The shapes in the product fit only when n = d. A matrix product pairs rows on the left with columns on
    the right, and here both should be points."""
    return X @ X


@inner_products.mistake
def elementwise(X: Matrix) -> Matrix:
    """`*` multiplies entry by entry and adds nothing up. Each entry of G is an inner product."""
    return X * X.T


@inner_products.mistake
def each_with_itself(X: Matrix) -> Vector:
    """Each point is paired only with itself, which gives the diagonal of G. Every pair needs an entry."""
    return (X * X).sum(axis=1)


@inner_products.mistake
def one_triangle(X: Matrix) -> Matrix:
    """The entries below the diagonal are still 0. Each pair of points has two entries, (i, j) and (j, i)."""
    return np.triu(X @ X.T)


@inner_products.mistake
def flattened(X: Matrix) -> Matrix:
    """`np.outer` flattens X, and multiplies single coordinates. G has one entry for each pair of rows."""
    return np.outer(X, X)


@question(inputs=weighted_products, examples=[(X @ X.T, y, lam) for X, y, lam in EXAMPLES])
def dual_objective(G: Matrix, y: Vector, lam: Vector) -> float:
    return lam.sum() - double_sum(G, y, lam) / 2


def double_sum(G: Matrix, y: Vector, lam: Vector) -> float:
    return (lam * y) @ G @ (lam * y)


@dual_objective.alternative
def with_two_loops(G: Matrix, y: Vector, lam: Vector) -> float:
    n = len(y)
    return sum(lam) - 0.5 * sum(lam[i] * lam[j] * y[i] * y[j] * G[i][j] for i in range(n) for j in range(n))


@dual_objective.alternative
def as_a_quadratic_form(G: Matrix, y: Vector, lam: Vector) -> Matrix:
    return lam.sum() - lam[None, :] @ (np.outer(y, y) * G) @ lam[:, None] / 2


@dual_objective.mistake
def labels_dropped(G: Matrix, y: Vector, lam: Vector) -> float:
    """The labels are missing from the double sum, or each is multiplied by itself. A pair from opposite classes
    should enter with the opposite sign."""
    return dual_objective(G, abs(y), lam)


@dual_objective.mistake
def no_half(G: Matrix, y: Vector, lam: Vector) -> float:
    """The double sum counts twice as much as it should. Check the factor in front of it."""
    return lam.sum() - double_sum(G, y, lam)


@dual_objective.mistake
def half_on_both(G: Matrix, y: Vector, lam: Vector) -> float:
    """The ½ reaches the first sum as well. It belongs to the double sum only."""
    return no_half(G, y, lam) / 2


@dual_objective.mistake
def double_sum_added(G: Matrix, y: Vector, lam: Vector) -> float:
    """The double sum is added, so W would grow for ever and have no maximum. Check the sign between the terms."""
    return lam.sum() + double_sum(G, y, lam) / 2


@dual_objective.mistake
def labels_in_first_sum(G: Matrix, y: Vector, lam: Vector) -> float:
    """The first sum has labels in it. Σλᵢyᵢ belongs to the constraint; look again at the first term of W."""
    return lam @ y - double_sum(G, y, lam) / 2


@dual_objective.mistake
def first_sum_dropped(G: Matrix, y: Vector, lam: Vector) -> float:
    """Only the double sum is here. W has another term."""
    return -double_sum(G, y, lam) / 2


@dual_objective.mistake
def first_sum_not_summed(G: Matrix, y: Vector, lam: Vector) -> Vector:
    """The first term is still a vector. Add the multipliers up."""
    return lam - double_sum(G, y, lam) / 2


@dual_objective.mistake
def diagonal_only(G: Matrix, y: Vector, lam: Vector) -> float:
    """Each point is paired only with itself. The double sum needs two indices that run independently."""
    return dual_objective(np.diag(np.diag(G)), y, lam)


@dual_objective.mistake
def diagonal_skipped(G: Matrix, y: Vector, lam: Vector) -> float:
    """The terms with i = j are left out. Each point is also paired with itself."""
    return dual_objective(G - np.diag(np.diag(G)), y, lam)


@dual_objective.mistake
def each_pair_once(G: Matrix, y: Vector, lam: Vector) -> float:
    """Each pair is counted once. The double sum has a term for (i, j) and another for (j, i)."""
    return dual_objective(np.triu(G), y, lam)


@dual_objective.mistake
def one_index_twice(G: Matrix, y: Vector, lam: Vector) -> float:
    """The same index is used for both factors, as happens in `lam * lam * y * y * G`. Entry (i, j) of G needs
    one factor from point i and one from point j."""
    return lam.sum() - np.sum(lam**2 * G) / 2


@dual_objective.mistake
def one_factor_only(G: Matrix, y: Vector, lam: Vector) -> float:
    """Each entry of G is weighted by only one of its two points. It needs λ and y from both."""
    return lam.sum() - np.sum(lam * y * G) / 2


@dual_objective.mistake
def g_taken_for_x(G: Matrix, y: Vector, lam: Vector) -> float:
    """G is treated as if it held the points. Its entries are inner products already."""
    return dual_objective(G @ G.T, y, lam)


def in_range(lam: Vector, C: float) -> bool:
    return bool(np.all((lam >= 0) & (lam <= C)))


def balanced(y: Vector, lam: Vector) -> bool:
    return bool(abs(lam @ y) <= 1e-9)


@question(inputs=multipliers, examples=CONSTRAINT_EXAMPLES)
def is_allowed(y: Vector, lam: Vector, C: float) -> bool:
    return in_range(lam, C) and balanced(y, lam)


@is_allowed.alternative
def class_by_class(y: Vector, lam: Vector, C: float) -> bool:
    return lam.min() >= 0 and lam.max() <= C and bool(np.isclose(lam[y == 1].sum(), lam[y == -1].sum()))


@is_allowed.alternative
def one_by_one(y: Vector, lam: Vector, C: float) -> bool:
    total = sum(a * b for a, b in zip(lam, y, strict=True))
    return all(-1e-9 <= a <= C + 1e-9 for a in lam) and -1e-9 < total < 1e-9


@is_allowed.mistake
def balance_forgotten(y: Vector, lam: Vector, C: float) -> bool:
    """Each multiplier is checked on its own, but the constraint Σλᵢyᵢ = 0, which ties them together, is not."""
    return in_range(lam, C)


@is_allowed.mistake
def range_forgotten(y: Vector, lam: Vector, C: float) -> bool:
    """Multipliers pass as long as the classes balance. Every one of them must also lie between 0 and C."""
    return balanced(y, lam)


@is_allowed.mistake
def cap_forgotten(y: Vector, lam: Vector, C: float) -> bool:
    """A multiplier above C gets through. The upper limit applies to every one."""
    return is_allowed(y, lam, np.inf)


@is_allowed.mistake
def negatives_allowed(y: Vector, lam: Vector, C: float) -> bool:
    """A negative multiplier gets through. The lower limit applies to every one."""
    return lam.max() <= C and balanced(y, lam)


@is_allowed.mistake
def first_multiplier_only(y: Vector, lam: Vector, C: float) -> bool:
    """Only the first multiplier is held to its limits. In a loop, you cannot return True until you have seen them
    all."""
    return in_range(lam[:1], C) and balanced(y, lam)


@is_allowed.mistake
def last_multiplier_only(y: Vector, lam: Vector, C: float) -> bool:
    """Only the last multiplier is held to its limits. In a loop, a later one must not overwrite an earlier failure."""
    return in_range(lam[-1:], C) and balanced(y, lam)


@is_allowed.mistake
def zero_excluded(y: Vector, lam: Vector, C: float) -> bool:
    """A multiplier of exactly 0 is turned away. It is allowed, and most points end up with one."""
    return lam.min() > 0 and is_allowed(y, lam, C)


@is_allowed.mistake
def cap_excluded(y: Vector, lam: Vector, C: float) -> bool:
    """A multiplier of exactly C is turned away, but it is allowed. Check your comparison."""
    return lam.max() < C and is_allowed(y, lam, C)


@is_allowed.mistake
def ends_excluded(y: Vector, lam: Vector, C: float) -> bool:
    """Multipliers of exactly 0 and exactly C are turned away. Both ends of the range are allowed."""
    return zero_excluded(y, lam, C) and cap_excluded(y, lam, C)


@is_allowed.mistake
def exact_equality(y: Vector, lam: Vector, C: float) -> bool:
    """The sum must be exactly 0 to pass, but in floating point even 0.1 + 0.2 − 0.3 is not. Use the tolerance."""
    return in_range(lam, C) and bool(lam @ y == 0)


@is_allowed.mistake
def one_sided(y: Vector, lam: Vector, C: float) -> bool:
    """Any negative sum passes your test. It must be close to zero from either side."""
    return in_range(lam, C) and bool(lam @ y <= 1e-9)


@is_allowed.mistake
def is_allowed_labels_dropped(y: Vector, lam: Vector, C: float) -> bool:
    """Only multipliers that are all zero pass. Multiply each by its label, add them up, and only then take the
    size of the result."""
    return is_allowed(abs(y), lam, C)


@is_allowed.mistake
def either_is_enough(y: Vector, lam: Vector, C: float) -> bool:
    """Multipliers pass although they break a constraint. All the constraints must hold at once."""
    return in_range(lam, C) or balanced(y, lam)


@is_allowed.mistake
def chained_comparison(y: Vector, lam: Vector, C: float) -> bool:
    """A whole array is used as one True or False. That happens with `if`, with `and`, and in a chain such as
    `0 <= lam <= C`. Make each comparison on its own, and reduce it with `np.all`."""
    return bool(0 <= lam <= C) and balanced(y, lam)


@is_allowed.mistake
def one_for_each_point(y: Vector, lam: Vector, C: float) -> Vector:
    """This is one answer for each multiplier. Combine them into one answer for them all."""
    return (lam >= 0) & (lam <= C) & balanced(y, lam)


@by_hand(decimals=3, on=TWO)
def best_lam(X: Matrix, y: Vector) -> Vector:
    """With both multipliers equal to t, W = 2t − ½t² yᵀGy."""
    return np.full(2, 2 / (y @ inner_products(X) @ y))


@by_hand(decimals=3, on=TWO)
def best_theta(X: Matrix, y: Vector) -> Vector:
    return weights(X, y, best_lam(X, y))


@by_hand(decimals=3, on=TWO)
def best_values(X: Matrix, y: Vector) -> list[float]:
    theta = best_theta(X, y)
    return [dual_objective(inner_products(X), y, best_lam(X, y)), theta @ theta / 2]


@best_lam.mistake
def best_lam_no_half(X: Matrix, y: Vector) -> Vector:
    """A factor of 2 is lost. Check the ½ in front of the double sum, and that the first sum has both multipliers."""
    return best_lam(X, y) / 2


@best_lam.mistake
def cross_terms_dropped(X: Matrix, y: Vector) -> Vector:
    """Check that your double sum has all four terms, and that you set the derivative of W to zero, not W itself."""
    return 2 * best_lam(X, y)


@best_lam.mistake
def far_too_large(X: Matrix, y: Vector) -> Vector:
    """These are far too large: W is negative there. Write out all four entries of G, each a sum over both
    features, and give each its term in the double sum."""
    return np.ones(2)


@best_lam.mistake
def one_cross_term(X: Matrix, y: Vector) -> Vector:
    """The pair of different points is counted once. The double sum has a term for (1, 2) and another for (2, 1)."""
    return np.full(2, 1 / 3)


@best_lam.mistake
def best_lam_labels_dropped(X: Matrix, y: Vector) -> Vector:
    """Zero multipliers are allowed, but W can go higher. If your double sum vanished, check its signs: both
    y₁y₂ and G₁₂ have one. Check too that the constraint has the labels in it."""
    return np.zeros(2)


@best_lam.mistake
def label_included(X: Matrix, y: Vector) -> Vector:
    """A multiplier is never negative. The sign of a point's pull comes from its label, which is kept apart."""
    return best_lam(X, y) * y


@best_lam.mistake
def best_lam_balance_forgotten(X: Matrix, y: Vector) -> list[float]:
    """All the weight is on one class. The multipliers must also obey Σλᵢyᵢ = 0."""
    return [0.5, 0]


@best_lam.mistake
def copied_from_the_example(X: Matrix, y: Vector) -> list[float]:
    """These are the worked example's multipliers. The new points have other inner products: start from G."""
    return [0.4, 0.4]


@best_theta.mistake
def best_theta_labels_dropped(X: Matrix, y: Vector) -> Vector:
    """The two points cancel, as they do when the labels are left out. The second has a negative label as well
    as negative coordinates."""
    return best_lam(X, y) @ X


@best_theta.mistake
def one_point_only(X: Matrix, y: Vector) -> Vector:
    """The direction is right, but θ is too short. Add the terms of both points, without averaging. If you did,
    check your multipliers."""
    return best_theta(X, y) / 2


@best_theta.mistake
def multipliers_too_large(X: Matrix, y: Vector) -> Vector:
    """The direction is right, but θ is too long: both points would be beyond the margin. Check your multipliers."""
    return 2 * best_theta(X, y)


@best_theta.mistake
def best_theta_multipliers_dropped(X: Matrix, y: Vector) -> Vector:
    """The multipliers are missing, so every point counts in full. Each should count as much as its λ."""
    return y @ X


@best_values.mistake
def dual_without_half(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. In your W, the double sum counts twice as much as it should."""
    return [0, 0.25]


@best_values.mistake
def primal_without_half(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. In your primal objective, check the factor in front of ‖θ‖²."""
    return [0.25, 0.5]


@best_values.mistake
def best_values_no_half(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. Each objective has a factor in front of its quadratic term, and both are missing."""
    return [0, 0.5]


@best_values.mistake
def best_values_labels_dropped(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. Your double sum came to zero, as it does when the labels are left out."""
    return [0.5, 0.25]


@best_values.mistake
def best_values_double_sum_added(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. Check the sign between the two terms of W."""
    return [0.75, 0.25]


@best_values.mistake
def norm_not_squared(X: Matrix, y: Vector) -> list[float]:
    """The two should agree. Your primal objective uses the length of θ: look again at its exponent."""
    return [0.25, 0.5**0.5 / 2]


@best_values.mistake
def both_too_large(X: Matrix, y: Vector) -> list[float]:
    """They agree, but both are too large. Check the ½ in the primal, and work out W separately, from all four
    terms of its double sum."""
    return [0.5, 0.5]


@best_values.mistake
def from_large_multipliers(X: Matrix, y: Vector) -> list[float]:
    """These values come from multipliers that are too large. The gap between them shows that you are not at the
    optimum: go back to the multipliers."""
    return [0, 1]


def completed(y: Vector, known: Vector) -> Vector:
    """The known multipliers, and a last one that balances the classes."""
    return np.append(known, -y[-1] * (known @ y[:-1]))


@by_hand(decimals=2, own="my_numbers")
def my_theta(X: Matrix, y: Vector, known: Vector) -> Vector:
    return weights(X, y, completed(y, known))


@my_theta.mistake
def my_theta_labels_dropped(X: Matrix, y: Vector, known: Vector) -> Vector:
    """The labels are missing, so both classes pull θ the same way. A negative point should pull against it."""
    return completed(y, known) @ X


@my_theta.mistake
def my_theta_balance_forgotten(X: Matrix, y: Vector, known: Vector) -> Vector:
    """The third point is left out. Its multiplier is not 0: find it from Σλᵢyᵢ = 0."""
    return weights(X, y, np.append(known, 0))


@my_theta.mistake
def third_negative(X: Matrix, y: Vector, known: Vector) -> Vector:
    """The third point pulls the wrong way. Its multiplier cannot be negative, and its label gives the sign."""
    return weights(X, y, completed(y, known) * [1, 1, -1])


@my_theta.mistake
def third_is_the_sum(X: Matrix, y: Vector, known: Vector) -> Vector:
    """Your third multiplier is the sum of the other two, but those are in opposite classes. Write out
    Σλᵢyᵢ = 0 with each label."""
    return weights(X, y, np.append(known, known.sum()))


@my_theta.mistake
def constraint_without_labels(X: Matrix, y: Vector, known: Vector) -> Vector:
    """Your multipliers add up to 0, so one is negative. The constraint has the labels in it."""
    return weights(X, y, np.append(known, -known.sum()))


@my_theta.mistake
def sum_to_one(X: Matrix, y: Vector, known: Vector) -> Vector:
    """Your multipliers add up to 1, but they are not probabilities. The two classes must carry equal weight."""
    return weights(X, y, np.append(known, 1 - known.sum()))


@my_theta.mistake
def my_theta_mean(X: Matrix, y: Vector, known: Vector) -> Vector:
    """The terms are averaged. θ is their sum: nothing is divided by n."""
    return my_theta(X, y, known) / len(X)


@choice
def stopped_early() -> str:
    return "c"


@stopped_early.mistake
def floor_as_ceiling() -> str:
    """W is a floor. Can a line that obeys every rule have an objective below it?"""
    return "a"


@stopped_early.mistake
def halfway() -> str:
    """The two values meet at the optimum, but nothing says that both have equally far to go."""
    return "b"


@stopped_early.mistake
def primal_maximised() -> str:
    """The primal is minimised, and you already hold a line that reaches 5. Can the best line be worse?"""
    return "d"


@choice
def more_features() -> str:
    return "a"


@more_features.mistake
def g_by_features() -> str:
    """Each entry of G takes longer to calculate, but what do its rows and columns stand for?"""
    return "b"


@more_features.mistake
def unknowns_by_features() -> str:
    """θ has one entry for each feature, but θ is the primal's unknown. What does each λ belong to?"""
    return "c"


@more_features.mistake
def all_by_features() -> str:
    """It is the primal that grows with the features. In W, what do the indices i and j run over?"""
    return "d"
