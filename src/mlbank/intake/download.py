"""`grade --from`: works out what each hand-in of a download answers, and puts it in submitted/."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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

OUTCOMES = {
    "replaced": "replace an earlier attempt, which is now in attempts/",
    "reverted": "go back to an earlier attempt; if this download is an old one, take the newer one in again",
    "older": "are older than what is in submitted/, and went to attempts/",
}


@dataclass
class Delivery:
    summary: str = ""
    problems: list[str] = field(default_factory=list)


def take_in(
    course: Course, path: Path, names: Sequence[str], student: str | None, progress: Callable[[str, int, int], None]
) -> Delivery:
    """Reads the download twice, a hand-in at a time: what most are for decides where the doubtful ones go."""
    submitted = (course.root / course.option("CourseDirectory", "submitted_directory", "submitted")).resolve()
    if submitted.is_relative_to(path.resolve()) or path.resolve().is_relative_to(submitted):
        raise WrongCall(f"{path} overlaps the course's own submitted/. To grade what is there, leave out --from.")
    with members.listed(path, course.settings) as listed, course.lock():
        router = Router(course, names)
        uploads, strays = layouts.sort_out(listed, router.signatures, student)
        answers, batches = [], defaultdict(list)
        for upload in uploads:
            answers.append(router.answered(upload))
            batches[upload.batch].append(answers[-1])
            progress("reading", len(answers), len(uploads))
        usual = {batch: _usual(found) for batch, found in batches.items()}
        chosen = [pair for pair in zip(uploads, answers, strict=True) if student in (None, pair[0].student)]
        routed = router.route(chosen, usual)
        for done, (name, upload, own) in enumerate(routed, 1):
            try:
                router.place(upload, name, own)
            except Problem as problem:
                router.unplaced[str(problem)].append(upload.label)
            progress("taking in", done, len(routed))
    problems = [] if student else strays
    problems += [f"{some(labels)}: {cause}" for cause, labels in router.unplaced.items()]
    if not chosen:
        problems.append(f"{path} holds no hand-in{f' of {student}' if student else ''}.")
    source = " and ".join(sorted({upload.receipt.lms or "plain files" for upload in uploads}))
    return Delivery("\n".join([f"Read {path}{f' ({source})' if source else ''}.", *router.summary()]), problems)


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
        self.unplaced: dict[str, list[str]] = defaultdict(list)  # by cause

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
                self.unplaced[str(problem)].append(upload.label)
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

    def place(self, upload: Upload, name: str, own: set[str]) -> None:
        if name not in self.assignments:
            self.assignments[name] = load(self.course, name, known=self.signatures)
        receipt = msgspec.structs.replace(upload.receipt)
        time = parse_time(upload.time, self.course.settings.timezone) if upload.time else None
        try:
            files = self.read(upload)
            if TIMESTAMP in files:
                time = parse_time(files.pop(TIMESTAMP).decode(errors="replace"), self.course.settings.timezone)
            if name in own and len(own) > 1 and not upload.assignment:
                owners = self.owners(files, "")
                files = {path: data for path, data in files.items() if name in (owners.get(path) or {name})}
            found = find_notebooks(HandIn(upload.student, files), self.assignments[name])
            files, receipt.content = _straighten(files, found, receipt.lms), content_digest(found)
        except Problem as problem:
            # It still takes the earlier attempt's place, as unreadable: that one's mark must not pass for this one's.
            self.unplaced[f"refused: {problem}"].append(upload.label)
            files, receipt.refused = {REFUSED: f"{problem}\n".encode()}, str(problem)
        receipt.digest = HandIn("", {k: v for k, v in files.items() if k not in BOOKKEEPING}).digest
        try:
            outcome = attempts.place(self.course, upload.student, name, attempts.Attempt(receipt, time), files)
        except OSError as error:
            raise Problem(f"cannot be stored ({error.strerror}). Mend that, and take it in again.") from error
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
