"""The command line. It parses and prints; each command imports what it needs, so that all start quickly."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click import argument, option

from mlbank import Problem, WrongCall, console
from mlbank.console import say
from mlbank.course.language import LANGUAGES

if TYPE_CHECKING:
    from mlbank.authoring.update import Changes
    from mlbank.course.folders import Course
    from mlbank.gradebook.term import Term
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


@contextmanager
def _term(course: "Course") -> Iterator["Term"]:
    from mlbank.gradebook.tables import open_gradebook
    from mlbank.gradebook.term import Term

    with open_gradebook(course, create=False) as book:
        yield Term(course, book)


def _deliver(data: bytes, to: Path | None) -> None:
    from mlbank.course.folders import write

    if to:
        write(to, data)
        say(f"Wrote {to}")
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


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
    from mlbank.output import report

    say(f"Making a course and a simulated class in {folder}.")
    with console.progress() as progress:
        course = build(folder, progress)
        summaries, problems = batch.grade(course, NAMED, jobs=workers.processors(), progress=progress)
    with _term(course) as term:
        rows = marks(record for name in NAMED for record in term.records(name))
    print(console.table(["simulated student", *NAMED], rows), "\n\nPages to open:")
    for name in ("slack", "gradient_ascent"):
        print(" ", course.folder("feedback", name, "mistaken_1") / f"{name}.html")
    print(" ", report.publish(course, NAMED, None)[0])
    _finish(problems + [problem for summary in summaries for problem in summary.problems])


@app.command()
@argument("folder", type=PATH, metavar="DIR")
@option("--language", type=click.Choice(LANGUAGES), help="The students' language.  [default: en]")
def init(folder: Path, language: str | None) -> None:
    """Make a course from the bank, or add the bank to yours."""
    from mlbank.authoring import scaffold

    with console.progress() as progress:
        _course_made, changes = scaffold.init(folder, language, progress)
    say(f"Added {len(changes.added)} assignments to {folder.resolve()}. Run `mlbank list` there to see them.")
    _what_was_left(changes)


def _what_was_left(changes: "Changes") -> None:
    console.listing("Settings added", changes.settings)
    left = [f"{name}: {why}" for name, why in changes.left.items()]
    console.listing("Not as in the bank, and left. `mlbank update NAME` backs one up and replaces it", left)
    if changes.dropped:
        say(f"Dropped, and not brought back unless named to `mlbank update`: {', '.join(changes.dropped)}")
    _finish(changes.problems)


@app.command()
@some_assignments
def update(assignments: Sequence[str]) -> None:
    """Bring the lessons up to the installed bank.

    One that you have edited or dropped, or that has hand-ins, is left unless you name it.
    """
    from mlbank.authoring.update import update

    course = _course()
    with console.progress() as progress:
        changes = update(course, assignments, progress)
    for what, names in (("Updated", changes.updated), ("Added", changes.added)):
        if names:
            say(f"{what}, and released: {', '.join(names)}")
    if not (changes.updated or changes.added or changes.left or changes.problems):
        say("Already up to date.")
    if changes.backup:
        say(f"The earlier files are in {course.show(changes.backup)}. Run `mlbank grade` if there are hand-ins.")
    _what_was_left(changes)


@app.command("list")
def list_() -> None:
    """List the assignments in teaching order."""
    from mlbank.course.listing import listings

    course, graded = _course_or_bank(), {}
    if course.database.exists() and course.top("submitted").exists():
        with _term(course) as term:
            graded = {name: sum(not term.outdated(name, s) for s in term.stored(name)) for name in term.names}
    rows = [
        [x.name, f"{x.points:g}", str(x.minutes or ""), str(len(course.students(x.name))), str(graded.get(x.name, 0))]
        for x in listings(course)
    ]
    print(console.table(["assignment", "points", "minutes", "hand-ins", "graded"], rows))


@app.command()
@some_assignments
@option("--practice", is_flag=True, help="Write the self-study edition to practice/. It checks every answer's value.")
def release(assignments: Sequence[str], practice: bool) -> None:
    """Write the notebooks for students to release/."""
    from mlbank.authoring.release import release, release_for_practice

    course = _course()
    work = release_for_practice if practice else release
    problems = _each("releasing", course.assignments(assignments), lambda name: work(course, name))
    for name in (name for name, found in problems.items() if not found):
        say(f"Wrote practice/{name}" if practice else f"Released {course.show(course.folder('release', name))}")
    _finish([problem for found in problems.values() for problem in found])


@app.command()
@some_assignments
@option("--from", "download", type=PATH, metavar="ZIP_OR_DIR", help="An LMS download, or any notebooks, to take in.")
@option("--student", metavar="ID", help="Only this student, by any of their ids.")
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
    from mlbank.gradebook.tables import require_known
    from mlbank.grading import batch, workers

    course = _course()
    names = course.assignments(assignments)
    require_known(course)
    with console.progress() as progress:
        if download:
            from mlbank.intake.download import take_in

            say(take_in(course, download, names, batch.ids_of(course, student) if student else [], progress))
        only = batch.handins_of(course, student, names) if student else None
        summaries, refused = batch.grade(
            course, names, only, jobs or workers.processors(), force, scheduler, progress, say
        )
    for summary in summaries:
        _summarise(summary)
    if summaries:
        say("Feedback pages are in feedback/. Next: `mlbank report`, `mlbank export`.")
    elif not refused:
        say("Nothing to grade. Put hand-ins in submitted/<student>/<assignment>/, or use --from.")
    console.listing("Not graded", refused)
    sys.exit(1 if refused or any(summary.problems for summary in summaries) else 0)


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
@argument("student", required=False)
@argument("assignment", required=False)
@argument("question", required=False)
@argument("score", type=float, required=False)
@option("--rubric", metavar="ITEM,...", help="The rubric's items that apply, or `none`. They give the score.")
@option("--comment", help="For the student's feedback page. An empty one removes it.")
@option("--clear", is_flag=True, help="Take a person's score back, so that the grader's counts again.")
@option("--from", "sheet", type=PATH, metavar="FILE", help="Enter the marks of a CSV sheet.")
@option("--by", metavar="NAME", help="Who is marking; by default, your login.")
@option("--history", is_flag=True, help="Print who changed which mark, and when.")
def mark(
    student: str | None,
    assignment: str | None,
    question: str | None,
    score: float | None,
    rubric: str | None,
    comment: str | None,
    clear: bool,
    sheet: Path | None,
    by: str | None,
    history: bool,
) -> None:
    """Enter a person's mark, which a regrade keeps."""
    from mlbank.gradebook.marking import Decision
    from mlbank.grading import marks
    from mlbank.output import export, mark_sheet

    decision = Decision(score, comment, clear=clear, rubric=rubric)
    if history and not (question or sheet) and decision == Decision():
        return _deliver(export.history_as_csv(marks.history(_course(), student, assignment)).encode(), None)
    if sheet and not (student or history) and decision == Decision():
        entered = marks.enter(_course(), mark_sheet.read(sheet), by)
        say(f"Entered marks for {len(entered.records)} hand-in(s).")
    elif (
        student
        and assignment
        and question
        and decision != Decision()
        and not (sheet or history or (clear and (score, rubric) != (None, None)))
    ):
        entered = marks.enter(_course(), [mark_sheet.MarkRow(0, student, assignment, question, decision)], by)
        if entered.refused:
            raise entered.refused[0]
        (record,) = entered.records
        total = "has no total yet" if record.score is None else f"now has {record.score:g} of {record.max_score:g}"
        say(f"{student} {total} in {assignment}.")
    else:
        raise WrongCall(
            "Give STUDENT ASSIGNMENT QUESTION with a SCORE, --rubric, --clear or --comment; "
            "or --from FILE; or --history."
        )
    console.listing("Replaced", entered.replaced)
    return _finish([f"{sheet}, row {number}: {problem}" for number, problem in sorted(entered.refused.items())])


@app.command()
@some_assignments
@destination
def report(assignments: Sequence[str], to: Path | None) -> None:
    """Put the class on one page, report.html."""
    from mlbank.output.report import publish

    path, needs = publish(_course(), assignments, to)
    print(path)
    if needs:
        raise Problem(f"{needs} thing(s) need you. They are at the top of the report.")


@app.command()
@some_assignments
@option("--format", "form", type=click.Choice(["csv", "json"]), help="A row a hand-in, or an object a question.")
@option("--into", type=PATH, metavar="SHEET", help="Fill in a copy of this sheet from an LMS.")
@option("--totals", is_flag=True, help="A row for each student on the roster, and a column for each assignment.")
@destination
def export(assignments: Sequence[str], form: str | None, into: Path | None, totals: bool, to: Path | None) -> None:
    """Write the marks to standard output or a file."""
    from mlbank.output import export

    course = _course()
    if sum((form == "json", bool(into), totals)) > 1:
        raise WrongCall("Use only one of --into, --totals and --format json.")
    if into:
        from mlbank.output.sheets import fill

        filled = fill(course, course.assignments(assignments), into, to)
        for line in filled.notes:
            say(line)
        _deliver(filled.data, to)
        _finish(filled.problems)
    with _term(course) as term:
        names = export.chosen(term, assignments)
        if totals:
            from mlbank.output.totals import totals as term_totals

            text, problems = term_totals(term, names)
        else:
            as_json = form == "json" or (form is None and to is not None and to.suffix.lower() == ".json")
            records = [record for name in names or term.names for record in term.records(name)]
            text = (export.as_json if as_json else export.as_csv)(records)
            problems = export.problems_of(term, names or term.names)
    _deliver(text.encode(), to)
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
@option("--from", "sources", multiple=True, metavar="LESSON[:QUESTION,...]", help="Take this in. It can be repeated.")
def new(assignment: str, sources: Sequence[str]) -> None:
    """Write a small exercise to edit, or a homework made of lessons."""
    from mlbank.authoring import scaffold

    course = _course()
    parts = scaffold.new(course, assignment, sources)
    notebook = course.show(course.folder("source", assignment) / f"{assignment}.ipynb")
    for part in parts:
        asked = (f"{name} (as {part.names[name]})" if name in part.names else name for name in part.chosen)
        needed = f" The others need {', '.join(part.added)}." if part.added else ""
        say(f"From {part.assignment}: {', '.join(asked)}.{needed}")
    if parts:
        say(f"Wrote {notebook}, and released it. Read it through, and run `mlbank check {assignment}`.")
    else:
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
    gc.set_threshold(50_000)  # Syntax trees and records are many, and hardly ever garbage in a cycle.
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
