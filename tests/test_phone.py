"""A lesson's own mathematics on a narrow screen, in a real browser."""

import shutil

from browser import PHONE, needs_browser, tab, unfold
from support import solved

from mlbank.course.folders import BANK


@needs_browser
def test_a_long_formula_in_a_question_fits_a_phone(course):
    shutil.copytree(BANK / "source/logistic_likelihood", course.root / "source/logistic_likelihood")
    shutil.copy(BANK / "reference_solutions/logistic_likelihood.py", course.root / "reference_solutions")
    course.mlbank("release", "logistic_likelihood")
    course.hand_in("s001", solved("logistic_likelihood", reasons="0"), "logistic_likelihood")
    course.mlbank("grade")
    with tab(viewport=PHONE) as (page, _requests):
        page.goto((course.root / "feedback/s001/logistic_likelihood/logistic_likelihood.html").as_uri())
        unfold(page)
        question = page.locator("section.lost details").first
        assert question.locator("math[display=block]").count()
        assert question.evaluate("box => box.scrollWidth - box.clientWidth") == 0
