from itertools import combinations

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import lucky, never_passes
from references import reference
from scipy import stats
from sklearn.metrics import mean_squared_error

lesson = reference("bias_variance")


def test_the_simple_and_the_complex_model():
    assert np.allclose(lesson.answer("simple_model"), [2, 1, 0.08, 1.08])
    assert np.allclose(lesson.answer("complex_model"), [3, 0, 0.53, 0.53])
    assert round(lesson.variance_n_minus_one(lesson.SIMPLE[0]), 3) == 0.107


def test_bias_and_variance_agree_with_scipy_and_scikit_learn():
    for predictions, truth, _ in lesson.cases("expected_error"):
        spread = stats.moment(predictions, 2)
        total = mean_squared_error(np.broadcast_to(truth, predictions.shape), predictions, multioutput="raw_values")
        assert np.allclose(lesson.variance(predictions), spread)
        assert np.allclose(lesson.bias_squared(predictions, truth), total - spread)


def error_by_integration(predictions, truth, sigma):
    return stats.norm(truth, sigma).expect(lambda y: np.mean((predictions - y) ** 2))


def test_expected_error_is_the_integral_over_fresh_labels():
    predictions, truth, sigma = lesson.cases("expected_error")[0]
    integrals = [error_by_integration(h, f, sigma) for h, f in zip(predictions.T, truth, strict=True)]
    assert np.allclose(lesson.expected_error(predictions, truth, sigma), integrals)
    own = lesson.own("my_parts", "s001")
    assert np.isclose(lesson.my_parts(*own)[2], error_by_integration(*own))


def test_own_numbers_have_a_whole_mean_and_change_when_squared():
    variants = set()
    for student in range(500):
        h, f, sigma = lesson.own("my_parts", student)
        bias_squared, variance, error = lesson.my_parts(h, f, sigma)
        assert h.sum() % 4 == 0 and bias_squared >= 4 and variance > 3 and sigma not in (0, 1)
        assert np.isclose(variance, stats.moment(h, 2)) and error == round(error, 2)
        variants.add((*h, f, sigma))
    assert len(variants) > 400


def test_own_numbers_never_change():
    h, f, sigma = lesson.own("my_parts", " S001")
    assert (h.tolist(), f, sigma) == ([15, 10, 11, 12], 18, 1.5)


def test_the_committee_error_is_the_mean_over_every_committee():
    for predictions, truth, sigma, r in lesson.cases("committee_error"):
        means = np.array([np.mean(members, axis=0) for members in combinations(predictions, r)])
        misses = mean_squared_error(np.broadcast_to(truth, means.shape), means, multioutput="raw_values")
        assert np.allclose(lesson.committee_error(predictions, truth, sigma, r), misses + sigma**2)


def test_a_committee_error_that_overlooks_models_fails():
    def answer_for(some):
        def answer(predictions, truth, sigma, r):
            k = len(predictions)
            return lesson.with_share(some(predictions), truth, sigma, (k - r) / (r * (k - 1)))

        return answer

    assert lucky("bias_variance", "committee_error", answer_for) == {}


@pytest.mark.parametrize("question", ["bias_squared", "variance", "expected_error", "committee_error"])
def test_dropping_repeated_fits_or_capping_loses_marks(question):
    right = getattr(lesson, question)
    for answer in (
        lambda predictions, *rest: right(np.unique(predictions, axis=0), *rest),
        lambda predictions, *rest: right(predictions.clip(-500, 500), *rest),
        lambda *case: np.minimum(right(*case), 1e4),
    ):
        assert never_passes("bias_variance", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("bias_variance") == set()
