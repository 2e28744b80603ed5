"""Feedback pages in a zip, under the names by which an LMS hands each to its student."""

import io
import zipfile

from mlbank import Problem
from mlbank.course.deadlines import Receipt
from mlbank.course.folders import write
from mlbank.gradebook.term import Term
from mlbank.intake.layouts import CANVAS, MOODLE
from mlbank.output import feedback

UPLOAD = {
    MOODLE: 'Upload the worksheet first, and then this with "Upload multiple feedback files in a zip". '
    "In the other order, Moodle skips the worksheet's marks.",
    CANVAS: 'Upload it with "Re-Upload Submissions". Canvas names each page after the file that was handed in, '
    "so tell students to save it as .html.",
}


def _file_name(lms: str, id_: str, receipt: Receipt, notebook: str) -> str:
    if lms == MOODLE:  # it reads the second field, and takes what follows the fourth for the file's name
        return f"feedback_{id_}_assignsubmission_file_{notebook}.html"
    if lms == CANVAS == receipt.lms:  # it wants the user, and an attachment of their hand-in
        return f"feedback_{id_}_{receipt.attempt}_{notebook}_feedback.html"
    return ""


def pack(term: Term, lms: str, name: str, readers: list[tuple[str, str]]) -> list[str]:
    """Write the zip for one assignment, if the LMS takes one. `readers` pairs each hand-in with an id of the LMS's."""
    course, assignment, receipts = term.course, term.assignment(name), term.roster.receipts
    readers = [(s, id_) for s, id_ in readers if id_.isdecimal() and _file_name(lms, id_, receipts[name, s], name)]
    if not readers or isinstance(assignment, Problem):
        return []
    feedback.publish(term, name)  # with what was entered in Formgrader since
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, id_ in readers:
            for lesson in assignment.lessons:
                page = course.folder("feedback", name, student) / f"{lesson.name}.html"
                archive.writestr(_file_name(lms, id_, receipts[name, student], lesson.name), page.read_bytes())
    path = course.top("feedback") / f"{name}-{lms.lower()}.zip"
    write(path, data.getvalue())
    return [f"{name}: the feedback pages are packed in {course.show(path)}. {UPLOAD[lms]}"]
