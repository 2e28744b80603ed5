import numpy as np
from edits import surviving_edits
from references import reference
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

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


def test_small_edits_lose_marks():
    assert surviving_edits("slack") == set()
