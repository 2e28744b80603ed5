from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, lucky_rows, never_passes
from references import reference
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import PoissonRegressor

lesson = reference("glm")


def test_the_worked_example():
    eta, y = -2, np.linspace(0, 3, 7)
    assert np.allclose(np.exp(eta * y + np.log(-eta)), stats.expon(scale=0.5).pdf(y))
    assert round(-np.log(-eta), 2) == -0.69
    assert -1 / eta == stats.expon(scale=0.5).mean()


def test_the_forms_give_scipys_distributions():
    eta, a = lesson.answer("coin")
    assert np.allclose([-a, eta - a], stats.bernoulli(0.8).logpmf([0, 1]))
    eta, a, log_b = lesson.answer("bell")
    assert np.allclose([log_b, log_b + 2 * eta - a], stats.norm([0, 3]).logpdf(2))
    etas = np.linspace(-9, 9, 11)
    assert np.allclose(etas - lesson.bernoulli_a(etas), stats.bernoulli(expit(etas)).logpmf(1))


def test_the_log_likelihood_and_its_gradient_agree_with_scipy():
    def oracle(theta, X, y):
        return stats.poisson.logpmf(y, np.exp(X @ theta)).sum()

    for X, y, theta in lesson.cases("poisson_gradient"):
        assert np.isclose(lesson.poisson_log_likelihood(X, y, theta), oracle(theta, X, y))
        assert np.allclose(lesson.poisson_gradient(X, y, theta), approx_fprime(theta, oracle, 1e-7, X, y), atol=1e-3)


def test_the_fit_and_the_two_groups_agree_with_scikit_learn():
    X, y = np.column_stack([np.ones(6), [-1, -1, -1, -1, 1, 1]]), np.array([0.0, 1, 2, 5, 11, 25])
    best = PoissonRegressor(alpha=0, fit_intercept=False, tol=1e-10).fit(X, y).coef_
    assert np.allclose(lesson.fit_poisson(X, y, np.full(500, 0.01)), best)
    assert np.allclose(lesson.answer("two_groups"), best)


@pytest.mark.parametrize(
    ("name", "rows"),
    [("poisson_log_likelihood", "X y"), ("poisson_gradient", "X y"), ("fit_poisson", "X y"), ("fit_poisson", "rates")],
)
def test_overlooking_items_loses_marks(name, rows):
    assert lucky_rows("glm", name, rows) == {}


def ascent(X, y, rates, takes):
    """Gradient ascent that takes only the steps that `takes(gradient, gain)` allows."""
    theta = np.zeros(X.shape[1])
    for alpha in rates:
        slope = lesson.poisson_gradient(X, y, theta)
        before, after = (lesson.poisson_log_likelihood(X, y, t) for t in (theta, theta + alpha * slope))
        theta = theta + alpha * slope * takes(slope, after - before)
    return theta


def with_logarithm(log, X, y, theta):
    mean = np.exp(X @ theta)
    return np.sum(y * log(mean) - mean - lesson.log_factorials(y))


WRONG = {
    "bernoulli_a: zero below": lambda eta: np.where(eta < -10, 0, lesson.bernoulli_a(eta)),
    "bernoulli_a: eta above": lambda eta: np.where(eta > 10, eta, lesson.bernoulli_a(eta)),
    "poisson_log_likelihood: added": partial(with_logarithm, lambda mean: np.log(mean + 1e-6)),
    "poisson_log_likelihood: distinct rows": lambda X, y, t: lesson.poisson_log_likelihood(*distinct(X, y), t),
    "poisson_gradient: clipped": lambda X, y, t: X.T @ (y - np.exp(np.clip(X @ t, -20, 20))),
    "poisson_gradient: distinct rows": lambda X, y, t: lesson.poisson_gradient(*distinct(X, y), t),
    "fit_poisson: small gradient": partial(ascent, takes=lambda slope, _: np.linalg.norm(slope) > 1e-6),
    "fit_poisson: bad step refused": partial(ascent, takes=lambda _, gain: gain > -1e-6),
    "fit_poisson: distinct rows": lambda X, y, rates: lesson.fit_poisson(*distinct(X, y), rates),
}


@pytest.mark.parametrize("slip", WRONG)
def test_guards_and_shortcuts_lose_marks(slip):
    assert never_passes("glm", slip.partition(":")[0], WRONG[slip])


RIGHT = {
    "poisson_log_likelihood: added": partial(with_logarithm, lambda mean: np.log(mean + 1e-8)),
    "poisson_gradient: clipped": lambda X, y, t: X.T @ (y - np.exp(np.clip(X @ t, -30, 30))),
}


@pytest.mark.parametrize("method", RIGHT)
def test_customary_guards_keep_their_marks(method):
    assert always_passes("glm", method.partition(":")[0], RIGHT[method])


def test_small_edits_lose_marks():
    assert surviving_edits("glm") == set()
