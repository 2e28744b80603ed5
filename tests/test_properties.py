"""Seeded property tests and fuzzing. MLBANK_FUZZ multiplies the number of examples."""

import copy
import json
import os
import random
from functools import cache

import damage
import msgspec
import numpy as np
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from support import assignment, simulator, solved

from mlbank.coach.calls import Outcome
from mlbank.course.folders import BANK, Course
from mlbank.grading.trial import record_of
from mlbank.intake.files import HandIn
from mlbank.judge.diagnose import diagnose
from mlbank.run import wire

NAMES = Course(BANK).assignments()
FUZZ = int(os.environ.get("MLBANK_FUZZ", "1"))


def examples(count):
    options = settings(max_examples=count * FUZZ, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    return lambda test: seed(FUZZ)(options(test))


def marks(name, files):
    """Less those that a person gives."""
    every = record_of(assignment(name), HandIn("s001", files)).marks
    return [mark for mark in every if mark.question in simulator(name).questions]


SCRATCH = [
    "1 / 0", "def (", "input()", "exit()", "import os; os._exit(1)", "%matplotlib inline", "!pip install numpy",
    "print('x' * 10**5)", "import warnings; warnings.warn('w')", "from google.colab import drive", "np = None",
]  # fmt: skip


def harm(notebook, name, luck):
    """One kind of damage that a careful teaching assistant would see past."""
    lesson = simulator(name).lesson
    question = luck.choice(list(simulator(name).questions))
    answer, stub = f"{question}_answer", lesson.cells[lesson.answer_slot[question]].source
    given = luck.choice([cell.grade_id for cell in lesson.cells if cell.role == "given"])
    return luck.choice(
        [
            lambda: damage.added(notebook, luck.choice(SCRATCH), before=answer),
            lambda: damage.added(notebook, luck.choice(SCRATCH), after=answer),
            lambda: damage.added(notebook, f"{question} = 7"),
            lambda: damage.edited(notebook, answer, below=luck.choice(["raise NotImplementedError()", "1 / 0"])),
            lambda: damage.edited(notebook, answer, above="%matplotlib inline"),
            lambda: damage.edited(notebook, question, "assert False"),
            lambda: damage.edited(notebook, given, below="extra = 1"),
            lambda: damage.duplicated(notebook, luck.choice([question, given, answer])),
            lambda: damage.duplicated(notebook, answer, stub),
            lambda: damage.retyped(notebook, answer, luck.choice(["markdown", "raw"])),
            lambda: damage.deleted(notebook, luck.choice([question, given])),
        ]
    )()


@examples(120)
@given(st.sampled_from(NAMES), st.integers(0, 2**32))
def test_harmless_damage_never_moves_a_mark(name, number):
    luck, questions = random.Random(number), simulator(name).questions
    slips = luck.sample([q for q in questions if questions[q].mistakes], luck.choice([0, 0, 1, 3]))
    notebook = solved(name, **{q: luck.choice(simulator(name).mistakes(q)) for q in slips})
    before = [(m.question, m.score) for m in marks(name, {f"{name}.ipynb": damage.saved(notebook)})]
    assert slips or all(score for _, score in before)
    for _ in range(luck.randint(1, 6)):
        try:
            notebook = harm(notebook, name, luck)
        except ValueError:  # its cell has been deleted already
            continue
    editors = [damage.from_colab, damage.from_vs_code, damage.crlf, damage.old_metadata, damage.with_outputs]
    # Order and labels each tell which cell is the answer, so a notebook may lose one of them but not both.
    one_of = luck.choice([damage.unlabelled, lambda n: damage.shuffled(n, luck), lambda n: n])
    for change in [*luck.sample(editors, 2), one_of]:
        notebook = change(notebook)
    data = damage.saved(notebook, luck.choice(["utf-8", "utf-8-sig"]), luck.choice(["\n", "\r\n"]))
    files = luck.choice(
        [{f"{name}.ipynb": data}, {"과제 (1).ipynb.txt": data}, {"a.zip": damage.zipped({"x/y.ipynb": data})}]
    )
    assert [(m.question, m.score) for m in marks(name, files)] == before


TEXT = st.text(st.characters(exclude_categories=[]), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from(["code", "slack_answer", "xi"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "image/png", "tags"]), inner),
    max_leaves=5,
)
PYTHON = st.lists(
    st.sampled_from(
        [*"()[]:=,'\"\\%!?#\n\t\0\f", "\n    ", " ", "xi", "slack", "def ", "class ", "return ", "lambda", "%%time\n",
         "%time ", "await ", "del ", "global ",
         "import ", "from x import *", "1", '"""', "```\n", "raise ", "@", "\u2028"]
    ),
    max_size=25,
).map("".join)  # fmt: skip


@cache
def all_wrong():
    """A known mistake by hand may have some entries right, so those answers are wrong throughout."""
    bank, luck = simulator("slack"), random.Random(0)
    wrong = {name: q.mistakes[0] for name, q in bank.questions.items() if q.kind != "by_hand"}
    return solved(**{name: wrong.get(name) or bank.unlisted(name, "s001", luck) for name in bank.questions})


def assert_nothing_is_earned(files):
    for mark in marks("slack", files):
        assert mark.status != "grader_fault", mark.verdict.detail
        assert not mark.score


@examples(150)
@given(st.data())
def test_any_structure_or_code_is_survived(data):
    notebook = copy.deepcopy(all_wrong())
    for _ in range(data.draw(st.integers(1, 8))):
        cell = data.draw(st.sampled_from(notebook["cells"]))
        labels = cell["metadata"].get("nbgrader") if isinstance(cell["metadata"], dict) else None
        holder = data.draw(st.sampled_from([cell, labels if isinstance(labels, dict) else cell]))
        key = data.draw(st.sampled_from([*holder, "attachments", "source"]))
        holder[key] = data.draw(JSON | PYTHON)
    notebook[data.draw(st.sampled_from(["metadata", "nbformat", "worksheets", "other"]))] = data.draw(JSON)
    assert_nothing_is_earned({"slack.ipynb": json.dumps(notebook).encode()})


@examples(200)
@given(
    st.booleans(), st.lists(st.tuples(st.integers(-300, 10**5), st.binary(max_size=4), st.integers(0, 4)), max_size=4)
)
def test_any_bytes_are_survived(as_zip, changes):
    data = damage.saved(all_wrong())
    data = bytearray(damage.zipped({"a/slack.ipynb": data, "a/b.py": b""}) if as_zip else data)
    for place, new, gone in changes:
        data[place % len(data) : place % len(data) + gone] = new
    assert_nothing_is_earned({"work.zip" if as_zip else "slack.ipynb": bytes(data)})


ARRAYS = st.builds(
    lambda shape, fill: np.full(shape, fill), st.lists(st.integers(0, 3), max_size=4), st.floats() | st.booleans()
)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers(-(2**63), 2**64 - 1) | st.text(max_size=5) | st.binary(max_size=3) | ARRAYS
    | st.builds(msgspec.msgpack.Ext, st.integers(0, 3), st.binary(max_size=20)) | st.sampled_from(["1/0", "9" * 400]),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=1), inner, max_size=1),
    max_leaves=12,
)  # fmt: skip


@examples(600)
@given(st.sampled_from(NAMES), st.data())
def test_any_reply_is_survived(name, data):
    exercise = simulator(name).exercise
    key = exercise.key(data.draw(st.sampled_from(list(exercise.questions))), "s001")
    outcome = st.builds(Outcome, VALUES, st.sampled_from(["", "", "", "ValueError", "print", "x"]), st.text(max_size=5))
    first, second = data.draw(outcome), data.draw(outcome)
    body = bytearray(wire.frame(wire.Answer("x", [second, *[first] * (len(key.cases) - 1)]))[wire.HEADER.size :])
    if data.draw(st.booleans()):
        body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))
    reply = wire.read_reply(bytes(body))
    if isinstance(reply, wire.Answer) and len(reply.outcomes) == len(key.cases):
        if key.passes(reply.outcomes):
            assert key.question.kind != "function"  # a single value may be guessed
        else:
            verdict = diagnose(key, reply.outcomes)
            assert msgspec.json.encode(verdict)
            assert verdict.score(1) == 0


@examples(40)
@given(st.binary(max_size=40), st.sampled_from(["", "def slack(*a):\n    "]), st.booleans())
def test_noise_on_the_channel_earns_nothing(noise, place, framed):
    noise = wire.HEADER.pack(len(noise)) + noise if framed else noise
    notebook = damage.edited(copy.deepcopy(all_wrong()), "slack_answer", f"import os\n{place}os.write(3, {noise!r})")
    assert_nothing_is_earned({"slack.ipynb": damage.saved(notebook)})


def test_forged_replies_earn_nothing():
    forged = wire.frame(wire.Ran(score=99, values={"xi": True, "slack": True})) * 50 + wire.frame(
        wire.Answer("slack", [])
    )
    notebook = damage.added(copy.deepcopy(all_wrong()), f"import os\nos.write(3, {forged!r})", before="xi_answer")
    assert_nothing_is_earned({"slack.ipynb": damage.saved(notebook)})
