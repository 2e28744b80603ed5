"""K-means: the references, the hidden inputs and the known mistakes."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mlbank.exercise import Cases, Question, Rng, by_hand, choice, no_loops, question, without

Array = NDArray[Any]
Fit = dict[str, Array]

FIVE = np.array([[1.0, 1], [2, 4], [3, 2], [6, 3], [8, 6]])
SMALL = np.array([[0.0, 0], [1, 3], [4, 1], [7, 2]])
THREE = np.array([[0.0, 2], [2, 0], [6, 1]])
NO_LIBRARY = without("sklearn", "scipy")


def points_and_centres(rng: Rng) -> Cases:
    for n, k, d in ((1, 3, 2), (6, 1, 3), (9, 2, 1), (4, 4, 4), (60, 5, 3)):
        yield rng.normal(size=(n, d)), rng.normal(size=(k, d))
    yield np.array([[1.0], [3], [4]]), np.array([[2.0], [0], [4]])  # Two ties.


@question(inputs=points_and_centres, examples=[(SMALL, THREE)], rules=[no_loops(), NO_LIBRARY])
def nearest(X: Array, centres: Array) -> Array:
    return np.asarray(((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))


@nearest.alternative
def by_expanding(X: Array, centres: Array) -> Array:
    return np.asarray(np.argmax(2 * X @ centres.T - (centres**2).sum(axis=1), axis=1))


nearest.mistake_table(
    absolute=(
        lambda X, centres: np.abs(X[:, None] - centres).sum(axis=2).argmin(axis=1),
        "This adds absolute differences. What does Euclidean distance do to each difference?",
    ),
    last_tie=(
        lambda X, centres: len(centres) - 1 - nearest(X, centres[::-1]),
        "Only the ties are wrong. Which of two equally near centres wins?",
    ),
)


def labelled_points(rng: Rng) -> Cases:
    for n, k, d in ((1, 1, 2), (7, 2, 1), (4, 4, 4), (40, 5, 3)):
        yield rng.normal(size=(n, d)), rng.permutation(n) % k, rng.normal(size=(k, d))
    yield rng.normal(size=(8, 2)), rng.permutation(8) % 2 * 2, rng.normal(size=(4, 2))  # 1 and 3 are empty.


@question(
    inputs=labelled_points,
    examples=[(SMALL, np.array([0, 1, 2, 2]), THREE), (SMALL, np.array([0, 0, 2, 2]), THREE)],
    rules=[no_loops(), NO_LIBRARY],
)
def move(X: Array, labels: Array, centres: Array) -> Array:
    return np.array([X[labels == j].mean(axis=0) if j in labels else c for j, c in enumerate(centres)])


@move.alternative
def by_accumulating(X: Array, labels: Array, centres: Array) -> Array:
    sums, counts = np.zeros(centres.shape), np.bincount(labels, minlength=len(centres))[:, None]
    np.add.at(sums, labels, X)
    return np.where(counts > 0, sums / np.maximum(counts, 1), centres)


@move.mistake
def empty_to_origin(X: Array, labels: Array, centres: Array) -> Array:
    """A centre with no points goes to the origin here. Where should it be?"""
    return np.asarray(move(X, labels, np.zeros_like(centres)))


@by_hand(on=(FIVE, FIVE[[0, 3]]), decimals=2, by_entry=True)
def first_round(X: Array, centres: Array) -> Array:
    return np.asarray(move(X, nearest(X, centres), centres))


first_round.mistake_table(
    sums=([[6, 7], [14, 9]], "These are the sums of each cluster's points. What makes a sum a mean?"),
    start_left_out=([[2.5, 3], [8, 6]], "A point on which a centre starts is still one of its cluster's points."),
)


def clouds(rng: Rng) -> Cases:
    for n, k, d in ((9, 1, 2), (8, 8, 3), (30, 2, 1), (120, 6, 2), (300, 7, 3)):
        yield rng.normal(size=(n, d)), k, rng.normal(size=(12, d))


def fit_and_predict(KMeans: Any, X: Array, k: int, X_new: Array) -> Fit:
    """`KMeans(k, np.random.default_rng(seed))` is fitted to `X` for the seeds 0, 1, 2, 3 and 0 again.
    The result is each model's `centres` and its `predict(X_new)`."""
    centres, labels = [], []
    for seed in (0, 1, 2, 3, 0):
        model = KMeans(k, np.random.default_rng(seed))
        model.fit(X.copy())
        centres.append(np.array(model.centres))
        labels.append(np.array(model.predict(X_new.copy())))
    return {"centres": np.array(centres), "labels": np.array(labels)}


@question(
    inputs=clouds,
    examples=[(SMALL, 2, THREE), (SMALL, 4, THREE)],
    driver=fit_and_predict,
    uses=[nearest, move],
    rules=[no_loops(at_most=1), no_loops(only_in="predict"), NO_LIBRARY],
)
class KMeans:
    def __init__(self, k: int, rng: Rng) -> None:
        self.k, self.rng = k, rng

    def fit(self, X: Array) -> None:
        self.centres = X[self.rng.choice(len(X), self.k, replace=False)]
        for _ in range(300):
            before, self.centres = self.centres, move(X, nearest(X, self.centres), self.centres)
            if np.array_equal(before, self.centres):
                break

    def predict(self, X: Array) -> Array:
        return np.asarray(nearest(X, self.centres))


kmeans = cast("Question[..., Any]", KMeans)  # mypy does not see that a decorator has replaced a class.


@kmeans.alternative
class Shuffled:
    def __init__(self, k: int, rng: Rng) -> None:
        self.k, self.rng = k, rng

    def fit(self, X: Array) -> None:
        self.centres, labels = self.rng.permutation(X)[: self.k], np.full(len(X), -1)
        while np.any(labels != self.predict(X)):
            labels = self.predict(X)
            self.centres = by_accumulating(X, labels, self.centres)

    def predict(self, X: Array) -> Array:
        return np.asarray(np.linalg.norm(X[:, None] - self.centres, axis=2).argmin(axis=1))


@kmeans.requires
def settled(fit: Fit, X: Array, k: int, X_new: Array) -> bool:
    """After `fit`, one more round would still move a centre. When should the loop stop?"""
    return all(np.allclose(move(X, nearest(X, c), c), c, atol=1e-4) for c in fit["centres"])


@kmeans.requires
def predicts_nearest(fit: Fit, X: Array, k: int, X_new: Array) -> bool:
    """`predict` does not give each new point the index of its nearest fitted centre."""
    return np.array_equal(fit["labels"], [nearest(X_new, c) for c in fit["centres"]])


@kmeans.requires
def different_rows(fit: Fit, X: Array, k: int, X_new: Array) -> bool:
    """With as many centres as points, each point should keep its own centre. Is the start `k` different rows?"""
    return k < len(X) or all(np.allclose(c[nearest(X, c)], X) for c in fit["centres"])


@kmeans.requires
def repeatable(fit: Fit, X: Array, k: int, X_new: Array) -> bool:
    """The same seed gave different centres. Does every random number come from `rng`?"""
    return np.allclose(fit["centres"][0], fit["centres"][-1])


@kmeans.requires
def random_start(fit: Fit, X: Array, k: int, X_new: Array) -> bool:
    """Every seed gave the same centres. Is the start drawn with the `rng` that was passed in?"""
    return len(X) < 100 or not np.allclose(fit["centres"], fit["centres"][0])


@choice
def two_runs() -> str:
    return "c"


two_runs.mistake_table(
    a_bug=("a", "Run the rectangle above from each start. Does either run break a rule of the algorithm?"),
    more_rounds=("b", "The last round moved no centre. What would the next one do?"),
)
