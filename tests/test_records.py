"""Every output is current or says that it is not, and no person's decision is lost."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from damage import cell, checking, duplicated, labelled, notebook
from lms_files import PDF, canvas, exported, fill, right, take, tree, wrong
from support import NOT_CLIPPED, solved

from mlbank.course.deadlines import parse_time


def scores(course, expect=0):
    return {student: row["score"] for (student, _name), row in exported(course, expect).items()}


def query(course, sql):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        return db.execute(sql).fetchall()


def change_source(course, change, name="slack"):
    path = course.root / "source" / name / f"{name}.ipynb"
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def set_points(course, question, points, name="slack"):
    change_source(course, lambda nb: cell(nb, question)["metadata"]["nbgrader"].update(points=points), name)


def report(course, expect):
    course.mlbank("report", expect=expect)
    return (course.root / "report.html").read_text()


@pytest.fixture
def graded(course):
    course.hand_in("a", solved(student="a"))
    course.hand_in("b", solved(student="b", slack=NOT_CLIPPED))
    course.mlbank("grade")
    return course


def replace_keeping_size_and_time(course):
    path = course.root / "submitted" / "a" / "slack" / "slack.ipynb"
    before = path.stat()
    path.write_text(path.read_text().replace("0.5, 1, 3]", "0.5, 1, 4]"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "outdated", "then"),
    [
        (replace_keeping_size_and_time, "a", {"a": "13.6", "b": "11.0"}),
        (lambda course: shutil.rmtree(course.root / "submitted" / "a" / "slack"), "a", {"b": "11.0"}),
        (lambda course: set_points(course, "slack", 5), "ab", {"a": "16.0", "b": "11.0"}),
        (lambda course: (set_points(course, "slack", 5), course.mlbank("release")), "ab", {"a": "16.0", "b": "11.0"}),
        (lambda course: course.configure("c.MLBank.seconds = 5"), "ab", {"a": "14.0", "b": "11.0"}),
    ],
)
def test_no_reader_shows_an_outdated_mark(graded, change, outdated, then):
    change(graded)
    assert scores(graded, 1) == {"a": "14.0", "b": "11.0"} | dict.fromkeys(outdated, "")
    assert {row["score"] for row in graded.marks(expect=1)["a"].values()} == {None}
    assert "Out of date" in report(graded, 1)
    assert graded.mlbank("list").stdout.split()[-1] == str(2 - len(outdated))
    graded.nbgrader("generate_feedback", "slack", expect=1)
    assert '<p class="total">– ' in graded.page("a")
    graded.mlbank("grade")
    assert scores(graded) == then
    assert "Nothing needs you" in report(graded, 0)


def test_a_copied_course_and_reworded_text_stay_current(graded, tmp_path):
    graded.root = shutil.copytree(graded.root, tmp_path / "copy", copy_function=shutil.copy)
    change_source(graded, lambda nb: nb["cells"][0].update(source="# Another title"))
    graded.mlbank("release", "slack")
    assert scores(graded) == {"a": "14.0", "b": "11.0"}


def test_a_persons_mark_follows_the_points_in_proportion(graded):
    graded.mlbank("mark", "b", "slack", "slack", "3")
    graded.mlbank("mark", "a", "slack", "slack", "1")
    for points, a, b in [(1, 0.333333, 1), (0, 0, 0), (6, 2, 6)]:
        set_points(graded, "slack", points)
        graded.nbgrader("generate_assignment", "slack") if points else None
        graded.mlbank("grade")
        marks = graded.marks()
        assert (marks["a"]["slack"]["score"], marks["b"]["slack"]["score"]) == (a, b)
        assert marks["b"]["slack"]["status"] == "correct"
    set_points(graded, "xi", 0)
    graded.mlbank("mark", "a", "slack", "xi", "0")
    set_points(graded, "xi", 2)
    assert "a: recheck: xi" in graded.mlbank("grade").stderr


def test_extra_credit_keeps_its_question(graded):
    query(graded, "UPDATE grade SET extra_credit = 1 WHERE cell_id IN (SELECT id FROM base_cell WHERE name = 'places')")
    change_source(graded, lambda nb: cell(nb, "places")["metadata"]["nbgrader"].update(grade_id="renamed"))
    assert "places holds a person's marks" in graded.mlbank("release", "slack", expect=1).stderr
    assert query(graded, "SELECT total(extra_credit) FROM grade") == [(2,)]


def test_a_lesson_that_is_broken_costs_no_stored_mark(graded):
    path = graded.root / "source" / "slack" / "slack.ipynb"
    sound = path.read_text()
    for damage, words in [
        (
            lambda nb: cell(nb, "xi")["metadata"]["nbgrader"].update(grade=False, locked=False),
            "xi is only in the release",
        ),
        (lambda nb: duplicated(nb, "xi"), "cells 7 and 8 both have the id xi"),
    ]:
        change_source(graded, damage)
        graded.mlbank("release", "slack", expect=1)
        assert words in graded.mlbank("grade", expect=1).stderr
        assert scores(graded, 1) == {"a": "", "b": ""}
        path.write_text(sound)
        assert scores(graded) == {"a": "14.0", "b": "11.0"}


def test_a_moved_mark_counts_from_what_was_graded(course):
    cells = [labelled("answer", "n = 1", solution=True), checking("one", "assert n")]
    (course.root / "source" / "hw").mkdir()
    course.hand_in("a", notebook(*cells), "hw")
    for tests in (cells, [*cells, checking("two", "assert n")]):
        (course.root / "source" / "hw" / "hw.ipynb").write_text(json.dumps(notebook(*tests)))
        course.mlbank("release", "hw")
        log = course.mlbank("grade").stderr
    assert "a: 1 → 2" in log


def test_times_are_judged_by_todays_settings(course):
    course.configure('c.MLBank.due = {"slack": "2027-03-14 12:00 UTC"}', "c.MLBank.late_penalty = 0.25")
    take(course, {"slack_a_attempt_2027-03-14-20-00-00_slack.ipynb": right()})
    assert scores(course) == {"a": "10.5"}
    course.configure('c.MLBank.timezone = "Asia/Seoul"')
    assert scores(course) == {"a": "14.0"}
    (course.root / "submitted" / "a" / "slack" / "timestamp.txt").write_text("2027-03-16 20:00")
    assert scores(course, 1) == {"a": ""}
    take(course, {"slack_a_attempt_2027-03-14-20-00-00_slack.ipynb": right()})
    assert scores(course) == {"a": "7.0"}


@pytest.mark.parametrize(
    ("text", "zone", "hour"),
    [
        ("2027-03-14 12:00:00.000000 KST", "UTC", 3),
        ("2027-07-14 12:00 EDT", "UTC", 16),
        ("2027-07-14 12:00 CEST", "UTC", 10),
        ("2027-07-14 12:00 CET", "UTC", 11),
        ("2027-07-14 12:00 BST", "UTC", 11),
        ("2027-07-14 12:00 JST", "UTC", 3),
        ("2027-01-14 12:00 PST", "America/Los_Angeles", 20),
        ("2027-01-14 12:00 CST", "Asia/Shanghai", 4),
        ("2027-11-07 01:30 EST", "America/New_York", 6),
    ],
)
def test_the_exchanges_abbreviations(text, zone, hour):
    assert parse_time(text, "UTC", zone).hour == hour


def test_an_abbreviation_with_two_meanings_is_not_guessed(course):
    (course.hand_in("a", solved()) / "timestamp.txt").write_text("2027-01-14 12:00:00.000000 CST")
    assert "a: bad_time" in course.mlbank("grade", expect=1).stderr
    course.configure('c.Exchange.timezone = "America/Chicago"')
    assert exported(course)["a", "slack"]["timestamp"] == "2027-01-14 18:00:00+00:00"


def test_a_penalty_for_each_assignment_and_slip_days_for_the_term(course):
    due = {"normal_equation": "2027-03-01", "slack": "2027-03-10", "gradient_ascent": "2027-02-01"}
    course.configure(f"c.MLBank.due = {due}", "c.MLBank.late_penalty = {'*': 0.5, 'slack': 0.25, 'gradient_ascent': 0}")
    course.configure("c.MLBank.slip_days = 3")
    for name, time in {"normal_equation": "2027-03-03", "slack": "2027-03-13", "gradient_ascent": "2027-02-09"}.items():
        (course.hand_in("a", solved(name), name) / "timestamp.txt").write_text(time)
    course.mlbank("grade")
    (row,) = csv.DictReader(course.mlbank("export", "--totals").stdout.splitlines())
    assert [row[name] for name in (*due, "total", "slip_days")] == ["17.0", "7.0", "22.0", "46.0", "3"]
    assert "slip days used: 1" in course.page("a")
    (course.root / "submitted" / "a" / "normal_equation" / "timestamp.txt").write_text("2027-03-01")
    assert "depend on normal_equation" in course.mlbank("export", "slack", expect=1).stderr
    course.mlbank("grade", "normal_equation")
    assert exported(course)["a", "slack"]["score"] == "14.0"
    assert "slip days used: 3" in course.page("a")


def test_what_could_not_be_placed_stays_listed_until_it_is_settled(graded):
    (graded.root / "submitted" / "s2").mkdir()
    (graded.root / "submitted" / "s2" / "slack.pdf").write_bytes(PDF)
    take(graded, {"sim_1_5_slack.ipynb": right(), "sim_2_text.html": b"soon", "stray.docx": b""}, expect=1)
    for said in (graded.mlbank("grade", expect=1).stderr, graded.mlbank("export", expect=1).stderr, report(graded, 1)):
        assert all(what in said for what in ("submitted/s2/slack.pdf", "2 handed in text", "stray.docx"))
    shutil.rmtree(graded.root / "submitted" / "s2")
    take(graded, {"sim_2_6_slack.ipynb": wrong()}, expect=1)
    (note,) = graded.root.glob("unplaced/*.txt")
    assert f"delete unplaced/{note.name}" in graded.mlbank("export", expect=1).stderr
    note.unlink()
    assert scores(graded) == {"1": "14.0", "2": "11.0", "a": "14.0", "b": "11.0"}


def test_what_is_withdrawn_leaves_no_code_and_loses_no_decision(graded):
    graded.mlbank("mark", "b", "slack", "slack", "2", "--comment", "Close.")
    shutil.move(graded.root / "submitted", graded.root / "away")
    assert "submitted/ is missing" in graded.mlbank("grade", expect=1).stderr
    (graded.root / "submitted").mkdir()
    assert "withdrawn, since the folder is gone: a, b (people's marks" in graded.mlbank("grade").stderr
    assert scores(graded) == {}
    assert tree(graded, "autograded", "feedback") == {}
    assert query(graded, "SELECT verdicts FROM mlbank_graded") == [("{}",)]
    shutil.copytree(graded.root / "away", graded.root / "submitted", dirs_exist_ok=True)
    graded.mlbank("grade")
    assert scores(graded) == {"a": "14.0", "b": "13.0"}
    assert "Close." in graded.page("b")

    graded.nbgrader("db", "student", "remove", "b", "--force")
    assert query(graded, "SELECT (SELECT count(*) FROM mlbank_graded), count(*) FROM mlbank_history") == [(1, 0)]
    shutil.rmtree(graded.root / "source" / "slack")
    assert scores(graded, 1) == {"a": ""}
    graded.mlbank("grade", expect=1)
    assert query(graded, "SELECT * FROM mlbank_graded") == []


def test_another_secret_is_never_used_unnoticed(graded):
    shutil.rmtree(graded.root / ".mlbank")
    assert scores(graded) == {"a": "14.0", "b": "11.0"}
    graded.mlbank("mark", "b", "slack", "slack", "1")
    assert ".mlbank/secret is missing" in graded.mlbank("grade", expect=1).stderr
    assert "Made .mlbank/secret" in graded.mlbank("grade", "--force").stderr
    graded.mlbank("grade")


def test_no_copy_of_a_source_notebook_is_released(course):
    folder = course.root / "source" / "slack"
    for name in ("slack.ipynb.bak", "slack.ipynb~", "old.json"):
        shutil.copy(folder / "slack.ipynb", folder / name)
    course.mlbank("release", "slack")
    assert os.listdir(course.root / "release" / "slack") == ["slack.ipynb"]
    (folder / "slack.py").write_text("### BEGIN SOLUTION\nxi = 1\n### END SOLUTION")
    for command in ("release", "check"):
        assert "slack.py holds `BEGIN SOLUTION`" in course.mlbank(command, "slack", expect=1).stderr


def test_an_export_may_go_to_a_pipe(graded):
    os.mkfifo(graded.root / "pipe")
    with subprocess.Popen(["cat", "pipe"], cwd=graded.root, stdout=subprocess.PIPE, text=True) as reader:
        graded.mlbank("export", "--to", "pipe")
        assert reader.communicate(timeout=60)[0] == graded.mlbank("export").stdout
    assert (graded.root / "pipe").is_fifo()


MARKS = (
    'student,assignment,question,score,comment,extra_credit\nb,slack,slack,1.5,"Clip it, please.",\na,slack,xi,,,0.5\n'
)


@pytest.mark.parametrize(
    "data",
    [
        MARKS.encode(),
        f"Marks\n\n{MARKS.replace('student,', 'Student ID,').replace('slack,', 'Slack,')},,,,,\n".encode("utf-16"),
        MARKS.replace(",", ";").replace("it;", "it,").replace(".5", ",5").replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_marks_from_a_sheet(graded, data):
    (graded.root / "marks.csv").write_bytes(data)
    graded.mlbank("mark", "--from", "marks.csv")
    assert scores(graded) == {"a": "14.5", "b": "12.5"}
    assert "Clip it, please." in graded.page("b")
    assert "Clip it, please." in report(graded, 0)


def test_a_sheets_row_of_sums_is_told_what_it_lacks(graded):
    (graded.root / "marks.csv").write_text("student,assignment,question,score\nTotal,,,3\n")
    assert "row 2: it names no assignment." in graded.mlbank("mark", "--from", "marks.csv", expect=1).stderr


def test_a_sheets_bad_rows_are_listed_and_the_history_tells_who_did_what(graded):
    graded.mlbank("mark", "b", "slack", "slack", "1", "--by", "=first")
    rows = ["b,slack,slack,2", "c,slack,xi,1", "a,slak,xi,1", "a,slack,xi,9", "a,slack,places,good"]
    rows += ["a,slack,scores,1", "A,slack,scores,0", "a,slack,slack,1,5"]
    (graded.root / "marks.csv").write_text("\n".join(["student,assignment,question,score", *rows]))
    said = graded.mlbank("mark", "--from", "marks.csv", "--by", "second", expect=1).stderr
    assert [int(line.split()[2][:-1]) for line in said.splitlines() if "marks.csv, row" in line] == [3, 4, 5, 6, 7, 9]
    assert "the score was 1 (=first, 20" in said
    assert scores(graded) == {"a": "14.0", "b": "13.0"}
    graded.mlbank("mark", "b", "slack", "slack", "--clear", "--by", "third")
    assert scores(graded) == {"a": "14.0", "b": "11.0"}
    history = list(csv.DictReader(graded.mlbank("mark", "--history", "b").stdout.splitlines()))
    assert [(row["who"], row["old"], row["new"]) for row in history] == [
        ("'=first", "", "1.0"),
        ("second", "1.0", "2.0"),
        ("third", "2.0", ""),
    ]
    assert all(parse_time(row["time_utc"]) for row in history)


def test_a_mark_above_the_points_reaches_no_sheet(course):
    take(course, {"0071.ipynb": right()})
    query(course, "UPDATE grade SET manual_score = 4")
    filled, said = fill(course, canvas(), expect=1)
    assert (filled, "above the question's points" in said) == (canvas(), True)


def test_a_gradebook_of_an_unknown_revision_is_refused_before_anything_is_written(graded):
    query(graded, "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    (graded.root.parent / "s9.ipynb").write_bytes(right())
    before = tree(graded, ".")
    for command in ("grade --from ../s9.ipynb", "release", "export", "report", "mark a slack xi 1", "init .", "new x"):
        assert "revision ffffffffffff" in graded.mlbank(*command.split(), expect=1).stderr
    assert tree(graded, ".") == before
