from collections import Counter
from itertools import product

import numpy as np
import pytest
from edits import surviving_edits
from overlooking import always_passes, never_passes
from references import reference
from sklearn.datasets import make_circles
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from mlbank.course.folders import BANK
from mlbank.course.notebook import read_cells

lesson = reference("error_split")


def test_two_and_twenty_five_per_cent_is_variance():
    assert lesson.diagnose(0.02, 0.25, 0.01, 0.05) == lesson.answer("diagnosis") == "variance"
    assert lesson.remedies() == {"b", "e"}


def test_diagnose_agrees_with_counting_in_sixteenths():
    for train, val, target, tolerance in product(range(9), repeat=4):
        found = lesson.diagnose(train / 16, val / 16, target / 16, tolerance / 16)
        assert (found in ("bias", "both")) == (train not in range(target + tolerance + 1))
        assert (found in ("variance", "both")) == (val not in range(train + tolerance + 1))


def test_a_stump_has_bias_and_an_unpruned_tree_has_variance():
    X, y = make_circles(4000, noise=0.05, factor=0.4, random_state=0)
    y ^= np.arange(4000) % 10 == 0
    for depth, expected in [(1, "bias"), (5, "neither"), (None, "variance")]:
        tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X[:2000], y[:2000])
        train, val = 1 - tree.score(X[:2000], y[:2000]), 1 - tree.score(X[2000:], y[2000:])
        assert lesson.diagnose(train, val, 0.1, 0.05) == expected


def test_the_curves_are_graded_as_drawn():
    cells = read_cells(BANK / "source" / "error_split" / "error_split.ipynb")
    drawn = {}
    exec(next(cell.source for cell in cells if "sketches = " in cell.source).partition("fig, ")[0], drawn)
    for end, answer in [(-1, lesson.curves()), (0, lesson.read_at_the_left())]:
        sketches = drawn["sketches"].values()
        assert [lesson.diagnose(train[end], val[end], target, 0.05) for target, train, val in sketches] == answer


def test_own_numbers_hold_every_diagnosis_and_no_tie():
    variants = set()
    for student in range(500):
        train, val, target, tolerance = numbers = lesson.own("my_diagnoses", student)
        assert Counter(lesson.my_diagnoses(*numbers)) == {"bias": 1, "variance": 2, "both": 1, "neither": 1}
        # The third difference is the one that a mistaken rule takes: rounding must not decide its hint.
        assert abs(abs(np.array([train - target, val - train, val - target])) - tolerance).min() > 0.009
        assert 0 < train.min() < val.max() < 0.5
        variants.add((*train, *val))
    assert len(variants) > 450


def test_own_numbers_never_change():
    train, val, target, tolerance = lesson.own("my_diagnoses", " S001")
    assert (train.tolist(), val.tolist(), target, tolerance) == (
        [0.2, 0.03, 0.12, 0.2, 0.12],
        [0.21, 0.17, 0.14, 0.31, 0.23],
        0.1,
        0.05,
    )


def test_ten_times_does_not_quote_a_graded_curve():
    cells = read_cells(BANK / "source" / "error_split" / "error_split.ipynb")
    drawn = {}
    exec(next(cell.source for cell in cells if "sketches = " in cell.source).partition("fig, ")[0], drawn)
    assert all(abs(val[-1] - 0.23) > 0.04 for _target, _train, val in drawn["sketches"].values())
    assert " C " not in next(cell.source for cell in cells if "`ten_times`" in cell.source)


def split_with_copies(rng, photographs):
    rows = np.repeat(np.arange(photographs), 3)
    aside = rng.random(len(rows)) < 0.2
    return rows[aside], rows[~aside]


def test_the_fresh_error_gives_the_stated_validation_error():
    validation, training = split_with_copies(np.random.default_rng(0), 1_000_000)
    assert np.isclose(lesson.answer("fresh_error"), 0.28)
    chances = np.where(np.isin(validation, training), 0.03, lesson.answer("fresh_error"))
    assert abs(chances.mean() - 0.04) < 2e-4


def test_the_fresh_error_foretells_that_of_a_classifier_that_memorises():
    X, y = make_circles(120_000, noise=0.25, factor=0.5, random_state=0)
    validation, training = split_with_copies(np.random.default_rng(0), 100_000)
    model = KNeighborsClassifier(1).fit(X[training], y[training])
    train, val, fresh = (1 - model.score(X[rows], y[rows]) for rows in (training, validation, slice(100_000, None)))
    assert val < fresh / 10
    assert abs(lesson.fresh_error(train, val, 3, 0.2) - fresh) < 0.04


@pytest.mark.parametrize(
    "large",
    [
        lambda gap, tolerance: round(gap, 4) > tolerance,
        lambda gap, tolerance: gap > tolerance + 1e-6,
    ],
)
def test_a_fuzzy_comparison_of_either_gap_loses_marks(large):
    for answer in (
        lambda train, val, target, tolerance: lesson.verdict(large(train - target, tolerance), val - train > tolerance),
        lambda train, val, target, tolerance: lesson.verdict(train - target > tolerance, large(val - train, tolerance)),
    ):
        assert never_passes("error_split", "diagnose", answer)


def test_a_tie_found_by_isclose_keeps_its_marks():
    def above(a, b):
        return a > b and not np.isclose(a, b)

    for answer in (
        lambda train, val, target, slack: lesson.verdict(above(train - target, slack), above(val - train, slack)),
        lambda train, val, target, slack: lesson.verdict(above(train, target + slack), above(val, train + slack)),
    ):
        assert always_passes("error_split", "diagnose", answer)


def test_small_edits_lose_marks():
    assert surviving_edits("error_split") == set()
