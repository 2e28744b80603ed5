"""Softmax regression: probabilities for any number of classes."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, question

SMALL = [
    (np.array([[1.0, -1], [1, 0.5], [1, 2], [1, 0]]), np.eye(3)[[0, 2, 1, 2]]),
    (np.array([[1.0, 0, 2], [1, 1, -1]]), np.eye(2)[[1, 0]]),
]
AT_A_THETA = [
    (*SMALL[0], np.array([[0.5, 0, -1], [1, -0.5, 2]])),
    (*SMALL[1], np.array([[1.0, 0], [-0.5, 2], [0.25, 1]])),
]
WITH_RATES = [(*SMALL[0], np.array([0.5, 0.25])), (*SMALL[1], np.array([0.3, 0.2, 0.1]))]


def rows_of_scores(rng: Rng) -> Cases:
    for shape in [(4, 3), (3, 3), (1, 5), (6, 2)]:
        yield (rng.normal(scale=2, size=shape),)
    yield (rng.normal(size=(3, 4)) + rng.permutation([-3000, 0, 3000])[:, None],)
    yield (rng.normal(size=(3, 3)) + 4000 * np.eye(3) - 2000,)
    yield (np.full((2, 4), rng.normal()),)
    # Several scores lie far above their row's mean, where clipping would make them equal.
    yield (rng.permutation([[4990, 4990, -4990], [4990, 4000, -4990]], axis=1) + rng.uniform(-3, 3, (2, 3)).round(1),)


def labelled(rng: Rng, n: int, d: int, k: int) -> tuple[Matrix, Matrix]:
    return np.column_stack([np.ones(n), rng.normal(size=(n, d))]), np.eye(k)[rng.permutation(max(n, k))[:n] % k]


def labels_and_theta(rng: Rng) -> Cases:
    for n, d, k in [(5, 1, 3), (3, 2, 3), (1, 2, 4), (7, 3, 2)]:
        yield *labelled(rng, n, d, k), rng.normal(size=(d + 1, k))
    # One example occurs twice. Clipping these scores at 20 shows, and clipping them at 30 does not.
    X, Y = labelled(rng, 2, 1, 3)
    yield X[[0, 1, 0]], Y[[0, 1, 0]], rng.uniform(-1, 1, size=(2, 3)).round(2) + np.array([[24], [0]])


def also_far_apart(rng: Rng) -> Cases:
    yield from labels_and_theta(rng)
    # The rows lie thousands apart, and the first one's own class has a probability that underflows.
    X = np.column_stack([np.ones(3), np.array([1, -1, 0]) + rng.uniform(-0.05, 0.05, size=3)])
    yield X, np.eye(3), rng.normal(size=(2, 3)) + np.array([[0, 0, 0], [1000, 2000, 3000]])


def labels_and_rates(rng: Rng) -> Cases:
    for n, d, k, steps in [(5, 1, 3, 3), (3, 2, 3, 1), (1, 2, 4, 2), (6, 3, 2, 8)]:
        yield *labelled(rng, n, d, k), rng.uniform(0.1, 0.6, size=steps) / n
    # One point has both labels, so the first step overshoots and lowers the log-likelihood. It is taken all the same.
    X = np.tile([1, round(rng.uniform(0.2, 1), 2)], (3, 1))
    yield X, np.eye(2)[[0, 1, 0]], np.array([rng.uniform(4, 6), 0.3]).round(1)
    # The gradient is tiny, yet at these rates each step counts.
    yield np.array([[1, 0], [1, rng.integers(60, 99) / 1e8]]), np.eye(2), np.full(2, rng.integers(40, 80) / 2)


def two_columns(rng: Rng) -> Cases:
    for d in (0, 1, 2, 5):
        yield (rng.normal(size=(d + 1, 2)),)


def one_row(rng: Rng) -> Cases:
    for k in (2, 3, 6):
        yield (rng.normal(size=k),)
    yield (rng.normal(size=4) + 2000,)
    yield (rng.normal(size=3) - 2000,)
    # Two scores lie far above the mean, where clipping would make them equal.
    yield (rng.permutation([3000, 3000 + rng.uniform(0.5, 2), -3000]).round(1),)


@by_hand(decimals=3, by_entry=True)
def large() -> Vector:
    weights = np.exp([0, -3, -1])
    return weights / weights.sum()


large.mistake_table(
    no_exponential=(np.array([1001, 998, 1000]) / 2999,
        "You divided the scores themselves by their total. A step comes before that."),
    not_normalised=(np.exp([0, -3, -1]),
        "Your probabilities do not add up to 1."),
    mirrored=(np.exp([0, 3, 1]) / np.exp([0, 3, 1]).sum(),
        "The lowest score has the highest probability. Check the exponents' signs."),
)  # fmt: skip


@by_hand()
def counterexample() -> Matrix:
    return np.array([[4, 0, 0], [5, 4.9, 4.9]])


@counterexample.requires
def in_range(Z: Matrix) -> bool:
    """Every score must lie between −20 and 20."""
    return bool(np.all(abs(Z) <= 20))


@counterexample.requires
def leads_and_rises(Z: Matrix) -> bool:
    """The first score must rise, and be strictly the highest in both lists."""
    return bool(Z[1, 0] > Z[0, 0] and np.all(Z[:, :1] > Z[:, 1:]))


@counterexample.requires
def falls(Z: Matrix) -> bool:
    """The probability does not fall from above 0.9 to below 0.4. What else does it depend on?"""
    before, after = np.exp(Z[:, 0]) / np.exp(Z).sum(axis=1)
    return bool(before > 0.9 and after < 0.4)


def shares(E: Matrix, axis: int | None = 1) -> Matrix:
    return E / E.sum(axis=axis, keepdims=True)


def lowered(Z: Matrix, axis: int | None = 1) -> Matrix:
    return Z - Z.max(axis=axis, keepdims=True)


@question(inputs=rows_of_scores, examples=[(np.array([[0.0, 1, 3], [2, 2, -1]]),), (np.array([[900.0, 902], [1, 0]]),)])
def softmax(Z: Matrix) -> Matrix:
    return shares(np.exp(lowered(Z)))


@softmax.alternative
def row_by_row(Z: Matrix) -> Matrix:
    P = np.zeros_like(Z)
    for i, row in enumerate(Z):
        weights = [math.exp(z - max(row)) for z in row]
        P[i] = [weight / sum(weights) for weight in weights]
    return P


@softmax.alternative
def in_logarithms(Z: Matrix) -> Matrix:
    return np.exp(Z - np.logaddexp.reduce(Z, axis=1)[:, None])


softmax.bug_table(
    unchanged=(lambda Z: shares(np.exp(lowered(Z, None)), 0),
        "Both bugs are still there. Start by adding up a row of your result."),
    wrong_axis=(lambda Z: shares(np.exp(lowered(Z)), 0),
        "Your columns add up to 1. Which entries belong to one example?"),
    overflow=(lambda Z: shares(np.exp(Z)),
        "Large scores overflow. Which change to the scores leaves the probabilities alone?"),
    one_maximum=(lambda Z: shares(np.exp(lowered(Z, None))),
        "A row far below the others underflows to 0/0. One shift cannot suit every row."),
    one_total=(lambda Z: shares(np.exp(lowered(Z)), None),
        "The whole matrix adds up to 1. Each example needs a distribution of its own."),
)  # fmt: skip


@question(inputs=also_far_apart, examples=AT_A_THETA)
def log_likelihood(X: Matrix, Y: Matrix, Theta: Matrix) -> float:
    Z = X @ Theta
    return float(np.sum(Y * Z) - np.logaddexp.reduce(Z, axis=1).sum())


@log_likelihood.alternative
def label_by_label(X: Matrix, Y: Matrix, Theta: Matrix) -> float:
    total = 0.0
    for i in range(len(X)):
        z = X[i] @ Theta
        total += z[np.argmax(Y[i])] - max(z) - math.log(sum(math.exp(v - max(z)) for v in z))
    return total


@log_likelihood.alternative
def by_a_mask(X: Matrix, Y: Matrix, Theta: Matrix) -> float:
    Z = X @ Theta
    return float(-np.logaddexp.reduce(Z.T - Z[Y == 1]).sum())


log_likelihood.bug_table(
    underflow=(lambda X, Y, Theta: np.log(shares(np.exp(lowered(X @ Theta)))[Y == 1]).sum(),
        "A tiny probability becomes 0 before you take its logarithm. Can you avoid forming it?"),
    scores_only=(lambda X, Y, Theta: np.sum(Y * (X @ Theta)),
        "You add up scores. The softmax's denominator is missing."),
    negated=(lambda log_likelihood: -log_likelihood,
        "This is the loss. The logarithm of a probability is never positive."),
    averaged=(lambda log_likelihood, X: log_likelihood / len(X),
        "This is a mean over the examples. The question asks for their sum."),
)  # fmt: skip


@question(inputs=labels_and_theta, examples=AT_A_THETA, uses=[softmax])
def gradient(X: Matrix, Y: Matrix, Theta: Matrix) -> Matrix:
    return X.T @ (Y - softmax(X @ Theta))


@gradient.alternative
def class_by_class(X: Matrix, Y: Matrix, Theta: Matrix) -> Matrix:
    G = np.zeros_like(Theta)
    for i in range(len(X)):
        weights = np.exp(X[i] @ Theta)
        for c in range(len(weights)):
            G[:, c] += (Y[i, c] - weights[c] / sum(weights)) * X[i]
    return G


@gradient.alternative
def by_indices(X: Matrix, Y: Matrix, Theta: Matrix) -> Matrix:
    return np.einsum("ij,ic->jc", X, Y - in_logarithms(X @ Theta))


gradient.mistake_table(
    own_class_only=(lambda X, Y, Theta: X.T @ (Y * (1 - softmax(X @ Theta))),
        "An example moves only its own class's weights. The other scores are in its probability too."),
    scores_for_probabilities=(lambda X, Y, Theta: X.T @ (Y - X @ Theta),
        "Raw scores stand in your result. Differentiate the logarithm of the denominator again."),
    downhill=(lambda gradient: -gradient,
        "This points to where the log-likelihood falls."),
    averaged=(lambda gradient, X: gradient / len(X),
        "This is a mean over the examples. The question asks for their sum."),
)  # fmt: skip


@question(inputs=labels_and_rates, examples=WITH_RATES, uses=[gradient])
def fit_softmax(X: Matrix, Y: Matrix, rates: Vector) -> Matrix:
    Theta = np.zeros((X.shape[1], Y.shape[1]))
    for alpha in rates:
        Theta = Theta + alpha * gradient(X, Y, Theta)
    return Theta


@fit_softmax.alternative
def step_by_step(X: Matrix, Y: Matrix, rates: Vector) -> Matrix:
    Theta = np.zeros((len(X[0]), len(Y[0])))
    for t in range(len(rates)):
        Theta += rates[t] * class_by_class(X, Y, Theta)
    return Theta


@fit_softmax.alternative
def by_descent_on_the_loss(X: Matrix, Y: Matrix, rates: Vector) -> Matrix:
    W = np.zeros_like(Y.T @ X)
    for alpha in rates:
        W -= alpha * (in_logarithms(X @ W.T) - Y).T @ X
    return W.T


fit_softmax.mistake_table(
    descent=(lambda X, Y, rates: fit_softmax(X, Y, -rates),
        "Your steps lower the log-likelihood. They should climb."),
    one_step=(lambda X, Y, rates: fit_softmax(X, Y, rates[:1]),
        "Only the first step is taken. Is `return` inside the loop?"),
    stale_gradient=(lambda X, Y, rates: fit_softmax(X, Y, rates.sum(keepdims=True)),
        "Every step uses the gradient at the start. It changes as you move."),
)  # fmt: skip


@question(inputs=two_columns, examples=[(np.array([[1.0, 3], [0.5, -1], [2, 2.5]]),), (np.array([[4.0, 1]]),)])
def as_logistic(Theta: Matrix) -> Vector:
    return Theta[:, 1] - Theta[:, 0]


@as_logistic.alternative
def weight_by_weight(Theta: Matrix) -> list[float]:
    return [second - first for first, second in Theta]


@as_logistic.alternative
def by_a_product(Theta: Matrix) -> Vector:
    return Theta @ np.array([-1, 1])


as_logistic.mistake_table(
    other_class=(lambda as_logistic: -as_logistic,
        "These weights give the probability of class 0."),
    one_column=(lambda Theta: Theta[:, 1],
        "Class 0's score plays no part, yet raising it must lower the probability of class 1."),
    added=(lambda Theta: Theta.sum(axis=1),
        "Adding one vector to both columns changes no probability, but it changes your result."),
)  # fmt: skip


@question(inputs=one_row, examples=[(np.array([0.0, 1, 3]),), (np.array([2.0, 1.5]),)], uses=[softmax])
def jacobian(z: Vector) -> Matrix:
    p = np.ravel(softmax(z[None, :]))
    return np.diag(p) - np.outer(p, p)


@jacobian.alternative
def pair_by_pair(z: Vector) -> list[list[float]]:
    p = row_by_row(np.array([z]))[0]
    return [[p[a] * (1 - p[a]) if a == b else -p[a] * p[b] for b in range(len(z))] for a in range(len(z))]


@jacobian.alternative
def by_broadcasting(z: Vector) -> Matrix:
    p = in_logarithms(z[None, :])
    return p.T * (np.eye(len(z)) - p)


jacobian.mistake_table(
    diagonal_only=(lambda jacobian: np.diag(np.diag(jacobian)),
        "A score moves only its own probability here. It is in every denominator too."),
    all_rise=(lambda jacobian: abs(jacobian),
        "Raising one score raises every probability here. Can their total change?"),
    of_the_logarithm=(lambda z: np.eye(len(z)) - softmax(z[None, :]),
        "These are the derivatives of log p. The question asks for those of p."),
)  # fmt: skip
