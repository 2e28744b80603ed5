"""Where each LMS's sheet keeps its students, its marks and their maximum."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from mlbank import Problem
from mlbank.gradebook.roster import Listed
from mlbank.intake.files import printable
from mlbank.intake.layouts import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, fold
from mlbank.output import sheet_rows
from mlbank.output.sheet_rows import Row, number

HEADER_WITHIN = 20  # rows
CANVAS_COLUMN = re.compile(r"(.*)[(（]\d+[)）]", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(r"(.*?)(?:\[[^][:]*:([^][]*)\] *)?\| *\d+", re.DOTALL)
BRIGHTSPACE_COLUMN = re.compile(r"(.*) Points Grade *(<.*>)?", re.DOTALL | re.IGNORECASE)
ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+", re.IGNORECASE)
# Moodle's words in English, German, French, Spanish and Korean.
GROUP = ("group", "gruppe", "groupe", "grupo", "모둠", "그룹")
NO = ("no", "nein", "non", "아니오", "아니요")
DRAFT = re.compile(r"draft|entwurf|brouillon|borrador|초안", re.IGNORECASE)
PARTICIPANT = re.compile(r"\D{3,40}(\d+)")


class Line(NamedTuple):
    """A student's row."""

    row: Row
    who: Listed
    closed: str = ""  # why no mark may be entered


class Column(NamedTuple):
    position: int
    title: str
    maximum: str  # as written; empty if the sheet gives none


@dataclass
class Sheet:
    lms: str
    header: Row
    lines: list[Line]
    columns: list[Column]


def read(path: Path, text: str) -> tuple[Sheet, list[Row]]:
    """The sheet, and every row of the file, titles and empty ones too."""
    readers: list[Callable[[Row, list[Row]], Sheet | None]] = [_canvas, _brightspace, _blackboard, _moodle]
    for delimiter in sheet_rows.DELIMITERS:
        rows = sheet_rows.split(text, delimiter)
        filled = [row for row in rows if any(row.cells())]
        for start, header in enumerate(filled[:HEADER_WITHIN], 1):
            if max(map(len, header.raw)) > 1000:  # no heading is that long
                continue
            body = [row for row in filled[start:] if row.raw != header.raw]
            if sheet := next(filter(None, (reader(header, body) for reader in readers)), None):
                if ragged := next((row for row in body if any(row.cells()[len(header.raw) :])), None):
                    raise Problem(f"{path}: row {ragged.number} has more cells than the header. Download it again.")
                return sheet, rows
    raise Problem(
        f"{path} is not a sheet that mlbank knows. It takes Canvas's gradebook export (with Student and ID), "
        "Brightspace's (with Points Grade), Blackboard's (with headings that end in |1234), "
        "or Moodle's grading worksheet for one assignment "
        "(with Identifier, Grade and Maximum Grade: the grade type must be Point, not Scale). "
        "It must list students, and in other languages keep its columns in their order."
    )


def _find(header: Row, *names: str) -> int | None:
    folded = [fold(cell) for cell in header.cells()]
    return next((folded.index(name) for name in names if name in folded), None)


def _listed(lms: str, id_: str, name: str, number: str, login: str = "", email: str = "") -> Listed:
    """An id that a spreadsheet has rounded is nobody's."""
    facts = (printable(fact).strip() for fact in (id_, name, number, login, email or (login if "@" in login else "")))
    return Listed(lms, *("" if ROUNDED.fullmatch(fact) else fact for fact in facts))


def _brightspace(header: Row, body: list[Row]) -> Sheet | None:
    """Its ids start with #, which keeps a spreadsheet from taking them for numbers."""
    titles = [(i, match) for i, cell in enumerate(header.cells()) if (match := BRIGHTSPACE_COLUMN.fullmatch(cell))]
    number, user, last, first, email = (
        _find(header, heading) for heading in ("orgdefinedid", "username", "lastname", "firstname", "email")
    )
    if not titles or (number is None and user is None):
        return None
    lines = [
        Line(r, _listed(BRIGHTSPACE, "", f"{r[first]} {r[last]}", r[number].lstrip("#"), r[user].lstrip("#"), r[email]))
        for r in body
        if (r[number] + r[user]).strip("#")
    ]
    maxima = [re.search(r"<Numeric MaxPoints: *([\d.,]+)", match[2] or "", re.IGNORECASE) for _i, match in titles]
    columns = [Column(i, m[1], most[1] if most else m[2] or "") for (i, m), most in zip(titles, maxima, strict=True)]
    return Sheet(BRIGHTSPACE, header, lines, columns)


def _canvas(header: Row, body: list[Row]) -> Sheet | None:
    name, id_ = _find(header, "student", "lastname"), _find(header, "id")
    if name is None or id_ is None:
        return None
    first, sis, login = (_find(header, heading) for heading in ("firstname", "sisuserid", "sisloginid"))
    people = [Line(r, _listed(CANVAS, r[id_], f"{r[first]} {r[name]}", r[sis], r[login])) for r in body if r[id_]]
    # Of the rows with no id, one may say "Manual Posting", and the one with figures gives the points possible.
    others = [row for row in body if not row[id_]]
    points = [row for row in others if fold(row[name]) == "pointspossible"] or [
        row for row in others if people and row.number < people[0].row.number and any(map(number, row.cells()))
    ]
    titles = ((i, CANVAS_COLUMN.fullmatch(cell)) for i, cell in enumerate(header.cells()))
    return Sheet(CANVAS, header, people, [Column(i, m[1], points[0][i] if points else "") for i, m in titles if m])


def _blackboard(header: Row, body: list[Row]) -> Sheet | None:
    titles = [(i, match) for i, cell in enumerate(header.cells()) if (match := BLACKBOARD_COLUMN.fullmatch(cell))]
    where = [_find(header, heading) for heading in ("lastname", "firstname", "username", "studentid")]
    if not titles or (where[2] is None and titles[0][0] < 4):
        return None
    last, first, user, sis = range(4) if where[2] is None else where  # in other languages, the order is the same
    people = [Line(r, _listed(BLACKBOARD, r[user], f"{r[first]} {r[last]}", r[sis])) for r in body if r[user]]
    columns = []
    for i, match in titles:
        # "10 Score" takes points. "up to 10 Score" and "10 Letter" do not, and are kept whole so as to be refused.
        points = re.fullmatch(r" *([\d.,]+)(?! *(?:[\d.,]|Letter|Percentage|Text|Complete))\D*", match[2] or "")
        columns.append(Column(i, match[1], points[1] if points else (match[2] or "").strip()))
    return Sheet(BLACKBOARD, header, people, columns)


def _moodle(header: Row, body: list[Row]) -> Sheet | None:
    """Headings are in the teacher's language, so the columns are known by what they hold."""
    id_ = _find(header, "identifier", "id") or 0
    rows = [(row, match[1]) for row in body if (match := PARTICIPANT.fullmatch(row[id_]))]
    if not rows or sum(map(bool, header.cells())) < 3 or _find(header, "scale"):
        return None
    columns = [{row[i] for row, _ in rows} for i in range(len(header.raw))]
    grade, most = _find(header, "grade"), _find(header, "maximumgrade")
    if grade is None or most is None:
        # The maximum is one figure all the way down, and comes straight after the grade.
        figures = [all(re.fullmatch(r"-?[\d.,]*", cell) for cell in cells) for cells in columns]
        maxima = [i for i in range(3, len(columns) - 1) if figures[i - 1] and len(columns[i]) == 1 and figures[i]]
        most = max((i for i in maxima if any(columns[i])), default=None)
        if most is None or not header[most] or rows[0][0] is not body[0]:
            return None
        grade = most - 1
    email = next((i for i in range(grade) if any("@" in cell for cell in columns[i]) and i != id_ + 1), None)
    name, sis = _find(header, "fullname") or (id_ + 1 if grade > 2 else None), _find(header, "idnumber", "idnummer")
    group, status = _find(header, *GROUP), _find(header, "status", "statut", "estado", "상태")
    lines = []
    for row, participant in rows:
        who = replace(_listed(MOODLE, participant, row[name], row[sis], email=row[email]), group=printable(row[group]))
        locked = "Moodle does not let its grade be changed" if fold(row[most + 1]) in NO else ""
        lines.append(Line(row, who, locked or ("it is a draft, and not submitted" if DRAFT.match(row[status]) else "")))
    return Sheet(MOODLE, header, lines, [Column(grade, "", rows[0][0][most] or "empty")])
