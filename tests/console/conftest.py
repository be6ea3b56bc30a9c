import httpx
import pytest
from playwright.sync_api import expect

from deputize.auth.links import make_link
from support.browser import SCREENS, chromium, visitor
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
def page(browser, screen):
    with visitor(browser, **SCREENS[screen]) as page:
        yield page


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """A real orchestrator, whose agents, planner and reviewer are puppets."""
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
