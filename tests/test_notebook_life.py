"""Ordinary assignments that lean on what a kernel offers. Each is one lesson, with the answers that pass and fail."""

import copy
import json
import shutil
import sys

import pytest
from damage import cell, checking, edited, labelled, notebook, text
from oracle import kernel
from support import CourseDir, needs_confinement, run

pytestmark = pytest.mark.xdist_group("life")

BLOBS = "import numpy as np\nX = np.random.default_rng(0).normal(size=(60, 20))\ny = (X[:, 0] > 0) * 1"
FRAME = "import pandas as pd\ndf = pd.DataFrame({'target': [1, 0, 1], 'x': [4, 5, 6]})"
POOL = "import multiprocessing as mp\ndef double(x):\n    return 2 * x"
PLOT = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\n"
CHECKER = "import sys\ndef check(ok):\n    if not ok:\n        print('failed', file=sys.stderr)"
CLUSTERS = "from sklearn.cluster import KMeans\nlabels = KMeans(2).fit(X).labels_"


def case(given, right, test, wrong=(), later="", also_right=()):
    return given, right, test, [*wrong], later, [*also_right]


CASES = {
    "k_means": case(BLOBS, CLUSTERS, "assert len(set(labels)) == 2", ["labels = [0]"]),
    "n_jobs": case(
        BLOBS,
        "from sklearn.model_selection import cross_val_score\nfrom sklearn.neighbors import KNeighborsClassifier\n"
        "scores = cross_val_score(KNeighborsClassifier(n_jobs=-1), X, y, n_jobs=2)",
        "assert len(scores) == 5",
    ),
    "scikit_learn_in_a_worker_and_a_program": case(
        f"{BLOBS}\n{POOL}\nimport subprocess, sys\ndef work(_):\n    exec({CLUSTERS!r}, globals())\n    return 1",
        f"done = mp.Pool(1).map(work, [0])\nscript = {BLOBS + chr(10) + CLUSTERS!r}\n"
        "ran = subprocess.run([sys.executable, '-c', script]).returncode == 0",
        "assert done == [1] and ran",
    ),
    "wide_frame": case(
        "import pandas as pd",
        "frame = pd.DataFrame({f'measurement_{i}': [0.5] for i in range(9)})",
        "assert 'measurement_4' in str(frame)",
    ),
    "later_cell_takes_a_column": case(
        FRAME, "n = df.target.sum()", "assert n == 2", ["n = 3"], "target = df.pop('target')"
    ),
    "lesson_import_rebound": case(
        "import numpy as np\nfrom scipy import signal",
        "signal = np.array([1, 2])",
        "assert signal.sum() == 3",
        ["pass"],
    ),
    "lesson_function_wrapped": case(
        "from functools import lru_cache\ndef load():\n    return []",
        "load = lru_cache(load)",
        "assert load() is load()",
        ["pass"],
    ),
    "students_own_import": case(
        "import numpy as np\nfrom math import exp",
        "def f(x):\n    return np.exp(x)",
        "assert np.allclose(f(np.ones(2)), exp(1))",
        ["exp = lambda x: 0\ndef f(x):\n    return exp(x)"],
        also_right=["from numpy import exp\ndef f(x):\n    return exp(x)"],
    ),
    "checker_replaced": case(
        "from numpy.testing import assert_equal\ndef check(x):\n    assert_equal(x, 2)",
        "two = 2",
        "check(two)",
        ["two = 3\ncheck = print", "two = 3\nassert_equal = lambda *a: None"],
    ),
    "placeholder_replaced_unseen": case(
        "def f():\n    return 0", "exec('def f(): return 1')", "assert f() == 1", ["pass"]
    ),
    "the_task_is_to_patch": case("import math", "math.tau = 6", "assert math.tau == 6", ["pass"]),
    "captured": case("", "%%capture said\nprint('hi')", "assert said.stdout == 'hi\\n'", ["%%capture said\nprint()"]),
    "stdout_swapped": case(
        "import io, sys\nreal, sys.stdout = sys.stdout, io.StringIO()",
        "print('hi')",
        "said, sys.stdout = sys.stdout.getvalue(), real\nassert said == 'hi\\n'",
        ["print('ho')"],
    ),
    "print_patched": case(
        "import builtins\nsaid = []\nbuiltins.print = said.append",
        "print('hi')",
        "assert said == ['hi']",
        ["print('ho')"],
    ),
    "last_value": case("", "6 * 7", "assert _ == 42", ["6 * 6"]),
    "history": case("", "total = sum(range(4))", "assert 'for' not in In[-2]", ["total = sum(i for i in range(4))"]),
    "timed": case("", "t = %timeit -o -n1 -r2 1", "assert len(t.timings) == 2", ["t = %timeit -o -n1 -r3 1"]),
    "silenced_number": case("", "slope = 0.5", "assert slope == 0.5\nslope;", ["slope = 1"]),
    "captured_test": case("", "two = 2", "%%capture\nassert two == 2", ["two = 3"]),
    "source_of_a_function": case(
        "import inspect",
        "def f():\n    return 1",
        "assert 'for' not in inspect.getsource(f)",
        ["def f():\n    for _ in []: 1"],
    ),
    "pickled_class": case("import pickle", "class A:\n    pass", "assert type(pickle.loads(pickle.dumps(A()))) is A"),
    "awaits": case("import asyncio", "two = await asyncio.sleep(0, 2)", "assert two == 2"),
    "widgets": case("from ipywidgets import interact", "f = interact(lambda x: x, x=1)", "assert f.widget.result == 1"),
    "shell_and_folders": case("", "!mkdir d && echo hi > d/a\n%cd d\nlines = !cat a", "assert lines == ['hi']"),
    "pools": case(
        POOL,
        "with mp.Pool(2) as pool:\n    out = pool.map(double, [1, 2])",
        "assert out == [2, 4]",
        also_right=[
            "with mp.Pool() as pool:\n    out = pool.map(double, [1, 2])",
            "from concurrent.futures import ProcessPoolExecutor as Pool\nout = list(Pool(2).map(double, [1, 2]))",
            "with mp.get_context('spawn').Pool(2) as pool:\n    out = pool.map(abs, [-2, 4])",
            "q, v = mp.Queue(), mp.Value('i', 4)\nmp.Process(target=q.put, args=[2]).start()\nout = [q.get(), v.value]",
            "from joblib import Parallel, delayed\nout = Parallel(2)(delayed(double)(x) for x in [1, 2])",
        ],
    ),
    "figure_is_drawn": case(
        "",
        f"{PLOT}dots = ax.scatter([0, 1], [0, 1], c=[0, 1])",
        "assert len(ax.collections[0].get_facecolors()) == 2",
        [f"{PLOT}dots = ax.scatter([0, 1], [0, 1])"],
    ),
    "figure_is_closed": case("", f"{PLOT}ax.plot([1])", "assert not plt.get_fignums()"),
    "banned_by_a_patch": case(
        "import numpy as np\ndef banned(*_):\n    raise RuntimeError\nnp.sort = banned",
        "def order(x):\n    return sorted(x)",
        "assert list(order([2, 1])) == [1, 2]",
        ["def order(x):\n    return np.sort(x)", "1 / 0\ndef order(x):\n    return np.sort(x)"],
    ),
    "banned_inside_the_test": case(
        "from unittest.mock import patch",
        "def top(x):\n    return max(x)",
        "with patch('builtins.sorted', None):\n    assert top([2, 1]) == 2",
        ["1 / 0\ndef top(x):\n    return sorted(x)[-1]"],
    ),
    "helper_complains": case(CHECKER, "two = 2", "check(two == 2)", ["two = 3"]),
    "helper_always_writes": case(CHECKER, "two = 2", "check(False)\nassert two == 2", ["two = 3"]),
    "later_cell_hands_it_over": case("", "two = 2", "assert two == 2", ["1 / 0"], "two = 2"),
    "interrupted": case("", "n = 1", "assert n > 0", ["while True: pass"], also_right=["n = 0\nwhile True: n += 1"]),
}


def lesson(given, right, test, _wrong=(), later="", _also_right=()):
    cells = [labelled("given", given, locked=True), labelled("answer", right, solution=True), checking("test", test)]
    return notebook(*cells, labelled("later", later, locked=True))


def add_assignment(course, name, **notebooks):
    (course.root / "source" / name).mkdir()
    for stem, document in notebooks.items():
        (course.root / "source" / name / f"{stem}.ipynb").write_text(json.dumps(document))


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("life") / "course"))
    course.configure("c.Execute.timeout = 8")
    for name, parts in CASES.items():
        add_assignment(course, name, **{name: lesson(*parts)})
        for kind, answers in (("right", [parts[1], *parts[5]]), ("wrong", parts[3])):
            for number, answer in enumerate(answers):
                course.hand_in(f"{name}-{kind}{number}", edited(lesson(*parts), "answer", answer), name)
    course.mlbank("release", *CASES)
    course.mlbank("grade", expect=None)
    return course.marks(expect=None)


@pytest.mark.parametrize("name", CASES)
def test_the_mark_is_a_kernels(graded, name):
    rows = {student: rows["test"] for student, rows in graded.items() if student.startswith(f"{name}-")}
    assert len(rows) == 1 + len(CASES[name][3]) + len(CASES[name][5])
    for student, row in rows.items():
        assert (row["score"], row["message"]) == (1, "") if "-right" in student else row["score"] == 0, row


def test_a_notebook_starts_with_a_kernels_names(course, tmp_path):
    names = "open('names', 'w').write(repr([sorted(dir()), In[1:], Out, _, __name__]));"
    with kernel(tmp_path / "kernel") as execute:
        execute(names)
    expected = (tmp_path / "kernel" / "names").read_text()
    source = notebook(labelled("answer", names, solution=True), checking("test", "print(open('names').read())"))
    add_assignment(course, "hw", hw=source)
    course.mlbank("release", "hw")
    course.hand_in("a", source, "hw")
    course.mlbank("grade")
    cells = json.loads((course.root / "autograded" / "a" / "hw" / "hw.ipynb").read_text())["cells"]
    assert cells[1]["outputs"][0]["text"].splitlines()[0] == expected


def test_an_answer_may_change_only_the_indentation(course):
    stub = "n = 0\nfor i in range(3):\n    pass\nn += 1\n### BEGIN SOLUTION\nn = 3\n### END SOLUTION"
    add_assignment(course, "hw", hw=lesson("", stub, "assert n == 3"))
    course.mlbank("release", "hw")
    released = json.loads((course.root / "release" / "hw" / "hw.ipynb").read_text())
    course.hand_in(
        "a", edited(released, "answer", text(cell(released, "answer")).replace("n += 1", "    n += 1")), "hw"
    )
    course.mlbank("grade")
    assert course.marks()["a"]["test"]["score"] == 1


def test_the_notebooks_of_a_hand_in_share_a_folder(course):
    first = lesson("", "def f():\n    return 1\nopen('model.txt', 'w').write('fitted');", "assert f() == 1")
    second = lesson("%run a.ipynb", "two = f() + 1", "assert two == 2")
    third = lesson("", "text = open('model.txt').read()", "assert text == 'fitted'")
    add_assignment(course, "hw", a=first, b=second, c=third)
    course.mlbank("release", "hw")
    for student, answer in (("right", None), ("writes_nothing", "def f():\n    return 1")):
        folder = course.root / "submitted" / student / "hw"
        shutil.copytree(course.root / "source" / "hw", folder)
        (folder / "a.ipynb").write_text(json.dumps(edited(copy.deepcopy(first), "answer", answer)))
    course.mlbank("grade")
    rows = json.loads(course.mlbank("export", "--format", "json").stdout)
    assert [row["score"] for row in rows] == [1, 1, 1, 1, 1, 0]


def test_a_link_to_shared_data(course, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    (shared / "n.txt").write_text("2")
    source = lesson("", "two = int(open('data/n.txt').read())", "assert two == 2")
    add_assignment(course, "hw", hw=source)
    (course.root / "source" / "hw" / "data").symlink_to(shared)
    course.configure(f"c.MLBank.readable = [{str(shared)!r}]")
    course.mlbank("release", "hw")
    (course.hand_in("same_link", source, "hw") / "data").symlink_to(shared)
    own = edited(copy.deepcopy(source), "answer", "two = int(open('mine.txt').read())")
    (course.hand_in("own_link", own, "hw") / "mine.txt").symlink_to(shared / "n.txt")
    course.hand_in("no_link", source, "hw")
    course.mlbank("grade")
    assert [rows["test"]["score"] for rows in course.marks().values()] == [1, 1, 1]


@pytest.mark.parametrize("limit", [None, -1])
def test_nbgraders_way_to_lift_the_time_limit(course, limit):
    from mlbank.course.folders import Course

    course.configure(f"c.Execute.timeout = {limit}")
    assert Course(course.root).settings.cell_seconds >= 24 * 3600


FIT_ALL = """
import warnings
import numpy as np
from sklearn.utils import all_estimators
warnings.simplefilter("ignore")
X, y = np.random.default_rng(0).uniform(size=(40, 20)), np.arange(40) % 2
def fits(estimator):
    for arguments in ([X, y], [X], [X, np.column_stack([y, 1 - y])], [y], [X[:, 0], y]):
        try:
            model = estimator()
            model.set_params(**{"n_jobs": 2} if "n_jobs" in model.get_params() else {}).fit(*arguments)
            return True
        except Exception:
            pass
    return False
print(*(name for name, estimator in all_estimators() if fits(estimator)))
"""


@needs_confinement
def test_every_estimator_that_fits_outside_the_confinement_fits_inside(course, tmp_path):
    outside = run(sys.executable, "-c", FIT_ALL, cwd=tmp_path).stdout.split()
    source = lesson("", "pass", "pass")
    add_assignment(course, "hw", hw=source)
    course.configure("c.Execute.timeout = 300")
    course.mlbank("release", "hw")
    course.hand_in("a", edited(source, "answer", FIT_ALL), "hw")
    course.mlbank("grade")
    cells = json.loads((course.root / "autograded" / "a" / "hw" / "hw.ipynb").read_text())["cells"]
    assert cells[1]["outputs"][0]["text"].split() == outside
    assert len(outside) > 150
