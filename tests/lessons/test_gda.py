import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, distinct, keys, never_passes
from references import reference
from scipy.optimize import brentq
from scipy.stats import multivariate_normal, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

lesson = reference("gda")


def fitted(X, y):
    return LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)


def test_the_estimates_and_theta_agree_with_scikit_learn():
    for X, y in lesson.cases("shared_covariance")[:3]:
        lda, (phi, mu0, mu1), Sigma = fitted(X, y), lesson.class_estimates(X, y), lesson.shared_covariance(X, y)
        assert np.isclose(phi, lda.priors_[1])
        assert np.allclose([mu0, mu1], lda.means_)
        assert np.allclose(Sigma, lda.covariance_)
        assert np.allclose(lesson.logistic_form(phi, mu0, mu1, Sigma), np.r_[lda.intercept_, lda.coef_[0]])


def test_the_five_points():
    lda = fitted(*lesson.FIVE)
    assert np.allclose(lesson.answer("estimates"), [lda.priors_[1], *lda.means_[:, 0], lda.covariance_.item()])
    assert np.allclose(lesson.answer("estimates"), [0.6, 2, 7, 5.6])


def test_the_log_odds_agree_with_scipy():
    for X, phi, mu0, mu1, Sigma in lesson.cases("log_odds"):
        ratio = multivariate_normal(mu1, Sigma).logpdf(X) - multivariate_normal(mu0, Sigma).logpdf(X)
        assert np.allclose(lesson.log_odds(X, phi, mu0, mu1, Sigma), ratio + np.log(phi / (1 - phi)))


def test_the_worked_example():
    densities = norm.pdf(1.5, [0, 2])
    products = densities * [0.75, 0.25]
    assert densities.round(4).tolist() == [0.1295, 0.3521]
    assert products.round(4).tolist() == [0.0971, 0.0880]
    assert round(products[1] / products.sum(), 3) == 0.475


def test_a_larger_prior_moves_the_boundary_towards_class_0():
    for _, *clouds in lesson.cases("logistic_form"):
        change = lesson.logistic_form(0.9, *clouds) - lesson.logistic_form(0.5, *clouds)
        assert change[0] > 0
        assert np.allclose(change[1:], 0)


@pytest.mark.parametrize("z", [6.5, 10.9, 11.1, 20, 1000])
def test_a_far_point_passes_just_when_scikit_learn_errs(z):
    lda = fitted(np.c_[[0, 1, 2, 4, 6, z]], [0, 0, 0, 1, 1, 1])
    assert lesson.still_right(z, *lesson.far_point.on) == (lda.predict([[4]])[0] == 0) == (z > 11)


def test_the_crossings_agree_with_scipy():
    roots = [brentq(lambda x: norm.logpdf(x) - norm.logpdf(x, 3, 2), *ends) for ends in [(-9, 0), (0, 9)]]
    assert np.allclose(lesson.answer("crossings"), roots)


@pytest.mark.parametrize("part", [slice(1), slice(-1, None), slice(1, None), slice(-1)])
def test_a_loop_over_some_of_the_rows_loses_marks(part):
    def means(X, y):
        return y.mean(), X[y == 0][part].sum(axis=0) / sum(y == 0), X[y == 1][part].sum(axis=0) / sum(y == 1)

    def covariance(X, y):
        return sum(np.outer(r, r) for r in lesson.residuals(X, y)[part]) / len(y)

    def odds(X, *model):
        result = np.zeros(len(X))
        result[part] = lesson.log_odds(X, *model)[part]
        return result

    for question, answer in {"class_estimates": means, "shared_covariance": covariance, "log_odds": odds}.items():
        assert not any(key.passes(key.run(answer)) for key in keys("gda", question)), question


def swapped_if_sorted(X, y):
    phi, *means = lesson.class_estimates(X, y)
    return phi, *(means[::-1] if np.all(np.diff(y) <= 0) else means)


def ridged(Sigma, ridge=1e-6):
    return Sigma + ridge * np.eye(len(Sigma))


WRONG = {
    "class_estimates: ones first": swapped_if_sorted,
    "class_estimates: distinct rows": lambda X, y: lesson.class_estimates(*distinct(X, y)),
    "shared_covariance: distinct rows": lambda X, y: lesson.shared_covariance(*distinct(X, y)),
    "log_odds: ridge": lambda *case: lesson.log_odds(*case[:-1], ridged(case[-1])),
    "log_odds: added": lambda X, phi, *clouds: lesson.log_odds(X, phi + 1e-6, *clouds),
    "logistic_form: ridge": lambda *case: lesson.logistic_form(*case[:-1], ridged(case[-1])),
    "logistic_form: added": lambda phi, *clouds: lesson.logistic_form(phi + 1e-6, *clouds),
}


@pytest.mark.parametrize("slip", WRONG)
def test_guards_and_shortcuts_lose_marks(slip):
    assert never_passes("gda", slip.partition(":")[0], WRONG[slip])


def test_a_ratio_of_densities_keeps_its_marks():
    def odds(X, phi, mu0, mu1, Sigma):
        zero, one = (multivariate_normal(mu, Sigma).pdf(X) for mu in (mu0, mu1))
        return np.log(phi * one / ((1 - phi) * zero))

    assert always_passes("gda", "log_odds", odds)


RIGHT = {
    "log_odds: ridge": lambda *case: lesson.log_odds(*case[:-1], ridged(case[-1], 1e-8)),
    "log_odds: added": lambda X, phi, *clouds: lesson.log_odds(X, phi + 1e-8, *clouds),
    "logistic_form: ridge": lambda *case: lesson.logistic_form(*case[:-1], ridged(case[-1], 1e-8)),
    "logistic_form: added": lambda phi, *clouds: lesson.logistic_form(phi + 1e-8, *clouds),
}


@pytest.mark.parametrize("method", RIGHT)
def test_customary_guards_keep_their_marks(method):
    assert always_passes("gda", method.partition(":")[0], RIGHT[method])


def test_small_edits_lose_marks():
    assert surviving_edits("gda") == set()
