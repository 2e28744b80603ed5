"""An assignment as it is graded, with the tests that only the gradebook holds."""

from mlbank.course.assignment import Assignment, load, with_stored_tests
from mlbank.course.folders import Course
from mlbank.gradebook.tables import open_gradebook


def prepare(course: Course, name: str, secret: str) -> Assignment:
    assignment = load(course, name, secret)
    for lesson in assignment.lessons:
        if any("AUTOTEST" in cell.source for cell in lesson.written.values()):
            with open_gradebook(course, create=False) as book:
                with_stored_tests(lesson, book.stored_tests(name, lesson.name))
    return assignment
