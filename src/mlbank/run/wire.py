"""The messages between the trusted process and a child: typed MessagePack in frames. A child sends no pickle."""

import json
import struct
from typing import Any, Literal

import numpy as np
from msgspec import Struct, msgpack

from mlbank.coach.advice import Advice
from mlbank.coach.calls import Outcome
from mlbank.coach.data import MAX_TEXT, Opaque, Table, plain
from mlbank.coach.terms import Rule
from mlbank.course.code import Definition

HEADER = struct.Struct("<I")
DTYPES = ("?", "<i8", "<f8")
ARRAY, OPAQUE, TABLE = 1, 2, 3
FORK, IMPORT, STOP = b"+", b"i", b"."  # what the server can be told
Form = Literal["reference", "array", "column"]  # in which a stand-in gives its values


class Setup(Struct, frozen=True):
    """What a server is started with."""

    preload: tuple[str, ...]
    path: tuple[str, ...]
    readable: tuple[str, ...]
    hidden: tuple[str, ...]
    confine: bool
    landlock: int  # the version whose rules apply
    run_as: str
    memory: int
    disk: int
    output: int
    processors: int


class Step(Struct, array_like=True):
    """A cell, or in the second reading one statement of it."""

    author: Literal["lesson", "test", "answer", "added"]
    source: str
    place: int = 0  # of its cell in the notebook
    last: bool = True  # The cell ends here.
    report: list[str] = []  # variables whose values are wanted afterwards


class Mending(Struct):
    """What the second reading may put right."""

    functions: frozenset[str]  # answers that stay functions
    definitions: list[Definition]


class Begin(Struct, tag=True):
    files: dict[str, bytes] = {}
    links: dict[str, str] = {}
    draw: bool = False
    coached: bool = False  # The notebook may call its coach, which does nothing here.
    guard: bool = False  # Tests run here, so they need the lesson's own names and libraries.
    lesson_files: frozenset[str] = frozenset()
    replaceable: frozenset[str] | None = None  # what the model answer replaces of those; None for that answer
    shared_names: frozenset[str] = frozenset()  # The student's functions read these.
    mending: Mending | None = None


class Run(Struct, tag=True):
    steps: list[Step]


class Code(Struct):
    """A function of the author's."""

    source: str
    name: str
    questions: dict[str, str]  # that it calls: its own name for each, and the notebook's


class Ask(Struct, tag=True, omit_defaults=True):
    name: str
    cases: bytes  # as `arguments.pack` gives them
    count: int
    stand_ins: dict[str, Form] = {}
    place: int = 0
    driver: Code | None = None
    rules: list[Rule] = []


class Consult(Struct, tag=True):
    """Asks the coach about one function."""

    name: str
    practice: bytes  # JSON
    catalog: dict[str, str]
    stand_ins: dict[str, Form]
    place: int


class Collect(Struct, tag=True):
    """Asks what the notebook leaves behind."""


class Supply(Struct, tag=True):
    result: bytes = b""  # packed, with the random generators as the call left them
    error: str = ""
    message: str = ""


class Ready(Struct, tag=True):
    """The child is confined, and no student code has run yet."""


class Ran(Struct, tag=True, omit_defaults=True):
    error: str = ""
    message: str = ""
    line: int = 0
    text: str = ""
    images: list[bytes] = []
    score: float | None = None  # what a test cell's last line is worth
    complained: bool = False  # The lesson's own code wrote to standard error.
    newer_syntax: bool = False  # The syntax error is none in a newer Python.
    values: dict[str, Any] = {}


class Answer(Struct, tag=True):
    name: str
    outcomes: list[Outcome]  # There are none if no function has that name.


class Advised(Struct, tag=True):
    advice: Advice | None  # None if the practice cases pass


class Leftovers(Struct, tag=True):
    files: dict[str, bytes] = {}  # that the notebook wrote
    modules: list[str] = []  # that it loaded
    replaced: frozenset[str] = frozenset()  # of the lesson's names and libraries


class Signal(Struct, tag=True):
    """Asks for a signal to one of the child's own processes, where the kernel cannot tell those from others."""

    pid: int
    number: int


class Need(Struct, tag=True):
    """A stand-in asks the judge for a reference's value."""

    name: str
    args: list[Any]
    kwargs: dict[str, Any]
    generators: dict[int | str, str] = {}  # by their place among the arguments, the states of random generators


class Died(Struct, tag=True):
    pass


Order = Begin | Run | Ask | Consult | Supply | Collect
Reply = Ready | Ran | Answer | Advised | Need | Leftovers | Signal | Died


# A generator's state has integers of 128 bits, which MessagePack lacks.
write_state, read_state = json.dumps, json.loads


def _pack(value: Any) -> msgpack.Ext | list[Any]:
    if isinstance(value, list):
        return list(value)
    if isinstance(value, Table):
        return msgpack.Ext(TABLE, msgpack.encode([value.labels, value.columns, value.series], enc_hook=_pack))
    if isinstance(value, Opaque):
        return msgpack.Ext(OPAQUE, value.name.encode())
    head = struct.pack(f"<BB{value.ndim}I", "bif".index(value.dtype.kind), value.ndim, *value.shape)
    return msgpack.Ext(ARRAY, head + value.tobytes())


def _unpack(code: int, data: memoryview) -> Any:
    if code == TABLE:
        return Table(*msgpack.decode(data, type=tuple[list[Any] | None, dict[Any, Any], bool], ext_hook=_unpack))
    if code != ARRAY:
        return Opaque(bytes(data[:80]).decode(errors="replace"))
    shape = struct.unpack_from(f"<{data[1]}I", data, 2)
    return np.frombuffer(data[2 + 4 * len(shape) :], DTYPES[data[0]]).reshape(shape).copy()


_encoder = msgpack.Encoder(enc_hook=_pack)
_replies = msgpack.Decoder(Reply, ext_hook=_unpack)
read_order = msgpack.Decoder(Order, ext_hook=_unpack).decode


def frame(message: Order | Reply) -> bytes:
    body = _encoder.encode(message)
    return HEADER.pack(len(body)) + body


def read_reply(body: bytes) -> Reply:
    """Student code can write anything here, so bound it all again. Nonsense counts as a death."""
    try:
        reply = _replies.decode(body)
    except Exception:
        return Died()
    if isinstance(reply, Ran):
        reply.values = {name: plain(value) for name, value in reply.values.items()}
        reply.message = reply.message[:MAX_TEXT]
    elif isinstance(reply, Answer):
        for outcome in reply.outcomes:
            outcome.value, outcome.message = plain(outcome.value), outcome.message[:MAX_TEXT]
    elif isinstance(reply, Need):
        reply.args = [plain(value) for value in reply.args]
        reply.kwargs = {name: plain(value) for name, value in reply.kwargs.items()}
    return reply
