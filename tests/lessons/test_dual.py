import numpy as np
import pytest
from edits import surviving_edits
from overlooking import exercise, keys, lucky_rows
from references import reference
from scipy.linalg import null_space
from sklearn.metrics import hinge_loss
from sklearn.metrics.pairwise import linear_kernel
from sklearn.svm import SVC
from support import scores_for

lesson = reference("dual")


def trained(X, y, C):
    svm = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y)
    lam = np.zeros(len(y))
    lam[svm.support_] = abs(svm.dual_coef_[0])
    return svm, lam


def test_the_two_points():
    svm, lam = trained(*lesson.TWO, C=100)
    assert lesson.answer("best_lam").tolist() == [0.25, 0.25] == pytest.approx(lam)
    assert lesson.answer("best_theta").tolist() == [0.5, 0.5] == pytest.approx(svm.coef_[0])
    assert lesson.answer("best_values").tolist() == [0.25, 0.25]


def test_the_worked_example_is_a_real_solution():
    svm, lam = trained([[3, 2], [1, 1]], [1, -1], C=100)
    assert np.allclose([*lam, *svm.coef_[0], *svm.intercept_], [0.4, 0.4, 0.8, 0.4, -2.2])


def test_the_last_picture_shows_the_true_minimum_and_stays_below_the_cap():
    y = np.repeat([1, -1], 8)
    svm, lam = trained(0.7 * np.random.default_rng(2).normal(size=(16, 2)) + 1.2 * y[:, None], y, C=10)
    assert np.sum(svm.coef_**2) / 2 == pytest.approx(0.8044, abs=1e-4)
    assert svm.intercept_[0] == pytest.approx(0.3958, abs=1e-4)
    assert lam.max() < 1


@pytest.mark.parametrize("C", [0.1, 2])
def test_the_dual_meets_the_primal_at_the_solution_of_scikit_learn(C):
    y = np.repeat([1, -1], 30)
    X = np.random.default_rng(0).normal(size=(60, 3)) + 0.5 * y[:, None]
    svm, lam = trained(X, y, C)
    primal = np.sum(svm.coef_**2) / 2 + C * len(y) * hinge_loss(y, svm.decision_function(X))
    assert np.allclose(lesson.weights(X, y, lam), svm.coef_[0])
    assert np.allclose(lesson.inner_products(X), linear_kernel(X))
    assert lesson.dual_objective(linear_kernel(X), y, lam) == pytest.approx(primal, rel=1e-5)
    assert lesson.is_allowed(y, lam, C)
    assert not lesson.is_allowed(y, lam, 0.99 * C)
    assert not lesson.is_allowed(y, -lam, C)
    assert not lesson.is_allowed(y, lam * (y == 1), C)


def test_own_multipliers_are_positive_and_no_mistake_is_right():
    seen = set()
    for student in range(500):
        X, y, known = numbers = lesson.own("my_theta", student)
        seen.add(repr(numbers))
        balanced = null_space([y])
        lam = balanced @ np.linalg.solve(balanced[:2], known)
        theta = lesson.my_theta(*numbers)
        assert lam.min() > 0.4
        assert np.allclose(theta, X.T @ np.diag(y) @ lam)
        assert all(abs(wrong(*numbers) - theta).max() > 0.02 for wrong in lesson.my_theta.mistakes)
    assert len(seen) > 300


def test_own_numbers_never_change():
    numbers = [np.asarray(part).tolist() for part in lesson.own("my_theta", " S001")]
    assert numbers == [[[5, 2], [1, 1], [4, 5]], [-1, 1, -1], [1.0, 3.0]]


def test_a_long_climb_ends_at_the_multipliers_of_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5, 3)), np.array([1.0, -1, 1, -1, 1])
    nudges = np.zeros((5000, 5))
    for nudge in nudges:
        pair = rng.choice(5, size=2, replace=False)
        nudge[pair] = y[pair] * [1, -1] / 2 ** rng.integers(1, 12)
    assert np.allclose(lesson.climb(linear_kernel(X), y, 1.0, nudges), trained(X, y, 1)[1], atol=0.01)


def test_a_climb_overlooks_no_nudge():
    assert lucky_rows("dual", "climb", "nudges") == {}


def test_the_hidden_points_exist_and_have_that_width():
    svm, lam = trained([[2.5, 3], [6, 0], [2.5, -5], [0, 0], [-3, 1]], [1, 1, 1, -1, -1], C=100)
    assert lam == pytest.approx(lesson.hidden_width.on[0], abs=1e-5)
    assert lesson.answer("hidden_width") == pytest.approx(2.5) == 2 / np.linalg.norm(svm.coef_).round(5)


@pytest.mark.parametrize(
    ("lam", "theta", "values", "marks"),
    [
        ([0.5, 0.5], [1, 1], [0, 1], [0, 1, 1]),
        ([0.25, 0.25], [0.25, 0.25], [0.25, 0.0625], [2, 0, 1]),
        ([0.25, 0.25], [1, 1], [0, 0.5], [2, 0, 0]),
        ([0, 0], [0, 0], [0, 0], [0, 0, 0]),
    ],
)
def test_a_slip_by_hand_costs_once(lam, theta, values, marks):
    assert scores_for("dual", best_lam=lam, best_theta=theta, best_values=values) == marks


def climbing(low, high):
    """A climb that takes any sum from `low` to `high` for balanced."""

    def climb(G, y, C, nudges):
        def keep(tried, new, old):
            return lesson.in_range(tried, C) and low <= tried @ y <= high and new > old

        return lesson.keeping(G, y, nudges, keep)

    return climb


NEAR_MISSES = {
    "weights: small ones dropped": lambda X, y, lam: lesson.weights(X, y, lam * (lam > 1e-6)),
    "dual_objective: sizes": lambda G, y, lam: abs(lam).sum() - lesson.double_sum(G, y, lam) / 2,
    "dual_objective: distinct": lambda G, y, lam: np.unique(lam).sum() - lesson.double_sum(G, y, lam) / 2,
    "dual_objective: never positive": lambda *case: -abs(lesson.dual_objective(*case)),
    "climb: any negative sum": climbing(-np.inf, 1e-9),
    "climb: any positive sum": climbing(-1e-9, np.inf),
    "climb: exact sum": climbing(0, 0),
}


@pytest.mark.parametrize("miss", NEAR_MISSES)
def test_a_lost_sign_or_a_loose_comparison_fails_in_practice_and_on_every_secret(miss):
    question = miss.split(":")[0]
    for key in [exercise("dual").practice(question), *keys("dual", question)]:
        assert not key.passes(key.run(NEAR_MISSES[miss]))


def test_a_guard_on_the_diagonal_changes_no_climb():
    def guarded(G, y, C, nudges):
        return lesson.climb(G + 1e-8 * np.eye(len(y)), y, C, nudges)

    for key in [exercise("dual").practice("climb"), *keys("dual", "climb")]:
        assert key.passes(key.run(guarded))


def test_small_edits_lose_marks():
    # The labels are ±1, so dividing by one is the same as multiplying by it.
    assert surviving_edits("dual") == {"weights: return lam / y @ X", "dual_objective: signed = lam / y"}
