import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, lucky_rows, never_passes
from references import reference
from scipy.spatial.distance import cdist
from sklearn.linear_model import Perceptron

lesson = reference("perceptron")


def test_the_worked_example_and_the_pass_on_paper():
    X, y = np.array([[1, 1, 2], [1, -1, -1]]), np.array([1, 0])
    theta, errors = lesson.one_pass(X, y, np.array([-1, 1, -1]))
    assert (theta.tolist(), errors, X[1] @ theta) == ([0, 2, 1], 1, -3)
    assert lesson.answer("theta_after").tolist() == [1, 0, 2]


def test_training_agrees_with_scikit_learn():
    # The first label is 0, since scikit-learn takes the opening tie for an error with either label.
    rng = np.random.default_rng(0)
    y = np.resize([0.0, 1], 30)
    for gap in (0.5, 4):
        X = lesson.with_ones(rng.normal(size=(30, 3)) + gap * y[:, None])
        model = Perceptron(fit_intercept=False, shuffle=False, tol=None, max_iter=20).fit(X, y)
        assert np.allclose(lesson.train(X, y)[0], model.coef_[0])


def test_pushes_counts_the_updates():
    for x, y, theta in lesson.cases("pushes"):
        assert lesson.pushes(x, y, theta) == lesson.one_pass(np.tile(x, (3000, 1)), np.full(3000, y), theta)[1]


def test_the_limit_agrees_with_scipy_and_holds():
    for X, u in lesson.cases("error_limit"):
        nearest = np.linalg.norm(np.outer(X @ u, u) / (u @ u), axis=1).min()
        assert np.isclose(lesson.error_limit(X, u), cdist(X, [0 * u], "sqeuclidean").max() / nearest**2)
        assert sum(lesson.train(X, 1.0 * (X @ u > 0))[1]) <= lesson.error_limit(X, u) + 1e-9


def test_the_counterexample():
    before = np.array([1, 2, -1])
    after, _ = lesson.one_pass(np.array([[1, -1, 1]]), np.ones(1), before)
    for point in np.random.default_rng(0).integers(-8, 4, size=(300, 2)):
        x = np.array([1, *point])
        assert (lesson.wrong_before(point) and lesson.right_after(point)) == (x @ before >= 0 > x @ after)


def test_xor_cycles_with_four_errors():
    X, y = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]]), np.array([0, 1, 1, 0])
    theta, _ = lesson.train(X, y)
    again, errors = lesson.one_pass(X, y, theta)
    assert (again.tolist(), errors) == (theta.tolist(), 4)


@pytest.mark.parametrize(("name", "rows"), [("one_pass", "X y"), ("train", "X y"), ("error_limit", "X")])
def test_overlooking_items_loses_marks(name, rows):
    assert lucky_rows("perceptron", name, rows) == {}


def stops_at_a_rise(X, y):
    history = lesson.train(X, y)[1]
    most = next((t + 1 for t in range(1, len(history)) if history[t] > history[t - 1]), 20)
    return lesson.trained(X, y, np.zeros(X.shape[1]), most)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("one_pass", lambda X, y, theta: lesson.sweep(X, y, theta, lambda s, label: label - (round(s, 6) >= 0))),
        ("one_pass", lambda X, y, theta: lesson.one_pass(*distinct(X, y), theta)),
        ("one_pass", lambda X, y, theta: lesson.one_pass(X.clip(-100, 100), y, theta)),
        ("train", stops_at_a_rise),
        ("train", lambda X, y: lesson.train(*distinct(X, y))),
        ("pushes", lambda x, y, theta: lesson.pushes(np.ones(1), y, np.round([x @ theta / (x @ x)], 6))),
        ("pushes", lambda x, y, theta: min(lesson.pushes(x, y, theta), 1000)),
        ("error_limit", lambda X, u: (X**2).sum(axis=1).max() * (u @ u) / (abs(X @ u).min() + 1e-6) ** 2),
        ("error_limit", lambda X, u: min(lesson.error_limit(X, u), 1e6)),
    ],
)
def test_rounding_coarse_guards_and_shortcuts_lose_marks(question, answer):
    assert never_passes("perceptron", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("one_pass", lambda X, y, theta: lesson.sweep(X, y, theta, lambda s, label: label - (s >= -1e-8))),
        ("pushes", lambda x, y, theta: lesson.pushes(np.ones(1), y, np.array([x @ theta / np.linalg.norm(x) ** 2]))),
        ("error_limit", lambda X, u: (X**2).sum(axis=1).max() * (u @ u) / (abs(X @ u).min() ** 2 + 1e-8)),
    ],
)
def test_customary_guards_and_a_squared_length_keep_their_marks(question, answer):
    assert always_passes("perceptron", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("perceptron") == set()
