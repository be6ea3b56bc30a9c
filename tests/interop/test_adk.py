"""A real ADK server, approved and denied through the network."""

import httpx
import pytest

from support import peers, wire
from support.commands import Home
from support.frameworks import NO_TELEMETRY, framework_python
from support.services import Served, reserve_port
from support.tokens import Keys


@pytest.fixture(scope="module")
def adk():
    command = [framework_python("adk"), peers.SCRIPTS / "adk_server.py"]
    with reserve_port() as closed:
        env = NO_TELEMETRY | {"INNER_PORT": str(closed.getsockname()[1])}
        with peers.serving(command, env=env) as url:
            yield url


@pytest.fixture(scope="module")
def network(tmp_path_factory, adk):
    with Served("orchestrator", home=tmp_path_factory.mktemp("adk")) as served:
        served.token = Keys(served.home).token(served.url, sub="admin", scope="admin")
        headers = {"Authorization": f"Bearer {served.token}"}
        for name in ("old", "new"):
            body = {"url": f"{adk}/{name}", "name": name}
            httpx.post(f"{served.url}/api/agents", json=body, headers=headers).raise_for_status()
        yield served


def refunded(adk, prefix):
    return [each for each in httpx.get(f"{adk}/refunded").json() if each.startswith(prefix)]


@pytest.mark.parametrize("agent", ["old", "new"])
async def test_one_call_is_approved_and_another_denied(network, adk, agent):
    rpc = wire.Rpc(network.url, token=network.token)
    task = await rpc.send(f"{agent}-1 {agent}-2", {"data": {"agent": agent}})
    assert wire.state(task) == "input-required", wire.reason(task)
    first, second = wire.questions(task)
    assert (first["kind"], first["text"]) == (
        "approval",
        f'Run refund with {{"order": "{agent}-1"}}?',
    )
    with pytest.raises(wire.RpcError, match="text cannot give"):
        await rpc.send("yes", taskId=task["id"])

    task = await rpc.send(
        "", {"data": {"question": first["id"], "approve": False}}, taskId=task["id"]
    )
    assert wire.questions(task) == [second]
    assert refunded(adk, agent) == []
    task = await rpc.send(
        "", {"data": {"question": second["id"], "approve": True}}, taskId=task["id"]
    )
    assert wire.text(task) == f"Refunded {agent}-2."
    assert refunded(adk, agent) == [f"{agent}-2"]
    usage = task["metadata"]["usage"]
    assert (usage["model_calls"], usage["input_tokens"], usage["output_tokens"]) == (2, 20, 6)


async def test_the_command_line_approves_it(network, adk, tmp_path):
    rpc = wire.Rpc(network.url, token=network.token)
    task = await rpc.send("cli-1", {"data": {"agent": "old"}})
    with Home(tmp_path, DEPUTIZE_URL=network.url, DEPUTIZE_TOKEN=network.token) as home:
        assert "Refunded cli-1." in home.run("tasks", "approve", task["id"]).stdout
    assert refunded(adk, "cli") == ["cli-1"]
