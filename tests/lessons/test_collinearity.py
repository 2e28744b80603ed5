from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, never_passes
from references import reference
from scipy.linalg import lstsq, svdvals
from scipy.spatial.distance import pdist
from sklearn.linear_model import Ridge
from support import scores_for

lesson = reference("collinearity")
WORKED = np.array([[1, 1], [1, 1.1]])


def test_the_counts_of_work():
    assert lesson.answer("work_ratio") == 1000
    assert lesson.answer("break_even") * 10**9 == 10**13 + 10**12


def test_the_worked_example():
    assert np.allclose(lesson.ridge(WORKED, np.array([2, 2.1]), 0), [1, 1])
    assert np.allclose(lesson.ridge(WORKED, np.array([2, 2.3]), 0), [-1, 3])
    assert np.allclose(lesson.ridge(WORKED, np.array([2, 2.1]), 0.1), [0.952, 1], atol=5e-4)
    assert np.allclose(lesson.ridge(WORKED, np.array([2, 2.3]), 0.1), [0.952, 1.095], atol=5e-4)
    assert np.allclose(svdvals(WORKED) ** 2, [4.208, 0.002377], rtol=2e-4)
    assert round(lesson.condition_number(WORKED)) == 1770


def test_the_shaken_fit():
    X = [[1, 1], [1, 1.001]]
    assert np.allclose(lstsq(np.array(X), np.array([5, 5.002]))[0], [3, 2])
    assert np.allclose(lesson.answer("shaken"), lstsq(np.array(X), np.array([5, 5.01]))[0])
    assert np.allclose(lesson.answer("shaken"), [-5, 10])


def test_a_twin_is_any_other_theta_with_the_same_predictions():
    X, theta = np.array([[1, 0, 0], [1, 1, 3], [1, 4, 12]]), np.array([2, 5, 1])
    for answer in np.array([[2, 8, 0], [2, -1, 3], [2, 0, 8 / 3], [2, 5, 1], [3, 4, 1], [2, 4, 2], [4, 10, 2]]):
        right = np.allclose(X @ answer, X @ theta) and not np.allclose(answer, theta)
        assert all(holds(answer, *lesson.twin.on) for holds in lesson.twin.requirements) == right


def test_a_twin_may_be_rounded_but_not_merely_nudged():
    def passes(*answer):
        return all(holds(np.array(answer), *lesson.twin.on) for holds in lesson.twin.requirements)

    assert all(passes(2, *weights) for weights in [(0, 2.67), (0, 2.66), (4, 1.33), (5.03, 0.99)])
    assert not any(passes(2, *weights) for weights in [(0, 2.7), (5.01, 1), (5, 1.001)])


def test_condition_number_agrees_with_scipy():
    for (X,) in lesson.cases("condition_number"):
        stretches = svdvals(X)
        assert np.isclose(lesson.condition_number(X), (stretches[0] / stretches[-1]) ** 2)


def test_ridge_agrees_with_scikit_learn():
    for X, y, penalty in lesson.cases("ridge"):
        assert np.allclose(lesson.ridge(X, y, penalty), Ridge(penalty, fit_intercept=False).fit(X, y).coef_)


scores = partial(scores_for, "collinearity")


def unmet(X):
    return next((holds.__name__ for holds in lesson.unsuspected.requirements if not holds(np.array(X))), None)


def test_different_constructions_fool_the_inspection():
    differences = np.eye(4) - np.roll(np.eye(4), 1, axis=1) + 0.001 * np.eye(4)
    three_at_120_degrees = np.array([[2, -1, -1, 0], [0, 1.73, -1.73, 0], [0.01, 0, 0, 0], [0, 0, 0, 2]])
    for X in [lesson.answer("unsuspected"), differences, 1000 * np.eye(4) - 249, three_at_120_degrees]:
        assert abs(1 - pdist(X.T, "cosine")).max() < 0.55
        assert 1e3 < (svdvals(X)[0] / svdvals(X)[-1]) ** 2 < 1e10
        assert unmet(X) is None


def test_degenerate_matrices_do_not():
    assert unmet(np.zeros((4, 4))) == unmet(np.diag([1, 1, 1, 0.01])) == "unequal_lengths"
    assert unmet(np.ones((4, 4)) + 0.01 * np.eye(4)) == "a_pair_is_alike"
    assert unmet([[1, -1, 0, 0], [0, 0.01, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]) == "a_pair_is_alike"
    assert unmet(np.eye(4)) == "well_conditioned"
    assert unmet(np.eye(4) - 0.25) == "singular"
    assert np.mean([unmet(X) is None for X in np.random.default_rng(0).normal(size=(2000, 4, 4))]) < 0.01


def test_each_right_weight_earns_its_share_and_any_valid_matrix_its_marks():
    assert scores(shaken=[3, 10], unsuspected=(1000 * np.eye(4) - 249).tolist()) == [1, 3]


def eigenvalues(X):
    return np.linalg.eigvalsh(X.T @ X)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("condition_number", lambda X: eigenvalues(X)[-1] / (eigenvalues(X)[0] + 1e-6)),
        ("condition_number", lambda X: min(lesson.condition_number(X), 1e6)),
        ("condition_number", lambda X: lesson.condition_number(np.unique(X, axis=0))),
        ("ridge", lambda X, y, penalty: lesson.ridge(*distinct(X, y), penalty)),
        ("ridge", lambda X, y, penalty: lesson.ridge(X, y, penalty + 1e-6)),
        ("ridge", lambda X, y, penalty: lesson.ridge(X, y, 0 if penalty < 1e-4 else penalty)),
    ],
)
def test_a_shortcut_or_a_guard_that_changes_the_value_fails(question, answer):
    assert never_passes("collinearity", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("condition_number", lambda X: eigenvalues(X)[-1] / (eigenvalues(X)[0] + 1e-8)),
        ("ridge", lambda X, y, penalty: lesson.ridge(X, y, penalty + 1e-8)),
    ],
)
def test_a_customary_guard_passes(question, answer):
    assert always_passes("collinearity", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("collinearity") == set()
