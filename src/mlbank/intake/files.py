"""Reads a hand-in as it came, within limits. Originals are only read."""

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

from mlbank import Problem
from mlbank.course.deadlines import Receipt
from mlbank.course.folders import Course
from mlbank.course.settings import MB, Settings

JUNK = {".ipynb_checkpoints", "__MACOSX", "__pycache__", ".git", ".venv", ".DS_Store", "Thumbs.db", "desktop.ini"}
TIMESTAMP, RECEIPT, REFUSED = "timestamp.txt", ".receipt.json", "refused.txt"
EXCHANGE_SECRET = "submission_secret.txt"
BOOKKEEPING = (TIMESTAMP, RECEIPT, EXCHANGE_SECRET)  # not the student's work
MAX_ZIP_DEPTH, MAX_FOLDER_DEPTH = 3, 20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError, EOFError, ValueError, OSError)


@dataclass
class HandIn:
    student: str
    files: dict[str, bytes] = field(default_factory=dict)
    bookkeeping: dict[str, bytes] = field(default_factory=dict)
    problem: str = ""  # why it was refused
    links: dict[str, str] = field(default_factory=dict)  # to shared data that student code may read

    @property
    def receipt(self) -> Receipt:
        return Receipt.of(self.bookkeeping.get(RECEIPT, b"{}"))

    @property
    def time(self) -> str:
        """As it was written."""
        return self.bookkeeping.get(TIMESTAMP, b"").decode(errors="replace").strip()

    @property
    def digest(self) -> str:
        total = hashlib.sha256(self.problem.encode())
        for name, data in sorted(self.files.items()):
            total.update(f"{name}\0{len(data)}\0".encode())
            total.update(data)
        total.update("".join(f"{name}\0{target}\0" for name, target in sorted(self.links.items())).encode())
        return total.hexdigest()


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


def read_handin(student: str, path: Path, settings: Settings) -> HandIn:
    """The hand-in in a folder, or a single file."""
    links: dict[str, str] = {}
    try:
        allowance = Allowance(settings)
        if path.is_dir():
            files = dict(_walk(path.resolve(), path.resolve(), allowance, links))
        else:
            allowance.spend(path.name, path.stat().st_size)
            files = {printable(path.name): path.read_bytes()}
    except Problem as problem:
        return HandIn(student, problem=str(problem))
    except OSError as error:
        return HandIn(student, problem=f"{printable(Path(error.filename).name)} cannot be read: {error.strerror}")
    handin = HandIn(student, files, {name: files.pop(name) for name in BOOKKEEPING if name in files}, links=links)
    # The refusal stands until somebody puts the work beside the note that explains it.
    handin.problem = handin.receipt.refused if len(files) == 1 and REFUSED in files else ""
    return handin


def read_submitted(course: Course, assignment: str, student: str) -> HandIn:
    folder = course.folder("submitted", assignment, student)
    if folder.is_symlink() or (folder.parent.is_symlink() and folder.parent.name == student):
        return HandIn(student, problem=f"{course.show(folder)} is a link that leaves its folder")
    return read_handin(student, folder, course.settings)


def sighting(folder: Path, most: int) -> str:
    """A digest of the names, sizes and times in a folder. While it stays the same, the files need not be read again."""
    facts: list[tuple[str, int, int, int]] = []
    folders = [str(folder)]
    try:
        while folders and len(facts) <= most:
            for entry in os.scandir(folders.pop()):
                status = entry.stat(follow_symlinks=False)
                facts.append((entry.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                folders += [entry.path] if entry.is_dir(follow_symlinks=False) and not is_junk(entry.name) else []
    except OSError:
        return ""
    return hashlib.sha256(repr(sorted(facts)).encode()).hexdigest()[:32]


def _walk(folder: Path, top: Path, allowance: Allowance, links: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = printable(entry.path[len(str(top)) + 1 :])
        if is_junk(entry.name):
            continue
        if entry.is_symlink() and not (target := Path(os.path.realpath(entry))).is_relative_to(top):
            # Such a link is never followed here. It is made again inside the confinement, which decides what it shows.
            if not any(target.is_relative_to(os.path.realpath(shared)) for shared in allowance.settings.readable):
                raise Problem(f"{name} is a link that leaves the hand-in's folder")
            allowance.spend(name, 0)
            links[name] = printable(str(target))
            continue
        if name.count("/") > MAX_FOLDER_DEPTH:
            raise Problem(f"{name} is nested more than {MAX_FOLDER_DEPTH} folders deep")
        allowance.spend(name, entry.stat().st_size if entry.is_file() else 0)
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(Path(entry), top, allowance, links)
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
