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
        assert page.locator("tr", has_text=student).locator(".score").inner_text() == "9 / 12"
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
        assert '<p class="total">11 ' in course.page(student)

        enter(page, "input#slack", "2.5")
        page.goto(submissions)
        assert "Successfully" in press(page, student, "generate-feedback")
        assert '<p class="total">11.5 ' in course.page(student)
    assert "Warning:" not in (tmp_path / "server.log").read_text()
