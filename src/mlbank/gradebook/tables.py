"""Reads and writes hand-ins in gradebook.db. Only this folder knows its tables.

It speaks SQL, since importing nbgrader's ORM takes longer than grading a hundred notebooks.
"""

import hashlib
import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from mlbank import Problem
from mlbank.course import rubric
from mlbank.course.assignment import Assignment, Signatures, load, signatures, with_stored_tests
from mlbank.course.folders import Course
from mlbank.course.verdicts import Graded, Status, Verdict
from mlbank.gradebook import schema
from mlbank.gradebook.observed import Observed
from mlbank.gradebook.records import Mark, Record
from mlbank.gradebook.roster import Account, Listed

NEW_ID = "lower(hex(randomblob(16)))"
SUBMISSIONS = "submitted_assignment s JOIN assignment a ON a.id = s.assignment_id"
NOTEBOOKS = (
    f"{SUBMISSIONS} JOIN submitted_notebook sn ON sn.assignment_id = s.id JOIN notebook n ON n.id = sn.notebook_id"
)
GRADES = f"""{NOTEBOOKS} JOIN grade g ON g.notebook_id = sn.id JOIN base_cell c ON c.id = g.cell_id
    LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id
    LEFT JOIN mlbank_question q ON q.cell_id = c.id"""
ITS_NOTEBOOKS = "SELECT id FROM submitted_notebook WHERE assignment_id = ?"
_read_graded = msgspec.json.Decoder(dict[str, Graded]).decode
_read_observed = msgspec.json.Decoder(Observed).decode


class Entry(NamedTuple):
    """One graded hand-in, to be stored."""

    student: str
    observed: Observed
    fingerprint: str  # of the assignment; empty if the hand-in should be graded again
    notebooks: dict[str, Graded]


class Submission(NamedTuple):
    """One stored hand-in, less its marks."""

    id: str
    observed: Observed | None  # None if only stock nbgrader has graded it
    fingerprint: str
    page: str  # a digest of what its feedback pages show
    timestamp: datetime | None  # This and the next two are nbgrader's own.
    extension: timedelta
    penalty: float


@contextmanager
def _connected(course: Course) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(course.database, timeout=60, isolation_level=None)) as db:
            try:
                schema.require_known(db)
            except Problem as problem:
                raise Problem(f"{course.show(course.database)} {problem}") from None
            yield db
    except sqlite3.Error as error:
        raise Problem(f"{course.show(course.database)}: {error}. What was stored before is intact.") from error


def exists(course: Course) -> bool:
    return course.database.exists() and bool(course.database.stat().st_size)


def require_known(course: Course) -> None:
    """Refuse a gradebook that this mlbank does not know, before anything in the course is changed."""
    if exists(course):
        with _connected(course):
            pass


@contextmanager
def open_gradebook(course: Course, create: bool = True) -> Iterator["Gradebook"]:
    if not exists(course):
        if not create:
            raise Problem(f"There is no {course.show(course.database)} yet. Run `mlbank grade` first.")
        with course.lock("gradebook"):
            _create(course)
    with _connected(course) as db:
        book = Gradebook(course, db)
        schema.migrate(db, book.carry_over)
        yield book


def prepare(course: Course, name: str, secret: str, known: Signatures | None = None) -> Assignment:
    """An assignment as it is graded. The gradebook is opened only if it holds some of the tests."""
    assignment = load(course, name, secret, known=known)
    if not _has_autotests(assignment):
        return assignment
    with open_gradebook(course, create=False) as book:
        return book.with_tests(assignment)


def _has_autotests(assignment: Assignment) -> bool:
    return any("AUTOTEST" in cell.source for lesson in assignment.lessons for cell in lesson.written.values())


def _create(course: Course) -> None:
    """nbgrader makes its own tables. It runs `alembic`, which lies beside this Python but may not be on PATH."""
    if exists(course):
        return
    from nbgrader.api import Gradebook as Stock
    from sqlalchemy.exc import SQLAlchemyError

    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    draft = course.database.with_name(course.database.name + ".draft")
    draft.unlink(missing_ok=True)
    try:
        Stock(f"sqlite:///{draft}").close()
    except SQLAlchemyError as error:
        raise Problem(f"{course.show(course.database)} cannot be made: {getattr(error, 'orig', error)}") from error
    draft.replace(course.database)


def _stored(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%d %H:%M:%S.%f") if moment else None


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def _span(text: str | None) -> timedelta:
    return datetime.fromisoformat(text) - datetime(1970, 1, 1) if text else timedelta()


class Gradebook:
    def __init__(self, course: Course, db: sqlite3.Connection) -> None:
        self.course, self.db = course, db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def row(self, table: str, key: Mapping[str, Any], keep: bool = False, **values: Any) -> str:
        """The id of the row with `key`, made if need be. With `keep`, an existing row keeps its values."""
        where = " AND ".join(f"{column} = ?" for column in key)
        if found := self.db.execute(f"SELECT id FROM {table} WHERE {where}", [*key.values()]).fetchone():
            if values and not keep:
                changes = ", ".join(f"{column} = ?" for column in values)
                self.db.execute(f"UPDATE {table} SET {changes} WHERE id = ?", [*values.values(), found[0]])
            return str(found[0])
        row = {"id": os.urandom(16).hex(), **key, **values}
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
        return str(row["id"])

    def complete(self, column: str, value: str) -> None:
        """Give submissions the notebook, grade and comment rows that nbgrader expects them to have."""
        self.db.execute(
            f"""INSERT OR IGNORE INTO submitted_notebook (id, assignment_id, notebook_id, flagged)
            SELECT {NEW_ID}, s.id, n.id, 0 FROM submitted_assignment s
            JOIN notebook n ON n.assignment_id = s.assignment_id WHERE {column} = ?""",
            [value],
        )
        for table, columns, values, excluded in [
            ("grade", ", needs_manual_grade", ", 1", "SolutionCell"),
            ("comment", "", "", "GradeCell"),
        ]:
            self.db.execute(
                f"""INSERT OR IGNORE INTO {table} (id, notebook_id, cell_id{columns})
                SELECT {NEW_ID}, sn.id, c.id{values} FROM submitted_assignment s
                JOIN submitted_notebook sn ON sn.assignment_id = s.id
                JOIN base_cell c ON c.notebook_id = sn.notebook_id AND c.type != '{excluded}' WHERE {column} = ?""",
                [value],
            )

    def carry_over(self) -> None:
        from mlbank.gradebook import format_1

        known = signatures(self.course)
        format_1.carry_over(self.course, self.db, lambda name: self.with_tests(load(self.course, name, known=known)))

    def with_tests(self, assignment: Assignment) -> Assignment:
        query = """SELECT c.name, source FROM source_cell c JOIN notebook n ON n.id = notebook_id
            JOIN assignment a ON a.id = assignment_id WHERE a.name = ? AND n.name = ?"""
        stored = {each.name: dict(self.db.execute(query, (assignment.name, each.name))) for each in assignment.lessons}
        return replace(assignment, lessons=[with_stored_tests(each, stored[each.name]) for each in assignment.lessons])

    def knows_secret(self, secret: str) -> bool:
        """Were the stored marks made with this secret? A gradebook that has not noted one takes any."""
        noted = self.db.execute("SELECT digest FROM mlbank_secret").fetchone()
        return not noted or noted[0] == hashlib.sha256(secret.encode()).hexdigest()

    def note_secret(self, secret: str) -> None:
        self.db.execute(
            "REPLACE INTO mlbank_secret (rowid, digest) VALUES (1, ?)", [hashlib.sha256(secret.encode()).hexdigest()]
        )

    def assignments(self) -> list[str]:
        """Those of which any hand-in is stored."""
        return [name for (name,) in self.db.execute(f"SELECT DISTINCT a.name FROM {SUBMISSIONS} ORDER BY a.name")]

    def due(self, assignment: str) -> datetime | None:
        row = self.db.execute("SELECT duedate FROM assignment WHERE name = ?", [assignment]).fetchone()
        return _moment(row[0] if row else None)

    def submissions(self, assignment: str) -> dict[str, Submission]:
        """By student, in order. Those that are withdrawn, and kept for people's marks, are among them."""
        query = f"""SELECT student_id, s.id, observed, fingerprint, page, timestamp, extension,
            (SELECT total(late_submission_penalty) FROM submitted_notebook WHERE assignment_id = s.id)
            FROM {SUBMISSIONS} LEFT JOIN mlbank_graded ON submission_id = s.id WHERE a.name = ? ORDER BY student_id"""
        return {
            student: Submission(
                id_, seen and _read_observed(seen), mark, page, _moment(time), _span(extension), penalty
            )
            for student, id_, seen, mark, page, time, extension, penalty in self.db.execute(query, [assignment])
        }

    def note_pages(self, pages: Mapping[str, str]) -> None:
        with self.transaction():
            self.db.executemany("UPDATE mlbank_graded SET page = ?2 WHERE submission_id = ?1", pages.items())

    def note_observed(self, observed: Mapping[str, Observed]) -> None:
        """By submission, what has been seen again of hand-ins that need no regrade. Formgrader gets their times."""
        with self.transaction():
            for submission, each in observed.items():
                query = "UPDATE mlbank_graded SET observed = ? WHERE submission_id = ?"
                self.db.execute(query, (msgspec.json.encode(each).decode(), submission))
                self._note_time(submission, each)

    def _note_time(self, submission: str, observed: Observed) -> None:
        moment = None
        with suppress(Problem):  # Every reader reports an unclear time.
            moment = observed.handed_in(self.course)
        self.db.execute("UPDATE submitted_assignment SET timestamp = ? WHERE id = ?", (_stored(moment), submission))

    def store(self, assignment: Assignment, entries: Iterable[Entry]) -> None:
        """Store hand-ins whole or not at all. What people have entered stays."""
        points = {(x.name, name): cell.points for x in assignment.lessons for name, cell in x.questions.items()}
        with self.transaction():
            parent = self.row("assignment", {"name": assignment.name})
            for entry in entries:
                self._store(parent, entry, points)

    def _store(self, parent: str, entry: Entry, points: Mapping[tuple[str, str], float]) -> None:
        self.name_student(entry.student, entry.observed.receipt.name)
        submission = self.row("submitted_assignment", {"assignment_id": parent, "student_id": entry.student})
        stored = self.db.execute("SELECT observed FROM mlbank_graded WHERE submission_id = ?", [submission]).fetchone()
        before = _read_observed(stored[0]) if stored else Observed()
        observed, changed = entry.observed.following(before), entry.observed.is_other_work_than(before)
        seen, verdicts = (msgspec.json.encode(each).decode() for each in (observed, entry.notebooks))
        self.db.execute(
            "REPLACE INTO mlbank_graded VALUES (?, ?, ?, '', ?)", (submission, seen, entry.fingerprint, verdicts)
        )
        self._note_time(submission, observed)
        self.complete("s.id", submission)
        query = f"SELECT g.id, n.name, c.name, manual_score, needs_manual_grade FROM {GRADES} WHERE s.id = ?"
        updates = []
        for grade, notebook, question, manual, flagged in self.db.execute(query, [submission]).fetchall():
            score = entry.notebooks[notebook].verdicts[question].score(points[notebook, question])
            updates.append((score, score is None if manual is None else changed or flagged, grade))
        self.db.executemany("UPDATE grade SET auto_score = ?, needs_manual_grade = ? WHERE id = ?", updates)

    def has_entries(self, submission: str) -> bool:
        """Has a person ever entered anything on it?"""
        return bool(self.db.execute("SELECT 1 FROM mlbank_history WHERE submission_id = ?", [submission]).fetchone())

    def withdraw(self, submission: Submission) -> None:
        """Forget a hand-in and its code. What people have entered is kept, in case the hand-in comes back."""
        with self.transaction():
            if not self.has_entries(submission.id):
                self._delete(submission.id)
                return
            before = submission.observed or Observed()
            observed = msgspec.json.encode(Observed(content=before.content, receipt=before.receipt, withdrawn=True))
            self.db.execute(
                "REPLACE INTO mlbank_graded VALUES (?, ?, '', '', '{}')", (submission.id, observed.decode())
            )
            self.db.execute(
                f"UPDATE grade SET auto_score = NULL WHERE notebook_id IN ({ITS_NOTEBOOKS})", [submission.id]
            )

    def _delete(self, submission: str) -> None:
        for table in ("grade", "comment"):
            self.db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({ITS_NOTEBOOKS})", [submission])
        self.db.execute("DELETE FROM submitted_notebook WHERE assignment_id = ?", [submission])
        self.db.execute("DELETE FROM submitted_assignment WHERE id = ?", [submission])

    def hand_over(self, submission: Submission, student: str, replaced: Submission | None) -> None:
        """Give a stored hand-in, with people's marks on it, to the same student's other id."""
        with self.transaction():
            if replaced:
                self._delete(replaced.id)
            self.name_student(student, "")
            (old,) = self.db.execute(
                "SELECT student_id FROM submitted_assignment WHERE id = ?", [submission.id]
            ).fetchone()
            self.db.execute("UPDATE submitted_assignment SET student_id = ? WHERE id = ?", (student, submission.id))
            self.db.execute("UPDATE mlbank_graded SET fingerprint = '' WHERE submission_id = ?", [submission.id])
            self.db.execute(
                "DELETE FROM student WHERE id = ? AND id NOT IN (SELECT student_id FROM submitted_assignment)", [old]
            )

    def name_student(self, student: str, name: str, official: bool = False) -> None:
        """Add a student, with the name that Formgrader shows. An `official` one replaces one from a file's name."""
        self.db.execute(
            """INSERT INTO student (id, last_name) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET last_name = ?2
            WHERE ?2 IS NOT NULL AND first_name IS NULL AND (last_name IS NULL OR ?3)""",
            (student, name or None, official),
        )

    def accounts(self) -> list[Account]:
        """nbgrader's students."""
        rows = self.db.execute("SELECT id, first_name, last_name, email, lms_user_id FROM student ORDER BY id")
        return [Account(*(value or "" for value in row)) for row in rows]

    def listed(self) -> list[Listed]:
        """The rows of every LMS sheet that has been filled."""
        rows = self.db.execute("SELECT listed FROM mlbank_listed ORDER BY lms, scope, key")
        return [msgspec.json.decode(text, type=Listed) for (text,) in rows]

    def note_listed(self, rows: Iterable[Listed]) -> None:
        with self.transaction():
            values = [(row.lms, row.scope, row.key, msgspec.json.encode(row).decode()) for row in rows]
            self.db.executemany("REPLACE INTO mlbank_listed VALUES (?, ?, ?, ?)", values)

    def picked(self, submission: str) -> dict[str, str]:
        """By cell, the rubric's items from which a person's present score comes."""
        query = """SELECT cell_id, field, new FROM mlbank_history
            WHERE submission_id = ? AND field IN ('score', 'rubric') AND who IS NOT ? ORDER BY id"""
        latest = {cell: (field, new) for cell, field, new in self.db.execute(query, (submission, schema.RESCALED))}
        return {cell: new for cell, (field, new) in latest.items() if field == "rubric"}

    def record(self, assignment: str, student: str, submission: str) -> Record:
        """A hand-in's marks as they are stored. `Term` says whether they are current, and what lateness costs."""
        stored = self.db.execute("SELECT verdicts FROM mlbank_graded WHERE submission_id = ?", [submission]).fetchone()
        graded = _read_graded(stored[0]) if stored else {}
        query = f"""SELECT cell_id, n.name, manual_comment FROM {NOTEBOOKS} JOIN comment m ON m.notebook_id = sn.id
            WHERE s.id = ? AND manual_comment != ''"""
        comments = {cell: (notebook, text) for cell, notebook, text in self.db.execute(query, [submission])}
        query = f"""SELECT n.name, c.name, coalesce(gc.max_score, tc.max_score), auto_score, manual_score,
            coalesce(extra_credit, 0), needs_manual_grade, answer_cell_id, m.text, c.id
            FROM {GRADES} LEFT JOIN mlbank_comment m ON m.grade_id = g.id WHERE s.id = ? ORDER BY n.name, position"""
        marks, rows = [], self.db.execute(query, [submission]).fetchall()
        picked = self.picked(submission) if any(row[4] is not None for row in rows) else {}
        for notebook, name, most, auto, manual, extra, flag, answer_cell, text, cell in rows:
            verdict = graded[notebook].verdicts.get(name) if notebook in graded else None
            added = verdict is None and bool(graded)
            if verdict is None:  # It was graded by stock nbgrader, or the question has been added since.
                verdict = Verdict(Status.NEEDS_REVIEW if auto is None else Status.of_score(auto, most))
            comment, recheck = text or comments.pop(answer_cell, ("", ""))[1], manual is not None and bool(flag)
            marks.append(Mark(notebook, name, most, verdict, auto, manual, extra, comment, recheck, added))
            marks[-1].picked = rubric.read_picks(picked[cell]) if cell in picked else None
        remarks = defaultdict(list)
        for notebook, text in comments.values():
            remarks[notebook].append(text)
        record = Record(student, assignment, marks, {name: each.notes for name, each in graded.items()}, remarks)
        record.typed_id = next((each.typed_id for each in graded.values() if each.typed_id), "")
        return record
