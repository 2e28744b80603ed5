import shutil

import pytest
from support import LESSONS, CourseDir

from mlbank.authoring.release import release
from mlbank.course.folders import BANK, CONFIG, Course


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A released course of a few lessons. Copying it is far quicker than `mlbank init`."""
    root = tmp_path_factory.mktemp("template")
    shutil.copy(BANK / CONFIG, root)
    shutil.copytree(BANK / "reference_solutions" / "shared", root / "reference_solutions" / "shared")
    for name in LESSONS:
        shutil.copytree(BANK / "source" / name, root / "source" / name)
        shutil.copy(BANK / "reference_solutions" / f"{name}.py", root / "reference_solutions")
        release(Course(root), name)
    return root


@pytest.fixture
def course(template, tmp_path):
    return CourseDir(shutil.copytree(template, tmp_path / "course"))
