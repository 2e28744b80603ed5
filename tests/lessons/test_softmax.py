from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression

lesson = reference("softmax")


def test_the_worked_example_and_the_large_scores():
    assert np.allclose(lesson.softmax(np.log([[1, 2, 5]]) + np.array([[0], [3]])), [0.125, 0.25, 0.625])
    assert np.allclose(lesson.answer("large"), softmax([1001, 998, 1000]))


def test_softmax_and_the_log_likelihood_agree_with_scipy():
    for (Z,) in lesson.cases("softmax"):
        assert np.allclose(lesson.softmax(Z), softmax(Z, axis=1))
    for X, Y, Theta in lesson.cases("log_likelihood"):
        assert np.isclose(lesson.log_likelihood(X, Y, Theta), np.sum(Y * log_softmax(X @ Theta, axis=1)))


def test_the_derivatives_agree_with_finite_differences():
    def flat(entries, X, Y):
        return lesson.log_likelihood(X, Y, entries.reshape(X.shape[1], -1))

    for X, Y, Theta in lesson.cases("gradient"):
        slopes = approx_fprime(Theta.ravel(), flat, 1e-7, X, Y)
        assert np.allclose(lesson.gradient(X, Y, Theta).ravel(), slopes, atol=1e-4)
    for (z,) in lesson.cases("jacobian"):
        assert np.allclose(lesson.jacobian(z), approx_fprime(z, softmax, 1e-6), atol=1e-5)


def test_the_fit_agrees_with_scikit_learn():
    X, Y = lesson.labelled(np.random.default_rng(0), 40, 2, 3)
    best = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(X, Y.argmax(axis=1))
    assert np.allclose(lesson.fit_softmax(X, Y, np.full(1000, 0.02)), best.coef_.T, atol=1e-4)


def test_two_classes_give_the_sigmoid():
    for (Theta,) in lesson.cases("as_logistic"):
        assert np.allclose(expit(lesson.as_logistic(Theta)), softmax(Theta, axis=1)[:, 1])


@pytest.mark.parametrize(
    ("scores", "refutes"),
    [
        ([[-5, -20, -9], [0, -0.01, -0.2]], True),
        ([[4, 0, 0], [5, 5, 5]], False),
        ([[4, 0, 0], [4, 3.9, 3.9]], False),
        ([[4, 0, 0], [5, 4.9, 0]], False),
        ([[2, 0, 0], [5, 4.9, 4.9]], False),
        ([[4, 0, 0], [25, 24.9, 24.9]], False),
    ],
)
def test_only_true_counterexamples_pass(scores, refutes):
    assert all(holds(np.array(scores)) for holds in lesson.counterexample.requirements) == refutes


@pytest.mark.parametrize(
    ("name", "rows"), [("log_likelihood", "X Y"), ("gradient", "X Y"), ("fit_softmax", "X Y"), ("fit_softmax", "rates")]
)
def test_overlooking_items_loses_marks(name, rows):
    assert lucky_rows("softmax", name, rows) == {}


def ascent(X, Y, rates, takes):
    """Gradient ascent that takes only the steps that `takes(gradient, gain)` allows."""
    theta = np.zeros((X.shape[1], Y.shape[1]))
    for alpha in rates:
        slope = lesson.gradient(X, Y, theta)
        before, after = (lesson.log_likelihood(X, Y, t) for t in (theta, theta + alpha * slope))
        theta = theta + alpha * slope * takes(slope, after - before)
    return theta


def centred_and_clipped(Z):
    return np.clip(Z - Z.mean(axis=-1, keepdims=True), -700, 700)


WRONG = {
    "softmax: clipped": lambda Z: lesson.softmax(centred_and_clipped(Z)),
    "jacobian: clipped": lambda z: lesson.jacobian(centred_and_clipped(z)),
    "log_likelihood: distinct rows": lambda X, Y, Theta: lesson.log_likelihood(*distinct(X, Y), Theta),
    "gradient: clipped": lambda X, Y, Theta: X.T @ (Y - lesson.softmax(np.clip(X @ Theta, -20, 20))),
    "gradient: distinct rows": lambda X, Y, Theta: lesson.gradient(*distinct(X, Y), Theta),
    "fit_softmax: small gradient": partial(ascent, takes=lambda slope, _: np.linalg.norm(slope) > 1e-6),
    "fit_softmax: bad step refused": partial(ascent, takes=lambda _, gain: gain > -1e-6),
    "fit_softmax: distinct rows": lambda X, Y, rates: lesson.fit_softmax(*distinct(X, Y), rates),
}


@pytest.mark.parametrize("slip", WRONG)
def test_guards_and_shortcuts_lose_marks(slip):
    assert never_passes("softmax", slip.partition(":")[0], WRONG[slip])


RIGHT = {
    "gradient: clipped": lambda X, Y, Theta: X.T @ (Y - lesson.softmax(np.clip(X @ Theta, -30, 30))),
}


@pytest.mark.parametrize("method", RIGHT)
def test_customary_guards_keep_their_marks(method):
    assert always_passes("softmax", method.partition(":")[0], RIGHT[method])


def test_small_edits_lose_marks():
    assert surviving_edits("softmax") == set()
