"""The catalogue's prerequisites, and the twelve-week plan as the manual prints it."""

import pytest
from support import BIN, CourseDir, run

from mlbank.course.folders import BANK, Course
from mlbank.course.language import LANGUAGES
from mlbank.course.listing import listings

LESSONS = {lesson.name: lesson for lesson in listings(Course(BANK))}
COMMANDS = [line.split()[1:] for line in (BANK / "docs/plan.md").read_text().splitlines() if line.startswith("mlbank ")]
WEEKS = [command for command in COMMANDS if command[0] == "new"]
PLANNED = [name for command in COMMANDS for name in (command[3::2] if command in WEEKS else command[1:])]


@pytest.mark.parametrize("order", [list(LESSONS), PLANNED], ids=["catalogue", "plan"])
def test_each_lesson_comes_once_and_after_those_that_it_builds_on(order):
    assert sorted(order) == sorted(LESSONS)
    for place, name in enumerate(order):
        assert set(LESSONS[name].after) <= set(order[:place]), name


def test_only_advanced_lessons_and_projects_build_on_advanced_ones():
    assert {lesson.level for lesson in LESSONS.values()} == {"introductory", "intermediate", "advanced", "project"}
    gentle = {name for name, lesson in LESSONS.items() if lesson.level in ("introductory", "intermediate")}
    for name in gentle:
        assert set(LESSONS[name].after) <= gentle, name


def test_a_week_takes_one_to_a_little_over_two_hours():
    assert len(WEEKS) == 12
    for week in WEEKS:
        assert 60 <= sum(LESSONS[name].minutes for name in week[3::2]) <= 130, week


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_week_composes_and_is_sound(language, tmp_path):
    run(BIN / "mlbank", "init", "course", "--language", language, cwd=tmp_path)
    course = CourseDir(tmp_path / "course")
    for command in COMMANDS:
        course.mlbank(*command)
    assert course.mlbank("check", *(week[1] for week in WEEKS)).stderr.count(": sound") == 12
