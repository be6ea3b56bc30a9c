import pytest

from support.services import TESTS
from support.stage import open_stage
from support.tokens import Keys


@pytest.fixture(scope="session")
def front(tmp_path_factory):
    """An orchestrator with the agents `puppet` and `clerk`. `token_for(**claims)` signs in."""
    env = {"DEPUTIZE_MAX_STREAMS": 2, "DEPUTIZE_DRAIN_SECONDS": 0}
    with open_stage(tmp_path_factory.mktemp("front"), **env) as stage:
        clerk = stage.serve("support.clerk:agent", env={"PYTHONPATH": TESTS})
        stage.register("clerk", clerk.wait_ready().url)
        keys = Keys(stage.home)
        stage.token_for = lambda **claims: keys.token(stage.url, **claims)
        yield stage
