"""The gradebook follows submitted/. A hand-in whose folder is gone is withdrawn, unless it has only a new name."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress

from mlbank import Problem
from mlbank.console import some
from mlbank.course.folders import Course
from mlbank.gradebook.tables import Gradebook, Submission
from mlbank.intake import attempts


def follow_folders(course: Course, book: Gradebook, names: Sequence[str], say: Callable[[str], None]) -> None:
    """When all assignments are graded, those whose source is gone are withdrawn too."""
    existing = course.assignments()
    for name in book.assignments():
        if name not in names and (name in existing or set(names) != set(existing)):
            continue
        stored, present = book.submissions(name), set(course.students(name) if name in existing else ())
        # What only stock nbgrader has graded holds no code, and could not be graded again, so it stays.
        gone = {student: each for student, each in stored.items() if student not in present and each.observed}
        heirs = _heirs(course, name, present) if gone else {}
        withdrawn = []
        for student, submission in gone.items():
            heir = heirs.get(student)
            if heir and not (heir in stored and book.has_entries(stored[heir].id)):
                _remove_outputs(course, name, student)
                book.hand_over(submission, heir, stored.get(heir))
                stored[heir] = submission
            elif submission.observed and not submission.observed.withdrawn:
                withdrawn.append(_withdraw(course, book, name, student, submission))
        if withdrawn:
            say(f"{name}: withdrawn, since the folder is gone: {some(withdrawn)}")


def _heirs(course: Course, name: str, present: set[str]) -> dict[str, str]:
    """For an id that a student had before, the one that their hand-in has now."""
    receipts = {student: attempts.receipt_in(course.folder("submitted", name, student)) for student in present}
    heirs = {old: new for old, new in course.settings.ids.items() if new in present}
    return heirs | {old: student for student, receipt in receipts.items() for old in receipt.formerly}


def _withdraw(course: Course, book: Gradebook, name: str, student: str, submission: Submission) -> str:
    if not course.top("submitted").is_dir():
        folder = course.show(course.top("submitted"))
        raise Problem(f"{folder}/ is missing. Put it back or, to withdraw every hand-in, make it an empty folder.")
    _remove_outputs(course, name, student)
    book.withdraw(submission)
    return f"{student} (people's marks are kept, in case it comes back)" if book.has_entries(submission.id) else student


def _remove_outputs(course: Course, name: str, student: str) -> None:
    for step in ("autograded", "feedback"):
        folder = course.folder(step, name, student)
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # The student's other assignments may be in it.
            folder.parent.rmdir()
