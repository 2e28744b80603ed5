"""Two ordinary nbgrader assignments for the benchmark: five NumPy functions, and a pandas and scikit-learn analysis."""

from typing import Any, NamedTuple

import numpy as np

from mlbank.demo.simulate import code_cell


class Task(NamedTuple):
    """A function to write. Its `test` is a cell of asserts."""

    signature: str
    right: str
    wrong: str
    test: str


class Homework(NamedTuple):
    opening: str
    tasks: list[Task]
    files: dict[str, bytes]

    def notebook(self, bodies: dict[Task, str] | None = None) -> dict[str, Any]:
        """With the `bodies` of a student's functions, or else the source."""
        cells = [_labelled(self.opening, "setup", locked=True)]
        for task in self.tasks:
            name = task.signature.partition("(")[0]
            body = bodies[task] if bodies else f"### BEGIN SOLUTION\n{task.right}\n### END SOLUTION"
            code = "\n    ".join([f"def {task.signature}:", *body.split("\n")])
            cells.append({"cell_type": "markdown", "metadata": {}, "source": f"Write `{task.signature}`."})
            cells.append(_labelled(code, f"{name}_answer", solution=True))
            cells.append(_labelled(task.test, name, grade=True, locked=True, points=1))
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}


def _labelled(code: str, grade_id: str, **flags: object) -> dict[str, Any]:
    labels = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    return code_cell(code) | {"metadata": {"nbgrader": labels | flags}}


def _function(name: str, right: str, wrong: str, expected: str) -> Task:
    loop = "for n in range(2, 12):\n    x = np.random.default_rng(n).normal(size=n) * 3\n"
    return Task(
        f"{name}(x)", f"return {right}", f"return {wrong}", f"{loop}    assert np.allclose({name}(x), {expected})"
    )


FUNCTIONS = Homework(
    "import numpy as np",
    [
        _function("mean", "np.sum(x) / len(x)", "np.sum(x)", "x.mean()"),
        _function("variance", "np.mean((x - np.mean(x)) ** 2)", "np.std(x)", "x.var()"),
        _function("sigmoid", "1 / (1 + np.exp(-x))", "1 / (1 + np.exp(x))", "(1 + np.tanh(x / 2)) / 2"),
        _function("hinge", "np.maximum(0, 1 - x)", "1 - x", "np.clip(1 - x, 0, None)"),
        _function("norm", "np.sqrt(x @ x)", "x @ x", "np.linalg.norm(x)"),
    ],
    {},
)


def _measurements() -> bytes:
    """A thousand simulated rows: eight measurements, a site and a class. One measurement has gaps."""
    rng = np.random.default_rng(0)
    lines = [",".join([*(f"m{i}" for i in range(8)), "site", "target"])]
    for row in range(1000):
        values = [f"{value:.3f}" for value in rng.normal(size=8) + row % 2 * np.linspace(0, 1.5, 8)]
        values[3] = "" if row % 25 == 0 else values[3]
        lines.append(",".join([*values, rng.choice(["north", "south", "east"]), str(row % 2)]))
    return "\n".join(lines).encode()


_PIPELINE = "make_pipeline(StandardScaler(), LogisticRegression({})).fit(X, y)"
_SCATTER = """fig, ax = plt.subplots()
ax.scatter(frame["m6"], frame["m7"], c=frame["target"], s=8)
ax.set(xlabel="{}", ylabel="m7", title="The two classes")
return ax"""

ANALYSIS = Homework(
    """%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

raw = pd.read_csv("measurements.csv")
features = [f"m{i}" for i in range(8)]
raw.head()""",
    [
        Task(
            "clean(frame)",
            "return frame.fillna(frame[features].median())",
            "return frame.fillna(0)",
            "data = clean(raw)\nassert data.notna().all().all()\nassert data.loc[0, 'm3'] == raw['m3'].median()",
        ),
        Task(
            "site_means(frame)",
            "return frame.groupby('site')[features].mean()",
            "return frame.groupby('site')[features].sum()",
            "means = site_means(data)\nassert means.shape == (3, 8)\nassert means.abs().max().max() < 2",
        ),
        Task(
            "fit_logistic(X, y)",
            f"return {_PIPELINE.format('')}",
            f"return {_PIPELINE.format('C=1e-6')}",
            "X, X_test, y, y_test = train_test_split(data[features], data['target'], random_state=0)\n"
            "model = fit_logistic(X, y)\nassert model.score(X_test, y_test) > 0.85",
        ),
        Task(
            "tree_accuracy(X, y)",
            "return cross_val_score(DecisionTreeClassifier(max_depth=3, random_state=0), X, y, cv=3).mean()",
            "return DecisionTreeClassifier(random_state=0).fit(X, y).score(X, y)",
            "assert 0.7 < tree_accuracy(X, y) < 0.95",
        ),
        Task(
            "draw_classes(frame)",
            _SCATTER.format("m6"),
            _SCATTER.format("m7"),
            "ax = draw_classes(data)\nassert len(ax.collections[0].get_offsets()) == 1000\n"
            "assert ax.get_xlabel() == 'm6'",
        ),
    ],
    {"measurements.csv": _measurements()},
)

HOMEWORKS = {"ordinary": FUNCTIONS, "analysis": ANALYSIS}
