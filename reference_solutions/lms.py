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


def walks(rng: Rng) -> Cases:
    # Each rate is in units of the sharpest curvature, so the walk at 2.5 diverges. None is long enough to arrive.
    plans = [(0.3, 4), (0.8, 2), (0.5, 1), (0.4, 3), (2.5, 5), (0.2, 6), (0.1, 15)]
    for (X, y, theta), (rate, steps) in zip(fits(rng), plans, strict=True):
        yield X, y, theta, float(rate / np.linalg.norm(X, 2) ** 2), steps


def single_examples(rng: Rng) -> Cases:
    for X, y, theta in fits(rng):
        yield X[0], y[0], theta, rng.uniform(0.05, 0.4)


@question(inputs=fits, examples=EXAMPLES)
def gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return X.T @ (X @ theta - y)


@gradient.alternative
def slope_by_slope(X: Matrix, y: Vector, theta: Vector) -> list[float]:
    return [sum((np.dot(theta, x) - t) * x[j] for x, t in zip(X, y, strict=True)) for j in range(len(theta))]


@gradient.alternative
def multiplied_out(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    return X.T @ X @ theta[:, None] - X.T @ y[:, None]


@by_hand(on=START, decimals=2)
def first_gradient(X: Matrix, y: Vector, theta: Vector) -> Vector:
    return gradient(X, y, theta)


@gradient.mistake
@first_gradient.mistake
def sign(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This points downhill, and the gradient points uphill. Check the order of the subtraction in the error."""
    return -gradient(X, y, theta)


@gradient.mistake
@first_gradient.mistake
def mean(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You divide by the number of examples. Our cost is a sum, and so is its gradient."""
    return gradient(X, y, theta) / len(y)


@gradient.mistake
@first_gradient.mistake
def doubled(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is twice the gradient. What happens to the 2 from the square, when it meets the ½ in J?"""
    return 2 * gradient(X, y, theta)


@gradient.mistake
@first_gradient.mistake
def halved(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The ½ of the cost is still there. Differentiating the square brings down a factor, too."""
    return gradient(X, y, theta) / 2


@gradient.mistake
@first_gradient.mistake
def theta_ignored(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """This is the gradient at θ = 0, where every prediction is zero. Make the predictions with the given θ."""
    return -X.T @ y


@gradient.mistake
@first_gradient.mistake
def targets_ignored(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The targets play no part. Each feature is multiplied by the error, not by the prediction."""
    return X.T @ X @ theta


@gradient.mistake
@first_gradient.mistake
def errors_only(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """These are the errors, one for each example. The gradient has one entry for each parameter: combine the
    errors with each column of X."""
    return X @ theta - y


@gradient.mistake
@first_gradient.mistake
def features_forgotten(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Every entry is the plain sum of the errors. That is right for θ₀ only: what does the chain rule add?"""
    return np.full(len(theta), np.sum(X @ theta - y))


@gradient.mistake
@first_gradient.mistake
def errors_squared(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The errors are still squared. The cost squares them; its derivative does not."""
    return X.T @ (X @ theta - y) ** 2


@gradient.mistake
@first_gradient.mistake
def intercept_dropped(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Your predictions leave out θ₀. It is multiplied by x₀, which is 1."""
    return X.T @ (X[:, 1:] @ theta[1:] - y)


@first_gradient.mistake
def signs_dropped(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """One of the errors has lost its sign. A prediction that is too low has a negative error."""
    return X.T @ abs(X @ theta - y)


@first_gradient.mistake
def slope_first(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """Your predictions swap the slope and the intercept. In θ, the intercept comes first."""
    return gradient(X, y, theta[::-1])


@gradient.mistake
def transpose_missing(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """The errors meet the rows of `X`. Entry j of the gradient pairs them with column j."""
    return X @ (X @ theta - y)


@gradient.mistake
def bracket_missing(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """`y` has an entry for each example, and it is subtracted from something with an entry for each parameter.
    Xᵀ must multiply the whole error, `y` included: check your brackets."""
    return X.T @ X @ theta - y


@gradient.mistake
def not_summed(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """`*` multiplies entry by entry, so each example's term is there, but they are not added up."""
    return X.T * (X @ theta - y)


@gradient.mistake
def all_added(X: Matrix, y: Vector, theta: Vector) -> float:
    """All the slopes are added into one number. Add over the examples only, so that each parameter keeps its own."""
    return gradient(X, y, theta).sum()


@gradient.mistake
def column_minus_vector(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    """A column of shape (n, 1) minus a vector of shape (n,) broadcasts to n × n. Keep both the same shape."""
    return X.T @ (X @ theta[:, None] - y)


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


@by_hand(on=(*START, 0.1, 1), decimals=2)
def theta_new(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    return gradient_descent(X, y, theta, alpha, steps)


@gradient_descent.mistake
@theta_new.mistake
def uphill(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """You step uphill, so the cost rises. Check the sign of the step, and the order of the subtraction in the error."""
    return gradient_descent(X, y, theta, -alpha, steps)


@gradient_descent.mistake
@theta_new.mistake
def mean_step(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The step is divided by the number of examples. Our cost is a sum, and so is its gradient."""
    return gradient_descent(X, y, theta, alpha / len(y), steps)


@gradient_descent.mistake
@theta_new.mistake
def alpha_lost(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """You step by the whole gradient. Where does the learning rate come in?"""
    return gradient_descent(X, y, theta, 1, steps)


@gradient_descent.mistake
@theta_new.mistake
def step_doubled(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The step is twice too long. The 2 from the square has already cancelled the ½ in J."""
    return gradient_descent(X, y, theta, 2 * alpha, steps)


@gradient_descent.mistake
@theta_new.mistake
def one_by_one(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The parameters are updated one by one, so the later slopes are measured at a θ that has already moved. Work
    out the whole gradient first."""
    theta = theta.copy()
    for _ in range(steps):
        for j in range(len(theta)):
            theta[j] -= alpha * gradient(X, y, theta)[j]
    return theta


@gradient_descent.mistake
@theta_new.mistake
def example_by_example(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """θ moves after each example, which is stochastic descent. A batch step adds up all the examples' terms at the
    same θ, and then moves once."""
    for _ in range(steps):
        for x, target in zip(X, y, strict=True):
            theta = lms_step(x, target, theta, alpha)
    return theta


@gradient_descent.mistake
@theta_new.mistake
def old_theta_lost(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """θ is replaced by the step. The step is a change, to be applied to the θ that you had."""
    for _ in range(steps):
        theta = -alpha * gradient(X, y, theta)
    return theta


@gradient_descent.mistake
@theta_new.mistake
def started_from_zero(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """You start from θ = 0, as the worked example did. Start from the θ that you are given."""
    return gradient_descent(X, y, 0 * theta, alpha, steps)


@gradient_descent.mistake
def step_too_few(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """You take one step too few. How many times does your loop run when `steps` is 1?"""
    return gradient_descent(X, y, theta, alpha, steps - 1)


@gradient_descent.mistake
def step_too_many(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """You take one step too many. How many times does θ change when `steps` is 1?"""
    return gradient_descent(X, y, theta, alpha, steps + 1)


@gradient_descent.mistake
def one_step_only(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """Only one step has any effect. Is the `return` inside the loop, or does each step start from the first θ again?"""
    return gradient_descent(X, y, theta, alpha, 1)


@gradient_descent.mistake
def stale_gradient(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """Every step uses the gradient of the starting point. The slope changes as you walk: measure it in the loop."""
    return theta - steps * alpha * gradient(X, y, theta)


@gradient_descent.mistake
def gradient_not_reset(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """The gradients of earlier steps pile up in your total. Start the sum from zero at each step."""
    total = np.zeros(len(theta))
    for _ in range(steps):
        total = total + gradient(X, y, theta)
        theta = theta - alpha * total
    return theta


@gradient_descent.mistake
def never_moved(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """θ comes back as it went in. Is the result of each step stored in the variable that you return?"""
    return theta


@gradient_descent.mistake
def jumped_to_the_end(X: Matrix, y: Vector, theta: Vector, alpha: float, steps: int) -> Vector:
    """This is the bottom of the bowl. The question asks where the walk is after exactly `steps` steps."""
    return np.linalg.pinv(X) @ y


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


@lms_step.mistake
def lms_step_uphill(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """Your step makes the error larger. The sign in front of α has to match the order of the subtraction."""
    return lms_step(x, y, theta, -alpha)


@lms_step.mistake
def lms_step_one_by_one(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """The prediction is made again after each parameter changes. Make it once, with the old θ."""
    return one_by_one(x[None], np.array([y]), theta, alpha, 1)


@lms_step.mistake
def lms_step_alpha_lost(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """You apply the whole correction. Where does the learning rate come in?"""
    return lms_step(x, y, theta, 1)


@lms_step.mistake
def lms_step_mean(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """The step is divided by the length of `x`. There is one example here, and nothing to average."""
    return lms_step(x, y, theta, alpha / len(x))


@lms_step.mistake
def lms_step_features_forgotten(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """Every parameter moves by the same amount. Each should move in proportion to its own feature."""
    return theta + alpha * (y - theta @ x)


@lms_step.mistake
def elementwise(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """`theta * x` multiplies entry by entry and adds nothing up. The prediction is one number, an inner product."""
    return theta + alpha * (y - theta * x) * x


@lms_step.mistake
def change_only(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """This is the change in θ. Return θ after that change."""
    return lms_step(x, y, theta, alpha) - theta


@lms_step.mistake
def intercept_not_updated(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """θ₀ never moves. It follows the same rule as the others, with x₀ = 1."""
    return np.append(theta[0], lms_step(x, y, theta, alpha)[1:])


@lms_step.mistake
def bracket_lost(x: Vector, y: float, theta: Vector, alpha: float) -> Vector:
    """α and x should each multiply the whole difference between target and prediction. Check your brackets."""
    return theta + alpha * (y - theta @ x * x)


@by_hand(on=(np.array([1, 3]),), decimals=3)
def critical_rate(x: Vector) -> float:
    return float(2 / (x @ x))


@critical_rate.mistake
def first_overshoot(x: Vector) -> float:
    """At this rate the factor is 0, and one step lands on θ*. A little more overshoots, but the gap still shrinks.
    Which negative factor keeps its size?"""
    return critical_rate(x) / 2


@critical_rate.mistake
def critical_rate_mean(x: Vector) -> float:
    """Your c is half what it should be. It is the plain sum of the squares, with no ½ and no division by n."""
    return critical_rate(x) * len(x)


@critical_rate.mistake
def not_squared(x: Vector) -> float:
    """Your c adds up the x values. It should add up their squares."""
    return 2 / x.sum()


@critical_rate.mistake
def sum_then_square(x: Vector) -> float:
    """For c, you added the x values and then squared. Square each one first."""
    return 2 / x.sum() ** 2


@critical_rate.mistake
def first_edge(x: Vector) -> float:
    """At α = 0 the factor is 1, because nothing moves. There is a second rate at which the gap keeps its size."""
    return 0


@critical_rate.mistake
def halving_rate(x: Vector) -> float:
    """At this rate the factor is −0.5, so the gap still halves. Which negative factor keeps its size?"""
    return 0.75 * critical_rate(x)


@choice
def new_units() -> str:
    return "d"


@new_units.mistake
def larger_rate() -> str:
    """Larger x values make the bowl curve more sharply. Does a sharper bowl allow a longer stride?"""
    return "a"


@new_units.mistake
def units_ignored() -> str:
    """The best line is the same, but the bowl is not. Look at the factor: does c depend on the units of x?"""
    return "b"


@new_units.mistake
def in_proportion() -> str:
    """The rate must fall, but c is not proportional to x. Put 10x in place of x in the formula for c."""
    return "c"


@choice
def at_the_bottom() -> str:
    return "b"


@at_the_bottom.mistake
def always_downhill() -> str:
    """An LMS step goes downhill for one example, not for all of them. Can any θ cost less than this one?"""
    return "a"


@at_the_bottom.mistake
def below_the_bottom() -> str:
    """Can any θ cost less than this one? And whose error does an LMS step try to correct?"""
    return "c"


@at_the_bottom.mistake
def nothing_moves() -> str:
    """A batch step would not move. But is each example's own term of the gradient zero here, or only their sum?"""
    return "d"
