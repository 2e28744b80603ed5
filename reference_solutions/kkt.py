"""KKT: the soft-margin Lagrangian, its dual and the duality gap."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

Slopes = tuple[Vector, float, Vector]

FOUR = np.array([2.5, 0.5, -1, -0.5]), np.array([1.5, 1, 4, 0]), 4.0
SMALL = (
    np.array([[2.0, 1], [0, 3], [1, -1]]), np.array([1.0, -1, 1]), np.array([1.0, -2]), 0.5,
    np.array([0.5, 2, 1]), np.array([1.0, 0.5, 2]), np.array([0.25, 1, 0.5]), 3.0,
)  # fmt: skip


@by_hand(decimals=2, by_entry=True)
def toy() -> list[float]:
    return [4, 6, 0]


toy.mistake_table(
    unconstrained=([1, 0, 0], "This is the minimum with no constraints. Is it allowed?"),
    halved=([4, 3, 0], "Differentiate again: this objective has no ½ in front."),
    negative=([4, -6, 0], "A multiplier is negative. Check the sign of its term in L."),
    swapped=([4, 0, 6], "A constraint with room to spare has a multiplier above zero."),
)  # fmt: skip


def anywhere(rng: Rng) -> Cases:
    """No condition holds, so that no term of L cancels."""
    for n, d in [(6, 2), (3, 4), (4, 4), (9, 1), (1, 3)]:
        y = rng.permutation(np.resize([-1.0, 1], n))
        lam, mu = rng.uniform(0.2, 3, size=(2, n))
        line = rng.normal(size=d), rng.uniform(0.3, 1.5) * rng.choice([-1, 1])
        yield rng.normal(size=(n, d)), y, *line, rng.normal(0.5, size=n), lam, mu, rng.uniform(1.5, 4)
    # A repeated point counts each time. Its score is far from 1, and one multiplier is tiny, and one above C.
    twice = [0, 1, 0]
    X, y = np.array([[rng.integers(40, 99), -20.0], [30, 70]])[twice], np.array([1.0, -1])[twice]
    xi, lam, mu = np.array([[60, -2], [0.75, 1e-4], [0.25, 0]])[:, twice]
    yield X, y, np.array([-1.0, 2]), 0.5, xi, lam, mu, 0.5


@question(inputs=anywhere, examples=[SMALL])
def lagrangian(
    X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float
) -> float:
    s = y * (X @ theta + theta0)
    return float(theta @ theta / 2 + C * xi.sum() + lam @ (1 - xi - s) - mu @ xi)


@lagrangian.alternative
def term_by_term(
    X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float
) -> float:
    total = 0.5 * np.dot(theta, theta)
    for i in range(len(y)):
        total += C * xi[i] - mu[i] * xi[i] - lam[i] * (y[i] * (np.dot(theta, X[i]) + theta0) - 1 + xi[i])
    return float(total)


@lagrangian.alternative
def by_unknown(
    X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float
) -> float:
    return float((theta / 2 - X.T @ (lam * y)) @ theta - theta0 * (lam @ y) + (C - lam - mu) @ xi + lam.sum())


lagrangian.mistake_table(
    mu_lost=(lambda lagrangian, mu, xi: lagrangian + mu @ xi,
        "μ plays no part. Each point has two constraints, and each needs a term."),
    mu_sign=(lambda lagrangian, mu, xi: lagrangian + 2 * mu @ xi,
        "The term in μ charges for obeying its constraint. Write that constraint as g ≤ 0 first."),
    lam_sign=(lambda X, y, theta, theta0, xi, lam, mu, C: lagrangian(X, y, theta, theta0, xi, -lam, mu, C),
        "The term in λ charges for obeying its constraint. Write that constraint as g ≤ 0 first."),
    hard_constraint=(lambda lagrangian, lam, xi: lagrangian + lam @ xi,
        "λ multiplies the hard-margin constraint. Where is the slack?"),
    no_half=(lambda lagrangian, theta: lagrangian + theta @ theta / 2,
        "The norm of θ counts twice as much as it does in P."),
)  # fmt: skip


@question(inputs=anywhere, examples=[SMALL], uses=[lagrangian])
def slopes(X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float) -> Slopes:
    return theta - (lam * y) @ X, -float(lam @ y), C - lam - mu


@slopes.alternative
def point_by_point(
    X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float
) -> Slopes:
    in_theta, in_theta0, in_xi = theta.copy(), 0.0, np.zeros_like(xi)
    for i in range(len(y)):
        in_theta -= lam[i] * y[i] * X[i]
        in_theta0 -= lam[i] * y[i]
        in_xi[i] = C - lam[i] - mu[i]
    return in_theta, in_theta0, in_xi


@slopes.alternative
def with_ones(
    X: Matrix, y: Vector, theta: Vector, theta0: float, xi: Vector, lam: Vector, mu: Vector, C: float
) -> Slopes:
    pull = np.column_stack([X, np.ones(len(y))]).T @ np.diag(y) @ lam
    return theta - pull[:-1], -pull[-1], C - (lam + mu)


slopes.mistake_table(
    no_mu=(lambda slopes, mu: (*slopes[:2], slopes[2] + mu),
        "The gradient in ξ ignores μ. In how many terms of L does a slack appear?"),
    plus_mu=(lambda slopes, mu: (*slopes[:2], slopes[2] + 2 * mu),
        "μ enters the gradient in ξ with the wrong sign."),
    theta0_sign=(lambda slopes: (slopes[0], -slopes[1], slopes[2]),
        "The derivative in θ₀ has the wrong sign. That matters until you set it to zero."),
    solved=(lambda slopes, theta: (theta - slopes[0], *slopes[1:]),
        "Your first part is the θ at which the gradient is zero, not the gradient."),
)  # fmt: skip


@choice
def above_the_cap() -> str:
    return "c"


above_the_cap.mistake_table(
    still_constrained=("a", "L is minimised with no constraints. What shape does it have as a function of ξᵢ?"),
    wrong_way=("b", "Work out the sign of the derivative in ξᵢ for these multipliers."),
    too_high=("d", "D ≤ P holds for all multipliers that are not negative, however large."),
)  # fmt: skip


def scored(rng: Rng) -> Cases:
    for n in (1, 4, 11):
        C = rng.uniform(1.5, 5)
        yield rng.normal(0.5, 1.5, size=n), rng.uniform(0.1, 0.9, size=n) * C, C
    # Each group of multipliers, in each place.
    C = rng.uniform(0.2, 0.9)
    s = np.repeat([rng.uniform(1.2, 3), 1, rng.uniform(0.1, 0.9), 0, rng.uniform(-3, -0.2)], 3)
    yield s, np.tile([0, rng.uniform(0.1, 0.4), 1], 5) * C, C
    # A score near 1, or a multiplier near a bound, still has a share.
    C = 100.0 * rng.integers(10, 40)
    yield np.array([1.000001, 0.999999, 900, -900]), np.array([C / 2, C / 2, 1e-6, C - 0.001]), C


@question(inputs=scored, examples=[(np.array([3.0, 0.25, 1]), np.array([0.5, 2, 1]), 3.0)])
def gap_shares(s: Vector, lam: Vector, C: float) -> Vector:
    xi, mu = np.maximum(0, 1 - s), C - lam
    return lam * (s - 1 + xi) + mu * xi


@gap_shares.alternative
def by_cases(s: Vector, lam: Vector, C: float) -> list[float]:
    shares = []
    for i in range(len(s)):
        if s[i] >= 1:
            shares.append(lam[i] * (s[i] - 1))
        else:
            shares.append((C - lam[i]) * (1 - s[i]))
    return shares


@gap_shares.alternative
def larger_of_two(s: Vector, lam: Vector, C: float) -> Vector:
    return np.maximum(lam * (s - 1), (lam - C) * (s - 1))


gap_shares.mistake_table(
    mu_lost=(lambda s, lam: lam * np.maximum(0, s - 1),
        "Points with slack never get a share. What became of the product with μ?"),
    lam_lost=(lambda s, lam, C: (C - lam) * np.maximum(0, 1 - s),
        "Points beyond the margin never get a share, even if they still push."),
    mu_is_the_cap=(lambda gap_shares, s, lam: gap_shares + lam * np.maximum(0, 1 - s),
        "A point with slack gets the same share whatever its λ. What does stationarity say about μ?"),
    not_clipped=(lambda s, lam, C: (C - lam) * (1 - s),
        "Some shares are negative, because some slacks are."),
    negated=(lambda gap_shares: -gap_shares, "These add up to L − P. No share can be negative."),
)  # fmt: skip

four_shares = gap_shares.by_hand(on=FOUR, decimals=2, by_entry=True)


@by_hand()
def impostor() -> list[float]:
    return [0.5, 1]


@impostor.requires
def out_of_range(pair: Vector) -> bool:
    """The multiplier must be above zero, and at most C."""
    return bool(0 < pair[1] <= 2)


@impostor.requires
def caught(pair: Vector) -> bool:
    """The checker rejects this point. Work out its slack, and then the product."""
    return bool(pair[0] <= 1)


@impostor.requires
def genuine(pair: Vector) -> bool:
    """This point could occur at the optimum. Which KKT condition does the checker leave out?"""
    return bool(pair[0] < 1 and pair[1] < 2)


def balanced(rng: Rng) -> Cases:
    for n, d in [(2, 1), (5, 2), (4, 4), (9, 3)]:
        X, y = rng.normal(size=(n, d)), rng.permutation(np.resize([-1.0, 1], n))
        lam = rng.uniform(0.5, 3, size=n)
        lam[y > 0] *= lam[y < 0].sum() / lam[y > 0].sum()
        yield X @ X.T, y, lam, rng.uniform(0.2, 0.45) if n % 2 else rng.uniform(1.5, 4)
    # With C this small, adding 1e-6 to it shows, but adding 1e-8 does not. A repeated point counts each time.
    x = np.array([2.0, -1, 2, 3])
    yield np.outer(x, x), np.array([1.0, -1, 1, -1]), np.array([1.0, 2, 1, 0]), int(rng.integers(20, 60)) / 1e3


@question(inputs=balanced, examples=[(np.array([[5.0, 1], [1, 2]]), np.array([1.0, -1]), np.array([3.0, 3]), 2.0)])
def squared_dual(G: Matrix, y: Vector, lam: Vector, C: float) -> float:
    return float(lam.sum() - (lam * y) @ G @ (lam * y) / 2 - lam @ lam / (2 * C))


@squared_dual.alternative
def pair_by_pair(G: Matrix, y: Vector, lam: Vector, C: float) -> float:
    total = 0.0
    for i in range(len(y)):
        xi = lam[i] / C
        total += C / 2 * xi**2 + lam[i] * (1 - xi)
        for j in range(len(y)):
            total -= lam[i] * lam[j] * y[i] * y[j] * G[i, j] / 2
    return total


@squared_dual.alternative
def on_the_diagonal(G: Matrix, y: Vector, lam: Vector, C: float) -> float:
    return float(np.sum(lam) - 0.5 * np.sum(np.outer(lam * y, lam * y) * (G + np.eye(len(y)) / C)))


squared_dual.mistake_table(
    slack_dropped=(lambda squared_dual, lam, C: squared_dual + lam @ lam / (2 * C),
        "This is the ordinary dual. With squared slack, the terms in ξ do not cancel."),
    only_the_charge=(lambda squared_dual, lam, C: squared_dual + lam @ lam / C,
        "The slacks raise your floor. Put the best ξ into every term of L that holds it."),
    only_the_constraint=(lambda squared_dual, lam, C: squared_dual - lam @ lam / (2 * C),
        "The slacks lower your floor twice as far as they should. Is their charge in P still there?"),
    labels_dropped=(lambda G, y, lam, C: squared_dual(G, abs(y), lam, C),
        "The labels play no part. Which θ minimises L?"),
)  # fmt: skip
