"""A regression project on the Palmer penguins: split, encode, scale, fit, tune, and predict on secret splits."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from mlbank.exercise import Case, Cases, Matrix, Rng, Vector, choice, question, withheld, without

from .shared.scaling import standardise

PENGUINS = np.loadtxt("penguins.csv", delimiter=",", skiprows=1)
NUMPY_ONLY = [without("sklearn", "scipy")]
DRAWS = 60
BAR = 0.95  # the largest error that passes, as a share of the best one-column line's
FAIR = 0.73  # the largest such share that least squares on all columns has on a secret split

SMALL_X = np.array([[1.0, 20], [4, 10], [2, 50], [7, 30], [5, 60], [3, 30], [6, 10]])
SMALL_Y = np.array([3.0, 5, 6, 11, 9, 4, 8])
NEW_X, NEW_Y = np.array([[2.0, 40], [8, 20]]), np.array([5.0, 10])


@choice
def depth_signs() -> str:
    return "c"


depth_signs.mistake_table(
    both_positive=("a", "The first model cannot see the colours. Where do the birds with the shallowest bills lie?"),
    both_negative=("b", "The second model gives each species its own intercept. Look at one colour at a time."),
    reversed_signs=("d", "Which model sees one cloud of points, and which sees a cloud for each species?"),
)


def split_sizes(rng: Rng) -> Cases:
    n = int(rng.integers(20, 30))
    for sizes in [(int(rng.integers(10, 13)), 3), (n, n - 1), (2, 1)]:
        yield *sizes, np.random.default_rng(rng.integers(2**32))


def many_splits(split_rows: Callable[..., Any], n: int, m: int, rng: Rng) -> list[Any]:
    """`split_rows(n, m, rng)` is run on a copy of `rng`, and then 60 times on `rng` itself. The result is the first two
    splits, and how many different sets of test rows, and different test rows and training rows, occur in the 60."""
    twin = split_rows(n, m, copy.deepcopy(rng))
    splits = [split_rows(n, m, rng) for _ in range(DRAWS)]
    trains, tests = ([frozenset(np.ravel(split[side]).tolist()) for split in splits] for side in (0, 1))
    return [twin, splits[0], [len(set(tests)), len(frozenset.union(*tests)), len(frozenset.union(*trains))]]


@question(
    inputs=split_sizes,
    examples=[(8, 3, np.random.default_rng(0))],
    driver=many_splits,
    any_shape=True,
    rules=NUMPY_ONLY,
)
def split_rows(n: int, m: int, rng: Rng) -> tuple[Vector, Vector]:
    shuffled = rng.permutation(n)
    return shuffled[m:], shuffled[:m]


@split_rows.alternative
def one_at_a_time(n: int, m: int, rng: Rng) -> tuple[list[int], list[int]]:
    train, test = list(range(n)), []
    for _ in range(m):
        test.append(train.pop(rng.integers(len(train))))
    return train, test


@split_rows.alternative
def by_choice(n: int, m: int, rng: Rng) -> tuple[Vector, Vector]:
    test = rng.choice(n, m, replace=False)
    return np.setdiff1d(np.arange(n), test), np.sort(test)


@split_rows.requires
def sized(result: list[Any], n: int, m: int, rng: Rng) -> bool:
    """The result should be two arrays: the n - m training rows, and then the m test rows."""
    return [np.size(side) for side in result[0]] == [n - m, m]


@split_rows.requires
def each_row_once(result: list[Any], n: int, m: int, rng: Rng) -> bool:
    """Some row from 0 to n - 1 is missing, or occurs twice."""
    return all(sorted(np.append(*split)) == list(range(n)) for split in result[:2])


@split_rows.requires
def repeatable(result: list[Any], n: int, m: int, rng: Rng) -> bool:
    """Two generators in the same state give different splits. Does every draw come from `rng`?"""
    return np.array_equal(np.append(*result[0]), np.append(*result[1]))


@split_rows.requires
def shuffled(result: list[Any], n: int, m: int, rng: Rng) -> bool:
    """The same few splits keep coming back, or some row is always on the same side. Any m rows should be possible."""
    sets, tested, trained = np.ravel(result[2])
    if n / 4 <= m <= n - 2:  # Otherwise a fair split may well miss a row in all the draws.
        return bool(sets > 2 * n and tested == trained == n)
    return bool(sets > 1)


split_rows.mistake_table(
    not_shuffled=(lambda n, m: (np.arange(n - m), np.arange(n - m, n)),
        "The test rows are always the last ones. In a sorted table, those are all of one kind."),
    swapped=(lambda split_rows: split_rows[::-1],
        "The two arrays have each other's sizes. Which comes first, and which has m rows?"),
)  # fmt: skip


def coded(rng: Rng) -> Cases:
    for n, kinds, k in [(9, 3, 3), (7, 4, 2), (4, 2, 4), (1, 1, 1)]:
        names = rng.choice(np.arange(-20, 40) / 2, 4, replace=False)
        yield rng.permutation(names[np.arange(n) % kinds]), np.sort(names[:k])[::-1].copy()
    # Codes that are close, or that differ only in sign, are different codes.
    names = np.array([1, 1, -1]) * rng.integers(2, 20) + [0, 0.001, 0]
    yield rng.permutation(names), names[:2]


@question(inputs=coded, examples=[(np.array([2.0, 0, 1, 2]), np.array([2.0, 1]))], rules=NUMPY_ONLY)
def indicators(codes: Vector, levels: Vector) -> Matrix:
    return np.equal.outer(codes, levels).astype(float)


@indicators.alternative
def entry_by_entry(codes: Vector, levels: Vector) -> Matrix:
    table = np.zeros((len(codes), len(levels)))
    for i in range(len(codes)):
        for j in range(len(levels)):
            if codes[i] == levels[j]:
                table[i, j] = 1
    return table


@indicators.alternative
def level_by_level(codes: Vector, levels: Vector) -> Matrix:
    return np.column_stack([codes == level for level in levels])


indicators.mistake_table(
    own_levels=(lambda codes: indicators(codes, np.unique(codes)),
        "Your columns follow the codes that happen to occur, so new birds could get other columns."),
    sorted_levels=(lambda codes, levels: indicators(codes, np.sort(levels)),
        "The columns are right, but they are not in the order of `levels`."),
)  # fmt: skip


standardise.rules = NUMPY_ONLY  # This project forbids the libraries in every step.


def predictions(rng: Rng) -> Cases:
    # The errors are small in one case and huge in another, and in the last two, some examples occur twice.
    for n, different, size in [(2, 2, 0.07), (1, 1, 3), (7, 5, 3), (12, 9, 3000)]:
        yield tuple(rng.normal(0, size, (2, different))[:, np.arange(n) % different])


@question(inputs=predictions, examples=[(np.array([3.0, 5, 4]), np.array([4.0, 1, 4]))], rules=NUMPY_ONLY)
def rmse(y: Vector, predicted: Vector) -> float:
    return np.sqrt(np.mean((y - predicted) ** 2))


@rmse.alternative
def bird_by_bird(y: Vector, predicted: Vector) -> float:
    total = 0.0
    for i in range(len(y)):
        total += (predicted[i] - y[i]) ** 2
    return (total / len(y)) ** 0.5


@rmse.alternative
def as_a_distance(y: Vector, predicted: Vector) -> float:
    return np.linalg.norm(predicted - y) / np.sqrt(y.size)


rmse.mistake_table(
    no_root=(lambda rmse: rmse**2, "For masses in grams, your result is in square grams."),
    no_mean=(lambda rmse, y: rmse * np.sqrt(len(y)), "Your error grows with the number of examples."),
    root_first=(lambda y, predicted: np.mean(np.abs(y - predicted)),
        "This is the mean absolute error. In which order do the mean and the root come?"),
    divided_last=(lambda rmse, y: rmse / np.sqrt(len(y)),
        "Your error shrinks with the number of examples. In which order do the mean and the root come?"),
)  # fmt: skip


def table(rng: Rng, n: int, d: int) -> Matrix:
    """Columns in very different units. No two values are so close that a guard of 1e-8 on their spread shows."""
    return rng.choice(np.arange(-20, 60), (n, d), replace=False) * 10.0 ** (np.arange(d) % 3)


def labelled(rng: Rng, n: int, d: int) -> tuple[Matrix, Vector]:
    """The targets are negative if d is odd. In a larger table, the last example repeats the first."""
    X = table(rng, n, d)
    y = (-1) ** d * (10 + X[:, 0] / 10 + rng.normal(0, 2, n))
    if n >= 6:
        X[-1], y[-1] = X[0], y[0]
    return X, y


def fits(rng: Rng) -> Cases:
    for n, m, d, lam in [(8, 3, 2, 2.0), (3, 3, 5, 0.3), (5, 1, 1, 20.0)]:
        yield *labelled(rng, n, d), table(rng, m, d), lam * rng.uniform(0.7, 1.4)
    X, y = labelled(rng, 6, 3)
    X[:, 1] = 1
    yield X, y, table(rng, 2, 3), rng.uniform(0.5, 2)
    # The penalty is tiny, and the new rows lie far outside the training rows, on both sides.
    X = rng.permutation(9)[:4, None] - 4.0
    yield X, 3 * X[:, 0] + rng.integers(-1, 2, 4), np.array([[-50.0], [70]]), rng.integers(1, 6) / 10_000
    # The spread is small enough for a guard of 1e-6 to show.
    yield X / 10, 3 * X[:, 0], np.array([[7.0]]), 8.0


def ridge_on(Z: Matrix, y: Vector, Z_new: Matrix, lam: float) -> Vector:
    """Ridge regression with a free intercept, on the features as they are."""
    centre = Z.mean(axis=0)
    Z, Z_new = Z - centre, Z_new - centre
    return y.mean() + Z_new @ np.linalg.solve(Z.T @ Z + lam * np.eye(Z.shape[1]), Z.T @ y)


@question(inputs=fits, examples=[(SMALL_X, SMALL_Y, NEW_X, 2.0)], uses=[standardise], rules=NUMPY_ONLY)
def ridge_predict(X: Matrix, y: Vector, X_new: Matrix, lam: float) -> Vector:
    return ridge_on(standardise(X, X), y, standardise(X, X_new), lam)


@ridge_predict.alternative
def by_sums(X: Matrix, y: Vector, X_new: Matrix, lam: float) -> list[float]:
    size = X.shape[1] + 1
    A, b = np.zeros((size, size)), np.zeros(size)
    for row, target in zip(standardise(X, X), y, strict=True):
        x = np.append(1, row)
        A += np.outer(x, x)
        b += target * x
    for j in range(1, size):
        A[j, j] += lam
    theta = np.linalg.inv(A) @ b
    return [theta[0] + theta[1:] @ row for row in standardise(X, X_new)]


@ridge_predict.alternative
def by_extra_rows(X: Matrix, y: Vector, X_new: Matrix, lam: float) -> Vector:
    d = X.shape[1]
    rows = np.vstack([standardise(X, X), np.sqrt(lam) * np.eye(d)])
    weights = np.linalg.lstsq(rows, np.append(y - y.mean(), np.zeros(d)), rcond=None)[0]
    return standardise(X, X_new) @ weights + y.mean()


ridge_predict.mistake_table(
    not_scaled=(lambda X, y, X_new, lam: ridge_on(X, y, X_new, lam),
        "The features are in their original units, so the penalty is harder on some than on others."),
    new_rows_not_scaled=(lambda X, y, X_new, lam: ridge_on(standardise(X, X), y, X_new, lam),
        "The weights are learned on one scale, and applied to new rows on another."),
    new_rows_on_their_own=(lambda X, y, X_new, lam: ridge_on(standardise(X, X), y, standardise(X_new, X_new), lam),
        "The new rows set their own scale, so the same bird would get other numbers in other company."),
    intercept_penalised=(lambda ridge_predict, y, lam: ridge_predict - y.mean() * lam / (len(y) + lam),
        "All predictions are pulled towards zero by the same amount. Which parameter should be free?"),
    no_intercept=(lambda ridge_predict, y: ridge_predict - y.mean(),
        "Your predictions are centred on zero, wherever the targets lie."),
    mean_cost=(lambda X, y, X_new, lam: ridge_predict(X, y, X_new, lam * len(y)),
        "The penalty is n times too strong. Does the cost hold a sum or a mean?"),
)  # fmt: skip


def tables(rng: Rng) -> Cases:
    for n, d in [(4, 3), (2, 2), (3, 1), (1, 5)]:
        yield (rng.normal(0, 2, (n, d)),)
    # An indicator equals its own square, which still gets a column. One row occurs twice, and its square is large.
    yield (np.array([[1.0, 1], [0, -0.001], [1, 1]]) * [1, rng.integers(2000, 6000)],)


@question(inputs=tables, examples=[(np.array([[2.0, 3, 5], [1, 0, -4]]),)], rules=NUMPY_ONLY)
def quadratic(X: Matrix) -> Matrix:
    i, j = np.triu_indices(X.shape[1])
    return np.hstack([X, X[:, i] * X[:, j]])


@quadratic.alternative
def row_by_row(X: Matrix) -> list[list[float]]:
    result = []
    for row in X:
        features = list(row)
        for i in range(len(row)):
            for j in range(i, len(row)):
                features.append(row[i] * row[j])
        result.append(features)
    return result


@quadratic.alternative
def in_blocks(X: Matrix) -> Matrix:
    return np.hstack([X] + [X[:, [i]] * X[:, i:] for i in range(X.shape[1])])


def with_products(X: Matrix, wanted: Callable[[int, int], bool]) -> Matrix:
    d = X.shape[1]
    return np.column_stack([X] + [X[:, i] * X[:, j] for i in range(d) for j in range(d) if wanted(i, j)])


quadratic.mistake_table(
    products_only=(lambda quadratic, X: quadratic[:, X.shape[1] :], "The original columns are missing."),
    no_squares=(lambda X: with_products(X, lambda i, j: i < j), "No column is multiplied by itself."),
    only_squares=(lambda X: np.hstack([X, X**2]), "No column is multiplied by another."),
    both_ways=(lambda X: with_products(X, lambda i, j: True), "Each product of two different columns occurs twice."),
    other_order=(lambda X: with_products(X, lambda i, j: j <= i),
        "All the products are there, in another order. Compare yours with the row in the question."),
)  # fmt: skip


def folded(rng: Rng) -> Cases:
    for n, d, k in [(11, 2, 3), (4, 1, 4), (9, 3, 2)]:
        yield *labelled(rng, n, d), k, rng.uniform(0.5, 3)


def held_out(X: Matrix, y: Vector, fold: Vector, lam: float, fit: Callable[..., Vector]) -> Vector:
    """Each example's prediction by a model of the other folds."""
    predicted = np.zeros(len(y))
    for held in fold == np.unique(fold)[:, None]:
        predicted[held] = fit(X[~held], y[~held], X[held], lam)
    return predicted


@question(inputs=folded, examples=[(SMALL_X, SMALL_Y, 3, 2.0)], uses=[ridge_predict, rmse], rules=NUMPY_ONLY)
def cv_rmse(X: Matrix, y: Vector, k: int, lam: float) -> float:
    return rmse(y, held_out(X, y, np.arange(len(y)) % k, lam, ridge_predict))


@cv_rmse.alternative
def fold_by_fold(X: Matrix, y: Vector, k: int, lam: float) -> float:
    total = 0.0
    for fold in range(k):
        train, held = [], []
        for i in range(len(y)):
            if i % k == fold:
                held.append(i)
            else:
                train.append(i)
        total += len(held) * rmse(y[held], ridge_predict(X[train], y[train], X[held], lam)) ** 2
    return (total / len(y)) ** 0.5


@cv_rmse.alternative
def by_slices(X: Matrix, y: Vector, k: int, lam: float) -> float:
    folds = [slice(j, None, k) for j in range(k)]
    predicted = [ridge_predict(np.delete(X, held, axis=0), np.delete(y, held), X[held], lam) for held in folds]
    return rmse(np.concatenate([y[held] for held in folds]), np.concatenate(predicted))


def fold_errors(X: Matrix, y: Vector, k: int, lam: float) -> Vector:
    predicted = held_out(X, y, np.arange(len(y)) % k, lam, ridge_predict)
    return np.array([rmse(y[j::k], predicted[j::k]) for j in range(k)])


cv_rmse.mistake_table(
    mean_of_folds=(lambda X, y, k, lam: fold_errors(X, y, k, lam).mean(),
        "This is the mean of the folds' errors. The question asks for one error over all the examples."),
    folds_count_equally=(lambda X, y, k, lam: np.sqrt(np.mean(fold_errors(X, y, k, lam) ** 2)),
        "Each fold counts equally here, so an example in a small fold counts for more."),
    blocks=(lambda X, y, k, lam: rmse(y, held_out(X, y, np.sort(np.arange(len(y)) % k), lam, ridge_predict)),
        "Your folds are blocks of consecutive rows. Read again which fold a row belongs to here."),
    overlap=(lambda X, y, lam: rmse(y, ridge_predict(X, y, X, lam)),
        "The held-out examples take part in their own prediction."),
    scaled_first=(lambda X, y, k, lam: rmse(y, held_out(standardise(X, X), y, np.arange(len(y)) % k, lam, ridge_on)),
        "The scale is learned once from all rows, so every held-out fold leaks into it."),
)  # fmt: skip


def searches(rng: Rng) -> Cases:
    # The same three penalties in turn, so that the winner stands first, last and in the middle.
    lams = np.array([0.2, 2, 20]) * rng.uniform(0.8, 1.2)
    X, y = labelled(rng, 7, 2)
    while cv_rmse(X, y, 2, lams[0]) <= cv_rmse(X, y, 2, lams[1]):  # The smallest, which fits best, must not win.
        X, y = labelled(rng, 7, 2)
    for turn in range(3):
        yield X, y, 2, np.roll(lams, turn)
    # The targets lie on a line, so the largest does not win.
    X = table(rng, 8, 1)
    yield X, 30 * X[:, 0], 3, lams[::-1].copy()
    # With targets of zero, all penalties tie exactly, by any method.
    yield table(rng, 4, 1), np.zeros(4), 2, np.roll(lams, -1)
    # The error has two dips, so a search from either end must go on over the peak between them.
    X, y = np.array([[7.0, 9], [6, 8], [6, 6], [4, 7], [4, 0], [1, 6]]), np.array([7.0, 1, 4, 3, 2, 7])
    for largest in (200, 2):
        yield X, y + rng.integers(20), 2, np.array([0.02, 0.5, largest]) * rng.integers(9, 12) / 10
    # Two huge penalties nearly tie on a line, but the smaller is better.
    X = rng.permutation(20)[:6, None] + 1.0
    yield X, 3 * X[:, 0], 2, np.array([2e6, 1e6])


@question(inputs=searches, examples=[(SMALL_X, SMALL_Y, 3, np.array([10.0, 0.1, 1]))], uses=[cv_rmse], rules=NUMPY_ONLY)
def choose_penalty(X: Matrix, y: Vector, k: int, lams: Vector) -> Vector:
    error, negated = min((cv_rmse(X, y, k, lam), -lam) for lam in lams)
    return np.array([-negated, error])


@choose_penalty.alternative
def best_so_far(X: Matrix, y: Vector, k: int, lams: Vector) -> tuple[float, float]:
    best, lowest = 0.0, np.inf
    for lam in lams:
        error = cv_rmse(X, y, k, lam)
        if error < lowest or (error == lowest and lam > best):
            best, lowest = lam, error
    return best, lowest


@choose_penalty.alternative
def largest_first(X: Matrix, y: Vector, k: int, lams: Vector) -> list[float]:
    lams[::-1].sort()
    errors = [cv_rmse(X, y, k, lam) for lam in lams]
    return [lams[np.argmin(errors)], min(errors)]


@choose_penalty.mistake
def stops_at_a_rise(X: Matrix, y: Vector, k: int, lams: Vector) -> list[float]:
    """Your search ends when the error first rises. Can it fall again at a larger penalty?"""
    best, lowest = 0.0, np.inf
    for lam in np.sort(lams):
        if (error := cv_rmse(X, y, k, lam)) > lowest:
            break
        best, lowest = lam, error
    return [best, lowest]


choose_penalty.mistake_table(
    first_on_a_tie=(lambda choose_penalty, y, lams: choose_penalty if y.any() else [lams[0], 0],
        "On a tie you keep the penalty that is listed first. Read the rule for ties again."),
    position=(lambda choose_penalty, lams: [list(lams).index(choose_penalty[0]), choose_penalty[1]],
        "Your first number is a position in the array, not a penalty."),
    by_training_error=(lambda X, y, lams: [lam := min(lams) if y.any() else max(lams),
            rmse(y, ridge_predict(X, y, X, lam))],
        "You judge each penalty on the rows that it was trained on, so the smallest wins."),
)  # fmt: skip


def growing(rng: Rng) -> Cases:
    for n, m, d, step in [(9, 4, 2, 3), (11, 2, 3, 4), (5, 1, 1, 5), (6, 6, 1, 2)]:
        yield *labelled(rng, n, d), *labelled(rng, m, d), step, rng.uniform(0.5, 3)


def errors_at(X: Matrix, y: Vector, rows: list[slice], X_val: Matrix, y_val: Vector, lam: float) -> Vector:
    """The error on `X_val` of a model of each of these slices of the rows."""
    return np.array([rmse(y_val, ridge_predict(X[some], y[some], X_val, lam)) for some in rows])


def firsts(n: int, step: int) -> list[slice]:
    return [slice(size) for size in range(step, n + 1, step)]


@question(
    inputs=growing,
    examples=[(SMALL_X, SMALL_Y, NEW_X, NEW_Y, 3, 2.0)],
    uses=[ridge_predict, rmse],
    rules=NUMPY_ONLY,
)
def learning_curve(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, step: int, lam: float) -> tuple[Vector, Vector]:
    rows = firsts(len(y), step)
    training = np.array([rmse(y[some], ridge_predict(X[some], y[some], X[some], lam)) for some in rows])
    return training, errors_at(X, y, rows, X_val, y_val, lam)


@learning_curve.alternative
def size_by_size(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, step: int, lam: float) -> list[list[float]]:
    training, validation = [], []
    size = step
    while size <= len(y):
        training.append(rmse(y[:size], ridge_predict(X[:size], y[:size], X[:size], lam)))
        validation.append(rmse(y_val, ridge_predict(X[:size], y[:size], X_val, lam)))
        size += step
    return [training, validation]


@learning_curve.alternative
def one_fit_for_both(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, step: int, lam: float) -> Matrix:
    curves = np.zeros((2, len(y) // step))
    for j, size in enumerate(step * (1 + np.arange(len(y) // step))):
        predicted = ridge_predict(X[:size], y[:size], np.vstack([X[:size], X_val]), lam)
        curves[:, j] = rmse(y[:size], predicted[:size]), rmse(y_val, predicted[size:])
    return curves


learning_curve.mistake_table(
    curves_swapped=(lambda learning_curve: learning_curve[::-1], "The two curves are in the wrong order."),
    last_size_lost=(lambda X, y, X_val, y_val, step, lam: learning_curve(X[:-1], y[:-1], X_val, y_val, step, lam),
        "When `step` divides n, the last size is missing."),
    unseen_rows=(lambda learning_curve, X, y, step, lam: (errors_at(X, y, firsts(len(y), step), X, y, lam),
            learning_curve[1]),
        "Your training error includes rows that the model was not trained on."),
)  # fmt: skip


# The whole.


def residuals(X: Matrix, y: Vector, X_new: Matrix, y_new: Vector) -> Vector:
    """The errors of least squares on the new rows."""
    return ridge_on(X, y, X_new, 0) - y_new


def line_error(X: Matrix, y: Vector, X_new: Matrix, y_new: Vector) -> float:
    """The smallest error on the new rows of a least-squares line through one column."""
    Z, Z_new = X - X.mean(axis=0), X_new - X.mean(axis=0)
    lines = y.mean() + Z_new * (y @ Z) / np.sum(Z**2, axis=0)
    return float(np.sqrt(np.mean((lines - y_new[:, None]) ** 2, axis=0)).min())


def disguised(rng: Rng, measurements: list[int]) -> tuple[Matrix, Vector]:
    """The birds, with any one sex and any two species marked by indicators, in other columns and other units."""
    sex, species = PENGUINS[:, 3] == rng.integers(2), PENGUINS[:, [4]] == rng.permutation(3)[:2]
    features = rng.permutation(np.column_stack([PENGUINS[:, measurements], sex, species]), axis=1)
    columns = np.column_stack([features, PENGUINS[:, 5]])
    d = columns.shape[1]
    jittered = (columns - columns.mean(axis=0)) / columns.std(axis=0) + rng.normal(0, 0.02, columns.shape)
    converted = np.round((jittered + rng.uniform(-4, 4, d)) * 10 ** rng.uniform(-1, 1, d), 3)
    return converted[:, :-1], converted[:, -1]


def secret_split(rng: Rng, n: int, m: int, measurements: list[int]) -> Case:
    """A split on which the line happens to do well leaves a sound method too little room, so it is drawn again."""
    X, y = disguised(rng, measurements)
    while True:
        train, new, _ = np.split(rng.permutation(len(y)), [n, n + m])
        split = X[train], y[train], X[new], y[new]
        line = line_error(*split)
        if np.sqrt(np.mean(residuals(*split) ** 2)) <= FAIR * line:
            return *split[:3], withheld(y[new]), withheld(line)


def secret_splits(rng: Rng) -> Cases:
    # The sides of the first are equal, so that `ones_of_the_wrong_length` brings the second into the notebook's check.
    yield secret_split(rng, 165, 165, [1, 2])
    yield secret_split(rng, 175, 158, [0, 1, 2])


def short_split() -> Case:
    """Only sex and Gentoo or not. The new birds are those on which the lines lose most, so that it is easy to pass."""
    rng = np.random.default_rng(0)
    X, y = np.column_stack([PENGUINS[:, 3], PENGUINS[:, 4] == 2]), PENGUINS[:, 5] / 1000
    X = np.round(X + 1 + rng.normal(0, 0.01, X.shape), 2)
    train, rest = np.split(rng.permutation(len(y)), [60])
    *lines, plane = (residuals(Z[train], y[train], Z[rest], y[rest]) ** 2 for Z in (*np.hsplit(X, 2), X))
    new = np.sort(rest[np.argsort(plane - np.min(lines, axis=0), kind="stable")[:60]])
    split = X[train], y[train], X[new], y[new]
    return *split[:3], withheld(y[new]), withheld(line_error(*split))


@question(
    inputs=secret_splits,
    examples=[short_split()],
    uses=[split_rows, indicators, quadratic, choose_penalty, learning_curve],
    rules=NUMPY_ONLY,
)
def fit_and_predict(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    lam, _ = choose_penalty(X_train, y_train, 3, np.array([0.1, 1, 10]))
    return ridge_predict(X_train, y_train, X_new, lam)


@fit_and_predict.alternative
def by_neighbours(X_train: Matrix, y_train: Vector, X_new: Matrix) -> list[float]:
    known, predicted = standardise(X_train, X_train), []
    for row in standardise(X_train, X_new):
        nearest = np.argsort(np.sum((known - row) ** 2, axis=1))[:8]
        predicted.append(sum(y_train[nearest]) / 8)
    return predicted


@fit_and_predict.alternative
def by_a_kernel(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    Z = standardise(X_train, np.vstack([X_train, X_new]))
    lengths, n = np.sum(Z**2, axis=1), len(y_train)
    K = np.exp(-(lengths[:, None] + lengths[:n] - 2 * Z @ Z[:n].T) / 20)
    return y_train.mean() + K[n:] @ np.linalg.solve(K[:n] + 0.3 * np.eye(n), y_train - y_train.mean())


@fit_and_predict.requires
def beats_a_constant(predicted: Vector, X: Matrix, y: Vector, X_new: Matrix, y_new: Vector, line: float) -> bool:
    """Your predictions are no better than the mean of the training targets. Are they in the units of `y_train`, and
    does your code rely on a column's position or units?"""
    return bool(np.mean((predicted - y_new) ** 2) < np.mean((y.mean() - y_new) ** 2))


@fit_and_predict.requires
def beats_the_line(predicted: Vector, X: Matrix, y: Vector, X_new: Matrix, y_new: Vector, line: float) -> bool:
    """Your RMSE is more than 0.95 times that of the best line through one column. Compare your training and validation
    errors: does the model underfit or overfit?"""
    return bool(np.sqrt(np.mean((predicted - y_new) ** 2)) <= BAR * line)


@fit_and_predict.mistake
def one_column(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    """This is a line through one column, which is the baseline to beat. The other columns have more to say."""
    j = np.argmax(np.abs(standardise(X_train, X_train).T @ y_train))
    return ridge_on(X_train[:, [j]], y_train, X_new[:, [j]], 0)


@fit_and_predict.mistake
def ones_of_the_wrong_length(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    """`X_new` need not have as many rows as `X_train`. Where does your code assume that it does?"""
    ones = np.ones((len(X_train), 1))
    return np.hstack([ones, X_new]) @ np.linalg.lstsq(np.hstack([ones, X_train]), y_train, rcond=None)[0]


fit_and_predict.mistake_table(
    the_mean=(lambda y_train, X_new: np.full(len(X_new), y_train.mean()),
        "Every bird gets the mean of the training targets. The features play no part."),
)  # fmt: skip
