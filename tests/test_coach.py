"""The coach, as a student meets it in a released notebook, and the same help from the grader."""

import ast
import base64
import json
import re
import subprocess
import sys
import zlib
from contextlib import redirect_stdout
from io import StringIO
from linecache import cache
from os import environ

import authors
import nbformat
import numpy as np
import pytest
from damage import saved, text
from edits import edits
from nbclient import NotebookClient
from support import assignment, marks_for, simulator, solved
from test_bank import COURSE, NAMES

from mlbank.coach.show import literal
from mlbank.course.notebook import COACH
from mlbank.grading.trial import record_of
from mlbank.intake.files import HandIn
from mlbank.judge import packing
from mlbank.judge.trusted import answer_in, open_exercise


def coach_cell(notebook):
    return next(cell for cell in notebook["cells"] if cell["metadata"].get(COACH))


def unpacked(notebook):
    blob = re.search(r'b85decode\("(.*?)"\)', text(coach_cell(notebook)))[1]
    return json.loads(zlib.decompress(base64.b85decode(blob)))


class Desk:
    """A notebook's namespace, with its answers and its coach, but no pictures."""

    def __init__(self, notebook):
        self.names = {"__name__": "__main__"}
        for cell in notebook["cells"]:
            flags = cell["metadata"].get("nbgrader", {})
            if cell["cell_type"] == "code" and (cell is coach_cell(notebook) or (flags and not flags["grade"])):
                self.run(text(cell))

    def run(self, code):
        file = f"<cell {len(cache)}>"
        cache[file] = len(code), None, code.splitlines(keepends=True), file
        exec(compile(code, file, "exec"), self.names)

    def check(self, name):
        try:
            with redirect_stdout(StringIO()) as output:
                self.names["coach"].check(name)
        except AssertionError as error:
            return " ".join(str(error).split())
        return output.getvalue()


LOOP = """def gradient(X, y, theta):
    g = np.zeros(len(theta))
    for i in range({}):
        g {} (X[i] @ theta - y[i]) * X[i]
{}return g"""
NEVER_RESET = """def gradient(X, y, theta):
    g = np.zeros(len(theta))
    h = 0
    for i in range(len(y)):
        for j in range(len(theta)):
            h += theta[j] * X[i][j]
        g += (h - y[i]) * X[i]
    return g"""
DUAL = """def dual_objective(G, y, lam):
    s = 0
    for i in range(len(y)):
        for j in range(len(y)):
            s += lam[i] * lam[i] * y[i] * y[j] * G[i, j]
    return sum(lam) - s / 2"""
ONE_ROW = """def inner_products(X):
    n = len(X)
    G = [[0] * n] * n
    for i in range(n):
        for j in range(n):
            G[i][j] = X[i] @ X[j]
    return G"""
RETURNS_EARLY = """def is_allowed(y, lam, C):
    if abs(lam @ y) > 1e-9:
        return False
    for each in lam:
        if each < 0 or each > C:
            return False
        return True"""
HOLDS_ITSELF = """def is_support(lam, tol):
    found = []
    for i, each in enumerate(lam):
        if each > tol:
            found.append(i)
    return np.array(found)"""
OWN_NAME = """def expected_error(p, truth, sigma):
    variance = variance(p)
    return bias_squared(p, truth) + variance + sigma**2"""
ENDLESS = """def gradient_descent(X, y, theta, alpha, steps):
    done = 0
    while done < steps:
        theta = theta - alpha * gradient(X, y, theta)
    return theta"""
# The lesson, the question, the answer, the line at fault, what must be said, and what must not.
WRONG = {
    "return_in_loop": ("lms", "gradient", LOOP.format("len(y)", "+=", " " * 8), 5, "indentation", "len(y)"),
    "first_skipped": ("lms", "gradient", LOOP.format("1, len(y)", "+=", " " * 4), 3, "One small change", "range(0"),
    "overwritten": ("lms", "gradient", LOOP.format("len(y)", "=", " " * 4), 4, "old value", "+="),
    "past_the_end": ("lms", "gradient", LOOP.format("len(y) + 1", "+=", " " * 4), 3, "IndexError", "Traceback"),
    "two_faults": ("lms", "gradient", LOOP.format("1, len(y)", "-=", " " * 4), (3, 4), "Two small changes", "+="),
    "never_reset": ("lms", "gradient", NEVER_RESET, 3, "how often", "formula"),
    "two_known": (
        "lms",
        "gradient",
        "def gradient(X, y, theta):\n    return 2 / len(y) * X.T.dot(y - X.dot(theta))",
        (2, None),
        "slips give together",
        "formula",
    ),
    "wrong_index": ("dual", "dual_objective", DUAL, 5, "One small change", "lam[j]"),
    "one_row": ("dual", "inner_products", ONE_ROW, 3, "two names", "for _"),
    "returns_early": ("dual", "is_allowed", RETURNS_EARLY, 7, "indentation", "range test"),
    "notebook_data": (
        "lms",
        "gradient",
        "three_X = np.ones((3, 2))\ndef gradient(X, y, theta):\n    return three_X.T @ (three_X @ theta - y)",
        3,
        "notebook's variable `three_X`",
        "missing `.T`",
    ),
    "own_name": (
        "bias_variance",
        "expected_error",
        OWN_NAME,
        2,
        "a variable of its own",
        "estart",
    ),
    "endless": (
        "lms",
        "gradient_descent",
        ENDLESS,
        3,
        "stopped after",
        "Overtime",
    ),
    "holds_itself": ("support_vectors", "is_support", HOLDS_ITSELF, (5, 6, None), "", "MemoryError"),
}


def test_no_line_is_guessed_where_a_property_names_the_cause():
    code = "def smo(K, y, C):\n    lam = np.zeros(len(y))\n    return lam, 0.0"
    shown = Desk(solved("smo", smo=code)).check("smo")
    assert "score" in shown
    assert "Is the fault in this line?" not in shown


def test_a_method_that_misses_the_bar_is_not_searched_for_a_fault():
    code = """def fit_and_predict(X_train, y_train, X_new):
    Z, new = standardise(X_train, X_train), standardise(X_train, X_new)
    return [y_train[np.argmax(np.abs(Z - row).sum(axis=1))] for row in new]"""
    shown = Desk(solved("project_svm", fit_and_predict=code)).check("fit_and_predict")
    assert "wrong" in shown
    assert "small change" not in shown


@pytest.mark.parametrize("case", WRONG)
def test_the_notebook_and_the_grader_give_the_same_true_help(case):
    lesson, question, code, lines, said, unsaid = WRONG[case]
    notebook = solved(lesson, **{question: code})
    record = record_of(assignment(lesson), HandIn("s001", {"a.ipynb": saved(notebook)}))
    verdict = next(mark.verdict for mark in record.marks if mark.question == question)
    assert verdict.line in (lines if isinstance(lines, tuple) else [lines])
    told = " ".join([verdict.message, *(place.says for place in verdict.places)])
    assert said in told
    assert unsaid not in told

    desk = Desk(notebook)
    shown = desk.check(question)
    assert case == "endless" or " ".join(verdict.message.split()) in shown
    assert verdict.line is None or f"line {verdict.line}:" in shown
    if case != "endless":  # The input can be pasted, and fails as it is said to.
        pasted = dict(desk.names)
        exec("\n".join(f"{name} = {value}" for name, value in verdict.example.inputs), pasted)
        try:
            got = np.asarray(eval(verdict.example.call, pasted), float)
        except Exception as error:
            assert verdict.example.got.startswith(type(error).__name__)
        else:
            assert np.allclose(got, eval(verdict.example.got), rtol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_the_check_foretells_the_mark(name):
    """On each known mistake, each correct method, and each small edit of a model answer."""
    bank, desk = simulator(name), Desk(solved(name))
    exercise = open_exercise(COURSE, name, "tests")
    for question, asked in bank.questions.items():
        if asked.kind != "function":
            assert desk.check(question).startswith("○")
            continue
        model = bank.model(question, "s001")
        tree = next(node for node in ast.parse(model).body if getattr(node, "name", "") == question)
        answers = [bank.code(question, each, "s001") for each in (*asked.alternatives, *bank.mistakes(question))]
        mutants = [
            code for _line, code in edits(tree) if "while " not in code and question not in code[len(question) + 4 :]
        ]
        for code in (*answers, *mutants, model):
            desk.run(code)
            key, outcomes = answer_in(desk.names, exercise, question)
            assert (desk.names["coach"]._judge(question, explain=False).state == "passes") == key.passes(outcomes), code


@pytest.mark.parametrize("name", NAMES)
def test_a_release_gives_nothing_away_and_stays_small(name):
    bank = simulator(name)
    assert len(json.dumps(coach_cell(bank.blank))) < 100_000
    everything = unpacked(bank.blank)
    flat = "".join(json.dumps(everything, ensure_ascii=False).split())
    hidden = [open_exercise(COURSE, name, secret) for secret in "abcde"]
    for question, asked in bank.questions.items():
        packed = everything["packed"]["questions"][question]
        if asked.kind == "function":
            assert len(packed["cases"]) > 2
            keys = (exercise.key(question) for exercise in hidden)
            assert {packing.written_out(key, case) for key in keys for case in key.given_cases}.isdisjoint(
                packed["cases"]
            )
            for right in (asked.reference, *asked.alternatives):
                last = bank.code(question, right, "s001").splitlines()[-1]
                assert len(last) < 30 or "".join(last.split()) not in flat
        else:
            assert packed.keys() == {"is_function", "own", "form"}
            assert packed["form"].keys() <= {"kind", "shape", "options", "single"}
            stub = bank.lesson.cells[bank.lesson.answer_slot[question]].source
            prompt = (bank.lesson.prompt(question) + stub).casefold().replace("_", " ").replace("-", " ")
            assert all(option in prompt for option in packed["form"].get("options", ()))
    tests = [text(cell) for cell in bank.blank["cells"] if cell["metadata"].get("nbgrader", {}).get("grade")]
    assert [line for line in tests if line.startswith("coach")] == [f'coach.check("{q}")' for q in bank.questions]


def test_forms_are_checked_and_values_are_not():
    desk = Desk(solved())
    for code, said in {
        "xi = [9, 9, 9, 9, 9]": "value is not checked",
        "xi = [0, 0, 0.5, 1]": "should hold 5",
        "xi = 'soon'": "Expected numbers",
        "del xi\nXi = 1": "`Xi` is defined",
        "total_slack = ' (C) '": "value is not checked",
        "total_slack = 'e'": "not one of the options",
        "places = ['safe', 'safe', 'safe', 'sure']": "`sure` is not one",
        "student_id = ''\nmy_xi = [1, 2, 3, 4]": "needs your id",
    }.items():
        desk.run(code)
        assert said in desk.check(re.search(r"(my_xi|xi|total_slack|places)\b", code)[1])


def test_a_wrong_helper_is_mended_first_and_one_of_another_form_costs_nothing():
    desk = Desk(solved(scores="def scores(X, y, theta, theta0):\n    return X @ theta"))
    assert "until `scores`" in desk.check("slack")
    desk.run("def scores(X, y, theta, theta0):\n    return list(y * (X @ theta + theta0))")
    assert desk.check("slack").startswith("✓")


def test_trials_leave_the_notebook_and_its_files_alone(tmp_path):
    code = (
        "seen = []\ndef scores(X, y, theta, theta0):\n    seen.append(1)\n    {}\n    return y * (X @ theta * theta0)"
    )
    for line in ("pass", f"open({str(tmp_path / 'log')!r}, 'a').write('x')"):
        desk = Desk(solved(scores=code.format(line)))
        assert ("One small change" in desk.check("scores")) == (line == "pass")
        assert len(desk.names["seen"]) < 20
    assert len((tmp_path / "log").read_text()) < 20


def graded(notebook):
    record = record_of(assignment("slack"), HandIn("s001", {"a.ipynb": saved(notebook)}))
    return {mark.question: mark.score for mark in record.marks}, record.notes


def test_a_table_of_the_practice_answers_passes_the_check_and_earns_nothing():
    packed = unpacked(simulator("slack").blank)["packed"]["questions"]["scores"]
    rows = {
        literal(eval(case)[0]): want for case, (want, _kind) in zip(packed["cases"], packed["written"], strict=True)
    }
    table = ", ".join(f"{key}.tobytes(): {want}" for key, want in rows.items())
    notebook = solved(scores=f"def scores(X, y, theta, theta0):\n    return {{{table}}}[X.tobytes()]")
    assert Desk(notebook).check("scores").startswith("✓")
    assert graded(notebook)[0]["scores"] == 0


@pytest.mark.parametrize("edit", ["", "while True: pass", "np = None\nxi = [0, 0, 0.5, 1, 3]", "raise SystemExit"])
def test_editing_the_coachs_cell_changes_no_mark(edit):
    notebook = solved(xi=None, slack="def slack(X, y, theta, theta0):\n    return 1 - scores(X, y, theta, theta0)")
    before = graded(notebook)
    coach_cell(notebook)["source"] = edit
    assert graded(notebook) == before


def in_a_kernel(notebook, folder):
    document = nbformat.from_dict(notebook | {"cells": [cell | {"source": text(cell)} for cell in notebook["cells"]]})
    NotebookClient(document, allow_errors=True, resources={"metadata": {"path": str(folder)}}).execute()
    return {cell.source: cell.outputs for cell in document.cells if cell.cell_type == "code"}


def test_in_a_real_kernel_a_failure_is_an_error_with_no_traceback(course):
    notebook = solved(
        xi=None,
        slack="def slack(X, y, theta, theta0):\n    s = scores(X, y, theta, theta0)\n    return np.maximum(0, 1 + s)",
    )
    outputs = in_a_kernel(notebook, course.root)
    (error,) = outputs['coach.check("slack")']
    shown = re.sub(r"\x1b\[\d+m", "", "\n".join(error.traceback))
    assert "    return np.maximum(0, 1 + s)\n                         ^^^^^ " in shown
    assert "mlbank" not in shown
    assert "Traceback" not in shown
    assert "not answered yet" in outputs['coach.check("xi")'][0].evalue
    assert "passes all" in outputs['coach.check("scores")'][0].text
    assert outputs["coach.summary()"][0].text.splitlines() == [
        "✓ Pass the practice cases: scores",
        "✗ Not right yet: slack",
        "✗ Not answered: xi",
        "○ Answered, but the value is not checked here: my_xi, places, total_slack, upset",
    ]
    path = course.root / "slack.ipynb"
    path.write_bytes(saved(solved(slack="def slack(X, y, theta, theta0):\n    return 1 - scores(X, y, theta, theta0)")))
    assert "VALIDATION FAILED ON 1 CELL" in course.nbgrader("validate", path, expect=None).stdout


def test_the_self_study_edition_checks_every_value(course):
    course.mlbank("release", "--practice", "slack")
    blank = json.loads((course.root / "practice/slack/slack.ipynb").read_text())
    for cell in blank["cells"]:
        cell["source"] = text(cell).replace("raise NotImplementedError()", "pass")
    desk = Desk(blank)
    own = np.round(simulator("slack").exercise.key("my_xi", "practice").expected[0], 2).tolist()
    for question, value, said in [
        ("xi", [0, 0, 0.5, 1, 3], "is right"),
        ("xi", [0, 0, 1.5, 1, 3], "counted from 1: 3."),
        ("xi", [-2, 0, 0.5, 1, 3], "negative slack"),
        ("my_xi", own, "is right"),
        ("total_slack", "d", "There is a link"),
    ]:
        desk.names[question] = value
        assert said in desk.check(question)


def test_an_exam_has_no_coach(course):
    course.configure("c.MLBank.coach = False")
    course.mlbank("release", "slack")
    assert "coach" not in (course.root / "release/slack/slack.ipynb").read_text()
    course.mlbank("check", "slack")


OWN = """
from mlbank.exercise import *

def ordered(items):
    return sorted(items)

@question(inputs=lambda rng: [((3, 1, 2, 9), 5), ((4, 4, 7), 4), ((), 1)], examples=[((1, 2), 0)])
def count_below(items, limit):
    return len([item for item in ordered(items) if item < limit])

count_below.alternative(count_below.reference)

@question(inputs=lambda rng: [(rng.normal(size=4).tolist(),) for _ in range(3)], examples=[([1.0, 2.0],)])
def some_member(items):
    return ordered(items)[0]

some_member.alternative(some_member.reference)

@some_member.requires
def low(answer, items):
    "It is not among the two lowest."
    return answer in ordered(items)[:2]

@by_hand()
def evens():
    return [2, 4, 6]
"""


def test_an_instructors_exercise_gets_lines_and_keeps_its_secrets(course):
    right = "def count_below(items, limit):\n    n = 0\n    for item in items:\n        n += item < limit\n    return n"
    models = {
        "count_below": right,
        "some_member": "def some_member(items):\n    return min(items)",
        "evens": "evens = [2, 4, 6]",
    }
    authors.write(course, "own", authors.asked("own", models), OWN)
    course.mlbank("release", "own")
    course.mlbank("check", "own")
    notebook = authors.filled(course, "own", count_below=right.replace("<", "<="), evens="evens = [2]")
    packed = json.dumps(unpacked(notebook)["packed"])
    assert "sorted" not in packed
    assert "4, 4, 7" not in packed
    desk = Desk(notebook)
    assert all("value is not checked" in desk.check(name) for name in ("some_member", "evens"))
    course.hand_in("s001", notebook, "own")
    course.mlbank("grade", "own")
    assert course.marks("own")["s001"]["count_below"]["line"] == 4
    assert "4, 4, 7" not in course.page("s001", "own")


@pytest.mark.skipif("MLBANK_OLDEST" not in environ, reason="name a Python 3.10 with NumPy 1.26 in MLBANK_OLDEST")
@pytest.mark.parametrize("name", NAMES)
def test_on_the_oldest_python_and_numpy(name, tmp_path):
    bank = simulator(name)
    functions = [question for question, asked in bank.questions.items() if asked.kind == "function"]
    cells = [text(c) for c in solved(name)["cells"] if c["cell_type"] == "code" and not c["metadata"].get("tags")]
    wrong = [bank.code(question, bank.mistakes(question)[0], "s001") for question in functions[-1:]]
    failing = f"try:\n    coach.check({functions[-1]!r})\nexcept AssertionError as error:\n    print(error)"
    (tmp_path / "lesson.py").write_text("\n".join([*cells, *wrong, failing]))
    done = subprocess.run([environ["MLBANK_OLDEST"], "-I", "lesson.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("passes all")) == (0, len(functions)), done.stderr[-2000:]
    # A project's inputs may all be too long to show.
    assert ("An input on which it fails" if name != "project_svm" else "You return +1 and −1") in done.stdout


def test_the_coach_is_python_3_10():
    for source in unpacked(simulator("slack").blank)["sources"].values():
        imports = {
            node.module or ""
            for node in ast.walk(ast.parse(source, feature_version=(3, 10)))
            if isinstance(node, ast.ImportFrom)
        }
        assert {name.partition(".")[0] for name in imports} <= {COACH, *sys.stdlib_module_names}


@pytest.mark.parametrize(("factor", "mistake"), [(3, "factor"), (1.00001, None)])
def test_a_common_factor_is_named_only_where_it_is_beyond_doubt(factor, mistake):
    mark = marks_for("slack", scores=f"def scores(X, y, t, t0):\n    return {factor} * y * (X @ t + t0)")["scores"]
    assert (mark.score, mark.verdict.mistake) == (0, mistake)
