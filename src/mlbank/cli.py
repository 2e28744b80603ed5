"""The command line. It parses and prints; each command imports what it needs, so that all start quickly."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click import argument, option

from mlbank import Problem, WrongCall, console
from mlbank.console import say
from mlbank.course.language import LANGUAGES

if TYPE_CHECKING:
    from mlbank.course.folders import Course
    from mlbank.grading.batch import Summary

LISTED = 10  # lines of a list that needs nothing done
PATH = click.Path(path_type=Path)
some_assignments = argument("assignments", nargs=-1, metavar="[ASSIGNMENT]...")
destination = option("--to", type=PATH, metavar="FILE", help="Where to write it.")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mlbank", message="%(prog)s %(version)s")
def app() -> None:
    """Auto-graded machine-learning exercises. A week takes three commands: release, grade, export.

    Run them in the course folder. With no assignment named, they take all.
    """


def _course() -> "Course":
    from mlbank.course.folders import Course

    return Course.find(Path.cwd())


def _course_or_bank() -> "Course":
    from mlbank.course.folders import BANK, Course

    try:
        return _course()
    except WrongCall:
        return Course(BANK)


def _finish(problems: Sequence[str]) -> None:
    console.listing("Needs you", problems)
    sys.exit(1 if problems else 0)


def _summarise(summary: "Summary") -> None:
    scores = summary.scores
    mean = f" Mean {sum(scores) / len(scores):.1f} of {summary.max_score:g}." if scores else ""
    say(f"{summary.assignment}: {summary.graded} graded, {summary.handins - summary.graded} unchanged.{mean}")
    console.listing("Marks that moved", summary.moved)
    console.listing("Mended or noted", summary.mended, LISTED)
    console.listing("Late", summary.late, LISTED)
    console.listing("Typed ids", summary.ids, LISTED)
    console.listing("To mark, with `mlbank mark` or in Formgrader", summary.to_mark, LISTED)
    console.listing("Needs you", summary.problems)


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
@argument("folder", type=PATH, default="mlbank-demo", metavar="[DIR]")
def demo(folder: Path) -> None:
    """Run the whole cycle on a simulated class."""
    from mlbank.demo.classroom import NAMED, build, marks
    from mlbank.grading import batch, workers
    from mlbank.output import export, report

    say(f"Making a course and a simulated class in {folder}.")
    with console.progress() as progress:
        course = build(folder, progress)
        summaries, problems = batch.grade(course, NAMED, jobs=workers.processors(), progress=progress)
    rows = marks(export.collect(course, NAMED)[0])
    print(console.table(["simulated student", *NAMED], rows), "\n\nPages to open:")
    for name in ("slack", "gradient_ascent"):
        print(" ", course.folder("feedback", name, "mistaken_1") / f"{name}.html")
    print(" ", report.publish(course, NAMED, None))
    _finish(problems + [problem for summary in summaries for problem in summary.problems])


@app.command()
@argument("folder", type=PATH, metavar="DIR")
@option("--language", type=click.Choice(LANGUAGES), help="The students' language.  [default: en]")
def init(folder: Path, language: str | None) -> None:
    """Make a course from the bank, or add the bank to yours."""
    from mlbank.authoring import scaffold

    with console.progress() as progress:
        _course_made, added = scaffold.init(folder, language, progress)
    say(f"Added {len(added)} assignments to {folder}. Go there, and run `mlbank list` to see them.")


@app.command("list")
def list_() -> None:
    """List the assignments in teaching order."""
    from mlbank.course.listing import listings
    from mlbank.gradebook.tables import open_gradebook

    course, graded = _course_or_bank(), {}
    if course.database.exists():
        with open_gradebook(course) as book:
            graded = book.graded()
    rows = [
        [x.name, f"{x.points:g}", str(x.minutes or ""), str(len(course.students(x.name))), str(graded.get(x.name, 0))]
        for x in listings(course)
    ]
    print(console.table(["assignment", "points", "minutes", "hand-ins", "graded"], rows))


@app.command()
@some_assignments
def release(assignments: Sequence[str]) -> None:
    """Write the notebooks for students to release/."""
    from mlbank.authoring.release import release

    course = _course()
    problems = _each("releasing", course.assignments(assignments), lambda name: release(course, name))
    for name in (name for name, found in problems.items() if not found):
        say(f"Released {course.show(course.folder('release', name))}")
    _finish([problem for found in problems.values() for problem in found])


@app.command()
@some_assignments
@option("--from", "download", type=PATH, metavar="ZIP_OR_DIR", help="An LMS download, or any notebooks, to take in.")
@option("--student", metavar="ID", help="Only this student.")
@option("--jobs", type=click.IntRange(min=1), metavar="N", help="Hand-ins at a time; by default, one for each core.")
@option("--force", is_flag=True, help="Also grade what has not changed.")
@option("--scheduler", default="", metavar="ADDRESS", help="Grade on this dask cluster.")
def grade(
    assignments: Sequence[str],
    download: Path | None,
    student: str | None,
    jobs: int | None,
    force: bool,
    scheduler: str,
) -> None:
    """Grade what is new or changed, and write the feedback pages."""
    from mlbank.grading import batch, workers

    course, unplaced = _course(), []
    names = course.assignments(assignments)
    with console.progress() as progress:
        if download:
            from mlbank.intake.download import take_in

            delivery = take_in(course, download, names, student, progress)
            unplaced = delivery.problems
            say(delivery.summary)
        jobs = jobs or workers.processors()
        summaries, refused = batch.grade(
            course, names, [student] if student else None, jobs, force, scheduler, progress, say
        )
    for summary in summaries:
        _summarise(summary)
    if summaries:
        say("Feedback pages are in feedback/. Next: `mlbank report`, `mlbank export`.")
    elif not refused:
        say("Nothing to grade. Put hand-ins in submitted/<student>/<assignment>/, or use --from.")
    console.listing("Not graded", unplaced + refused)
    sys.exit(1 if unplaced or refused or any(summary.problems for summary in summaries) else 0)


@app.command("try")
@argument("notebook", type=PATH)
@option("--json", "as_json", is_flag=True, help="Print one object for each question.")
def try_(notebook: Path, as_json: bool) -> None:
    """Grade one notebook, print its feedback, and store nothing."""
    from mlbank.gradebook import records
    from mlbank.grading import trial
    from mlbank.output import export, feedback

    assignment, record = trial.attempt(_course_or_bank(), notebook)
    print(export.as_json([record]).rstrip() if as_json else console.harmless(feedback.text(assignment, record)))
    _finish([f"{status}: {cause}" for status, cause in records.waiting(record) if status != "needs_review"])


@app.command()
@argument("student")
@argument("assignment")
@argument("question")
@argument("score", type=float)
@option("--comment", help="For the student's feedback page.")
def mark(student: str, assignment: str, question: str, score: float, comment: str | None) -> None:
    """Enter a person's mark, which a regrade keeps."""
    from mlbank.grading import batch

    record = batch.mark(_course(), student, assignment, question, score, comment)
    total = (
        "still has unmarked questions" if record.score is None else f"now has {record.score:g} of {record.max_score:g}"
    )
    say(f"{student} {total} in {assignment}.")


@app.command()
@some_assignments
@destination
def report(assignments: Sequence[str], to: Path | None) -> None:
    """Put the class on one page, report.html."""
    from mlbank.output.report import publish

    course = _course()
    print(publish(course, course.assignments(assignments), to))


@app.command()
@some_assignments
@option("--format", "form", type=click.Choice(["csv", "json"]), help="A row a hand-in, or an object a question.")
@option("--into", type=PATH, metavar="SHEET", help="Fill in a copy of this sheet from an LMS.")
@destination
def export(assignments: Sequence[str], form: str | None, into: Path | None, to: Path | None) -> None:
    """Write the marks to standard output or a file."""
    from mlbank.course.folders import write
    from mlbank.output import export

    course = _course()
    if into:
        from mlbank.output.sheets import fill

        if form == "json":
            raise WrongCall("--into fills in a sheet, so it cannot be used with --format json.")
        filled = fill(course, course.assignments(assignments), into, to)
        data, problems = filled.data, filled.problems
        for line in filled.notes:
            say(line)
    else:
        records, problems = export.collect(course, assignments)
        as_json = form == "json" or (form is None and to is not None and to.suffix.lower() == ".json")
        data = (export.as_json if as_json else export.as_csv)(records).encode()
    if to:
        write(to, data)
        say(f"Wrote {to}")
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    _finish(problems)


@app.command()
@some_assignments
def check(assignments: Sequence[str]) -> None:
    """Prove the exercises sound."""
    from mlbank.authoring.check import check

    course = _course_or_bank()
    problems = _each("checking", course.assignments(assignments), lambda name: check(course, name))
    for name, found in problems.items():
        say(f"{name}: {'FAILED' if found else 'sound'}")
    _finish([problem for found in problems.values() for problem in found])


@app.command()
@argument("assignment")
def new(assignment: str) -> None:
    """Write a small working exercise to edit."""
    from mlbank.authoring import scaffold

    course = _course()
    scaffold.new(course, assignment)
    notebook = course.show(course.folder("source", assignment) / f"{assignment}.ipynb")
    say(f"Edit {notebook} and {course.show(course.reference(assignment))}.")
    say(f"Then run `mlbank release {assignment}` and `mlbank check {assignment}`.")


@app.command()
@argument("assignment")
@destination
def gradescope(assignment: str, to: Path | None) -> None:
    """Build an autograder zip for Gradescope."""
    from mlbank.grading.gradescope import build

    course = _course()
    print(build(course, course.assignments([assignment])[0], to))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and the cores go to hand-ins
    # jsonschema does without this optional checker of web addresses, which is half of nbgrader's import time.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    try:
        app(prog_name="mlbank")
    except Problem as problem:
        say(f"mlbank: {problem}")
        sys.exit(2 if isinstance(problem, WrongCall) else 1)
    except OSError as error:
        say(
            f"mlbank: {error.filename or 'the system refused'}: {error.strerror or error}. Mend that, and run it again."
        )
        sys.exit(1)
