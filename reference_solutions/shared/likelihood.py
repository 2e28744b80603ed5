"""The log-likelihood of logistic regression, and its gradient.

Import `sigmoid` from here too: each importer of `logistic` gets a copy of its own, and these two build on this one.
"""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, question

from .logistic import entry_by_entry, sigmoid

__all__ = ["sigmoid"]

EXAMPLES = [
    (np.array([[1.0, 4], [1, -3], [1, 2]]), np.array([0.0, 1, 1]), np.array([0.75, 0.5])),
    (np.array([[1.0, 0, 2], [1, 3, -1]]), np.array([1.0, 0]), np.array([-1.0, 1, -0.75])),
]


def sure_and_right(rng: Rng) -> tuple[Matrix, Vector, Vector]:
    """Two examples, each with a score a little beyond ±12, on the side of its label."""
    y = rng.permutation([0.0, 1])
    x = (2 * y - 1) * (12 + rng.uniform(0, 0.4, size=2).round(2))
    return np.column_stack([np.ones(2), x]), y, np.array([0.0, 1])


def labelled_examples(rng: Rng) -> Cases:
    """Scores on the wrong side stay within ±5.5, where a small constant inside a logarithm does no harm."""
    for n, d in [(7, 1), (5, 2), (2, 4), (4, 3), (12, 3)]:
        X, theta = np.column_stack([np.ones(n), rng.normal(size=(n, d))]), rng.normal(size=d + 1)
        yield X, rng.permutation(np.resize([0.0, 1], n)), theta * rng.uniform(1, 5) / abs(X @ theta).max()
    # One example alone, and confidently wrong. Then one label alone, with every score exactly 0 and a row repeated.
    yield np.array([[1, rng.uniform(2.1, 2.25)]]), np.zeros(1), np.array([1.0, 2])
    yield np.column_stack([np.ones(3), rng.uniform(-2, 2, size=2)[[0, 1, 0]]]), np.ones(3), np.zeros(2)
    # These errors are tiny, so a clip of the scores or of h shows.
    yield sure_and_right(rng)


def log_probabilities(X: Matrix, y: Vector, theta: Vector) -> Vector:
    h = sigmoid(X @ theta)
    return y * np.log(h) + (1 - y) * np.log(1 - h)


@question(inputs=labelled_examples, examples=EXAMPLES, uses=[sigmoid], tolerance=1e-5)
def log_likelihood(X: Matrix, y: Vector, theta: Vector) -> float:
    return log_probabilities(X, y, theta).sum()


@log_likelihood.alternative
def from_the_scores(X: Matrix, y: Vector, theta: Vector) -> Vector:
    z = X @ theta[:, None]
    return y @ z - np.logaddexp(0, z).sum()


@log_likelihood.alternative
def log_of_the_product(X: Matrix, y: Vector, theta: Vector) -> float:
    h = sigmoid(X @ theta)
    return np.log(np.prod(h**y * (1 - h) ** (1 - y)))


@log_likelihood.alternative
def label_by_label(X: Matrix, y: Vector, theta: Vector) -> float:
    return sum(math.log((h if label else 1 - h) + 1e-9) for h, label in zip(entry_by_entry(X @ theta), y, strict=True))


@log_likelihood.mistake
def zero_term_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the examples with y = 1 count here. Those with y = 0 have a term of their own."""
    return y @ np.log(sigmoid(X @ theta))


@log_likelihood.mistake
def one_term_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the examples with y = 0 count here. Those with y = 1 have a term of their own."""
    return (1 - y) @ np.log(1 - sigmoid(X @ theta))


@log_likelihood.mistake
def labels_ignored(X: Matrix, y: Vector, theta: Vector) -> float:
    """Every example counts with log h, even when y = 0. Use the probability of the label that came."""
    return np.log(sigmoid(X @ theta)).sum()


@log_likelihood.mistake
def probabilities_added(X: Matrix, y: Vector, theta: Vector) -> float:
    """The probabilities themselves are added. It is their logarithms that add."""
    return np.exp(log_probabilities(X, y, theta)).sum()


@log_likelihood.bug
def no_log(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the likelihood, the product of the probabilities. The question asks for its log."""
    return np.exp(log_likelihood(X, y, theta))


@log_likelihood.bug
def brackets_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """`1 - y * a` multiplies before it subtracts. The factor 1 − y needs its own brackets."""
    h = sigmoid(X @ theta)
    return np.sum(y * np.log(h) + 1 - y * np.log(1 - h))


log_likelihood.mistake_table(
    labels_swapped=(lambda X, y, theta: log_likelihood(X, 1 - y, theta),
        "Each example is judged on the label that it does not have. h is the probability of y = 1."),
    cross_entropy=(lambda log_likelihood: -log_likelihood,
        "This is the cross-entropy, −ℓ. Can the logarithm of a probability be positive?"),
    mean=(lambda log_likelihood, y: log_likelihood / len(y),
        "This is the average for one example. ℓ is the total for them all."),
    mean_cross_entropy=(lambda log_likelihood, y: -log_likelihood / len(y),
        "This is the loss that libraries report, −ℓ/n. Here ℓ keeps its sign, and is a sum."),
    log10=(lambda log_likelihood: log_likelihood / math.log(10),
        "You used the logarithm to base 10. ℓ uses the natural one: ln, or `np.log`."),
    log2=(lambda log_likelihood: log_likelihood / math.log(2),
        "You used the logarithm to base 2. ℓ uses the natural one: ln, or `np.log`."),
    terms_subtracted=(lambda X, y, theta: zero_term_lost(X, y, theta) - one_term_lost(X, y, theta),
        "The terms for y = 0 have the wrong sign. The logarithm of a product adds the logarithms of all its factors."),
    log_of_sum=(lambda X, y, theta: np.log(probabilities_added(X, y, theta)),
        "The probabilities are added before the logarithm is taken. Take the logarithm of each one first."),
    both_terms=(lambda log_likelihood, X, y, theta: log_likelihood + log_probabilities(X, 1 - y, theta).sum(),
        "Every example gets both terms. The factors y and 1 − y are there to switch one of them off."),
    one_minus_log=(lambda X, y, theta: zero_term_lost(X, y, theta) + (1 - y) @ (1 - np.log(sigmoid(X @ theta))),
        "For y = 0 you have 1 − log h. The subtraction belongs inside the logarithm."),
    no_sigmoid=(lambda X, y, theta: np.sum(y * np.log(X @ theta) + (1 - y) * np.log(1 - X @ theta)),
        "A logarithm is taken of something that is not a probability. Does θᵀx go through the sigmoid first?"),
    not_summed=(lambda X, y, theta: log_probabilities(X, y, theta),
        "There is one term for each example here. ℓ is a single number for them all."),
)  # fmt: skip

log_likelihood.bug_table(
    first_example_only=(lambda X, y, theta: log_likelihood(X[:1], y[:1], theta),
        "Only the first example counts. Is the `return` inside the loop?"),
    last_example_only=(lambda X, y, theta: log_likelihood(X[-1:], y[-1:], theta),
        "Only the last example counts. Does your loop overwrite the total where it should add to it?"),
    column_times_row=(lambda X, y, theta: log_likelihood(X, y, theta[:, None]),
        "A column of shape (n, 1) and a vector of shape (n,) broadcast to n × n. Keep h and y the same shape."),
)  # fmt: skip


@question(inputs=labelled_examples, examples=EXAMPLES, uses=[sigmoid, log_likelihood], tolerance=1e-5)
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (y - sigmoid(X @ theta))


@gradient.alternative
def weight_by_weight(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    h = entry_by_entry(X @ theta)
    return [sum((y[i] - h[i]) * X[i][j] for i in range(len(y))) for j in range(len(theta))]


@gradient.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    return np.sum((y[:, None] - sigmoid(X @ theta[:, None])) * X, axis=0)[:, None]


@gradient.mistake
def gradient_mean(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You average over the examples. ℓ is a sum, and so is its gradient."""
    return gradient(X, y, theta) / len(y)


@gradient.mistake
def gradient_no_sigmoid(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The errors use the scores θᵀx, as in linear regression. What turns a score into a prediction here?"""
    return X.T @ (y - X @ theta)


@gradient.mistake
def gradient_thresholded(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The predictions were rounded to 0 or 1. The error uses the probability h itself."""
    return X.T @ (y - (X @ theta >= 0))


@gradient.mistake
def derivative_left_in(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """There is an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    h = sigmoid(X @ theta)
    return X.T @ ((y - h) * h * (1 - h))


@gradient.mistake
def unsigned_errors(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """All your errors are positive. An example with y = 0 must pull the other way: keep the sign of y − h."""
    return X.T @ abs(y - sigmoid(X @ theta))


@gradient.mistake
def errors_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """These are the errors y − h. Each must still be multiplied by its example's x, and the results added."""
    return y - sigmoid(X @ theta)


@gradient.mistake
def gradient_not_summed(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """There is one row for each example here. The gradient adds them up."""
    return errors_only(X, y, theta)[:, None] * X


gradient.mistake_table(
    h_minus_y=(lambda gradient: -gradient,
        "This points downhill: it is the gradient of the loss −ℓ. Check the order of the subtraction in the error."),
    mean_loss=(lambda X, y, theta: -gradient_mean(X, y, theta),
        "This is the gradient of the mean loss, −ℓ/n. Check the order of the subtraction, and add without averaging."),
    not_transposed=(lambda X, y, theta: X @ errors_only(X, y, theta),
        "Rows and columns are mixed up. Entry j of the gradient pairs the n errors with column j of X: check which "
        "product needs a transpose."),
    mirrored=(lambda X, y, theta: gradient(X, y, -theta),
        "Your predictions are g(−θᵀx), the probability of the label 0. Check the sign in the exponent."),
    one_number=(lambda gradient: gradient.sum(),
        "Everything is added into one number. Add over the examples only, and keep one entry for each weight."),
    features_dropped=(lambda X, y, theta: errors_only(X, y, theta).sum(),
        "This is the sum of the errors. Each error must multiply its own x before the adding."),
    brackets=(lambda X, y, theta: X.T @ sigmoid(y - X @ theta),
        "The sigmoid is taken of the whole error. It belongs round the score alone: check your brackets."),
)  # fmt: skip

gradient.bug_table(
    zero_term_lost=(lambda X, y, theta: X.T @ (y * (1 - sigmoid(X @ theta))),
        "Only the examples with y = 1 pull on θ here. Those with y = 0 have an error too."),
    wrong_axis=(lambda X, y, theta: gradient_not_summed(X, y, theta).sum(axis=1),
        "You added along the wrong axis, and have one entry for each example. There should be one for each weight."),
    first_example_only=(lambda X, y, theta: gradient(X[:1], y[:1], theta),
        "Only the first example counts. Is the `return` inside the loop?"),
    last_example_only=(lambda X, y, theta: gradient(X[-1:], y[-1:], theta),
        "Only the last example counts. Does your loop overwrite the total where it should add to it?"),
    column_minus_row=(lambda X, y, theta: gradient(X, y, theta[:, None]),
        "A vector (n,) minus a column (n, 1) broadcasts to n × n. Keep y and h the same shape."),
)  # fmt: skip
