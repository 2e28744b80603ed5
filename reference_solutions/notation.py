"""Notation: examples, parameters, the hypothesis and its cost."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

THREE = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 4, 5])

EXAMPLES = [
    (np.array([[1.0, 2], [1, 5], [1, -1]]), np.array([4.0, 9, 2]), np.array([3.0, 2])),
    (np.array([[1.0, 2, 0], [1, -1, 3]]), np.array([1.0, 6]), np.array([0.5, 2, -1])),
]


@by_hand(by_entry=True)
def sizes() -> list[int]:
    return [5, 2, 3]


sizes.mistake_table(
    intercept_forgotten=([5, 2, 2],
        "You count one parameter for each feature. Write h out in full: is there a term without a feature?"),
    x0_counted=([5, 3, 3], "Your d is too large. It counts neither the invented feature x₀ nor the target."),
    target_counted=([5, 3, 4],
        "You count a column that is not a feature. The price is what we predict, and the ride number only names a "
        "row."),
    n_and_d_swapped=([2, 5, 3], "n and d are swapped. Which of them counts the rows?"),
    swapped_throughout=([2, 5, 6], "n and d are swapped. Which of them counts the rows?"),
    parameters_for_each_example=([5, 2, 6],
        "Your number of parameters grows with the number of rides. One θ serves every example: write h out in full."),
)  # fmt: skip


@by_hand(by_entry=True)
def entries() -> list[int]:
    return [5, 2, 1, 15]


entries.mistake_table(
    superscript_as_power=([3**2, 6**3, 1, 12**2],
        "You raised the first ride's numbers to powers. A superscript in brackets only says which row to read."),
    row_and_power=([5**2, 2**3, 1, 15**2],
        "You found the right rows, and then raised the numbers to powers. A superscript in brackets is not a power."),
    rows_from_zero=([8, 9, 1, 20],
        "You count the examples from 0, as Python does. In the mathematics, the first example is number 1."),
    x0_is_zero=([5, 2, 0, 15], "Look again at x₀. If it were 0, what would become of the term θ₀x₀?"),
    x0_is_the_row_number=([5, 2, 4, 15],
        "x₀ is not the ride number. It is not in the table at all, and it is the same for every example."),
    features_from_zero=([5, 2, 7, 15],
        "You took the distance for x₀. The table's features start at x₁, and x₀ is the one we invented."),
    indices_swapped=([6, 15, 1, 15],
        "The two indices are swapped. The superscript picks the example, and the subscript picks the feature."),
    first_indices_swapped=([6, 2, 1, 15],
        "The two indices are swapped. The superscript picks the example, and the subscript picks the feature."),
)  # fmt: skip


@by_hand(by_entry=True)
def updated() -> list[int]:
    return [9, 2]


updated.mistake_table(
    old_value_used=([9, -5],
        "Your second instruction uses the old θ₀. By then, the first instruction has overwritten it."),
    second_skipped=([9, 7], "θ₁ has not changed. The second instruction overwrites it, too."),
    solved_as_equations=([0, 0],
        "You solved two equations. `:=` is not a claim that two sides are equal: it overwrites its left side."),
    swapped=([7, 2],
        "You exchanged the two values. Carry out just what is written: which instruction changes θ₀, and to what?"),
    second_first=([-3, -5],
        "You carried out the second instruction first. Each one changes what the next one reads, so the order "
        "matters."),
    not_updated=([2, 7], "These are the starting values. Each `:=` overwrites the parameter on its left."),
)  # fmt: skip


def fits(rng: Rng) -> Cases:
    for n, d in [(6, 1), (5, 2), (3, 2), (4, 3), (4, 4), (1, 2), (2, 5), (15, 3)]:
        X = np.column_stack([np.ones(n), rng.normal(size=(n, d))])
        yield X, rng.normal(1, 2, size=n), rng.normal(size=d + 1)
    # A repeated example counts each time, and predictions and errors may be large, of either sign.
    X = np.column_stack([np.ones(3), rng.integers(1, 10, size=3) * [100, -100, 10]])
    y = rng.integers(1, 10, size=3) * 1000.0
    yield X[[0, 1, 2, 0]], y[[0, 1, 2, 0]], rng.integers(2, 10, size=2) * 100.0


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


hypothesis.mistake_table(
    intercept_dropped=(lambda X, theta: X[:, 1:] @ theta[1:],
        "θ₀ is never used. The sum over the features starts at j = 0."),
    all_added=(lambda X, theta: np.sum(X * theta),
        "All the predictions are added into one number. Add along each row only, so that every example keeps its own."),
    wrong_axis=(lambda X, theta: np.sum(X * theta, axis=0),
        "You add down the columns, which gives a number for each parameter. A prediction adds along a row."),
)  # fmt: skip

hypothesis.bug_table(
    elementwise=(lambda X, theta: X * theta,
        "`*` multiplies entry by entry and adds nothing up. θᵀx is an inner product: one number for each row."),
    intercept_twice=(lambda X, theta: X @ theta + theta[0],
        "θ₀ is added twice. The column of ones in `X` already brings it in."),
    first_feature_only=(lambda X, theta: X[:, :2] @ theta[:2],
        "Only θ₀ and θ₁ are used. That is enough for a line, but `X` may have any number of features."),
    wrong_side=(lambda X, theta: theta @ X,
        "θ meets the columns of `X`, not its rows. The formula θᵀx is for one example, and in `X` each example is a "
        "row. Which product has shapes that fit?"),
    first_example_only=(lambda X, theta: X[0] @ theta,
        "Only the first example's prediction comes back. Is your `return` inside the loop?"),
)  # fmt: skip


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


cost_at_zero = cost.by_hand(on=(*THREE, np.zeros(2)), decimals=2)
cost_at_best = cost.by_hand(on=(*THREE, np.array([2 / 3, 1.5])), decimals=3)


@cost.bug
@cost_at_zero.mistake
def not_squared(X: Matrix, y: Vector, theta: Vector) -> float:
    """The errors are not squared, so they can cancel, or make the cost negative."""
    return np.sum(X @ theta - y) / 2


@cost.bug
@cost_at_zero.mistake
def sum_then_square(X: Matrix, y: Vector, theta: Vector) -> float:
    """You add the errors and then square the total, which lets them cancel. Square each one first."""
    return np.sum(X @ theta - y) ** 2 / 2


@cost_at_zero.mistake
def no_prediction_no_cost(X: Matrix, y: Vector, theta: Vector) -> float:
    """The predictions are zero here, but the errors are not. How far is each prediction from its target?"""
    return 0


@cost.mistake
def superscript_as_power(X: Matrix, y: Vector, theta: Vector) -> float:
    """Example i is raised to the power i. The superscripts in x⁽ⁱ⁾ and y⁽ⁱ⁾ only say which row to read."""
    return np.sum((hypothesis_superscript_as_power(X, theta) - y ** np.arange(1, len(y) + 1)) ** 2) / 2


cost_at_best.mistake_table(
    errors_cancel=(lambda X, y, theta: np.sum(X @ theta - y),
        "A cost of zero needs every point on the line. These errors cancel if you add them as they are: square each "
        "one first."),
    slope_first=(lambda X, y, theta: cost(X, y, theta[::-1]),
        "The slope and the intercept are swapped. In θ, the intercept comes first."),
)  # fmt: skip


cost.mistake_table(
    no_half=(lambda cost: 2 * cost,
        "This is the whole sum of the squared errors. Look at what stands in front of the sum in J."),
    mean=(lambda cost, y: cost / len(y),
        "You divide by n as well as by 2. Some books do, but our cost is half a sum, not half a mean."),
    mean_squared_error=(lambda cost, y: 2 * cost / len(y),
        "This is the mean squared error. J does not divide by n: look at what stands in front of its sum."),
    absolute_errors=(lambda X, y, theta: np.sum(abs(X @ theta - y)) / 2,
        "You add the sizes of the errors. J adds their squares."),
    half_squared=(lambda cost: cost / 2,
        "The ½ is applied twice, or squared along with the errors. It stands outside the sum, once."),
    intercept_dropped=(lambda X, y, theta: cost(X[:, 1:], y, theta[1:]),
        "Your predictions leave out θ₀. It is multiplied by x₀, which is 1, not 0."),
    norm_not_squared=(lambda X, y, theta: float(np.linalg.norm(X @ theta - y)) / 2,
        "This is half the length of the vector of errors. A length has a square root in it, and J does not."),
    difference_of_squares=(lambda X, y, theta: np.sum((X @ theta) ** 2 - y**2) / 2,
        "You square the predictions and the targets separately. Subtract first, and square the difference."),
)  # fmt: skip

cost.bug_table(
    not_summed=(lambda X, y, theta: (X @ theta - y) ** 2 / 2,
        "You return a number for each example. The cost adds them up into one."),
    elementwise=(lambda X, y, theta: np.sum((X * theta - y) ** 2) / 2,
        "The predictions are made with `*`, which multiplies entry by entry. Each should be an inner product."),
    column_minus_vector=(lambda X, y, theta: np.sum((as_a_column(X, theta) - y) ** 2) / 2,
        "Every prediction is compared with every target: a column of shape (n, 1) minus a vector of shape (n,) "
        "broadcasts to n × n. Keep both the same shape."),
    only_target_squared=(lambda X, y, theta: np.sum(X @ theta - y**2) / 2,
        "Only `y` is squared. `**` binds more tightly than `-`, so check your brackets."),
    first_row_skipped=(lambda X, y, theta: cost(X[1:], y[1:], theta),
        "The first example is left out. The formula counts examples from 1, but Python counts rows from 0."),
    first_row_only=(lambda X, y, theta: cost(X[:1], y[:1], theta),
        "Only the first example counts. Is your `return` inside the loop?"),
    last_row_only=(lambda X, y, theta: cost(X[-1:], y[-1:], theta),
        "Only the last example counts. Does your loop add to the total, or overwrite it?"),
)  # fmt: skip


@choice
def rows_twice() -> str:
    return "d"


rows_twice.mistake_table(
    cost_as_a_mean=("a", "That would be true of a mean. Does our J divide by the number of examples?"),
    parameters_double=("b",
        "If every line's cost is multiplied by the same number, does a different line become the cheapest?"),
    errors_double=("c",
        "That would happen if each error doubled. Here the errors are the same: there are only more of them."),
)  # fmt: skip


@by_hand()
def rivals() -> list[list[int]]:
    return [[5, 5, 0], [6, 2, 3]]


def below(a: float, b: float) -> bool:
    """A tie stays a tie when rounding parts its two sides."""
    return bool(a < b * (1 - 1e-12))


@rivals.requires
def total_not_smaller(answer: Matrix) -> bool:
    """The absolute errors of A, the first row, do not add up to less than those of B. Signs do not count, and a tie
    is not a win."""
    A, B = abs(answer)
    return below(A.sum(), B.sum())


@rivals.requires
def worst_not_smaller(answer: Matrix) -> bool:
    """The largest absolute error of A, the first row, is not smaller than that of B. One huge error in A will not
    do, and a tie is not a win."""
    A, B = abs(answer)
    return below(A.max(), B.max())


@rivals.requires
def cost_not_higher(answer: Matrix) -> bool:
    """A wins the first two comparisons, but B does not have the lower cost. For a fixed total, does the cost prefer
    errors that are even or uneven?"""
    A, B = answer
    return below(B @ B / 2, A @ A / 2)
