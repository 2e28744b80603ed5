"""The dual of the SVM: one multiplier for each point, and only inner products between them."""

from collections.abc import Callable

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
    # Large features have tiny multipliers, which still count. So does a repeated point.
    y, rows = np.array([1.0, -1, 1]), [0, 1, 0]
    yield y[:, None] * rng.integers(1000, 9000, size=(2, 2))[rows], y, rng.integers(2, 10, size=2)[rows] / 1e7


def points(rng: Rng) -> Cases:
    return ((X,) for X, _, _ in weighted_points(rng))


def weighted_products(rng: Rng) -> Cases:
    yield from ((X @ X.T, y, lam) for X, y, lam in weighted_points(rng))
    # The formula also takes a negative multiplier. The others are equal, and small enough for W to be positive.
    X = rng.choice([-0.5, 0.5], size=(3, 2))
    yield X @ X.T, np.array([1.0, -1, -1]), np.array([4, -1, 4]) * rng.integers(4, 17) / 256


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
        order, scale = rng.permutation(len(y)), rng.integers(64, 256) / 64
        yield np.array(y, dtype=float)[order], scale * np.array(lam)[order], scale * C
    # One multiplier is below zero, and then one is above the cap, in each position in turn.
    for y, lam in [([1, 1, -1], [-0.125, 1, 0.875]), ([1, -1, 1, -1], [2.125, 1, 0.875, 2])]:
        for shift in range(len(y)):
            scale = rng.integers(64, 256) / 64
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
def not_summed(X: Matrix, y: Vector, lam: Vector) -> Matrix:
    """Each row is one term λᵢyᵢxᵢ. They still have to be added into one vector."""
    return (lam * y)[:, None] * X


weights.mistake_table(
    labels_dropped=(lambda X, lam: lam @ X,
        "The labels are missing, so both classes pull θ the same way. A negative point should pull against it."),
    multipliers_dropped=(lambda X, y: y @ X,
        "The multipliers are missing, so every point counts equally. Each should count as much as its λ."),
    mean=(lambda weights, X: weights / len(X), "The terms are averaged. θ is their sum: nothing is divided by n."),
    wrong_axis=(lambda X, y, lam: not_summed(X, y, lam).sum(axis=1),
        "You added along each row, which leaves one number for each point. θ has one for each feature."),
)  # fmt: skip

weights.bug_table(
    summed_to_a_number=(lambda weights: weights.sum(),
        "Everything is added into one number. Add over the points only: `np.sum` needs an `axis`."),
    broadcast_over_features=(lambda X, y, lam: np.sum(lam * y * X, axis=0),
        "A vector of shape (n,) times X lines up with the columns of X. Each λᵢyᵢ should multiply a row."),
    no_transpose=(lambda X, y, lam: X @ (lam * y),
        "The shapes in your matrix product do not pair the points with their multipliers. The sum runs over the n rows "
        "of X, and leaves d numbers."),
    last_term_only=(lambda X, y, lam: lam[-1] * y[-1] * X[-1],
        "Only the last point is left. In a loop, add each term to the total so far."),
)  # fmt: skip


@question(inputs=points, examples=[(X,) for X, _, _ in EXAMPLES])
def inner_products(X: Matrix) -> Matrix:
    return X @ X.T


@inner_products.alternative
def pair_by_pair(X: Matrix) -> list[list[float]]:
    return [[sum(a * b for a, b in zip(x, z, strict=True)) for z in X] for x in X]


@inner_products.alternative
def by_broadcasting(X: Matrix) -> Matrix:
    return (X[:, None, :] * X[None, :, :]).sum(axis=2)


inner_products.mistake_table(
    between_features=(lambda X: X.T @ X,
        "These are inner products between the columns of X, a d × d matrix. The points are its rows."),
    each_with_itself=(lambda X: (X * X).sum(axis=1),
        "Each point is paired only with itself, which gives the diagonal of G. Every pair needs an entry."),
    one_triangle=(lambda X: np.triu(X @ X.T),
        "The entries below the diagonal are still 0. Each pair of points has two entries, (i, j) and (j, i)."),
)  # fmt: skip

inner_products.bug_table(
    no_transpose=(lambda X: X @ X,
        "The shapes in the product fit only when n = d. A matrix product pairs rows on the left with columns on the "
        "right, and here both should be points."),
    elementwise=(lambda X: X * X.T,
        "`*` multiplies entry by entry and adds nothing up. Each entry of G is an inner product."),
    flattened=(lambda X: np.outer(X, X),
        "`np.outer` flattens X, and multiplies single coordinates. G has one entry for each pair of rows."),
)  # fmt: skip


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
def no_half(G: Matrix, y: Vector, lam: Vector) -> float:
    """The double sum counts twice as much as it should. Check the factor in front of it."""
    return lam.sum() - double_sum(G, y, lam)


dual_objective.mistake_table(
    labels_dropped=(lambda G, y, lam: dual_objective(G, abs(y), lam),
        "The labels are missing from the double sum, or each is multiplied by itself. A pair from opposite classes "
        "should enter with the opposite sign."),
    half_on_both=(lambda G, y, lam: no_half(G, y, lam) / 2,
        "The ½ reaches the first sum as well. It belongs to the double sum only."),
    double_sum_added=(lambda G, y, lam: lam.sum() + double_sum(G, y, lam) / 2,
        "The double sum is added, so W would grow for ever and have no maximum. Check the sign between the terms."),
    labels_in_first_sum=(lambda G, y, lam: lam @ y - double_sum(G, y, lam) / 2,
        "The first sum has labels in it. Σλᵢyᵢ belongs to the constraint; look again at the first term of W."),
    first_sum_dropped=(lambda G, y, lam: -double_sum(G, y, lam) / 2,
        "Only the double sum is here. W has another term."),
    first_sum_not_summed=(lambda G, y, lam: lam - double_sum(G, y, lam) / 2,
        "The first term is still a vector. Add the multipliers up."),
    diagonal_skipped=(lambda G, y, lam: dual_objective(G - np.diag(np.diag(G)), y, lam),
        "The terms with i = j are left out. Each point is also paired with itself."),
    each_pair_once=(lambda G, y, lam: dual_objective(np.triu(G), y, lam),
        "Each pair is counted once. The double sum has a term for (i, j) and another for (j, i)."),
    one_factor_only=(lambda G, y, lam: lam.sum() - np.sum(lam * y * G) / 2,
        "Each entry of G is weighted by only one of its two points. It needs λ and y from both."),
    g_taken_for_x=(lambda G, y, lam: dual_objective(G @ G.T, y, lam),
        "G is treated as if it held the points. Its entries are inner products already."),
)  # fmt: skip

dual_objective.bug_table(
    diagonal_only=(lambda G, y, lam: dual_objective(np.diag(np.diag(G)), y, lam),
        "Each point is paired only with itself. The double sum needs two indices that run independently."),
    one_index_twice=(lambda G, lam: lam.sum() - np.sum(lam**2 * G) / 2,
        "The same index is used for both factors, as happens in `lam * lam * y * y * G`. Entry (i, j) of G needs one "
        "factor from point i and one from point j."),
)  # fmt: skip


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
def zero_excluded(y: Vector, lam: Vector, C: float) -> bool:
    """A multiplier of exactly 0 is turned away. It is allowed, and most points end up with one."""
    return lam.min() > 0 and is_allowed(y, lam, C)


@is_allowed.mistake
def cap_excluded(y: Vector, lam: Vector, C: float) -> bool:
    """A multiplier of exactly C is turned away, but it is allowed. Check your comparison."""
    return lam.max() < C and is_allowed(y, lam, C)


is_allowed.mistake_table(
    balance_forgotten=(lambda lam, C: in_range(lam, C),
        "Each multiplier is checked on its own, but the constraint Σλᵢyᵢ = 0, which ties them together, is not."),
    range_forgotten=(lambda y, lam: balanced(y, lam),
        "Multipliers pass as long as the classes balance. Every one of them must also lie between 0 and C."),
    cap_forgotten=(lambda y, lam: is_allowed(y, lam, np.inf),
        "A multiplier above C gets through. The upper limit applies to every one."),
    negatives_allowed=(lambda y, lam, C: lam.max() <= C and balanced(y, lam),
        "A negative multiplier gets through. The lower limit applies to every one."),
    ends_excluded=(lambda y, lam, C: zero_excluded(y, lam, C) and cap_excluded(y, lam, C),
        "Multipliers of exactly 0 and exactly C are turned away. Both ends of the range are allowed."),
    exact_equality=(lambda y, lam, C: in_range(lam, C) and bool(lam @ y == 0),
        "The sum must be exactly 0 to pass, but in floating point even 0.1 + 0.2 − 0.3 is not. Use the tolerance."),
    one_sided=(lambda y, lam, C: in_range(lam, C) and bool(lam @ y <= 1e-9),
        "Any negative sum passes your test. It must be close to zero from either side."),
    labels_dropped=(lambda y, lam, C: is_allowed(abs(y), lam, C),
        "Only multipliers that are all zero pass. Multiply each by its label, add them up, and only then take the size "
        "of the result."),
    either_is_enough=(lambda y, lam, C: in_range(lam, C) or balanced(y, lam),
        "Multipliers pass although they break a constraint. All the constraints must hold at once."),
    one_for_each_point=(lambda y, lam, C: (lam >= 0) & (lam <= C) & balanced(y, lam),
        "This is one answer for each multiplier. Combine them into one answer for them all."),
)  # fmt: skip

is_allowed.bug_table(
    first_multiplier_only=(lambda y, lam, C: in_range(lam[:1], C) and balanced(y, lam),
        "Only the first multiplier is held to its limits. In a loop, you cannot return True until you have seen them "
        "all."),
    last_multiplier_only=(lambda y, lam, C: in_range(lam[-1:], C) and balanced(y, lam),
        "Only the last multiplier is held to its limits. In a loop, a later one must not overwrite an earlier "
        "failure."),
    chained_comparison=(lambda y, lam, C: bool(0 <= lam <= C) and balanced(y, lam),
        "A whole array is used as one True or False. That happens with `if`, with `and`, and in a chain such as `0 <= "
        "lam <= C`. Make each comparison on its own, and reduce it with `np.all`."),
)  # fmt: skip


def nudged_problems(rng: Rng) -> Cases:
    """Rounding decides no comparison: every tie is in exact numbers."""
    for n, d, k in [(3, 2, 1), (4, 1, 8), (6, 3, 12)]:
        X, y = rng.integers(-4, 5, size=(n, d)) / 2, rng.permutation(np.resize([-1.0, 1], n))
        G, nudges = X @ X.T, np.zeros((k, n))
        for nudge in nudges:
            lam, pair = climb(G, y, 0.25, nudges), rng.choice(n, size=2, replace=False)
            nudge[pair] = y[pair] * [1, -1] * rng.integers(1, 5) / 16
            if dual_objective(G, y, lam + nudge) == dual_objective(G, y, lam):
                nudge[:] = 0  # a tiny guard on the diagonal of G could turn this tie into a rise
        yield G, y, 0.25, nudges
    # Two points at distance 1, for which W = 2t − ½t² has its top at t = 2.
    trials: list[tuple[float, list[float]]] = [
        (5.0, [1, 2]),  # a tie
        (5.0, [0.5, 4, 1, 2, -1, 0.25]),  # too far, twice, and then back downhill
        (1.5, [1, 1, 0.5]),  # over the cap, and then onto it
        (5.0, [3, -0.5]),  # past the top, and back
    ]
    for C, steps in trials:
        X = rng.integers(-40, 41) / 4 + np.array([[0.0], [1]])
        yield X @ X.T, rng.permutation([-1.0, 1]), C, np.outer(steps, np.ones(2))
    # The second nudge raises W, but takes a multiplier below 0.
    X = rng.integers(-40, 41) / 4 + np.array([[1.0], [3], [0]])
    yield X @ X.T, np.array([1.0, 1, -1]), 2.0, np.array([[1, 0, 1], [0.25, -0.25, 0]])
    # Each nudge raises W. Two upset the balance, one each way, and the last keeps it but for rounding.
    a = rng.integers(10, 30) / 100
    yield np.eye(2), np.array([1.0, -1]), 2.0, np.round([[a, 0], [0, a], [a, a + 1e-12]], 12)


def keeping(G: Matrix, y: Vector, nudges: Matrix, keep: Callable[[Vector, float, float], bool]) -> Vector:
    """The multipliers, if a nudge is kept when `keep(tried, its W, the present W)`."""
    lam = np.zeros(len(y))
    for nudge in nudges:
        if keep(lam + nudge, dual_objective(G, y, lam + nudge), dual_objective(G, y, lam)):
            lam = lam + nudge
    return lam


@question(
    inputs=nudged_problems,
    examples=[(np.eye(2), np.array([1.0, -1]), 2.0, np.array([[0.5, 0.5], [0.25, 0], [1.25, 1.25], [0.25, 0.25]]))],
    uses=[dual_objective, is_allowed],
)
def climb(G: Matrix, y: Vector, C: float, nudges: Matrix) -> Vector:
    return keeping(G, y, nudges, lambda tried, new, old: is_allowed(y, tried, C) and new > old)


@climb.alternative
def with_lists(G: Matrix, y: Vector, C: float, nudges: Matrix) -> list[float]:
    lam, best = [0.0] * len(y), 0.0
    for row in nudges:
        tried = [lam[i] + row[i] for i in range(len(y))]
        value = with_two_loops(G, y, np.array(tried))
        if value > best and one_by_one(y, np.array(tried), C):
            lam, best = tried, value
    return lam


@climb.alternative
def by_undoing(G: Matrix, y: Vector, C: float, nudges: Matrix) -> Vector:
    lam = np.zeros_like(y)
    for nudge in nudges:
        before = dual_objective(G, y, lam)
        lam += nudge
        if not is_allowed(y, lam, C) or dual_objective(G, y, lam) <= before + 1e-12:
            lam -= nudge
    return lam


climb.mistake_table(
    constraints_forgotten=(lambda G, y, nudges: keeping(G, y, nudges, lambda _, new, old: new > old),
        "A nudge is kept whenever W rises, even if it breaks a constraint."),
    objective_forgotten=(lambda G, y, C, nudges: keeping(G, y, nudges, lambda tried, *_: is_allowed(y, tried, C)),
        "Every allowed nudge is kept, even if W falls."),
    ties_kept=(lambda G, y, C, nudges: keeping(G, y, nudges, lambda t, new, old: is_allowed(y, t, C) and new >= old),
        "A nudge that leaves W as it was is kept. Check your comparison."),
    downhill=(lambda G, y, C, nudges: keeping(G, y, nudges, lambda t, new, old: is_allowed(y, t, C) and new < old),
        "You keep the nudges that lower W. The dual looks for the highest floor."),
    best_not_updated=(lambda G, y, C, nudges: keeping(G, y, nudges, lambda t, new, _: is_allowed(y, t, C) and new > 0),
        "Each nudge is compared with W at the start. When you keep one, the value to beat changes too."),
    never_undone=(lambda nudges: nudges.sum(axis=0),
        "Every nudge stays, kept or not. `+=` changes an array in place, under all of its names."),
    first_nudge_only=(lambda G, y, C, nudges: climb(G, y, C, nudges[:1]),
        "Only the first nudge is tried. Is your `return` inside the loop?"),
)  # fmt: skip


@by_hand(decimals=3, on=TWO, by_entry=True)
def best_lam(X: Matrix, y: Vector) -> Vector:
    """With both multipliers equal to t, W = 2t − ½t² yᵀGy."""
    return np.full(2, 2 / (y @ inner_products(X) @ y))


@by_hand(decimals=3, on=TWO, uses=[best_lam], by_entry=True)
def best_theta(X: Matrix, y: Vector) -> Vector:
    return weights(X, y, best_lam(X, y))


@by_hand(decimals=3, on=TWO, uses=[best_theta], by_entry=True)
def best_values(X: Matrix, y: Vector) -> list[float]:
    theta = best_theta(X, y)
    return [dual_objective(inner_products(X), y, best_lam(X, y)), theta @ theta / 2]


best_lam.mistake_table(
    no_half=(lambda best_lam: best_lam / 2,
        "A factor of 2 is lost. Check the ½ in front of the double sum, and that the first sum has both multipliers."),
    cross_terms_dropped=(lambda best_lam: 2 * best_lam,
        "Check that your double sum has all four terms, and that you set the derivative of W to zero, not W itself."),
    far_too_large=(lambda: np.ones(2),
        "These are far too large: W is negative there. Write out all four entries of G, each a sum over both features, "
        "and give each its term in the double sum."),
    one_cross_term=(lambda: np.full(2, 1 / 3),
        "The pair of different points is counted once. The double sum has a term for (1, 2) and another for (2, 1)."),
    labels_dropped=(lambda: np.zeros(2),
        "Zero multipliers are allowed, but W can go higher. If your double sum vanished, check its signs: both y₁y₂ "
        "and G₁₂ have one. Check too that the constraint has the labels in it."),
    label_included=(lambda best_lam, y: best_lam * y,
        "A multiplier is never negative. The sign of a point's pull comes from its label, which is kept apart."),
    balance_forgotten=([0.5, 0], "All the weight is on one class. The multipliers must also obey Σλᵢyᵢ = 0."),
    copied_from_the_example=([0.4, 0.4],
        "These are the worked example's multipliers. The new points have other inner products: start from G."),
)  # fmt: skip


best_theta.mistake_table(
    labels_dropped=(lambda X, y: best_lam(X, y) @ X,
        "The two points cancel, as they do when the labels are left out. The second has a negative label as well as "
        "negative coordinates."),
    one_point_only=(lambda best_theta: best_theta / 2,
        "The direction is right, but θ is too short. Add the terms of both points, without averaging. If you did, "
        "check your multipliers."),
    multipliers_too_large=(lambda best_theta: 2 * best_theta,
        "The direction is right, but θ is too long: both points would be beyond the margin. Check your multipliers."),
    multipliers_dropped=(lambda X, y: y @ X,
        "The multipliers are missing, so every point counts in full. Each should count as much as its λ."),
)  # fmt: skip


best_values.mistake_table(
    dual_without_half=([0, 0.25], "The two should agree. In your W, the double sum counts twice as much as it should."),
    primal_without_half=([0.25, 0.5],
        "The two should agree. In your primal objective, check the factor in front of ‖θ‖²."),
    no_half=([0, 0.5],
        "The two should agree. Each objective has a factor in front of its quadratic term, and both are missing."),
    labels_dropped=([0.5, 0.25],
        "The two should agree. Your double sum came to zero, as it does when the labels are left out."),
    double_sum_added=([0.75, 0.25], "The two should agree. Check the sign between the two terms of W."),
    norm_not_squared=([0.25, 0.5**0.5 / 2],
        "The two should agree. Your primal objective uses the length of θ: look again at its exponent."),
    both_too_large=([0.5, 0.5],
        "They agree, but both are too large. Check the ½ in the primal, and work out W separately, from all four terms "
        "of its double sum."),
    from_large_multipliers=([0, 1],
        "These values come from multipliers that are too large. The gap between them shows that you are not at the "
        "optimum: go back to the multipliers."),
)  # fmt: skip


def completed(y: Vector, known: Vector) -> Vector:
    """The known multipliers, and a last one that balances the classes."""
    return np.append(known, -y[-1] * (known @ y[:-1]))


@by_hand(decimals=2, own="my_numbers", by_entry=True)
def my_theta(X: Matrix, y: Vector, known: Vector) -> Vector:
    return weights(X, y, completed(y, known))


my_theta.mistake_table(
    labels_dropped=(lambda X, y, known: completed(y, known) @ X,
        "The labels are missing, so both classes pull θ the same way. A negative point should pull against it."),
    balance_forgotten=(lambda X, y, known: weights(X, y, np.append(known, 0)),
        "The third point is left out. Its multiplier is not 0: find it from Σλᵢyᵢ = 0."),
    third_negative=(lambda X, y, known: weights(X, y, completed(y, known) * [1, 1, -1]),
        "The third point pulls the wrong way. Its multiplier cannot be negative, and its label gives the sign."),
    third_is_the_sum=(lambda X, y, known: weights(X, y, np.append(known, known.sum())),
        "Your third multiplier is the sum of the other two, but those are in opposite classes. Write out Σλᵢyᵢ = 0 "
        "with each label."),
    constraint_without_labels=(lambda X, y, known: weights(X, y, np.append(known, -known.sum())),
        "Your multipliers add up to 0, so one is negative. The constraint has the labels in it."),
    sum_to_one=(lambda X, y, known: weights(X, y, np.append(known, 1 - known.sum())),
        "Your multipliers add up to 1, but they are not probabilities. The two classes must carry equal weight."),
    mean=(lambda my_theta, X: my_theta / len(X), "The terms are averaged. θ is their sum: nothing is divided by n."),
)  # fmt: skip


@choice
def stopped_early() -> str:
    return "c"


stopped_early.mistake_table(
    floor_as_ceiling=("a", "W is a floor. Can a line that obeys every rule have an objective below it?"),
    halfway=("b", "The two values meet at the optimum, but nothing says that both have equally far to go."),
    primal_maximised=("d",
        "The primal is minimised, and you already hold a line that reaches 5. Can the best line be worse?"),
)  # fmt: skip


@choice
def more_features() -> str:
    return "a"


more_features.mistake_table(
    g_by_features=("b", "Each entry of G takes longer to calculate, but what do its rows and columns stand for?"),
    unknowns_by_features=("c",
        "θ has one entry for each feature, but θ is the primal's unknown. What does each λ belong to?"),
    all_by_features=("d", "It is the primal that grows with the features. In W, what do the indices i and j run over?"),
)  # fmt: skip


@by_hand(decimals=2, on=(np.array([0.2, 0, 0.12, 0.32, 0]),))
def hidden_width(lam: Vector) -> float:
    """At the optimum, W = Σλ − ½‖θ‖² equals ½‖θ‖², and so ‖θ‖² = Σλ."""
    return 2 / np.sqrt(lam.sum())


hidden_width.mistake_table(
    no_root=(lambda lam: 2 / lam.sum(), "You divided by ‖θ‖². The width needs the length of θ."),
    half_width=(lambda hidden_width: hidden_width / 2,
        "This is the distance from the boundary to one edge. The width runs from edge to edge."),
    w_is_the_first_sum=(lambda lam: 2 / np.sqrt(2 * lam.sum()),
        "Your ‖θ‖² is twice too large, as it is when W loses its double sum. What is that sum, in terms of θ?"),
    half_lost=(lambda lam: 2 / np.sqrt(lam.sum() / 2),
        "Your ‖θ‖² is half of what it should be. Check each ½, and that you count the multipliers of both classes."),
    lam_for_theta=(lambda lam: 2 / np.linalg.norm(lam),
        "You took the length of λ for the length of θ. What do you know of the two objectives at the optimum?"),
    norm_only=(lambda hidden_width: 2 / hidden_width, "This is ‖θ‖. One step is left."),
)  # fmt: skip
