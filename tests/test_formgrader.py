"""Formgrader on a real Jupyter server, in a real browser."""

import json
import secrets
import subprocess
import time

import pytest
from browser import MARKUP, injected, needs_browser, tab
from support import BIN, ENV, NOT_CLIPPED, solved

from mlbank.demo.simulate import code_cell


@pytest.fixture
def server(course, tmp_path):
    """The address and token of a server in the course, which shares no settings or files with the user's own."""
    (tmp_path / "exchange").mkdir()
    course.configure(
        "c.CourseDirectory.course_id = 'simulated'",
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}",
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}",
    )
    token = secrets.token_hex()
    env = ENV | {f"JUPYTER_{kind}_DIR": str(tmp_path / "jupyter") for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [BIN / "jupyter-server", "--ip=127.0.0.1", "--port=0", "--allow-root", "--no-browser"]
    with (tmp_path / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=course.root, env=env | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            assert process.poll() is None, (tmp_path / "server.log").read_text()
            if "is running at" in (tmp_path / "server.log").read_text():
                break
            time.sleep(0.1)
        port = json.loads((tmp_path / "jupyter" / f"jpserver-{process.pid}.json").read_text())["port"]
        yield f"http://127.0.0.1:{port}/", token
    finally:
        process.terminate()
        process.wait()


def press(page, student, button):
    """Click a button in a student's row, and return what the dialog says."""
    page.locator("tr", has_text=student).locator(f".{button} a").click()
    said = page.locator("#success-modal, #error-modal").inner_text()
    page.reload()
    return said


def enter(page, selector, text):
    with page.expect_response(lambda response: response.request.method == "PUT") as saved:
        page.fill(selector, text)
        page.locator(selector).blur()
    assert saved.value.ok


@needs_browser
def test_a_mark_made_in_formgrader_reaches_the_export_and_the_feedback(course, server, tmp_path):
    home, token = server
    student = f"sim {MARKUP}"
    notebook = solved(student=student, slack=f"{NOT_CLIPPED}  # {MARKUP}")
    notebook["cells"] += [
        code_cell(f"from IPython.display import HTML, display\nprint({MARKUP!r})\ndisplay(HTML({MARKUP!r}))"),
        {
            "cell_type": "markdown",
            "metadata": {},
            "source": f"{MARKUP}\n\n$${MARKUP}$$ [link](javascript:void(0)) [a](java&#115;cript:void(0))",
        },
        {"cell_type": "raw", "metadata": {"raw_mimetype": "text/html"}, "source": MARKUP},
    ]
    folder = course.hand_in(student, notebook)
    (folder / "slack.ipynb").rename(folder / "slack (1).ipynb")
    (course.hand_in("damaged", {}) / "slack.ipynb").write_text('{"cells": [')

    with tab(home) as (page, _requests):
        page.set_default_timeout(120_000)
        page.goto(f"{home}formgrader/manage_assignments?token={token}")
        page.click("a[href$='manage_submissions/slack']")
        submissions = page.url
        assert "damaged: unreadable" in press(page, "damaged", "autograde")
        assert "Successfully autograded" in press(page, student, "autograde")
        assert page.locator("tr", has_text=student).locator(".score").inner_text() == "11 / 14"
        assert page.locator("tr", has_text="damaged").locator(".status").inner_text() == "needs manual grading"
        assert course.marks(expect=1)[student]["slack"]["mistake"] == "not_clipped"

        page.goto(f"{home}formgrader/gradebook/slack/slack")
        page.locator("tr", has_text=student).locator("a", has_text="Submission #").click()
        page.wait_for_selector("input#slack[placeholder='0']")
        page.wait_for_function("window.formgrader?.comments?.loaded")
        shown = page.inner_text("#notebook")
        assert "Points beyond the margin" in shown
        assert f"theta0)  # {MARKUP}" in shown
        assert MARKUP in page.locator(".output_stdout").last.inner_text()
        assert page.text_content("a.name-shown").strip() == student
        assert not injected(page)
        assert page.locator("#notebook a[href^='javascript:']").count() == 0

        enter(page, "input#slack", "2")
        enter(page, "#slack_answer-comment", "Nearly: only the clipping is missing.")
        row = course.marks(expect=1)[student]["slack"]
        assert row["score"] == 2
        assert row["message"].endswith("Nearly: only the clipping is missing.")
        course.mlbank("grade", "--force", expect=1)
        assert "Nearly: only the clipping is missing." in course.page(student)
        assert '<p class="total">13 ' in course.page(student)

        enter(page, "input#slack", "2.5")
        page.goto(submissions)
        assert "Successfully" in press(page, student, "generate-feedback")
        assert '<p class="total">13.5 ' in course.page(student)
    assert "Warning:" not in (tmp_path / "server.log").read_text()


@needs_browser
def test_the_commands_and_an_open_formgrader_never_overwrite_each_other_unseen(course, server):
    home, token = server
    course.hand_in("a", solved(student="a", slack=NOT_CLIPPED))
    course.mlbank("grade")
    course.mlbank("mark", "a", "slack", "slack", "1", "--by", "first")

    def loaded():
        page.wait_for_function("window.formgrader?.comments?.loaded && window.formgrader?.grades?.loaded")

    def stored(question="slack"):
        return course.marks(expect=None)["a"][question]

    with tab(home) as (page, _requests):
        page.set_default_timeout(120_000)
        page.goto(f"{home}formgrader/manage_assignments?token={token}")
        page.goto(f"{home}formgrader/gradebook/slack/slack")
        page.locator("a", has_text="Submission #").click()
        loaded()
        assert page.input_value("input#slack") == "1"

        course.mlbank("mark", "a", "slack", "slack", "2", "--by", "second")
        page.reload()
        loaded()
        assert page.input_value("input#slack") == "2"

        # Without a reload, the page still holds the 2, and sends it along with the extra credit.
        course.mlbank("mark", "a", "slack", "slack", "2.5", "--by", "second")
        enter(page, "input#slack_extra_credit", "0.25")
        assert stored()["score"] == 2.75
        page.wait_for_function("document.querySelector('input#slack').value == '2.5'")

        for field, change, typed, kept in [
            ("input#slack", ["0.5"], "3", "0.5"),
            ("#slack_answer-comment", ["--comment", "From the command."], "From the page.", "From the command."),
        ]:
            course.mlbank("mark", "a", "slack", "slack", *change, "--by", "second")
            said = []
            page.once("dialog", lambda dialog, said=said: (said.append(dialog.message), dialog.accept()))
            with page.expect_event("load"):
                page.fill(field, typed)
                page.locator(field).blur()
            loaded()
            assert kept in said[0] and typed in said[0]
            assert page.input_value(field) == kept

        course.hand_in("a", solved(student="a", xi=None))
        course.mlbank("grade")
        enter(page, "input#scores", "1.5")
        page.reload()
        loaded()
        assert [page.get_attribute(f"input#{name}", "placeholder") for name in ("xi", "slack")] == ["0", "3"]
    assert [stored(name)["score"] for name in ("xi", "scores", "slack")] == [0, 1.5, 0.75]
    said = course.mlbank("mark", "a", "slack", "scores", "2").stderr
    assert "the score was 1.5 (" in said
    assert "in Formgrader" in said
    rows = [line.split(",") for line in course.mlbank("mark", "--history").stdout.splitlines()[1:]]
    assert [(row[1].endswith("Formgrader"), row[7]) for row in rows[2:5]] == [
        (False, "2.5"),
        (True, "0.25"),
        (False, "0.5"),
    ]
