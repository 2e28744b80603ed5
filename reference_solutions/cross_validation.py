"""Cross-validation: folds, leaks, the choice of a setting, and the winner's luck."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

SMALL = np.array([[0.0], [4], [1], [8], [3]]), np.array([1.0, 5, 2, 4, 7]), np.array([0.0, 0, 0, 1, 1])


@by_hand(on=(np.array([1.0, 2, 3, 4, 6, 5, 9]), np.array([0, 0, 0, 1, 1, 2, 2])), decimals=2, by_entry=True)
def fold_totals(y: Vector, fold: Vector) -> Vector:
    return np.array([np.sum((y[fold == j] - y[fold != j].mean()) ** 2) for j in range(3)])


fold_totals.mistake_table(
    trained_on_all=(lambda y, fold: np.bincount(fold, (y - y.mean()) ** 2),
        "The held-out examples take part in their own prediction."),
    means=(lambda fold_totals, fold: fold_totals / np.bincount(fold),
        "These are each fold's mean squared error. The question asks for sums."),
)  # fmt: skip


def sizes(rng: Rng) -> Cases:
    for each, left_over in [(3, 0), (2, 1), (5, 2), (1, 3), (1, 0)]:
        k = int(rng.integers(4, 12))
        yield each * k + left_over, k
    yield 2 * int(rng.integers(2, 20)) + 1, 2


@question(inputs=sizes, examples=[(8, 3), (3, 3)])
def fold_numbers(n: int, k: int) -> Vector:
    return np.sort(np.arange(n) % k)


@fold_numbers.alternative
def fold_by_fold(n: int, k: int) -> list[int]:
    numbers = []
    for j in range(k):
        size = n // k
        if j < n % k:
            size += 1
        numbers += [j] * size
    return numbers


@fold_numbers.alternative
def by_splitting(n: int, k: int) -> Vector:
    return np.concatenate([block + j for j, block in enumerate(np.array_split(np.zeros(n), k))])


fold_numbers.mistake_table(
    remainder_lost=(lambda n, k: np.repeat(np.arange(k), n // k),
        "When k does not divide n, some rows get no fold."),
    remainder_in_the_last=(lambda n, k: np.minimum(np.arange(n) // (n // k), k - 1),
        "The last fold takes all the rows that are left over. Which folds should be larger?"),
    extra_folds=(lambda n, k: np.arange(n) // (n // k),
        "The rows that are left over start new folds, so there are more than k."),
    dealt_in_turn=(lambda n, k: np.arange(n) % k,
        "The sizes are right, but a fold's rows are not consecutive."),
)  # fmt: skip


def two_tables(rng: Rng) -> Cases:
    for n, m, d in [(6, 3, 2), (4, 4, 4), (2, 1, 3), (9, 5, 1)]:
        rows = rng.normal(size=(m, d))
        rows[0] += 9 * (-1) ** n
        train = rng.normal(size=(n, d))
        yield train + 0.1 * (train == train.max(axis=0)), rows  # No range is tiny by chance.
    # One feature has small units: 1e-6 added to its range shows, and 1e-8 does not.
    # The other varies little for its size, but is not constant.
    table = np.array([rng.permutation(9)[:5] / 100, rng.permutation(9)[:5] + 1e6]).T
    yield table[:3], table[3:]


@question(inputs=two_tables, examples=[(np.array([[1.0, 10], [3, 50], [2, 20]]), np.array([[2.0, 60], [0, 20]]))])
def rescale(train: Matrix, rows: Matrix) -> Matrix:
    low = train.min(axis=0)
    return (rows - low) / (train.max(axis=0) - low)


@rescale.alternative
def column_by_column(train: Matrix, rows: Matrix) -> Matrix:
    result = np.zeros_like(rows)
    for j in range(train.shape[1]):
        result[:, j] = (rows[:, j] - min(train[:, j])) / (max(train[:, j]) - min(train[:, j]))
    return result


@rescale.alternative
def from_the_top(train: Matrix, rows: Matrix) -> Matrix:
    return 1 - (train.max(axis=0) - rows) / np.ptp(train, axis=0)


rescale.mistake_table(
    leak=(lambda train, rows: rescale(np.vstack([train, rows]), rows),
        "The new rows help to set the scale, so they leak into training."),
    one_scale=(lambda train, rows: (rows - train.min()) / np.ptp(train),
        "All features share one scale, so the one with the largest units still dominates."),
    unchanged=(lambda train, rows: (rows - min(train.min(), rows.min())) / np.ptp(np.vstack([train, rows])),
        "Both bugs remain. Which numbers should decide the scale of one feature?"),
)  # fmt: skip


def smooth(X: Matrix, y: Vector, X_new: Matrix, width: float) -> Vector:
    gaps = np.abs(np.asarray(X_new)[:, None] - np.asarray(X)).sum(axis=2)
    shares = 1 / (1 + (gaps / width) ** 4)
    return shares @ y / shares.sum(axis=1)


def folded(rng: Rng, n: int, d: int, k: int) -> tuple[Matrix, Vector, Vector]:
    return rng.normal(size=(n, d)) * 3.0 ** np.arange(d), rng.normal(size=n), rng.permutation(np.arange(float(n)) % k)


def folded_data(rng: Rng) -> Cases:
    for n, d, k in [(11, 2, 3), (4, 1, 4), (7, 3, 2)]:
        yield *folded(rng, n, d, k), rng.uniform(0.2, 0.6)
    # The first example occurs twice.
    X, y, rows = rng.permutation(9)[:5, None] / 10, rng.permutation(9)[:5] / 2, [0, 1, 2, 3, 4, 0]
    yield X[rows], y[rows], np.arange(6.0) % 3, round(rng.uniform(0.2, 0.6), 2)


def residuals(X: Matrix, y: Vector, train: Vector, held: Vector, width: float) -> Vector:
    """The errors on the rows `held` of a model that is scaled and trained on the rows `train`."""
    scaled = rescale(X[train], X)
    return smooth(scaled[train], y[train], scaled[held], width) - y[held]


def by_fold(X: Matrix, y: Vector, fold: Vector, width: float) -> list[Vector]:
    return [residuals(X, y, fold != j, fold == j, width) for j in sorted(set(fold))]


@question(inputs=folded_data, examples=[(*SMALL, 0.5)], uses=[rescale])
def cv_error(X: Matrix, y: Vector, fold: Vector, width: float) -> float:
    return sum(r @ r for r in by_fold(X, y, fold, width)) / len(y)


@cv_error.alternative
def example_by_example(X: Matrix, y: Vector, fold: Vector, width: float) -> float:
    total = 0.0
    for i in range(len(y)):
        others = [j for j in range(len(y)) if fold[j] != fold[i]]
        train = X[others]
        total += (smooth(rescale(train, train), y[others], rescale(train, X[[i]]), width)[0] - y[i]) ** 2
    return total / len(y)


@cv_error.alternative
def from_all_predictions(X: Matrix, y: Vector, fold: Vector, width: float) -> float:
    predicted = np.zeros_like(y)
    for held in fold == np.unique(fold)[:, None]:
        Z = rescale(X[~held], X)
        predicted[held] = smooth(Z[~held], y[~held], Z[held], width)
    return np.mean((predicted - y) ** 2)


def as_they_are(X: Matrix, y: Vector, fold: Vector, width: float) -> float:
    """The cross-validation error with no scaling inside the folds."""
    return sum(np.sum((smooth(X[fold != j], y[fold != j], X[fold == j], width) - y[fold == j]) ** 2)
        for j in set(fold)) / len(y)  # fmt: skip


cv_error.mistake_table(
    scaled_before_the_split=(lambda X, y, fold, width: as_they_are(rescale(X, X), y, fold, width),
        "The scale is learned once from all rows, so every held-out fold leaks into it."),
    not_scaled=(lambda X, y, fold, width: as_they_are(X, y, fold, width),
        "The features reach the model in their original units."),
    overlap=(lambda X, y, width: np.mean((smooth(rescale(X, X), y, rescale(X, X), width) - y) ** 2),
        "The held-out examples take part in their own prediction."),
    mean_of_means=(lambda X, y, fold, width: np.mean([r @ r / len(r) for r in by_fold(X, y, fold, width)]),
        "Each fold counts equally here, so an example in a small fold counts for more."),
)  # fmt: skip


def searches(rng: Rng) -> Cases:
    # The same three widths in turn, so that the winner stands first, last and in the middle.
    data, widths = folded(rng, 7, 2, 2), np.array([0.15, 0.5, 1.5]) * rng.uniform(0.8, 1.2)
    for turn in range(3):
        yield *data, np.roll(widths, turn)
    # With targets of zero, all widths tie exactly, in any order of summation.
    X, y, fold = folded(rng, 5, 1, 2)
    yield X, np.zeros_like(y), fold, np.array([0.4, 2, 0.1, 0.8]) * rng.uniform(0.8, 1.2)
    # From either end of these widths, the error rises before it falls to its lowest.
    X, fold = np.c_[[0.0, 5, 7, 8, 14, 19]] + rng.integers(20), np.arange(6.0) % 2
    y, widths = np.array([2.0, 4, 9, 8, 4, 3]) * rng.integers(1, 9), np.array([0.02, 0.15, 0.3, 1.2, 4])
    yield X, y, fold, (widths * rng.uniform(0.98, 1.02)).round(3)
    # On a straight line the narrowest of these wins. It leads by about a millionth, which is no exact tie.
    yield X, X[:, 0], fold, np.array([2.0, 1, 4]) * rng.integers(25, 35)


@question(inputs=searches, examples=[(*SMALL, np.array([2.0, 0.1, 0.5]))], uses=[cv_error])
def best_width(X: Matrix, y: Vector, fold: Vector, widths: Vector) -> Vector:
    error, negated = min((cv_error(X, y, fold, width), -width) for width in widths)
    return np.array([-negated, error])


@best_width.alternative
def best_so_far(X: Matrix, y: Vector, fold: Vector, widths: Vector) -> tuple[float, float]:
    best, lowest = 0.0, np.inf
    for width in sorted(widths):
        error = cv_error(X, y, fold, width)
        if error <= lowest:
            best, lowest = width, error
    return best, lowest


@best_width.alternative
def widest_first(X: Matrix, y: Vector, fold: Vector, widths: Vector) -> list[float]:
    ordered = np.sort(widths)[::-1]
    errors = [cv_error(X, y, fold, width) for width in ordered]
    return [ordered[np.argmin(errors)], min(errors)]


@best_width.mistake
def close_for_equal(X: Matrix, y: Vector, fold: Vector, widths: Vector) -> list[float]:
    """You take errors that are merely close for a tie. Read the rule for ties again."""
    errors = np.array([cv_error(X, y, fold, width) for width in widths])
    return [widths[np.isclose(errors, errors.min())].max(), errors.min()]


best_width.mistake_table(
    first_on_a_tie=(lambda best_width, y, widths: best_width if y.any() else [widths[0], 0],
        "On a tie you keep the width that is listed first. Read the rule for ties again."),
    position=(lambda best_width, widths: [list(widths).index(best_width[0]), best_width[1]],
        "Your first number is a position in the array, not a width."),
)  # fmt: skip


def labelled(rng: Rng) -> Cases:
    for n, used, classes in [(15, 2, 2), (30, 4, 4), (9, 3, 5), (1, 3, 3)]:
        y, predicted = rng.integers(used, size=(2, n)).astype(float)
        predicted[0] = (y[0] + 1) % used
        yield y, predicted, classes


@question(inputs=labelled, examples=[(np.array([0.0, 0, 1, 1, 1]), np.array([0.0, 1, 1, 2, 1]), 3)])
def confusion(y: Vector, predicted: Vector, classes: int) -> Matrix:
    names = np.arange(classes)
    return (names[:, None] == y).astype(float) @ (predicted[:, None] == names)


@confusion.alternative
def by_tallying(y: Vector, predicted: Vector, classes: int) -> list[list[int]]:
    counts = [[0] * classes for _ in range(classes)]
    for i in range(len(y)):
        counts[int(y[i])][int(predicted[i])] += 1
    return counts


@confusion.alternative
def by_cell_number(y: Vector, predicted: Vector, classes: int) -> Matrix:
    return np.bincount((classes * y + predicted).astype(int), minlength=classes**2).reshape(classes, classes)


confusion.mistake_table(
    axes_swapped=(lambda confusion: confusion.T,
        "Rows and columns are swapped. Which of them is the true class?"),
    counted_once=(lambda confusion: np.minimum(confusion, 1),
        "No count passes 1. With arrays as indices, `+=` adds only once to a repeated entry."),
    absent_classes=(lambda y, predicted: confusion(y, predicted, int(max(*y, *predicted)) + 1),
        "The matrix is too small when the last classes never occur."),
)  # fmt: skip


@choice
def report() -> str:
    return "d"


report.mistake_table(
    winning_score=("a", "Those examples did not train the model. Did they help to choose it?"),
    new_folds=("b", "The folds are new, but the noise in the examples is the noise that picked the winner."),
    mean_of_all=("c", "That describes a setting picked at random, and many of the 200 may be poor."),
)  # fmt: skip


def contests(rng: Rng) -> Cases:
    for n, m in [(1, 2), (4, 1), (6, 3), (20, int(rng.integers(5, 15)))]:
        weights = rng.uniform(0.2, 1, size=n + 1)
        yield weights / weights.sum(), m
    rare = rng.uniform(0.001, 0.002)
    yield np.array([0, rare, 0, 0.5 - rare, 0.5]), int(rng.integers(500, 1001))
    # Among so many classifiers, even a chance of less than one in a million counts.
    tiny = rng.integers(2, 9)
    yield np.array([tiny, 6e6 - tiny, 4e6]) / 1e7, int(rng.integers(500, 1001))


@question(inputs=contests, examples=[(np.array([0.25, 0.5, 0.25]), 2), (np.array([0.1, 0.2, 0.3, 0.4]), 1)])
def winner_errors(chances: Vector, m: int) -> float:
    at_least = np.cumsum(chances[::-1])[::-1]
    return np.sum(at_least[1:] ** m)


@winner_errors.alternative
def count_by_count(chances: Vector, m: int) -> float:
    total = 0.0
    for j in range(len(chances)):
        total += j * (sum(chances[j:]) ** m - sum(chances[j + 1 :]) ** m)
    return total


@winner_errors.alternative
def from_the_distribution(chances: Vector, m: int) -> float:
    at_most = 1 - (1 - np.cumsum(chances)) ** m
    return np.arange(len(chances)) @ np.diff(at_most, prepend=0)


winner_errors.mistake_table(
    no_selection=(lambda chances: np.arange(len(chances)) @ chances,
        "This is one classifier's expected count. Choosing the best of m should change it."),
    the_loser=(lambda chances, m: np.sum(1 - np.cumsum(chances) ** m),
        "Your count grows with m: it belongs to the worst classifier."),
    all_equal=(lambda chances, m: np.arange(len(chances)) @ chances**m,
        "You count only outcomes in which all classifiers tie. The others may do worse than the winner."),
    one_too_many=(lambda winner_errors: winner_errors + 1,
        "Even a perfect classifier would be charged an error. Check where your sum starts."),
    as_a_rate=(lambda winner_errors, chances: winner_errors / (len(chances) - 1),
        "This is an error rate. The question asks for a count."),
)  # fmt: skip
