"""Feature maps: a plane in feature space is a circle on the page."""

import math

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

POINTS = np.array([[1.0, 3], [-2, 0.5], [2, -1]])


def points(rng: Rng) -> Cases:
    for n in [5, 1, 2, 3, 9]:
        yield (rng.normal(scale=2, size=(n, 2)),)
    yield (np.array([[0.0, 0], [-1, 4], [2, 5], rng.integers(-9, -1, size=2)]),)
    # A far point comes twice, and is neither clipped nor dropped.
    yield (np.array([[300.0, -40], [0.01, 0.02], [300, -40]]) * rng.integers(2, 30),)


def plane_of(centre: Vector, r: float, scale: float) -> tuple[Vector, float]:
    return scale * np.array([*(-2 * centre), 1]), scale * float(centre @ centre - r**2)


def planes(rng: Rng) -> Cases:
    for scale in [2.5, -0.5, 1, -3]:
        yield plane_of(rng.uniform(0.5, 3, size=2) * rng.choice([-1, 1], size=2), rng.uniform(1.3, 4), scale)
    yield plane_of(np.zeros(2), rng.uniform(1.3, 4), 0.25)
    yield np.array([3.0, -5, 2]), -float(rng.integers(1, 9))
    # A nearly upright plane cuts a huge circle, which adding 1e-6 to θ₃ would move, but not adding 1e-8.
    yield np.array([rng.integers(2, 30), -5, 0.05]), -2.0


def points_and_planes(rng: Rng) -> Cases:
    for n, scale in [(8, 2.5), (3, -0.5), (1, 1), (2, -3), (16, 0.2)]:
        centre, r = rng.uniform(0.5, 2, size=2) * rng.choice([-1, 1], size=2), rng.uniform(1.3, 3)
        # Just inside and just outside by turns, but never so near that rounding decides.
        distance = r * (1 + np.resize([-1, 1], n) * rng.uniform(0.02, 0.3, size=n))
        angle = rng.uniform(0, 2 * np.pi, size=n)
        yield centre + distance[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), *plane_of(centre, r, scale)
    # Three points exactly on the circle, with either class inside. Their distances from the origin are whole
    # numbers, so the ties survive a norm that is squared again.
    for scale in [1, -0.5]:
        size = float(rng.integers(1, 4))
        X = size * np.array([[6, 8], [3, 4], [6, 0], [7, 8], [0, 8], [5, 0]])
        yield X, *plane_of(size * np.array([3, 4]), 5 * size, scale)
    # Near and far along one ray, so that wrong boundaries differ from each other too.
    yield np.outer(np.arange(-8, 9), [0.5, 0.25]), np.array([-2.5, -1, 1]), rng.uniform(0.9, 1.1)
    yield np.array([[0.5, 0], [-3, 0], [1.5, 0], [0, 6]]), np.array([0.0, 0, 1]), -rng.uniform(3.5, 5)
    # With θ₃ = 0 the boundary is a straight line.
    yield np.array([[2.0, 1], [-1, 3], [0, -4], [rng.integers(3, 9), 0]]), np.array([1.0, -1, 0]), -1.0
    # This circle passes through the origin, so f is tiny on either side of it, though `np.isclose` sees no tie.
    yield np.array([[-2e-8, 0], [2e-8, 0], [-2e-8, 0]]), np.array([rng.integers(2, 30), 3.0, 1]), 0.0


@question(inputs=points, examples=[(POINTS,), (POINTS[:2],)])
def phi(X: Matrix) -> Matrix:
    return np.column_stack([X, np.sum(X**2, axis=1)])


@phi.alternative
def point_by_point(X: Matrix) -> list[list[float]]:
    return [[x1, x2, x1 * x1 + x2 * x2] for x1, x2 in X]


@phi.alternative
def by_the_norm(X: Matrix) -> Matrix:
    return np.hstack([X, np.linalg.norm(X, axis=1, keepdims=True) ** 2])


lifted = phi.by_hand(on=(np.array([[6, -8]]),), view=np.ravel)


@phi.mistake
def square_of_sum(X: Matrix) -> Matrix:
    """The third feature is (x₁ + x₂)². Square each coordinate before you add."""
    return np.column_stack([X, X.sum(axis=1) ** 2])


@phi.mistake
def radius_not_squared(X: Matrix) -> Matrix:
    """The third feature is the distance from the origin. Our map takes no square root."""
    return np.column_stack([X, np.linalg.norm(X, axis=1)])


@lifted.mistake
def negative_square(X: Matrix) -> Matrix:
    """The square of the negative coordinate came out negative. Put it in brackets before you square it."""
    return np.column_stack([X, np.sum(X * abs(X), axis=1)])


@phi.mistake
def height_only(X: Matrix) -> Vector:
    """This is the new feature alone. φ keeps the two old ones in front of it."""
    return np.sum(X**2, axis=1)


phi.mistake_table(
    all_squared=(lambda X: np.column_stack([X**2, np.sum(X**2, axis=1)]),
        "The first two features are squared as well. They should pass through unchanged."),
    doubled=(lambda X: np.column_stack([X, np.sum(X * 2, axis=1)]),
        "The coordinates are doubled, not squared. In Python a power is `**`."),
    one_height_for_all=(lambda X: np.column_stack([X, np.full(len(X), np.sum(X**2))]),
        "Every point gets the same height: your sum or norm runs over the whole of X. Take it along each row."),
    height_first=(lambda phi: np.roll(phi, 1, axis=1),
        "The new feature is in the first column. θ₃ expects it in the last."),
    squares_not_added=(lambda X: np.hstack([X, X**2]),
        "You have four features: the two squares are kept apart. Our map adds them into one."),
    ones_added=(lambda phi, X: np.column_stack([np.ones(len(X)), phi]),
        "There is a column of ones. Here θ₀ is kept separate, so φ has only three features."),
)  # fmt: skip

phi.bug_table(
    rows_for_columns=(lambda X: np.array([X[0], X[1], X[0] ** 2 + X[1] ** 2]),
        "`X[0]` is the first point, not the first coordinate of every point. Take columns of X."),
    joined_end_to_end=(lambda phi: phi.T.ravel(),
        "The three columns are joined end to end in one long vector. Look at `np.column_stack`."),
    flat_column=(lambda X: np.hstack([X, np.sum(X**2, axis=1)]),
        "NumPy could not join your arrays. The new feature must be a column of shape (n, 1), and go beside X."),
    caret=(lambda X: np.column_stack([X, (X[:, 0] ^ 2) + (X[:, 1] ^ 2)]),
        "A NumPy operation refused these numbers. Did you write `^` for a power? In Python that is `**`."),
)  # fmt: skip


@by_hand(on=(4, 5))
def plane_height(inner: float, outer: float) -> float:
    return (inner**2 + outer**2) / 2


@plane_height.requires
def plane_height_radius_not_squared(height: Vector, inner: float, outer: float) -> bool:
    """This lies between the two radii, but a ring's height is not its radius. Lift one point of each ring."""
    return not inner <= height <= outer


@plane_height.requires
def offset_for_height(height: Vector, inner: float, outer: float) -> bool:
    """This would do as θ₀, but the question asks for the plane's height. No point is lifted below 0."""
    return not inner**2 < -height < outer**2


@plane_height.requires
def touches_a_ring(height: Vector, inner: float, outer: float) -> bool:
    """One of the rings lies exactly in this plane. The plane must pass strictly between them."""
    return float(height) not in (inner**2, outer**2)


@plane_height.requires
def too_low(height: Vector, inner: float, outer: float) -> bool:
    """Both rings are above this plane. How high does φ lift a point of the inner ring?"""
    return bool(height > inner**2)


@plane_height.requires
def too_high(height: Vector, inner: float, outer: float) -> bool:
    """Both rings are below this plane. How high does φ lift a point of the outer ring?"""
    return bool(height < outer**2)


def labels(f: Vector) -> Vector:
    return np.where(f >= 0, 1, -1)


@question(
    inputs=points_and_planes,
    examples=[
        (POINTS, np.array([-2.0, 0, 1]), -6.0),
        (np.array([[1.0, 1], [2, 0], [1, -2]]), np.array([0.0, 0, -1]), 4.0),
    ],
    uses=[phi],
)
def predict(X: Matrix, theta: Vector, theta0: float) -> Vector:
    return labels(phi(X) @ theta + theta0)


@predict.alternative
def written_out(X: Matrix, theta: Vector, theta0: float) -> list[int]:
    return [-1 if theta[0] * a + theta[1] * b + theta[2] * (a * a + b * b) < -theta0 else 1 for a, b in X]


@predict.alternative
def as_a_column(X: Matrix, theta: Vector, theta0: float) -> Matrix:
    return 2.0 * (by_the_norm(X) @ theta[:, None] + theta0 >= 0) - 1


predict.mistake_table(
    tie_is_negative=(lambda phi, theta, theta0: np.where(phi @ theta + theta0 > 0, 1, -1),
        "A point exactly on the boundary gets −1. Check your comparison."),
    zero_and_one=(lambda predict: predict > 0, "Your labels are 0 and 1, or False and True. Here they are −1 and +1."),
    no_threshold=(lambda phi, theta, theta0: phi @ theta + theta0,
        "These are the values of f. One step is left: turn each into a label."),
    theta0_dropped=(lambda X, theta: predict(X, theta, 0),
        "θ₀ is never used, so your plane always passes through the origin."),
    minus_theta0=(lambda X, theta, theta0: predict(X, theta, -theta0),
        "θ₀ enters with the wrong sign. It is added to θᵀφ(x), and is not a threshold to compare with."),
    height_dropped=(lambda X, theta, theta0: labels(X @ theta[:2] + theta0),
        "The third feature is never used, so your boundary is still a straight line."),
    tilt_dropped=(lambda X, theta, theta0: labels(theta[2] * height_only(X) + theta0),
        "Only the height is used, which is right for a level plane alone. θ₁ and θ₂ need not be zero."),
    square_of_sum=(lambda X, theta, theta0: labels(square_of_sum(X) @ theta + theta0),
        "The third feature is (x₁ + x₂)². Square each coordinate before you add."),
    radius_not_squared=(lambda X, theta, theta0: labels(radius_not_squared(X) @ theta + theta0),
        "The third feature is the distance from the origin. Our map takes no square root."),
)  # fmt: skip

predict.bug_table(
    tie_is_zero=(lambda phi, theta, theta0: np.sign(phi @ theta + theta0),
        "`np.sign` gives 0 for a point exactly on the boundary, and 0 is not a label."),
    not_lifted=(lambda X, theta, theta0: labels(X @ theta + theta0),
        "The shapes in a matrix product do not fit. θ has three entries: lift X first, and put its rows on the left."),
)  # fmt: skip


def centre_of(theta: Vector) -> Vector:
    return -theta[:2] / (2 * theta[2])


def around(centre: Vector, shift: float) -> Vector:
    """The circle ‖x‖² − 2cᵀx + shift = 0, as (c₁, c₂, r)."""
    return np.append(centre, np.sqrt(centre @ centre - shift))


@question(inputs=planes, examples=[(np.array([-12.0, 6, 3]), -33.0), (np.array([1.0, 3, -2]), 6.75)])
def circle(theta: Vector, theta0: float) -> Vector:
    return around(centre_of(theta), theta0 / theta[2])


@circle.alternative
def by_the_discriminant(theta: Vector, theta0: float) -> tuple[float, float, float]:
    a, b, k = theta
    return -a / 2 / k, -b / 2 / k, math.sqrt(a * a + b * b - 4 * k * theta0) / (2 * abs(k))


@circle.alternative
def from_f_at_the_centre(theta: Vector, theta0: float) -> list[float]:
    centre = np.linalg.solve(2 * theta[2] * np.eye(2), -theta[:2])
    return [*centre, (-(phi(centre[None])[0] @ theta + theta0) / theta[2]) ** 0.5]


@circle.alternative
def divided_in_place(theta: Vector, theta0: float) -> list[float]:
    theta, theta0 = theta.copy(), theta0 / theta[2]
    theta /= -2 * theta[2]
    return [theta[0], theta[1], math.sqrt(theta[0] ** 2 + theta[1] ** 2 - theta0)]


my_circle = circle.by_hand(own="my_numbers", decimals=2, by_entry=True)


@circle.mistake
def centre_not_squared(theta: Vector, theta0: float) -> Vector:
    """The centre is right, but its coordinates enter r² without being squared."""
    return np.append(centre_of(theta), np.sqrt(centre_of(theta).sum() - theta0 / theta[2]))


circle.mistake_table(
    root_forgotten=(lambda circle: circle ** np.array([1, 1, 2]),
        "The last number is r², the right-hand side of the circle's equation. One step is left."),
    centre_sign=(lambda theta, theta0: around(-centre_of(theta), theta0 / theta[2]),
        "The centre is on the wrong side of the origin. For which x₁ is (x₁ + 3)² zero?"),
    not_halved=(lambda theta, theta0: around(2 * centre_of(theta), theta0 / theta[2]),
        "The centre is twice too far out. Multiply out (x₁ − c₁)² and look at the middle term."),
    not_divided=(lambda theta, theta0: around(-theta[:2] / 2, theta0),
        "You took θ₃ to be 1. Divide the whole equation by it before you complete the square."),
    theta0_not_divided=(lambda theta, theta0: around(centre_of(theta), theta0),
        "The centre is right, but θ₀ escaped the division by θ₃."),
    square_not_completed=(lambda theta, theta0: np.append(centre_of(theta), np.sqrt(-theta0 / theta[2])),
        "The centre is right, but the radius ignores it. Completing a square adds a term to both sides."),
    minus_theta0=(lambda theta, theta0: circle(theta, -theta0),
        "The centre is right, but θ₀ enters the radius with the wrong sign. It has crossed the equals sign."),
)  # fmt: skip

circle.bug_table(
    negative_radius=(lambda circle, theta: circle * np.array([1, 1, np.sign(theta[2])]),
        "Your radius is negative when θ₃ is. Taking θ₃² out of a square root leaves its absolute value."),
    theta3_multiplies=(lambda theta, theta0: around(-theta[:2] / 2 * theta[2], theta0 / theta[2]),
        "The centre is multiplied by θ₃. `a / 2 * b` means (a/2) × b: bracket the denominator."),
    counted_from_one=(lambda theta, theta0: around(-theta[1:3] / (2 * theta[3]), theta0 / theta[3]),
        "An index is past the end of an array. Python counts from 0, so θ₁ is `theta[0]`."),
    first_weight_as_theta0=(lambda theta: circle(theta, theta[0]),
        "The centre is right, but the radius uses `theta[0]`, which is θ₁. The number θ₀ is the argument `theta0`."),
    centre_nested=(lambda circle, theta: (centre_of(theta), circle[2]),
        "The values are right, but the centre is packed as a pair. Return three numbers in one flat list."),
)  # fmt: skip


@by_hand(on=(np.array([0, 0, 4]), -49))
def radius(theta: Vector, theta0: float) -> float:
    return circle(theta, theta0)[2]


radius.mistake_table(
    root_forgotten=(lambda radius: radius**2, "This is the plane's height, which is the square of the radius."),
    not_divided=(lambda theta0: math.sqrt(-theta0),
        "You took θ₃ to be 1. Write out f(x) = 0, and get x₁² + x₂² alone on one side."),
    divided_after_root=(lambda theta, theta0: math.sqrt(-theta0) / theta[2],
        "You divided by θ₃ after taking the root. Get x₁² + x₂² alone on one side first."),
    read_off_theta0=(lambda theta0: -theta0,
        "θ₀ is not the radius. Write out f(x) = 0, and compare it with x₁² + x₂² = r²."),
    theta3_multiplies=(lambda theta, theta0: math.sqrt(-theta0 * theta[2]),
        "You multiplied by θ₃ on the way to the other side. Which operation undoes a factor?"),
)  # fmt: skip


@choice
def how_to_train() -> str:
    return "c"


how_to_train.mistake_table(
    linear_in_what=("a",
        "f is curved in x. But for a fixed point, φ(x) is just three numbers. How does f then depend on θ?"),
    only_for_training=("b", "How many weights has the trained model, and how many features has a new point as it is?"),
    map_the_weights=("d",
        "Trained on x, the program can only look for a line, and no line splits the rings. What does φ act on?"),
)  # fmt: skip


@choice
def within_reach() -> set[str]:
    return {"a", "d"}


within_reach.mistake_table(
    rings_only=(lambda within_reach: within_reach - {"a"},
        "One is missing. No line splits the four points on the axes, but lift them: how do their heights compare?"),
    any_rings=(lambda within_reach: within_reach | {"b"},
        "One plane gives one circle. How many would it take to fence off the middle of three rings?"),
    any_data=(lambda within_reach: within_reach | {"c"},
        "Lift the four corners. How do their heights compare, and so what has the new feature added?"),
    circles_only=(lambda within_reach: within_reach - {"d"},
        "One is missing. φ keeps x₁ and x₂. What shape is the boundary when θ₃ = 0?"),
)  # fmt: skip


def arcs(rng: Rng) -> Cases:
    for n, sweep, noise in [(7, 3.5, 0.3), (3, 3, 0.1), (4, 4, 0.3), (12, 2.5, 0.15), (9, 5.5, 0.4), (5, 2, 0)]:
        centre, r = rng.uniform(1, 4, size=2) * rng.choice([-1, 1], size=2), rng.uniform(1.5, 4)
        angle = rng.uniform(0, 2 * np.pi) + np.linspace(0, sweep, n)
        distance = r * (1 + noise * np.resize([-1, 1], n) * rng.uniform(0.5, 1, size=n))
        yield (rng.permutation(centre + distance[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])),)
    # A point measured twice counts twice. Far from the origin, even a small ridge moves the circle.
    yield (np.array([[0.0, 2], [3, 0], [-2, 0], [0, 2], [2, 3]]) + rng.integers(40, 70, size=2),)


def plane_through(lifted: Matrix) -> tuple[Vector, float]:
    """The plane with θ₃ = 1 that is nearest to the lifted points, in height."""
    A = np.column_stack([lifted[:, :2], np.ones(len(lifted))])
    theta1, theta2, theta0 = np.linalg.lstsq(A, -lifted[:, 2], rcond=None)[0]
    return np.array([theta1, theta2, 1]), theta0


@question(
    inputs=arcs,
    examples=[(np.array([[7.0, 1], [2, 6], [-1, 5]]),), (np.array([[4.0, 1], [2, 1], [3, 4], [3, -2]]),)],
    uses=[phi, circle],
    tolerance=1e-4,
)
def fit_circle(X: Matrix) -> Vector:
    return circle(*plane_through(phi(X)))


@fit_circle.alternative
def by_the_normal_equation(X: Matrix) -> list[float]:
    AtA, Atb = np.zeros((3, 3)), np.zeros(3)
    for x1, x2 in X:
        row = np.array([2 * x1, 2 * x2, 1])
        AtA += np.outer(row, row)
        Atb += row * (x1 * x1 + x2 * x2)
    c1, c2, rest = np.linalg.solve(AtA, Atb)
    return [c1, c2, math.sqrt(rest + c1 * c1 + c2 * c2)]


@fit_circle.alternative
def by_a_search(X: Matrix) -> Vector:
    c, r = X.mean(axis=0), X.std()
    for _ in range(30):
        slopes = -2 * np.column_stack([X - c, np.full(len(X), r)])
        step = np.linalg.pinv(slopes) @ (np.sum((X - c) ** 2, axis=1) - r**2)
        c, r = c - step[:2], r - step[2]
    return np.append(c, abs(r))


def distances(X: Matrix, centre: Vector) -> Vector:
    return np.linalg.norm(X - centre, axis=1)


@fit_circle.mistake
def no_constant(X: Matrix) -> Vector:
    """Your circle always passes through the origin. Multiply out the bracket: which terms do not depend on the
    point?"""
    return around(np.linalg.lstsq(2 * X, height_only(X), rcond=None)[0], 0)


fit_circle.mistake_table(
    mean_as_centre=(lambda X: np.append(X.mean(axis=0), distances(X, X.mean(axis=0)).mean()),
        "You take the mean of the points as the centre. They cover only part of the rim, so their mean is off centre."),
    mean_and_root=(lambda X: np.append(X.mean(axis=0), np.sqrt(X.var(axis=0).sum())),
        "Your radius would be the best one for your centre, but the mean of the points is not the best centre."),
    mean_distance=(lambda fit_circle, X: np.append(fit_circle[:2], distances(X, fit_circle[:2]).mean()),
        "The centre is right, but the mean distance is not the best radius. This cost compares squared distances."),
    three_points=(lambda X: fit_circle(X[:3]),
        "Your circle passes through the first three points, and ignores the rest."),
    plane_returned=(lambda X: np.append(plane_through(phi(X))[0][:2], plane_through(phi(X))[1]),
        "These are the weights of a plane in feature space. One step is left: find its circle."),
    unknowns_returned=(lambda fit_circle: np.append(fit_circle[:2], fit_circle**2 @ [-1, -1, 1]),
        "The centre is right, but your third unknown is not the radius. What did it stand for?"),
)  # fmt: skip
