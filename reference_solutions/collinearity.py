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


@work_ratio.mistake
def linear(before: int, after: int) -> float:
    """That is how a gradient step grows, in proportion to d. Which power of d does solving take?"""
    return after / before


@work_ratio.mistake
def quadratic(before: int, after: int) -> float:
    """That is how the number of entries in XᵀX grows. Solving goes over those entries again for each unknown."""
    return (after / before) ** 2


@work_ratio.mistake
def times_three(before: int, after: int) -> float:
    """The 3 in d³ is a power, not a factor. Put 10d in place of d, and multiply out."""
    return 3 * after / before


@work_ratio.mistake
def scaled_from_doubling(before: int, after: int) -> float:
    """You scaled up the factor for doubling in proportion, but the work is not proportional to d. Put 10d in place
    of d, and multiply out."""
    return 8 * after / before / 2


@work_ratio.mistake
def doubling(before: int, after: int) -> float:
    """That is the factor for twice the features. How many times as many features are there here?"""
    return 2**3


@work_ratio.mistake
def work_itself(before: int, after: int) -> float:
    """This is the work for the larger model. The question asks how many times the earlier work that is."""
    return after**3


@by_hand(on=(10**5, 10**4))
def break_even(n: int, d: int) -> float:
    return (n * d**2 + d**3) / (n * d)


@break_even.mistake
def solving_only(n: int, d: int) -> float:
    """You count only the solving. XᵀX has to be formed first, and here that is the larger job."""
    return d**3 / (n * d)


@break_even.mistake
def forming_only(n: int, d: int) -> float:
    """You count only the forming of XᵀX. Add the work of solving the system."""
    return n * d**2 / (n * d)


@break_even.mistake
def operations(n: int, d: int) -> float:
    """This is the number of operations. How many gradient steps would they pay for?"""
    return n * d**2 + d**3


@break_even.mistake
def jobs_multiplied(n: int, d: int) -> float:
    """You multiplied the counts of the two jobs. One is done after the other, so they add."""
    return n * d**2 * d**3 / (n * d)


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


@twin.mistake
def weights_swapped(theta: Vector, feet: int) -> Vector:
    """Swapping the weights works only for equal columns. Here a unit of θ₂ counts for more than a unit of θ₁."""
    return theta[[0, 2, 1]]


@twin.mistake
def one_for_one(theta: Vector, feet: int) -> Vector:
    """You kept the sum of the two weights, which works only for equal columns. Here x₂ is larger than x₁."""
    return theta + np.array([0, 1, -1])


@twin.mistake
def factor_reversed(theta: Vector, feet: int) -> Vector:
    """The factor 3 is on the wrong weight. It is x₂ that is three times x₁: put 3x₁ in its place, and collect the
    terms."""
    return np.array([theta[0], 0, feet * theta[1] + theta[2]])


@choice
def cure() -> str:
    return "d"


@cure.mistake
def more_rows() -> str:
    """In every new row, the two columns will be equal again. Could any such row tell their weights apart?"""
    return "a"


@cure.mistake
def rescaled() -> str:
    """One column would still be a multiple of the other, like the yards and the feet."""
    return "b"


@cure.mistake
def other_solver() -> str:
    """`solve` is the more accurate, but the trouble is not rounding. The matrix is the same whichever you call."""
    return "c"


@by_hand(on=(1.001, 5, 5.01), decimals=2)
def shaken(feature: float, first: float, second: float) -> Vector:
    return np.linalg.solve(np.array([[1, 1], [1, feature]]), np.array([first, second]))


@shaken.mistake
def barely_moved(feature: float, first: float, second: float) -> Vector:
    """This is the old fit. A tiny change in a target need not mean a tiny change in θ: solve the equations again."""
    return shaken(feature, first, 5.002)


@shaken.mistake
def first_weight_kept(feature: float, first: float, second: float) -> list[float]:
    """θ₁ is still the old one. Put your new θ₂ back into the first equation."""
    return [barely_moved(feature, first, second)[0], shaken(feature, first, second)[1]]


@shaken.mistake
def decimal_place(feature: float, first: float, second: float) -> Vector:
    """A decimal place has slipped. After subtracting the equations, count the zeros on each side."""
    return shaken(1.01, first, second)


@shaken.mistake
def change_only(feature: float, first: float, second: float) -> Vector:
    """This is how far θ moves. The question asks where it ends up."""
    return shaken(feature, first, second) - barely_moved(feature, first, second)


@shaken.mistake
def old_target_subtracted(feature: float, first: float, second: float) -> Vector:
    """You subtracted the old second target from the new one. Subtract the two equations: which target does the
    first one have?"""
    return shaken(feature, first, first + second - 5.002)


@shaken.mistake
def sign_lost(feature: float, first: float, second: float) -> Vector:
    """Your weights do not satisfy the first equation. A weight is allowed to be negative."""
    return abs(shaken(feature, first, second))


def design(rng: Rng, n: int, columns: int, gap: float = 1) -> Matrix:
    """Ones, then features of which the last is about `gap` away from the column before it."""
    while True:
        X = np.column_stack([np.ones(n), rng.normal(size=(n, columns - 1))])
        X[:, -1] = X[:, -2] + gap * X[:, -1]
        if np.linalg.cond(X) < 20 / gap:
            return X


def matrices(rng: Rng) -> Cases:
    for n, columns, gap in [(6, 2, 1), (8, 3, 0.1), (3, 3, 1), (2, 2, 1), (12, 5, 1), (9, 4, 0.3)]:
        yield (design(rng, n, columns, gap),)
    yield (rng.uniform(1, 2, size=(4, 1)),)
    # np.linalg.eig leaves the eigenvalues of a diagonal matrix in place, so each extreme takes each position in turn.
    for shift in range(4):
        yield (np.diag(np.roll([2, rng.uniform(5, 6), 1, 3], shift)),)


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


@condition_number.mistake
def of_X(X: Matrix) -> float:
    """This is the condition number of X itself, the square root of the one asked for. Which matrix does the normal
    equation solve with?"""
    return np.linalg.cond(X)


@condition_number.mistake
def upside_down(X: Matrix) -> float:
    """The ratio is upside down: κ is never below 1. Note that `eigvalsh` puts the smallest eigenvalue first."""
    return 1 / condition_number(X)


@condition_number.mistake
def squared(X: Matrix) -> float:
    """This is the square of κ. The eigenvalues of XᵀX need no further squaring."""
    return condition_number(X) ** 2


@condition_number.mistake
def eigenvalues_of_X(X: Matrix) -> float:
    """You ask for the eigenvalues of `X`, which need not even be square. Form XᵀX first."""
    eigenvalues = np.linalg.eigvalsh(X)
    return eigenvalues.max() / eigenvalues.min()


@condition_number.mistake
def product_reversed(X: Matrix) -> float:
    """You use XXᵀ, which is n × n and is singular when there are more rows than columns. Check the order."""
    return condition_number(X.T)


@condition_number.mistake
def elementwise(X: Matrix) -> float:
    """`X.T * X` multiplies entry by entry. A matrix product is `@`."""
    eigenvalues = np.linalg.eigvalsh(X.T * X)
    return eigenvalues.max() / eigenvalues.min()


@condition_number.mistake
def first_over_last(X: Matrix) -> float:
    """`eig` and `eigvals` do not sort the eigenvalues, so the first need not be the largest."""
    eigenvalues = np.linalg.eigvals(X.T @ X).real
    return eigenvalues[0] / eigenvalues[-1]


@condition_number.mistake
def last_over_first(X: Matrix) -> float:
    """`eig` and `eigvals` do not sort the eigenvalues, so the last need not be the largest."""
    return 1 / first_over_last(X)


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
def added_everywhere(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The penalty is added to every entry of XᵀX. Where does λI have its non-zero entries?"""
    return np.linalg.solve(X.T @ X + penalty, X.T @ y)


@ridge.mistake
def subtracted(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The penalty is subtracted, which lowers the eigenvalues that it should raise."""
    return ridge(X, y, -penalty)


@ridge.mistake
def penalty_halved(X: Matrix, y: Vector, penalty: float) -> Vector:
    """You use λ/2. That ½ belongs to the cost, and cancels when it is differentiated."""
    return ridge(X, y, penalty / 2)


@ridge.mistake
def penalty_times_n(X: Matrix, y: Vector, penalty: float) -> Vector:
    """Your penalty is n times too strong, as it would be for a mean. Our cost is a sum."""
    return ridge(X, y, penalty * len(y))


@ridge.mistake
def penalty_lost(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The identity is added as it is, whatever the penalty. It should be scaled by λ."""
    return ridge(X, y, 1)


@ridge.mistake
def no_penalty(X: Matrix, y: Vector, penalty: float) -> Vector:
    """This is the plain normal equation: `penalty` has no effect."""
    return ridge(X, y, 0)


@ridge.mistake
def intercept_spared(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The first parameter is not penalised. That is common in practice, but this question penalises them all."""
    return np.linalg.solve(X.T @ X + penalty * np.diag(np.arange(X.shape[1]) > 0), X.T @ y)


@ridge.mistake
def identity_of_rows(X: Matrix, y: Vector, penalty: float) -> Vector:
    """This works only when `X` is square. The identity must be the size of XᵀX: does that count rows or columns?"""
    return np.linalg.solve(X.T @ X + penalty * np.eye(len(X)), X.T @ y)


@ridge.mistake
def added_after_inverting(X: Matrix, y: Vector, penalty: float) -> Vector:
    """The penalty is added after inverting, which is too late to mend XᵀX. Check your brackets."""
    return (np.linalg.inv(X.T @ X) + penalty * np.eye(X.shape[1])) @ X.T @ y


@ridge.mistake
def no_inverse(X: Matrix, y: Vector, penalty: float) -> Vector:
    """You multiply by XᵀX + λI. To get θ on its own, that matrix has to be undone."""
    return (X.T @ X + penalty * np.eye(X.shape[1])) @ X.T @ y


@ridge.mistake
def elementwise_division(X: Matrix, y: Vector, penalty: float) -> Matrix:
    """`/` divides entry by entry. Undoing a matrix product takes an inverse, or solving the system."""
    return X.T @ y / (X.T @ X + penalty * np.eye(X.shape[1]))


@choice
def closed_form() -> set[str]:
    return {"a", "c", "e"}


@closed_form.mistake
def straight_lines_only() -> set[str]:
    """You left out the models that are curved in x. What counts is being linear in θ: a column may be any function
    of the features."""
    return {"e"}


@closed_form.mistake
def square_left_out() -> set[str]:
    """A power of x can be worked out before θ is known. Could it be a column of X?"""
    return {"c", "e"}


@closed_form.mistake
def sine_left_out() -> set[str]:
    """A sine is no obstacle in itself. In each model with a sine, ask whether a parameter is inside it."""
    return {"a", "e"}


@closed_form.mistake
def product_left_out() -> set[str]:
    """A product of two features can be worked out before θ is known. Could it be a column of X?"""
    return {"a", "c"}


@closed_form.mistake
def parameter_in_sine() -> set[str]:
    """Try to write down the column for sin(θ₁x). Can you, before θ₁ is known?"""
    return {"a", "b", "c", "e"}


@closed_form.mistake
def parameter_in_exponent() -> set[str]:
    """A parameter in an exponent is not a weight on a known column. Taking logarithms does not help: it would change
    which errors are squared."""
    return {"a", "c", "d", "e"}
