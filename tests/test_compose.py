"""`mlbank new --from`"""

import json
import shutil

import authors
import pytest
from damage import text
from support import BIN, CourseDir, run, solved
from test_bank import NAMES, executed

from mlbank.authoring import compose
from mlbank.course.folders import BANK, Course
from mlbank.course.language import LANGUAGES
from mlbank.demo.simulate import Simulator


def sources(*names):
    return [word for name in names for word in ("--from", name)]


def released(course, name):
    return json.loads((course.root / "release" / name / f"{name}.ipynb").read_text())["cells"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_whole_bank_composes_in_either_order(tmp_path, language):
    """Between them, the two orders have every clash that any two lessons have."""
    run(BIN / "mlbank", "init", "course", "--language", language, cwd=tmp_path)
    course = CourseDir(tmp_path / "course")
    course.mlbank("new", "forwards", *sources(*NAMES))
    course.mlbank("new", "backwards", *sources(*reversed(NAMES)))
    course.mlbank("check", "forwards", "backwards")
    cells = released(course, "backwards")
    assert sum("student_id_answer" in str(cell["metadata"]) for cell in cells) == 1
    assert sum(text(cell).count("제출하기 전에" if language == "ko" else "Before you hand in") for cell in cells) == 1


def test_each_question_alone_brings_what_it_needs(course):
    bank, names = Course(BANK), []
    lessons = {name: list(compose.take(bank, name, []).lesson.questions) for name in NAMES}
    for turn in range(max(map(len, lessons.values()))):
        names.append(f"turn_{turn}")
        course.mlbank("new", names[-1], *sources(*(f"{name}:{q[turn]}" for name, q in lessons.items() if q[turn:])))
    course.mlbank("check", *names)


def test_a_homework_is_graded_as_its_lessons_are_and_outlives_them(course):
    said = course.mlbank("new", "hw", *sources("lms:gradient", "gradient_ascent:ascent_step,my_theta", "slack")).stderr
    assert "gradient (as gradient_2)" in said
    assert "The others need sigmoid" in said
    prose = " ".join(map(text, released(course, "hw")))
    assert "Write `gradient_2`" in prose
    assert "gradient_descent" not in prose
    executed(course.root / "source/hw/hw.ipynb")

    simulator = Simulator(Course(course.root), "hw")
    mean = next(mistake for mistake in simulator.mistakes("gradient_2") if mistake.label == "mean")
    download = course.root / "download"
    download.mkdir()
    (download / "right.ipynb").write_text(json.dumps(simulator.notebook("right")))
    (download / "mean.ipynb").write_text(json.dumps(simulator.notebook("mean", {"gradient_2": mean})))
    (download / "lesson.ipynb").write_text(json.dumps(solved("slack", "lesson")))
    course.mlbank("grade", "--from", download)
    assert list(course.marks("slack")) == ["lesson"]

    shutil.rmtree(course.root / "source/gradient_ascent")
    (course.root / "reference_solutions/gradient_ascent.py").unlink()
    shutil.rmtree(course.root / "reference_solutions/shared")
    course.mlbank("grade", "hw", "--force")
    marks = course.marks("hw")
    assert {row["status"] for row in marks["right"].values()} == {"correct"}
    assert {name: row["mistake"] for name, row in marks["mean"].items() if not row["score"]} == {"gradient_2": "mean"}


def test_lessons_of_ones_own_and_homeworks_compose_too(course):
    for name, factor in (("twice", 2), ("thrice", 3)):
        cells = [
            authors.given(f"factor = int(open('{name}.txt').read())"),
            authors.answer("scale", "def scale(x, factor=factor):\n    return factor * x"),
            authors.hidden("scaling", f"assert scale(1) == {factor}"),
        ]
        authors.write(course, name, cells)
        (course.root / "source" / name / f"{name}.txt").write_text(str(factor))
    course.mlbank("new", "first", *sources("twice", "slack:scores", "thrice", "hard_margin:scores"))
    course.mlbank("new", "second", *sources("hard_margin:scores", "first"))
    course.mlbank("check", "first", "second")


def test_a_wrong_source_is_named_and_nothing_is_written(course):
    assert "no assignment called slak" in course.mlbank("new", "hw", *sources("slak"), expect=2).stderr
    assert "It has: xi, my_xi" in course.mlbank("new", "hw", *sources("slack:x1"), expect=2).stderr
    assert not (course.root / "source/hw").exists()
