import numpy as np
from edits import surviving_edits
from references import reference
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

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


def test_small_edits_lose_marks():
    assert surviving_edits("notation") == set()
