from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import distinct, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.metrics import mean_squared_error
from support import scores_for

lesson = reference("lms")
WORKED = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 4, 5])


def slopes(X, y, theta):
    """Central differences are exact on a quadratic, so the nudge can be of the size of the data."""
    h = max(abs(theta).max(), abs(y).max())
    costs = [[len(y) * mean_squared_error(y, X @ (theta + s * e)) / 2 for e in np.eye(len(theta))] for s in (h, -h)]
    return np.subtract(*costs) / (2 * h)


def test_the_worked_example():
    assert lesson.gradient(*WORKED, np.zeros(2)).tolist() == [-11, -25]
    path = [lesson.gradient_descent(*WORKED, np.zeros(2), 0.02, steps) for steps in (1, 2, 3)]
    assert np.allclose(path, [[0.22, 0.5], [0.3668, 0.8336], [0.4648, 1.0562]], atol=1e-4)
    assert np.allclose(lesson.gradient_descent(*WORKED, np.zeros(2), 0.1, 500), [2 / 3, 1.5])
    assert abs(lesson.gradient_descent(*WORKED, np.zeros(2), 0.123, 200)).max() > 1000


def test_the_step_by_hand():
    assert lesson.answer("first_gradient").tolist() == [2, 5]
    assert np.allclose(slopes(*lesson.START), [2, 5])
    assert np.allclose(lesson.answer("theta_new"), [1.8, 0.5])


def test_gradient_agrees_with_finite_differences():
    for case in lesson.cases("gradient"):
        assert np.allclose(lesson.gradient(*case), slopes(*case), atol=1e-4)


def test_descent_follows_finite_differences_step_by_step():
    for X, y, start, alpha, steps in lesson.cases("gradient_descent"):
        theta = start
        for _ in range(steps):
            theta = theta - alpha * slopes(X, y, theta)
        assert np.allclose(lesson.gradient_descent(X, y, start, alpha, steps), theta, atol=1e-4)


def test_descent_ends_at_the_fit_of_scikit_learn_where_an_lms_step_helps_one_example_and_raises_the_cost():
    X, y, theta = lesson.START
    best = LinearRegression(fit_intercept=False).fit(X, y).coef_
    assert np.allclose(lesson.gradient_descent(X, y, theta, 0.1, 500), best)
    for x, target in zip(X, y, strict=True):
        moved = lesson.lms_step(x, target, best, 0.01)
        assert abs(x @ moved - target) < abs(x @ best - target)
        assert mean_squared_error(y, X @ moved) > mean_squared_error(y, X @ best)
    assert lesson.answer("at_the_bottom") == "b"


def test_only_one_rate_repeats_the_walk_in_new_units():
    X, y, start = np.array([[1], [3]]), np.array([2, 5]), np.zeros(1)
    before = X @ lesson.gradient_descent(X, y, start, 0.01, 3)
    rates = {"a": 0.1, "b": 0.01, "c": 0.001, "d": 0.0001}
    after = {k: 10 * X @ lesson.gradient_descent(10 * X, y, start, rate, 3) for k, rate in rates.items()}
    assert [k for k in rates if np.allclose(after[k], before)] == [lesson.answer("new_units")]


def test_lms_step_agrees_with_scikit_learn():
    for x, y, theta, alpha in lesson.cases("lms_step"):
        model = SGDRegressor(
            penalty=None, fit_intercept=False, learning_rate="constant", eta0=alpha, max_iter=1, tol=None
        )
        assert np.allclose(lesson.lms_step(x, y, theta, alpha), model.fit([x], [y], coef_init=theta.copy()).coef_)


def test_the_critical_rate_parts_convergence_from_divergence():
    X, y, rate = np.array([[1], [3]]), np.array([2, 6]), lesson.answer("critical_rate")
    below, above = (lesson.gradient_descent(X, y, np.zeros(1), rate + nudge, 2000) for nudge in (-0.001, 0.001))
    assert np.allclose(below, 2)
    assert abs(above) > 1000


scores = partial(scores_for, "lms")


def test_a_slip_in_the_gradient_costs_once():
    assert scores(first_gradient=[2, 4], theta_new=[1.8, 0.6]) == [1, 1]
    assert scores(first_gradient=[2, 5], theta_new=[1.8, 0.6]) == [2, 0.5]


def test_stochastic_descent_agrees_with_scikit_learn():
    for X, y, theta, alpha, steps in lesson.cases("stochastic_descent"):
        model = SGDRegressor(
            penalty=None, fit_intercept=False, learning_rate="constant", eta0=alpha, max_iter=1, tol=None, shuffle=False
        )
        rows = np.arange(steps) % len(y)
        model.fit(X[rows], y[rows], coef_init=theta.copy())
        assert np.allclose(lesson.stochastic_descent(X, y, theta, alpha, steps), model.coef_)


def test_the_fastest_rate_is_what_a_search_finds():
    def worst_factor(alpha, X):
        steps = [lesson.gradient_descent(X, np.zeros(len(X)), gap, alpha, 1) for gap in np.eye(X.shape[1])]
        return np.linalg.norm(steps, 2)

    for (X,) in [*lesson.cases("fastest_rate"), *lesson.fastest_rate.examples]:
        assert np.allclose(np.triu(X.T @ X, 1), 0)
        found = minimize_scalar(worst_factor, bounds=(0, 2), args=(X,), options={"xatol": 1e-9}).x
        assert np.isclose(lesson.fastest_rate(X), found)


def test_no_example_step_or_column_can_be_overlooked():
    def on_some_steps(some):
        def walk(X, y, theta, alpha, steps):
            for i in some(np.arange(steps) % len(y)):
                theta = lesson.lms_step(X[i], y[i], theta, alpha)
            return theta

        return walk

    c = lesson.curvatures
    assert lucky_rows("lms", "stochastic_descent", "X y") == {}
    assert lucky("lms", "stochastic_descent", on_some_steps) == {}
    assert lucky_rows("lms", "fastest_rate", "X") == {}
    assert lucky("lms", "fastest_rate", lambda some: lambda X: 2 / (some(c(X)).min() + c(X).max())) == {}
    assert lucky("lms", "fastest_rate", lambda some: lambda X: 2 / (c(X).min() + some(c(X)).max())) == {}


def batch_until(stop):
    def walk(X, y, theta, alpha, steps):
        for _ in range(steps):
            if stop(g := lesson.gradient(X, y, theta)):
                break
            theta = theta - alpha * g
        return theta

    return walk


def stochastic_until(stop):
    def walk(X, y, theta, alpha, steps):
        for i in np.arange(steps) % len(y):
            if stop(error := y[i] - X[i] @ theta):
                break
            theta = theta + alpha * error * X[i]
        return theta

    return walk


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("gradient", lambda X, y, theta: lesson.gradient(*distinct(X, y), theta)),
        ("gradient", lambda *case: np.clip(lesson.gradient(*case), -1e4, 1e4)),
        ("gradient_descent", lambda X, y, *rest: lesson.gradient_descent(*distinct(X, y), *rest)),
        ("gradient_descent", batch_until(lambda g: np.allclose(g, 0))),
        ("gradient_descent", batch_until(lambda g: abs(g).max() > 1e6)),
        ("lms_step", lambda x, y, theta, alpha: theta + alpha * np.clip(y - theta @ x, -1e4, 1e4) * x),
        ("lms_step", lambda x, y, theta, alpha: lesson.lms_step(x, y, theta, alpha * (abs(y - theta @ x) > 1e-4))),
        ("lms_step", lambda x, y, theta, alpha: lesson.lms_step(x, y, theta, min(alpha, 2 / (x @ x)))),
        ("stochastic_descent", lambda X, y, *rest: lesson.stochastic_descent(*distinct(X, y), *rest)),
        ("stochastic_descent", stochastic_until(lambda error: error == 0)),
        ("stochastic_descent", stochastic_until(lambda error: 0 < abs(error) < 1e-8)),
    ],
)
def test_a_shortcut_or_a_guard_that_changes_the_value_fails(question, answer):
    assert never_passes("lms", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("lms") == set()
