"""Batch gradient ascent on the log-likelihood of logistic regression."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.logistic import entry_by_entry, sigmoid

START = np.array([[1, 2], [1, -1]]), np.array([1, 0]), np.zeros(2)
STEP = *START, 0.5

EXAMPLES = [
    (np.array([[1.0, 4], [1, -3], [1, 2]]), np.array([0.0, 1, 1]), np.array([0.75, 0.5])),
    (np.array([[1.0, 0, 2], [1, 3, -1]]), np.array([1.0, 0]), np.array([-1.0, 1, -0.75])),
]


def training_sets(rng: Rng) -> Cases:
    for n, d in [(7, 1), (5, 2), (3, 2), (4, 4), (12, 3)]:
        X = np.column_stack([np.ones(n), rng.uniform(-2, 2, size=(n, d))])
        yield X, rng.permutation(np.resize([0.0, 1], n)), rng.uniform(-1, 1, size=d + 1)
    # One example alone, with each label, and confidently wrong.
    yield np.array([[1, rng.uniform(2, 3)]]), np.array([1.0]), np.array([-1.0, -2])
    yield np.array([[1, rng.uniform(2, 3)]]), np.array([0.0]), np.array([1.0, 2])


def with_rates(rng: Rng) -> Cases:
    for case in training_sets(rng):
        yield *case, rng.uniform(0.1, 0.8)


@question(inputs=training_sets, examples=EXAMPLES, uses=[sigmoid], tolerance=1e-5)
def log_likelihood(X: Matrix, y: Vector, theta: Vector) -> float:
    h = sigmoid(X @ theta)
    return np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))


@log_likelihood.alternative
def label_by_label(X: Matrix, y: Vector, theta: Vector) -> float:
    return sum(math.log(h if label else 1 - h) for h, label in zip(entry_by_entry(X @ theta), y, strict=True))


@log_likelihood.alternative
def from_the_scores(X: Matrix, y: Vector, theta: Vector) -> float:
    return y @ X @ theta - np.logaddexp(0, X @ theta).sum()


@log_likelihood.alternative
def with_an_epsilon(X: Matrix, y: Vector, theta: Vector) -> Vector:
    h = sigmoid(X @ theta[:, None])
    return y @ np.log(h + 1e-9) + (1 - y) @ np.log(1 - h + 1e-9)


@log_likelihood.mistake
def log_likelihood_zeros_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Examples with y = 0 add nothing to your sum. What probability does the model give to their label?"""
    return y @ np.log(sigmoid(X @ theta))


@log_likelihood.mistake
def log_likelihood_labels_ignored(X: Matrix, y: Vector, theta: Vector) -> float:
    """Every example counts with log h, whatever its label. When y = 0, h is the probability of the wrong label."""
    return np.sum(np.log(sigmoid(X @ theta)))


@log_likelihood.mistake
def log_likelihood_terms_subtracted(X: Matrix, y: Vector, theta: Vector) -> float:
    """The term for y = 0 is subtracted. Both terms are logs of probabilities, and they count in the same way."""
    h = sigmoid(X @ theta)
    return y @ np.log(h) - (1 - y) @ np.log(1 - h)


@log_likelihood.mistake
def log_likelihood_one_minus_log(X: Matrix, y: Vector, theta: Vector) -> float:
    """You have 1 − log h where the formula takes the log of a difference. Check the brackets in the second term."""
    h = sigmoid(X @ theta)
    return y @ np.log(h) + (1 - y) @ (1 - np.log(h))


@log_likelihood.mistake
def log_likelihood_brackets(X: Matrix, y: Vector, theta: Vector) -> float:
    """The factor 1 − y has lost its brackets, so only y multiplies the second log."""
    h = sigmoid(X @ theta)
    return np.sum(y * np.log(h) + 1 - y * np.log(1 - h))


@log_likelihood.mistake
def log_likelihood_probabilities_added(X: Matrix, y: Vector, theta: Vector) -> float:
    """The probabilities themselves are added. Take the log of each one first."""
    h = sigmoid(X @ theta)
    return y @ h + (1 - y) @ (1 - h)


@log_likelihood.mistake
def log_likelihood_not_summed(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """There is one term for each example. Add them up: ℓ is one number."""
    h = sigmoid(X @ theta)
    return y * np.log(h) + (1 - y) * np.log(1 - h)


log_likelihood.mistake_table(
    cross_entropy=(lambda log_likelihood: -log_likelihood,
        "This is −ℓ, the cross-entropy loss. The logs of probabilities are negative, and ℓ keeps that sign."),
    mean=(lambda log_likelihood, y: log_likelihood / len(y),
        "This is the mean over the examples. Here ℓ is their sum."),
    mean_loss=(lambda log_likelihood, y: -log_likelihood / len(y),
        "This is the mean cross-entropy that libraries minimise. ℓ is a sum, and has no minus sign in front."),
    log10=(lambda log_likelihood: log_likelihood / np.log(10),
        "These logs are to base 10. The log-likelihood uses natural logs."),
    log2=(lambda log_likelihood: log_likelihood / np.log(2),
        "These logs are to base 2. The log-likelihood uses natural logs."),
    labels_swapped=(lambda X, y, theta: log_likelihood(X, 1 - y, theta),
        "Each example counts with the probability of the wrong label. Check which log goes with y = 1, and the sign in "
        "the sigmoid's exponent."),
    no_log=(lambda log_likelihood: np.exp(log_likelihood),
        "This is the likelihood, the product of the probabilities. The question asks for its log."),
)  # fmt: skip

log_likelihood.bug_table(
    no_sigmoid=(lambda X, y, theta: np.sum(y * np.log(X @ theta) + (1 - y) * np.log(1 - X @ theta)),
        "The result is NaN, as happens when the scores θᵀx go straight into the logs. A score is not yet a "
        "probability."),
    first_only=(lambda X, y, theta: log_likelihood(X[:1], y[:1], theta),
        "Only the first example counts. Is the `return` inside the loop?"),
    last_only=(lambda X, y, theta: log_likelihood(X[-1:], y[-1:], theta),
        "Only the last example counts. Does your loop overwrite the total where it should add to it?"),
    column_times_row=(lambda X, y, theta: log_likelihood(X, y, theta[:, None]),
        "Every label meets every prediction: a column (n, 1) times a vector (n,) broadcasts to n × n. Keep h and y the "
        "same shape."),
)  # fmt: skip


@question(inputs=training_sets, examples=EXAMPLES, uses=[sigmoid, log_likelihood])
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (y - sigmoid(X @ theta))


@gradient.alternative
def weight_by_weight(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    h = entry_by_entry(X @ theta)
    return [sum((y[i] - h[i]) * X[i][j] for i in range(len(y))) for j in range(len(theta))]


@gradient.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    return np.sum((y[:, None] - sigmoid(X @ theta[:, None])) * X, axis=0)[:, None]


first_gradient = gradient.by_hand(decimals=3, on=START)


@gradient.mistake
def gradient_mean(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the mean of the pulls. Here ℓ is a sum over the examples, and so is its gradient."""
    return gradient(X, y, theta) / len(y)


@gradient.mistake
def gradient_no_sigmoid(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The errors use the scores θᵀx, as in linear regression. What turns a score into a prediction here?"""
    return X.T @ (y - X @ theta)


@gradient.mistake
def gradient_thresholded(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The predictions were rounded to 0 or 1. The error uses the probability h itself."""
    return X.T @ (y - (X @ theta >= 0))


first_gradient.mistake_table(
    mean=(lambda X, y, theta: gradient_mean(X, y, theta),
        "You have averaged the two pulls, or already multiplied by α. The gradient is their plain sum."),
    no_sigmoid=(lambda X, y, theta: gradient_no_sigmoid(X, y, theta),
        "You took both predictions to be 0. The scores are 0, but h is the sigmoid of the score, and is not rounded."),
    thresholded=(lambda X, y, theta: gradient_thresholded(X, y, theta),
        "You took both predictions to be 1. The error uses the probability h itself, not a predicted label."),
)  # fmt: skip


@gradient.mistake
def derivative_left_in(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Each pull has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    h = sigmoid(X @ theta)
    return X.T @ ((y - h) * h * (1 - h))


@gradient.mistake
def unsigned_errors(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """All your errors are positive. An example with y = 0 must pull the other way: keep the sign of y − h."""
    return X.T @ abs(y - sigmoid(X @ theta))


@gradient.mistake
def errors_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """These are the errors, one for each example. Each must still multiply its own x, and the pulls be added."""
    return y - sigmoid(X @ theta)


@first_gradient.mistake
def feature_sign_lost(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Look again at the second example's pull. Its error and its feature are both negative."""
    return abs(X).T @ (y - sigmoid(X @ theta))


@first_gradient.mistake
def label_minus_one(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You used −1 as the second label. In logistic regression the labels are 0 and 1."""
    return gradient(X, 2 * y - 1, theta)


@gradient.mistake
def gradient_not_summed(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """These are the separate pulls, one row for each example. The gradient is their sum."""
    return errors_only(X, y, theta)[:, None] * X


gradient.mistake_table(
    h_minus_y=(lambda gradient: -gradient,
        "This points downhill: it is the gradient of the loss −ℓ. Check the order of the subtraction in the error."),
    mean_loss=(lambda X, y, theta: -gradient_mean(X, y, theta),
        "This is the gradient of the mean loss, −ℓ/n. Check the order of the subtraction, and add without averaging."),
    first_pull_only=(lambda X, y, theta: gradient(X[:1], y[:1], theta),
        "This is the pull of the first example alone. The gradient adds the pulls of all the examples."),
    last_pull_only=(lambda X, y, theta: gradient(X[-1:], y[-1:], theta),
        "This is the pull of the last example alone. The gradient adds the pulls of all the examples."),
    not_transposed=(lambda X, y, theta: X @ (y - sigmoid(X @ theta)),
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
    wrong_axis=(lambda X, y, theta: gradient_not_summed(X, y, theta).sum(axis=1),
        "You added along the wrong axis, and have one entry for each example. There should be one for each weight."),
    column_minus_row=(lambda X, y, theta: gradient(X, y, theta[:, None]),
        "A vector (n,) minus a column (n, 1) broadcasts to n × n. Keep y and h the same shape."),
)  # fmt: skip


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


theta_new = ascent_step.by_hand(decimals=3, on=STEP)
my_theta = ascent_step.by_hand(decimals=3, own="my_numbers")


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


@by_hand(decimals=3, on=STEP)
def new_predictions(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return sigmoid(X @ ascent_step(X, y, theta, alpha))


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


@by_hand(decimals=3, on=STEP)
def log_likelihoods(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return np.array([log_likelihood(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))])


@log_likelihoods.mistake
def log_likelihoods_zeros_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """Only the first example counts in your sums. What probability does the model give to the second one's label?"""
    return [log_likelihood_zeros_lost(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_labels_ignored(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """After the step you used log h for both examples. When y = 0, h is the probability of the wrong label."""
    return [log_likelihood_labels_ignored(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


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
    not_summed=(lambda X, y, theta, alpha: log_likelihood_not_summed(X, y, ascent_step(X, y, theta, alpha)),
        "These are the two examples' terms after the step. Each ℓ adds both terms: give one before and one after."),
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
