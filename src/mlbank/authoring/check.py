"""Proves an exercise sound. Each finding names the file, the question and the cause."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from mlbank import Problem
from mlbank.authoring import release, translate
from mlbank.authoring.proofs import flaws
from mlbank.course import notebook
from mlbank.course.assignment import Assignment, files_beside, load, signature, with_stored_tests
from mlbank.course.folders import BANK, CONFIG, Course, write
from mlbank.course.language import LANGUAGES, read_catalog
from mlbank.course.lesson import Lesson
from mlbank.course.modules import private_files, private_folder, read_modules
from mlbank.course.notebook import Cell
from mlbank.course.verdicts import Status
from mlbank.grading.trial import record_of
from mlbank.intake.files import HandIn
from mlbank.judge.loading import Exercise
from mlbank.judge.trusted import open_exercise
from mlbank.run.confine import obstacle

SECRETS = 5
SOLUTION = re.compile(r"BEGIN SOLUTION\n(.*?)\n[^\n]*END SOLUTION", re.DOTALL)


def check(course: Course, name: str) -> list[str]:
    found: list[str] = []
    try:
        found += _edition(course, name, released=True)
        if course.reference(name).exists():
            for language in LANGUAGES[1:]:
                found += _translation(course, name, language)
    except Problem as problem:
        found.append(str(problem))
    return list(dict.fromkeys(found))


def _edition(course: Course, name: str, released: bool) -> Iterator[str]:
    files, lessons, saved = release.generate(course, name, [])  # The proofs say more of what they would find.
    lessons = [with_stored_tests(each, {cell.grade_id: cell.source for cell in saved[each.name]}) for each in lessons]
    known = {(name, lesson.name): signature(lesson.cells) for lesson in lessons}
    # Only the author's own code runs here, so a system without confinement may check too.
    settings = msgspec.structs.replace(course.settings, confine=course.settings.confine and not obstacle())
    assignment = replace(load(course, name, course.secret(keep=False), lessons, known), settings=settings)
    if released:
        yield from _outdated_release(course, name, files)
    paths = [course.folder("source", name) / f"{lesson.name}.ipynb" for lesson in lessons]
    sources = {path.name: path.read_bytes() for path in paths}
    for lesson, path in zip(lessons, paths, strict=True):
        findings: list[str] = []
        if lesson.banked:
            exercise = open_exercise(course, lesson.exercise, assignment.secret, path)
            findings += _wiring(exercise, lesson)
            if released:  # A translation has the same module.
                yield from flaws(exercise, [assignment.secret, *(f"check {n}" for n in range(SECRETS))])
        findings += _rubrics(lesson)
        if not findings:
            findings += _marks(assignment, lesson, sources, {notebook: files[notebook] for notebook in sources})
            findings += _leaks(lesson) if lesson.banked else ()
        yield from (f"{course.show(path)}: {finding}" for finding in findings)
    if course.reference(name).exists() and not any(lesson.banked for lesson in lessons):
        yield f"{course.show(course.reference(name))}: no hidden test in {name}.ipynb calls verify"


def _outdated_release(course: Course, name: str, files: dict[str, bytes]) -> Iterator[str]:
    def essence(relative: str, data: bytes) -> object:
        if not relative.endswith(".ipynb"):
            return data
        return [(c.kind, c.source, c.metadata) for c in notebook.parse(data)[0]], b'"output_type"' in data

    on_disk = release.released_files(course, name)
    for relative in sorted(files.keys() | on_disk.keys()):
        both = relative in files and relative in on_disk
        if not both or essence(relative, files[relative]) != essence(relative, on_disk[relative].read_bytes()):
            path = course.show(course.folder("release", name) / relative)
            yield f"{path}: the release is not current. Run `mlbank release {name}`."


def _wiring(exercise: Exercise, lesson: Lesson) -> Iterator[str]:
    """The notebook and the module must speak of the same questions."""
    questions, module = exercise.questions, exercise.path
    defined = set().union(*lesson.wanted.values())
    for name in sorted(questions.keys() - lesson.asked):
        if name in lesson.hidden_tests:
            yield f'{name}: its hidden test must call verify("{lesson.exercise}", "{name}", globals())'
        else:
            yield f"{name}: {module} has this question, but no test cell has that id"
    slots = list(lesson.answer_slot.values())
    for name, cell in lesson.questions.items():
        stated = re.search(r"\(([\d.]+)(?: points?|점)\)", lesson.prompt(name))
        if stated and float(stated[1]) != cell.points and slots.count(lesson.answer_slot[name]) == 1:
            yield f"{name}: the prompt says {stated[1]} points, and the test cell gives {cell.points:g}"
        if name not in lesson.asked:
            continue
        if name not in questions:
            yield f"{name}: {module} has no question of that name"
        elif lesson.hidden_tests[name].calls != [(lesson.exercise, name)]:
            yield f'{name}: its hidden test must be verify("{lesson.exercise}", "{name}", globals())'
        elif name not in defined:
            yield f"{name}: no answer cell defines it"
        elif questions[name].own and "student_id" not in defined:
            yield f"{name}: it uses numbers of one's own, but no answer cell defines student_id"


def _rubrics(lesson: Lesson) -> Iterator[str]:
    for name, items in lesson.rubrics.items():
        most, points = sum(item.points for item in items.values() if item.points > 0), lesson.questions[name].points
        if 0 < most < points - 1e-9:
            yield f"{name}: its rubric can give only {most:g} of its {points:g} points"


def _marks(assignment: Assignment, lesson: Lesson, source: dict[str, bytes], blank: dict[str, bytes]) -> Iterator[str]:
    for notebooks, full in ((source, True), (blank, False)):
        record = record_of(assignment, HandIn("check", notebooks))
        for mark in (mark for mark in record.marks if mark.notebook == lesson.name):
            if lesson.questions[mark.question].role != "test":
                continue
            if full and (mark.status is not Status.CORRECT or mark.verdict.notes):
                cause = mark.verdict.detail or mark.verdict.message or mark.verdict.notes[0]
                yield f"{mark.question}: the model answer does not earn full marks on its own: {cause}"
            elif not full and mark.score:
                yield f"{mark.question}: the blank release earns marks"


def _leaks(lesson: Lesson) -> Iterator[str]:
    """The line that concludes a model answer must appear nowhere in the release."""

    def squeezed(cells: list[Cell]) -> str:
        return "".join("".join(cell.source.split()) for cell in cells)

    everything, code = squeezed(lesson.cells), squeezed([cell for cell in lesson.cells if cell.kind == "code"])
    for name, slot in lesson.answer_slot.items():
        cell = lesson.full(lesson.cells[slot])
        for region in SOLUTION.findall(cell.source if cell.kind == "code" else "")[-1:]:
            line = "".join(region.strip().rpartition("\n")[2].split())
            value = re.sub(r"^return|^\w+=", "", line)
            whole = line.startswith(f"{name}=") and line in code
            if whole or (
                value != line and len(value) > 12 and "'" not in value and '"' not in value and value in everything
            ):
                yield f"{name}: the release holds its answer: {region.strip().splitlines()[-1].strip()}"


def _translation(course: Course, name: str, language: str) -> Iterator[str]:
    """The bank's exercises need every language. An instructor's own need only one."""
    path = course.translation(name, language)
    if not path.exists() and not (path.parent.is_dir() and Course(BANK).reference(name).exists()):
        return
    # A course's own notebooks are written in its language.
    wanted = translate.hints if course.settings.language == language else translate.texts
    gaps = list(translate.gaps(path, wanted(course, name)))
    yield from (f"{course.show(path)}: {gap}" for gap in gaps[:3])
    if gaps[3:]:
        yield f"{course.show(path)}: {len(gaps) - 3} more. In the bank, `make generated` lists them all in that file."
    if gaps or course.settings.language == language:
        return
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, CONFIG), b"")
        edition = Course(Path(folder))
        source = (course.folder("source", name) / f"{name}.ipynb").read_bytes()
        write(edition.folder("source", name) / f"{name}.ipynb", translate.translated(source, read_catalog(path)))
        for module, text in read_modules(course, name).items():
            write(edition.reference(module), text.encode())
        for file, data in files_beside(course, name).items():
            write(edition.folder("source", name) / file, data)
        for file, data in private_files(course, name).items():
            write(private_folder(edition, name) / file, data)
        yield from (f"{course.show(path)}, as {finding}" for finding in _edition(edition, name, released=False))
