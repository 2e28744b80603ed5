import numpy as np
import pytest
from edits import surviving_edits
from overlooking import lucky_rows, never_passes
from references import reference
from scipy.optimize import linprog
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

lesson = reference("hard_margin")


def fitted(X, y):
    svm = SVC(kernel="linear", C=1e6, tol=1e-9).fit(X, y)
    return svm, svm.coef_[0], svm.intercept_[0]


def test_the_answers_by_hand():
    assert lesson.answer("four_scores").tolist() == [4, 6, -1, 0.5]
    assert lesson.answer("width") == 0.4


def test_scikit_learn_finds_a_feasible_line_that_cannot_be_widened():
    y = np.repeat([1, -1], 20)
    X = np.random.default_rng(0).normal(size=(40, 3)) + 2 * y[:, None]
    svm, theta, theta0 = fitted(X, y)
    assert np.allclose(lesson.scores(X, y, theta, theta0), y * svm.decision_function(X))
    assert lesson.is_feasible(X, y, 1.001 * theta, 1.001 * theta0)
    assert not lesson.is_feasible(X, y, 0.999 * theta, 0.999 * theta0)


def test_feasible_means_no_hinge_loss():
    for X, y, theta, theta0 in lesson.cases("is_feasible"):
        loss = hinge_loss([*y, 1, -1], [*(X @ theta + theta0), 1, -1])  # it needs both classes
        assert lesson.is_feasible(X, y, theta, theta0) == (loss == 0)


def test_the_width_between_two_points_is_their_distance():
    _, theta, _ = fitted([[1, 0, 2], [3, 3, 8]], [1, -1])
    assert lesson.margin_width(theta) == pytest.approx(7)


def test_turning_the_street_of_the_worked_example_widens_it():
    _, theta, _ = fitted([[10, 7.5], [10, 12.5], [0, 10], [5, 2.5]], [1, 1, -1, -1])
    assert lesson.margin_width(theta) > lesson.margin_width(np.array([0.3, 0.4])) == 4


def test_a_linear_program_agrees_on_which_data_have_no_solution():
    data = {
        "a": ([[0, 0], [0, 1]], [[0.01, 0], [0.01, 1]]),
        "b": ([[0, 0], [2, 2]], [[0, 2], [2, 0]]),
        "c": ([[5, 5], [6, 5], [5, 6]], [[7, 7]]),
        "d": ([[1, 1], [4, 0]], [[1, 1], [0, 4]]),
    }
    for letter, (positive, negative) in data.items():
        rows = [[-a, -b, -1] for a, b in positive] + [[a, b, 1] for a, b in negative]
        solved = linprog(np.zeros(3), rows, -np.ones(4), bounds=(None, None)).success
        assert solved == (letter not in lesson.no_solution())


def test_own_lines_have_room_to_spare_and_no_mistake_is_right():
    seen = set()
    for student in range(500):
        X, y, theta, theta0 = numbers = lesson.own("my_width", student)
        seen.add(repr(numbers))
        assert lesson.scores(*numbers).min() >= 3
        on_boundary = np.linalg.lstsq([theta], [-theta0])[0]
        along = np.array([-theta[1], theta[0]]) / 5
        feet = on_boundary + np.outer((X - on_boundary) @ along, along)
        width = lesson.my_width(X, y, theta, theta0)
        assert width == pytest.approx(2 * np.hypot(*(X - feet).T).min())
        assert all(abs(wrong(*numbers) - width) > 0.02 for wrong in lesson.my_width.mistakes)
    assert len(seen) > 300


def test_own_numbers_never_change():
    numbers = [np.asarray(part).tolist() for part in lesson.own("my_width", " S001")]
    assert numbers == [[[4, 3], [7, 4], [3, 1]], [-1, 1, -1], [4, 3], -29]


def test_the_widest_street_solves_a_linear_program():
    for X, y, w in lesson.cases("widest_street"):
        rows = -y[:, None] * np.column_stack([X @ w, np.ones(len(y))])
        c, theta0 = linprog([1, 0], rows, -np.ones(len(y)), bounds=[(0, None), (None, None)]).x
        assert np.allclose(np.append(*lesson.widest_street(X, y, w)), [*(c * w), theta0])


def test_in_the_best_direction_the_widest_street_is_the_svm():
    X, y, _ = lesson.cases("widest_street")[0]
    _, theta, theta0 = fitted(X, y)
    assert np.allclose(np.append(*lesson.widest_street(X, y, 7 * theta)), [*theta, theta0], atol=1e-3)


def test_the_widest_street_overlooks_no_point():
    assert lucky_rows("hard_margin", "widest_street", "X y") == {}


def with_gap(changed):
    def widest_street(X, y, w):
        high, low = lesson.nearest(X, y, w)
        return 2 * w / changed(high - low), -(high + low) / changed(high - low)

    return widest_street


NEAR_MISSES = {
    "is_feasible: nearly 1": lambda *line: lesson.scores(*line).min() >= 0.9999,
    "margin_width: floor": lambda theta: 2 / max(np.linalg.norm(theta), 0.1),
    "margin_width: coarse guard": lambda theta: 2 / (np.linalg.norm(theta) + 1e-6),
    "margin_width: cap": lambda theta: 2 / min(np.linalg.norm(theta), 100),
    "margin_width: distinct entries": lambda theta: 2 / np.linalg.norm(np.unique(theta)),
    "widest_street: floor": with_gap(lambda gap: max(gap, 0.01)),
    "widest_street: never shrunk": with_gap(lambda gap: min(gap, 2)),
}


@pytest.mark.parametrize("miss", NEAR_MISSES)
def test_a_guard_or_a_loose_comparison_fails_on_every_secret(miss):
    assert never_passes("hard_margin", miss.split(":")[0], NEAR_MISSES[miss])


def test_small_edits_lose_marks():
    assert surviving_edits("hard_margin") == set()
