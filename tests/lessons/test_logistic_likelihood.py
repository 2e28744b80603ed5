from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import keys, lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from scipy.stats import bernoulli
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import marks_for, points_lost

lesson = reference("logistic_likelihood")


def by_scikit_learn(theta, X, y):
    return -log_loss(y, expit(X @ theta), normalize=False, labels=[0, 1])


def test_the_four_forecasts():
    h, y = [0.9, 0.2, 0.4, 0.95], [1, 0, 1, 0]
    assert np.allclose(lesson.answer("factors"), bernoulli.pmf(y, h))
    assert np.isclose(lesson.answer("ell"), bernoulli.logpmf(y, h).sum())


def test_at_zero_the_log_likelihood_is_minus_n_log_2():
    assert np.isclose(lesson.answer("ell_at_zero"), -10 * np.log(2))
    for X, y, theta in lesson.cases("log_likelihood"):
        assert np.isclose(lesson.log_likelihood(X, y, 0 * theta), -len(y) * np.log(2))


def test_the_links_are_the_three_slopes():
    chain = [(lambda h: bernoulli.logpmf(0, h), 0.8), (expit, logit(0.8)), (lambda weight: 3 * weight, 1.0)]
    assert np.allclose(lesson.answer("links"), [approx_fprime([at], f).item() for f, at in chain], atol=1e-5)


def test_functions_agree_with_scipy_and_scikit_learn():
    for (z,) in lesson.cases("sigmoid"):
        assert np.allclose(lesson.sigmoid(z), expit(z))
    for X, y, theta in lesson.cases("gradient"):
        assert np.isclose(lesson.log_likelihood(X, y, theta), by_scikit_learn(theta, X, y))
        slopes = approx_fprime(theta.astype(float), by_scikit_learn, 1e-7, X, y)
        assert np.allclose(lesson.gradient(X, y, theta), slopes, atol=1e-4)


def test_the_gradient_vanishes_at_the_fit_of_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = np.column_stack([np.ones(60), rng.normal(size=(60, 2))]), rng.integers(2, size=60)
    theta = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(X, y).coef_[0]
    assert np.allclose(lesson.gradient(X, y, theta), 0, atol=1e-4)


def test_central_differences_match_their_closed_forms():
    for f, theta, eps in lesson.cases("numerical_gradient"):
        # sin(a + ε) − sin(a − ε) = 2 cos(a) sin(ε), and on a quadratic the difference is exact.
        wavy = np.cumsum(np.cos(np.cumsum(theta))[::-1])[::-1] * np.sin(eps) / eps
        assert np.allclose(lesson.numerical_gradient(f, theta, eps), 2 * theta if f is lesson.bowl else wavy)


lost = partial(points_lost, "logistic_likelihood")


def test_a_slip_in_a_factor_costs_once():
    assert lost(factors=[0.9, 0.8, 0.6, 0.05], ell=-3.84) == {"factors": 0.25}
    assert lost(ell=-3.84) == {"ell": 2}


def test_a_sigmoid_for_arrays_alone_is_enough():
    marks = marks_for("logistic_likelihood", sigmoid="def sigmoid(z):\n    return [1 / (1 + np.exp(-t)) for t in z]")
    assert {mark.status for mark in marks.values()} == {"correct"}


def test_the_noisy_gradient_agrees_with_finite_differences():
    def height(theta, X, y, flip):
        by_true_label = [bernoulli.pmf(t, expit(X @ theta)) * bernoulli.pmf(y != t, flip) for t in (0, 1)]
        return np.log(sum(by_true_label)).sum()

    for X, y, theta, flip in lesson.cases("noisy_gradient"):
        slopes = approx_fprime(theta, height, 1e-7, X, y, flip)
        assert np.allclose(lesson.noisy_gradient(X, y, theta, flip), slopes, atol=1e-4)


def test_the_noisy_gradient_needs_every_example():
    assert lucky_rows("logistic_likelihood", "noisy_gradient", "X y") == {}


@pytest.mark.parametrize(("guard", "harmless"), [(1e-4, False), (1e-7, True), (1e-12, True)])
def test_only_a_guard_that_changes_the_log_likelihood_loses_marks(guard, harmless):
    def clipped(X, y, theta):
        return np.log(np.clip(expit((2 * y - 1) * (X @ theta)), guard, 1 - guard)).sum()

    def added(X, y, theta):
        return np.log(expit((2 * y - 1) * (X @ theta)) + guard).sum()

    for key in keys("logistic_likelihood", "log_likelihood"):
        assert key.passes(key.run(clipped)) == key.passes(key.run(added)) == harmless


def padded_denominator(X, y, theta, flip):
    q = lesson.recorded(X, theta, flip)
    return X.T @ ((y - q) * (1 - 2 * flip) * lesson.steepness(X, theta) / (q * (1 - q) + 1e-6))


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("sigmoid", lambda z: expit(np.clip(z, -10, 10))),
        ("noisy_gradient", padded_denominator),
        ("noisy_gradient", lambda X, y, theta, flip: lesson.noisy_gradient(X, y, theta, flip * (flip > 1e-3))),
    ],
)
def test_guards_and_shortcuts_lose_marks(name, answer):
    assert never_passes("logistic_likelihood", name, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("logistic_likelihood") == set()
