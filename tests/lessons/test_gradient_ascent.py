from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import distinct, keys, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import points_lost

lesson = reference("gradient_ascent")


def height(theta, X, y):
    return -log_loss(y, expit(X @ theta), normalize=False, labels=[0, 1])


def test_the_step_on_two_examples():
    assert lesson.answer("first_gradient").tolist() == [0, 1.5]
    assert lesson.answer("theta_new").tolist() == [0, 0.75]
    assert lesson.answer("new_predictions").round(3).tolist() == [0.818, 0.321]
    assert lesson.answer("log_likelihoods").round(3).tolist() == [-1.386, -0.588]


def test_the_worked_example():
    X, y, theta = np.array([[1, 3], [1, -2], [1, 1]]), np.array([1, 0, 1]), np.array([1, -0.5])
    after = lesson.ascent_step(X, y, theta, 0.2)
    assert lesson.gradient(X, y, theta).round(3).tolist() == [0.119, 4.007]
    assert after.round(3).tolist() == [1.024, 0.301]
    assert expit(X @ after).round(3).tolist() == [0.873, 0.604, 0.790]
    assert [round(height(weights, X, y), 2) for weights in (theta, after)] == [-3.58, -1.30]


def test_sigmoid_agrees_with_scipy():
    for (z,) in lesson.cases("sigmoid"):
        assert np.allclose(lesson.sigmoid(z), expit(z))


def test_height_slope_and_step_agree_with_scikit_learn_and_finite_differences():
    for X, y, theta, alpha in lesson.cases("ascent_step"):
        slope = approx_fprime(theta, height, 1e-6, X, y)
        assert np.isclose(lesson.log_likelihood(X, y, theta), height(theta, X, y))
        assert np.allclose(lesson.gradient(X, y, theta), slope, atol=1e-4)
        assert np.allclose(lesson.ascent_step(X, y, theta, alpha), theta + alpha * slope, atol=1e-4)


def test_the_climb_ends_at_scikit_learns_fit():
    y = np.repeat([1, 0], 30)
    X = np.column_stack([np.ones(60), np.random.default_rng(0).normal(size=(60, 2)) + y[:, None]])
    theta = np.zeros(3)
    for _ in range(500):
        theta = lesson.ascent_step(X, y, theta, 0.03)
    fit = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(X, y)
    assert np.allclose(theta, fit.coef_[0], atol=1e-5)


def test_at_the_top_only_the_chosen_option_holds():
    y = np.repeat([1, 0], [20, 40])
    X = np.random.default_rng(0).normal(size=(60, 2)) + y[:, None]
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(X, y)
    h = fit.predict_proba(X)[:, 1]
    holds = [np.allclose(h, y), all(h[y == 1] > 0.5), np.isclose(h.mean(), y.mean()), np.allclose(fit.intercept_, 0)]
    assert [letter for letter, true in zip("abcd", holds, strict=True) if true] == [lesson.at_the_top()]


def test_own_numbers_are_varied_and_move_every_weight_by_whole_tenths():
    cases = [lesson.own("my_theta", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 400
    for X, y, theta, alpha in cases:
        answer = lesson.my_theta(X, y, theta, alpha)
        assert np.allclose(answer, alpha / 2 * (X[y == 1].sum(axis=0) - X[y == 0].sum(axis=0)))
        assert np.allclose(answer, answer.round(1)) and abs(answer).min() > 0.09
        for mistake in lesson.my_theta.mistakes:
            assert not np.allclose(mistake(X, y, theta, alpha), answer, atol=0.005)


def test_own_numbers_never_change():
    X, y, theta, alpha = lesson.own("my_theta", " S001")
    assert (X.tolist(), y.tolist(), theta.tolist(), alpha) == (
        [[1, 2, -1], [1, -3, 4], [1, 1, 1]],
        [1, 0, 1],
        [0.0, 0.0, 0.0],
        0.6,
    )


lost = partial(points_lost, "gradient_ascent")


def test_a_slip_costs_once_along_the_chain():
    after = {"theta_new": [0, 0.5], "new_predictions": [0.731, 0.378], "log_likelihoods": [-1.386, -0.787]}
    assert lost(first_gradient=[0, 1], **after) == {"first_gradient": 1}
    assert lost(**after) == {"theta_new": 1}
    assert lost(new_predictions=[0.818, 0.4], log_likelihoods=[-1.386, -0.712]) == {"new_predictions": 0.5}


def test_a_slip_is_followed_from_more_digits_than_were_written_down():
    # The second prediction was worked out as 0.9004.
    assert lost(new_predictions=[0.818, 0.9], log_likelihoods=[-1.386, -2.508]) == {"new_predictions": 0.5}
    assert "log_likelihoods" in lost(new_predictions=[0.818, 0.9], log_likelihoods=[-1.386, -2.52])


def test_each_row_of_the_climb_is_a_step_up_the_measured_slope():
    for X, y, theta, alpha, steps in lesson.cases("climb"):
        path = [theta]
        for _ in range(steps):
            path.append(path[-1] + alpha * approx_fprime(path[-1], height, 1e-7, X, y))
        assert np.allclose(lesson.climb(X, y, theta, alpha, steps), path, atol=1e-4)


def test_every_climb_keeps_its_scores_in_range_and_one_goes_down():
    for key in keys("gradient_ascent", "climb"):
        assert all(abs(lesson.climb(*case) @ case[0].T).max() < 15 for case in key.cases)
        X, y, theta, *_ = case = key.cases[-1]
        assert lesson.log_likelihood(X, y, lesson.climb(*case)[1]) < lesson.log_likelihood(X, y, theta)


def test_the_climb_needs_every_example_and_every_step():
    def moving_on_some_steps(some):
        def climb(X, y, theta, alpha, steps):
            path = [theta]
            for k in range(steps):
                path.append(lesson.ascent_step(X, y, path[-1], alpha * (k in some(range(steps)))))
            return path

        return climb

    assert lucky_rows("gradient_ascent", "climb", "X y") == {}
    assert lucky("gradient_ascent", "climb", moving_on_some_steps) == {}


@pytest.mark.parametrize(
    "pairs", [lesson.stuck().tolist(), [[1, 1], [-1, 0], [1, 1], [5, 0], [1, 1], [-1, 0]]], ids=["model", "another"]
)
def test_a_counterexample_has_its_top_at_zero_and_earns_the_marks(pairs):
    x, y = np.transpose(pairs)
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(x[:, None], y)
    assert np.allclose([*fit.intercept_, *fit.coef_[0]], 0)
    assert lost(stuck=pairs) == {}


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1]),
        ([-1e-9, -1e-9, -1e-9, 1e-9, 1e-9, 1e-9], [0, 0, 0, 1, 1, 1]),
        ([-1, -1, -1, -1, -1, -1], [0.5] * 6),
        ([1, 2, 3, 1, 2, 3], [0, 0, 0, 1, 1, 1]),
        ([-1, -1, -1, -1, 1, -5], [0, 0, 0, 0, 1, 1]),
        ([-1, -2, -3, 1, 2, -8], [0, 0, 0, 1, 1, 1]),
    ],
)
def test_what_is_no_counterexample_earns_nothing(x, y):
    assert lost(stuck=np.column_stack([x, y]).tolist()) == {"stuck": 3}


def only_uphill(X, y, theta, alpha):
    new = lesson.ascent_step(X, y, theta, alpha)
    return new if lesson.log_likelihood(X, y, new) >= lesson.log_likelihood(X, y, theta) else theta


def only_when_steep(X, y, theta, alpha):
    return lesson.ascent_step(X, y, theta, alpha * (np.linalg.norm(lesson.gradient(X, y, theta)) > 1e-3))


def resting_when_flat(X, y, theta, alpha, steps):
    return lesson.climb(X, y, theta, alpha * (np.linalg.norm(lesson.gradient(X, y, theta)) > 1e-3), steps)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("gradient", lambda X, y, theta: X.T @ (y - expit(np.clip(X @ theta, -10, 10)))),
        ("gradient", lambda X, y, theta: lesson.gradient(*distinct(X, y), theta)),
        ("ascent_step", only_uphill),
        ("ascent_step", only_when_steep),
        ("climb", resting_when_flat),
    ],
)
def test_guards_and_shortcuts_lose_marks(name, answer):
    assert never_passes("gradient_ascent", name, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("gradient_ascent") == set()
