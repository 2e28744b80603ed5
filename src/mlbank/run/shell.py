"""IPython's shell as a notebook has it, with its output kept and its errors noted, not printed."""

import ast
import re
import subprocess
import sys
import traceback
from binascii import a2b_base64
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.events import EventManager, available_events
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets import Type
from traitlets.config import Config

from mlbank.coach.calls import Sink

INSTALLER = re.compile(r"\s*(\S+\s+)?(-m\s+)?(pip3?|conda|mamba|uv|apt(-get)?)\b")
# Nothing is installed for a hand-in, and the others of these talk to a notebook's front end.
IDLE_MAGICS = "pip uv conda mamba micromamba autosave clear less more man connect_info qtconsole"
# By library, a cell that fills the caches which nearly any use of it needs.
WARM_UP = {
    "builtins": "def f(x):\n    return x\nf([0.5])",
    "matplotlib.pyplot": "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([0, 1])\nplt.scatter([0], [0])",
    "pandas": "import io, pandas\npandas.read_csv(io.StringIO('a,b\\n1.5,x\\n2,y')).groupby('b').mean()",
    "sklearn.linear_model": "import sklearn\nsklearn.linear_model.LogisticRegression().fit([[0], [1]], [0, 1])",
}


class _Compiler(CachingCompiler):
    """Notes the file name under which each cell is compiled."""

    latest, by_lesson = "", False
    lesson_files: set[str]

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        self.latest = super().get_code_name(raw_code, transformed_code, number)
        if self.by_lesson:
            self.lesson_files.add(self.latest)
        return self.latest


class _Results(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def update_user_ns(self, result: Any) -> None:
        self.shell.results.append(result)
        super().update_user_ns(result)

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.display_pub.publish(format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    def publish(self, data: Any, *_args: Any, **_options: Any) -> None:
        self.shell.keep(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class _Formats(DisplayFormatter):
    parent: Any

    def format(self, obj: Any, *args: Any, **options: Any) -> Any:
        if _is_from(obj, "matplotlib.figure"):
            self.parent.note_shown(obj)
        return super().format(obj, *args, **options)


class _Events(EventManager):
    shell: Any
    held = False  # Figures stay open between the statements of one cell.

    def register(self, event: str, function: Any) -> None:
        if getattr(function, "__name__", "") != "_draw_all_if_interactive":  # See note_shown.
            super().register(event, function)

    def trigger(self, event: str, *args: Any, **kwargs: Any) -> None:
        if event == "post_execute":
            self.shell.inspecting = False
        if not (self.held and event == "post_execute"):
            super().trigger(event, *args, **kwargs)


class ZMQInteractiveShell(InteractiveShell):
    """Libraries know a notebook by this class's name, by its `kernel`, and by IPKernelApp in its configuration."""

    displayhook_class = Type(_Results)
    display_pub_class = Type(_Displays)
    compiler_class = Type(_Compiler)
    kernel = SimpleNamespace(get_parent=lambda *_channel: {})
    compile: _Compiler
    events: _Events
    display_formatter: Any
    output: Sink
    images: list[bytes]
    undrawn: list[Any]
    inspecting = False
    results: list[Any]  # the values that the latest cell showed
    errors: list[BaseException | None]

    @classmethod
    def start(cls, folder: Path, room: int) -> Self:
        config = Config(HistoryManager={"enabled": False}, IPKernelApp={"parent_appname": ""})
        shell = cls.instance(config=config, ipython_dir=str(folder))
        shell.output, shell.images, shell.image_room = Sink(room), [], 0
        shell.results, shell.errors, shell.undrawn = [], [], []
        shell.draw(0)
        for name in IDLE_MAGICS.split():
            shell.register_magic_function(lambda _line: None, "line", name)
        return shell

    def warm_up(self) -> None:
        """Do the first of everything here, once, and not in every child."""
        fresh = dict(self.user_ns)
        for source in (source for library, source in WARM_UP.items() if library in sys.modules):
            self.execute(source)
        self.reset(new_session=True)
        self.user_ns.update(fresh)
        self.output.take()
        self.undrawn.clear()

    def execute(self, source: str, last: bool = True) -> BaseException | None:
        """Run a cell, and return its first error. That may come from inside a magic, which goes on."""
        self.results, self.errors, self.events.held = [], [], not last
        result = self.run_cell(source, store_history=True, silent=not last)
        return next((e for e in (*self.errors, result.error_before_exec, result.error_in_exec) if e is not None), None)

    def line_of(self, error: BaseException) -> int:
        """Where in the latest cell `error` was raised."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = (line for frame, line in frames if frame.f_code.co_filename == self.compile.latest)
        line = next(lines, getattr(error, "lineno", 0))
        return line if isinstance(line, int) else 0

    def draw(self, room: int) -> None:
        """Figures are rendered only while there is `room` for them, since that is slow."""
        self.image_room = room
        self.display_formatter.active_types = ["text/plain", *(["image/png"] if room > 0 else [])]

    def note_shown(self, figure: Any) -> None:
        """Drawing a figure settles its colours and sizes. That is slow, so it waits until a test may look."""
        self.undrawn.append(figure)
        if self.inspecting:
            self._draw_shown()

    def let_inspect(self, source: str) -> None:
        """Before a test: draw the figures shown so far if it names a part of one, and any that it shows itself."""
        self.inspecting = True
        if self.undrawn and any(_holds_a_plot(self.user_ns.get(word)) for word in re.findall(r"\w+", source)):
            self._draw_shown()

    def _draw_shown(self) -> None:
        while self.undrawn:
            with suppress(Exception):  # A figure that cannot be drawn costs no marks.
                self.undrawn.pop().draw_without_rendering()

    def keep(self, bundle: dict[str, Any]) -> None:
        if image := bundle.get("image/png"):
            image = image if isinstance(image, bytes) else a2b_base64(image)
            self.draw(self.image_room - len(image))
            self.images += [image] if self.image_room > 0 else []
        elif "text/plain" in bundle:
            self.output.write(f"{bundle['text/plain']}\n")

    def showtraceback(self, exc_tuple: Any = None, *_args: Any, **_options: Any) -> None:
        self.errors.append(exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception())

    def showsyntaxerror(self, *_args: Any, **_options: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *_args: Any, **_options: Any) -> dict[str, Any]:
        return {}  # A traceback takes longer to format than a notebook takes to run.

    def _tee(self, channel: str) -> Any:
        return nullcontext()  # IPython would keep all that is printed, without limit.

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formats(parent=self)

    def init_events(self) -> None:
        self.events = _Events(self, available_events)

    def init_virtualenv(self) -> None:
        pass

    def transform_cell(self, raw_cell: str) -> str:
        """IPython reads every cell several times in search of magics. Plain Python has none, unless it is one line."""
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            if len(raw_cell.strip().splitlines()) > 1 and not self.input_transformers_post and ast.parse(raw_cell):
                return raw_cell if raw_cell.endswith("\n") else f"{raw_cell}\n"
        return super().transform_cell(raw_cell)

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        return super().run_line_magic(magic_name, _brief(magic_name, line), _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(magic_name, _brief(magic_name, line), cell)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")

    def system(self, cmd: str) -> None:
        """IPython's own wants a terminal."""
        if not INSTALLER.match(cmd):
            command = self.var_expand(cmd, depth=1)
            done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.user_ns["_exit_code"] = done.returncode
            print(done.stdout.decode(errors="replace"), end="")

    def ask_exit(self) -> None:
        raise SystemExit


def _is_from(value: Any, *packages: str) -> bool:
    return str(type(value).__module__).startswith(packages)


def _holds_a_plot(value: Any) -> bool:
    items = value.flat[:1] if type(value) is np.ndarray else value[:2] if type(value) in (list, tuple) else ()
    return any(_is_from(each, "matplotlib", "mpl_toolkits", "seaborn") for each in (value, *items))


def _brief(magic: str, line: str) -> str:
    """With no option, %timeit takes seconds to print a figure that no code can read."""
    return f"-n1 -r1 {line}" if magic == "timeit" and not line.lstrip().startswith("-") else line


Shell = ZMQInteractiveShell
