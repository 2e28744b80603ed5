"""The sheet of `mark --from`: a row for each mark, under the headings student, assignment, question and score."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mlbank import Problem
from mlbank.gradebook.marking import Decision
from mlbank.intake.layouts import fold
from mlbank.output import sheet_rows

HEADER_WITHIN = 20  # rows
NEEDED = ("student", "assignment", "question")
HEADINGS = {
    "student": ("student", "studentid"),
    "assignment": ("assignment",),
    "question": ("question",),
    "score": ("score",),
    "rubric": ("rubric",),
    "comment": ("comment",),
    "extra": ("extracredit",),
}


class MarkRow(NamedTuple):
    number: int
    student: str
    assignment: str
    question: str
    decision: Decision | Problem


def read(path: Path) -> list[MarkRow]:
    text, _encoding = sheet_rows.read(path)
    for delimiter in sheet_rows.DELIMITERS:
        rows = [row for row in sheet_rows.split(text, delimiter) if any(row.cells())]
        for start, header in enumerate(rows[:HEADER_WITHIN], 1):
            folded = [fold(cell) for cell in header.cells()]
            places = {key: [i for i, cell in enumerate(folded) if cell in names] for key, names in HEADINGS.items()}
            if all(places[key] for key in NEEDED) and (places["score"] or places["rubric"]):
                if twice := next((key for key in places if places[key][1:]), None):
                    raise Problem(f"{path} has two columns for {twice}. Delete one.")
                columns = {key: found[0] if found else None for key, found in places.items()}
                return list(_marks([row for row in rows[start:] if row.cells() != header.cells()], header, columns))
    raise Problem(
        f"{path} needs a row of headings: student, assignment, question and score. "
        "It may also have rubric, comment and extra_credit."
    )


def _marks(rows: list[sheet_rows.Row], header: sheet_rows.Row, columns: dict[str, int | None]) -> Iterator[MarkRow]:
    for row in rows:
        cells = {key: row[column] for key, column in columns.items()}
        decision: Decision | Problem
        try:
            if any(row.cells()[len(header.raw) :]):
                raise Problem("it has more cells than the header. Put a comment or a decimal comma in quotes.")
            if any("\udc80" <= letter <= "\udcff" for text in cells.values() for letter in text):
                raise Problem("it is not in UTF-8. Save the sheet as CSV UTF-8.")
            comment = cells["comment"].replace("\r\n", "\n") or None
            decision = Decision(
                _number(cells["score"]), comment, _number(cells["extra"]), rubric=cells["rubric"] or None
            )
            if decision != Decision() and (empty := [key for key in NEEDED if not cells[key]]):
                raise Problem(f"it names no {empty[0]}.")
        except Problem as problem:
            decision = problem
        if decision != Decision():  # An empty score leaves the mark as it is.
            student = cells["student"].removeprefix("'")
            yield MarkRow(row.number, student, cells["assignment"], cells["question"], decision)


def _number(text: str) -> float | None:
    number = sheet_rows.number(f"0{text}" if text.startswith((".", ",")) else text)
    if text and number is None:
        raise Problem(f"{text!r} is not a plain number of points, such as 2 or 1.25.")
    return number
