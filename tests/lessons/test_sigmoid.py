import numpy as np
from edits import surviving_edits
from references import reference
from scipy.special import expit, logit
from scipy.stats import logistic

lesson = reference("sigmoid")


def test_the_numbers_by_hand():
    assert lesson.answer("heights").round(3).tolist() == [0.5, 0.269, 0.953]
    assert np.allclose(lesson.answer("slopes"), [0.25, logistic.pdf(logit(0.9))])
    assert np.isclose(lesson.answer("needed_score"), logit(0.99))


def test_functions_agree_with_scipy():
    for (z,) in lesson.cases("sigmoid"):
        assert np.allclose(lesson.sigmoid(z), expit(z))
        assert np.allclose(lesson.sigmoid_derivative(z), logistic.pdf(z))


def test_both_are_finite_at_a_thousand():
    z = np.array([-1000.0, 1000])
    assert lesson.sigmoid(z).tolist() == [0, 1]
    assert lesson.sigmoid_derivative(z).tolist() == [0, 0]


def test_only_the_chosen_formula_gives_nan():
    z = np.float64(1000)
    with np.errstate(all="ignore"):
        forms = {"a": 1 / (1 + np.exp(-z)), "b": np.exp(z) / (1 + np.exp(z)), "c": 1 - 1 / (1 + np.exp(z))}
    assert [letter for letter, value in forms.items() if np.isnan(value)] == [lesson.gives_nan()]


def test_the_other_class():
    z = np.linspace(-3, 3, 7)
    forms = {"a": expit(1 - z), "b": 1 - expit(z), "c": -expit(z), "d": expit(-z), "e": 1 - expit(-z)}
    assert {letter for letter, value in forms.items() if np.allclose(value, logistic.sf(z))} == lesson.other_class()


def test_who_gains_most():
    before = np.array([0.03, 0.95, 0.40])
    assert "abc"[np.argmax(expit(logit(before) + 0.2) - before)] == lesson.gains_most()


def test_small_edits_lose_marks():
    assert surviving_edits("sigmoid") == set()
