"""A real browser that can reach only the test's own files and server."""

import shutil
from contextlib import contextmanager

import pytest

PHONE = {"width": 360, "height": 740}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# If this ever becomes markup, it leaves an element of class `injected`, and a mark on the window.
MARKUP = "<img class=injected src=x onerror=window.injected=1>"

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@contextmanager
def tab(home="file://", **options):
    """A page, and the addresses that it asks for. Those outside `home` are blocked."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        context, requests = browser.new_context(service_workers="block", **options), []
        context.on("request", lambda request: requests.append(request.url))
        context.route(lambda url: not url.startswith(home), lambda route: route.abort())
        try:
            yield context.new_page(), requests
        finally:
            browser.close()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def injected(page):
    return page.evaluate("Boolean(window.injected || document.querySelector('.injected'))")
