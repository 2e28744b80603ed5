"""Grades one hand-in: intake, repair, run, judge. Every caller, local or remote, comes through `grade_handin`."""

import traceback
from dataclasses import dataclass, field

from msgspec.structs import replace

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.course.language import _, speaking
from mlbank.course.lesson import Lesson
from mlbank.course.statements import analyse
from mlbank.course.verdicts import Graded, Verdict, grader_fault
from mlbank.intake.files import HandIn
from mlbank.intake.notebooks import Found, content_digest, find_notebooks
from mlbank.judge import banked, ordering, ordinary
from mlbank.judge.execution import Trace
from mlbank.judge.key import Exercise
from mlbank.output import autograded
from mlbank.repair import mend as repair
from mlbank.run.confine import obstacle
from mlbank.run.session import Exhausted
from mlbank.run.watch import Stopped

MAX_CODE_SHOWN = 6000
# Errors that a missing library, the confinement or a tight limit would cause in anybody's work.
ENVIRONMENT_ERRORS = ("ModuleNotFoundError", "ImportError", "PermissionError", "FileNotFoundError", "OSError")


@dataclass
class GradedHandIn:
    notebooks: dict[str, Graded] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # for autograded/
    absent: list[str] = field(default_factory=list)  # notebooks that were not handed in, where others were
    content: str = ""  # the same for the same work, however it was saved


def require_confinement(assignment: Assignment) -> None:
    settings = assignment.settings
    if settings.confine and not settings.run_as and (reason := obstacle()):
        raise Problem(
            f"Student code cannot be confined here: {reason}. Grade on Linux (WSL 2, a container or a virtual "
            "machine will do) or, if you trust every hand-in, set `c.MLBank.confine = False` in nbgrader_config.py."
        )


def grade_handin(assignment: Assignment, handin: HandIn) -> GradedHandIn:
    """Never raises: whatever goes wrong on our side becomes `grader_fault`."""
    result = GradedHandIn()
    with speaking(assignment.catalog):
        try:
            require_confinement(assignment)
            found = find_notebooks(handin, assignment)
            result.content = content_digest(found) or handin.digest
            for lesson in assignment.lessons:
                _grade_lesson(assignment, lesson, found[lesson.name], result)
        except Exception as error:
            return faulty(assignment, error if isinstance(error, Problem) else traceback.format_exc(limit=-3))
    return result


def faulty(assignment: Assignment, cause: object) -> GradedHandIn:
    result = GradedHandIn()
    with speaking(assignment.catalog):
        for lesson in assignment.lessons:
            _record(result, repair.mend(lesson, []), _alike(lesson, grader_fault(cause)), Trace())
    return result


def _alike(lesson: Lesson, verdict: Verdict) -> Graded:
    return Graded(dict.fromkeys(lesson.questions, verdict))


def _record(result: GradedHandIn, work: repair.Work, graded: Graded, trace: Trace) -> None:
    result.notebooks[work.lesson.name] = graded
    result.files[f"{work.lesson.name}.ipynb"] = autograded.render(work, graded, trace)


def _grade_lesson(assignment: Assignment, lesson: Lesson, found: Found | Problem | None, result: GradedHandIn) -> None:
    trace = Trace()
    if not isinstance(found, Found):
        if found is None:
            result.absent.append(lesson.name)
            verdict = Verdict("missing", _("This notebook was not handed in."))
        else:
            verdict = Verdict("unreadable", _("The hand-in could not be read. Please contact the staff."))
            verdict.message += " `{}`".format(str(found).replace("`", "'"))
            verdict.detail = str(found)
        _record(result, repair.mend(lesson, []), _alike(lesson, verdict), trace)
        return
    work = repair.mend(lesson, found.cells)
    try:
        if lesson.banked:
            graded = banked.grade(assignment, _exercise(assignment, lesson), work, found.files, trace)
        else:
            graded = ordinary.grade(assignment, work, found.files, trace)
            _excuse(assignment, lesson, graded, trace)
    except Exhausted:
        graded = _alike(lesson, Verdict("needs_review", _("Too many cells ran into limits. A person will mark this.")))
    lacking = ordering.uninstalled(work)
    for name, cell in lesson.questions.items():
        answer = work.answer_to(name)
        if lacking and cell.role == "test" and graded.verdicts[name].status == "error":
            used = [name] if lesson.banked else [n for s in analyse(cell.source).statements for n in s.reads]
            if library := next(filter(None, map(lacking.get, used)), None):
                cause = f"it imports {library}, which is not installed beside mlbank. Install it and grade again"
                graded.verdicts[name] = grader_fault(cause)
        if cell.role != "test":
            untouched = cell.role == "manual" and not answer and lesson.answer_slot[name] in work.present
            waiting = Verdict("needs_review", _("A person will mark this."))
            graded.verdicts[name] = Verdict("missing", _("No answer was written.")) if untouched else waiting
        if answer:
            graded.verdicts[name] = replace(graded.verdicts[name], code=answer.cell.source[:MAX_CODE_SHOWN])
    graded.notes = found.notes + work.notes
    _record(result, work, graded, trace)
    result.files |= autograded.companions(found.files | assignment.files)


_exercises: dict[str, Exercise] = {}
_excuses: dict[tuple[str, str], dict[str, str]] = {}


def _exercise(assignment: Assignment, lesson: Lesson) -> Exercise:
    """The reference runs once in each process, not once for each student."""
    if assignment.fingerprint not in _exercises:
        given = [lesson.full(cell).source for cell in lesson.cells if cell.role == "given"]
        path = f"reference_solutions/{assignment.name}.py"
        _exercises[assignment.fingerprint] = Exercise(path, assignment.module, given, assignment.secret)
    return _exercises[assignment.fingerprint]


def _hindrance(trace: Trace) -> str:
    for piece in list(trace.results):
        for _statement, result in trace.failures(piece):
            if isinstance(result, Stopped):
                return f"it runs into the {result.why} limit"
            if result.error in ENVIRONMENT_ERRORS or "urlopen" in result.message:
                return f"{result.error}: {result.message}"
    return ""


def _excuse(assignment: Assignment, lesson: Lesson, graded: Graded, trace: Trace) -> None:
    """A test that the instructor's own notebook cannot pass on this machine is our fault."""
    failed = [name for name, verdict in graded.verdicts.items() if verdict.status != "correct"]
    if not failed or not _hindrance(trace):
        return
    key = assignment.fingerprint, lesson.name
    if key not in _excuses:
        model, model_trace = repair.mend(lesson, [lesson.full(cell) for cell in lesson.cells]), Trace()
        verdicts = ordinary.grade(assignment, model, {}, model_trace).verdicts
        cause = _hindrance(model_trace)
        _excuses[key] = {
            name: cause for name, v in verdicts.items() if cause and v.status not in ("correct", "missing")
        }
    for name in _excuses[key].keys() & failed:
        graded.verdicts[name] = grader_fault(f"the source notebook fails {name} too: {_excuses[key][name]}")
