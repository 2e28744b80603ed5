import numpy as np
import pytest
from edits import surviving_edits
from overlooking import distinct, lucky_rows, never_passes
from references import reference
from scipy.linalg import null_space
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

lesson = reference("double_descent")


def fitted(X, y):
    return LinearRegression(fit_intercept=False).fit(X, y)


def test_the_numbers_by_hand():
    assert np.allclose(lesson.answer("shortest"), [2, -2, 1])
    assert np.allclose(lesson.answer("shortest"), fitted(*lesson.TWO_EXAMPLES).coef_)
    x, y = lesson.ONE_EXAMPLE
    assert np.allclose(lesson.answer("squared_lengths"), [225, 45, 25, 9])
    assert np.allclose([np.sum(fitted([x[:p]], [y]).coef_ ** 2) for p in (1, 2, 3, 4)], [225, 45, 25, 9])


def test_the_threshold_degree_is_the_first_that_reaches_every_label():
    x, degree = np.linspace(-1, 1, 25), lesson.threshold_degree()
    ranks = [np.linalg.matrix_rank(np.polynomial.chebyshev.chebvander(x, k)) for k in (degree - 1, degree)]
    assert ranks == [24, 25]


def test_the_fit_agrees_with_scikit_learn_and_has_no_idle_part():
    for X, y in lesson.cases("min_norm_fit"):
        theta = lesson.min_norm_fit(X, y)
        assert np.linalg.cond(X) < 5
        assert np.allclose(theta, fitted(X, y).coef_)
        assert np.allclose(theta @ null_space(X), 0)


def test_the_errors_agree_with_scikit_learn():
    for X, y, X_test, y_test, p in lesson.cases("errors_at_size"):
        model = fitted(X[:, :p], y)
        errors = [mean_squared_error(labels, model.predict(rows[:, :p])) for rows, labels in [(X, y), (X_test, y_test)]]
        assert np.allclose(lesson.errors_at_size(X, y, X_test, y_test, p), errors)


def test_the_sensors_show_a_u_a_peak_and_a_lower_second_descent():
    notebook = {}
    for cell in read_cells(BANK / "source" / "double_descent" / "double_descent.ipynb"):
        if cell.role == "given":
            exec(cell.source, notebook)
    trials = [notebook["sensor_data"](seed) for seed in range(25)]
    tiny, best, large, threshold, beyond, huge = (
        np.median([lesson.errors_at_size(*data, p)[1] for data in trials]) for p in (1, 9, 28, 30, 55, 600)
    )
    assert huge < best < tiny < large < threshold
    assert huge < beyond < threshold / 10


def test_the_descent_ends_where_it_is_said_to():
    for X, y, start in lesson.cases("descent_end"):
        theta = start.copy()
        for _ in range(30_000):
            theta -= 0.3 * X.T @ (X @ theta - y)
        assert np.allclose(lesson.descent_end(X, y, start), theta)
        idle = null_space(X)
        assert np.allclose(theta, fitted(X, y).coef_ + idle @ idle.T @ start)


def test_a_descent_that_overlooks_examples_fails():
    assert lucky_rows("double_descent", "descent_end", "X y") == {}


def test_the_first_picture_shows_the_least_squares_polynomials():
    cells = read_cells(BANK / "source" / "double_descent" / "double_descent.ipynb")
    drawn = {"np": np}
    exec(next(cell.source for cell in cells if "seen_x = " in cell.source).partition("fig, ")[0], drawn)
    assert [len(curve) for curve in drawn["polynomials"]] == [2, 4, 10]
    for curve in drawn["polynomials"]:
        assert np.allclose(curve, np.polyfit(drawn["seen_x"], drawn["seen_y"], len(curve) - 1), rtol=0, atol=1e-3)


def penalised(X, y):
    return np.linalg.solve(X.T @ X + 1e-6 * np.eye(X.shape[1]), X.T @ y)


def penalised_errors(X, y, X_test, y_test, p):
    theta = penalised(X[:, :p], y)
    return np.mean((X[:, :p] @ theta - y) ** 2), np.mean((X_test[:, :p] @ theta - y_test) ** 2)


def exact_too_early(X, y, X_test, y_test, p):
    train, test = lesson.errors_at_size(X, y, X_test, y_test, p)
    return train * (p < len(y) - 1), test


def five_thousand_steps(X, y, start):
    left = np.linalg.matrix_power(np.eye(len(start)) - X.T @ X / np.linalg.norm(X, 2) ** 2, 5000)
    end = lesson.descent_end(X, y, start)
    return end + left @ (start - end)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("min_norm_fit", lambda X, y: (penalised if len(X) < X.shape[1] else lesson.min_norm_fit)(X, y)),
        ("min_norm_fit", lambda X, y: (penalised if len(X) > X.shape[1] else lesson.min_norm_fit)(X, y)),
        ("min_norm_fit", lambda X, y: lesson.min_norm_fit(*distinct(X, y))),
        ("errors_at_size", penalised_errors),
        ("errors_at_size", exact_too_early),
        ("errors_at_size", lambda X, y, *rest: lesson.errors_at_size(*distinct(X, y), *rest)),
        ("errors_at_size", lambda X, y, X_test, y_test, p: lesson.errors_at_size(X, y, *distinct(X_test, y_test), p)),
        ("descent_end", five_thousand_steps),
        ("descent_end", lambda X, y, start: start + penalised(X, y - X @ start)),
    ],
)
def test_penalties_and_shortcuts_lose_marks(question, answer):
    assert never_passes("double_descent", question, answer)


def test_small_edits_lose_marks():
    # At p = n both formulas give the one exact fit.
    assert surviving_edits("double_descent") == {"min_norm_fit: if p < n:"}
