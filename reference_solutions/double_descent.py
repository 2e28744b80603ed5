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


def systems(rng: Rng) -> Cases:
    for n, p in [(2, 5), (7, 3), (4, 4), (1, 3), (5, 1), (4, 9), (6, 4), (3, 6), (1, 1)]:
        yield full_rank(rng, n, p), 3 * rng.normal(size=n)


def experiments(rng: Rng) -> Cases:
    for n, p, unused, tests in [(6, 2, 3, 4), (3, 6, 2, 5), (4, 4, 1, 4), (5, 1, 2, 1), (1, 3, 0, 3), (7, 3, 1, 7)]:
        X = np.column_stack([full_rank(rng, n, p), rng.normal(size=(n, unused))])
        yield X, 3 * rng.normal(size=n), rng.normal(size=(tests, p + unused)), 3 * rng.normal(size=tests), p


@by_hand()
def threshold_degree() -> int:
    return 24


@threshold_degree.mistake
def intercept_forgotten() -> int:
    """The threshold counts parameters, not the degree. How many parameters does a straight line have, and what is
    its degree?"""
    return 25


@threshold_degree.mistake
def intercept_added() -> int:
    """You adjusted for θ₀ in the wrong direction. Which degree is enough to pass through two points?"""
    return 26


@threshold_degree.mistake
def one_too_few() -> int:
    """This polynomial has fewer parameters than there are points. Count θ₀ to θₖ again."""
    return 23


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


@by_hand(on=TWO_EXAMPLES)
def shortest(X: Matrix, y: Vector) -> Vector:
    return min_norm_fit(X, y)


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
    """With more columns than rows, XᵀX is singular and cannot be inverted. That side of the threshold needs the
    formula of section 2."""
    return np.linalg.solve(X.T @ X, X.T @ y)


@min_norm_fit.mistake
def wide_formula_only(X: Matrix, y: Vector) -> Vector:
    """With more rows than columns, XXᵀ is singular: there is usually no exact fit to choose. That side of the
    threshold needs least squares."""
    return X.T @ np.linalg.solve(X @ X.T, y)


@min_norm_fit.mistake
def cases_swapped(X: Matrix, y: Vector) -> Vector:
    """Each formula is used on the wrong side of the threshold, where its matrix is singular. Check your `if`, and
    which entry of `X.shape` is n."""
    return wide_formula_only(X, y) if len(X) > X.shape[1] else singular_normal_equation(X, y)


@min_norm_fit.mistake
def square_only(X: Matrix, y: Vector) -> Vector:
    """`inv` and `solve` need a square matrix, and X is square only at the threshold. Which square matrices do the
    two formulas use?"""
    return np.linalg.solve(X, y)


@min_norm_fit.mistake
def stopped_at_a(X: Matrix, y: Vector) -> Vector:
    """For p > n you return a, which has one entry for each example. One step is left to reach θ."""
    return min_norm_fit(X, y) if len(X) >= X.shape[1] else np.linalg.solve(X @ X.T, y)


@min_norm_fit.mistake
@shortest.mistake
def no_inverse(X: Matrix, y: Vector) -> Vector:
    """For p > n, y is used in place of a. First solve the equations (XXᵀ)a = y."""
    return min_norm_fit(X, y) if len(X) >= X.shape[1] else X.T @ y


@min_norm_fit.mistake
@shortest.mistake
def multiplied(X: Matrix, y: Vector) -> Vector:
    """For p > n, y is multiplied by XXᵀ. To find a, you must undo that matrix, not apply it."""
    return min_norm_fit(X, y) if len(X) >= X.shape[1] else X.T @ X @ X.T @ y


@min_norm_fit.mistake
@shortest.mistake
def rows_one_by_one(X: Matrix, y: Vector) -> Vector:
    """Each example is fitted as if it were alone, so they spoil each other's fit. The entries of XXᵀ off its
    diagonal matter too."""
    return min_norm_fit(X, y) if len(X) >= X.shape[1] else X.T @ (y / np.diag(X @ X.T))


@min_norm_fit.mistake
@shortest.mistake
def columns_dropped(X: Matrix, y: Vector) -> Vector:
    """This fits the labels with the first n features and gives the rest no weight. Sharing the work among all of
    them gives a shorter θ."""
    n, p = X.shape
    return np.pad(np.linalg.pinv(X[:, :n]) @ y, (0, max(0, p - n)))


@min_norm_fit.mistake
def ones_added(X: Matrix, y: Vector) -> Vector:
    """θ has one entry too many, from an added column of ones. Use X as it is."""
    return np.linalg.pinv(np.column_stack([np.ones(len(X)), X])) @ y


@min_norm_fit.mistake
def labels_unused(X: Matrix, y: Vector) -> Vector:
    """This is the pseudo-inverse of X, a matrix. It has yet to meet the labels."""
    return np.linalg.pinv(X)


@min_norm_fit.mistake
def whole_lstsq(X: Matrix, y: Vector) -> tuple[object, ...]:
    """`np.linalg.lstsq` returns four things, and θ is only the first of them."""
    return np.linalg.lstsq(X, y, rcond=None)


@shortest.mistake
def determinant_forgotten(X: Matrix, y: Vector) -> Vector:
    """The direction is right but θ is too long. The inverse of a 2 × 2 matrix is divided by its determinant."""
    return min_norm_fit(X, y) * np.linalg.det(X @ X.T)


@shortest.mistake
def inverse_signs(X: Matrix, y: Vector) -> Vector:
    """Check your inverse of XXᵀ: the entries off the diagonal change sign."""
    return X.T @ abs(np.linalg.inv(X @ X.T)) @ y


@shortest.mistake
def inverse_diagonal(X: Matrix, y: Vector) -> Vector:
    """Check your inverse of XXᵀ: the two entries on the diagonal change places."""
    return X.T @ np.linalg.inv(X @ X.T)[::-1, ::-1] @ y


@by_hand(decimals=1, on=ONE_EXAMPLE)
def squared_lengths(x: Vector, y: float) -> Vector:
    return y**2 / np.cumsum(x**2)


@squared_lengths.mistake
def not_squared(x: Vector, y: float) -> Vector:
    """These are the lengths ‖θ‖. The question asks for their squares."""
    return np.sqrt(squared_lengths(x, y))


@squared_lengths.mistake
def label_not_squared(x: Vector, y: float) -> Vector:
    """These are the values of a. Go on to θ = ax, and then square its entries and add them."""
    return y / np.cumsum(x**2)


@squared_lengths.mistake
def a_squared(x: Vector, y: float) -> Vector:
    """These are the values of a². θ is a times x, so the length of x enters once more."""
    return (y / np.cumsum(x**2)) ** 2


@squared_lengths.mistake
def one_feature_each(x: Vector, y: float) -> Vector:
    """Each of your fits uses one feature alone. The second should use the first two together, and so on."""
    return (y / x) ** 2


@squared_lengths.mistake
def sum_then_square(x: Vector, y: float) -> Vector:
    """You added the features and then squared. ‖x‖² squares each feature first."""
    return (y / np.cumsum(x)) ** 2


@squared_lengths.mistake
def features_not_squared(x: Vector, y: float) -> Vector:
    """You divided by the sum of the features. XXᵀ is the sum of their squares."""
    return y**2 / np.cumsum(x)


@squared_lengths.mistake
def length_of_x(x: Vector, y: float) -> Vector:
    """These are the values of ‖x‖². Use each to find a, and then θ."""
    return np.cumsum(x**2)


@squared_lengths.mistake
def not_divided(x: Vector, y: float) -> Vector:
    """You took θ = yx, which does not fit the label. First find a from (XXᵀ)a = y."""
    return y**2 * np.cumsum(x**2)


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
def training_twice(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """Both numbers are the training error. The second must be measured on the test data."""
    return errors_at_size(X, y, X, y, p)


@errors_at_size.mistake
def refitted_on_test(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """You fit again on the test data, which makes that a training error too. Fit once, and judge the same θ on
    both sets."""
    return errors_at_size(X, y, X, y, p)[0], errors_at_size(X_test, y_test, X_test, y_test, p)[0]


@errors_at_size.mistake
def test_first(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """The two errors are right, but the training error should come first."""
    return errors_at_size(X, y, X_test, y_test, p)[::-1]


@errors_at_size.mistake
def test_only(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> float:
    """Only the test error comes back. Return the training error too."""
    return errors_at_size(X, y, X_test, y_test, p)[1]


@errors_at_size.mistake
def summed(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """The squared misses are added up. A mean lets us compare sets of different sizes."""
    return [np.sum(miss**2) for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def halved(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """The errors are halved. The ½ belongs to the cost J, not to the mean squared error."""
    return [np.mean(miss**2) / 2 for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def cost(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """This is the cost J, half of a sum. The question asks for a mean, with no ½."""
    return [np.sum(miss**2) / 2 for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def root(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """These are root mean squared errors. Take no root."""
    return [np.sqrt(np.mean(miss**2)) for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def absolute(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """You average the sizes of the misses. Average their squares."""
    return [np.mean(abs(miss)) for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def misses_not_squared(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """The misses are not squared, so those above and below cancel."""
    return [float(np.mean(miss)) for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def squared_last(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """You average the misses and then square, so those above and below cancel. Check your brackets."""
    return [np.mean(miss) ** 2 for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def wrong_count(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> list[float]:
    """The test error is divided by the number of training examples. Each set has its own size."""
    return [np.sum(miss**2) / len(y) for miss in misses(X, y, X_test, y_test, p)]


@errors_at_size.mistake
def size_ignored(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """Every column is used, whatever `p` is. Keep only the first p, in both sets."""
    return errors_at_size(X, y, X_test, y_test, X.shape[1])


@errors_at_size.mistake
def column_too_many(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """One column too many is used. Here p counts every parameter, and a slice stops before its end."""
    return errors_at_size(X, y, X_test, y_test, p + 1)


@errors_at_size.mistake
def column_too_few(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """One column too few is used. Counting starts at 0, so check where your slice ends."""
    return by_norms(X, y, X_test, y_test, p - 1).tolist()


@errors_at_size.mistake
def cut_after_fitting(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """You fit all the columns and then cut θ short. A smaller model needs its own fit: cut the columns first."""
    theta = by_pseudo_inverse(X, y)[:p]
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


@errors_at_size.mistake
def column_minus_row(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """A column of predictions minus a vector of labels broadcasts to a square, which compares every prediction
    with every label. Flatten θ with `np.ravel`."""
    theta = min_norm_fit(X[:, :p], y)[:, None]
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


@errors_at_size.mistake
def test_not_cut(X: Matrix, y: Vector, X_test: Matrix, y_test: Vector, p: int) -> Errors:
    """Two shapes do not fit. θ has p entries, so every matrix that multiplies it needs the same p columns."""
    theta = min_norm_fit(X[:, :p], y)
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test @ theta - y_test) ** 2)


@choice
def usual_formula() -> str:
    return "d"


@usual_formula.mistake
def trusts_the_inverse() -> str:
    """No error message is no proof. XᵀX is 100 × 100 but is built from 40 rows. What is the largest rank that it
    can have?"""
    return "a"


@usual_formula.mistake
def only_slow() -> str:
    """Speed is not the trouble. Can a 100 × 100 matrix that is built from 40 rows have full rank?"""
    return "b"


@usual_formula.mistake
def not_square() -> str:
    """XᵀX is p × p, so it is always square. Being square is not enough to have an inverse."""
    return "c"


@choice
def perfect_fits() -> str:
    return "b"


@perfect_fits.mistake
def training_for_test() -> str:
    """You took the training error for the test error. With p ≥ n a model can fit any labels at all, even pure
    noise."""
    return "a"


@perfect_fits.mistake
def same_training_same_test() -> str:
    """The models agree on 40 points. Need they agree anywhere else? Recall how the length of θ changed as you
    added features."""
    return "c"


@perfect_fits.mistake
def bigger_is_worse() -> str:
    """That is the U, which holds up to the threshold. Beyond it, what did more features do to the length of θ?"""
    return "d"


@choice
def twice_the_data() -> str:
    return "a"


@twice_the_data.mistake
def data_always_helps() -> str:
    """More data usually helps, but it also moves the threshold. Compare p with the new n."""
    return "b"


@twice_the_data.mistake
def training_error_decides() -> str:
    """The training error is zero both times, but it says little about new examples. How many exact fits
    are left to choose from?"""
    return "c"


@twice_the_data.mistake
def exact_is_true() -> str:
    """One equation for each unknown gives an exact fit, but it fits the noise in the labels too. What did such a
    fit look like in the first picture?"""
    return "d"
