import asyncio

import pytest

from deputize.orchestrator.registry import UnroutableError
from support.delegating import outcome
from support.mock_agent import card
from support.postgres import Postgres


async def test_replicas_share_one_registry(open_desk, agent):
    with Postgres() as postgres:
        settings = {"database_url": postgres.url, "secret_key": "k" * 32}
        async with open_desk(**settings) as one, open_desk(**settings) as two:
            await one.add(url=agent.url, auth={"type": "bearer", "token": "shared"})
            assert await two.registry.resolve(two.caller, skill="mock") == ["mock"]
            await outcome(await two.peer("mock"))
            assert agent.requests[-1].headers["Authorization"] == "Bearer shared"

            rivals = [
                each.post(card=card(f"https://{id(each)}.test", "Rival")) for each in (one, two)
            ]
            assert sorted(each.status_code for each in await asyncio.gather(*rivals)) == [201, 409]

            await two.http.delete("/api/agents/mock")
            assert await one.names(q="pretends") == ["rival"]
            with pytest.raises(UnroutableError):
                await one.registry.resolve(one.caller, agent="mock")
