"""`check` must fail on an exercise broken in each way, and name the file, the question and the cause."""

import json
import shutil

import pytest
from damage import cell, edited, text
from support import BIN, CourseDir, run, solved

from mlbank.course.folders import BANK

pytestmark = pytest.mark.xdist_group("check")


def in_module(old, new):
    return lambda notebook, module: module.replace(old, new) if old in module else pytest.fail(old)


def in_notebook(change):
    return lambda notebook, module: change(notebook) and module


def replacing(grade_id, old, new):
    return in_notebook(lambda nb: edited(nb, grade_id, text(cell(nb, grade_id)).replace(old, new)))


MODEL = "np.mean((y - predicted) ** 2)"
ANSWER = "mean_squared_error_answer"
BROKEN = {
    "wrong_model": (replacing(ANSWER, "np.mean", "np.sum"), "wrong_model.ipynb: mean_squared_error: the model answer"),
    "blank_earns": (
        replacing("error_answer", "# Set error to a number.", "error = 10 / 3"),
        "blank_earns.ipynb: error: the blank release earns marks",
    ),
    "too_strict": (
        in_module("/ len(y)", "/ (len(y) + 0.01)"),
        "too_strict.py: mean_squared_error: the correct method with_a_loop does not pass",
    ),
    "weak_inputs": (
        in_module("(1, 2, 5, 20)", "(1, 1)"),
        "weak_inputs.py: mean_squared_error: the mistake a_sum passes",
    ),
    "same_hint": (
        in_module("return np.mean(y - predicted)", "return np.sum((y - predicted) ** 2)"),
        "same_hint.py: error: the mistake not_squared gets the hint of a_sum",
    ),
    "no_hint": (
        in_module('"""This grows with the number of points. What makes a sum a mean?"""', ""),
        "no_hint.py: error: a_sum has no docstring",
    ),
    "leaks": (
        replacing("mean_squared_error", "### BEGIN", f"# {MODEL}\n### BEGIN"),
        "leaks.ipynb: mean_squared_error: the release holds its answer",
    ),
    "stale": (replacing("error", "one number", "a number"), "release/stale/stale.ipynb: the release is not current"),
    "module_raises": (in_module("POINTS =", "1 / 0\nPOINTS ="), "module_raises.py, line 7: ZeroDivisionError"),
    "reference_raises": (
        in_module(f"    return {MODEL}", "    return y[99]"),
        "reference_raises.py: mean_squared_error: the reference raises IndexError",
    ),
    "renamed": (
        in_module("doubled", "twice"),
        "renamed.ipynb: doubled: reference_solutions/renamed.py has no question",
    ),
    "unclosed": (replacing(ANSWER, "### END SOLUTION", ""), f"unclosed.ipynb: the cell {ANSWER}: no end solution"),
    "wrong_test": (replacing("doubled", '"doubled", globals', '"error", globals'), "doubled: its hidden test must be"),
}


@pytest.fixture(scope="module")
def checked(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("check") / "course"))
    course.mlbank("new", "fresh")
    notebook = (course.root / "source" / "fresh" / "fresh.ipynb").read_text()
    module = (course.root / "reference_solutions" / "fresh.py").read_text()
    for name, (breaking, _) in BROKEN.items():
        document = json.loads(notebook.replace("fresh", name))
        (course.root / "reference_solutions" / f"{name}.py").write_text(breaking(document, module))
        (course.root / "source" / name).mkdir()
        (course.root / "source" / name / f"{name}.ipynb").write_text(json.dumps(document))
    course.mlbank("release", *BROKEN, expect=1)
    shutil.copy(course.root / "release" / "fresh" / "fresh.ipynb", course.root / "release" / "stale" / "stale.ipynb")
    return course.mlbank("check", "fresh", *BROKEN, expect=1).stderr


def test_a_new_exercise_is_sound_in_one_language(checked):
    assert "fresh: sound" in checked


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_exercise_fails(checked, name):
    assert f"{name}: FAILED" in checked
    assert BROKEN[name][1] in checked


def test_a_missing_or_outdated_translation_fails(course):
    (course.root / "translations" / "ko").mkdir(parents=True)
    shutil.copy(BANK / "translations" / "ko" / "slack.po", course.root / "translations" / "ko")
    module = course.root / "reference_solutions" / "slack.py"
    module.write_text(module.read_text().replace("Points beyond the margin get", "Safe points get"))
    log = course.mlbank("check", "slack", "normal_equation", expect=1).stderr
    assert "translations/ko/slack.po: the translation of 'Safe points get" in log
    assert "normal_equation: FAILED" in log


def test_a_korean_course(tmp_path):
    run(BIN / "mlbank", "init", "course", "--language", "ko", cwd=tmp_path)
    course = CourseDir(tmp_path / "course")
    assert course.mlbank("check").stderr.count(": sound") == 36
    released = json.loads((course.root / "release" / "slack" / "slack.ipynb").read_text())
    assert "슬랙" in text(released["cells"][0])
    assert "세요" in text(cell(released, "xi_answer"))
    assert "# 여기에 코드를 작성하세요\nraise" in text(cell(released, "xi_answer"))
    course.nbgrader("generate_assignment", "slack")
    assert json.loads((course.root / "release" / "slack" / "slack.ipynb").read_text()) == released
    for grade_id in ("scores_answer", "xi_answer"):
        edited(released, grade_id, text(cell(solved(), grade_id)))
    course.hand_in("s001", edited(released, "slack_answer", "def slack(*a):\n    return 1 - scores(*a)"))
    course.hand_in("english", solved())
    course.mlbank("grade")
    marks = course.marks()
    assert (marks["s001"]["scores"]["score"], marks["s001"]["slack"]["mistake"]) == (2, "not_clipped")
    assert "마진" in marks["s001"]["slack"]["message"]
    assert '<html lang="ko">' in course.page("s001")
    assert "Your result" not in course.page("s001")
    assert {row["status"] for row in marks["english"].values()} == {"correct"}
