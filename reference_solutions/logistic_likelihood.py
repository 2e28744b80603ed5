"""Logistic likelihood: the probability of what happened, its logarithm, and its gradient."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.likelihood import EXAMPLES, gradient, labelled_examples, log_likelihood, no_log, sigmoid

Objective = Callable[[Vector], float]

FORECASTS = np.array([0.9, 0.2, 0.4, 0.95]), np.array([1, 0, 1, 0])

# The same forecasts as data: with θ = (1), each input is its own log-odds.
FOUR = np.log(FORECASTS[0] / (1 - FORECASTS[0]))[:, None], FORECASTS[1], np.ones(1)
TEN_AT_ZERO = np.ones((10, 1)), np.repeat([1, 0], [7, 3]), np.zeros(1)


def some_scores(rng: Rng) -> Cases:
    for n in [3, 8, 1, 2, 5]:
        yield (rng.uniform(0.3, 6, size=n) * np.resize([-1, 1], n),)
    yield (np.array([0.0, 15, 1, -2, -15, rng.integers(3, 8)]),)


# This lesson's sigmoid need not take a single number.
sigmoid.inputs, sigmoid.examples = {some_scores: 1}, [(np.array([-4.0, 0.25, 5]),)]
sigmoid.listed = [each for each in sigmoid.listed if each.name not in ("arrays_only", "length_of_a_number")]


@by_hand(on=FORECASTS, by_entry=True)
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


@by_hand(on=FOUR, decimals=2, uses=[sigmoid, factors], works=log_likelihood)
def ell(X: Matrix, y: Vector, theta: Vector) -> float:
    return np.log(factors(sigmoid(X @ theta), y)).sum()


ell.mistake(no_log)

ell_at_zero = log_likelihood.by_hand(on=TEN_AT_ZERO, decimals=2)

ell_at_zero.mistake_table(
    zero=(0, "ℓ is near 0 only for near-perfect predictions. Every score is 0: find h, then take the logarithm."),
    base_rate=(lambda y: np.sum(np.log(factors(np.full(len(y), y.mean()), y))),
        "You took h to be the share of ones. The model has not learnt that yet: what is h when every weight is 0?"),
)  # fmt: skip


@by_hand(by_entry=True)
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


@by_hand(on=(0, 0.8, 3), decimals=2, by_entry=True)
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


@gradient.alternative
def link_by_link(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    h = sigmoid(X @ theta)
    return [sum(math.prod(links(y[i], h[i], X[i, j])) for i in range(len(y))) for j in range(len(theta))]


@gradient.mistake
def slope_left_out(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The chain has lost its middle link, the sigmoid's slope, so the denominators never cancel."""
    h = sigmoid(X @ theta)
    return X.T @ (y / h - (1 - y) / (1 - h))


def bowl(theta: Vector) -> float:
    return float(np.sum(np.square(theta)))


def ripple(theta: Vector) -> float:
    return float(np.sum(np.sin(np.cumsum(theta))))


def functions_and_steps(rng: Rng) -> Cases:
    """Most steps are large, so that a one-sided difference, or a step of the student's own, shows."""
    for f, size, eps in [(ripple, 2, 0.5), (ripple, 4, 0.25), (ripple, 1, 0.75), (bowl, 3, 0.1), (ripple, 3, 1e-4)]:
        yield f, rng.uniform(-1, 1, size=size), eps
    yield ripple, np.array([0.0, rng.integers(2, 4), 0]), 0.5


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
    blames_sign=("a", "That would reverse every sign and keep every size. Compare the signs of the two results."),
    blames_slope=("b",
        "That would shrink each example's term by a different amount. Divide one result by the other: does the "
        "ratio remind you of anything?"),
    blames_approximation=("c",
        "With so small a step, a central difference is good to many decimal places. Look at the ratio of the two."),
)  # fmt: skip


def with_flips(rng: Rng) -> Cases:
    for case in labelled_examples(rng):
        yield *case, rng.uniform(0.05, 0.4)
    yield *next(iter(labelled_examples(rng))), 0.0
    # Even rare flips matter to an example that is confidently wrong, and so does a constant added to its denominator.
    yield np.array([[1, rng.uniform(2.1, 2.25)]]), np.zeros(1), np.array([1.0, 2]), 0.0005


def chain(X: Matrix, y: Vector, q: Vector, slope: Vector | float) -> Vector:
    """The gradient, if the label is 1 with probability q, and `slope` is ∂q/∂z."""
    return X.T @ ((y / q - (1 - y) / (1 - q)) * slope)


def recorded(X: Matrix, theta: Vector, flip: float) -> Vector:
    h = sigmoid(X @ theta)
    return (1 - flip) * h + flip * (1 - h)


def steepness(X: Matrix, theta: Vector) -> Vector:
    h = sigmoid(X @ theta)
    return h * (1 - h)


@question(inputs=with_flips, examples=[(*case, 0.1) for case in EXAMPLES], uses=[sigmoid], tolerance=1e-5)
def noisy_gradient(X: Matrix, y: Vector, theta: Vector, flip: float) -> Vector:
    return chain(X, y, recorded(X, theta, flip), (1 - 2 * flip) * steepness(X, theta))


@noisy_gradient.alternative
def by_the_true_labels(X: Matrix, y: Vector, theta: Vector, flip: float) -> Vector:
    total = np.zeros_like(theta)
    for x, label in zip(X, y, strict=True):
        h = 1 / (1 + math.exp(-x @ theta))
        one, zero = (h * (1 - flip), (1 - h) * flip) if label == 1 else (h * flip, (1 - h) * (1 - flip))
        total += (one / (one + zero) - h) * x
    return total


@noisy_gradient.alternative
def by_differences(X: Matrix, y: Vector, theta: Vector, flip: float) -> Vector:
    def height(weights: Vector) -> float:
        return np.log(factors(recorded(X, weights, flip), y)).sum()

    return numerical_gradient(height, theta, 1e-5)


noisy_gradient.mistake_table(
    flips_ignored=(lambda X, y, theta: gradient(X, y, theta),
        "This is the gradient for labels that are never flipped. Where does `flip` come in?"),
    cancelled_anyway=(lambda X, y, theta, flip: X.T @ (y - recorded(X, theta, flip)),
        "You put the new probability into error times input. That formula came from a cancellation: does it still "
        "happen?"),
    link_lost=(lambda noisy_gradient, flip: noisy_gradient / (1 - 2 * flip),
        "Every entry is too large by the same factor. When h rises, does the probability of a recorded 1 rise as "
        "fast?"),
    half_the_link=(lambda noisy_gradient, flip: noisy_gradient * (1 - flip) / (1 - 2 * flip),
        "Every entry is a little too large. h appears in both ways to record a 1: differentiate both."),
    slope_of_the_wrong_curve=(lambda X, y, theta, flip: (1 - 2 * flip) * X.T @ (y - recorded(X, theta, flip)),
        "You cancelled the sigmoid's slope against the denominators. Are they still made of the same probability?"),
    ones_only=(lambda X, y, theta, flip: chain(X, y, (1 - flip) * sigmoid(X @ theta), (1 - flip) * steepness(X, theta)),
        "In your model only a true 1 can be flipped. There are two ways for a 1 to be recorded."),
    slope_left_out=(lambda X, y, theta, flip: chain(X, y, recorded(X, theta, flip), 1 - 2 * flip),
        "The chain has lost a link. How fast does h move when the score moves?"),
    downhill=(lambda noisy_gradient: -noisy_gradient,
        "Every sign is reversed. Check the sign of each link, and that `flip` is the probability of a wrong label."),
    mean=(lambda noisy_gradient, y: noisy_gradient / len(y),
        "You average over the examples. ℓ is a sum, and so is its gradient."),
)  # fmt: skip
