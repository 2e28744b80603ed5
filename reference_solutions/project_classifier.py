"""A project: read handwritten digits with softmax regression. The data's credit is in project_classifier_files/."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Case, Cases, Matrix, Rng, Vector, by_hand, question, withheld, without

TABLE = np.loadtxt("digits.csv", delimiter=",", skiprows=1)
PIXELS, DIGITS = TABLE[:, :-1], TABLE[:, -1]
KNOWN, NEW = 25, 15  # images of each digit in a secret split
BAR = 0.3
UNITS = np.repeat([2.0, 5000], [61, 3])  # Three columns drown the rest, unless they are scaled.

CODES = np.array([7.5, -2, 4])
SMALL = (
    np.array([[0.0, 30], [1, 10], [4, 20], [5, 60], [2, 50], [9, 40], [3, 0]]),
    np.array([4, 4, 7.5, 7.5, 4, 7.5, 4]),
    np.array([0.0, 1, 0, 1, 0, 1, 1]),
)


def codes(rng: Rng, k: int) -> Vector:
    """Names for k classes, in no order. None is a whole number, so none can be taken for a position."""
    return rng.permutation(200)[:k] - 99.5


def close_codes(rng: Rng, k: int) -> Vector:
    """Names that rounding merges, but that `np.isclose` tells apart."""
    return (rng.integers(2, 20) + (1 + rng.permutation(k)) / 1000).round(3)


def with_ones(X: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(X)), X])


@by_hand(on=(DIGITS,), decimals=3)
def baseline(y: Vector) -> float:
    return float(min(np.mean(y != code) for code in np.unique(y)))


baseline.mistake_table(
    accuracy=(lambda baseline: 1 - baseline,
        "This is the share of images that the model gets right."),
    equal_classes=(0.9,
        "That would hold if all ten digits were equally common. Count them."),
    per_cent=(lambda baseline: 100 * baseline,
        "This is a percentage. The question asks for a share, from 0 to 1."),
)  # fmt: skip


def labels_to_deal(rng: Rng) -> Cases:
    for least, k in [([12, 15], 2), ([14, 12, 21], 3), ([19, 5, 13, 15], 5), ([16], 4)]:
        sizes = np.array(least) + k * rng.integers(2, size=len(least))
        y = np.repeat((close_codes if k == 5 else codes)(rng, len(least)), sizes)
        yield y if k == 3 else rng.permutation(y), k, np.random.default_rng(int(rng.integers(10**6)))


def five_deals(deal_folds: Callable[..., Vector], y: Vector, k: int, rng: Rng) -> list[Vector]:
    """`deal_folds` is run five times, with generators seeded from `rng`. Only the first two share a seed."""
    seeds = rng.integers(10**9, size=4)
    return [deal_folds(y.copy(), k, np.random.default_rng(seed)) for seed in (seeds[0], *seeds)]


def within_classes(y: Vector, numbers: Callable[[int], Vector]) -> Vector:
    """Each class's rows get `numbers` of the class's size."""
    fold = np.zeros(len(y))
    for code in np.unique(y):
        fold[y == code] = numbers(int(np.sum(y == code)))
    return fold


@question(inputs=labels_to_deal, examples=[(np.tile(CODES[:2], 12), 3, np.random.default_rng(0))], driver=five_deals)
def deal_folds(y: Vector, k: int, rng: Rng) -> Vector:
    return within_classes(y, lambda n: rng.permutation(n) % k)


@deal_folds.requires
def numbered(deals: list[Vector], y: Vector, k: int, rng: Rng) -> bool:
    """The folds must be numbered from 0 to k − 1, and each must have examples."""
    return all(set(fold.tolist()) == set(range(k)) for fold in deals)


@deal_folds.requires
def stratified(deals: list[Vector], y: Vector, k: int, rng: Rng) -> bool:
    """Some class is spread unevenly. Count its examples in each fold."""
    counts = [[np.sum(fold[y == code] == j) for j in range(k)] for fold in deals for code in np.unique(y)]
    return bool(np.ptp(counts, axis=1).max() <= 1)


@deal_folds.requires
def repeatable(deals: list[Vector], y: Vector, k: int, rng: Rng) -> bool:
    """The same seed gives other folds the second time. Does every draw come from `rng`?"""
    return np.array_equal(deals[0], deals[1])


@deal_folds.requires
def shuffled(deals: list[Vector], y: Vector, k: int, rng: Rng) -> bool:
    """In some class, the same examples share a fold whatever the seed. Is their order drawn from `rng`?"""
    # A smaller class has so few partitions that four could be the same by chance.
    large = [y == code for code in np.unique(y) if np.sum(y == code) >= 12]
    return all(len({(fold[rows, None] == fold[rows]).tobytes() for fold in deals}) > 1 for rows in large)


@deal_folds.alternative
def card_by_card(y: Vector, k: int, rng: Rng) -> list[int]:
    fold = [0] * len(y)
    dealt = dict.fromkeys(y, 0)
    for i in rng.permutation(len(y)):
        fold[i] = dealt[y[i]] % k
        dealt[y[i]] += 1
    return fold


@deal_folds.alternative
def by_one_sort(y: Vector, k: int, rng: Rng) -> Vector:
    return np.argsort(np.lexsort((rng.random(len(y)), y))) % k


deal_folds.mistake_table(
    classes_ignored=(lambda y, k, rng: rng.permutation(len(y)) % k,
        "The folds are equal in size, but chance decides how many of each class they get."),
    not_shuffled=(lambda y, k: within_classes(y, lambda n: np.arange(n) % k),
        "The order of the rows decides the folds, and `rng` plays no part."),
    drawn_one_by_one=(lambda y, k, rng: rng.integers(k, size=len(y)),
        "Each example draws its fold alone, so nothing keeps the folds even."),
)  # fmt: skip


def tables(rng: Rng) -> Cases:
    for n, m, d, constant in [(6, 3, 2, []), (4, 4, 4, [0, 3]), (5, 1, 3, [1]), (9, 5, 1, [])]:
        both = (rng.normal(1, size=(n + m, d)) * 0.5 * 4.0 ** np.arange(d)).round(2)
        both[:n, constant] = rng.integers(1, 9, size=len(constant))
        yield both[:n], both[n:]
    # One row occurs twice. The first column is small, so that a guard of 1e-6 shows, though not one of 1e-8.
    both = np.column_stack([np.append(rng.permutation(3), [-4, 7]) / 5, 1000 * rng.permutation(20)[:5]])
    yield both[[0, 1, 1, 2]], both[3:]


def scaled(train: Matrix, rows: Matrix, spread: Vector | float) -> Matrix:
    return (rows - train.mean(axis=0)) / np.where(np.ptp(train, axis=0) > 0, spread, np.inf)


@question(
    inputs=tables,
    examples=[(np.array([[1.0, 10, 5], [3, 50, 5]]), np.array([[2.0, 60, 5], [0, 20, 7], [4, 30, 5]]))],
)
def design(train: Matrix, rows: Matrix) -> Matrix:
    return with_ones(scaled(train, rows, train.std(axis=0)))


@design.alternative
def column_by_column(train: Matrix, rows: Matrix) -> Matrix:
    result = np.zeros((len(rows), train.shape[1] + 1))
    result[:, 0] = 1
    for j in range(train.shape[1]):
        column = train[:, j]
        if column.max() > column.min():
            result[:, j + 1] = (rows[:, j] - column.mean()) / math.sqrt(np.mean((column - column.mean()) ** 2))
    return result


@design.alternative
def in_place(train: Matrix, rows: Matrix) -> Matrix:
    mean, spread = train.mean(axis=0), np.sqrt(train.var(axis=0))
    rows -= mean
    rows /= spread + 1e-12
    rows[:, spread < 1e-9] = 0
    return np.insert(rows, 0, 1, axis=1)


design.mistake_table(
    leak=(lambda train, rows: design(np.vstack([train, rows]), rows),
        "The new rows help to set the scale, so they leak into training."),
    own_scale=(lambda rows: design(rows, rows),
        "The rows are scaled by their own means and spreads. The model knows another scale."),
    divided_by_zero=(lambda train, rows: with_ones((rows - train.mean(axis=0)) / train.std(axis=0)),
        "A column that is constant in `train` is divided by zero."),
    constant_kept=(lambda train, rows: with_ones((rows - train.mean(0)) / np.where(train.std(0), train.std(0), 1)),
        "A column that is constant in `train` still varies in your result."),
    n_minus_one=(lambda train, rows: with_ones(scaled(train, rows, train.std(axis=0, ddof=1))),
        "Your spreads are a little too large. By what do you divide the sum of squares?"),
    by_the_variance=(lambda train, rows: with_ones(scaled(train, rows, train.var(axis=0))),
        "Your result still depends on the units of a column. What units does your divisor have?"),
    no_ones=(lambda design: design[:, 1:],
        "The column for the intercept is missing."),
)  # fmt: skip


def coded_labels(rng: Rng) -> Cases:
    for n, used, k in [(7, 3, 3), (4, 4, 4), (1, 2, 2), (9, 3, 5)]:
        classes = np.roll(np.sort(codes(rng, k)), 1)
        yield classes[rng.permutation(max(n, used))[:n] % used], classes
    # Codes that are close, or that differ only in sign, are different codes.
    close = close_codes(rng, 2)
    classes = np.append(close, -close[0])
    yield rng.permutation(classes), classes


@question(inputs=coded_labels, examples=[(np.array([4, 7.5, 4, -2]), CODES)])
def one_hot(y: Vector, classes: Vector) -> Matrix:
    return np.equal.outer(y, classes).astype(float)


@one_hot.alternative
def label_by_label(y: Vector, classes: Vector) -> Matrix:
    Y = np.zeros((len(y), len(classes)))
    for i in range(len(y)):
        Y[i, list(classes).index(y[i])] = 1
    return Y


@one_hot.alternative
def class_by_class(y: Vector, classes: Vector) -> Matrix:
    return np.column_stack([y == code for code in classes])


one_hot.mistake_table(
    sorted_classes=(lambda y, classes: one_hot(y, np.sort(classes)),
        "Your columns are in the order of the codes' sizes. `classes` has an order of its own."),
    present_only=(lambda y: one_hot(y, np.unique(y)),
        "Your columns come from the codes in `y`. Some classes may be absent from it."),
)  # fmt: skip


def training_set(rng: Rng, n: int, d: int, k: int, size: float = 1) -> tuple[Matrix, Matrix]:
    """The classes differ in size, so that the intercepts matter."""
    return with_ones((size * rng.normal(size=(n, d))).round(2)), np.eye(k)[rng.permutation(n) % (k + 1) % k]


def fits(rng: Rng) -> Cases:
    for n, d, k, steps in [(8, 2, 3, 4), (3, 2, 3, 1), (1, 3, 4, 2), (7, 1, 2, 9)]:
        yield *training_set(rng, n, d, k), round(rng.uniform(0.2, 0.7), 2), round(rng.uniform(0.3, 0.8), 2), steps
    yield *training_set(rng, 5, 2, 3), 0.0, round(rng.uniform(0.3, 0.8), 2), 3
    # After one step, the scores of some rows are in the thousands, and those of another are small.
    # The second row has two scores that are too large for `np.exp`, so clipping would make them equal.
    far = np.array([[200.0], [-150], [0.01], [160]]) * rng.uniform(0.9, 1.1, size=(4, 1)).round(2)
    yield with_ones(far.round(3)), np.eye(3)[[0, 1, 2, 0]], 0.25, 0.5, 2
    # The gradient is tiny from the start, but every step counts at this rate. One example occurs twice.
    near = np.array([[1.0], [1], [-1], [-2]]) * rng.integers(2, 8) / 1e7
    yield with_ones(near), np.eye(2)[[0, 0, 1, 1]], 0.0, 50.0, 2


def softmax(Z: Matrix, axis: int | None = 1) -> Matrix:
    E = np.exp(Z - Z.max(axis=axis, keepdims=True))
    return E / E.sum(axis=1, keepdims=True)


def unshifted(Z: Matrix) -> Matrix:
    return np.exp(Z) / np.exp(Z).sum(axis=1, keepdims=True)


def climb(
    X: Matrix, Y: Matrix, penalty: float, rate: float, steps: int, free: int = 1, g: Callable[..., Matrix] = softmax
) -> Matrix:
    """Gradient ascent, in which the first `free` rows have no penalty and `g` makes scores into probabilities."""
    Theta = np.zeros((X.shape[1], Y.shape[1]))
    pull = penalty * (np.arange(len(Theta)) >= free)[:, None]
    for _ in range(steps):
        Theta += rate * (X.T @ (Y - g(X @ Theta)) / len(X) - pull * Theta)
    return Theta


@question(
    inputs=fits,
    examples=[(np.array([[1.0, -1], [1, 0.5], [1, 2], [1, 0]]), np.eye(3)[[0, 2, 1, 2]], 0.25, 0.5, 2)],
)
def fit(X: Matrix, Y: Matrix, penalty: float, rate: float, steps: int) -> Matrix:
    return climb(X, Y, penalty, rate, steps)


@fit.alternative
def example_by_example(X: Matrix, Y: Matrix, penalty: float, rate: float, steps: int) -> Matrix:
    Theta = np.zeros((len(X[0]), len(Y[0])))
    for _ in range(steps):
        G = np.zeros_like(Theta)
        for i in range(len(X)):
            z = X[i] @ Theta
            weights = np.exp(z - max(z))
            G += np.outer(X[i], Y[i] - weights / sum(weights)) / len(X)
        for j in range(1, len(Theta)):
            G[j] -= penalty * Theta[j]
        Theta = Theta + rate * G
    return Theta


@fit.alternative
def by_weight_decay(X: Matrix, Y: Matrix, penalty: float, rate: float, steps: int) -> Matrix:
    W = np.zeros((Y.shape[1], X.shape[1]))
    for _ in range(steps):
        Z = W @ X.T
        excess = np.exp(Z - np.logaddexp.reduce(Z)) - Y.T
        W[:, 1:] *= 1 - rate * penalty
        W -= rate / len(X) * excess @ X
    return W.T


fit.mistake_table(
    intercepts_penalised=(lambda X, Y, penalty, rate, steps: climb(X, Y, penalty, rate, steps, free=0),
        "The intercepts are pulled towards zero too. Over which rows does the penalty's sum run?"),
    summed=(lambda X, Y, penalty, rate, steps: fit(X, Y, penalty / len(X), rate * len(X), steps),
        "Your steps grow with the number of examples. Is the log-likelihood a sum here?"),
    penalty_averaged=(lambda X, Y, penalty, rate, steps: fit(X, Y, penalty / len(X), rate, steps),
        "Your penalty weakens as the examples grow in number. Which term does n divide?"),
    penalty_doubled=(lambda X, Y, penalty, rate, steps: fit(X, Y, 2 * penalty, rate, steps),
        "The penalty pulls twice as hard as it should. Differentiate its term again."),
    penalty_rewards=(lambda X, Y, penalty, rate, steps: fit(X, Y, -penalty, rate, steps),
        "Your penalty pushes the weights away from zero."),
    no_penalty=(lambda X, Y, rate, steps: fit(X, Y, 0.0, rate, steps),
        "The penalty has no effect on your weights."),
    descent=(lambda X, Y, penalty, rate, steps: fit(X, Y, penalty, -rate, steps),
        "Your steps lower the objective. They should climb."),
    one_step=(lambda X, Y, penalty, rate: fit(X, Y, penalty, rate, 1),
        "Only the first step is taken. Is `return` inside the loop?"),
    overflow=(lambda X, Y, penalty, rate, steps: climb(X, Y, penalty, rate, steps, g=unshifted),
        "Large scores overflow in your softmax. The lesson `softmax` deals with that."),
    scores_clipped=(lambda X, Y, penalty, rate, steps:
        climb(X, Y, penalty, rate, steps, g=lambda Z: unshifted(Z.clip(-500, 500))),
        "Clipping makes two large scores equal. Which change to a row of scores keeps its probabilities?"),
)  # fmt: skip


def models(rng: Rng) -> Cases:
    for m, d, k in [(9, 2, 3), (4, 3, 4), (1, 2, 5), (8, 1, 2)]:
        # Eighths multiply and add exactly, so a tie is a tie in any order of summation.
        X, Theta = with_ones(rng.integers(-16, 17, size=(m, d)) / 8), rng.integers(-16, 17, size=(d + 1, k)) / 8
        yield X, Theta, codes(rng, k)
    # Each class wins a row, and then come two ties, and a row that is nearly a tie. All scores are below 30.
    size = int(rng.integers(1, 99)) / 8
    X = with_ones(np.vstack([size * np.array([[2, 0], [0, 2], [0, 0], [2, 2], [0, 1]]), [20, 20.0001]]))
    yield X, np.array([[0.0, 0, size], [1, 0, 0], [0, 1, 0]]), np.roll(np.sort(codes(rng, 3)), 1)


@question(
    inputs=models,
    examples=[(np.array([[1.0, -2], [1, 0], [1, 3]]), np.array([[0.0, 1, 0], [1, 0, -1]]), CODES)],
)
def predict(X: Matrix, Theta: Matrix, classes: Vector) -> Vector:
    return classes[np.argmax(X @ Theta, axis=1)]


@predict.alternative
def best_so_far(X: Matrix, Theta: Matrix, classes: Vector) -> list[float]:
    predicted = []
    for x in X:
        scores, best = x @ Theta, 0
        for c in range(len(classes)):
            if scores[c] > scores[best]:
                best = c
        predicted.append(classes[best])
    return predicted


@predict.alternative
def by_probability(X: Matrix, Theta: Matrix, classes: Vector) -> Vector:
    return np.take(classes, softmax(X @ Theta).argmax(axis=1))


predict.mistake_table(
    positions=(lambda X, Theta: np.argmax(X @ Theta, axis=1),
        "These are the numbers of columns, not the codes of classes."),
    last_on_a_tie=(lambda X, Theta, classes: predict(X, Theta[:, ::-1], classes[::-1]),
        "On a tie you take the class that is listed last."),
    lowest_score=(lambda X, Theta, classes: predict(X, -Theta, classes),
        "You name the least likely class."),
)  # fmt: skip


def folded(rng: Rng, sizes: list[int], d: int, k: int) -> tuple[Matrix, Vector, Vector]:
    """Labels that are noise, and folds on unlike scales, so that any leak changes some predictions."""
    y = rng.permutation(np.repeat(codes(rng, len(sizes)), sizes))
    fold = within_classes(y, lambda n: rng.permutation(n) % k)
    return (rng.normal(size=(len(y), d)) * (1 + fold[:, None]) + 2 * fold[:, None]).round(2), y, fold


def validations(rng: Rng) -> Cases:
    for sizes, d, k, steps in [
        ([14, 10, 8], 3, 3, 6),
        ([11, 7], 4, 2, 3),
        ([9, 7, 6, 5], 5, 4, 9),
        ([22, 16, 12], 6, 2, 4),
    ]:
        yield *folded(rng, sizes, d, k), round(rng.uniform(0.6, 1.2), 2), round(rng.uniform(0.4, 0.7), 2), steps


def trained_on(A: Matrix, y: Vector, B: Matrix, penalty: float, rate: float, steps: int) -> Vector:
    """The predictions for the design matrix B of a model that is fitted to the design matrix A."""
    classes = np.unique(y)
    return predict(B, fit(A, one_hot(y, classes), penalty, rate, steps), classes)


def in_turn(
    X: Matrix, y: Vector, fold: Vector, settings: tuple[float, float, int], scale: Callable[[Matrix, Matrix], Matrix]
) -> Vector:
    predicted = np.zeros(len(y))
    for j in np.unique(fold):
        train, held = X[fold != j], X[fold == j]
        predicted[fold == j] = trained_on(scale(train, train), y[fold != j], scale(train, held), *settings)
    return predicted


@question(inputs=validations, examples=[(*SMALL, 0.1, 0.5, 3)], uses=[design, one_hot, fit, predict])
def held_out(X: Matrix, y: Vector, fold: Vector, penalty: float, rate: float, steps: int) -> Vector:
    return in_turn(X, y, fold, (penalty, rate, steps), design)


@held_out.alternative
def row_by_row(X: Matrix, y: Vector, fold: Vector, penalty: float, rate: float, steps: int) -> list[float]:
    predicted = [0.0] * len(y)
    for j in range(int(max(fold)) + 1):
        others = [i for i in range(len(y)) if fold[i] != j]
        classes = np.array(list(set(y[others])))
        Z = design(X[others], X)
        Theta = fit(Z[others], one_hot(y[others], classes), penalty, rate, steps)
        for i in range(len(y)):
            if fold[i] == j:
                predicted[i] = predict(Z[[i]], Theta, classes)[0]
    return predicted


@held_out.alternative
def from_every_model(X: Matrix, y: Vector, fold: Vector, penalty: float, rate: float, steps: int) -> Vector:
    masks = fold != np.unique(fold)[:, None]
    every = [trained_on(design(X[m], X[m]), y[m], design(X[m], X), penalty, rate, steps) for m in masks]
    return np.array(every)[fold.astype(int), np.arange(len(y))]


def on_itself(X: Matrix, y: Vector, penalty: float, rate: float, steps: int) -> Vector:
    A = design(X, X)
    return trained_on(A, y, A, penalty, rate, steps)


held_out.mistake_table(
    scaled_before_the_split=(lambda X, y, fold, penalty, rate, steps:
        in_turn(design(X, X), y, fold, (penalty, rate, steps), lambda train, rows: rows),
        "The scale is learned once from all rows, so every held-out fold leaks into it."),
    scaled_apart=(lambda X, y, fold, penalty, rate, steps:
        in_turn(X, y, fold, (penalty, rate, steps), lambda train, rows: design(rows, rows)),
        "The held-out rows get a scale of their own, which the model never saw."),
    overlap=(lambda X, y, penalty, rate, steps: on_itself(X, y, penalty, rate, steps),
        "The held-out examples take part in their own prediction."),
    in_order_of_folds=(lambda held_out, fold: held_out[np.argsort(fold, kind="stable")],
        "Your predictions are grouped by fold, so they no longer line up with `y`."),
)  # fmt: skip


def searches(rng: Rng) -> Cases:
    # Two weak penalties tie with no error, and a strong one loses the small class. The winner stands in each place.
    y = rng.permutation(np.repeat(classes := close_codes(rng, 2), [10, 4]))
    X = (4.0 * (y == classes[1]) + rng.uniform(size=14)).round(2)[:, None]
    fold = within_classes(y, lambda n: rng.permutation(n) % 2)
    penalties = np.array([0.01, 0.05, 3]) * int(rng.integers(90, 111)) / 100
    for turn in range(3):
        yield X, y, fold, np.roll(penalties.round(4), turn), 0.4, 8
    yield *folded(rng, [10, 8, 5], 4, 3), np.array([0.1, 0.9]), 0.6, 4
    yield *folded(rng, [9, 7], 3, 2), rng.uniform(0.1, 1, size=1).round(2), 0.5, 3
    # The middle penalty is the worst. The smallest wins on the first table, and the largest on the second.
    for columns in (
        [[9, 4, 2, 7, 3, 4, 4, 6], [5, 9, 0, 4, 4, 7, 9, 8]],
        [[2, 9, 2, 6, 4, 3, 8, 8], [7, 7, 4, 0, 0, 5, 0, 8]],
    ):
        X, y = np.transpose(columns) + rng.integers(20, size=2), np.repeat(codes(rng, 2), [5, 3])
        yield X.astype(float), y, np.arange(8.0) % 2, np.array([0.1, 0.6, 2]) * rng.integers(9, 12) / 10, 0.5, 4


def winner(penalties: Vector, errors: list[float]) -> Vector:
    error, negated = min(zip(errors, -penalties, strict=True))
    return np.array([-negated, error])


def errors_of(X: Matrix, y: Vector, fold: Vector, penalties: Vector, rate: float, steps: int) -> list[float]:
    return [float(np.mean(held_out(X, y, fold, penalty, rate, steps) != y)) for penalty in penalties]


@question(inputs=searches, examples=[(*SMALL, np.array([1.0, 0.1]), 0.5, 3)], uses=[held_out])
def tune(X: Matrix, y: Vector, fold: Vector, penalties: Vector, rate: float, steps: int) -> Vector:
    return winner(penalties, errors_of(X, y, fold, penalties, rate, steps))


@tune.alternative
def by_counting(X: Matrix, y: Vector, fold: Vector, penalties: Vector, rate: float, steps: int) -> tuple[float, float]:
    best, fewest = 0.0, len(y)
    for penalty in sorted(penalties):
        predicted, wrong = held_out(X, y, fold, penalty, rate, steps), 0
        for i in range(len(y)):
            if predicted[i] != y[i]:
                wrong += 1
        if wrong <= fewest:
            best, fewest = penalty, wrong
    return best, fewest / len(y)


@tune.alternative
def by_accuracy(X: Matrix, y: Vector, fold: Vector, penalties: Vector, rate: float, steps: int) -> list[float]:
    penalties[::-1].sort()
    right = [np.mean(held_out(X, y, fold, penalty, rate, steps) == y) for penalty in penalties]
    return [penalties[np.argmax(right)], 1 - max(right)]


@tune.mistake
def stops_at_a_rise(X: Matrix, y: Vector, fold: Vector, penalties: Vector, rate: float, steps: int) -> list[float]:
    """Your search ends when the error first rises. Can it fall again at a larger penalty?"""
    best, lowest = 0.0, np.inf
    for penalty in np.sort(penalties):
        if (error := np.mean(held_out(X, y, fold, penalty, rate, steps) != y)) > lowest:
            break
        best, lowest = penalty, error
    return [best, lowest]


tune.mistake_table(
    smallest_on_a_tie=(lambda X, y, fold, penalties, rate, steps:
        abs(winner(-penalties, errors_of(X, y, fold, penalties, rate, steps))),
        "On a tie you keep the weakest penalty. Read the rule for ties again."),
    first_on_a_tie=(lambda X, y, fold, penalties, rate, steps:
        min(zip(penalties, errors_of(X, y, fold, penalties, rate, steps), strict=True), key=lambda pair: pair[1]),
        "On a tie you keep the penalty that is listed first. Read the rule for ties again."),
    training_error=(lambda X, y, penalties, rate, steps:
        winner(penalties, [np.mean(on_itself(X, y, penalty, rate, steps) != y) for penalty in penalties]),
        "Each penalty is judged on the examples that trained its model."),
    as_a_count=(lambda tune, y: tune * [1, len(y)],
        "Your second number counts the errors. The question asks for their share."),
    accuracy=(lambda tune: [tune[0], 1 - tune[1]],
        "Your second number is the share of predictions that are right."),
)  # fmt: skip


def predictions(rng: Rng) -> Cases:
    for n, used, k in [(15, 2, 2), (30, 4, 4), (12, 3, 5), (1, 3, 3)]:
        classes = np.roll(np.sort((close_codes if k == 4 else codes)(rng, k)), 1)
        true, predicted = rng.integers(used, size=(2, n))
        predicted[0] = (true[0] + 1) % used
        yield classes[true], classes[predicted], classes


@question(
    inputs=predictions,
    examples=[(np.array([7.5, 7.5, 4, 4, 4]), np.array([7.5, 4, 4, -2, 4]), CODES)],
    uses=[one_hot],
)
def confusion(y: Vector, predicted: Vector, classes: Vector) -> Matrix:
    return one_hot(y, classes).T @ one_hot(predicted, classes)


@confusion.alternative
def by_tallying(y: Vector, predicted: Vector, classes: Vector) -> list[list[int]]:
    place = {code: c for c, code in enumerate(classes)}
    counts = [[0] * len(classes) for _ in classes]
    for i in range(len(y)):
        counts[place[y[i]]][place[predicted[i]]] += 1
    return counts


@confusion.alternative
def by_masks(y: Vector, predicted: Vector, classes: Vector) -> Matrix:
    return np.array([[np.count_nonzero(predicted[y == a] == b) for b in classes] for a in classes])


confusion.mistake_table(
    axes_swapped=(lambda confusion: confusion.T,
        "Rows and columns are swapped. Which of them is the true class?"),
    counted_once=(lambda confusion: np.minimum(confusion, 1),
        "No count passes 1. Do you add to an entry each time that its pair occurs?"),
    sorted_classes=(lambda y, predicted, classes: confusion(y, predicted, np.sort(classes)),
        "Your rows and columns are in the order of the codes' sizes. `classes` has an order of its own."),
)  # fmt: skip


def count_tables(rng: Rng) -> Cases:
    for k in (2, 3, 5):
        yield (rng.permutation(60)[: k * k].reshape(k, k) + 1.0,)
    # One class never occurs, one is never predicted, and one occurs and is predicted just once.
    counts = np.zeros((5, 5))
    counts[:4, :4], counts[4, 4] = rng.integers(1, 20, size=(4, 4)), 1
    counts[1], counts[:, 2] = 0, 0
    order = rng.permutation(5)
    yield (counts[order][:, order],)


def share(part: Vector, whole: Vector) -> Vector:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


@question(inputs=count_tables, examples=[(np.array([[8.0, 2], [0, 5]]),)])
def recall_precision(counts: Matrix) -> Matrix:
    return np.array([share(np.diag(counts), counts.sum(axis=axis)) for axis in (1, 0)])


@recall_precision.alternative
def one_class_at_a_time(counts: Matrix) -> tuple[list[float], list[float]]:
    recall, precision = [], []
    for c in range(len(counts)):
        true, named = sum(counts[c]), sum(row[c] for row in counts)
        recall.append(counts[c][c] / true if true else 0)
        precision.append(counts[c][c] / named if named else 0)
    return recall, precision


@recall_precision.alternative
def by_normalising(counts: Matrix) -> list[Vector]:
    return [np.diag(C / C.sum(axis=0).clip(1)) for C in (counts.T, counts)]


recall_precision.mistake_table(
    swapped=(lambda recall_precision: recall_precision[::-1],
        "The two are swapped. Which of them starts from the examples that truly are of a class?"),
    divided_by_zero=(lambda counts: np.diag(counts) / np.array([counts.sum(axis=1), counts.sum(axis=0)]),
        "A class that never occurs, or is never predicted, gives 0/0."),
    of_all_examples=(lambda counts: np.array([np.diag(counts) / counts.sum()] * 2),
        "You divide by the number of all examples, so a rare class can never do well."),
)  # fmt: skip


def disguised(rng: Rng) -> Case:
    """One stratified split, with the classes renamed, and the columns jittered, shuffled and put in other units."""
    chosen = np.array([rng.permutation(np.flatnonzero(digit == DIGITS))[: KNOWN + NEW] for digit in range(10)])
    rows = np.concatenate([rng.permutation(part.ravel()) for part in np.hsplit(chosen, [KNOWN])])
    jittered = PIXELS[rows] + rng.integers(-1, 2, size=(len(rows), 64))
    X, y = jittered[:, rng.permutation(64)] * rng.permutation(UNITS), codes(rng, 10)[DIGITS[rows].astype(int)]
    n = 10 * KNOWN
    return X[:n], y[:n], X[n:], withheld(y[n:])


def three_clouds(rng: Rng) -> Case:
    """Small enough to be shown to a student, and so easy that any method is right on it."""
    which = np.concatenate([rng.permutation(n) % 3 for n in (45, 9)])
    X, y = (4 * np.eye(3)[which] + rng.uniform(-1, 1, size=(54, 3))).round(1), codes(rng, 3)[which]
    return X[:45], y[:45], X[45:], withheld(y[45:])


def splits(rng: Rng) -> Cases:
    # The rule is watched on the first case, which slows loops down. So that one is small, as it is in the check.
    yield three_clouds(rng)
    yield disguised(rng)


@question(
    inputs=splits,
    practice=splits,
    examples=[three_clouds(np.random.default_rng(0))],
    uses=[deal_folds, tune, confusion, recall_precision],
    rules=[without("sklearn", "scipy")],
)
def fit_and_predict(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    return trained_on(design(X_train, X_train), y_train, design(X_train, X_new), 0.01, 1.0, 50)


@fit_and_predict.requires
def known_codes(predicted: Vector, X_train: Matrix, y_train: Vector, X_new: Matrix, y_new: Vector) -> bool:
    """Some predictions are not codes from `y_train`. Are they positions in a list of the classes?"""
    return bool(np.isin(predicted, y_train).all())


@fit_and_predict.requires
def accurate(predicted: Vector, X_train: Matrix, y_train: Vector, X_new: Matrix, y_new: Vector) -> bool:
    """More than 30% of the new rows get a wrong code. Is each column scaled, and does the training error fall?"""
    return bool(np.mean(predicted != y_new) <= BAR)


@fit_and_predict.alternative
def nearest_neighbour(X_train: Matrix, y_train: Vector, X_new: Matrix) -> list[float]:
    span = X_train.max(axis=0) - X_train.min(axis=0)
    span[span == 0] = 1
    known, predicted = X_train / span, []
    for x in X_new / span:
        predicted.append(y_train[np.argmin(np.sum((known - x) ** 2, axis=1))])
    return predicted


@fit_and_predict.alternative
def gaussian_discriminant(X_train: Matrix, y_train: Vector, X_new: Matrix) -> Vector:
    classes, which = np.unique(y_train, return_inverse=True)
    A, B = design(X_train, X_train)[:, 1:], design(X_train, X_new)[:, 1:]
    means = np.array([A[y_train == code].mean(axis=0) for code in classes])
    W = np.linalg.solve(np.cov((A - means[which]).T) + 0.1 * np.eye(A.shape[1]), means.T)
    return classes[np.argmax(B @ W - np.diag(means @ W) / 2, axis=1)]


fit_and_predict.mistake_table(
    positions=(lambda fit_and_predict, y_train: np.searchsorted(np.unique(y_train), fit_and_predict),
        "These are the numbers of columns, not the codes of classes."),
    not_scaled=(lambda X_train, y_train, X_new: trained_on(with_ones(X_train), y_train, with_ones(X_new), 0.01, 1, 50),
        "The columns reach the model in their own units, so a few of them drown the rest."),
    untrained=(lambda y_train, X_new: np.full(len(X_new), y_train.min()),
        "Every row gets the same class. Do the weights ever leave zero?"),
)  # fmt: skip
