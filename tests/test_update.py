"""`mlbank update`, on a course that the first release made."""

import json
import shutil
import subprocess

import pytest
from support import CourseDir, solved
from test_upgrade import FIRST_RELEASE, OldCourse

from mlbank.authoring import editions
from mlbank.course.folders import BANK, CONFIG, Course

pytestmark = pytest.mark.xdist_group("update")
KEPT = ["slack", "lms", "dual", "single_update", "gradient_ascent"]


@pytest.fixture(scope="module", params=["en", "ko"])
def first(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("update")
    archive = subprocess.run(["git", "archive", "--prefix=old/", FIRST_RELEASE], cwd=BANK, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the first release's commit")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    for path in (folder / "old/source").iterdir():
        if path.name not in KEPT:
            shutil.rmtree(path)
    (folder / "course").mkdir()
    OldCourse(folder / "course").mlbank("init", ".", "--language", request.param)
    return folder / "course"


@pytest.fixture
def old(first, tmp_path):
    return CourseDir(shutil.copytree(first, tmp_path / "course"))


def as_in_the_bank(course, name):
    return all(
        path.exists() and editions.digest(path, path.read_bytes()) == editions.digest(path, data)
        for path, data in editions.lesson_files(Course(course.root), name).items()
    )


def append(path, text):
    path.write_text(path.read_text() + text)


def test_only_what_is_safe_is_replaced_unless_it_is_named(old):
    append(old.root / "reference_solutions/lms.py", "# mine\n")
    old.hand_in("s001", solved())
    old.mlbank("grade")
    old.mlbank("mark", "s001", "slack", "xi", "1")
    notebook = old.root / "source/dual/dual.ipynb"
    notebook.write_text(
        json.dumps(json.loads(notebook.read_text())).replace('"execution_count": null', '"execution_count": 3')
    )
    config = old.root / CONFIG
    config.write_text(config.read_text().replace('c.ExportApp.plugin_class = "mlbank.plugins.Export"', ""))

    said = old.mlbank("update").stderr
    assert "lms: you have edited reference_solutions/lms.py" in said
    assert "slack: it has hand-ins" in said
    assert {name for name in KEPT if as_in_the_bank(old, name)} == {"dual", "single_update", "gradient_ascent"}
    assert not (old.root / "source/mercer").exists()
    assert "mlbank.plugins.Export" in config.read_text()
    assert not (old.root / "backups").exists()
    old.mlbank("release", "lms")
    old.mlbank("check", "dual", "single_update", "lms")
    assert old.marks()["s001"]["scores"]["score"] == 2

    old.mlbank("update", "lms", "slack", "mercer")
    assert all(as_in_the_bank(old, name) for name in (*KEPT, "mercer"))
    (backup,) = (old.root / "backups").glob("*/reference_solutions/lms.py")
    assert backup.read_text().endswith("# mine\n")
    old.mlbank("grade")
    assert [old.marks()["s001"][name]["score"] for name in ("xi", "scores")] == [1, 2]
    assert "Already up to date" in old.mlbank("update").stderr


def test_init_again_replaces_nothing_and_brings_nothing_back(old):
    before = (old.root / "reference_solutions/slack.py").read_text()
    said = old.mlbank("init", ".").stderr
    assert "slack: the bank has a newer edition" in said
    assert (old.root / "reference_solutions/slack.py").read_text() == before
    assert not (old.root / "source/mercer").exists()


def test_a_new_lesson_is_added_and_a_shared_module_does_not_change_under_hand_ins(old):
    old.mlbank("update")
    # Make it a course of a bank that lacked one lesson, and had another edition of a shared module.
    shared = old.root / "reference_solutions/shared/logistic.py"
    append(shared, "# earlier\n")
    record = json.loads((old.root / editions.RECORD).read_text())
    record["single_update"].append(editions.digest(shared, shared.read_bytes()))
    del record["mercer"]
    (old.root / editions.RECORD).write_text(json.dumps(record))
    old.hand_in("s001", solved("gradient_ascent"), "gradient_ascent")
    said = old.mlbank("update").stderr
    assert "Added, and released: mercer" in said
    assert "single_update: gradient_ascent also uses reference_solutions/shared/logistic.py" in said
    assert shared.read_text().endswith("# earlier\n")


def test_a_lesson_that_cannot_be_released_is_put_back(old):
    source = old.root / "source/slack/slack.ipynb"
    source.write_text(source.read_text().replace("places", "spots"))
    module = old.root / "reference_solutions/slack.py"
    module.write_text(module.read_text().replace("places", "spots"))
    old.mlbank("release", "slack")
    old.hand_in("s001", solved())
    old.mlbank("grade")
    old.mlbank("mark", "s001", "slack", "spots", "1")
    assert "slack is left as it was" in old.mlbank("update", "slack", expect=1).stderr
    assert "spots" in module.read_text()
    assert old.marks()["s001"]["spots"]["score"] == 1
