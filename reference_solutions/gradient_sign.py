"""Which way one example moves each weight of a logistic regression, and why."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

MESSAGE = np.array([1, 0, 3, -2, 0.5]), 0, 0.9
WEIGHTS = np.array([0.7, 2, -0.5, -1, 2])  # their score of 2.2 gives h = 0.900

EXAMPLES = [
    (np.array([1.0, -4, 0, 1.5]), 0, 0.75),
    (np.array([1.0, 0.5, -2]), 1, 0.75),
    (np.array([1.0, -0.001]), 1, 0.25),
]


def predicted_examples(rng: Rng) -> Cases:
    # Each label, on the wrong side and on the right one.
    for d, y, low in [(3, 0, 0.6), (5, 1, 0.1), (2, 0, 0.1), (4, 1, 0.6), (1, 0, 0.6)]:
        features = rng.uniform(0.2, 3, size=d) * rng.permutation(np.resize([-1, 1], d))
        yield np.append(1, features), y, rng.uniform(low, low + 0.3)
    # Only a feature of exactly 0 leaves its weight alone: a tiny feature or a tiny error does not.
    yield np.append(1, rng.permutation([0, 0.01, -0.01, 20])), 1, 0.99999
    yield np.append(1, rng.permutation([0, 0.5, -1.5, 0.5])), 0, 0.5


def with_rates(rng: Rng) -> Cases:
    for case in predicted_examples(rng):
        yield *case, rng.uniform(0.1, 0.8)


def with_tiny_moves(rng: Rng) -> Cases:
    yield from predicted_examples(rng)
    # Any move counts, so no tolerance may hide these features, this error or their products.
    yield np.append(1, rng.permutation([0, 1e-16, -1e-16, 2])), 0, 1e-16


def words(amounts: Vector) -> list[str]:
    return ["rises" if amount > 0 else "falls" if amount < 0 else "stays" for amount in amounts]


@by_hand(on=MESSAGE[1:])
def error(y: int, h: float) -> float:
    return y - h


error.mistake_table(
    h_minus_y=(lambda y, h: h - y,
        "The size is right, but a positive error would say that the score is too low. Check the order of the "
        "subtraction."),
    wrong_label=(lambda h: 1 - h, "This is 1 − h, the error for the label 1. What is this message's label?"),
    other_probability=(lambda y, h: y - (1 - h),
        "You used 1 − h as the prediction. h is always the probability of the label 1, whatever the true label is."),
    thresholded=(lambda y, h: y - round(h),
        "The prediction was rounded to a label. The error uses the probability h itself."),
    label_minus_one=(lambda h: -1 - h, "You used −1 as the label. In logistic regression the labels are 0 and 1."),
    squared=(lambda y, h: (y - h) ** 2,
        "The error is squared, which loses its sign. The update uses the plain difference."),
)  # fmt: skip


@by_hand(on=MESSAGE, uses=[error], by_entry=True)
def moves(x: Vector, y: int, h: float) -> list[str]:
    return words(error(y, h) * x)


moves.mistake_table(
    h_minus_y=(lambda x, y, h: words((h - y) * x),
        "Every move is reversed, and together they would raise a score that is already too high. Check the sign of the "
        "error."),
    feature_sign_ignored=(lambda x, y, h: words((y - h) * abs(x)),
        "One of the features is negative. What does that do to the sign of (y − h)xⱼ?"),
    features_ignored=(lambda x, y, h: words((y - h) * np.ones_like(x)),
        "The score must fall, but that does not mean that every weight does. Each change has its own xⱼ as a factor."),
    both_signs_wrong=(lambda x, y, h: words((h - y) * abs(x)),
        "None of your weights falls. Find the sign of y − h first, then multiply it by the sign of each xⱼ."),
    zero_as_positive=(lambda x, y, h: words((y - h) * np.where(x == 0, 1, x)),
        "Look again at θ₁. How large is a change that has x₁ as a factor?"),
    zero_as_negative=(lambda x, y, h: words((y - h) * np.where(x == 0, -1, x)),
        "You treat a feature of 0 as if it were negative. How large is a change that has it as a factor?"),
    intercept_fixed=(lambda moves: ["stays", *moves[1:]],
        "It is x₀ that stays at 1. Its weight θ₀ is learnt like the others."),
    weights_for_features=(lambda y, h: words((y - h) * WEIGHTS),
        "You went by the signs of the weights. Does θⱼ appear in the formula for its own change?"),
    size_for_direction=(lambda x, y, h: words((y - h) * x * WEIGHTS),
        "You went by the size of each weight, or by the sign of θⱼxⱼ. The question asks for the sign of the change, "
        "whatever the sign of the weight."),
)  # fmt: skip


@by_hand(decimals=2, on=(*MESSAGE, 0.1), uses=[error])
def score_change(x: Vector, y: int, h: float, alpha: float) -> float:
    return alpha * error(y, h) * (x @ x)


score_change.mistake_table(
    h_minus_y=(lambda score_change: -score_change,
        "The size is right, but this raises a score that is already too high. Check the sign of the error, and take "
        "the old score from the new."),
    changes_added=(lambda x, y, h, alpha: alpha * (y - h) * x.sum(),
        "This adds up the changes in the weights. Each of them reaches the score only through its own xⱼ."),
    feature_sign_ignored=(lambda x, y, h, alpha: alpha * (y - h) * (x @ abs(x)),
        "The negative feature cancels part of your sum. Work out each weight's effect on its own, and add them last: "
        "xⱼ counts with its sign both in the change and in the score."),
    alpha_lost=(lambda x, y, h: score_change(x, y, h, 1),
        "The step is too long. Where does the learning rate come in?"),
    intercept_fixed=(lambda x, y, h, alpha: score_change(x[1:], y, h, alpha),
        "The effect of θ₀ is missing. The intercept moves too, and counts with x₀ = 1."),
    features_ignored=(lambda y, h, alpha: alpha * (y - h),
        "This is α(y − h), which is the effect of the intercept alone. Add the effects of the other weights."),
    new_score=(lambda score_change, x: WEIGHTS @ x + score_change,
        "This is the new score. The question asks how much the score changed."),
    thresholded=(lambda x, y, h, alpha: score_change(x, y, round(h), alpha),
        "The prediction was rounded to a label. The error uses the probability h itself."),
)  # fmt: skip


@question(inputs=with_rates, examples=[(*case, 0.2) for case in EXAMPLES])
def changes(x: Vector, y: int, h: float, alpha: float) -> Vector:
    return alpha * (y - h) * x


@changes.alternative
def by_label(x: Vector, y: int, h: float, alpha: float) -> list[float]:
    return [alpha * (1 - h) * feature if y == 1 else -alpha * h * feature for feature in x]


@changes.alternative
def descending_in_a_column(x: Vector, y: int, h: float, alpha: float) -> Matrix:
    return -alpha * x[:, None] * (h - y)


my_changes = changes.by_hand(own="my_numbers", by_entry=True)


changes.mistake_table(
    h_minus_y=(lambda x, y, h, alpha: alpha * (h - y) * x,
        "Every change is reversed, so the prediction would move away from the label. Check the order in the error."),
    feature_sign_ignored=(lambda x, y, h, alpha: changes(abs(x), y, h, alpha),
        "You moved the weights with a negative feature the same way as the rest. Keep the sign of xⱼ."),
    sizes_only=(lambda changes: abs(changes),
        "The sizes are right, but no change is negative. Both the error and the feature have a sign."),
    features_ignored=(lambda x, y, h, alpha: changes(np.ones_like(x), y, h, alpha),
        "Every weight gets the same change. Each should be scaled by that weight's own xⱼ."),
    alpha_lost=(lambda x, y, h: changes(x, y, h, 1),
        "This is the gradient (y − h)x. Where does the learning rate come in?"),
    thresholded=(lambda x, y, h, alpha: changes(x, y, h >= 0.5, alpha),
        "The prediction was rounded to a label. The error uses the probability h itself, even when it is on the "
        "correct side."),
    intercept_fixed=(lambda x, y, h, alpha: np.append(0, changes(x[1:], y, h, alpha)),
        "θ₀ does not move. It is a weight like the others, and its feature is x₀ = 1."),
    effects_on_the_score=(lambda changes, x: changes * x,
        "These are the effects on the score, with xⱼ as a factor twice. The question asks for the changes in the "
        "weights."),
    other_probability=(lambda x, y, h, alpha: changes(x, y, 1 - h, alpha),
        "h and 1 − h have changed places. h is always the probability of the label 1: subtract it from y as it is."),
    other_label=(lambda x, y, h, alpha: changes(x, 1 - y, h, alpha),
        "These are the changes for the other label. Look again at y, and at the error that it gives."),
    derivative_left_in=(lambda changes, h: changes * h * (1 - h),
        "There is an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."),
    summed=(lambda changes: changes.sum(), "The changes are added into one number. Each weight needs its own."),
)  # fmt: skip

changes.bug_table(
    unsigned_error=(lambda x, y, h, alpha: alpha * abs(y - h) * x,
        "Examples with y = 0 move the weights the wrong way. Keep the sign of the error."),
    label_ignored=(lambda x, h, alpha: changes(x, 1, h, alpha),
        "Every example is treated as if its label were 1. Use the `y` that is passed in."),
    error_brackets=(lambda x, y, h, alpha: alpha * y - h * x,
        "The error y − h has lost its brackets, so α reaches only y, and x only h."),
    sigmoid_twice=(lambda x, y, h, alpha: changes(x, y, 1 / (1 + np.exp(-h)), alpha),
        "`h` is already a probability. It does not go through the sigmoid again."),
    added_to_features=(lambda changes, x: x + changes,
        "The changes are added to `x`. It is the weights that move, not the features: return the changes alone."),
)  # fmt: skip


@question(inputs=with_tiny_moves, examples=EXAMPLES, uses=[changes])
def directions(x: Vector, y: int, h: float) -> Vector:
    return np.sign((y - h) * x)


@directions.alternative
def by_cases(x: Vector, y: int, h: float) -> list[int]:
    return [0 if feature == 0 else 1 if (feature > 0) == (y == 1) else -1 for feature in x]


@directions.alternative
def from_the_changes(x: Vector, y: int, h: float) -> Matrix:
    return np.sign(descending_in_a_column(x, y, h, 0.01))


@directions.bug
def directions_rate_left_out(x: Vector, y: int, h: float) -> Vector:
    """`changes` is called with too few arguments. It needs a learning rate too: does it matter here which one?"""
    return np.sign(changes(x, y, h))  # type: ignore[call-arg]


@directions.bug
def directions_rate_undefined(x: Vector, y: int, h: float) -> Vector:
    """`alpha` is not an argument of this function. Does a direction depend on the size of the learning rate?"""
    raise NameError("name 'alpha' is not defined")


directions.mistake_table(
    h_minus_y=(lambda x, y, h: np.sign((h - y) * x),
        "Every direction is reversed. Check the order of the subtraction in the error."),
    feature_sign_ignored=(lambda x, y, h: directions(abs(x), y, h),
        "You moved the weights with a negative feature the same way as the rest. Keep the sign of xⱼ."),
    features_ignored=(lambda x, y, h: directions(np.ones_like(x), y, h),
        "Every weight gets the sign of the error. Its own feature has a say too."),
    error_only=(lambda y, h: np.sign(y - h),
        "This is one number, the sign of the error. Each weight has its own direction, which depends on its feature."),
    error_ignored=(lambda x: np.sign(x),
        "These are the signs of the features, which is right only when y = 1. The error has a sign too."),
    zero_rises=(lambda x, y, h: np.where((y - h) * x >= 0, 1, -1),
        "A change of exactly 0 is reported as a rise. There are three cases, not two."),
    zero_falls=(lambda x, y, h: np.where((y - h) * x > 0, 1, -1),
        "A change of exactly 0 is reported as a fall. There are three cases, not two."),
    never_falls=(lambda x, y, h: (y - h) * x > 0,
        "Weights that fall get 0, like those that stay. One comparison cannot tell three cases apart."),
    thresholded=(lambda x, y, h: directions(x, y, h >= 0.5),
        "An example on the correct side moves nothing here. Its error is small but not zero: do not round h."),
    rounded=(lambda x, y, h: directions(x, y, round(h)),
        "Something is rounded, so an example on the correct side moves nothing. Its error is small but not zero."),
    truncated=(lambda x, y, h: np.sign(np.trunc((y - h) * x)),
        "Small changes are cut to 0 before their sign is taken. Do not store them as integers: any move counts."),
    changes_rounded=(lambda x, y, h: np.sign(np.round((y - h) * x)),
        "Small changes are rounded to 0. Rounding does not give a sign: any move counts, however small."),
    sizes_kept=(lambda x, y, h: (y - h) * x, "This is the gradient itself. Keep only the sign of each entry."),
    label_as_sign=(lambda x, y: np.sign(y * x),
        "Nothing moves when y = 0, because the label itself is used as a sign. It is the error that has the sign."),
)  # fmt: skip

directions.bug_table(
    nearly_zero=(lambda directions, x, y, h: np.where(np.isclose((y - h) * x, 0), 0, directions),
        "Tiny changes are taken for 0, as `np.isclose` takes them. Any move counts, however small."),
    feature_size_kept=(lambda x, y, h: np.sign(y - h) * x,
        "You took the sign of the error, but kept the size of each feature. Only +1, −1 and 0 should come back."),
    in_words=(lambda x, y, h: moves(x, y, h),
        "These are the right directions, as words. This function should return the numbers +1, −1 and 0."),
)  # fmt: skip


@choice
def other_message() -> str:
    return "c"


other_message.mistake_table(
    every_score_falls=("a",
        "The step lowers the score of the first message. The second has other features: which weights do they meet, "
        "and which way did each of those move?"),
    others_untouched=("b",
        "All messages share the same weights. Multiply each weight's change by the second message's feature, and add."),
    label_in_the_score=("d", "Its label would matter in a step of its own. Does a label appear in the score θᵀx?"),
)  # fmt: skip


@choice
def tug_of_war() -> str:
    return "d"


tug_of_war.mistake_table(
    majority_vote=("a", "The examples do not get one vote each. Work out (y − h)x₁ for all three, and add."),
    largest_feature=("b",
        "A large feature counts only as much as its example's error allows. Work out (y − h)x₁ for all three, and "
        "add."),
    labels_decide=("c", "Look at B, whose label is 0 and whose feature is negative. Which way does it ask θ₁ to go?"),
)  # fmt: skip


@by_hand(decimals=2, on=(0.8, 0.3))
def harmful_size(h_a: float, h_b: float) -> float:
    # B's score changes by α(e_a(1 + ab) + e_b(1 + b²)). This quadratic in b goes below 0 if it has two roots.
    e_a, e_b = 1 - h_a, 1 - h_b
    return 2 * np.sqrt(e_b * (e_a + e_b)) / e_a


harmful_size.mistake_table(
    one_value_tried=(lambda h_a, h_b: 2 * (1 - h_b) / (1 - h_a) + 1,
        "This is the threshold when B's feature is 1 or −1. Another value of b lets a smaller |a| do the harm."),
    intercept_fixed=(0,
        "Without θ₀ any a other than 0 would do. But the intercept moves too, and counts in the score."),
    own_step_only=(lambda h_a, h_b: 2 * (1 - h_b) / (1 - h_a),
        "Part of the change in θ₀ is missing. Both examples move the intercept."),
    predictions_for_errors=(lambda h_a, h_b: harmful_size(1 - h_a, 1 - h_b),
        "You used the predictions where the changes need the errors y − h."),
    other_example=(lambda h_a, h_b: harmful_size(h_b, h_a),
        "The two errors have changed places. Which example has the larger error, and whose score should fall?"),
    errors_ignored=(lambda: harmful_size(0, 0),
        "You gave both examples the same error. Each change is scaled by its own example's y − h."),
    other_feature=(lambda h_a, h_b: np.sqrt(1 + (1 - h_a) / (1 - h_b)),
        "This is the size of B's feature at the threshold. The question asks for the size of A's."),
)  # fmt: skip
