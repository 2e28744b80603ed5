"""An instructor's term: regrades, marks, lateness, exports, and calls that go wrong."""

import csv
import json
import shutil
import sqlite3
from importlib import metadata

import pytest
from damage import saved, with_outputs
from support import BIN, NOT_CLIPPED, run, solved

from mlbank import Problem
from mlbank.course.deadlines import parse_time


def totals(course, column="score", **options):
    return {
        row["student_id"]: row[column] for row in csv.DictReader(course.mlbank("export", **options).stdout.splitlines())
    }


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_one_mistake_costs_once(course):
    reversed_sigmoid = "def sigmoid(z):\n    return 1 / (1 + np.exp(z))"
    mean = "def gradient(X, y, theta):\n    return X.T @ (y - sigmoid(X @ theta)) / len(y)"
    name = "gradient_ascent"
    course.hand_in("one", solved(name, sigmoid=reversed_sigmoid), name)
    course.hand_in("blank", solved(name, sigmoid=None), name)
    course.hand_in("two", solved(name, sigmoid=reversed_sigmoid, gradient=mean), name)
    by_code = "theta_new = ascent_step(np.array([[1, 2], [1, -1]]), np.array([1, 0]), np.zeros(2), 0.5)"
    course.hand_in("by_hand", solved(name, gradient=mean, theta_new=by_code), name)
    course.mlbank("grade")
    marks = course.marks()
    lost = {
        student: {q for q, row in rows.items() if row["score"] < row["max_score"]} for student, rows in marks.items()
    }
    assert lost == {
        "one": {"sigmoid"},
        "blank": {"sigmoid"},
        "two": {"sigmoid", "gradient"},
        "by_hand": {"gradient", "theta_new"},
    }
    assert "mean" in marks["two"]["gradient"]["mistake"]
    assert "with a correct <code>sigmoid</code> in place of yours" in course.page("one", name)


def test_a_stand_in_has_the_shape_of_the_students_own(course):
    column = "def scores(X, y, theta, theta0):\n    return (X @ theta + theta0)[:, None]"
    slack = "def slack(X, y, theta, theta0):\n    return np.maximum(0, 1 - scores(X, y, theta, theta0)[:, 0])"
    course.hand_in("s001", solved(scores=column, slack=slack))
    course.mlbank("grade")
    assert [course.marks()["s001"][q]["status"] for q in ("scores", "slack")] == ["wrong", "correct"]


def test_a_stand_in_does_not_copy_a_wrong_shape(tmp_path):
    wrong = "def gradient(X, y, theta):\n    return X.T @ (X @ theta[:, None] + y.reshape(-1, 1))"
    (tmp_path / "lms.ipynb").write_bytes(saved(solved("lms", gradient=wrong)))
    rows = json.loads(run(BIN / "mlbank", "try", "lms.ipynb", "--json", cwd=tmp_path).stdout)
    assert [row["question"] for row in rows if not row["score"]] == ["gradient"]


def test_hidden_tests_may_be_spelt_another_way_and_lessons_may_share_a_folder(course):
    folder = course.root / "source" / "week"
    folder.mkdir()
    for name in ("slack", "normal_equation"):
        shutil.move(course.root / "source" / name / f"{name}.ipynb", folder)
    rewrite(folder / "slack.ipynb", "from mlbank import verify", "import mlbank")
    rewrite(folder / "slack.ipynb", '"verify(', '"mlbank.verify(')
    course.mlbank("release", "week")
    course.mlbank("check", "week")
    handin = course.hand_in("a", solved(slack=NOT_CLIPPED), "week")
    (handin / "other.ipynb").write_bytes(saved(solved("normal_equation")))
    course.mlbank("grade")
    assert {q: row["mistake"] for q, row in course.marks()["a"].items() if not row["score"]} == {"slack": "not_clipped"}


def test_a_spare_notebook_in_the_release_is_no_lesson(course):
    shutil.copy(course.root / "release" / "slack" / "slack.ipynb", course.root / "release" / "slack" / "spare.ipynb")
    (course.root / "submitted" / "a" / "slack").mkdir(parents=True)
    (course.root / "submitted" / "a" / "slack" / "mine.ipynb").write_bytes(saved(solved()))
    course.mlbank("grade")
    assert totals(course) == {"a": "14.0"}


def test_what_the_model_answer_fails_is_said_first_and_is_no_zero(course):
    rewrite(course.root / "source" / "slack" / "slack.ipynb", "xi = [0, 0, 0.5, 1, 3]", "xi = [0, 0, 0.5, 1, 4]")
    course.hand_in("right", solved(student="right"))
    course.hand_in("wrong", solved(student="wrong", xi="xi = [0, 0, 0.5, 1, 4]", slack=NOT_CLIPPED))
    log = course.mlbank("grade", expect=1).stderr
    assert log.index("slack.ipynb's model answer fails xi on this machine") < log.index("2 graded")
    marks = course.marks(expect=1)
    assert [marks[s][q]["score"] for s in marks for q in ("xi", "slack")] == [2, 3, None, 0]


def test_version(tmp_path):
    assert run(BIN / "mlbank", "--version", cwd=tmp_path).stdout == f"mlbank {metadata.version('mlbank')}\n"


def test_only_what_changed_is_regraded_and_a_persons_mark_stays(course):
    course.hand_in("a", solved(student="a"))
    course.hand_in("b", solved(student="b", slack=NOT_CLIPPED, xi="xi = [0, 0, 0, 0, 0]"))
    assert "2 graded" in course.mlbank("grade").stderr
    assert "0 graded, 2 unchanged" in course.mlbank("grade").stderr
    course.mlbank("mark", "b", "slack", "xi", "1", "--comment", "Half for the method.")

    module = course.root / "reference_solutions" / "slack.py"
    rewrite(module, "Points beyond the margin get", "A better hint: points get")
    assert "moved" not in course.mlbank("grade").stderr
    assert "A better hint" in course.page("b")

    rewrite(course.root / "source" / "slack" / "slack.ipynb", '"points": 3', '"points": 5')
    assert "Marks that moved (1):\n  a: 14 → 16" in course.mlbank("grade").stderr
    assert totals(course) == {"a": "16.0", "b": "10.0"}
    assert "Half for the method." in course.page("b")

    course.hand_in("b", solved(student="b"))
    log = course.mlbank("grade").stderr
    assert "1 graded, 1 unchanged" in log
    assert "b: recheck: xi" in log
    assert totals(course, expect=1)["b"] == "15.0"
    course.mlbank("mark", "b", "slack", "xi", "--clear")
    assert totals(course)["b"] == "16.0"


def test_a_question_can_be_added_after_hand_ins(course):
    source, module = course.root / "source" / "slack" / "slack.ipynb", course.root / "reference_solutions" / "slack.py"
    course.hand_in("a", solved())
    course.mlbank("grade")
    course.mlbank("mark", "a", "slack", "xi", "1")
    for path in (source, module):
        rewrite(path, "total_slack", "the_total")
    assert "Run `mlbank release slack`" in course.mlbank("grade", expect=1).stderr
    course.mlbank("release", "slack")
    course.mlbank("grade")
    marks = course.marks()["a"]
    assert (marks["the_total"]["status"], marks["xi"]["score"], "total_slack" in marks) == ("missing", 1, False)


def test_a_fault_of_ours_is_never_a_zero(course):
    module = course.root / "reference_solutions" / "slack.py"
    course.hand_in("a", solved())
    rewrite(module, "FIVE = ", "FIVE = (None,) * 4\n_ = ")
    assert "a: grader_fault: xi: reference_solutions/slack.py: xi:" in course.mlbank("grade", expect=1).stderr
    marks = course.marks(expect=1)["a"]
    assert (marks["xi"]["status"], marks["xi"]["score"], marks["slack"]["score"]) == ("grader_fault", None, 3)
    assert totals(course, expect=1) == {"a": ""}
    rewrite(module, "import numpy", "import nothing_of_the_kind, numpy")
    course.mlbank("grade", expect=1)
    assert {row["score"] for row in course.marks(expect=1)["a"].values()} == {None}


def test_lateness(course):
    times = {
        "on_time": "2027-03-14 14:59:00.000000 UTC",
        "a_minute": "2027-03-15 00:00:00 Asia/Seoul",
        "two_days": "2027-03-15T16:00:00+00:00",
        "extended": "2027-03-18 10:00:00 +0900",
        "local_clock": "2027-03-14 20:00",
        "same_again": "2027-03-13 10:00:00 UTC",
    }
    for student, time in times.items():
        (course.hand_in(student, solved(student=student)) / "timestamp.txt").write_text(time)
    course.configure('c.MLBank.timezone = "Asia/Seoul"', 'c.MLBank.due = {"slack": "2027-03-14 23:59"}')
    course.mlbank("grade")
    assert set(totals(course).values()) == {"14.0"}
    course.configure("c.MLBank.late_penalty = 0.1", 'c.MLBank.extensions = {"slack": {"extended": "2027-03-18"}}')
    folder = course.hand_in("same_again", with_outputs(solved(student="same_again")))
    (folder / "timestamp.txt").write_text("2027-04-01 10:00:00 UTC")
    course.mlbank("grade")
    assert totals(course) == dict.fromkeys(times, "14.0") | {"a_minute": "12.6", "two_days": "11.2"}
    assert totals(course, "timestamp")["a_minute"] == "2027-03-14 15:00:00+00:00"
    assert "2.8 points were taken off" in course.page("two_days")
    (course.hand_in("unclear", solved()) / "timestamp.txt").write_text("03/04/2027")
    assert "unclear: bad_time: timestamp.txt: '03/04/2027'" in course.mlbank("grade", expect=1).stderr
    assert totals(course, expect=1)["unclear"] == ""


@pytest.mark.parametrize(
    "text", ["03/04/2027", "2027-13-01", "2027-03-14 10:00 Mars/Olympus", "soon", "2027-03-14 9 pm"]
)
def test_an_unclear_time_is_refused(text):
    with pytest.raises(Problem, match="2027-03-14 23:59"):
        parse_time(text)


def test_typed_ids_that_are_shared_or_nobodys(course):
    for student, typed in {"a": "A ", "b": "a", "c": "cc", "d": "d"}.items():
        course.hand_in(student, solved(student=typed))
    log = course.mlbank("grade").stderr
    assert "Typed ids (2):\n  a, b all typed the id 'a'\n  c typed the id 'cc', which is nobody's" in log
    assert set(totals(course).values()) == {"14.0"}


def test_answers_are_revealed_only_on_request(course):
    course.hand_in("a", solved(xi="xi = [1, 1, 1, 1, 1]"))
    course.mlbank("grade")
    assert "0.5, 1, 3" not in course.page("a")
    course.configure("c.MLBank.reveal_answers = True")
    course.mlbank("grade")
    assert "[0, 0, 0.5, 1, 3]" in course.page("a")


def test_a_name_stays_text_in_a_sheet(course):
    course.hand_in("=1+1", solved())
    course.mlbank("grade")
    assert list(totals(course)) == ["'=1+1"]


def test_try_outside_a_course_stores_nothing(tmp_path):
    (tmp_path / "mine.ipynb").write_bytes(saved(solved(slack=NOT_CLIPPED)))
    output = run(BIN / "mlbank", "try", "mine.ipynb", cwd=tmp_path).stdout
    assert output.startswith("slack: 11 / 14")
    assert "Points beyond the margin get negative slack" in output
    assert [path.name for path in tmp_path.iterdir()] == ["mine.ipynb"]


def test_list_is_in_teaching_order(course):
    course.hand_in("a", solved())
    course.mlbank("grade")
    course.hand_in("b", solved())
    rows = [line.split() for line in course.mlbank("list").stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == ["normal_equation", "gradient_ascent", "slack"]
    assert rows[-1] == ["slack", "14", "35", "2", "1"]


def test_work_in_the_wrong_place_is_listed(course):
    course.hand_in("a", solved())
    course.hand_in("b", solved(), "Slack")
    (course.root / "submitted" / "c.ipynb").write_bytes(saved(solved()))
    (course.root / "submitted" / "d").mkdir()  # This is what withdrawing a student's only hand-in leaves.
    log = course.mlbank("grade", expect=1).stderr
    assert [line.split()[0] for line in log.splitlines() if "is not graded" in line] == [
        "submitted/b/Slack",
        "submitted/c.ipynb",
    ]
    assert totals(course, expect=1) == {"a": "14.0"}


def test_wrong_calls(course, tmp_path):
    course.hand_in("a", solved())
    course.mlbank("grade")
    for call, words in {
        "grade slak": "no assignment called slak",
        "grade --student nobody": "nobody has no hand-in",
        "grade --jobs 0": "--jobs",
        "try absent.ipynb": "does not exist",
        "mark a slack slack 4": "from 0 to 3",
        "mark a slack slack nan": "from 0 to 3",
        "mark a slack slak 1": "Choose from: xi",
        "mark b slack slack 1": "no graded hand-in",
        "new slack": "exists already",
        "new ../x": "cannot name",
        "demo source": "other than an untouched demo",
    }.items():
        assert words in course.mlbank(*call.split(), expect=2).stderr
    assert "mlbank init" in run(BIN / "mlbank", "grade", cwd=tmp_path, expect=2).stderr


def test_bad_settings_and_gradebooks_are_named(course):
    course.hand_in("a", solved())
    with sqlite3.connect(course.root / "gradebook.db") as db:
        db.execute("UPDATE mlbank_format SET version = 99")
    assert "newer mlbank" in course.mlbank("grade", expect=1).stderr
    (course.root / "gradebook.db").write_text("not a database" * 100)
    assert "gradebook.db: file is not a database" in course.mlbank("export", expect=1).stderr
    course.configure("c.MLBank.secs = 3")
    assert "unknown field `secs`" in course.mlbank("grade", expect=1).stderr
