import numpy as np
import pytest
from edits import surviving_edits
from overlooking import lucky_rows
from references import reference
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

lesson = reference("gaussian_likelihood")


def by_scipy(X, y, theta, sigma):
    return norm.logpdf(y, loc=X @ theta, scale=sigma).sum()


def test_the_four_points():
    assert np.isclose(lesson.answer("ell"), norm.logpdf([6, -4, 0, 2], scale=5).sum())
    assert lesson.answer("ell").round(2) == -11.23


def test_functions_agree_with_scipy_and_scikit_learn():
    for r, sigma in lesson.cases("density"):
        assert np.allclose(lesson.density(r, sigma), norm.pdf(r, scale=sigma))
    for X, y, theta in lesson.cases("cost"):
        assert np.isclose(lesson.cost(X, y, theta), len(y) * mean_squared_error(y, X @ theta) / 2)
    for case in lesson.cases("log_likelihood"):
        assert np.isclose(lesson.log_likelihood(*case), by_scipy(*case))


@pytest.mark.parametrize("sigma", [0.3, 1, 10])
def test_the_most_likely_line_is_the_least_squares_line(sigma):
    X, y, theta, _ = lesson.noisy_line(np.random.default_rng(0), 30, 2, 1.0)
    best = minimize(lambda t: -lesson.log_likelihood(X, y, t, sigma), theta).x
    assert np.allclose(best, LinearRegression(fit_intercept=False).fit(X, y).coef_, atol=1e-3)


def test_one_hidden_input_underflows_as_a_product():
    assert sum(lesson.no_log(*case) == 0 for case in lesson.cases("log_likelihood")) == 1


def test_own_numbers_vary_and_keep_every_mistake_clear_of_the_answer():
    cases = [lesson.own("my_ell", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 300
    for case in cases:
        assert np.isclose(lesson.my_ell(*case), by_scipy(*case))
        assert all(np.max(abs(wrong(*case) - by_scipy(*case))) > 0.02 for wrong in lesson.my_ell.mistakes)


def test_own_numbers_never_change():
    X, y, theta, sigma = lesson.own("my_ell", " S001")
    assert (X.tolist(), y.tolist(), theta.tolist(), sigma) == ([[1, 0], [1, 1], [1, 3]], [10, 4, 10], [6, 1], 4)


def test_the_most_likely_fit_agrees_with_scikit_learn_and_maximises_the_likelihood():
    for X, y, sigma in lesson.cases("most_likely_fit"):
        theta = lesson.most_likely_fit(X, y, sigma)
        assert np.allclose(theta, LinearRegression(fit_intercept=False).fit(X, y, sample_weight=sigma**-2).coef_)
        found = minimize(lambda t, X, y, sigma: -by_scipy(X, y, t, sigma), 0 * theta, args=(X, y, sigma)).x
        assert np.allclose(theta, found, atol=1e-4)


def test_no_example_can_be_overlooked():
    assert lucky_rows("gaussian_likelihood", "most_likely_fit", "X y sigma") == {}


def test_small_edits_lose_marks():
    assert surviving_edits("gaussian_likelihood") == set()
