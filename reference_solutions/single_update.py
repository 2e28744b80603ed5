"""One step of stochastic gradient ascent for logistic regression, beside one step of LMS."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.logistic import sigmoid

STEP = np.array([1, 2]), 1, np.array([0, -0.5]), 0.5
BEFORE_AND_AFTER = np.array([0.4, 1.2, 0.5]), np.array([0.1, 0.6, 1.4])

EXAMPLES = [
    (np.array([1.0, -4]), 1, np.array([-0.5, 0.5]), 0.25),
    (np.array([1.0, 2, -3]), 0, np.array([1.0, 0.75, -0.5]), 0.1),
]


def single_examples(rng: Rng) -> Cases:
    for d, y in [(1, 0), (1, 1), (2, 1), (3, 0), (5, 1)]:
        yield np.append(1, rng.uniform(-2, 2, size=d)), y, rng.uniform(-1, 1, size=d + 1), rng.uniform(0.1, 0.8)
    # An example that is already right still moves the weights, and so does one with a score of exactly 0.
    yield np.array([1, rng.uniform(2, 3)]), 1, np.array([0.5, 1]), 0.75
    yield np.array([1, 0, rng.uniform(-3, -1)]), 0, np.zeros(3), 0.25
    # A large feature makes even a tiny error count, and gives a large error a long step that must not be cut short.
    x = np.array([1, round(rng.uniform(28, 29), 1)])
    yield x, 1, np.array([0, 0.5]), 0.75
    yield x, 0, np.array([0, 0.5]), 0.02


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


h_before.mistake_table(
    no_sigmoid=(lambda x, theta: theta @ x, "This is the score θᵀx. One more step turns a score into a probability."),
    mirrored=(lambda x, theta: sigmoid(-theta @ x),
        "This is 1 − h. The score is negative, and g has a minus sign of its own: what is the exponent?"),
    thresholded=(lambda x, theta: np.round(sigmoid(theta @ x)),
        "This is the predicted label. The question asks for the probability h."),
    weights_only=(lambda theta: sigmoid(theta.sum()),
        "Your score uses θ₁ as it stands. Multiply each weight by its own entry of x, then add."),
    exponential_only=(lambda x, theta: np.exp(theta @ x), "The 1 in the denominator of g is missing."),
    brackets=(lambda x, theta: 1 + np.exp(-theta @ x),
        "This is the denominator of g, and no probability is above 1. Did your calculator get the brackets?"),
)  # fmt: skip


@by_hand(decimals=3, on=STEP, uses=[sigmoid, h_before], by_entry=True, works=update)
def theta_new(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return theta + alpha * (y - h_before(x, y, theta, alpha)) * x


my_theta = update.by_hand(decimals=2, own="my_numbers", by_entry=True)


@update.mistake
def no_sigmoid(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The error uses the score θᵀx, as in linear regression. What turns a score into a prediction here?"""
    return theta + alpha * (y - theta @ x) * x


@update.mistake
def intercept_not_updated(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."""
    return np.append(theta[0], update(x, y, theta, alpha)[1:])


@update.mistake
def step_only(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """This is the change in θ. The question asks for the weights after that change."""
    return update(x, y, theta, alpha) - theta


@update.mistake
def one_weight_at_a_time(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """h is found again after each weight moves. Find it once, from the old weights, and use it for them all."""
    theta = theta.copy()
    for j in range(len(x)):
        theta[j] = update(x, y, theta, alpha)[j]
    return theta


@update.mistake
def derivative_left_in(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    """The step has an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    h = sigmoid(theta @ x)
    return theta + alpha * (y - h) * h * (1 - h) * x


update.mistake_table(
    descent=(lambda x, y, theta, alpha: update(x, y, theta, -alpha),
        "This update takes the prediction further from the label. Check the sign of the step, and the order in y − h."),
    alpha_lost=(lambda x, y, theta: update(x, y, theta, 1),
        "The whole of (y − h)x is added to θ. Where does the learning rate come in?"),
    thresholded=(lambda x, y, theta, alpha: theta + alpha * (y - int(theta @ x >= 0)) * x,
        "The prediction was rounded to 0 or 1. The error uses the probability h itself."),
    mirrored=(lambda x, y, theta, alpha: theta + alpha * (y - sigmoid(-theta @ x)) * x,
        "h and 1 − h have changed places. Check the sign in the sigmoid's exponent, and that you step by the error."),
    features_dropped=(lambda x, y, theta, alpha: theta + alpha * (y - sigmoid(theta @ x)),
        "Every weight moves by the same amount. Each change should be scaled by that weight's own xⱼ."),
    gradient_only=(lambda x, y, theta: step_only(x, y, theta, 1),
        "This is the gradient (y − h)x. It has yet to be scaled by α and to move the old weights."),
    feature_sign_lost=(lambda x, y, theta, alpha: theta + alpha * (y - sigmoid(theta @ x)) * abs(x),
        "A weight whose feature is negative moves the wrong way. Multiply the error by xⱼ, sign and all."),
    elementwise=(lambda x, y, theta, alpha: theta + alpha * (y - sigmoid(theta * x)) * x,
        "Each weight has its own h here, from θⱼxⱼ alone. The score θᵀx adds those products into one number; `*` does "
        "not."),
    alpha_on_everything=(lambda x, y, theta, alpha: alpha * update(x, y, theta, 1),
        "α scales the old weights too. It should scale only the step: check your brackets."),
    divided_by_length=(lambda x, y, theta, alpha: update(x, y, theta, alpha / len(x)),
        "The step is divided by the number of entries in x. There is one example here, and nothing to average."),
)  # fmt: skip

update.bug_table(
    only_when_wrong=(lambda update, x, y, theta: theta if (theta @ x >= 0) == y else update,
        "An example on the correct side leaves your weights alone. Its error is small but not zero, so it still "
        "counts."),
    intercept_not_in_score=(lambda x, y, theta, alpha: theta + alpha * (y - sigmoid(theta[1:] @ x[1:])) * x,
        "The score leaves out θ₀. It is a sum over every entry of x, starting with x₀ = 1."),
    error_brackets=(lambda x, y, theta, alpha: theta + alpha * y - sigmoid(theta @ x) * x,
        "The error y − h has lost its brackets, so α reaches only y, and x only h."),
    unsigned_error=(lambda x, y, theta, alpha: theta + alpha * abs(y - sigmoid(theta @ x)) * x,
        "Examples with y = 0 move the weights the wrong way. Keep the sign of the error."),
    label_ignored=(lambda x, theta, alpha: update(x, 1, theta, alpha),
        "Every example is treated as if its label were 1. Use the `y` that is passed in."),
    unchanged=(lambda theta: theta, "The old weights come back. Do you return the result of the update?"),
)  # fmt: skip


@by_hand(decimals=3, on=STEP, uses=[theta_new])
def h_after(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return sigmoid(theta_new(x, y, theta, alpha) @ x)


h_after.mistake_table(
    score_only=(lambda x, y, theta, alpha: update(x, y, theta, alpha) @ x,
        "This is the new score θᵀx. One more step turns a score into a probability."),
    old_weights=(lambda x, theta: sigmoid(theta @ x), "This is the prediction before the update. Use the new weights."),
    mirrored=(lambda h_after: 1 - h_after,
        "This is 1 − h. A positive score gives a probability above one half: check the sign in the exponent."),
    thresholded=(lambda h_after: np.round(h_after),
        "This is the predicted label. The question asks for the probability h."),
    descent=(lambda x, y, theta, alpha: h_after(x, y, theta, -alpha),
        "The prediction has moved away from the label. Check the sign of the step that gave your new weights."),
    no_sigmoid=(lambda x, y, theta, alpha: sigmoid(no_sigmoid(x, y, theta, alpha) @ x),
        "This comes from weights that were moved by y − θᵀx. The error in the update uses the probability h."),
    intercept_not_updated=(lambda x, y, theta, alpha: sigmoid(intercept_not_updated(x, y, theta, alpha) @ x),
        "The new θ₀ is missing from your score. The intercept moves too, and counts with x₀ = 1."),
    alpha_lost=(lambda x, y, theta: h_after(x, y, theta, 1),
        "This comes from a step that is too long. Did the learning rate scale it?"),
    step_only=(lambda x, y, theta, alpha: sigmoid(step_only(x, y, theta, alpha) @ x),
        "This uses the change in θ as if it were the new θ. Add the change to the old weights first."),
    weights_only=(lambda x, y, theta, alpha: sigmoid(update(x, y, theta, alpha).sum()),
        "Your score adds the new weights as they stand. Multiply each by its own entry of x first."),
)  # fmt: skip


@by_hand(decimals=3, on=STEP, by_entry=True)
def theta_lms(x: Vector, y: int, theta: Vector, alpha: float) -> Vector:
    return theta - alpha * (theta @ x - y) * x


theta_lms.mistake_table(
    sigmoid_kept=(lambda x, y, theta, alpha: update(x, y, theta, alpha),
        "This is the logistic update again. What does LMS use as its prediction?"),
    uphill=(lambda x, y, theta, alpha: theta_lms(x, y, theta, -alpha),
        "This takes the score further from the label. The rule subtracts, and θᵀx − y is negative here."),
    score_sign_lost=(lambda theta: theta,
        "Your weights have not moved, as if the score were equal to the label. Check the sign of the score."),
    alpha_lost=(lambda x, y, theta: theta_lms(x, y, theta, 1),
        "The step is too long. Where does the learning rate come in?"),
    half_kept=(lambda x, y, theta, alpha: theta_lms(x, y, theta, alpha / 2),
        "The step is too short. The ½ belongs to the cost, and is gone from the rule. Check θᵀx − y too."),
    step_only=(lambda theta_lms, theta: theta_lms - theta,
        "This is the change in θ. The question asks for the weights after that change."),
    intercept_not_updated=(lambda theta_lms, theta: np.append(theta[0], theta_lms[1:]),
        "θ₀ has not moved. It is a weight like the others, and its feature is x₀ = 1."),
    features_dropped=(lambda x, y, theta, alpha: theta - alpha * (theta @ x - y),
        "Both weights move by the same amount. Scale each change by its own xⱼ, and use the old score for both."),
)  # fmt: skip


@choice
def difference() -> str:
    return "b"


difference.mistake_table(
    sign_only=("a",
        "LMS subtracts, but look at the order inside its bracket. Rewrite its rule with a plus, and compare again."),
    sign_as_well=("c",
        "One rule adds and the other subtracts, but their brackets are also in opposite orders. What does that do?"),
    same_rule=("d", "Compare your `theta_new` with your `theta_lms`. What does each rule set against the label?"),
)  # fmt: skip


@choice
def already_right() -> str:
    return "d"


already_right.mistake_table(
    no_update_when_right=("a",
        "Neither rule asks which side the example is on. Work out each rule's error: is it zero?"),
    both_reinforce=("b", "LMS wants the score itself to equal the label. Is this score too high for it, or too low?"),
    both_pull_back=("c", "The logistic rule compares the label with g(5), not with 5. What is the sign of that error?"),
    sigmoid_reaches_one=("e", "Does the sigmoid ever reach 1? Work out y − g(5) to four decimal places."),
)  # fmt: skip


def with_its_rate(features: Vector, y: int, theta: Vector, change: Vector) -> Vector:
    return np.array([*features, y, change[0] / (y - sigmoid(theta @ np.append(1, features)))])


@by_hand(decimals=2, on=BEFORE_AND_AFTER, by_entry=True)
def recovered(before: Vector, after: Vector) -> Vector:
    change = after - before
    return with_its_rate(change[1:] / change[0], int(change[0] > 0), before, change)


recovered.mistake_table(
    new_weights=(lambda recovered, before, after: with_its_rate(recovered[:2], 0, after, after - before),
        "The example is right, but not the rate. Which weights made the prediction that went into the update?"),
    no_sigmoid=(lambda recovered, before, after: [*recovered[:3], (before - after)[0] / (before @ [1, *recovered[:2]])],
        "The example is right, but not the rate. The error uses the probability h, not the score."),
    error_lost=(lambda recovered, before, after: [*recovered[:3], (before - after)[0]],
        "The example is right, but not the rate. The change in θ₀ is a product: what is its other factor?"),
    backwards=(lambda recovered, before, after: with_its_rate(recovered[:2], 1, before, before - after),
        "The features are right. With your label, which way would θ₀ have moved?"),
    negative_rate=(lambda recovered, before, after: with_its_rate(recovered[:2], 1, before, after - before),
        "The features are right, but a learning rate is positive. Which label makes it so?"),
)  # fmt: skip
