"""The messages between the trusted process and a child: typed MessagePack in frames. Never pickle."""

import struct
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct, msgpack

from mlbank.run.values import MAX_TEXT, Opaque, Outcome, plain

HEADER = struct.Struct("<I")
DTYPES = ("?", "<i8", "<f8")
ARRAY, OPAQUE = 1, 2


class Setup(Struct, frozen=True):
    """What a server is started with."""

    preload: tuple[str, ...]
    path: tuple[str, ...]
    readable: tuple[str, ...]
    hidden: tuple[str, ...]
    confine: bool
    run_as: str
    memory: int
    disk: int
    output: int


class Step(Struct, array_like=True):
    """One statement, or a whole test cell."""

    role: Literal["given", "own", "answer", "test"]
    code: list[bytes]  # marshalled by the trusted side; the value of the last is shown
    file: str = ""
    source: str = ""  # on a cell's first step
    last: bool = False  # the cell ends here
    functions: list[str] = []  # answers to keep as they stand after this step
    variables: list[str] = []
    originals: list[str] = []  # the lesson's own imports and functions, bound by this step


class Begin(Struct, tag=True):
    files: dict[str, bytes]
    draw: bool


class Run(Struct, tag=True):
    steps: list[Step]


class Ask(Struct, tag=True):
    name: str
    cases: list[list[Any]]
    stand_ins: dict[str, bool]  # for each, whether the student's own version is safe to call


class Supply(Struct, tag=True):
    outcome: Outcome


class Ready(Struct, tag=True):
    """The child is confined, and no student code has run yet."""


class Ran(Struct, tag=True, omit_defaults=True):
    error: str = ""
    message: str = ""
    line: int = 0
    text: str = ""
    images: list[bytes] = []
    score: float | None = None  # what a test cell's last line is worth
    kept: dict[str, Any] = {}


class Answer(Struct, tag=True):
    name: str
    outcomes: list[Outcome]


class Need(Struct, tag=True):
    """A stand-in asks the judge for a reference's value."""

    name: str
    args: list[Any]
    kwargs: dict[str, Any]


class Died(Struct, tag=True):
    pass


Order = Begin | Run | Ask | Supply
Reply = Ready | Ran | Answer | Need | Died


def _pack(value: Any) -> msgpack.Ext:
    if isinstance(value, Opaque):
        return msgpack.Ext(OPAQUE, value.name.encode())
    head = struct.pack(f"<BB{value.ndim}I", "bif".index(value.dtype.kind), value.ndim, *value.shape)
    return msgpack.Ext(ARRAY, head + value.tobytes())


def _unpack(code: int, data: memoryview) -> Any:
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
    except (msgspec.DecodeError, ValueError, IndexError, RecursionError, OverflowError, struct.error):
        return Died()
    if isinstance(reply, Ran):
        reply.kept = {name: plain(value) for name, value in reply.kept.items()}
        reply.message = reply.message[:MAX_TEXT]
    elif isinstance(reply, Answer):
        reply.outcomes = [
            Outcome(plain(o.value), o.error, o.message[:MAX_TEXT], o.printed, o.mutated) for o in reply.outcomes
        ]
    elif isinstance(reply, Need):
        reply.args = [plain(value) for value in reply.args]
        reply.kwargs = {name: plain(value) for name, value in reply.kwargs.items()}
    return reply
