import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, never_passes
from references import reference
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

lesson = reference("ridge")


def test_fits_agree_with_scikit_learn():
    for X, y, lam in [*lesson.cases("ridge_fit"), lesson.THREE]:
        model = Ridge(alpha=lam).fit(X[:, 1:], y)
        assert np.allclose(lesson.ridge_fit(X, y, lam), [model.intercept_, *model.coef_])
    assert np.allclose(lesson.answer("line"), [1.75, 1.25])


def test_the_worked_example():
    X, y = np.array([[1.0, -1], [1, 0], [1, 1]]), np.array([1.0, 1, 4])
    for lam, slope, lowest in [(0, 1.5, 0.75), (1, 1, 1.5), (4, 0.5, 2.25)]:
        assert np.allclose(lesson.ridge_fit(X, y, lam), [2, slope])
        cost = (np.sum((X @ [2, slope] - y) ** 2) + lam * slope**2) / 2
        assert cost == lowest == 3 - 3 * slope + (1 + lam / 2) * slope**2


def test_repeated_rows_halve_the_penalty():
    X, y, _ = lesson.THREE
    assert np.allclose(lesson.ridge_fit(np.vstack([X, X]), np.tile(y, 2), 6), lesson.ridge_fit(X, y, 3))


def test_the_prior_penalty_gives_the_highest_posterior():
    X, y, _ = lesson.cases("ridge_fit")[1]
    best = minimize(lambda t: -norm.logpdf(y, X @ t, 1.5).sum() - norm.logpdf(t[1:], 0, 0.6).sum(), np.zeros(4))
    assert np.allclose(lesson.ridge_fit(X, y, lesson.prior_penalty(1.5, 0.6)), best.x, atol=1e-4)


def test_the_svm_has_the_same_minimiser():
    x, y = np.array([-1, -0.2, 0.2, 1]), np.array([-1, 1, -1, 1])
    for C, lam in zip([4, 0.05], lesson.answer("svm_penalties"), strict=True):
        best = minimize_scalar(lambda t, lam=lam: np.maximum(0, 1 - y * x * t).sum() + lam * t**2 / 2)
        assert np.isclose(SVC(kernel="linear", C=C).fit(x[:, None], y).coef_[0, 0], best.x, atol=1e-3)


def test_bias_and_variance_agree_with_scikit_learn():
    for w, sigma, s, lam in lesson.cases("slope_error"):
        x = np.array([-3, 1, 2]) * np.sqrt(s / 14)
        # The slope is linear in the targets, so fits to unit vectors give its moments exactly.
        shares = Ridge(alpha=lam).fit(x[:, None], np.eye(3)).coef_.ravel()
        expected = [(shares @ (3 + w * x) - w) ** 2, sigma**2 * shares @ shares]
        assert np.allclose(lesson.slope_error(w, sigma, s, lam), expected)


def test_the_models_tie_at_the_turning_points():
    n, sigma = lesson.answer("turning_points")
    assert lesson.slope_error(0.5, 2, n, 0).sum() == lesson.slope_error(0.5, sigma, 100, 0).sum() == 0.5**2


def test_the_best_penalty_agrees_with_scipy():
    for case in lesson.cases("best_penalty"):
        best = minimize_scalar(lambda lam, case=case: lesson.slope_error(*case, lam).sum(), bounds=(0, 1e7))
        assert np.isclose(lesson.best_penalty(*case), best.x, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("part", [slice(1), slice(-1, None), slice(1, None), slice(-1)])
def test_overlooked_rows_or_weights_lose_marks(part):
    def some_rows(X, y, lam):
        return lesson.ridge_fit(X[part], y[part], lam) if len(y) > 1 else lesson.ridge_fit(X, y, lam)

    def some_weights(X, y, lam):
        prices = np.zeros(X.shape[1])
        prices[1:][part] = lam
        return lesson.solved(X, y, np.diag(prices))

    for answer in (some_rows, some_weights):
        assert never_passes("ridge", "ridge_fit", answer)


def on_distinct_rows(X, y, lam):
    rows = np.unique(np.column_stack([X, y]), axis=0)
    return lesson.ridge_fit(rows[:, :-1], rows[:, -1], lam)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("ridge_fit", on_distinct_rows),
        ("ridge_fit", lambda X, y, lam: lesson.ridge_fit(X, y, lam + 1e-6)),
        ("ridge_fit", lambda X, y, lam: lesson.ridge_fit(X, y, min(lam, 1e4))),
        ("prior_penalty", lambda sigma, tau: sigma**2 / (tau**2 + 1e-6)),
        ("prior_penalty", lambda sigma, tau: min(sigma**2 / tau**2, 1e6)),
        ("prior_penalty", lambda sigma, tau: max(sigma**2 / tau**2, 1e-3)),
        ("slope_error", lambda w, sigma, s, lam: lesson.slope_error(w, sigma, s, lam + 1e-6)),
        ("slope_error", lambda w, sigma, s, lam: lesson.slope_error(w, sigma, s, min(lam, 1000))),
        ("best_penalty", lambda w, sigma, s: sigma**2 / (w**2 + 1e-6)),
        ("best_penalty", lambda w, sigma, s: min(sigma**2 / w**2, 1e5)),
    ],
)
def test_coarse_guards_caps_and_dropped_repeats_lose_marks(question, answer):
    assert never_passes("ridge", question, answer)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("ridge_fit", lambda X, y, lam: lesson.solved(X, y, lam * lesson.weight_mask(X) + 1e-8 * np.eye(X.shape[1]))),
        ("prior_penalty", lambda sigma, tau: sigma**2 / (tau**2 + 1e-8)),
        ("slope_error", lambda w, sigma, s, lam: lesson.slope_error(w, sigma, s, lam + 1e-8)),
        ("slope_error", lambda w, sigma, s, lam: np.array([(lam * w) ** 2, s * sigma**2]) / ((s + lam) ** 2 + 1e-8)),
        ("best_penalty", lambda w, sigma, s: sigma**2 / (w**2 + 1e-8)),
    ],
)
def test_customary_guards_keep_their_marks(question, answer):
    assert always_passes("ridge", question, answer)


def test_small_edits_lose_marks():
    assert surviving_edits("ridge") == set()
