import os

import pytest
from hypothesis import settings

from support import services
from support.postgres import Postgres

os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LONG_FILES = ("test_chaos.py", "test_running.py", "test_operations.py", "test_replicas.py")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="serve on PostgreSQL, not SQLite")


def pytest_configure(config):
    config.addinivalue_line("markers", "own_database: is left out with --postgres")


def pytest_collection_modifyitems(config, items):
    # The longest files go first, so that none is left running alone at the end.
    items.sort(key=lambda item: item.path.name not in LONG_FILES)
    if config.getoption("postgres"):
        fixed = [item for item in items if item.get_closest_marker("own_database")]
        config.hook.pytest_deselected(items=fixed)
        items[:] = [item for item in items if item not in fixed]


@pytest.fixture(scope="session", autouse=True)
def _database(request):
    if not request.config.getoption("postgres"):
        yield
        return
    with Postgres() as services.postgres:
        yield


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, or writes to their home."""
    for name in [name for name in os.environ if name.startswith("DEPUTIZE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DEPUTIZE_HOME", str(tmp_path / "default-home"))
