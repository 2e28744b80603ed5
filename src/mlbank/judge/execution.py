"""Turns mended work into steps, runs them, and keeps what each cell did."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from mlbank.course.assignment import Assignment
from mlbank.course.language import _
from mlbank.course.statements import Statement, analyse
from mlbank.course.verdicts import Verdict
from mlbank.judge.diagnose import error_name
from mlbank.judge.ordering import Plan
from mlbank.repair.mend import Piece, Work
from mlbank.run import wire
from mlbank.run.session import Session, setup_for
from mlbank.run.watch import Stopped

# Imported once in the server when a lesson uses them. They are safe to fork, and slow to import.
WARM = ("numpy", "scipy", "pandas", "sklearn", "statsmodels", "sympy", "seaborn", "matplotlib", "unittest", "IPython")

Result = wire.Ran | Stopped


@dataclass
class Trace:
    """What each piece did, statement by statement."""

    results: dict[Piece, list[tuple[Statement, Result]]] = field(default_factory=lambda: defaultdict(list))

    def failures(self, piece: Piece) -> list[tuple[Statement, Result]]:
        return [(s, r) for s, r in self.results.get(piece, ()) if isinstance(r, Stopped) or r.error]


def open_session(assignment: Assignment, work: Work, plan: Plan, files: dict[str, bytes]) -> Session:
    lesson, settings = work.lesson, assignment.settings
    statements = [statement for _piece, some in plan for statement in some]
    preload = set()
    if not lesson.banked:
        written = (s for c in lesson.cells if c.kind == "code" for s in analyse(lesson.full(c).source).statements)
        preload = {module for s in written for module in s.imports if module.partition(".")[0] in WARM}
    if any(module.startswith(("matplotlib", "pylab", "seaborn")) for s in statements for module in s.imports):
        preload.add("matplotlib.pyplot")
    if any("get_ipython" in s.reads for s in statements):
        preload.add("IPython")
    ours = {
        name: data for name, data in assignment.files.items() if name not in assignment.editable or name not in files
    }
    # A student's file must not stand where the assignment has a folder, or the other way round.
    tops = {name.partition("/")[0]: "/" in name for name in ours}
    files = {name: data for name, data in files.items() if tops.get(name.partition("/")[0]) in (None, "/" in name)}
    largest = max(map(len, [b"", *ours.values(), *files.values()]))
    setup = setup_for(settings, assignment.hidden, sorted(preload), largest)
    seen_by_staff = any(cell.role != "test" for cell in lesson.questions.values())
    seconds = settings.seconds if lesson.banked else settings.cell_seconds
    return Session(setup, settings, wire.Begin(files | ours, seen_by_staff), seconds)


def execute(session: Session, work: Work, plan: Plan, trace: Trace, functions: Collection[str] = ()) -> None:
    planned = [(piece, *step) for piece, some in plan for step in _steps(work, piece, some, functions)]
    for (piece, statement, step), result in zip(planned, session.run([p[2] for p in planned]), strict=True):
        if step.source:  # of a cell that runs twice, the second run counts
            trace.results[piece] = []
        trace.results[piece].append((statement, result))


def _steps(
    work: Work, piece: Piece, statements: Sequence[Statement], functions: Collection[str]
) -> Iterable[tuple[Statement, wire.Step]]:
    lesson, file, source = work.lesson, piece.code.file, piece.cell.source
    if statements and not piece.number and piece.cell.role == "test" and not lesson.banked:
        yield statements[0], wire.Step("test", [s.code for s in statements], file, source, last=True)
        return
    kept = piece.answers | piece.finishes if lesson.banked else set()
    for i, statement in enumerate(statements):
        step = wire.Step("answer" if piece.answers else "own" if piece.number else "given", [statement.code], file)
        step.source, step.last = source if i == 0 else "", i == len(statements) - 1
        step.functions = [name for name in kept if name in functions]
        step.variables = [name for name in kept if name not in functions]
        if not piece.number and piece.cell.role == "given" and statement.kind in ("import", "definition"):
            step.originals = list(statement.binds.difference(*lesson.wanted.values()))
        yield statement, step


def stopped(stop: Stopped, session: Session) -> Verdict:
    settings = session.settings
    message = {
        "timeout": _("The code was stopped after {n:g} seconds. Look for a loop that never ends.", n=session.seconds),
        "memory": _("The code was stopped for using more than {n:g} MB of memory.", n=settings.memory_mb),
        "disk": _("The code was stopped for writing more than {n:g} MB of files.", n=settings.disk_mb),
        "processes": _("The code was stopped for starting more than {n} processes.", n=settings.processes),
        "crash": _("The code ended Python itself, by a crash or a call such as `os._exit`."),
    }[stop.why]
    return Verdict(stop.why if stop.why in ("timeout", "memory") else "error", message)


def mention_failures(work: Work, trace: Trace, session: Session) -> None:
    """Tell of each of the student's cells that went wrong. Only the exception's type is safe to repeat."""
    for piece in work.pieces:
        if not piece.number or piece.cell.kind != "code":
            continue
        failures = [result for _statement, result in trace.failures(piece)]
        if stop := next((result for result in failures if isinstance(result, Stopped)), None):
            what = stopped(stop, session).message
            work.note(_("Cell {number}: {what} The rest was run without it.", number=piece.number, what=what))
        elif error := "SyntaxError" if piece.code.error else next((getattr(r, "error", "") for r in failures), ""):
            work.note(
                _("Cell {number} raised {error}. The rest was still run.", number=piece.number, error=error_name(error))
            )
