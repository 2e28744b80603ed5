"""The homeworks in examples/ are sound, and mark fairly."""

import shutil

import authors
import pytest
from support import CourseDir
from test_bank import executed

from mlbank.course.folders import BANK

pytestmark = pytest.mark.xdist_group("examples")
NAMES = ["kmeans", "network", "penguins"]
KMEANS = """
class KMeans:
    def __init__(self, k, rng):
        self.k, self.rng = k, rng

    def fit(self, X):
        self.centres = X[{start}[: self.k]]
        while not np.array_equal(self.centres, moved := move(X, self.predict(X), self.centres)):
            self.centres = moved

    def predict(self, X):
        return {labels}
"""
SOUND = {"start": "np.argsort(self.rng.random(len(X)))", "labels": "nearest(X, self.centres)"}
GRADIENTS = """
def gradients(params, X, Y):
    A = np.tanh(X @ params["W1"] + params["b1"])
    D = (A @ params["W2"] + params["b2"] - Y) / len(X)
    E = D @ params["W2"].T * (1 - A**2)
    return {"W1": X.T @ E, "b1": E.sum(0), "W2": A.T @ D, "b2": D.sum()}
"""
# By homework, each student's answers, and the questions on which they lose marks, with the share that they keep.
STUDENTS = {
    "kmeans": {
        "other_start": ({"KMeans": KMEANS.format(**SOUND)}, {}),
        "fixed_start": ({"KMeans": KMEANS.format(**SOUND | {"start": "np.arange(len(X))"})}, {"KMeans": 0}),
        "point_by_point": (
            {"KMeans": KMEANS.format(**SOUND | {"labels": "np.array([nearest(x[None], self.centres)[0] for x in X])"})},
            {"KMeans": 0},
        ),
    },
    "network": {
        "no_axis": ({"gradients": GRADIENTS}, {"gradients": 0.75}),
        "untrained": ({"train": "def train(X, Y, rng):\n    return initialise(2, 16, 1, rng)"}, {"train": 0}),
        "more_digits": (
            {"activation": "activation = 0.6", "residual": "residual = -0.81", "slope": "slope = -1.54"},
            {"residual": 0},
        ),
    },
    "penguins": {
        "drops_too_much": (
            {"measured": "def measured(table):\n    return table.dropna()", "overall_r": "overall_r = -0.235"},
            {"measured": 0},
        ),
    },
}


@pytest.fixture(scope="module")
def examples(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("examples") / "course"))
    shutil.copytree(BANK / "examples", course.root, dirs_exist_ok=True)
    course.mlbank("release", *NAMES)
    return course


@pytest.mark.parametrize("name", NAMES)
def test_it_is_sound_and_runs_in_a_real_kernel(examples, name):
    examples.mlbank("check", name)
    executed(examples.root / "source" / name / f"{name}.ipynb")


@pytest.mark.parametrize("name", NAMES)
def test_fair_marks(examples, name):
    for student, (answers, _kept) in STUDENTS[name].items():
        examples.hand_in(student, authors.filled(examples, name, **answers), name)
    examples.mlbank("grade", name)
    for student, rows in examples.marks(name, expect=None).items():
        shares = {q: row["score"] / row["max_score"] for q, row in rows.items() if row["status"] != "needs_review"}
        assert {q: share for q, share in shares.items() if share < 1} == STUDENTS[name][student][1], rows
