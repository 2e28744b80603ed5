from functools import cache

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, exercise, keys, lucky, lucky_rows, never_passes
from references import reference
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, pairwise_distances_argmin, precision_recall_fscore_support
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import marks_for, simulator

from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

NAME = "project_classifier"
lesson = reference(NAME)


@cache
def notebook():
    namespace = {}
    for cell in read_cells(BANK / "source" / NAME / f"{NAME}.ipynb"):
        if cell.role in ("given", "answer"):
            exec(cell.source, namespace)
    return namespace


def passes(question, answer):
    key = exercise(NAME).key(question)
    return key.passes(key.run(answer))


def test_both_copies_of_the_data_are_the_public_one():
    for public, packed, private in zip(
        load_digits(return_X_y=True),
        (notebook()["pixels"], notebook()["digits"]),
        (lesson.PIXELS, lesson.DIGITS),
        strict=True,
    ):
        assert np.array_equal(public, packed) and np.array_equal(public, private)


def test_the_baseline_agrees_with_scikit_learn():
    X, y = load_digits(return_X_y=True)
    assert np.isclose(lesson.answer("baseline"), 1 - DummyClassifier().fit(X, y).score(X, y))


def test_scikit_learns_stratified_folds_pass():
    def folds(y, k, rng):
        fold, which = np.zeros(len(y)), np.unique(y, return_inverse=True)[1]
        for j, (_, held) in enumerate(StratifiedKFold(k, shuffle=True, random_state=rng.integers(999)).split(y, which)):
            fold[held] = j
        return fold

    assert passes("deal_folds", folds)


@pytest.mark.parametrize(
    "numbers",
    [
        lambda n, k, rng: np.random.default_rng().permutation(n) % k,
        lambda n, k, rng: np.random.default_rng(0).permutation(n) % k,
        lambda n, k, rng: (np.arange(n) + rng.integers(k)) % k,
        lambda n, k, rng: rng.permutation(n) % k + 1,
        lambda n, k, rng: np.minimum(rng.permutation(n) // (n // k), k - 1),
    ],
    ids=["no seed", "a fixed seed", "only the names are drawn", "from one", "the remainder in the last"],
)
def test_unsound_folds_fail(numbers):
    assert not passes("deal_folds", lambda y, k, rng: lesson.within_classes(y, lambda n: numbers(n, k, rng)))


def test_the_design_matrix_and_the_labels_agree_with_scikit_learn():
    for train, rows in lesson.cases("design"):
        scaler = StandardScaler().fit(train)
        assert np.allclose(lesson.design(train, rows), np.insert(scaler.transform(rows) * (scaler.var_ > 0), 0, 1, 1))
    for y, classes in lesson.cases("one_hot"):
        encoder = OneHotEncoder(categories=[classes.astype(str)], sparse_output=False)
        assert np.array_equal(lesson.one_hot(y, classes), encoder.fit_transform(y.astype(str)[:, None]))


def test_a_step_follows_the_gradient_of_the_stated_objective():
    def objective(entries, X, Y, penalty):
        Theta = entries.reshape(X.shape[1], -1)
        return np.sum(Y * log_softmax(X @ Theta, axis=1)) / len(X) - penalty / 2 * np.sum(Theta[1:] ** 2)

    for X, Y, penalty, rate, steps in lesson.cases("fit"):
        before, after = (lesson.fit(X, Y, penalty, rate, t).ravel() for t in (steps - 1, steps))
        assert np.allclose((after - before) / rate, approx_fprime(before, objective, 1e-7, X, Y, penalty), atol=1e-3)


def test_the_fit_and_its_predictions_agree_with_scikit_learn():
    X, Y = lesson.training_set(np.random.default_rng(0), 40, 3, 3)
    best = LogisticRegression(C=1 / (0.1 * 40), tol=1e-10).fit(X[:, 1:], Y.argmax(axis=1))
    Theta = lesson.fit(X, Y, 0.1, 0.5, 500)
    assert np.allclose(Theta, np.vstack([best.intercept_, best.coef_.T]), atol=1e-5)
    assert np.array_equal(lesson.predict(X, Theta, lesson.CODES), lesson.CODES[best.predict(X[:, 1:])])


def test_cross_validation_agrees_with_scikit_learn():
    X, y, fold = lesson.folded(np.random.default_rng(0), [24, 18, 12], 3, 3)
    classes, which = np.unique(y, return_inverse=True)
    errors = {}
    for penalty in (0.02, 0.2, 1.0):
        model = make_pipeline(StandardScaler(), LogisticRegression(C=1 / (penalty * 36), tol=1e-10))
        predicted = classes[cross_val_predict(model, X, which, cv=PredefinedSplit(fold))]
        assert np.array_equal(lesson.held_out(X, y, fold, penalty, 0.5, 500), predicted)
        errors[penalty] = np.mean(predicted != y)
    best = min(reversed(errors), key=errors.get)
    assert np.allclose(lesson.tune(X, y, fold, np.array(list(errors)), 0.5, 500), [best, errors[best]])


def test_the_reports_agree_with_scikit_learn():
    for case in lesson.cases("confusion"):
        y, predicted, classes = (each.astype(str) for each in case)
        assert np.array_equal(lesson.confusion(*case), confusion_matrix(y, predicted, labels=classes))
    for (counts,) in lesson.cases("recall_precision"):
        y, predicted = np.indices(counts.shape).reshape(2, -1)
        precision, recall, *_ = precision_recall_fscore_support(
            y, predicted, sample_weight=counts.ravel(), zero_division=0
        )
        assert np.allclose(lesson.recall_precision(counts), [recall, precision])


@pytest.mark.parametrize(
    ("question", "rows"),
    [("design", "train"), ("fit", "X Y"), ("tune", "penalties"), ("confusion", "y predicted")],
)
def test_overlooking_rows_loses_marks(question, rows):
    assert lucky_rows(NAME, question, rows) == {}


def some_classes(some, X, Theta, classes):
    return lesson.predict(X, some(Theta.T).T, some(classes))


def some_steps(some, X, Y, penalty, rate, steps):
    return lesson.fit(X, Y, penalty, rate, len(some(range(steps))))


def some_errors(some, X, y, fold, penalties, rate, steps):
    errors = [np.mean(some(lesson.held_out(X, y, fold, each, rate, steps) != y)) for each in penalties]
    return lesson.winner(penalties, errors)


def some_folds(some, X, y, fold, *settings):
    return np.where(np.isin(fold, some(np.unique(fold))), lesson.held_out(X, y, fold, *settings), 0)


def some_counts(some, counts):
    return [lesson.share(np.diag(counts), some(C).sum(axis=0)) for C in (counts.T, counts)]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("predict", some_classes),
        ("fit", some_steps),
        ("held_out", some_folds),
        ("tune", some_errors),
        ("recall_precision", some_counts),
    ],
)
def test_overlooking_other_items_loses_marks(question, answer):
    assert passes(question, lambda *case: answer(lambda items: items, *case))
    assert lucky(NAME, question, lambda some: lambda *case: answer(some, *case)) == {}


# The whole. tests/test_bank.py runs the three sound methods, and the untrained and the unscaled model, on 200 secrets.


def packed_digits(X, train):
    """The digit of each row of X, by each way to look it up in the packed data, once the units are undone."""
    exact = {row.tobytes(): digit for row, digit in zip(lesson.PIXELS, lesson.DIGITS, strict=True)}
    levels = (X / np.array([np.diff(np.unique(column)).min() for column in train.T])).clip(0, 16)
    return {
        "exact": np.array([exact.get(row.tobytes(), 0) for row in levels]),
        "sorted": lesson.DIGITS[pairwise_distances_argmin(np.sort(levels), np.sort(lesson.PIXELS))],
        "nearest": lesson.DIGITS[pairwise_distances_argmin(levels, lesson.PIXELS)],
    }


def baselines(X_train, y_train, X_new):
    """A look-up learns its renaming from the training rows."""
    classes, n = np.unique(y_train), len(y_train)
    yield "constant", np.full(len(X_new), y_train[0])
    for way, found in packed_digits(np.vstack([X_train, X_new]), X_train).items():
        votes = np.eye(10)[found[:n].astype(int)].T @ lesson.one_hot(y_train, classes)
        yield way, classes[votes.argmax(axis=1)][found[n:].astype(int)]
    guessed = np.random.default_rng(0).normal(size=(65, 10))
    yield "random weights", lesson.predict(lesson.design(X_train, X_new), guessed, classes)


def test_no_baseline_or_look_up_comes_near_the_bar():
    for key in keys(NAME, "fit_and_predict"):
        *case, y_new = key.whole_cases[-1]
        for way, predicted in baselines(*case):
            assert np.mean(predicted != y_new) > lesson.BAR + 0.1, way


def test_the_look_ups_would_work_on_rows_that_are_not_disguised():
    for found in packed_digits(lesson.PIXELS[:300], np.array([[0.0] * 64, [1] * 64])).values():
        assert np.array_equal(found, lesson.DIGITS[:300])


def test_the_check_tries_a_split_like_the_secret_one():
    shapes = [[each.shape for each in case] for case in exercise(NAME).practice("fit_and_predict").cases]
    assert shapes[1:] == [[each.shape for each in case] for case in lesson.cases("fit_and_predict")]
    assert shapes[2:] == [[(250, 64), (250,), (150, 64)]]


@pytest.mark.parametrize("wrong", ["deal_folds design one_hot fit predict tune", "held_out"])
def test_a_wrong_step_costs_only_its_own_marks(wrong):
    """The whole then needs a stand-in, on arrays of its own size."""
    answers = {name: f"def {name}(*arguments):\n    return np.zeros(2)" for name in wrong.split()}
    lost = [question for question, mark in marks_for(NAME, **answers).items() if mark.status != "correct"]
    assert [question for question in lost if question in simulator(NAME).questions] == wrong.split()


def test_small_edits_lose_marks():
    """The whole is judged by its error, so another seed, grid, rate or count that still learns is as right."""
    settings = ["2.0, 50", "1.0, 49", "1.0, 51"]
    allowed = {
        f"fit_and_predict: {line}"
        for line in [
            *(f"fold = deal_folds(y_train, {k}, np.random.default_rng({s}))" for k, s in [(2, 0), (4, 0), (3, 1)]),
            *(
                f"Theta = fit(design(X_train, X_train), one_hot(y_train, classes), penalty, {rest})"
                for rest in settings
            ),
        ]
    }
    assert {edit for edit in surviving_edits(NAME) - allowed if "fit_and_predict: penalty, _ = " not in edit} == set()


def stopping_when_flat(X, Y, penalty, rate, steps):
    flat = np.linalg.norm(lesson.fit(X, Y, penalty, 1, 1)) < 1e-6
    return lesson.fit(X, Y, penalty, rate, 1 if flat else steps)


def down_to_the_first_rise(X, y, fold, penalties, rate, steps):
    penalties = np.sort(penalties)[::-1]
    errors = lesson.errors_of(X, y, fold, penalties, rate, steps)
    tried = np.argmax(np.diff(errors, append=np.inf) > 0) + 1
    return lesson.winner(penalties[:tried], errors[:tried])


def with_close_codes(X, y, fold, penalties, *settings):
    errors = [np.mean(~np.isclose(lesson.held_out(X, y, fold, each, *settings), y)) for each in penalties]
    return lesson.winner(penalties, errors)


def with_near_ties(X, Theta, classes):
    return classes[np.isclose(X @ Theta, np.max(X @ Theta, axis=1, keepdims=True)).argmax(axis=1)]


SUBTLE = {
    "deal_folds: whole codes": lambda y, k, rng: lesson.deal_folds(np.trunc(y), k, rng),
    "design: a guard": lambda train, rows: lesson.with_ones(lesson.scaled(train, rows, train.std(axis=0) + 1e-6)),
    "design: distinct rows": lambda train, rows: lesson.design(np.unique(train, axis=0), rows),
    "one_hot: whole codes": lambda y, classes: lesson.one_hot(np.trunc(y), np.trunc(classes)),
    "one_hot: no signs": lambda y, classes: lesson.one_hot(abs(y), abs(classes)),
    "fit: clipped at 700": lambda *case: lesson.climb(*case, g=lambda Z: lesson.unshifted(Z.clip(-700, 700))),
    "fit: stops when flat": stopping_when_flat,
    "predict: near ties": with_near_ties,
    "tune: down to the first rise": down_to_the_first_rise,
    "confusion: whole codes": lambda *case: lesson.confusion(*map(np.trunc, case)),
}


@pytest.mark.parametrize("slip", SUBTLE)
def test_guards_shortcuts_and_loose_comparisons_lose_marks(slip):
    assert never_passes(NAME, slip.partition(":")[0], SUBTLE[slip])


def test_rounding_decides_no_prediction_on_the_tables_with_two_dips():
    for key in keys(NAME, "tune")[:20]:
        for X, y, fold, penalties, *settings in key.cases[-2:]:
            for train in (fold == 0, fold == 1):
                A, Y = lesson.design(X[train], X), lesson.one_hot(y[train], np.unique(y))
                scores = [A[~train] @ lesson.fit(A[train], Y, each, *settings) for each in penalties]
                assert np.ptp(scores, axis=2).min() > 1e-4


def guarded_softmax(Z):
    E = np.exp(Z - Z.max(axis=1, keepdims=True))
    return E / (E.sum(axis=1, keepdims=True) + 1e-8)


def close_to(y, classes):
    return np.isclose(y[:, None], classes).astype(float)


GUARDED = {
    "design: on the variance": lambda train, rows: lesson.with_ones(
        lesson.scaled(train, rows, np.sqrt(train.var(axis=0) + 1e-8))
    ),
    "one_hot: isclose": close_to,
    "fit: in the denominator": lambda *case: lesson.climb(*case, g=guarded_softmax),
    "predict: clipped at 30": lambda X, Theta, classes: classes[(X @ Theta).clip(-30, 30).argmax(axis=1)],
    "tune: isclose": with_close_codes,
    "confusion: isclose": lambda y, predicted, classes: close_to(y, classes).T @ close_to(predicted, classes),
}


@pytest.mark.parametrize("guard", GUARDED)
def test_customary_guards_keep_their_marks(guard):
    assert always_passes(NAME, guard.partition(":")[0], GUARDED[guard])
