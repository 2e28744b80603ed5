from functools import cache, partial

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, keys, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_curve, zero_one_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import marks_for, simulator

NAME = "project_svm"
lesson = reference(NAME)


def dual(K, y, lam):
    return lam.sum() - (lam * y) @ K @ (lam * y) / 2


def svm(C, gamma):
    return make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma, tol=1e-8))


@cache
def notebook():
    """The notebook's names, after its data cell."""
    namespace = {}
    for cell in simulator(NAME).lesson.cells:
        if cell.role == "given":
            exec(cell.source, namespace)
    return namespace


def test_both_copies_of_the_data_are_the_public_data():
    X, benign = load_breast_cancer(return_X_y=True)
    assert np.array_equal(lesson.DATA, np.column_stack([X, 1 - 2 * benign]))
    assert np.array_equal(lesson.DATA, np.column_stack([notebook()["data_X"], notebook()["data_y"]]))


def test_the_share_of_the_areas_agrees_with_scipy():
    areas, whole = (pdist(X, "sqeuclidean").sum() for X in (lesson.DATA[:, [3, 23]], lesson.DATA[:, :-1]))
    assert np.isclose(lesson.answer("area_share"), areas / whole)


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_scikit_learns_folds_pass():
    def folds(y, k):
        fold = np.zeros(len(y))
        for number, (_, held) in enumerate(StratifiedKFold(k, shuffle=True, random_state=0).split(y, y)):
            fold[held] = number
        return fold

    for y, k in lesson.cases("stratified_folds"):
        if max(np.sum(y > 0), np.sum(y < 0)) >= k:
            assert all(holds(folds(y, k), y, k) for holds in lesson.stratified_folds.requirements)


def test_the_scale_and_the_kernel_agree_with_scikit_learn():
    assert always_passes(NAME, "standardise", lambda train, rows: StandardScaler().fit(train).transform(rows), 10)
    assert always_passes(NAME, "rbf_matrix", rbf_kernel, 10)


def libsvm(K, y, C):
    fitted, lam = SVC(kernel="precomputed", C=C).fit(K, y), np.zeros(len(y))
    lam[fitted.support_] = abs(fitted.dual_coef_[0])
    return lam


def test_the_optimum_is_scikit_learns():
    for K, y, C, optimum in keys(NAME, "solve_dual")[0].whole_cases:
        assert np.isclose(dual(K, y, libsvm(K, y, C)), optimum, rtol=1e-5)


def test_other_solvers_pass_and_a_rough_one_does_not():
    assert always_passes(NAME, "solve_dual", libsvm, 10)
    smo = reference("smo").smo
    assert always_passes(NAME, "solve_dual", lambda K, y, C: smo(K, y, C)[0], 10)
    assert never_passes(NAME, "solve_dual", partial(lesson.worst_pairs, tol=0.1), 20)


def test_scipys_intercept_passes():
    def least_slack(votes, y, lam, C):
        return minimize_scalar(lambda t: np.maximum(0, 1 - y * (votes + t)).sum(), bounds=(-20, 20)).x

    assert always_passes(NAME, "intercept", least_slack, 10)


def test_the_decision_values_agree_with_scikit_learn():
    for X, y, X_new, C, gamma in lesson.cases("svm_values"):
        theirs = svm(C, gamma).fit(X, y).decision_function(X_new)
        assert np.allclose(lesson.svm_values(X, y, X_new, C, gamma), theirs, atol=0.01)
    for X, y, fold, C, gamma in lesson.cases("held_out_values"):
        theirs = cross_val_predict(svm(C, gamma), X, y, cv=PredefinedSplit(fold), method="decision_function")
        assert np.allclose(lesson.held_out_values(X, y, fold, C, gamma), theirs, atol=0.01)


def test_a_solver_at_the_edge_of_its_tolerance_keeps_the_later_marks():
    rng = np.random.default_rng(0)

    def barely(X, y, X_new, C, gamma):
        Z = lesson.standardise(X, X)
        K = lesson.rbf_matrix(Z, Z, gamma)
        best, other = lesson.worst_pairs(K, y, C, 1e-7), lesson.worst_pairs(np.diag(rng.uniform(0, 9, len(y))), y, C)
        assert dual(K, y, best) <= 10
        mixtures = (best + share * (other - best) for share in 0.8 ** np.arange(60))
        lam = next(each for each in mixtures if dual(K, y, each) >= 0.9999 * dual(K, y, best))
        theta0 = lesson.every_kink(K @ (lam * y), y, lam, C)
        return lesson.rbf_matrix(lesson.standardise(X, X_new), Z, gamma) @ (lam * y) + theta0

    assert always_passes(NAME, "svm_values", barely, 50)


def test_the_errors_and_the_threshold_agree_with_scikit_learn():
    for values, y, Cs, gammas in lesson.cases("tune"):
        errors, C, gamma = lesson.tune(values, y, Cs, gammas)
        rows = [
            (zero_one_loss(y, np.where(values[a, b] < 0, -1, 1), normalize=False), Cs[a], gammas[b])
            for a, b in np.ndindex(errors.shape)
        ]
        assert [row[0] for row in rows] == errors.ravel().tolist()
        assert min(rows)[1:] == (C, gamma)
    for values, y, misses in lesson.cases("safe_threshold"):
        _, caught, thresholds = roc_curve(y, values, drop_intermediate=False)
        assert lesson.safe_threshold(values, y, misses) == thresholds[(1 - caught) * sum(y > 0) < misses + 0.5].max()


def test_the_model_report_has_scikit_learns_numbers():
    X, y = (each[np.random.default_rng(0).permutation(569)] for each in (lesson.DATA[:, :-1], lesson.DIAGNOSES))
    fold = lesson.stratified_folds(y, 5)
    train, cv = fold > 0, PredefinedSplit(fold[fold > 0])
    held = {
        setting: cross_val_predict(svm(*setting), X[train], y[train], cv=cv, method="decision_function")
        for setting in [(100, 0.001), (10, 0.01), (1, 0.01), (0.01, 0.01)]
    }
    assert [np.sum(values * y[train] < 0) for values in held.values()] == [10, 11, 12, 170]
    t = lesson.safe_threshold(held[100, 0.001], y[train], 2)
    values, malignant = svm(100, 0.001).fit(X[train], y[train]).decision_function(X[~train]), y[~train] > 0
    assert round(t, 2) == -1.09
    assert [(sum(values[malignant] < at), sum(values[~malignant] >= at)) for at in (0, t)] == [(1, 0), (0, 10)]


def looked_up(find, X_train, y_train, X_new):
    """The diagnosis of each row's packed row, under the renaming that fits the training rows best."""
    seen, found = lesson.DIAGNOSES[find(X_train)], lesson.DIAGNOSES[find(X_new)]
    codes = np.unique(y_train)
    names = {label: max(codes, key=lambda code: np.sum(y_train[seen == label] == code)) for label in (1, -1)}
    return np.array([names[label] for label in found])


PACKED = lesson.DATA[:, :-1]
PLACES = {row.tobytes(): place for place, row in enumerate(PACKED)}
BASELINES = {
    "constant": lambda X_train, y_train, X_new: np.full(len(X_new), np.median(y_train)),
    "exact row": partial(looked_up, lambda X: [PLACES.get(row.tobytes(), 0) for row in X]),
    "sorted values": partial(looked_up, lambda X: cdist(np.sort(X), np.sort(PACKED)).argmin(axis=1)),
    "nearest row": partial(looked_up, lambda X: cdist(X, PACKED).argmin(axis=1)),
    "no multipliers": lambda X_train, y_train, X_new: np.where(
        lesson.rbf_matrix(X_new, X_train, 0.03) @ np.zeros(len(y_train)) >= 0, y_train.max(), y_train.min()
    ),
    "untrained weights": lambda X_train, y_train, X_new: np.where(
        lesson.standardise(X_train, X_new) @ np.random.default_rng(0).normal(size=30) >= 0, y_train.max(), y_train.min()
    ),
}


@pytest.mark.parametrize("baseline", BASELINES)
def test_a_baseline_fails_on_every_secret(baseline):
    for key in keys(NAME, "fit_and_predict"):
        assert max(np.mean(BASELINES[baseline](*case) != y_new) for *case, y_new in key.whole_cases) > 0.3


def test_weights_that_are_drawn_afresh_fail_on_every_secret():
    rng = np.random.default_rng(0)

    def untrained(X_train, y_train, X_new):
        return np.where(lesson.standardise(X_train, X_new) @ rng.normal(size=30) >= 0, y_train.max(), y_train.min())

    assert never_passes(NAME, "fit_and_predict", untrained)


@pytest.mark.parametrize("step", ["standardise", "rbf_matrix", "solve_dual", "intercept", "svm_values", "tune"])
def test_a_wrong_step_costs_only_its_own_points(step):
    wrong = simulator(NAME).model(step, "s001").partition("\n")[0] + "\n    return 0.0"
    marks = marks_for(NAME, **{step: wrong})
    assert {question for question, mark in marks.items() if mark.status != "correct"} - {"report"} == {step}


ALL_ROWS_AT_ONCE = """
def fit_and_predict(X_train, y_train, X_new):
    n, y = len(y_train), np.where(y_train == y_train.max(), 1.0, -1.0)
    Z = standardise(X_train, np.vstack([X_train, X_new]))
    K = rbf_matrix(Z, Z[:n], 0.03)
    lam = solve_dual(K[:n], y, 1.0)
    votes = K @ (lam * y)
    return np.where(votes[n:] + intercept(votes[:n], y, lam, 1.0) >= 0, y_train.max(), y_train.min())
"""


@pytest.mark.parametrize("step", ["standardise", "rbf_matrix"])
def test_a_stand_in_takes_more_rows_than_the_model_answer_gives_it(step):
    marks = marks_for(NAME, **{step: f"def {step}(*arguments):\n    return 0.0"}, fit_and_predict=ALL_ROWS_AT_ONCE)
    assert (marks[step].score, marks["fit_and_predict"].status) == (0, "correct")


@pytest.mark.parametrize(
    ("name", "rows"),
    [("standardise", "train"), ("intercept", "votes y lam"), ("svm_values", "X y"), ("safe_threshold", "values y")],
)
def test_overlooking_rows_loses_marks(name, rows):
    assert lucky_rows(NAME, name, rows) == {}


def features_overlooked(some, A, B, gamma):
    return lesson.rbf_matrix(some(A.T).T, some(B.T).T, gamma)


def points_overlooked(some, K, y, C):
    kept, lam = some(np.arange(len(y))), np.zeros(len(y))
    lam[kept] = lesson.worst_pairs(K[np.ix_(kept, kept)], y[kept], C)
    return lam


def folds_overlooked(some, X, y, fold, C, gamma):
    return lesson.held_out_values(X, y, fold, C, gamma) * np.isin(fold, some(np.unique(fold)))


def errors_overlooked(some, values, y, Cs, gammas):
    return lesson.tune(some(values.T).T, some(y), Cs, gammas)


def prices_overlooked(some, values, y, Cs, gammas):
    return lesson.tune(values, y, Cs, gammas)[0], *lesson.tune(some(values), y, some(Cs), gammas)[1:]


def widths_overlooked(some, values, y, Cs, gammas):
    kept = some(np.arange(len(gammas)))
    return lesson.tune(values, y, Cs, gammas)[0], *lesson.tune(values[:, kept], y, Cs, gammas[kept])[1:]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("rbf_matrix", features_overlooked),
        ("solve_dual", points_overlooked),
        ("held_out_values", folds_overlooked),
        ("tune", errors_overlooked),
        ("tune", prices_overlooked),
        ("tune", widths_overlooked),
    ],
)
def test_overlooking_other_items_loses_marks(name, answer):
    assert lucky(NAME, name, lambda some: partial(answer, some)) == {}


def test_small_edits_lose_marks():
    # The last question takes any method that clears its bar, so another grid or threshold is no mistake there.
    free = ("fit_and_predict: fold, Cs, gammas =", "fit_and_predict: return np.where(svm_values(")
    step = "solve_dual: t = min((E[j] - E[i]) / max(K[i, i] + K[j, j] - {} * K[i, j], {}), up[i], down[j])"
    assert {line for line in surviving_edits(NAME) if not line.startswith(free)} == {
        # The labels are ±1.
        "intercept: kinks, positives = (np.sort(y - votes), np.sum(y > -1))",
        "intercept: kinks, positives = (np.sort(y - votes), np.sum(y >= 0))",
        "safe_threshold: return np.sort(values[y > -1])[misses]",
        "safe_threshold: return np.sort(values[y >= 0])[misses]",
        "solve_dual: lam[i] += t / y[i]",
        "solve_dual: lam[j] -= t / y[j]",
        "solve_dual: up, down = (np.where(y > -1, C - lam, lam), np.where(y > 0, lam, C - lam))",
        "solve_dual: up, down = (np.where(y >= 0, C - lam, lam), np.where(y > 0, lam, C - lam))",
        "solve_dual: up, down = (np.where(y > 0, C - lam, lam), np.where(y > -1, lam, C - lam))",
        "solve_dual: up, down = (np.where(y > 0, C - lam, lam), np.where(y >= 0, lam, C - lam))",
        "svm_values: return rbf_matrix(Z_new, Z, gamma) @ (lam * y) + intercept(K @ (lam / y), y, lam, C)",
        "svm_values: return rbf_matrix(Z_new, Z, gamma) @ (lam / y) + intercept(K @ (lam * y), y, lam, C)",
        # An end of the range of the best intercepts is as good as its middle.
        "intercept: return (kinks[positives - 0] + kinks[positives]) / 2",
        # These differ only exactly at a tolerance.
        "solve_dual: i, j = (np.where(up > 1e-09, E, np.inf).argmin(), np.where(down >= 1e-09, E, -np.inf).argmax())",
        "solve_dual: i, j = (np.where(up >= 1e-09, E, np.inf).argmin(), np.where(down > 1e-09, E, -np.inf).argmax())",
        "solve_dual: if not E[j] - E[i] >= 0.001:",
        # These still reach the optimum, by more steps or by steps of another length.
        "solve_dual: for _ in range(4999):",
        "solve_dual: for _ in range(5001):",
        "solve_dual: if not E[j] - E[i] > -0.999:",
        step.format(1, 1e-12),
        step.format(2, -0.999999999999),
        step.format(2, 1.000000000001),
    }


def on_distinct_rows(X, y, *rest):
    rows = np.unique(np.column_stack([X, y]), axis=0)
    return lesson.svm_values(rows[:, :-1], rows[:, -1], *rest)


SUBTLE = {
    "rbf_matrix: capped distances": lambda A, B, gamma: np.exp(-gamma * lesson.squared_distances(A, B).clip(0, 700)),
    "solve_dual: 200 steps": partial(lesson.worst_pairs, steps=200),
    "tune: rounded values": lambda values, *rest: lesson.tune(values.round(6), *rest),
    "safe_threshold: no signs": lambda values, *rest: lesson.safe_threshold(abs(values), *rest),
    "safe_threshold: at most zero": lambda *case: min(lesson.safe_threshold(*case), 0),
    "svm_values: within the margin": lambda *case: lesson.svm_values(*case).clip(-1, 1),
    "svm_values: distinct rows": on_distinct_rows,
    "held_out_values: within the margin": lambda *case: lesson.held_out_values(*case).clip(-1, 1),
}


@pytest.mark.parametrize("slip", SUBTLE)
def test_guards_shortcuts_and_loose_comparisons_lose_marks(slip):
    assert never_passes(NAME, slip.partition(":")[0], SUBTLE[slip])
