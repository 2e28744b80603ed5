"""A reference module's text, with the modules that it imports from beside it and its private files."""

import ast
import posixpath
from collections.abc import Iterator
from pathlib import Path

from mlbank import Problem
from mlbank.course.folders import Course


def imported(importer: str, module: str, level: int) -> str:
    """`from ..shared.logistic` in `hw/lms` means `shared/logistic`."""
    return posixpath.normpath(posixpath.join(importer, *[".."] * level, *module.split(".")))


def read_modules(course: Course, name: str) -> dict[str, str]:
    """By their paths in reference_solutions/, less `.py`."""
    sources: dict[str, str] = {}
    pending = [name]
    while pending:
        each = pending.pop()
        if each not in sources and course.reference(each).is_file():
            try:
                sources[each] = course.reference(each).read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise Problem(f"{course.show(course.reference(each))} is not in UTF-8. Save it so.") from None
            pending += (path for path in _candidates(each, sources[each]) if not path.startswith(".."))
    return sources


def _candidates(name: str, source: str) -> Iterator[str]:
    try:
        tree = ast.parse(source if "from ." in source else "")
    except SyntaxError:  # Loading it says where.
        return
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.level:
            path = imported(name, node.module or "", node.level)
            yield from (path, *(posixpath.normpath(f"{path}/{alias.name}") for alias in node.names))


def private_folder(course: Course, name: str) -> Path:
    return course.reference(name).with_name(f"{name}_files")


def private_files(course: Course, name: str) -> dict[str, bytes]:
    """Data that the module can read, and students cannot."""
    folder = private_folder(course, name)
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix not in (".py", ".pyc"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
