from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime, minimize
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

lesson = reference("kkt")


def test_the_worked_example():
    floors = [minimize(lambda u, a: (u[0] - 3) ** 2 / 2 + a * (u[0] - 1), [0], args=a).fun for a in (1, 2)]
    assert np.allclose(floors, [1.5, 2])
    assert np.isclose(minimize(lambda u: (u[0] - 3) ** 2 / 2, [0], bounds=[(None, 1)]).fun, 2)


def test_the_answers_by_hand():
    best = minimize(lambda u: (u[0] - 1) ** 2, [5], bounds=[(4, 7)])
    assert np.allclose(lesson.answer("toy"), [best.x[0], best.jac[0], 0])
    assert lesson.answer("four_shares").tolist() == [2.25, 1.5, 0, 6]


def test_an_impostor_is_any_point_that_passes_the_checker_and_has_a_share():
    for s in np.arange(-2, 3, 0.5):
        for lam in np.arange(-1, 3, 0.5):
            wanted = 0 < lam <= 2 and lam * (1 - max(0, 1 - s) - s) == 0 and lesson.gap_shares(s, lam, 2) > 0
            assert all(holds(np.array([s, lam])) for holds in lesson.impostor.requirements) == wanted


def test_slopes_are_finite_differences():
    def at(v, X, y, *rest):
        d = X.shape[1]
        return lesson.lagrangian(X, y, v[:d], v[d], v[d + 1 :], *rest)

    for X, y, theta, theta0, xi, *rest in lesson.cases("slopes"):
        measured = approx_fprime(np.hstack([theta, theta0, xi]), at, 1e-7, X, y, *rest)
        assert np.allclose(np.hstack(lesson.slopes(X, y, theta, theta0, xi, *rest)), measured, atol=1e-5)


@pytest.mark.parametrize("scale", [1, 0.6])
def test_the_shares_add_up_to_the_gap_which_scikit_learn_closes(scale):
    y, C = np.repeat([1.0, -1], 15), 2.0
    X = np.random.default_rng(0).normal(size=(30, 3)) + 0.5 * y[:, None]
    svm, lam = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y), np.zeros(30)
    lam[svm.support_] = scale * abs(svm.dual_coef_[0])
    theta, theta0 = scale * svm.coef_[0], svm.intercept_[0]
    primal = theta @ theta / 2 + C * 30 * hinge_loss(y, X @ theta + theta0)
    dual = lam.sum() - theta @ theta / 2
    assert np.isclose(lesson.lagrangian(X, y, theta, theta0, np.arange(30.0), lam, C - lam, C), dual)
    assert np.isclose(lesson.gap_shares(y * (X @ theta + theta0), lam, C).sum(), primal - dual)
    assert (primal - dual < 1e-4) == (scale == 1)


def test_the_squared_dual_is_the_minimum_of_its_lagrangian():
    def bill(v, X, y, lam, C):
        theta, xi = np.split(v, 2)
        return theta @ theta / 2 + C * xi @ xi / 2 + lam @ (1 - xi - y * (X @ theta))

    for G, y, lam, C in lesson.cases("squared_dual"):
        values, vectors = np.linalg.eigh(G)
        lowest = minimize(bill, np.zeros(2 * len(y)), args=(vectors * np.sqrt(abs(values)), y, lam, C)).fun
        assert np.isclose(lesson.squared_dual(G, y, lam, C), lowest)


@pytest.mark.parametrize(
    ("name", "rows"), [("lagrangian", "X y xi lam mu"), ("slopes", "X y xi lam mu"), ("gap_shares", "s lam")]
)
def test_overlooking_points_loses_marks(name, rows):
    assert lucky_rows("kkt", name, rows) == {}


def test_overlooking_squares_loses_marks():
    def answer(some, G, y, lam, C):
        return lam.sum() - (lam * y) @ G @ (lam * y) / 2 - some(lam**2).sum() / (2 * C)

    assert lucky("kkt", "squared_dual", lambda some: partial(answer, some)) == {}


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("lagrangian", lambda *case: lesson.lagrangian(*case[:5], case[5].clip(0, case[7]), *case[6:])),
        ("slopes", lambda *case: lesson.slopes(*case[:5], case[5] * (case[5] > 1e-3), *case[6:])),
        ("gap_shares", lambda s, lam, C: lesson.gap_shares(np.where(np.isclose(s, 1), 1, s), lam, C)),
        ("gap_shares", lambda s, lam, C: lesson.gap_shares(s, np.where(np.isclose(lam, C), C, lam), C)),
        ("gap_shares", lambda s, lam, C: lesson.gap_shares(s, lam * (lam > 1e-5), C)),
        ("squared_dual", lambda G, y, lam, C: lesson.squared_dual(G, y, lam, C + 1e-6)),
    ],
)
def test_guards_fuzzy_comparisons_and_dropped_repeats_lose_marks(name, answer):
    assert never_passes("kkt", name, answer)


def test_a_customary_guard_on_the_division_keeps_its_marks():
    def answer(G, y, lam, C):
        return lesson.squared_dual(G, y, lam, C + 1e-8)

    assert always_passes("kkt", "squared_dual", answer)


def test_small_edits_lose_marks():
    # To divide by a label is to multiply by it.
    assert surviving_edits("kkt") == {
        "slopes: return (theta - lam / y @ X, -(lam @ y), C - lam - mu)",
        "squared_dual: signed = lam / y",
    }
