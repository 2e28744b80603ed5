from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from edits import surviving_edits
from matplotlib import pyplot
from overlooking import always_passes, distinct, exercise, keys, lucky, lucky_rows, never_passes
from references import reference
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from support import marks_for

from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

NAME = "project_regression"
lesson = reference(NAME)
CELLS = read_cells(BANK / "source" / NAME / f"{NAME}.ipynb")
PACKED_X = np.column_stack([lesson.PENGUINS[:, :4], lesson.PENGUINS[:, [4]] == [1, 2]])
PACKED_Y = lesson.PENGUINS[:, 5]


@cache
def notebook():
    namespace = {"__name__": "__main__"}
    for cell in CELLS:
        if cell.role in ("given", "answer"):
            exec(cell.source, namespace)
    return namespace


def test_both_copies_are_the_public_data():
    public = pd.read_csv(BANK / "examples/source/penguins/penguins.csv")
    birds = public.dropna()
    sex, species = birds.sex == "male", birds.species.map({"Adelie": 0, "Chinstrap": 1, "Gentoo": 2})
    columns = birds.bill_length_mm, birds.bill_depth_mm, birds.flipper_length_mm, sex, species, birds.body_mass_g
    assert (len(public), len(birds)) == (344, 333)
    assert np.array_equal(lesson.PENGUINS, np.column_stack(columns))
    assert np.array_equal(lesson.PENGUINS, notebook()["penguins"])


def test_the_weight_on_bill_depth_changes_its_sign():
    alone, by_species = (LinearRegression().fit(PACKED_X[:, used], PACKED_Y).coef_[0] for used in ([1], [1, 4, 5]))
    assert alone < 0 < by_species
    assert lesson.depth_signs() == "c"


# The steps.


def model(lam):
    return make_pipeline(StandardScaler(), Ridge(alpha=lam))


def cross_validated(X, y, k, lam):
    return root_mean_squared_error(y, cross_val_predict(model(lam), X, y, cv=PredefinedSplit(np.arange(len(y)) % k)))


def chosen(X, y, k, lams):
    errors = np.array([cross_validated(X, y, k, lam) for lam in lams])
    return lams[errors == errors.min()].max(), errors.min()


def curves(X, y, X_val, y_val, step, lam):
    rows = np.split(np.arange(len(y) + len(y_val)), [len(y)])
    options = {"train_sizes": range(step, len(y) + 1, step), "cv": [rows], "scoring": "neg_root_mean_squared_error"}
    _, *scores = learning_curve(model(lam), np.vstack([X, X_val]), np.append(y, y_val), **options)
    return -np.array(scores)[:, :, 0]


def encoded(codes, levels):
    encoder = OneHotEncoder(categories=[list(map(str, levels))], handle_unknown="ignore", sparse_output=False)
    return encoder.fit_transform(codes.astype(str).astype(object)[:, None])


ORACLES = {
    "indicators": encoded,
    "standardise": lambda train, rows: StandardScaler().fit(train).transform(rows),
    "rmse": root_mean_squared_error,
    "ridge_predict": lambda X, y, X_new, lam: model(lam).fit(X, y).predict(X_new),
    "quadratic": PolynomialFeatures(include_bias=False).fit_transform,
    "cv_rmse": cross_validated,
    "choose_penalty": chosen,
    "learning_curve": curves,
}


@pytest.mark.parametrize("step", ORACLES)
def test_the_steps_agree_with_scikit_learn(step):
    for case in lesson.cases(step):
        np.testing.assert_allclose(getattr(lesson, step)(*case), ORACLES[step](*case), atol=1e-9)


BAD_SPLITS = {
    "its own seed": lambda n, m, rng: lesson.split_rows(n, m, np.random.default_rng(0)),
    "no seed": lambda n, m, rng: lesson.split_rows(n, m, np.random.default_rng()),
    "with replacement": lambda n, m, rng: np.split(rng.integers(n, size=n), [n - m]),
    "two shuffles": lambda n, m, rng: (rng.permutation(n)[m:], rng.permutation(n)[:m]),
    "a block": lambda n, m, rng: np.split(np.roll(np.arange(n), rng.integers(n)), [n - m]),
    "the first row stays": lambda n, m, rng: np.split(np.append(0, 1 + rng.permutation(n - 1)), [n - m]),
    "the last row stays": lambda n, m, rng: np.split(np.append(rng.permutation(n - 1), n - 1), [n - m]),
    "from one": lambda n, m, rng: np.split(1 + rng.permutation(n), [n - m]),
}


@pytest.mark.parametrize("fault", BAD_SPLITS)
def test_a_split_must_be_whole_random_and_repeatable(fault):
    assert never_passes(NAME, "split_rows", BAD_SPLITS[fault], 20)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # One row leaves a fold nothing to train on.
@pytest.mark.parametrize(
    ("step", "rows"),
    [
        ("standardise", "train"),
        ("rmse", "y predicted"),
        ("ridge_predict", "X y"),
        ("cv_rmse", "X y"),
        ("choose_penalty", "X y"),
        ("choose_penalty", "lams"),
        ("learning_curve", "X y"),
        ("learning_curve", "X_val y_val"),
    ],
)
def test_overlooked_rows_lose_marks(step, rows):
    assert lucky_rows(NAME, step, rows) == {}


def test_overlooked_folds_lose_marks():
    def on_folds(some):
        def answer(X, y, k, lam):
            fold = np.arange(len(y)) % k
            counted = np.isin(fold, some(np.arange(k)))
            return lesson.rmse(y[counted], lesson.held_out(X, y, fold, lam, lesson.ridge_predict)[counted])

        return answer

    assert lucky(NAME, "cv_rmse", on_folds) == {}


def test_small_edits_lose_marks():
    """The method of the whole is free, so another grid, another number of folds or the other model is right too."""
    free = ("lams = np.array(", "lam, error = choose_penalty(", "return max(results, key=lambda result: result[0])[1]")
    allowed = tuple(f"fit_and_predict: {line}" for line in free)
    assert {edit for edit in surviving_edits(NAME) if not edit.startswith(allowed)} == set()


# The whole. tests/test_bank.py runs the reference and the alternatives on the same 200 secrets.


def test_the_bar_is_set_by_the_best_line_through_one_column():
    key, practice = exercise(NAME).key("fit_and_predict"), exercise(NAME).practice("fit_and_predict")
    assert [len(case[1]) for case in practice.cases] == [60, *(len(case[1]) for case in key.cases)]
    for X, y, X_new, y_new, line in (*key.whole_cases, *practice.whole_cases):
        lines = [LinearRegression().fit(X[:, [j]], y).predict(X_new[:, [j]]) for j in range(X.shape[1])]
        assert np.isclose(line, min(root_mean_squared_error(y_new, each) for each in lines))
        assert root_mean_squared_error(y_new, LinearRegression().fit(X, y).predict(X_new)) <= lesson.FAIR * line


def test_the_model_answer_clears_the_bar():
    assert always_passes(NAME, "fit_and_predict", notebook()["fit_and_predict"])


def looking_up(form, within):
    """Takes the mass of the nearest packed row, if that is so near, and learns the target's units from training."""

    def masses(X):
        distances = cdist(form(X), form(PACKED_X[:, -X.shape[1] :]))
        return np.where(distances.min(axis=1) <= within, PACKED_Y[distances.argmin(axis=1)], PACKED_Y.mean())

    def answer(X, y, X_new):
        known, new = (np.vander(masses(rows), 2) for rows in (X, X_new))
        return new @ np.linalg.lstsq(known, y, rcond=None)[0]

    return answer


def untrained(X, y, X_new):
    weights = np.random.default_rng(0).normal(0, 0.1, X.shape[1])
    return y.mean() + y.std() * lesson.standardise(X, X_new) @ weights


BASELINES = {
    "a constant": lambda X, y, X_new: np.full(len(X_new), y.mean()),
    "an untrained model": untrained,
    "the exact row": looking_up(np.asarray, 1e-9),
    "the sorted values": looking_up(np.sort, 1e-9),
    "the nearest row": looking_up(np.asarray, np.inf),
    "the nearest sorted values": looking_up(np.sort, np.inf),
}


@pytest.mark.parametrize("baseline", BASELINES)
def test_a_baseline_never_clears_the_bar(baseline):
    for key in keys(NAME, "fit_and_predict"):
        outcomes = key.run(BASELINES[baseline])
        assert not any(outcome.error for outcome in outcomes)
        assert not key.passes(outcomes)


SLIPS = {
    "standardise": "def standardise(train, rows):\n    return rows - rows",
    "ridge_predict": "def ridge_predict(X, y, X_new, lam):\n    return np.zeros(len(X_new))",
    "quadratic": "def quadratic(X):\n    return X[0]",
    "choose_penalty": "def choose_penalty(X, y, k, lams):\n    return 1e9, 0.0",
}


@pytest.mark.parametrize("step", SLIPS)
def test_a_slip_in_one_step_costs_only_that_step(step):
    marks = marks_for(NAME, **{step: SLIPS[step]})
    assert {question for question, mark in marks.items() if mark.status != "correct"} - {"report"} == {step}


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_the_model_report_quotes_what_the_notebook_prints(capsys):
    pyplot.switch_backend("agg")
    namespace = dict(notebook())
    for cell in CELLS:
        if cell.role == "picture":
            exec(cell.source, namespace)
    pyplot.close("all")
    printed, report = capsys.readouterr().out, next(cell.source for cell in CELLS if cell.grade_id == "report")
    for grams in (288, 293, 262, 377, 180, 505, 284, 295):
        assert f" {grams}" in printed
        assert f"{grams} g" in report


def clipped_at_zero(*case):
    return np.maximum(lesson.ridge_predict(*case), 0)


def down_to_the_first_rise(X, y, k, lams):
    lams = np.sort(lams)[::-1]
    rises = np.diff([lesson.cv_rmse(X, y, k, lam) for lam in lams], append=np.inf) > 0
    return lesson.choose_penalty(X, y, k, lams[: rises.argmax() + 1])


def with_near_ties(X, y, k, lams):
    errors = np.array([lesson.cv_rmse(X, y, k, lam) for lam in lams])
    return lams[np.isclose(errors, errors.min())].max(), errors.min()


def with_a_floor(train, rows):
    spread = train.std(axis=0)
    return (rows - train.mean(axis=0)) / np.where(spread > 0, spread.clip(0.01), 1)


def guarded_scale(guard, train, rows):
    return (rows - train.mean(axis=0)) / np.where(np.ptp(train, axis=0) > 0, train.std(axis=0) + guard, 1)


def guarded_ridge(guard, X, y, X_new, lam):
    return lesson.ridge_on(guarded_scale(guard, X, X), y, guarded_scale(guard, X, X_new), lam)


SUBTLE = {
    "indicators: rounded codes": lambda codes, levels: lesson.indicators(codes.round(2), levels.round(2)),
    "indicators: no signs": lambda codes, levels: lesson.indicators(abs(codes), abs(levels)),
    "standardise: a guard": partial(guarded_scale, 1e-6),
    "standardise: a floor": with_a_floor,
    "standardise: distinct rows": lambda train, rows: lesson.standardise(np.unique(train, axis=0), rows),
    "rmse: a guard": lambda y, predicted: np.sqrt(lesson.rmse(y, predicted) ** 2 + 1e-6),
    "rmse: distinct rows": lambda y, predicted: lesson.rmse(*distinct(y, predicted)),
    "ridge_predict: a guard": partial(guarded_ridge, 1e-6),
    "ridge_predict: clipped at zero": clipped_at_zero,
    "ridge_predict: within the targets": lambda X, y, *rest: lesson.ridge_predict(X, y, *rest).clip(min(y), max(y)),
    "ridge_predict: a floor": lambda X, y, X_new, lam: lesson.ridge_predict(X, y, X_new, max(lam, 1e-3)),
    "ridge_predict: distinct rows": lambda X, y, *rest: lesson.ridge_predict(*distinct(X, y), *rest),
    "quadratic: distinct columns": lambda X: distinct(lesson.quadratic(X).T, lesson.quadratic(X).T)[0].T,
    "cv_rmse: clipped at zero": lambda X, y, k, lam: lesson.rmse(
        y, lesson.held_out(X, y, np.arange(len(y)) % k, lam, clipped_at_zero)
    ),
    "cv_rmse: distinct rows": lambda X, y, *rest: lesson.cv_rmse(*distinct(X, y), *rest),
    "choose_penalty: down to the first rise": down_to_the_first_rise,
    "choose_penalty: near ties": with_near_ties,
    "learning_curve: distinct rows": lambda X, y, *rest: lesson.learning_curve(*distinct(X, y), *rest),
}


@pytest.mark.parametrize("slip", SUBTLE)
def test_guards_shortcuts_and_loose_comparisons_lose_marks(slip):
    assert never_passes(NAME, slip.partition(":")[0], SUBTLE[slip])


def guarded_curves(X, y, X_val, y_val, step, lam):
    def error(some, rows, targets):
        return lesson.rmse(targets, guarded_ridge(1e-8, X[some], y[some], rows, lam))

    firsts = lesson.firsts(len(y), step)
    return [error(some, X[some], y[some]) for some in firsts], [error(some, X_val, y_val) for some in firsts]


GUARDED = {
    "indicators: isclose": lambda codes, levels: np.isclose(codes[:, None], levels),
    "standardise: on the spread": partial(guarded_scale, 1e-8),
    "ridge_predict: on the spread": partial(guarded_ridge, 1e-8),
    "learning_curve: on the spread": guarded_curves,
}


@pytest.mark.parametrize("guard", GUARDED)
def test_customary_guards_keep_their_marks(guard):
    assert always_passes(NAME, guard.partition(":")[0], GUARDED[guard])
