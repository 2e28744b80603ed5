"""The normal equation: least squares in one linear system."""

from collections.abc import Iterator

import numpy as np

from mlbank.exercise import Cases, Matrix, Rng, Vector, by_hand, choice, question

THREE = np.array([0, 1, 2]), np.array([1, 3, 5])

FEATURES = [(np.array([4.0, 7, 9]),), (np.array([[2.0, 5], [3, 8], [4, 6]]),)]
FITS = [
    (np.array([[1.0, -2], [1, 0], [1, 3]]), np.array([7.0, 2, 4])),
    (np.array([[1.0, 0, 1], [1, 1, 0], [1, 2, 1], [1, -1, -1]]), np.array([3.0, 1, 4, 2])),
]


def features(rng: Rng) -> Cases:
    for shape in [(6,), (5, 3), (2,), (4, 4), (7, 1), (1,), (1, 3), (2, 5)]:
        yield (rng.normal(size=shape),)
    # A feature that happens to be 1 throughout is still a feature.
    yield (np.column_stack([np.ones(3), rng.normal(size=3)]),)
    # A repeated example keeps its row, and a feature keeps its size, however large or small.
    yield ((rng.integers(1, 10, size=(2, 2)) * [-1e5, 1e-5])[[0, 1, 0]],)


@question(inputs=features, examples=FEATURES)
def design_matrix(x: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(x)), x])


@design_matrix.alternative
def row_by_row(x: Matrix) -> list[list[float]]:
    return [[1, row] if x.ndim == 1 else [1, *row] for row in x]


@design_matrix.alternative
def by_inserting(x: Matrix) -> Matrix:
    return np.insert(x.reshape(len(x), -1), 0, 1, axis=1)


@design_matrix.bug
def shape_unpacked(x: Matrix) -> Matrix:
    """`n, d = x.shape` fails when `x` has shape (n,). Deal with that case first."""
    n, _d = x.shape
    return np.column_stack([np.ones(n), x])


design_matrix.mistake_table(
    ones_last=(lambda x: np.column_stack([x, np.ones(len(x))]),
        "The ones are in the last column. θ₀ is the first parameter, so which column must it multiply?"),
    zeros_for_ones=(lambda x: np.column_stack([np.zeros(len(x)), x]),
        "The new column holds zeros, which would wipe θ₀ out of every prediction. What is x₀?"),
    second_intercept=(lambda x: design_matrix(design_matrix(x)),
        "The ones are added twice. Two equal columns leave XᵀX with no inverse."),
    joined_end_to_end=(lambda x: np.hstack([np.ones(len(x)), x]),
        "The ones and the features are joined end to end, into one long vector. They should stand side by side, as "
        "columns."),
    examples_as_columns=(lambda design_matrix: design_matrix.T,
        "The ones form a row, and each example a column. In a design matrix, each example is a row."),
    feature_overwritten=(lambda x: design_matrix(x.reshape(len(x), -1)[:, 1:]),
        "The ones replace the first feature. The result needs one column more than there are features."),
)  # fmt: skip

design_matrix.bug_table(
    ones_missing=(lambda x: x.reshape(len(x), -1),
        "There is no column of ones, so the model has no intercept. NumPy's stacking functions return a new array: is "
        "that the one you return?"),
    unchanged=(lambda x: x,
        "`x` comes back as it went in. NumPy's stacking functions return a new array and leave `x` alone."),
    ones_for_each_feature=(lambda x: np.column_stack([np.ones_like(x), x]),
        "You add a column of ones for every feature, because your ones have the shape of `x`. The model has one "
        "intercept, however many features there are."),
    ones_only_if_absent=(lambda design_matrix, x: x if x.ndim == 2 and (x[:, 0] == 1).all() else design_matrix,
        "No column is added when the first feature is already 1 throughout. Always add it, whatever `x` holds."),
    one_feature_only=(lambda x: design_matrix(x.reshape(-1, 1)),
        "This handles one feature but not several. `reshape(-1, 1)` or flattening pours all of an (n, d) array into "
        "one column: do that only when `x` has one dimension."),
    flattened_beside_ones=(lambda x: np.hstack([np.ones((len(x), 1)), x.reshape(-1, 1)]),
        "With several features, the pieces that you join have different numbers of rows. If you reshape `x`, keep one "
        "row for each example."),
    matrix_not_handled=(lambda x: np.array([np.ones(len(x)), x]).T,
        "This works for shape (n,) but not for shape (n, d). There, each row of `x` is a whole array, so it cannot be "
        "one entry beside a 1: join the ones to the columns of `x`."),
    vector_not_handled=(lambda x: np.hstack([np.ones((len(x), 1)), x]),
        "This works for shape (n, d) but not for shape (n,). A vector has no columns: make it into one before you join "
        "it to the ones."),
    vector_as_one_example=(lambda x: design_matrix(np.atleast_2d(x)),
        "A vector of shape (n,) is read as one example with n features. It is n examples with one feature each."),
)  # fmt: skip


def large_feature(rng: Rng) -> tuple[Matrix, Vector]:
    """XᵀX has eigenvalues far apart, and 1e-6 on its diagonal shows. A repeated example counts each time."""
    x, y = 100.0 * rng.integers([9, 12, 15], [12, 15, 18]), rng.integers([7, 1, 4], [10, 4, 7]).astype(float)
    return design_matrix(x[[0, 1, 2, 0]]), y[[0, 1, 2, 0]]


def regressions(rng: Rng) -> Cases:
    # Square cases let XXᵀ and the like give values to be recognised by.
    for n, d in [(7, 1), (6, 2), (3, 2), (2, 1), (4, 3), (5, 3), (20, 5)]:
        while True:
            x = rng.normal(0.3, 1, size=(n, d))
            X = design_matrix(x)
            # With small means the ones are the first pivot, so a second intercept is singular exactly, not nearly.
            # With no small singular value, a guard of 1e-8 on the diagonal does not show.
            if np.linalg.norm(X, -2) > 0.5 and abs(x.mean(axis=0)).max() < 0.9:
                break
        yield X, rng.normal(1, 3, size=n)
    yield large_feature(rng)


@question(inputs=regressions, examples=FITS, uses=[design_matrix])
def normal_equation(X: Matrix, y: Vector) -> Vector:
    return np.linalg.solve(X.T @ X, X.T @ y)


@normal_equation.alternative
def by_inverse_as_a_column(X: Matrix, y: Vector) -> Matrix:
    return np.linalg.inv(X.T @ X) @ X.T @ y[:, None]


@normal_equation.alternative
def by_pseudoinverse(X: Matrix, y: Vector) -> Vector:
    return np.linalg.pinv(X) @ y


@normal_equation.alternative
def by_lstsq(X: Matrix, y: Vector) -> list[float]:
    return np.linalg.lstsq(X, y)[0].tolist()


@by_hand(on=THREE, by_entry=True)
def XtX(x: Vector, y: Vector) -> Matrix:
    return design_matrix(x).T @ design_matrix(x)


XtX.mistake_table(
    ones_last=(lambda XtX: XtX[::-1, ::-1],
        "The diagonal is the wrong way round, as if the ones were the last column of X. Put them first."),
    ones_missing=(lambda x: float(x @ x),
        "This is the product for the x column alone. X needs its column of ones, too."),
    product_reversed=(lambda x: design_matrix(x) @ design_matrix(x).T,
        "This is XXᵀ, which pairs up the examples. XᵀX pairs up the columns, so it has a row for each parameter."),
    targets_in_X=(lambda x, y: np.array([x, y]) @ np.array([x, y]).T,
        "You used the points (x, y) as the rows of X. The targets stay out of X: each row is a 1 and then x."),
    x_and_y_swapped=(lambda x, y: XtX(y, x),
        "The second column of your X holds the targets. In each point (x, y), the feature comes first."),
    sum_then_square=(lambda x: [[len(x), x.sum()], [x.sum(), x.sum() ** 2]],
        "Look at the bottom right entry. You added the x values and then squared; an inner product multiplies first."),
    not_squared=(lambda x: [[len(x), x.sum()], [x.sum(), x.sum()]],
        "Look at the bottom right entry. It is the inner product of the x column with itself, not with the ones."),
    first_point_dropped=(lambda x, y: XtX(x[1:], y[1:]),
        "Look at the top left entry. The point with x = 0 still has a 1 in its row."),
    worked_example=(lambda x, y: XtX(x + 1, y),
        "This is the matrix of the worked example. Here the x values start at 0."),
)  # fmt: skip


@by_hand(on=THREE, by_entry=True)
def Xty(x: Vector, y: Vector) -> Vector:
    return design_matrix(x).T @ y


Xty.mistake_table(
    ones_last=(lambda Xty: Xty[::-1],
        "The entries are swapped, as if the ones were the last column of X. Put them first."),
    ones_missing=(lambda x, y: float(x @ y),
        "This is the product with the x column alone. The column of ones gives an entry, too."),
    x_and_y_swapped=(lambda x, y: Xty(y, x),
        "Your first entry adds up the x values. Both entries are inner products of a column of X with y."),
    product_of_sums=(lambda x, y: [y.sum(), x.sum() * y.sum()],
        "In the second entry you multiplied two totals. Multiply each x by its own y, and then add."),
    zero_as_one=(lambda x, y: Xty(np.maximum(x, 1), y),
        "Look at the first point's term in your second entry. Its y is multiplied by its x."),
    first_point_dropped=(lambda x, y: Xty(x[1:], y[1:]),
        "The point with x = 0 is missing from your first entry. Its row of X still starts with a 1."),
    worked_example=(lambda x, y: Xty(x + 1, y), "You used the X of the worked example. Here the x values start at 0."),
)  # fmt: skip


@by_hand(on=THREE, decimals=2, uses=[XtX, Xty], by_entry=True)
def theta(x: Vector, y: Vector) -> Vector:
    return np.linalg.solve(XtX(x, y), Xty(x, y))


@by_hand(own="my_numbers", decimals=2, by_entry=True)
def my_theta(x: Vector, y: Vector) -> Vector:
    return theta(x, y)


@my_theta.mistake
@theta.mistake
def determinant_forgotten(x: Vector, y: Vector) -> Vector:
    """Both entries are too large by the same factor. After swapping and negating, an inverse needs one more step."""
    return theta(x, y) * np.linalg.det(XtX(x, y))


@my_theta.mistake
@theta.mistake
def slope_first(x: Vector, y: Vector) -> Vector:
    """The slope and the intercept are swapped. The ones are the first column of X, so θ₀ comes first."""
    return theta(x, y)[::-1]


@my_theta.mistake
@theta.mistake
def determinant_added(x: Vector, y: Vector) -> Vector:
    """Check the determinant: you added its two products, where one should be taken from the other."""
    (a, b), (c, d) = XtX(x, y)
    return determinant_forgotten(x, y) / (a * d + b * c)


@my_theta.mistake
@theta.mistake
def determinant_negated(x: Vector, y: Vector) -> Vector:
    """Both signs are reversed. In the determinant, which of the two products comes first?"""
    return -theta(x, y)


@my_theta.mistake
@theta.mistake
def diagonal_not_swapped(x: Vector, y: Vector) -> Vector:
    """Check your inverse: the diagonal entries were not swapped. Times XᵀX, it should give the identity."""
    return np.linalg.solve(XtX(x, y)[::-1, ::-1], Xty(x, y))


@my_theta.mistake
@theta.mistake
def not_negated(x: Vector, y: Vector) -> Vector:
    """Check your inverse: the entries off the diagonal kept their signs. Times XᵀX, it should give the identity."""
    return abs(np.linalg.inv(XtX(x, y))) @ Xty(x, y)


@my_theta.mistake
@theta.mistake
def not_inverted(x: Vector, y: Vector) -> Vector:
    """You multiplied Xᵀy by XᵀX. To get θ on its own, that matrix has to be undone."""
    return XtX(x, y) @ Xty(x, y)


@my_theta.mistake
@theta.mistake
def divided_by_diagonal(x: Vector, y: Vector) -> Vector:
    """You divided each entry of Xᵀy by a diagonal entry of XᵀX. Both unknowns appear in both equations, so they
    must be solved together."""
    return Xty(x, y) / np.diag(XtX(x, y))


@my_theta.mistake
@theta.mistake
def entries_inverted(x: Vector, y: Vector) -> Vector:
    """You took 1 over each entry of XᵀX. That is not the inverse of a matrix: see step 3 of the worked example."""
    return (1 / XtX(x, y)) @ Xty(x, y)


@my_theta.mistake
@theta.mistake
def stopped_at_Xty(x: Vector, y: Vector) -> Vector:
    """This is Xᵀy, the right-hand side. The equation has still to be solved for θ."""
    return Xty(x, y)


@my_theta.mistake
@theta.mistake
def through_the_origin(x: Vector, y: Vector) -> list[float]:
    """This is the best line through the origin. Without the column of ones, there is no intercept to fit."""
    return [0, (x @ y) / (x @ x)]


theta.mistake_table(
    inverse_rounded=(lambda x, y: np.linalg.inv(XtX(x, y)).round(2) @ Xty(x, y),
        "You rounded the inverse, and multiplying made the error larger. Keep whole numbers, and divide last."),
    determinant_rounded=(lambda x, y: round(1 / np.linalg.det(XtX(x, y)), 2) * determinant_forgotten(x, y),
        "You rounded 1 over the determinant, and multiplying made the error larger. Keep whole numbers, and divide "
        "last."),
)  # fmt: skip


my_theta.mistake_table(
    through_the_ends=(lambda x, y: theta(x[[0, -1]], y[[0, -1]]),
        "This line joins your first and last points. The best line answers to all four, and need not touch any."),
    three_examples=(lambda x, y: np.linalg.pinv(XtX(x, y) - np.diag([1, 0])) @ Xty(x, y),
        "The top left entry of your XᵀX is still that of three points. What does that entry count?"),
)  # fmt: skip


@by_hand(on=THREE, decimals=2, uses=[theta])
def least_cost(x: Vector, y: Vector) -> float:
    return np.sum((design_matrix(x) @ theta(x, y) - y) ** 2) / 2


least_cost.mistake_table(
    slope_first=(lambda x, y: np.sum((design_matrix(x) @ slope_first(x, y) - y) ** 2) / 2,
        "This is the cost with the slope and the intercept swapped. Which entry of θ multiplies x?"),
    intercept_dropped=(lambda x, y: np.sum((theta(x, y)[1] * x - y) ** 2) / 2,
        "Your predictions leave out the intercept. Each one is θ₀ + θ₁x."),
    targets_squared=(lambda y: np.sum(y**2) / 2,
        "You squared the targets or the predictions themselves. The cost squares the differences between them."),
    about_the_mean=(lambda y: np.sum((y - y.mean()) ** 2) / 2,
        "You measure each target from the mean of the targets. A residual is measured from the line's prediction."),
)  # fmt: skip


@normal_equation.bug
def normal_equation_second_intercept(X: Matrix, y: Vector) -> Vector:
    """Your θ has one entry too many, and two entries share the intercept. `X` already has its column of ones."""
    return by_pseudoinverse(design_matrix(X), y)


normal_equation.mistake_table(
    no_inverse=(lambda X, y: X.T @ X @ X.T @ y,
        "You multiply by XᵀX. To get θ on its own, that matrix has to be undone."),
    stopped_at_Xty=(lambda X, y: X.T @ y,
        "This is Xᵀy, the right-hand side. The equation has still to be solved for θ."),
    product_reversed=(lambda X, y: np.linalg.inv(X @ X.T) @ X.T @ y,
        "You use XXᵀ, which is n × n and pairs up the examples. The matrix you need has a row for each parameter."),
    transpose_missing=(lambda X, y: np.linalg.solve(X.T @ X, X @ y),
        "The right-hand side uses X where it needs the transpose. It should have one entry for each column of X."),
    y_alone=(lambda X, y: np.linalg.solve(X.T @ X, y),
        "Your right-hand side is y alone. Both sides of Xθ = y are multiplied by the same matrix."),
)  # fmt: skip

normal_equation.bug_table(
    second_intercept=(lambda X, y: normal_equation(design_matrix(X), y),
        "The matrix that you invert or solve with is singular. The usual cause is a second column of ones: `X` already "
        "has one, so do not call `design_matrix` on it."),
    ones_missing=(lambda X, y: normal_equation(X[:, 1:], y),
        "The column of ones is left out, so your fit has no intercept. Use every column of `X`."),
    elementwise_division=(lambda X, y: (X.T @ y) / (X.T @ X),
        "`/` divides entry by entry, and gives a matrix here. Dividing does not undo a matrix product: that takes an "
        "inverse, or solving the system."),
    entries_inverted=(lambda X, y: (1 / (X.T @ X)) @ X.T @ y,
        "`1 / A` and `A ** -1` take 1 over each entry. That is not the inverse of a matrix: look in `np.linalg`."),
    square_only=(lambda X, y: np.linalg.solve(X, y),
        "This works only when `X` is square. With more examples than parameters, Xθ = y seldom has a solution, and X "
        "has no inverse. Which square matrix does the normal equation use?"),
    elementwise_product=(lambda X, y: np.linalg.inv(X.T @ X) * (X.T @ y),
        "The inverse is multiplied with `*`, entry by entry, which gives a matrix. A matrix product is `@`."),
    elementwise_throughout=(lambda X, y: np.linalg.inv(X.T * X) * X.T * y,
        "`*` multiplies entry by entry. Every product in the normal equation is a matrix product, `@`."),
    slope_first=(lambda normal_equation: normal_equation[::-1],
        "The parameters come out in reverse, as `np.polyfit` gives them. θ follows the columns of X, intercept first."),
    first_feature_only=(lambda X, y: normal_equation(X[:, :2], y),
        "This fits a line to the first feature and ignores the rest. θ needs an entry for every column of `X`."),
    predictions=(lambda normal_equation, X: X @ normal_equation,
        "These are the predictions Xθ, one for each example. Return θ itself."),
)  # fmt: skip


@choice
def always_true() -> str:
    return "c"


always_true.mistake_table(
    touches_a_point=("a", "Look at the picture of the worked example: does its line touch any of the three points?"),
    counts_balance=("b",
        "Count the points on each side in the worked example. One large residual can balance several small ones."),
    perfect_fit=("d",
        "Squares cannot cancel, so that would need every point on the line. It is the slope of J that is zero at the "
        "best fit, not J itself."),
)  # fmt: skip


@choice
def singular_set() -> str:
    return "a"


singular_set.mistake_table(
    constant_target=("b",
        "A horizontal line fits these points, and no other does as well. Does y appear in XᵀX at all?"),
    target_as_a_column=("c",
        "Trouble comes when a column of X is a multiple of another, but y is not a column of X. Write X out."),
    too_few_points=("d", "Exactly one line passes through these two points. Work out the determinant of their XᵀX."),
)  # fmt: skip


def two_data_sets(rng: Rng) -> Iterator[tuple[Matrix, Vector, Matrix, Vector]]:
    """The second set lies to one side of the first, so that no plain average of the two fits is right."""
    for n_a, n_b, d in [(5, 8, 1), (9, 4, 2), (2, 2, 1), (6, 6, 3), (3, 7, 0), (12, 7, 4)]:
        while True:
            X_a, X_b = design_matrix(rng.normal(0, 1, (n_a, d))), design_matrix(rng.normal(1, 1.5, (n_b, d)))
            if max(np.linalg.cond(X_a), np.linalg.cond(X_b)) < 20:
                break
        yield X_a, rng.normal(1, 3, size=n_a), X_b, rng.normal(-1, 3, size=n_b)
    X_b, y_b = large_feature(rng)
    yield *large_feature(rng), X_b, 2 * y_b


def summaries(rng: Rng) -> Cases:
    for X_a, y_a, X_b, y_b in two_data_sets(rng):
        yield X_a.T @ X_a, normal_equation(X_a, y_a), X_b.T @ X_b, normal_equation(X_b, y_b)


@question(
    inputs=summaries,
    examples=[(np.array([[2.0, 0], [0, 2]]), np.array([1.0, 3]), np.array([[4.0, 6], [6, 14]]), np.array([5.0, -1]))],
)
def pooled_fit(A: Matrix, theta_a: Vector, B: Matrix, theta_b: Vector) -> Vector:
    return np.linalg.solve(A + B, A @ theta_a + B @ theta_b)


@pooled_fit.alternative
def entry_by_entry(A: Matrix, theta_a: Vector, B: Matrix, theta_b: Vector) -> Vector:
    right = np.zeros_like(theta_a)
    for j in range(len(A)):
        for k in range(len(A)):
            right[j] += A[j][k] * theta_a[k] + B[j][k] * theta_b[k]
            A[j][k] += B[j][k]
    return np.dot(np.linalg.inv(A), right)


@pooled_fit.alternative
def as_a_correction(A: Matrix, theta_a: Vector, B: Matrix, theta_b: Vector) -> Vector:
    return theta_a + np.linalg.inv(A + B) @ B @ (theta_b - theta_a)


@pooled_fit.alternative
def from_equivalent_data(A: Matrix, theta_a: Vector, B: Matrix, theta_b: Vector) -> Vector:
    X_a, X_b = np.linalg.cholesky(A).T, np.linalg.cholesky(B).T
    return normal_equation(np.vstack([X_a, X_b]), np.concatenate([X_a @ theta_a, X_b @ theta_b]))


pooled_fit.mistake_table(
    averaged=(lambda theta_a, theta_b: (theta_a + theta_b) / 2,
        "This is the plain average of the two fits. Should a thousand examples count for no more than three?"),
    averaged_by_count=(lambda A, theta_a, B, theta_b: (A[0, 0] * theta_a + B[0, 0] * theta_b) / (A + B)[0, 0],
        "You weight each fit by its number of examples. It also matters where those examples lie. Write out the normal "
        "equation of all the rows."),
    diagonals_only=(lambda A, theta_a, B, theta_b: (np.diag(A) * theta_a + np.diag(B) * theta_b) / np.diag(A + B),
        "Each parameter is averaged on its own. The normal equation ties the parameters together."),
    fits_added=(lambda theta_a, theta_b: theta_a + theta_b,
        "You add the two fits. If both data sets gave the same θ, what should the pooled fit be?"),
    fits_for_right_side=(lambda A, theta_a, B, theta_b: np.linalg.solve(A + B, theta_a + theta_b),
        "The fits themselves stand where Xᵀy belongs. What do you know about each data set's own fit?"),
    not_solved=(lambda A, theta_a, B, theta_b: A @ theta_a + B @ theta_b,
        "This is Xᵀy, the right-hand side. The equation has still to be solved for θ."),
    crossed=(lambda A, theta_a, B, theta_b: pooled_fit(A, theta_b, B, theta_a),
        "Each fit is paired with the matrix of the other data set."),
)  # fmt: skip
