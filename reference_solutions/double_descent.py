"""Double descent: minimum-norm fits, on both sides of the interpolation threshold."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

TWO_EXAMPLES = np.array([[1, 0, 1], [0, 2, 1]]), np.array([3, -3])
ONE_EXAMPLE = np.array([0.2, 0.4, 0.4, 0.8]), 3

FITS = [
    (np.array([[3.0, 4]]), np.array([50.0])),
    (np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([1.0, 2, 6])),
    (np.array([[1.0, 1, 0], [0, 1, 1]]), np.array([3.0, 6])),
]
TRAIN_AND_TEST = np.array([[1.0, 0, 2], [1, 1, 0]]), np.array([1.0, 5]), np.array([[2.0, 1, 1], [0, 1, 3]]), np.ones(2)

Errors = tuple[float, float]


def full_rank(rng: Rng, n: int, p: int) -> Matrix:
    """A well-conditioned matrix with, unless it is square, a row or column of zeros on its longer side.

    The formula for the other side of the threshold then always raises, and so can be recognised. Without the
    zeros it would return rounding errors, which differ with the way it is written.
    """
    long, short = max(n, p), min(n, p)
    left, _, right = np.linalg.svd(rng.normal(size=(long - (n != p), short)), full_matrices=False)
    tall = left * rng.permutation(np.linspace(1.6, 0.5, short)) @ right
    if n != p:
        tall = np.insert(tall, rng.integers(short, long), 0, axis=0)
    return tall if n >= p else tall.T


def weak_column(rng: Rng) -> tuple[Matrix, Vector]:
    """The feature is so small that a slight penalty changes the fit, and one example occurs twice."""
    first, second = rng.integers(20, 30, size=2) / 1000
    y = np.array([1.0, 7, 4]) + rng.integers(3, size=3)
    return np.array([[first], [second], [0], [first]]), y[[0, 1, 2, 0]]


def systems(rng: Rng) -> Cases:
    for n, p in [(2, 5), (7, 3), (4, 4), (1, 3), (5, 1), (4, 9), (6, 4), (3, 6), (1, 1)]:
        yield full_rank(rng, n, p), 3 * rng.normal(size=n)
    # A slight penalty must show on both sides of the threshold.
    X, y = weak_column(rng)
    yield X, y
    yield X.T, y[:1]


def experiments(rng: Rng) -> Cases:
    for n, p, unused, tests in [(6, 2, 3, 4), (3, 6, 2, 5), (4, 4, 1, 4), (5, 1, 2, 1), (1, 3, 0, 3), (7, 3, 1, 7)]:
        X = np.column_stack([full_rank(rng, n, p), rng.normal(size=(n, unused))])
        yield X, 3 * rng.normal(size=n), rng.normal(size=(tests, p + unused)), 3 * rng.normal(size=tests), p
    # A test example that occurs twice counts twice, too.
    yield *weak_column(rng), np.array([[1.0], [3], [1]]), rng.integers(1, 9, size=2)[[0, 1, 0]] / 2, 1
    # One parameter short of the threshold, the training error is still far from zero.
    yield np.array([[2.0, 1], [0, 3]]), rng.integers(2, 20, size=2) / 2, np.array([[3.0, 1]]), np.ones(1), 1


@by_hand()
def threshold_degree() -> int:
    return 24


threshold_degree.mistake_table(
    intercept_forgotten=(25,
        "The threshold counts parameters, not the degree. How many parameters does a straight line have, and what is "
        "its degree?"),
    intercept_added=(26,
        "You adjusted for θ₀ in the wrong direction. Which degree is enough to pass through two points?"),
    one_too_few=(23, "This polynomial has fewer parameters than there are points. Count θ₀ to θₖ again."),
)  # fmt: skip


@question(inputs=systems, examples=FITS, tolerance=1e-4)
def min_norm_fit(X: Matrix, y: Vector) -> Vector:
    n, p = X.shape
    if p <= n:
        return np.linalg.solve(X.T @ X, X.T @ y)
    return X.T @ np.linalg.solve(X @ X.T, y)


@min_norm_fit.alternative
def by_pseudo_inverse(X: Matrix, y: Vector) -> Vector:
    return np.linalg.pinv(X) @ y


@min_norm_fit.alternative
def by_lstsq_as_a_column(X: Matrix, y: Vector) -> Matrix:
    return np.linalg.lstsq(X, y[:, None], rcond=None)[0]


@min_norm_fit.alternative
def by_inverses(X: Matrix, y: Vector) -> Vector:
    return (np.linalg.inv(X.T @ X) @ X.T if len(X) > X.shape[1] else X.T @ np.linalg.inv(X @ X.T)) @ y


@min_norm_fit.alternative
def by_a_vanishing_penalty(X: Matrix, y: Vector) -> Vector:
    return np.linalg.solve(X.T @ X + 1e-8 * np.eye(X.shape[1]), X.T @ y)


shortest = min_norm_fit.by_hand(on=TWO_EXAMPLES)


@shortest.requires
def not_a_fit(theta: Vector, X: Matrix, y: Vector) -> bool:
    """This θ does not fit the labels. Work out Xθ to see which equation fails, then check XXᵀ and your a."""
    return np.allclose(X @ theta, y, rtol=0, atol=1e-6)


@shortest.requires
def not_the_shortest(theta: Vector, X: Matrix, y: Vector) -> bool:
    """This θ fits both labels, but a shorter one does too. The shortest is a combination of the rows of X."""
    return np.allclose(theta, min_norm_fit(X, y), rtol=0, atol=1e-6)


@min_norm_fit.mistake
def singular_normal_equation(X: Matrix, y: Vector) -> Vector:
    """Your fit fails when X has more columns than rows. Which formula belongs to that side of the threshold?"""
    return np.linalg.solve(X.T @ X, X.T @ y)


@min_norm_fit.mistake
def wide_formula_only(X: Matrix, y: Vector) -> Vector:
    """With more rows than columns, there is usually no exact fit to choose. That side of the threshold needs least
    squares."""
    return X.T @ np.linalg.solve(X @ X.T, y)


@min_norm_fit.mistake
def columns_dropped(X: Matrix, y: Vector) -> Vector:
    """This fits the labels with the first n features and gives the rest no weight. Sharing the work among all of
    them gives a shorter θ."""
    n, p = X.shape
    return np.pad(np.linalg.pinv(X[:, :n]) @ y, (0, max(0, p - n)))


min_norm_fit.mistake_table(
    no_inverse=(lambda min_norm_fit, X, y: min_norm_fit if len(X) >= X.shape[1] else X.T @ y,
        "For p > n, y is used in place of a. First solve the equations (XXᵀ)a = y."),
    multiplied=(lambda min_norm_fit, X, y: min_norm_fit if len(X) >= X.shape[1] else X.T @ X @ X.T @ y,
        "For p > n, y is multiplied by XXᵀ. To find a, you must undo that matrix, not apply it."),
    rows_one_by_one=(lambda min_norm_fit, X, y: min_norm_fit if len(X) >= X.shape[1] else X.T @ (y / np.diag(X @ X.T)),
        "Each example is fitted as if it were alone, so they spoil each other's fit. The entries of XXᵀ off its "
        "diagonal matter too."),
    ones_added=(lambda X, y: np.linalg.pinv(np.column_stack([np.ones(len(X)), X])) @ y,
        "θ has one entry too many, from an added column of ones. Use X as it is."),
    labels_unused=(lambda X: np.linalg.pinv(X),
        "This is the pseudo-inverse of X, a matrix. It has yet to meet the labels."),
)  # fmt: skip

min_norm_fit.bug_table(
    cases_swapped=(lambda X, y: wide_formula_only(X, y) if len(X) > X.shape[1] else singular_normal_equation(X, y),
        "Each formula is used on the wrong side of the threshold. Check your `if`, and which entry of `X.shape` is n."),
    square_only=(lambda X, y: np.linalg.solve(X, y),
        "`inv` and `solve` need a square matrix, and X is square only at the threshold. Which square matrices do the "
        "two formulas use?"),
    stopped_at_a=(lambda min_norm_fit, X, y: min_norm_fit if len(X) >= X.shape[1] else np.linalg.solve(X @ X.T, y),
        "For p > n you return a, which has one entry for each example. One step is left to reach θ."),
    whole_lstsq=(lambda X, y: np.linalg.lstsq(X, y, rcond=None),
        "`np.linalg.lstsq` returns four things, and θ is only the first of them."),
)  # fmt: skip


shortest.mistake_table(
    determinant_forgotten=(lambda min_norm_fit, X: min_norm_fit * np.linalg.det(X @ X.T),
        "The direction is right but θ is too long. The inverse of a 2 × 2 matrix is divided by its determinant."),
    inverse_signs=(lambda X, y: X.T @ abs(np.linalg.inv(X @ X.T)) @ y,
        "Check your inverse of XXᵀ: the entries off the diagonal change sign."),
    inverse_diagonal=(lambda X, y: X.T @ np.linalg.inv(X @ X.T)[::-1, ::-1] @ y,
        "Check your inverse of XXᵀ: the two entries on the diagonal change places."),
)  # fmt: skip


@by_hand(decimals=1, on=ONE_EXAMPLE, by_entry=True)
def squared_lengths(x: Vector, y: float) -> Vector:
    return y**2 / np.cumsum(x**2)


squared_lengths.mistake_table(
    not_squared=(lambda squared_lengths: np.sqrt(squared_lengths),
        "These are the lengths ‖θ‖. The question asks for their squares."),
    label_not_squared=(lambda x, y: y / np.cumsum(x**2),
        "These are the values of a. Go on to θ = ax, and then square its entries and add them."),
    a_squared=(lambda x, y: (y / np.cumsum(x**2)) ** 2,
        "These are the values of a². θ is a times x, so the length of x enters once more."),
    one_feature_each=(lambda x, y: (y / x) ** 2,
        "Each of your fits uses one feature alone. The second should use the first two together, and so on."),
    sum_then_square=(lambda x, y: (y / np.cumsum(x)) ** 2,
        "You added the features and then squared. ‖x‖² squares each feature first."),
    features_not_squared=(lambda x, y: y**2 / np.cumsum(x),
        "You divided by the sum of the features. XXᵀ is the sum of their squares."),
    length_of_x=(lambda x: np.cumsum(x**2), "These are the values of ‖x‖². Use each to find a, and then θ."),
    not_divided=(lambda x, y: y**2 * np.cumsum(x**2),
        "You took θ = yx, which does not fit the label. First find a from (XXᵀ)a = y."),
)  # fmt: skip


@question(inputs=experiments, examples=[(*TRAIN_AND_TEST, p) for p in (1, 2, 3)], uses=[min_norm_fit], tolerance=1e-4)
def errors_at_size(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    theta = min_norm_fit(X[:, :p], y)
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


def misses(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[Vector]:
    theta = by_pseudo_inverse(X[:, :p], y)
    return [X[:, :p] @ theta - y, X_test[:, :p] @ theta - y_test]


@errors_at_size.alternative
def by_norms(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Vector:
    return np.array([np.linalg.norm(miss) ** 2 / len(miss) for miss in misses(X, y, X_test, y_test, p)])


@errors_at_size.alternative
def by_loops(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    theta = by_a_vanishing_penalty(X[:, :p], y)
    errors = []
    for rows, labels in [(X, y), (X_test, y_test)]:
        total = 0.0
        for x, label in zip(rows, labels, strict=True):
            total += (sum(theta[j] * x[j] for j in range(p)) - label) ** 2
        errors.append(total / len(labels))
    return errors


@errors_at_size.mistake
def refitted_on_test(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """You fit again on the test data, which makes that a training error too. Fit once, and judge the same θ on
    both sets."""
    return errors_at_size(X, y, X, y, p)[0], errors_at_size(X_test, y_test, X_test, y_test, p)[0]


@errors_at_size.mistake
def misses_not_squared(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """The misses are not squared, so those above and below cancel."""
    return [float(np.mean(miss)) for miss in misses(X, y, X_test, y_test, p)]


errors_at_size.mistake_table(
    training_twice=(lambda X, y, p: errors_at_size(X, y, X, y, p),
        "Both numbers are the training error. The second must be measured on the test data."),
    test_first=(lambda errors_at_size: errors_at_size[::-1],
        "The two errors are right, but the training error should come first."),
    summed=(lambda X, y, X_test, y_test, p: [np.sum(miss**2) for miss in misses(X, y, X_test, y_test, p)],
        "The squared misses are added up. A mean lets us compare sets of different sizes."),
    halved=(lambda X, y, X_test, y_test, p: [np.mean(miss**2) / 2 for miss in misses(X, y, X_test, y_test, p)],
        "The errors are halved. The ½ belongs to the cost J, not to the mean squared error."),
    cost=(lambda X, y, X_test, y_test, p: [np.sum(miss**2) / 2 for miss in misses(X, y, X_test, y_test, p)],
        "This is the cost J, half of a sum. The question asks for a mean, with no ½."),
    root=(lambda X, y, X_test, y_test, p: [np.sqrt(np.mean(miss**2)) for miss in misses(X, y, X_test, y_test, p)],
        "These are root mean squared errors. Take no root."),
    absolute=(lambda X, y, X_test, y_test, p: [np.mean(abs(miss)) for miss in misses(X, y, X_test, y_test, p)],
        "You average the sizes of the misses. Average their squares."),
    squared_last=(lambda X, y, X_test, y_test, p: [np.mean(miss) ** 2 for miss in misses(X, y, X_test, y_test, p)],
        "You average the misses and then square, so those above and below cancel. Check your brackets."),
    wrong_count=(lambda X, y, X_test, y_test, p: [np.sum(miss**2) / len(y) for miss in misses(X, y, X_test, y_test, p)],
        "The test error is divided by the number of training examples. Each set has its own size."),
    column_too_many=(lambda X, y, X_test, y_test, p: errors_at_size(X, y, X_test, y_test, p + 1),
        "One column too many is used. Here p counts every parameter, and a slice stops before its end."),
    column_too_few=(lambda X, y, X_test, y_test, p: by_norms(X, y, X_test, y_test, p - 1).tolist(),
        "One column too few is used. Counting starts at 0, so check where your slice ends."),
)  # fmt: skip

errors_at_size.bug_table(
    test_only=(lambda errors_at_size: errors_at_size[1],
        "Only the test error comes back. Return the training error too."),
    size_ignored=(lambda X, y, X_test, y_test: errors_at_size(X, y, X_test, y_test, X.shape[1]),
        "Every column is used, whatever `p` is. Keep only the first p, in both sets."),
)  # fmt: skip


@errors_at_size.mistake
def cut_after_fitting(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """You fit all the columns and then cut θ short. A smaller model needs its own fit: cut the columns first."""
    theta = by_pseudo_inverse(X, y)[:p]
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


@errors_at_size.bug
def column_minus_row(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """A column of predictions minus a vector of labels broadcasts to a square, which compares every prediction
    with every label. Flatten θ with `np.ravel`."""
    theta = min_norm_fit(X[:, :p], y)[:, None]
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


@errors_at_size.bug
def test_not_cut(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """Two shapes do not fit. θ has p entries, so every matrix that multiplies it needs the same p columns."""
    theta = min_norm_fit(X[:, :p], y)
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test @ theta - y_test) ** 2)


@choice
def usual_formula() -> str:
    return "d"


usual_formula.mistake_table(
    trusts_the_inverse=("a",
        "No error message is no proof. XᵀX is 100 × 100 but is built from 40 rows. What is the largest rank that it "
        "can have?"),
    only_slow=("b", "Speed is not the trouble. Can a 100 × 100 matrix that is built from 40 rows have full rank?"),
    not_square=("c", "XᵀX is p × p, so it is always square. Being square is not enough to have an inverse."),
)  # fmt: skip


@choice
def perfect_fits() -> str:
    return "b"


perfect_fits.mistake_table(
    training_for_test=("a",
        "You took the training error for the test error. With p ≥ n a model can fit any labels at all, even pure "
        "noise."),
    same_training_same_test=("c",
        "The models agree on 40 points. Need they agree anywhere else? Recall how the length of θ changed as you added "
        "features."),
    bigger_is_worse=("d",
        "That is the U, which holds up to the threshold. Beyond it, what did more features do to the length of θ?"),
)  # fmt: skip


@choice
def twice_the_data() -> str:
    return "a"


twice_the_data.mistake_table(
    data_always_helps=("b", "More data usually helps, but it also moves the threshold. Compare p with the new n."),
    training_error_decides=("c",
        "The training error is zero both times, but it says little about new examples. How many exact fits are left to "
        "choose from?"),
    exact_is_true=("d",
        "One equation for each unknown gives an exact fit, but it fits the noise in the labels too. What did such a "
        "fit look like in the first picture?"),
)  # fmt: skip


def starts(rng: Rng) -> Cases:
    for n, p in [(2, 5), (1, 3), (4, 4), (4, 9), (3, 4), (1, 1)]:
        yield full_rank(rng, n, p), 3 * rng.normal(size=n), 2 * rng.normal(size=p)
    # A start at zero, and a start that fits already.
    yield full_rank(rng, 2, 4), 3 * rng.normal(size=2), np.zeros(4)
    X, start = full_rank(rng, 3, 6), 2 * rng.normal(size=6)
    yield X, X @ start, start
    # Nearly parallel rows leave a weak direction, along which a few thousand steps fall short of the limit.
    yield np.array([[1, 0, 0], [1, 0.07, 0]]), rng.integers(1, 9) + np.array([0.0, 2]), rng.integers(-6, 7, size=3) / 2


@question(
    inputs=starts,
    examples=[(np.array([[1.0, 1]]), np.array([6.0]), np.array([3.0, -1])), (*FITS[2], np.array([4.0, 0, -1]))],
    uses=[min_norm_fit],
    tolerance=1e-4,
)
def descent_end(X: Matrix, y: Vector, start: Vector) -> Vector:
    # Every step is a combination of the rows, and so is their sum: the shortest way to fit what `start` misses.
    return start + min_norm_fit(X, y - X @ start)


@descent_end.alternative
def by_projection(X: Matrix, y: Vector, start: Vector) -> Vector:
    inverse = np.linalg.pinv(X)
    return inverse @ y + (np.eye(len(start)) - inverse @ X) @ start


@descent_end.alternative
def by_descending(X: Matrix, y: Vector, start: Vector) -> Vector:
    theta, alpha = start.copy(), 1 / np.sum(X**2)
    while np.linalg.norm(X @ theta - y) > 1e-6:
        theta -= alpha * X.T @ (X @ theta - y)
    return theta


descent_end.mistake_table(
    start_forgotten=(lambda min_norm_fit: min_norm_fit,
        "This is where the descent ends from 0. Try a start that fits the labels already: does it move?"),
    start_added=(lambda min_norm_fit, start: start + min_norm_fit,
        "Your θ does not fit the labels. The start makes predictions of its own: what is left for the steps to fit?"),
    change_only=(lambda descent_end, start: descent_end - start,
        "This is the sum of all the steps. The question asks where they end."),
    uphill=(lambda descent_end, start: 2 * start - descent_end,
        "You move the right distance in the opposite direction, so the misses double. Check a sign."),
    wrong_part_kept=(lambda min_norm_fit, X, start: min_norm_fit + by_pseudo_inverse(X, X @ start),
        "You keep the part of the start that lies along the rows of X. Is that the part which no step can change?"),
    labels_unused=(lambda X, start: descent_end(X, np.zeros(len(X)), start),
        "Your θ predicts 0 for every training example. It must fit the labels as well."),
    one_step=(lambda X, y, start: start - X.T @ (X @ start - y),
        "This is one step with α = 1. It has the right kind of direction, but does not reach an exact fit."),
)  # fmt: skip
