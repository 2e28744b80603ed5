"""Grades one hand-in: intake, repair, run, judge. Every caller, local or remote, comes through `grade_handin`."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from msgspec.structs import replace

from mlbank import Problem
from mlbank.coach.words import _, speaking
from mlbank.course.assignment import Assignment
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import stamp
from mlbank.course.verdicts import Graded, Status, Verdict, grader_fault
from mlbank.intake.files import HandIn
from mlbank.intake.notebooks import Found, content_digest, find_notebooks
from mlbank.judge import banked, ordinary
from mlbank.judge.loading import Exercise, Files
from mlbank.judge.model import model_run
from mlbank.judge.reading import Marked, ModelRun, Workspace, too_many_limits
from mlbank.output import autograded
from mlbank.repair.passes import line_up
from mlbank.repair.work import Work
from mlbank.run.confine import require_confinement
from mlbank.run.selftest import prove_usable
from mlbank.run.session import Exhausted

MAX_CODE_SHOWN = 6000
ModelRuns = Mapping[str, list[ModelRun]]  # by notebook, one for each of its editions


@dataclass
class GradedHandIn:
    notebooks: dict[str, Graded] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # for autograded/
    absent: list[str] = field(default_factory=list)  # notebooks that were not handed in, where others were
    content: str = ""  # the same for the same work, however it was saved

    def add(self, work: Work, graded: Graded, marked: Marked | None = None) -> None:
        self.notebooks[work.lesson.name] = graded
        self.files[f"{work.lesson.name}.ipynb"] = autograded.render(work, graded, marked.readings if marked else [])


def run_models(assignment: Assignment) -> ModelRuns:
    """Grade the source notebooks. Raises a Problem only if no code at all can be graded on this machine."""
    require_confinement(assignment.settings)
    runs, written = dict[str, list[ModelRun]](), dict[str, bytes]()
    sources = {f"{lesson.name}.ipynb": autograded.model_notebook(lesson) for lesson in assignment.lessons}
    for lesson in assignment.lessons:
        found = Found([lesson.full(cell) for cell in lesson.cells], f"{lesson.name}.ipynb", {}, [], sources)
        runs[lesson.name] = []
        for edition in lesson.editions:
            space = _workspace(assignment, edition, found, {}, written, None)
            prove_usable(space.session(None, space.first_reading().turns))
            try:
                marked = _mark(space, lesson, written)
            except Problem as problem:
                marked = Marked(dict.fromkeys(lesson.asked | lesson.asserted, grader_fault(problem)), [])
            runs[lesson.name].append(model_run(marked))
    return runs


def grade_handin(assignment: Assignment, models: ModelRuns, handin: HandIn) -> GradedHandIn:
    """Never raises: whatever goes wrong on our side becomes `grader_fault`."""
    result, written = GradedHandIn(), dict[str, bytes]()
    with speaking(assignment.catalog):
        try:
            require_confinement(assignment.settings)
            notebooks = find_notebooks(handin, assignment)
            result.content = content_digest(notebooks) or handin.digest
            for lesson in assignment.lessons:
                found = notebooks[lesson.name]
                if isinstance(found, Found):
                    spaces = [
                        _workspace(assignment, edition, found, handin.links, written, model)
                        for edition, model in zip(lesson.editions, models[lesson.name], strict=True)
                    ]
                    runs = [(space, _mark(space, lesson, written)) for space in spaces]
                    result.add(spaces[0].work, _graded(runs, found), runs[0][1])
                    result.files |= autograded.companions(found.files | assignment.files)
                else:
                    result.absent += [] if found else [lesson.name]
                    result.add(line_up(lesson, []), Graded(dict.fromkeys(lesson.questions, _not_found(found))))
        except Exception as error:
            return faulty(assignment, error if isinstance(error, Problem) else traceback.format_exc(limit=-3))
    return result


def faulty(assignment: Assignment, cause: object) -> GradedHandIn:
    result = GradedHandIn()
    with speaking(assignment.catalog):
        for lesson in assignment.lessons:
            result.add(line_up(lesson, []), Graded(dict.fromkeys(lesson.questions, grader_fault(cause))))
    return result


def _not_found(problem: Problem | None) -> Verdict:
    if problem is None:
        return Verdict(Status.MISSING, _("This notebook was not handed in."))
    message = _("The hand-in could not be read. Please contact the staff.")
    return Verdict(Status.UNREADABLE, "{} `{}`".format(message, str(problem).replace("`", "'")), detail=str(problem))


def _workspace(
    assignment: Assignment,
    lesson: Lesson,
    found: Found,
    links: dict[str, str],
    written: dict[str, bytes],
    model: ModelRun | None,
) -> Workspace:
    """As in nbgrader, the assignment's files replace the student's, and its notebooks share one folder."""
    theirs = found.notebooks | found.files
    ours = {
        name: data for name, data in assignment.files.items() if name not in assignment.editable or name not in theirs
    }
    # A bank exercise's feedback quotes its code's results, so no file may carry a hidden test into or out of it.
    files = _overlaid(_overlaid(theirs, ours), {} if lesson.banked else written)
    collects = model is None or (not lesson.banked and lesson.name != assignment.lessons[-1].name)
    return Workspace(assignment, line_up(lesson, found.cells), files, links | assignment.links, model, collects)


def _overlaid(below: dict[str, bytes], above: dict[str, bytes]) -> dict[str, bytes]:
    """No file may stand where the upper layer has a folder, or the other way round."""
    folders = {str(parent) for name in above for parent in PurePosixPath(name).parents}
    return {
        name: data
        for name, data in below.items()
        if name not in folders and above.keys().isdisjoint(map(str, PurePosixPath(name).parents))
    } | above


_exercises: dict[tuple[str, str], Exercise] = {}


def _exercise(assignment: Assignment, lesson: Lesson) -> Exercise:
    """The reference runs once in each process, not once for each student."""
    key = assignment.fingerprint, lesson.name
    if key not in _exercises:
        given = [lesson.full(cell).source for cell in lesson.cells if cell.role == "given"]
        files = Files(assignment.files | assignment.private.get(lesson.exercise, {}), assignment.links)
        _exercises[key] = Exercise(lesson.exercise, assignment.modules, given, files, assignment.secret)
    return _exercises[key]


def _mark(space: Workspace, whole: Lesson, written: dict[str, bytes]) -> Marked:
    """Mark the tests of one edition of a notebook, and add the files that it wrote to `written`."""
    lesson = space.work.lesson
    try:
        if lesson.banked:
            marked = banked.mark(space, _exercise(space.assignment, lesson))
        else:
            marked = ordinary.mark(space, whole.asserted)
    except Exhausted:
        return Marked(dict.fromkeys(whole.asked if lesson.banked else whole.asserted, too_many_limits()), [])
    marked.readings[0].mention_failures()
    for reading in () if lesson.banked else reversed(marked.readings):
        written |= reading.leftovers.files
    return marked


def _graded(runs: list[tuple[Workspace, Marked]], found: Found) -> Graded:
    work, verdicts = runs[0][0].work, {}
    for name, cell in work.lesson.questions.items():
        tested = [_fair(space, name, marked.verdicts[name]) for space, marked in runs if name in marked.verdicts]
        verdict = _lowest(tested, cell.points) if cell.role == "test" else _for_a_person(work, name)
        if verdict.status is not Status.CORRECT and _was_never_asked(work, found, name):
            cause = f"the hand-in seems to be of a release that lacked {name}. Give a mark, or drop the question"
            verdict = grader_fault(cause)
        verdicts[name] = replace(verdict, code=_code_of(work, name)[:MAX_CODE_SHOWN])
    return Graded(verdicts, found.notes + work.notes, runs[0][1].typed_id)


def _was_never_asked(work: Work, found: Found, name: str) -> bool:
    """A bank notebook has other questions' labels, no cell of this one, and no sign of being today's release."""
    lesson, slot = work.lesson, work.lesson.answer_slot.get(name)
    if not lesson.banked or slot is None or (lesson.stamp and stamp(found.cells) == lesson.stamp):
        return False
    labels = {cell.grade_id for cell in found.cells} & lesson.questions.keys()
    return bool(labels) and name not in labels and work.present.isdisjoint((slot - 1, slot))


def _fair(space: Workspace, name: str, verdict: Verdict) -> Verdict:
    faults = space.model.faults if space.model else {}
    if name in faults and verdict.status not in (Status.CORRECT, Status.GRADER_FAULT):
        return grader_fault(f"the source notebook fails {name} too: {faults[name]}")
    return verdict


def _lowest(verdicts: list[Verdict], points: float) -> Verdict:
    """A cell with two tests must pass both. One that has no score yet matters, unless the other gives nothing."""

    def rank(verdict: Verdict) -> tuple[bool, bool, float]:
        score = verdict.score(points)
        return verdict.status is Status.CORRECT, score != 0, score or 0

    return min(verdicts, key=rank)


def _for_a_person(work: Work, name: str) -> Verdict:
    lesson = work.lesson
    if (
        lesson.questions[name].role == "manual"
        and not work.answer_to(name)
        and lesson.answer_slot[name] in work.present
    ):
        return Verdict(Status.MISSING, _("No answer was written."))
    return Verdict(Status.NEEDS_REVIEW, _("A person will mark this."))


def _code_of(work: Work, question: str) -> str:
    """The answer's cell and, in a bank exercise, the cells that go on with it before its check."""
    home = work.answer_to(question)
    if not home or not work.lesson.banked or home not in work.as_written:
        return home.cell.source if home else ""
    below = work.as_written[work.as_written.index(home) + 1 :]
    end = next((i for i, each in enumerate(below) if each.is_check and each.cell.grade_id == question), 0)
    cells = [home, *(each for each in below[:end] if each.by_student and question in each.fills)]
    return "\n\n".join(each.cell.source for each in cells)
