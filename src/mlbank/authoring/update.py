"""`mlbank update`: brings a course's lessons and settings up to the installed bank."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path

from mlbank import Problem, WrongCall
from mlbank.authoring import release
from mlbank.authoring.editions import Record, digest, lesson_files
from mlbank.coach.words import _, speaking
from mlbank.course import notebook
from mlbank.course.assignment import catalog_for, exercise_of
from mlbank.course.folders import BANK, CONFIG, Course, write
from mlbank.course.modules import read_modules
from mlbank.gradebook import tables

Progress = Callable[[str, int, int], None]
SETTING = re.compile(r"^c\.(\w+)\.(\w+) = .*", re.MULTILINE)


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)  # with the reason
    dropped: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    backup: Path | None = None
    problems: list[str] = field(default_factory=list)


class Update:
    def __init__(self, course: Course, record: Record) -> None:
        self.course, self.record, self.changes = course, record, Changes()
        self.files = {name: lesson_files(course, name) for name in Course(BANK).assignments()}
        self.present = set(course.assignments())
        # By lesson, the files that the course has in another form than the bank.
        self.differing = {
            name: [p for p, data in files.items() if p.exists() and digest(p, p.read_bytes()) != digest(p, data)]
            for name, files in self.files.items()
        }

    def is_current(self, name: str) -> bool:
        return not self.differing[name] and all(path.exists() for path in self.files[name])

    def unnamed(self, replacing: bool) -> list[str]:
        """The lessons that can be brought up with no harm. Without `replacing`, only those that are new."""
        changes = self.changes
        changes.dropped = [name for name in self.files if name in self.record.lessons and name not in self.present]
        due = [name for name in self.files if name not in changes.dropped and not self.is_current(name)]
        for name in due:
            edited = [p for p in self.differing[name] if digest(p, p.read_bytes()) not in self.record.known]
            if edited:
                changes.left[name] = f"you have edited {self.course.show(edited[0])}"
            elif self.has_handins(name):
                changes.left[name] = "it has hand-ins"
            elif not replacing and (self.differing[name] or name in self.present):
                changes.left[name] = "the bank has a newer edition"
        readers = self.readers() if due else {}
        while held := self.sharing([name for name in due if name not in changes.left], readers):
            changes.left |= held
        return [name for name in due if name not in changes.left]

    def has_handins(self, name: str) -> bool:
        if self.course.students(name) or not tables.exists(self.course):
            return bool(self.course.students(name))
        with tables.open_gradebook(self.course) as book:
            return bool(book.submissions(name))

    def readers(self) -> dict[Path, set[str]]:
        """By module, the assignments that are marked with it."""
        found: dict[Path, set[str]] = {}
        for name in self.present:
            for path in self.course.folder("source", name).glob("*.ipynb"):
                try:
                    exercise = exercise_of(self.course, name, path.stem, notebook.read_cells(path))
                    modules = read_modules(self.course, exercise or name)
                except Problem:  # `check` says why.
                    continue
                for module in modules:
                    found.setdefault(self.course.reference(module), set()).add(name)
        return found

    def sharing(self, names: list[str], readers: dict[Path, set[str]]) -> dict[str, str]:
        """Those of `names` that would change a module under an assignment which stays as it is."""
        return {
            name: f"{min(others)} also uses {self.course.show(path)}"
            for name in names
            for path in self.differing[name]
            if (others := readers.get(path, set()).difference(names))
        }

    def back_up(self, name: str) -> None:
        course = self.course
        if self.changes.backup is None:
            stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
            folders = (course.root / "backups" / (f"{stamp}-{n}" if n else stamp) for n in count())
            self.changes.backup = next(folder for folder in folders if not folder.exists())
        for path in filter(Path.exists, [*self.files[name], course.folder("release", name) / f"{name}.ipynb"]):
            copy = self.changes.backup / course.show(path).lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)

    def install(self, name: str) -> None:
        """A lesson that cannot be released, as when a person has marked a question that it lacks, is put back."""
        before = {path: path.read_bytes() if path.exists() else None for path in self.files[name]}
        try:
            for path, data in self.files[name].items():
                write(path, data)
            release.release(self.course, name)
        except BaseException as error:
            for path, old in before.items():
                path.unlink(missing_ok=True) if old is None else write(path, old)
            if not isinstance(error, Problem):
                raise
            self.changes.problems.append(f"{name} is left as it was. {error}")
        else:
            self.record.note(name, self.files[name])
            (self.changes.updated if name in self.present else self.changes.added).append(name)


def update(course: Course, named: Sequence[str], progress: Progress, record: Record | None = None) -> Changes:
    """`init` passes its own `record`, and replaces nothing."""
    if course.root == BANK:
        raise WrongCall("This is the bank itself. Run `mlbank update` in a course that `mlbank init` made.")
    tables.require_known(course)
    with course.lock("update"):
        work = Update(course, record or Record(course))
        names = list(dict.fromkeys(Path(name).name for name in named))
        if unknown := [name for name in names if name not in work.files]:
            raise WrongCall(f"The bank has no lesson called {unknown[0]}.")
        if names:
            names = [name for name in names if not work.is_current(name)]
            for name in (name for name in names if work.differing[name]):
                work.back_up(name)
        else:
            names = work.unnamed(replacing=record is None)
            work.changes.settings = _add_settings(course)
            work.course = Course(course.root) if work.changes.settings else course
        for done, name in enumerate(names, 1):
            work.install(name)
            progress("copying the bank", done, len(names))
        for name in (name for name in work.files if name not in names and work.is_current(name)):
            work.record.note(name, work.files[name])
        work.record.save()
    return work.changes


def _add_settings(course: Course) -> list[str]:
    """Add the bank's settings that the course lacks. One that it has, or has commented out, is its own choice."""
    path = course.root / CONFIG
    theirs = path.read_text(encoding="utf-8") if path.exists() else "c = get_config()\n"
    lines = [
        line[0]
        for line in SETTING.finditer((BANK / CONFIG).read_text(encoding="utf-8") + _stub_settings(course))
        if line[1] != "MLBank" and line[2] not in course.config[line[1]] and f"c.{line[1]}.{line[2]}" not in theirs
    ]
    if lines:
        write(path, "\n".join([theirs, *lines, ""]).encode())
    return lines


def _stub_settings(course: Course) -> str:
    """What nbgrader puts in place of a model answer, where the course's language has other words for it."""
    if course.settings.language == "en":
        return ""
    with speaking(catalog_for(course, [])):
        comment, text = _("YOUR CODE HERE"), _("YOUR ANSWER HERE")
    code = f"# {comment}\nraise NotImplementedError()"
    return f"c.ClearSolutions.code_stub = {{'python': {code!r}}}\nc.ClearSolutions.text_stub = {text!r}\n"
