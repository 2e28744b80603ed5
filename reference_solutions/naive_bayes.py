"""Naive Bayes: counts, Laplace smoothing and sums of logarithms."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, question

FIVE = np.array([[1.0, 1, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]), np.array([1.0, 1, 1, 0, 0])

TALLIES = [(np.array([5.0, 0, 1]), 0.5), (np.array([7.0, 1]), 2.0)]
MAILBOXES = [
    (np.array([[1.0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 1, 1]]), np.array([0.0, 1, 0, 0]), 0.5),
    (np.array([[1.0], [0], [0]]), np.array([1.0, 1, 0]), 2.0),
]
MODELS = [(0.3, np.array([0.1, 0.6]), np.array([0.7, 0.2])), (0.8, np.array([0.4]), np.array([0.9]))]
QUERIES = [(np.array([[1.0, 0], [0, 0], [1, 1]]), *MODELS[0]), (np.array([[0.0], [1]]), *MODELS[1])]


def tallies(rng: Rng) -> Cases:
    for k in (3, 2, 6):
        counts = np.r_[0.0, rng.integers(1, 12, size=k - 1)]
        yield rng.permutation(counts), rng.uniform(0.2, 3)
    yield rng.integers(1, 4, size=4) + np.array([0.0, 3, 6, 9]), 1.0
    # With no counts and a small α, 1e-6 added to the total shows, and 1e-8 does not.
    yield np.zeros(rng.integers(2, 8)), rng.integers(40, 90) / 1e4


def mailboxes(rng: Rng) -> Cases:
    for n0, n1, d in [(5, 3, 4), (4, 9, 6), (2, 5, 1), (1, 3, 3), (6, 1, 5)]:
        y = rng.permutation(np.repeat([0.0, 1], [n0, n1]))
        X = rng.integers(2, size=(len(y), d)).astype(float)
        if d > 4:  # a word that never occurs, and one that always does
            X[:, rng.choice(d, 2, replace=False)] = [0, 1]
        yield X, y, 1.0 if d == 4 else rng.uniform(0.2, 3)
    # A small α leaves probabilities close to 0 and 1, where clipping shows.
    yield rng.permutation(np.array([[0.0, 1], [0, 1], [1, 1]])), np.array([0.0, 1, 0]), rng.integers(10, 90) / 1e6


def models(rng: Rng) -> Cases:
    for d in (3, 6, 1, 4):
        phi = 0.5 + rng.choice([-1, 1]) * rng.uniform(0.1, 0.4)
        yield float(phi), rng.uniform(0.05, 0.95, size=d), rng.uniform(0.05, 0.95, size=d)


def also_rare_words(rng: Rng) -> Cases:
    yield from models(rng)
    # One word is rare in class 0 and the other nearly certain in class 1: adding 1e-6 shows, and 1e-8 does not.
    rare, usual = rng.integers(5, 10) / 1e3, rng.uniform(0.3, 0.7, size=3).round(2)
    yield float(usual[0]), np.array([rare, usual[1]]), np.array([usual[2], 1 - rare])


def queries(rng: Rng) -> Cases:
    for n, (phi, p0, p1) in zip((5, 6, 4, 1), models(rng), strict=True):
        X = rng.integers(2, size=(n, len(p0))).astype(float)
        if n > 1:  # an empty message, and one with every word
            X[rng.choice(n, 2, replace=False)] = [[0], [1]]
        yield X, phi, p0, p1
    # A guard of 1e-6 at either end multiplies these small posteriors. One of 1e-8 stays within the tolerance.
    rare, few = rng.integers(2, 5) / 1e7, rng.integers(3, 8) / 100
    yield np.array([[1.0, 1], [0, 0]]), rng.integers(35, 50) / 100, np.array([few, 1 - few]), np.array([rare, 1 - rare])
    # Half of the words all but rule out each class. Two messages have log-odds beyond ±710, where exp overflows.
    # The third has every word: both of its products underflow, and yet it is a close call.
    # The rare words share one probability, so that a small guard cancels between the classes.
    half = rng.permutation(np.repeat([0.0, 1], 50))
    p0, p1 = (np.where(half == k, rng.uniform(0.2, 0.24, size=100), 2e-8) for k in (0, 1))
    yield np.array([half, 1 - half, np.ones(100)]), rng.uniform(0.2, 0.4), p0, p1


def one_class(rng: Rng) -> Cases:
    for X, phi, _, p1 in queries(rng):
        yield X, phi, p1
    # This prompt forbids any guard, and even the smallest changes these probabilities.
    low = rng.integers(1, 4, size=3)
    yield np.array([[1.0, 1], [0, 0]]), low[0] / 1e13, np.array([low[1] / 1e20, 1 - low[2] / 1e13])


@question(inputs=tallies, examples=TALLIES)
def smoothed(counts: Vector, alpha: float) -> Vector:
    return (counts + alpha) / (counts.sum() + len(counts) * alpha)


@smoothed.alternative
def value_by_value(counts: Vector, alpha: float) -> list[float]:
    total = 0.0
    for count in counts:
        total += count + alpha
    return [(count + alpha) / total for count in counts]


@smoothed.alternative
def by_normalising(counts: Vector, alpha: float) -> Vector:
    return (counts + alpha) / np.linalg.norm(counts + alpha, 1)


smoothed.mistake_table(
    total_unchanged=(lambda counts, alpha: (counts + alpha) / counts.sum(),
        "Your probabilities add up to more than 1. The imagined observations belong in the total too."),
    one_alpha=(lambda counts, alpha: (counts + alpha) / (counts.sum() + alpha),
        "Your probabilities add up to more than 1. How many values got imagined observations?"),
    two_values=(lambda counts, alpha: (counts + alpha) / (counts.sum() + 2 * alpha),
        "Your probabilities add up to 1 only when there are two values."),
    alpha_is_one=(lambda counts: (counts + 1) / (counts.sum() + len(counts)),
        "This is right only for α = 1."),
)  # fmt: skip


@by_hand(on=FIVE, decimals=2, by_entry=True)
def word_probs(X: Matrix, y: Vector) -> Vector:
    return np.concatenate([(X[y == c].sum(axis=0) + 1) / (np.sum(y == c) + 2) for c in (0, 1)])


word_probs.mistake_table(
    not_smoothed=([1 / 2, 0, 1, 1, 1 / 3, 0],
        "These are the plain fractions. After smoothing, nothing is impossible or certain."),
    total_unchanged=([1, 1 / 2, 3 / 2, 4 / 3, 2 / 3, 1 / 3],
        "Some of your probabilities exceed 1. The imagined observations belong in the total too."),
    one_alpha=([2 / 3, 1 / 3, 1, 1, 1 / 2, 1 / 4],
        "A word can still be certain to appear. Absence is a value too, and is smoothed like presence."),
    k_is_the_vocabulary=([2 / 5, 1 / 5, 3 / 5, 4 / 6, 2 / 6, 1 / 6],
        "You imagined one observation for each word of the vocabulary. How many values can one word's feature take?"),
)  # fmt: skip


@by_hand(on=FIVE, decimals=3, uses=[word_probs])
def spam_chance(X: Matrix, y: Vector) -> float:
    p = np.reshape(word_probs(X, y), (2, 3))
    joint = np.array([1 - y.mean(), y.mean()]) * p[:, 0] * (1 - p[:, 1]) * (1 - p[:, 2])
    return float(joint[1] / joint.sum())


spam_chance.mistake_table(
    absent_words_ignored=(12 / 17,
        "Only the word that is present has a factor. What a message lacks is evidence too."),
    prior_dropped=(0.384 / 0.47775,
        "You treat the two classes as equally common. Look again at Bayes' rule."),
    not_normalised=(0.2304,
        "This is the probability of spam *and* this message. Compare it with the other class's."),
)  # fmt: skip


Model = tuple[float, Vector, Vector]


@question(inputs=mailboxes, examples=MAILBOXES, uses=[smoothed])
def fit(X: Matrix, y: Vector, alpha: float) -> Model:
    def present(rows: Matrix) -> Vector:
        return np.array([smoothed(np.array([len(rows) - count, count]), alpha)[1] for count in rows.sum(axis=0)])

    return y.mean(), present(X[y == 0]), present(X[y == 1])


@fit.alternative
def message_by_message(X: Matrix, y: Vector, alpha: float) -> Model:
    seen, messages = np.full((2, X.shape[1]), alpha), [0, 0]
    for i in range(len(y)):
        seen[int(y[i])] += X[i]
        messages[int(y[i])] += 1
    return messages[1] / len(y), seen[0] / (messages[0] + 2 * alpha), seen[1] / (messages[1] + 2 * alpha)


@fit.alternative
def labels_as_weights(X: Matrix, y: Vector, alpha: float) -> list[float | Vector]:
    return [y.mean(), *((w @ X + alpha) / (w.sum() + 2 * alpha) for w in (1 - y, y))]


def with_additions(X: Matrix, y: Vector, above: float, below: float) -> Model:
    p0, p1 = ((w @ X + above) / (w.sum() + below) for w in (1 - y, y))
    return y.mean(), p0, p1


fit.mistake_table(
    not_smoothed=(lambda X, y: with_additions(X, y, 0, 0),
        "These are the plain fractions. After smoothing, nothing is impossible or certain."),
    total_unchanged=(lambda X, y, alpha: with_additions(X, y, alpha, 0),
        "Some of your probabilities exceed 1. The imagined observations belong in the total too."),
    one_alpha=(lambda X, y, alpha: with_additions(X, y, alpha, alpha),
        "A word can still be certain to appear. Absence is a value too, and is smoothed like presence."),
    k_is_the_vocabulary=(lambda X, y, alpha: with_additions(X, y, alpha, X.shape[1] * alpha),
        "You imagined one observation for each word of the vocabulary. How many values can one word's feature take?"),
    prior_smoothed=(lambda fit, y, alpha: ((y.sum() + alpha) / (len(y) + 2 * alpha), *fit[1:]),
        "Your φ is pulled towards ½. Only the words are smoothed here."),
    classes_swapped=(lambda fit: (fit[0], fit[2], fit[1]),
        "The two arrays are in each other's place."),
)  # fmt: skip


@question(inputs=one_class, examples=[(X, phi, p1) for X, phi, _, p1 in QUERIES])
def log_joint(X: Matrix, prior: float, p: Vector) -> Vector:
    return np.log(prior) + X @ np.log(p) + (1 - X) @ np.log(1 - p)


@log_joint.alternative
def word_by_word(X: Matrix, prior: float, p: Vector) -> list[float]:
    result = []
    for x in X:
        total = np.log(prior)
        for j in range(len(p)):
            total += np.log(p[j] if x[j] == 1 else 1 - p[j])
        result.append(total)
    return result


@log_joint.alternative
def by_choosing(X: Matrix, prior: float, p: Vector) -> Vector:
    return np.log(np.where(X == 1, p, 1 - p)).sum(axis=1) + np.log(prior)


log_joint.mistake_table(
    unchanged=(lambda X, prior, p: np.log(prior * np.prod(p**X, axis=1)),
        "Both faults are still there. Try an empty message, and then a very long one."),
    absent_words_ignored=(lambda X, prior, p: np.log(prior) + X @ np.log(p),
        "Only the words that are present count. What a message lacks is evidence too."),
    underflow=(lambda X, prior, p: np.log(prior * np.prod(np.where(X == 1, p, 1 - p), axis=1)),
        "Short messages are right. For a long one, the product is rounded to 0 before its logarithm is taken."),
    prior_dropped=(lambda log_joint, prior: log_joint - np.log(prior),
        "Your result is the same whether the class is rare or common."),
    prior_not_logged=(lambda log_joint, prior: log_joint - np.log(prior) + prior,
        "A probability is added to logarithms. Put every factor on the same scale."),
)  # fmt: skip


@question(inputs=queries, examples=QUERIES, uses=[log_joint])
def posterior(X: Matrix, phi: float, p0: Vector, p1: Vector) -> Vector:
    zero, one = log_joint(X, 1 - phi, p0), log_joint(X, phi, p1)
    return np.exp(one - np.logaddexp(zero, one))


@posterior.alternative
def by_shifting(X: Matrix, phi: float, p0: Vector, p1: Vector) -> list[float]:
    result = []
    for zero, one in zip(log_joint(X, 1 - phi, p0), log_joint(X, phi, p1), strict=True):
        top = max(zero, one)
        result.append(np.exp(one - top) / (np.exp(zero - top) + np.exp(one - top)))
    return result


@posterior.alternative
def by_tanh(X: Matrix, phi: float, p0: Vector, p1: Vector) -> Vector:
    return (1 + np.tanh((log_joint(X, phi, p1) - log_joint(X, 1 - phi, p0)) / 2)) / 2


@posterior.bug
def posterior_underflow(X: Matrix, phi: float, p0: Vector, p1: Vector) -> Vector:
    """For a long message both probabilities are rounded to 0, and you divide 0 by 0. Only their ratio matters."""
    zero, one = np.exp(log_joint(X, 1 - phi, p0)), np.exp(log_joint(X, phi, p1))
    return one / (zero + one)


@posterior.bug
def posterior_overflow(X: Matrix, phi: float, p0: Vector, p1: Vector) -> Vector:
    """For a message that is surely spam the odds overflow, and you divide infinity by infinity."""
    odds = np.exp(log_joint(X, phi, p1) - log_joint(X, 1 - phi, p0))
    return odds / (1 + odds)


@posterior.mistake
def ratio_of_logarithms(X: Matrix, phi: float, p0: Vector, p1: Vector) -> Vector:
    """You put logarithms into Bayes' rule, which takes probabilities."""
    zero, one = log_joint(X, 1 - phi, p0), log_joint(X, phi, p1)
    return one / (zero + one)


posterior.mistake_table(
    prior_dropped=(lambda X, p0, p1: posterior(X, 0.5, p0, p1),
        "You treat the two classes as equally common. Look again at Bayes' rule."),
    other_class=(lambda posterior: 1 - posterior,
        "This is the probability that the message is not spam."),
)  # fmt: skip


@by_hand(on=(0.2, 0.3, 0.6, 5), decimals=2, by_entry=True)
def copies(phi: float, p0: float, p1: float, m: int) -> list[float]:
    return [phi * p1**k / (phi * p1**k + (1 - phi) * p0**k) for k in (1, m)]


copies.mistake_table(
    copies_noticed=([1 / 3, 1 / 3],
        "The model does not know that the columns are copies. How many factors does its product have?"),
    copies_are_news=([8 / 9, 8 / 9],
        "Once you have seen the first column, what do the other four tell you?"),
    prior_dropped=([2 / 3, 32 / 33],
        "You treat the two classes as equally common. Look again at Bayes' rule."),
)  # fmt: skip


@question(inputs=also_rare_words, examples=MODELS, uses=[log_joint])
def linear_form(phi: float, p0: Vector, p1: Vector) -> Vector:
    absent = np.log((1 - p1) / (1 - p0))
    return np.r_[np.log(phi / (1 - phi)) + absent.sum(), np.log(p1 / p0) - absent]


@linear_form.alternative
def weight_by_weight(phi: float, p0: Vector, p1: Vector) -> list[float]:
    theta = [np.log(phi) - np.log(1 - phi)]
    for j in range(len(p0)):
        theta[0] += np.log(1 - p1[j]) - np.log(1 - p0[j])
        theta.append(np.log(p1[j] / (1 - p1[j])) - np.log(p0[j] / (1 - p0[j])))
    return theta


@linear_form.alternative
def by_probing(phi: float, p0: Vector, p1: Vector) -> Vector:
    X = np.vstack([np.zeros(len(p0)), np.eye(len(p0))])
    heights = log_joint(X, phi, p1) - log_joint(X, 1 - phi, p0)
    return np.r_[heights[0], heights[1:] - heights[0]]


linear_form.mistake_table(
    absent_words_ignored=(lambda phi, p0, p1: np.log(np.r_[phi / (1 - phi), p1 / p0]),
        "Only the words that are present count. What a message lacks is evidence too."),
    prior_alone=(lambda linear_form, phi: np.r_[np.log(phi / (1 - phi)), linear_form[1:]],
        "Your θ₀ ignores the words. What are the log-odds of an empty message?"),
    absence_kept=(lambda linear_form, p0, p1: np.r_[linear_form[0], np.log(p1 / p0)],
        "Your θ₀ is right, but a word that appears still counts as absent too. What changes when xⱼ goes from 0 to "
        "1?"),
    prior_dropped=(lambda p0, p1: linear_form(0.5, p0, p1),
        "You treat the two classes as equally common. Look again at Bayes' rule."),
    intercept_last=(lambda linear_form: np.roll(linear_form, -1),
        "The right numbers are in the wrong order. Where does θ₀ go?"),
)  # fmt: skip
