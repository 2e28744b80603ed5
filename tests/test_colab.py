"""Work that is right on Colab gets its marks, or goes to a person with the cause. It never gets a zero."""

import json
import math
import sys
import warnings
from importlib.util import find_spec

import numpy as np
import pytest
from damage import added, checking, edited, labelled, notebook
from support import solved

ABSENT = next(name for name in ("torch", "jax", "cvxpy", "autograd") if not find_spec(name))
# Each of these is 1 with Python 3.13 and NumPy 2.1.
ONES = [
    "float(np.ones(1))",
    "int(np.ones((1, 1)))",
    "math.sqrt(np.ones(1))",
    "float('%f' % np.ones(1))",
    "np.trapz([1, 1])",
    "np.in1d(1, [1])[0]",
    "np.row_stack([[1]])[0, 0]",
    "np.sum(x for x in [1])",
    "np.reshape(1, newshape=())",
    "np.percentile([1], 50, interpolation='lower')",
    "np.cross([1, 0], [0, 1])",
    "np.fromstring(b'\\x01', 'i1')[0]",
    "len(np.ones(1, 'i1').tostring())",
    "(not np.array([]))",
    "math.sumprod([1], [1])",
    "math.fma(1, 1, 0)",
    "next(itertools.batched([1], 1))[0]",
    "(1).is_integer()",
    'int(f"{dict(n=1)["n"]}")',
]
# None of these works there.
SLIPS = [
    "np.float(1)",
    "np.one",
    "math.sum([1])",
    "np.sum([1], axes=0)",
    "int(f'{1')",
    "__import__('nunpy')",
    "float(np.ones(2))",
]


def works_here(expression):
    with warnings.catch_warnings(action="ignore"):
        try:
            return eval(expression, {"np": np, "math": math, "itertools": __import__("itertools")}) == 1
        except Exception:
            return False


def test_versions_never_cost_marks_and_slips_do(course):
    source = notebook(labelled("one_answer", "one = 1", solution=True), checking("one", "assert one == 1"))
    (course.root / "source" / "hw").mkdir()
    (course.root / "source" / "hw" / "hw.ipynb").write_text(json.dumps(source))
    course.mlbank("release", "hw")
    for number, expression in enumerate(ONES + SLIPS):
        imports = "import itertools, math, numpy as np\n"
        function = f"def scores(X, y, theta, theta0):\n    return {expression} * y * (X @ theta + theta0)"
        variable = f"one = {expression}\nxi = [0, 0, 0.5, one, 3]"
        course.hand_in(f"s{number}", solved(scores=imports + function, xi=imports + variable))
        course.hand_in(f"s{number}", edited(source, "one_answer", f"{imports}one = {expression}"), "hw")
    log = course.mlbank("grade", expect=None).stderr
    marks = course.marks(expect=None)
    for number, expression in enumerate(ONES + SLIPS):
        rows = marks[f"s{number}"]
        statuses = {rows.pop(question)["status"] for question in ("scores", "xi", "one")}
        if expression in SLIPS:
            assert statuses == {"error"}, expression
        elif number < 4 or works_here(expression):
            assert statuses == {"correct"}, expression
        else:
            assert statuses == {"grader_fault"}, expression
            assert any(f" s{number}: grader_fault" in line and "works on Colab" in line for line in log.splitlines())
        assert {row["status"] for row in rows.values()} == {"correct"}


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python has the syntax")
def test_newer_syntax_elsewhere_does_not_excuse_a_wrong_answer(course):
    course.hand_in("a", added(solved(xi="xi = [1] * 5"), 'print(f"{dict(n=1)["n"]}")', before="xi_answer"))
    course.mlbank("grade")
    assert course.marks()["a"]["xi"]["status"] == "wrong"


def test_a_common_library_that_the_grader_lacks_is_not_a_zero(course):
    uses = "import {}, math\ndef scores(X, y, theta, theta0):\n    return {}.asarray(y * (X @ theta + theta0))"
    loop = f"from {ABSENT} import bar\nxi = []\nfor v in bar([0, 0, 0.5, 1, 3]):\n    xi.append(v)"
    course.hand_in("needs_it", solved(scores=uses.format(ABSENT, ABSENT)))
    course.hand_in("loops_over_it", solved(xi=loop))
    course.hand_in("does_not", solved(scores=uses.format(ABSENT, "math and np")))
    course.hand_in("wrong_anyway", solved(xi=f"import {ABSENT}\nxi = [2] * 5"))
    course.hand_in("typo", solved(scores=uses.format("nunpy", "nunpy")))
    assert f"needs_it: grader_fault: scores: it imports {ABSENT}" in course.mlbank("grade", expect=1).stderr
    lost = {
        s: {q: r["status"] for q, r in rows.items() if not r["score"]} for s, rows in course.marks(expect=1).items()
    }
    assert lost == {
        "needs_it": {"scores": "grader_fault"},
        "loops_over_it": {"xi": "grader_fault"},
        "does_not": {},
        "wrong_anyway": {"xi": "wrong"},
        "typo": {"scores": "error"},
    }
