from functools import partial
from itertools import product

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import distinct, never_passes
from references import reference
from scipy.linalg import norm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from support import scores_for

lesson = reference("notation")


def test_the_three_points():
    assert lesson.answer("cost_at_zero") == 22.5
    assert np.isclose(lesson.answer("cost_at_best"), 1 / 12)


def test_the_worked_example():
    assert lesson.cost(np.array([[1, 1], [1, 2], [1, 4]]), np.array([1, 4, 4]), np.array([1, 0.5])) == 2.625


def test_the_taxi_table():
    X, y = np.array([[1, 3, 6], [1, 5, 4], [1, 8, 2], [1, 7, 9], [1, 10, 11]]), [12, 15, 20, 22, 29]
    model = LinearRegression().fit(X[:, 1:], y)
    assert lesson.answer("sizes").tolist() == [len(y), model.n_features_in_, model.coef_.size + 1]
    assert lesson.answer("entries").tolist() == [X[2 - 1, 1], X[3 - 1, 2], X[4 - 1, 0], y[2 - 1]]


def test_the_update():
    theta = [2, 7]
    theta[0] = theta[0] + theta[1]
    theta[1] = theta[0] - theta[1]
    assert lesson.answer("updated").tolist() == theta


def test_hypothesis_and_cost_agree_with_scikit_learn():
    for X, y, theta in lesson.cases("cost"):
        model = LinearRegression()
        model.intercept_, model.coef_ = theta[0], theta[1:]
        predictions = model.predict(X[:, 1:])
        assert np.allclose(lesson.hypothesis(X, theta), predictions)
        assert np.isclose(lesson.cost(X, y, theta), len(y) * mean_squared_error(y, predictions) / 2)


scores = partial(scores_for, "notation")


def are_rivals(A, B):
    return all(holds(np.array([A, B], dtype=float)) for holds in lesson.rivals.requirements)


def test_rivals_are_any_errors_on_which_the_middle_norm_disagrees_with_the_outer_two():
    rng = np.random.default_rng(0)
    verdicts = []
    for A, B in rng.normal(size=(5000, 2, 3)):
        verdicts.append(norm(A, 1) < norm(B, 1) and norm(A, np.inf) < norm(B, np.inf) and norm(A) > norm(B))
        assert are_rivals(A, B) == verdicts[-1]
    assert 0 < np.mean(verdicts) < 0.02


def test_rivals_may_have_any_signs_and_scale_but_no_ties():
    assert are_rivals([-5e-9, 0, 5e-9], [2e-9, -6e-9, 3e-9])
    assert not are_rivals([0.3, 0.3, 0], [0.1, 0.1, 0.4000000000000001])
    assert not are_rivals([5, 5, 0], [5, 3, 3])
    assert not any(are_rivals([a] * 3, [b] * 3) for a, b in product(range(-2, 3), repeat=2))


def test_twice_the_rows_cost_twice_as_much_and_have_the_same_fit():
    X, y, theta = lesson.cases("cost")[0]
    twice = np.tile(X, (2, 1)), np.tile(y, 2)
    assert np.isclose(lesson.cost(*twice, theta), 2 * lesson.cost(X, y, theta))
    assert np.allclose(LinearRegression().fit(*twice).predict(X), LinearRegression().fit(X, y).predict(X))
    assert lesson.answer("rows_twice") == "d"


def test_each_right_entry_earns_its_share():
    assert scores(entries=[5, 2, 0, 15], sizes=[0, 0, 0]) == [0.75, 0]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("hypothesis", lambda X, theta: np.clip(X @ theta, -1e4, 1e4)),
        ("hypothesis", lambda X, theta: list(dict.fromkeys(X @ theta))),
        ("cost", lambda X, y, theta: lesson.cost(*distinct(X, y), theta)),
        ("cost", lambda X, y, theta: np.sum(np.clip(X @ theta - y, -1e4, 1e4) ** 2) / 2),
    ],
)
def test_a_shortcut_or_a_guard_that_changes_the_value_fails(question, answer):
    assert never_passes("notation", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("notation") == set()
