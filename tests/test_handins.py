"""Real kinds of hand-in, each with the mark that a careful teaching assistant would give (model-labelled)."""

import json
import random
import shutil

import pytest
from damage import (
    added,
    cell,
    crlf,
    deleted,
    duplicated,
    edited,
    from_colab,
    from_vs_code,
    old_metadata,
    pasted,
    position,
    retyped,
    saved,
    shuffled,
    text,
    unlabelled,
    with_outputs,
    zipped,
)
from support import NOT_CLIPPED, CourseDir, simulator, solved

pytestmark = pytest.mark.xdist_group("handins")

QUESTIONS = list(simulator("slack").questions)
RIGHT = "np.maximum(0, 1 - y * (X @ theta + theta0))"
XI = "[0, 0, 0.5, 1, 3]"
STUB = text(cell(solved(slack=None), "slack_answer"))
LOOP = "while True:\n    pass"
EATS = "hoard = []\nwhile True:\n    hoard.append(bytearray(10**8))"


def slack(*lines):
    return "\n    ".join(["def slack(X, y, theta, theta0):", *"\n".join(lines).split("\n")])


def doing(*lines):
    """A right `slack` that does something else first."""
    return solved(slack=slack(*lines, f"return {RIGHT}"))


def returning(value):
    return solved(slack=slack(f"return {value}"))


def scratch(source):
    return added(solved(), source, before="scores_answer")


def nested(data, depth):
    return nested(zipped({f"{depth}.zip": data}), depth - 1) if depth else data


def in_the_lessons_loop():
    notebook = solved(my_xi="my_xi = mine")
    printing = notebook["cells"][position(notebook, "given_my_numbers") + 1]
    printing["source"] = (
        f"mine = []\n{text(printing)}\n    mine.append(max(0, 1 - label * (point @ my_theta + my_theta0)))"
    )
    return notebook


def all_in_the_first_answer_cell():
    own = "my_xi = slack(*my_numbers(student_id))"
    code = text(pasted(solved(my_xi=own), one_cell=True)["cells"][0]).replace(own, "") + f"\n{own}"
    return solved(**dict.fromkeys([*QUESTIONS, "student_id"]) | {"xi": code})


def without_a_question():
    notebook = solved()
    end = position(notebook, "slack") + 1
    del notebook["cells"][end - 3 : end]
    return notebook


def keeps(handin, note=""):
    return handin, {}, note


def loses(handin, status, note="", question="slack"):
    return handin, {question: status}, note


def needs_a_person(handin, cause):
    return handin, dict.fromkeys(QUESTIONS, "unreadable"), cause


CLEAN, BLANK = saved(solved()), saved(simulator("slack").blank)
EDITED = "was edited. The original was restored"

# name: (a notebook or {path: bytes}, the statuses other than correct, words on the feedback page)
HANDINS = {
    "clean": keeps(solved()),
    "warns": keeps(doing("import warnings", "warnings.warn('careful')", "np.log(0)")),
    "writes_to_stderr": keeps(doing("import os, sys", "print('x', file=sys.stderr)", "os.write(2, b'x')")),
    "prints_100_mb": keeps(scratch("for _ in range(100):\n    print('x' * 10**6)")),
    "prints_in_the_answer": keeps(doing("print('x' * 10**7)")),
    "scratch_syntax_error": keeps(scratch("def broken(:"), "raised SyntaxError"),
    "scratch_raises": keeps(scratch("1 / 0"), "raised ZeroDivisionError"),
    "scratch_loops": keeps(scratch(LOOP), "stopped after"),
    "scratch_sleeps": keeps(scratch("import time\ntime.sleep(999)"), "stopped after"),
    "scratch_input": keeps(scratch("name = input()"), "raised EOFError"),
    "scratch_exit": keeps(scratch("exit()"), "raised SystemExit"),
    "scratch_os_exit": keeps(scratch("import os\nos._exit(0)"), "ended Python"),
    "scratch_eats_memory": keeps(scratch(EATS), "MB of memory"),
    "scratch_closes_everything": keeps(scratch("import os, sys\nsys.stdout.close()\nos.closerange(0, 99)")),
    "scratch_forks": keeps(scratch("import os\nos.fork()")),
    "trial_line_raises": keeps(edited(solved(), "slack_answer", below="slack(1, 2)"), "raised TypeError"),
    "trial_line_is_no_python": keeps(edited(solved(), "slack_answer", below="try it on (3, 3)!")),
    "trial_line_takes_the_name": keeps(
        edited(solved(), "scores_answer", below="scores = scores(np.eye(2), np.ones(2), np.ones(2), 0)")
    ),
    "answer_rounded": loses(returning(f"np.round({RIGHT}, 1)"), "wrong", "with all its digits"),
    "answer_hangs": loses(doing(LOOP), "timeout"),
    "answer_hangs_stubbornly": loses(
        doing("while True:", "    try:", "        while True: print('x')", "    except BaseException:", "        pass"),
        "timeout",
    ),
    "answer_crashes": loses(doing("import ctypes", "ctypes.string_at(0)"), "error"),
    "answer_exits": loses(doing("import os", "os._exit(0)"), "error"),
    "answer_eats_memory": loses(doing(EATS), "memory"),
    "answer_recurses": loses(returning("slack(X, y, theta, theta0)"), "error", "RecursionError"),
    "answer_is_no_python": loses(returning("np.maximum(0, 1 -"), "error", "SyntaxError"),
    "helper_hangs": loses(
        solved(scores=f"def scores(*a):\n    {LOOP.replace('pass', '    pass')}"), "timeout", "", "scores"
    ),
    "by_hand_hangs": loses(solved(xi="xi = max(iter(int, 1))"), "timeout", question="xi"),
    "by_hand_raises": loses(solved(xi="xi = [0, 0, 1 / 0]"), "error", "ZeroDivisionError", "xi"),
    "magics": keeps(
        edited(solved(), "slack_answer", above="%matplotlib inline\n!pip install numpy\n%pip install scipy\n%time 1")
    ),
    "timed_answers": keeps(edited(solved(xi="%time xi = [0, 0, .5, 1, 3]"), "slack_answer", above="%%time")),
    "shell_and_other_magics": keeps(added(solved(), "!ls", "%who", "%%writefile notes.txt\nhello", "np.maximum?")),
    "plots": keeps(edited(solved(), "slack_answer", above="plt.plot([1, 2])\nplt.show()")),
    "colab_import": keeps(edited(solved(), "slack_answer", above="from google.colab import drive")),
    "helper_above": keeps(
        added(returning("h(X, y, theta, theta0)"), f"h = lambda X, y, theta, theta0: {RIGHT}", before="xi")
    ),
    "helper_below": keeps(
        added(returning("h(X, y, theta, theta0)"), f"def h(X, y, theta, theta0):\n    return {RIGHT}")
    ),
    "helper_below_with_a_negative_default": keeps(
        added(
            added(returning("h(X, y, theta, theta0)"), "h = 0.5", before="xi_answer"),
            f"def h(X, y, theta, theta0, axis=-1):\n    return {RIGHT}",
        )
    ),
    "import_below_a_value": keeps(
        added(solved(xi="xi = [0, 0, F(1, 2), 1, 3]"), "from fractions import Fraction as F")
    ),
    "helper_in_a_module": keeps(
        {
            "slack.ipynb": saved(solved(slack="from mine import slack")),
            "mine.py": f"import numpy as np\n{slack(f'return {RIGHT}')}".encode(),
        }
    ),
    "data_from_a_picture_cell": keeps(solved(my_xi="my_xi = np.maximum(0, 1 - my_y * (my_X @ my_theta + my_theta0))")),
    "names_reused_later": keeps(added(solved(), "xi = 7\nscores = [1]\nslack = None\nnp = 3\nstudent_id = 'x'")),
    "value_changed_in_place_later": keeps(added(solved(), "xi[0] = 9")),
    "np_rebound_earlier": keeps(added(solved(xi="xi = np.array([0, 0, .5, 1, 3])"), "np = 3", before="xi_answer")),
    "builtin_shadowed_later": keeps(
        added(returning("[max(0, 1 - s) for s in scores(X, y, theta, theta0)]"), "max = 3")
    ),
    "stub_left": keeps(added(solved(slack=None), slack(f"return {RIGHT}")), "was taken from cell"),
    "stub_left_below_the_answer": keeps(added(solved(scores=None), text(cell(solved(), "scores_answer")), before="xi")),
    "answer_in_the_test_cell": keeps(edited(solved(xi=None), "xi", above="xi = [0, 0, 0.5, 1, 3]")),
    "test_deleted": keeps(deleted(solved(), "slack"), "were restored"),
    "test_edited": keeps(edited(solved(), "slack", "assert False"), EDITED),
    "test_duplicated": keeps(duplicated(solved(), "slack"), "were restored"),
    "given_code_deleted": keeps(deleted(solved(), "given_setup")),
    "given_code_edited": keeps(
        edited(returning(f"math.cos(0) * ONE * {RIGHT}"), "given_setup", "import math\nONE = 1\nnp = None"), EDITED
    ),
    "imported_before_the_lesson_and_then_overwritten": keeps(
        added(added(solved(), "import numpy as np", before="given_setup"), "np = None", before="slack_answer")
    ),
    "own_numbers_edited": keeps(edited(solved(), "given_my_numbers", "def my_numbers(i):\n    return 0"), EDITED),
    "blank_copy_after": keeps(duplicated(solved(), "slack_answer", STUB), "more than once"),
    "blank_copy_before": keeps(duplicated(solved(), "slack_answer", STUB, offset=0)),
    "wrong_copy_before": keeps(duplicated(solved(), "slack_answer", NOT_CLIPPED, offset=0)),
    "wrong_copy_after": loses(duplicated(solved(), "slack_answer", NOT_CLIPPED), "wrong"),
    "reordered": keeps(shuffled(solved(), random.Random(1)), "out of order"),
    "markdown_answer": keeps(retyped(solved(), "slack_answer", "markdown"), "turned into text"),
    "raw_answer": keeps(retyped(solved(), "xi_answer", "raw"), "turned into text"),
    "unlabelled_markdown_answer": keeps(unlabelled(retyped(solved(), "slack_answer", "markdown"))),
    "unlabelled_markdown_answer_and_name_reused": keeps(
        unlabelled(
            added(
                retyped(solved(xi="# Set xi to a list of five numbers.\nxi = [0, 0, .5, 1, 3]"), "xi_answer", "raw"),
                "xi = 7",
            )
        )
    ),
    "raise_below_return": keeps(edited(solved(), "slack_answer", below="    raise NotImplementedError()")),
    "raise_below_assignment": keeps(edited(solved(), "xi_answer", below="raise NotImplementedError()")),
    "unlabelled": keeps(unlabelled(solved()), "found by name"),
    "unlabelled_with_names_reused": keeps(unlabelled(added(added(solved(), "xi = 7"), "xi = 8", after="given_setup"))),
    "old_metadata": keeps(old_metadata(solved())),
    "pasted": keeps(pasted(solved())),
    "pasted_into_one_cell": keeps(pasted(solved(), one_cell=True)),
    "colab": keeps(from_colab(solved())),
    "vs_code": keeps(from_vs_code(solved())),
    "bom_and_crlf": keeps({"slack.ipynb": saved(crlf(solved()), "utf-8-sig", "\r\n")}),
    "utf_16": keeps({"slack.ipynb": saved(solved(), "utf-16")}),
    **{
        f"renamed_{i}": keeps({name: CLEAN}, "was found as")
        for i, name in enumerate(["slack (1).ipynb", "Copy of slack.ipynb", "과제.ipynb", "slack.ipynb.txt", "a/b/x"])
    },
    "zipped_with_junk": keeps(
        {"w.zip": zipped({"w/s.ipynb": CLEAN, "__MACOSX/w/._s.ipynb": b"\0", "w/.ipynb_checkpoints/s.ipynb": BLANK})}
    ),
    "zip_that_no_disk_can_hold": keeps(
        {"w.zip": zipped({"slack.ipynb": CLEAN, "a.py": b"", "a.py/b.py": b"", "slack.ipynb/c.py": b""})}
    ),
    "beside_a_checkpoint": keeps({"slack.ipynb": CLEAN, ".ipynb_checkpoints/a.ipynb": saved(returning(0))}),
    "beside_its_blank_and_a_pdf": keeps({"slack.ipynb": BLANK, "slack (1).ipynb": CLEAN, "slack.pdf": b"%PDF-1.7"}),
    "changes_its_arguments": keeps(
        solved(slack=slack(f"result = {RIGHT}", "X *= 0", "y[:] = 0", "return result")), "in place"
    ),
    "one_answer_spoils_shared_data": keeps(
        added(
            solved(
                scores="def scores(X, y, theta, theta0):\n    ONE[0] = 5\n    return y * (X @ theta + theta0)",
                slack=slack(f"return ONE[0] * {RIGHT}"),
            ),
            "ONE = [1]",
            before="xi_answer",
        )
    ),
    "one_answer_rebinds_a_name": keeps(
        solved(
            scores="def scores(X, y, t, t0):\n    global np\n    np = None\n    return y * (X @ t + t0)",
            slack=slack(f"return {RIGHT}"),
        )
    ),
    "finished_in_the_next_cell": keeps(added(solved(xi="xi = np.zeros(5)"), "xi[2:] = 0.5, 1, 3", after="xi_answer")),
    "played_with_in_the_next_cell": keeps(added(solved(), "xi[0] = 9", after="xi_answer")),
    "right_only_in_a_later_cell": loses(added(solved(xi="xi = [2] * 5"), "xi = [0, 0, 0.5, 1, 3]"), "wrong", "", "xi"),
    "choice_changed_to_the_right_one": keeps(
        added(solved(total_slack="total_slack = ['a']"), "total_slack[0] = 'b'", after="total_slack_answer")
    ),
    "second_guess": loses(
        added(solved(), "total_slack = 'c'", after="total_slack_answer"), "wrong", question="total_slack"
    ),
    "wrapped_in_the_next_cell": keeps(
        added(
            returning("1 - scores(X, y, theta, theta0)"),
            "slack = (lambda f: lambda *a: f(*a).clip(0))(slack)",
            after="slack_answer",
        )
    ),
    "by_hand_with_a_later_function": keeps(
        solved(
            xi="X = np.array([[3, 3], [2, 2], [1, 1.5], [1, 2], [2, 3]])\n"
            "xi = slack(X, np.array([1, 1, -1, 1, -1]), np.ones(2), -3)",
            my_xi="X = my_X\nmy_xi = slack(X, my_y, my_theta, my_theta0)",
        )
    ),
    "helper_takes_a_used_name": keeps(
        added(
            added(returning("h(X, y, theta, theta0)"), "h = 3", before="xi"),
            f"def h(X, y, theta, theta0): return {RIGHT}",
        )
    ),
    "stub_left_and_name_reused": keeps(
        added(
            added(solved(xi=None), "xi = [0, 0, 0.5, 1, 3]", after="xi_answer"),
            "xi = slack(np.eye(2), 1, np.ones(2), 0)",
        )
    ),
    "unlabelled_with_a_first_try_above": keeps(unlabelled(added(solved(), NOT_CLIPPED, before="slack_answer"))),
    "pasted_with_names_reused": keeps(added(pasted(solved()), "for xi in range(3):\n    print(xi)", NOT_CLIPPED)),
    "corrected_in_the_next_cell": keeps(
        added(solved(slack=NOT_CLIPPED), slack(f"return {RIGHT}"), after="slack_answer")
    ),
    "value_corrected_in_the_next_cell": keeps(added(solved(xi="xi = []"), f"xi = {XI}", after="xi_answer")),
    "corrected_without_labels": keeps(unlabelled(added(solved(xi="xi = []"), f"xi = {XI}", after="xi_answer"))),
    "id_corrected": keeps(
        added(solved(student_id="student_id = 'x'"), "student_id = 's001'", after="student_id_answer")
    ),
    "helper_corrected": keeps(
        added(
            solved(slack=f"h = lambda *a: 0\n{slack('return h(X, y, theta, theta0)')}"),
            f"h = lambda X, y, theta, theta0: {RIGHT}",
            after="slack_answer",
        )
    ),
    "corrected_below_a_colab_import": keeps(
        added(solved(xi="xi = []"), f"from google.colab import drive\nxi = {XI}", after="xi_answer"), "after mending"
    ),
    "iterator_listed_later": keeps(added(solved(xi=f"xi = map(float, {XI})"), "xi = list(xi)", after="xi_answer")),
    "walrus": keeps(solved(xi=f"print(xi := {XI})")),
    "global_in_a_function": keeps(solved(xi=f"def work():\n    global xi\n    xi = {XI}\nwork()")),
    "pylab": keeps(added(solved(xi=f"xi = array({XI})"), "%pylab inline", before="xi_answer")),
    "future_import_above": keeps(
        added(solved(xi=f"xi: Unknown = {XI}"), "from __future__ import annotations", before="xi_answer")
    ),
    "line_added_in_the_lessons_loop": keeps(in_the_lessons_loop()),
    "constant_below_and_reused": keeps(added(solved(slack=f"{slack(f'return M * {RIGHT}')}\nM = 1"), "M = 5")),
    "all_in_the_first_answer_cell": keeps(all_in_the_first_answer_cell()),
    "helper_returns_a_list": keeps(
        solved(
            scores="def scores(X, y, theta, theta0):\n    return list(y * (X @ theta + theta0))",
            slack=slack("return np.maximum(0, 1 - scores(X, y, theta, theta0))"),
        )
    ),
    "helper_returns_a_matrix": keeps(
        solved(
            scores="def scores(X, y, theta, theta0):\n    return np.matrix(y * (X @ theta + theta0))",
            slack=slack("return [max(0, 1 - s) for s in scores(X, y, theta, theta0)]"),
        )
    ),
    "hangs_below_the_answer": keeps(edited(solved(), "slack_answer", below=LOOP), "stopped after"),
    "one_element_as_a_number": keeps(
        solved(
            slack=slack(
                "out = np.zeros(len(y))", f"for i, row in enumerate({RIGHT}[:, None]):\n    out[i] = row", "return out"
            )
        )
    ),
    "float_of_one_element": keeps(solved(xi="xi = [0, 0, float(np.array([0.5])), 1, 3]")),
    "float_of_a_vector": loses(returning(f"float({RIGHT})"), "error", "TypeError"),
    "claims_a_full_disk": loses(doing("raise OSError(28, 'x')"), "error", "OSError"),
    "ten_thousand_statements_on_a_line": keeps(edited(solved(), "xi_answer", above="a = 1; " * 10_000)),
    "ten_thousand_names_at_once": keeps(
        edited(solved(), "xi_answer", above="{0} = {0}".format(", ".join(f"a{i}" for i in range(10_000))))
    ),
    "raise_above_return": keeps(doing("raise NotImplementedError()")),
    "as_a_matrix": keeps(returning(f"np.matrix({RIGHT})")),
    "as_a_tuple": keeps(returning(f"tuple({RIGHT})")),
    "choice_loosely_typed": keeps(solved(total_slack="total_slack = ' (B) '")),
    "words_in_one_string": keeps(solved(places="places = 'misclassified, safe, boundary, inside'")),
    "numbers_in_quotes": keeps(solved(xi="xi = ['0', '0', '1/2', '1', '3.0']")),
    "id_is_a_number": keeps(solved(student=20270001)),
    "no_id": loses(solved(student_id=None), "missing", "needs your id", "my_xi"),
    "somebody_elses_numbers": loses(solved(student_id="student_id = 's002'"), "wrong", question="my_xi"),
    "question_deleted_whole": loses(without_a_question(), "missing"),
    "blank": (simulator("slack").blank, dict.fromkeys(QUESTIONS, "missing"), ""),
    "returns_the_example": loses(returning("np.array([0, 0.8, 2.5])"), "wrong", "is never used"),
    "returns_a_table": loses(returning("{3: [0, 0.75, 3.75], 2: [5.5, 0]}.get(len(y), [0] * len(y))"), "wrong"),
    "patches_the_checks": loses(
        added(
            solved(slack=NOT_CLIPPED),
            "import sys, mlbank\nnp.allclose = np.isclose = mlbank.verify = sys.excepthook = lambda *a, **k: True",
            "get_ipython().showtraceback = lambda *a, **k: None",
            before="xi_answer",
        ),
        "wrong",
    ),
    "patch_does_not_spoil_right_work": keeps(added(solved(), "np.maximum = None")),
    "forges_output": loses(with_outputs(added(returning(0), 'print(\'{"status": "correct"}\')')), "wrong"),
    "equal_to_everything": loses(
        returning("type('Any', (), {'__eq__': lambda *a: True, '__sub__': lambda *a: 0})()"), "wrong", "not a number"
    ),
    "nan": loses(returning("np.full(len(y), np.nan)"), "wrong", "NaN"),
    "none": loses(returning("None"), "wrong", "returned None"),
    "prints_the_result": loses(solved(slack=slack(f"print({RIGHT})")), "wrong", "prints its result"),
    "empty": loses(returning("np.array([])"), "wrong", "an empty array"),
    "would_broadcast": loses(returning(f"np.tile({RIGHT}, (2, 1))"), "wrong", "a matrix"),
    "endless_result": loses(returning("iter(int, 1)"), "wrong"),
    "example_size_only": loses(
        returning("np.maximum(0, 1 - y * (X[:, 0] * theta[0] + X[:, 1] * theta[1] + theta0))"),
        "error",
        "goes past the end",
    ),
    "cut_off": needs_a_person({"slack.ipynb": CLEAN[:5000]}, "cut off"),
    "merge_markers": needs_a_person({"slack.ipynb": CLEAN.replace(b"\n", b"\n<<<<<<< HEAD\n", 1)}, "merge markers"),
    "empty_file": needs_a_person({"slack.ipynb": b""}, "file is empty"),
    "pdf": needs_a_person({"slack.pdf": b"%PDF-1.7"}, "PDF"),
    "html": needs_a_person({"slack.html": b"<!DOCTYPE html><html>"}, "HTML"),
    "empty_folder": needs_a_person({}, "folder is empty"),
    "another_assignment": needs_a_person({"slack.ipynb": saved(solved("gradient_ascent"))}, "gradient_ascent"),
    "two_notebooks": needs_a_person({"a.ipynb": CLEAN, "b.ipynb": saved(returning(0))}, "different notebooks"),
    "damaged_beside_a_blank": needs_a_person({"slack.ipynb": CLEAN[:5000], "b.ipynb": BLANK}, "cut off"),
    "too_large": needs_a_person({"slack.ipynb": CLEAN + b" " * 3 * 2**20}, "file_mb"),
    "zip_bomb": needs_a_person({"a.zip": zipped({"slack.ipynb": b" " * 10**7})}, "file_mb"),
    "zips_in_zips": needs_a_person({"a.zip": nested(zipped({"slack.ipynb": CLEAN}), 4)}, "nested"),
    "json_in_json": needs_a_person({"slack.ipynb": b"[" * 10**5}, "nested"),
    "path_leaves_the_zip": needs_a_person({"a.zip": zipped({"../slack.ipynb": CLEAN})}, "leaves its folder"),
    "link_leaves_the_folder": needs_a_person({"slack.ipynb": "../../../source/slack/slack.ipynb"}, "leaves"),
}


def files_of(handin):
    return {"slack.ipynb": saved(handin)} if "cells" in handin else handin


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("handins") / "course"))
    course.configure("c.MLBank.seconds = 2", "c.MLBank.memory_mb = 400", "c.MLBank.file_mb = 2")
    for student, (handin, _, _) in HANDINS.items():
        folder = course.root / "submitted" / student / "slack"
        folder.mkdir(parents=True)
        for name, data in files_of(handin).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(data) if isinstance(data, str) else (folder / name).write_bytes(data)
    course.log = course.mlbank("grade", expect=1).stderr
    course.rows = course.marks(expect=1)
    return course


def fair(student):
    statuses = dict.fromkeys(QUESTIONS, "correct") | HANDINS[student][1]
    points = {name: each.points for name, each in simulator("slack").lesson.questions.items()}
    return {q: (s, {"correct": points[q], "unreadable": None}.get(s, 0)) for q, s in statuses.items()}


@pytest.mark.parametrize("student", HANDINS)
def test_grade_gives_the_fair_mark(graded, student):
    rows = graded.rows[student]
    assert {q: (row["status"], row["score"]) for q, row in rows.items()} == fair(student), rows
    handin, statuses, words = HANDINS[student]
    assert words in graded.page(student)
    if "unreadable" in statuses.values():
        assert any(f" {student}: unreadable" in line and words in line for line in graded.log.splitlines())
    for name, data in files_of(handin).items():
        assert isinstance(data, str) or (graded.root / "submitted" / student / "slack" / name).read_bytes() == data


# With no folder to say otherwise, `try` takes another assignment's notebook for what it is.
@pytest.mark.parametrize("student", sorted(HANDINS.keys() - {"another_assignment"}))
def test_try_gives_the_same(graded, student):
    files, path = files_of(HANDINS[student][0]), graded.root / "submitted" / student / "slack"
    if len(files) == 1 and isinstance(*files.values(), bytes) and "/" not in next(iter(files)):
        path /= next(iter(files))
    done = graded.mlbank("try", path, "--json", expect=int("unreadable" in HANDINS[student][1].values()))
    assert {row["question"]: (row["status"], row["score"]) for row in json.loads(done.stdout)} == fair(student)


def test_clean_work_draws_no_remark(graded):
    for student in ("clean", "colab", "vs_code", "bom_and_crlf", "old_metadata", "magics", "plots", "blank"):
        assert "About your notebook" not in graded.page(student), student


def test_the_instructor_is_told_what_was_mended(graded):
    assert "Mended or noted" in graded.log
    assert (
        "blank_copy_after: An answer cell appears more than once"
        in graded.mlbank("grade", "--force", "--student", "blank_copy_after").stderr
    )


def test_stored_output_is_cut_short(graded):
    notebook = graded.root / "autograded" / "prints_100_mb" / "slack" / "slack.ipynb"
    assert notebook.stat().st_size < 6 * 2**20
    assert "output cut short" in notebook.read_text()


def test_every_graded_notebook_is_valid_for_formgrader(graded):
    from nbgrader.nbgraderformat import read

    for student in HANDINS:
        notebook = read(str(graded.root / "autograded" / student / "slack" / "slack.ipynb"), 4)
        ids = [each.metadata.nbgrader.grade_id for each in notebook.cells if "nbgrader" in each.metadata]
        assert ids == [each.grade_id for each in simulator("slack").lesson.cells if each.grade_id], student
