"""Assert cells, bank questions and answers for a person, in one notebook."""

import re

import authors
import pytest
from authors import answer, cell, hidden, verified

MODULE = """
from mlbank.exercise import question

@question(inputs=lambda rng: [(float(rng.uniform(1, 9)),) for _ in range(3)], examples=[(0.5,)])
def double(x):
    return 2 * x

double.alternative(double.reference)
"""
ESSAY = """
Doubling is linear.

=== BEGIN RUBRIC ===
- linear (2): Says that it is `linear`.
- example (1.5): Gives an <b>example</b>.
- proof (1): Proves it.
- long (-0.5): Is far too long.
=== END RUBRIC ===
"""
NO_PLUS = 'import inspect\nassert "+" not in inspect.getsource(double), "Multiply."'
HALF = 'secret = 38\nassert half(secret) == 19, f"half({secret}) is off."'
CELLS = [
    answer("double", "def double(x):\n    return x * 2"),
    verified("mixed", "double", NO_PLUS, visible="assert double(1) == 2"),
    answer("half", "def half(x):\n    return x / 2"),
    hidden("halving", HALF, points=2, visible="assert half(2) == 1"),
    cell(ESSAY, "essay", "markdown", solution=True, grade=True, points=4),
]
STUDENTS = {
    "right": {},
    "adds": {"double": "def double(x):\n    return x + x"},
    "triples": {"double": "def double(x):\n    return x * 3"},
    "fitted": {"half": "def half(x):\n    return 1"},
    "raises": {"half": "def half(x):\n    assert x < 9, f'It is {x}'\n    return 1"},
}


@pytest.fixture
def mixed(course):
    authors.write(course, "mixed", CELLS, MODULE)
    course.mlbank("release", "mixed")
    for student, answers in STUDENTS.items():
        course.hand_in(student, authors.filled(course, "mixed", **answers, essay="It is linear."), "mixed")
    course.mlbank("grade", "mixed")
    return course


def test_every_hidden_line_counts_and_none_is_shown_unless_asked(mixed):
    mixed.mlbank("check", "mixed")
    assert "RUBRIC" not in (mixed.root / "release/mixed/mixed.ipynb").read_text()
    marks = mixed.marks("mixed", expect=1)
    assert {student: [row["score"] for row in rows.values()] for student, rows in marks.items()} == {
        "right": [4, 2, None],
        "adds": [0, 2, None],
        "triples": [0, 2, None],
        "fitted": [4, 0, None],
        "raises": [4, 0, None],
    }
    assert marks["triples"]["double"]["mistake"] == "factor"
    assert "Multiply" not in mixed.page("adds", "mixed")
    mixed.configure("c.MLBank.show_assert_messages = True")
    mixed.mlbank("grade", "mixed")
    marks = mixed.marks("mixed", expect=1)
    assert marks["adds"]["double"]["message"].endswith("Multiply.")
    assert marks["fitted"]["halving"]["message"].endswith("half(…) is off.")
    assert marks["raises"]["halving"]["message"] == "A hidden test raised AssertionError."


def rubric_on(page):
    rows = re.findall(r"<td>([✓✗])</td><td>(\w+)", page)
    return {word: sign for sign, word in rows}


def test_a_marker_picks_items_and_the_student_sees_them(mixed):
    def essay(student):
        return mixed.marks("mixed", expect=None)[student]["essay"]["score"]

    assert "`linear` (2)" in (mixed.root / "autograded/right/mixed/mixed.ipynb").read_text()
    assert "Proves it" not in mixed.page("right", "mixed")
    refused = mixed.mlbank("mark", "right", "mixed", "essay", "--rubric", "lineal", expect=2).stderr
    assert "linear (2): Says" in refused
    assert "no rubric" in mixed.mlbank("mark", "right", "mixed", "double", "--rubric", "linear", expect=2).stderr
    mixed.mlbank("mark", "right", "mixed", "essay", "--rubric", "Linear,long")
    sheet = mixed.root / "marks.csv"
    sheet.write_text(
        "student,assignment,question,rubric\nadds,mixed,essay,linear example proof\nfitted,mixed,essay,none\n"
    )
    mixed.mlbank("mark", "--from", sheet)
    mixed.mlbank("mark", "right", "mixed", "essay", "--comment", "Good.")
    mixed.mlbank("grade", "mixed", "--force")
    assert [essay(student) for student in ("right", "adds", "fitted")] == [1.5, 4, 0]
    page = mixed.page("right", "mixed")
    assert rubric_on(page) == {"Says": "✓", "Gives": "✗", "Proves": "✗", "Is": "✗"}
    assert "<b>example" not in page
    assert "Is" not in rubric_on(mixed.page("adds", "mixed"))
    assert "rubric" in mixed.mlbank("mark", "--history").stdout

    mixed.mlbank("mark", "adds", "mixed", "essay", "3")
    assert rubric_on(mixed.page("adds", "mixed")) == {}
    source = mixed.root / "source/mixed/mixed.ipynb"
    source.write_text(source.read_text().replace("long (-0.5)", "long (-1)"))
    mixed.mlbank("grade", "mixed", expect=None)
    assert "marked by an earlier rubric" in mixed.mlbank("export", "mixed", expect=1).stderr
    mixed.mlbank("mark", "right", "mixed", "essay", "--rubric", "linear,long")
    assert essay("right") == 1
    assert "earlier rubric" not in mixed.mlbank("export", "mixed", expect=1).stderr


REFUSED = {
    "twice": ([verified("twice", "double", 'verify("twice", "half", globals())')], "may call verify only once"),
    "nested": (
        [hidden("double", 'from mlbank import verify\nif True:\n    verify("nested", "double", globals())')],
        "may call verify only once",
    ),
    "two_modules": ([verified("two_modules", "double"), verified("slack", "xi")], "name the modules slack and"),
    "open_rubric": (
        [cell("BEGIN RUBRIC\n- a (1): A.", "e", "markdown", solution=True, grade=True, points=1)],
        "no END",
    ),
    "bad_rubric": (
        [cell(ESSAY.replace("proof (1)", "proof 1"), "e", "markdown", solution=True, grade=True, points=1)],
        "'- proof 1: Proves it.'",
    ),
}


def test_release_refuses_what_it_would_have_to_ignore(course):
    for name, (cells, _message) in REFUSED.items():
        authors.write(course, name, [CELLS[0], *cells], MODULE)
    lines = course.mlbank("release", *REFUSED, expect=1).stderr.splitlines()
    for name, (_cells, message) in REFUSED.items():
        assert any(f"{name}.ipynb" in line and message in line for line in lines), lines
        assert not (course.root / "release" / name).exists()


SECOND_DRAW = """
import numpy as np
from mlbank.exercise import by_hand

@by_hand()
def drawn():
    return np.random.RandomState(5).random(2)[1]
"""


@pytest.mark.parametrize("draw", ["np.random.random()", "legacy.random()", "uniform()"])
def test_a_picture_that_moves_the_global_generator_is_run(course, draw):
    opening = "import numpy as np\nfrom numpy.random import uniform\nlegacy = np.random\nnp.random.seed(5)"
    picture = cell(draw) | {"metadata": {"tags": ["skip-execution"]}}
    cells = [authors.given(opening), picture, *authors.asked("luck", {"drawn": f"drawn = {draw}"})]
    authors.write(course, "luck", cells, SECOND_DRAW)
    course.mlbank("release", "luck")
    course.hand_in("a", authors.filled(course, "luck"), "luck")
    course.mlbank("grade")
    assert course.marks()["a"]["drawn"]["status"] == "correct"
