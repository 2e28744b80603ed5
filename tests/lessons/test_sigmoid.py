from functools import partial

import numpy as np
from edits import surviving_edits
from overlooking import keys
from references import reference
from scipy.special import expit, log_expit, logit
from scipy.stats import logistic
from support import points_lost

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


lost = partial(points_lost, "sigmoid")


def test_a_slip_in_the_height_at_zero_costs_once():
    assert lost(heights=[0.731, 0.269, 0.953], slopes=[0.197, 0.09]).keys() == {"heights"}
    assert lost(slopes=[0.197, 0.09]) == {"slopes": 1}


def test_log_sigmoid_agrees_with_scipy_over_its_whole_range():
    for (z,) in [*lesson.cases("log_sigmoid"), (np.linspace(-1000, 1000, 2001),)]:
        assert np.allclose(lesson.log_sigmoid(z), log_expit(z))


def test_an_early_switch_to_the_asymptote_loses_the_marks():
    def switching_at(cut):
        return lambda z: np.where(z < cut, z, log_expit(z))

    for key in keys("sigmoid", "log_sigmoid"):
        assert [key.passes(key.run(switching_at(cut))) for cut in (-8, -10, -15, -40)] == [False, False, True, True]


def test_the_code_in_the_prompt_loses_the_value():
    with np.errstate(divide="ignore"):
        assert np.log(lesson.sigmoid(np.array([-1000.0]))) == -np.inf


def test_small_edits_lose_marks():
    assert surviving_edits("sigmoid") == set()
