"""New courses and new exercises. Nothing that exists is overwritten."""

import keyword
import re
from collections.abc import Callable
from pathlib import Path

from mlbank import WrongCall
from mlbank.authoring import release, translate
from mlbank.course.folders import BANK, CONFIG, PACKAGE, Course, write
from mlbank.course.language import read_catalog
from mlbank.gradebook.tables import require_known

GITIGNORE = """\
/submitted/
/attempts/
/unplaced/
/autograded/
/feedback/
/gradebook.db*
/report.html
*-autograder.zip
__pycache__/
.ipynb_checkpoints/
"""


def init(folder: Path, language: str | None, progress: Callable[[str, int, int], None]) -> tuple[Course, list[str]]:
    """Make `folder` a course, or add to an nbgrader course the bank's assignments that it lacks."""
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
    added = [name for name in bank.assignments() if not course.folder("source", name).exists()]
    for done, name in enumerate(added, 1):
        source = (bank.folder("source", name) / f"{name}.ipynb").read_bytes()
        if spoken != "en":
            source = translate.translated(source, read_catalog(bank.translation(name, spoken)))
            write(course.translation(name, spoken), bank.translation(name, spoken).read_bytes())
        _add(course, name, source, bank.reference(name).read_bytes())
        progress("copying the bank", done, len(added))
    return course, added


def new(course: Course, name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name, re.IGNORECASE) or keyword.iskeyword(name):
        raise WrongCall(f"{name!r} cannot name an exercise. Use letters, digits and _, starting with a letter.")
    require_known(course)
    for path in (course.folder("source", name), course.reference(name)):
        if path.exists():
            raise WrongCall(f"{course.show(path)} exists already. Choose another name.")
    source, module = ((PACKAGE / "templates" / f"exercise.{kind}").read_bytes() for kind in ("ipynb", "py"))
    _add(course, name, source.replace(b"EXERCISE", name.encode()), module)


def _add(course: Course, name: str, source: bytes, module: bytes) -> None:
    if not course.reference(name).exists():
        write(course.reference(name), module)
    write(course.folder("source", name) / f"{name}.ipynb", source)
    release.release(course, name)
