"""`export --into`: a copy of an LMS's sheet with the marks filled in, and every other cell as it was."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from mlbank import Problem, WrongCall
from mlbank.console import some
from mlbank.course import notebook
from mlbank.course.folders import Course
from mlbank.course.lesson import Lesson
from mlbank.gradebook.records import Record
from mlbank.gradebook.roster import Listed
from mlbank.gradebook.tables import open_gradebook
from mlbank.gradebook.term import Term
from mlbank.intake.layouts import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, fold
from mlbank.output import export, feedback_zip, sheet_formats, sheet_rows
from mlbank.output.sheet_formats import Column, Line

EXCUSED = {"ex", "excused", "exempt", "na"}
NUMBERING = re.compile(r"^(hw|homework|assignment|exercise|lab|week|과제)?\d+")


@dataclass
class Filled:
    data: bytes = b""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def fill(course: Course, names: Sequence[str], sheet: Path, to: Path | None) -> Filled:
    text, encoding = sheet_rows.read(sheet)
    if to and to.exists() and to.samefile(sheet):
        raise WrongCall(f"--to names the sheet itself, and {sheet} must stay as it was downloaded. Give another name.")
    found, rows = sheet_formats.read(sheet, text)
    with course.lock(), open_gradebook(course, create=False) as book:
        filler = SheetFiller(Term(course, book), sheet, found)
        columns = filler.worksheet(names) if found.lms == MOODLE else filler.columns(names)
        filler.remember(scope=next(iter(columns)) if found.lms == MOODLE else "")
        for name, column in columns.items():
            try:
                filler.enter(name, column)
            except Problem as problem:
                filler.problems.append(str(problem))
        problems = export.problems_of(filler.term, list(columns))
    if found.header.number > 1:
        filler.notes.append(f"Delete what is above the header, row {found.header.number}, before you upload the sheet.")
    data = "".join(map(str, rows)).encode(encoding, "surrogateescape")
    return Filled(data, filler.problems + problems, filler.notes)


def _titles(course: Course, name: str) -> set[str]:
    """What an LMS may call an assignment: its name, or a lesson's title, whole or up to the colon."""
    titles = {name}
    for path in (path for step in ("source", "release") for path in course.folder(step, name).glob("*.ipynb")):
        with suppress(Problem):
            title = Lesson(name, notebook.read_cells(path), {}, {}).title
            titles |= {title, title.partition(":")[0]}
    return set(map(fold, titles)) - {""}


class SheetFiller:
    def __init__(self, term: Term, path: Path, sheet: sheet_formats.Sheet) -> None:
        self.term, self.course, self.path, self.sheet = term, term.course, path, sheet
        self.graded = [name for name in term.names if term.stored(name)]
        self.lines: dict[Listed, list[Line]] = defaultdict(list)
        self.problems: list[str] = []
        self.notes: list[str] = []

    def _handed_in(self, names: Sequence[str]) -> list[str]:
        if some_work := [name for name in names if name in self.graded]:
            return some_work
        raise Problem(f"Nothing has been graded for {some(names)}. Run `mlbank grade` first.")

    def worksheet(self, names: Sequence[str]) -> dict[str, Column]:
        """Moodle's worksheet does not name its assignment, but its participants' numbers are that assignment's own."""
        wanted, rows = self._handed_in(names), defaultdict(list)
        for who in (line.who for line in self.sheet.lines):
            rows[fold(who.group) or who.id].append(who)
        known = [
            name
            for name in self.graded
            if any(
                who.handed_in(student, receipt.name)
                for (each, student), receipt in self.term.roster.receipts.items()
                if each == name and receipt.lms == MOODLE
                for who in rows[student] + rows[fold(receipt.name)]
            )
        ]
        chosen = [name for name in known if name in wanted] if known else list(names)
        if not chosen:
            raise Problem(f"{self.path} is the worksheet of {some(known)}. Name that assignment, or none.")
        if len(chosen) > 1:
            raise Problem(
                f"{self.path} does not show which assignment it is for. "
                f"Name it, as in `mlbank export {(chosen if known else wanted)[0]} --into {self.path}`."
            )
        return {chosen[0]: self.sheet.columns[0]}

    def columns(self, names: Sequence[str]) -> dict[str, Column]:
        heading = {column: self.sheet.header[column.position] for column in self.sheet.columns}
        folded = {column: fold(unicodedata.normalize("NFC", column.title)) for column in heading}
        fitting = {}
        for name in self._handed_in(names):
            titles = _titles(self.course, name)
            numbered = [column for column in heading if NUMBERING.sub("", folded[column]) in titles]
            fitting[name] = [column for column in heading if folded[column] in titles] or numbered
        claims = Counter(column for columns in fitting.values() for column in columns)
        chosen = {name: found[0] for name, found in fitting.items() if len(found) == 1 and claims[found[0]] == 1}
        for name in (name for name in fitting if name not in chosen):
            number = "|1234" if self.sheet.lms == BLACKBOARD else "(1234)"
            advice = f'In the sheet, make the right heading, and no other, read "{name} {number}" with its own number.'
            if self.sheet.lms == BRIGHTSPACE:  # It knows a column by its title alone.
                advice = (
                    f'In Brightspace, call the right grade item, and no other, "{name}", and export the sheet again.'
                )
            if fitting[name]:
                doubt = f"{name}: it is not clear which column of {self.path} is its own"
                self.problems.append(f"{doubt}: {some([heading[column] for column in fitting[name]])}. {advice}")
            else:
                # With no assignment named, a sheet that holds only some of them is nothing to put right.
                lines = self.notes if chosen and list(names) == self.course.assignments() else self.problems
                there = some([text for column, text in heading.items() if column not in claims]) or "no other"
                lines.append(f"{name}: {self.path} has no column for it; it has {there}. {advice}")
        if not chosen:
            raise Problem("\n".join(self.problems))
        return chosen

    def remember(self, scope: str) -> None:
        """The sheet's rows join the roster, which from then on knows each student by all of these ids."""
        for line in (line for line in self.sheet.lines if line.who.key != ""):
            self.lines[replace(line.who, scope=scope)].append(line)
        keys = Counter(who.key for who in self.lines)
        book = self.term.book
        book.note_listed(who for who in self.lines if keys[who.key] == 1)
        self.term = Term(self.course, book)
        with book.transaction():
            for (_name, student), (owner, *others) in self.term.roster.owners.items():
                if owner.listed and not others and student in self.term.stored(_name):
                    book.name_student(student, owner.listed[0].name, official=True)

    def _match(self, name: str) -> dict[str, list[Line]]:
        """Each hand-in's rows: one, or one for each member of a group."""
        roster, matched, strangers = self.term.roster, {}, []
        for student in self.term.stored(name):
            lines = [line for p in roster.owners[name, student] for who in p.listed for line in self.lines.get(who, ())]
            if lines:
                matched[student] = lines
            elif "several" in roster.doubts.get((name, student), ""):
                self.problems.append(
                    f"{name}, {student}: not entered, since the id fits several people. Settle it in c.MLBank.ids."
                )
            else:
                strangers.append(student)
        if strangers:
            self.problems.append(
                f"{name}: graded, but not on the sheet: {', '.join(strangers)}.{self._why(name, strangers)}"
            )
        taken = {line.row.number for lines in matched.values() for line in lines}
        if absent := [_called(line.who) for line in self.sheet.lines if line.row.number not in taken]:
            self.notes.append(f"{name}: on the sheet with no hand-in, and left as they were: {', '.join(absent)}")
        return matched

    def _why(self, name: str, strangers: list[str]) -> str:
        for line in self.sheet.lines:
            if rounded := next(filter(sheet_formats.ROUNDED.fullmatch, line.row.cells()[:4]), None):
                return f" A spreadsheet has rounded ids, as {rounded} in row {line.row.number}: download it again."
        if any(student.startswith("anon_") for student in strangers):
            return " Canvas's sheet has no anonymous ids: turn anonymity off, and download the hand-ins again."
        if any(self.term.roster.receipts[name, student].lms == BRIGHTSPACE for student in strangers):
            return " Brightspace's are matched by name: export the sheet with names, or set c.MLBank.ids."
        return " If they are on it under another id, say so in c.MLBank.ids."

    def enter(self, name: str, column: Column) -> None:
        heading, maximum = self.sheet.header[column.position], sheet_rows.number(column.maximum)
        if column.maximum and maximum is None:
            raise Problem(
                f'{name}: nothing was entered, since the maximum of "{heading}" in {self.path} is "{column.maximum}". '
                "It must be a plain number of points, such as 1200 or 1.2, in a column that takes a score."
            )
        records, matched, point = self.term.records(name), self._match(name), self._decimal_point(column)
        entered, kept, moved = 0, [], []
        for record, line in [(each, line) for each in records for line in matched.get(each.student, ())]:
            was = line.row[column.position]
            if line.closed:
                self.problems.append(f"{name}, {_called(line.who)}: not entered, since {line.closed}.")
            elif fold(was) in EXCUSED or record.score is None:
                kept += [f"{record.student} ({was})"] if was else []
            else:
                score = round(record.score * (maximum / record.max_score if maximum and record.max_score else 1), 2)
                text = f"{score:.2f}".rstrip("0").rstrip(".").replace(".", point)
                entered += 1
                if sheet_rows.number(was) != score:
                    moved += [] if sheet_rows.number(was) is None else [f"{record.student} ({was} → {text})"]
                    line.row[column.position] = text
        scale = f"out of {maximum:g}" if maximum else "unscaled, since the sheet gives no maximum"
        self.notes.append(f'{name}: {entered} mark(s) in "{heading}", {scale}.')
        self.notes += [f"{name}: excused or not marked yet, so the sheet's entry stays: {', '.join(kept)}"] * bool(kept)
        self.notes += [f"{name}: marks that the sheet had, now changed: {', '.join(moved)}"] * bool(moved)
        self.notes += self._cautions(name, records, matched)
        readers = [(student, line.who.id) for student, lines in matched.items() for line in lines if not line.closed]
        self.notes += feedback_zip.pack(self.term, self.sheet.lms, name, list(dict.fromkeys(readers)))

    def _decimal_point(self, column: Column) -> str:
        """As in the sheet's own figures. Where it has none, semicolons mean a spreadsheet that uses commas."""
        figures = [column.maximum, *(p.row[c.position] for c in self.sheet.columns for p in self.sheet.lines)]
        points = (match[1] for text in figures if (match := re.fullmatch(r"\d[\d., ]*([.,])\d\d?", text)))
        return next(points, "," if self.sheet.header.delimiter == ";" else ".")

    def _cautions(self, name: str, records: list[Record], matched: Mapping[str, list[Line]]) -> Iterator[str]:
        if short := [s for s, lines in matched.items() if s != lines[0].who.id and s.lstrip("0") == lines[0].who.id]:
            yield (
                f"{name}: the sheet has lost the leading zeros of {some(short)}. The marks are in their rows, "
                f"but {self.sheet.lms} may not know those ids: if so, use the sheet as it was downloaded."
            )
        if self.sheet.lms == CANVAS and any(record.penalty for record in records):
            yield f"{name}: these marks are less the late penalty. Canvas's own late policy, if it is on, adds to it."
        if self.sheet.lms == MOODLE:
            untimed = [record.student for record in records if not record.handed_in and record.student in matched]
            late = [s for s in untimed if re.search(r" - \d[^-]* late\b", str(matched[s][0].row))]
            if late or (untimed and self.term.deadlines(name)[0].rate):
                who = f" The worksheet shows as late: {', '.join(late)}." if late else ""
                yield f"{name}: this Moodle download gives no times, so no late penalty was taken.{who}"


def _called(who: Listed) -> str:
    id_ = who.id or who.login or who.number
    return f"{id_} ({who.name})" if who.name else id_
