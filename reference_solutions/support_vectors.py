"""Support vectors: what a point's multiplier says about it."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

SIX = (
    np.array([[6, 4], [1.5, 3], [2, 2], [2.5, 2.5], [4, 2], [1, 1]]),
    np.array([1, 1, -1, -1, 1, -1]),
    np.array([0, 4, 2.5, 4, 2.5, 0]),
    np.array([1, 2]),
    4,
)
TOL = 1e-6

MULTIPLIERS = [
    (np.array([1e-5, 0.5, 2.99999, 1.5]), 3.0, 0.001),
    (np.array([0.125, 0.5, 3.875, -0.0625]), 4.0, 0.125),
]
POINTS = np.array([[5.0, 1], [1, 2], [2, 2], [4, 2.5]]), np.array([1.0, -1, 1, 1])


def solver_output(rng: Rng) -> Cases:
    """Multipliers, C and a tolerance. Every case has a free multiplier."""
    for C, tol in [(1.0, 1e-6), (10.0, 1e-4), (0.5, 1e-8)]:
        dust = tol * rng.uniform(0.001, 0.005, size=4) * [1, -1, 1, -1]
        free = C * rng.uniform(0.1, 0.9, size=2)
        yield rng.permutation([*(dust + np.array([0, 0, C, C])), 0, C, *free]), C, tol
    # A wide tolerance, in exact numbers: inside each limit, on it and outside it.
    C, tol = float(rng.integers(3, 7)), 1 / 64
    yield rng.permutation([tol / 2, 1.5 * tol, C - 1.5 * tol, C - tol / 2, -tol / 2]), C, tol
    for limit in (tol, C - tol):  # one at a time, since in an average the two could cancel
        yield rng.permutation([limit, 1]), C, tol
    yield rng.uniform(0.5, 1.5, size=1), 2.0, TOL
    yield rng.uniform(0.5, 1.5, size=4), 100.0, TOL  # none is capped
    yield rng.permutation([0.0, 1, 2, 3, 3, 0]), 3.0, TOL


def without_the_cap(rng: Rng) -> Cases:
    return ((lam, tol) for lam, _, tol in solver_output(rng))


def trained_points(rng: Rng) -> Cases:
    """Points that lie roughly where their multipliers say, as after a solver that stopped early."""
    for (lam, C, tol), d in zip(solver_output(rng), [2, 3, 1, 5, 2, 3, 2, 3, 2], strict=True):
        n = len(lam)
        y, theta = rng.permutation(np.resize([-1.0, 1], n)), rng.uniform(0.5, 2, size=d) * rng.choice([-1, 1], size=d)
        side = 1.0 * (lam <= tol) - (lam >= C - tol)
        scores = 1 + side * rng.uniform(0.5, 2, size=n) + rng.uniform(-0.1, 0.1, size=n)
        X = rng.normal(size=(n, d))
        X[:, 0] += (y * scores - rng.uniform(2, 4) - X @ theta) / theta[0]
        yield X, y, lam, theta, C, tol
    # A free point is repeated, and counts twice in the mean.
    X = rng.integers(8, 80) / 4 + np.array([[1], [-1.25], [1]])
    yield X, np.array([1.0, -1, 1]), np.array([0.5, 1, 0.5]), np.ones(1), 2.0, TOL


def named(zero: Vector, capped: Vector) -> list[str]:
    return np.where(zero, "zero", np.where(capped, "capped", "free")).tolist()


@question(inputs=solver_output, examples=MULTIPLIERS)
def groups(lam: Vector, C: float, tol: float) -> list[str]:
    return named(lam <= tol, lam >= C - tol)


@groups.alternative
def one_by_one(lam: Vector, C: float, tol: float) -> list[str]:
    return ["free" if tol < a < C - tol else "zero" if abs(a) <= tol else "capped" for a in lam]


@groups.alternative
def by_closeness(lam: Vector, C: float, tol: float) -> Vector:
    return np.select([np.isclose(lam, 0, atol=tol), np.isclose(lam, C, atol=tol)], ["zero", "capped"], "free")


groups.mistake_table(
    never_capped=(lambda lam, C, tol: named(lam <= tol, lam >= C + tol),
        "No point is ever capped. Check on which side of C the tolerance lies, and the order of your tests."),
    cap_at_one=(lambda lam, tol: groups(lam, 1, tol),
        "The multipliers are compared with 1. That is the limit for a score; a multiplier has another."),
)  # fmt: skip

groups.bug_table(
    exact_equality=(lambda lam, C: named(lam == 0, lam == C),
        "The multipliers are compared with 0 and C by `==`, so a rounding error makes a point free. Use `tol`."),
    no_tolerance=(lambda lam, C: groups(lam, C, 0),
        "`tol` is never used, so a multiplier a hair above 0, or a hair below C, is called free."),
    own_tolerance=(lambda lam, C: groups(lam, C, TOL),
        "You allow for rounding, but by an amount of your own. Use the `tol` that is passed in."),
    no_tolerance_at_the_cap=(lambda lam, C, tol: named(lam <= tol, lam >= C),
        "A multiplier a hair below C is called free. The tolerance applies at the cap too."),
    equality_at_the_cap=(lambda lam, C, tol: named(lam <= tol, lam == C),
        "Only a multiplier that equals C exactly is called capped. The tolerance applies at the cap too."),
    no_tolerance_at_zero=(lambda lam, C, tol: named(lam <= 0, lam >= C - tol),
        "A multiplier a hair above 0 is called free. The tolerance applies at zero too."),
    limits_excluded=(lambda lam, C, tol: named(lam < tol, lam > C - tol),
        "Multipliers exactly at `tol` or at `C - tol` are called free. The question puts them in the outer groups."),
    lower_limit_excluded=(lambda lam, C, tol: named(lam < tol, lam >= C - tol),
        "A multiplier exactly at `tol` is called free. Check that comparison against the question."),
    upper_limit_excluded=(lambda lam, C, tol: named(lam <= tol, lam > C - tol),
        "A multiplier exactly at `C - tol` is called free. Check that comparison against the question."),
    words_cut_short=(lambda groups: [name[:4] for name in groups],
        "The longest word is cut short. A NumPy array of strings keeps the length that it was made with: use a list, "
        "or `dtype=object`."),
)  # fmt: skip


@question(inputs=without_the_cap, examples=[(lam, tol) for lam, _, tol in MULTIPLIERS], uses=[groups])
def is_support(lam: Vector, tol: float) -> Vector:
    return lam > tol


@is_support.alternative
def by_group(lam: Vector, tol: float) -> list[bool]:
    return [name != "zero" for name in groups(lam, np.inf, tol)]


@is_support.alternative
def as_a_column(lam: Vector, tol: float) -> Matrix:
    return np.where(abs(lam[:, None]) <= tol, 0, 1)


is_support.mistake_table(
    reversed_test=(lambda lam, tol: lam <= tol,
        "You marked the points that can be dropped. The support vectors are those that push."),
    indices=(lambda lam, tol: np.flatnonzero(lam > tol),
        "These are the positions of the support vectors. The question asks for True or False at every position."),
    values=(lambda lam, tol: lam[lam > tol],
        "These are the multipliers of the support vectors. The question asks for True or False for every point."),
)  # fmt: skip

is_support.bug_table(
    exact_equality=(lambda lam: lam != 0,
        "Anything that is not exactly 0 counts, so a rounding error makes a support vector. Use `tol`."),
    no_tolerance=(lambda lam: lam > 0, "`tol` is never used, so a multiplier a hair above 0 makes a support vector."),
    own_tolerance=(lambda lam: lam > TOL,
        "You allow for rounding, but by an amount of your own. Use the `tol` that is passed in."),
    limit_included=(lambda lam, tol: lam >= tol,
        "A multiplier exactly at `tol` counts as zero. Check your comparison."),
)  # fmt: skip


def is_free(lam: Vector, C: float, tol: float) -> Vector:
    return (lam > tol) & (lam < C - tol)


@question(
    inputs=trained_points,
    examples=[(*POINTS, lam, np.array([1.0, -0.5]), C, tol) for lam, C, tol in MULTIPLIERS],
    uses=[groups, is_support],
)
def intercept(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float) -> float:
    return np.mean((y - X @ theta)[is_free(lam, C, tol)])


@intercept.alternative
def with_a_loop(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float) -> float:
    found = [1 / y[i] - np.dot(theta, X[i]) for i, name in enumerate(groups(lam, C, tol)) if name == "free"]
    return sum(found) / len(found)


@intercept.alternative
def from_the_centre(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float) -> Vector:
    free = is_support(lam, tol) & (C - lam > tol)
    return y[free].mean() - X[free].mean(axis=0) @ theta[:, None]


@by_hand(decimals=2, on=SIX)
def six_theta0(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float) -> float:
    return intercept(X, y, lam, theta, C, TOL)


@by_hand(decimals=2, own="my_numbers")
def my_theta0(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float) -> float:
    return intercept(X, y, lam, theta, C, TOL)


@intercept.mistake
@my_theta0.mistake
@six_theta0.mistake
def capped_included(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """You averaged over all the support vectors. A point with λ = C need not be on the edge, so its score is
    not known to be 1."""
    return np.mean((y - X @ theta)[lam > tol])


@intercept.mistake
@my_theta0.mistake
@six_theta0.mistake
def capped_only(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """You used the points with λ = C. They push hardest, but their scores may be anything up to 1. Which group
    has a known score?"""
    return np.mean((y - X @ theta)[lam >= C - tol])


@intercept.mistake
@my_theta0.mistake
@six_theta0.mistake
def all_points(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """You averaged over every point. The formula holds only for points that are known to be on an edge."""
    return np.mean(y - X @ theta)


@intercept.mistake
@my_theta0.mistake
@six_theta0.mistake
def zeros_included(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """Points with λ = 0 are in your average. They may lie far beyond the edge."""
    return np.mean((y - X @ theta)[lam < C - tol])


@intercept.mistake
@my_theta0.mistake
def labels_ignored(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """Every free point is put on the positive edge. What is θᵀx + θ₀ on the edge of the negative class?"""
    return intercept(X, abs(y), lam, theta, C, tol)


@intercept.mistake
@my_theta0.mistake
def product_added(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """The sign is wrong on θᵀx. Solve the equation of the edge for θ₀ again."""
    return intercept(X, y, lam, -theta, C, tol)


@intercept.mistake
@my_theta0.mistake
def on_the_boundary(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """You put the free points on the decision boundary. They lie on the edges of the margin."""
    return intercept(X, 0 * y, lam, theta, C, tol)


@intercept.mistake
@my_theta0.mistake
def label_on_the_product(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """This is 1 − yθᵀx, which is y times θ₀. In the score, the label multiplies θ₀ too."""
    return np.mean((1 - y * (X @ theta))[is_free(lam, C, tol)])


@intercept.mistake
@six_theta0.mistake
def summed(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float, tol: float = TOL) -> float:
    """The values from the free points are added up. Each of them is already θ₀ on its own."""
    return np.sum((y - X @ theta)[is_free(lam, C, tol)])


@my_theta0.mistake
@six_theta0.mistake
def from_a_zero_point(X: Matrix, y: Vector, lam: Vector, theta: Vector, C: float) -> float:
    """You used a point with λ = 0, which may lie far beyond the edge. Which group has a known score?"""
    return (y - X @ theta)[lam == 0][0]


six_theta0.mistake_table(
    from_the_last_zero_point=(lambda X, y, lam, theta: (y - X @ theta)[lam == 0][-1],
        "You used a point with λ = 0, which may lie far beyond the edge. Which group has a known score?"),
    from_a_capped_point=(lambda X, y, lam, theta, C: (y - X @ theta)[lam == C][0],
        "You used a point with λ = C, whose score may be anything up to 1. Which group has a known score?"),
    from_a_misclassified_point=(lambda X, y, lam, theta, C: (y - X @ theta)[lam == C][1],
        "You used a point with λ = C, whose score may be anything up to 1. Which group has a known score?"),
    labels_ignored=(lambda X, theta: 1 - theta @ X[2],
        "You put a negative point on the positive edge. Try the other free point: the two must agree."),
    product_added=(lambda X, y, theta: y[2] + theta @ X[2],
        "The sign is wrong on θᵀx. Try the other free point: the two must agree."),
    on_the_boundary=(lambda X, theta: -theta @ X[2],
        "You put a free point on the decision boundary. It lies on an edge of the margin."),
    product_added_at_point_5=(lambda X, y, theta: y[4] + theta @ X[4],
        "The sign is wrong on θᵀx. Try the other free point: the two must agree."),
    point_5_on_the_boundary=(lambda X, theta: -theta @ X[4],
        "You put a free point on the decision boundary. It lies on an edge of the margin."),
)  # fmt: skip


intercept.mistake_table(
    first_free_point=(lambda X, y, lam, theta, C, tol: (y - X @ theta)[is_free(lam, C, tol)][0],
        "Only the first free point is used. That would do at the exact optimum, but here they disagree a little."),
    divided_by_n=(lambda X, y, lam, theta, C, tol: summed(X, y, lam, theta, C, tol) / len(X),
        "You add over the free points, but divide by the number of all the points."),
    not_averaged=(lambda X, y, lam, theta, C, tol: (y - X @ theta)[is_free(lam, C, tol)],
        "This is one value for each free point. Combine them into one number."),
)  # fmt: skip

intercept.bug_table(
    no_tolerance=(lambda X, y, lam, theta, C: intercept(X, y, lam, theta, C, 0),
        "`tol` is never used, so points a hair away from 0 or C are taken to be free, and spoil the mean."),
    exact_equality=(lambda X, y, lam, theta, C: np.mean((y - X @ theta)[(lam != 0) & (lam != C)]),
        "The multipliers are compared with 0 and C by `==`, so a rounding error makes a point free. Use `tol`."),
    limits_included=(lambda X, y, lam, theta, C, tol: np.mean((y - X @ theta)[(lam >= tol) & (lam <= C - tol)]),
        "Multipliers exactly at `tol` or at `C - tol` are taken to be free. They belong to the outer groups."),
    list_compared=(np.nan,
        'No point is selected, and the mean of nothing is NaN. If you compare a Python list with `"free"`, you get a '
        "single False: make it an array first."),
)  # fmt: skip


@by_hand(by_entry=True)
def multipliers() -> list[float]:
    return [5, 0, 5, 0]


multipliers.mistake_table(
    capped_means_misclassified=([0, 0, 5, 0],
        "Only the misclassified point pushes in your answer. A point can be on its own side and still fall short of "
        "the edge. Which rows of the table allow its score?"),
    ends_swapped=([0, 5, 0, 5],
        "The safe points push and the others do not. A large score means that a point is far from trouble."),
    errors_give_up=([5, 0, 0, 0],
        "A misclassified point does not stop pushing. Which rows of the table allow a negative score?"),
    near_is_enough=([5, 0, 5, 5],
        "Being near the margin is not enough to push on it. Which rows of the table allow a score above 1?"),
    cap_at_one=([1, 0, 1, 0], "The right points push, but not hard enough. What is the cap in this question?"),
    slacks=([0.4, 0, 2.5, 0],
        "These are the slacks: how far each point falls short. A multiplier says how hard it pushes. Use the table."),
    price_times_slack=([2, 0, 12.5, 0],
        "These are the charges for slack. A multiplier never exceeds C, and does not grow with the shortfall."),
    inside_is_free=([2, 0, 5, 0],
        "The point inside the margin is given a multiplier between 0 and C. What score must a free point have?"),
    inside_is_halfway=([2.5, 0, 5, 0],
        "The point inside the margin is given a multiplier between 0 and C. What score must a free point have?"),
    negative_multiplier=([5, 0, -5, 0],
        "A multiplier is never negative, even when the score is. Which rows of the table allow a negative score?"),
)  # fmt: skip


@choice
def capped_places() -> set[str]:
    return {"b", "c", "d"}


capped_places.mistake_table(
    capped_means_misclassified=({"d"},
        "λ = C does not mean misclassified. The table limits the score by 1, not by 0: see point 4 of the worked "
        "example."),
    beyond_the_edge=({"a", "b", "c", "d"},
        "A point strictly beyond the edge does not touch the margin. How hard does it push?"),
    edge_missed=({"c", "d"}, "Look closely at the inequality in the capped row of the table. Is it strict?"),
    inside_missed=({"b", "d"},
        "A point can be classified correctly and still fall short of the edge. How hard does it push?"),
    wrong_side_missed=({"b", "c"}, "Does the capped row of the table put any lower limit on the score?"),
)  # fmt: skip


@choice
def droppable() -> str:
    return "d"


droppable.mistake_table(
    outlier=("a", "You might like to be rid of that point, but the SVM does not ignore it. What is its multiplier?"),
    small_multiplier=("b", "A small multiplier still adds a term to θ. Which point adds none?"),
    classified_correctly=("c", "That point is on its own side, but inside the margin. What is its multiplier?"),
)


@choice
def errors() -> str:
    return "b"


errors.mistake_table(
    capped_means_misclassified=("a", "λ = C does not mean misclassified. Which scores can a capped point have?"),
    lower_bound=("c", "Can a point with a zero or a free multiplier be misclassified? And must a capped one be?"),
    support_means_misclassified=("d", "That is the number of support vectors. What is the score of a free one?"),
)


SEVEN = (
    np.array([[1, 4], [3, 4], [6, 4], [2, 2], [5, 2], [4, 1.5], [3, 6]]),
    np.array([1, 1, 1, -1, -1, 1, 1]),
    np.array([0, 1]),
    -3,
    2,
)
SLIGHT = 1.001e-3  # the prompt's 0.001, and room for rounding


@by_hand(on=SEVEN)
def other_multipliers(X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> list[float]:
    return [1, 0, 0, 2, 1, 2, 0]


@other_multipliers.requires
def point_2_kept(lam: Vector, X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> bool:
    """Point 2 still pushes, so these multipliers do not show that it can be deleted."""
    return bool(abs(lam[1]) <= SLIGHT)


@other_multipliers.requires
def out_of_range(lam: Vector, X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> bool:
    """A multiplier is negative, or above C. The equations have many solutions, and only some stay in range."""
    return bool(lam.min() >= -SLIGHT and lam.max() <= C + SLIGHT)


@other_multipliers.requires
def wrong_group(lam: Vector, X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> bool:
    """A multiplier does not fit its point's score. Work out the seven scores first: which leave you no choice?"""
    s = y * (X @ theta + theta0)
    return bool(np.all(lam[s > 1] <= SLIGHT) and np.all(lam[s < 1] >= C - SLIGHT))


@other_multipliers.requires
def unbalanced(lam: Vector, X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> bool:
    """The two classes do not carry equal weight. Every support vector counts in that sum."""
    return bool(abs(lam @ y) <= SLIGHT)


@other_multipliers.requires
def another_theta(lam: Vector, X: Matrix, y: Vector, theta: Vector, theta0: float, C: float) -> bool:
    """Your multipliers build a different θ. Each coordinate of θ gives an equation, even one that is 0."""
    return bool(abs((lam * y) @ X - theta).max() <= SLIGHT)
