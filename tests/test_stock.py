"""Stock nbgrader's commands in an mlbank course, and mlbank in a course that stock nbgrader began."""

import csv
import getpass
import io
import json
import shutil
import sqlite3
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from support import NOT_CLIPPED, CourseDir, solved

GUIDE = Path(find_spec("nbgrader").origin).parent / "docs" / "source" / "user_guide"


def stock(course, *args, **options):
    """Run a stock command, which must show no Python warning, no traceback and no complaint about the settings."""
    log = course.nbgrader(*args, **options).stderr
    assert not any(noise in log for noise in ("Warning:", "Traceback", "not recognized")), log
    return log


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def totals(sheet):
    return {(row["student_id"], row["assignment"]): row["score"] for row in csv.DictReader(io.StringIO(sheet))}


def query(course, sql):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        return db.execute(sql).fetchall()


def test_generate_assignment_writes_what_release_does(course):
    ours = files(course.root / "release")
    (course.root / "release/slack/slack.ipynb").write_text("out of date")
    stock(course, "generate_assignment", "*")
    assert files(course.root / "release") == ours


def test_autograde_feedback_and_export(course):
    course.hand_in("right", solved(student="right"))
    folder = course.hand_in("renamed", solved(student="renamed", slack=NOT_CLIPPED))
    (folder / "slack.ipynb").rename(folder / "slack (1).ipynb")
    (course.hand_in("damaged", {}) / "slack.ipynb").write_text('{"cells": [')
    (course.hand_in("linked", solved()) / "notes.py").symlink_to(course.root / "reference_solutions/slack.py")

    log = stock(course, "autograde", "slack", expect=1)
    assert "graded 4, 0 unchanged" in log
    assert "damaged: unreadable: slack.ipynb: its JSON is cut off" in log
    assert "graded 0, 4 unchanged" in stock(course, "autograde", "slack", expect=1)
    assert "graded 1, 0 unchanged" in stock(course, "autograde", "slack", "--student", "renamed", "--force")
    assert "0 graded, 4 unchanged" in course.mlbank("grade", expect=1).stderr

    pages = files(course.root / "feedback")
    shutil.rmtree(course.root / "feedback")
    stock(course, "generate_feedback", "slack")
    assert files(course.root / "feedback") == pages
    assert sorted(pages) == [f"{student}/slack/slack.html" for student in ("damaged", "linked", "renamed", "right")]
    assert not any(leak in page for page in pages.values() for leak in (b"HIDDEN", b"verify(", b"mlbank.exercise"))

    assert "damaged: left blank" in stock(course, "export", expect=1)
    sheet = (course.root / "grades.csv").read_text()
    assert sheet == course.mlbank("export", expect=1).stdout
    assert list(totals(sheet).values()) == ["", "", "11.0", "14.0"]
    stock(course, "export", "--student", "['right']", "--assignment", "['slack']", "--to", "one.csv")
    assert totals((course.root / "one.csv").read_text()) == {("right", "slack"): "14.0"}


def test_autograde_keeps_to_nbgraders_settings_and_refuses_without_storing_a_mark(course):
    for student in ("enrolled", "excluded", "stranger"):
        course.hand_in(student, solved(student=student))
    query(course, "INSERT INTO student (id) VALUES ('enrolled'), ('excluded')")
    course.configure(
        "c.Autograde.create_student = False",
        "c.CourseDirectory.student_id_exclude = 'excluded'",
        "c.CourseDirectory.groupshared = True",
        "c.Autograde.post_convert_hook = lambda **about: print('hook', about['assignment'], file=open('hook', 'w'))",
    )
    reference = course.root / "reference_solutions/slack.py"
    reference.rename(course.root / "away")
    assert "reference_solutions/slack.py does not exist" in stock(course, "autograde", "slack", expect=1)
    assert query(course, "SELECT * FROM grade") == []
    (course.root / "away").rename(reference)
    assert "stranger is not in the gradebook" in stock(course, "autograde", "slack", expect=1)
    assert list(course.marks(expect=1)) == ["enrolled"]
    assert (course.root / "autograded/enrolled/slack/slack.ipynb").stat().st_mode & 0o777 == 0o664
    assert (course.root / "hook").read_text() == "hook slack\n"


def test_the_exchange_carries_a_notebook_out_and_its_feedback_back(course, tmp_path):
    (tmp_path / "exchange").mkdir()
    (tmp_path / "router").mkdir()
    shared = [
        "c.CourseDirectory.course_id = 'simulated'",
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}",
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}",
    ]
    course.configure(*shared)
    router, student = CourseDir(tmp_path / "router"), getpass.getuser()
    (router.root / "nbgrader_config.py").write_text("\n".join(shared))

    stock(course, "release_assignment", "slack")
    router.nbgrader("fetch_assignment", "slack")
    assert files(router.root / "slack") == files(course.root / "release/slack")
    (router.root / "slack/slack.ipynb").write_text(json.dumps(solved(student=student, slack=NOT_CLIPPED)))
    router.nbgrader("submit", "slack")
    stock(course, "collect", "slack")
    course.mlbank("grade")
    assert course.marks()[student]["slack"]["mistake"] == "not_clipped"
    stock(course, "release_feedback", "slack")
    router.nbgrader("fetch_feedback", "slack")
    (page,) = files(router.root / "slack/feedback").values()
    assert page.decode() == course.page(student)


def test_an_existing_course_loses_nothing(tmp_path):
    root = tmp_path / "course"
    for folder in ("source", "submitted"):
        shutil.copytree(GUIDE / folder, root / folder)
    shutil.copy(GUIDE / "autotests.yml", root)
    settings = "c = get_config()\nc.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    (root / "nbgrader_config.py").write_text(settings)
    course = CourseDir(root)
    course.nbgrader("generate_assignment", "ps1")
    course.nbgrader("autograde", "ps1")
    query(course, "UPDATE grade SET manual_score = 0.5, needs_manual_grade = 0 WHERE needs_manual_grade")
    query(course, "UPDATE grade SET extra_credit = 0.25 WHERE manual_score")
    query(course, "UPDATE comment SET manual_comment = 'Remark ' || id")
    query(course, "UPDATE student SET first_name = 'Simulated', last_name = id, email = id || '@example.invalid'")
    query(course, "UPDATE assignment SET duedate = '2015-02-02 17:00:00.000000'")
    course.nbgrader("export")
    kept = [
        "SELECT id, auto_score, manual_score, extra_credit, needs_manual_grade FROM grade ORDER BY id",
        "SELECT id, manual_comment FROM comment ORDER BY id",
        "SELECT * FROM student ORDER BY id",
        "SELECT * FROM submitted_assignment ORDER BY id",
        "SELECT * FROM assignment WHERE name = 'ps1'",
    ]
    before, theirs = [query(course, sql) for sql in kept], totals((root / "grades.csv").read_text())
    folders = {name: files(root / name) for name in ("submitted", "source/ps1", "release/ps1")}

    course.mlbank("init", ".")
    assert "Marks that moved" not in course.mlbank("grade").stderr
    assert "graded 2, 0 unchanged" in stock(course, "autograde", "ps1", "--force")
    assert (root / "nbgrader_config.py").read_text().startswith(settings)
    assert [query(course, sql) for sql in kept] == before
    assert {name: files(root / name) for name in folders} == folders
    assert totals(course.mlbank("export").stdout) == theirs
    pages = b"".join(files(root / "feedback").values()).decode()
    assert all(comment in pages for _id, comment in before[1])

    course.mlbank("release", "ps1_autotest")
    released = (root / "release/ps1_autotest/problem1.ipynb").read_text()
    assert "Before you turn this problem in" in released
    assert "AUTOTEST" not in released
    for student, step in (("model", "source"), ("blank", "release")):
        shutil.copytree(root / step / "ps1_autotest", root / "submitted" / student / "ps1_autotest")
    (root / "submitted/blank/ps1_autotest/problem2.ipynb").unlink()
    stock(course, "autograde", "ps1_autotest")
    marks = course.marks("ps1_autotest", expect=1)
    tests = ["correct_squares", "squares_invalid_input", "correct_sum_of_squares", "sum_of_squares_uses_squares"]
    assert [marks["model"][test]["score"] for test in tests] == [1, 1, 0.5, 0.5]
    assert [marks["blank"][test]["score"] for test in tests] == [0, 0, 0, 0]
    assert marks["model"]["part-a"]["status"] == "needs_review"
    assert marks["blank"]["part-a"]["status"] == "missing"

    course.mlbank("report")
    report = (root / "report.html").read_text()
    assert "problem2/part-a" in report
    assert 'href="feedback/model/ps1_autotest/problem2.html"' in report
