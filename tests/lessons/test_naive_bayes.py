import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, keys, never_passes
from references import reference
from scipy.special import expit
from scipy.stats import bernoulli, dirichlet
from sklearn.naive_bayes import BernoulliNB

lesson = reference("naive_bayes")


def test_smoothing_is_the_mean_of_a_dirichlet():
    for counts, alpha in lesson.cases("smoothed"):
        assert np.allclose(lesson.smoothed(counts, alpha), dirichlet.mean(counts + alpha))


def test_the_filter_agrees_with_scikit_learn():
    for X, y, alpha in lesson.cases("fit"):
        nb, (phi, p0, p1) = BernoulliNB(alpha=alpha).fit(X, y), lesson.fit(X, y, alpha)
        joint, theta = nb.predict_joint_log_proba(X), lesson.linear_form(phi, p0, p1)
        assert np.isclose(np.log(phi), nb.class_log_prior_[1])
        assert np.allclose(np.log([p0, p1]), nb.feature_log_prob_)
        assert np.allclose(lesson.log_joint(X, phi, p1), joint[:, 1])
        assert np.allclose(lesson.posterior(X, phi, p0, p1), nb.predict_proba(X)[:, 1])
        assert np.allclose(theta[0] + X @ theta[1:], joint[:, 1] - joint[:, 0])


def test_long_messages_underflow_and_agree_with_scipy():
    X, phi, p0, p1 = lesson.cases("posterior")[-1]
    zero, one = (np.log(prior) + bernoulli.logpmf(X, p).sum(axis=1) for prior, p in [(1 - phi, p0), (phi, p1)])
    assert np.exp(zero[-1]) == np.exp(one[-1]) == 0
    assert np.allclose(lesson.posterior(X, phi, p0, p1), expit(one - zero))


def test_the_five_messages():
    nb = BernoulliNB(alpha=1).fit(*lesson.FIVE)
    assert np.allclose(lesson.answer("word_probs"), np.exp(nb.feature_log_prob_).ravel())
    assert np.isclose(lesson.answer("spam_chance"), nb.predict_proba([[1, 0, 0]])[0, 1])


def test_the_copies():
    y, word = np.repeat([0, 1], [40, 10]), np.repeat([1, 0, 1, 0], [12, 28, 6, 4])
    nb = BernoulliNB(alpha=1e-9).fit(np.tile(word[:, None], 5), y)
    assert np.allclose(lesson.answer("copies"), [y[word == 1].mean(), nb.predict_proba([[1] * 5])[0, 1]])


def test_the_worked_example():
    fractions = np.array([[2, 10, 4], [7, 1, 0]]) / [[20], [10]]
    products = bernoulli.pmf([1, 0, 0], fractions).prod(axis=1) * [2 / 3, 1 / 3]
    assert products.round(4).tolist() == [0.0267, 0.21]
    assert round(products[1] / products.sum(), 3) == 0.887


@pytest.mark.parametrize("part", [slice(1), slice(-1, None), slice(1, None), slice(-1)])
def test_a_loop_over_some_of_the_items_loses_marks(part):
    def some_messages(X, y, alpha):
        return y.mean(), *((w[part] @ X[part] + alpha) / (w.sum() + 2 * alpha) for w in (1 - y, y))

    def some_in_the_intercept(phi, p0, p1):
        return np.r_[lesson.linear_form(phi, p0[part], p1[part])[0], lesson.linear_form(phi, p0, p1)[1:]]

    answers = {
        "smoothed": lambda counts, alpha: (counts + alpha) / (counts[part].sum() + len(counts) * alpha),
        "fit": some_messages,
        "log_joint": lambda X, prior, p: lesson.log_joint(X[:, part], prior, p[part]),
        "posterior": lambda X, phi, p0, p1: lesson.posterior(X[:, part], phi, p0[part], p1[part]),
        "linear_form": some_in_the_intercept,
    }
    for question, answer in answers.items():
        assert not any(key.passes(key.run(answer)) for key in keys("naive_bayes", question)), question


WRONG = {
    "smoothed: added": lambda counts, alpha: (counts + alpha) / (np.sum(counts + alpha) + 1e-6),
    "fit: clipped": lambda *case: [np.clip(part, 1e-4, 1 - 1e-4) for part in lesson.fit(*case)],
    "log_joint: floor": lambda X, prior, p: lesson.log_joint(X, prior, np.maximum(p, 1e-15)),
    "log_joint: cap": lambda X, prior, p: lesson.log_joint(X, prior, np.minimum(p, 1 - 1e-12)),
    "log_joint: floor under the prior": lambda X, prior, p: lesson.log_joint(X, max(prior, 1e-12), p),
    "posterior: floor": lambda X, phi, *p: lesson.posterior(X, phi, *np.maximum(p, 1e-6)),
    "posterior: cap": lambda X, phi, *p: lesson.posterior(X, phi, *np.minimum(p, 1 - 1e-6)),
    "linear_form: added": lambda phi, *p: lesson.linear_form(phi, *np.add(p, 1e-6)),
}


@pytest.mark.parametrize("slip", WRONG)
def test_guards_that_change_the_value_lose_marks(slip):
    assert never_passes("naive_bayes", slip.partition(":")[0], WRONG[slip])


RIGHT = {
    "smoothed: added": lambda counts, alpha: (counts + alpha) / (np.sum(counts + alpha) + 1e-8),
    "posterior: added": lambda X, phi, *p: lesson.posterior(X, phi, *np.add(p, 1e-8)),
    "linear_form: added": lambda phi, *p: lesson.linear_form(phi, *np.add(p, 1e-8)),
}


@pytest.mark.parametrize("method", RIGHT)
def test_customary_guards_keep_their_marks(method):
    assert always_passes("naive_bayes", method.partition(":")[0], RIGHT[method])


def test_small_edits_lose_marks():
    assert surviving_edits("naive_bayes") == set()
