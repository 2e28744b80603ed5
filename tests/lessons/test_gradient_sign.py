from functools import partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import never_passes
from references import reference
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import expit, log_expit, logit
from support import points_lost

lesson = reference("gradient_sign")


def slope(x, y, h):
    """The log-likelihood's gradient by finite differences, at weights that predict h."""
    theta = logit(h) * x / (x @ x)
    return approx_fprime(theta, lambda weights: log_expit((2 * y - 1) * weights @ x), 1e-7)


def test_the_message():
    x, y, h = lesson.MESSAGE
    assert round(expit(lesson.WEIGHTS @ x), 3) == h
    assert lesson.answer("error") == -0.9
    assert lesson.answer("moves") == lesson.words(slope(x, y, h)) == ["falls", "stays", "falls", "rises", "falls"]
    after = lesson.WEIGHTS + 0.1 * slope(x, y, h)
    assert np.allclose(lesson.answer("score_change"), [-1.2825, after @ x - lesson.WEIGHTS @ x])


def test_changes_and_directions_agree_with_finite_differences():
    for x, y, h, alpha in lesson.cases("changes"):
        assert np.allclose(lesson.changes(x, y, h, alpha), alpha * slope(x, y, h), atol=1e-5)
        assert np.array_equal(lesson.directions(x, y, h), np.sign(slope(x, y, h)))


def test_the_step_raises_the_score_of_the_other_message():
    assert slope(*lesson.MESSAGE) @ [1, 0, 0, 3, 0] > 0
    assert lesson.other_message() == "c"


def test_in_the_tug_of_war_one_example_outweighs_two():
    a, b, c = (slope(np.array([1, x]), y, h)[1] for x, y, h in [(3, 1, 0.9), (-2, 0, 0.1), (1, 0, 0.8)])
    assert min(a, b) > 0 > a + b + c


def test_own_numbers_are_varied_and_have_a_rise_a_fall_and_a_weight_that_stays():
    cases = [lesson.own("my_changes", student) for student in range(500)]
    assert len(set(map(repr, cases))) > 300
    for x, y, h, alpha in cases:
        answer = lesson.my_changes(x, y, h, alpha)
        assert set(np.sign(answer)) == {-1, 0, 1}
        assert np.allclose(answer, alpha * slope(x, y, h), atol=1e-5)
        assert not any(np.allclose(mistake(x, y, h, alpha), answer) for mistake in lesson.my_changes.mistakes)


def test_own_numbers_never_change():
    x, y, h, alpha = lesson.own("my_changes", " S001")
    assert (x.tolist(), y, h, alpha) == ([1, -2, 0, 4], 1, 0.8, 0.1)


lost = partial(points_lost, "gradient_sign")


def test_a_slip_in_the_error_costs_once():
    assert lost(error=0.9, moves=["rises", "stays", "rises", "falls", "rises"], score_change=1.28) == {"error": 1}
    assert lost(error=-0.8, score_change=-1.14) == {"error": 1}
    assert lost(score_change=-1.14) == {"score_change": 2}


def test_the_harmful_size_is_where_a_search_first_finds_harm():
    def least_change(a):
        return minimize_scalar(
            lambda b: (slope(np.array([1, a]), 1, 0.8) + slope(np.array([1, b]), 1, 0.3)) @ [1, b]
        ).fun

    threshold = lesson.answer("harmful_size")
    assert threshold.round(2) == 7.94
    assert all(
        least_change(sign * (threshold + 0.005)) < 0 < least_change(sign * (threshold - 0.005)) for sign in (1, -1)
    )


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("changes", lambda x, y, h, alpha: alpha * (y - np.clip(h, 1e-4, 1 - 1e-4)) * x),
        ("changes", lambda x, y, h, alpha: alpha * (y - h) * x * (abs(y - h) > 1e-4)),
        ("directions", lambda x, y, h: np.sign((y - h) * x) * (abs(x) > 1e-15)),
        ("directions", lambda x, y, h: np.sign((y - h) * x) * (abs(y - h) > 1e-15)),
    ],
)
def test_guards_and_tolerances_lose_marks(name, answer):
    assert never_passes("gradient_sign", name, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("gradient_sign") == set()
