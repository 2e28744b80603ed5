"""Feedback pages in a zip, under the names by which an LMS hands each to its student."""

import io
import zipfile
from collections.abc import Mapping

from mlbank.course.deadlines import Receipt
from mlbank.course.folders import Course, write
from mlbank.gradebook.assignments import prepare
from mlbank.gradebook.tables import Gradebook
from mlbank.intake.layouts import CANVAS, MOODLE
from mlbank.output import feedback
from mlbank.output.sheet_formats import Person

UPLOAD = {
    MOODLE: 'Upload it with "Upload multiple feedback files in a zip".',
    CANVAS: 'Upload it with "Re-Upload Submissions". Canvas names each page after the file that was handed in, '
    "so tell students to save it as .html.",
}


def _file_name(lms: str, person: Person, receipt: Receipt, notebook: str) -> str:
    if lms == MOODLE:  # it reads the second field, and takes what follows the fourth for the file's name
        return f"feedback_{person.id}_assignsubmission_file_{notebook}.html"
    if lms == CANVAS == receipt.lms:  # it wants the user, and an attachment of their hand-in
        return f"feedback_{person.id}_{receipt.attempt}_{notebook}_feedback.html"
    return ""


def pack(
    course: Course, book: Gradebook, lms: str, name: str, people: Mapping[str, Person], receipts: Mapping[str, Receipt]
) -> list[str]:
    """Write the zip for one assignment, if the LMS takes one, and say what to do with it."""
    people = {s: p for s, p in people.items() if p.id.isdecimal() and _file_name(lms, p, receipts[s], name)}
    if not people:
        return []
    assignment = prepare(course, name, course.secret())
    feedback.publish(course, book, assignment, book.records(name))  # with what was entered in Formgrader since
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, person in people.items():
            for lesson in assignment.lessons:
                page = course.folder("feedback", name, student) / f"{lesson.name}.html"
                archive.writestr(_file_name(lms, person, receipts[student], lesson.name), page.read_bytes())
    path = (
        course.root / course.option("CourseDirectory", "feedback_directory", "feedback") / f"{name}-{lms.lower()}.zip"
    )
    write(path, data.getvalue())
    return [f"{name}: the feedback pages are packed in {course.show(path)}. {UPLOAD[lms]}"]
