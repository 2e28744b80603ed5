from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import never_passes
from references import reference
from scipy.special import expit
from sklearn.linear_model import SGDClassifier, SGDRegressor
from support import points_lost

lesson = reference("single_update")
PLAIN = {"penalty": None, "fit_intercept": False, "learning_rate": "constant"}


def library_update(x, y, theta, alpha):
    model = SGDClassifier(loss="log_loss", eta0=alpha, **PLAIN).partial_fit([0.0 * x], [y], classes=[0, 1])
    model.coef_[:] = theta
    return model.partial_fit([x], [y]).coef_[0]


def test_the_update_by_hand():
    assert lesson.answer("h_before").round(3) == 0.269
    assert lesson.answer("theta_new").round(3).tolist() == [0.366, 0.231]
    assert lesson.answer("h_after").round(3) == 0.696


def test_the_worked_example():
    after = lesson.update(np.array([1, 3]), 0, np.array([0.5, 0.5]), 0.2)
    assert after.round(3).tolist() == [0.324, -0.028]
    assert expit(after @ [1, 3]).round(3) == 0.559


def test_sigmoid_agrees_with_scipy():
    for (z,) in lesson.cases("sigmoid"):
        assert np.allclose(lesson.sigmoid(z), expit(z))


def test_update_agrees_with_scikit_learn():
    for case in lesson.cases("update"):
        assert np.allclose(lesson.update(*case), library_update(*case))


def test_the_lms_update_agrees_with_scikit_learn():
    x, y, theta, alpha = lesson.STEP
    model = SGDRegressor(eta0=alpha, **PLAIN).partial_fit([0.0 * x], [y])
    model.coef_[:] = theta
    assert lesson.answer("theta_lms").tolist() == model.partial_fit([x], [y]).coef_.tolist() == [1, 1.5]


def test_on_an_example_that_is_already_right_the_two_rules_disagree():
    x, y, theta, alpha = case = np.array([1, 2]), 1, np.array([1.0, 2]), 0.1
    assert lesson.theta_lms(*case) @ x < 5 < lesson.update(x, y, theta, alpha) @ x < 5.01


def test_own_numbers_are_varied_start_misclassified_and_catch_every_mistake():
    cases = [lesson.own("my_theta", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 250
    assert np.allclose(lesson.my_theta(*cases[0]), library_update(*cases[0]))
    for x, y, theta, alpha in cases:
        assert 0.6 < abs(y - expit(theta @ x)) < 0.9
        for mistake in lesson.my_theta.mistakes:
            assert abs(mistake(x, y, theta, alpha) - lesson.my_theta(x, y, theta, alpha)).max() > 0.015


def test_own_numbers_never_change():
    x, y, theta, alpha = lesson.own("my_theta", " S001")
    assert (x.tolist(), y, theta.tolist(), alpha) == ([1, -3], 0, [-0.1, -0.5], 0.4)


lost = partial(points_lost, "single_update")


def test_a_slip_costs_once_along_the_chain():
    assert lost(h_before=0.3, theta_new=[0.35, 0.2], h_after=0.679) == {"h_before": 1}
    assert lost(theta_new=[0.366, 0.2], h_after=0.683) == {"theta_new": 1}
    assert lost(h_after=0.683) == {"h_after": 1}


def test_the_recovered_example_gives_the_update_in_scikit_learn():
    before, after = lesson.BEFORE_AND_AFTER
    *features, y, alpha = answer = lesson.answer("recovered")
    assert answer.round(2).tolist() == [2, -3, 0, 0.38]
    assert np.allclose(library_update(np.append(1, features), int(y), before, alpha), after)


@pytest.mark.parametrize(
    "pull",
    [
        lambda x, y, z: (y - expit(z)) * x * (abs(y - expit(z)) > 1e-6),
        lambda x, y, z: (y - expit(np.clip(z, -10, 10))) * x,
        lambda x, y, z: np.clip((y - expit(z)) * x, -10, 10),
    ],
    ids=["small error skipped", "score clipped", "gradient clipped"],
)
def test_guards_and_shortcuts_lose_marks(pull):
    def update(x, y, theta, alpha):
        return theta + alpha * pull(x, y, theta @ x)

    assert never_passes("single_update", "update", update)


def test_small_edits_lose_marks():
    assert surviving_edits("single_update") == set()
