"""The command line. It parses and prints; each command imports what it needs, so that all start quickly."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mlbank import Problem, WrongCall, console
from mlbank.console import say

if TYPE_CHECKING:
    from mlbank.course import Course

app = typer.Typer(
    help="Auto-graded machine-learning exercises. A week takes three commands: release, grade, export.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Assignments = Annotated[list[str] | None, Argument(metavar="[ASSIGNMENT]...", help="All, if none is named.")]
To = Annotated[Path | None, Option(metavar="FILE", help="Where to write it.")]


class Language(StrEnum):
    en = "en"
    ko = "ko"


class Format(StrEnum):
    csv = "csv"
    json = "json"


def _course() -> "Course":
    from mlbank.course import Course

    return Course.find(Path.cwd())


def _course_or_bank() -> "Course":
    from mlbank.course import BANK, Course

    try:
        return _course()
    except WrongCall:
        return Course(BANK)


def _finish(problems: Sequence[str]) -> None:
    console.listing("Needs you", problems)
    raise typer.Exit(1 if problems else 0)


def _each(what: str, names: Sequence[str], work: Callable[[str], Sequence[str] | None]) -> dict[str, Sequence[str]]:
    """Do all that can be done, and return each name's problems."""
    problems: dict[str, Sequence[str]] = {}
    with console.progress() as progress:
        for done, name in enumerate(names, 1):
            try:
                problems[name] = work(name) or []
            except Problem as problem:
                problems[name] = [str(problem)]
            progress(what, done, len(names))
    return problems


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("mlbank-demo")) -> None:
    """Run the whole cycle on a simulated class."""
    from mlbank import batch, export, report, workers
    from mlbank.demo import NAMED, build

    say(f"Making a course and a simulated class in {folder}.")
    with console.progress() as progress:
        course = build(folder, progress)
        summaries, problems = batch.grade(course, NAMED, jobs=workers.processors(), progress=progress)
    records = export.collect(course, NAMED)[0]
    marks: dict[str, dict[str, str]] = {}
    for record in records:
        limits = {mark.status for mark in record.marks} & {"timeout", "error"} if record.student.endswith("ing") else ()
        score = "–" if record.score is None else f"{record.score:g}"
        marks.setdefault(record.student, {})[record.assignment] = " ".join([*limits, f"{score}/{record.max_score:g}"])
    rows = [[student, *(row.get(name, "") for name in NAMED)] for student, row in marks.items()]
    print(console.table(["simulated student", *NAMED], rows), "\n\nPages to open:")
    for name in ("slack", "gradient_ascent"):
        print(" ", course.folder("feedback", name, "mistaken_1") / f"{name}.html")
    print(" ", report.publish(course, NAMED, None))
    _finish(problems + [problem for summary in summaries for problem in summary.problems])


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    language: Annotated[Language | None, Option(help="The students' language.  [default: en]")] = None,
) -> None:
    """Make a course from the bank, or add the bank to an nbgrader course."""
    from mlbank import scaffold

    with console.progress() as progress:
        _course_made, added = scaffold.init(folder, language and language.value, progress)
    say(f"Added {len(added)} assignments to {folder}. Go there, and run `mlbank list` to see them.")


@app.command("list")
def list_() -> None:
    """List the assignments in teaching order."""
    from mlbank import catalogue, gradebook

    course, graded = _course_or_bank(), {}
    if course.database.exists():
        with gradebook.opened(course) as book:
            graded = book.graded()
    rows = [
        [x.name, f"{x.points:g}", str(x.minutes or ""), str(len(course.students(x.name))), str(graded.get(x.name, 0))]
        for x in catalogue.listings(course)
    ]
    print(console.table(["assignment", "points", "minutes", "hand-ins", "graded"], rows))


@app.command()
def release(assignments: Assignments = None) -> None:
    """Write the notebooks for students to release/."""
    from mlbank.release import release

    course = _course()
    problems = _each("releasing", course.assignments(assignments), lambda name: release(course, name))
    for name in (name for name, found in problems.items() if not found):
        say(f"Released {course.show(course.folder('release', name))}")
    _finish([problem for found in problems.values() for problem in found])


@app.command()
def grade(
    assignments: Assignments = None,
    download: Annotated[
        Path | None, Option("--from", metavar="ZIP_OR_DIR", help="An LMS download, or any notebooks, to take in first.")
    ] = None,
    student: Annotated[str | None, Option(metavar="ID", help="Only this student.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Hand-ins at a time.  [default: one a core]")] = None,
    force: Annotated[bool, Option("--force", help="Also grade what has not changed.")] = False,
    scheduler: Annotated[str, Option(metavar="ADDRESS", help="Grade on this dask cluster.")] = "",
) -> None:
    """Grade what is new or changed, and write the feedback pages."""
    from mlbank import batch, workers

    course, unplaced = _course(), []
    names = course.assignments(assignments)
    with console.progress() as progress:
        if download:
            from mlbank.lms.download import take_in

            delivery = take_in(course, download, names, student, progress)
            unplaced = delivery.problems
            say(delivery.summary)
        jobs = jobs or workers.processors()
        summaries, refused = batch.grade(
            course, names, [student] if student else None, jobs, force, scheduler, progress
        )
    for summary in summaries:
        console.summarise(summary)
    if summaries:
        say("Feedback pages are in feedback/. Next: `mlbank report`, `mlbank export`.")
    elif not refused:
        say("Nothing to grade. Put hand-ins in submitted/<student>/<assignment>/, or use --from.")
    console.listing("Not graded", unplaced + refused)
    raise typer.Exit(1 if unplaced or refused or any(summary.problems for summary in summaries) else 0)


@app.command("try")
def try_(
    notebook: Annotated[Path, Argument(metavar="NOTEBOOK")],
    as_json: Annotated[bool, Option("--json", help="Print one object for each question.")] = False,
) -> None:
    """Grade one notebook, print its feedback, and store nothing."""
    from mlbank import export, feedback, records, trial

    assignment, record = trial.attempt(_course_or_bank(), notebook)
    print(export.as_json([record]).rstrip() if as_json else console.harmless(feedback.text(assignment, record)))
    _finish([f"{status}: {cause}" for status, cause in records.waiting(record) if status != "needs_review"])


@app.command()
def mark(
    student: Annotated[str, Argument(metavar="STUDENT")],
    assignment: Annotated[str, Argument(metavar="ASSIGNMENT")],
    question: Annotated[str, Argument(metavar="QUESTION")],
    score: Annotated[float, Argument(metavar="SCORE")],
    comment: Annotated[str | None, Option(metavar="TEXT", help="For the student's feedback page.")] = None,
) -> None:
    """Enter a person's mark, which a regrade keeps."""
    from mlbank import batch

    record = batch.mark(_course(), student, assignment, question, score, comment)
    total = (
        "still has unmarked questions" if record.score is None else f"now has {record.score:g} of {record.max_score:g}"
    )
    say(f"{student} {total} in {assignment}.")


@app.command()
def report(assignments: Assignments = None, to: To = None) -> None:
    """Put the class on one page, report.html."""
    from mlbank.report import publish

    course = _course()
    print(publish(course, course.assignments(assignments), to))


@app.command()
def export(
    assignments: Assignments = None,
    form: Annotated[Format | None, Option("--format", help="A row a hand-in, or an object a question.")] = None,
    into: Annotated[Path | None, Option(metavar="SHEET", help="Fill in a copy of this sheet from an LMS.")] = None,
    to: To = None,
) -> None:
    """Write the marks to standard output or a file."""
    from mlbank import export
    from mlbank.course import write

    course = _course()
    if into:
        from mlbank.lms.sheets import fill

        if form is Format.json:
            raise WrongCall("--into fills in a sheet, so it cannot be used with --format json.")
        filled = fill(course, course.assignments(assignments), into, to)
        data, problems = filled.data, filled.problems
        for line in filled.notes:
            say(line)
    else:
        records, problems = export.collect(course, assignments or [])
        as_json = form is Format.json or (form is None and to is not None and to.suffix.lower() == ".json")
        data = (export.as_json if as_json else export.as_csv)(records).encode()
    if to:
        write(to, data)
        say(f"Wrote {to}")
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    _finish(problems)


@app.command()
def check(assignments: Assignments = None) -> None:
    """Prove the exercises sound."""
    from mlbank.check import check

    course = _course_or_bank()
    problems = _each("checking", course.assignments(assignments), lambda name: check(course, name))
    for name, found in problems.items():
        say(f"{name}: {'FAILED' if found else 'sound'}")
    _finish([problem for found in problems.values() for problem in found])


@app.command()
def new(assignment: Annotated[str, Argument(metavar="ASSIGNMENT")]) -> None:
    """Write a small working exercise to edit."""
    from mlbank import scaffold

    course = _course()
    scaffold.new(course, assignment)
    notebook = course.show(course.folder("source", assignment) / f"{assignment}.ipynb")
    say(f"Edit {notebook} and {course.show(course.reference(assignment))}.")
    say(f"Then run `mlbank release {assignment}` and `mlbank check {assignment}`.")


@app.command()
def gradescope(assignment: Annotated[str, Argument(metavar="ASSIGNMENT")], to: To = None) -> None:
    """Build an autograder zip for Gradescope."""
    from mlbank.lms.gradescope import build

    course = _course()
    print(build(course, course.assignments([assignment])[0], to))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and the cores go to hand-ins
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    try:
        app()
    except Problem as problem:
        say(f"mlbank: {problem}")
        sys.exit(2 if isinstance(problem, WrongCall) else 1)
    except OSError as error:
        say(
            f"mlbank: {error.filename or 'the system refused'}: {error.strerror or error}. Mend that, and run it again."
        )
        sys.exit(1)
