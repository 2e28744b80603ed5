"""The autograder zip, unpacked and run in Gradescope's folder layout under a temporary root."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import NOT_CLIPPED, CourseDir, run, solved

from mlbank.demo.simulate import code_cell

pytestmark = pytest.mark.xdist_group("gradescope")

# Stands for a container without Landlock: its three system calls answer as they do on an old kernel.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in (444, 445, 446):
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
rules.load()
from mlbank.run.confine import landlock_version
assert landlock_version() == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
PRYING = """
import os, statistics, tabulate

def refused(attempt):
    try:
        attempt()
    except PermissionError:
        return 1
    return 0

def scores(X, y, theta, theta0):
    root = {root!r}
    return [
        os.getuid(),
        refused(lambda: open(root + "/source/assignment.msgpack", "rb")),
        refused(lambda: os.listdir(root + "/source")),
        refused(lambda: open(root + "/submission_metadata.json")),
        refused(lambda: open(root + "/results/results.json", "w")),
        refused(lambda: open(root + "/results/forged.json", "w")),
        refused(lambda: os.rename(root + "/results", root + "/moved")),
        refused(lambda: open(root + "/run_autograder", "a")),
        refused(lambda: open(root + "/venv/pyvenv.cfg", "a")),
    ]
"""


class Autograder:
    def __init__(self, root):
        self.root = root

    def upload(self, course, name="slack"):
        shutil.rmtree(self.root / "source", ignore_errors=True)
        with zipfile.ZipFile(course.mlbank("gradescope", name).stdout.strip()) as archive:
            for member in archive.infolist():
                # Open to all, so that only the autograder's own precautions keep a student out.
                os.chmod(archive.extract(member, self.root / "source"), member.external_attr >> 16 | 0o044)
        shutil.copy(self.root / "source" / "run_autograder", self.root)

    def submit(self, files, landlock=True, expect=0):
        for folder in (self.root / "submission", self.root / "results"):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for name, content in files.items():
            (self.root / "submission" / name).write_text(content if isinstance(content, str) else json.dumps(content))
        (self.root / "submission_metadata.json").write_text('{"users": [{"name": "Simulated Student"}]}')
        for name in (".", "source", "results", "submission_metadata.json"):
            (self.root / name).chmod(0o777)
        launcher = [] if landlock else [sys.executable, "-c", WITHOUT_LANDLOCK]
        run(*launcher, self.root / "run_autograder", cwd=self.root, env={"PATH": os.defpath}, expect=expect)
        results = json.loads((self.root / "results" / "results.json").read_text())
        return results, {test["name"]: test for test in results["tests"] if test["visibility"] == "visible"}


@pytest.fixture(scope="module")
def image(template, tmp_path_factory):
    """What the zip's own setup.sh makes. Only apt-get is a stand-in, so that this machine stays as it is."""
    if os.geteuid():
        pytest.skip("Gradescope runs an autograder as root")
    same = f"import ensurepip, sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    if subprocess.run(f"/usr/bin/python3 -c '{same}'", shell=True, capture_output=True).returncode:
        pytest.skip("setup.sh would download a Python: /usr/bin/python3 is another version, or lacks ensurepip")
    work = tmp_path_factory.mktemp("image")
    (work / "apt-get").symlink_to(shutil.which("true"))
    course = CourseDir(shutil.copytree(template, work / "course"))
    (course.root / "requirements.txt").write_text("tabulate\n")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        autograder = Autograder(Path(folder))
        autograder.upload(course)
        environment = os.environ | {"PATH": f"{work}:{os.defpath}"}
        run("bash", autograder.root / "source" / "setup.sh", cwd="/", env=environment, umask=0o077)
        yield autograder


def assert_incomplete(results, cause):
    """A total is given only where the format needs one, and a hidden test keeps it from the student."""
    assert results.get("score") == (None if any("score" in test for test in results["tests"]) else 0)
    (hidden,) = (test for test in results["tests"] if test["visibility"] == "hidden")
    assert cause in hidden["output"]
    assert "score" not in hidden


def test_the_zip_holds_the_engine_and_one_assignment(course):
    course.configure("c.MLBank.late_penalty = 0.1")
    done = course.mlbank("gradescope", "slack")
    path = course.root / "slack-autograder.zip"
    assert done.stdout.strip() == str(path)
    assert "points to 14" in done.stderr
    assert "late_penalty does not apply" in done.stderr
    assert path.stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111 == 0o111
        assert "mlbank" not in archive.read("libraries.txt").decode()
        packed = archive.read("assignment.msgpack")
    others = {name for name in names if not (name.startswith("mlbank/") and name.endswith((".py", ".txt")))}
    assert others == {"setup.sh", "run_autograder", "assignment.msgpack", "libraries.txt", "python-version"}
    assert (course.root / ".mlbank" / "secret").read_bytes() in packed
    assert (course.root / "reference_solutions" / "slack.py").read_bytes() in packed
    assert (course.root / "reference_solutions" / "normal_equation.py").read_bytes() not in packed
    assert str(course.root).encode() not in packed
    course.mlbank("gradescope", "slack", "--to", "elsewhere/a.zip")
    assert zipfile.is_zipfile(course.root / "elsewhere" / "a.zip")


def test_the_zip_is_kept_from_students(course):
    for folder in ("source", "release"):
        assert "students get" in course.mlbank("gradescope", "slack", "--to", f"{folder}/slack/a.zip", expect=2).stderr
    assert "no assignment called" in course.mlbank("gradescope", "absent", expect=2).stderr
    assert not list(course.root.rglob("*.zip"))


@pytest.mark.parametrize("landlock", [True, False])
def test_marks_and_hints_are_those_of_grade(image, course, landlock):
    course.configure("c.MLBank.seconds = 1")
    notebooks = {
        "right": solved(),
        "mistaken": solved(slack=NOT_CLIPPED, xi=None),
        "hanging": solved(slack="def slack(X, y, theta, theta0):\n    while True:\n        pass"),
    }
    notebooks["right"]["cells"].append(code_cell("%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1])"))
    for student, notebook in notebooks.items():
        course.hand_in(student, notebook)
    course.mlbank("grade", "slack")
    image.upload(course)
    totals = {}
    for student, rows in course.marks("slack").items():
        results, tests = image.submit({"과제 (1).ipynb": notebooks[student]}, landlock)
        assert len(results["tests"]) == len(rows)
        for question, row in rows.items():
            test = tests[question]
            assert (test["score"], test["max_score"]) == (row["score"], row["max_score"])
            assert test["extra_data"] == {"status": row["status"], "mistake": row["mistake"]}
            assert test["status"] == ("passed" if row["status"] == "correct" else "failed")
            assert row["message"] in test["output"]
        assert "과제 (1).ipynb" in results["output"]
        assert {results[f"{part}_format"] for part in ("output", "test_output", "test_name")} == {"text"}
        assert ("An input on which it fails" in tests["slack"]["output"]) == (student != "right")
        totals[student] = results["score"]
    assert totals == {"right": 14, "mistaken": 9, "hanging": 11}


@pytest.mark.parametrize("landlock", [True, False])
def test_student_code_reaches_neither_references_nor_results(image, course, landlock):
    image.upload(course)
    _results, tests = image.submit({"slack.ipynb": solved(scores=PRYING.format(root=str(image.root)))}, landlock)
    shown = tests["scores"]["output"].partition("Your result: ")[2].splitlines()[0]
    assert json.loads(shown) == [pwd.getpwnam("nobody").pw_uid, *[1] * 8]
    assert os.listdir(image.root / "results") == ["results.json"]


def test_what_cannot_be_read_gets_no_score(image, course):
    image.upload(course)
    for files, cause in [
        ({"slack.ipynb": json.dumps(solved())[:500]}, "cut off"),
        ({"slack.ipynb": solved("normal_equation")}, "the notebook of normal_equation"),
        ({}, "empty"),
    ]:
        results, tests = image.submit(files)
        assert_incomplete(results, cause)
        assert len(tests) == 7
        assert all("score" not in test and cause in test["output"] for test in tests.values())


def test_a_fault_of_the_grader_gets_no_score(image, course):
    reference = course.root / "reference_solutions" / "slack.py"
    sound = reference.read_text()
    for damage, cause, status in [("raise ValueError('simulated')", "simulated", 0), ("os._exit(9)", "cut short", 9)]:
        reference.write_text(f"{sound}\nimport os\n{damage}\n")
        image.upload(course)
        results, tests = image.submit({"slack.ipynb": solved()}, expect=status)
        assert_incomplete(results, cause)
        assert all("score" not in test and "not your fault" in test["output"] for test in tests.values())
        assert cause not in json.dumps(tests)


def test_a_python_closed_to_the_student_is_the_graders_fault(image, course):
    image.upload(course)
    (image.root / "venv").chmod(0o700)
    try:
        assert_incomplete(image.submit({"slack.ipynb": solved()})[0], "cannot be run as nobody")
    finally:
        (image.root / "venv").chmod(0o755)


def test_an_ordinary_assignment_with_data_and_a_question_for_a_person(image, course):
    def cell(source, grade_id, **flags):
        flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id} | flags
        return code_cell(source) | {"metadata": {"nbgrader": flags}}

    model = "### BEGIN SOLUTION\ntotal = sum(map(int, open('data.txt')))\n### END SOLUTION"
    cells = [
        cell(model, "answer", solution=True),
        cell("### BEGIN HIDDEN TESTS\nassert total == 5\n### END HIDDEN TESTS", "total", grade=True, points=2),
        cell("# A simulated essay.", "essay", grade=True, solution=True, points=3),
    ]
    notebook = {"cells": cells, "metadata": solved()["metadata"], "nbformat": 4, "nbformat_minor": 4}
    folder = course.root / "source" / "plain"
    folder.mkdir()
    (folder / "plain.ipynb").write_text(json.dumps(notebook))
    (folder / "data.txt").write_text("2\n3\n")
    course.mlbank("release", "plain")
    image.upload(course, "plain")
    results, tests = image.submit({"plain.ipynb": notebook}, landlock=False)
    assert (tests["total"]["score"], tests["total"]["max_score"]) == (2, 2)
    assert not {"score", "max_score", "status"} & tests["essay"].keys()
    assert_incomplete(results, "needs_review: essay")


def test_students_are_addressed_in_the_courses_language(image, course):
    course.configure('c.MLBank.language = "ko"')
    (course.root / "translations" / "ko").mkdir(parents=True, exist_ok=True)
    (course.root / "translations" / "ko" / "slack.po").write_text('msgid "correct"\nmsgstr "모의 정답"\n')
    image.upload(course)
    assert image.submit({"slack.ipynb": solved()})[1]["slack"]["output"] == "모의 정답"
