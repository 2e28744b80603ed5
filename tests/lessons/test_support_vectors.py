from itertools import product

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import exercise, never_passes
from references import reference
from sklearn.svm import SVC

from mlbank.coach.calls import Outcome
from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

lesson = reference("support_vectors")

y = np.repeat([1, -1], 20)
X = np.random.default_rng(0).normal(size=(40, 2)) + 0.8 * y[:, None] + 1


def trained(X, y, C):
    svm = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y)
    lam = np.zeros(len(y))
    lam[svm.support_] = abs(svm.dual_coef_[0])
    return svm, lam


def test_the_six_points_are_a_real_solution():
    X, y, lam, theta, C = lesson.SIX
    svm, found = trained(X, y, C)
    assert np.allclose(found, lam)
    assert np.allclose(svm.coef_[0], theta)
    assert lesson.answer("six_theta0") == -7 == pytest.approx(svm.intercept_[0])


def test_the_worked_example_is_a_real_solution():
    svm, lam = trained([[5, 3], [4, 2], [2, 2], [3.25, 1], [3.75, 1]], [1, 1, -1, 1, -1], 2)
    assert np.allclose([*lam, *svm.coef_[0], *svm.intercept_], [0, 1, 1, 2, 2, 1, 0, -3])


def test_multipliers_follow_from_scores():
    svm, lam = trained(X, y, 5)
    scores = y * svm.decision_function(X)
    like = [(scores > 0) & (scores < 0.99), scores > 2, scores < 0, (scores > 1.01) & (scores < 2)]
    assert [set(lam[points]) for points in like] == [{value} for value in lesson.multipliers()]


def test_groups_support_and_intercept_agree_with_scikit_learn():
    svm, lam = trained(X, y, 2)
    scores = y * svm.decision_function(X)
    assert lesson.groups(lam, 2, 1e-6) == [
        "free" if abs(s - 1) < 1e-4 else "zero" if s > 1 else "capped" for s in scores
    ]
    assert set(np.flatnonzero(lesson.is_support(lam, 1e-6))) == set(svm.support_)
    assert lesson.intercept(X, y, lam, svm.coef_[0], 2, 1e-6) == pytest.approx(svm.intercept_[0], abs=1e-5)


def test_the_pictures_three_trainings_agree_with_scikit_learn():
    given = {"np": np}
    cells = read_cells(BANK / "source" / "support_vectors" / "support_vectors.ipynb")
    exec(next(cell.source for cell in cells if "cloud_lam = " in cell.source), given)
    keep = np.full(24, True)
    for lam, theta in zip(given["cloud_lam"], given["cloud_theta"], strict=True):
        data = given["cloud_X"][keep], given["cloud_y"][keep]
        svm, expected = trained(*data, 2)
        assert np.allclose([*lam[keep], *theta], [*expected, *svm.coef_[0]], atol=1e-3)
        assert lesson.intercept(*data, lam[keep], theta, 2, 1e-6) == pytest.approx(svm.intercept_[0], abs=1e-3)
        keep &= lam == 0


def test_the_seven_points_have_the_same_line_without_point_2():
    X, y, theta, theta0, C = lesson.SEVEN
    for keep in (np.arange(7), np.arange(7) != 1):
        svm, _ = trained(X[keep], y[keep], C)
        assert np.allclose([*svm.coef_[0], *svm.intercept_], [*theta, theta0], atol=1e-5)


def is_optimal(lam):
    """Whether the multipliers are allowed, and their dual objective reaches the primal's minimum."""
    X, y, theta, theta0, C = lesson.SEVEN
    primal = theta @ theta / 2 + C * np.maximum(0, 1 - y * (X @ theta + theta0)).sum()
    dual = lam.sum() - np.sum(((lam * y) @ X) ** 2) / 2
    return bool(lam.min() >= 0 and lam.max() <= C and abs(lam @ y) < 1e-9 and abs(primal - dual) < 1e-9)


def test_exactly_the_optimal_multipliers_without_point_2_pass():
    key = exercise("support_vectors").key("other_multipliers")
    reported = np.array([0.5, 0.5, 0, 5 / 3, 4 / 3, 2, 0])
    assert is_optimal(reported)
    assert not key.passes([Outcome(reported)])
    family = [np.array([1 - t, 0, t, 2 - 5 * t / 3, 1 + 5 * t / 3, 2, 0]) for t in np.arange(-2, 11) / 10]
    assert sum(map(is_optimal, family)) == 7
    grid = [np.insert(np.array(lam, dtype=float), 1, 0) for lam in product(range(3), repeat=6)]
    # These meet both equations, and break only the rule for point 6 or point 7.
    X, y, theta, *_ = lesson.SEVEN
    near = []
    for sixth, seventh in [(1.0, 0.0), (2.0, 0.1)]:
        lam = np.array([0, 0, 0.25, 0, 0, sixth, seventh])
        A = np.vstack([X.T * y, y])
        lam[[0, 3, 4]] = np.linalg.solve(A[:, [0, 3, 4]], [*theta, 0] - A @ lam)
        assert 0 <= lam.min() <= lam.max() <= 2
        near.append(lam)
    for lam in family + grid + near:
        assert key.passes([Outcome(lam)]) == is_optimal(lam)


def test_own_numbers_obey_the_kkt_conditions_and_no_mistake_is_right():
    seen = set()
    for student in range(500):
        X, y, lam, theta, C = numbers = lesson.own("my_theta0", student)
        seen.add(repr(numbers))
        theta0 = lesson.my_theta0(*numbers)
        zero, free, capped = (y * (X @ theta + theta0))[np.argsort(lam)]
        assert lam.min() == 0 < np.median(lam) < lam.max() == C
        assert zero > free == 1 > capped
        assert all(abs(wrong(*numbers) - theta0) > 0.02 for wrong in lesson.my_theta0.mistakes)
    assert len(seen) > 300


def test_own_numbers_never_change():
    numbers = [np.asarray(part).tolist() for part in lesson.own("my_theta0", " S001")]
    assert numbers == [[[6.0, 4.0], [2.0, 3.0], [2.5, 3.5]], [1, -1, -1], [0.0, 2.5, 3.0], [3, 2], 3]


def test_a_mean_of_the_distinct_intercepts_fails_on_every_secret():
    def of_distinct(X, y, lam, theta, C, tol):
        return np.unique((y - X @ theta)[lesson.is_free(lam, C, tol)]).mean()

    assert never_passes("support_vectors", "intercept", of_distinct)


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_small_edits_lose_marks():
    assert surviving_edits("support_vectors") == set()
