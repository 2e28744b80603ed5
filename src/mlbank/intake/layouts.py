"""Whose is each file of a download? Each LMS says so in the names that it gives them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from mlbank import Problem
from mlbank.course.deadlines import Receipt
from mlbank.intake.members import Member

CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = "Canvas", "Moodle", "Blackboard", "Brightspace"
# The name is as short as can be: Canvas too takes the first two numbers for the user and the attachment.
CANVAS_FILE = (
    r"(?:(?P<name>[^/]*?)_)??(?P<late>LATE_)?(?P<id>anon_[0-9A-Za-z]{5}|(?<=_)[1-9][0-9]*)_"
    r"(?:(?P<order>[1-9][0-9]{0,17})_(?P<file>[^/]+)|(?:text|link)\.html)"
)
MOODLE_FILE = r"(?P<name>[^/]*?)_(?P<id>[0-9]+)_assignsubmission_(?:file_?/?(?P<file>.*)|.+)"
BLACKBOARD_FILE = (  # the word before the time is "attempt" in the course's language
    r"(?P<id>[^/]+?_[^/]+?)_[^_/]+_(?P<order>[0-9]{4}(?:-[0-9][0-9]){5})(?:\.txt|_(?P<file>.+))"
)
BRIGHTSPACE_FILE = (  # a file, or a folder of files
    r"(?P<id>[0-9]+)-(?P<box>[0-9]+) - (?P<name>[^/]+?) ?- "
    r"(?P<order>[^/-]*\b20[0-9][0-9]\b[^/-]*?)(?: - |/)(?P<file>.*)"
)
BRIGHTSPACE_TIMES = [
    f"{day} {time}" for day in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y") for time in ("%I%M %p", "%H%M")
]
PATTERNS = {
    lms: re.compile(f"(?P<folder>(?:[^/]*/)*?){pattern}")
    for lms, pattern in [
        (MOODLE, MOODLE_FILE),
        (BRIGHTSPACE, BRIGHTSPACE_FILE),
        (BLACKBOARD, BLACKBOARD_FILE),
        (CANVAS, CANVAS_FILE),
    ]
}
WORK = re.compile(r"\.ipynb[^/]*$|\.(zip|pdf|html?)$", re.IGNORECASE)  # what a student may take for a hand-in
REPEAT = re.compile(r"-[0-9]+(?=(\.\w+)?$)")  # Canvas adds it to a name that the student has used before
NAMELESS = "its name does not say whose it is"
DOWNLOADING = timedelta(minutes=10)  # Times no further apart than this are those of the download itself.
WRAPPERS = {"submitted", "submissions", "download", "downloads", "notebooks"}
Notebooks = Collection[tuple[str, str]]  # the course's, as (assignment, notebook)
Recogniser = Callable[[Member], set[str]]  # the assignments that a file is a notebook of
Named = list[tuple[re.Match[str], Member]]


@dataclass
class Upload:
    """One attempt of one student, not yet read."""

    student: str
    label: str  # where it is in the download
    receipt: Receipt = field(default_factory=Receipt)
    files: list[tuple[str, Member]] = field(default_factory=list)
    batch: str = ""  # uploads that share it were handed in for the same thing
    time: str = ""  # by the course's clock
    assignment: str = ""  # as its folder says
    hint: str = ""  # as its file's name says


class Stray(NamedTuple):
    """A file of a download that is not taken in."""

    label: str
    cause: str
    student: str = ""


def fold(text: str) -> str:
    """Without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def sort_out(
    members: list[Member], notebooks: Notebooks, student: str | None, recognise: Recogniser
) -> tuple[list[Upload], list[Stray]]:
    """The attempts in a download, and why any file belongs to none."""
    outside = {m.path: Stray(m.path, m.problem) for m in members if m.problem and m.path.split("/")[0] in ("", "..")}
    members = [member for member in members if member.path not in outside]
    named: dict[str, Named] = defaultdict(list)
    others = []
    for member in members:
        for lms, pattern in PATTERNS.items():
            if match := pattern.fullmatch(member.path):
                named[lms].append((match, member))
                break
        else:
            others.append(member)
    if not (named[MOODLE] or named[BLACKBOARD] or named[BRIGHTSPACE] or _is_canvas(named[CANVAS], others)):
        uploads, strays = _plain(members, notebooks, student, recognise)
        return uploads, [*outside.values(), *strays]
    uploads = [*_moodle(named[MOODLE]), *_brightspace(named[BRIGHTSPACE])]
    uploads += [*_blackboard(named[BLACKBOARD], notebooks), *_canvas(named[CANVAS], notebooks)]
    index = ("/", "index.html") if named[BRIGHTSPACE] else "/"
    strays = [Stray(m.path, NAMELESS) for m in others if not m.path.endswith(index)]
    with_files = {upload.student for upload in uploads}
    texts = {match["id"]: m.path for match, m in named[MOODLE] + named[CANVAS] if match["id"] not in with_files}
    strays += [Stray(path, f"{id_} handed in text or a link, and no file", id_) for id_, path in texts.items()]
    return uploads, [*outside.values(), *strays]


def _is_canvas(named: Named, others: list[Member]) -> bool:
    """Any name with two numbers in it looks like Canvas's. So most must, and they must keep to Canvas's rules.

    A user's number is one person's, and no user has two files of one name.
    """
    people = {(match["id"], match["name"]) for match, _ in named}
    files = [(match["folder"], match["id"], match["file"]) for match, _ in named if match["file"]]
    ours, theirs = (sum(bool(WORK.search(m.path)) for m in some) for some in ([m for _, m in named], others))
    return bool(named) and ours >= theirs and len(people) == len(dict(people)) and len(files) == len(set(files))


def _grouped(named: Named, *keys: str) -> Iterator[Named]:
    groups = defaultdict(list)
    for match, member in named:
        groups[match.group("folder", *keys)].append((match, member))
    yield from groups.values()


def _upload(lms: str, student: str, group: Named, receipt: Receipt) -> Upload:
    match, member = group[-1]
    receipt.lms = lms
    files = [(match["file"] or "", member) for match, member in group if match["file"] or member.problem]
    return Upload(student, member.path, receipt, files, batch=f"{lms}/{match['folder']}")


def _moodle(named: Named) -> Iterator[Upload]:
    """A recent Moodle gives each file the time of its upload. An older one gives them all the time of the download."""
    times = [member.time for match, member in named if member.time and match["file"]]
    of_uploads = len({match["id"] for match, _ in named}) == 1 or (times and max(times) - min(times) > DOWNLOADING)
    for group in _grouped([pair for pair in named if pair[0]["file"] is not None], "id"):
        upload = _upload(MOODLE, group[0][0]["id"], group, Receipt(name=group[0][0]["name"]))
        latest = max((member.time for _name, member in upload.files if member.time), default=None)
        upload.time = f"{latest:%Y-%m-%d %H:%M:%S}" if latest and of_uploads else ""
        yield upload


def _brightspace(named: Named) -> Iterator[Upload]:
    for group in _grouped(named, "id", "box", "order"):
        match = group[0][0]
        upload = _upload(BRIGHTSPACE, match["id"], group, Receipt(name=match["name"]))
        upload.batch, upload.time = f"{BRIGHTSPACE}/{match['box']}", match["order"]
        # The colon cannot be in a file's name, which leaves 926 PM for 9:26 PM.
        text = re.sub(r"\b(\d)(\d\d)\b", r"0\1\2", re.sub(r"[,.:_]", "", " ".join(match["order"].split())))
        for form in BRIGHTSPACE_TIMES:
            with suppress(ValueError):
                time = datetime.strptime(text, form)
                upload.time, upload.receipt.attempt = f"{time:%Y-%m-%d %H:%M}", int(f"{time:%Y%m%d%H%M}")
        yield upload


def _canvas(named: Named, notebooks: Notebooks) -> Iterator[Upload]:
    released = {f"{notebook}.ipynb" for _, notebook in notebooks}
    for group in _grouped([pair for pair in named if pair[0]["file"]], "id"):
        group.sort(key=lambda pair: int(pair[0]["order"]))
        names = [match["file"] if match["file"] in released else REPEAT.sub("", match["file"]) for match, _ in group]
        theirs = [name for name in names if name.endswith(".ipynb")]
        # A student's files are one attempt, unless a notebook comes twice: fig-1.png and fig-2.png are no repeat.
        repeated = len(set(theirs)) < len(theirs)
        attempts: list[dict[str, tuple[re.Match[str], Member]]] = [{}]
        for name, pair in zip(names, group, strict=True):
            if repeated and name in attempts[-1]:
                attempts.append({})
            attempts[-1][name if repeated else pair[1].path] = pair
        for attempt in (list(pairs.values()) for pairs in attempts):
            last = attempt[-1][0]
            receipt = Receipt(last["name"] or "", bool(last["late"]), int(last["order"]))
            yield _upload(CANVAS, last["id"], attempt, receipt)


def _blackboard(named: Named, notebooks: Notebooks) -> Iterator[Upload]:
    """The title and the username may both hold underscores. The receipts say where one ends."""
    people = {}
    for match, member in named:
        with suppress(Problem):
            text = "" if match["file"] or member.size > 2**20 else member.read()[:500].decode(errors="replace")
            if (found := re.match(r"[^:\n]*: *(.*?) *\(([^()\n]+)\)\s", text)) and match["id"].endswith(f"_{found[2]}"):
                people[match["id"]] = found[1], found[2]
    titles = {fold(both.removesuffix(user)) for both, (_, user) in people.items()} | {fold(a) for a, _ in notebooks}
    shared = len(os.path.commonprefix([match["id"] for match, _ in named]))  # noqa: RUF071 (they are not paths)
    for group in _grouped(named, "id", "order"):
        both, time = group[0][0].group("id", "order")
        cuts = [cut.end() for cut in re.finditer("_(?=.)", both)]
        # What all names share is the title, unless that would leave of team_1 only the 1.
        plausible = [c for c in cuts if c <= shared and not re.fullmatch(r"[0-9]{1,2}", both[c:])]
        cut = max([c for c in cuts if fold(both[:c]) in titles] or plausible or cuts)
        name, user = people.get(both, ("", both[cut:]))
        upload = _upload(BLACKBOARD, user, group, Receipt(name, attempt=int(time.replace("-", ""))))
        upload.batch += both.removesuffix(user)
        upload.time = f"{time[:10]} {time[11:].replace('-', ':')}"
        yield upload


def _from_stem(name: str, notebooks: Notebooks, answers: Collection[str] = ()) -> tuple[str, str]:
    """A loose file's student, and the assignment that its name mentions. One that it `answers` is the only one."""
    stem = re.sub(r"^Copy of | *\(\d+\)$", "", WORK.sub("", name))
    # A student may be called Mercer, so of several mentions the last counts.
    mentioned = [key for key in notebooks if fold(key[1]) in fold(stem) and (not answers or key[0] in answers)]
    for assignment, notebook in sorted(
        mentioned, key=lambda key: (not fold(stem).endswith(fold(key[1])), -len(key[1]))
    ):
        words = ("[-_ ]?".join(map(re.escape, re.split("[-_ ]", word))) for word in (notebook, assignment))
        rest = re.sub(rf"[-_ .]*(?<![^\W_])(?:{'|'.join(words)})(?![^\W_])", "", stem, flags=re.IGNORECASE)
        if rest != stem:
            return rest.strip("-_ ."), assignment
    return stem.strip(), ""


def _wrapper(paths: list[str], notebooks: Notebooks, assignments: Collection[str]) -> str:
    """The folders round everything, down to but not including a lone student's own."""
    wrapper = ""
    while True:
        inside = [path.removeprefix(wrapper) for path in paths if path.startswith(wrapper)]
        tops = {path.partition("/")[0] for path in inside if "/" in path or WORK.search(path)}
        top = tops.pop() if len(tops) == 1 else ""
        below = [path.removeprefix(f"{top}/") for path in inside if path.startswith(f"{top}/") and WORK.search(path)]
        folders = {path.partition("/")[0] for path in below if "/" in path}.difference(assignments)
        loose = {_from_stem(path, notebooks)[0] for path in below if "/" not in path and not path.endswith(".pdf")}
        holds_students = len(folders | loose - {""}) > 1 or (folders and not loose)
        if not top or top in assignments or not (top.lower() in WRAPPERS or holds_students):
            return wrapper
        wrapper += f"{top}/"


def _plain(
    members: list[Member], notebooks: Notebooks, student: str | None, recognise: Recogniser
) -> tuple[list[Upload], list[Stray]]:
    assignments = {assignment for assignment, _ in notebooks}
    parents = {m.path[: cut.end()] for m in members for cut in re.finditer("/(?=.)", m.path)}
    members = [member for member in members if member.path not in parents and member.path != "./"]
    wrapper = _wrapper([member.path for member in members], notebooks, assignments)
    uploads: dict[tuple[str, str, str], Upload] = {}
    strays = []
    for member in members:
        parts = member.path.removeprefix(wrapper).split("/")
        assignment = parts.pop(0) if parts[1:] and parts[0] in assignments else ""
        if parts[1:]:
            id_, hint = parts.pop(0), ""
            assignment = assignment or (parts.pop(0) if parts[1:] and parts[0] in assignments else "")
        else:
            id_, hint = _from_stem(parts[0], notebooks) if WORK.search(parts[0]) else ("", "")
            if hint and (answers := recognise(member)) and hint not in answers:
                # That word is part of the student's name, unless all of the download's files have it.
                shared = len(members) > 1 and all(fold(hint) in fold(m.path) for m in members if WORK.search(m.path))
                id_, hint = (id_, hint) if shared else _from_stem(parts[0], notebooks, answers)
            id_ = student if student and len(members) == 1 else id_
        if not id_:
            advice = "; name it <student>.ipynb, or put it in a folder named after the student"
            strays.append(Stray(member.path, NAMELESS + advice * bool(WORK.search(parts[0]))))
            continue
        upload = uploads.setdefault((id_, assignment, hint), Upload(id_, member.path, assignment=assignment, hint=hint))
        upload.files.append(("/".join(parts), member))
    return list(uploads.values()), strays
