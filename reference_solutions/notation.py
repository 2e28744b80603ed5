"""Notation: examples, parameters, the hypothesis and its cost."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

THREE = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 4, 5])

EXAMPLES = [
    (np.array([[1.0, 2], [1, 5], [1, -1]]), np.array([4.0, 9, 2]), np.array([3.0, 2])),
    (np.array([[1.0, 2, 0], [1, -1, 3]]), np.array([1.0, 6]), np.array([0.5, 2, -1])),
]


@by_hand()
def sizes() -> list[int]:
    return [5, 2, 3]


@sizes.mistake
def intercept_forgotten() -> list[int]:
    """You count one parameter for each feature. Write h out in full: is there a term without a feature?"""
    return [5, 2, 2]


@sizes.mistake
def x0_counted() -> list[int]:
    """Your d is too large. It counts neither the invented feature x₀ nor the target."""
    return [5, 3, 3]


@sizes.mistake
def target_counted() -> list[int]:
    """You count a column that is not a feature. The price is what we predict, and the ride number only names a row."""
    return [5, 3, 4]


@sizes.mistake
def n_and_d_swapped() -> list[int]:
    """n and d are swapped. Which of them counts the rows?"""
    return [2, 5, 3]


@sizes.mistake
def swapped_throughout() -> list[int]:
    """n and d are swapped. Which of them counts the rows?"""
    return [2, 5, 6]


@sizes.mistake
def parameters_for_each_example() -> list[int]:
    """Your number of parameters grows with the number of rides. One θ serves every example: write h out in full."""
    return [5, 2, 6]


@by_hand()
def entries() -> list[int]:
    return [5, 2, 1, 15]


@entries.mistake
def entries_superscript_as_power() -> list[int]:
    """You raised the first ride's numbers to powers. A superscript in brackets only says which row to read."""
    return [3**2, 6**3, 1, 12**2]


@entries.mistake
def row_and_power() -> list[int]:
    """You found the right rows, and then raised the numbers to powers. A superscript in brackets is not a power."""
    return [5**2, 2**3, 1, 15**2]


@entries.mistake
def rows_from_zero() -> list[int]:
    """You count the examples from 0, as Python does. In the mathematics, the first example is number 1."""
    return [8, 9, 1, 20]


@entries.mistake
def x0_is_zero() -> list[int]:
    """Look again at x₀. If it were 0, what would become of the term θ₀x₀?"""
    return [5, 2, 0, 15]


@entries.mistake
def x0_is_the_row_number() -> list[int]:
    """x₀ is not the ride number. It is not in the table at all, and it is the same for every example."""
    return [5, 2, 4, 15]


@entries.mistake
def features_from_zero() -> list[int]:
    """You took the distance for x₀. The table's features start at x₁, and x₀ is the one we invented."""
    return [5, 2, 7, 15]


@entries.mistake
def indices_swapped() -> list[int]:
    """The two indices are swapped. The superscript picks the example, and the subscript picks the feature."""
    return [6, 15, 1, 15]


@entries.mistake
def first_indices_swapped() -> list[int]:
    """The two indices are swapped. The superscript picks the example, and the subscript picks the feature."""
    return [6, 2, 1, 15]


@by_hand()
def updated() -> list[int]:
    return [9, 2]


@updated.mistake
def old_value_used() -> list[int]:
    """Your second instruction uses the old θ₀. By then, the first instruction has overwritten it."""
    return [9, -5]


@updated.mistake
def second_skipped() -> list[int]:
    """θ₁ has not changed. The second instruction overwrites it, too."""
    return [9, 7]


@updated.mistake
def solved_as_equations() -> list[int]:
    """You solved two equations. `:=` is not a claim that two sides are equal: it overwrites its left side."""
    return [0, 0]


@updated.mistake
def swapped() -> list[int]:
    """You exchanged the two values. Carry out just what is written: which instruction changes θ₀, and to what?"""
    return [7, 2]


@updated.mistake
def second_first() -> list[int]:
    """You carried out the second instruction first. Each one changes what the next one reads, so the order matters."""
    return [-3, -5]


@updated.mistake
def not_updated() -> list[int]:
    """These are the starting values. Each `:=` overwrites the parameter on its left."""
    return [2, 7]


def fits(rng: Rng) -> Cases:
    for n, d in [(6, 1), (5, 2), (3, 2), (4, 3), (4, 4), (1, 2), (2, 5), (15, 3)]:
        X = np.column_stack([np.ones(n), rng.normal(size=(n, d))])
        yield X, rng.normal(1, 2, size=n), rng.normal(size=d + 1)


def models(rng: Rng) -> Cases:
    return [(X, theta) for X, _y, theta in fits(rng)]


@question(inputs=models, examples=[(X, theta) for X, _y, theta in EXAMPLES])
def hypothesis(X: Matrix, theta: Vector) -> Vector:
    return X @ theta


@hypothesis.alternative
def term_by_term(X: Matrix, theta: Vector) -> list[float]:
    return [sum(theta[j] * x[j] for j in range(len(theta))) for x in X]


@hypothesis.alternative
def as_a_column(X: Matrix, theta: Vector) -> Matrix:
    return theta[0] + np.dot(X[:, 1:], theta[1:, None])


@hypothesis.mistake
def hypothesis_elementwise(X: Matrix, theta: Vector) -> Matrix:
    """`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."""
    return X * theta


@hypothesis.mistake
def hypothesis_intercept_twice(X: Matrix, theta: Vector) -> Vector:
    """θ₀ is added twice. The column of ones in `X` already brings it in."""
    return X @ theta + theta[0]


@hypothesis.mistake
def hypothesis_intercept_dropped(X: Matrix, theta: Vector) -> Vector:
    """θ₀ is never used. The sum over the features starts at j = 0."""
    return X[:, 1:] @ theta[1:]


@hypothesis.mistake
def hypothesis_first_feature_only(X: Matrix, theta: Vector) -> Vector:
    """Only θ₀ and θ₁ are used. That is enough for a line, but `X` may have any number of features."""
    return X[:, :2] @ theta[:2]


@hypothesis.mistake
def hypothesis_wrong_side(X: Matrix, theta: Vector) -> Vector:
    """θ meets the columns of `X`, not its rows. The formula θᵀx is for one example, and in `X` each example is a
    row. Which product has shapes that fit?"""
    return theta @ X


@hypothesis.mistake
def all_added(X: Matrix, theta: Vector) -> float:
    """All the predictions are added into one number. Add along each row only, so that every example keeps its own."""
    return np.sum(X * theta)


@hypothesis.mistake
def wrong_axis(X: Matrix, theta: Vector) -> Vector:
    """You add down the columns, which gives a number for each parameter. A prediction adds along a row."""
    return np.sum(X * theta, axis=0)


@hypothesis.mistake
def first_example_only(X: Matrix, theta: Vector) -> float:
    """Only the first example's prediction comes back. Is your `return` inside the loop?"""
    return X[0] @ theta


@hypothesis.mistake
def hypothesis_superscript_as_power(X: Matrix, theta: Vector) -> Vector:
    """The features of example i are raised to the power i. The superscript in x⁽ⁱ⁾ only says which row to read."""
    return X ** np.arange(1, len(X) + 1)[:, None] @ theta


@question(inputs=fits, examples=EXAMPLES, uses=[hypothesis])
def cost(X: Matrix, y: Vector, theta: Vector) -> float:
    return np.sum((hypothesis(X, theta) - y) ** 2) / 2


@cost.alternative
def example_by_example(X: Matrix, y: Vector, theta: Vector) -> float:
    return sum(0.5 * (target - h) ** 2 for h, target in zip(term_by_term(X, theta), y, strict=True))


@cost.alternative
def as_an_inner_product(X: Matrix, y: Vector, theta: Vector) -> Matrix:
    errors = as_a_column(X, theta) - y[:, None]
    return errors.T @ errors / 2


@by_hand(on=(*THREE, np.zeros(2)), decimals=2)
def cost_at_zero(X: Matrix, y: Vector, theta: Vector) -> float:
    return cost(X, y, theta)


@by_hand(on=(*THREE, np.array([2 / 3, 1.5])), decimals=3)
def cost_at_best(X: Matrix, y: Vector, theta: Vector) -> float:
    return cost(X, y, theta)


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def no_half(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the whole sum of the squared errors. Look at what stands in front of the sum in J."""
    return 2 * cost(X, y, theta)


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def mean(X: Matrix, y: Vector, theta: Vector) -> float:
    """You divide by n as well as by 2. Some books do, but our cost is half a sum, not half a mean."""
    return cost(X, y, theta) / len(y)


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def mean_squared_error(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is the mean squared error. J does not divide by n: look at what stands in front of its sum."""
    return 2 * cost(X, y, theta) / len(y)


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def absolute_errors(X: Matrix, y: Vector, theta: Vector) -> float:
    """You add the sizes of the errors. J adds their squares."""
    return np.sum(abs(X @ theta - y)) / 2


@cost.mistake
@cost_at_zero.mistake
def not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """The errors are not squared, so they can cancel, or make the cost negative."""
    return np.sum(X @ theta - y) / 2


@cost.mistake
@cost_at_zero.mistake
def sum_then_square(X: Matrix, y: Vector, theta: Vector) -> float:
    """You add the errors and then square the total, which lets them cancel. Square each one first."""
    return np.sum(X @ theta - y) ** 2 / 2


@cost_at_best.mistake
def errors_cancel(X: Matrix, y: Vector, theta: Vector) -> float:
    """A cost of zero needs every point on the line. These errors cancel if you add them as they are: square each
    one first."""
    return np.sum(X @ theta - y)


@cost_at_zero.mistake
def no_prediction_no_cost(X: Matrix, y: Vector, theta: Vector) -> float:
    """The predictions are zero here, but the errors are not. How far is each prediction from its target?"""
    return 0


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def half_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """The ½ is applied twice, or squared along with the errors. It stands outside the sum, once."""
    return cost(X, y, theta) / 2


@cost.mistake
@cost_at_best.mistake
@cost_at_zero.mistake
def superscript_as_power(X: Matrix, y: Vector, theta: Vector) -> float:
    """Example i is raised to the power i. The superscripts in x⁽ⁱ⁾ and y⁽ⁱ⁾ only say which row to read."""
    return np.sum((hypothesis_superscript_as_power(X, theta) - y ** np.arange(1, len(y) + 1)) ** 2) / 2


@cost.mistake
@cost_at_best.mistake
def intercept_dropped(X: Matrix, y: Vector, theta: Vector) -> float:
    """Your predictions leave out θ₀. It is multiplied by x₀, which is 1, not 0."""
    return cost(X[:, 1:], y, theta[1:])


@cost_at_best.mistake
def slope_first(X: Matrix, y: Vector, theta: Vector) -> float:
    """The slope and the intercept are swapped. In θ, the intercept comes first."""
    return cost(X, y, theta[::-1])


@cost.mistake
def not_summed(X: Matrix, y: Vector, theta: Vector) -> Vector:
    """You return a number for each example. The cost adds them up into one."""
    return (X @ theta - y) ** 2 / 2


@cost.mistake
def elementwise(X: Matrix, y: Vector, theta: Vector) -> float:
    """The predictions are made with `*`, which multiplies entry by entry. Each should be an inner product."""
    return np.sum((X * theta - y) ** 2) / 2


@cost.mistake
def column_minus_vector(X: Matrix, y: Vector, theta: Vector) -> float:
    """Every prediction is compared with every target: a column of shape (n, 1) minus a vector of shape (n,)
    broadcasts to n × n. Keep both the same shape."""
    return np.sum((as_a_column(X, theta) - y) ** 2) / 2


@cost.mistake
def norm_not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """This is half the length of the vector of errors. A length has a square root in it, and J does not."""
    return float(np.linalg.norm(X @ theta - y)) / 2


@cost.mistake
def difference_of_squares(X: Matrix, y: Vector, theta: Vector) -> float:
    """You square the predictions and the targets separately. Subtract first, and square the difference."""
    return np.sum((X @ theta) ** 2 - y**2) / 2


@cost.mistake
def only_target_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only `y` is squared. `**` binds more tightly than `-`, so check your brackets."""
    return np.sum(X @ theta - y**2) / 2


@cost.mistake
def first_row_skipped(X: Matrix, y: Vector, theta: Vector) -> float:
    """The first example is left out. The formula counts examples from 1, but Python counts rows from 0."""
    return cost(X[1:], y[1:], theta)


@cost.mistake
def first_row_only(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the first example counts. Is your `return` inside the loop?"""
    return cost(X[:1], y[:1], theta)


@cost.mistake
def last_row_only(X: Matrix, y: Vector, theta: Vector) -> float:
    """Only the last example counts. Does your loop add to the total, or overwrite it?"""
    return cost(X[-1:], y[-1:], theta)


@choice
def rows_twice() -> str:
    return "d"


@rows_twice.mistake
def cost_as_a_mean() -> str:
    """That would be true of a mean. Does our J divide by the number of examples?"""
    return "a"


@rows_twice.mistake
def parameters_double() -> str:
    """If every line's cost is multiplied by the same number, does a different line become the cheapest?"""
    return "b"


@rows_twice.mistake
def errors_double() -> str:
    """That would happen if each error doubled. Here the errors are the same: there are only more of them."""
    return "c"
