import numpy as np
import pytest
from edits import surviving_edits
from overlooking import lucky_rows, never_passes
from references import reference
from scipy import optimize
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

lesson = reference("newton")


def iterates(slope, curvature, steps):
    return [optimize.newton(slope, 1.0, curvature, maxiter=k + 1, disp=False) for k in range(steps)]


def test_the_worked_example_and_the_steps_on_paper():
    t = np.array([1, *iterates(lambda t: 1 - np.exp(t), lambda t: -np.exp(t), 3)])
    assert t.round(3).tolist() == [1, 0.368, 0.06, 0.002]
    assert (1 - np.exp(t[:3])).round(3).tolist() == [-1.718, -0.445, -0.062]
    assert np.diff(t).round(3).tolist() == [-0.632, -0.308, -0.058]
    assert np.allclose(lesson.two_steps(), iterates(lambda t: 3 / t - 1, lambda t: -3 / t**2, 2))


@pytest.mark.parametrize(("X", "y", "theta"), lesson.cases("gradient"))
def test_derivatives_and_the_step_agree_with_finite_differences(X, y, theta):
    slope = optimize.approx_fprime(theta, lambda t: -log_loss(y, expit(X @ t), normalize=False))
    H = np.atleast_2d(optimize.approx_fprime(theta, lambda t: lesson.gradient(X, y, t)))
    assert np.allclose(lesson.gradient(X, y, theta), slope, atol=1e-5)
    assert np.allclose(lesson.hessian(X, theta), H, atol=1e-5)
    assert np.allclose(slope + H @ (lesson.newton_step(X, y, theta) - theta), 0, atol=1e-4)


def test_both_methods_agree_with_scikit_learn():
    X, y = lesson.data(np.random.default_rng(0), 3, 12, 2)
    best = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(X, y).coef_[0]
    (fast, few), (slow, many) = lesson.newton(X, y, 1e-5), lesson.ascent(X, y, 0.2, 1e-5)
    assert np.allclose([fast, slow], best, atol=1e-4)
    assert few < many


def test_newton_converges_on_the_hidden_inputs():
    for seed in range(500):
        assert all(lesson.newton(*case)[1] < 10 for case in lesson.with_tolerances(np.random.default_rng(seed)))


def test_new_units_only_rescale_the_weight():
    X, y = lesson.SMALL
    metres = centimetres = np.zeros(2)
    for _ in range(3):
        metres, centimetres = lesson.newton_step(X, y, metres), lesson.newton_step(X * [1, 100], y, centimetres)
    assert np.allclose(centimetres * [1, 100], metres)


def test_the_sigmoid_agrees_with_scipy():
    for (z,) in lesson.cases("sigmoid"):
        assert np.allclose(lesson.sigmoid(z), expit(z))


def test_the_endless_start():
    def there_and_back(t):
        return lesson.newton_step(np.ones((2, 1)), np.array([0, 1]), np.array([t]))[0] + t

    assert np.isclose(lesson.endless_start(), optimize.brentq(there_and_back, 1, 3))


@pytest.mark.parametrize(
    ("name", "rows"),
    [("gradient", "X y"), ("hessian", "X"), ("newton_step", "X y"), ("newton", "X y"), ("ascent", "X y")],
)
def test_overlooking_items_loses_marks(name, rows):
    assert lucky_rows("newton", name, rows) == {}


def height(X, y, theta):
    return log_expit((2 * y - 1) * (X @ theta)).sum()


def clipped_scores(X, y, theta):
    return X.T @ (y - expit(np.clip(X @ theta, -10, 10)))


def floored(X, theta):
    return -(X.T * np.maximum(expit(X @ theta) * expit(-X @ theta), 1e-4)) @ X


def halved(X, y, theta):
    new = lesson.newton_step(X, y, theta)
    return (theta + new) / 2 if height(X, y, new) < height(X, y, theta) else new


def with_a_ridge(X, y, theta):
    return theta - np.linalg.solve(lesson.hessian(X, theta) - 1e-6 * np.eye(len(theta)), lesson.gradient(X, y, theta))


def only_uphill(X, y, alpha, tol):
    start = np.zeros(X.shape[1])
    falls = height(X, y, alpha * lesson.gradient(X, y, start)) < height(X, y, start)
    return (start, 0) if falls else lesson.ascent(X, y, alpha, tol)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("gradient", clipped_scores),
        ("hessian", floored),
        ("newton_step", halved),
        ("newton_step", with_a_ridge),
        ("newton", lambda X, y, tol: lesson.newton(X, y, tol * (1 + 1e-5))),
        ("ascent", lambda X, y, alpha, tol: lesson.ascent(X, y, alpha, tol * (1 + 1e-5))),
        ("ascent", only_uphill),
    ],
)
def test_guards_and_loose_tolerances_lose_marks(name, answer):
    assert never_passes("newton", name, answer, 50)


@pytest.mark.parametrize(
    "g", [expit, lambda z: (1 + np.tanh(z / 2)) / 2, lambda z: np.exp(log_expit(z)), lambda z: expit(z) + 1e-12]
)
def test_the_norm_equals_the_tolerance_however_the_sigmoid_is_written(g):
    for seed in range(200):
        X, y, tol = next(lesson.at_the_tolerance(np.random.default_rng(seed)))
        errors = y - g(np.zeros(len(y)))
        assert np.linalg.norm(X.T @ errors) == np.sqrt(sum(sum(errors[:, None] * X) ** 2)) == tol


def test_small_edits_lose_marks():
    assert surviving_edits("newton") == set()
