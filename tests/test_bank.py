"""What must hold of every exercise in the bank."""

import re
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from support import BIN, marks_for, run, simulator

from mlbank.authoring import catalogue, translate
from mlbank.authoring.proofs import flaws
from mlbank.course.folders import BANK, Course
from mlbank.course.language import engine_catalog
from mlbank.judge.trusted import open_exercise

COURSE = Course(BANK)
NAMES = COURSE.assignments()


def test_check_passes():
    assert run(BIN / "mlbank", "check", cwd=BANK).stderr.count(": sound") == len(NAMES) == 36


@pytest.mark.parametrize("name", NAMES)
def test_sound_for_200_secrets_and_ids(name):
    assert list(flaws(open_exercise(COURSE, name, ""), [f"secret {n}" for n in range(200)])) == []


@pytest.mark.parametrize("name", NAMES)
def test_each_mistake_and_method_as_a_confined_hand_in(name):
    questions = simulator(name).questions
    for answers in turns({q: x.alternatives for q, x in questions.items()}):
        marks = marks_for(name, **answers)
        assert {marks[q].status for q in questions} == {"correct"}, answers
    # Mistakes in two links of a chain could be one slip and what follows from it, so they are made apart.
    depths = {q: sum(helper.kind == "by_hand" for helper in x.helpers()) for q, x in questions.items()}
    for depth in set(depths.values()):
        for answers in turns({q: simulator(name).mistakes(q) for q in questions if depths[q] == depth}):
            marks = marks_for(name, **answers)
            for q, given in answers.items():
                question, mark = questions[q], marks[q]
                assert mark.score == 0 or (question.by_entry and mark.score < mark.max_score), (given, mark)
                # On few numbers, an inherited mistake may give what another does.
                may_meet = question.own or given not in question.listed
                assert mark.verdict.mistake == given.label or (may_meet and mark.verdict.mistake), (given, mark)


def turns(pools):
    """One answer from each question's pool at a time, until all have been given."""
    for turn in range(max(map(len, pools.values()))):
        yield {question: pool[turn % len(pool)] for question, pool in pools.items() if pool}


def executed(path, **options):
    notebook = nbformat.read(path, 4)
    where = {"metadata": {"path": str(path.parent)}}
    NotebookClient(notebook, skip_cells_with_tag="none", timeout=600, resources=where, **options).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def draws(cell):
    return any("image/png" in output.get("data", {}) for output in cell.outputs)


@pytest.mark.parametrize("name", NAMES)
def test_the_source_runs_in_a_real_kernel_and_ends_with_a_picture(name):
    cells = executed(COURSE.folder("source", name) / f"{name}.ipynb")
    assert [output.text for cell in cells for output in cell.outputs if output.get("name") == "stderr"] == []
    assert draws(cells[-1])


@pytest.mark.parametrize("name", NAMES)
def test_the_release_runs_in_a_real_kernel_and_fails_only_for_want_of_answers(name):
    cells = executed(COURSE.folder("release", name) / f"{name}.ipynb", allow_errors=True)
    errors = [(i, out.ename) for i, cell in enumerate(cells) for out in cell.outputs if out.output_type == "error"]
    assert {error for _, error in errors} <= {"NotImplementedError", "NameError", "NotYet"}
    assert errors[0][1] == "NotImplementedError"
    assert any(map(draws, cells))


@pytest.mark.parametrize("name", NAMES)
def test_students_need_only_numpy_and_matplotlib(name):
    code = "\n".join(cell.source for cell in simulator(name).lesson.cells if cell.kind == "code")
    imported = set(re.findall(r"^\s*(?:import|from) (\w+)", code, re.MULTILINE))
    assert imported - sys.stdlib_module_names <= {"numpy", "matplotlib", "mpl_toolkits"}


def test_the_engines_messages_are_translated():
    assert list(translate.gaps(engine_catalog("ko"), translate.engine_texts())) == []


def test_the_catalogue_is_current():
    assert (BANK / "docs" / "catalogue.md").read_text() == catalogue.page(COURSE)
