"""The kernel SVM: a prediction is a weighted vote of the support vectors."""

import math

import numpy as np

from mlbank.exercise import Cases, Function, Matrix, Rng, Vector, by_hand, choice, question

XOR = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), np.array([1, -1, -1, 1])


@by_hand(on=XOR)
def kernel_values(X: Matrix, y: Vector) -> Vector:
    return (1 + X @ X[0]) ** 2


@kernel_values.mistake
def not_squared(X: Matrix, y: Vector) -> Vector:
    """These are the values inside the bracket. The kernel takes one more step."""
    return 1 + X @ X[0]


@kernel_values.mistake
def constant_dropped(X: Matrix, y: Vector) -> Vector:
    """The 1 inside the bracket is missing."""
    return (X @ X[0]) ** 2


@kernel_values.mistake
def constant_outside(X: Matrix, y: Vector) -> Vector:
    """The 1 is added after squaring. It belongs inside the bracket."""
    return 1 + (X @ X[0]) ** 2


@kernel_values.mistake
def kernel_values_linear_kernel(X: Matrix, y: Vector) -> Vector:
    """These are the inner products. Put each into the kernel's formula."""
    return X @ X[0]


@kernel_values.mistake
def labels_included(X: Matrix, y: Vector) -> Vector:
    """A square cannot be negative. The labels belong to the votes, not to the kernel."""
    return y * kernel_values(X, y)


@kernel_values.mistake
def minus_lost(X: Matrix, y: Vector) -> Vector:
    """Look again at the opposite corner. What is the sign of its inner product with (1, 1)?"""
    return (1 + abs(X @ X[0])) ** 2


@kernel_values.mistake
def minus_kept(X: Matrix, y: Vector) -> Vector:
    """A square cannot be negative. Look again at the opposite corner."""
    return np.sign(not_squared(X, y)) * kernel_values(X, y)


@by_hand(on=XOR, decimals=3)
def xor_lam(X: Matrix, y: Vector) -> float:
    return 1 / (y @ kernel_values(X, y))


@xor_lam.mistake
def xor_lam_labels_ignored(X: Matrix, y: Vector) -> float:
    """All four corners vote for +1 in your sum. Each vote should carry its corner's label."""
    return 1 / kernel_values(X, y).sum()


@xor_lam.mistake
def own_vote_only(X: Matrix, y: Vector) -> float:
    """You count only the corner's vote for itself. The other three vote too, and do not quite cancel."""
    return 1 / kernel_values(X, y)[0]


@xor_lam.mistake
def opposite_corner_against(X: Matrix, y: Vector) -> float:
    """The other three corners all vote against in your sum. Check the opposite corner's label and kernel value."""
    return 1 / (kernel_values(X, y) @ [1, -1, -1, -1])


@xor_lam.mistake
def opposite_corner_silent(X: Matrix, y: Vector) -> float:
    """The opposite corner is missing from your sum. It is far away, but its kernel value is not 0."""
    return 1 / (y[:3] @ kernel_values(X, y)[:3])


@xor_lam.mistake
def not_inverted(X: Matrix, y: Vector) -> float:
    """This is the number that multiplies λ in the vote. One step is left: solve for λ."""
    return y @ kernel_values(X, y)


@xor_lam.mistake
def shares_of_one(X: Matrix, y: Vector) -> float:
    """The multipliers need not add up to 1. It is the decision value at (1, 1) that must be 1."""
    return 1 / len(y)


@choice
def xor_formula() -> str:
    return "d"


@xor_formula.mistake
def fits_the_corners() -> str:
    """This is right at the four corners, but not elsewhere. What do the four votes add up to at (0, 0)?"""
    return "a"


@xor_formula.mistake
def xor_formula_labels_ignored() -> str:
    """This is never negative: it is the sum with every label taken as +1. Two of the votes are subtracted."""
    return "b"


@xor_formula.mistake
def cross_term_once() -> str:
    """The signs are right, but what is this at (1, 1)? Check λ, and the coefficient of x₁x₂ in each square."""
    return "c"


@xor_formula.mistake
def squares_left_over() -> str:
    """This fits the corners, but so do other formulas. Expand the four votes: what becomes of x₁² and x₂²?"""
    return "e"


@by_hand(own="my_numbers")
def my_value(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    return (lam * y) @ (1 + X @ x) ** 2 + theta0


@my_value.mistake
def my_value_labels_ignored(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """The labels play no part, so every point votes for +1. Each vote should carry its point's label."""
    return my_value(X, abs(y), lam, theta0, x)


@my_value.mistake
def my_value_multipliers_ignored(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."""
    return my_value(X, y, np.ones(len(y)), theta0, x)


@my_value.mistake
def my_value_theta0_inside(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """θ₀ is added once for each training point. Add it once, after the sum."""
    return my_value(X, y, lam, len(y) * theta0, x)


@my_value.mistake
def my_value_theta0_dropped(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it
    after the sum."""
    return my_value(X, y, lam, 0, x)


@my_value.mistake
def my_value_minus_theta0(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."""
    return my_value(X, y, lam, -theta0, x)


@my_value.mistake
def my_value_linear_kernel(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """The square is missing: your votes use xᵀz or 1 + xᵀz, which can only give a straight boundary."""
    return float((lam * y) @ X @ x) + theta0


@my_value.mistake
def my_value_sign_of_each_term(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as
    they are."""
    return np.sign(lam * y).sum() + theta0


@my_value.mistake
def my_value_constant_dropped(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """The kernel's 1 is missing, or is added after squaring. It belongs inside the bracket."""
    return (lam * y) @ (X @ x) ** 2 + theta0


@my_value.mistake
def my_value_minus_kept(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """One bracket is negative, and its square came out negative too. Only the label gives a vote its sign."""
    return (lam * y) @ ((1 + X @ x) * abs(1 + X @ x)) + theta0


@my_value.mistake
def my_value_sign_only(X: Matrix, y: Vector, lam: Vector, theta0: float, x: Vector) -> float:
    """This is a label. The question asks for the decision value, before its sign is taken."""
    return np.sign(my_value(X, y, lam, theta0, x))


# These two stand for the notebook's given functions of the same names.
def fading(x: Vector, z: Vector) -> float:
    return 0.5 ** float(np.abs(np.subtract(x, z)).sum())


def overlap(x: Vector, z: Vector) -> float:
    return float(np.minimum(x, z).sum())


def machines(rng: Rng) -> Cases:
    for kernel, n, m, d in [(fading, 4, 3, 2), (overlap, 3, 3, 3), (overlap, 2, 1, 4), (fading, 1, 2, 1)]:
        y, lam = np.resize([-1.0, 1], n) * rng.choice([-1, 1]), rng.uniform(0.5, 2, size=n)
        if n > 1:
            lam[y > 0] *= lam[y < 0].sum() / lam[y > 0].sum()  # as after training, Σλy = 0
        theta0 = rng.uniform(0.1, 0.4) * rng.choice([-1, 1])
        yield kernel, rng.uniform(0, 3, size=(n, d)), y, lam, theta0, rng.uniform(0, 3, size=(m, d))
    # Whole numbers, a silent point, and decision values of either sign, large and small. One is exactly 0.
    for flip in (1, -1):
        shift = float(rng.integers(1, 5))
        X, X_new = shift + np.array([[0], [2], [3], [5]]), shift + rng.permutation([[-2], [0], [1], [2], [3], [4], [8]])
        yield fading, X, flip * np.array([1.0, -1, -1, 1]), np.array([3.0, 4, 0, 1]), flip * 0.4375, X_new
    # A row of new points across the boundary, which each slip with θ₀ moves by a different distance.
    X, X_new = np.array([[0.0], [3], [4]]), np.arange(0.25, 3, 0.25)[:, None]
    yield overlap, X, np.array([-1.0, 1, 1]), np.array([2, 1.5, 0.5]), -rng.uniform(0.8, 0.9), X_new


EXAMPLES = [
    (fading, np.array([[0.0], [1], [3]]), np.array([1.0, -1, 1]), np.array([1.0, 3, 2]), 0.25, np.array([[1.0], [4]])),
    (
        overlap,
        np.array([[1.0, 0], [0, 2]]),
        np.array([1.0, -1]),
        np.array([2.0, 2]),
        -2.0,
        np.array([[3.0, 0], [0, 1], [0, 0]]),
    ),
]


def votes(kernel: Function, X: Matrix, y: Vector, lam: Vector, X_new: Matrix) -> Matrix:
    """One row for each new point, and one column for each training point."""
    return lam * y * np.array([[kernel(x_i, x) for x_i in X] for x in X_new])


def labels(values: Vector) -> Vector:
    return np.where(values >= 0, 1, -1)


@question(inputs=machines, examples=EXAMPLES)
def decision_values(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    return votes(kernel, X, y, lam, X_new).sum(axis=1) + theta0


@decision_values.alternative
def point_by_point(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> list[float]:
    support = [i for i in range(len(X)) if lam[i] > 1e-8]
    return [theta0 + sum(lam[i] * y[i] * kernel(X[i], x) for i in support) for x in X_new.tolist()]


@decision_values.alternative
def as_a_column(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Matrix:
    K = np.vectorize(kernel, signature="(d),(d)->()")(X[:, None], X_new[None])
    return K.T @ np.diag(y) @ lam[:, None] + theta0


@decision_values.mistake
def labels_ignored(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The labels play no part, so every point votes for +1. Each vote should carry its point's label."""
    return decision_values(kernel, X, abs(y), lam, theta0, X_new)


@decision_values.mistake
def multipliers_ignored(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."""
    return decision_values(kernel, X, y, np.ones(len(y)), theta0, X_new)


@decision_values.mistake
def theta0_inside(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ is added once for each training point. Add it once, after the sum."""
    return decision_values(kernel, X, y, lam, len(y) * theta0, X_new)


@decision_values.mistake
def theta0_dropped(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it
    after the sum."""
    return decision_values(kernel, X, y, lam, 0, X_new)


@decision_values.mistake
def minus_theta0(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."""
    return decision_values(kernel, X, y, lam, -theta0, X_new)


@decision_values.mistake
def linear_kernel(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You use the plain inner product in place of the kernel, which can only give a straight boundary."""
    return decision_values(np.dot, X, y, lam, theta0, X_new)


@decision_values.mistake
def sign_of_each_term(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as
    they are."""
    return np.sign(votes(kernel, X, y, lam, X_new)).sum(axis=1) + theta0


@decision_values.mistake
def votes_averaged(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The votes are averaged. They should be added up, or θ₀ counts for too much."""
    return decision_values(kernel, X, y, lam / len(y), theta0, X_new)


@decision_values.mistake
def kernel_fixed(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You always call `fading`. Call the argument `kernel`, so that any kernel can be used."""
    return decision_values(fading, X, y, lam, theta0, X_new)


@decision_values.mistake
def training_points(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You give one result for each training point. The points to classify are the rows of `X_new`."""
    return decision_values(kernel, X, y, lam, theta0, X)


@decision_values.mistake
def last_vote_only(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """Only the last training point is heard. Add each vote to the total, rather than replacing it."""
    return votes(kernel, X, y, lam, X_new)[:, -1] + theta0


@decision_values.mistake
def total_not_reset(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """Only the first result can be trusted: each one includes the votes for the points before it. Start the
    total afresh for each new point."""
    return np.cumsum(votes(kernel, X, y, lam, X_new).sum(axis=1)) + theta0


@decision_values.mistake
def first_point_only(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """Only the first new point gets a result. Is your `return` inside the loop?"""
    return decision_values(kernel, X, y, lam, theta0, X_new[:1])


@decision_values.mistake
def sign_only(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """These are predictions. This function should return the decision values, before their signs are taken."""
    return labels(decision_values(kernel, X, y, lam, theta0, X_new))


@decision_values.mistake
def not_added_up(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Matrix:
    """You return every vote separately. Add up the votes for each new point."""
    return votes(kernel, X, y, lam, X_new) + theta0


@decision_values.mistake
def wrong_axis(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You add over the new points. The sum runs over the training points: check the axis."""
    return votes(kernel, X, y, lam, X_new).sum(axis=0) + theta0


@decision_values.mistake
def one_total(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> float:
    """The votes for all the new points are added into one number. Each new point needs its own sum."""
    return votes(kernel, X, y, lam, X_new).sum() + theta0


@decision_values.mistake
def whole_arrays(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """`kernel` takes two single points and gives one number. Call it for each pair of rows, not on all of X."""
    return np.array([np.sum(lam * y * kernel(X, x)) + theta0 for x in X_new])


@question(inputs=machines, examples=EXAMPLES, uses=[decision_values])
def predict(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    return labels(decision_values(kernel, X, y, lam, theta0, X_new))


@predict.alternative
def by_cases(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> list[int]:
    return [-1 if value < 0 else 1 for value in point_by_point(kernel, X, y, lam, theta0, X_new)]


@predict.alternative
def by_arithmetic(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Matrix:
    return 2.0 * (as_a_column(kernel, X, y, lam, theta0, X_new) >= 0) - 1


@predict.mistake
def tie_as_zero(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """A decision value of exactly 0 gets the label 0, as `np.sign` gives. Which label should a tie get?"""
    return np.sign(decision_values(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def tie_as_negative(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """A decision value of exactly 0 gets the label −1. Check your comparison against the rule for ties."""
    return -labels(-decision_values(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def zero_and_one(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You return 0 and 1, or False and True. The labels of an SVM are −1 and +1."""
    return decision_values(kernel, X, y, lam, theta0, X_new) >= 0


@predict.mistake
def threshold_of_a_half(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You compare with 0.5, as for a probability. A decision value is not one: only its sign counts."""
    return labels(decision_values(kernel, X, y, lam, theta0, X_new) - 0.5)


@predict.mistake
def threshold_at_the_margin(
    kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix
) -> Vector:
    """You compare with 1, the edge of the margin. A prediction depends only on the side of the boundary."""
    return labels(decision_values(kernel, X, y, lam, theta0, X_new) - 1)


@predict.mistake
def values_returned(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """These are the decision values. One step is left: turn each into a label."""
    return decision_values(kernel, X, y, lam, theta0, X_new)


@predict.mistake
def predict_labels_ignored(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """The labels play no part, so every point votes for +1. Each vote should carry its point's label."""
    return labels(labels_ignored(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def predict_multipliers_ignored(
    kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix
) -> Vector:
    """The multipliers play no part, so every point speaks equally loudly. Weight each vote by its λ."""
    return labels(multipliers_ignored(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def predict_theta0_inside(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ is added once for each training point. Add it once, after the sum."""
    return labels(theta0_inside(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def theta0_twice(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ is added a second time. The decision values already include it."""
    return labels(decision_values(kernel, X, y, lam, theta0, X_new) + theta0)


@predict.mistake
def predict_theta0_dropped(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ has no effect. Either it is left out, or it is inside each vote, where the labels cancel it. Add it
    after the sum."""
    return labels(theta0_dropped(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def predict_minus_theta0(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """θ₀ enters with the wrong sign. It already carries its own sign: look again at the formula for f."""
    return labels(minus_theta0(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def predict_linear_kernel(kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix) -> Vector:
    """You use the plain inner product in place of the kernel, which can only give a straight boundary."""
    return labels(linear_kernel(kernel, X, y, lam, theta0, X_new))


@predict.mistake
def predict_sign_of_each_term(
    kernel: Function, X: Matrix, y: Vector, lam: Vector, theta0: float, X_new: Matrix
) -> Vector:
    """You take the sign of each vote, so a faint voice counts as much as a loud one. Add up the votes as
    they are."""
    return labels(sign_of_each_term(kernel, X, y, lam, theta0, X_new))


def pairs_and_widths(rng: Rng) -> Cases:
    for d in (2, 3, 1, 5):
        yield rng.normal(size=d), rng.normal(size=d), rng.uniform(0.05, 0.4)
    x = rng.integers(-3, 4, size=2).astype(float)
    yield x, x.copy(), 0.5
    yield x, x + np.array([1, -2]), 0.25
    yield np.array([0.5, 0.25]), np.array([0.25, 0.75]), float(rng.integers(2, 5))


@question(inputs=pairs_and_widths, examples=[(np.array([2.0, -1]), np.array([1.0, 4]), 0.1)])
def rbf_kernel(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(-gamma * np.sum((x - z) ** 2))


@rbf_kernel.alternative
def with_the_math_module(x: Vector, z: Vector, gamma: float) -> float:
    return math.exp(-gamma * math.dist(x, z) ** 2)


@rbf_kernel.alternative
def from_inner_products(x: Vector, z: Vector, gamma: float) -> float:
    return np.exp(gamma * (2 * x @ z - x @ x - z @ z))


@rbf_kernel.mistake
def distance_not_squared(x: Vector, z: Vector, gamma: float) -> float:
    """The exponent holds the distance, not its square. `np.linalg.norm` has already taken a square root."""
    return np.exp(-gamma * np.linalg.norm(x - z))


@rbf_kernel.mistake
def exponent_sign(x: Vector, z: Vector, gamma: float) -> float:
    """Your value grows as the points move apart, and it should fade. Check the sign of the exponent."""
    return rbf_kernel(x, z, -gamma)


@rbf_kernel.mistake
def gamma_ignored(x: Vector, z: Vector, gamma: float) -> float:
    """The argument `gamma` is never used."""
    return rbf_kernel(x, z, 1)


@rbf_kernel.mistake
def gamma_as_sigma(x: Vector, z: Vector, gamma: float) -> float:
    """You use the form with 2σ² in a denominator, with γ in place of σ. Here γ simply multiplies."""
    return rbf_kernel(x, z, 1 / (2 * gamma**2))


@rbf_kernel.mistake
def divided_by_gamma(x: Vector, z: Vector, gamma: float) -> float:
    """You divide by γ. It multiplies the squared distance."""
    return rbf_kernel(x, z, 1 / gamma)


@rbf_kernel.mistake
def exponent_halved(x: Vector, z: Vector, gamma: float) -> float:
    """There is a ½ in your exponent, as in the normal density. Here γ already includes it."""
    return rbf_kernel(x, z, gamma / 2)


@rbf_kernel.mistake
def gamma_outside(x: Vector, z: Vector, gamma: float) -> float:
    """γ multiplies your result. It belongs in the exponent."""
    return gamma * rbf_kernel(x, z, 1)


@rbf_kernel.mistake
def square_outside(x: Vector, z: Vector, gamma: float) -> float:
    """The square is applied to the exponential. Check your brackets: it belongs on the distance."""
    return distance_not_squared(x, z, gamma) ** 2


@rbf_kernel.mistake
def sum_then_square(x: Vector, z: Vector, gamma: float) -> float:
    """You add the differences and then square, so they can cancel. Square each difference first."""
    return np.exp(-gamma * np.sum(x - z) ** 2)


@rbf_kernel.mistake
def difference_of_squares(x: Vector, z: Vector, gamma: float) -> float:
    """‖x − z‖² is not ‖x‖² − ‖z‖². Subtract the points first, then square."""
    return np.exp(-gamma * np.sum(x**2 - z**2))


@rbf_kernel.mistake
def not_summed(x: Vector, z: Vector, gamma: float) -> Vector:
    """You get one value for each coordinate. The squared distance adds them up, inside the exponential."""
    return np.exp(-gamma * (x - z) ** 2)


@rbf_kernel.mistake
def summed_outside(x: Vector, z: Vector, gamma: float) -> float:
    """The sum over the coordinates is outside the exponential. It belongs inside."""
    return not_summed(x, z, gamma).sum()


@rbf_kernel.mistake
def mean_for_sum(x: Vector, z: Vector, gamma: float) -> float:
    """You average the squared differences. A squared distance is their sum."""
    return rbf_kernel(x, z, gamma / len(x))


@rbf_kernel.mistake
def no_exponential(x: Vector, z: Vector, gamma: float) -> float:
    """This is the exponent. One step is left."""
    return -gamma * np.sum((x - z) ** 2)


@choice
def large_gamma() -> str:
    return "a"


@large_gamma.mistake
def nearest_neighbour() -> str:
    """The nearest point is the loudest, but how loud is it? Work out K when γ‖x − z‖² is large."""
    return "b"


@large_gamma.mistake
def gamma_as_width() -> str:
    """That is what a very small γ does. Does a larger γ make a voice carry further, or less far?"""
    return "c"


@large_gamma.mistake
def training_error_trusted() -> str:
    """Each training point is right because it hears its own voice. Whose voice does a new point hear?"""
    return "d"


@choice
def island() -> str:
    return "c"


@island.mistake
def c_as_tolerance() -> str:
    """C is the price of a violation, not an allowance for one. How loud must one point be to outvote all
    its neighbours?"""
    return "a"


@island.mistake
def smaller_island() -> str:
    """That makes the island smaller, but also safer: the neighbours' voices no longer reach the point."""
    return "b"


@island.mistake
def silent_points() -> str:
    """What do those points add to f(x)? And is the point that holds up the island one of them?"""
    return "d"
