import pytest

from support.lab import Lab
from support.services import Served
from support.website import website


@pytest.fixture(scope="session")
def site():
    with website() as served:
        yield served


@pytest.fixture(scope="session")
def _lab(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("lab")
    for name in ("workspace", "docs"):
        (folder / name).mkdir()
    env = {"LAB": folder, "LAB_WEB": site.url, "LAB_SECRET": "hunter2", "DEPUTIZE_RATE_LIMIT": 0}
    # A home inside the workspace is what `workspace: ~` would give.
    home = folder / "workspace" / "home"
    with Served("support.lab:create", home=home, env=env, args=["--no-auth"]) as served:
        yield served, folder


@pytest.fixture
def lab(_lab):
    return Lab(*_lab)
