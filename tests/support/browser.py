"""Chromium, driven by Playwright.

Playwright's blocking API holds an event loop while it is open, which async tests cannot run
beside. So a browser is opened for one module, never for the session.
"""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.programs import unavailable

MILLISECONDS = 60_000
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # No page reaches past this machine, such as for the fonts of oidc-provider's login form.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _PROGRAMS)), None) or unavailable("Chromium")
    expect.set_options(timeout=MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visitor(browser, **options):
    """A page in a new profile. An uncaught error or a breach of the page's policy fails it."""
    faults = []
    options = {"viewport": {"width": 1360, "height": 900}, "reduced_motion": "reduce"} | options
    with browser.new_context(**options) as context:
        context.set_default_timeout(MILLISECONDS)
        context.on("weberror", lambda raised: faults.append(raised.error.stack))
        context.on(
            "console",
            lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        )
        page = context.new_page()
        try:
            yield page
        except BaseException:
            print(*faults, sep="\n")
            raise
    assert not faults


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def node(page, step):
    """A step in the plan's graph."""
    return page.locator(".node").filter(has=page.get_by_text(step, exact=True))


def expect_step(page, step, state):
    expect(node(page, step).get_by_role("img")).to_have_accessible_name(state)


def expect_task(page, state):
    expect(page.get_by_role("status", name="Task state")).to_have_text(state)


def submit(page, goal):
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Goal").fill(goal)
    button(page, "Run").click()
