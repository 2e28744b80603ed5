"""One step of stochastic gradient ascent for logistic regression, beside one step of LMS."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

STEP = np.array([1, 2]), 1, np.array([0, -0.5]), 0.5

EXAMPLES = [
    (np.array([1.0, -4]), 1, np.array([-0.5, 0.5]), 0.25),
    (np.array([1.0, 2, -3]), 0, np.array([1.0, 0.75, -0.5]), 0.1),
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


def single_examples(rng: Rng) -> Cases:
    for d, y in [(1, 0), (1, 1), (2, 1), (3, 0), (5, 1)]:
        yield np.append(1, rng.uniform(-2, 2, size=d)), y, rng.uniform(-1, 1, size=d + 1), rng.uniform(0.1, 0.8)
    # An example that is already right still moves the weights, and so does one with a score of exactly 0.
    yield np.array([1, rng.uniform(2, 3)]), 1, np.array([0.5, 1]), 0.75
    yield np.array([1, 0, rng.uniform(-3, -1)]), 0, np.zeros(3), 0.25


@question(inputs=single_examples, examples=EXAMPLES, uses=[sigmoid])
def update(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    h = sigmoid(theta @ x)
    return theta + alpha * (y - h) * x


@update.alternative
def weight_by_weight(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    h = 1 / (1 + math.exp(-sum(theta[j] * x[j] for j in range(len(x)))))
    for j in range(len(x)):
        theta[j] += alpha * (y - h) * x[j]
    return theta


@update.alternative
def descending_in_columns(x: Vector, y: int, theta: Vector, alpha: float) -> Matrix:
    return theta[:, None] - alpha * x[:, None] @ (sigmoid(x[None, :] @ theta[:, None]) - y)


@by_hand(decimals=3, on=STEP)
def h_before(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return sigmoid(theta @ x)


@h_before.mistake
def h_before_no_sigmoid(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the score θᵀx. One more step turns a score into a probability."""
    return theta @ x


@h_before.mistake
def h_before_mirrored(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is 1 − h. The score is negative, and g has a minus sign of its own: what is the exponent?"""
    return sigmoid(-theta @ x)


@h_before.mistake
def h_before_thresholded(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the predicted label. The question asks for the probability h."""
    return np.round(sigmoid(theta @ x))


@h_before.mistake
def h_before_weights_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Your score uses θ₁ as it stands. Multiply each weight by its own entry of x, then add."""
    return sigmoid(theta.sum())


@h_before.mistake
def h_before_exponential_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The 1 in the denominator of g is missing."""
    return np.exp(theta @ x)


@h_before.mistake
def h_before_brackets(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the denominator of g, and no probability is above 1. Did your calculator get the brackets?"""
    return 1 + np.exp(-theta @ x)


@by_hand(decimals=3, on=STEP)
def theta_new(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return update(x, y, theta, alpha)


@by_hand(decimals=2, own="my_numbers")
def my_theta(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return update(x, y, theta, alpha)


@update.mistake
@my_theta.mistake
@theta_new.mistake
def descent(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This update takes the prediction further from the label. Check the sign of the step, and the order in y − h."""
    return update(x, y, theta, -alpha)


@update.mistake
@my_theta.mistake
@theta_new.mistake
def no_sigmoid(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The error uses the score θᵀx, as in linear regression. What turns a score into a prediction here?"""
    return theta + alpha * (y - theta @ x) * x


@update.mistake
@my_theta.mistake
@theta_new.mistake
def intercept_not_updated(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."""
    return np.append(theta[0], update(x, y, theta, alpha)[1:])


@update.mistake
@my_theta.mistake
@theta_new.mistake
def alpha_lost(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The whole of (y − h)x is added to θ. Where does the learning rate come in?"""
    return update(x, y, theta, 1)


@update.mistake
@my_theta.mistake
@theta_new.mistake
def thresholded(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The prediction was rounded to 0 or 1. The error uses the probability h itself."""
    return theta + alpha * (y - int(theta @ x >= 0)) * x


@update.mistake
@my_theta.mistake
@theta_new.mistake
def mirrored(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """h and 1 − h have changed places. Check the sign in the sigmoid's exponent, and that you step by the error."""
    return theta + alpha * (y - sigmoid(-theta @ x)) * x


@update.mistake
@my_theta.mistake
@theta_new.mistake
def features_dropped(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Every weight moves by the same amount. Each change should be scaled by that weight's own xⱼ."""
    return theta + alpha * (y - sigmoid(theta @ x))


@update.mistake
@my_theta.mistake
@theta_new.mistake
def step_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the change in θ. The question asks for the weights after that change."""
    return update(x, y, theta, alpha) - theta


@update.mistake
@my_theta.mistake
@theta_new.mistake
def gradient_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the gradient (y − h)x. It has yet to be scaled by α and to move the old weights."""
    return step_only(x, y, theta, 1)


@update.mistake
@my_theta.mistake
@theta_new.mistake
def one_weight_at_a_time(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """h is found again after each weight moves. Find it once, from the old weights, and use it for them all."""
    theta = theta.copy()
    for j in range(len(x)):
        theta[j] = update(x, y, theta, alpha)[j]
    return theta


@update.mistake
@my_theta.mistake
@theta_new.mistake
def derivative_left_in(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The step has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    h = sigmoid(theta @ x)
    return theta + alpha * (y - h) * h * (1 - h) * x


@update.mistake
@my_theta.mistake
def intercept_not_in_score(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The score leaves out θ₀. It is a sum over every entry of x, starting with x₀ = 1."""
    return theta + alpha * (y - sigmoid(theta[1:] @ x[1:])) * x


@update.mistake
@my_theta.mistake
def feature_sign_lost(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """A weight whose feature is negative moves the wrong way. Multiply the error by xⱼ, sign and all."""
    return theta + alpha * (y - sigmoid(theta @ x)) * abs(x)


@update.mistake
@theta_new.mistake
def elementwise(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Each weight has its own h here, from θⱼxⱼ alone. The score θᵀx adds those products into one number; `*` does
    not."""
    return theta + alpha * (y - sigmoid(theta * x)) * x


@update.mistake
def error_brackets(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The error y − h has lost its brackets, so α reaches only y, and x only h."""
    return theta + alpha * y - sigmoid(theta @ x) * x


@update.mistake
def alpha_on_everything(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """α scales the old weights too. It should scale only the step: check your brackets."""
    return alpha * update(x, y, theta, 1)


@update.mistake
def unsigned_error(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Examples with y = 0 move the weights the wrong way. Keep the sign of the error."""
    return theta + alpha * abs(y - sigmoid(theta @ x)) * x


@update.mistake
def label_ignored(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Every example is treated as if its label were 1. Use the `y` that is passed in."""
    return update(x, 1, theta, alpha)


@update.mistake
def only_when_wrong(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """An example on the correct side leaves your weights alone. Its error is small but not zero, so it still counts."""
    return theta if (theta @ x >= 0) == y else update(x, y, theta, alpha)


@update.mistake
def divided_by_length(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The step is divided by the number of entries in x. There is one example here, and nothing to average."""
    return update(x, y, theta, alpha / len(x))


@update.mistake
def unchanged(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The old weights come back. Do you return the result of the update?"""
    return theta


@by_hand(decimals=3, on=STEP)
def h_after(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return sigmoid(update(x, y, theta, alpha) @ x)


@h_after.mistake
def h_after_score_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the new score θᵀx. One more step turns a score into a probability."""
    return update(x, y, theta, alpha) @ x


@h_after.mistake
def h_after_old_weights(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the prediction before the update. Use the new weights."""
    return sigmoid(theta @ x)


@h_after.mistake
def h_after_mirrored(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is 1 − h. A positive score gives a probability above one half: check the sign in the exponent."""
    return 1 - h_after(x, y, theta, alpha)


@h_after.mistake
def h_after_thresholded(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the predicted label. The question asks for the probability h."""
    return np.round(h_after(x, y, theta, alpha))


@h_after.mistake
def h_after_descent(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The prediction has moved away from the label. Check the sign of the step that gave your new weights."""
    return h_after(x, y, theta, -alpha)


@h_after.mistake
def h_after_no_sigmoid(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This comes from weights that were moved by y − θᵀx. The error in the update uses the probability h."""
    return sigmoid(no_sigmoid(x, y, theta, alpha) @ x)


@h_after.mistake
def h_after_intercept_not_updated(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The new θ₀ is missing from your score. The intercept moves too, and counts with x₀ = 1."""
    return sigmoid(intercept_not_updated(x, y, theta, alpha) @ x)


@h_after.mistake
def h_after_alpha_lost(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This comes from a step that is too long. Did the learning rate scale it?"""
    return h_after(x, y, theta, 1)


@h_after.mistake
def h_after_step_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This uses the change in θ as if it were the new θ. Add the change to the old weights first."""
    return sigmoid(step_only(x, y, theta, alpha) @ x)


@h_after.mistake
def h_after_weights_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Your score adds the new weights as they stand. Multiply each by its own entry of x first."""
    return sigmoid(update(x, y, theta, alpha).sum())


@by_hand(decimals=3, on=STEP)
def theta_lms(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return theta - alpha * (theta @ x - y) * x


@theta_lms.mistake
def theta_lms_sigmoid_kept(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the logistic update again. What does LMS use as its prediction?"""
    return update(x, y, theta, alpha)


@theta_lms.mistake
def theta_lms_uphill(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This takes the score further from the label. The rule subtracts, and θᵀx − y is negative here."""
    return theta_lms(x, y, theta, -alpha)


@theta_lms.mistake
def theta_lms_score_sign_lost(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Your weights have not moved, as if the score were equal to the label. Check the sign of the score."""
    return theta


@theta_lms.mistake
def theta_lms_alpha_lost(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The step is too long. Where does the learning rate come in?"""
    return theta_lms(x, y, theta, 1)


@theta_lms.mistake
def theta_lms_half_kept(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The step is too short. The ½ belongs to the cost, and is gone from the rule. Check θᵀx − y too."""
    return theta_lms(x, y, theta, alpha / 2)


@theta_lms.mistake
def theta_lms_step_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the change in θ. The question asks for the weights after that change."""
    return theta_lms(x, y, theta, alpha) - theta


@theta_lms.mistake
def theta_lms_intercept_not_updated(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."""
    return np.append(theta[0], theta_lms(x, y, theta, alpha)[1:])


@theta_lms.mistake
def theta_lms_features_dropped(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """Both weights move by the same amount. Scale each change by its own xⱼ, and use the old score for both."""
    return theta - alpha * (theta @ x - y)


@choice
def difference() -> str:
    return "b"


@difference.mistake
def sign_only() -> str:
    """LMS subtracts, but look at the order inside its bracket. Rewrite its rule with a plus, and compare again."""
    return "a"


@difference.mistake
def sign_as_well() -> str:
    """One rule adds and the other subtracts, but their brackets are also in opposite orders. What does that do?"""
    return "c"


@difference.mistake
def same_rule() -> str:
    """Compare your `theta_new` with your `theta_lms`. What does each rule set against the label?"""
    return "d"


@choice
def already_right() -> str:
    return "d"


@already_right.mistake
def no_update_when_right() -> str:
    """Neither rule asks which side the example is on. Work out each rule's error: is it zero?"""
    return "a"


@already_right.mistake
def both_reinforce() -> str:
    """LMS wants the score itself to equal the label. Is this score too high for it, or too low?"""
    return "b"


@already_right.mistake
def both_pull_back() -> str:
    """The logistic rule compares the label with g(5), not with 5. What is the sign of that error?"""
    return "c"


@already_right.mistake
def sigmoid_reaches_one() -> str:
    """Does the sigmoid ever reach 1? Work out y − g(5) to four decimal places."""
    return "e"
