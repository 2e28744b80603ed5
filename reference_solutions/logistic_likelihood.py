"""Logistic likelihood: the probability of what happened, its logarithm, and its gradient."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

Objective = Callable[[Vector], float]

FORECASTS = np.array([0.9, 0.2, 0.4, 0.95]), np.array([1, 0, 1, 0])

# The same forecasts as data: with θ = (1), each input is its own log-odds.
FOUR = np.log(FORECASTS[0] / (1 - FORECASTS[0]))[:, None], FORECASTS[1], np.ones(1)
TEN_AT_ZERO = np.ones((10, 1)), np.repeat([1, 0], [7, 3]), np.zeros(1)

EXAMPLES = [
    (np.array([[1.0, 1], [1, 4], [1, -2]]), np.array([0.0, 1, 1]), np.array([-0.25, 0.5])),
    (np.array([[1.0, 0, 2], [1, 1, -1]]), np.array([1.0, 0]), np.array([0.5, -1, 0.75])),
]


def some_scores(rng: Rng) -> Cases:
    for n in [3, 8, 1, 2, 5]:
        yield (rng.uniform(0.3, 6, size=n) * np.resize([-1, 1], n),)
    yield (np.array([0.0, 1, -2, rng.integers(3, 8)]),)


def labelled_examples(rng: Rng) -> Cases:
    """Scores stay within ±5, where a small constant inside a logarithm does no harm."""
    for n, d in [(3, 1), (8, 2), (4, 3), (1, 1), (2, 4), (3, 3), (15, 1)]:
        X, theta = np.column_stack([np.ones(n), rng.normal(size=(n, d))]), rng.normal(size=d + 1)
        yield X, rng.permutation(np.resize([0.0, 1], n)), theta * rng.uniform(1, 5) / abs(X @ theta).max()
    X = np.column_stack([np.ones(5), rng.integers(-2, 3, size=5)])
    yield X, np.array([1.0, 0, 0, 1, 1]), np.array([1.0, -2])
    yield X, np.ones(5), np.zeros(2)


@question(inputs=some_scores, examples=[(np.array([-4.0, 0.25, 5]),)])
def sigmoid(z: Vector) -> Vector:
    return 1 / (1 + np.exp(-z))


@sigmoid.alternative
def by_tanh(z: Vector) -> Vector:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def from_the_odds(z: Vector) -> list[float]:
    return [math.exp(t) / (1 + math.exp(t)) for t in z]


sigmoid.mistake_table(
    mirrored=(lambda z: sigmoid(-z), "This is g(−z): it falls as the score rises. Check the sign in the exponent."),
    minus_in_denominator=(lambda z: 1 / (1 - np.exp(-z)),
        "The denominator subtracts the exponential, so the result leaves the range from 0 to 1."),
)  # fmt: skip

sigmoid.bug_table(
    no_brackets=(lambda z: 1 + np.exp(-z),
        "These values exceed 1. Either nothing is divided, or `1 / 1 + a` lacks the brackets round its denominator."),
    math_exp=(lambda z: 1 / (1 + math.exp(-z)),
        "An array went to something that takes one number, such as `math.exp` or `float`. Use `np.exp`."),
)  # fmt: skip


@by_hand(on=FORECASTS)
def factors(h: Vector, y: Vector) -> Vector:
    return h**y * (1 - h) ** (1 - y)


factors.mistake_table(
    labels_ignored=(lambda h: h,
        "You copied h, which is always the probability of y = 1. What did the model give to y = 0?"),
    labels_swapped=(lambda h, y: factors(h, 1 - y),
        "These are the probabilities of what did not happen. Which factor does y = 1 switch off?"),
    always_complement=(lambda h: 1 - h, "You took 1 − h for every example. The label chooses between the two factors."),
    zero_term_lost=(lambda h, y: h**y, "The examples with y = 0 come out as certain. The second factor has been lost."),
    only_positives=(lambda h, y: h * y,
        "The examples with y = 0 come out as impossible. A power of 0 gives 1, not 0, and there is a second factor."),
    added=(lambda h, y: h**y + (1 - h) ** (1 - y),
        "These exceed 1, so they are not probabilities. The two factors multiply."),
)  # fmt: skip


def log_probabilities(X: Matrix, y: Vector, theta: Vector) -> Vector:
    h = sigmoid(X @ theta)
    return y * np.log(h) + (1 - y) * np.log(1 - h)


@question(inputs=labelled_examples, examples=EXAMPLES, uses=[sigmoid], tolerance=1e-5)
def log_likelihood(X: Matrix, y: Vector, theta: Vector) -> float:
    return log_probabilities(X, y, theta).sum()


@log_likelihood.alternative
def label_by_label(X: Matrix, y: Vector, theta: Vector) -> float:
    return sum(math.log((h if label else 1 - h) + 1e-9) for h, label in zip(sigmoid(X @ theta), y, strict=True))


@log_likelihood.alternative
def from_the_scores(X: Matrix, y: Vector, theta: Vector) -> Vector:
    z = X @ theta[:, None]
    return y @ z - np.logaddexp(0, z).sum()


@log_likelihood.alternative
def log_of_the_product(X: Matrix, y: Vector, theta: Vector) -> float:
    return np.log(np.prod(factors(sigmoid(X @ theta), y)))


ell = log_likelihood.by_hand(on=FOUR, decimals=2)
ell_at_zero = log_likelihood.by_hand(on=TEN_AT_ZERO, decimals=2)


@log_likelihood.mistake
def zero_term_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the examples with y = 1 count here. Those with y = 0 have a term of their own."""
    return np.sum(y * np.log(sigmoid(X @ theta)))


@log_likelihood.mistake
def one_term_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the examples with y = 0 count here. Those with y = 1 have a term of their own."""
    return np.sum((1 - y) * np.log(1 - sigmoid(X @ theta)))


@log_likelihood.bug
@ell.mistake
def no_log(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the likelihood L, the product of the probabilities. The question asks for its logarithm."""
    return np.exp(log_likelihood(X, y, theta))


@log_likelihood.mistake
def probabilities_added(X: Matrix, y: Vector, theta: Vector) -> float:
    """The probabilities themselves are added. It is their logarithms that add."""
    return np.sum(factors(sigmoid(X @ theta), y))


@log_likelihood.mistake
def labels_swapped(X: Matrix, y: Vector, theta: Vector) -> float:
    """Each example is judged on the label that it does not have. h is the probability of y = 1."""
    return log_likelihood(X, 1 - y, theta)


ell_at_zero.mistake_table(
    zero=(0, "ℓ is near 0 only for near-perfect predictions. Every score is 0: find h, then take the logarithm."),
    base_rate=(lambda y: np.sum(np.log(factors(np.full(len(y), y.mean()), y))),
        "You took h to be the share of ones. The model has not learnt that yet: what is h when every weight is 0?"),
)  # fmt: skip


@log_likelihood.bug
def brackets_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """`1 - y * a` multiplies before it subtracts. The factor 1 − y needs its own brackets."""
    h = sigmoid(X @ theta)
    return np.sum(y * np.log(h) + 1 - y * np.log(1 - h))


log_likelihood.mistake_table(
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
    labels_ignored=(lambda X, theta: np.sum(np.log(sigmoid(X @ theta))),
        "Every example counts with log h, even when y = 0. Use the probability of the label that came."),
    both_terms=(lambda log_likelihood, X, y, theta: log_likelihood + labels_swapped(X, y, theta),
        "Every example gets both terms. The factors y and 1 − y are there to switch one of them off."),
    one_minus_log=(lambda X, y, theta: zero_term_lost(X, y, theta) + np.sum((1 - y) * (1 - np.log(sigmoid(X @ theta)))),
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


@by_hand()
def reasons() -> list[str]:
    return ["c", "a", "d", "b"]


reasons.mistake_table(
    log_and_sigmoid_swapped=(["a", "c", "d", "b"],
        "Look again at lines (1) and (2). The chain is undone from the outside: what is applied to h last?"),
    cancelling_and_score_swapped=(["c", "a", "b", "d"],
        "Look again at lines (3) and (4). In which of them is ∂z/∂θⱼ finally worked out?"),
    sigmoid_and_cancelling_swapped=(["c", "d", "a", "b"],
        "Look again at lines (2) and (3). In one of them h(1 − h) arrives, and in the other it disappears."),
    sigmoid_and_score_swapped=(["c", "b", "d", "a"],
        "Look again at lines (2) and (4). One differentiates h with respect to z, and the other z itself."),
    log_and_score_swapped=(["b", "a", "d", "c"],
        "Look again at lines (1) and (4). Which fact puts h into a denominator?"),
    log_and_cancelling_swapped=(["d", "a", "c", "b"],
        "Look again at lines (1) and (3). In which of them is a derivative worked out?"),
)  # fmt: skip


@by_hand(on=(0, 0.8, 3), decimals=2)
def links(y: int, h: float, x: float) -> list[float]:
    return [y / h - (1 - y) / (1 - h), h * (1 - h), x]


links.mistake_table(
    inner_minus_lost=(lambda y, h, x: [y / h + (1 - y) / (1 - h), h * (1 - h), x],
        "The first link has the wrong sign. When y = 0, does a larger h raise ℓ or lower it?"),
    wrong_label=(lambda y, h, x: links(1 - y, h, x),
        "Your first link is the one for y = 1. Which of the two fractions survives when y = 0?"),
    wrong_denominator=(lambda y, h, x: [(y - 1) / h, h * (1 - h), x],
        "In the first link you divide by h. Look at the denominator of the fraction that survives when y = 0."),
    cancelled_early=(lambda y, h, x: [y - h, h * (1 - h), x],
        "y − h is the product of the first two links, not the first alone. Read ∂ℓ/∂h from line (1)."),
    height_for_slope=(lambda links, h, x: [links[0], h, x],
        "The second link is the sigmoid's slope, not its height. See what line (2) puts in its place."),
    sigmoid_twice=(lambda y, h, x: [links(y, h, x)[0], links(y, 1 / (1 + math.exp(-h)), x)[1], x],
        "In the second link you took h for the score, and applied the sigmoid again. h is already g(z)."),
    not_divided=(lambda y, h, x: [2 * y - 1, h * (1 - h), x],
        "Your first link has lost its denominator. What is the derivative of a logarithm?"),
    running_product=(lambda links, y, h, x: [*links[:2], (y - h) * x],
        "Your last number is the product of the whole chain. The third link is ∂z/∂θⱼ alone."),
    feature_lost=(lambda y, h: links(y, h, 1),
        "Look again at the third link. When θⱼ rises by 1, by how much does θᵀx rise?"),
)  # fmt: skip


@question(inputs=labelled_examples, examples=EXAMPLES, uses=[sigmoid, log_likelihood], tolerance=1e-5)
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (y - sigmoid(X @ theta))


@gradient.alternative
def link_by_link(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    h = sigmoid(X @ theta)
    return [sum(math.prod(links(y[i], h[i], X[i, j])) for i in range(len(y))) for j in range(len(theta))]


@gradient.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    return np.sum((y[:, None] - sigmoid(X @ theta[:, None])) * X, axis=0)[:, None]


@gradient.mistake
def slope_left_in(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The factor h(1 − h) is still there. See what becomes of it between lines (2) and (3)."""
    h = sigmoid(X @ theta)
    return X.T @ ((y - h) * h * (1 - h))


@gradient.mistake
def slope_left_out(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The chain has lost its middle link, the sigmoid's slope, so the denominators never cancel."""
    h = sigmoid(X @ theta)
    return X.T @ (y / h - (1 - y) / (1 - h))


@gradient.mistake
def inputs_lost(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """These are the errors y − h. Each must still be multiplied by its example's x, and the results added."""
    return y - sigmoid(X @ theta)


@gradient.mistake
def gradient_not_summed(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """There is one row for each example here. The gradient adds them up."""
    return inputs_lost(X, y, theta)[:, None] * X


gradient.mistake_table(
    cross_entropy=(lambda gradient: -gradient,
        "This is the gradient of the cross-entropy, −ℓ, and points downhill. Check the order of the subtraction."),
    mean=(lambda gradient, y: gradient / len(y), "You average over the examples. ℓ is a sum, and so is its gradient."),
    mean_cross_entropy=(lambda gradient, y: -gradient / len(y),
        "This is the gradient of the loss that libraries use, −ℓ/n. Here ℓ keeps its sign, and is a sum."),
    no_sigmoid=(lambda X, y, theta: X.T @ (y - X @ theta),
        "The error is measured from the score θᵀx, as in linear regression. Here h is a probability."),
    thresholded=(lambda X, y, theta: X.T @ (y - (X @ theta >= 0)),
        "The predictions are rounded to 0 or 1. The error uses the probability h itself."),
    zero_term_lost=(lambda X, y, theta: X.T @ (y * (1 - sigmoid(X @ theta))),
        "Only the examples with y = 1 pull on θ here. Those with y = 0 have an error too."),
    summed_to_a_number=(lambda gradient: gradient.sum(),
        "Everything is added into one number. Add over the examples only, and keep one entry for each weight."),
)  # fmt: skip

gradient.bug_table(
    wrong_axis=(lambda X, y, theta: gradient_not_summed(X, y, theta).sum(axis=1),
        "You add over the features, which leaves one entry for each example. Check the axis of the sum."),
    first_example_only=(lambda X, y, theta: gradient(X[:1], y[:1], theta),
        "Only the first example counts. Is the `return` inside the loop?"),
    last_example_only=(lambda X, y, theta: gradient(X[-1:], y[-1:], theta),
        "Only the last example counts. Does your loop overwrite the total where it should add to it?"),
    column_minus_row=(lambda X, y, theta: gradient(X, y, theta[:, None]),
        "A column of shape (n, 1) and a vector of shape (n,) broadcast to n × n. Keep h and y the same shape."),
)  # fmt: skip


def bowl(theta: Vector) -> float:
    return float(np.sum(np.square(theta)))


def ripple(theta: Vector) -> float:
    return float(np.sum(np.sin(np.cumsum(theta))))


def functions_and_steps(rng: Rng) -> Cases:
    """Most steps are large, so that a one-sided difference, or a step of the student's own, shows."""
    for f, size, eps in [(ripple, 2, 0.5), (ripple, 4, 0.25), (ripple, 1, 0.75), (bowl, 3, 0.1), (ripple, 3, 1e-4)]:
        yield f, rng.uniform(-1, 1, size=size), eps
    yield ripple, np.array([0.0, rng.integers(2, 4)]), 0.5


def directions(theta: Vector) -> Matrix:
    return np.eye(len(theta))


@question(
    inputs=functions_and_steps,
    examples=[(bowl, np.array([3.0, -1]), 0.5), (ripple, np.array([0.0, 1, 2]), 0.5)],
)
def numerical_gradient(f: Objective, theta: Vector, eps: float) -> Vector:
    return np.array([(f(theta + eps * e) - f(theta - eps * e)) / (2 * eps) for e in directions(theta)])


@numerical_gradient.alternative
def nudge_and_restore(f: Objective, theta: Vector, eps: float) -> list[float]:
    moved, slopes = theta.copy(), []
    for j, value in enumerate(theta):
        moved[j] = value + eps
        above = f(moved)
        moved[j] = value - eps
        slopes.append((above - f(moved)) / 2 / eps)
        moved[j] = value
    return slopes


@numerical_gradient.alternative
def all_rows_at_once(f: Objective, theta: Vector, eps: float) -> Vector:
    above, below = (np.apply_along_axis(f, 1, theta + step * directions(theta)) for step in (eps, -eps))
    return 0.5 * (above - below) / eps


@numerical_gradient.mistake
def one_sided(f: Objective, theta: Vector, eps: float) -> Vector:
    """You step up from θ but never down. A central difference looks at both sides."""
    return np.array([(f(theta + eps * e) - f(theta)) / eps for e in directions(theta)])


@numerical_gradient.bug
def all_at_once(f: Objective, theta: Vector, eps: float) -> float:
    """`theta + eps` nudges every entry together, and gives one slope. Nudge one entry at a time."""
    return (f(theta + eps) - f(theta - eps)) / (2 * eps)


@numerical_gradient.mistake
def nudges_pile_up(f: Objective, theta: Vector, eps: float) -> Vector:
    """Earlier nudges are still in place when you reach the next entry. Start afresh for each one."""
    return np.array([(f(theta + eps * e) - f(theta - eps * e)) / (2 * eps) for e in np.tri(len(theta))])


@numerical_gradient.mistake
def not_restored(f: Objective, theta: Vector, eps: float) -> Vector:
    """Each entry stays nudged down after its turn, so later slopes are measured at the wrong place. Put it back."""
    starts = theta - eps * np.tri(len(theta), k=-1)
    return np.array([numerical_gradient(f, start, eps)[j] for j, start in enumerate(starts)])


numerical_gradient.mistake_table(
    run_too_short=(lambda numerical_gradient: 2 * numerical_gradient,
        "Every slope is doubled. How far apart are the two points that you compare?"),
    rise_only=(lambda numerical_gradient, eps: numerical_gradient * 2 * eps,
        "This is the rise alone. A slope is rise over run."),
)  # fmt: skip

numerical_gradient.bug_table(
    back_to_the_start=(lambda f, theta, eps: one_sided(f, theta, eps) / 2,
        "Your lower point is θ itself. If you nudge one array up and then down by `eps`, it only gets back to θ."),
    step_multiplies=(lambda numerical_gradient, eps: numerical_gradient * eps**2,
        "The rise is multiplied by ε. `a / 2 * eps` means (a/2) × ε: bracket the denominator."),
    all_at_once_repeated=(lambda f, theta, eps: np.full(len(theta), all_at_once(f, theta, eps)),
        "All your entries are equal, because `theta + eps` nudges every entry together. Nudge one at a time."),
    not_copied=(lambda theta: np.zeros(len(theta)),
        "Every slope is 0, so f sees the same point twice. `up = theta` makes no copy: both names share one array."),
    own_step=(lambda f, theta: numerical_gradient(f, theta, 1e-5),
        "You use a tiny step of your own. Use the `eps` that is passed in, even when it is large."),
)  # fmt: skip


@choice
def failed_check() -> str:
    return "d"


failed_check.mistake_table(
    blames_sign=("a", "That would reverse every sign and keep every size. Compare her signs with the numerical ones."),
    blames_slope=("b",
        "That would shrink each example's term by a different amount. Divide her entries into the numerical ones: does "
        "the ratio remind you of anything?"),
    blames_approximation=("c",
        "With so small a step, a central difference is good to many decimal places. Look at the ratio of the two."),
)  # fmt: skip
