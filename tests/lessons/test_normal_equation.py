from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, never_passes
from references import reference
from scipy.stats import linregress
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import add_dummy_feature
from support import scores_for

lesson = reference("normal_equation")


def test_the_three_points():
    assert lesson.answer("XtX").tolist() == [[3, 3], [3, 5]]
    assert lesson.answer("Xty").tolist() == [9, 13]
    assert np.isclose(np.linalg.det(lesson.answer("XtX")), 6)
    assert np.allclose(lesson.answer("theta"), [1, 2])
    assert np.isclose(lesson.answer("least_cost"), 0)


def test_the_worked_example():
    points = np.array([1, 2, 3]), np.array([2, 4, 5])
    assert lesson.XtX(*points).tolist() == [[3, 6], [6, 14]]
    assert lesson.Xty(*points).tolist() == [11, 25]
    assert np.allclose(lesson.theta(*points), [2 / 3, 1.5])
    assert np.isclose(lesson.least_cost(*points), 1 / 12)


def test_design_matrix_agrees_with_scikit_learn():
    for (x,) in lesson.cases("design_matrix"):
        assert np.array_equal(lesson.design_matrix(x), add_dummy_feature(x.reshape(len(x), -1)))


def test_normal_equation_agrees_with_scikit_learn_and_its_residuals_add_up_to_zero():
    for X, y in lesson.cases("normal_equation"):
        model = LinearRegression().fit(X[:, 1:], y)
        assert np.allclose(lesson.normal_equation(X, y), [model.intercept_, *model.coef_])
        assert np.isclose(np.sum(y - model.predict(X[:, 1:])), 0)


def test_only_equal_x_values_are_singular():
    options = {"a": [4, 4, 4], "b": [1, 2, 6], "c": [1, 2, 4], "d": [1, 3]}
    singular = [k for k, x in options.items() if np.linalg.matrix_rank(lesson.design_matrix(x)) < 2]
    assert singular == [lesson.answer("singular_set")]


def test_own_numbers_give_a_falling_line_in_two_decimals_that_misses_a_point():
    variants = set()
    for student in range(500):
        x, y = lesson.own("my_theta", student)
        line, theta = linregress(x, y), lesson.my_theta(x, y)
        assert np.allclose(theta, [line.intercept, line.slope])
        assert np.allclose(theta, theta.round(2))
        assert line.slope < 0 < line.intercept
        assert lesson.least_cost(x, y) > 0.1
        variants.add((*x, *y))
    assert len(variants) > 250


def test_own_numbers_never_change():
    x, y = lesson.own("my_theta", " S001")
    assert (x.tolist(), y.tolist()) == ([1, 2, 3, 4], [6, 7, 4, 0])


scores = partial(scores_for, "normal_equation")


def test_a_slip_in_either_side_costs_once():
    assert scores(XtX=[[3, 3], [3, 9]], theta=[2.33, 0.67]) == [0.75, 2]
    assert scores(Xty=[9, 15], theta=[0, 3], least_cost=1) == [0.5, 2, 1]


def test_a_slip_in_theta_costs_once():
    assert scores(theta=[1, 3], least_cost=2.5) == [1, 1]
    assert scores(theta=[1, 3], least_cost=4) == [1, 0]


def test_a_singular_left_side_is_only_a_wrong_answer():
    assert scores(XtX=[[3, 3], [3, 3]], theta=[5, 5]) == [0.75, 0]
    assert scores(XtX=[[3, 3], [3, 3]], theta=[1, 2]) == [0.75, 2]


def test_the_pooled_fit_is_that_of_scikit_learn_on_all_the_rows():
    def fit(X, y):
        return LinearRegression(fit_intercept=False).fit(X, y).coef_

    for X_a, y_a, X_b, y_b in lesson.two_data_sets(np.random.default_rng(0)):
        pooled = lesson.pooled_fit(X_a.T @ X_a, fit(X_a, y_a), X_b.T @ X_b, fit(X_b, y_b))
        assert np.allclose(pooled, fit(np.vstack([X_a, X_b]), np.concatenate([y_a, y_b])))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("design_matrix", lambda x: lesson.design_matrix(distinct(x, x)[0])),
        ("design_matrix", lambda x: lesson.design_matrix(np.clip(x, -1e4, 1e4))),
        ("normal_equation", lambda X, y: lesson.normal_equation(*distinct(X, y))),
        ("normal_equation", lambda X, y: np.linalg.solve(X.T @ X + 1e-6 * np.eye(X.shape[1]), X.T @ y)),
        ("normal_equation", lambda X, y: np.linalg.pinv(X.T @ X, 1e-6) @ X.T @ y),
        ("pooled_fit", lambda A, a, B, b: np.linalg.solve(A + B + 1e-6 * np.eye(len(A)), A @ a + B @ b)),
    ],
)
def test_a_shortcut_or_a_guard_that_changes_the_value_fails(question, answer):
    assert never_passes("normal_equation", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("normal_equation", lambda X, y: np.linalg.solve(X.T @ X + 1e-8 * np.eye(X.shape[1]), X.T @ y)),
        ("pooled_fit", lambda A, a, B, b: np.linalg.solve(A + B + 1e-8 * np.eye(len(A)), A @ a + B @ b)),
    ],
)
def test_a_customary_guard_passes(question, answer):
    assert always_passes("normal_equation", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("normal_equation") == set()
