"""Stock nbgrader's commands and Formgrader, on this engine. nbgrader_config.py names these classes."""

import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor
from sqlalchemy.exc import SADeprecationWarning, SAWarning

from mlbank import Problem, batch, export, feedback, gradebook
from mlbank.assignment import load
from mlbank.course import Course, write

for category in (SAWarning, SADeprecationWarning):  # about nbgrader's queries, and nothing that a user can mend
    warnings.filterwarnings("ignore", category=category)


def _course(plugin: Any) -> Course:
    """The course as nbgrader sees it, with whatever its command line has changed."""
    owner = plugin
    while owner is not None and getattr(owner, "coursedir", None) is None:
        owner = owner.parent
    return Course(Path(owner.coursedir.root if owner else "."), plugin.config)


class Grade(NbGraderPreprocessor):
    """Grades the whole hand-in at its first notebook, and gives nbgrader each graded notebook in turn."""

    graded: dict[Path, bytes] = {}  # noqa: RUF012 (nbgrader makes a new instance for each notebook)

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        course, about = _course(self), resources["nbgrader"]
        folder = course.folder("autograded", about["assignment"], about["student"])
        path = folder / f"{about['notebook']}.ipynb"
        if path not in self.graded:
            summaries, refused = batch.grade(course, [about["assignment"]], about["student"], force=True)
            if refused:
                raise Problem(refused[0])
            for problem in summaries[0].problems:
                self.log.warning(problem)
            self.graded.clear()
            self.graded.update((each, each.read_bytes()) for each in folder.glob("*.ipynb"))
        return nbformat.reads(self.graded.pop(path).decode(), as_version=4), resources


class FeedbackPage(Exporter):
    """Our page in place of nbgrader's, which shows the hidden tests."""

    file_extension = ".html"

    def from_filename(self, filename: str, resources: Any = None, **_options: Any) -> tuple[Any, Any]:
        course, about = _course(self), resources["nbgrader"]
        assignment = load(course, about["assignment"])
        lesson = next(lesson for lesson in assignment.lessons if lesson.name == about["notebook"])
        with gradebook.opened(course, create=False) as book:
            (record,) = book.records(assignment.name, about["student"])
        return feedback.page(assignment, lesson, record), resources | {"output_extension": ".html"}


class Export(ExportPlugin):
    """nbgrader's CSV, except that a score nobody has given stays empty."""

    def export(self, _gradebook: Any) -> None:
        course = _course(self)
        records, problems = export.collect(course, course.assignments([str(name) for name in self.assignment]))
        students = {str(student) for student in self.student}
        chosen = [record for record in records if not students or record.student in students]
        write(Path(self.to or "grades.csv"), export.as_csv(chosen).encode())
        self.log.info("Exported grades to %s", self.to or "grades.csv")
        for problem in problems:
            self.log.warning(problem)
