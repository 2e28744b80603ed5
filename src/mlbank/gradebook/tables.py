"""The one module that knows gradebook.db: nbgrader's tables, and four of our own.

It speaks SQL, since importing nbgrader's ORM takes longer than grading a hundred notebooks.
"""

import json
import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from mlbank import Problem, WrongCall
from mlbank.course.deadlines import Deadlines, Receipt
from mlbank.course.folders import Course
from mlbank.course.verdicts import Graded, Status, Verdict
from mlbank.gradebook.records import Mark, Record

if TYPE_CHECKING:
    from mlbank.course.assignment import Assignment
    from mlbank.course.lesson import Lesson
    from mlbank.course.notebook import Cell

FORMAT = 1
OUR_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS mlbank_format AS SELECT {FORMAT} AS version;
CREATE TABLE IF NOT EXISTS mlbank_question (cell_id TEXT PRIMARY KEY, position INTEGER, answer_cell_id TEXT);
CREATE TABLE IF NOT EXISTS mlbank_comment (grade_id TEXT PRIMARY KEY, text TEXT);
CREATE TABLE IF NOT EXISTS mlbank_handin (
    submission_id TEXT PRIMARY KEY, stamp TEXT, content TEXT, handed_in TEXT, late INTEGER, page TEXT, graded TEXT,
    bad_time TEXT);
CREATE INDEX IF NOT EXISTS mlbank_grade_notebook ON grade (notebook_id);
CREATE INDEX IF NOT EXISTS mlbank_comment_notebook ON comment (notebook_id);
CREATE INDEX IF NOT EXISTS mlbank_notebook_submission ON submitted_notebook (assignment_id);
COMMIT;
"""
NEW_ID = "lower(hex(randomblob(16)))"
SUBMISSIONS = "submitted_assignment s JOIN assignment a ON a.id = s.assignment_id"
NOTEBOOKS = (
    f"{SUBMISSIONS} JOIN submitted_notebook sn ON sn.assignment_id = s.id JOIN notebook n ON n.id = sn.notebook_id"
)
GRADES = f"""{NOTEBOOKS} JOIN grade g ON g.notebook_id = sn.id JOIN base_cell c ON c.id = g.cell_id
    LEFT JOIN grade_cells gc ON gc.id = c.id LEFT JOIN task_cells tc ON tc.id = c.id
    LEFT JOIN mlbank_question q ON q.cell_id = c.id"""
CELL_TABLES = {"GradeCell": "grade_cells", "TaskCell": "task_cells", "SolutionCell": "solution_cells"}
CELL_TYPES = {
    "test": ["GradeCell"],
    "manual": ["GradeCell", "SolutionCell"],
    "answer": ["SolutionCell"],
    "task": ["TaskCell"],
}
_read_graded = msgspec.json.Decoder(dict[str, Graded]).decode


class Entry(NamedTuple):
    """One graded hand-in, to be stored."""

    student: str
    stamp: str  # of the hand-in and the assignment; empty if it should be graded again
    content: str
    handed_in: datetime | Problem | None
    receipt: Receipt
    notebooks: dict[str, Graded]


@contextmanager
def open_gradebook(course: Course, create: bool = True) -> Iterator["Gradebook"]:
    path = course.database
    if not path.exists() or not path.stat().st_size:
        if not create:
            raise Problem(f"There is no {course.show(path)} yet. Run `mlbank grade` first.")
        with course.lock("gradebook"):
            _create(course)
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'mlbank_format'").fetchone():
                db.executescript(OUR_TABLES)
            if db.execute("SELECT version FROM mlbank_format").fetchone()[0] > FORMAT:
                raise Problem(f"{course.show(path)} was written by a newer mlbank. Upgrade this one.")
            yield Gradebook(course, db)
    except sqlite3.Error as error:
        advice = " If an old nbgrader made it, run `nbgrader db upgrade`." if "no such" in str(error) else ""
        raise Problem(f"{course.show(path)}: {error}. What was stored before is intact.{advice}") from error


def _create(course: Course) -> None:
    """nbgrader makes its own tables. It runs `alembic`, which lies beside this Python but may not be on PATH."""
    if course.database.exists() and course.database.stat().st_size:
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


class Gradebook:
    def __init__(self, course: Course, db: sqlite3.Connection) -> None:
        self.course, self.db = course, db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def _row(self, table: str, key: Mapping[str, Any], keep: bool = False, **values: Any) -> str:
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

    def register(self, assignment: "Assignment", saved: Mapping[str, "list[Cell]"] | None = None) -> None:
        """Bring the questions and points up to date. `saved` is each notebook as nbgrader stores it at release."""
        with self.transaction():
            course_id = self._row(
                "course", {"id": self.course.option("CourseDirectory", "course_id", "") or "default_course"}
            )
            parent = self._row("assignment", {"name": assignment.name}, keep=True, course_id=course_id)
            kept: set[str] = set()
            for lesson in assignment.lessons:
                kernel = json.dumps(lesson.metadata.get("kernelspec", {}))
                notebook = self._row("notebook", {"name": lesson.name, "assignment_id": parent}, kernelspec=kernel)
                kept |= {notebook, *self._register_cells(lesson, notebook, saved[lesson.name] if saved else None)}
            if self._drop_others(assignment.name, parent, kept) or saved:
                self._complete("s.assignment_id", parent)

    def _register_cells(self, lesson: "Lesson", notebook: str, saved: "list[Cell] | None") -> Iterator[str]:
        ids: dict[tuple[int, str], str] = {}
        for slot, cell in enumerate(lesson.cells):
            if not cell.grade_id:
                continue
            key = {"name": cell.grade_id, "notebook_id": notebook}
            stored = saved[slot] if saved else cell if cell.role in ("answer", "manual") else lesson.full(cell)
            if cell.role in CELL_TYPES or cell.nbgrader.get("locked"):
                locked = cell.role not in ("answer", "manual")
                columns = {"cell_type": cell.kind, "source": stored.source, "checksum": stored.nbgrader.get("checksum")}
                yield self._row("source_cell", key, keep=not saved, locked=locked, **columns)
            for kind in CELL_TYPES.get(cell.role, ()):
                ids[slot, kind] = self._row("base_cell", key | {"type": kind})
                points: dict[str, Any] = {"max_score": lesson.full(cell).points, "cell_type": cell.kind}
                yield self._row(
                    CELL_TABLES[kind], {"id": ids[slot, kind]}, **({} if kind == "SolutionCell" else points)
                )
        homes = list(lesson.answer_slot.values())
        for (slot, kind), cell_id in ids.items():
            if kind != "SolutionCell":
                home = lesson.answer_slot.get(lesson.cells[slot].grade_id, -1)
                # nbgrader keeps comments on answer cells. One that serves several questions belongs to none.
                answer = (
                    cell_id
                    if kind == "TaskCell"
                    else ids.get((home, "SolutionCell"))
                    if homes.count(home) == 1
                    else None
                )
                self.db.execute("REPLACE INTO mlbank_question VALUES (?, ?, ?)", (cell_id, slot, answer))

    def _drop_others(self, name: str, parent: str, kept: set[str]) -> bool:
        """Forget cells and notebooks that the assignment no longer has, unless a person has marked them."""
        dropped = False
        for table in ("base_cell", "source_cell"):
            query = f"SELECT c.id, c.name FROM {table} c JOIN notebook n ON n.id = notebook_id WHERE assignment_id = ?"
            for cell, cell_name in self.db.execute(query, [parent]).fetchall():
                if cell in kept:
                    continue
                marked = """SELECT 1 FROM grade WHERE cell_id = ?1 AND manual_score IS NOT NULL
                    UNION SELECT 1 FROM comment WHERE cell_id = ?1 AND manual_comment != ''"""
                if self.db.execute(marked, [cell]).fetchone():
                    raise Problem(f"{name}: the cell {cell_name} holds a person's marks. Put it back, worth 0 points.")
                dropped = True
                for other in ("grade", "comment", "mlbank_question"):
                    self.db.execute(f"DELETE FROM {other} WHERE cell_id = ?", [cell])
                for other in (*CELL_TABLES.values(), table):
                    self.db.execute(f"DELETE FROM {other} WHERE id = ?", [cell])
        for (notebook,) in self.db.execute("SELECT id FROM notebook WHERE assignment_id = ?", [parent]).fetchall():
            if notebook not in kept:
                self.db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", [notebook])
                self.db.execute("DELETE FROM notebook WHERE id = ?", [notebook])
        return dropped

    def _complete(self, column: str, value: str) -> None:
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

    def stored_tests(self, assignment: str, notebook: str) -> dict[str, str]:
        query = """SELECT c.name, source FROM source_cell c JOIN notebook n ON n.id = notebook_id
            JOIN assignment a ON a.id = assignment_id WHERE a.name = ? AND n.name = ?"""
        return dict(self.db.execute(query, (assignment, notebook)))

    def students(self, assignment: str) -> set[str]:
        query = f"SELECT student_id FROM {SUBMISSIONS} WHERE a.name = ?"
        return {student for (student,) in self.db.execute(query, [assignment])}

    def stamps(self, assignment: str) -> dict[str, tuple[str, str]]:
        """For each student whom mlbank has graded: the stamps of the result and of the feedback page."""
        query = f"""SELECT student_id, stamp, page FROM {SUBMISSIONS}
            JOIN mlbank_handin ON submission_id = s.id WHERE a.name = ?"""
        return {student: (stamp, page) for student, stamp, page in self.db.execute(query, [assignment])}

    def stamp_pages(self, assignment: str, pages: Mapping[str, str]) -> None:
        query = f"""UPDATE mlbank_handin SET page = ?
            WHERE submission_id = (SELECT s.id FROM {SUBMISSIONS} WHERE a.name = ? AND student_id = ?)"""
        with self.transaction():
            self.db.executemany(query, [(page, assignment, student) for student, page in pages.items()])

    def store(self, assignment: "Assignment", entries: Iterable[Entry]) -> None:
        """Store hand-ins whole or not at all. What people have entered stays."""
        points = {(x.name, name): cell.points for x in assignment.lessons for name, cell in x.questions.items()}
        with self.transaction():
            parent = self._row("assignment", {"name": assignment.name})
            for entry in entries:
                self._store(parent, entry, points)

    def _store(self, parent: str, entry: Entry, points: Mapping[tuple[str, str], float]) -> None:
        self.describe(entry.student, name=entry.receipt.name)
        submission = self._row("submitted_assignment", {"assignment_id": parent, "student_id": entry.student})
        moment, bad_time = (
            (None, str(entry.handed_in)) if isinstance(entry.handed_in, Problem) else (entry.handed_in, "")
        )
        handed_in, late = _stored(moment), entry.receipt.late
        query = "SELECT content, handed_in, late FROM mlbank_handin WHERE submission_id = ?"
        content, earlier, was_late = self.db.execute(query, [submission]).fetchone() or ("", None, late)
        changed = bool(content and entry.content and content != entry.content)
        if not changed:  # handing in the same work again does not make it late
            handed_in, late = min(filter(None, (handed_in, earlier)), default=None), late and was_late
        self.db.execute("UPDATE submitted_assignment SET timestamp = ? WHERE id = ?", (handed_in, submission))
        graded = msgspec.json.encode(entry.notebooks).decode()
        row = (submission, entry.stamp, entry.content or content, handed_in, late, graded, bad_time)
        self.db.execute("REPLACE INTO mlbank_handin VALUES (?, ?, ?, ?, ?, '', ?, ?)", row)
        self._complete("s.id", submission)
        query = f"SELECT g.id, n.name, c.name, manual_score, needs_manual_grade FROM {GRADES} WHERE s.id = ?"
        updates = []
        for grade, notebook, question, manual, flagged in self.db.execute(query, [submission]).fetchall():
            score = entry.notebooks[notebook].verdicts[question].score(points[notebook, question])
            updates.append((score, score is None if manual is None else changed or flagged, grade))
        self.db.executemany("UPDATE grade SET auto_score = ?, needs_manual_grade = ? WHERE id = ?", updates)

    def describe(self, student: str, name: str = "", email: str = "", lms_id: str = "", official: bool = False) -> None:
        """Add a student, and fill in what is not known of them. An `official` name replaces one from a file name."""
        self.db.execute(
            """INSERT INTO student (id, last_name, email, lms_user_id) VALUES (?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET
            last_name = iif(first_name IS NULL AND (last_name IS NULL OR ?), coalesce(excluded.last_name, last_name),
                last_name),
            email = coalesce(email, excluded.email), lms_user_id = coalesce(lms_user_id, excluded.lms_user_id)""",
            (student, name or None, email or None, lms_id or None, official),
        )

    def aliases(self) -> dict[str, set[str]]:
        """Each known student's ids: nbgrader's, the LMS's, and the e-mail address with and without its host."""
        rows = self.db.execute("SELECT id, coalesce(lms_user_id, ''), coalesce(email, '') FROM student")
        return {id_: {id_, lms_id, email, email.partition("@")[0]} - {""} for id_, lms_id, email in rows}

    def roster(self) -> set[str]:
        return set().union(*self.aliases().values())

    def mark(self, student: str, assignment: str, question: str, score: float, comment: str | None) -> None:
        """A person's mark. Where notebooks share a grade id, `question` is `notebook/id`."""
        query = f"""SELECT g.id, n.name, c.name, coalesce(gc.max_score, tc.max_score), sn.id, answer_cell_id
            FROM {GRADES} WHERE a.name = ? AND student_id = ? ORDER BY n.name, position"""
        with self.transaction():
            rows = self.db.execute(query, (assignment, student)).fetchall()
            if not rows:
                raise WrongCall(
                    f"{student} has no graded hand-in of {assignment}. Check the id, or run `mlbank grade`."
                )
            found = [row for row in rows if question in (row[2], f"{row[1]}/{row[2]}")]
            if len(found) != 1:
                names = ", ".join(f"{row[1]}/{row[2]}" if found else row[2] for row in found or rows)
                raise WrongCall(f"{question} does not name one question of {assignment}. Choose from: {names}.")
            grade, _notebook, _name, most, notebook, answer_cell = found[0]
            if not 0 <= score <= most:
                raise WrongCall(f"{question} is worth {most:g} points, so its score must be from 0 to {most:g}.")
            self.db.execute("UPDATE grade SET manual_score = ?, needs_manual_grade = 0 WHERE id = ?", (score, grade))
            if comment is not None and answer_cell:
                self._row("comment", {"cell_id": answer_cell, "notebook_id": notebook}, manual_comment=comment or None)
            elif comment is not None:
                self.db.execute("REPLACE INTO mlbank_comment VALUES (?, ?)", (grade, comment))

    def records(self, assignment: str, students: Sequence[str] | None = None) -> Iterator[Record]:
        """The hand-ins of `assignment` in order of student id: everyone's, or those of `students`."""
        due = self.db.execute("SELECT duedate FROM assignment WHERE name = ?", [assignment]).fetchone()
        deadlines = Deadlines(self.course, assignment, _moment(due[0] if due else None))
        chosen = "" if students is None else "AND student_id IN (SELECT value FROM json_each(?))"
        query = f"""SELECT s.id, student_id, first_name, last_name, email, timestamp, extension, late, graded, bad_time,
            (SELECT total(late_submission_penalty) FROM submitted_notebook WHERE assignment_id = s.id)
            FROM {SUBMISSIONS} JOIN student ON student.id = student_id LEFT JOIN mlbank_handin ON submission_id = s.id
            WHERE a.name = ? {chosen} ORDER BY student_id"""
        for row in self.db.execute(
            query, [assignment] if students is None else [assignment, json.dumps(students)]
        ).fetchall():
            submission, id_, first, last, email, timestamp, extension, late, stored, bad_time, stock_penalty = row
            graded = _read_graded(stored) if stored else {}
            marks, remarks = self._marks(submission, graded)
            notes = {name: notebook.notes for name, notebook in graded.items()}
            record = Record(id_, assignment, marks, notes, remarks, first or "", last or "", email or "")
            record.typed_id = next((g.typed_id for g in graded.values() if g.typed_id), "")
            extended = datetime.fromisoformat(extension) - datetime(1970, 1, 1) if extension else timedelta()
            record.handed_in, record.due = _moment(timestamp), deadlines.due_for(id_, extended)
            record.days_late = deadlines.days_late(id_, extended, record.handed_in, bool(late))
            record.deduction = deadlines.rate * record.days_late * record.max_score if deadlines.rate else stock_penalty
            record.bad_time = bad_time or ""
            record.penalty_unknown = bool(bad_time and deadlines.rate and record.due and not timestamp)
            yield record

    def _marks(self, submission: str, graded: Mapping[str, Graded]) -> tuple[list[Mark], dict[str, list[str]]]:
        query = f"""SELECT cell_id, n.name, manual_comment FROM {NOTEBOOKS} JOIN comment m ON m.notebook_id = sn.id
            WHERE s.id = ? AND manual_comment != ''"""
        comments = {cell: (notebook, text) for cell, notebook, text in self.db.execute(query, [submission])}
        query = f"""SELECT n.name, c.name, coalesce(gc.max_score, tc.max_score), auto_score, manual_score,
            coalesce(extra_credit, 0), needs_manual_grade, answer_cell_id, m.text
            FROM {GRADES} LEFT JOIN mlbank_comment m ON m.grade_id = g.id WHERE s.id = ? ORDER BY n.name, position"""
        marks = []
        for notebook, name, most, auto, manual, extra, flag, answer_cell, text in self.db.execute(query, [submission]):
            verdict = graded[notebook].verdicts.get(name) if notebook in graded else None
            if verdict is None:  # graded by stock nbgrader, or added since
                verdict = Verdict(Status.NEEDS_REVIEW if auto is None else Status.of_score(auto, most))
            comment = text or comments.pop(answer_cell, ("", ""))[1]
            marks.append(Mark(notebook, name, most, verdict, auto, manual, extra, comment, manual is not None and flag))
        remarks = defaultdict(list)
        for notebook, text in comments.values():
            remarks[notebook].append(text)
        return marks, remarks

    def graded(self) -> dict[str, int]:
        """How many hand-ins of each assignment the gradebook holds."""
        return dict(self.db.execute(f"SELECT a.name, count(*) FROM {SUBMISSIONS} GROUP BY a.name"))
