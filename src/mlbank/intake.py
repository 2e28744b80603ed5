"""Reads a hand-in as it came, within limits, and finds its notebooks by their content. Originals are only read."""

import hashlib
import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec

from mlbank import Problem, notebook
from mlbank.assignment import Assignment, Lesson, signature
from mlbank.course import MB, Settings
from mlbank.deadlines import Receipt
from mlbank.language import _
from mlbank.notebook import Cell

JUNK = {".ipynb_checkpoints", "__MACOSX", "__pycache__", ".git", ".venv", ".DS_Store", "Thumbs.db", "desktop.ini"}
TIMESTAMP, RECEIPT, REFUSED = "timestamp.txt", ".receipt.json", "refused.txt"
BOOKKEEPING = (TIMESTAMP, RECEIPT, "submission_secret.txt")  # not the student's work
MAX_ZIP_DEPTH, MAX_FOLDER_DEPTH = 3, 20
MAX_CELLS, MAX_CODE = 5000, MB
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError, EOFError, ValueError, OSError)


@dataclass
class HandIn:
    student: str
    files: dict[str, bytes] = field(default_factory=dict)
    bookkeeping: dict[str, bytes] = field(default_factory=dict)
    problem: str = ""  # why it was refused

    @property
    def receipt(self) -> Receipt:
        return Receipt.of(self.bookkeeping.get(RECEIPT, b"{}"))

    @property
    def digest(self) -> str:
        total = hashlib.sha256(self.problem.encode())
        for name, data in sorted(self.files.items()):
            total.update(f"{name}\0{len(data)}\0".encode())
            total.update(data)
        return total.hexdigest()


@dataclass
class Found:
    """The notebook that answers one lesson."""

    cells: list[Cell]
    path: str
    files: dict[str, bytes]  # what lies beside it
    notes: list[str]


class Allowance:
    """What one hand-in may still take."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.bytes, self.files = settings.handin_mb * MB, settings.handin_files

    def spend(self, name: str, size: int) -> None:
        self.bytes -= size
        self.files -= 1
        for over, what, setting in [
            (size > self.settings.file_mb * MB, "is larger than {} MB", "file_mb"),
            (self.bytes < 0, "takes the hand-in past {} MB", "handin_mb"),
            (self.files < 0, "takes the hand-in past {} files", "handin_files"),
        ]:
            if over:
                limit = f"{getattr(self.settings, setting):g}"
                raise Problem(f"{name} {what.format(limit)}, the limit (c.MLBank.{setting})")


def is_junk(name: str) -> bool:
    return any(part in JUNK or part.startswith("._") for part in name.split("/"))


def printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", name.encode(errors="replace").decode())


def read(student: str, path: Path, settings: Settings) -> HandIn:
    """The hand-in in a folder, or a single file."""
    try:
        allowance = Allowance(settings)
        if path.is_dir():
            files = dict(_walk(path.resolve(), path.resolve(), allowance))
        else:
            allowance.spend(path.name, path.stat().st_size)
            files = {printable(path.name): path.read_bytes()}
    except Problem as problem:
        return HandIn(student, problem=str(problem))
    except OSError as error:
        return HandIn(student, problem=f"{printable(Path(error.filename).name)} cannot be read: {error.strerror}")
    handin = HandIn(student, files, {name: files.pop(name) for name in BOOKKEEPING if name in files})
    # The refusal stands until somebody puts the work beside the note that explains it.
    handin.problem = handin.receipt.refused if len(files) == 1 and REFUSED in files else ""
    return handin


def _walk(folder: Path, top: Path, allowance: Allowance) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = printable(entry.path[len(str(top)) + 1 :])
        if is_junk(entry.name):
            continue
        if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(top):
            raise Problem(f"{name} is a link that leaves the hand-in's folder")
        if name.count("/") > MAX_FOLDER_DEPTH:
            raise Problem(f"{name} is nested more than {MAX_FOLDER_DEPTH} folders deep")
        allowance.spend(name, entry.stat().st_size if entry.is_file() else 0)
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(Path(entry), top, allowance)
        elif entry.is_file():
            yield name, Path(entry).read_bytes()
        elif not entry.is_symlink():
            raise Problem(f"{name} is not an ordinary file")


def member_name(member: zipfile.ZipInfo) -> str:
    """A zip member's path, which must stay inside the zip."""
    name = printable(member.filename.replace("\\", "/"))
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
        raise Problem(f"{name} is a path or link that leaves its folder")
    if (
        len(path.parts) > MAX_FOLDER_DEPTH
        or len(name.encode()) > 1000
        or max(map(len, name.encode().split(b"/"))) > 255
    ):
        raise Problem(f"{name[:200]} is nested too deeply, or its name is too long")
    return str(path)


def unpack(files: Mapping[str, bytes], allowance: Allowance, depth: int = 0) -> dict[str, bytes]:
    """`files`, and the contents of every zip among them that may hold a notebook."""
    opened = dict(files)
    for name, data in files.items():
        if not data.startswith(b"PK\x03\x04"):
            continue
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = [m for m in archive.infolist() if not m.is_dir() and not is_junk(m.filename)]
                if not any(re.search(r"\.ipynb|\.zip$", m.filename, re.IGNORECASE) for m in members):
                    continue  # data, for the notebook to open
                if depth == MAX_ZIP_DEPTH:
                    raise Problem(f"{name} has zips nested more than {MAX_ZIP_DEPTH} deep")
                paths = [f"{name}/{member_name(member)}" for member in members]
                for path, member in zip(paths, members, strict=True):
                    allowance.spend(path, member.file_size)
                inner = {path: read_member(archive, member) for path, member in zip(paths, members, strict=True)}
        except ZIP_ERRORS as error:
            raise Problem(f"{name} is a zip that cannot be opened ({error})") from error
        del opened[name]
        opened |= unpack(inner, allowance, depth + 1)
    return opened


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the member's stated size is ever expanded."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others expand without bound
        raise Problem(f"{printable(member.filename)} is packed by an unusual method; zip it again")
    with archive.open(member) as file:
        return file.read(member.file_size)


def notebooks_in(files: Mapping[str, bytes]) -> dict[str, list[Cell] | Problem]:
    """Every file that is a notebook or claims to be one, whatever its name."""
    found: dict[str, list[Cell] | Problem] = {}
    for name, data in files.items():
        claims = ".ipynb" in PurePosixPath(name).name.lower()
        if claims or (b"{" in data[:8] and b'"cell_type"' in data):
            try:
                found[name] = cells = notebook.parse(data)[0]
                if len(cells) > MAX_CELLS or sum(len(c.source) for c in cells if c.kind == "code") > MAX_CODE:
                    raise Problem(f"it has more than {MAX_CELLS} cells or {MAX_CODE // MB} MB of code")
            except Problem as problem:
                found[name] = Problem(f"{name}: {problem}")
    return found


def recognise(
    cells: list[Cell], signatures: Mapping[tuple[str, str], frozenset[str]], expected: str = ""
) -> list[tuple[str, str]]:
    """The (assignment, notebook) pairs that `cells` most resemble: several for a tie, none for a stranger."""
    marks = signature(cells)
    shared = {key: marks & theirs for key, theirs in signatures.items()}
    # Lessons share names such as `theta`, so names alone never overrule the folder that a hand-in is in.
    if any(common for key, common in shared.items() if key[0] == expected):
        telling = {key: sum(not mark.startswith("name ") for mark in common) for key, common in shared.items()}
        own = max(count for key, count in telling.items() if key[0] == expected)
        if max(telling.values()) < own + 3:
            shared = {key: common for key, common in shared.items() if key[0] == expected}
    best = max(map(len, shared.values()), default=0)
    return [key for key, common in shared.items() if best and len(common) == best]


def find(handin: HandIn, assignment: Assignment) -> dict[str, Found | Problem | None]:
    """For each lesson, its notebook, or why a person must look, or None if only the others were handed in."""
    try:
        if handin.problem:
            raise Problem(handin.problem)
        files = unpack(handin.files, Allowance(assignment.settings))
    except Problem as problem:
        return {lesson.name: problem for lesson in assignment.lessons}
    notebooks = notebooks_in(files)
    candidates: dict[str, dict[str, list[Cell]]] = {lesson.name: {} for lesson in assignment.lessons}
    strays = {path: cells for path, cells in notebooks.items() if isinstance(cells, Problem)}
    for path, cells in notebooks.items():
        if isinstance(cells, list):
            keys = recognise(cells, assignment.signatures, assignment.name)
            ours = [name for owner, name in keys if owner == assignment.name]
            named = [each.name for each in assignment.lessons if _named(path, each) and not each.banked]
            if len(ours) != 1 and named and (named[0] in ours or not keys) and cells:
                ours = named
            if len(ours) == 1:
                candidates[ours[0]][path] = cells
            else:
                what = f"the notebook of {' or '.join(key[1] for key in keys)}" if keys else "another notebook"
                strays[path] = Problem(f"{path} is {what}, not {assignment.name}")
    beside = {path: data for path, data in files.items() if path not in notebooks}
    found: dict[str, Found | Problem | None] = {}
    for lesson in assignment.lessons:
        damaged = [problem for path, problem in strays.items() if _named(path, lesson)]
        if candidates[lesson.name] and not damaged:
            found[lesson.name] = _choose(lesson, candidates[lesson.name], beside)
        elif strays or not any(candidates.values()):
            found[lesson.name] = next(iter([*damaged, *strays.values()]), None) or no_notebook(files)
        else:
            found[lesson.name] = None
    return found


def content(found: Mapping[str, Found | Problem | None]) -> str:
    """A digest of the work itself, which outputs, file names and metadata do not change."""
    work = [([c.source for c in f.cells], sorted(f.files.items())) for f in found.values() if isinstance(f, Found)]
    return hashlib.sha256(msgspec.msgpack.encode(work)).hexdigest() if work else ""


def _named(path: str, lesson: Lesson) -> bool:
    return PurePosixPath(path).name.lower() == f"{lesson.name}.ipynb".lower()


def no_notebook(files: Mapping[str, bytes]) -> Problem:
    if not files:
        return Problem("the folder is empty")
    causes = (f"{name}: {notebook.why_unreadable(data)}" for name, data in list(files.items())[:3])
    return Problem("; ".join(causes))


def _choose(lesson: Lesson, candidates: dict[str, list[Cell]], files: dict[str, bytes]) -> Found | Problem:
    """Copies count once, and an untouched release does not compete with work."""
    released = {cell.source.strip() for cell in lesson.cells} | {""}
    versions: dict[tuple[str, ...], str] = {}
    for path in sorted(candidates, key=lambda path: (not _named(path, lesson), len(path))):
        versions.setdefault(tuple(t for c in candidates[path] if (t := c.source.strip()) not in released), path)
    paths = [path for work, path in versions.items() if work] or [versions[()]]
    if len(paths) > 1:
        return Problem(f"{' and '.join(paths[:5])} are different notebooks, and nothing says which is the later")
    folder = paths[0][: paths[0].rfind("/") + 1]
    beside = {path.removeprefix(folder): data for path, data in files.items() if path.startswith(folder)}
    # A zip can hold both a file and a folder of one name. A disk cannot.
    beside = {
        path: data for path, data in beside.items() if beside.keys().isdisjoint(map(str, PurePosixPath(path).parents))
    }
    renamed = paths[0] != f"{lesson.name}.ipynb"
    notes = [_("The notebook was found as `{path}`.", path=paths[0].replace("`", "'"))] if renamed else []
    return Found(candidates[paths[0]], paths[0], beside, notes)
