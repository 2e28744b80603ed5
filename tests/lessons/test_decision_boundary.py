from collections import Counter

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, never_passes
from references import reference
from scipy.optimize import brentq, linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from support import scores_for

lesson = reference("decision_boundary")


def line_by_search(theta):
    heights = [brentq(lambda x2, x1: expit(theta @ [1, x1, x2]) - 0.5, -50, 50, args=(x1,)) for x1 in (0, 1)]
    return np.polyfit([0, 1], heights, 1)


def splits(ones, zeros, lowest_theta2=None):
    rows = [(-1, -a, -b) for a, b in ones] + [(1, *x) for x in zeros]
    return linprog(
        [0, 0, 0], rows, [-1] * len(rows), bounds=[(None, None), (None, None), (lowest_theta2, None)]
    ).success


def test_the_five_points_include_a_tie_and_a_score_below_one_half():
    assert (lesson.FIVE @ lesson.THETA).tolist() == [1, -7, 0, 0.25, -4]
    assert lesson.answer("decisions").tolist() == [1, 0, 1, 1, 0]
    assert lesson.answer("line").tolist() == [0.75, 0.5]


def test_the_five_points_tell_the_mistakes_apart():
    wrong = [tuple(mistake(lesson.FIVE, lesson.THETA)) for mistake in lesson.decisions.mistakes]
    assert len(set(wrong)) == len(wrong)


def test_predict_agrees_with_scikit_learn():
    y = np.repeat([1, 0], 30)
    X = np.column_stack([np.ones(60), np.random.default_rng(0).normal(size=(60, 3)) + y[:, None]])
    fit = LogisticRegression(fit_intercept=False).fit(X, y)
    assert np.array_equal(lesson.predict(X, fit.coef_[0]), fit.predict(X))


def test_predict_is_1_where_the_probability_reaches_one_half():
    for X, theta in lesson.cases("predict"):
        assert np.array_equal(lesson.predict(X, theta), expit(X @ theta) >= 0.5)


def test_the_line_is_where_the_probability_is_one_half():
    for (theta,) in lesson.cases("boundary_line"):
        assert np.allclose(lesson.boundary_line(theta), line_by_search(theta))


def test_the_separable_sets_are_those_that_a_linear_programme_splits():
    sets = {
        "a": ([(2, 2)], [(0, 0), (2, 0), (0, 2)]),
        "b": ([(2, 0), (0, 2)], [(0, 0), (2, 2)]),
        "c": ([(1, 1)], [(0, 0), (3, 0), (0, 3)]),
        "d": ([(2, 0), (2, 2)], [(1, 0), (1, 2)]),
    }
    assert lesson.separable() == {name for name, classes in sets.items() if splits(*classes)}


def test_only_one_of_the_new_features_lets_a_line_split_the_points():
    features = {"a": lambda x: 2 * x + 1, "b": lambda x: x**2, "c": lambda x: x**3, "d": lambda x: int(x > 0)}
    helpful = [name for name, f in features.items() if splits([(-3, f(-3)), (3, f(3))], [(-1, f(-1)), (1, f(1))])]
    assert helpful == [lesson.remedy()]


def test_own_numbers_are_varied_exact_in_two_decimals_and_catch_every_mistake():
    cases = [lesson.own("my_line", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 350
    for (theta,) in cases:
        answer = lesson.my_line(theta)
        assert np.allclose(answer, line_by_search(theta).round(2))
        assert all(abs(mistake(theta) - answer).max() > 0.05 for mistake in lesson.my_line.mistakes)


def test_own_numbers_never_change():
    (theta,) = lesson.own("my_line", " S001")
    assert (theta.tolist(),) == ([19, 9, 2],)


def unmet(points):
    return next((holds.__name__ for holds in lesson.reversal.requirements if not holds(points)), None)


def test_a_reversal_is_accepted_exactly_when_linear_programmes_confirm_it():
    # So small a grid gives many repeated, collinear and vertically aligned points.
    reasons = Counter()
    for points in [lesson.reversal(), *np.random.default_rng(0).integers(0, 5, size=(1500, 4, 2)).astype(float)]:
        ones, zeros = points[:2], points[2:]
        valid = ones[:, 1].sum() > zeros[:, 1].sum() and splits(ones, zeros) and not splits(ones, zeros, 0)
        assert (unmet(points) is None) == valid
        reasons[unmet(points)] += 1
    assert len(reasons) == 5 and reasons[None] < 30


@pytest.mark.parametrize(
    ("question", "value", "score"),
    [
        ("reversal", "[(0.1, 0), (-9, 10), (0.1, 0.1), (0.1, 0.1)]", 3),
        ("reversal", "np.array([[0, 0], [10, 10], [0, 1], [1, 2]]) * 1e-9", 3),
        ("reversal", "[[0, 0], [0.9, 2.7], [0.1, 0.3], [0, 1]]", 0),  # The third point is on the first segment.
        ("reversal", "[[0, 1], [3, 4], [2, 1], [6, 5]]", 0),
        ("reversal", "np.zeros((4, 2))", 0),
        ("reversal", "[[2, 1], [6, np.inf], [0, 1], [3, 4]]", 0),
        ("decisions", "[1, 0, 0, 1, 0]", 1.6),
    ],
)
def test_answers_as_handed_in(question, value, score):
    assert scores_for("decision_boundary", **{question: value}) == pytest.approx([score])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("predict", lambda X, theta: np.round(X @ theta, 4) >= 0),
        ("predict", lambda X, theta: np.round(expit(X @ theta), 4) >= 0.5),
        ("boundary_line", lambda theta: -theta[[1, 0]] / (theta[2] + 1e-6)),
    ],
)
def test_rounding_and_coarse_guards_lose_marks(question, answer):
    assert never_passes("decision_boundary", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("predict", lambda X, theta: (X @ theta > 0) | np.isclose(X @ theta, 0)),
        ("predict", lambda X, theta: (expit(X @ theta) > 0.5) | np.isclose(expit(X @ theta), 0.5)),
        ("boundary_line", lambda theta: -theta[[1, 0]] / (theta[2] + 1e-8)),
    ],
)
def test_customary_guards_keep_their_marks(question, answer):
    assert always_passes("decision_boundary", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("decision_boundary") == set()
