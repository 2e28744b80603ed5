"""The installed bank's lessons as files of a course, and which files of a course are still as a bank had them."""

import hashlib
import json
from pathlib import Path

import msgspec

from mlbank import Problem
from mlbank.authoring import translate
from mlbank.course import notebook
from mlbank.course.assignment import files_beside
from mlbank.course.folders import BANK, Course, write
from mlbank.course.language import read_catalog
from mlbank.course.modules import private_files, private_folder, read_modules

RECORD = "bank.json"
UNRECORDED = Path(__file__).with_name("unrecorded_editions.txt")  # of the banks that wrote no record


def lesson_files(course: Course, name: str) -> dict[Path, bytes]:
    """One of the bank's lessons, in the course's language and at the course's paths."""
    bank, language = Course(BANK), course.settings.language
    source = (bank.folder("source", name) / f"{name}.ipynb").read_bytes()
    files = {course.reference(module): text.encode() for module, text in read_modules(bank, name).items()}
    files |= {private_folder(course, name) / path: data for path, data in private_files(bank, name).items()}
    files |= {course.folder("source", name) / path: data for path, data in files_beside(bank, name).items()}
    if language != "en":
        source = translate.translated(source, read_catalog(bank.translation(name, language)))
        files[course.translation(name, language)] = bank.translation(name, language).read_bytes()
    return files | {course.folder("source", name) / f"{name}.ipynb": source}


def digest(path: Path, data: bytes) -> str:
    """Running and saving a notebook is no edit, and nor is git's changing of line ends."""
    essence = data.replace(b"\r\n", b"\n")
    if path.suffix == ".ipynb":
        try:
            cells = notebook.parse(data)[0]
            essence = json.dumps([(c.kind, c.source, c.role, c.grade_id, c.points) for c in cells]).encode()
        except (Problem, ValueError, TypeError):
            essence = data
    return hashlib.sha256(essence).hexdigest()[:16]


class Record:
    """By lesson, the digests of the files that a bank has put into the course. A lesson that is here and not in the
    course has been dropped. A course that has none is taken to be from before the record was kept."""

    def __init__(self, course: Course, fresh: bool = False) -> None:
        self.path = course.root / RECORD
        earlier = {name: digests for name, *digests in map(str.split, UNRECORDED.read_text().splitlines())}
        self.lessons: dict[str, list[str]] = {} if fresh else earlier
        if self.path.exists():
            try:
                self.lessons = msgspec.json.decode(self.path.read_bytes(), type=dict[str, list[str]])
            except msgspec.DecodeError as error:
                raise Problem(f"{RECORD} is not mlbank's record of the lessons: {error}. Restore it.") from error
        self.known = {each for digests in (*earlier.values(), *self.lessons.values()) for each in digests}

    def note(self, name: str, files: dict[Path, bytes]) -> None:
        self.lessons[name] = sorted(digest(path, data) for path, data in files.items())
        self.known.update(self.lessons[name])
        self.save()

    def save(self) -> None:
        lines = (f" {json.dumps(name)}: {json.dumps(digests)}" for name, digests in sorted(self.lessons.items()))
        write(self.path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
