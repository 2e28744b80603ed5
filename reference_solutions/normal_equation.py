"""The normal equation: least squares in one linear system."""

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


@question(inputs=features, examples=FEATURES)
def design_matrix(x: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(x)), x])


@design_matrix.alternative
def row_by_row(x: Matrix) -> list[list[float]]:
    return [[1, row] if x.ndim == 1 else [1, *row] for row in x]


@design_matrix.alternative
def by_inserting(x: Matrix) -> Matrix:
    return np.insert(x.reshape(len(x), -1), 0, 1, axis=1)


@design_matrix.mistake
def design_matrix_ones_last(x: Matrix) -> Matrix:
    """The ones are in the last column. θ₀ is the first parameter, so which column must it multiply?"""
    return np.column_stack([x, np.ones(len(x))])


@design_matrix.mistake
def design_matrix_ones_missing(x: Matrix) -> Matrix:
    """There is no column of ones, so the model has no intercept. NumPy's stacking functions return a new
    array: is that the one you return?"""
    return x.reshape(len(x), -1)


@design_matrix.mistake
def unchanged(x: Matrix) -> Matrix:
    """`x` comes back as it went in. NumPy's stacking functions return a new array and leave `x` alone."""
    return x


@design_matrix.mistake
def zeros_for_ones(x: Matrix) -> Matrix:
    """The new column holds zeros, which would wipe θ₀ out of every prediction. What is x₀?"""
    return np.column_stack([np.zeros(len(x)), x])


@design_matrix.mistake
def design_matrix_second_intercept(x: Matrix) -> Matrix:
    """The ones are added twice. Two equal columns leave XᵀX with no inverse."""
    return design_matrix(design_matrix(x))


@design_matrix.mistake
def ones_for_each_feature(x: Matrix) -> Matrix:
    """You add a column of ones for every feature, because your ones have the shape of `x`. The model has one
    intercept, however many features there are."""
    return np.column_stack([np.ones_like(x), x])


@design_matrix.mistake
def ones_only_if_absent(x: Matrix) -> Matrix:
    """No column is added when the first feature is already 1 throughout. Always add it, whatever `x` holds."""
    return x if x.ndim == 2 and (x[:, 0] == 1).all() else design_matrix(x)


@design_matrix.mistake
def one_feature_only(x: Matrix) -> Matrix:
    """This handles one feature but not several. `reshape(-1, 1)` or flattening pours all of an (n, d) array into
    one column: do that only when `x` has one dimension."""
    return design_matrix(x.reshape(-1, 1))


@design_matrix.mistake
def flattened_beside_ones(x: Matrix) -> Matrix:
    """With several features, the pieces that you join have different numbers of rows. If you reshape `x`, keep
    one row for each example."""
    return np.hstack([np.ones((len(x), 1)), x.reshape(-1, 1)])


@design_matrix.mistake
def matrix_not_handled(x: Matrix) -> Matrix:
    """This works for shape (n,) but not for shape (n, d). There, each row of `x` is a whole array, so it cannot be
    one entry beside a 1: join the ones to the columns of `x`."""
    return np.array([np.ones(len(x)), x]).T


@design_matrix.mistake
def vector_not_handled(x: Matrix) -> Matrix:
    """This works for shape (n, d) but not for shape (n,). A vector has no columns: make it into one before you
    join it to the ones."""
    return np.hstack([np.ones((len(x), 1)), x])


@design_matrix.mistake
def shape_unpacked(x: Matrix) -> Matrix:
    """`n, d = x.shape` fails when `x` has shape (n,). Deal with that case first."""
    n, _d = x.shape
    return np.column_stack([np.ones(n), x])


@design_matrix.mistake
def vector_as_one_example(x: Matrix) -> Matrix:
    """A vector of shape (n,) is read as one example with n features. It is n examples with one feature each."""
    return design_matrix(np.atleast_2d(x))


@design_matrix.mistake
def joined_end_to_end(x: Matrix) -> Vector:
    """The ones and the features are joined end to end, into one long vector. They should stand side by side,
    as columns."""
    return np.hstack([np.ones(len(x)), x])


@design_matrix.mistake
def examples_as_columns(x: Matrix) -> Matrix:
    """The ones form a row, and each example a column. In a design matrix, each example is a row."""
    return design_matrix(x).T


@design_matrix.mistake
def feature_overwritten(x: Matrix) -> Matrix:
    """The ones replace the first feature. The result needs one column more than there are features."""
    return design_matrix(x.reshape(len(x), -1)[:, 1:])


def regressions(rng: Rng) -> Cases:
    # Square cases let XXᵀ and the like give values to be recognised by.
    for n, d in [(7, 1), (6, 2), (3, 2), (2, 1), (4, 3), (5, 3), (20, 5)]:
        while True:
            x = rng.normal(0.3, 1, size=(n, d))
            X = design_matrix(x)
            # With small means the ones are the first pivot, so a second intercept is singular exactly, not nearly.
            if np.linalg.cond(X) < 20 and abs(x.mean(axis=0)).max() < 0.9:
                break
        yield X, rng.normal(1, 3, size=n)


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


@by_hand(on=THREE)
def XtX(x: Vector, y: Vector) -> Matrix:
    return design_matrix(x).T @ design_matrix(x)


@XtX.mistake
def XtX_ones_last(x: Vector, y: Vector) -> Matrix:
    """The diagonal is the wrong way round, as if the ones were the last column of X. Put them first."""
    return XtX(x, y)[::-1, ::-1]


@XtX.mistake
def XtX_ones_missing(x: Vector, y: Vector) -> float:
    """This is the product for the x column alone. X needs its column of ones, too."""
    return float(x @ x)


@XtX.mistake
def XtX_product_reversed(x: Vector, y: Vector) -> Matrix:
    """This is XXᵀ, which pairs up the examples. XᵀX pairs up the columns, so it has a row for each parameter."""
    return design_matrix(x) @ design_matrix(x).T


@XtX.mistake
def XtX_targets_in_X(x: Vector, y: Vector) -> Matrix:
    """You used the points (x, y) as the rows of X. The targets stay out of X: each row is a 1 and then x."""
    return np.array([x, y]) @ np.array([x, y]).T


@XtX.mistake
def XtX_x_and_y_swapped(x: Vector, y: Vector) -> Matrix:
    """The second column of your X holds the targets. In each point (x, y), the feature comes first."""
    return XtX(y, x)


@XtX.mistake
def sum_then_square(x: Vector, y: Vector) -> list[list[int]]:
    """Look at the bottom right entry. You added the x values and then squared; an inner product multiplies first."""
    return [[len(x), x.sum()], [x.sum(), x.sum() ** 2]]


@XtX.mistake
def not_squared(x: Vector, y: Vector) -> list[list[int]]:
    """Look at the bottom right entry. It is the inner product of the x column with itself, not with the ones."""
    return [[len(x), x.sum()], [x.sum(), x.sum()]]


@XtX.mistake
def XtX_first_point_dropped(x: Vector, y: Vector) -> Matrix:
    """Look at the top left entry. The point with x = 0 still has a 1 in its row."""
    return XtX(x[1:], y[1:])


@XtX.mistake
def XtX_worked_example(x: Vector, y: Vector) -> Matrix:
    """This is the matrix of the worked example. Here the x values start at 0."""
    return XtX(x + 1, y)


@by_hand(on=THREE)
def Xty(x: Vector, y: Vector) -> Vector:
    return design_matrix(x).T @ y


@Xty.mistake
def Xty_ones_last(x: Vector, y: Vector) -> Vector:
    """The entries are swapped, as if the ones were the last column of X. Put them first."""
    return Xty(x, y)[::-1]


@Xty.mistake
def Xty_ones_missing(x: Vector, y: Vector) -> float:
    """This is the product with the x column alone. The column of ones gives an entry, too."""
    return float(x @ y)


@Xty.mistake
def Xty_x_and_y_swapped(x: Vector, y: Vector) -> Vector:
    """Your first entry adds up the x values. Both entries are inner products of a column of X with y."""
    return Xty(y, x)


@Xty.mistake
def product_of_sums(x: Vector, y: Vector) -> list[int]:
    """In the second entry you multiplied two totals. Multiply each x by its own y, and then add."""
    return [y.sum(), x.sum() * y.sum()]


@Xty.mistake
def zero_as_one(x: Vector, y: Vector) -> Vector:
    """Look at the first point's term in your second entry. Its y is multiplied by its x."""
    return Xty(np.maximum(x, 1), y)


@Xty.mistake
def Xty_first_point_dropped(x: Vector, y: Vector) -> Vector:
    """The point with x = 0 is missing from your first entry. Its row of X still starts with a 1."""
    return Xty(x[1:], y[1:])


@Xty.mistake
def Xty_worked_example(x: Vector, y: Vector) -> Vector:
    """You used the X of the worked example. Here the x values start at 0."""
    return Xty(x + 1, y)


@by_hand(on=THREE, decimals=2)
def theta(x: Vector, y: Vector) -> Vector:
    return normal_equation(design_matrix(x), y)


@by_hand(own="my_numbers", decimals=2)
def my_theta(x: Vector, y: Vector) -> Vector:
    return theta(x, y)


@my_theta.mistake
@theta.mistake
def slope_first(x: Vector, y: Vector) -> Vector:
    """The slope and the intercept are swapped. The ones are the first column of X, so θ₀ comes first."""
    return theta(x, y)[::-1]


@my_theta.mistake
@theta.mistake
def determinant_forgotten(x: Vector, y: Vector) -> Vector:
    """Both entries are too large by the same factor. After swapping and negating, an inverse needs one more step."""
    return theta(x, y) * np.linalg.det(XtX(x, y))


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


@theta.mistake
def inverse_rounded(x: Vector, y: Vector) -> Vector:
    """You rounded the inverse, and multiplying made the error larger. Keep whole numbers, and divide last."""
    return np.linalg.inv(XtX(x, y)).round(2) @ Xty(x, y)


@theta.mistake
def determinant_rounded(x: Vector, y: Vector) -> Vector:
    """You rounded 1 over the determinant, and multiplying made the error larger. Keep whole numbers, and divide
    last."""
    return round(1 / np.linalg.det(XtX(x, y)), 2) * determinant_forgotten(x, y)


@my_theta.mistake
def through_the_ends(x: Vector, y: Vector) -> Vector:
    """This line joins your first and last points. The best line answers to all four, and need not touch any."""
    return theta(x[[0, -1]], y[[0, -1]])


@my_theta.mistake
def three_examples(x: Vector, y: Vector) -> Vector:
    """The top left entry of your XᵀX is still that of three points. What does that entry count?"""
    return np.linalg.pinv(XtX(x, y) - np.diag([1, 0])) @ Xty(x, y)


@by_hand(on=THREE, decimals=2)
def least_cost(x: Vector, y: Vector) -> float:
    return np.sum((design_matrix(x) @ theta(x, y) - y) ** 2) / 2


@least_cost.mistake
def least_cost_slope_first(x: Vector, y: Vector) -> float:
    """This is the cost with the slope and the intercept swapped. Which entry of θ multiplies x?"""
    return np.sum((design_matrix(x) @ slope_first(x, y) - y) ** 2) / 2


@least_cost.mistake
def intercept_dropped(x: Vector, y: Vector) -> float:
    """Your predictions leave out the intercept. Each one is θ₀ + θ₁x."""
    return np.sum((theta(x, y)[1] * x - y) ** 2) / 2


@least_cost.mistake
def targets_squared(x: Vector, y: Vector) -> float:
    """You squared the targets or the predictions themselves. The cost squares the differences between them."""
    return np.sum(y**2) / 2


@least_cost.mistake
def about_the_mean(x: Vector, y: Vector) -> float:
    """You measure each target from the mean of the targets. A residual is measured from the line's prediction."""
    return np.sum((y - y.mean()) ** 2) / 2


@normal_equation.mistake
def second_intercept(X: Matrix, y: Vector) -> Vector:
    """The matrix that you invert or solve with is singular. The usual cause is a second column of ones: `X`
    already has one, so do not call `design_matrix` on it."""
    return normal_equation(design_matrix(X), y)


@normal_equation.mistake
def normal_equation_second_intercept(X: Matrix, y: Vector) -> Vector:
    """Your θ has one entry too many, and two entries share the intercept. `X` already has its column of ones."""
    return by_pseudoinverse(design_matrix(X), y)


@normal_equation.mistake
def ones_missing(X: Matrix, y: Vector) -> Vector:
    """The column of ones is left out, so your fit has no intercept. Use every column of `X`."""
    return normal_equation(X[:, 1:], y)


@normal_equation.mistake
def no_inverse(X: Matrix, y: Vector) -> Vector:
    """You multiply by XᵀX. To get θ on its own, that matrix has to be undone."""
    return X.T @ X @ X.T @ y


@normal_equation.mistake
def normal_equation_stopped_at_Xty(X: Matrix, y: Vector) -> Vector:
    """This is Xᵀy, the right-hand side. The equation has still to be solved for θ."""
    return X.T @ y


@normal_equation.mistake
def elementwise_division(X: Matrix, y: Vector) -> Matrix:
    """`/` divides entry by entry, and gives a matrix here. Dividing does not undo a matrix product: that takes an
    inverse, or solving the system."""
    return (X.T @ y) / (X.T @ X)


@normal_equation.mistake
def normal_equation_entries_inverted(X: Matrix, y: Vector) -> Vector:
    """`1 / A` and `A ** -1` take 1 over each entry. That is not the inverse of a matrix: look in `np.linalg`."""
    return (1 / (X.T @ X)) @ X.T @ y


@normal_equation.mistake
def product_reversed(X: Matrix, y: Vector) -> Vector:
    """You use XXᵀ, which is n × n and pairs up the examples. The matrix you need has a row for each parameter."""
    return np.linalg.inv(X @ X.T) @ X.T @ y


@normal_equation.mistake
def square_only(X: Matrix, y: Vector) -> Vector:
    """This works only when `X` is square. With more examples than parameters, Xθ = y seldom has a solution, and
    X has no inverse. Which square matrix does the normal equation use?"""
    return np.linalg.solve(X, y)


@normal_equation.mistake
def transpose_missing(X: Matrix, y: Vector) -> Vector:
    """The right-hand side uses X where it needs the transpose. It should have one entry for each column of X."""
    return np.linalg.solve(X.T @ X, X @ y)


@normal_equation.mistake
def y_alone(X: Matrix, y: Vector) -> Vector:
    """Your right-hand side is y alone. Both sides of Xθ = y are multiplied by the same matrix."""
    return np.linalg.solve(X.T @ X, y)


@normal_equation.mistake
def elementwise_product(X: Matrix, y: Vector) -> Matrix:
    """The inverse is multiplied with `*`, entry by entry, which gives a matrix. A matrix product is `@`."""
    return np.linalg.inv(X.T @ X) * (X.T @ y)


@normal_equation.mistake
def elementwise_throughout(X: Matrix, y: Vector) -> Matrix:
    """`*` multiplies entry by entry. Every product in the normal equation is a matrix product, `@`."""
    return np.linalg.inv(X.T * X) * X.T * y


@normal_equation.mistake
def normal_equation_slope_first(X: Matrix, y: Vector) -> Vector:
    """The parameters come out in reverse, as `np.polyfit` gives them. θ follows the columns of X, intercept first."""
    return normal_equation(X, y)[::-1]


@normal_equation.mistake
def first_feature_only(X: Matrix, y: Vector) -> Vector:
    """This fits a line to the first feature and ignores the rest. θ needs an entry for every column of `X`."""
    return normal_equation(X[:, :2], y)


@normal_equation.mistake
def predictions(X: Matrix, y: Vector) -> Vector:
    """These are the predictions Xθ, one for each example. Return θ itself."""
    return X @ normal_equation(X, y)


@choice
def always_true() -> str:
    return "c"


@always_true.mistake
def touches_a_point() -> str:
    """Look at the picture of the worked example: does its line touch any of the three points?"""
    return "a"


@always_true.mistake
def counts_balance() -> str:
    """Count the points on each side in the worked example. One large residual can balance several small ones."""
    return "b"


@always_true.mistake
def perfect_fit() -> str:
    """Squares cannot cancel, so that would need every point on the line. It is the slope of J that is zero at
    the best fit, not J itself."""
    return "d"


@choice
def singular_set() -> str:
    return "a"


@singular_set.mistake
def constant_target() -> str:
    """A horizontal line fits these points, and no other does as well. Does y appear in XᵀX at all?"""
    return "b"


@singular_set.mistake
def target_as_a_column() -> str:
    """Trouble comes when a column of X is a multiple of another, but y is not a column of X. Write X out."""
    return "c"


@singular_set.mistake
def too_few_points() -> str:
    """Exactly one line passes through these two points. Work out the determinant of their XᵀX."""
    return "d"
