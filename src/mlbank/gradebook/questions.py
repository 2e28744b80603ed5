"""Keeps nbgrader's tables of assignments, notebooks and cells in step with the lessons."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from mlbank import Problem
from mlbank.course.assignment import Assignment
from mlbank.course.lesson import Lesson
from mlbank.course.notebook import Cell
from mlbank.gradebook.tables import Gradebook

CELL_TABLES = {"GradeCell": "grade_cells", "TaskCell": "task_cells", "SolutionCell": "solution_cells"}
CELL_TYPES = {
    "test": ["GradeCell"],
    "manual": ["GradeCell", "SolutionCell"],
    "answer": ["SolutionCell"],
    "task": ["TaskCell"],
}
MARKED = """SELECT 1 FROM grade LEFT JOIN mlbank_comment ON grade_id = id
    WHERE cell_id = ?1 AND (manual_score IS NOT NULL OR extra_credit != 0 OR text != '')
    UNION SELECT 1 FROM comment WHERE cell_id = ?1 AND manual_comment != ''"""


def register(book: Gradebook, assignment: Assignment, saved: Mapping[str, list[Cell]] | None = None) -> None:
    """Bring the questions and points up to date. `saved` is each notebook as nbgrader stores it at release."""
    with book.transaction():
        course_id = book.row(
            "course", {"id": book.course.option("CourseDirectory", "course_id", "") or "default_course"}
        )
        parent = book.row("assignment", {"name": assignment.name}, keep=True, course_id=course_id)
        kept: set[str] = set()
        for lesson in assignment.lessons:
            kernel = json.dumps(lesson.metadata.get("kernelspec", {}))
            notebook = book.row("notebook", {"name": lesson.name, "assignment_id": parent}, kernelspec=kernel)
            kept |= {notebook, *_register_cells(book, lesson, notebook, saved[lesson.name] if saved else None)}
        if _drop_others(book, assignment.name, parent, kept) or saved:
            book.complete("s.assignment_id", parent)


def _register_cells(book: Gradebook, lesson: Lesson, notebook: str, saved: list[Cell] | None) -> Iterator[str]:
    ids: dict[tuple[int, str], str] = {}
    for slot, cell in enumerate(lesson.cells):
        if not cell.grade_id:
            continue
        key = {"name": cell.grade_id, "notebook_id": notebook}
        stored = saved[slot] if saved else cell if cell.role in ("answer", "manual") else lesson.full(cell)
        if cell.role in CELL_TYPES or cell.nbgrader.get("locked"):
            locked = cell.role not in ("answer", "manual")
            columns = {"cell_type": cell.kind, "source": stored.source, "checksum": stored.nbgrader.get("checksum")}
            yield book.row("source_cell", key, keep=not saved, locked=locked, **columns)
        for kind in CELL_TYPES.get(cell.role, ()):
            ids[slot, kind] = book.row("base_cell", key | {"type": kind})
            points: dict[str, Any] = {"max_score": lesson.full(cell).points, "cell_type": cell.kind}
            yield book.row(CELL_TABLES[kind], {"id": ids[slot, kind]}, **({} if kind == "SolutionCell" else points))
    homes = list(lesson.answer_slot.values())
    for (slot, kind), cell_id in ids.items():
        if kind != "SolutionCell":
            home = lesson.answer_slot.get(lesson.cells[slot].grade_id, -1)
            # nbgrader keeps comments on answer cells. One that serves several questions belongs to none.
            answer = (
                cell_id if kind == "TaskCell" else ids.get((home, "SolutionCell")) if homes.count(home) == 1 else None
            )
            book.db.execute("REPLACE INTO mlbank_question VALUES (?, ?, ?)", (cell_id, slot, answer))


def _drop_others(book: Gradebook, name: str, parent: str, kept: set[str]) -> bool:
    """Forget cells and notebooks that the assignment no longer has, unless a person has marked them."""
    dropped = False
    for table in ("base_cell", "source_cell"):
        query = f"SELECT c.id, c.name FROM {table} c JOIN notebook n ON n.id = notebook_id WHERE assignment_id = ?"
        for cell, cell_name in book.db.execute(query, [parent]).fetchall():
            if cell in kept:
                continue
            if book.db.execute(MARKED, [cell]).fetchone():
                raise Problem(
                    f"{name}: the cell {cell_name} holds a person's marks, comments or extra credit. "
                    "Put it back, if you wish worth 0 points."
                )
            dropped = True
            for other in ("grade", "comment"):
                book.db.execute(f"DELETE FROM {other} WHERE cell_id = ?", [cell])
            for other in (*CELL_TABLES.values(), table):
                book.db.execute(f"DELETE FROM {other} WHERE id = ?", [cell])
    for (notebook,) in book.db.execute("SELECT id FROM notebook WHERE assignment_id = ?", [parent]).fetchall():
        if notebook not in kept:
            book.db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", [notebook])
            book.db.execute("DELETE FROM notebook WHERE id = ?", [notebook])
    return dropped
