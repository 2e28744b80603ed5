"""The kernel SVM: a prediction is a weighted vote of the support vectors."""

import numpy as np

from mlbank.exercise import Cases, Function, Matrix, Rng, Vector, by_hand, choice, question

from .shared.kernels import rbf_kernel as rbf_kernel

XOR = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), np.array([1, -1, -1, 1])


@by_hand(on=XOR, by_entry=True)
def kernel_values(X: Matrix, y: Vector) -> Vector:
    return (1 + X @ X[0]) ** 2


@kernel_values.mistake
def not_squared(X: Matrix, y: Vector) -> Vector:
    """These are the values inside the bracket. The kernel takes one more step."""
    return 1 + X @ X[0]


kernel_values.mistake_table(
    constant_dropped=(lambda X: (X @ X[0]) ** 2, "The 1 inside the bracket is missing."),
    constant_outside=(lambda X: 1 + (X @ X[0]) ** 2, "The 1 is added after squaring. It belongs inside the bracket."),
    linear_kernel=(lambda X: X @ X[0], "These are the inner products. Put each into the kernel's formula."),
    labels_included=(lambda kernel_values, y: y * kernel_values,
        "A square cannot be negative. The labels belong to the votes, not to the kernel."),
    minus_lost=(lambda X: (1 + abs(X @ X[0])) ** 2,
        "Look again at the opposite corner. What is the sign of its inner product with (1, 1)?"),
    minus_kept=(lambda kernel_values, X, y: np.sign(not_squared(X, y)) * kernel_values,
        "A square cannot be negative. Look again at the opposite corner."),
)  # fmt: skip


@by_hand(on=XOR, decimals=3, uses=[kernel_values])
def xor_lam(X: Matrix, y: Vector) -> float:
    return 1 / (y @ kernel_values(X, y))


xor_lam.mistake_table(
    labels_ignored=(lambda X, y: 1 / kernel_values(X, y).sum(),
        "All four corners vote for +1 in your sum. Each vote should carry its corner's label."),
    own_vote_only=(lambda X, y: 1 / kernel_values(X, y)[0],
        "You count only the corner's vote for itself. The other three vote too, and do not quite cancel."),
    opposite_corner_against=(lambda X, y: 1 / (kernel_values(X, y) @ [1, -1, -1, -1]),
        "The other three corners all vote against in your sum. Check the opposite corner's label and kernel value."),
    opposite_corner_silent=(lambda X, y: 1 / (y[:3] @ kernel_values(X, y)[:3]),
        "The opposite corner is missing from your sum. It is far away, but its kernel value is not 0."),
    not_inverted=(lambda X, y: y @ kernel_values(X, y),
        "This is the number that multiplies λ in the vote. One step is left: solve for λ."),
    shares_of_one=(lambda y: 1 / len(y),
        "The multipliers need not add up to 1. It is the decision value at (1, 1) that must be 1."),
)  # fmt: skip


@choice
def xor_formula() -> str:
    return "d"


xor_formula.mistake_table(
    fits_the_corners=("a",
        "This is right at the four corners, but not elsewhere. What do the four votes add up to at (0, 0)?"),
    labels_ignored=("b",
        "This is never negative: it is the sum with every label taken as +1. Two of the votes are subtracted."),
    cross_term_once=("c",
        "The signs are right, but what is this at (1, 1)? Check λ, and the coefficient of uv in each square."),
    squares_left_over=("e",
        "This fits the corners, but so do other formulas. Expand the four votes: what becomes of u² and v²?"),
)  # fmt: skip


@by_hand(own="my_numbers")
def my_value(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    return (lam * y) @ (1 + X @ x) ** 2 + theta0


my_value.mistake_table(
    labels_ignored=(lambda X, y, lam, theta0, x: my_value(X, abs(y), lam, theta0, x),
        "The labels play no part, so every point votes for +1. Each vote should carry its point's label."),
    multipliers_ignored=(lambda X, y, theta0, x: my_value(X, y, np.ones(len(y)), theta0, x),
        "The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."),
    theta0_inside=(lambda X, y, lam, theta0, x: my_value(X, y, lam, len(y) * theta0, x),
        "θ₀ is added once for each training point. Add it once, after the sum."),
    theta0_dropped=(lambda X, y, lam, x: my_value(X, y, lam, 0, x),
        "θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it after "
        "the sum."),
    minus_theta0=(lambda X, y, lam, theta0, x: my_value(X, y, lam, -theta0, x),
        "θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."),
    linear_kernel=(lambda X, y, lam, theta0, x: float((lam * y) @ X @ x) + theta0,
        "The square is missing: your votes use xᵀz or 1 + xᵀz, which can only give a straight boundary."),
    sign_of_each_term=(lambda y, lam, theta0: np.sign(lam * y).sum() + theta0,
        "You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as they are."),
    constant_dropped=(lambda X, y, lam, theta0, x: (lam * y) @ (X @ x) ** 2 + theta0,
        "The kernel's 1 is missing, or is added after squaring. It belongs inside the bracket."),
    minus_kept=(lambda X, y, lam, theta0, x: (lam * y) @ ((1 + X @ x) * abs(1 + X @ x)) + theta0,
        "One bracket is negative, and its square came out negative too. Only the label gives a vote its sign."),
    sign_only=(lambda my_value: np.sign(my_value),
        "This is a label. The question asks for the decision value, before its sign is taken."),
)  # fmt: skip


# These two stand for the notebook's given functions of the same names.
def fading(x: Vector, z: Vector) -> float:
    return 0.5 ** float(np.abs(np.subtract(x, z)).sum())


def overlap(x: Vector, z: Vector) -> float:
    return float(np.minimum(x, z).sum())


def machines(rng: Rng) -> Cases:
    for kernel, n, m, d in [(fading, 4, 3, 2), (overlap, 3, 3, 3), (overlap, 2, 1, 4), (fading, 1, 2, 1)]:
        y, lam = np.resize([-1.0, 1], n) * rng.choice([-1, 1]), rng.uniform(0.5, 2, size=n)
        if n > 1:
            lam[y > 0] *= lam[y < 0].sum() / lam[y > 0].sum()  # as after training, Σλy = 0
        theta0 = rng.uniform(0.1, 0.4) * rng.choice([-1, 1])
        yield kernel, rng.uniform(0, 3, size=(n, d)), y, lam, theta0, rng.uniform(0, 3, size=(m, d))
    # Whole numbers, a silent point, and decision values of either sign, large and small. One is exactly 0.
    for flip in (1, -1):
        shift = float(rng.integers(1, 5))
        X, X_new = shift + np.array([[0], [2], [3], [5]]), shift + rng.permutation([[-2], [0], [1], [2], [3], [4], [8]])
        yield fading, X, flip * np.array([1.0, -1, -1, 1]), np.array([3.0, 4, 0, 1]), flip * 0.4375, X_new
    # A row of new points across the boundary, which each slip with θ₀ moves by a different distance.
    X, X_new = np.array([[0.0], [3], [4]]), np.arange(0.25, 3, 0.25)[:, None]
    yield overlap, X, np.array([-1.0, 1, 1]), np.array([2, 1.5, 0.5]), -rng.uniform(0.8, 0.9), X_new
    # Far from the training points, f is tiny, though `np.isclose` sees no tie. A repeated point votes each time.
    X, X_new = rng.integers(1, 30) + np.array([[[0.0], [0], [3]], [[-30], [33], [-30]]])
    yield fading, X, np.array([-1.0, -1, 1]), np.array([150.0, 150, 300]), 0.0, X_new
    # Large kernel values come with small multipliers, which are not silent.
    X, X_new = 1e5 * rng.integers(2, 30) * np.array([[[1.0], [3]], [[4], [0]]])
    yield overlap, X, np.array([-1.0, 1]), np.full(2, 2e-6), -0.5, X_new


EXAMPLES = [
    (fading, np.array([[0.0], [1], [3]]), np.array([1.0, -1, 1]), np.array([1.0, 3, 2]), 0.25, np.array([[1.0], [4]])),
    (
        overlap,
        np.array([[1.0, 0], [0, 2]]),
        np.array([1.0, -1]),
        np.array([2.0, 2]),
        -2.0,
        np.array([[3.0, 0], [0, 1], [0, 0]]),
    ),
]


def votes(kernel: Function, X: Matrix, y: Vector, lam: Vector, X_new: Matrix) -> Matrix:
    """One row for each new point, and one column for each training point."""
    return lam * y * np.array([[kernel(x_i, x) for x_i in X] for x in X_new])


def labels(values: Vector) -> Vector:
    return np.where(values >= 0, 1, -1)


@question(inputs=machines, examples=EXAMPLES)
def decision_values(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    return votes(kernel, X, y, lam, X_new).sum(axis=1) + theta0


@decision_values.alternative
def point_by_point(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> list[float]:
    support = [i for i in range(len(X)) if lam[i] > 1e-8]
    return [theta0 + sum(lam[i] * y[i] * kernel(X[i], x) for i in support) for x in X_new.tolist()]


@decision_values.alternative
def as_a_column(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Matrix:
    K = np.vectorize(kernel, signature="(d),(d)->()")(X[:, None], X_new[None])
    return K.T @ np.diag(y) @ lam[:, None] + theta0


@decision_values.mistake
def labels_ignored(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The labels play no part, so every point votes for +1. Each vote should carry its point's label."""
    return decision_values(kernel, X, abs(y), lam, theta0, X_new)


@decision_values.mistake
def multipliers_ignored(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."""
    return decision_values(kernel, X, y, np.ones(len(y)), theta0, X_new)


@decision_values.mistake
def theta0_inside(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ is added once for each training point. Add it once, after the sum."""
    return decision_values(kernel, X, y, lam, len(y) * theta0, X_new)


@decision_values.mistake
def theta0_dropped(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it
    after the sum."""
    return decision_values(kernel, X, y, lam, 0, X_new)


@decision_values.mistake
def minus_theta0(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."""
    return decision_values(kernel, X, y, lam, -theta0, X_new)


@decision_values.mistake
def linear_kernel(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You use the plain inner product in place of the kernel, which can only give a straight boundary."""
    return decision_values(np.dot, X, y, lam, theta0, X_new)


@decision_values.mistake
def sign_of_each_term(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as
    they are."""
    return np.sign(votes(kernel, X, y, lam, X_new)).sum(axis=1) + theta0


@decision_values.mistake
def total_not_reset(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """Only the first result can be trusted: each one includes the votes for the points before it. Start the
    total afresh for each new point."""
    return np.cumsum(votes(kernel, X, y, lam, X_new).sum(axis=1)) + theta0


decision_values.mistake_table(
    votes_averaged=(lambda kernel, X, y, lam, theta0, X_new: decision_values(kernel, X, y, lam / len(y), theta0, X_new),
        "The votes are averaged. They should be added up, or θ₀ counts for too much."),
    last_vote_only=(lambda kernel, X, y, lam, theta0, X_new: votes(kernel, X, y, lam, X_new)[:, -1] + theta0,
        "Only the last training point is heard. Add each vote to the total, rather than replacing it."),
    one_total=(lambda kernel, X, y, lam, theta0, X_new: votes(kernel, X, y, lam, X_new).sum() + theta0,
        "The votes for all the new points are added into one number. Each new point needs its own sum."),
)  # fmt: skip

decision_values.bug_table(
    kernel_fixed=(lambda X, y, lam, theta0, X_new: decision_values(fading, X, y, lam, theta0, X_new),
        "You always call `fading`. Call the argument `kernel`, so that any kernel can be used."),
    training_points=(lambda kernel, X, y, lam, theta0: decision_values(kernel, X, y, lam, theta0, X),
        "You give one result for each training point. The points to classify are the rows of `X_new`."),
    first_point_only=(lambda kernel, X, y, lam, theta0, X_new: decision_values(kernel, X, y, lam, theta0, X_new[:1]),
        "Only the first new point gets a result. Is your `return` inside the loop?"),
    sign_only=(lambda decision_values: labels(decision_values),
        "These are predictions. This function should return the decision values, before their signs are taken."),
    not_added_up=(lambda kernel, X, y, lam, theta0, X_new: votes(kernel, X, y, lam, X_new) + theta0,
        "You return every vote separately. Add up the votes for each new point."),
    wrong_axis=(lambda kernel, X, y, lam, theta0, X_new: votes(kernel, X, y, lam, X_new).sum(axis=0) + theta0,
        "You add over the new points. The sum runs over the training points: check the axis."),
)  # fmt: skip


@decision_values.bug
def whole_arrays(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """`kernel` takes two single points and gives one number. Call it for each pair of rows, not on all of X."""
    return np.array([np.sum(lam * y * kernel(X, x)) + theta0 for x in X_new])


@question(inputs=machines, examples=EXAMPLES, uses=[decision_values])
def predict(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    return labels(decision_values(kernel, X, y, lam, theta0, X_new))


@predict.alternative
def by_cases(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> list[int]:
    return [-1 if value < 0 else 1 for value in point_by_point(kernel, X, y, lam, theta0, X_new)]


@predict.alternative
def by_arithmetic(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Matrix:
    return 2.0 * (as_a_column(kernel, X, y, lam, theta0, X_new) >= 0) - 1


@predict.mistake
def predict_multipliers_ignored(
    kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix
) -> Vector:
    """The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."""
    return labels(multipliers_ignored(kernel, X, y, lam, theta0, X_new))


predict.mistake_table(
    tie_as_negative=(lambda decision_values: -labels(-decision_values),
        "A decision value of exactly 0 gets the label −1. Check your comparison against the rule for ties."),
    threshold_of_a_half=(lambda decision_values: labels(decision_values - 0.5),
        "You compare with 0.5, as for a probability. A decision value is not one: only its sign counts."),
    threshold_at_the_margin=(lambda decision_values: labels(decision_values - 1),
        "You compare with 1, the edge of the margin. A prediction depends only on the side of the boundary."),
    values_returned=(lambda decision_values: decision_values,
        "These are the decision values. One step is left: turn each into a label."),
    labels_ignored=(lambda kernel, X, y, lam, theta0, X_new: labels(labels_ignored(kernel, X, y, lam, theta0, X_new)),
        "The labels play no part, so every point votes for +1. Each vote should carry its point's label."),
    theta0_inside=(lambda kernel, X, y, lam, theta0, X_new: labels(theta0_inside(kernel, X, y, lam, theta0, X_new)),
        "θ₀ is added once for each training point. Add it once, after the sum."),
    theta0_twice=(lambda decision_values, theta0: labels(decision_values + theta0),
        "θ₀ is added a second time. The decision values already include it."),
    theta0_dropped=(lambda kernel, X, y, lam, theta0, X_new: labels(theta0_dropped(kernel, X, y, lam, theta0, X_new)),
        "θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it after "
        "the sum."),
    minus_theta0=(lambda kernel, X, y, lam, theta0, X_new: labels(minus_theta0(kernel, X, y, lam, theta0, X_new)),
        "θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."),
    linear_kernel=(lambda kernel, X, y, lam, theta0, X_new: labels(linear_kernel(kernel, X, y, lam, theta0, X_new)),
        "You use the plain inner product in place of the kernel, which can only give a straight boundary."),
)  # fmt: skip

predict.bug_table(
    tie_as_zero=(lambda decision_values: np.sign(decision_values),
        "A decision value of exactly 0 gets the label 0, as `np.sign` gives. Which label should a tie get?"),
    zero_and_one=(lambda decision_values: decision_values >= 0,
        "You return 0 and 1, or False and True. The labels of an SVM are −1 and +1."),
)  # fmt: skip


@predict.mistake
def predict_sign_of_each_term(
    kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix
) -> Vector:
    """You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as
    they are."""
    return labels(sign_of_each_term(kernel, X, y, lam, theta0, X_new))


@choice
def large_gamma() -> str:
    return "a"


large_gamma.mistake_table(
    nearest_neighbour=("b",
        "The nearest point is the loudest, but how loud is it? Work out K when γ‖x − z‖² is large."),
    gamma_as_width=("c", "That is what a very small γ does. Does a larger γ make a voice carry further, or less far?"),
    training_error_trusted=("d",
        "Each training point is right because it hears its own voice. Whose voice does a new point hear?"),
)  # fmt: skip


@choice
def island() -> str:
    return "c"


island.mistake_table(
    c_as_tolerance=("a",
        "C is the price of a violation, not an allowance for one. How loud must one point be to outvote all its "
        "neighbours?"),
    smaller_island=("b",
        "That makes the island smaller, but also safer: the neighbours' voices no longer reach the point."),
    silent_points=("d", "What do those points add to f(x)? And is the point that holds up the island one of them?"),
)  # fmt: skip


Quadratic = tuple[Matrix, Vector, float]


def trained_machines(rng: Rng) -> Cases:
    for n, d in [(5, 2), (2, 1), (3, 3), (2, 4), (8, 3)]:
        y, lam = rng.permutation(np.resize([-1.0, 1], n)), rng.uniform(0.5, 2, size=n)
        if n == 8:
            lam[rng.integers(1, 7)] = 0
        lam[y > 0] *= lam[y < 0].sum() / lam[y > 0].sum()
        yield rng.normal(size=(n, d)), y, lam, rng.uniform(0.5, 2) * rng.choice([-1, 1])
    # Large points come with small multipliers, which are not silent. A repeated point votes each time.
    X = np.array([[300.0, -100], [200, 500], [300, -100]]) * rng.integers(2, 30)
    yield X, np.array([1.0, -1, 1]), np.array([2e-6, 4e-6, 2e-6]), 0.5


@question(
    inputs=trained_machines,
    examples=[(np.array([[1.0, 2], [3, -1], [0, 1]]), np.array([1.0, -1, 1]), np.array([2.0, 3, 1]), 0.5)],
)
def fold(X: Matrix, y: Vector, lam: Vector, theta0: float) -> Quadratic:
    return X.T @ np.diag(lam * y) @ X, 2 * (lam * y) @ X, theta0


@fold.alternative
def entry_by_entry(X: Matrix, y: Vector, lam: Vector, theta0: float) -> Quadratic:
    n, d = X.shape
    A, b, c = np.zeros((d, d)), np.zeros(d), theta0
    for i in range(n):
        c += lam[i] * y[i]
        for j in range(d):
            b[j] += 2 * lam[i] * y[i] * X[i, j]
            for k in range(d):
                A[j, k] += lam[i] * y[i] * X[i, j] * X[i, k]
    return A, b, c


@fold.alternative
def with_a_column_of_ones(X: Matrix, y: Vector, lam: Vector, theta0: float) -> Quadratic:
    lam *= y
    Z = np.column_stack([np.ones(len(X)), X])
    M = np.einsum("i,ij,ik->jk", lam, Z, Z)
    return M[1:, 1:], M[0, 1:] + M[1:, 0], M[0, 0] + theta0


def diagonal_of(A: Matrix) -> Matrix:
    return np.diag(np.diag(A))


fold.mistake_table(
    both_bugs=(lambda fold: (diagonal_of(fold[0]), fold[1] / 2, fold[2]),
        "Both bugs are still there. Expand one vote on paper for d = 2, and compare it with the code term by term."),
    no_mixed_terms=(lambda fold: (diagonal_of(fold[0]), fold[1], fold[2]),
        "b and c are right, but your f has no term that multiplies two different coordinates. Does the kernel?"),
    b_too_small=(lambda fold: (fold[0], fold[1] / 2, fold[2]),
        "A and c are right, but b is not. Multiply out the square again, and look at the terms of degree 1."),
    b_from_the_features=(lambda fold: (fold[0], fold[1] / 2**0.5, fold[2]),
        "b is too small. It multiplies x itself, and not a scaled feature of x."),
    mixed_terms_twice=(lambda fold: (2 * fold[0] - diagonal_of(fold[0]), fold[1], fold[2]),
        "The entries off the diagonal are too large. In xᵀAx, each pair of coordinates meets two entries of A."),
    not_symmetric=(lambda fold: (np.triu(fold[0]) + np.triu(fold[0], 1), fold[1], fold[2]),
        "Your f is right, but the question asks for a symmetric A."),
    one_added=(lambda fold: (fold[0], fold[1], fold[2] + 1),
        "A and b are right, but c is not. The kernel's constant is in every vote, with that vote's weight."),
    labels_ignored=(lambda X, y, lam, theta0: fold(X, abs(y), lam, theta0),
        "The labels play no part, so every point votes for +1. Each vote should carry its point's label."),
)  # fmt: skip
