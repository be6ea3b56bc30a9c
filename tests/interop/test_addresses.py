"""Other people's clients, through an agent's address, against other people's servers."""

import asyncio
import json
import os
import uuid
from contextlib import AsyncExitStack, suppress

import httpx
import pytest
from a2a.client import ClientConfig, ClientFactory
from a2a.types import a2a_pb2 as pb

from support import peers, wire
from support.services import Served
from support.tokens import Keys, bearer


@pytest.fixture(scope="module")
def network(tmp_path_factory, fasta2a):
    home = tmp_path_factory.mktemp("addresses")
    with Served("orchestrator", home=home, env={"DEPUTIZE_RATE_LIMIT": 0}) as served:
        keys = Keys(home)
        admin = bearer(keys.token(served.url, scope="admin"))
        with httpx.Client(base_url=served.url, headers=admin, trust_env=False, timeout=60) as http:
            added = http.post("/api/agents", json={"url": fasta2a, "name": "fast"}).json()
            # This release of fasta2a can stream a status. Without that, it has to be polled.
            card = added["card"] | {"capabilities": {"streaming": False}}
            polled = http.post("/api/agents", json={"card": card, "name": "polled"}).json()
        served.as_it_is, served.address = added["address"], polled["address"]
        served.token = keys.token(served.url)
        yield served


async def test_three_clients_stream_from_an_agent_that_cannot_across_a_kill(network, tmp_path):
    gates = [tmp_path / name for name in ("python", "js", "old", "unchanged")]
    commands = [
        [*peers.a2a_js("js_resuming_client.mjs"), network.address, "HTTP+JSON"],
        [*peers.a2a_sdk_03("sdk03_resuming_client.py"), network.address, "JSONRPC"],
    ]
    async with AsyncExitStack() as stack, asyncio.timeout(150):
        http = httpx.AsyncClient(headers=bearer(network.token), timeout=150, trust_env=False)
        config = ClientConfig(httpx_client=await stack.enter_async_context(http))
        client = await ClientFactory(config).create_from_url(network.address)
        others = []
        for command, gate in zip(commands, gates[1:3], strict=True):
            env = os.environ | {"TOKEN": network.token}
            others.append(
                await asyncio.create_subprocess_exec(*command, f"hold {gate}", env=env, stdout=-1)
            )
            stack.push_async_callback(_stop, others[-1])

        async def lines():
            return [(await each.stdout.readline()).decode().strip() for each in others]

        parts = [pb.Part(text=f"hold {gates[0]}")]
        sent = pb.Message(message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=parts)
        cut_off = client.send_message(pb.SendMessageRequest(message=sent))
        task_id = (await anext(cut_off)).task.id
        assert await lines() == ["started", "started"]
        rpc = wire.Rpc(network.as_it_is, token=network.token)
        unchanged = await rpc.start(f"hold {gates[3]}")

        async def all_at_work():
            page = await wire.Rpc(network.url, token=network.token).call("ListTasks")
            return sum("holding" in str(each["status"]) for each in page["tasks"]) == 4

        await wire.eventually(all_at_work)
        await cut_off.aclose()

        await asyncio.to_thread(network.restart)
        events = client.subscribe(pb.SubscribeToTaskRequest(id=task_id))
        assert (await anext(events)).task.status.state == pb.TASK_STATE_WORKING
        assert await lines() == ["resubscribed", "resubscribed"]
        for gate in gates:
            gate.touch()

        *attached, last = [event async for event in events]
        assert last.status_update.status.state == pb.TASK_STATE_COMPLETED
        artifacts = [event.artifact_update.artifact for event in attached]
        seen = [[[each.artifact_id, each.parts[0].text] for each in artifacts]]
        seen += map(json.loads, await lines())
        done = await rpc.until(unchanged)
        seen.append([[each["artifactId"], each["parts"][0]["text"]] for each in done["artifacts"]])
        assert str(done["history"]).count("holding") == 1
    assert seen == [[[id, f"fasta2a(hold {gate})"] for id in ("a", "answer")] for gate in gates]
    assert [gate.with_suffix(".began").read_text() for gate in gates] == ["once\n"] * 4


async def test_a_question_in_the_history_is_asked_once_and_answered(network):
    rpc = wire.Rpc(network.as_it_is, token=network.token)
    asked = await rpc.send("ask")
    assert (wire.state(asked), wire.reason(asked)) == ("input-required", "Which?")
    done = await rpc.send("blue", taskId=asked["id"])
    assert (done["id"], wire.text(done)) == (asked["id"], "fasta2a(blue)")
    assert [each["parts"][0]["text"] for each in done["history"]] == ["ask", "Which?", "blue"]


async def _stop(process):
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
