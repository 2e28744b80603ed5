from functools import partial
from itertools import product

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, keys, never_passes
from references import reference
from sklearn.dummy import DummyRegressor
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

lesson = reference("cross_validation")


def held_out_errors(model, X, y, folds):
    return (cross_val_predict(model, X, y, cv=folds) - y) ** 2


def oracle(X, y, fold, width):
    errors = []
    for train, held in PredefinedSplit(fold).split():
        near = KNeighborsRegressor(len(train), p=1, weights=lambda gaps: 1 / (1 + (gaps / width) ** 4))
        errors += list(make_pipeline(MinMaxScaler(), near).fit(X[train], y[train]).predict(X[held]) - y[held])
    return np.mean(np.square(errors))


def test_the_worked_example():
    y = np.arange(2.0, 13, 2)
    assert held_out_errors(DummyRegressor(), y[:, None], y, KFold(3)).tolist() == [49, 25, 1, 1, 25, 49]
    assert round(y.var(), 2) == 11.67
    assert lesson.fold_numbers(7, 3).tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_the_three_uneven_folds():
    y = np.array([1.0, 2, 3, 4, 6, 5, 9])
    totals = np.add.reduceat(held_out_errors(DummyRegressor(), y[:, None], y, KFold(3)), [0, 3, 5])
    assert np.allclose([lesson.answer("fold_totals"), totals], [50, 4, 36.88])


def test_folds_scales_and_counts_agree_with_scikit_learn():
    for n, k in lesson.cases("fold_numbers"):
        expected = [j for j, (_, held) in enumerate(KFold(k).split(np.zeros(n))) for _ in held]
        assert lesson.fold_numbers(n, k).tolist() == expected
    for train, rows in lesson.cases("rescale"):
        assert np.allclose(lesson.rescale(train, rows), MinMaxScaler().fit(train).transform(rows))
    for y, predicted, k in lesson.cases("confusion"):
        assert np.array_equal(lesson.confusion(y, predicted, k), confusion_matrix(y, predicted, labels=range(k)))


def test_errors_and_winners_agree_with_scikit_learn():
    for case in lesson.cases("cv_error"):
        assert np.isclose(lesson.cv_error(*case), oracle(*case))
    for *data, widths in lesson.cases("best_width"):
        errors = np.array([oracle(*data, width) for width in widths])
        assert np.allclose(lesson.best_width(*data, widths), [widths[errors == errors.min()].max(), errors.min()])


def test_the_winners_errors_agree_with_a_list_of_all_outcomes():
    for chances, m in lesson.cases("winner_errors")[:3]:
        outcomes = product(range(len(chances)), repeat=m)
        assert np.isclose(lesson.winner_errors(chances, m), sum(min(o) * chances[list(o)].prod() for o in outcomes))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("part", [slice(1), slice(-1, None), slice(1, None), slice(-1)])
def test_overlooked_items_lose_marks(part):
    def some(items):
        return items[part] if len(items) > 1 else items

    answers = {
        "rescale": lambda train, rows: lesson.rescale(some(train), rows),
        "cv_error": lambda *case: np.mean(np.concatenate(some(lesson.by_fold(*case))) ** 2),
        "best_width": lambda X, y, fold, widths: lesson.best_width(X, y, fold, some(widths)),
        "confusion": lambda y, predicted, k: lesson.confusion(some(y), some(predicted), k),
        "winner_errors": lambda chances, m: sum(some([chances[j:].sum() ** m for j in range(1, len(chances))])),
    }
    for question, answer in answers.items():
        assert not any(key.passes(key.run(answer)) for key in keys("cross_validation", question)), question


def until_it_rises(X, y, fold, widths, order):
    best = 0, np.inf
    for width in order(widths):
        error = lesson.cv_error(X, y, fold, width)
        if error > best[1]:
            break
        best = max(width, best[0]) if error == best[1] else width, error
    return best


def on_distinct_rows(X, y, fold, width):
    rows = np.unique(X, axis=0, return_index=True)[1]
    return lesson.cv_error(X[rows], y[rows], fold[rows], width)


def unless_nearly_constant(train, rows):
    return lesson.rescale(train, rows) * ~np.isclose(train.min(axis=0), train.max(axis=0))


WRONG = {
    "rescale: added": lambda train, rows: (rows - train.min(axis=0)) / (np.ptp(train, axis=0) + 1e-6),
    "rescale: nearly constant": unless_nearly_constant,
    "cv_error: distinct rows": on_distinct_rows,
    "best_width: first dip as listed": partial(until_it_rises, order=list),
    "best_width: first dip from below": partial(until_it_rises, order=sorted),
    "best_width: first dip from above": partial(until_it_rises, order=partial(sorted, reverse=True)),
    "winner_errors: small chances dropped": lambda chances, m: lesson.winner_errors(chances.round(5), m),
}


@pytest.mark.parametrize("slip", WRONG)
def test_guards_and_shortcuts_lose_marks(slip):
    assert never_passes("cross_validation", slip.partition(":")[0], WRONG[slip])


def test_the_near_tie_is_far_wider_than_rounding():
    for key in keys("cross_validation", "best_width"):
        *data, widths = key.cases[-1]
        lowest, second, _ = (lesson.cv_error(*data, width) for width in sorted(widths))
        assert 1e-7 < second / lowest - 1 < 1e-5


def with_room_for_rounding(X, y, fold, widths):
    errors = np.array([lesson.cv_error(X, y, fold, width) for width in widths])
    return widths[errors <= errors.min() + 1e-8].max(), errors.min()


RIGHT = {
    "rescale: added": lambda train, rows: (rows - train.min(axis=0)) / (np.ptp(train, axis=0) + 1e-8),
    "best_width: room for rounding": with_room_for_rounding,
}


@pytest.mark.parametrize("method", RIGHT)
def test_customary_guards_keep_their_marks(method):
    assert always_passes("cross_validation", method.partition(":")[0], RIGHT[method])


def test_small_edits_lose_marks():
    assert surviving_edits("cross_validation") == set()
