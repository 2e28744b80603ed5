"""The decisions of a logistic regression, and the straight line on which they change."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

THETA = np.array([2, 3, -4])
FIVE = np.array([[1, 1, 1], [1, 1, 3], [1, 2, 2], [1, 0.75, 1], [1, -2, 0]])

EXAMPLES = [
    (np.array([[1.0, 3, 1], [1, 0, 2], [1, 1, 1], [1, 1, 0.75], [1, 0, -0.5]]), np.array([-1.0, 2, -1])),
    (np.array([[1.0, 2], [1, 0.5], [1, 4]]), np.array([1.5, -0.5])),
]


def points_and_weights(rng: Rng) -> Cases:
    for n, d in [(12, 2), (4, 3), (5, 5), (15, 1), (1, 2), (20, 4)]:
        yield np.column_stack([np.ones(n), rng.uniform(-2, 2, size=(n, d))]), rng.uniform(-1.2, 1.2, size=d + 1)
    # Exact scores: a tie, one just to each side of it, and others around ½ and 1.
    edge = rng.integers(2, 9)
    scores = rng.permutation([0, 2**-10, -(2**-10), 0.25, -0.25, 0.5, 0.75, 1, -0.75, -1, 3, -3])
    yield np.column_stack([np.ones(12), edge + scores / 2]), np.array([-2.0 * edge, 2])
    # Whole numbers, with a tie, and with the side predicted as 1 below the line.
    X = np.array([[1.0, edge, edge + 1], [1, edge, 0], [1, 0, edge], [1, edge, edge + 2]])
    yield X, np.array([1.0, 1, -1])


@question(inputs=points_and_weights, examples=EXAMPLES)
def predict(X: Matrix, theta: Vector) -> Vector:
    return (X @ theta >= 0).astype(int)


@predict.alternative
def by_probability(X: Matrix, theta: Vector) -> list[int]:
    return [1 if 1 / (1 + math.exp(-sum(x * theta))) >= 0.5 else 0 for x in X]


@predict.alternative
def as_a_column_of_booleans(X: Matrix, theta: Vector) -> Matrix:
    return ~(X @ theta[:, None] < 0)


@by_hand(on=(FIVE, THETA))
def decisions(X: Matrix, theta: Vector) -> Vector:
    return predict(X, theta)


@predict.mistake
@decisions.mistake
def score_against_half(X: Matrix, theta: Vector) -> Vector:
    """Small positive scores are predicted as 0. One half is the threshold for the probability h. What is the threshold
    for the score?"""
    return X @ theta >= 0.5


@decisions.mistake
def decisions_small_score(X: Matrix, theta: Vector) -> Vector:
    """Work out the score of point 4 again, with no rounding. Only its sign counts, not whether it reaches one half."""
    return (X @ theta >= 0.5) | (X @ theta == 0)


@predict.mistake
def score_above_half(X: Matrix, theta: Vector) -> Vector:
    """The score must pass one half here, but that is the threshold for the probability h. Find the threshold for the
    score, and check what a tie gets."""
    return X @ theta > 0.5


@predict.mistake
@decisions.mistake
def tie_as_zero(X: Matrix, theta: Vector) -> Vector:
    """A point exactly on the boundary is predicted as 0, as it would be by `>` or by rounding h. Read the rule for a
    tie again."""
    return X @ theta > 0


@predict.mistake
@decisions.mistake
def sides_swapped(X: Matrix, theta: Vector) -> Vector:
    """The two sides are swapped. Go by the sign of the score: the side predicted as 1 need not be above the line."""
    return X @ theta <= 0


@predict.mistake
@decisions.mistake
def labels_swapped(X: Matrix, theta: Vector) -> Vector:
    """Every prediction is the opposite of the rule's. Which label goes with a positive score?"""
    return X @ theta < 0


@predict.mistake
@decisions.mistake
def intercept_dropped(X: Matrix, theta: Vector) -> Vector:
    """θ₀ is never used, so your boundary always passes through the origin. The score starts with θ₀x₀."""
    return predict(X[:, 1:], theta[1:])


@decisions.mistake
def decisions_intercept_last(X: Matrix, theta: Vector) -> Vector:
    """The weights are paired with the wrong features. θ₀ comes first and stands alone; θ₁ goes with x₁."""
    return predict(X, np.roll(theta, 1))


@predict.mistake
@decisions.mistake
def minus_one(X: Matrix, theta: Vector) -> Vector:
    """Negative scores are predicted as −1. In logistic regression the labels are 0 and 1."""
    return 2 * predict(X, theta) - 1


@predict.mistake
@decisions.mistake
def sign_of_score(X: Matrix, theta: Vector) -> Vector:
    """These are the signs of the scores: −1, 0 or +1. A prediction is 0 or 1, and a tie has its own rule."""
    return np.sign(X @ theta)


@predict.mistake
@decisions.mistake
def stopped_at_scores(X: Matrix, theta: Vector) -> Vector:
    """These are the scores. One step is left: turn each into a label."""
    return X @ theta


@predict.mistake
def probabilities(X: Matrix, theta: Vector) -> Vector:
    """These are the probabilities h. One step is left: turn each into a label."""
    return 1 / (1 + np.exp(-X @ theta))


@predict.mistake
def probability_against_zero(X: Matrix, theta: Vector) -> Vector:
    """Everything is predicted as 1, as happens when the probability h is compared with 0. That threshold is for the
    score."""
    return probabilities(X, theta) >= 0


@predict.mistake
def probability_truncated(X: Matrix, theta: Vector) -> Vector:
    """Everything is predicted as 0, as happens when h is cut to an integer. Compare first, and convert afterwards."""
    return probabilities(X, theta).astype(int)


@predict.mistake
def score_truncated(X: Matrix, theta: Vector) -> Vector:
    """Scores just below 0 are predicted as 1: they are cut to integers too early. Compare first, and convert
    afterwards."""
    return np.trunc(X @ theta) >= 0


@predict.mistake
def score_against_one(X: Matrix, theta: Vector) -> Vector:
    """Scores between 0 and 1 are predicted as 0. It is the odds that must reach 1. What must the score reach?"""
    return X @ theta >= 1


@predict.mistake
def elementwise(X: Matrix, theta: Vector) -> Matrix:
    """`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."""
    return X * theta >= 0


@predict.mistake
def first_row_only(X: Matrix, theta: Vector) -> int:
    """Only the first row is predicted. Is the `return` inside the loop?"""
    return predict(X, theta)[0]


@predict.mistake
def ones_added_again(X: Matrix, theta: Vector) -> Vector:
    """The shapes in your product never fit. X already has its column of ones, and θ its intercept: do not add either,
    or take one off alone."""
    return predict(np.column_stack([np.ones(len(X)), X]), theta)


def three_weights(rng: Rng) -> Cases:
    for signs in [(1, 1, 1), (-1, 1, 1), (1, -1, -1), (-1, 1, -1)]:
        yield (rng.uniform(0.5, 4, size=3) * signs,)
    # A level line, a line through the origin, and whole numbers that do not divide.
    yield (np.array([rng.uniform(1, 3), 0, -2]),)
    yield (np.array([0, rng.uniform(1, 3), 0.5]),)
    yield (np.array([rng.choice([-7, 9, 11]), rng.choice([-3, 5]), 4.0]),)


@question(inputs=three_weights, examples=[(np.array([-3.0, 10, 8]),)], uses=[predict])
def boundary_line(theta: Vector) -> Vector:
    return np.array([-theta[1] / theta[2], -theta[0] / theta[2]])


@boundary_line.alternative
def through_two_points(theta: Vector) -> tuple[float, float]:
    at_0, at_1 = (-(theta[0] + theta[1] * x1) / theta[2] for x1 in (0, 1))
    return at_1 - at_0, at_0


@boundary_line.alternative
def as_a_column(theta: Vector) -> Matrix:
    return theta[[1, 0], None] / -theta[2]


@by_hand(decimals=2, on=(THETA,))
def line(theta: Vector) -> Vector:
    return boundary_line(theta)


@by_hand(decimals=2, own="my_numbers")
def my_line(theta: Vector) -> Vector:
    return boundary_line(theta)


@boundary_line.mistake
@my_line.mistake
@line.mistake
def slope_sign(theta: Vector) -> Vector:
    """The slope has the wrong sign. What happens to θ₁x₁ when it crosses to the other side of the equation?"""
    return boundary_line(theta) * [-1, 1]


@boundary_line.mistake
@my_line.mistake
@line.mistake
def height_sign(theta: Vector) -> Vector:
    """c has the wrong sign. Put x₁ = 0 and x₂ = c into the score: it should come to 0."""
    return boundary_line(theta) * [1, -1]


@boundary_line.mistake
@my_line.mistake
@line.mistake
def both_signs(theta: Vector) -> Vector:
    """Both signs are reversed. Terms change sign as they cross the equation, and θ₂ keeps its own when you divide."""
    return -boundary_line(theta)


@boundary_line.mistake
@my_line.mistake
@line.mistake
def height_first(theta: Vector) -> Vector:
    """The two numbers are in the wrong order. The slope comes first, and it does not involve θ₀."""
    return boundary_line(theta)[::-1]


@boundary_line.mistake
@my_line.mistake
@line.mistake
def solved_for_x1(theta: Vector) -> Vector:
    """This gives x₁ in terms of x₂. Solve for x₂: which weight must you divide by?"""
    return boundary_line(theta[[0, 2, 1]])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def slope_inverted(theta: Vector) -> Vector:
    """The slope is upside down. Both terms are divided by the same weight: the one that multiplies x₂."""
    return np.array([-theta[2] / theta[1], -theta[0] / theta[2]])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def slope_of_the_arrow(theta: Vector) -> Vector:
    """This is the slope of the arrow (θ₁, θ₂). The boundary is at right angles to it: solve its equation for x₂."""
    return np.array([theta[2] / theta[1], -theta[0] / theta[2]])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def not_divided(theta: Vector) -> Vector:
    """This is the line for θ₂x₂. One step is left to get x₂ on its own."""
    return -theta[[1, 0]]


@boundary_line.mistake
@my_line.mistake
@line.mistake
def weights_as_line(theta: Vector) -> Vector:
    """θ₁ and θ₀ are the slope and height of a regression line, but not of a boundary. Set the score to 0 and solve for
    x₂."""
    return theta[[1, 0]]


@boundary_line.mistake
@my_line.mistake
@line.mistake
def height_not_divided(theta: Vector) -> Vector:
    """The slope is right, but c was not divided. A division must reach every term of the equation."""
    return np.array([-theta[1] / theta[2], -theta[0]])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def intercept_as_height(theta: Vector) -> Vector:
    """The slope is right, but c is not θ₀ itself. Put x₁ = 0 in the boundary's equation, and solve for x₂."""
    return np.array([-theta[1] / theta[2], theta[0]])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def score_of_one_half(theta: Vector) -> Vector:
    """This is the line on which the score is one half. On the boundary it is h that is one half. What is the score?"""
    return boundary_line(theta - [0.5, 0, 0])


@boundary_line.mistake
@my_line.mistake
@line.mistake
def intercept_last(theta: Vector) -> Vector:
    """You read the last weight as the intercept. The order is θ₀, θ₁, θ₂, and θ₀ stands alone."""
    return boundary_line(np.roll(theta, 1))


@boundary_line.mistake
def floor_division(theta: Vector) -> Vector:
    """The results are rounded down to whole numbers. `//` does that; `/` does not."""
    return -theta[[1, 0]] // theta[2]


@choice
def scaled() -> str:
    return "c"


@scaled.mistake
def steeper() -> str:
    """The slope is a ratio of two weights. Try your `boundary_line` on some θ, and then on 10θ."""
    return "a"


@scaled.mistake
def further_out() -> str:
    """That would happen if θ₀ alone grew. Take a point whose score is 0: what is its score under 10θ?"""
    return "b"


@scaled.mistake
def nothing_changes() -> str:
    """No decision changes, but h depends on the size of the score too. Compare g(0.3) with g(3)."""
    return "d"


@choice
def separable() -> set[str]:
    return {"a", "d"}


@separable.mistake
def corner_missed() -> set[str]:
    """Look again at set a. The two classes need not be the same size, and the line may be slanted."""
    return {"d"}


@separable.mistake
def vertical_missed() -> set[str]:
    """Look again at set d. A boundary need not have the form x₂ = mx₁ + c: what if θ₂ = 0?"""
    return {"a"}


@separable.mistake
def crossed_pairs() -> set[str]:
    """In set b, join the two points of each class. Where the two segments cross, which side of the line would you be
    on?"""
    return {"a", "b", "d"}


@separable.mistake
def surrounded() -> set[str]:
    """In set c, draw the triangle of the points with label 0. If its corners are on one side of a line, where is its
    inside?"""
    return {"a", "c", "d"}


@choice
def remedy() -> str:
    return "b"


@remedy.mistake
def linear_feature() -> str:
    """Write out the score with θ₂(2x₁ + 1) added, and collect the terms. Is it a new kind of score?"""
    return "a"


@remedy.mistake
def any_curve_will_do() -> str:
    """Being non-linear is not enough. Plot the four points and join the two of each class. Do the segments meet?"""
    return "c"


@remedy.mistake
def left_from_right() -> str:
    """This feature tells left from right, but each side holds both labels. What do the points with label 1 share?"""
    return "d"
