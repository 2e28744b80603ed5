"""SMO: the dual of the SVM, solved two multipliers at a time."""

from itertools import product

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, question

Solution = tuple[Vector, float]

PAPER = np.array([[3.0, 1], [1, 1]]), np.array([-1.0, -1]), np.array([3, 2.5]), np.array([2.0, -3]), 4.0
PAIRS = [
    (np.array([[2.0, 1], [1, 4]]), np.array([1.0, -1]), np.array([1, 0.5]), np.array([-0.5, 1.5]), 3.0),
    (np.array([[1.0, 0], [0, 1]]), np.array([1.0, 1]), np.array([0.5, 1]), np.array([2.0, -1]), 2.0),
]


@by_hand(decimals=2, by_entry=True)
def ends() -> list[float]:
    return [2.5, 5]


ends.mistake_table(
    of_the_second=([0, 2.5], "This is the range of the second multiplier."),
    sum_kept=([0, 4.5], "You kept λ₁ + λ₂ the same, but these labels differ."),
    whole_side=([0, 5], "The second multiplier moves too, and it may reach a bound sooner."),
)  # fmt: skip


def segments(rng: Rng) -> Cases:
    for y, shares in product(product([1.0, -1.0], repeat=2), [(0.1, 0.4), (0.8, 0.5), (0, 0), (1, 0)]):
        C = rng.uniform(1.5, 5)
        yield np.array(y), C * np.array(shares) ** rng.uniform(0.9, 1.1, size=2), C


@question(inputs=segments, examples=[(y, lam, C) for _, y, lam, _, C in PAIRS])
def pair_range(y: Vector, lam: Vector, C: float) -> tuple[float, float]:
    if y[0] == y[1]:
        return max(0.0, lam[0] + lam[1] - C), min(C, lam[0] + lam[1])
    return max(0.0, lam[1] - lam[0]), min(C, C + lam[1] - lam[0])


@pair_range.alternative
def from_the_first(y: Vector, lam: Vector, C: float) -> list[float]:
    found = []
    for first in (0, C):
        found.append(min(C, max(0, lam[1] + y[0] * y[1] * (lam[0] - first))))
    return sorted(found)


@pair_range.alternative
def by_room(y: Vector, lam: Vector, C: float) -> Vector:
    room = np.array([lam, C - lam])
    return lam[1] + np.array([-1, 1]) * np.minimum(room[:, 1], room[::-1, 0] if y[0] == y[1] else room[:, 0])


pair_range.mistake_table(
    swapped=(lambda pair_range: pair_range[::-1], "L and H are swapped: the lower end comes first."),
    cases_swapped=(lambda y, lam, C: pair_range(y * [1, -1], lam, C),
        "Your segment slopes the wrong way. With equal labels, what must λ₁ do when λ₂ grows?"),
    of_the_first=(lambda y, lam, C: pair_range(y, lam[::-1], C),
        "This is the range of the first multiplier."),
    whole_side=(lambda C: (0.0, C), "The first multiplier moves too, and it may reach a bound sooner."),
)  # fmt: skip


def pairs(rng: Rng) -> Cases:
    for signs in product([1.0, -1.0], repeat=2):
        # The top inside the segment, and beyond each end; then identical points, on a slope and on the level.
        for size, apart in [(0.03, 1), (9, 1), (-9, 1), (0.2, 0), (-0.2, 0), (0, 0)]:
            C, common = rng.uniform(1.5, 4), rng.integers(1, 9) / 4
            K = common + apart * np.diag(rng.uniform(0.2, 0.45, size=2) * rng.choice([1, 4]))
            E = rng.normal() + np.array([size * rng.uniform(1, 2), 0])
            yield K, np.array(signs), C * rng.uniform(0.2, 0.8, size=2), E, C
    # A parabola that barely bends is not yet a line, and a line that barely slopes is not level.
    # The multipliers have sizes at which adding 1e-8 to the curvature does not show.
    for K, slope, size in [(4e-10 * np.eye(2), 1e-10, 1e5), (np.ones((2, 2)), 1e-6, 1.0)]:
        yield K, rng.choice([-1.0, 1], size=2), size * rng.integers(8, 13, size=2), np.array([slope, 0]), 20 * size


def curvature(K: Matrix) -> float:
    return float(K[0, 0] + K[1, 1] - 2 * K[0, 1])


def moved_to(second: float, y: Vector, lam: Vector) -> Vector:
    return np.array([lam[0] - y[0] * y[1] * (second - lam[1]), second])


def top(K: Matrix, y: Vector, lam: Vector, E: Vector) -> float:
    """Where the second multiplier would go with no bounds. On a straight line, that is far beyond them."""
    return float(lam[1] + y[1] * (E[0] - E[1]) / max(curvature(K), 1e-15))


@question(inputs=pairs, examples=PAIRS, uses=[pair_range])
def pair_step(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> Vector:
    low, high = pair_range(y, lam, C)
    return moved_to(min(max(top(K, y, lam, E), low), high), y, lam)


@pair_step.alternative
def best_candidate(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> list[float]:
    slope, eta = y[1] * (E[0] - E[1]), K[0, 0] + K[1, 1] - 2 * K[0, 1]
    low, high = from_the_first(y, lam, C)
    steps = [low - lam[1], high - lam[1]]
    if eta > 2e-12 and steps[0] < slope / eta < steps[1]:
        steps.append(slope / eta)
    best = 0.0
    for t in steps:
        if slope * t - eta * t**2 / 2 > slope * best - eta * best**2 / 2:
            best = t
    return [lam[0] - y[0] * y[1] * best, lam[1] + best]


@pair_step.alternative
def along_a_direction(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> Vector:
    way = np.array([1.0, -1]) * (1 if E[1] > E[0] else -1)
    room = np.where(way * y > 0, C - lam, lam).min()
    return lam + way * y * min(room, -(way @ E) / max(way @ K @ way, 1e-15))


pair_step.mistake_table(
    not_clipped=(lambda K, y, lam, E: moved_to(top(K, y, lam, E), y, lam),
        "You go to the top of the parabola even when it lies outside the segment."),
    clipped_apart=(lambda K, y, lam, E, C: np.clip(moved_to(top(K, y, lam, E), y, lam), 0, C),
        "Each multiplier is clipped on its own, which changes y₁λ₁ + y₂λ₂."),
    downhill=(lambda K, y, lam, E, C: pair_step(K, y, lam, -E, C),
        "Your step lowers W. Check the sign of the coefficient of t."),
    first_stays=(lambda pair_step, lam: np.array([lam[0], pair_step[1]]),
        "The first multiplier stays where it was, which upsets the balance."),
)  # fmt: skip

pair_step.bug_table(
    line_skipped=(lambda pair_step, K, lam: pair_step if curvature(K) > 1e-12 else lam,
        "Identical points never move, although W may rise along their line."),
    no_cross_term=(lambda K, y, lam, E, C: pair_step(K * np.eye(2), y, lam, E, C),
        "Your steps are too short. Which entries of K enter the coefficient of t²?"),
)  # fmt: skip

one_step = pair_step.by_hand(on=PAPER, decimals=2, by_entry=True)


def moves(rng: Rng) -> Cases:
    for m, n in [(2, 5), (1, 3), (2, 2), (4, 7)]:
        y = rng.permutation(np.resize([-1.0, 1], m))
        yield rng.normal(size=n), rng.normal(size=(m, n)), y, rng.normal(size=m), rng.uniform(0.2, 1) * (-1) ** n
    # Two identical points both count, and their tiny moves matter where the kernel is large.
    rows = np.array([[4e4, 4e4, -1e4]] * 2) * rng.integers(2, 30)
    yield np.array([0.5, 0.5, -2]), rows, np.ones(2), np.full(2, 2e-6), 0.0


MOVE = np.array([-1.0, 1, 1]), np.array([[2.0, 1, 0], [1, 3, 1]]), np.array([1.0, -1]), np.array([0.5, 0.5]), 0.25


@question(inputs=moves, examples=[MOVE])
def errors_after(E: Vector, rows: Matrix, y: Vector, change: Vector, shift: float) -> Vector:
    return E + (y * change) @ rows + shift


@errors_after.alternative
def row_by_row(E: Vector, rows: Matrix, y: Vector, change: Vector, shift: float) -> Vector:
    for k in range(len(y)):
        E = E + y[k] * change[k] * rows[k]
    return E + shift


@errors_after.alternative
def by_columns(E: Vector, rows: Matrix, y: Vector, change: Vector, shift: float) -> list[float]:
    return [old + shift + np.sum(column * y * change) for old, column in zip(E, rows.T, strict=True)]


errors_after.mistake_table(
    unchanged=(lambda E, rows, change, shift: E + change @ rows + len(change) * shift,
        "Both bugs are still there. Compare each term with the definition of an error."),
    labels_ignored=(lambda E, rows, change, shift: E + change @ rows + shift,
        "One bug is left: a negative point pushes the errors the wrong way."),
    shift_repeated=(lambda errors_after, y, shift: errors_after + (len(y) - 1) * shift,
        "One bug is left: it shows only when several points move, and θ₀ does too."),
    stale_intercept=(lambda errors_after, shift: errors_after - shift,
        "Your errors still hold the old θ₀."),
)  # fmt: skip


def states(rng: Rng) -> Cases:
    # Each kind of point in turn has the highest error, and the lowest. It comes first or last.
    # Two kinds are just within the tolerance of a bound, and two are beyond it, even for `np.isclose(atol=1e-9)`.
    for kind, side in product(range(8), (1, -1)):
        C, n = rng.integers(6, 17) / 4, rng.integers(8, 11)
        order = np.roll(np.arange(n), -kind)
        kinds = [5e-10, C - 5e-10, 0.3, 0, C, C - 0.3, 2e-9, C - 1e-4]
        y, lam = np.resize([1.0, -1], n)[order], np.resize(kinds, n)[order]
        E = rng.uniform(-1, 1, size=n)
        E[0] = side * rng.uniform(2, 3)
        yield y[::side].copy(), lam[::side].copy(), E[::side].copy(), C
    yield np.array([1.0, -1]), np.full(2, C), rng.uniform(0.1, 0.4, size=2) * [-1, 1], C
    # A rate that is small enough to stop the solver is still not 0.
    yield np.array([1.0, -1]), np.zeros(2), np.array([0, rng.integers(20, 90) / 1e6]), 2.0


def freedoms(y: Vector, lam: Vector, C: float, tol: float = 1e-9) -> tuple[Vector, Vector]:
    """Which points can rise, and which can fall."""
    can_grow, can_shrink = lam < C - tol, lam > tol
    return np.where(y > 0, can_grow, can_shrink), np.where(y > 0, can_shrink, can_grow)


def steepest(E: Vector, rise: Vector, fall: Vector) -> float:
    return float(E[fall].max(initial=-np.inf) - E[rise].min(initial=np.inf))


@question(inputs=states, examples=[(np.array([1.0, -1, -1]), np.array([1.0, 1, 0]), np.array([0.5, -1, 2]), 2.0)])
def violation(y: Vector, lam: Vector, E: Vector, C: float) -> float:
    return max(0.0, steepest(E, *freedoms(y, lam, C)))


@violation.alternative
def over_all_pairs(y: Vector, lam: Vector, E: Vector, C: float) -> float:
    worst = 0.0
    for i in range(len(y)):
        for j in range(len(y)):
            if 0 <= lam[i] + 1e-9 * y[i] <= C and 0 <= lam[j] - 1e-9 * y[j] <= C:
                worst = max(worst, E[j] - E[i])
    return worst


@violation.alternative
def as_a_table(y: Vector, lam: Vector, E: Vector, C: float) -> float:
    ceiling = C * (y > 0)
    allowed = np.outer(y * lam < ceiling - 1e-9, y * lam > ceiling - C + 1e-9)
    return float(np.max((E - E[:, None]) * allowed))


violation.mistake_table(
    bounds_ignored=(lambda E: np.ptp(E), "You count pairs that a bound keeps from moving."),
    labels_ignored=(lambda y, lam, E, C: violation(abs(y), lam, E, C),
        "It is yλ that rises or falls. What does a negative point's λ do then?"),
    negative=(lambda y, lam, E, C: steepest(E, *freedoms(y, lam, C)),
        "Your result is negative when no pair can raise W."),
    no_tolerance=(lambda y, lam, E, C: max(0.0, steepest(E, *freedoms(y, lam, C, 0))),
        "A multiplier that misses its bound only by rounding is taken to be free."),
)  # fmt: skip


def problems(rng: Rng) -> Cases:
    # The third has a twin with the other label. In the fourth, C is so small that every multiplier is capped.
    for n, C, twin in [(2, 9.0, False), (9, 3.0, False), (5, 1.5, True), (4, 0.02, False), (7, 0.6, False)]:
        X, y = rng.normal(size=(n, 2)), rng.permutation(np.resize([-1.0, 1], n))
        K = X @ X.T / 8 + np.diag(rng.uniform(0.7, 1.5, size=n)) + rng.uniform(0.5, 1)
        if twin:
            again = [*range(n), 0]
            K, y = K[np.ix_(again, again)], np.append(y, -y[0])
        yield K, y, C * rng.uniform(0.8, 1.2)
    # Points of both classes lie far beyond the margin, so their multipliers must end at zero.
    for side in (1, -1):
        y = side * np.array([1.0, 1, 1, -1, -1, -1])
        x = np.array([1, 3, 5, -4, -2.5, -1]) + rng.uniform(-0.3, 0.3, size=6) + rng.uniform(0.7, 1.5)
        yield np.outer(x, x) + np.eye(6) / 2, y, rng.uniform(2, 4)
        # No multiplier ends free, and the point whose multiplier stays at zero limits θ₀.
        x = np.array([rng.integers(20, 40) / 10, 0, -1])
        yield np.outer(x, x), side * np.array([1.0, 1, -1]), 0.1


def worst_pairs(K: Matrix, y: Vector, C: float, steps: int = 10_000) -> Solution:
    """SMO on the signed multipliers yλ, each of which lies between `high` − C and `high`."""
    signed, E, high = np.zeros(len(y)), -y, C * (y > 0)
    for _ in range(steps):
        up, down = high - signed, signed - high + C
        i, j = np.where(up > 1e-9, E, np.inf).argmin(), np.where(down > 1e-9, E, -np.inf).argmax()
        if E[j] - E[i] < 1e-3:
            break
        t = min((E[j] - E[i]) / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-15), up[i], down[j])
        signed[i] += t
        signed[j] -= t
        E = E + t * (K[i] - K[j])
    return signed * y, -(E[i] + E[j]) / 2


THREE = np.array([[4.0, 2, 0], [2, 2, 1], [0, 1, 3]]), np.array([1.0, -1, -1]), 2.0


@question(inputs=problems, examples=[THREE], uses=[pair_step, errors_after, violation])
def smo(K: Matrix, y: Vector, C: float) -> Solution:
    return worst_pairs(K, y, C)


@smo.requires
def out_of_bounds(result: Solution, K: Matrix, y: Vector, C: float) -> bool:
    """A multiplier lies outside [0, C]. Is every step clipped?"""
    return bool(result[0].min() >= -1e-6 and result[0].max() <= C + 1e-6)


@smo.requires
def unbalanced(result: Solution, K: Matrix, y: Vector, C: float) -> bool:
    """Σλᵢyᵢ is not zero. Does every step store both multipliers, of two different points?"""
    return bool(abs(result[0] @ y) <= 1e-6)


@smo.requires
def not_optimal(result: Solution, K: Matrix, y: Vector, C: float) -> bool:
    """A score breaks the KKT conditions. If your final violation is small, look at θ₀. If not, the loop stops too
    soon or uses old errors."""
    lam, theta0 = result
    s = y * (K @ (lam * y) + theta0)
    return bool(np.all(s[lam < C - 1e-6] >= 0.99) and np.all(s[lam > 1e-6] <= 1.01))


@smo.alternative
def in_turn(K: Matrix, y: Vector, C: float) -> Solution:
    lam, E = np.zeros(len(y)), -y
    while violation(y, lam, E, C) >= 1e-3:
        for i in range(len(y)):
            for j in range(i):
                pair = np.array([i, j])
                change = pair_step(K[pair][:, pair], y[pair], lam[pair], E[pair], C) - lam[pair]
                lam[pair] += change
                E = errors_after(E, K[pair], y[pair], change, 0.0)
    return lam, -E[freedoms(y, lam, C)[0]].min()


@smo.alternative
def at_random(K: Matrix, y: Vector, C: float) -> Solution:
    rng, lam = np.random.default_rng(0), np.zeros(len(y))
    while True:
        E = K @ (lam * y) - y
        rise, fall = freedoms(y, lam, C)
        violating = np.argwhere(np.outer(rise, fall) & (E - E[:, None] >= 1e-3))
        if not len(violating):
            return lam, -E[fall].max()
        pair = violating[rng.integers(len(violating))]
        lam[pair] = pair_step(K[pair][:, pair], y[pair], lam[pair], E[pair], C)


def mean_intercept(K: Matrix, y: Vector, lam: Vector, C: float) -> float:
    """The mean θ₀ that would put the free points on the margin, or all the support vectors if none is free."""
    support = lam > 1e-8
    free = support & (lam < C - 1e-8)
    return float((y - K @ (lam * y))[free if free.any() else support].mean())


smo.mistake_table(
    stale_intercept=(lambda smo: (smo[0], 0.0),
        "The multipliers are right, but θ₀ is still at its start."),
    intercept_sign=(lambda smo: (smo[0], -smo[1]),
        "θ₀ has the wrong sign. What should the error of a free point be?"),
    single_step=(lambda K, y, C: worst_pairs(K, y, C, 1),
        "The loop ends after one step. Where is your `return`?"),
    capped_points_averaged=(lambda smo, K, y, C: (smo[0], mean_intercept(K, y, smo[0], C)),
        "Your θ₀ fails when every multiplier is on a bound. What does each bound demand of its point's score?"),
)  # fmt: skip


@question(inputs=pairs, examples=PAIRS, uses=[pair_step])
def gain(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> float:
    t = pair_step(K, y, lam, E, C)[1] - lam[1]
    return float(y[1] * (E[0] - E[1]) * t - curvature(K) * t**2 / 2)


@gain.alternative
def term_by_term(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> float:
    new, total = best_candidate(K, y, lam, E, C), 0.0
    for i in range(2):
        total -= (new[i] - lam[i]) * y[i] * E[i]
        for j in range(2):
            total -= (new[i] - lam[i]) * (new[j] - lam[j]) * y[i] * y[j] * K[i, j] / 2
    return total


@gain.alternative
def by_mean_slope(K: Matrix, y: Vector, lam: Vector, E: Vector, C: float) -> float:
    moved = y * (along_a_direction(K, y, lam, E, C) - lam)
    return float(-moved @ (E + (E + K @ moved)) / 2)


gain.mistake_table(
    linear=(lambda pair_step, y, lam, E: -(y * (pair_step - lam)) @ E,
        "This is the gain if the slope stayed the same. It falls along the way."),
    always_the_top=(lambda pair_step, y, lam, E: -(y * (pair_step - lam)) @ E / 2,
        "This is right only if the step ends at the top of the parabola."),
    bend_only=(lambda pair_step, K, lam: curvature(K) * (pair_step[1] - lam[1]) ** 2 / 2,
        "This holds only at the top of the parabola. What if a bound stops the step first?"),
)  # fmt: skip
