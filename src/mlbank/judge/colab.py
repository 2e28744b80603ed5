"""Would the code have run on Colab? A failure that comes from our versions or libraries is never a student's zero."""

import re
import sys
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

import numpy as np

from mlbank.coach.calls import Outcome
from mlbank.judge.reading import Reading
from mlbank.run import wire

# Libraries that Colab or Anaconda may well have. Importing any other absent name is the student's own error.
LIBRARIES = """altair autograd bokeh bs4 cv2 cvxopt cvxpy flax graphviz h5py imageio imblearn ipywidgets jax joblib
keras lightgbm mlxtend mpmath networkx nltk numba numexpr openpyxl pandas patsy PIL plotly polars prettytable pyarrow
pydot pytest requests rich scipy seaborn skimage sklearn statsmodels sympy tabulate tensorflow termcolor torch
torchvision tqdm xarray xgboost"""
ABSENT_LIBRARY = re.compile(r"No module named '(\w+)'")
ABSENT_NAME = re.compile(
    r"module '(?P<module>[\w.]+)' has no attribute '(?P<attribute>\w+)'"
    r"|cannot import name '(?P<imported>\w+)' from '(?P<source>[\w.]+)'"
    r"|(?:type object )?'(?P<type>[\w.]+)' (?:object )?has no attribute '(?P<method>\w+)'"
    r"|(?P<function>\w+)\(\) got an unexpected keyword argument '(?P<keyword>\w+)'"
)
# What newer NumPy says of calls that Colab's takes with a warning.
WITHDRAWN = re.compile(
    r"Calling np\.sum\(generator\)|The truth value of an empty array|The binary mode of fromstring is removed"
    r"|must be \(arrays of\) 3-dimensional vectors|fromstring\(\) requires a non-empty 'sep'"
)


@cache
def _names() -> dict[str, set[str]]:
    """What Colab has: the attributes of common modules and types, and the keywords of NumPy's functions."""
    lines = Path(__file__).with_name("colab_names.txt").read_text().splitlines()
    return {owner: set(names) for owner, *names in map(str.split, lines) if owner != "#"}


def _versions(what: str) -> str:
    ours = f"Python {sys.version_info.major}.{sys.version_info.minor} and NumPy {np.__version__}"
    return f"{what} works on Colab, but not with {ours}. Mark it yourself, or grade with Colab's versions"


def cause(results: Iterable[Outcome | wire.Ran]) -> str:
    """For staff, why one of these errors would not happen on Colab. Empty if they all would."""
    for result in (result for result in results if result.error):
        if (library := ABSENT_LIBRARY.match(result.message)) and library[1] in LIBRARIES.split():
            return f"it imports {library[1]}, which is not installed beside mlbank. Install it and grade again"
        if absent := ABSENT_NAME.match(result.message):
            found = absent.groupdict()
            owner = found["module"] or found["source"] or found["type"] or f"{found['function']}()"
            name = found["attribute"] or found["imported"] or found["method"] or found["keyword"]
            if name in _names().get(owner, ()) and not _takes(found["function"], name):
                return _versions(f"`{name}` of {owner}")
        if WITHDRAWN.search(result.message):
            return _versions(f"what raises `{result.message[:80]}`")
        if isinstance(result, wire.Ran) and result.newer_syntax:
            return _versions("its syntax")
    return ""


def _takes(function: str | None, keyword: str) -> bool:
    """If our NumPy's function of that name takes the keyword, the one that refused it is somebody else's."""
    code = getattr(getattr(getattr(np, function or "", None), "__wrapped__", None), "__code__", None)
    return code is not None and keyword in code.co_varnames


def inherited(reading: Reading, names: Collection[str], spared: Collection[str] = ()) -> str:
    """The cause, if any of `names` rests on a statement of the student's that failed for one."""
    ran = [
        (t.statement, r)
        for results in reading.results.values()
        for t, r in results
        if t.statement and t.cell.by_student
    ]
    own = {id(s): cause([r]) for s, r in ran if isinstance(r, wire.Ran) and r.error}
    if not any(own.values()):
        return ""
    variables = {name for s, _r in ran if s.kind in ("other", "opaque") for name in s.names.binds}
    causes: dict[str, str] = {}
    for statement, _result in ran * 2:  # The second round is for helpers that stand below their callers.
        reads = statement.names.reads.difference(spared)
        if found := own.get(id(statement)) or next((causes[name] for name in ("*", *reads) if name in causes), ""):
            # A statement that broke off may also have failed to change any variable that it names.
            unchanged = reads & variables if id(statement) in own else set()
            causes |= dict.fromkeys(statement.names.binds | statement.names.changes | unchanged, found)
    return next((causes[name] for name in sorted(names) if name in causes), "")
