import itertools

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import never_passes
from references import reference
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC
from support import scores_for

lesson = reference("slack")


def test_the_five_points():
    assert lesson.answer("xi").tolist() == [0, 0, 0.5, 1, 3]


def test_scores_and_slack_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    y = np.repeat([1, -1], 30)
    X = rng.normal(size=(60, 3)) + 0.5 * y[:, None]
    svm = SVC(kernel="linear").fit(X, y)
    line, height = (svm.coef_[0], svm.intercept_[0]), svm.decision_function(X)
    assert np.allclose(lesson.scores(X, y, *line), y * height)
    assert np.isclose(lesson.slack(X, y, *line).mean(), hinge_loss(y, height))


def test_the_worked_example():
    X, y = np.array([[3.5, 2], [1.9, 3], [1.25, 1]]), np.array([1, -1, 1])
    assert np.allclose(lesson.scores(X, y, np.array([2, 0]), -4), [3, 0.2, -1.5])
    assert np.allclose(lesson.slack(X, y, np.array([2, 0]), -4), [0, 0.8, 2.5])


def test_own_numbers_have_a_safe_point_one_inside_and_two_misclassified():
    for student in range(500):
        safe, inside, *misclassified = np.sort(lesson.my_xi(*lesson.own("my_xi", student)))
        assert safe == 0 < inside < 1 < min(misclassified)


def test_own_numbers_never_change():
    X, y, theta, theta0 = lesson.own("my_xi", " S001")
    assert (X.tolist(), y.tolist(), theta.tolist(), theta0) == (
        [[0.0, 6.0], [1.0, 2.75], [3.0, 3.5], [2.0, 1.0]],
        [1, -1, -1, 1],
        [1, 1],
        -4,
    )


def test_an_upset_is_what_scikit_learn_calls_one():
    found = 0
    for x in itertools.combinations_with_replacement([0.5, 1.25, 1.75, 2, 2.5, 3.5], 3):
        for y in itertools.product([-1, 1], repeat=3):
            p, q = (np.array([*x, 9, -9]) - boundary for boundary in (2, 3))  # it needs both classes
            labels = [*y, 1, -1]
            expected = min(labels * p) > 0 > min(labels * q) and hinge_loss(labels, q) < hinge_loss(labels, p)
            assert all(holds(np.column_stack([x, y])) for holds in lesson.upset.requirements) == expected
            found += expected
    assert found == 1


@pytest.mark.parametrize(
    ("pairs", "marks"),
    [
        ([(2.99, 1), (1.6, -1), (1.6, -1)], 2),
        ([[2.1, 1], [1.3, -1], [1.7, -1]], 0),  # a tie, but for rounding
        ([[2, 1], [1.9, -1], [1.9, -1]], 0),  # on P's boundary
        ([[3, 1], [1.9, -1], [1.9, -1]], 0),  # on Q's boundary
        ([[2.5, 0.1], [1.9, -1], [1.9, -1]], 0),
        ([[2.5, 1], [1.9, -1], [1.9, -1], [1.9, -1]], 0),
    ],
)
def test_any_upset_passes_and_near_misses_do_not(pairs, marks):
    assert scores_for("slack", upset=pairs) == [marks]


@pytest.mark.parametrize(
    ("question", "guess", "marks"), [("xi", [0] * 5, 0.8), ("my_xi", [0] * 4, 0.5), ("places", ["safe"] * 4, 0.5)]
)
def test_a_constant_guess_earns_less_than_half(question, guess, marks):
    assert scores_for("slack", **{question: guess}) == pytest.approx([marks])


NEAR_MISSES = {
    "scores: clipped": lambda *line: np.clip(lesson.scores(*line), -1000, None),
    "scores: capped": lambda *line: np.minimum(lesson.scores(*line), 1000),
    "slack: capped": lambda *line: np.minimum(lesson.slack(*line), 1000),
    "slack: nearly 1": lambda *line: lesson.slack(*line) * (lesson.scores(*line) < 0.999),
}


@pytest.mark.parametrize("miss", NEAR_MISSES)
def test_a_cap_or_a_loose_comparison_fails_on_every_secret(miss):
    assert never_passes("slack", miss.split(":")[0], NEAR_MISSES[miss])


def test_small_edits_lose_marks():
    assert surviving_edits("slack") == set()
