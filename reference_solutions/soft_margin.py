"""The soft margin: one bill for a narrow margin and for slack."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import AnyQuestion, Cases, Matrix, Rng, Vector, by_hand, choice, question

FIVE = np.array([[3, 3], [2, 2], [1, 1.5], [1, 2], [2, 3]]), np.array([1, 1, -1, 1, -1]), np.array([1, 1]), -3
P, Q = np.array([4, 2]), np.array([2, 1])
EXTRA_SLACK = 4 - 1  # what Q owes, less what P owes

LINES = [
    (np.array([[4.0, 1], [1, 1], [3, 2]]), np.array([1.0, -1, -1]), np.array([2.0, -1]), -1.25),
    (np.array([[1.0, 0, 2], [0, 1, 1]]), np.array([-1.0, 1]), np.array([1.0, 2, 2]), -0.5),
]
PAIR = np.array([[1.0, 0], [-1, 0]]), np.array([1.0, -1]), np.array([[0.5, 0], [1, 0], [2, 0]]), np.zeros(3)


def lines(rng: Rng) -> Cases:
    for n, d in [(8, 2), (5, 3), (4, 4), (12, 1), (1, 2), (20, 5)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        yield rng.normal(size=(n, d)), y, rng.normal(size=d), rng.uniform(0.3, 1.5) * rng.choice([-1, 1])
    # Every place at once, in exact numbers: inside, beyond the edge, on it, on the boundary, misclassified.
    edge = rng.integers(2, 9)
    X = edge + np.array([[0.25], [2], [0.5], [0], [-1.5], [-2], [0.75]])
    yield X, np.array([1.0, 1, 1, -1, 1, -1, -1]), np.array([2.0]), -2.0 * edge
    # Nothing is owed.
    yield edge + np.array([[1.0], [-2]]), np.array([1.0, -1]), np.array([3.0]), -3.0 * edge


def priced_lines(rng: Rng) -> Cases:
    for line, C in zip(lines(rng), [0.1, 10.0, 2.5, 1.0, 4.0, 0.5, 3.0, 100.0], strict=True):
        yield *line, C


def rival_lines(rng: Rng) -> Cases:
    for n, d, k in [(8, 2, 2), (5, 3, 6), (3, 3, 3), (1, 2, 1)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        yield rng.normal(size=(n, d)), y, rng.normal(size=(k, d)), rng.normal(size=k), rng.uniform(0.3, 3)
    # One boundary at five scales, in exact numbers. The winner changes with C, and two tie at C = 0.75.
    centre = float(rng.integers(2, 9))
    X, y = centre + np.array([[-2], [-0.5], [0.5], [2]]), np.array([-1.0, -1, 1, 1])
    for C in (0.25, 0.75, 1.25, 4.0):
        scales = rng.permutation([0.25, 0.5, 1, 2, 4])
        yield X, y, scales[:, None], -centre * scales, C
    # The best line comes between two worse ones. The last beats the first, and then it does not.
    for scales in np.array([[4.0, 1, 2], [2, 1, 4]]):
        yield X, y, scales[:, None], -centre * scales, 0.75
    # The best line comes first.
    scales = np.array([1.0, 4, 2])
    yield X, y, scales[:, None], -centre * scales, 0.75
    # The lines differ only in θ₀, the last is best, and every bill is large.
    X = centre + np.array([[-1], [1]])
    yield X, y[1:3], np.full((3, 1), 60.0), -60 * (centre + np.array([3, -2, 0])), 2.0


def slacks(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return np.maximum(0, 1 - y * (X @ theta + theta0))


@question(inputs=lines, examples=LINES)
def total_slack(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    return slacks(X, y, theta, theta0).sum()


@total_slack.alternative
def point_by_point(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    return sum(max(0, 1 - label * (np.dot(theta, x) + theta0)) for x, label in zip(X, y, strict=True))


@total_slack.alternative
def as_a_column(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    return np.clip(1 - np.diag(y) @ (X @ theta[:, None] + theta0), 0, None).sum(axis=0)


@question(inputs=priced_lines, examples=[(*line, 3.0) for line in LINES], uses=[total_slack])
def objective(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    return theta @ theta / 2 + C * total_slack(X, y, theta, theta0)


@objective.alternative
def with_loops(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    return sum(entry**2 for entry in theta) / 2 + C * point_by_point(X, y, theta, theta0)


@objective.alternative
def with_the_norm(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> Vector:
    return 0.5 * np.linalg.norm(theta) ** 2 + C * as_a_column(X, y, theta, theta0)


# The prices come as an array, so the objective and each of its mistakes give both costs at once.
@by_hand(decimals=2, on=(*FIVE, np.array([1, 10])))
def costs(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    return objective(X, y, theta, theta0, C)


@by_hand(decimals=2, own="my_numbers")
def my_cost(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    return objective(X, y, theta, theta0, C)


Total = Callable[[Matrix, Vector, Vector, float], float]


def carried_into(*questions: AnyQuestion) -> Callable[[Total], Total]:
    """A wrong total slack is also a mistake, with the same hint, in `questions` that ask for the objective."""

    def register(wrong_total: Total) -> Total:
        def wrong_bill(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
            return theta @ theta / 2 + C * wrong_total(X, y, theta, theta0)

        wrong_bill.__name__, wrong_bill.__doc__ = wrong_total.__name__, wrong_total.__doc__
        for asked in questions:
            asked.mistake(wrong_bill)
        return wrong_total

    return register


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def mean(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """The slacks are averaged. Every point pays for its own slack in full, so nothing is divided by n."""
    return slacks(X, y, theta, theta0).mean()


@total_slack.mistake
@carried_into(objective, my_cost)
def not_clipped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Points beyond the margin get negative slack, which cancels what others owe. What is the least that a
    point can owe?"""
    return np.sum(1 - y * (X @ theta + theta0))


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def absolute_value(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """An absolute value charges a point for being safely far away. Only falling short should cost."""
    return abs(1 - y * (X @ theta + theta0)).sum()


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def from_the_boundary(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """You measure slack to the boundary. Which score must a point reach before it owes nothing?"""
    return np.maximum(0, -y * (X @ theta + theta0)).sum()


@total_slack.mistake
@carried_into(objective, my_cost)
def labels_ignored(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """The negative points are treated as if they were positive. Where does the label enter the score?"""
    return total_slack(X, abs(y), theta, theta0)


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def minus_theta0(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."""
    return total_slack(X, y, theta, -theta0)


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def theta0_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """θ₀ is missing from the scores. It stays out of ‖θ‖², but it still decides where each point lies."""
    return total_slack(X, y, theta, 0)


@total_slack.mistake
@carried_into(objective, costs, my_cost)
def slack_squared(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """The slacks are squared. Some SVMs charge for the square, but this one charges for the slack itself."""
    return np.sum(slacks(X, y, theta, theta0) ** 2)


@total_slack.mistake
@carried_into(objective, my_cost)
def errors_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Only misclassified points are charged. Any point whose score is below 1 owes something."""
    xi = slacks(X, y, theta, theta0)
    return xi[xi > 1].sum()


# On the five points, these mistakes give the same total in pairs.
@carried_into(costs)
def not_clipped_or_labels_ignored(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Your total slack is too small. Check that each score includes its label, and that no slack is negative."""
    return not_clipped(X, y, theta, theta0)


@carried_into(costs)
def errors_only_or_counted(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Your total slack is too small. Charge every point whose score is below 1, misclassified or not, and add
    up what they owe, not how many they are."""
    return errors_only(X, y, theta, theta0)


@total_slack.mistake
def theta0_outside(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."""
    return np.maximum(0, 1 - y * (X @ theta) - theta0).sum()


@total_slack.mistake
@carried_into(objective)
def brackets_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """θ₀ is added outside the score, so neither the label nor the minus reaches it. Check your brackets."""
    return np.maximum(0, 1 - y * (X @ theta) + theta0).sum()


@total_slack.mistake
@carried_into(objective)
def largest_shortfall(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Only the worst point is charged. `np.max(a, 0)` finds the largest entry along axis 0. Look for the NumPy
    function that compares each entry with 0."""
    return np.max(1 - y * (X @ theta + theta0))


@total_slack.mistake
def first_point_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Only the first point is charged. Is your `return` inside the loop?"""
    return slacks(X, y, theta, theta0)[0]


@total_slack.mistake
def last_point_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Only the last point is charged. In a loop, add each slack to the total so far."""
    return slacks(X, y, theta, theta0)[-1]


@total_slack.mistake
@carried_into(objective, my_cost)
def counted(X: Matrix, y: Vector, theta: Vector, theta0: float) -> int:
    """This counts the points that owe something. Add up how much they owe."""
    return int(np.count_nonzero(slacks(X, y, theta, theta0)))


@total_slack.mistake
def not_summed(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """These are the separate slacks. The question asks for their total."""
    return slacks(X, y, theta, theta0)


@total_slack.mistake
def clipped_after_summing(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """You add first and clip afterwards, so safe points pay off the debts of others. Clip each point first."""
    return max(0, not_clipped(X, y, theta, theta0))


@total_slack.mistake
def np_max(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """`np.max` finds the largest entry of one array, and takes its second argument for an axis. Look for
    the NumPy function that compares two things entry by entry."""
    return np.max(0, 1 - y * (X @ theta + theta0)).sum()


@total_slack.mistake
def column_times_row(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """A column of shape (n, 1) times a vector of shape (n,) broadcasts to n × n. Keep both the same shape."""
    return np.maximum(0, 1 - y * (X @ theta[:, None] + theta0)).sum()


@objective.mistake
@my_cost.mistake
@costs.mistake
def c_on_the_norm(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """C multiplies the wrong term. What is it the price of?"""
    return C * (theta @ theta) / 2 + total_slack(X, y, theta, theta0)


@objective.mistake
@my_cost.mistake
@costs.mistake
def c_on_both(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """C multiplies the whole bill, so it could never change which line wins. It is the price of one term only."""
    return C * objective(X, y, theta, theta0, 1)


@objective.mistake
@my_cost.mistake
@costs.mistake
def c_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """C is never used, so slack always costs 1 a unit."""
    return objective(X, y, theta, theta0, C**0)


@objective.mistake
@my_cost.mistake
@costs.mistake
def theta0_in_the_norm(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """θ₀ is counted in ‖θ‖². It moves the street without narrowing it, so there is no charge for it."""
    return objective(X, y, theta, theta0, C) + theta0**2 / 2


@objective.mistake
@my_cost.mistake
@costs.mistake
def norm_not_squared(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The first term uses the length of θ. Look again at its exponent."""
    return math.hypot(*theta) / 2 + C * total_slack(X, y, theta, theta0)


@objective.mistake
@my_cost.mistake
@costs.mistake
def no_half(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The charge for the margin is twice what it should be. Check the factor in front of ‖θ‖², and that each
    entry of θ is squared before they are added."""
    return theta @ theta + C * total_slack(X, y, theta, theta0)


@objective.mistake
@my_cost.mistake
@costs.mistake
def half_on_both(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The ½ reaches the slack as well. It belongs to the first term only."""
    return objective(X, y, theta, theta0, C / 2)


@objective.mistake
@my_cost.mistake
@costs.mistake
def slack_charge_only(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """This is the charge for slack alone. The bill also has a charge for a narrow margin."""
    return C * total_slack(X, y, theta, theta0)


@objective.mistake
@my_cost.mistake
@costs.mistake
def slack_subtracted(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """Slack lowers your bill, so a line would be rewarded for its errors. Check the sign between the terms."""
    return objective(X, y, theta, theta0, -C)


@objective.mistake
@my_cost.mistake
def sum_squared(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The entries of θ are added and then squared. In ‖θ‖², each entry is squared first."""
    return theta.sum() ** 2 / 2 + C * total_slack(X, y, theta, theta0)


@objective.mistake
def squares_not_summed(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> Vector:
    """`theta ** 2` is still a vector. ‖θ‖² is one number: add the squares up."""
    return theta**2 / 2 + C * total_slack(X, y, theta, theta0)


@objective.mistake
def first_entry_dropped(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The first entry of `theta` is left out of the norm. Here θ₀ is kept apart, so every entry counts."""
    return objective(X, y, theta, theta0, C) - theta[0] ** 2 / 2


@by_hand()
def winners() -> list[str]:
    return ["P" if P @ P / 2 < Q @ Q / 2 + C * EXTRA_SLACK else "Q" for C in (1, 2, 4)]


@winners.mistake
def larger_bill() -> list[str]:
    """Each time you chose the line with the larger objective. It is a cost."""
    return ["P", "P", "Q"]


@winners.mistake
def always_least_slack() -> list[str]:
    """P owes less slack, but it pays more for its margin. Add up both terms at each price, and check that
    the norm is squared."""
    return ["P", "P", "P"]


@winners.mistake
def always_widest() -> list[str]:
    """Q has the wider margin, but its slack grows dearer with C. Check that C multiplies the slack,
    that the slack is a total and not a mean, and that your first term has its ½ and leaves out θ₀."""
    return ["Q", "Q", "Q"]


@winners.mistake
def flips_too_soon() -> list[str]:
    """The choice does flip as C rises, but not so soon. Write out both bills in full at the middle price."""
    return ["Q", "P", "P"]


@winners.mistake
def flips_backwards() -> list[str]:
    """As slack gets dearer, your choice moves to the line that owes more of it. Write out both bills at each price."""
    return ["P", "Q", "Q"]


@by_hand(decimals=2)
def break_even() -> float:
    return (P @ P - Q @ Q) / 2 / EXTRA_SLACK


@break_even.mistake
def break_even_no_half() -> float:
    """Both charges for the margin are twice what they should be. Check the factor in front of ‖θ‖²."""
    return 2 * break_even()


@break_even.mistake
def break_even_c_on_the_norm() -> float:
    """The fraction is upside down, as it would be if C multiplied ½‖θ‖². What is C the price of?"""
    return 1 / break_even()


@break_even.mistake
def break_even_norm_not_squared() -> float:
    """The first term uses the length of θ. Look again at its exponent."""
    return (math.hypot(*P) - math.hypot(*Q)) / 2 / EXTRA_SLACK


@break_even.mistake
def break_even_theta0_in_the_norm() -> float:
    """θ₀ is counted in ‖θ‖². It moves the street without narrowing it, so there is no charge for it."""
    return break_even() + (5**2 - 2**2) / 2 / EXTRA_SLACK


@break_even.mistake
def break_even_mean() -> float:
    """The slacks are averaged. Every point pays for its own slack in full, so nothing is divided by n."""
    return 20 * break_even()


@break_even.mistake
def one_line_owes_nothing() -> float:
    """Unlike in the worked example, both lines owe slack. C appears on both sides of your equation."""
    return (P @ P - Q @ Q) / 2 / 4


@break_even.mistake
def slacks_added() -> float:
    """The two total slacks are added. Check the sign when you bring both terms in C to one side."""
    return (P @ P - Q @ Q) / 2 / (4 + 1)


def bills(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> Vector:
    return np.array([objective(X, y, theta, theta0, C) for theta, theta0 in zip(thetas, theta0s, strict=True)])


@question(inputs=rival_lines, examples=[(*PAIR, C) for C in (2.0, 0.25, 0.375)], uses=[objective])
def best_line(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    return int(np.argmin(bills(X, y, thetas, theta0s, C)))


@best_line.alternative
def one_at_a_time(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    return min(range(len(thetas)), key=lambda j: with_the_norm(X, y, thetas[j], float(theta0s[j]), C)[0])


@best_line.alternative
def all_at_once(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    owed = np.maximum(0, 1 - y[:, None] * (X @ thetas.T + theta0s)).sum(axis=0)
    return ((thetas**2).sum(axis=1) / 2 + C * owed).argmin()


@best_line.mistake
def largest(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You chose the line with the largest objective. It is a cost."""
    return int(np.argmax(bills(X, y, thetas, theta0s, C)))


@best_line.mistake
def value_not_index(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> float:
    """This is the smallest objective. The question asks which line has it."""
    return bills(X, y, thetas, theta0s, C).min()


@best_line.mistake
def counted_from_one(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """The right line, but counted from 1. The first line has index 0."""
    return best_line(X, y, thetas, theta0s, C) + 1


@best_line.mistake
def last_in_a_tie(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """In a tie you return the later line. A line should take the lead only if it is strictly cheaper."""
    return len(thetas) - 1 - best_line(X, y, thetas[::-1], theta0s[::-1], C)


@best_line.mistake
def best_line_c_dropped(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """C is never used, so slack always costs 1 a unit."""
    return best_line(X, y, thetas, theta0s, 1)


@best_line.mistake
def least_slack(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You chose the line with the least slack, whatever its margin. Compare the whole objective."""
    return min(range(len(thetas)), key=lambda j: total_slack(X, y, thetas[j], float(theta0s[j])))


@best_line.mistake
def widest(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You chose the line with the widest margin, whatever its slack. Compare the whole objective."""
    return best_line(X, y, thetas, theta0s, 0)


@best_line.mistake
def always_the_last(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """The last line always wins. In a loop, keep both the best index and the best objective so far, and
    return that index."""
    return len(thetas) - 1


@best_line.mistake
def always_the_first(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """The first line always wins. In a loop, the best objective so far must not start at 0, which no bill can
    beat, and `return` belongs after the loop. With `np.argmin`, pass one objective for each line."""
    return 0


@best_line.mistake
def best_not_updated(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You return the last line that beats the first. When a line takes the lead, keep its objective as well as
    its index."""
    owed = bills(X, y, thetas, theta0s, C)
    return int(np.flatnonzero(owed < owed[0]).max(initial=0))


@choice
def higher_price() -> str:
    return "d"


@higher_price.mistake
def read_as_a_budget() -> str:
    """C is a price for slack, not an allowance of it. When something gets dearer, do you buy more or less?"""
    return "a"


@higher_price.mistake
def both_better() -> str:
    """A line with a wider margin and less slack would have won at the old price too. Something must be given up."""
    return "b"


@higher_price.mistake
def both_worse() -> str:
    """Such a line pays more on both terms, so the old line would beat it at any price. What does it gain?"""
    return "c"


@choice
def choosing_price() -> str:
    return "b"


@choosing_price.mistake
def smallest_objective() -> str:
    """J compares lines at one price. Across prices, the smallest C always gives the smallest bill, whatever
    the data."""
    return "a"


@choosing_price.mistake
def closest_fit() -> str:
    """That always favours the largest C, even when it bends the line round one stray point. What would show
    that it has overfitted?"""
    return "c"


@choosing_price.mistake
def widest_margin() -> str:
    """That always favours the smallest C, even when the line all but ignores the data. What would show that
    it has underfitted?"""
    return "d"
