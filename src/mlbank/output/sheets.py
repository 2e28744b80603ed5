"""`export --into`: a copy of an LMS's sheet with the marks filled in, and every other cell as it was."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mlbank import Problem, WrongCall
from mlbank.console import some
from mlbank.course import notebook
from mlbank.course.deadlines import Receipt
from mlbank.course.folders import Course
from mlbank.course.lesson import Lesson
from mlbank.gradebook.records import Record
from mlbank.gradebook.tables import Gradebook, open_gradebook
from mlbank.intake import attempts
from mlbank.intake.files import printable
from mlbank.intake.layouts import BLACKBOARD, CANVAS, MOODLE, fold
from mlbank.output import export, feedback_zip, sheet_formats, sheet_rows
from mlbank.output.sheet_formats import Column, Person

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
        filler = SheetFiller(course, book, sheet, found)
        columns = filler.worksheet(names) if found.lms == MOODLE else filler.columns(names)
        records, problems = export.collect(course, list(columns))
        for name, column in columns.items():
            try:
                filler.enter(name, column, [record for record in records if record.assignment == name])
            except Problem as problem:
                filler.problems.append(str(problem))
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


def _exactly(id_: str) -> str:
    return unicodedata.normalize("NFC", id_).casefold()


def _loosely(id_: str) -> str:
    """A number less what a spreadsheet does to one: 007, 7.0 and '7 are all 7."""
    match = re.fullmatch(r"""['="]*(\d+|\d{1,3}(?:[, ]\d{3})+)(?:[.,]00?)?"?""", id_)
    return re.sub(r"\D", "", match[1]).lstrip("0") or "0" if match else _exactly(id_)


class SheetFiller:
    def __init__(self, course: Course, book: Gradebook, path: Path, sheet: sheet_formats.Sheet) -> None:
        self.course, self.book, self.path, self.sheet = course, book, path, sheet
        self.graded, self.aliases = book.graded(), book.aliases()
        self.problems: list[str] = []
        self.notes: list[str] = []

    def _handed_in(self, names: Sequence[str]) -> list[str]:
        if some_work := [name for name in names if name in self.graded]:
            return some_work
        raise Problem(f"Nothing has been graded for {some(names)}. Run `mlbank grade` first.")

    def worksheet(self, names: Sequence[str]) -> dict[str, Column]:
        """Moodle's worksheet does not name its assignment, but its participants' numbers are that assignment's own."""
        ids, wanted = {person.id for person in self.sheet.people}, self._handed_in(names)
        known = [name for name in self.graded if not ids.isdisjoint(self.course.students(name))]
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

    def _match(self, name: str, receipts: Mapping[str, Receipt]) -> dict[str, list[Person]]:
        """Each student's rows. An id from this LMS is looked up as such; any other may be in any column of ids."""
        index = defaultdict(list)
        for person in self.sheet.people:
            for id_ in {person.id, person.number, person.login, person.login.partition("@")[0]} - {""}:
                for form in (_exactly, _loosely):
                    index[form, form(id_)].append((id_ == person.id, person))
        rows = {}
        for student, receipt in receipts.items():
            native = receipt.lms == self.sheet.lms
            others = set() if native else self.aliases.get(student, set())
            # Another LMS's running numbers mean nothing here, and could be somebody else's.
            mine = {student} if native or receipt.lms not in (CANVAS, MOODLE) else set()
            tries = [(form, ids) for form in (_exactly, _loosely) for ids in (mine, others - {student})]
            hits = ([p for i in ids for own, p in index[form, form(i)] if own or not native] for form, ids in tries)
            rows[student] = list({p.row.number: p for p in next(filter(None, hits), [])}.values())
        claims = Counter(person.row.number for people in rows.values() for person in people)
        matched = {}
        for student, people in rows.items():
            if len({p[1:] for p in people}) > 1 or any(claims[p.row.number] > 1 for p in people):
                where = some([str(p.row.number) for p in people])
                self.problems.append(
                    f"{name}, {student}: not entered, since the id fits several people or shares its row with "
                    f"another hand-in (row {where}). Enter this mark by hand."
                )
            elif people:
                matched[student] = people
        if strangers := [student for student, people in rows.items() if not people]:
            self.problems.append(f"{name}: graded, but not on the sheet: {', '.join(strangers)}.{self._why(strangers)}")
        if absent := [f"{p.id} ({p.name})" if p.name else p.id for p in self.sheet.people if not claims[p.row.number]]:
            self.notes.append(f"{name}: on the sheet with no hand-in, and left as they were: {', '.join(absent)}")
        return matched

    def _why(self, strangers: list[str]) -> str:
        for person in self.sheet.people:
            if rounded := re.search(r"\b\d[.,]?\d*E\+\d+", f"{person.id} {person.number}", re.IGNORECASE):
                return f" A spreadsheet has rounded ids, as {rounded[0]} in row {person.row.number}: download it again."
        if any(student.startswith("anon_") for student in strangers):
            return " Canvas's sheet has no anonymous ids: turn anonymity off, and download the hand-ins again."
        return ""

    def enter(self, name: str, column: Column, records: list[Record]) -> None:
        heading, maximum = self.sheet.header[column.position], sheet_rows.number(column.maximum)
        if column.maximum and maximum is None:
            raise Problem(
                f'{name}: nothing was entered, since the maximum of "{heading}" in {self.path} is "{column.maximum}". '
                "It must be a plain number of points, such as 1200 or 1.2, in a column that takes a score."
            )
        receipts = {r.student: attempts.receipt_in(self.course.folder("submitted", name, r.student)) for r in records}
        matched, point = self._match(name, receipts), self._decimal_point(column)
        entered, kept, moved = 0, [], []
        for record in records:
            for person in matched.get(record.student, ()):
                was = person.row[column.position]
                if fold(was) in EXCUSED or record.score is None:
                    kept += [f"{record.student} ({was})"] if was else []
                    continue
                score = round(record.score * (maximum / record.max_score if maximum and record.max_score else 1), 2)
                text = f"{score:.2f}".rstrip("0").rstrip(".").replace(".", point)
                entered += 1
                if sheet_rows.number(was) != score:
                    moved += [] if sheet_rows.number(was) is None else [f"{record.student} ({was} → {text})"]
                    person.row[column.position] = text
        scale = f"out of {maximum:g}" if maximum else "unscaled, since the sheet gives no maximum"
        self.notes.append(f'{name}: {entered} mark(s) in "{heading}", {scale}.')
        self.notes += [f"{name}: excused or not marked yet, so the sheet's entry stays: {', '.join(kept)}"] * bool(kept)
        self.notes += [f"{name}: marks that the sheet had, now changed: {', '.join(moved)}"] * bool(moved)
        people = {student: rows[0] for student, rows in matched.items()}
        self.notes += self._cautions(name, records, people)
        self._remember(people)
        self.notes += feedback_zip.pack(self.course, self.book, self.sheet.lms, name, people, receipts)

    def _decimal_point(self, column: Column) -> str:
        """As in the sheet's own figures. Where it has none, semicolons mean a spreadsheet that uses commas."""
        figures = [column.maximum, *(p.row[c.position] for c in self.sheet.columns for p in self.sheet.people)]
        points = (match[1] for text in figures if (match := re.fullmatch(r"\d[\d., ]*([.,])\d\d?", text)))
        return next(points, "," if self.sheet.header.delimiter == ";" else ".")

    def _cautions(self, name: str, records: list[Record], people: Mapping[str, Person]) -> Iterator[str]:
        if short := [s for s, person in people.items() if s != person.id and s.lstrip("0") == person.id]:
            yield (
                f"{name}: the sheet has lost the leading zeros of {some(short)}. The marks are in their rows, "
                f"but {self.sheet.lms} may not know those ids: if so, use the sheet as it was downloaded."
            )
        if self.sheet.lms == MOODLE:
            untimed = [record.student for record in records if not record.handed_in and record.student in people]
            late = [s for s in untimed if re.search(r" - \d[^-]* late\b", str(people[s].row))]
            if late or (untimed and self.course.settings.late_penalty):
                who = f" The worksheet shows as late: {', '.join(late)}." if late else ""
                yield f"{name}: Moodle's download gives no times, so no late penalty was taken.{who}"

    def _remember(self, people: Mapping[str, Person]) -> None:
        """The address joins a Moodle student's assignments, and the institution's id is what students type."""
        with self.book.transaction():
            for student, person in people.items():
                email = person.login if "@" in person.login else ""
                facts = person.name, email, person.number or ("" if email else person.login)
                name, email, lms_id = (fact if printable(fact) == fact else "" for fact in facts)
                self.book.describe(student, name, email, lms_id, official=True)
