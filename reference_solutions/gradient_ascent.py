"""Batch gradient ascent on the log-likelihood of logistic regression."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

START = np.array([[1, 2], [1, -1]]), np.array([1, 0]), np.zeros(2)
STEP = *START, 0.5

EXAMPLES = [
    (np.array([[1.0, 4], [1, -3], [1, 2]]), np.array([0.0, 1, 1]), np.array([0.75, 0.5])),
    (np.array([[1.0, 0, 2], [1, 3, -1]]), np.array([1.0, 0]), np.array([-1.0, 1, -0.75])),
]


def some_scores(rng: Rng) -> Cases:
    for n in (2, 5, 9):
        yield (rng.uniform(-4, 4, size=n),)
    yield (float(rng.uniform(0.3, 3)),)
    yield (-float(rng.integers(2, 6)),)
    yield (np.array([-15, 0, rng.uniform(5, 9), 15]),)
    yield (rng.permutation(np.arange(-3.0, 4)),)


@question(inputs=some_scores, examples=[(np.array([-3.0, 0.25, 4]),), (2.5,)])
def sigmoid(z: Vector) -> Vector:
    return 1 / (1 + np.exp(-z))


@sigmoid.alternative
def by_tanh(z: Vector) -> Vector:
    return (1 + np.tanh(z / 2)) / 2


@sigmoid.alternative
def entry_by_entry(z: Vector) -> list[float]:
    return [math.exp(v) / (1 + math.exp(v)) for v in np.ravel(z)]


@sigmoid.mistake
def sigmoid_mirrored(z: Vector) -> Vector:
    """This is g(−z): it falls as z rises. A large score should give a probability near 1. Check the exponent's sign."""
    return sigmoid(-z)


@sigmoid.mistake
def sigmoid_brackets(z: Vector) -> Vector:
    """Your values are above 1. Python divides before it adds, so the whole denominator needs brackets."""
    return 1 + np.exp(-z)


@sigmoid.mistake
def sigmoid_minus_in_denominator(z: Vector) -> Vector:
    """The denominator subtracts, so it is zero at z = 0. Compare it with the formula for g."""
    return 1 / (1 - np.exp(-z))


@sigmoid.mistake
def sigmoid_minus_outside(z: Vector) -> Vector:
    """The minus sign stands in front of the exponential. It belongs in the exponent."""
    return 1 / (1 - np.exp(z))


@sigmoid.mistake
def sigmoid_two_forms_mixed(z: Vector) -> Vector:
    """There is an exponential above the line, and your values pass 1. Two ways to write g have been mixed."""
    return np.exp(z) / (1 + np.exp(-z))


@sigmoid.mistake
def sigmoid_thresholded(z: Vector) -> Vector:
    """Only 0 and 1 come back. The sigmoid gives a probability: do not round it to a label."""
    return np.where(z >= 0, 1, 0)


@sigmoid.mistake
def sigmoid_one_number_only(z: Vector) -> float:
    """This works on one number but not on an array, as `math.exp` and `float` do. NumPy has its own exponential."""
    return 1 / (1 + math.exp(-z))


@sigmoid.mistake
def sigmoid_arrays_only(z: Vector) -> list[Vector]:
    """This works on an array but not on a single number, which cannot be looped over. NumPy's functions take both."""
    return [sigmoid(v) for v in z]


@sigmoid.mistake
def sigmoid_length_of_a_number(z: Vector) -> list[Vector]:
    """This works on an array but not on a single number, which has no `len`. NumPy's functions take both."""
    return [sigmoid(z[i]) for i in range(len(z))]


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
def log_likelihood_cross_entropy(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is −ℓ, the cross-entropy loss. The logs of probabilities are negative, and ℓ keeps that sign."""
    return -log_likelihood(X, y, theta)


@log_likelihood.mistake
def log_likelihood_mean(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the mean over the examples. Here ℓ is their sum."""
    return log_likelihood(X, y, theta) / len(y)


@log_likelihood.mistake
def log_likelihood_mean_loss(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the mean cross-entropy that libraries minimise. ℓ is a sum, and has no minus sign in front."""
    return -log_likelihood(X, y, theta) / len(y)


@log_likelihood.mistake
def log_likelihood_log10(X: Matrix, y: Vector, theta: Vector) -> float:
    """These logs are to base 10. The log-likelihood uses natural logs."""
    return log_likelihood(X, y, theta) / np.log(10)


@log_likelihood.mistake
def log_likelihood_log2(X: Matrix, y: Vector, theta: Vector) -> float:
    """These logs are to base 2. The log-likelihood uses natural logs."""
    return log_likelihood(X, y, theta) / np.log(2)


@log_likelihood.mistake
def log_likelihood_zeros_lost(X: Matrix, y: Vector, theta: Vector) -> float:
    """Examples with y = 0 add nothing to your sum. What probability does the model give to their label?"""
    return y @ np.log(sigmoid(X @ theta))


@log_likelihood.mistake
def log_likelihood_labels_ignored(X: Matrix, y: Vector, theta: Vector) -> float:
    """Every example counts with log h, whatever its label. When y = 0, h is the probability of the wrong label."""
    return np.sum(np.log(sigmoid(X @ theta)))


@log_likelihood.mistake
def log_likelihood_labels_swapped(X: Matrix, y: Vector, theta: Vector) -> float:
    """Each example counts with the probability of the wrong label. Check which log goes with y = 1, and the sign in
    the sigmoid's exponent."""
    return log_likelihood(X, 1 - y, theta)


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
def log_likelihood_no_log(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the likelihood, the product of the probabilities. The question asks for its log."""
    return np.exp(log_likelihood(X, y, theta))


@log_likelihood.mistake
def log_likelihood_probabilities_added(X: Matrix, y: Vector, theta: Vector) -> float:
    """The probabilities themselves are added. Take the log of each one first."""
    h = sigmoid(X @ theta)
    return y @ h + (1 - y) @ (1 - h)


@log_likelihood.mistake
def log_likelihood_no_sigmoid(X: Matrix, y: Vector, theta: Vector) -> float:
    """The result is NaN, as happens when the scores θᵀx go straight into the logs. A score is not yet a probability."""
    return np.sum(y * np.log(X @ theta) + (1 - y) * np.log(1 - X @ theta))


@log_likelihood.mistake
def log_likelihood_not_summed(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """There is one term for each example. Add them up: ℓ is one number."""
    h = sigmoid(X @ theta)
    return y * np.log(h) + (1 - y) * np.log(1 - h)


@log_likelihood.mistake
def log_likelihood_first_only(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the first example counts. Is the `return` inside the loop?"""
    return log_likelihood(X[:1], y[:1], theta)


@log_likelihood.mistake
def log_likelihood_last_only(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the last example counts. Does your loop overwrite the total where it should add to it?"""
    return log_likelihood(X[-1:], y[-1:], theta)


@log_likelihood.mistake
def log_likelihood_column_times_row(X: Matrix, y: Vector, theta: Vector) -> float:
    """Every label meets every prediction: a column (n, 1) times a vector (n,) broadcasts to n × n. Keep h and y the
    same shape."""
    return log_likelihood(X, y, theta[:, None])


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


@by_hand(decimals=3, on=START)
def first_gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return gradient(X, y, theta)


@gradient.mistake
def gradient_mean(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the mean of the pulls. Here ℓ is a sum over the examples, and so is its gradient."""
    return gradient(X, y, theta) / len(y)


@first_gradient.mistake
def first_gradient_mean(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You have averaged the two pulls, or already multiplied by α. The gradient is their plain sum."""
    return gradient_mean(X, y, theta)


@gradient.mistake
@first_gradient.mistake
def h_minus_y(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This points downhill: it is the gradient of the loss −ℓ. Check the order of the subtraction in the error."""
    return -gradient(X, y, theta)


@gradient.mistake
def gradient_mean_loss(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the gradient of the mean loss, −ℓ/n. Check the order of the subtraction, and add without averaging."""
    return -gradient_mean(X, y, theta)


@gradient.mistake
def gradient_no_sigmoid(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The errors use the scores θᵀx, as in linear regression. What turns a score into a prediction here?"""
    return X.T @ (y - X @ theta)


@first_gradient.mistake
def first_gradient_no_sigmoid(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You took both predictions to be 0. The scores are 0, but h is the sigmoid of the score, and is not rounded."""
    return gradient_no_sigmoid(X, y, theta)


@gradient.mistake
def gradient_thresholded(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The predictions were rounded to 0 or 1. The error uses the probability h itself."""
    return X.T @ (y - (X @ theta >= 0))


@first_gradient.mistake
def first_gradient_thresholded(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You took both predictions to be 1. The error uses the probability h itself, not a predicted label."""
    return gradient_thresholded(X, y, theta)


@gradient.mistake
@first_gradient.mistake
def derivative_left_in(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Each pull has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    h = sigmoid(X @ theta)
    return X.T @ ((y - h) * h * (1 - h))


@gradient.mistake
@first_gradient.mistake
def unsigned_errors(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """All your errors are positive. An example with y = 0 must pull the other way: keep the sign of y − h."""
    return X.T @ abs(y - sigmoid(X @ theta))


@gradient.mistake
@first_gradient.mistake
def errors_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """These are the errors, one for each example. Each must still multiply its own x, and the pulls be added."""
    return y - sigmoid(X @ theta)


@gradient.mistake
@first_gradient.mistake
def first_pull_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the pull of the first example alone. The gradient adds the pulls of all the examples."""
    return gradient(X[:1], y[:1], theta)


@gradient.mistake
@first_gradient.mistake
def last_pull_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the pull of the last example alone. The gradient adds the pulls of all the examples."""
    return gradient(X[-1:], y[-1:], theta)


@gradient.mistake
@first_gradient.mistake
def not_transposed(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Rows and columns are mixed up. Entry j of the gradient pairs the n errors with column j of X: check which
    product needs a transpose."""
    return X @ (y - sigmoid(X @ theta))


@first_gradient.mistake
def feature_sign_lost(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Look again at the second example's pull. Its error and its feature are both negative."""
    return abs(X).T @ (y - sigmoid(X @ theta))


@first_gradient.mistake
def label_minus_one(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You used −1 as the second label. In logistic regression the labels are 0 and 1."""
    return gradient(X, 2 * y - 1, theta)


@gradient.mistake
def gradient_mirrored(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Your predictions are g(−θᵀx), the probability of the label 0. Check the sign in the exponent."""
    return gradient(X, y, -theta)


@gradient.mistake
def gradient_one_number(X: Matrix, y: Vector, theta: Vector) -> float:
    """Everything is added into one number. Add over the examples only, and keep one entry for each weight."""
    return gradient(X, y, theta).sum()


@gradient.mistake
def gradient_features_dropped(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the sum of the errors. Each error must multiply its own x before the adding."""
    return errors_only(X, y, theta).sum()


@gradient.mistake
def gradient_not_summed(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """These are the separate pulls, one row for each example. The gradient is their sum."""
    return errors_only(X, y, theta)[:, None] * X


@gradient.mistake
def gradient_wrong_axis(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You added along the wrong axis, and have one entry for each example. There should be one for each weight."""
    return gradient_not_summed(X, y, theta).sum(axis=1)


@gradient.mistake
def gradient_brackets(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The sigmoid is taken of the whole error. It belongs round the score alone: check your brackets."""
    return X.T @ sigmoid(y - X @ theta)


@gradient.mistake
def gradient_column_minus_row(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """A vector (n,) minus a column (n, 1) broadcasts to n × n. Keep y and h the same shape."""
    return gradient(X, y, theta[:, None])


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


@by_hand(decimals=3, on=STEP)
def theta_new(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return ascent_step(X, y, theta, alpha)


@by_hand(decimals=3, own="my_numbers")
def my_theta(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return ascent_step(X, y, theta, alpha)


@ascent_step.mistake
@my_theta.mistake
def mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The step is divided by the number of examples. Here the gradient is the sum of the pulls, not their mean."""
    return ascent_step(X, y, theta, alpha / len(y))


@theta_new.mistake
def theta_new_mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The step is too short. Either the pulls were averaged, where they should be added, or α was used twice."""
    return mean(X, y, theta, alpha)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def descent(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """This step goes downhill. We want ℓ to rise: check the sign of the step, and the order in y − h."""
    return ascent_step(X, y, theta, -alpha)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def alpha_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The whole gradient is added to θ. Where does the learning rate come in?"""
    return ascent_step(X, y, theta, 1)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def one_after_the_other(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """θ moves after each example, which is stochastic ascent. A batch step finds every pull at the same θ."""
    for i in range(len(y)):
        theta = ascent_step(X[i : i + 1], y[i : i + 1], theta, alpha)
    return theta


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def no_sigmoid(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The errors use the scores θᵀx in place of h. The prediction h is the sigmoid of the score, and is not rounded."""
    return theta + alpha * gradient_no_sigmoid(X, y, theta)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def thresholded(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The predictions were rounded to labels. The error uses the probability h itself."""
    return theta + alpha * gradient_thresholded(X, y, theta)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def extra_derivative(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Each pull has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    return theta + alpha * derivative_left_in(X, y, theta)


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


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def first_example_only(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Only the first example has pulled. A batch step adds the pulls of all the examples."""
    return ascent_step(X[:1], y[:1], theta, alpha)


@ascent_step.mistake
@my_theta.mistake
@theta_new.mistake
def last_example_only(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Only the last example has pulled. A batch step adds the pulls of all the examples."""
    return ascent_step(X[-1:], y[-1:], theta, alpha)


@my_theta.mistake
@theta_new.mistake
def labels_minus_one(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """You used −1 in place of the label 0. In logistic regression the labels are 0 and 1."""
    return theta + alpha * label_minus_one(X, y, theta)


@ascent_step.mistake
@my_theta.mistake
def intercept_fixed(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."""
    return np.append(theta[0], ascent_step(X, y, theta, alpha)[1:])


@ascent_step.mistake
@my_theta.mistake
def mean_descent(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """This step goes downhill, and is divided by the number of examples. Check its sign, and add the pulls without
    averaging."""
    return mean(X, y, theta, -alpha)


@ascent_step.mistake
def step_only(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """This is the change in θ. Return the weights after that change."""
    return alpha * gradient(X, y, theta)


@ascent_step.mistake
def alpha_on_everything(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """α scales the old weights too. It should scale only the gradient: check your brackets."""
    return alpha * (theta + gradient(X, y, theta))


@ascent_step.mistake
def one_weight_at_a_time(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The gradient is found again after each weight moves. Find it once, and move all the weights together."""
    theta = theta.copy()
    for j in range(len(theta)):
        theta[j] += alpha * gradient(X, y, theta)[j]
    return theta


@ascent_step.mistake
def unchanged(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The old weights come back. Do you return the result of the step?"""
    return theta


@ascent_step.mistake
def height_for_slope(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """You step by ℓ itself, which is the height. The direction of a step comes from the slope."""
    return theta + alpha * log_likelihood(X, y, theta)


@ascent_step.mistake
def row_plus_column(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Matrix:
    """θ is a vector and your gradient is a column, so their sum broadcasts to a square. Flatten the gradient first."""
    return theta + alpha * as_a_column(X, y, theta)


@by_hand(decimals=3, on=STEP)
def new_predictions(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return sigmoid(X @ ascent_step(X, y, theta, alpha))


@new_predictions.mistake
def new_predictions_no_sigmoid(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are the new scores θᵀx. One more step turns a score into a probability."""
    return X @ ascent_step(X, y, theta, alpha)


@new_predictions.mistake
def new_predictions_thresholded(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are predicted labels. The question asks for the probabilities h."""
    return np.round(new_predictions(X, y, theta, alpha))


@new_predictions.mistake
def new_predictions_old_weights(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are the predictions before the step. Use the new weights."""
    return sigmoid(X @ theta)


@new_predictions.mistake
def new_predictions_of_the_true_label(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Look again at the second example. Its score is negative, and h is the probability of the label 1, whatever
    the true label is."""
    return abs(1 - y - new_predictions(X, y, theta, alpha))


@new_predictions.mistake
def new_predictions_descent(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Both predictions have moved away from their labels. Check the sign of your step, and of the exponent in g."""
    return new_predictions(X, y, theta, -alpha)


@new_predictions.mistake
def new_predictions_mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These come from a step that is too short. Did you average the pulls when you found the new weights?"""
    return new_predictions(X, y, theta, alpha / len(y))


@new_predictions.mistake
def new_predictions_alpha_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These use the gradient as the new weights. Did the learning rate scale your step?"""
    return new_predictions(X, y, theta, 1)


@new_predictions.mistake
def new_predictions_one_after_the_other(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These come from weights that moved after each example. A batch step finds both pulls at the same θ."""
    return sigmoid(X @ one_after_the_other(X, y, theta, alpha))


@new_predictions.mistake
def new_predictions_of_the_weights(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """You took the sigmoid of each weight. It is taken of each example's score θᵀx."""
    return sigmoid(ascent_step(X, y, theta, alpha))


@by_hand(decimals=3, on=STEP)
def log_likelihoods(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    return np.array([log_likelihood(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))])


@log_likelihoods.mistake
def log_likelihoods_cross_entropy(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are values of −ℓ, the cross-entropy loss. The logs of probabilities are negative, and ℓ keeps that sign."""
    return -log_likelihoods(X, y, theta, alpha)


@log_likelihoods.mistake
def log_likelihoods_mean(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are means over the two examples. Here ℓ is their sum."""
    return log_likelihoods(X, y, theta, alpha) / len(y)


@log_likelihoods.mistake
def log_likelihoods_log10(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These logs are to base 10. On a calculator, the natural log is the key marked ln."""
    return log_likelihoods(X, y, theta, alpha) / np.log(10)


@log_likelihoods.mistake
def log_likelihoods_no_log(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are the likelihoods, the products of the probabilities. The question asks for their logs."""
    return np.exp(log_likelihoods(X, y, theta, alpha))


@log_likelihoods.mistake
def log_likelihoods_zeros_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """Only the first example counts in your sums. What probability does the model give to the second one's label?"""
    return [log_likelihood_zeros_lost(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_labels_ignored(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """After the step you used log h for both examples. When y = 0, h is the probability of the wrong label."""
    return [log_likelihood_labels_ignored(X, y, weights) for weights in (theta, ascent_step(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_descent(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """Your ℓ falls. Either the step went downhill, or each example counts with the probability of the wrong label."""
    return log_likelihoods(X, y, theta, -alpha)


@log_likelihoods.mistake
def log_likelihoods_short_step(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The second value comes from a step that is too short. Did you average the pulls when you found the weights?"""
    return log_likelihoods(X, y, theta, alpha / len(y))


@log_likelihoods.mistake
def log_likelihoods_alpha_lost(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """The second value uses the gradient as the new weights. Did the learning rate scale your step?"""
    return log_likelihoods(X, y, theta, 1)


@log_likelihoods.mistake
def log_likelihoods_one_after_the_other(X: Matrix, y: Vector, theta: Vector, alpha: float) -> list[float]:
    """The second value comes from weights that moved after each example. A batch step finds both pulls at the
    same θ."""
    return [log_likelihood(X, y, weights) for weights in (theta, one_after_the_other(X, y, theta, alpha))]


@log_likelihoods.mistake
def log_likelihoods_not_summed(X: Matrix, y: Vector, theta: Vector, alpha: float) -> Vector:
    """These are the two examples' terms after the step. Each ℓ adds both terms: give one before and one after."""
    return log_likelihood_not_summed(X, y, ascent_step(X, y, theta, alpha))


@choice
def at_the_top() -> str:
    return "c"


@at_the_top.mistake
def every_error_zero() -> str:
    """A sum can be zero when none of its terms is. And does the sigmoid ever reach 0 or 1?"""
    return "a"


@at_the_top.mistake
def every_example_right() -> str:
    """When the two classes overlap, even the best weights get some examples wrong. Put x₀ = 1 into the gradient."""
    return "b"


@at_the_top.mistake
def weight_for_slope() -> str:
    """It is the slope along θ₀ that is zero, not θ₀ itself. Put x₀ = 1 into the gradient: what adds up to zero?"""
    return "d"
