"""Prints src/mlbank/judge/colab_names.txt. Run it with the Python and the NumPy that Colab has."""

import builtins
import importlib
import inspect
import platform
from contextlib import suppress

import numpy as np

MODULES = """numpy numpy.linalg numpy.random numpy.testing collections copy functools itertools math operator random
statistics typing warnings"""
TYPES = "int float str list dict set tuple"

print(f"# Python {platform.python_version()}, NumPy {np.__version__}. Made by tools/colab_names.py.")
owners: dict[str, object] = {name: importlib.import_module(name) for name in MODULES.split()}
owners |= {name: getattr(builtins, name) for name in TYPES.split()}
owners |= {"numpy.ndarray": np.ndarray, "numpy.float64": np.float64, "numpy.int64": np.int64}
for name, owner in owners.items():
    # NumPy lists some names that only raise an error which says that they are gone.
    sample = np.zeros((1, 1)) if owner is np.ndarray else owner
    print(name, *(each for each in dir(owner) if not each.startswith("_") and hasattr(sample, each)))
for name in np.__all__:
    with suppress(AttributeError, ValueError):
        print(f"{name}()", *inspect.signature(getattr(np, name).__wrapped__).parameters)
