"""One run of a notebook in a confined child, and what each of its cells did."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mlbank.coach.calls import error_name
from mlbank.coach.words import _
from mlbank.course.assignment import Assignment
from mlbank.course.settings import Settings
from mlbank.course.verdicts import Status, Verdict
from mlbank.exercise import STUDENT_ID
from mlbank.repair import scripts
from mlbank.repair.scripts import Turn
from mlbank.repair.shortcuts import draws
from mlbank.repair.work import Work, WorkCell
from mlbank.run import wire
from mlbank.run.servers import setup_for
from mlbank.run.session import Session
from mlbank.run.watch import Stopped

# Imported once in the server when a lesson uses them. They are safe to fork, and slow to import.
WARM = ("numpy", "scipy", "pandas", "sklearn", "statsmodels", "sympy", "seaborn", "matplotlib", "unittest")

Result = wire.Ran | Stopped


def failed(result: Result) -> bool:
    return isinstance(result, Stopped) or bool(result.error)


@dataclass(frozen=True)
class ModelRun:
    """How a source notebook fared. What it fails on this machine is never a student's zero."""

    faults: dict[str, str]  # by question, the cause
    noisy: frozenset[str]  # tests in which the lesson's code writes to standard error even so
    modules: tuple[str, ...]  # that it loads, as students' answers will
    replaced: frozenset[str]  # of the lesson's names and libraries


@dataclass(frozen=True)
class Workspace:
    """What every reading of one notebook starts from."""

    assignment: Assignment
    work: Work
    files: dict[str, bytes]
    links: dict[str, str]
    model: ModelRun | None  # None while the model answer itself is graded
    collects: bool = False  # What the notebook leaves behind is wanted.

    def first_reading(self, makers: Set[str] = frozenset()) -> "Reading":
        return Reading(self, scripts.first_reading(self.work, makers))

    def second_reading(self, questions: Collection[str], first: "Reading") -> "Reading":
        failures = list(first.failures())
        # A picture that was left out may have been the one to write a file.
        pictures = any(isinstance(r, wire.Ran) and r.error == "FileNotFoundError" for _turn, r in failures)
        turns = scripts.second_reading(self.work, questions, pictures and self.work.lesson.banked)
        hopeless = {turn.cell: r for turn, r in failures if isinstance(r, Stopped) and len(turn.cell.statements) == 1}
        mending = wire.Mending(self.work.lesson.answer_functions, list(scripts.definitions(self.work)))
        return Reading(self, [t for t in turns if not (t.statement and t.cell in hopeless)], mending)

    @property
    def seconds(self) -> float:
        settings, lesson = self.assignment.settings, self.work.lesson
        if not lesson.banked:
            return settings.cell_seconds
        return max(settings.seconds, settings.cell_seconds) if lesson.asserted else settings.seconds

    def session(self, mending: wire.Mending | None, turns: Sequence[Turn] = ()) -> Session:
        assignment, lesson = self.assignment, self.work.lesson
        statements = [s for each in self.work.mended if each.by_student for s in each.statements]
        preload = {name for name in lesson.imports if name.partition(".")[0] in WARM}
        if turns and lesson.banked and not any("matplotlib" in turn.source for turn in turns):
            preload = {name for name in preload if not name.startswith("matplotlib")}
        if any(map(draws, statements)):
            preload.add("matplotlib.pyplot")
        begin = wire.Begin(
            self.files,
            self.links,
            draw=any(cell.role != "test" for cell in lesson.questions.values()),
            coached=any(each.banked for each in assignment.lessons),
            guard=not lesson.banked,
            lesson_files=frozenset(assignment.files.keys() - assignment.editable),
            replaceable=self.model.replaced if self.model else None,
            shared_names=frozenset(name for statement in statements for name in statement.names.deferred),
            mending=mending,
        )
        largest = max(map(len, self.files.values()), default=0)
        setup = setup_for(assignment.settings, assignment.hidden, sorted(preload), largest)
        return Session(setup, assignment.settings, begin, self.seconds, self.model.modules if self.model else ())


@dataclass(eq=False)
class Reading:
    space: Workspace
    turns: list[Turn]
    mending: wire.Mending | None = None
    results: dict[WorkCell, list[tuple[Turn, Result]]] = field(default_factory=lambda: defaultdict(list))
    leftovers: wire.Leftovers = field(default_factory=wire.Leftovers)

    def run(
        self,
        ask: Callable[["Reading", Turn, dict[str, Any]], None] | None = None,
        variables: Collection[str] = (),
        finish: Callable[["Reading"], None] = lambda _reading: None,
    ) -> None:
        """Go through the turns. At a question, `ask` gets the values of `variables`, and may use the session.

        So may `finish`, after the last turn.
        """
        self.places = {each: place for place, each in enumerate(self.space.work.mended)}
        with self.space.session(self.mending, self.turns) as self.session:
            for turns in self._batches(variables):
                steps = [
                    self._step(turn, after, variables) for turn, after in zip(turns, [*turns[1:], None], strict=True)
                ]
                for turn, result in zip(turns, self.session.run(steps), strict=True):
                    if not turn.question:
                        self.results[turn.cell].append((turn, result))
                    elif ask:
                        ask(self, turn, result.values if isinstance(result, wire.Ran) else {})
            if self.space.collects:
                self.leftovers = self.session.leftovers()
            finish(self)

    def _batches(self, variables: Collection[str]) -> Iterator[Sequence[Turn]]:
        """The child runs on by itself until a function is to be asked."""
        start = 0
        for end, turn in enumerate(self.turns, 1):
            if end == len(self.turns) or (turn.question and turn.question not in variables):
                yield self.turns[start:end]
                start = end

    def _step(self, turn: Turn, following: Turn | None, variables: Collection[str]) -> wire.Step:
        cell, work = turn.cell, self.space.work
        author: Literal["lesson", "test", "answer", "added"]
        if cell.by_student or work.role(cell) in ("answer", "manual"):
            author = "added" if cell.slot is None and cell not in work.homes.values() else "answer"
        else:
            author = "test" if cell.is_check else "lesson"
        last = following is None or following.cell is not cell or bool(following.question)
        report = [name for name in (turn.question, STUDENT_ID) if turn.question and name in variables]
        return wire.Step(author, turn.source, self.places.get(cell, 0), last, report)

    def again(self, questions: Collection[str]) -> "Reading":
        """The same reading as far as the last of `questions`, less whatever had to be stopped."""
        stopped = {id(turn) for turn, result in self.failures() if isinstance(result, Stopped)}
        turns = [t for t in self.turns if id(t) not in stopped and (not t.question or t.question in questions)]
        end = max(number for number, turn in enumerate(turns, 1) if turn.question)
        return Reading(replace(self.space, collects=False), turns[:end], self.mending)

    def failures(self, cell: WorkCell | None = None) -> Iterator[tuple[Turn, Result]]:
        for results in self.results.values() if cell is None else [self.results.get(cell, [])]:
            yield from ((turn, result) for turn, result in results if failed(result))

    def shows_damage(self, question: str) -> bool:
        """Is a cell out of place, or did one of the student's go wrong before the question's check?"""
        work = self.space.work
        for each in work.as_written:
            if each.is_check and each.cell.grade_id == question:
                break
            # Only a bank answer is also taken from before an added cell, so only there can one matter by itself.
            added = work.lesson.banked and each.slot is None and each.statements
            if added or (not each.is_check and any(self.failures(each))):
                return True
        return work.rearranged

    def mention_failures(self) -> None:
        """Tell of each of the student's cells that went wrong. Only the exception's type is safe to repeat."""
        work = self.space.work
        for turn, result in (failure for failure in self.failures() if failure[0].cell.by_student):
            number = turn.cell.position
            if isinstance(result, Stopped):
                what = self.stopped(result).message
                work.note(_("Cell {number}: {what} The rest was run without it.", number=number, what=what), turn.cell)
            elif result.error != "NotImplementedError":
                error = error_name(result.error)
                work.note(
                    _("Cell {number} raised {error}. The rest was still run.", number=number, error=error), turn.cell
                )

    def stopped(self, stop: Stopped) -> Verdict:
        return _stopped(stop, self.space.assignment.settings, self.space.seconds)


def _stopped(stop: Stopped, settings: Settings, seconds: float) -> Verdict:
    message = {
        "timeout": _("The code was stopped after {n:g} seconds. Look for a loop that never ends.", n=seconds),
        "memory": _("The code was stopped for using more than {n:g} MB of memory.", n=settings.memory_mb),
        "disk": _("The code was stopped for writing more than {n:g} MB of files.", n=settings.disk_mb),
        "processes": _("The code was stopped for starting more than {n} processes.", n=settings.processes),
        "crash": _("The code ended Python itself, by a crash or a call such as `os._exit`."),
    }[stop.why]
    return Verdict({"timeout": Status.TIMEOUT, "memory": Status.MEMORY}.get(stop.why, Status.ERROR), message)


@dataclass
class Marked:
    """The verdicts on one notebook's tests, and the readings that they come from."""

    verdicts: dict[str, Verdict]
    readings: list[Reading]
    typed_id: str = ""
    noisy: set[str] = field(default_factory=set)  # tests in which the lesson's code wrote to standard error


def second_reading_note() -> str:
    return _("This does not pass when the notebook is run from top to bottom. It has its marks after mending.")


def too_many_limits() -> Verdict:
    return Verdict(Status.NEEDS_REVIEW, _("Too many cells ran into limits. A person will mark this."))
