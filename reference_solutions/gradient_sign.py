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
    yield np.append(1, rng.permutation([0, 0.01, -0.01, 2])), 1, 0.999
    yield np.append(1, rng.permutation([0, 0.5, -1.5])), 0, 0.5


def with_rates(rng: Rng) -> Cases:
    for case in predicted_examples(rng):
        yield *case, rng.uniform(0.1, 0.8)


def words(amounts: Vector) -> list[str]:
    return ["rises" if amount > 0 else "falls" if amount < 0 else "stays" for amount in amounts]


@by_hand(on=MESSAGE[1:])
def error(y: int, h: float) -> float:
    return y - h


@error.mistake
def error_h_minus_y(y: int, h: float) -> float:
    """The size is right, but a positive error would say that the score is too low. Check the order of the
    subtraction."""
    return h - y


@error.mistake
def error_wrong_label(y: int, h: float) -> float:
    """This is 1 − h, the error for the label 1. What is this message's label?"""
    return 1 - h


@error.mistake
def error_other_probability(y: int, h: float) -> float:
    """You used 1 − h as the prediction. h is always the probability of the label 1, whatever the true label is."""
    return y - (1 - h)


@error.mistake
def error_thresholded(y: int, h: float) -> float:
    """The prediction was rounded to a label. The error uses the probability h itself."""
    return y - round(h)


@error.mistake
def error_label_minus_one(y: int, h: float) -> float:
    """You used −1 as the label. In logistic regression the labels are 0 and 1."""
    return -1 - h


@error.mistake
def error_squared(y: int, h: float) -> float:
    """The error is squared, which loses its sign. The update uses the plain difference."""
    return (y - h) ** 2


@by_hand(on=MESSAGE)
def moves(x: Vector, y: int, h: float) -> list[str]:
    return words((y - h) * x)


@moves.mistake
def moves_h_minus_y(x: Vector, y: int, h: float) -> list[str]:
    """Every move is reversed, and together they would raise a score that is already too high. Check the sign of the
    error."""
    return words((h - y) * x)


@moves.mistake
def moves_feature_sign_ignored(x: Vector, y: int, h: float) -> list[str]:
    """One of the features is negative. What does that do to the sign of (y − h)xⱼ?"""
    return words((y - h) * abs(x))


@moves.mistake
def moves_features_ignored(x: Vector, y: int, h: float) -> list[str]:
    """The score must fall, but that does not mean that every weight does. Each change has its own xⱼ as a factor."""
    return words((y - h) * np.ones_like(x))


@moves.mistake
def moves_both_signs_wrong(x: Vector, y: int, h: float) -> list[str]:
    """None of your weights falls. Find the sign of y − h first, then multiply it by the sign of each xⱼ."""
    return words((h - y) * abs(x))


@moves.mistake
def moves_zero_as_positive(x: Vector, y: int, h: float) -> list[str]:
    """Look again at θ₁. How large is a change that has x₁ as a factor?"""
    return words((y - h) * np.where(x == 0, 1, x))


@moves.mistake
def moves_zero_as_negative(x: Vector, y: int, h: float) -> list[str]:
    """You treat a feature of 0 as if it were negative. How large is a change that has it as a factor?"""
    return words((y - h) * np.where(x == 0, -1, x))


@moves.mistake
def moves_intercept_fixed(x: Vector, y: int, h: float) -> list[str]:
    """It is x₀ that stays at 1. Its weight θ₀ is learnt like the others."""
    return ["stays", *moves(x, y, h)[1:]]


@moves.mistake
def moves_weights_for_features(x: Vector, y: int, h: float) -> list[str]:
    """You went by the signs of the weights. Does θⱼ appear in the formula for its own change?"""
    return words((y - h) * WEIGHTS)


@moves.mistake
def moves_size_for_direction(x: Vector, y: int, h: float) -> list[str]:
    """You went by the size of each weight, or by the sign of θⱼxⱼ. The question asks for the sign of the change,
    whatever the sign of the weight."""
    return words((y - h) * x * WEIGHTS)


@by_hand(decimals=2, on=(*MESSAGE, 0.1))
def score_change(x: Vector, y: int, h: float, alpha: float) -> float:
    return alpha * (y - h) * (x @ x)


@score_change.mistake
def score_change_h_minus_y(x: Vector, y: int, h: float, alpha: float) -> float:
    """The size is right, but this raises a score that is already too high. Check the sign of the error, and take the
    old score from the new."""
    return -score_change(x, y, h, alpha)


@score_change.mistake
def score_change_changes_added(x: Vector, y: int, h: float, alpha: float) -> float:
    """This adds up the changes in the weights. Each of them reaches the score only through its own xⱼ."""
    return alpha * (y - h) * x.sum()


@score_change.mistake
def score_change_feature_sign_ignored(x: Vector, y: int, h: float, alpha: float) -> float:
    """The negative feature cancels part of your sum. Work out each weight's effect on its own, and add them last: xⱼ
    counts with its sign both in the change and in the score."""
    return alpha * (y - h) * (x @ abs(x))


@score_change.mistake
def score_change_alpha_lost(x: Vector, y: int, h: float, alpha: float) -> float:
    """The step is too long. Where does the learning rate come in?"""
    return score_change(x, y, h, 1)


@score_change.mistake
def score_change_intercept_fixed(x: Vector, y: int, h: float, alpha: float) -> float:
    """The effect of θ₀ is missing. The intercept moves too, and counts with x₀ = 1."""
    return score_change(x[1:], y, h, alpha)


@score_change.mistake
def score_change_features_ignored(x: Vector, y: int, h: float, alpha: float) -> float:
    """This is α(y − h), which is the effect of the intercept alone. Add the effects of the other weights."""
    return alpha * (y - h)


@score_change.mistake
def score_change_new_score(x: Vector, y: int, h: float, alpha: float) -> float:
    """This is the new score. The question asks how much the score changed."""
    return WEIGHTS @ x + score_change(x, y, h, alpha)


@score_change.mistake
def score_change_thresholded(x: Vector, y: int, h: float, alpha: float) -> float:
    """The prediction was rounded to a label. The error uses the probability h itself."""
    return score_change(x, y, round(h), alpha)


@question(inputs=with_rates, examples=[(*case, 0.2) for case in EXAMPLES])
def changes(x: Vector, y: int, h: float, alpha: float) -> Vector:
    return alpha * (y - h) * x


@changes.alternative
def by_label(x: Vector, y: int, h: float, alpha: float) -> list[float]:
    return [alpha * (1 - h) * feature if y == 1 else -alpha * h * feature for feature in x]


@changes.alternative
def descending_in_a_column(x: Vector, y: int, h: float, alpha: float) -> Matrix:
    return -alpha * x[:, None] * (h - y)


@by_hand(own="my_numbers")
def my_changes(x: Vector, y: int, h: float, alpha: float) -> Vector:
    return changes(x, y, h, alpha)


@changes.mistake
@my_changes.mistake
def h_minus_y(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """Every change is reversed, so the prediction would move away from the label. Check the order in the error."""
    return alpha * (h - y) * x


@changes.mistake
@my_changes.mistake
def feature_sign_ignored(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """Weights with a negative feature move the same way as the rest. Keep the sign of xⱼ."""
    return changes(abs(x), y, h, alpha)


@changes.mistake
@my_changes.mistake
def sizes_only(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """The sizes are right, but no change is negative. Both the error and the feature have a sign."""
    return abs(changes(x, y, h, alpha))


@changes.mistake
@my_changes.mistake
def features_ignored(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """Every weight gets the same change. Each should be scaled by that weight's own xⱼ."""
    return changes(np.ones_like(x), y, h, alpha)


@changes.mistake
@my_changes.mistake
def alpha_lost(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """This is the gradient (y − h)x. Where does the learning rate come in?"""
    return changes(x, y, h, 1)


@changes.mistake
@my_changes.mistake
def thresholded(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """The prediction was rounded to a label. The error uses the probability h itself, even when it is on the correct
    side."""
    return changes(x, y, h >= 0.5, alpha)


@changes.mistake
@my_changes.mistake
def intercept_fixed(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """θ₀ does not move. It is a weight like the others, and its feature is x₀ = 1."""
    return np.append(0, changes(x[1:], y, h, alpha))


@changes.mistake
@my_changes.mistake
def effects_on_the_score(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """These are the effects on the score, with xⱼ as a factor twice. The question asks for the changes in the
    weights."""
    return changes(x, y, h, alpha) * x


@changes.mistake
@my_changes.mistake
def other_probability(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """h and 1 − h have changed places. h is always the probability of the label 1: subtract it from y as it is."""
    return changes(x, y, 1 - h, alpha)


@changes.mistake
@my_changes.mistake
def other_label(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """These are the changes for the other label. Look again at y, and at the error that it gives."""
    return changes(x, 1 - y, h, alpha)


@changes.mistake
def unsigned_error(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """Examples with y = 0 move the weights the wrong way. Keep the sign of the error."""
    return alpha * abs(y - h) * x


@changes.mistake
def label_ignored(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """Every example is treated as if its label were 1. Use the `y` that is passed in."""
    return changes(x, 1, h, alpha)


@changes.mistake
def error_brackets(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """The error y − h has lost its brackets, so α reaches only y, and x only h."""
    return alpha * y - h * x


@changes.mistake
def sigmoid_twice(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """`h` is already a probability. It does not go through the sigmoid again."""
    return changes(x, y, 1 / (1 + np.exp(-h)), alpha)


@changes.mistake
def derivative_left_in(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """There is an extra factor h(1 − h). The sigmoid's derivative cancels against that of the log."""
    return changes(x, y, h, alpha) * h * (1 - h)


@changes.mistake
def added_to_features(x: Vector, y: int, h: float, alpha: float) -> Vector:
    """The changes are added to `x`. It is the weights that move, not the features: return the changes alone."""
    return x + changes(x, y, h, alpha)


@changes.mistake
def summed(x: Vector, y: int, h: float, alpha: float) -> float:
    """The changes are added into one number. Each weight needs its own."""
    return changes(x, y, h, alpha).sum()


@question(inputs=predicted_examples, examples=EXAMPLES, uses=[changes])
def directions(x: Vector, y: int, h: float) -> Vector:
    return np.sign((y - h) * x)


@directions.alternative
def by_cases(x: Vector, y: int, h: float) -> list[int]:
    return [0 if feature == 0 else 1 if (feature > 0) == (y == 1) else -1 for feature in x]


@directions.alternative
def from_the_changes(x: Vector, y: int, h: float) -> Matrix:
    return np.sign(descending_in_a_column(x, y, h, 0.01))


@directions.mistake
def directions_h_minus_y(x: Vector, y: int, h: float) -> Vector:
    """Every direction is reversed. Check the order of the subtraction in the error."""
    return np.sign((h - y) * x)


@directions.mistake
def directions_feature_sign_ignored(x: Vector, y: int, h: float) -> Vector:
    """Weights with a negative feature move the same way as the rest. Keep the sign of xⱼ."""
    return directions(abs(x), y, h)


@directions.mistake
def directions_features_ignored(x: Vector, y: int, h: float) -> Vector:
    """Every weight gets the sign of the error. Its own feature has a say too."""
    return directions(np.ones_like(x), y, h)


@directions.mistake
def directions_error_only(x: Vector, y: int, h: float) -> float:
    """This is one number, the sign of the error. Each weight has its own direction, which depends on its feature."""
    return np.sign(y - h)


@directions.mistake
def directions_error_ignored(x: Vector, y: int, h: float) -> Vector:
    """These are the signs of the features, which is right only when y = 1. The error has a sign too."""
    return np.sign(x)


@directions.mistake
def directions_zero_rises(x: Vector, y: int, h: float) -> Vector:
    """A change of exactly 0 is reported as a rise. There are three cases, not two."""
    return np.where((y - h) * x >= 0, 1, -1)


@directions.mistake
def directions_zero_falls(x: Vector, y: int, h: float) -> Vector:
    """A change of exactly 0 is reported as a fall. There are three cases, not two."""
    return np.where((y - h) * x > 0, 1, -1)


@directions.mistake
def directions_never_falls(x: Vector, y: int, h: float) -> Vector:
    """Weights that fall get 0, like those that stay. One comparison cannot tell three cases apart."""
    return (y - h) * x > 0


@directions.mistake
def directions_thresholded(x: Vector, y: int, h: float) -> Vector:
    """An example on the correct side moves nothing here. Its error is small but not zero: do not round h."""
    return directions(x, y, h >= 0.5)


@directions.mistake
def directions_rounded(x: Vector, y: int, h: float) -> Vector:
    """Something is rounded, so an example on the correct side moves nothing. Its error is small but not zero."""
    return directions(x, y, round(h))


@directions.mistake
def directions_truncated(x: Vector, y: int, h: float) -> Vector:
    """Small changes are cut to 0 before their sign is taken. Do not store them as integers: any move counts."""
    return np.sign(np.trunc((y - h) * x))


@directions.mistake
def directions_changes_rounded(x: Vector, y: int, h: float) -> Vector:
    """Small changes are rounded to 0. Rounding does not give a sign: any move counts, however small."""
    return np.sign(np.round((y - h) * x))


@directions.mistake
def directions_rate_left_out(x: Vector, y: int, h: float) -> Vector:
    """`changes` is called with too few arguments. It needs a learning rate too: does it matter here which one?"""
    return np.sign(changes(x, y, h))  # type: ignore[call-arg]


@directions.mistake
def directions_rate_undefined(x: Vector, y: int, h: float) -> Vector:
    """`alpha` is not an argument of this function. Does a direction depend on the size of the learning rate?"""
    raise NameError("name 'alpha' is not defined")


@directions.mistake
def directions_sizes_kept(x: Vector, y: int, h: float) -> Vector:
    """This is the gradient itself. Keep only the sign of each entry."""
    return (y - h) * x


@directions.mistake
def directions_feature_size_kept(x: Vector, y: int, h: float) -> Vector:
    """You took the sign of the error, but kept the size of each feature. Only +1, −1 and 0 should come back."""
    return np.sign(y - h) * x


@directions.mistake
def directions_label_as_sign(x: Vector, y: int, h: float) -> Vector:
    """Nothing moves when y = 0, because the label itself is used as a sign. It is the error that has the sign."""
    return np.sign(y * x)


@directions.mistake
def directions_in_words(x: Vector, y: int, h: float) -> list[str]:
    """These are the right directions, as words. This function should return the numbers +1, −1 and 0."""
    return moves(x, y, h)


@choice
def other_message() -> str:
    return "c"


@other_message.mistake
def every_score_falls() -> str:
    """The step lowers the score of the first message. The second has other features: which weights do they meet, and
    which way did each of those move?"""
    return "a"


@other_message.mistake
def others_untouched() -> str:
    """All messages share the same weights. Multiply each weight's change by the second message's feature, and add."""
    return "b"


@other_message.mistake
def label_in_the_score() -> str:
    """Its label would matter in a step of its own. Does a label appear in the score θᵀx?"""
    return "d"


@choice
def tug_of_war() -> str:
    return "d"


@tug_of_war.mistake
def majority_vote() -> str:
    """The examples do not get one vote each. Work out (y − h)x₁ for all three, and add."""
    return "a"


@tug_of_war.mistake
def largest_feature() -> str:
    """A large feature counts only as much as its example's error allows. Work out (y − h)x₁ for all three, and add."""
    return "b"


@tug_of_war.mistake
def labels_decide() -> str:
    """Look at B, whose label is 0 and whose feature is negative. Which way does it ask θ₁ to go?"""
    return "c"
