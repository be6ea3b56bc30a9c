from contextlib import AsyncExitStack

import pytest

from support.mock_agent import mock_agent
from support.services import TESTS
from support.stage import open_stage, unique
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


@pytest.fixture
async def outside(front):
    """Starts mock agents, and registers each with `front` until the test ends."""
    async with AsyncExitStack() as stack:

        async def start(card_fields=lambda url: {}, *, name=None, **registration):
            agent = await stack.enter_async_context(mock_agent())
            agent.name = name or f"mock-{unique()}"
            body = {"card": agent.publish(**card_fields(agent.url)), "name": agent.name}
            http = front.rpc.http
            (await http.post("/api/agents", json=body | registration)).raise_for_status()
            stack.push_async_callback(http.delete, f"/api/agents/{agent.name}")
            return agent

        yield start
