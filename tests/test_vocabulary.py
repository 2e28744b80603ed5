"""What an exercise can ask: one homework that uses every word, and a class whose fair marks are known."""

import shutil

import authors
import pytest
from support import CourseDir

pytestmark = pytest.mark.xdist_group("vocabulary")

MODULE = '''
import numpy as np
import pandas as pd

from mlbank.exercise import Vector, by_hand, no_loops, question, withheld, without

TOWNS = pd.read_csv("towns.csv")
OFFSET = float(open("offset.txt").read())


def containers(rng):
    for n in (1, 3):
        yield (1, n), {"a": {n, 9}}, "Text", np.float32(n), rng.integers(9)


@question(inputs=containers, examples=[((0, 0), {"a": {0}}, "", np.float32(0), 20)], exact_text=True)
def kinds(pair, table, text, small, whole):
    return {"types": [type(pair).__name__, type(small).__name__], (1, 2): (table["a"], text, None), "n": whole}


kinds.alternative(kinds.reference)


def tables(rng):
    for n in (6, 9):
        yield (TOWNS.sample(n, random_state=int(rng.integers(99))),)


@question(inputs=tables, examples=[(TOWNS.head(3),)])
def means(frame):
    return frame.groupby("region")["size"].mean()


means.alternative(means.reference)


@question(inputs=tables, examples=[(TOWNS.head(3),)], uses=[means], by_entry=True)
def centred(frame):
    return frame.assign(size=frame["size"] - frame["region"].map(means(frame)))[["region", "size"]]


centred.alternative(centred.reference)


@by_hand(decimals=2)
def total():
    return TOWNS["size"].sum()


def counts(rng):
    for n in (2, 5):
        yield n, rng


@question(inputs=counts, examples=[(3, np.random.default_rng(0))])
def draw(n, rng):
    return rng.normal(size=n)


@question(inputs=counts, examples=[(3, np.random.default_rng(0))], uses=[draw])
def draw_twice(n, rng):
    return draw(n, rng), draw(n, rng=rng)


draw.alternative(draw.reference)
draw_twice.alternative(draw_twice.reference)
draw.mistake_table(doubled=(lambda draw: 2 * draw, "Too wide."))


def clouds(rng):
    for n in (40, 80):
        y = rng.integers(2, size=2 * n)
        x = rng.normal(size=2 * n) + 8 * y + OFFSET
        yield x[:n], y[:n], x[n:], withheld(y[n:])


Labels = dict[str, Vector]


def fit_and_predict(Classifier, x: Vector, y, x_new) -> Labels:
    """It is fitted, and predicts `x_new`."""
    return np.asarray(Classifier().fit(x, y).predict(x_new))


SMALL = np.array([0.0, 9]), np.array([0, 1]), np.array([1.0, 8]), withheld(np.array([0, 1]))


@question(inputs=clouds, examples=[SMALL], driver=fit_and_predict, rules=[no_loops(only_in="predict")])
class Classifier:
    def fit(self, x, y):
        self.cut = np.mean([x[y == label].mean() for label in (0, 1)])
        return self

    def predict(self, x):
        return (x > self.cut).astype(int)


@Classifier.requires
def accurate(predicted, x, y, x_new, y_new):
    """Fewer than 90% are right."""
    return np.mean(predicted == y_new) >= 0.9


@Classifier.alternative
class higher(Classifier):
    def predict(self, x):
        return x > self.cut + 0.1


@Classifier.mistake
class reversed_(Classifier):
    """The labels are swapped."""

    def predict(self, x):
        return x < self.cut


def distinct(rng):
    """distinct numbers"""
    for n in (3, 6):
        yield (rng.normal(size=n),)


def tied(rng):
    """equal numbers"""
    yield (np.full(3, float(rng.integers(9))),)


RULES = [no_loops(), without("sorted", "np.sort", ".sort", "sklearn")]


@question(inputs={distinct: 3, tied: 1}, examples=[(np.array([1.0, 2]),)], rules=RULES)
def second(x):
    return np.sort(x)[-2]


@second.alternative
def by_partition(x):
    return np.partition(x, -2)[-2]


def points(rng):
    for n in (2, 4):
        yield (rng.normal(size=n),)


@question(inputs=points, examples=[(np.array([1.0, 2]),)])
def slope(x):
    return 2 * x


@question(inputs=points, examples=[(np.array([1.0, 2]),)], uses=[slope])
def step(x):
    return x - slope(x) / 4


slope.alternative(slope.reference)
step.alternative(step.reference)
slope.mistake_table(cubed=(lambda x: 3 * x**2, "That is a cube's slope."))
slope.bug_table(first_only=(lambda slope: slope[:1], "Is the return inside the loop?"))
first_slope = slope.by_hand(on=(np.array([1.0, 2, 3, 4]),), by_entry=True)
first_step = step.by_hand(on=(np.array([1.0, 2, 3, 4]),), uses=[first_slope])


@by_hand(uses=[first_step])
def length():
    return first_step(np.array([1.0, 2, 3, 4])).sum()
'''
CLASSIFIER = """
class Classifier:
    def fit(self, x, y):
        self.centres = [x[y == label].mean() for label in (0, 1)]
        return self
    def predict(self, x):
        return {}
    def one_by_one(self, x):
        return [int(v > np.mean(self.centres)) for v in x]
"""
KINDS = """
def kinds(pair, table, text, small, whole):
    assert type(whole) is int and type(table["a"]) is set
    return {"n": whole, "types": (type(pair).__name__, type(small).__name__), (1, 2): [table["a"], text, None]}
"""
MEANS = "def means(frame):\n    return frame.groupby('region')['size'].mean()"
CENTRED = """
def centred(frame):
    return pd.DataFrame({"size": frame["size"] - frame["region"].map(means(frame)), "region": frame["region"]})
"""
MODELS = {
    "kinds": KINDS,
    "means": MEANS,
    "centred": CENTRED,
    "total": "total = pd.read_csv('towns.csv')['size'].sum()",
    "draw": "def draw(n, rng):\n    return rng.standard_normal(n)",
    "draw_twice": "def draw_twice(n, rng):\n    return [draw(n, rng), draw(n, rng=rng)]",
    "Classifier": CLASSIFIER.format("x > np.mean(self.centres)"),
    "second": "def second(x):\n    return np.delete(x, x.argmax()).max()",
    "slope": "def slope(x):\n    return x + x",
    "step": "def step(x):\n    return x - 0.25 * slope(x)",
    "first_slope": "first_slope = [2, 4, 6, 8]",
    "first_step": "first_step = [0.5, 1, 1.5, 2]",
    "length": "length = 5",
}


def second(expression, above=""):
    return {"second": f"{above}\ndef second(x):\n    return {expression}"}


def forbidden(name):
    return {"second": (0, "forbidden", f"`{name}`")}


LOOP = {"second": (0, "loop", "without a loop")}
SLIP = "first_slope = [2, 4, 6, 12]"
# Each student's answers, and what they lose: {question: (score, mistake, a part of the message)}.
STUDENTS = {
    "model": ({}, {}),
    "key_lost": ({"kinds": KINDS.replace('"n": whole, ', "")}, {"kinds": (0, "wrong_keys", "`'n'`")}),
    "lower_case": ({"kinds": KINDS.replace("text, None", "text.lower(), None")}, {"kinds": (0, None, "`(1, 2)`")}),
    "member_lost": ({"kinds": KINDS.replace('[table["a"],', "[{9},")}, {"kinds": (0, None, "`(1, 2)`")}),
    "set_as_list": ({"kinds": KINDS.replace('[table["a"],', "[sorted(table['a'], reverse=True),")}, {}),
    "series_as_dict": ({"means": MEANS + ".iloc[::-1].to_dict()"}, {}),
    "nullable": ({"means": MEANS + ".astype('Float64').rename('mean')"}, {}),
    "labels_lost": ({"means": MEANS + ".to_numpy()"}, {"means": (0, "wrong_type", "Series")}),
    "rows_reversed": ({"means": MEANS + ".iloc[::-1]"}, {"means": (0, "order", "rows")}),
    "sum_for_mean": ({"means": MEANS.replace("mean()", "sum()")}, {"means": (0, None, "")}),
    "index_reset": ({"centred": CENTRED.rstrip() + ".reset_index(drop=True)"}, {}),
    "one_column_wrong": ({"centred": CENTRED.replace('"] - ', '"] + ')}, {"centred": (2, None, "`'size'`")}),
    "column_negated": (
        {"centred": CENTRED.replace('frame["size"] - ', '-frame["size"] + ')},
        {"centred": (2, "sign", "size")},
    ),
    "private_file": ({"total": "total = float(open('offset.txt').read())"}, {"total": (0, None, "FileNotFound")}),
    "wrong_draws": ({"draw": "def draw(n, rng):\n    return 2 * rng.normal(size=n)"}, {"draw": (0, "doubled", "")}),
    "own_generator": ({"draw": "def draw(n, rng):\n    return np.random.randn(n)"}, {"draw": (0, None, "")}),
    "other_cut": ({"Classifier": CLASSIFIER.format("list(x > np.mean(self.centres) - 0.5)")}, {}),
    "constant": ({"Classifier": CLASSIFIER.format("0 * x")}, {"Classifier": (0, "accurate", "90%")}),
    "swapped": ({"Classifier": CLASSIFIER.format("x < np.mean(self.centres)")}, {"Classifier": (0, "reversed_", "")}),
    "method_loops": ({"Classifier": CLASSIFIER.format("self.one_by_one(x)")}, {"Classifier": (0, "loop", "predict")}),
    "no_ties": (second("x[x < x.max()].max()"), {"second": (3, None, "Not right on: equal numbers")}),
    "hangs_on_ties": (
        second("x[x < x.max()].max() if x.std() else time.sleep(999)", "import time"),
        {"second": (3, None, "stopped")},
    ),
    "loop_elsewhere": (second("np.partition(x, -2)[-2]", "def unused():\n    for i in []:\n        sorted(i)"), {}),
    "words_only": (second("np.partition(x, -2)[-2]  # no sorted, for once"), {}),
    "own_sorted": (second("sorted(x)[-2]", "def sorted(x):\n    return np.partition(x, -2)"), {}),
    "given_loop": (second("np.partition(copied(x), -2)[-2]"), {}),
    "sorted": (second("sorted(x)[-2]"), forbidden("sorted")),
    "alias": (second("tidy(x)[-2]", "tidy = sorted"), forbidden("sorted")),
    "imported": (second("tidy(x)[-2]", "from numpy import sort as tidy"), forbidden("np.sort")),
    "partial": (
        second("f(x)[1]", "import functools\nf = functools.partial(sorted, reverse=True)"),
        forbidden("sorted"),
    ),
    "in_a_dict": (second("ways['a'](x)[-2]", "ways = {'a': lambda v: sorted(v)}"), forbidden("sorted")),
    "looked_up": (second("getattr(np, 'so' + 'rt')(x)[-2]"), forbidden("np.sort")),
    "method": (second("x.sort() or x[-2]"), forbidden(".sort")),
    "package": (
        second("np.partition(keep(x), -2)[-2]", "from sklearn.utils import column_or_1d as keep"),
        forbidden("sklearn"),
    ),
    "comprehension": (second("np.partition([v for v in x], -2)[-2]"), LOOP),
    "while_in_helper": (second("f(x)", "def f(x):\n    while True:\n        return np.partition(x, -2)[-2]"), LOOP),
    "cached_helper": (
        second(
            "np.partition(x, -2)[f()]",
            "import functools\n@functools.cache\ndef f():\n    for i in [-2]:\n        return i",
        ),
        LOOP,
    ),
    "vectorised": (second("np.partition(same(x), -2)[-2]", "same = np.vectorize(float)"), LOOP),
    "recursion": (second("np.partition(f(x, 1), -2)[-2]", "def f(x, n):\n    return f(x, n - 1) if n else x"), LOOP),
    "in_place": ({"slope": "def slope(x):\n    x *= 2\n    return x"}, {}),
    "timed_cell": (second("np.partition([v for v in x], -2)[-2]", "%%time"), LOOP),
    "flows": ({"step": "def step(x):\n    return x - 0.75 * x * x"}, {"step": (0, "cubed", "the step `slope`")}),
    "inherits": ({"first_slope": "first_slope = [3, 12, 27, 48]"}, {"first_slope": (0, "cubed", "cube")}),
    "no_bugs_on_paper": ({"first_slope": "first_slope = [2]"}, {"first_slope": (0, "wrong_shape", "")}),
    "one_entry": ({"first_slope": SLIP}, {"first_slope": (3, None, "counted from 1: 4.")}),
    "follows": (
        {"first_slope": SLIP, "first_step": "first_step = [0.5, 1, 1.5, 1]", "length": "length = 4"},
        {"first_slope": (3, None, "")},
    ),
    "does_not_follow": (
        {"first_slope": SLIP, "first_step": "first_step = [0.5, 1, 1.5, 3]", "length": "length = 6"},
        {"first_slope": (3, None, ""), "first_step": (0, None, "")},
    ),
    "zeros": (
        {"first_slope": "first_slope = [0, 0, 0, 0]", "first_step": "first_step = [1, 2, 3, 4]"},
        {"first_slope": (0, None, ""), "first_step": (0, None, "")},
    ),
}


@pytest.fixture(scope="module")
def homework(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("vocabulary") / "course"))
    course.configure("c.MLBank.seconds = 3")
    setup = authors.given("import numpy as np\nimport pandas as pd\ndef copied(x):\n    return [v for v in x]")
    authors.write(course, "words", [setup, *authors.asked("words", MODELS)], MODULE)
    rows = "".join(f"{'NES'[n % 3]},{n * n % 17 + 0.5}\n" for n in range(12))
    (course.root / "source/words/towns.csv").write_text(f"region,size\n{rows}")
    (course.root / "reference_solutions/words_files").mkdir()
    (course.root / "reference_solutions/words_files/offset.txt").write_text("2.5")
    course.mlbank("release", "words")
    return course


@pytest.fixture(scope="module")
def marks(homework):
    for student, (answers, _lost) in STUDENTS.items():
        homework.hand_in(student, authors.filled(homework, "words", **answers), "words")
    homework.mlbank("grade", "words")
    return homework.marks("words")


def test_it_is_sound_and_releases_no_private_file(homework):
    homework.mlbank("check", "words")
    assert {path.name for path in (homework.root / "release/words").iterdir()} == {"words.ipynb", "towns.csv"}


@pytest.mark.parametrize("student", STUDENTS)
def test_fair_marks(marks, student):
    lost = STUDENTS[student][1]
    rows = marks[student]
    assert {name: row["score"] for name, row in rows.items()} == dict.fromkeys(MODELS, 4) | {
        q: x[0] for q, x in lost.items()
    }
    for name, (_score, mistake, words) in lost.items():
        assert words in rows[name]["message"]
        assert not mistake or rows[name]["mistake"] == mistake


def test_feedback_says_what_the_driver_did_and_withholds_the_labels(homework, marks):
    page = homework.page("constant", "words")
    assert "It is fitted" in page
    assert "x_new = np.array([1.0, 8.0])" in page
    assert "y_new" not in page


ASKS_F = """
import numpy as np
from mlbank.exercise import *
{above}
@question(inputs=lambda rng: [({argument},), (2,)], examples=[(3,)], {options})
def f(x):
    return {result}
f.alternative(f.reference)
{below}
"""
UNSOUND = {
    "generator": ({"argument": "(i for i in [1])"}, "generator"),
    "own_class": ({"above": "class Point: pass", "argument": "Point()"}, "the module's own Point"),
    "object_result": ({"result": "range(2).__iter__"}, "holds a __iter__"),
    "estimator": ({"above": "from sklearn.svm import SVC", "result": "SVC()"}, "holds a SVC"),
    "too_large": ({"result": "np.zeros(10**5)"}, "too large"),
    "typo_in_a_rule": ({"options": "rules=[without('np.srot')]"}, "bans np.srot, which does not exist"),
    "rule_broken": ({"options": "rules=[without('abs')]", "result": "abs(1)"}, "breaks a rule"),
    "lambda_driver": ({"options": "driver=lambda f, x: f(x)"}, "driver must be a function at the top level"),
    "ragged_entries": ({"options": "by_entry=True", "result": "np.ones(x)"}, "same entries on every case"),
    "typo_in_a_row": ({"below": "f.mistake_table(a=(lambda y: y, 'Hint.'))"}, "takes y"),
    "property_raises": (
        {"below": "@f.requires\ndef good(a, x):\n    'Hint.'\n    return a[9]"},
        "good raises IndexError",
    ),
    "absent_import": ({"above": "from .nowhere import g"}, "reference_solutions/nowhere.py does not exist"),
    "idle_link": (
        {"below": "a = f.by_hand(on=(1,))\n@by_hand(uses=[a])\ndef b():\n    return 2"},
        "it uses a, but its reference does not call that",
    ),
}


@pytest.fixture(scope="module")
def findings(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("unsound") / "course"))
    for name, (fields, _finding) in UNSOUND.items():
        module = ASKS_F.format(**{"above": "", "argument": "1", "options": "", "result": "1", "below": ""} | fields)
        authors.write(course, name, authors.asked(name, {"f": "def f(x):\n    return 1"}), module)
    course.mlbank("release", *UNSOUND, expect=1)
    return course.mlbank("check", *UNSOUND, expect=1).stderr.splitlines()


@pytest.mark.parametrize("name", UNSOUND)
def test_check_names_what_cannot_be_asked(findings, name):
    assert any(f"{name}.py" in line and UNSOUND[name][1] in line for line in findings), findings
