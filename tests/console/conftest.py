import httpx
import pytest
from playwright.sync_api import expect

from deputize.auth.links import make_link
from support.browser import SCREENS, chromium, faultless, visitor
from support.stage import open_stage
from support.tokens import Keys


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def screen():
    """A test that is parametrized by `screen` runs on those. See `on_both_screens`."""
    return "desktop"


@pytest.fixture
def new_profile(browser, screen):
    with visitor(browser, **SCREENS[screen]) as page:
        yield page


@pytest.fixture(scope="module")
def tab(browser):
    with visitor(browser) as page:
        yield page


@pytest.fixture
def page(tab, screen):
    """The module's one tab, signed out. Loading the console and axe costs more than most tests.

    Each test is the next person at that tab, so it also trips on whatever outlives a sign-out.
    """
    tab.set_viewport_size(SCREENS[screen]["viewport"])
    tab.emulate_media(color_scheme=SCREENS[screen]["color_scheme"])
    with faultless(tab.context):
        yield tab
        if tab.url != "about:blank":
            # Not a click, which an open dialog would block.
            tab.get_by_label("Sign out").dispatch_event("click")
            expect(tab.get_by_role("heading")).to_have_text("Sign in to Deputize")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A real orchestrator, whose agents, planner and reviewer are puppets.

    Each module has its own, since every page lists the tasks that earlier tests started.
    """
    with open_stage(tmp_path_factory.mktemp("stage")) as stage:
        stage.keys = Keys(stage.home)
        with httpx.Client(base_url=stage.url, trust_env=False, timeout=60) as stage.http:
            yield stage


@pytest.fixture
def console(page, stage):
    """The page, signed in as the administrator."""
    page.goto(make_link(stage.keys.store, stage.url))
    expect(page.get_by_label("Goal")).to_be_focused()
    return page
