"""A course made with the first release, run from this repository's history, opens whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from damage import with_outputs
from lms_files import MOODLE, canvas, fill, right, take, wrong
from support import ENV, CourseDir, assignment, run, simulator, solved

from mlbank.course.folders import BANK, CONFIG
from mlbank.course.notebook import read_cells
from mlbank.grading.trial import record_of
from mlbank.intake.files import HandIn

pytestmark = pytest.mark.xdist_group("upgrade")
FIRST_RELEASE = "2f5c5e7"
# Stops the process dead at one SQL statement.
KILLED_AT = """
import itertools, os, sqlite3, sys
connect, count, last = sqlite3.connect, itertools.count(), int(sys.argv.pop())
def connect_doomed(*args, **options):
    db = connect(*args, **options)
    db.execute("PRAGMA cache_size = 1")  # Changes then reach the file before they are committed.
    db.set_trace_callback(lambda _statement: next(count) == last and os._exit(9))
    return db
sqlite3.connect = connect_doomed
from mlbank.cli import main
main()
"""


class OldCourse(CourseDir):
    def mlbank(self, *args, **options):
        environment = ENV | {"PYTHONPATH": str(self.root.parent / "old" / "src")}
        return run(sys.executable, "-m", "mlbank", *args, cwd=self.root, env=environment, **options)


def exports(course, expect=0):
    """Less the line at fault, which is new, and the wording of hints."""
    sheet, rows = (course.mlbank("export", "--format", form, expect=expect).stdout for form in ("csv", "json"))
    return [
        sheet,
        [{key: value for key, value in row.items() if key not in ("line", "message")} for row in json.loads(rows)],
    ]


@pytest.fixture(scope="module")
def patches():
    with pytest.MonkeyPatch.context() as patches:
        yield patches


@pytest.fixture(scope="module")
def old(tmp_path_factory, patches):
    folder = tmp_path_factory.mktemp("upgrade")
    archive = subprocess.run(["git", "archive", "--prefix=old/", FIRST_RELEASE], cwd=BANK, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the first release's commit")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    for name in ("slack", "normal_equation"):
        # Students hand in the notebooks of that release.
        patches.setattr(simulator(name), "blank", json.loads((folder / f"old/release/{name}/{name}.ipynb").read_text()))
        shutil.copytree(folder / "old" / "source" / name, folder / "course" / "source" / name)
    shutil.copytree(folder / "old" / "reference_solutions", folder / "course" / "reference_solutions")
    shutil.copy(folder / "old" / CONFIG, folder / "course")
    course = OldCourse(folder / "course")
    course.configure("c.MLBank.timezone = 'Asia/Seoul'", "c.MLBank.due = {'slack': '2027-03-14'}")
    course.configure("c.MLBank.late_penalty = 0.25", "c.MLBank.extensions = {'slack': {'excused': '2027-03-20'}}")
    course.mlbank("release")
    take(course, {"one_LATE_101_5_slack.ipynb": right(), "two_102_6_slack.ipynb": wrong("first")})
    take(course, {"two_102_7_slack.ipynb": wrong()})
    take(course, {f"slack_bb_attempt_2027-03-{day}-08-00-00_slack.ipynb": wrong() for day in (15, 18)})
    take(course, {"Sim Three_11_assignsubmission_file/a.ipynb": right(name="normal_equation")})
    for time, change in (("2027-03-13", lambda nb: nb), ("2027-03-19", with_outputs)):
        for student in ("again", "excused"):
            (course.hand_in(student, change(solved(student=student))) / "timestamp.txt").write_text(time)
        course.mlbank("grade")
    course.mlbank("mark", "102", "slack", "slack", "1.5", "--comment", "Clip it.")
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        db.execute("UPDATE grade SET extra_credit = 0.5 WHERE manual_score")
    fill(course, canvas(), "slack", expect=1)
    fill(course, f"{MOODLE}Participant 11,Sim Three,three@example.edu,Submitted,,10.00,Yes,-,-,\n", "normal_equation")
    assert "timestamp" in exports(course)[0]
    patches.undo()
    return course.root, exports(course)


@pytest.fixture
def course(old, tmp_path):
    return CourseDir(shutil.copytree(old[0], tmp_path / "course"))


def test_the_export_is_the_same_before_and_after_a_regrade(course, old):
    assert exports(course) == old[1]
    assert "5 graded" in (log := course.mlbank("grade").stderr)
    assert "moved" not in log
    assert exports(course) == old[1]
    assert "Clip it." in course.page("102")
    assert len(course.mlbank("mark", "--history", "sim2").stdout.splitlines()) == 4
    assert "three@example.edu,Sim Three,,three@example.edu,14.0,0.0" in course.mlbank("export", "--totals").stdout


def test_answers_to_the_first_release_keep_their_marks_and_a_question_that_it_lacked_is_no_zero(old):
    sources = sorted((old[0].parent / "old" / "source").glob("*/*.ipynb"))
    assert len(sources) == 23
    for path in sources:
        asked = {cell.grade_id: cell.points for cell in read_cells(path) if cell.role == "test"}
        marks = record_of(assignment(path.stem), HandIn("s001", {path.name: path.read_bytes()})).marks
        assert {mark.question: mark.score for mark in marks if mark.question in asked} == asked, path.stem
        assert {(mark.status, mark.score) for mark in marks if mark.question not in asked} == {("grader_fault", None)}


def test_what_was_already_outdated_is_not_taken_for_current(course):
    course.hand_in("again", solved(student="again", xi=None))
    path = course.root / "source" / "normal_equation" / "normal_equation.ipynb"
    path.write_text(path.read_text().replace('"points": 2', '"points": 4'))
    blank = {student for student, rows in course.marks(expect=1).items() if None in (r["score"] for r in rows.values())}
    assert blank == {"again", "11"}


def test_a_migration_that_is_killed_leaves_the_gradebook_as_it_was(course, old):
    def dump():
        with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
            return list(db.iterdump())

    before, killed = dump(), 0
    while True:
        killed += 1
        assert run(sys.executable, "-c", KILLED_AT, "export", 3 * killed, cwd=course.root, expect=9)
        if (after := dump()) != before:
            break
    assert killed > 10
    assert 'INSERT INTO "mlbank_format" VALUES(2);' in after
    assert exports(course) == old[1]
