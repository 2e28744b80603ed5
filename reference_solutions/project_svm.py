"""A project: a kernel SVM for the Wisconsin breast cancer data, from the split to the report."""

import numpy as np

from mlbank.exercise import Case, Cases, Matrix, Rng, Vector, by_hand, no_loops, question, withheld, without

from .shared.scaling import standardise

NUMPY_ONLY = without("sklearn", "scipy")
DATA = np.loadtxt("wdbc.csv", delimiter=",", skiprows=1)


def share_of_areas(sizes: Vector) -> float:
    return float(sizes[[3, 23]].sum() / sizes.sum())


@by_hand(on=(DATA[:, :-1],), decimals=3)
def area_share(X: Matrix) -> float:
    return share_of_areas(X.var(axis=0))


area_share.mistake_table(
    not_squared=(lambda X: share_of_areas(X.std(axis=0)),
        "The columns add up in the squared distance, not in the distance."),
    from_zero=(lambda X: share_of_areas(np.sum(X**2, axis=0)),
        "You measure each row from zero, not from the other rows."),
)  # fmt: skip


def signs(rng: Rng, positive: int, negative: int) -> Vector:
    return rng.permutation(np.repeat([1.0, -1.0], [positive, negative]))


def labellings(rng: Rng) -> Cases:
    # Shuffled, with a remainder in each class; sorted; alternating; and with a class that cannot fill the folds.
    for k in (3, 5):
        yield signs(rng, k * int(rng.integers(1, 3)) + 1, 3 * k + int(rng.integers(1, k))), k
    yield np.repeat([1.0, -1.0], rng.integers(6, 20, size=2)), 4
    yield np.resize([-1.0, 1.0], rng.integers(6, 40)), 2
    yield signs(rng, int(rng.integers(6, 9)), 2), 6


@question(inputs=labellings, examples=[(np.array([1.0, -1, -1, 1, -1, -1, 1]), 3)])
def stratified_folds(y: Vector, k: int) -> Vector:
    fold = np.zeros(len(y))
    fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % k
    return fold


@stratified_folds.requires
def not_a_fold(fold: Vector, y: Vector, k: int) -> bool:
    """Some entry is not a whole number from 0 to k − 1."""
    return bool(np.isin(fold, np.arange(k)).all())


@stratified_folds.requires
def uneven_class(fold: Vector, y: Vector, k: int) -> bool:
    """One fold has at least two more rows of some class than another fold has."""
    return all(np.ptp(np.bincount(fold[y == label].astype(int), minlength=k)) <= 1 for label in (1, -1))


@stratified_folds.requires
def uneven_sizes(fold: Vector, y: Vector, k: int) -> bool:
    """Each class is spread evenly, but the folds' sizes differ by more than one. Where do the leftovers go?"""
    return bool(np.ptp(np.bincount(fold.astype(int), minlength=k)) <= 1)


@stratified_folds.alternative
def like_cards(y: Vector, k: int) -> list[int]:
    fold, turn = [0] * len(y), 0
    for label in (1, -1):
        for i in range(len(y)):
            if y[i] == label:
                fold[i] = turn
                turn = (turn + 1) % k
    return fold


@stratified_folds.alternative
def blocks_from_both_ends(y: Vector, k: int) -> Vector:
    fold = np.empty(len(y), dtype=int)
    for label, numbers in [(1, range(k)), (-1, range(k)[::-1])]:
        for number, rows in zip(numbers, np.array_split(np.flatnonzero(y == label), k), strict=True):
            fold[rows] = number
    return fold


stratified_folds.mistake_table(
    blocks=(lambda y, k: np.arange(len(y)) * k // len(y),
        "Your folds are blocks of rows, whatever their labels. What happens if the rows are sorted by class?"),
    labels_ignored=(lambda y, k: np.arange(len(y)) % k,
        "The rows are dealt out with no look at their labels, so one fold may get most of a class."),
    dealt_afresh=(lambda y, k: (np.where(y > 0, np.cumsum(y > 0), np.cumsum(y < 0)) - 1) % k,
        "The leftovers of both classes land in the same folds, which grow too large."),
)  # fmt: skip


def two_sets(rng: Rng) -> Cases:
    for n, m, d in [(3, 2, 2), (1, 4, 3), (3, 3, 1), (2, 1, 6)]:
        A, B = rng.normal(size=(n, d)).round(2), rng.normal(size=(m, d)).round(2)
        yield A, B, round(rng.uniform(0.2, 0.8) / d, 3)
    yield A, A.copy(), round(rng.uniform(0.05, 0.2), 3)
    # The distances are huge and γ is tiny, and a row occurs twice.
    far = 100.0 * rng.permutation(9)[:6].reshape(3, 2)
    yield far[[0, 1, 0]], far[1:], rng.integers(2, 9) / 1e6


def squared_distances(A: Matrix, B: Matrix) -> Matrix:
    return np.maximum(0, np.sum(A**2, axis=1)[:, None] - 2 * A @ B.T + np.sum(B**2, axis=1))


@question(
    inputs=two_sets,
    examples=[(np.array([[0.0, 0], [1, 2]]), np.array([[1.0, 0], [1, 2], [3, 1]]), 0.25)],
    rules=[no_loops(at_most=1)],
)
def rbf_matrix(A: Matrix, B: Matrix, gamma: float) -> Matrix:
    return np.exp(-gamma * squared_distances(A, B))


@rbf_matrix.alternative
def row_by_row(A: Matrix, B: Matrix, gamma: float) -> Matrix:
    K = np.zeros((len(A), len(B)))
    for i in range(len(A)):
        K[i] = np.exp(-gamma * np.linalg.norm(B - A[i], axis=1) ** 2)
    return K


@rbf_matrix.alternative
def product_over_features(A: Matrix, B: Matrix, gamma: float) -> Matrix:
    return np.prod(np.exp(-gamma * np.square(A[:, None] - B)), axis=2)


rbf_matrix.mistake_table(
    not_squared=(lambda A, B, gamma: np.exp(-gamma * np.sqrt(squared_distances(A, B))),
        "Your kernel fades too slowly with distance. Look at the power of the norm."),
    gamma_as_width=(lambda A, B, gamma: rbf_matrix(A, B, 1 / (2 * gamma**2)),
        "You treat γ as a width. Here a larger γ makes the kernel fade sooner."),
    mean_of_features=(lambda A, B, gamma: rbf_matrix(A, B, gamma / A.shape[1]),
        "This is right for one feature only. How do the features combine into a distance?"),
)  # fmt: skip


def worst_pairs(K: Matrix, y: Vector, C: float, tol: float = 1e-3, steps: int = 5000) -> Vector:
    """SMO on the signed multipliers yλ, each of which lies between `high` − C and `high`."""
    signed, E, high = np.zeros(len(y)), -y, C * (y > 0)
    top, bottom = high - 1e-12, high - C + 1e-12
    for _ in range(steps):
        i, j = np.where(signed < top, E, np.inf).argmin(), np.where(signed > bottom, E, -np.inf).argmax()
        if not E[j] - E[i] > tol:
            break
        bend = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-15)
        t = min((E[j] - E[i]) / bend, high[i] - signed[i], signed[j] - high[j] + C)
        signed[i] += t
        signed[j] -= t
        E = E + t * (K[i] - K[j])
    return np.clip(signed * y, 0, C)


def with_optimum(K: Matrix, y: Vector, C: float) -> Case:
    lam = worst_pairs(K, y, C, 1e-5)
    return K, y, C, withheld(float(lam.sum() - (lam * y) @ K @ (lam * y) / 2))


def duals(rng: Rng) -> Cases:
    # The second has a twin with the other label. In the third, C is so small that every multiplier is capped.
    for n, C, twin in [(2, 9.0, False), (5, 2.0, True), (4, 0.02, False), (7, 0.6, False)]:
        X, y = rng.integers(-2, 3, size=(n, 2)), signs(rng, n // 2, n - n // 2)
        K = X @ X.T / 16 + np.diag(rng.integers(6, 13, size=n) / 8) + 0.5
        if twin:
            again = [*range(n), 0]
            K, y = K[np.ix_(again, again)], np.append(y, -y[0])
        yield with_optimum(K, y, round(C * rng.uniform(0.8, 1.2), 4))
    # Points of both classes lie far beyond the margin, so their multipliers must end at zero.
    x = np.array([1, 3, 5, -4, -2.5, -1]) + rng.integers(3, 7, size=6) / 4
    yield with_optimum(np.outer(x, x) + np.eye(6) / 2, np.repeat([1.0, -1], 3), round(rng.uniform(2, 4), 2))
    # Two points are much alike, so steps that are too long jump to and fro between the bounds.
    yield with_optimum(np.ones((2, 2)) + np.eye(2) / 4, np.array([1.0, -1]), float(rng.integers(12, 40)))
    # This is as large as the last question's kernel matrix. It is a band, which takes little room in the notebook.
    # Its diagonal is weak, so that SMO needs several hundred steps, as it does on the real data.
    apart = abs(np.subtract.outer(np.arange(120), np.arange(120)))
    K = np.maximum(0, 1 - apart / 4) + np.eye(120) / 16 + 0.125
    yield with_optimum(K, np.repeat(signs(rng, 24, 36), 2), round(rng.uniform(4, 5), 2))


@question(
    inputs=duals,
    examples=[with_optimum(np.array([[4.0, 2, 0], [2, 2, 1], [0, 1, 3]]), np.array([1.0, -1, 1]), 1.5)],
    rules=[NUMPY_ONLY],
)
def solve_dual(K: Matrix, y: Vector, C: float) -> Vector:
    return worst_pairs(K, y, C)


@solve_dual.requires
def out_of_bounds(lam: Vector, K: Matrix, y: Vector, C: float, optimum: float) -> bool:
    """A multiplier lies outside [0, C]. Is every step clipped?"""
    return bool(lam.min() >= -1e-6 and lam.max() <= C + 1e-6)


@solve_dual.requires
def unbalanced(lam: Vector, K: Matrix, y: Vector, C: float, optimum: float) -> bool:
    """Σλᵢyᵢ is not zero. Does every step keep it so?"""
    return bool(abs(lam @ y) <= 1e-6)


@solve_dual.requires
def not_optimal(lam: Vector, K: Matrix, y: Vector, C: float, optimum: float) -> bool:
    """The multipliers are allowed, but W is more than 0.01% below its maximum. Does the loop stop too soon, or use
    old errors?"""
    return bool(lam.sum() - (lam * y) @ K @ (lam * y) / 2 >= 0.9999 * optimum)


@solve_dual.alternative
def each_with_its_best_partner(K: Matrix, y: Vector, C: float) -> list[float]:
    lam, E = np.zeros(len(y)), -y
    for _ in range(1000):
        moved = False
        for i in range(len(y)):
            j = np.where(np.where(y > 0, lam, C - lam) > 1e-9, E, -np.inf).argmax()
            room = min(C - lam[i] if y[i] > 0 else lam[i], lam[j] if y[j] > 0 else C - lam[j])
            if room > 1e-9 and E[j] - E[i] > 1e-3:
                t = min(room, (E[j] - E[i]) / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12))
                lam[i] += t * y[i]
                lam[j] -= t * y[j]
                E, moved = E + t * K[i] - t * K[j], True
        if not moved:
            break
    return list(lam)


@solve_dual.alternative
def projected_ascent(K: Matrix, y: Vector, C: float) -> Vector:
    centred = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
    rate, lam = 1 / max(abs(centred).sum(axis=1).max(), 1e-9), np.zeros(len(y))
    for _ in range(20_000):
        free = lam + rate * (1 - y * (centred @ (lam * y)))
        # The nearest allowed point is free + shift·y, clipped. Its balance is piecewise linear in the shift.
        ends = np.append(y * (C * (y < 0) - free), y * (C * (y > 0) - free))
        order = ends.argsort()
        slopes = np.cumsum(np.where(order < len(y), 1, -1))[:-1]
        balance = np.append(0, np.cumsum(slopes * np.diff(ends[order]))) - C * np.sum(y < 0)
        lam, before = np.clip(free + np.interp(0, balance, ends[order]) * y, 0, C), lam
        if abs(lam - before).max() < 1e-3 * rate:
            break
    return lam


solve_dual.mistake_table(
    signed=(lambda solve_dual, y: solve_dual * y,
        "The multipliers of the negative points are negative. Return λ, not yλ."),
    cap_too_late=(lambda K, y, C: np.minimum(worst_pairs(K, y, 50 * C), C),
        "The multipliers are cut off at C only at the end, which upsets the balance and the optimum."),
    too_few_steps=(lambda K, y, C: worst_pairs(K, y, C, steps=50),
        "Your solver stops before a larger problem is solved. How many multipliers does one step move?"),
)  # fmt: skip


def optima(rng: Rng) -> Cases:
    """Each row of `counts` has the numbers of positive and of negative points: at zero, free, and capped."""
    kinds = [
        [(3, 1), (1, 1), (0, 0)], [(1, 4), (2, 2), (2, 2)], [(4, 1), (0, 0), (2, 2)], [(1, 3), (0, 0), (1, 1)],
        [(0, 0), (0, 0), (1, 1)], [(0, 2), (2, 0), (0, 1)], [(2, 0), (0, 2), (1, 0)],
    ]  # fmt: skip
    for turn, counts in enumerate(kinds):
        C, theta0 = rng.integers(3, 20) / 2, (-1) ** turn * rng.integers(16, 32) / 8
        y, kind = np.repeat([1.0, -1] * 3, np.ravel(counts)), np.repeat([0, 1, 2], np.sum(counts, axis=1))
        # Only one class is far from the margin, so that an average over the wrong points is far out.
        gap = np.where(y == (-1) ** (turn // 2), rng.integers(24, 40, len(y)), rng.integers(1, 4, len(y))) / 8
        votes = y * (1 + (1 - kind) * gap) - theta0
        # In the last two, the one capped point comes last, and then first.
        order = rng.permutation(len(y)) if turn < 5 else np.arange(len(y))[:: 1 if turn == 5 else -1]
        yield with_least_slack(votes[order], y[order], C * kind[order] / 2, C)


def with_least_slack(votes: Vector, y: Vector, lam: Vector, C: float) -> Case:
    return votes, y, lam, C, withheld(float(np.maximum(0, 1 - y * (votes + best_intercepts(votes, y)[0])).sum()))


def best_intercepts(votes: Vector, y: Vector) -> Vector:
    """The ends of the range of θ₀ with the least total slack, whose slope starts at −P and gains 1 at each kink."""
    P = np.count_nonzero(y > 0)
    return np.sort(y - votes)[P - 1 : P + 1]


@question(
    inputs=optima,
    examples=[with_least_slack(np.array([3.0, 1.5, -0.5]), np.array([1.0, 1, -1]), np.array([0, 0.5, 0.5]), 2.0)],
)
def intercept(votes: Vector, y: Vector, lam: Vector, C: float) -> float:
    return float(best_intercepts(votes, y).mean())


@intercept.requires
def needless_slack(theta0: float, votes: Vector, y: Vector, lam: Vector, C: float, least: float) -> bool:
    """Another θ₀ gives less total slack. Plot the total slack against θ₀ for a small case."""
    return bool(np.maximum(0, 1 - y * (votes + theta0)).sum() <= least + 0.01)


@intercept.alternative
def every_kink(votes: Vector, y: Vector, lam: Vector, C: float) -> float:
    best, least = 0.0, np.inf
    for candidate in y - votes:
        total = 0.0
        for vote, label in zip(votes, y, strict=True):
            total += max(0, 1 - label * (vote + candidate))
        if total < least:
            best, least = candidate, total
    return best


@intercept.alternative
def by_the_conditions(votes: Vector, y: Vector, lam: Vector, C: float) -> float:
    free = (lam > 1e-8) & (lam < C - 1e-8)
    return float(np.mean((y - votes)[free]) if free.any() else np.min((y - votes)[(y > 0) == (lam > C / 2)]))


intercept.mistake_table(
    sign=(lambda intercept: -intercept, "θ₀ has the wrong sign. What is the score of a point on the margin's edge?"),
    all_points=(lambda votes, y: np.mean(y - votes),
        "You average over all the points, but most of them do not lie on the margin's edge."),
    all_support_vectors=(lambda votes, y, lam: np.mean((y - votes)[lam > 0]),
        "You average over all the support vectors. Must one whose multiplier is C lie on the margin's edge?"),
    none_free=(lambda intercept, lam, C: intercept if np.any((lam > 0) & (lam < C)) else np.nan,
        "When every multiplier is on a bound, you average over no points at all."),
)  # fmt: skip


def exact_range(X: Matrix, y: Vector, X_new: Matrix, C: float, gamma: float) -> Matrix:
    """The lowest and the highest decision value that an exact solution may give each new row, in shape (m, 2)."""
    Z = standardise(X, X)
    K = rbf_matrix(Z, Z, gamma)
    signed = y * worst_pairs(K, y, C, 1e-5)
    return (rbf_matrix(standardise(X, X_new), Z, gamma) @ signed)[:, None] + best_intercepts(K @ signed, y)


def patients(rng: Rng, y: Vector, d: int) -> Matrix:
    unit = 10.0 ** rng.permutation(np.resize([2, 0, 1], d))
    return unit * (rng.normal(size=(len(y), d)) + y[:, None] / 2 + rng.integers(3, 9, size=d)).round(2)


def in_a_row(rng: Rng) -> tuple[Matrix, Vector]:
    """With a wide kernel, the outer rows lie beyond the margin. The row nearest the boundary occurs twice."""
    x = np.array([0.0, 2, 3, 5, 5, 6, 7, 9, 10]) * rng.integers(2, 9) + rng.integers(50)
    return x[:, None], np.repeat([1.0, -1], [5, 4]) * rng.choice([1, -1])


def with_range(X: Matrix, y: Vector, X_new: Matrix, C: float, gamma: float) -> Case:
    return X, y, X_new, C, gamma, withheld(exact_range(X, y, X_new, C, gamma).round(4))


def trainings(rng: Rng) -> Cases:
    # W is at most 2C times the size of the smaller class, and so at most 10. A solver that is within 0.01% of it then
    # moves a decision value by at most 2·√(2·0.001) < 0.09, and the intercept's own tolerance adds 0.01.
    for positive, negative, m, d, C in [(3, 5, 4, 2, 1.6), (4, 1, 1, 3, 5), (5, 3, 5, 1, 0.4), (2, 4, 4, 2, 2.5)]:
        y = signs(rng, positive, negative)
        X = patients(rng, y, d)
        near = X[np.argsort(y * (negative - positive))[::-1][:m]]  # The smaller class comes first.
        X_new = (near + X.std(axis=0) * rng.normal(scale=0.2, size=(m, d))).round(2)
        yield with_range(X, y, X_new, round(C * rng.uniform(0.9, 1), 2), round(rng.uniform(0.5, 0.8) / d, 2))
    yield with_range(X, -y, X[::-1].copy(), round(rng.uniform(2.2, 2.5), 2), round(rng.uniform(2, 3), 2))
    X, y = in_a_row(rng)
    yield with_range(X, y, X[[0, 1, 4, 7]], 1.25, round(rng.uniform(0.19, 0.21), 3))


SIX = np.array([[1.0, 200], [2, 100], [2, 400], [4, 300], [5, 600], [3, 500]]), np.array([-1.0, -1, -1, 1, 1, 1])


def machine(Z: Matrix, y: Vector, Z_new: Matrix, C: float, gamma: float) -> tuple[Matrix, Vector, float]:
    """On rows that are already scaled: the new rows' kernel values, the multipliers and θ₀."""
    K = rbf_matrix(Z, Z, gamma)
    lam = solve_dual(K, y, C)
    return rbf_matrix(Z_new, Z, gamma), lam, intercept(K @ (lam * y), y, lam, C)


def decided(Z: Matrix, y: Vector, Z_new: Matrix, C: float, gamma: float) -> Vector:
    K_new, lam, theta0 = machine(Z, y, Z_new, C, gamma)
    return K_new @ (lam * y) + theta0


@question(
    inputs=trainings,
    examples=[with_range(*SIX, np.array([[1.0, 300], [4, 500]]), 1.5, 0.5)],
    uses=[standardise, rbf_matrix, solve_dual, intercept],
    tolerance=0.005,  # Only for telling the mistakes, which come through the student's own solver.
    rules=[NUMPY_ONLY],
)
def svm_values(X: Matrix, y: Vector, X_new: Matrix, C: float, gamma: float) -> Vector:
    return decided(standardise(X, X), y, standardise(X, X_new), C, gamma)


def near_the_exact_values(values: Vector, *case: Matrix) -> bool:
    """A decision value is more than 0.1 from that of an exact solution. Which rows set the scale, which train the
    machine, and which does it judge?"""
    return bool(np.all((values >= case[-1][:, 0] - 0.1) & (values <= case[-1][:, 1] + 0.1)))


svm_values.requires(near_the_exact_values)


@svm_values.alternative
def vote_by_vote(X: Matrix, y: Vector, X_new: Matrix, C: float, gamma: float) -> list[float]:
    Z = standardise(X, X.copy())
    K = rbf_matrix(Z, Z, gamma)
    lam = each_with_its_best_partner(K, y, C)
    theta0, values = every_kink(K @ (y * lam), y, np.array(lam), C), []
    for z in standardise(X, X_new):
        total = theta0
        for i in range(len(y)):
            total += lam[i] * y[i] * np.exp(-gamma * np.sum((Z[i] - z) ** 2))
        values.append(total)
    return values


@svm_values.alternative
def from_one_table(X: Matrix, y: Vector, X_new: Matrix, C: float, gamma: float) -> Vector:
    n, Z = len(y), standardise(X, np.vstack([X, X_new]))
    K = rbf_matrix(Z[:n], Z, gamma)
    lam = solve_dual(K[:, :n], y, C)
    votes = np.einsum("i,i,ij->j", lam, y, K)
    return votes[n:] + by_the_conditions(votes[:n], y, lam, C)


svm_values.mistake_table(
    not_scaled=(lambda X, y, X_new, C, gamma: decided(X, y, X_new, C, gamma),
        "The distances are taken in the columns' own units, so the largest unit decides everything."),
    new_rows_not_scaled=(lambda X, y, X_new, C, gamma: decided(standardise(X, X), y, X_new, C, gamma),
        "The new rows are not on the scale of the training rows. Is `X` still unscaled when you scale them?"),
    scaled_apart=(lambda X, y, X_new, C, gamma: decided(standardise(X, X), y, standardise(X_new, X_new), C, gamma),
        "The new rows are scaled by their own mean and spread, so a row's value depends on the other new rows."),
    no_intercept=(lambda svm_values, X, y, C, gamma: svm_values - machine(standardise(X, X), y, X, C, gamma)[2],
        "All the values of one machine are out by the same amount. What is added to the votes?"),
    labels=(lambda svm_values: np.where(svm_values >= 0, 1.0, -1.0),
        "These are predicted labels. The later steps need to know how far each row is from the boundary."),
)  # fmt: skip


def with_ranges(X: Matrix, y: Vector, fold: Vector, C: float, gamma: float) -> Case:
    ends = np.zeros((len(y), 2))
    for held in fold == np.unique(fold)[:, None]:
        ends[held] = exact_range(X[~held], y[~held], X[held], C, gamma)
    return X, y, fold, C, gamma, withheld(ends.round(4))


def foldings(rng: Rng) -> Cases:
    # As above, W is at most 10 in every turn.
    for positive, negative, k, first, d, C in [(3, 6, 3, 0, 2, 2.5), (5, 4, 2, 1, 1, 2.5), (6, 4, 4, 1, 2, 0.5)]:
        y = signs(rng, positive, negative)
        X, fold = patients(rng, y, d), stratified_folds(y, k) + first
        yield with_ranges(X, y, fold, round(C * rng.uniform(0.9, 1), 2), round(rng.uniform(0.6, 0.9) / d, 2))
    yield with_ranges(*in_a_row(rng), np.arange(9.0) % 3, 1.6, round(rng.uniform(0.3, 0.4), 2))


@question(
    inputs=foldings,
    examples=[with_ranges(*SIX, np.array([0.0, 1, 2, 2, 0, 1]), 2.0, 0.5)],
    uses=[svm_values],
    tolerance=0.005,
)
def held_out_values(X: Matrix, y: Vector, fold: Vector, C: float, gamma: float) -> Vector:
    values = np.zeros(len(y))
    for held in fold == np.unique(fold)[:, None]:
        values[held] = svm_values(X[~held], y[~held], X[held], C, gamma)
    return values


held_out_values.requires(near_the_exact_values)


@held_out_values.alternative
def with_lists(X: Matrix, y: Vector, fold: Vector, C: float, gamma: float) -> list[float]:
    values = [0.0] * len(y)
    for number in set(fold):
        train = [i for i in range(len(y)) if fold[i] != number]
        held = [i for i in range(len(y)) if fold[i] == number]
        for i, value in zip(held, svm_values(X[train], y[train], X[held], C, gamma), strict=True):
            values[i] = value
    return values


@held_out_values.alternative
def picked_from_all(X: Matrix, y: Vector, fold: Vector, C: float, gamma: float) -> Vector:
    numbers, turn = np.unique(fold, return_inverse=True)
    table = np.array([svm_values(X[fold != j], y[fold != j], X, C, gamma) for j in numbers])
    return table[turn, np.arange(len(y))]


held_out_values.mistake_table(
    not_held_out=(lambda X, y, C, gamma: svm_values(X, y, X, C, gamma),
        "Each row is judged by a machine that was trained on it."),
    in_fold_order=(lambda held_out_values, fold: held_out_values[np.argsort(fold, kind="stable")],
        "The values come fold after fold, so they no longer line up with the labels."),
    last_fold_missed=(lambda held_out_values, fold: held_out_values * (fold < fold.max()),
        "The rows of the last fold never get a value. Which fold numbers occur?"),
)  # fmt: skip


def grid_of(rng: Rng, errors: Matrix, n: int) -> Case:
    """Values with these counts of errors, for settings that increase along both axes and are then shuffled."""
    y, (a, b) = signs(rng, n // 2, n - n // 2), errors.shape
    wrong = rng.permuted(np.arange(n) < errors[:, :, None], axis=2)
    values = np.where(wrong, -y, y) * rng.integers(1, 9, size=wrong.shape) / 4
    values[0] = np.minimum(values[0], 0)  # A value of zero predicts +1.
    rows, columns = np.roll(np.arange(a), rng.integers(1, max(a, 2))), np.arange(b)[:: rng.choice([1, -1])]
    Cs, gammas = rng.integers(2, 9) * 10.0 ** np.arange(a), 2.0 ** np.arange(b) / 2 ** rng.integers(6, 9)
    return values[rows][:, columns], y, Cs[rows], gammas[columns]


def grids(rng: Rng) -> Cases:
    # One winner; ties that the smallest C and the smallest γ settle differently; two settings that are always wrong.
    for errors, n in [([[4, 3, 2], [3, 5, 1]], 5), ([[3, 1, 1], [1, 2, 1], [1, 1, 4]], 4), ([[2, 2]], 2)]:
        values, y, Cs, gammas = grid_of(rng, np.array(errors), n)
        if n == 2:  # A value just below zero still predicts −1.
            values /= 1e9
        yield values, y, Cs, gammas
        yield values[::-1, ::-1].copy(), y, Cs[::-1].copy(), gammas[::-1].copy()


def winner(errors: Matrix, Cs: Vector, gammas: Vector) -> tuple[float, float]:
    return min((float(Cs[a]), float(gammas[b])) for a, b in np.argwhere(errors == errors.min()))


def counted(wrong: Matrix, Cs: Vector, gammas: Vector) -> tuple[Matrix, float, float]:
    errors = wrong.sum(axis=2)
    return errors, *winner(errors, Cs, gammas)


GRID = np.array([[[0.5, 1, -1], [2, -1, -0.5]], [[-1, 0, 1], [1, -2, -1]]]), np.array([1.0, -1, -1])


@question(inputs=grids, examples=[(*GRID, np.array([10.0, 1]), np.array([0.01, 0.1]))])
def tune(values: Matrix, y: Vector, Cs: Vector, gammas: Vector) -> tuple[Matrix, float, float]:
    return counted((values >= 0) != (y > 0), Cs, gammas)


@tune.alternative
def setting_by_setting(values: Matrix, y: Vector, Cs: Vector, gammas: Vector) -> tuple[Matrix, float, float]:
    errors, best = np.zeros((len(Cs), len(gammas))), (np.inf, 0.0, 0.0)
    for a in range(len(Cs)):
        for b in range(len(gammas)):
            for value, label in zip(values[a, b].tolist(), y.tolist(), strict=True):
                if (1 if value >= 0 else -1) != label:
                    errors[a, b] += 1
            best = min(best, (errors[a, b], Cs[a], gammas[b]))
    return errors, best[1], best[2]


@tune.alternative
def sorted_first(values: Matrix, y: Vector, Cs: Vector, gammas: Vector) -> list[Matrix]:
    errors = (len(y) - np.where(values < 0, -1, 1) @ y) / 2
    a, b = np.unravel_index(errors[np.ix_(Cs.argsort(), gammas.argsort())].argmin(), errors.shape)
    return [errors, np.sort(Cs)[a], np.sort(gammas)[b]]


tune.mistake_table(
    zero_is_negative=(lambda values, y, Cs, gammas: counted((values > 0) != (y > 0), Cs, gammas),
        "A value of exactly zero predicts the wrong class."),
    zero_is_wrong=(lambda values, y, Cs, gammas: counted(values * y <= 0, Cs, gammas),
        "A value of exactly zero counts as an error whatever the label is."),
    rates=(lambda tune, y: (tune[0] / len(y), *tune[1:]), "Your table holds fractions of the rows, not counts."),
    first_of_ties=(lambda tune, Cs, gammas: (tune[0], Cs[tune[0].argmin() // len(gammas)],
                                             gammas[tune[0].argmin() % len(gammas)]),
        "A tie goes to the setting that comes first, but `Cs` and `gammas` need not be sorted."),
    gamma_before_C=(lambda tune, Cs, gammas: (tune[0], *winner(tune[0].T, gammas, Cs)[::-1]),
        "In a tie, you compare the two settings in the wrong order."),
)  # fmt: skip


def screenings(rng: Rng) -> Cases:
    # The lowest malignant value comes first, and then last. In the third case, it occurs twice.
    for positive, negative, misses in [(4, 3, 0), (5, 6, 2), (6, 2, 2), (3, 4, 2), (1, 2, 0)]:
        y = np.append(1, signs(rng, positive - 1, negative))
        values = rng.choice(np.arange(-24, 40), size=len(y), replace=False) / 16
        values[y > 0] = np.append(values[y > 0].min() - 1 / 32, values[y > 0][1:])
        if positive == 6:
            values[np.flatnonzero(y > 0)[-1]] = values[0]
        values += {4: -3, 1: 2}.get(positive, 0)  # The first threshold is below zero, and the last is above it.
        way = -1 if positive == 5 else 1
        yield values[::way].copy(), y[::way].copy(), misses


@question(inputs=screenings, examples=[(np.array([0.75, -1, -0.25, 0.5, 2]), np.array([1.0, -1, 1, -1, 1]), 1)])
def safe_threshold(values: Vector, y: Vector, misses: int) -> float:
    return float(np.sort(values[y > 0])[misses])


@safe_threshold.alternative
def every_candidate(values: Vector, y: Vector, misses: int) -> float:
    best = -np.inf
    for t in values:
        missed = 0
        for value, label in zip(values, y, strict=True):
            if label == 1 and value < t:
                missed += 1
        if missed <= misses and t > best:
            best = t
    return best


@safe_threshold.alternative
def by_dropping(values: Vector, y: Vector, misses: int) -> float:
    values[y < 0] = np.inf
    for _ in range(misses):
        values[values.argmin()] = np.inf
    return values.min()


safe_threshold.mistake_table(
    both_classes=(lambda values, misses: np.sort(values)[misses],
        "Benign rows below the threshold are counted as misses."),
    one_too_few=(lambda values, y, misses: np.sort(values[y > 0])[misses - 1],
        "Your threshold is one row out. Is a row whose value equals the threshold missed?"),
    from_the_top=(lambda values, y, misses: np.sort(values[y > 0])[-1 - misses],
        "Your threshold misses too many. On which side of it do the missed rows lie?"),
    ties_merged=(lambda values, y, misses: np.unique(values[y > 0])[misses],
        "Malignant rows with the same value are counted as one."),
)  # fmt: skip


FEATURES, DIAGNOSES = standardise(DATA[:, :-1], DATA[:, :-1]), DATA[:, -1]


def renamed_split(rng: Rng, X: Matrix, codes: Vector, train: Vector, new: Vector) -> Case:
    y, train, new = np.where(DIAGNOSES > 0, *codes), rng.permutation(train), rng.permutation(new)
    return X[train], y[train], X[new], withheld(y[new])


def small_split(rng: Rng, X: Matrix, codes: Vector) -> Case:
    """Its new rows are so typical of their classes that any sound method is right."""
    train, new = [], []
    for rows in (np.flatnonzero(DIAGNOSES > 0), np.flatnonzero(DIAGNOSES < 0)):
        ranked = rows[np.linalg.norm(FEATURES[rows] - FEATURES[rows].mean(axis=0), axis=1).argsort()]
        new.append(rng.choice(ranked[:10], size=5, replace=False))
        train.append(rng.choice(ranked[10:150], size=24, replace=False))
    return renamed_split(rng, X, codes, np.ravel(train), np.ravel(new))


def splits(rng: Rng) -> Cases:
    # Each column gets its own unit, zero and direction. Rounding keeps the practice case small in the notebook.
    jittered = (FEATURES + rng.normal(scale=0.03, size=FEATURES.shape))[:, rng.permutation(30)]
    ticks = np.round(jittered * rng.uniform(5, 9, size=30) * rng.choice([-1, 1], size=30) + rng.uniform(200, 800, 30))
    X = (ticks * 10.0 ** rng.permutation(np.resize([-2, -1, 0, 1, 2], 30))).round(2)
    codes = rng.choice(np.arange(5, 400), size=2, replace=False) / 4
    # The classes lie so far apart that untrained weights often divide them. The same weights cannot under both
    # namings, and weights that are drawn afresh would need luck on every split.
    for way in (1, -1, 1, -1):
        yield small_split(rng, X, codes[::way])
    for way in (1, -1):
        malignant, benign = (rng.permutation(np.flatnonzero(sign * DIAGNOSES > 0)) for sign in (1, -1))
        train, new = np.append(malignant[:45], benign[:75]), np.append(malignant[45:105], benign[75:175])
        yield renamed_split(rng, X, codes[::way], train, new)


# The examples are on one scale, so that only the large practice case shows `one_class`, and is packed for that.
ROUNDED = np.round(2 * FEATURES + 4) / 2


@question(
    inputs=splits,
    examples=[small_split(np.random.default_rng(0), ROUNDED, np.array([41.5, 7.25])[::way]) for way in (1, -1)],
    practice=lambda rng: list(splits(rng))[-1:],  # With the examples, this is half the work of the secret cases.
    uses=[stratified_folds, held_out_values, tune, safe_threshold],
    rules=[NUMPY_ONLY],
)
def fit_and_predict(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    y = np.where(y_train == y_train.max(), 1.0, -1.0)
    fold, Cs, gammas = stratified_folds(y, 2), np.array([1.0, 10.0]), np.array([0.01, 0.03])
    values = np.array([[held_out_values(X_train, y, fold, C, gamma) for gamma in gammas] for C in Cs])
    _, C, gamma = tune(values, y, Cs, gammas)
    return np.where(svm_values(X_train, y, X_new, C, gamma) >= 0, y_train.max(), y_train.min())


@fit_and_predict.requires
def unknown_class(predicted: Vector, X_train: Matrix, y_train: Vector, X_new: Matrix, y_new: Vector) -> bool:
    """Some prediction is not one of the two codes in `y_train`."""
    return bool(np.isclose(predicted[:, None], np.unique(y_train)).any(axis=1).all())


@fit_and_predict.requires
def too_many_errors(predicted: Vector, X_train: Matrix, y_train: Vector, X_new: Matrix, y_new: Vector) -> bool:
    """More than 20% of the new rows get the wrong class. Do you put both sets on the scale of `X_train`, and learn
    from `y_train`? If you tune, does the grid hold a good setting?"""
    return bool(np.mean(~np.isclose(predicted, y_new)) <= 0.2)


@fit_and_predict.alternative
def five_neighbours(X_train: Matrix, y_train: Vector, X_new: Matrix) -> list[float]:
    predicted = []
    for x in X_new:
        distances = np.abs((X_train - x) / X_train.std(axis=0)).sum(axis=1)
        nearest = list(y_train[np.argsort(distances)[:5]])
        predicted.append(max(nearest, key=nearest.count))
    return predicted


@fit_and_predict.alternative
def logistic_regression(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    codes, y = np.unique(y_train, return_inverse=True)
    Z, Z_new = (np.insert(standardise(X_train, rows), 0, 1, axis=1) for rows in (X_train, X_new))
    theta = np.zeros(Z.shape[1])
    for _ in range(200):
        theta += 0.3 * (Z.T @ (y - 1 / (1 + np.exp(-Z @ theta))) - theta) / len(y)
    return codes[(Z_new @ theta >= 0).astype(int)]


def untuned(Z: Matrix, y_train: Vector, Z_new: Matrix) -> Vector:
    return decided(Z, np.where(y_train == y_train.max(), 1.0, -1.0), Z_new, 1.0, 0.03) >= 0


fit_and_predict.mistake_table(
    signs=(lambda fit_and_predict, y_train: np.where(fit_and_predict == y_train.max(), 1.0, -1.0),
        "You return +1 and −1, but the classes have other codes here."),
    swapped=(lambda fit_and_predict, y_train: y_train.max() + y_train.min() - fit_and_predict,
        "Nearly every prediction is wrong. Which code did you call +1 for training?"),
    one_class=(lambda X_train, y_train, X_new: np.where(untuned(X_train, y_train, X_new), y_train.max(), y_train.min()),
        "Every new row gets the same class. Are the columns on one scale, and is γ small enough for 30 of them?"),
)  # fmt: skip
