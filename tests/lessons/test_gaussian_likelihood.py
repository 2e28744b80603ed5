import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, lucky_rows, never_passes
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
        found = minimize(
            lambda t, X, y, sigma: -by_scipy(X, y, t, sigma), 0 * theta, (X, y, sigma), jac="3-point", tol=1e-9
        ).x
        assert np.allclose(theta, found, atol=1e-4)


def test_no_example_can_be_overlooked():
    assert lucky_rows("gaussian_likelihood", "most_likely_fit", "X y sigma") == {}


def with_a_ridge(X, y, sigma, guard=1e-6):
    A = X / sigma[:, None]
    return np.linalg.solve(A.T @ A + guard * np.eye(X.shape[1]), A.T @ (y / sigma))


def on_distinct_rows(X, y, sigma):
    rows, y = distinct(np.column_stack([X, sigma]), y)
    return lesson.most_likely_fit(rows[:, :-1], y, rows[:, -1])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("density", lambda r, sigma: lesson.density(r, sigma + 1e-6)),
        ("density", lambda r, sigma: lesson.density(np.clip(r, -5 * sigma, 5 * sigma), sigma)),
        ("cost", lambda X, y, theta: round(lesson.cost(X, y, theta), 4)),
        ("cost", lambda X, y, theta: lesson.cost(*distinct(X, y), theta)),
        ("cost", lambda X, y, theta: np.sum(np.clip(y - X @ theta, -1000, 1000) ** 2) / 2),
        ("log_likelihood", lambda X, y, *rest: lesson.log_likelihood(*distinct(X, y), *rest)),
        ("log_likelihood", lambda X, y, theta, sigma: lesson.log_likelihood(X, y, theta, np.sqrt(sigma**2 + 1e-6))),
        ("log_likelihood", lambda X, y, theta, sigma: np.log(lesson.density(y - X @ theta, sigma) + 1e-6).sum()),
        ("most_likely_fit", lambda X, y, sigma: lesson.weighted(X, y, 1 / (sigma**2 + 1e-6))),
        ("most_likely_fit", with_a_ridge),
        ("most_likely_fit", on_distinct_rows),
    ],
)
def test_a_shortcut_or_a_guard_that_changes_the_value_fails(question, answer):
    assert never_passes("gaussian_likelihood", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("density", lambda r, sigma: lesson.density(r, np.sqrt(sigma**2 + 1e-8))),
        ("log_likelihood", lambda X, y, theta, sigma: lesson.log_likelihood(X, y, theta, np.sqrt(sigma**2 + 1e-8))),
        ("log_likelihood", lambda X, y, theta, sigma: np.log(lesson.density(y - X @ theta, sigma) + 1e-8).sum()),
        ("most_likely_fit", lambda X, y, sigma: lesson.weighted(X, y, 1 / (sigma**2 + 1e-8))),
        ("most_likely_fit", lambda X, y, sigma: with_a_ridge(X, y, sigma, 1e-8)),
    ],
)
def test_a_customary_guard_passes(question, answer):
    assert always_passes("gaussian_likelihood", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("gaussian_likelihood") == set()
