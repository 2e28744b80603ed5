"""The feedback page and the class report, in a real browser."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from browser import MARKUP, PHONE, injected, needs_browser, tab, unfold
from support import NOT_CLIPPED, CourseDir, simulator, solved

from mlbank.demo.simulate import code_cell

HOSTILE = f"{MARKUP} #1 100% 가상"
UNKNOWN = "def slack(X, y, theta, theta0):\n    return (X @ theta) ** 3 + y * theta0"
LONG = "w" * 300
QUESTIONS = ["xi", "my_xi", "scores", "slack", "places", "total_slack", "upset"]
COMMENT = rf"""{MARKUP} ![picture](pixel.png) $\text{{{MARKUP}}}$ $\href{{pixel.png}}{{x}}$ $\frac{{$
Compare $\mathbb R$ with {LONG}

$$\begin{{aligned}} a &= {" + x" * 60} \\ &< b \end{{aligned}}$$

\begin{{equation}} c \end{{equation}}"""


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    course = CourseDir(shutil.copytree(template, tmp_path_factory.mktemp("pages") / "course"))
    course.configure('c.MLBank.due = {"slack": "2027-03-14 12:00"}', "c.MLBank.late_penalty = 0.1")
    course.hand_in("right", solved(student="right"))
    course.hand_in("blank", solved(student="right", **dict.fromkeys(QUESTIONS)))
    late = course.hand_in("late", solved(student="late", slack=NOT_CLIPPED))
    (late / "timestamp.txt").write_text("2027-03-15 13:00:00 UTC")
    course.hand_in("unclipped", solved(student="unclipped", slack=NOT_CLIPPED))
    course.hand_in("odd_1", solved(student="odd_1", slack=f"{UNKNOWN}  # {MARKUP}"))
    course.hand_in("odd_2", solved(student="odd_2", slack=f"{UNKNOWN}  # {MARKUP} {LONG}"))
    notebook = solved(student=HOSTILE, slack=f"def slack(X, y, theta, theta0):\n    raise ValueError({MARKUP!r})")
    notebook["cells"].append(code_cell(f"print({MARKUP!r}); raise type({MARKUP!r}, (Exception,), {{}})"))
    folder = course.hand_in(HOSTILE, notebook)
    (folder / "slack.ipynb").rename(folder / f"`{MARKUP} [a](b).ipynb")
    folder = course.root / "submitted" / "unreadable" / "slack"
    folder.mkdir(parents=True)
    (folder / f"{MARKUP}.ipynb").write_text('{"cells": [')
    course.mlbank("grade", expect=1)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        db.execute("UPDATE student SET last_name = ? WHERE id = ?", (MARKUP + LONG, HOSTILE))
    course.mlbank("mark", HOSTILE, "slack", "slack", 1, "--comment", COMMENT)
    course.hand_in("newcomer", solved())
    course.hand_in("newcomer", solved("normal_equation"), "normal_equation")
    assert course.mlbank("report", expect=1).stdout.strip() == str(course.root / "report.html")
    return course


@pytest.fixture(scope="module")
def visit(graded):
    """Opens a student's page, or the report, unfolded on a phone, and checks what must hold of every page."""
    with tab(viewport=PHONE) as (page, requests):

        def visit(student=None):
            requests.clear()
            page.goto((graded.root / (f"feedback/{student}/slack/slack.html" if student else "report.html")).as_uri())
            unfold(page)
            assert requests == [page.url]
            assert not injected(page)
            assert page.locator("script, img, link, iframe, math [href]").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
            assert not any(secret in page.content() for secret in ("HIDDEN TESTS", "verify(", "BEGIN SOLUTION"))
            return page

        yield visit


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


@needs_browser
def test_feedback_gives_the_total_the_hint_and_a_failing_input(graded, visit):
    page = visit("late")
    assert texts(page, ".total") == ["8.2 / 14"]
    assert "Handed in late: 2.8 points were taken off." in page.inner_text("body")
    (lost,) = texts(page, "section.lost")
    hint = graded.marks("slack", expect=1)["late"]["slack"]["message"]
    for part in ("slack wrong · 0 / 3", "return 1 - scores(X, y, theta, theta0)", hint, "Your result: [", "Expected"):
        assert part in lost
    # Laid out as mathematics: the subscript sits lower than its base.
    base, subscript = (part.bounding_box() for part in page.locator("section.lost msub").first.locator("> *").all())
    assert subscript["y"] > base["y"]


@needs_browser
def test_feedback_on_blank_work_shows_no_model_answer(graded, visit):
    shown = visit("blank").inner_text("body")
    cells = json.loads((graded.root / "source/slack/slack.ipynb").read_text())["cells"]
    sources = ["".join(cell["source"]) for cell in cells]
    answers = [s.split("### BEGIN SOLUTION")[1].split("### END")[0].strip() for s in sources if "BEGIN SOLUTION" in s]
    answers = [answer for answer in answers if "student_id" not in answer]
    assert len(answers) == 6
    assert not [answer for answer in answers if answer in shown]


@needs_browser
def test_markup_stays_text_in_feedback(visit):
    page = visit(HOSTILE)
    for place in ("h1 + div", "section.lost details pre", "section.lost > pre", "blockquote", "ul"):
        assert MARKUP in page.inner_text(place)
    assert page.locator("ul a").count() == 0
    assert page.locator("blockquote mtr").count() == 2
    assert page.locator("blockquote math[display=block]").count() == 2
    assert "ℝ" in page.locator("blockquote").text_content()


@needs_browser
def test_an_unreadable_hand_in_is_told_so_once_and_has_no_zero(visit):
    page = visit("unreadable")
    assert texts(page, ".total") == ["– / 14"]
    (message,) = texts(page, ".hint")
    assert message.startswith(f"The hand-in could not be read. Please contact the staff. {MARKUP}.ipynb")


@needs_browser
def test_the_report_opens_with_what_needs_a_person(visit):
    page = visit()
    assert texts(page, "h2") == ["Needs you", "slack"]
    assert texts(page, "#needs h3") == ["normal_equation", "slack"]
    _, ungraded, unreadable, ids = texts(page, "#needs .entry")
    assert ungraded == "1 Not graded yet. Run mlbank grade. newcomer"
    assert f"{MARKUP}.ipynb: its JSON is cut off" in unreadable
    assert "blank, right all typed the id 'right'" in ids


@needs_browser
def test_the_report_sums_up_the_class(visit):
    page = visit()
    assert texts(page, ".figures div") == ["8 handed in", "9.6 mean, of 14", "11 median", "1 with no total yet"]
    spread = "Hand-ins by mark: 1 from 0, 1 from 8, 3 from 11, 1 from 12, 1 from 14"
    assert page.get_attribute(".spread", "aria-label") == spread
    assert texts(page, ".questions tr")[3:5] == ["scores 86%", "slack 14%"]
    (mistake,) = texts(page, ".mistakes .entry")
    assert mistake.startswith("2 slack · not_clipped · 25% of hand-ins Points beyond the margin")
    assert mistake.endswith("late unclipped")
    assert texts(page, ".groups .who") == ["odd_1 odd_2"]
    assert page.locator(".groups pre").first.inner_text() == f"{UNKNOWN}  # {MARKUP}"
    assert texts(page, ".late tr")[1:] == ["late 2 2.8"]
    assert any(f"The notebook was found as '{MARKUP}" in note for note in texts(page, ".mended .entry"))
    assert texts(page, ".totals td.number") == ["12", "0", "8.2", "11", "11", "14", "11", "–"]


@needs_browser
def test_the_report_links_to_feedback_from_wherever_it_is_written(graded, visit, tmp_path):
    graded.mlbank("report", "slack", "--to", tmp_path / "elsewhere" / "week.html", expect=1)
    page = visit()
    for address in (page.url, (tmp_path / "elsewhere" / "week.html").as_uri()):
        page.goto(address)
        page.click(".totals summary")
        page.locator(".totals tr", has_text=HOSTILE).locator("a").click()
        assert page.inner_text(".total") == "12 / 14"


@needs_browser
def test_the_report_links_to_an_unreadable_file_and_shows_comments_as_text(graded, visit):
    page = visit()
    link = page.get_by_text("(what was handed in)").evaluate("link => link.href")
    assert link == (graded.root / "submitted" / "unreadable" / "slack" / f"{MARKUP}.ipynb").as_uri()
    assert MARKUP in page.inner_text(".comments td.cause")


@needs_browser
def test_a_misconception_is_ranked_by_its_students_across_questions(course, visit):
    mistakes = {each.label: each for each in simulator("slack").questions["slack"].mistakes}
    work = {"a": ["xi", "slack"], "b": ["my_xi"], "c": ["slack"], "d": ["xi"]}
    for student, questions in work.items():
        course.hand_in(student, solved(student=student, **dict.fromkeys(questions, mistakes["not_clipped"])))
    for student in "efg":
        course.hand_in(student, solved(student=student, slack=mistakes["absolute_value"]))
    course.mlbank("grade")
    course.mlbank("report")
    page = visit()
    page.goto((course.root / "report.html").as_uri())
    assert texts(page, ".mistakes .entry > b") == ["4", "3"]
    assert texts(page, ".mistakes .who") == ["a b c d", "e f g"]
    second = page.locator(".mistakes .entry").last
    assert "Write slack, which returns" in second.locator(".prompt").inner_text()
    assert "return abs(1 - " in second.locator(".beside > pre").inner_text()


def test_a_report_before_any_hand_in_says_so(course):
    course.mlbank("report")
    assert "There are no hand-ins yet." in (course.root / "report.html").read_text()
