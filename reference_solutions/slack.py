"""Slack: how far a point falls short of its margin."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

FIVE = np.array([[3, 3], [2, 2], [1, 1.5], [1, 2], [2, 3]]), np.array([1, 1, -1, 1, -1]), np.array([1, 1]), -3

EXAMPLES = [
    (np.array([[4.0, 1], [1, 1], [3, 2]]), np.array([1.0, -1, -1]), np.array([2.0, -1]), -1.25),
    (np.array([[1.0, 0, 2], [0, 1, 1]]), np.array([-1.0, 1]), np.array([1.0, 2, 2]), -0.5),
]


def labelled_points(rng: Rng) -> Cases:
    for n, d in [(8, 2), (5, 3), (4, 4), (12, 1), (1, 2), (20, 5)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        yield rng.normal(size=(n, d)), y, rng.normal(size=d), rng.uniform(0.3, 1.5) * rng.choice([-1, 1])
    # Every place at once, in exact numbers: beyond the edge, on it, inside, on the boundary, misclassified.
    edge = rng.integers(2, 9)
    X = edge + np.array([[2], [0.5], [0.25], [0], [-1.5], [-2], [0.75]])
    yield X, np.array([1.0, 1, 1, -1, 1, -1, -1]), np.array([2.0]), -2.0 * edge


@question(inputs=labelled_points, examples=EXAMPLES)
def scores(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return y * (X @ theta + theta0)


@scores.alternative
def point_by_point(X: Matrix, y: Vector, theta: Vector, theta0: float) -> list[float]:
    return [label * (np.dot(theta, x) + theta0) for x, label in zip(X, y, strict=True)]


@scores.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    return np.diag(y) @ (X @ theta[:, None] + theta0)


@scores.mistake
def scores_labels_ignored(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The labels play no part, so a negative point on its own side gets a negative score. What turns
    "which side" into "its own side"?"""
    return X @ theta + theta0


@scores.mistake
def scores_minus_theta0(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."""
    return y * (X @ theta - theta0)


@scores.mistake
def scores_theta0_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """θ₀ is never used, so your line always passes through the origin. Here X has no column of ones."""
    return y * (X @ theta)


@scores.mistake
def scores_theta0_outside(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."""
    return y * (X @ theta) + theta0


@scores.mistake
def scores_divided_by_norm(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """This is a distance: it is divided by ‖θ‖. Scores and slacks are not, and change when θ is scaled."""
    return scores(X, y, theta, theta0) / np.linalg.norm(theta)


@scores.mistake
def sign_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Only the sign is left. That is enough for a prediction, but a score must also say how far."""
    return np.sign(scores(X, y, theta, theta0))


@scores.mistake
def unsigned(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Your scores are never negative, so they cannot show that a point is on the wrong side."""
    return abs(X @ theta + theta0)


@scores.mistake
def elementwise(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    """`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."""
    return y * (X * theta + theta0)


@scores.mistake
def summed(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """The scores are added into one number. A matrix product with y does that; each point needs its own."""
    return float(y @ (X @ theta + theta0))


@scores.mistake
def column_times_row(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    """A column of shape (n, 1) times a vector of shape (n,) broadcasts to n × n. Keep both the same shape."""
    return y * (X @ theta[:, None] + theta0)


@question(inputs=labelled_points, examples=EXAMPLES, uses=[scores])
def slack(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return np.maximum(0, 1 - scores(X, y, theta, theta0))


@slack.alternative
def by_cases(X: Matrix, y: Vector, theta: Vector, theta0: float) -> list[float]:
    return [0 if s >= 1 else 1 - s for s in point_by_point(X, y, theta, theta0)]


@slack.alternative
def by_clipping(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    return np.clip(1 - as_a_column(X, y, theta, theta0), 0, None)


@by_hand(on=FIVE, decimals=2)
def xi(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return slack(X, y, theta, theta0)


@by_hand(own="my_numbers", decimals=2)
def my_xi(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return slack(X, y, theta, theta0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def not_clipped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Points beyond the margin get negative slack. What is the least that a point can owe?"""
    return 1 - scores(X, y, theta, theta0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def absolute_value(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """An absolute value charges a point for being safely far away. Only falling short should cost."""
    return abs(1 - scores(X, y, theta, theta0))


@slack.mistake
@my_xi.mistake
@xi.mistake
def from_the_boundary(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Only misclassified points get slack here: you measure to the boundary. Which score must a point reach
    before it owes nothing?"""
    return np.maximum(0, -scores(X, y, theta, theta0))


@slack.mistake
@my_xi.mistake
@xi.mistake
def labels_ignored(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The negative points are treated as if they were positive. Where does the label enter the score?"""
    return slack(X, abs(y), theta, theta0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def minus_theta0(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."""
    return slack(X, y, theta, -theta0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def theta0_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """θ₀ is never used, so your line always passes through the origin. Here X has no column of ones."""
    return slack(X, y, theta, 0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def theta0_outside(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."""
    return np.maximum(0, 1 - scores_theta0_outside(X, y, theta, theta0))


@slack.mistake
@my_xi.mistake
@xi.mistake
def divided_by_norm(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The scores were divided by ‖θ‖ first, which makes them distances. The margin's edge is at score 1,
    not at distance 1."""
    return np.maximum(0, 1 - scores_divided_by_norm(X, y, theta, theta0))


@slack.mistake
@my_xi.mistake
@xi.mistake
def as_a_distance(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """These are the lengths of the arrows: slack divided by ‖θ‖. Slack is counted in units of score."""
    return slack(X, y, theta, theta0) / np.linalg.norm(theta)


@slack.mistake
@my_xi.mistake
@xi.mistake
def squared(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The shortfalls are squared. Some SVMs charge for the square, but slack is the shortfall itself."""
    return slack(X, y, theta, theta0) ** 2


@slack.mistake
@my_xi.mistake
@xi.mistake
def stopped_at_scores(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """These are the scores. One step is left: how far does each fall short of the margin?"""
    return scores(X, y, theta, theta0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def surplus(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Safe points get slack and offenders get none. Check the order of the subtraction."""
    return np.maximum(0, scores(X, y, theta, theta0) - 1)


@slack.mistake
@my_xi.mistake
@xi.mistake
def capped_at_one(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Your slack stops at 1. A point keeps owing more the further it lies on the wrong side."""
    return np.clip(1 - scores(X, y, theta, theta0), 0, 1)


@slack.mistake
@my_xi.mistake
@xi.mistake
def stopped_at_the_boundary(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """A misclassified point is charged only as far as the boundary. From there it still has to reach the edge of
    the margin."""
    s = scores(X, y, theta, theta0)
    return np.where(s < 0, -s, np.maximum(0, 1 - s))


@slack.mistake
@my_xi.mistake
@xi.mistake
def inside_is_free(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Only misclassified points get slack here. A point on its own side also owes something, if it is inside the
    margin."""
    s = scores(X, y, theta, theta0)
    return np.where(s < 0, 1 - s, 0)


@slack.mistake
@my_xi.mistake
@xi.mistake
def score_unsigned(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """A negative score has lost its sign, so a point far on the wrong side looks safe. Subtracting a negative score
    makes the shortfall larger."""
    return np.maximum(0, 1 - unsigned(X, y, theta, theta0))


@slack.mistake
def minimum(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Your slacks are never positive: the clipping keeps the wrong side of zero."""
    return np.minimum(0, 1 - scores(X, y, theta, theta0))


@slack.mistake
def np_max(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """`np.max` finds the largest entry of one array, and takes its second argument for an axis. Look for
    the NumPy function that compares two things entry by entry."""
    return np.max(0, 1 - scores(X, y, theta, theta0))


@slack.mistake
def largest_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """One number came back: the largest. `np.max` reduces an array; you need a comparison entry by entry."""
    return np.max(1 - scores(X, y, theta, theta0))


@slack.mistake
def total(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """This is the total slack. The question asks what each point owes."""
    return slack(X, y, theta, theta0).sum()


@by_hand()
def places() -> list[str]:
    return ["misclassified", "safe", "boundary", "inside"]


@places.mistake
def read_as_score() -> list[str]:
    """You read the slacks as if they were scores. A large slack is bad news: first find each point's score."""
    return ["safe", "boundary", "safe", "inside"]


@places.mistake
def zero_is_the_boundary() -> list[str]:
    """The boundary is where the score is 0, not where the slack is 0. Find the score behind each slack."""
    return ["misclassified", "boundary", "safe", "inside"]


@places.mistake
def zero_on_the_boundary_one_inside() -> list[str]:
    """The boundary is where the score is 0, not where the slack is 0. Find the score behind each slack."""
    return ["misclassified", "boundary", "inside", "inside"]


@places.mistake
def one_is_inside() -> list[str]:
    """Look again at the slack of exactly 1. What is that point's score?"""
    return ["misclassified", "safe", "inside", "inside"]


@places.mistake
def any_slack_is_an_error() -> list[str]:
    """Owing something is not the same as being misclassified. Which slacks come from a positive score?"""
    return ["misclassified", "safe", "misclassified", "misclassified"]


@places.mistake
def one_is_an_error() -> list[str]:
    """Look again at the slack of exactly 1. What is that point's score?"""
    return ["misclassified", "safe", "misclassified", "inside"]


@places.mistake
def inside_and_boundary_swapped() -> list[str]:
    """Your last two names are swapped. Work out the score for the slacks 1 and 0.3."""
    return ["misclassified", "safe", "inside", "boundary"]


@choice
def total_slack() -> str:
    return "b"


@total_slack.mistake
def lower_bound() -> str:
    """Could many points inside the margin, or one point far on the wrong side, run up this total on their own?"""
    return "a"


@total_slack.mistake
def counts_violations() -> str:
    """A point just inside the margin owes very little. How many of those fit into this total?"""
    return "c"


@total_slack.mistake
def no_link() -> str:
    """There is a link. What is the least that a misclassified point adds to the total?"""
    return "d"
