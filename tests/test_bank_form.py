"""The form that every lesson keeps: credit by entry, figures without words, and one Korean word for each term."""

import re

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from overlooking import exercise

from mlbank.course.folders import BANK, Course
from mlbank.course.language import read_catalog
from mlbank.course.listing import listings
from mlbank.course.notebook import read_cells

COURSE = Course(BANK)
LESSONS = {lesson.name: lesson for lesson in listings(COURSE)}


@pytest.mark.parametrize("name", LESSONS)
def test_a_list_by_hand_gets_credit_by_entry(name):
    for question in exercise(name).questions.values():
        if question.kind not in ("function", "choice") and not (question.view or question.requirements):
            value = exercise(name).key(question.name, "s001").expected[0]
            assert question.by_entry or (not isinstance(value, list | dict) and np.size(value) == 1), question.name


def words(text):
    """Runs of letters, other than LaTeX's commands and the names of functions. Two letters may be a product."""
    plain = re.sub(r"\\[A-Za-z]+", " ", text)
    return set(re.findall(r"[^\W\d_]{3,}", plain)) - {"log", "exp", "max", "min", "XOR", "RBF", "SVM", "LMS", "Var"}


@pytest.mark.parametrize("name", LESSONS)
def test_figures_hold_symbols_and_no_words(name, monkeypatch):
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: None)
    namespace, texts = {}, set()
    for cell in read_cells(COURSE.folder("source", name) / f"{name}.ipynb"):
        if cell.kind == "code" and cell.role != "test":
            exec(cell.source, namespace)
    for figure in map(pyplot.figure, pyplot.get_fignums()):
        figure.draw_without_rendering()
        texts |= {text.get_text() for text in figure.findobj(Text) if text.get_visible()}
    pyplot.close("all")
    assert texts
    assert set(filter(words, texts)) == set()


@pytest.mark.parametrize("name", LESSONS)
def test_korean_keeps_to_its_terms_and_has_no_english_in_formulas(name):
    korean = "\n".join(read_catalog(COURSE.translation(name, "ko")).values())
    about_svms = LESSONS[name].part == "Support vector machines" or name == "project_svm"
    assert re.findall(r".{0,10}(?:파라미터|샘플).{0,10}", korean) == []
    assert about_svms or re.findall(r".{0,10}특징.{0,10}", korean) == []
    assert [text for text in re.findall(r"\\(?:text|textrm|mbox)\{(.*?)\}", korean) if re.search("[a-z]", text)] == []
