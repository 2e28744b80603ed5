"""`mlbank mark`: stores people's marks, and brings the students' pages up to date."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mlbank import Problem, WrongCall
from mlbank.console import login
from mlbank.course import rubric
from mlbank.course.folders import Course
from mlbank.gradebook import marking
from mlbank.gradebook.marking import Change, Decision, Grade
from mlbank.gradebook.questions import register
from mlbank.gradebook.records import Record
from mlbank.gradebook.tables import open_gradebook
from mlbank.gradebook.term import Term
from mlbank.output import feedback
from mlbank.output.mark_sheet import MarkRow


class Entered(NamedTuple):
    records: list[Record]
    replaced: list[str]  # what somebody had entered before
    refused: dict[int, Problem]  # by row


def enter(course: Course, rows: Sequence[MarkRow], who: str | None) -> Entered:
    """Enter all that can be entered. Rows that disagree about one question are all refused."""
    with course.lock(), open_gradebook(course, create=False) as book:
        term, refused = Term(course, book), {}
        registered: set[str] = set()
        claims: dict[Grade, list[tuple[int, Decision]]] = defaultdict(list)
        marked: dict[str, dict[str, None]] = defaultdict(dict)
        for row in rows:
            try:
                if isinstance(row.decision, Problem):
                    raise row.decision
                name = _at_todays_points(term, row.assignment, registered)
                student = term.folder_of(row.student, name)
                if student not in term.stored(name):
                    raise WrongCall(
                        f"{row.student} has no graded hand-in of {name}. Check the id, or run `mlbank grade`."
                    )
                grade = marking.find_grade(book, term.stored(name)[student].id, row.question, row.decision)
                decision = _by_rubric(term, name, grade, row.decision)
            except Problem as problem:
                refused[row.number] = problem
                continue
            claims[grade].append((row.number, decision))
            marked[name][student] = None
        with marking.signed(book, who or login()) as changes:
            for grade, claim in claims.items():
                if len({decision for _number, decision in claim}) == 1:
                    marking.enter(book, grade, claim[0][1])
                else:
                    numbers = " and ".join(str(number) for number, _decision in claim)
                    refused[claim[0][0]] = Problem(f"rows {numbers} disagree about one question, so none was entered.")
        term = Term(course, book)
        for name, students in marked.items():
            feedback.publish(term, name, students)
        records = [record for name, students in marked.items() for record in term.records(name, students)]
    return Entered(records, [_replaced(*pair) for pair in changes if pair[0].old not in (None, "")], refused)


def _by_rubric(term: Term, name: str, grade: Grade, decision: Decision) -> Decision:
    """The decision with the score that its rubric items give."""
    assignment = term.assignment(name)
    if decision.rubric is None or isinstance(assignment, Problem):
        return decision
    lesson = next(lesson for lesson in assignment.lessons if lesson.name == grade.notebook)
    items = lesson.rubrics.get(grade.question, {})
    picked = rubric.pick(items, decision.rubric)
    score = rubric.score(items, picked, grade.points)
    if decision.score not in (None, score):
        raise WrongCall(f"Those items give {score:g}, not {decision.score:g}. Give either the items or a score.")
    return decision._replace(score=score, rubric=rubric.write_picks(picked))


def _at_todays_points(term: Term, named: str, registered: set[str]) -> str:
    """A score is given out of the points that the lesson has now."""
    alike = [name for name in term.names if name.casefold() == named.casefold()]
    name = named if named in alike else alike[0] if len(alike) == 1 else term.course.assignments([named])[0]
    if name not in registered:
        if isinstance(assignment := term.assignment(name), Problem):
            raise assignment
        register(term.book, assignment)
        registered.add(name)
    return name


def _replaced(change: Change, before: Change | None) -> str:
    old = f"{change.old:g}" if isinstance(change.old, float) else repr(change.old)
    source = f" ({', '.join(filter(None, (before.who, before.at and f'{before.at} UTC')))})" if before else ""
    return f"{change.student}, {change.assignment}, {change.question}: the {change.field} was {old}{source}"


def history(course: Course, student: str | None, assignment: str | None) -> list[Change]:
    with open_gradebook(course, create=False) as book:
        changes = [each for each in marking.history(book) if assignment in (None, each.assignment)]
        if student is None:
            return changes
        people = Term(course, book).roster.find(student, assignment)
    places = {place for person in people for place in person.handins}
    theirs = [each for each in changes if each.student == student or (each.assignment, each.student) in places]
    if len(people) != 1 and not (theirs and not people):
        raise WrongCall(f"The id {student} fits {'several people' if people else 'nobody'}.")
    return theirs
