"""Tries what honest code needs inside the confinement, so that a machine which withholds it costs nobody marks."""

from mlbank import Problem
from mlbank.run import wire
from mlbank.run.session import Session

# Landlock's rules have no effect on some file systems, and whatever lies there is then refused.
READ_LIBRARIES = """
import os, numpy
for module in (os, numpy):
    os.listdir(os.path.dirname(module.__file__))
    open(module.__file__, "rb").close()
for path in filter(os.path.exists, {readable!r}):
    os.listdir(path) if os.path.isdir(path) else open(path, "rb").close()
"""
WRITE_FILES = """
with open("trial", "w") as file:
    file.write("trial")
"""
ADVICE = (
    "Keep Python, the temporary folder and shared data on the machine's own Linux file system, "
    "not on one that is shared with Windows or a container's host."
)

_proved: set[wire.Setup] = set()


def prove_usable(session: Session) -> None:
    setup = session.setup
    if setup in _proved or not setup.confine:
        return
    # A folder that has a hidden one inside it is readable, but cannot be listed.
    readable = [path for path in setup.readable if not any(hidden.startswith(path) for hidden in setup.hidden)]
    trials = {"read libraries or data": READ_LIBRARIES.format(readable=readable), "write a file": WRITE_FILES}
    with session:
        results = session.run([wire.Step("added", source) for source in trials.values()])
    for what, result in zip(trials, results, strict=True):
        if isinstance(result, wire.Ran) and result.error:
            cause = f"{result.error}: {result.message}"
            raise Problem(f"Nothing was graded, since confined code cannot {what} here ({cause}). {ADVICE}")
    _proved.add(setup)
