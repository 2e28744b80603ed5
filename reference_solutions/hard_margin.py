"""The hard margin: the widest street that keeps every point off the road."""

import math

import numpy as np

from mlbank.exercise import Case, Cases, Matrix, Rng, Vector, by_hand, choice, question

from .shared.margins import as_a_column, point_by_point, scores

FOUR = np.array([[2, 1], [0, 2], [1, 1], [1.5, 1.5]]), np.array([1, -1, -1, 1]), np.array([3, -4]), 2

POINTS, LABELS = np.array([[4.0, 1], [1, 3], [3, 2]]), np.array([1.0, -1, 1])
EXAMPLES = [
    (POINTS, LABELS, np.array([1.0, -2]), 2.0),
    (POINTS, LABELS, np.array([1.0, -2]), 1.5),
    (POINTS, LABELS, np.array([1.0, -2]), 3.0),
    (np.array([[1.0, 0, 2], [0, 1, 1]]), np.array([-1.0, 1]), np.array([1.0, 2, 2]), -0.5),
]


def scoring(rng: Rng, wanted: list[float], d: int, theta0: int) -> Case:
    """Points with exactly the wanted scores. The labels alternate, starting from +1."""
    y = np.resize([1.0, -1], len(wanted))
    theta = np.append(rng.integers(-2, 3, size=d - 1), 2.0)
    others = rng.integers(-4, 5, size=(len(y), d - 1))
    return np.column_stack([others, (y * wanted - theta0 - others @ theta[:-1]) / 2]), y, theta, float(theta0)


def streets(rng: Rng) -> Cases:
    cases: list[tuple[list[float], int, int]] = [
        ([3, 1, 1, 2], 2, -9),  # on the edges
        ([1.25, 1.5, 4], 3, 0),
        ([12], 2, 9),
        ([9, 10, 11, 12, 9], 1, 8),
        ([2, 4, 6, 2], 1, -10),
        ([4, 3, 1 - 2**-14, 5], 2, 7),  # one point just inside
        ([2, 3, 0], 3, -5),  # on the boundary
        ([2, 3, 1.5, -4], 4, 6),  # well clear of the street, but on the wrong side
        ([0.5, 2, 6], 1, -4),
        ([0.5, 0.25], 2, 3),
        ([-2, -3, -1.5], 2, -6),  # the right street, facing the wrong way
    ]
    for position in rng.permutation(len(cases)):
        yield scoring(rng, *cases[position])
    # The only offender takes each position in turn: first and last of all, and first and last of its class.
    for shift in range(4):
        yield scoring(rng, list(np.roll([0.75, 2, 3, 1.5], shift)), 2, 5)


def directions(rng: Rng) -> Cases:
    for d in (2, 3, 5, 8):
        yield (rng.uniform(0.2, 3, size=d) * np.resize([1, -1], d),)
    yield (-rng.uniform(0.1, 0.6, size=1),)
    yield (np.array([0, rng.uniform(3, 9)]),)
    # A wide street and a narrow one show a coarse floor or cap, but not a guard of 1e-8. A repeated entry counts too.
    for size in (rng.integers(450, 570) / 10_000, rng.integers(200, 900)):
        yield (size * np.array([1.0, -1, 1]),)


four_scores = scores.by_hand(on=FOUR, by_entry=True)


@four_scores.mistake
def minus_lost(X: Matrix, y: Vector, theta: Vector, theta0: float) -> Vector:
    """The second entry of θ is negative, and its minus sign got lost in θᵀx."""
    return scores(X, y, abs(theta), theta0)


scores.mistake_table(
    divided_by_norm=(lambda scores, theta: scores / np.linalg.norm(theta),
        "This is a distance: it is divided by ‖θ‖. Scores are not, and change when θ is scaled."),
)  # fmt: skip


@question(inputs=streets, examples=EXAMPLES, uses=[scores])
def is_feasible(X: Matrix, y: Vector, theta: Vector, theta0: float) -> bool:
    return bool(np.all(scores(X, y, theta, theta0) >= 1))


@is_feasible.alternative
def no_offender(X: Matrix, y: Vector, theta: Vector, theta0: float) -> bool:
    return not any(s < 1 for s in point_by_point(X, y, theta, theta0))


@is_feasible.alternative
def by_the_smallest(X: Matrix, y: Vector, theta: Vector, theta0: float) -> bool:
    return as_a_column(X, y, theta, theta0).min() >= 1 - 1e-9


is_feasible.mistake_table(
    at_least_zero=(lambda scores: all(scores >= 0),
        "A score of 0 or more is accepted, so points may stand on the road. Which score marks the margin's edge?"),
    above_zero=(lambda scores: all(scores > 0),
        "This asks only whether every prediction is right. The rule also keeps the points out of the margin."),
    edge_excluded=(lambda scores: all(scores > 1),
        "A point exactly on its edge is turned away, but the rule allows it. Check your comparison."),
    on_average=(lambda scores: scores.mean() >= 1,
        "The scores are pooled, so a safe point can cover for an offender. The rule applies to each point."),
    one_for_each_point=(lambda scores: scores >= 1,
        "This is one answer for each point. Combine them into one answer for the whole data set."),
    labels_ignored=(lambda X, theta, theta0: all(X @ theta + theta0 >= 1),
        "The labels play no part, so negative points are asked to be on the positive side. Test the scores."),
    either_side=(lambda X, theta, theta0: all(abs(X @ theta + theta0) >= 1),
        "A point passes if it is off the road on either side. It must also be on its own side: use its label."),
    theta0_mishandled=(lambda X, y, theta: is_feasible(X, y, theta, 0),
        "This is right only when θ₀ is 0. Check that θ₀ is added, with its own sign, before the label multiplies."),
    must_touch=(lambda scores: scores.min() == 1,
        "You ask for a point exactly on an edge. A street with room to spare is feasible too."),
)  # fmt: skip

is_feasible.bug_table(
    any_point=(lambda scores: any(scores >= 1),
        "One good point is enough to make your function say True. How many points must obey the rule?"),
    first_point_only=(lambda scores: scores[0] >= 1,
        "Only the first point is tested. In a loop, you cannot return True until you have seen them all."),
    last_point_only=(lambda scores: scores[-1] >= 1,
        "Only the last point counts. In a loop, a later point must not overwrite an earlier failure."),
    offenders_found=(lambda is_feasible: not is_feasible,
        "True and False are the wrong way round: your function says whether some point breaks the rule."),
    all_before_comparing=(lambda scores: all(scores) >= 1,
        "`all` is applied to the scores themselves, and only asks that none is 0. Compare first, inside the brackets."),
)  # fmt: skip


@question(inputs=directions, examples=[(np.array([1.5, -2]),), (np.array([1.0, 2, 2]),)])
def margin_width(theta: Vector) -> float:
    return float(2 / np.linalg.norm(theta))


@margin_width.alternative
def by_pythagoras(theta: Vector) -> float:
    return 2 / math.sqrt(sum(entry**2 for entry in theta))


@margin_width.alternative
def by_a_column(theta: Vector) -> Matrix:
    return 2 * (theta[None, :] @ theta[:, None] + 1e-12) ** -0.5


@margin_width.alternative
def guarded(theta: Vector) -> float:
    return 2 / (math.sqrt(theta @ theta + 1e-8) + 1e-8)


width = margin_width.by_hand(decimals=2, on=(FOUR[2],))


@margin_width.mistake
def norm_squared(theta: Vector) -> float:
    """You divided by ‖θ‖², which belongs to the objective. The width needs the length of θ: take the root."""
    return 2 / (theta @ theta)


@width.mistake
def theta0_in_norm(theta: Vector) -> float:
    """θ₀ is counted in the length of θ. It slides the street along, and has no effect on the width."""
    return margin_width(np.append(theta, FOUR[3]))


margin_width.mistake_table(
    half_width=(lambda margin_width: margin_width / 2,
        "This is the distance from the boundary to one edge. The width runs from edge to edge."),
    absolute_values=(lambda theta: 2 / abs(theta).sum(),
        "The length of θ is not the sum of the sizes of its entries. Use Pythagoras."),
    sum_squared=(lambda theta: 2 / abs(theta.sum()),
        "The entries of θ are added before they are squared, so they can cancel. Square each entry first."),
    upside_down=(lambda margin_width: 1 / margin_width,
        "The fraction is upside down. A longer θ should give a narrower street."),
    norm_only=(lambda theta: math.hypot(*theta),
        "This is ‖θ‖, the rate at which θᵀx + θ₀ grows as you cross the street. How far is it from −1 to +1?"),
    times_norm=(lambda theta: 2 * math.hypot(*theta),
        "You multiplied by ‖θ‖. A longer θ should give a narrower street."),
    the_objective=(lambda theta: theta @ theta / 2,
        "This is ½‖θ‖², which the SVM minimises. The question asks for the distance between the edges."),
    entry_by_entry=(lambda theta: 2 / abs(theta),
        "You divided by each entry of θ in turn. ‖θ‖ is one number, the length of the whole vector."),
)  # fmt: skip

margin_width.bug_table(
    number_of_entries=(lambda theta: 2 / len(theta), "`len` counts the entries of θ. ‖θ‖ is its length as an arrow."),
    first_entry_dropped=(lambda theta: margin_width(theta[1:]),
        "The first entry of `theta` is left out. Here θ₀ is kept apart, so every entry counts."),
)  # fmt: skip


@by_hand(decimals=2, own="my_numbers")
def my_width(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    return margin_width(theta / scores(X, y, theta, theta0).min())


@my_width.mistake
def boundary_moved(X: Matrix, y: Vector, theta: Vector, theta0: float) -> float:
    """This is the whole gap between the classes. To use all of it you would have to move the boundary, and
    here it stays where it is."""
    s = scores(X, y, theta, theta0)
    return (s[y == 1].min() + s[y == -1].min()) / math.hypot(*theta)


my_width.mistake_table(
    not_rescaled=(lambda theta: margin_width(theta),
        "This is the width of the line as it was given. Find its smallest score, and rescale θ first."),
    half_width=(lambda my_width: my_width / 2,
        "This is the distance from the boundary to one edge. The width runs from edge to edge."),
    scaled_up=(lambda X, y, theta, theta0: margin_width(theta * scores(X, y, theta, theta0).min()),
        "You made θ longer, and the street narrower. Which way must the scale go to bring the smallest score to 1?"),
    farthest_point=(lambda X, y, theta, theta0: margin_width(theta / scores(X, y, theta, theta0).max()),
        "You widened the street until it reached the farthest point, so the others are on the road. Which point does "
        "it meet first?"),
    middle_point=(lambda X, y, theta, theta0: margin_width(theta / np.median(scores(X, y, theta, theta0))),
        "Your street reaches the nearest point of one class, but runs over a point of the other. Compare all three "
        "scores."),
    norm_squared=(lambda X, y, theta, theta0: norm_squared(theta / scores(X, y, theta, theta0).min()),
        "You divided by ‖θ‖², which belongs to the objective. The width needs the length of θ: take the root."),
    theta0_dropped=(lambda X, theta: margin_width(theta / abs(X @ theta).min()),
        "θ₀ is missing from your scores. It does not enter the width, but it does decide how near each point is."),
)  # fmt: skip


@choice
def preferred() -> str:
    return "c"


preferred.mistake_table(
    rule_forgotten=("a",
        "That candidate has the widest margin, but is it feasible? Hold its smallest score against the rule."),
    largest_score=("b",
        "Large scores come free: just scale θ up. Among feasible candidates, what does the SVM minimise?"),
    longer_theta=("d", "That candidate is feasible, but so are others. Work out the width of each."),
)  # fmt: skip


@choice
def rule_at_zero() -> str:
    return "a"


rule_at_zero.mistake_table(
    twice_as_wide=("b",
        "Halving θ and θ₀ does keep every score at 0 or more. But what stops you from halving them again?"),
    touches_a_point=("c", "Such a line obeys the new rule, but is its ‖θ‖ the smallest? Try scaling θ and θ₀ down."),
    grows=("d", "We minimise ‖θ‖, so it grows only if the rule forces it to. Does the new rule care about scale?"),
)  # fmt: skip


@choice
def no_solution() -> set[str]:
    return {"b", "d"}


no_solution.mistake_table(
    gap_too_small=({"a", "b", "d"},
        "In data set a the gap is tiny, but the rule is about scores, not distances. What does a long θ do to them?"),
    through_the_origin=({"b", "c", "d"},
        "Sketch data set c again. The classes need not be of equal size, and θ₀ lets the line leave the origin."),
    crossing_missed=({"d"},
        "In data set b, join the two points of each class. Which side would the place where they cross be on?"),
    shared_point_missed=({"b"},
        "In data set d, one point appears with both labels. Write down its two scores. How are they related?"),
)  # fmt: skip


Line = tuple[Vector, float]


def split_by_a_direction(rng: Rng) -> Cases:
    """The point nearest to the other class comes first in some cases and last in others, for each class."""
    for shift, (positive, negative, d) in enumerate([(3, 4, 2), (2, 2, 1), (1, 1, 3), (1, 3, 4), (5, 1, 2), (4, 6, 3)]):
        y = np.repeat([1.0, -1], [positive, negative])
        depths = np.concatenate([np.cumsum(rng.uniform(0.3, 1, size=size)) for size in (positive, negative)])
        along = rng.uniform(2.5, 4) * (-1) ** shift + y * depths
        X, w = rng.normal(size=(len(y), d)), rng.normal(size=d)
        w *= rng.uniform(1.5, 3) / np.linalg.norm(w)
        X += np.outer(along - X @ w, w) / (w @ w)
        order = np.roll(np.arange(len(y)), [0, -1, 0, -1, 0, -5][shift])
        yield X[order], y[order], w
    # The classes almost touch, and then they lie far apart, so w must be stretched a lot, and then shrunk.
    for gap in (rng.integers(5, 9) / 1000, rng.integers(10, 20)):
        X = rng.integers(1, 20) / 4 + gap * np.array([[1.0], [0], [1], [-1]])
        yield X.round(3), np.array([1.0, -1, 1, -1]), np.ones(1)


def with_edges(w: Vector, high: float, low: float) -> Line:
    """The street whose positive edge is wᵀx = high, and whose negative edge is wᵀx = low."""
    return 2 * w / (high - low), -(high + low) / (high - low)


def nearest(X: Matrix, y: Vector, w: Vector) -> tuple[float, float]:
    return (X[y > 0] @ w).min(), (X[y < 0] @ w).max()


@question(
    inputs=split_by_a_direction,
    examples=[
        (np.array([[1.0], [7], [3], [8]]), np.array([-1.0, 1, -1, 1]), np.array([3.0])),
        (POINTS, LABELS, np.array([1.0, -2])),
    ],
    tolerance=1e-4,
)
def widest_street(X: Matrix, y: Vector, w: Vector) -> Line:
    return with_edges(w, *nearest(X, y, w))


@widest_street.alternative
def pair_by_pair(X: Matrix, y: Vector, w: Vector) -> tuple[list[float], float]:
    c = 0.0
    for i in range(len(y)):
        for j in range(len(y)):
            if y[i] == 1 and y[j] == -1:
                c = max(c, 2 / np.dot(w, X[i] - X[j]))
    return [c * entry for entry in w], max(1 - c * np.dot(w, X[i]) for i in range(len(y)) if y[i] == 1)


@widest_street.alternative
def by_bisection(X: Matrix, y: Vector, w: Vector) -> Line:
    short, long = 0.0, 1000.0
    while long - short > 1e-6:
        c = (short + long) / 2
        limits = y - c * X @ w
        short, long = (short, c) if limits[y > 0].max() <= limits[y < 0].min() else (c, long)
    w *= long
    return w, (y - X @ w)[y > 0].max()


widest_street.mistake_table(
    not_rescaled=(lambda X, y, w: (w, -sum(nearest(X, y, w)) / 2),
        "The boundary is in the right place, but θ is still w. Which scores should the nearest points have?"),
    twice_too_wide=(lambda widest_street: (widest_street[0] / 2, widest_street[1] / 2),
        "The boundary is in the right place, but the street covers the nearest points. By how much does θᵀx + θ₀ "
        "change from edge to edge?"),
    theta0_sign=(lambda widest_street: (widest_street[0], -widest_street[1]),
        "θ is right, but the boundary is on the other side of the origin. Put a point of it into θᵀx + θ₀ = 0."),
    theta0_not_rescaled=(lambda X, y, w, widest_street: (widest_street[0], -sum(nearest(X, y, w)) / 2),
        "θ is right, but your θ₀ belongs with w. Rescaling θ alone moves the boundary."),
    w_taken_for_a_unit=(lambda w, widest_street: (widest_street[0] * np.linalg.norm(w), widest_street[1]),
        "θ is right only when w has length 1. You scale w to that length in one place, and not in another."),
    class_means=(lambda X, y, w: with_edges(w, (X[y > 0] @ w).mean(), (X[y < 0] @ w).mean()),
        "Your edges pass through the means of the classes, so some points are on the road. Every point must obey the "
        "rule."),
    farthest_points=(lambda X, y, w: with_edges(w, (X[y > 0] @ w).max(), (X[y < 0] @ w).min()),
        "Your edges pass through the outermost points, so all the others are on the road. Which points does a growing "
        "street meet first?"),
)  # fmt: skip
