"""The little of Jupyter that notebooks count on: display(), figures, and IPython's shell for magics."""

import builtins
import io
import sys
import types
from contextlib import suppress
from functools import cache
from typing import Any


class Figures:
    """Closes figures when a kernel would. They are drawn only while there is `room`, since drawing is slow."""

    def __init__(self) -> None:
        self.room = 0
        self.drawn: list[bytes] = []

    def show(self) -> None:
        pyplot = sys.modules.get("matplotlib.pyplot")
        for number in pyplot.get_fignums() if pyplot else ():
            assert pyplot
            if self.room > 0:
                image = io.BytesIO()
                pyplot.figure(number).savefig(image, format="png", bbox_inches="tight")
                self.room -= image.tell()
                self.drawn += [image.getvalue()] if self.room > 0 else []
            pyplot.close(number)

    def take(self) -> list[bytes]:
        with suppress(Exception):  # a figure that cannot be drawn costs no marks
            self.show()
        drawn, self.drawn = self.drawn, []
        return drawn


figures = Figures()


def display(*values: Any, **_options: Any) -> None:
    for value in values:
        with suppress(Exception):
            print(repr(value))


def imitate(main: types.ModuleType) -> None:
    @cache
    def get_ipython() -> Any:
        import subprocess

        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        def system(command: str) -> None:  # IPython's own wants a terminal
            done = subprocess.run(shell.var_expand(command), shell=True, capture_output=True, text=True)
            print(done.stdout + done.stderr, end="")

        shell: Any = InteractiveShell.instance(user_module=main, config=Config(HistoryManager={"enabled": False}))
        shell.system = system
        return shell

    vars(builtins).update(display=display, get_ipython=get_ipython)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["show"] = lambda *_args, **_kwargs: figures.show()
        pyplot.close(pyplot.subplots()[0])  # the first figure loads fonts and the backend
