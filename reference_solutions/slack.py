"""Slack: how far a point falls short of its margin."""

import numpy as np

from mlbank.exercise import Matrix, Vector, by_hand, choice, question

from .shared.margins import (
    EXAMPLES,
    as_a_column,
    labelled_points,
    point_by_point,
    scores,
    scores_theta0_outside,
    unsigned,
)

FIVE = np.array([[3, 3], [2, 2], [1, 1.5], [1, 2], [2, 3]]), np.array([1, 1, -1, 1, -1]), np.array([1, 1]), -3
P, Q = (np.array([1]), -2), (np.array([1]), -3)


@scores.mistake
def scores_divided_by_norm(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """This is a distance: it is divided by ‖θ‖. Scores and slacks are not, and change when θ is scaled."""
    return scores(X, y, theta, theta0) / np.linalg.norm(theta)


@question(inputs=labelled_points, examples=EXAMPLES, uses=[scores])
def slack(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return np.maximum(0, 1 - scores(X, y, theta, theta0))


@slack.alternative
def by_cases(X: Matrix, y: Vector, theta: Vector, theta0: float) -> list[float]:
    return [0 if s >= 1 else 1 - s for s in point_by_point(X, y, theta, theta0)]


@slack.alternative
def by_clipping(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Matrix:
    return np.clip(1 - as_a_column(X, y, theta, theta0), 0, None)


xi = slack.by_hand(on=FIVE, decimals=2, by_entry=True)
my_xi = slack.by_hand(own="my_numbers", decimals=2, by_entry=True)


@slack.mistake
def stopped_at_the_boundary(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """A misclassified point is charged only as far as the boundary. From there it still has to reach the edge of
    the margin."""
    s = scores(X, y, theta, theta0)
    return np.where(s < 0, -s, np.maximum(0, 1 - s))


@slack.mistake
def inside_is_free(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """Only misclassified points get slack here. A point on its own side also owes something, if it is inside the
    margin."""
    s = scores(X, y, theta, theta0)
    return np.where(s < 0, 1 - s, 0)


slack.mistake_table(
    not_clipped=(lambda scores: 1 - scores,
        "Points beyond the margin get negative slack. What is the least that a point can owe?"),
    absolute_value=(lambda scores: abs(1 - scores),
        "An absolute value charges a point for being safely far away. Only falling short should cost."),
    from_the_boundary=(lambda scores: np.maximum(0, -scores),
        "Only misclassified points get slack here: you measure to the boundary. Which score must a point reach before "
        "it owes nothing?"),
    labels_ignored=(lambda X, y, theta, theta0: slack(X, abs(y), theta, theta0),
        "The negative points are treated as if they were positive. Where does the label enter the score?"),
    minus_theta0=(lambda X, y, theta, theta0: slack(X, y, theta, -theta0),
        "θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."),
    theta0_dropped=(lambda X, y, theta: slack(X, y, theta, 0),
        "θ₀ is never used, so your line always passes through the origin. Here X has no column of ones."),
    theta0_outside=(lambda X, y, theta, theta0: np.maximum(0, 1 - scores_theta0_outside(X, y, theta, theta0)),
        "The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."),
    divided_by_norm=(lambda X, y, theta, theta0: np.maximum(0, 1 - scores_divided_by_norm(X, y, theta, theta0)),
        "The scores were divided by ‖θ‖ first, which makes them distances. The margin's edge is at score 1, not at "
        "distance 1."),
    as_a_distance=(lambda slack, theta: slack / np.linalg.norm(theta),
        "These are the lengths of the arrows: slack divided by ‖θ‖. Slack is counted in units of score."),
    squared=(lambda slack: slack**2,
        "The shortfalls are squared. Some SVMs charge for the square, but slack is the shortfall itself."),
    stopped_at_scores=(lambda scores: scores,
        "These are the scores. One step is left: how far does each fall short of the margin?"),
    surplus=(lambda scores: np.maximum(0, scores - 1),
        "Safe points get slack and offenders get none. Check the order of the subtraction."),
    capped_at_one=(lambda scores: np.clip(1 - scores, 0, 1),
        "Your slack stops at 1. A point keeps owing more the further it lies on the wrong side."),
    score_unsigned=(lambda X, y, theta, theta0: np.maximum(0, 1 - unsigned(X, y, theta, theta0)),
        "A negative score has lost its sign, so a point far on the wrong side looks safe. Subtracting a negative score "
        "makes the shortfall larger."),
    minimum=(lambda scores: np.minimum(0, 1 - scores),
        "Your slacks are never positive: the clipping keeps the wrong side of zero."),
    total=(lambda slack: slack.sum(), "This is the total slack. The question asks what each point owes."),
)  # fmt: skip

slack.bug_table(
    np_max=(lambda scores: np.max(0, 1 - scores),
        "`np.max` finds the largest entry of one array, and takes its second argument for an axis. Look for the NumPy "
        "function that compares two things entry by entry."),
    largest_only=(lambda scores: np.max(1 - scores),
        "One number came back: the largest. `np.max` reduces an array; you need a comparison entry by entry."),
)  # fmt: skip


@by_hand(by_entry=True)
def places() -> list[str]:
    return ["misclassified", "safe", "boundary", "inside"]


places.mistake_table(
    read_as_score=(["safe", "boundary", "safe", "inside"],
        "You read the slacks as if they were scores. A large slack is bad news: first find each point's score."),
    zero_is_the_boundary=(["misclassified", "boundary", "safe", "inside"],
        "The boundary is where the score is 0, not where the slack is 0. Find the score behind each slack."),
    zero_on_the_boundary_one_inside=(["misclassified", "boundary", "inside", "inside"],
        "The boundary is where the score is 0, not where the slack is 0. Find the score behind each slack."),
    one_is_inside=(["misclassified", "safe", "inside", "inside"],
        "Look again at the slack of exactly 1. What is that point's score?"),
    any_slack_is_an_error=(["misclassified", "safe", "misclassified", "misclassified"],
        "Owing something is not the same as being misclassified. Which slacks come from a positive score?"),
    one_is_an_error=(["misclassified", "safe", "misclassified", "inside"],
        "Look again at the slack of exactly 1. What is that point's score?"),
    inside_and_boundary_swapped=(["misclassified", "safe", "inside", "boundary"],
        "Your last two names are swapped. Work out the score for the slacks 1 and 0.3."),
)  # fmt: skip


@choice
def total_slack() -> str:
    return "b"


total_slack.mistake_table(
    lower_bound=("a",
        "Could many points inside the margin, or one point far on the wrong side, run up this total on their own?"),
    counts_violations=("c", "A point just inside the margin owes very little. How many of those fit into this total?"),
    no_link=("d", "There is a link. What is the least that a misclassified point adds to the total?"),
)  # fmt: skip


@by_hand()
def upset() -> list[list[float]]:
    return [[1.75, -1], [1.9, -1], [2.5, 1]]


def as_data(pairs: Matrix) -> tuple[Matrix, Vector]:
    return pairs[:, :1], pairs[:, 1]


@upset.requires_secretly
def labelled(pairs: Matrix) -> bool:
    """Each pair is a position and then a label, and a label is +1 or −1."""
    return bool(np.all(abs(pairs[:, 1]) == 1))


@upset.requires_secretly
def p_is_perfect(pairs: Matrix) -> bool:
    """Under P, one of your scores is not above 0. Where is P's boundary, and which side is positive?"""
    return bool(np.all(scores(*as_data(pairs), *P) > 0))


@upset.requires_secretly
def q_errs(pairs: Matrix) -> bool:
    """Under Q, none of your scores is below 0. Where do the two classifiers disagree?"""
    return bool(np.any(scores(*as_data(pairs), *Q) < 0))


@upset.requires_secretly
def q_owes_less(pairs: Matrix) -> bool:
    """Q's total slack is not smaller than P's. Which points owe less under Q than under P, and by how much?"""
    # A tie must not be won by rounding.
    return bool(slack(*as_data(pairs), *Q).sum() < slack(*as_data(pairs), *P).sum() - 1e-12)
