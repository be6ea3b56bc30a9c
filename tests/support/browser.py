"""Chromium, driven by Playwright.

Playwright's blocking API holds an event loop while it is open, which async tests cannot run
beside. So a browser is opened for one module, never for the session.
"""

import functools
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.peers import npm_packages
from support.programs import unavailable
from support.tokens import bearer
from support.wire import message

MILLISECONDS = 60_000
SCREENS = {
    "desktop": {"viewport": {"width": 1360, "height": 900}, "color_scheme": "light"},
    "phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
on_both_screens = pytest.mark.parametrize("screen", SCREENS)
# The headless shell has no windows or profiles of its own, so a new page costs about half as much.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_FEATURES_OFF = (
    # The address bar's popups are pages too, which every new profile would load.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # This list replaces Playwright's, so it repeats those of its entries that matter here.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "PaintHolding", "ThirdPartyStoragePartitioning"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch"),
)
_FLAGS = [
    f"--disable-features={','.join(_FEATURES_OFF)}",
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
    """A page in a new profile."""
    options = SCREENS["desktop"] | {"reduced_motion": "reduce"} | options
    with browser.new_context(**options) as context, faultless(context):
        context.set_default_timeout(MILLISECONDS)
        yield context.new_page()


@contextmanager
def faultless(context):
    """An uncaught error or a breach of the page's policy fails it."""
    faults = []
    listeners = {
        "weberror": lambda raised: faults.append(raised.error.stack),
        "console": lambda line: "Content Security Policy" in line.text and faults.append(line.text),
    }
    for name, listener in listeners.items():
        context.on(name, listener)
    try:
        yield
    finally:
        for name, listener in listeners.items():
            context.remove_listener(name, listener)
        print(*faults, sep="\n")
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


def turn(page, number=-1):
    return page.locator(".turn").nth(number)


def expect_task(page, state):
    """The state of the conversation's last turn."""
    expect(turn(page).get_by_role("status", name="Task state")).to_have_text(state)


def open_details(page, number=-1):
    turn(page, number).get_by_role("button", name="Details", expanded=False).click()


def open_page(page, name):
    """The click returns before the page is drawn, so this waits for its link to be marked."""
    link = page.get_by_role("navigation").get_by_role("link", name=name)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def submit(page, goal):
    open_page(page, "New task")
    page.get_by_label("Goal").fill(goal)
    button(page, "Run").click()


def follow_up(page, goal):
    turns = page.locator(".turn").count()
    page.get_by_label("Follow-up").fill(goal)
    button(page, "Run").click()
    expect(page.locator(".turn")).to_have_count(turns + 1)


def headers_of(token):
    return bearer(token) | {"A2A-Version": "1.0"}


# The tick shows for so short a time that the test could look too late.
_WATCH_FOR_TICK = """(control) => new MutationObserver(() => {
    if (control.querySelector(".icon-done")) control.toggleAttribute("data-ticked", true);
}).observe(control, { attributes: true, childList: true, subtree: true })"""


def copied(page, control):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    control.evaluate(_WATCH_FOR_TICK)
    control.click()
    expect(control).to_have_attribute("data-ticked", "")
    return page.evaluate("navigator.clipboard.readText()")


def start(stage, *parts, token=None, **fields):
    """Start a task from outside the page, and return its id."""
    sent = {"message": message(*parts, **fields), "configuration": {"returnImmediately": True}}
    headers = headers_of(token or stage.token)
    return stage.http.post("/message:send", json=sent, headers=headers).json()["task"]["id"]


def show(page, stage, task):
    page.goto(f"{stage.url}/console#/tasks/{task}")


def sign_in_with(page, stage, token):
    if not page.url.startswith(stage.url):
        page.goto(f"{stage.url}/console")
    page.get_by_text("Use an access token").click()
    page.get_by_label("Access token").fill(f" Bearer {token} ")
    button(page, "Sign in").click()
    expect(page.get_by_role("navigation")).to_be_visible()


@functools.cache
def _axe():
    return (
        npm_packages("axe", ["axe-core@4.14.1"]) / "node_modules/axe-core/axe.min.js"
    ).read_text()


def expect_accessible(page):
    """Axe finds nothing serious on the page as it is now, and it is no wider than its window."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_axe()} }}")
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    faults = [f"{at['html']} {at['failureSummary']}" for each in serious for at in each["nodes"]]
    assert not faults, faults
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
