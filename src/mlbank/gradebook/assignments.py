"""An assignment as it is graded, with the tests that only the gradebook holds."""

from dataclasses import replace

from mlbank.course.assignment import Assignment, Signatures, load, with_stored_tests
from mlbank.course.folders import Course
from mlbank.gradebook.tables import open_gradebook


def prepare(course: Course, name: str, secret: str, known: Signatures | None = None) -> Assignment:
    assignment = load(course, name, secret, known=known)
    if not any("AUTOTEST" in cell.source for lesson in assignment.lessons for cell in lesson.written.values()):
        return assignment
    with open_gradebook(course, create=False) as book:
        lessons = [with_stored_tests(lesson, book.stored_tests(name, lesson.name)) for lesson in assignment.lessons]
    return replace(assignment, lessons=lessons)
