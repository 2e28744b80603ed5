"""The files of a download, be it a zip, a folder or one file. They are listed first, and read only when asked."""

import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlbank import Problem, WrongCall
from mlbank.course.settings import MB, Settings
from mlbank.intake.files import MAX_FOLDER_DEPTH, ZIP_ERRORS, is_junk, member_name, printable, read_member

UTF8_FLAG = 0x800


class Member(NamedTuple):
    path: str  # a folder's ends in a slash
    size: int = 0
    load: Callable[[], bytes] = bytes
    problem: str = ""  # why it must not be read
    time: datetime | None = None  # as a zip gives it, with no zone

    def read(self) -> bytes:
        if self.problem:
            raise Problem(self.problem)
        try:
            return self.load()
        except ZIP_ERRORS as error:
            raise Problem(f"{self.path} cannot be read ({error})") from error


@contextmanager
def listed(path: Path, settings: Settings) -> Iterator[list[Member]]:
    if not (path.is_dir() or path.is_file()):
        raise WrongCall(f"There is no file or folder {path}. Give --from the zip from the LMS, or a folder.")
    with ExitStack() as stack:
        if path.is_dir():
            members = list(_in_folder(path, ""))
        elif ".ipynb" in path.name.lower():
            members = [Member(_tidy(path.name), path.stat().st_size, path.read_bytes)]
        else:
            try:
                archive = stack.enter_context(zipfile.ZipFile(path))
            except ZIP_ERRORS as error:
                raise Problem(f"{path} cannot be opened as a zip ({error}). Download it again, or unpack it.") from None
            members = [_in_zip(archive, info) for info in archive.infolist()]
        members = [member for member in members if not is_junk(member.path)]
        # A file past its own limit is never read, so it does not count against the others.
        if sum(m.size for m in members if m.size <= settings.file_mb * MB) > settings.download_mb * MB:
            raise Problem(
                f"{path} holds more than {settings.download_mb:g} MB, the limit. "
                "Raise c.MLBank.download_mb, or take it in in parts."
            )
        yield sorted(members, key=lambda member: member.path)


def _tidy(name: str) -> str:
    """macOS writes é and 한 as several characters each, and an id must not depend on that."""
    return unicodedata.normalize("NFC", printable(name))


def _in_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member:
    if not info.flag_bits & UTF8_FLAG:  # Canvas and macOS write UTF-8 without saying so
        info.filename = info.orig_filename.encode("cp437").decode(errors="surrogateescape")
    name = _tidy(info.filename.replace("\\", "/"))
    try:
        path = _tidy(member_name(info)) + "/" * name.endswith("/")
    except Problem as problem:
        return Member(name[:1000], problem=str(problem))
    time = None
    with suppress(ValueError):  # A zip that gives no time gives 1980, or one that no calendar has.
        time = datetime(*info.date_time) if info.date_time[0] > 1980 else None
    return Member(path, info.file_size, partial(read_member, archive, info), time=time)


def _in_folder(folder: Path, prefix: str) -> Iterator[Member]:
    try:
        entries = [entry for entry in os.scandir(folder) if not is_junk(entry.name)]
    except OSError as error:
        yield Member(prefix, problem=f"{prefix or folder} cannot be read ({error.strerror})")
        return
    for entry in entries:
        name = prefix + _tidy(entry.name)
        if entry.is_file(follow_symlinks=False):
            yield Member(name, entry.stat().st_size, Path(entry).read_bytes)
        elif not entry.is_dir(follow_symlinks=False):
            yield Member(name, problem=f"{name} is a link, or not an ordinary file")
        elif name.count("/") >= MAX_FOLDER_DEPTH:
            yield Member(name, problem=f"{name} is nested more than {MAX_FOLDER_DEPTH} folders deep")
        else:
            yield Member(f"{name}/")
            yield from _in_folder(Path(entry), f"{name}/")
