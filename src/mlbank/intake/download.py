"""`grade --from`: works out what each hand-in of a download answers, and puts it in submitted/."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import msgspec

from mlbank import Problem, WrongCall
from mlbank.console import some
from mlbank.course.assignment import Assignment, load, signatures
from mlbank.course.deadlines import parse_time
from mlbank.course.folders import Course
from mlbank.intake import attempts, layouts, members
from mlbank.intake.files import BOOKKEEPING, RECEIPT, REFUSED, TIMESTAMP, Allowance, HandIn, unpack
from mlbank.intake.layouts import Upload
from mlbank.intake.notebooks import Found, content_digest, find_notebooks, notebooks_in, recognise
from mlbank.intake.unplaced import ANY, Unplaced

ANONYMOUS = "anon_"
OUTCOMES = {
    "replaced": "replace an earlier attempt, which is now in attempts/",
    "reverted": "go back to an earlier attempt; if this download is an old one, take the newer one in again",
    "older": "are older than what is in submitted/, and went to attempts/",
}


def take_in(
    course: Course,
    path: Path,
    names: Sequence[str],
    students: Collection[str],
    progress: Callable[[str, int, int], None],
) -> str:
    """Returns a summary. What cannot be placed is noted in unplaced/. With `students`, only theirs is taken in.

    It reads the download twice, a hand-in at a time: what most are for decides where the doubtful ones go.
    """
    submitted = course.top("submitted").resolve()
    if submitted.is_relative_to(path.resolve()) or path.resolve().is_relative_to(submitted):
        raise WrongCall(f"{path} overlaps the course's own submitted/. To grade what is there, leave out --from.")
    with members.listed(path, course.settings) as listed, course.lock():
        router = Router(course, names)
        uploads, strays = layouts.sort_out(listed, router.signatures, next(iter(students), None), router.recognise)
        _drop_download_times(uploads, path, course.settings.timezone)
        chosen = [upload for upload in uploads if not students or upload.student in students]
        if not chosen and (students or not strays):
            raise Problem(f"{path} holds no hand-in{f' of {min(students)}' if students else ''}.")
        stopped = f"{path.name} was not taken in to its end. Run `mlbank grade --from` on it again."
        router.notes.leave(path.name, stopped, {upload.student for upload in chosen}, ANY)
        batches, answers = defaultdict(list), {}
        for upload in uploads:
            answers[id(upload)] = router.answered(upload)
            batches[upload.batch].append(answers[id(upload)])
            progress("reading", len(answers), len(uploads))
        usual = {batch: _usual(found) for batch, found in batches.items()}
        routed = router.route([(upload, answers[id(upload)]) for upload in chosen], usual)
        router.join_anonymous(routed)
        for done, (name, upload, own) in enumerate(routed, 1):
            router.place(upload, name, own)
            progress("taking in", done, len(routed))
        likely = min(router.outcomes) if len(router.outcomes) == 1 else ""
        for stray in () if students else strays:
            router.notes.leave(stray.label, f"{stray.label}: {stray.cause}", {stray.student} - {""}, likely)
        router.notes.remove(path.name, stopped)
    source = " and ".join(sorted({upload.receipt.lms or "plain files" for upload in uploads}))
    return "\n".join([f"Read {path}{f' ({source})' if source else ''}.", *router.summary()])


def _drop_download_times(uploads: list[Upload], path: Path, zone: str) -> None:
    """With one hand-in there are no other times to compare, so compare with the time of the zip itself."""
    if len(uploads) == 1 and uploads[0].receipt.lms == layouts.MOODLE and uploads[0].time:
        saved, time = datetime.fromtimestamp(path.stat().st_mtime, UTC), uploads[0].time
        readings = parse_time(time, zone), parse_time(time), datetime.fromisoformat(time).astimezone()
        uploads[0].time = "" if any(abs(each - saved) < layouts.DOWNLOADING for each in readings) else time


def _usual(answers: list[set[str]]) -> set[str]:
    """What a batch is for: the commonest assignment, and any other that most of the hand-ins hold."""
    votes, voters = Counter(name for own in answers for name in own), sum(map(bool, answers))
    return {name for name, count in votes.items() if count == max(votes.values()) or 2 * count > voters}


class Router:
    def __init__(self, course: Course, names: Sequence[str]) -> None:
        self.course, self.names = course, set(names)
        self.named = len(names) == 1 or list(names) != course.assignments()
        self.signatures = signatures(course)
        self.assignments: dict[str, Assignment] = {}
        self.outcomes: dict[str, dict[str, attempts.Placement]] = defaultdict(dict)
        self.notes = Unplaced(course)

    def read(self, upload: Upload) -> dict[str, bytes]:
        allowance = Allowance(self.course.settings)
        files: dict[str, bytes] = {}
        for name, member in upload.files:
            allowance.spend(name, member.size)
        for name, member in upload.files:
            if member.problem or not member.path.endswith("/"):
                # An LMS's word on the time stands. In a plain folder, timestamp.txt is the instructor's.
                ours = name in BOOKKEEPING if upload.receipt.lms else name == RECEIPT
                files[_free(f"student's {name}" if ours else name, files)] = member.read()
        return unpack(files, Allowance(self.course.settings))

    def owners(self, files: Mapping[str, bytes], expected: str) -> dict[str, set[str]]:
        """The assignments that each readable notebook could be of."""
        readable = ((path, cells) for path, cells in notebooks_in(files).items() if isinstance(cells, list))
        return {path: {key[0] for key in recognise(cells, self.signatures, expected)} for path, cells in readable}

    def recognise(self, member: members.Member) -> set[str]:
        with suppress(Problem):
            Allowance(self.course.settings).spend(member.path, member.size)
            return set().union(*self.owners({member.path: member.read()}, "").values())
        return set()

    def answered(self, upload: Upload) -> set[str]:
        with suppress(Problem):  # reported when it is placed
            expected = upload.hint or (min(self.names) if len(self.names) == 1 else "")
            return {min(names) for names in self.owners(self.read(upload), expected).values() if len(names) == 1}
        return set()

    def route(
        self, uploads: Iterable[tuple[Upload, set[str]]], usual: Mapping[str, set[str]]
    ) -> list[tuple[str, Upload, set[str]]]:
        """Each hand-in's assignment. A student's files with nothing to order them are one hand-in."""
        merged: dict[tuple[str, str, int], tuple[Upload, set[str]]] = {}
        for upload, own in uploads:
            try:
                for name in self.targets(upload, own, usual[upload.batch]):
                    key = name, upload.student, upload.receipt.attempt
                    whole, answers = merged.setdefault(key, (replace(upload, files=[]), set()))
                    whole.files += upload.files
                    answers |= own
            except Problem as problem:
                self.notes.leave(upload.label, f"{upload.label}: {problem}", {upload.student})
        # The latest goes first, so that a stopped run never leaves an earlier one to be graded.
        latest = {key[:2]: key for key in sorted(merged)}
        return [(key[0], *merged[key]) for key in sorted(merged, key=lambda key: (latest[key[:2]] != key, key))]

    def targets(self, upload: Upload, own: set[str], usual: set[str]) -> list[str]:
        id_ = upload.student
        if id_.startswith((".", "__")) or set(id_) & set("?*[]\\") or len(id_.encode()) > 128:
            raise Problem("its student id cannot be a folder's name, or is not in UTF-8. Rename it.")
        if upload.assignment:
            return [upload.assignment] if upload.assignment in self.names else []
        if upload.receipt.lms:  # what a student put in the wrong place must not replace their work in the right one
            wanted = usual
            certain = len(usual) == 1 or self.named
        else:
            wanted = own or {upload.hint} - {""} or (self.names if len(self.names) == 1 else usual)
            certain = bool(own) or len(wanted & self.names) == 1
        if not wanted and len(self.names) == 1:
            return list(self.names)
        if wanted and not wanted & self.names:
            raise Problem(f"for {' and '.join(sorted(wanted))}, which you did not name. Name that, or no assignment.")
        if not wanted or not certain:
            which = f"could be for {' or '.join(sorted(wanted))}" if wanted else "no released notebook was recognised"
            raise Problem(f"{which}. Name the assignment: `mlbank grade ASSIGNMENT --from …`.")
        return sorted(wanted & self.names & own or wanted & self.names)

    def join_anonymous(self, routed: list[tuple[str, Upload, set[str]]]) -> None:
        """Canvas gives a file one number in the anonymous download and the named one. The named id is the one kept."""
        for name in {name for name, upload, _own in routed if upload.receipt.lms == layouts.CANVAS}:
            uploads = [upload for target, upload, _own in routed if target == name]
            known = self.course.students(name)
            if not any(student.startswith(ANONYMOUS) for student in (*known, *(u.student for u in uploads))):
                continue
            receipts = {s: attempts.receipt_in(self.course.folder("submitted", name, s)) for s in known}
            by_file = {each.attempt: s for s, each in receipts.items() if each.lms == layouts.CANVAS}
            same = {id_: student for student, each in receipts.items() for id_ in each.formerly}
            same |= {u.student: by_file[u.receipt.attempt] for u in uploads if u.receipt.attempt in by_file}
            for upload in uploads:
                other = same.get(upload.student, upload.student)
                if upload.student.startswith(ANONYMOUS) and not other.startswith(ANONYMOUS):
                    upload.student, upload.receipt.formerly = other, [upload.student]
                elif other.startswith(ANONYMOUS) and other != upload.student:
                    attempts.rename(self.course, name, other, upload.student)

    def place(self, upload: Upload, name: str, own: set[str]) -> None:
        if name not in self.assignments:
            self.assignments[name] = load(self.course, name, known=self.signatures)
        receipt = msgspec.structs.replace(upload.receipt)
        time = upload.time
        try:
            files = self.read(upload)
            if TIMESTAMP in files:
                time = files.pop(TIMESTAMP).decode(errors="replace").strip()
            if name in own and len(own) > 1 and not upload.assignment:
                owners = self.owners(files, "")
                files = {path: data for path, data in files.items() if name in (owners.get(path) or {name})}
            found = find_notebooks(HandIn(upload.student, files), self.assignments[name])
            files, receipt.content = _straighten(files, found, receipt.lms), content_digest(found)
        except Problem as problem:
            # It still takes the earlier attempt's place, as unreadable: that one's mark must not pass for this one's.
            files, receipt.refused = {REFUSED: f"{problem}\n".encode()}, str(problem)
        receipt.digest = HandIn("", {k: v for k, v in files.items() if k not in BOOKKEEPING}).digest
        try:
            outcome = attempts.place(self.course, upload.student, name, attempts.Attempt(receipt, time), files)
        except OSError as error:
            cause = f"{upload.label}: cannot be stored ({error.strerror}). Mend that, and take it in again."
            self.notes.leave(upload.label, cause, {upload.student}, name)
            return
        self.notes.settle(upload.label, upload.student, name)
        self.outcomes[name].setdefault(upload.student, outcome)

    def summary(self) -> Iterable[str]:
        for name, outcomes in self.outcomes.items():
            counts = Counter(outcomes.values())
            yield f"{name}: {len(outcomes)} hand-in(s), {counts['new']} new, {counts['unchanged']} as before."
            for outcome, text in OUTCOMES.items():
                if students := [student for student in outcomes if outcomes[student] == outcome]:
                    yield f"  {len(students)} {text}: {some(students)}"


def _free(name: str, taken: Collection[str]) -> str:
    path, count = PurePosixPath(name), 1
    while name in taken:
        count += 1
        name = str(path.with_stem(f"{path.stem} ({count})"))
    return name


def _straighten(files: dict[str, bytes], found: Mapping[str, Found | Problem | None], lms: str) -> dict[str, bytes]:
    """Each recognised notebook under its released name, and what lay beside it still beside it. No file is dropped."""
    proper = {f.path: f"{lesson}.ipynb" for lesson, f in found.items() if isinstance(f, Found)}
    folders = {path[: path.rfind("/") + 1] for path in proper}
    if len(folders) != 1:
        return files
    folder = folders.pop()
    code = "\n".join(c.source for f in found.values() if isinstance(f, Found) for c in f.cells)
    moved = {name: files[path] for path, name in proper.items()}
    for path in sorted(files.keys() - proper.keys(), key=lambda path: (not path.startswith(folder), path)):
        name = path.removeprefix(folder)
        first = layouts.REPEAT.sub("", name) if lms == layouts.CANVAS else name
        if first != name and first.removesuffix(".py") in code and PurePosixPath(name).stem not in code:
            name = first  # Canvas renamed helper.py to helper-1.py, and the notebook does not know
        if folder and name in BOOKKEEPING:
            name = f"student's {name}"
        moved[_free(name, moved)] = files[path]
    return moved
