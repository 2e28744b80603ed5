"""New courses and new exercises. Nothing that exists is overwritten."""

import keyword
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mlbank import WrongCall
from mlbank.authoring import compose, release
from mlbank.authoring.editions import Record, lesson_files
from mlbank.authoring.update import Changes, Progress, update
from mlbank.course.folders import BANK, CONFIG, PACKAGE, Course, write
from mlbank.course.modules import private_folder
from mlbank.gradebook.tables import require_known

GITIGNORE = """\
/submitted/
/attempts/
/unplaced/
/autograded/
/feedback/
/backups/
/practice/
/gradebook.db*
/report.html
*-autograder.zip
__pycache__/
.ipynb_checkpoints/
"""


def init(folder: Path, language: str | None, progress: Progress) -> tuple[Course, Changes]:
    """Make `folder` a course, or add to an nbgrader course the bank's lessons that it has never had."""
    if folder.exists() and not folder.is_dir():
        raise WrongCall(f"{folder} is a file. Name a folder.")
    require_known(Course(folder))
    config = folder / CONFIG
    theirs = config.read_text(encoding="utf-8") if config.exists() else ""
    if "mlbank.plugins" not in theirs:
        ours = (
            (BANK / CONFIG).read_text(encoding="utf-8").replace('language = "en"', f'language = "{language or "en"}"')
        )
        write(config, (f"{theirs}\n{ours.partition('get_config()')[2]}" if theirs else ours).encode())
    if not (folder / ".gitignore").exists():
        write(folder / ".gitignore", GITIGNORE.encode())
    bank, course = Course(BANK), Course(folder)
    spoken = course.settings.language
    if language not in (None, spoken):
        raise WrongCall(f"{folder} is a course in the language {spoken} already. Name a new folder.")
    fresh = not any(course.reference(name).exists() for name in bank.assignments())
    return course, Changes() if course.root == BANK else update(course, [], progress, Record(course, fresh))


def new(course: Course, name: str, sources: Sequence[str] = ()) -> list[compose.Part]:
    """A small exercise to edit, or a homework made of `sources`, each LESSON or LESSON:QUESTION,QUESTION."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name, re.IGNORECASE) or keyword.iskeyword(name):
        raise WrongCall(f"{name!r} cannot name an exercise. Use letters, digits and _, starting with a letter.")
    require_known(course)
    for path in (course.folder("source", name), course.reference(name), private_folder(course, name)):
        if path.exists():
            raise WrongCall(f"{course.show(path)} exists already. Choose another name.")
    with tempfile.TemporaryDirectory() as spare:
        wanted = _wanted(sources).items()
        parts = [compose.take(_having(course, lesson, Path(spare)), lesson, questions) for lesson, questions in wanted]
        files = compose.compose(course, name, parts) if parts else _template(course, name)
    for path, data in files.items():
        write(path, data)
    release.release(course, name)
    return parts


def _template(course: Course, name: str) -> dict[Path, bytes]:
    source, module = ((PACKAGE / "templates" / f"exercise.{kind}").read_bytes() for kind in ("ipynb", "py"))
    notebook = course.folder("source", name) / f"{name}.ipynb"
    return {course.reference(name): module, notebook: source.replace(b"EXERCISE", name.encode())}


def _wanted(sources: Sequence[str]) -> dict[str, list[str]]:
    """By lesson, the questions named. None are listed for a lesson that is wanted whole."""
    wanted: dict[str, list[str]] = {}
    whole = set()
    for lesson, colon, names in (source.partition(":") for source in sources):
        questions = [name.strip() for name in names.split(",") if name.strip()]
        if colon and not questions:
            raise WrongCall(f"Name some questions after {lesson}:, or leave the colon out for the whole lesson.")
        wanted.setdefault(Path(lesson.strip()).name, []).extend(questions)
        whole |= set() if colon else {Path(lesson.strip()).name}
    return {lesson: [] if lesson in whole else questions for lesson, questions in wanted.items()}


def _having(course: Course, lesson: str, spare: Path) -> Course:
    """The course, or for a lesson that it has dropped, a spare one with the bank's."""
    if lesson in course.assignments() or lesson not in Course(BANK).assignments():
        course.assignments([lesson])
        return course
    for path, data in lesson_files(course, lesson).items():
        write(spare / course.show(path).lstrip("/"), data)
    return Course(spare, course.config)
