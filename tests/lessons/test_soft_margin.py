import numpy as np
import pytest
from edits import surviving_edits
from overlooking import lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

lesson = reference("soft_margin")

y = np.repeat([1, -1], 30)
X = np.random.default_rng(0).normal(size=(60, 3)) + 0.5 * y[:, None]
PRICES = [0.01, 0.1, 2]
SVMS = [SVC(kernel="linear", C=C, tol=1e-9).fit(X, y) for C in PRICES]


def test_the_five_points():
    assert lesson.answer("costs").tolist() == [5.5, 46]


def test_the_choice_flips_at_the_break_even_price():
    assert lesson.answer("break_even") == 2.5  # 10 + C = 2.5 + 4C
    assert lesson.answer("winners") == ["Q", "Q", "P"]


def test_slack_and_objective_agree_with_scikit_learn():
    for svm in SVMS:
        line, signed = (svm.coef_[0], svm.intercept_[0]), svm.dual_coef_[0]
        assert lesson.total_slack(X, y, *line) == pytest.approx(len(y) * hinge_loss(y, svm.decision_function(X)))
        dual_optimum = abs(signed).sum() - np.sum((signed @ svm.support_vectors_) ** 2) / 2
        assert lesson.objective(X, y, *line, svm.C) == pytest.approx(dual_optimum, rel=1e-5)


def test_each_price_prefers_the_line_that_was_trained_at_it():
    thetas, theta0s = np.array([svm.coef_[0] for svm in SVMS]), np.array([svm.intercept_[0] for svm in SVMS])
    assert [lesson.best_line(X, y, thetas, theta0s, C) for C in PRICES] == [0, 1, 2]


def test_a_higher_price_narrows_the_margin_and_lowers_the_slack():
    assert np.all(np.diff([np.linalg.norm(svm.coef_) for svm in SVMS]) > 0)
    assert np.all(np.diff([hinge_loss(y, svm.decision_function(X)) for svm in SVMS]) < 0)


def test_own_numbers_have_a_point_of_each_kind_and_no_mistake_is_right():
    seen = set()
    for student in range(500):
        X, y, theta, theta0, C = numbers = lesson.own("my_cost", student)
        seen.add(repr(numbers))
        safe, inside, misclassified = np.sort(lesson.slacks(X, y, theta, theta0))
        assert safe == 0 < inside < 1 < misclassified
        cost = lesson.my_cost(*numbers)
        assert cost == pytest.approx(np.hypot(*theta) ** 2 / 2 + 3 * C * hinge_loss(y, X @ theta + theta0))
        assert all(abs(wrong(*numbers) - cost) > 0.02 for wrong in lesson.my_cost.mistakes)
    assert len(seen) > 300


def test_own_numbers_never_change():
    numbers = [np.asarray(part).tolist() for part in lesson.own("my_cost", " S001")]
    assert numbers == [[[2.0, 11.0], [1.0, 9.25], [2.0, 4.0]], [1, -1, 1], [2, 1], -12, 8]


def test_each_step_follows_finite_differences():
    def bill(line, X, y, C):
        return lesson.objective(X, y, line[:-1], line[-1], C)

    for X, y, C, rates in lesson.cases("train"):
        line = np.zeros(X.shape[1] + 1)
        for alpha in rates:
            line -= alpha * approx_fprime(line, bill, 1e-7, X, y, C)
        assert np.allclose(np.append(*lesson.train(X, y, C, rates)), line, atol=1e-5)


def test_a_long_run_ends_at_the_line_of_scikit_learn():
    svm = SVMS[1]
    line = lesson.train(X, y, svm.C, 1 / np.arange(2, 5000))
    assert np.allclose(np.append(*line), [*svm.coef_[0], *svm.intercept_], atol=0.01)


@pytest.mark.parametrize("rows", ["X y", "rates"])
def test_training_overlooks_no_point_and_no_step(rows):
    assert lucky_rows("soft_margin", "train", rows) == {}


def clipped_slopes(*case):
    return [np.clip(slope, -100, 100) for slope in lesson.slopes(*case)]


def until(stops):
    def train(X, y, C, rates):
        path = lesson.descend(X, y, C, rates)
        bills = [lesson.objective(X, y, *line, C) for line in path]
        return next((path[t] for t in range(1, len(path)) if stops(bills[t - 1], bills[t])), path[-1])

    return train


NEAR_MISSES = {
    "total_slack: distinct": lambda *line: np.unique(lesson.slacks(*line)).sum(),
    "total_slack: nearly 1": lambda *line: sum(xi for xi in lesson.slacks(*line) if xi > 0.001),
    "total_slack: capped": lambda *line: np.minimum(lesson.slacks(*line), 100).sum(),
    "objective: price clipped": lambda *case: lesson.objective(*case[:-1], np.clip(case[-1], 0.001, 1000)),
    "best_line: truncated": lambda *case: lesson.bills(*case).astype(int).argmin(),
    "best_line: rounded": lambda *case: lesson.bills(*case).round(6).argmin(),
    "best_line: tie to the widest": lambda *case: np.lexsort([(case[2] ** 2).sum(axis=1), lesson.bills(*case)])[0],
    "best_line: tie to the narrowest": lambda *case: np.lexsort([-(case[2] ** 2).sum(axis=1), lesson.bills(*case)])[0],
    "train: below 0.99": lambda *case: lesson.pulled_below(0.99, *case),
    "train: below 1.01": lambda *case: lesson.pulled_below(1.01, *case),
    "train: slopes clipped": lambda *case: lesson.descend(*case, clipped_slopes)[-1],
    "train: until a rise": until(lambda old, new: new > old),
    "train: until settled": until(lambda old, new: abs(new - old) < 1e-4),
}


@pytest.mark.parametrize("miss", NEAR_MISSES)
def test_a_shortcut_or_a_loose_comparison_fails_on_every_secret(miss):
    assert never_passes("soft_margin", miss.split(":")[0], NEAR_MISSES[miss])


def test_small_edits_lose_marks():
    # No score is exactly 1, and the labels are ±1, so dividing by one is the same as multiplying by it.
    assert surviving_edits("soft_margin") == {
        "train: pull = C * y * (y * (X @ theta + theta0) <= 1)",
        "train: pull = C / y * (y * (X @ theta + theta0) < 1)",
    }
