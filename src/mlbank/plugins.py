"""Stock nbgrader's commands and Formgrader, on this engine. nbgrader_config.py names these classes."""

import html
import sys
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbconvert.preprocessors import Preprocessor
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.plugins import ExportPlugin

from mlbank import Problem
from mlbank.authoring.coached import add_coach
from mlbank.console import harmless
from mlbank.course.folders import Course, write
from mlbank.gradebook.tables import open_gradebook
from mlbank.gradebook.term import Term
from mlbank.grading import batch
from mlbank.output import export, feedback


def _course(owner: Any) -> Course:
    """The course as nbgrader sees it, with whatever its command line has changed."""
    return Course(Path(owner.coursedir.root), owner.config)


class WholeJobExporter(Exporter):
    """Does a converter's whole job, and leaves it no notebook to convert.

    A converter makes its exporter just before its own loop. That loop parses hand-ins before a preprocessor could mend
    them, gives a renamed notebook zero, deletes earlier results when it fails, and copies files into feedback/.
    """

    parent: Any  # the converter

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        parent.notebooks = sorted(path for paths in parent.assignments.values() for path in paths)
        parent.assignments = {}
        parent.run_pre_convert_hook()
        problems: list[str] = []
        try:
            course, wanted = _course(parent), parent.coursedir.assignment_id
            for name in [n for n in course.assignments() if fnmatchcase(n, wanted)] or course.assignments([wanted]):
                problems += self.convert(course, name)
        except (Problem, OSError) as problem:
            problems.append(str(problem))
        parent.run_post_convert_hook()
        for line in problems:
            parent.log.error(harmless(line))
        if problems:
            raise NbGraderException("Something needs you. The log says what.")

    def convert(self, course: Course, name: str) -> Iterable[str]:
        """Do one assignment, and say what needs a person."""
        raise NotImplementedError

    def wants(self, student: str) -> bool:
        choice = self.parent.coursedir
        return fnmatchcase(student, choice.student_id) and student not in choice.student_id_exclude.split(",")

    def share(self, name: str, students: list[str]) -> None:
        for student in students if self.parent.coursedir.groupshared else ():
            with suppress(PermissionError):  # a colleague's files, which their own run has shared
                self.parent.set_permissions(name, student)


class Grade(WholeJobExporter):
    def convert(self, course: Course, name: str) -> Iterable[str]:
        students, log = list(filter(self.wants, course.students(name))), self.parent.log
        if not self.parent.create_student:
            with open_gradebook(course) as book:
                known = {account.id for account in book.accounts()}
            yield from (f"{s} is not in the gradebook, and create_student is off." for s in students if s not in known)
            students = [student for student in students if student in known]
        # One job at a time: under Formgrader this is the Jupyter server's process, which must not be forked.
        summaries, refused = batch.grade(course, [name], {name: set(students)}, force=self.parent.force)
        yield from refused
        for summary in summaries:
            log.info("%s: mlbank graded %d, %d unchanged", name, summary.graded, summary.handins - summary.graded)
            for line in (*summary.moved, *summary.mended, *summary.late, *summary.ids, *summary.to_mark):
                log.info(harmless(line))
            yield from summary.problems
        self.share(name, students)


class Pages(WholeJobExporter):
    """Our pages in place of nbgrader's, which show the hidden tests."""

    def convert(self, course: Course, name: str) -> Iterable[str]:
        with course.lock(), open_gradebook(course, create=False) as book:
            stored = {student: each for student, each in Term(course, book).stored(name).items() if self.wants(student)}
            if self.parent.force:
                book.note_pages({submission.id: "" for submission in stored.values()})
            term, students = Term(course, book), list(stored)
            if isinstance(problem := term.assignment(name), Problem):
                raise problem
            feedback.publish(term, name, students)
            outdated = [str(need) for need in term.needs(name, students) if need.kind == "outdated"]
        self.share(name, students)
        self.parent.log.info("%s: the feedback of %d hand-in(s) is up to date", name, len(students))
        return outdated


class Coach(Preprocessor):
    """Has `generate_assignment` put the coach into a notebook. An exporter's own preprocessors go before nbgrader's."""

    parent: Any  # the exporter

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        converter = self.parent.parent
        if isinstance(converter, GenerateAssignment):
            course, names = _course(converter), resources["nbgrader"]
            if problems := add_coach(
                nb, course, course.folder("source", names["assignment"]) / f"{names['notebook']}.ipynb"
            ):
                raise Problem(problems[0])
        return nb, resources


class EscapeNames(Preprocessor):
    """Formgrader's template puts these into its page as they are, and they may come from a student's file name."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        for key in ("student", "first_name", "last_name", "notebook_path"):
            resources[key] = html.escape(resources.get(key) or "")
        return nb, resources


class Export(ExportPlugin):
    """nbgrader's CSV, except that a score nobody has given stays empty."""

    def export(self, _stock: Any) -> None:
        path, students, course = (
            Path(self.to or "grades.csv"),
            sorted(map(str, self.student)) or None,
            _course(self.parent),
        )
        try:
            with open_gradebook(course, create=False) as book:
                term = Term(course, book)
                names = export.chosen(term, list(map(str, self.assignment))) or term.names
                records = [record for name in names for record in term.records(name, students)]
                problems = export.problems_of(term, names, students)
            write(path, export.as_csv(records).encode())
            self.log.info("Exported grades to %s", path)
        except (Problem, OSError) as problem:
            problems = [str(problem)]
        for line in problems:
            self.log.warning(harmless(line))
        if problems:
            sys.exit(1)


if "nbgrader.server_extensions.formgrader.base" in sys.modules:
    from mlbank import formgrader

    formgrader.attach()
