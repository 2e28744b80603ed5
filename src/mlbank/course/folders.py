"""A course folder: its configuration, its paths, its secret and its lock."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from traitlets.config.loader import Config, LazyConfigValue, PyFileConfigLoader

from mlbank import Problem, WrongCall
from mlbank.course.settings import Settings

CONFIG = "nbgrader_config.py"
NO_TIME_LIMIT = 24 * 3600  # nbgrader writes this as None, 0 or -1.
PACKAGE = Path(__file__).parents[1]
# In a checkout the repository is the bank; a wheel carries a copy.
BANK = PACKAGE.parents[1] if (PACKAGE.parents[1] / "reference_solutions").is_dir() else PACKAGE / "bank"


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.resolve()
        self.config = Config() if config is None else config
        try:
            if config is None and (root / CONFIG).exists():
                self.config = PyFileConfigLoader(CONFIG, path=str(root)).load_config()
            mine = {name: _plain_setting(value) for name, value in self.config.MLBank.items()}
            stock_limit = self.option("Execute", "timeout", self.option("ExecutePreprocessor", "timeout", 30))
            mine.setdefault("cell_seconds", stock_limit if (stock_limit or 0) > 0 else NO_TIME_LIMIT)
            self.settings = msgspec.convert(mine, Settings)
        except Exception as error:
            cause = str(error).replace("`$.", "`c.MLBank.")
            raise Problem(f"{root / CONFIG}: {type(error).__name__}: {cause}") from error

    @classmethod
    def find(cls, start: Path) -> "Course":
        """The course that `start` lies in."""
        for folder in (start, *start.parents):
            if (folder / CONFIG).exists() or ((folder / "source").is_dir() and (folder / "gradebook.db").exists()):
                return cls(folder)
        raise WrongCall(f"{start} is not in a course: there is no {CONFIG}. Make one with `mlbank init DIR`.")

    def option(self, section: str, name: str, default: Any) -> Any:
        """One of nbgrader's own settings."""
        values = self.config[section]
        value = values[name] if name in values else default  # noqa: SIM401 (a Config invents missing keys)
        return value.get_value(default) if isinstance(value, LazyConfigValue) else value

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """Where nbgrader keeps one step (source, release, submitted, autograded, feedback) of an assignment."""
        layout = self.option("CourseDirectory", "directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}")
        name = self.option("CourseDirectory", f"{step}_directory", step)
        return self.root / layout.format(nbgrader_step=name, student_id=student, assignment_id=assignment)

    def _matches(self, pattern: Path) -> list[str]:
        """The names that the one `*` in `pattern` stands for."""
        depth = pattern.parts.index("*")
        parent, rest = Path(*pattern.parts[:depth]), pattern.parts[depth + 1 :]
        names = os.listdir(parent) if parent.is_dir() else []
        return sorted(n for n in names if not n.startswith((".", "__")) and parent.joinpath(n, *rest).is_dir())

    def top(self, step: str) -> Path:
        """The folder that holds one step of every assignment."""
        return self.root / self.option("CourseDirectory", f"{step}_directory", step)

    def students(self, assignment: str) -> list[str]:
        """Those who have a folder for `assignment` in submitted/."""
        return self._matches(self.folder("submitted", assignment, "*"))

    def assignments(self, wanted: Sequence[str] = ()) -> list[str]:
        """The assignments named in `wanted`, or all."""
        names = [n for n in self._matches(self.folder("source", "*")) if any(self.folder("source", n).glob("*.ipynb"))]
        chosen = [Path(name).name for name in wanted]
        for name in chosen:
            if name not in names:
                raise WrongCall(f"There is no assignment called {name}. `mlbank list` shows them.")
        return list(dict.fromkeys(chosen)) or names

    def reference(self, assignment: str) -> Path:
        return self.root / "reference_solutions" / f"{assignment}.py"

    def translation(self, assignment: str, language: str) -> Path:
        return self.root / "translations" / language / f"{assignment}.po"

    @property
    def database(self) -> Path:
        url = str(self.option("CourseDirectory", "db_url", "sqlite:///gradebook.db"))
        if not url.startswith("sqlite:///"):
            raise Problem(f"{CONFIG}: mlbank keeps marks in SQLite, and db_url names another kind of database.")
        return self.root / url.removeprefix("sqlite:///")

    def show(self, path: Path) -> str:
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def private(self) -> Path:
        """A folder for mlbank's own files, which keeps itself out of git."""
        folder = self.root / ".mlbank"
        if not (folder / ".gitignore").exists():
            folder.mkdir(exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    @property
    def has_secret(self) -> bool:
        return (self.root / ".mlbank" / "secret").exists()

    def secret(self, keep: bool = True) -> str:
        """The seed of the hidden inputs. Without `keep`, a course that has none yet is left as it is."""
        path = self.root / ".mlbank" / "secret"
        if not path.exists():
            if not keep:
                return "no secret yet"
            with self.lock("secret"):
                if not path.exists():
                    write(path, os.urandom(32).hex().encode(), mode=0o640)
        return path.read_text().strip()

    @contextmanager
    def lock(self, name: str = "course") -> Iterator[None]:
        """Wait until no other command is changing the course. The system lets go if we die."""
        with (self.private() / f"{name}.lock").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print("Waiting for another mlbank command in this course to finish.", file=sys.stderr)
                fcntl.flock(file, fcntl.LOCK_EX)
            yield


def _plain_setting(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain_setting(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, datetime) else value


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Replace a file whole or not at all. A pipe, a device or a link is written to, and stays what it is."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.draft")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
