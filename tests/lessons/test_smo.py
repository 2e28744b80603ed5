from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import linprog, minimize_scalar
from sklearn.svm import SVC

lesson = reference("smo")


def dual(K, y, lam):
    return lam.sum() - (lam * y) @ K @ (lam * y) / 2


def test_the_worked_example_and_the_step_on_paper():
    start = np.array([[2.0, 1], [1, 1]]), np.array([1.0, -1]), np.zeros(2), np.array([-1.0, 1])
    assert lesson.pair_step(*start, 9).tolist() == [2, 2]
    assert lesson.pair_step(*start, 1.5).tolist() == [1.5, 1.5]
    assert lesson.gain(*start, 1.5) == 1.875
    assert lesson.answer("ends").tolist() == list(lesson.pair_range([-1, 1], [1, 3.5], 5))
    assert lesson.answer("one_step").tolist() == [4, 1.5]


def test_the_range_agrees_with_scipy():
    for y, lam, C in lesson.cases("pair_range"):
        ends = [linprog([0, way], A_eq=[y], b_eq=[y @ lam], bounds=(0, C)).x[1] for way in (1, -1)]
        assert np.allclose(lesson.pair_range(y, lam, C), ends)


@pytest.mark.parametrize("seed", range(12))
def test_a_step_within_a_larger_problem_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    X, y, lam = rng.normal(size=(6, 3)), rng.choice([-1.0, 1], 6), rng.uniform(0, 2, 6)
    K, way = X @ X.T, np.array([-y[0] * y[1], 1, 0, 0, 0, 0])
    E = K @ (lam * y) + 0.7 - y
    bounds = np.array(lesson.pair_range(y[:2], lam[:2], 2)) - lam[1]
    best = minimize_scalar(lambda t: -dual(K, y, lam + t * way), bounds=bounds, options={"xatol": 1e-9})
    pair, new = (K[:2, :2], y[:2], lam[:2], E[:2], 2), lam + best.x * way
    assert np.allclose(lesson.pair_step(*pair), new[:2], atol=1e-5)
    assert np.isclose(lesson.gain(*pair), -best.fun - dual(K, y, lam), atol=1e-5)
    assert np.allclose(lesson.errors_after(E, K[:2], y[:2], (new - lam)[:2], 0.2), K @ (new * y) + 0.9 - y)


def test_the_violation_agrees_with_scipy():
    for y, lam, E, C in lesson.cases("violation"):
        bounds = [(-1.0 * (each > 1e-9), 1.0 * (each < C - 1e-9)) for each in lam]
        # A direction is the difference of two non-negative parts, whose entries add up to 2 at most.
        parts = [(0, high) for _, high in bounds] + [(0, -low) for low, _ in bounds]
        signs = np.hstack([y, -y])
        best = linprog(signs * np.tile(E, 2), [abs(signs)], [2], [signs], [0], parts)
        assert np.isclose(lesson.violation(y, lam, E, C), -best.fun)


def test_the_solver_agrees_with_scikit_learn_whose_answer_passes():
    for K, y, C in lesson.cases("smo"):
        svm, lam = SVC(kernel="precomputed", C=C).fit(K, y), np.zeros(len(y))
        lam[svm.support_] = abs(svm.dual_coef_[0])
        assert np.isclose(dual(K, y, lesson.smo(K, y, C)[0]), dual(K, y, lam), atol=1e-4)
        assert all(holds((lam, svm.intercept_[0]), K, y, C) for holds in lesson.smo.requirements)


@pytest.mark.parametrize(("name", "rows"), [("errors_after", "rows y change"), ("violation", "y lam E")])
def test_overlooking_points_loses_marks(name, rows):
    assert lucky_rows("smo", name, rows) == {}


def test_a_solver_that_overlooks_points_loses_marks():
    def answer(some, K, y, C):
        kept, lam = some(np.arange(len(y))), np.zeros(len(y))
        lam[kept], theta0 = lesson.worst_pairs(K[np.ix_(kept, kept)], y[kept], C, 100)
        return lam, theta0

    assert lucky("smo", "smo", lambda some: partial(answer, some)) == {}


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("pair_step", lambda K, *rest: lesson.pair_step(K * (lesson.curvature(K) > 1e-9), *rest)),
        ("pair_step", lambda K, y, lam, E, C: lesson.pair_step(K, y, lam, E * (np.ptp(E) > 1e-5), C)),
        ("pair_step", lambda K, *rest: lesson.pair_step(K + 5e-7 * np.eye(2), *rest)),
        ("errors_after", lambda E, rows, y, change, shift: lesson.errors_after(E, rows, y, change.round(5), shift)),
        ("violation", lambda y, lam, E, C: max(0, lesson.steepest(E, *lesson.freedoms(y, lam, C, 1e-8)))),
        ("violation", lambda y, lam, E, C: max(0, lesson.steepest(E, *lesson.freedoms(y, lam, C, 1e-10)))),
        ("violation", lambda *case: lesson.violation(*case) * (lesson.violation(*case) >= 1e-3)),
    ],
)
def test_other_tolerances_than_the_prompts_lose_marks(name, answer):
    assert never_passes("smo", name, answer)


def violation_by_isclose(y, lam, E, C):
    return lesson.violation(y, np.where(np.isclose(lam, C, atol=1e-9), C, lam), E, C)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("pair_step", lambda K, *rest: lesson.pair_step(K + 5e-9 * np.eye(2), *rest)),
        ("violation", violation_by_isclose),
    ],
)
def test_customary_guards_keep_their_marks(name, answer):
    assert always_passes("smo", name, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("smo") == {
        # To divide by a label is to multiply by it.
        "pair_step: return np.array([lam[0] - y[0] / y[1] * (second - lam[1]), second])",
        "smo: E = lam / y @ K - y",
        # These differ only exactly at a rounding tolerance.
        "smo: can_grow, can_shrink = (lam < C - 1e-09, lam >= 1e-09)",
        "smo: can_grow, can_shrink = (lam <= C - 1e-09, lam > 1e-09)",
        "smo: if E[j] - E[i] <= 0.001:",
        "violation: can_grow, can_shrink = (lam < C - 1e-09, lam >= 1e-09)",
        "violation: can_grow, can_shrink = (lam <= C - 1e-09, lam > 1e-09)",
        # These still reach the optimum.
        "smo: for _ in range(1999):",
        "smo: for _ in range(2001):",
        "smo: if E[j] - E[i] < -0.999:",
    }
