from contextlib import AsyncExitStack

import httpx
import pytest

from support.mock_agent import mock_agent
from support.services import TESTS
from support.stage import open_stage, unique
from support.tokens import Keys, bearer


@pytest.fixture(scope="session")
def shared_front(tmp_path_factory):
    env = {"DEPUTIZE_MAX_STREAMS": 2, "DEPUTIZE_DRAIN_SECONDS": 0, "DEPUTIZE_PATIENCE_SECONDS": 3}
    with open_stage(tmp_path_factory.mktemp("front"), **env) as stage:
        clerk = stage.serve("support.clerk:agent", env={"PYTHONPATH": TESTS})
        stage.register("clerk", clerk.wait_ready().url)
        keys = Keys(stage.home)
        stage.token_for = lambda **claims: keys.token(stage.url, **claims)
        with httpx.Client(base_url=stage.url, headers=bearer(stage.token), timeout=60) as http:
            yield stage, http


@pytest.fixture
def front(shared_front):
    """An orchestrator with the agents `puppet` and `clerk`. `token_for(**claims)` signs in.

    Any other agent that a test registers is removed after it.
    """
    stage, http = shared_front
    yield stage
    for agent in http.get("/api/agents").raise_for_status().json()["agents"]:
        if agent["name"] not in ("puppet", "clerk"):
            http.delete(f"/api/agents/{agent['name']}").raise_for_status()


@pytest.fixture
async def outside(front):
    """Starts mock agents, and registers each with `front`."""
    async with AsyncExitStack() as stack:

        async def start(card_fields=lambda url: {}, *, name=None, **registration):
            agent = await stack.enter_async_context(mock_agent())
            agent.name = name or f"mock-{unique()}"
            body = {"card": agent.publish(**card_fields(agent.url)), "name": agent.name}
            http = front.rpc.http
            (await http.post("/api/agents", json=body | registration)).raise_for_status()
            return agent

        yield start
