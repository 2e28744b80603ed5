"""Gradescope's autograder: `build` packs the engine with one assignment, and `run` is what the zip does there."""

import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from mlbank import Problem, WrongCall
from mlbank.coach.words import speaking
from mlbank.console import say
from mlbank.course.assignment import Assignment, engine_files, signatures
from mlbank.course.folders import PACKAGE, Course, write
from mlbank.course.verdicts import Status, grader_fault
from mlbank.gradebook.records import Mark, Record, waiting
from mlbank.gradebook.tables import prepare
from mlbank.grading import trial
from mlbank.intake.files import read_handin
from mlbank.output import feedback

USER = "nobody"  # runs the student's code
PACKED = "assignment.msgpack"
SCRIPTS = ("setup.sh", "run_autograder")
LIBRARIES = ("ipython", "libcst", "matplotlib", "msgspec", "numpy", "psutil", "py-landlock", "pyseccomp", "traitlets")
# The metadata holds the last attempt's results, with what was meant for staff.
CLOSED = ("source", "results", "submission", "submission_metadata.json")


def build(course: Course, name: str, to: Path | None) -> Path:
    to = to or course.root / f"{name}-autograder.zip"
    for step in ("source", "release"):
        if to.resolve().is_relative_to(course.folder(step, ".").resolve()):
            raise WrongCall(f"{to} would hold the answers, and students get the files in {step}/. Put it elsewhere.")
    assignment = prepare(course, name, course.secret())
    settings = msgspec.structs.replace(course.settings, confine=True, run_as=USER, due={}, extensions={}, ids={})
    assignment = replace(assignment, settings=settings, hidden=[], signatures=signatures(course))
    files = {
        **{script: (PACKAGE / "templates" / script).read_bytes() for script in SCRIPTS},
        **{str(path.relative_to(PACKAGE.parent)): path.read_bytes() for path in engine_files()},
        PACKED: msgspec.msgpack.encode(assignment),
        "python-version": b"%d.%d\n" % sys.version_info[:2],
        "libraries.txt": "".join(f"{_pinned(library)}\n" for library in LIBRARIES).encode(),
    }
    if (course.root / "requirements.txt").exists():
        files["requirements.txt"] = (course.root / "requirements.txt").read_bytes()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in files.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = (0o100755 if path in SCRIPTS else 0o100600 if path == PACKED else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    write(to, packed.getvalue(), mode=0o600)
    points = sum(c.points for lesson in assignment.lessons for c in lesson.questions.values() if c.role == "test")
    say(f"Set Gradescope's autograder points to {points:g}. The zip holds the answers: keep it private and out of git.")
    if settings.late_penalty:
        say("c.MLBank.late_penalty does not apply there: Gradescope has its own due dates and extensions.")
    return to


def _pinned(library: str) -> str:
    try:
        return f"{library}=={metadata.version(library)}"
    except metadata.PackageNotFoundError:  # the libraries that confine are installed only on Linux
        return library


def run(root: Path) -> None:
    """Grade the hand-in in Gradescope's folder, which is /autograder."""
    assignment = msgspec.msgpack.decode((root / "source" / PACKED).read_bytes(), type=Assignment)
    # If the run is cut short, this is what stays.
    _publish(root, assignment, _faulty(assignment, "the run was cut short; see Gradescope's memory and time limits"))
    assignment = replace(assignment, hidden=[str(root / name) for name in CLOSED])
    try:
        root.chmod(0o755)
        for path in filter(Path.exists, map(Path, assignment.hidden)):
            path.chmod(0o700)
        # Where that user cannot read Python, a student's imports would fail and cost marks.
        subprocess.run([sys.executable, "-c", "import numpy"], user=USER, cwd="/", check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        record = _faulty(assignment, f"student code cannot be run as {USER}; run setup.sh first, as root ({error})")
    else:
        try:
            record = trial.record_of(assignment, read_handin("", root / "submission", assignment.settings))
        except Problem as problem:
            record = _faulty(assignment, str(problem))
    _publish(root, assignment, record)
    say("\n".join([feedback.text(assignment, record), *_for_staff(record)]))


def _faulty(assignment: Assignment, cause: str) -> Record:
    with speaking(assignment.catalog):
        verdict = grader_fault(cause)
    questions = ((lesson.name, *question) for lesson in assignment.lessons for question in lesson.questions.items())
    marks = [Mark(notebook, name, cell.points, verdict, None) for notebook, name, cell in questions]
    return Record("", assignment.name, marks, {}, {})


def _for_staff(record: Record) -> list[str]:
    return [f"{status}: {cause}" for status, cause in waiting(record)]


def _publish(root: Path, assignment: Assignment, record: Record) -> None:
    with speaking(assignment.catalog):
        results: dict[str, Any] = {
            "output": "\n".join(note for notes in record.notes.values() for note in notes),
            **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
            "tests": list(_tests(record, several=len(assignment.lessons) > 1)),
        }
    if record.score is not None:
        results["score"] = record.score
    elif not any("score" in test for test in results["tests"]):
        results["score"] = 0  # The format needs a score somewhere. The hidden test keeps this one from the student.
    write(root / "results" / "results.json", json.dumps(results, indent=1).encode())


def _tests(record: Record, several: bool) -> Iterator[dict[str, Any]]:
    """Gradescope has no null. It has tests without a score, and it shows no total to a student if a test is hidden."""
    for number, mark in enumerate(record.marks, 1):
        test: dict[str, Any] = {
            "name": f"{mark.notebook}: {mark.question}" if several else mark.question,
            "number": str(number),
            "output": "\n".join([feedback.status_name(mark), *feedback.explanation(mark)]),
            "visibility": "visible",
            "extra_data": {"status": mark.status, "mistake": mark.verdict.mistake},
        }
        if mark.score is not None:
            test |= {"score": mark.score, "max_score": mark.max_score}
        if mark.score is not None or mark.status is Status.UNREADABLE:  # which the student can mend
            test["status"] = "passed" if mark.status is Status.CORRECT else "failed"
        yield test
    if record.score is None:
        output = "\n".join(_for_staff(record))
        yield {
            "name": "Needs staff: the total is incomplete",
            "status": "failed",
            "output": output,
            "visibility": "hidden",
        }


if __name__ == "__main__":
    run(Path(sys.argv[1]))
