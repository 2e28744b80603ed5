"""Collinearity, and the other reasons not to use the normal equation."""

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

EXAMPLES = [
    (np.array([[1.0, 2], [1, 3], [1, 5]]), np.array([1.0, 4, 2]), 0.5),
    (np.array([[1.0, 2, 0], [1, -1, 3], [1, 0, 1], [1, 1, 1]]), np.array([1.0, 6, 2, 0]), 2.0),
]


@by_hand(on=(2000, 20000))
def work_ratio(before: int, after: int) -> float:
    return (after / before) ** 3


work_ratio.mistake_table(
    linear=(lambda before, after: after / before,
        "That is how a gradient step grows, in proportion to d. Which power of d does solving take?"),
    quadratic=(lambda before, after: (after / before) ** 2,
        "That is how the number of entries in XᵀX grows. Solving goes over those entries again for each unknown."),
    times_three=(lambda before, after: 3 * after / before,
        "The 3 in d³ is a power, not a factor. Put 10d in place of d, and multiply out."),
    scaled_from_doubling=(lambda before, after: 8 * after / before / 2,
        "You scaled up the factor for doubling in proportion, but the work is not proportional to d. Put 10d in place "
        "of d, and multiply out."),
    doubling=(2**3, "That is the factor for twice the features. How many times as many features are there here?"),
    work_itself=(lambda after: after**3,
        "This is the work for the larger model. The question asks how many times the earlier work that is."),
)  # fmt: skip


@by_hand(on=(10**5, 10**4))
def break_even(n: int, d: int) -> float:
    return (n * d**2 + d**3) / (n * d)


break_even.mistake_table(
    solving_only=(lambda n, d: d**3 / (n * d),
        "You count only the solving. XᵀX has to be formed first, and here that is the larger job."),
    forming_only=(lambda n, d: n * d**2 / (n * d),
        "You count only the forming of XᵀX. Add the work of solving the system."),
    operations=(lambda n, d: n * d**2 + d**3,
        "This is the number of operations. How many gradient steps would they pay for?"),
    jobs_multiplied=(lambda n, d: n * d**2 * d**3 / (n * d),
        "You multiplied the counts of the two jobs. One is done after the other, so they add."),
)  # fmt: skip


@by_hand(on=(np.array([2, 5, 1]), 3))
def twin(theta: Vector, feet: int) -> Vector:
    return theta + np.array([0, feet, -1])


@twin.requires
def intercept_changed(answer: Vector, theta: Vector, feet: int) -> bool:
    """Your intercept is different, so the prediction for a length of zero has changed."""
    return bool(abs(answer[0] - theta[0]) < 1e-6)


@twin.requires
def predictions_changed(answer: Vector, theta: Vector, feet: int) -> bool:
    """Your weights make other predictions. Put 3x₁ in place of x₂, and collect the terms: what multiplies x₁, in
    the given model and in yours?"""
    # Thirds may be cut to two decimals, but a nudge smaller than that rounding must not pass for another θ.
    rounding = 0.025 if abs(answer[2] - theta[2]) > 0.1 else 1e-6
    return bool(abs((answer - theta) @ [0, 1, feet]) < rounding)


@twin.requires
def not_different(answer: Vector, theta: Vector, feet: int) -> bool:
    """This is the θ that you were given. Find another, by moving some weight from one column to the other."""
    return bool(abs(answer - theta).max() > 1e-6)


twin.mistake_table(
    weights_swapped=(lambda theta: theta[[0, 2, 1]],
        "Swapping the weights works only for equal columns. Here a unit of θ₂ counts for more than a unit of θ₁."),
    one_for_one=(lambda theta: theta + np.array([0, 1, -1]),
        "You kept the sum of the two weights, which works only for equal columns. Here x₂ is larger than x₁."),
    factor_reversed=(lambda theta, feet: np.array([theta[0], 0, feet * theta[1] + theta[2]]),
        "The factor 3 is on the wrong weight. It is x₂ that is three times x₁: put 3x₁ in its place, and collect the "
        "terms."),
)  # fmt: skip


@choice
def cure() -> str:
    return "d"


cure.mistake_table(
    more_rows=("a",
        "In every new row, the two columns will be equal again. Could any such row tell their weights apart?"),
    rescaled=("b", "One column would still be a multiple of the other, like the yards and the feet."),
    other_solver=("c",
        "`solve` is the more accurate, but the trouble is not rounding. The matrix is the same whichever you call."),
)  # fmt: skip


@by_hand(on=(1.001, 5, 5.01), decimals=2, by_entry=True)
def shaken(feature: float, first: float, second: float) -> Vector:
    return np.linalg.solve(np.array([[1, 1], [1, feature]]), np.array([first, second]))


@shaken.mistake
def barely_moved(feature: float, first: float, second: float) -> Vector:
    """This is the old fit. A tiny change in a target need not mean a tiny change in θ: solve the equations again."""
    return shaken(feature, first, 5.002)


shaken.mistake_table(
    first_weight_kept=(lambda shaken, feature, first, second: [barely_moved(feature, first, second)[0], shaken[1]],
        "θ₁ is still the old one. Put your new θ₂ back into the first equation."),
    decimal_place=(lambda first, second: shaken(1.01, first, second),
        "A decimal place has slipped. After subtracting the equations, count the zeros on each side."),
    change_only=(lambda shaken, feature, first, second: shaken - barely_moved(feature, first, second),
        "This is how far θ moves. The question asks where it ends up."),
    old_target_subtracted=(lambda feature, first, second: shaken(feature, first, first + second - 5.002),
        "You subtracted the old second target from the new one. Subtract the two equations: which target does the "
        "first one have?"),
    sign_lost=(lambda shaken: abs(shaken),
        "Your weights do not satisfy the first equation. A weight is allowed to be negative."),
)  # fmt: skip


def design(rng: Rng, n: int, columns: int, gap: float = 1) -> Matrix:
    """Ones, then features of which the last is about `gap` away from the column before it."""
    while True:
        X = np.column_stack([np.ones(n), rng.normal(size=(n, columns - 1))])
        X[:, -1] = X[:, -2] + gap * X[:, -1]
        if np.linalg.cond(X) < 20 / gap and np.linalg.norm(X, -2) > 0.12:  # so that a guard of 1e-8 does not show
            return X


def in_small_units(rng: Rng) -> Matrix:
    """The eigenvalues of XᵀX are small, so that a guard of 1e-6 shows but not one of 1e-8. One row is repeated."""
    return (rng.integers(1, 4, size=(3, 2)) + 4 * np.eye(3, 2))[[0, 1, 2, 0]] / 16


def matrices(rng: Rng) -> Cases:
    for n, columns, gap in [(6, 2, 1), (8, 3, 0.1), (3, 3, 1), (2, 2, 1), (12, 5, 1), (9, 4, 0.3)]:
        yield (design(rng, n, columns, gap),)
    yield (rng.uniform(1, 2, size=(4, 1)),)
    # np.linalg.eig leaves the eigenvalues of a diagonal matrix in place, so each extreme takes each position in turn.
    for shift in range(4):
        yield (np.diag(np.roll([2, rng.uniform(5, 6), 1, 3], shift)),)
    yield (in_small_units(rng),)
    # κ is over a million here, which is large but far from singular.
    yield (np.array([[1000, 1000], [1000, 1000 + rng.uniform(2, 3.9)]]),)


@question(inputs=matrices, examples=[(X,) for X, _y, _penalty in EXAMPLES])
def condition_number(X: Matrix) -> float:
    eigenvalues = np.linalg.eigvalsh(X.T @ X)
    return eigenvalues.max() / eigenvalues.min()


@condition_number.alternative
def by_the_library(X: Matrix) -> float:
    return np.linalg.cond(X.T @ X)


@condition_number.alternative
def by_singular_values(X: Matrix) -> float:
    stretches = sorted(np.linalg.svd(X, compute_uv=False))
    return (stretches[-1] / stretches[0]) ** 2


@condition_number.bug
def eigenvalues_of_X(X: Matrix) -> float:
    """You ask for the eigenvalues of `X`, which need not even be square. Form XᵀX first."""
    eigenvalues = np.linalg.eigvalsh(X)
    return eigenvalues.max() / eigenvalues.min()


@condition_number.bug
def elementwise(X: Matrix) -> float:
    """`X.T * X` multiplies entry by entry. A matrix product is `@`."""
    eigenvalues = np.linalg.eigvalsh(X.T * X)
    return eigenvalues.max() / eigenvalues.min()


@condition_number.bug
def first_over_last(X: Matrix) -> float:
    """`eig` and `eigvals` do not sort the eigenvalues, so the first need not be the largest."""
    eigenvalues = np.linalg.eigvals(X.T @ X).real
    return eigenvalues[0] / eigenvalues[-1]


condition_number.mistake_table(
    of_X=(lambda X: np.linalg.cond(X),
        "This is the condition number of X itself, the square root of the one asked for. Which matrix does the normal "
        "equation solve with?"),
    squared=(lambda condition_number: condition_number**2,
        "This is the square of κ. The eigenvalues of XᵀX need no further squaring."),
    product_reversed=(lambda X: condition_number(X.T),
        "You use XXᵀ, which is n × n and is singular when there are more rows than columns. Check the order."),
)  # fmt: skip

condition_number.bug_table(
    upside_down=(lambda condition_number: 1 / condition_number,
        "The ratio is upside down: κ is never below 1. Note that `eigvalsh` puts the smallest eigenvalue first."),
    last_over_first=(lambda X: 1 / first_over_last(X),
        "`eig` and `eigvals` do not sort the eigenvalues, so the last need not be the largest."),
)  # fmt: skip


@condition_number.mistake
def two_columns_only(X: Matrix) -> float:
    """You compare the two smallest eigenvalues. With more than two columns, the second is not the largest."""
    eigenvalues = np.linalg.eigvalsh(X.T @ X)
    return eigenvalues[1] / eigenvalues[0]


@condition_number.mistake
def diagonal(X: Matrix) -> float:
    """You compare the diagonal entries of XᵀX. They are not its eigenvalues, and cannot show how alike two
    columns are."""
    entries = np.diag(X.T @ X)
    return entries.max() / entries.min()


def penalised_fits(rng: Rng) -> Cases:
    for n, columns, gap in [(6, 2, 1), (8, 3, 0.1), (3, 3, 1), (2, 2, 1), (12, 5, 1)]:
        yield design(rng, n, columns, gap), rng.normal(1, 2, size=n), rng.uniform(0.2, 3)
    yield design(rng, 7, 3), rng.normal(1, 2, size=7), 0.0
    # Singular without the penalty: a copied column, and more columns than rows.
    yield design(rng, 5, 2)[:, [0, 1, 1]], rng.normal(1, 2, size=5), 0.5
    yield rng.normal(size=(1, 3)), rng.normal(1, 2, size=1), 2.0
    X = in_small_units(rng)
    yield X, X @ [20, 30] + [0.5, 0.5, -1, 0.5], rng.integers(1, 10) / 1e5


@question(inputs=penalised_fits, examples=EXAMPLES)
def ridge(X: Matrix, y: Vector, penalty: float) -> Vector:
    return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ y)


@ridge.alternative
def by_inverse_as_a_column(X: Matrix, y: Vector, penalty: float) -> Matrix:
    return np.linalg.inv(X.T @ X + np.diag([penalty] * len(X[0]))) @ X.T @ y[:, None]


@ridge.alternative
def down_the_diagonal(X: Matrix, y: Vector, penalty: float) -> Vector:
    A = np.dot(X.T, X)
    for j in range(len(A)):
        A[j][j] += penalty
    return np.dot(np.linalg.inv(A), np.dot(X.T, y))


@ridge.alternative
def by_extra_rows(X: Matrix, y: Vector, penalty: float) -> Vector:
    columns = X.shape[1]
    return np.linalg.lstsq(np.vstack([X, penalty**0.5 * np.eye(columns)]), np.append(y, np.zeros(columns)))[0]


@ridge.mistake
def intercept_spared(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The first parameter is not penalised. That is common in practice, but this question penalises them all."""
    return np.linalg.solve(X.T @ X + penalty * np.diag(np.arange(X.shape[1]) > 0), X.T @ y)


ridge.mistake_table(
    added_everywhere=(lambda X, y, penalty: np.linalg.solve(X.T @ X + penalty, X.T @ y),
        "The penalty is added to every entry of XᵀX. Where does λI have its non-zero entries?"),
    subtracted=(lambda X, y, penalty: ridge(X, y, -penalty),
        "The penalty is subtracted, which lowers the eigenvalues that it should raise."),
    penalty_halved=(lambda X, y, penalty: ridge(X, y, penalty / 2),
        "You use λ/2. That ½ belongs to the cost, and cancels when it is differentiated."),
    penalty_times_n=(lambda X, y, penalty: ridge(X, y, penalty * len(y)),
        "Your penalty is n times too strong, as it would be for a mean. Our cost is a sum."),
    penalty_lost=(lambda X, y: ridge(X, y, 1),
        "The identity is added as it is, whatever the penalty. It should be scaled by λ."),
    added_after_inverting=(lambda X, y, penalty: (np.linalg.inv(X.T @ X) + penalty * np.eye(X.shape[1])) @ X.T @ y,
        "The penalty is added after inverting, which is too late to mend XᵀX. Check your brackets."),
    no_inverse=(lambda X, y, penalty: (X.T @ X + penalty * np.eye(X.shape[1])) @ X.T @ y,
        "You multiply by XᵀX + λI. To get θ on its own, that matrix has to be undone."),
)  # fmt: skip

ridge.bug_table(
    no_penalty=(lambda X, y: ridge(X, y, 0), "This is the plain normal equation: `penalty` has no effect."),
    identity_of_rows=(lambda X, y, penalty: np.linalg.solve(X.T @ X + penalty * np.eye(len(X)), X.T @ y),
        "This works only when `X` is square. The identity must be the size of XᵀX: does that count rows or columns?"),
    elementwise_division=(lambda X, y, penalty: X.T @ y / (X.T @ X + penalty * np.eye(X.shape[1])),
        "`/` divides entry by entry. Undoing a matrix product takes an inverse, or solving the system."),
)  # fmt: skip


@choice
def closed_form() -> set[str]:
    return {"a", "c", "e"}


closed_form.mistake_table(
    straight_lines_only=({"e"},
        "You left out the models that are curved in x. What counts is being linear in θ: a column may be any function "
        "of the features."),
    square_left_out=({"c", "e"}, "A power of x can be worked out before θ is known. Could it be a column of X?"),
    sine_left_out=({"a", "e"},
        "A sine is no obstacle in itself. In each model with a sine, ask whether a parameter is inside it."),
    product_left_out=({"a", "c"},
        "A product of two features can be worked out before θ is known. Could it be a column of X?"),
    parameter_in_sine=({"a", "b", "c", "e"}, "Try to write down the column for sin(θ₁x). Can you, before θ₁ is known?"),
    parameter_in_exponent=({"a", "c", "d", "e"},
        "A parameter in an exponent is not a weight on a known column. Taking logarithms does not help: it would "
        "change which errors are squared."),
)  # fmt: skip


@by_hand()
def unsuspected() -> list[list[float]]:
    # But for the 1.01, the first two columns would add up to the same as the last two.
    return [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1.01]]


ROUNDING = 1 + 1e-6  # lets an answer lie on a limit


@unsuspected.requires
def unequal_lengths(answer: Matrix) -> bool:
    """A column is all zeros, or more than twice as long as another. That can make κ large with no collinearity."""
    lengths = np.linalg.norm(answer, axis=0)
    return bool(0 < lengths.max() <= 2 * lengths.min() * ROUNDING)


@unsuspected.requires
def a_pair_is_alike(answer: Matrix) -> bool:
    """Two of your columns have a cosine beyond ±0.55, so a look at the pairs would find them. The features are the
    columns, not the rows."""
    directions = answer / np.linalg.norm(answer, axis=0)
    return bool(abs(np.triu(directions.T @ directions, 1)).max() <= 0.55 * ROUNDING)


@unsuspected.requires
def well_conditioned(answer: Matrix) -> bool:
    """Your κ is below 1,000. A tiny eigenvalue needs a θ of ordinary size whose predictions Xθ are all nearly zero.
    How many columns may take part in that?"""
    return bool(np.linalg.cond(answer) ** 2 * ROUNDING >= 1e3)


@unsuspected.requires
def singular(answer: Matrix) -> bool:
    """Your κ is above 10¹⁰, or XᵀX has no inverse at all. The columns should be nearly collinear, not exactly."""
    return bool(np.linalg.cond(answer) ** 2 <= 1e10 * ROUNDING)
