"""The soft margin: one bill for a narrow margin and for slack."""

import math
from collections.abc import Callable

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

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
    # A point that is only just inside owes a little, and owes it again when it is repeated.
    yield np.round(edge + np.array([[0.9999], [-1.0001], [0.9999]]), 4), np.array([1.0, -1, 1]), np.ones(1), -1.0 * edge
    # Slack has no upper limit.
    yield rng.integers(1000, 9000, size=(2, 1)).astype(float), np.array([-1.0, 1]), np.array([0.5]), 1.0 * edge


def priced_lines(rng: Rng) -> Cases:
    for line, C in zip(lines(rng), [0.1, 10.0, 2.5, 1.0, 4.0, 0.5, 3.0, 100.0, 5000.0, 0.0005], strict=True):
        yield *line, C


def rival_lines(rng: Rng) -> Cases:
    for n, d, k in [(8, 2, 2), (5, 3, 6), (3, 3, 3), (1, 2, 1)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        yield rng.normal(size=(n, d)), y, rng.normal(size=(k, d)), rng.normal(size=k), rng.uniform(0.3, 3)
    # One boundary at five scales, in exact numbers. The winner changes with C, and two tie at C = 1,
    # where a bill divided by C is still exact.
    centre = float(rng.integers(2, 9))
    X, y = centre + np.array([[-2], [-0.5], [0.5], [2]]), np.array([-1.0, -1, 1, 1])
    for C in (0.25, 1.0, 1.25, 4.0):
        scales = rng.permutation([0.25, 0.5, 1.5, 2, 4])
        yield X, y, scales[:, None], -centre * scales, C
    # The best line comes between two worse ones. The last beats the first, and then it does not.
    for scales in np.array([[4.0, 1, 2], [2, 1, 4]]):
        yield X, y, scales[:, None], -centre * scales, 0.75
    # The best line comes first.
    scales = np.array([1.0, 4, 2])
    yield X, y, scales[:, None], -centre * scales, 0.75
    # The wider line comes first in a tie, and then second.
    for scales in np.array([[0.5, 1.5], [1.5, 0.5]]):
        yield X, y, scales[:, None], -centre * scales, 1.0
    # The later line wins by less than 1e-6, but the bills are so small that `np.isclose` sees no tie.
    scales = np.array([0.5, 1.5])
    yield 16 * X, y, scales[:, None] / 16, -centre * scales, 1.0001 / 256
    # One point far on the wrong side decides, as long as its slack is charged in full.
    scales = np.array([1, 0.5])
    yield centre + np.array([[-1], [1], [-900]]), y[1:], scales[:, None], -centre * scales, 2.0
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
costs = objective.by_hand(decimals=2, on=(*FIVE, np.array([1, 10])), by_entry=True)
my_cost = objective.by_hand(decimals=2, own="my_numbers")


@total_slack.mistake
def not_clipped(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Points beyond the margin get negative slack, which cancels what others owe. What is the least that a
    point can owe?"""
    return np.sum(1 - y * (X @ theta + theta0))


@total_slack.mistake
def errors_only(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """Only misclassified points are charged. Any point whose score is below 1 owes something."""
    xi = slacks(X, y, theta, theta0)
    return xi[xi > 1].sum()


# On the five points, these mistakes give the same total in pairs.
@costs.mistake
def not_clipped_or_labels_ignored(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """Your total slack is too small. Check that each score includes its label, and that no slack is negative."""
    return theta @ theta / 2 + C * not_clipped(X, y, theta, theta0)


@costs.mistake
def errors_only_or_counted(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """Your total slack is too small. Charge every point whose score is below 1, misclassified or not, and add
    up what they owe, not how many they are."""
    return theta @ theta / 2 + C * errors_only(X, y, theta, theta0)


total_slack.mistake_table(
    mean=(lambda X, y, theta, theta0: slacks(X, y, theta, theta0).mean(),
        "The slacks are averaged. Every point pays for its own slack in full, so nothing is divided by n."),
    absolute_value=(lambda X, y, theta, theta0: abs(1 - y * (X @ theta + theta0)).sum(),
        "An absolute value charges a point for being safely far away. Only falling short should cost."),
    from_the_boundary=(lambda X, y, theta, theta0: np.maximum(0, -y * (X @ theta + theta0)).sum(),
        "You measure slack to the boundary. Which score must a point reach before it owes nothing?"),
    labels_ignored=(lambda X, y, theta, theta0: total_slack(X, abs(y), theta, theta0),
        "The negative points are treated as if they were positive. Where does the label enter the score?"),
    minus_theta0=(lambda X, y, theta, theta0: total_slack(X, y, theta, -theta0),
        "θ₀ enters with the wrong sign. It already carries its own sign: look again at the line's equation."),
    theta0_dropped=(lambda X, y, theta: total_slack(X, y, theta, 0),
        "θ₀ is missing from the scores. It stays out of ‖θ‖², but it still decides where each point lies."),
    slack_squared=(lambda X, y, theta, theta0: np.sum(slacks(X, y, theta, theta0) ** 2),
        "The slacks are squared. Some SVMs charge for the square, but this one charges for the slack itself."),
    theta0_outside=(lambda X, y, theta, theta0: np.maximum(0, 1 - y * (X @ theta) - theta0).sum(),
        "The label does not reach θ₀, which goes wrong for negative points only. Check your brackets."),
    brackets_dropped=(lambda X, y, theta, theta0: np.maximum(0, 1 - y * (X @ theta) + theta0).sum(),
        "θ₀ is added outside the score, so neither the label nor the minus reaches it. Check your brackets."),
    counted=(lambda X, y, theta, theta0: int(np.count_nonzero(slacks(X, y, theta, theta0))),
        "This counts the points that owe something. Add up how much they owe."),
    not_summed=(lambda X, y, theta, theta0: slacks(X, y, theta, theta0),
        "These are the separate slacks. The question asks for their total."),
)  # fmt: skip

total_slack.bug_table(
    clipped_after_summing=(lambda X, y, theta, theta0: max(0, not_clipped(X, y, theta, theta0)),
        "You add first and clip afterwards, so safe points pay off the debts of others. Clip each point first."),
    largest_shortfall=(lambda X, y, theta, theta0: np.max(1 - y * (X @ theta + theta0)),
        "Only the worst point is charged. `np.max(a, 0)` finds the largest entry along axis 0. Look for the NumPy "
        "function that compares each entry with 0."),
    first_point_only=(lambda X, y, theta, theta0: slacks(X, y, theta, theta0)[0],
        "Only the first point is charged. Is your `return` inside the loop?"),
    last_point_only=(lambda X, y, theta, theta0: slacks(X, y, theta, theta0)[-1],
        "Only the last point is charged. In a loop, add each slack to the total so far."),
    np_max=(lambda X, y, theta, theta0: np.max(0, 1 - y * (X @ theta + theta0)).sum(),
        "`np.max` finds the largest entry of one array, and takes its second argument for an axis. Look for the NumPy "
        "function that compares two things entry by entry."),
    column_times_row=(lambda X, y, theta, theta0: np.maximum(0, 1 - y * (X @ theta[:, None] + theta0)).sum(),
        "A column of shape (n, 1) times a vector of shape (n,) broadcasts to n × n. Keep both the same shape."),
)  # fmt: skip


@objective.bug
@my_cost.mistake
def sum_squared(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> float:
    """The entries of θ are added and then squared. In ‖θ‖², each entry is squared first."""
    return theta.sum() ** 2 / 2 + C * total_slack(X, y, theta, theta0)


objective.mistake_table(
    c_on_the_norm=(lambda total_slack, theta, C: C * (theta @ theta) / 2 + total_slack,
        "C multiplies the wrong term. What is it the price of?"),
    c_on_both=(lambda X, y, theta, theta0, C: C * objective(X, y, theta, theta0, 1),
        "C multiplies the whole bill, so it could never change which line wins. It is the price of one term only."),
    c_dropped=(lambda X, y, theta, theta0, C: objective(X, y, theta, theta0, C**0),
        "C is never used, so slack always costs 1 a unit."),
    theta0_in_the_norm=(lambda objective, theta0: objective + theta0**2 / 2,
        "θ₀ is counted in ‖θ‖². It moves the street without narrowing it, so there is no charge for it."),
    norm_not_squared=(lambda total_slack, theta, C: math.hypot(*theta) / 2 + C * total_slack,
        "The first term uses the length of θ. Look again at its exponent."),
    no_half=(lambda total_slack, theta, C: theta @ theta + C * total_slack,
        "The charge for the margin is twice what it should be. Check the factor in front of ‖θ‖², and that each entry "
        "of θ is squared before they are added."),
    half_on_both=(lambda X, y, theta, theta0, C: objective(X, y, theta, theta0, C / 2),
        "The ½ reaches the slack as well. It belongs to the first term only."),
    slack_charge_only=(lambda total_slack, C: C * total_slack,
        "This is the charge for slack alone. The bill also has a charge for a narrow margin."),
    slack_subtracted=(lambda X, y, theta, theta0, C: objective(X, y, theta, theta0, -C),
        "Slack lowers your bill, so a line would be rewarded for its errors. Check the sign between the terms."),
)  # fmt: skip

objective.bug_table(
    squares_not_summed=(lambda total_slack, theta, C: theta**2 / 2 + C * total_slack,
        "`theta ** 2` is still a vector. ‖θ‖² is one number: add the squares up."),
    first_entry_dropped=(lambda objective, theta: objective - theta[0] ** 2 / 2,
        "The first entry of `theta` is left out of the norm. Here θ₀ is kept apart, so every entry counts."),
)  # fmt: skip


@by_hand(by_entry=True)
def winners() -> list[str]:
    return ["P" if P @ P / 2 < Q @ Q / 2 + C * EXTRA_SLACK else "Q" for C in (1, 2, 4)]


winners.mistake_table(
    larger_bill=(["P", "P", "Q"], "Each time you chose the line with the larger objective. It is a cost."),
    always_least_slack=(["P", "P", "P"],
        "P owes less slack, but it pays more for its margin. Add up both terms at each price, and check that the norm "
        "is squared."),
    always_widest=(["Q", "Q", "Q"],
        "Q has the wider margin, but its slack grows dearer with C. Check that C multiplies the slack, that the slack "
        "is a total and not a mean, and that your first term has its ½ and leaves out θ₀."),
    flips_too_soon=(["Q", "P", "P"],
        "The choice does flip as C rises, but not so soon. Write out both bills in full at the middle price."),
    flips_backwards=(["P", "Q", "Q"],
        "As slack gets dearer, your choice moves to the line that owes more of it. Write out both bills at each "
        "price."),
)  # fmt: skip


@by_hand(decimals=2)
def break_even() -> float:
    return (P @ P - Q @ Q) / 2 / EXTRA_SLACK


break_even.mistake_table(
    no_half=(lambda break_even: 2 * break_even,
        "Both charges for the margin are twice what they should be. Check the factor in front of ‖θ‖²."),
    c_on_the_norm=(lambda break_even: 1 / break_even,
        "The fraction is upside down, as it would be if C multiplied ½‖θ‖². What is C the price of?"),
    norm_not_squared=(lambda: (math.hypot(*P) - math.hypot(*Q)) / 2 / EXTRA_SLACK,
        "The first term uses the length of θ. Look again at its exponent."),
    theta0_in_the_norm=(lambda break_even: break_even + (5**2 - 2**2) / 2 / EXTRA_SLACK,
        "θ₀ is counted in ‖θ‖². It moves the street without narrowing it, so there is no charge for it."),
    mean=(lambda break_even: 20 * break_even,
        "The slacks are averaged. Every point pays for its own slack in full, so nothing is divided by n."),
    one_line_owes_nothing=((P @ P - Q @ Q) / 2 / 4,
        "Unlike in the worked example, both lines owe slack. C appears on both sides of your equation."),
    slacks_added=((P @ P - Q @ Q) / 2 / (4 + 1),
        "The two total slacks are added. Check the sign when you bring both terms in C to one side."),
)  # fmt: skip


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


@best_line.alternative
def first_close_to_the_least(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    owed = bills(X, y, thetas, theta0s, C)
    return int(np.isclose(owed, owed.min()).argmax())


@best_line.alternative
def in_units_of_slack(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    owed = np.maximum(0, 1 - y[:, None] * (X @ thetas.T + theta0s)).sum(axis=0)
    return ((thetas**2).sum(axis=1) / (2 * C) + owed).argmin()


@best_line.mistake
def least_slack(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You chose the line with the least slack, whatever its margin. Compare the whole objective."""
    return min(range(len(thetas)), key=lambda j: total_slack(X, y, thetas[j], float(theta0s[j])))


best_line.mistake_table(
    largest=(lambda X, y, thetas, theta0s, C: int(np.argmax(bills(X, y, thetas, theta0s, C))),
        "You chose the line with the largest objective. It is a cost."),
    value_not_index=(lambda X, y, thetas, theta0s, C: bills(X, y, thetas, theta0s, C).min(),
        "This is the smallest objective. The question asks which line has it."),
    c_dropped=(lambda X, y, thetas, theta0s: best_line(X, y, thetas, theta0s, 1),
        "C is never used, so slack always costs 1 a unit."),
    widest=(lambda X, y, thetas, theta0s: best_line(X, y, thetas, theta0s, 0),
        "You chose the line with the widest margin, whatever its slack. Compare the whole objective."),
)  # fmt: skip

best_line.bug_table(
    counted_from_one=(lambda best_line: best_line + 1,
        "The right line, but counted from 1. The first line has index 0."),
    last_in_a_tie=(lambda X, y, thetas, theta0s, C: len(thetas) - 1 - best_line(X, y, thetas[::-1], theta0s[::-1], C),
        "In a tie you return the later line. A line should take the lead only if it is strictly cheaper."),
    always_the_last=(lambda thetas: len(thetas) - 1,
        "The last line always wins. In a loop, keep both the best index and the best objective so far, and return that "
        "index."),
    always_the_first=(0,
        "The first line always wins. In a loop, the best objective so far must not start at 0, which no bill can beat, "
        "and `return` belongs after the loop. With `np.argmin`, pass one objective for each line."),
)  # fmt: skip


@best_line.bug
def best_not_updated(X: Matrix, y: Vector, thetas: Matrix, theta0s: Vector, C: float) -> int:
    """You return the last line that beats the first. When a line takes the lead, keep its objective as well as
    its index."""
    owed = bills(X, y, thetas, theta0s, C)
    return int(np.flatnonzero(owed < owed[0]).max(initial=0))


@choice
def higher_price() -> str:
    return "d"


higher_price.mistake_table(
    read_as_a_budget=("a",
        "C is a price for slack, not an allowance of it. When something gets dearer, do you buy more or less?"),
    both_better=("b",
        "A line with a wider margin and less slack would have won at the old price too. Something must be given up."),
    both_worse=("c",
        "Such a line pays more on both terms, so the old line would beat it at any price. What does it gain?"),
)  # fmt: skip


@choice
def choosing_price() -> str:
    return "b"


choosing_price.mistake_table(
    smallest_objective=("a",
        "J compares lines at one price. Across prices, the smallest C always gives the smallest bill, whatever the "
        "data."),
    closest_fit=("c",
        "That always favours the largest C, even when it bends the line round one stray point. What would show that it "
        "has overfitted?"),
    widest_margin=("d",
        "That always favours the smallest C, even when the line all but ignores the data. What would show that it has "
        "underfitted?"),
)  # fmt: skip


Line = tuple[Vector, float]


def pulled_by(chosen: Vector, X: Matrix, y: Vector, theta: Vector, C: float) -> Line:
    return theta - C * y[chosen] @ X[chosen], -C * y[chosen].sum()


def slopes(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> Line:
    """The derivatives of J in θ and in θ₀."""
    return pulled_by(y * (X @ theta + theta0) < 1, X, y, theta, C)


def descend(X: Matrix, y: Vector, C: float, rates: Vector, derivatives: Callable[..., Line] = slopes) -> list[Line]:
    """Every line on the way, from the start."""
    path = [(np.zeros(X.shape[1]), 0.0)]
    for alpha in rates:
        theta, theta0 = path[-1]
        slope, slope0 = derivatives(X, y, theta, theta0, C)
        path.append((theta - alpha * slope, theta0 - alpha * slope0))
    return path


def runs(rng: Rng) -> Cases:
    """No score comes within 0.0005 of the corner at 1, so finite differences find the same slopes."""
    for n, d, steps in [(5, 2, 1), (1, 3, 3), (3, 3, 5), (7, 1, 8), (9, 2, 8), (6, 4, 6)]:
        while True:
            y = rng.permutation(np.resize([-1.0, 1], n)) * rng.choice([-1, 1])
            X, C = rng.normal(size=(n, d)) + 0.5 * y[:, None], rng.uniform(1.3, 2.5)
            rates = rng.uniform(0.05, 0.3, size=steps)
            if all(abs(y * (X @ theta + theta0) - 1).min() > 0.005 for theta, theta0 in descend(X, y, C, rates)):
                yield X, y, C, rates
                break
    # A steep first step raises J and leaves nothing owed, and the next barely moves. The descent must still go on.
    X = rng.integers(20, 60) * np.array([[1.0], [-1], [1]])
    yield X, np.array([1.0, -1, 1]), 2.0, np.array([0.25, 1e-9, 0.5])
    # The scores are just below 1 after one step, and just above it after two.
    yield np.array([[1.0], [-1]]), np.array([1.0, -1]), 1.0, np.array([0.4995, 0.002, rng.integers(100, 400) / 1000])


@question(
    inputs=runs,
    examples=[(*LINES[0][:2], 2.0, np.array(rates)) for rates in ([0.25], [0.25, 0.125], [0.25, 0.125, 0.1])],
    uses=[objective],
    tolerance=1e-4,
)
def train(X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    return descend(X, y, C, rates)[-1]


@train.alternative
def in_place(X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    theta, theta0 = np.zeros_like(X[0]), 0.0
    for alpha in rates:
        slope, slope0 = theta.copy(), 0.0
        for i in range(len(X)):
            if y[i] * (np.dot(theta, X[i]) + theta0) <= 1:
                slope -= C * y[i] * X[i]
                slope0 -= C * y[i]
        theta -= alpha * slope
        theta0 -= alpha * slope0
    return theta, theta0


@train.alternative
def by_finite_differences(X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    line = np.zeros(X.shape[1] + 1)
    for alpha in rates:
        here, *near = (objective(X, y, v[1:], v[0], C) for v in [line, *(line + 1e-6 * np.eye(len(line)))])
        line = line - alpha * (np.array(near) - here) / 1e-6
    return line[1:], line[0]


def pulled_below(limit: float, X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    """Descent in which a point pulls while its score is at most `limit`."""

    def wrong(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> Line:
        return pulled_by(y * (X @ theta + theta0) <= limit, X, y, theta, C)

    return descend(X, y, C, rates, wrong)[-1]


def misweighted(
    X: Matrix, y: Vector, C: float, rates: Vector, *, norm: int = 1, norm0: int = 0, pull0: int = 1
) -> Line:
    """Descent with other factors on θ and θ₀ in their own derivatives, and on the points' pull on θ₀."""

    def wrong(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> Line:
        slope, slope0 = slopes(X, y, theta, theta0, C)
        return slope + (norm - 1) * theta, norm0 * theta0 + pull0 * slope0

    return descend(X, y, C, rates, wrong)[-1]


train.mistake_table(
    every_point_pulls=(lambda X, y, C, rates: pulled_below(np.inf, X, y, C, rates),
        "Points beyond the margin still move your line. How does such a point's slack change when the line moves a "
        "little?"),
    errors_only=(lambda X, y, C, rates: pulled_below(0, X, y, C, rates),
        "A point stops moving your line as soon as it is classified correctly. At which score does its slack stop "
        "changing?"),
    norm_forgotten=(lambda X, y, C, rates: misweighted(X, y, C, rates, norm=0),
        "Only the slack moves your line. The first term of J has a derivative too."),
    no_half=(lambda X, y, C, rates: misweighted(X, y, C, rates, norm=2),
        "The first term of J pulls twice as hard as it should. Differentiate it with its ½."),
    theta0_in_the_norm=(lambda X, y, C, rates: misweighted(X, y, C, rates, norm0=1),
        "θ₀ is pulled towards 0, as θ is. Which terms of J hold θ₀?"),
    theta0_fixed=(lambda X, y, C, rates: misweighted(X, y, C, rates, pull0=0),
        "θ₀ never moves. The slacks depend on it too."),
    theta0_uphill=(lambda X, y, C, rates: misweighted(X, y, C, rates, pull0=-1),
        "θ₀ moves uphill. When a positive point owes something, which way should θ₀ go?"),
    slack_uphill=(lambda X, y, C, rates: train(X, y, -C, rates),
        "Your steps raise the slack. Check the sign in front of the score, and that you subtract the derivatives."),
    mean=(lambda X, y, C, rates: train(X, y, C / len(y), rates),
        "The slacks are averaged. Every point pays for its own slack in full, so nothing is divided by n."),
    c_dropped=(lambda X, y, rates: train(X, y, 1, rates), "C is never used, so slack always costs 1 a unit."),
    first_rate_only=(lambda X, y, C, rates: train(X, y, C, np.full_like(rates, rates[0])),
        "Every step uses the first learning rate. Each step has its own."),
    one_step=(lambda X, y, C, rates: train(X, y, C, rates[:1]),
        "Only the first step is taken. Is your `return` inside the loop?"),
)  # fmt: skip


@train.mistake
def stopped_early(X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    """You stop as soon as no point owes anything. J still has a slope there, and every rate gets its step."""
    path = descend(X, y, C, rates)
    return next((line for line in path if total_slack(X, y, *line) == 0), path[-1])


@train.mistake
def theta0_after_theta(X: Matrix, y: Vector, C: float, rates: Vector) -> Line:
    """The derivative in θ₀ is found after θ has moved. Find both at the same line, and then move."""
    theta, theta0 = np.zeros(X.shape[1]), 0.0
    for alpha in rates:
        theta = theta - alpha * slopes(X, y, theta, theta0, C)[0]
        theta0 = theta0 - alpha * slopes(X, y, theta, theta0, C)[1]
    return theta, theta0
