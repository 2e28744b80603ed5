"""Downloads and sheets, built to each LMS's format, and the commands that take them."""

import csv
import io
import json
import zipfile

from support import NOT_CLIPPED, solved

PDF = b"%PDF-1.7 simulated"
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),{title} (55),Current Score\n"
    ",,,,,,Manual Posting,\n"
    "    Points Possible,,,,,5.00,{most},(read only)\n"
    '"모의, 하나",101,0071,sim1@example.edu,A,4.50,{},90.00\n'
    '"Símulé, Two",102,0072,sim2@example.edu,"A",,{},\n'
)
MOODLE = (
    '\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
)
BLACKBOARD = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]


def right(student="s001", name="slack"):
    return json.dumps(solved(name, student)).encode()


def wrong(student="s001"):
    """11 of 14."""
    return json.dumps(solved("slack", student, slack=NOT_CLIPPED)).encode()


class Unflagged(zipfile.ZipInfo):
    """UTF-8 without the flag that says so."""

    def _encodeFilenameFlags(self):
        return self.filename.encode(errors="surrogateescape"), self.flag_bits & ~0x800


def zipped(files, info=zipfile.ZipInfo):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(info(name), content)
    return data.getvalue()


def take(course, files, *args, expect=0, info=zipfile.ZipInfo):
    path = course.root.parent / "download.zip"
    path.write_bytes(zipped(files, info))
    return course.mlbank("grade", *args, "--from", path, expect=expect).stderr


def fill(course, sheet, *args, expect=0):
    """The filled sheet, and what was said."""
    path, to = course.root.parent / "sheet.csv", course.root.parent / "filled.csv"
    path.write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    to.unlink(missing_ok=True)
    done = course.mlbank("export", *args, "--into", path, "--to", to, expect=expect)
    data = to.read_bytes() if to.exists() else None
    return data if data is None or isinstance(sheet, bytes) else data.decode(), done.stderr


def tree(course, *folders):
    paths = (path for folder in folders for path in (course.root / folder).rglob("*") if path.is_file())
    return {str(path.relative_to(course.root)): path.read_bytes() for path in paths}


def work(course):
    return {name: data for name, data in tree(course, "submitted", "attempts").items() if "/." not in name}


def exported(course, expect=0):
    rows = csv.DictReader(io.StringIO(course.mlbank("export", expect=expect).stdout))
    return {(row["student_id"], row["assignment"]): row for row in rows}


def pages(course, name):
    with zipfile.ZipFile(course.root / "feedback" / name) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def canvas(one="", two="", title="Slack", most="28.00"):
    return CANVAS.format(one, two, title=title, most=most)
