"""Batch gradient ascent on the log-likelihood of logistic regression."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.likelihood import (
    EXAMPLES,
    as_a_column,
    derivative_left_in,
    gradient,
    gradient_mean,
    gradient_no_sigmoid,
    gradient_thresholded,
    labelled_examples,
    labels_ignored,
    log_likelihood,
    log_probabilities,
    sigmoid,
    sure_and_right,
    unsigned_errors,
    weight_by_weight,
    zero_term_lost,
)

START = np.array([[1, 2], [1, -1]]), np.array([1, 0]), np.zeros(2)
STEP = *START, 0.5


def too_fast(rng: Rng) -> tuple[Matrix, Vector, Vector, float]:
    """This rate is too large: ℓ falls, and the step is taken all the same."""
    return np.array([[1, rng.uniform(1.8, 2)], [1, 2]]), np.array([1.0, 0]), rng.uniform(0.1, 0.3, size=2), 1.5


def with_rates(rng: Rng) -> Cases:
    for case in labelled_examples(rng):
        yield *case, rng.uniform(0.1, 0.8)
    yield too_fast(rng)


first_gradient = gradient.by_hand(decimals=3, on=START, by_entry=True)

first_gradient.mistake_table(
    mean=(lambda X, y, theta: gradient_mean(X, y, theta),
        "You have averaged the two pulls, or already multiplied by α. The gradient is their plain sum."),
    no_sigmoid=(lambda X, y, theta: gradient_no_sigmoid(X, y, theta),
        "You took both predictions to be 0. The scores are 0, but h is the sigmoid of the score, and is not rounded."),
    thresholded=(lambda X, y, theta: gradient_thresholded(X, y, theta),
        "You took both predictions to be 1. The error uses the probability h itself, not a predicted label."),
    first_pull_only=(lambda X, y, theta: gradient(X[:1], y[:1], theta),
        "This is the pull of the first example alone. The gradient adds the pulls of all the examples."),
    last_pull_only=(lambda X, y, theta: gradient(X[-1:], y[-1:], theta),
        "This is the pull of the last example alone. The gradient adds the pulls of all the examples."),
)  # fmt: skip


@first_gradient.mistake
def feature_sign_lost(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Look again at the second example's pull. Its error and its feature are both negative."""
    return abs(X).T @ (y - sigmoid(X @ theta))


@first_gradient.mistake
def label_minus_one(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You used −1 as the second label. In logistic regression the labels are 0 and 1."""
    return gradient(X, 2 * y - 1, theta)


@question(inputs=with_rates, examples=[(*case, 0.25) for case in EXAMPLES], uses=[sigmoid, gradient])
def ascent_step(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return theta + alpha * gradient(X, y, theta)


@ascent_step.alternative
def in_place(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    for j, slope in enumerate(weight_by_weight(X, y, theta)):
        theta[j] += alpha * slope
    return theta


@ascent_step.alternative
def descending_the_loss(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Matrix:
    return theta[:, None] - alpha * X.T @ (sigmoid(X @ theta[:, None]) - y[:, None])


theta_new = ascent_step.by_hand(decimals=3, on=STEP, uses=[first_gradient], by_entry=True)
my_theta = ascent_step.by_hand(decimals=3, own="my_numbers", by_entry=True)


@ascent_step.mistake
def mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The step is divided by the number of examples. Here the gradient is the sum of the pulls, not their mean."""
    return ascent_step(X, y, theta, alpha / len(y))


@theta_new.mistake
def theta_new_mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The step is too short. Either the pulls were averaged, where they should be added, or α was used twice."""
    return mean(X, y, theta, alpha)


@ascent_step.mistake
def one_after_the_other(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """θ moves after each example, which is stochastic ascent. A batch step finds every pull at the same θ."""
    for i in range(len(y)):
        theta = ascent_step(X[i : i + 1], y[i : i + 1], theta, alpha)
    return theta


@my_theta.mistake
@theta_new.mistake
def error_sign_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """All your errors are positive. An example with y = 0 must pull the other way: keep the sign of y − h."""
    return theta + alpha * unsigned_errors(X, y, theta)


@my_theta.mistake
@theta_new.mistake
def negative_features(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The minus signs of the features were lost. Multiply each error by its x again, signs and all."""
    return theta + alpha * feature_sign_lost(X, y, theta)


@my_theta.mistake
@theta_new.mistake
def labels_minus_one(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """You used −1 in place of the label 0. In logistic regression the labels are 0 and 1."""
    return theta + alpha * label_minus_one(X, y, theta)


@ascent_step.mistake
def one_weight_at_a_time(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The gradient is found again after each weight moves. Find it once, and move all the weights together."""
    theta = theta.copy()
    for j in range(len(theta)):
        theta[j] += alpha * gradient(X, y, theta)[j]
    return theta


ascent_step.mistake_table(
    descent=(lambda X, y, theta, alpha: ascent_step(X, y, theta, -alpha),
        "This step goes downhill. We want ℓ to rise: check the sign of the step, and the order in y − h."),
    alpha_lost=(lambda X, y, theta: ascent_step(X, y, theta, 1),
        "The whole gradient is added to θ. Where does the learning rate come in?"),
    no_sigmoid=(lambda X, y, theta, alpha: theta + alpha * gradient_no_sigmoid(X, y, theta),
        "The errors use the scores θᵀx in place of h. The prediction h is the sigmoid of the score, and is not "
        "rounded."),
    thresholded=(lambda X, y, theta, alpha: theta + alpha * gradient_thresholded(X, y, theta),
        "The predictions were rounded to labels. The error uses the probability h itself."),
    extra_derivative=(lambda X, y, theta, alpha: theta + alpha * derivative_left_in(X, y, theta),
        "Each pull has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."),
    first_example_only=(lambda X, y, theta, alpha: ascent_step(X[:1], y[:1], theta, alpha),
        "Only the first example has pulled. A batch step adds the pulls of all the examples."),
    last_example_only=(lambda X, y, theta, alpha: ascent_step(X[-1:], y[-1:], theta, alpha),
        "Only the last example has pulled. A batch step adds the pulls of all the examples."),
    intercept_fixed=(lambda ascent_step, theta: np.append(theta[0], ascent_step[1:]),
        "θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."),
    mean_descent=(lambda X, y, theta, alpha: mean(X, y, theta, -alpha),
        "This step goes downhill, and is divided by the number of examples. Check its sign, and add the pulls without "
        "averaging."),
    height_for_slope=(lambda log_likelihood, theta, alpha: theta + alpha * log_likelihood,
        "You step by ℓ itself, which is the height. The direction of a step comes from the slope."),
)  # fmt: skip

ascent_step.bug_table(
    alpha_on_everything=(lambda gradient, theta, alpha: alpha * (theta + gradient),
        "α scales the old weights too. It should scale only the gradient: check your brackets."),
    step_only=(lambda gradient, alpha: alpha * gradient,
        "This is the change in θ. Return the weights after that change."),
    unchanged=(lambda theta: theta, "The old weights come back. Do you return the result of the step?"),
    row_plus_column=(lambda X, y, theta, alpha: theta + alpha * as_a_column(X, y, theta),
        "θ is a vector and your gradient is a column, so their sum broadcasts to a square. Flatten the gradient "
        "first."),
)  # fmt: skip


@by_hand(decimals=3, on=STEP, uses=[theta_new], by_entry=True)
def new_predictions(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return sigmoid(X @ theta_new(X, y, theta, alpha))


new_predictions.mistake_table(
    no_sigmoid=(lambda X, y, theta, alpha: X @ ascent_step(X, y, theta, alpha),
        "These are the new scores θᵀx. One more step turns a score into a probability."),
    thresholded=(lambda new_predictions: np.round(new_predictions),
        "These are predicted labels. The question asks for the probabilities h."),
    old_weights=(lambda X, theta: sigmoid(X @ theta),
        "These are the predictions before the step. Use the new weights."),
    of_the_true_label=(lambda new_predictions, y: abs(1 - y - new_predictions),
        "Look again at the second example. Its score is negative, and h is the probability of the label 1, whatever "
        "the true label is."),
    descent=(lambda X, y, theta, alpha: new_predictions(X, y, theta, -alpha),
        "Both predictions have moved away from their labels. Check the sign of your step, and of the exponent in g."),
    mean=(lambda X, y, theta, alpha: new_predictions(X, y, theta, alpha / len(y)),
        "These come from a step that is too short. Did you average the pulls when you found the new weights?"),
    alpha_lost=(lambda X, y, theta: new_predictions(X, y, theta, 1),
        "These use the gradient as the new weights. Did the learning rate scale your step?"),
    one_after_the_other=(lambda X, y, theta, alpha: sigmoid(X @ one_after_the_other(X, y, theta, alpha)),
        "These come from weights that moved after each example. A batch step finds both pulls at the same θ."),
    of_the_weights=(lambda X, y, theta, alpha: sigmoid(ascent_step(X, y, theta, alpha)),
        "You took the sigmoid of each weight. It is taken of each example's score θᵀx."),
)  # fmt: skip


@by_hand(decimals=3, on=STEP, uses=[new_predictions], by_entry=True)
def log_likelihoods(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    h = new_predictions(X, y, theta, alpha)
    return np.array([log_likelihood(X, y, theta), np.log(np.where(y == 1, h, 1 - h)).sum()])


@log_likelihoods.mistake
def log_likelihoods_zeros_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """Only the first example counts in your sums. What probability does the model give to the second one's label?"""
    return [zero_term_lost(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_labels_ignored(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """After the step you used log h for both examples. When y = 0, h is the probability of the wrong label."""
    return [labels_ignored(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_one_after_the_other(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """The second value comes from weights that moved after each example. A batch step finds both pulls at the
    same θ."""
    return [log_likelihood(X, y, weights) for weights in (theta, one_after_the_other(X, y, theta, alpha))]


log_likelihoods.mistake_table(
    cross_entropy=(lambda log_likelihoods: -log_likelihoods,
        "These are values of −ℓ, the cross-entropy loss. The logs of probabilities are negative, and ℓ keeps that "
        "sign."),
    mean=(lambda log_likelihoods, y: log_likelihoods / len(y),
        "These are means over the two examples. Here ℓ is their sum."),
    log10=(lambda log_likelihoods: log_likelihoods / np.log(10),
        "These logs are to base 10. On a calculator, the natural log is the key marked ln."),
    no_log=(lambda log_likelihoods: np.exp(log_likelihoods),
        "These are the likelihoods, the products of the probabilities. The question asks for their logs."),
    descent=(lambda X, y, theta, alpha: log_likelihoods(X, y, theta, -alpha),
        "Your ℓ falls. Either the step went downhill, or each example counts with the probability of the wrong label."),
    short_step=(lambda X, y, theta, alpha: log_likelihoods(X, y, theta, alpha / len(y)),
        "The second value comes from a step that is too short. Did you average the pulls when you found the weights?"),
    alpha_lost=(lambda X, y, theta: log_likelihoods(X, y, theta, 1),
        "The second value uses the gradient as the new weights. Did the learning rate scale your step?"),
    not_summed=(lambda X, y, theta, alpha: log_probabilities(X, y, ascent_step(X, y, theta, alpha)),
        "These are the two examples' terms after the step. Each ℓ adds both terms: give one before and one after."),
)  # fmt: skip


def short_climbs(rng: Rng) -> Cases:
    for n, d, steps in [(3, 2, 4), (4, 1, 1), (2, 3, 0)]:
        X = np.column_stack([np.ones(n), rng.uniform(-2, 2, size=(n, d))])
        yield X, rng.permutation(np.resize([0.0, 1], n)), rng.uniform(-1, 1, size=d + 1), rng.uniform(0.1, 0.4), steps
    # Every step is taken, whether the gradient is tiny or exactly 0, and even if ℓ falls.
    yield *sure_and_right(rng), 0.5, 1
    yield np.tile([1.0, rng.integers(1, 9)], (2, 1)), np.array([1.0, 0]), np.zeros(2), 0.25, 1
    yield *too_fast(rng), 2


@question(inputs=short_climbs, examples=[(*EXAMPLES[0], 0.1, 2)], uses=[ascent_step])
def climb(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Matrix:
    path = [theta]
    for _ in range(steps):
        path.append(ascent_step(X, y, path[-1], alpha))
    return np.array(path)


@climb.alternative
def as_running_totals(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Matrix:
    path = np.tile(theta, (steps + 1, 1))
    for k in range(steps):
        path[k + 1 :] += alpha * gradient(X, y, path[k])
    return path


@climb.alternative
def copying_each_row(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> list[list[float]]:
    path = [list(theta)]
    while len(path) <= steps:
        theta += alpha * np.array(weight_by_weight(X, y, theta))
        path.append(list(theta))
    return path


@climb.bug
def stops_at_the_top(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Matrix:
    """Your climb stops early when the gradient is tiny. How many steps does the question ask for?"""
    return climb(X, y, theta, alpha, steps if np.linalg.norm(gradient(X, y, theta)) > 1e-6 else 0)


climb.bug_table(
    start_lost=(lambda climb: climb[1:], "The starting weights are missing. They are row 0, before any step."),
    step_short=(lambda climb: climb[:-1], "The last row is missing. Is θ recorded after the last step too?"),
    step_over=(lambda X, y, theta, alpha, steps: climb(X, y, theta, alpha, steps + 1),
        "There is one step too many. Row 0 is the start, and takes no step."),
    end_only=(lambda climb: climb[-1], "These are the last weights alone. Return the whole path, one θ in each row."),
    one_array=(lambda climb: climb[[-1] * len(climb)],
        "Every row holds the last weights. `+=` changes an array in place, so the path holds one array many times: "
        "record copies."),
    never_moves_on=(lambda climb: climb[np.minimum(np.arange(len(climb)), 1)],
        "Every step starts from the first θ again. Each should start where the last one ended."),
    stale_gradient=(lambda gradient, theta, alpha, steps: theta + alpha * np.outer(np.arange(steps + 1), gradient),
        "All your steps are equal, so the gradient is found only once. The slope changes as θ moves."),
    from_zero=(lambda X, y, theta, alpha, steps: climb(X, y, 0 * theta, alpha, steps),
        "Your path starts at 0. Start from the `theta` that is passed in."),
)  # fmt: skip


@choice
def at_the_top() -> str:
    return "c"


at_the_top.mistake_table(
    every_error_zero=("a", "A sum can be zero when none of its terms is. And does the sigmoid ever reach 0 or 1?"),
    every_example_right=("b",
        "When the two classes overlap, even the best weights get some examples wrong. Put x₀ = 1 into the gradient."),
    weight_for_slope=("d",
        "It is the slope along θ₀ that is zero, not θ₀ itself. Put x₀ = 1 into the gradient: what adds up to zero?"),
)  # fmt: skip


@by_hand()
def stuck() -> Matrix:
    return np.array([[-1, 0], [-2, 0], [-3, 0], [1, 1], [2, 1], [-9, 1]])


@stuck.requires
def allowed(pairs: Matrix) -> bool:
    """Each pair is a feature and then a label. A feature is a whole number from −20 to 20 but not 0. A label is 0
    or 1."""
    return all(round(abs(x), 9) in range(1, 21) and y in (0, 1) for x, y in pairs)


@stuck.requires
def mostly_right(pairs: Matrix) -> bool:
    """The sign of the feature gives the right label for fewer than five of your examples."""
    return bool(np.sum((pairs[:, 0] > 0) == (pairs[:, 1] == 1)) >= 5)


@stuck.requires_secretly
def intercept_stays(pairs: Matrix) -> bool:
    """The first step moves θ₀. Find each example's error at θ = 0, and write out the gradient's first entry."""
    return bool(np.sum(pairs[:, 1] - 0.5) == 0)


@stuck.requires_secretly
def weight_stays(pairs: Matrix) -> bool:
    """θ₀ stays, but the first step moves θ₁. Add up the six pulls on it: which example could balance the rest?"""
    return bool(abs((pairs[:, 1] - 0.5) @ pairs[:, 0]) < 1e-6)
