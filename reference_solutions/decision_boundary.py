"""The decisions of a logistic regression, and the straight line on which they change."""

import math
from fractions import Fraction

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
    # Tiny weights decide as firmly as large ones, and a repeated row gets its own prediction.
    yield np.array([[1.0, -1], [1, edge], [1, -1]]), np.array([0, rng.integers(3, 5) / 1e5])


@question(inputs=points_and_weights, examples=EXAMPLES)
def predict(X: Matrix, theta: Vector) -> Vector:
    return (X @ theta >= 0).astype(int)


@predict.alternative
def by_probability(X: Matrix, theta: Vector) -> list[int]:
    return [1 if 1 / (1 + math.exp(-sum(x * theta))) >= 0.5 else 0 for x in X]


@predict.alternative
def as_a_column_of_booleans(X: Matrix, theta: Vector) -> Matrix:
    return ~(X @ theta[:, None] < 0)


decisions = predict.by_hand(on=(FIVE, THETA), by_entry=True)


decisions.mistake_table(
    small_score=(lambda X, theta: (X @ theta >= 0.5) | (X @ theta == 0),
        "Work out the score of point 4 again, with no rounding. Only its sign counts, not whether it reaches one "
        "half."),
    intercept_last=(lambda X, theta: predict(X, np.roll(theta, 1)),
        "The weights are paired with the wrong features. θ₀ comes first and stands alone; θ₁ goes with x₁."),
)  # fmt: skip


@predict.mistake
def probabilities(X: Matrix, theta: Vector) -> Vector:
    """These are the probabilities h. One step is left: turn each into a label."""
    return 1 / (1 + np.exp(-X @ theta))


predict.mistake_table(
    score_against_half=(lambda X, theta: X @ theta >= 0.5,
        "Small positive scores are predicted as 0. One half is the threshold for the probability h. What is the "
        "threshold for the score?"),
    tie_as_zero=(lambda X, theta: X @ theta > 0,
        "A point exactly on the boundary is predicted as 0, as it would be by `>` or by rounding h. Read the rule for "
        "a tie again."),
    sides_swapped=(lambda X, theta: X @ theta <= 0,
        "The two sides are swapped. Go by the sign of the score: the side predicted as 1 need not be above the line."),
    labels_swapped=(lambda X, theta: X @ theta < 0,
        "Every prediction is the opposite of the rule's. Which label goes with a positive score?"),
    intercept_dropped=(lambda X, theta: predict(X[:, 1:], theta[1:]),
        "θ₀ is never used, so your boundary always passes through the origin. The score starts with θ₀x₀."),
    minus_one=(lambda predict: 2 * predict - 1,
        "Negative scores are predicted as −1. In logistic regression the labels are 0 and 1."),
    sign_of_score=(lambda X, theta: np.sign(X @ theta),
        "These are the signs of the scores: −1, 0 or +1. A prediction is 0 or 1, and a tie has its own rule."),
    stopped_at_scores=(lambda X, theta: X @ theta, "These are the scores. One step is left: turn each into a label."),
    probability_against_zero=(lambda X, theta: probabilities(X, theta) >= 0,
        "Everything is predicted as 1, as happens when the probability h is compared with 0. That threshold is for the "
        "score."),
    score_truncated=(lambda X, theta: np.trunc(X @ theta) >= 0,
        "Scores just below 0 are predicted as 1: they are cut to integers too early. Compare first, and convert "
        "afterwards."),
)  # fmt: skip

predict.bug_table(
    score_above_half=(lambda X, theta: X @ theta > 0.5,
        "The score must pass one half here, but that is the threshold for the probability h. Find the threshold for "
        "the score, and check what a tie gets."),
    probability_truncated=(lambda X, theta: probabilities(X, theta).astype(int),
        "Everything is predicted as 0, as happens when h is cut to an integer. Compare first, and convert afterwards."),
    score_against_one=(lambda X, theta: X @ theta >= 1,
        "Scores between 0 and 1 are predicted as 0. It is the odds that must reach 1. What must the score reach?"),
    elementwise=(lambda X, theta: X * theta >= 0,
        "`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."),
    first_row_only=(lambda predict: predict[0], "Only the first row is predicted. Is the `return` inside the loop?"),
    ones_added_again=(lambda X, theta: predict(np.column_stack([np.ones(len(X)), X]), theta),
        "The shapes in your product never fit. X already has its column of ones, and θ its intercept: do not add "
        "either, or take one off alone."),
)  # fmt: skip


def three_weights(rng: Rng) -> Cases:
    for signs in [(1, 1, 1), (-1, 1, 1), (1, -1, -1), (-1, 1, -1)]:
        yield (rng.uniform(0.5, 4, size=3) * signs,)
    # A level line, a line through the origin, and whole numbers that do not divide.
    yield (np.array([rng.uniform(1, 3), 0, -2]),)
    yield (np.array([0, rng.uniform(1, 3), 0.5]),)
    yield (np.array([rng.choice([-7, 9, 11]), rng.choice([-3, 5]), 4.0]),)
    # Small weights show 1e-6 added to the divisor, and let 1e-8 pass.
    yield (np.array([rng.integers(5, 30), -rng.integers(5, 30), 3]) / 100,)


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


line = boundary_line.by_hand(decimals=2, on=(THETA,), by_entry=True)
my_line = boundary_line.by_hand(decimals=2, own="my_numbers", by_entry=True)


boundary_line.mistake_table(
    slope_sign=(lambda boundary_line: boundary_line * [-1, 1],
        "The slope has the wrong sign. What happens to θ₁x₁ when it crosses to the other side of the equation?"),
    height_sign=(lambda boundary_line: boundary_line * [1, -1],
        "c has the wrong sign. Put x₁ = 0 and x₂ = c into the score: it should come to 0."),
    both_signs=(lambda boundary_line: -boundary_line,
        "Both signs are reversed. Terms change sign as they cross the equation, and θ₂ keeps its own when you divide."),
    height_first=(lambda boundary_line: boundary_line[::-1],
        "The two numbers are in the wrong order. The slope comes first, and it does not involve θ₀."),
    solved_for_x1=(lambda theta: boundary_line(theta[[0, 2, 1]]),
        "This gives x₁ in terms of x₂. Solve for x₂: which weight must you divide by?"),
    slope_inverted=(lambda theta: np.array([-theta[2] / theta[1], -theta[0] / theta[2]]),
        "The slope is upside down. Both terms are divided by the same weight: the one that multiplies x₂."),
    slope_of_the_arrow=(lambda theta: np.array([theta[2] / theta[1], -theta[0] / theta[2]]),
        "This is the slope of the arrow (θ₁, θ₂). The boundary is at right angles to it: solve its equation for x₂."),
    not_divided=(lambda theta: -theta[[1, 0]], "This is the line for θ₂x₂. One step is left to get x₂ on its own."),
    weights_as_line=(lambda theta: theta[[1, 0]],
        "θ₁ and θ₀ are the slope and height of a regression line, but not of a boundary. Set the score to 0 and solve "
        "for x₂."),
    height_not_divided=(lambda theta: np.array([-theta[1] / theta[2], -theta[0]]),
        "The slope is right, but c was not divided. A division must reach every term of the equation."),
    intercept_as_height=(lambda theta: np.array([-theta[1] / theta[2], theta[0]]),
        "The slope is right, but c is not θ₀ itself. Put x₁ = 0 in the boundary's equation, and solve for x₂."),
    score_of_one_half=(lambda theta: boundary_line(theta - [0.5, 0, 0]),
        "This is the line on which the score is one half. On the boundary it is h that is one half. What is the "
        "score?"),
    intercept_last=(lambda theta: boundary_line(np.roll(theta, 1)),
        "You read the last weight as the intercept. The order is θ₀, θ₁, θ₂, and θ₀ stands alone."),
)  # fmt: skip


@boundary_line.bug
def floor_division(theta: Vector) -> Vector:
    """The results are rounded down to whole numbers. `//` does that; `/` does not."""
    return -theta[[1, 0]] // theta[2]


@choice
def scaled() -> str:
    return "c"


scaled.mistake_table(
    steeper=("a", "The slope is a ratio of two weights. Try your `boundary_line` on some θ, and then on 10θ."),
    further_out=("b",
        "That would happen if θ₀ alone grew. Take a point whose score is 0: what is its score under 10θ?"),
    nothing_changes=("d", "No decision changes, but h depends on the size of the score too. Compare g(0.3) with g(3)."),
)  # fmt: skip


@choice
def separable() -> set[str]:
    return {"a", "d"}


separable.mistake_table(
    corner_missed=({"d"},
        "Look again at set a. The two classes need not be the same size, and the line may be slanted."),
    vertical_missed=({"a"}, "Look again at set d. A boundary need not have the form x₂ = mx₁ + c: what if θ₂ = 0?"),
    crossed_pairs=({"a", "b", "d"},
        "In set b, join the two points of each class. Where the two segments cross, which side of the line would you "
        "be on?"),
    surrounded=({"a", "c", "d"},
        "In set c, draw the triangle of the points with label 0. If its corners are on one side of a line, where is "
        "its inside?"),
)  # fmt: skip


@choice
def remedy() -> str:
    return "b"


remedy.mistake_table(
    linear_feature=("a",
        "Write out the score with θ₂(2x₁ + 1) added, and collect the terms. Is it a new kind of score?"),
    any_curve_will_do=("c",
        "Being non-linear is not enough. Plot the four points and join the two of each class. Do the segments meet?"),
    left_from_right=("d",
        "This feature tells left from right, but each side holds both labels. What do the points with label 1 share?"),
)  # fmt: skip


Point = tuple[Fraction, Fraction]


def classes(points: Matrix) -> tuple[list[Point], list[Point]]:
    """The points of label 1 and of label 0, from left to right, in fractions so that rounding decides nothing."""
    exact = [(Fraction(f"{x1:.14g}"), Fraction(f"{x2:.14g}")) for x1, x2 in points]
    return sorted(exact[:2]), sorted(exact[2:])


def heights(segment: list[Point], x1: Fraction) -> list[Fraction]:
    """Where a segment meets the vertical line at x₁. A vertical segment gives both its ends."""
    (a1, a2), (b1, b2) = segment
    return [a2, b2] if a1 == b1 else [a2 + (b2 - a2) * (x1 - a1) / (b1 - a1)]


def leads(points: Matrix) -> list[Fraction]:
    """How far the segment of label 1 is above that of label 0, at both ends of the range of x₁ that they share."""
    ones, zeros = classes(points)
    left, right = max(ones[0][0], zeros[0][0]), min(ones[1][0], zeros[1][0])
    ends = [left, right] if left <= right else []
    return [one - zero for x1 in ends for one in heights(ones, x1) for zero in heights(zeros, x1)]


@by_hand()
def reversal() -> Matrix:
    return np.array([[2.0, 1], [6, 5], [0, 1], [3, 4]])


@reversal.requires_secretly
def mean_not_higher(points: Matrix) -> bool:
    """The mean of x₂ must be strictly higher for the first two points, which have label 1, than for the last two."""
    ones, zeros = classes(points)
    return sum(x2 for _, x2 in ones) > sum(x2 for _, x2 in zeros)


@reversal.requires_secretly
def vertical_line_splits(points: Matrix) -> bool:
    """A vertical line splits your points, so θ₂ = 0 will do. The first feature must not be enough on its own."""
    return bool(leads(points))


@reversal.requires_secretly
def not_separable(points: Matrix) -> bool:
    """No line splits your points. Join the two points of each class: the segments meet."""
    return min(leads(points)) > 0 or max(leads(points)) < 0


@reversal.requires_secretly
def positive_weight_works(points: Matrix) -> bool:
    """A line with θ₂ > 0 splits your points. On which side of the boundary is label 1 when θ₂ is negative?"""
    return max(leads(points)) < 0
