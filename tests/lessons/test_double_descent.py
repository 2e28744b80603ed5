import numpy as np
from edits import surviving_edits
from overlooking import lucky_rows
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
        for _ in range(1000):
            theta -= 0.3 * X.T @ (X @ theta - y)
        assert np.allclose(lesson.descent_end(X, y, start), theta)
        idle = null_space(X)
        assert np.allclose(theta, fitted(X, y).coef_ + idle @ idle.T @ start)


def test_a_descent_that_overlooks_examples_fails():
    assert lucky_rows("double_descent", "descent_end", "X y") == {}


def test_small_edits_lose_marks():
    # At p = n both formulas give the one exact fit.
    assert surviving_edits("double_descent") == {"min_norm_fit: if p < n:"}
