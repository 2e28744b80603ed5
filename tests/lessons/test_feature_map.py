import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, lucky_rows, never_passes
from references import reference
from scipy.optimize import least_squares, linprog
from sklearn.datasets import make_circles
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

lesson = reference("feature_map")

ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
RING = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def by_scikit_learn(X):
    x1, x2, x1_squared, _, x2_squared = PolynomialFeatures(2, include_bias=False).fit_transform(X).T
    return np.column_stack([x1, x2, x1_squared + x2_squared])


def lies_in_the_plane(circle, theta, theta0):
    return circle[2] > 0 and np.allclose(by_scikit_learn(circle[:2] + circle[2] * RING) @ theta, -theta0)


def test_the_numbers_by_hand():
    assert lesson.answer("lifted").ravel().tolist() == [6, -8, 100]
    assert lesson.answer("radius") == 3.5


@pytest.mark.parametrize(
    ("height", "unmet"),
    [
        (16.01, None),
        (24.99, None),
        (4.5, "plane_height_radius_not_squared"),
        (-20, "offset_for_height"),
        (16, "touches_a_ring"),
        (25, "touches_a_ring"),
        (9, "too_low"),
        (41, "too_high"),
    ],
)
def test_any_plane_strictly_between_the_rings_passes(height, unmet):
    failed = (holds.__name__ for holds in lesson.plane_height.requirements if not holds(np.array(height), 4, 5))
    assert next(failed, None) == unmet


def test_phi_and_predict_agree_with_scikit_learn():
    X, inner = make_circles(80, noise=0.15, factor=0.5, random_state=0)
    X += [1, -2]
    assert np.allclose(lesson.phi(X), by_scikit_learn(X))
    svm = SVC(kernel="linear", C=10).fit(by_scikit_learn(X), 1 - 2 * inner)
    assert np.array_equal(lesson.predict(X, svm.coef_[0], svm.intercept_[0]), svm.predict(by_scikit_learn(X)))


def test_the_circle_is_where_the_plane_meets_the_bowl():
    assert all(lies_in_the_plane(lesson.circle(*case), *case) for case in lesson.cases("circle"))


def test_what_the_map_can_reach():
    data = {
        "a": (np.array([[1, 0], [-1, 0], [0, 2], [0, -2]]), np.repeat([1, -1], 2)),
        "b": (np.vstack([RING, 2 * RING, 3 * RING]), np.repeat([1, -1, 1], 12)),
        "c": (np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]), np.repeat([1, -1], 2)),
        "d": (np.vstack([RING - 2, RING + 2]), np.repeat([1, -1], 12)),
    }

    def separable(X, y):
        rows = y[:, None] * np.column_stack([by_scikit_learn(X), np.ones(len(y))])
        return linprog(np.zeros(4), A_ub=-rows, b_ub=-np.ones(len(y)), bounds=(None, None)).success

    assert {letter for letter in data if separable(*data[letter])} == lesson.within_reach()


def test_own_numbers_vary_and_keep_every_mistake_clear_of_the_answer():
    cases = [lesson.own("my_circle", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 300
    for case in cases:
        right = lesson.my_circle(*case)
        assert lies_in_the_plane(right, *case)
        with np.errstate(invalid="ignore"):
            assert not any(np.allclose(wrong(*case), right, atol=0.02) for wrong in lesson.my_circle.mistakes)


def test_own_numbers_never_change():
    theta, theta0 = lesson.own("my_circle", " S001")
    assert (theta.tolist(), theta0) == ([-24, -18, 3], -15)


def test_the_fitted_circle_is_the_one_that_scipy_finds():
    def misses(circle, X):
        return np.sum((X - circle[:2]) ** 2, axis=1) - circle[2] ** 2

    for (X,) in lesson.cases("fit_circle"):
        best = least_squares(misses, [*X.mean(axis=0), 1], args=(X,), xtol=1e-14, ftol=1e-14, gtol=1e-14).x
        assert np.allclose(lesson.fit_circle(X), [*best[:2], abs(best[2])], atol=1e-5)


def test_a_fit_that_overlooks_points_fails():
    assert lucky_rows("feature_map", "fit_circle", "X") == {}


def fit_with_a_ridge(X, ridge=1e-6):
    A = np.column_stack([X, np.ones(len(X))])
    a, b, theta0 = np.linalg.solve(A.T @ A + ridge * np.eye(3), -A.T @ np.sum(X**2, axis=1))
    return lesson.circle(np.array([a, b, 1]), theta0)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("phi", lambda X: lesson.phi(X.clip(-100, 100))),
        ("predict", lambda X, theta, theta0: lesson.predict(X, theta, theta0 + 1e-3)),
        ("predict", lambda X, theta, theta0: lesson.predict(X, theta, theta0 + 1e-6)),
        ("circle", lambda theta, theta0: lesson.circle(theta + np.array([0, 0, 1e-6]), theta0)),
        ("fit_circle", lambda X: lesson.fit_circle(np.unique(X, axis=0))),
        ("fit_circle", fit_with_a_ridge),
    ],
)
def test_guards_fuzzy_comparisons_and_dropped_repeats_lose_marks(name, answer):
    assert never_passes("feature_map", name, answer)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("predict", lambda X, theta, theta0: lesson.predict(X, theta, theta0 + 1e-8)),
        ("circle", lambda theta, theta0: lesson.circle(theta + np.array([0, 0, 1e-8]), theta0)),
        ("fit_circle", lambda X: fit_with_a_ridge(X, 1e-8)),
    ],
)
def test_customary_guards_keep_their_marks(name, answer):
    assert always_passes("feature_map", name, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("feature_map") == set()
