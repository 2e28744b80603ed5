"""Arguments keep their types on the way to the student's code, as pickles. None ever travels the other way."""

import io
import pickle
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from mlbank import Problem
from mlbank.exercise import Case, Question

REFERENCE = "reference"  # the name of every reference module


class _Packer(pickle.Pickler):
    """The module's own code stays behind. A function or class of it stands for the notebook's of that name."""

    spelled: Callable[[str], str]
    names: set[str]

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, Question) or (isinstance(value, FunctionType | type) and value.__module__ == REFERENCE):
            self.names.add(self.spelled(value.__name__))
            return self.spelled(value.__name__)
        return None


class _Unpacker(pickle.Unpickler):
    names: Mapping[str, Any]

    def persistent_load(self, name: str) -> Any:
        return self.names.get(name)


def pack(value: Any, spelled: Callable[[str], str] = str) -> tuple[bytes, set[str]]:
    """With the names that the notebook must define."""
    file = io.BytesIO()
    packer = _Packer(file, protocol=5)
    packer.spelled, packer.names = spelled, set()
    try:
        packer.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Problem(f"an argument cannot be passed to the student's code: {error}") from error
    return file.getvalue(), packer.names


def unpack(data: bytes, names: Mapping[str, Any]) -> Any:
    unpacker = _Unpacker(io.BytesIO(data))
    unpacker.names = names
    return unpacker.load()


def as_typed(case: Case) -> Case:
    """A lone number from a NumPy generator is passed as the int or float that a student would type."""
    return tuple(a.item() if type(a) in (np.int64, np.float64, np.bool_) else a for a in case)
