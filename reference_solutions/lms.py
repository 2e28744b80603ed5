"""Least mean squares: gradient descent on the least-squares cost, in batches and one example at a time."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

START = np.array([[1, 0], [1, 1], [1, 3]]), np.array([3, 1, 4]), np.array([2.0, 1])

EXAMPLES = [
    (np.array([[1.0, 2], [1, -1], [1, 4]]), np.array([1.0, 3, 2]), np.array([0.5, 2])),
    (np.array([[1.0, 2, 0], [1, -1, 3]]), np.array([1.0, 6]), np.array([0.5, 2, -1])),
]


def fits(rng: Rng) -> Cases:
    for n, d in [(6, 1), (5, 2), (3, 2), (2, 1), (4, 4), (1, 2), (12, 3)]:
        X = np.column_stack([np.ones(n), rng.normal(0.5, 1, size=(n, d))])
        yield X, rng.normal(1, 2, size=n), rng.normal(size=d + 1)
    # A repeated example counts each time, and an error counts in full, however large.
    X, y = np.column_stack([np.ones(3), rng.integers(1, 5, size=3) * [1, -1, 2]]), rng.integers(2, 10, size=3) * 1e4
    yield X[[0, 1, 2, 0]], y[[0, 1, 2, 0]], rng.integers(1, 10, size=2).astype(float)


def runaway(rng: Rng) -> tuple[Matrix, Vector, Vector, float, int]:
    """The first error is zero and the others are tiny, but the rate is so large that the walk goes far."""
    X = np.column_stack([np.ones(3), rng.permutation([2, 3, 4])])
    return X, np.append(0, rng.integers(1, 10, size=2)) / 1e10, np.zeros(2), 2.0, 11


def walks(rng: Rng) -> Cases:
    # Each rate is in units of the sharpest curvature, so the walk at 2.5 diverges. None is long enough to arrive.
    plans = [(0.3, 4), (0.8, 2), (0.5, 1), (0.4, 3), (2.5, 5), (0.2, 6), (0.1, 15), (0.6, 2)]
    for (X, y, theta), (rate, steps) in zip(fits(rng), plans, strict=True):
        yield X, y, theta, float(rate / np.linalg.norm(X, 2) ** 2), steps
    yield runaway(rng)


def single_examples(rng: Rng) -> Cases:
    for X, y, theta in fits(rng):
        yield X[0], y[0], theta, rng.uniform(0.05, 0.4)
    # A small error still moves θ, and a step that overshoots is still taken.
    yield np.array([1.0, rng.integers(5, 10)]), rng.integers(1, 10) / 1e5, np.zeros(2), 0.5


@question(inputs=fits, examples=EXAMPLES)
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (X @ theta - y)


@gradient.alternative
def slope_by_slope(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    return [sum((np.dot(theta, x) - t) * x[j] for x, t in zip(X, y, strict=True)) for j in range(len(theta))]


@gradient.alternative
def multiplied_out(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    return X.T @ X @ theta[:, None] - X.T @ y[:, None]


first_gradient = gradient.by_hand(on=START, decimals=2, by_entry=True)


first_gradient.mistake_table(
    signs_dropped=(lambda X, y, theta: X.T @ abs(X @ theta - y),
        "One of the errors has lost its sign. A prediction that is too low has a negative error."),
    slope_first=(lambda X, y, theta: gradient(X, y, theta[::-1]),
        "Your predictions swap the slope and the intercept. In θ, the intercept comes first."),
)  # fmt: skip


gradient.mistake_table(
    sign=(lambda gradient: -gradient,
        "This points downhill, and the gradient points uphill. Check the order of the subtraction in the error."),
    mean=(lambda gradient, y: gradient / len(y),
        "You divide by the number of examples. Our cost is a sum, and so is its gradient."),
    doubled=(lambda gradient: 2 * gradient,
        "This is twice the gradient. What happens to the 2 from the square, when it meets the ½ in J?"),
    halved=(lambda gradient: gradient / 2,
        "The ½ of the cost is still there. Differentiating the square brings down a factor, too."),
    theta_ignored=(lambda X, y: -X.T @ y,
        "This is the gradient at θ = 0, where every prediction is zero. Make the predictions with the given θ."),
    targets_ignored=(lambda X, theta: X.T @ X @ theta,
        "The targets play no part. Each feature is multiplied by the error, not by the prediction."),
    errors_only=(lambda X, y, theta: X @ theta - y,
        "These are the errors, one for each example. The gradient has one entry for each parameter: combine the errors "
        "with each column of X."),
    features_forgotten=(lambda X, y, theta: np.full(len(theta), np.sum(X @ theta - y)),
        "Every entry is the plain sum of the errors. That is right for θ₀ only: what does the chain rule add?"),
    errors_squared=(lambda X, y, theta: X.T @ (X @ theta - y) ** 2,
        "The errors are still squared. The cost squares them; its derivative does not."),
    intercept_dropped=(lambda X, y, theta: X.T @ (X[:, 1:] @ theta[1:] - y),
        "Your predictions leave out θ₀. It is multiplied by x₀, which is 1."),
    all_added=(lambda gradient: gradient.sum(),
        "All the slopes are added into one number. Add over the examples only, so that each parameter keeps its own."),
)  # fmt: skip

gradient.bug_table(
    transpose_missing=(lambda X, y, theta: X @ (X @ theta - y),
        "The errors meet the rows of `X`. Entry j of the gradient pairs them with column j."),
    bracket_missing=(lambda X, y, theta: X.T @ X @ theta - y,
        "`y` has an entry for each example, and it is subtracted from something with an entry for each parameter. Xᵀ "
        "must multiply the whole error, `y` included: check your brackets."),
    not_summed=(lambda X, y, theta: X.T * (X @ theta - y),
        "`*` multiplies entry by entry, so each example's term is there, but they are not added up."),
    column_minus_vector=(lambda X, y, theta: X.T @ (X @ theta[:, None] - y),
        "A column of shape (n, 1) minus a vector of shape (n,) broadcasts to n × n. Keep both the same shape."),
)  # fmt: skip


@question(inputs=walks, examples=[(*example, 0.05, 2) for example in EXAMPLES], uses=[gradient])
def gradient_descent(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    for _ in range(steps):
        theta = theta - alpha * gradient(X, y, theta)
    return theta


@gradient_descent.alternative
def in_place(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    for _ in range(steps):
        for j, slope in enumerate(slope_by_slope(X, y, theta)):
            theta[j] -= alpha * slope
    return theta


@gradient_descent.alternative
def by_matrix_powers(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Matrix:
    best = np.linalg.pinv(X) @ y[:, None]
    return best + np.linalg.matrix_power(np.eye(len(theta)) - alpha * X.T @ X, steps) @ (theta[:, None] - best)


@by_hand(on=(*START, 0.1, 1), decimals=2, uses=[first_gradient], by_entry=True)
def theta_new(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """It takes the arguments of `gradient_descent`, so that the two can share their mistakes."""
    return theta - alpha * first_gradient(X, y, theta)


@theta_new.mistake
@gradient_descent.mistake
def one_by_one(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The parameters are updated one by one, so the later slopes are measured at a θ that has already moved. Work
    out the whole gradient first."""
    theta = theta.copy()
    for _ in range(steps):
        for j in range(len(theta)):
            theta[j] -= alpha * gradient(X, y, theta)[j]
    return theta


@theta_new.mistake
@gradient_descent.mistake
def example_by_example(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """θ moves after each example, which is stochastic descent. A batch step adds up all the examples' terms at the
    same θ, and then moves once."""
    for _ in range(steps):
        for x, target in zip(X, y, strict=True):
            theta = lms_step(x, target, theta, alpha)
    return theta


@theta_new.mistake
@gradient_descent.mistake
def old_theta_lost(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """θ is replaced by the step. The step is a change, to be applied to the θ that you had."""
    for _ in range(steps):
        theta = -alpha * gradient(X, y, theta)
    return theta


@gradient_descent.mistake
def gradient_not_reset(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The gradients of earlier steps pile up in your total. Start the sum from zero at each step."""
    total = np.zeros(len(theta))
    for _ in range(steps):
        total = total + gradient(X, y, theta)
        theta = theta - alpha * total
    return theta


@gradient_descent.bug
def stopped_early(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """Your walk stops when the gradient is small. A small gradient can grow again: how many steps are asked for?"""
    for _ in range(steps):
        if np.linalg.norm(gradient(X, y, theta)) < 1e-6:
            break
        theta = theta - alpha * gradient(X, y, theta)
    return theta


WRONG_STEPS = {
    "uphill": (lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, -alpha, steps),
        "You step uphill, so the cost rises. Check the sign of the step, and the order of the subtraction in the "
        "error."),
    "mean_step": (lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, alpha / len(y), steps),
        "The step is divided by the number of examples. Our cost is a sum, and so is its gradient."),
    "alpha_lost": (lambda X, y, theta, steps: gradient_descent(X, y, theta, 1, steps),
        "You step by the whole gradient. Where does the learning rate come in?"),
    "step_doubled": (lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, 2 * alpha, steps),
        "The step is twice too long. The 2 from the square has already cancelled the ½ in J."),
    "started_from_zero": (lambda X, y, theta, alpha, steps: gradient_descent(X, y, 0 * theta, alpha, steps),
        "You start from θ = 0, as the worked example did. Start from the θ that you are given."),
}  # fmt: skip
gradient_descent.mistake_table(**WRONG_STEPS)
theta_new.mistake_table(**WRONG_STEPS)

gradient_descent.bug_table(
    step_too_few=(lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, alpha, steps - 1),
        "You take one step too few. How many times does your loop run when `steps` is 1?"),
    step_too_many=(lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, alpha, steps + 1),
        "You take one step too many. How many times does θ change when `steps` is 1?"),
    one_step_only=(lambda X, y, theta, alpha: gradient_descent(X, y, theta, alpha, 1),
        "Only one step has any effect. Is the `return` inside the loop, or does each step start from the first θ "
        "again?"),
    stale_gradient=(lambda gradient, theta, alpha, steps: theta - steps * alpha * gradient,
        "Every step uses the gradient of the starting point. The slope changes as you walk: measure it in the loop."),
    never_moved=(lambda theta: theta,
        "θ comes back as it went in. Is the result of each step stored in the variable that you return?"),
    jumped_to_the_end=(lambda X, y: np.linalg.pinv(X) @ y,
        "This is the bottom of the bowl. The question asks where the walk is after exactly `steps` steps."),
)  # fmt: skip


@question(
    inputs=single_examples,
    examples=[(X[0], y[0], theta, 0.1) for X, y, theta in EXAMPLES],
    uses=[gradient, gradient_descent],
)
def lms_step(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    return theta + alpha * (y - theta @ x) * x


@lms_step.alternative
def weight_by_weight(x: Vector, y: float, theta: Vector, alpha: float) -> list[float]:
    h = sum(theta[j] * x[j] for j in range(len(x)))
    return [theta[j] - alpha * (h - y) * x[j] for j in range(len(x))]


@lms_step.alternative
def as_a_batch_of_one(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    return gradient_descent(x[None], np.array([y]), theta, alpha, 1)


lms_step.mistake_table(
    uphill=(lambda x, y, theta, alpha: lms_step(x, y, theta, -alpha),
        "Your step makes the error larger. The sign in front of α has to match the order of the subtraction."),
    one_by_one=(lambda x, y, theta, alpha: one_by_one(x[None], np.array([y]), theta, alpha, 1),
        "The prediction is made again after each parameter changes. Make it once, with the old θ."),
    alpha_lost=(lambda x, y, theta: lms_step(x, y, theta, 1),
        "You apply the whole correction. Where does the learning rate come in?"),
    features_forgotten=(lambda x, y, theta, alpha: theta + alpha * (y - theta @ x),
        "Every parameter moves by the same amount. Each should move in proportion to its own feature."),
    intercept_not_updated=(lambda lms_step, theta: np.append(theta[0], lms_step[1:]),
        "θ₀ never moves. It follows the same rule as the others, with x₀ = 1."),
    bracket_lost=(lambda x, y, theta, alpha: theta + alpha * (y - theta @ x * x),
        "α and x should each multiply the whole difference between target and prediction. Check your brackets."),
)  # fmt: skip

lms_step.bug_table(
    mean=(lambda x, y, theta, alpha: lms_step(x, y, theta, alpha / len(x)),
        "The step is divided by the length of `x`. There is one example here, and nothing to average."),
    elementwise=(lambda x, y, theta, alpha: theta + alpha * (y - theta * x) * x,
        "`theta * x` multiplies entry by entry and adds nothing up. The prediction is one number, an inner product."),
    change_only=(lambda lms_step, theta: lms_step - theta, "This is the change in θ. Return θ after that change."),
)  # fmt: skip


def stochastic_walks(rng: Rng) -> Cases:
    # Whole passes, part of a pass, and passes that end part of the way through.
    for (X, y, theta), steps in zip(fits(rng), [8, 5, 7, 6, 1, 3, 4, 5], strict=True):
        yield X, y, theta, float(rng.uniform(0.3, 0.7) / np.max(np.sum(X**2, axis=1))), steps
    yield runaway(rng)


@question(inputs=stochastic_walks, examples=[(*example, 0.05, 4) for example in EXAMPLES], uses=[lms_step])
def stochastic_descent(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    for k in range(steps):
        theta = lms_step(X[k % len(y)], y[k % len(y)], theta, alpha)
    return theta


@stochastic_descent.alternative
def with_a_row_counter(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    i = 0
    for _ in range(steps):
        miss = y[i] - np.dot(theta, X[i])
        for j in range(len(theta)):
            theta[j] += alpha * miss * X[i][j]
        i = i + 1 if i + 1 < len(X) else 0
    return theta


@stochastic_descent.alternative
def on_repeated_rows(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    for x, target in zip(np.resize(X, (steps, len(theta))), np.resize(y, steps), strict=True):
        theta = theta - alpha * (x @ theta - target) * x
    return theta


stochastic_descent.mistake_table(
    passes_for_steps=(lambda X, y, theta, alpha, steps: stochastic_descent(X, y, theta, alpha, steps * len(y)),
        "You make `steps` passes over all the examples. Here one step uses one example."),
    one_pass=(lambda X, y, theta, alpha: stochastic_descent(X, y, theta, alpha, len(y)),
        "You visit each example once, whatever `steps` is."),
    no_second_pass=(lambda X, y, theta, alpha, steps: stochastic_descent(X, y, theta, alpha, min(steps, len(y))),
        "Your walk stops at the last example, even when there are steps left."),
    whole_passes=(lambda X, y, theta, alpha, steps: stochastic_descent(X, y, theta, alpha, steps - steps % len(y)),
        "Only whole passes are made. The walk may end part of the way through one."),
    second_row_first=(lambda X, y, theta, alpha, steps:
        stochastic_descent(np.roll(X, -1, axis=0), np.roll(y, -1), theta, alpha, steps),
        "Your walk starts with the second example. Python counts rows from 0."),
    batch=(lambda X, y, theta, alpha, steps: gradient_descent(X, y, theta, alpha, steps),
        "Each of your steps reads all the examples. That is batch descent."),
)  # fmt: skip


@by_hand(on=(np.array([1, 3]),), decimals=3)
def critical_rate(x: Vector) -> float:
    return float(2 / (x @ x))


critical_rate.mistake_table(
    first_overshoot=(lambda critical_rate: critical_rate / 2,
        "At this rate the factor is 0, and one step lands on θ*. A little more overshoots, but the gap still shrinks. "
        "Which negative factor keeps its size?"),
    mean=(lambda critical_rate, x: critical_rate * len(x),
        "Your c is half what it should be. It is the plain sum of the squares, with no ½ and no division by n."),
    not_squared=(lambda x: 2 / x.sum(), "Your c adds up the x values. It should add up their squares."),
    sum_then_square=(lambda x: 2 / x.sum() ** 2,
        "For c, you added the x values and then squared. Square each one first."),
    first_edge=(0,
        "At α = 0 the factor is 1, because nothing moves. There is a second rate at which the gap keeps its size."),
    halving_rate=(lambda critical_rate: 0.75 * critical_rate,
        "At this rate the factor is −0.5, so the gap still halves. Which negative factor keeps its size?"),
)  # fmt: skip


@choice
def new_units() -> str:
    return "d"


new_units.mistake_table(
    larger_rate=("a", "Larger x values make the bowl curve more sharply. Does a sharper bowl allow a longer stride?"),
    units_ignored=("b",
        "The best line is the same, but the bowl is not. Look at the factor: does c depend on the units of x?"),
    in_proportion=("c",
        "The rate must fall, but c is not proportional to x. Put 10x in place of x in the formula for c."),
)  # fmt: skip


@choice
def at_the_bottom() -> str:
    return "b"


at_the_bottom.mistake_table(
    always_downhill=("a",
        "An LMS step goes downhill for one example, not for all of them. Can any θ cost less than this one?"),
    below_the_bottom=("c", "Can any θ cost less than this one? And whose error does an LMS step try to correct?"),
    nothing_moves=("d",
        "A batch step would not move. But is each example's own term of the gradient zero here, or only their sum?"),
)  # fmt: skip


def perpendicular_columns(rng: Rng) -> Cases:
    """The squared lengths are in units of n, that of the ones. The longest and the shortest column change places."""
    for n, squares in [(3, [3.0]), (2, [0.2]), (5, [4, 0.3]), (4, [0.3, 0.6, 3]), (6, [0.4, 0.1, 2.5, 0.5])]:
        directions = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, len(squares)))]))[0][:, 1:]
        lengths = np.sqrt(n * np.array(squares) * rng.uniform(0.8, 1.2, size=len(squares)))
        yield (np.column_stack([np.ones(n), directions * lengths]),)
    yield (np.ones((rng.integers(1, 200), 1)),)


def curvatures(X: Matrix) -> Vector:
    return np.sum(X**2, axis=0)


@question(
    inputs=perpendicular_columns,
    examples=[(np.array([[1.0, -2, 0.5], [1, 0, -1], [1, 2, 0.5]]),)],
    tolerance=1e-4,
)
def fastest_rate(X: Matrix) -> float:
    # The factors are 1 − αc. The worst is least when those of the two extreme c are equal and opposite.
    c = curvatures(X)
    return 2 / (c.min() + c.max())


@fastest_rate.alternative
def by_narrowing_down(X: Matrix) -> float:
    c = [sum(row[j] ** 2 for row in X) for j in range(len(X[0]))]
    low, high = 0.0, 2 / max(c)
    while high - low > 5e-5:
        left, right = low + (high - low) / 3, high - (high - low) / 3
        if max(abs(1 - left * each) for each in c) < max(abs(1 - right * each) for each in c):
            high = right
        else:
            low = left
    return low


@fastest_rate.alternative
def by_eigenvalues(X: Matrix) -> float:
    return 1 / np.linalg.eigvalsh(X.T @ X)[[0, -1]].mean()


fastest_rate.mistake_table(
    sharpest_only=(lambda X: 1 / curvatures(X).max(),
        "Your rate closes one gap in a single step, and leaves another to crawl. A little overshoot may pay."),
    flattest_only=(lambda X: 1 / curvatures(X).min(),
        "Your rate suits the flattest direction. What does it do to the gap in the sharpest one?"),
    on_the_edge=(lambda X: 2 / curvatures(X).max(),
        "At your rate, one gap never shrinks. The largest rate that does not diverge is not the fastest."),
    all_averaged=(lambda X: 1 / curvatures(X).mean(),
        "This is right for two columns, but not for more. Sketch the size of each factor against α: which of them can "
        "be the largest?"),
    ones_as_shortest=(lambda X: 2 / (len(X) + curvatures(X).max()),
        "The column of ones need not be the shortest. Compare the factors of all the columns."),
    rates_averaged=(lambda X: (1 / curvatures(X).min() + 1 / curvatures(X).max()) / 2,
        "You average two parameters' own best rates. Work out their factors at your rate: could the worse be better?"),
    not_squared=(lambda X: 2 / (np.sqrt(curvatures(X).min()) + np.sqrt(curvatures(X).max())),
        "You use the lengths of the columns. Look again at what multiplies each gap in the gradient."),
    mean_cost=(lambda fastest_rate, X: fastest_rate * len(X),
        "Your rate is n times too large, as it would be for a mean. Our cost is a sum."),
)  # fmt: skip
