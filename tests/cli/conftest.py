from pathlib import Path

import pytest

from support.commands import Home
from support.services import Served


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The agent of desk.py, served alone."""
    home = tmp_path_factory.mktemp("desk")
    with Served("desk:agent", home=home, cwd=Path(__file__).parent) as served:
        yield served


@pytest.fixture
def at_desk(desk):
    """A home whose commands talk to that agent."""
    with Home(desk.home, DEPUTIZE_URL=desk.url, spare=desk.process.pid) as home:
        yield home


@pytest.fixture
def home(tmp_path):
    with Home(tmp_path / "home") as home:
        yield home
