"""Plans that run across other people's servers, and across two networks."""

import pytest

from deputize.errors import RemoteError
from deputize.remote.join import join
from deputize.settings import Settings
from support import peers, wire
from support.commands import Home
from support.mock_agent import HANG, http, mock_agent, task, update
from support.scripted import network_model
from support.services import Served
from support.tokens import Keys

STREAM = "SendStreamingMessage"


@pytest.fixture(scope="module")
def orchestrator(tmp_path_factory):
    with Served("orchestrator", home=tmp_path_factory.mktemp("network")) as served:
        yield served


@pytest.fixture
def rpc(orchestrator):
    if orchestrator.process.poll() is not None:  # A test killed it, and then failed.
        orchestrator.start()
    token = Keys(orchestrator.home).token(orchestrator.url, sub="admin", scope="admin")
    return wire.Rpc(orchestrator.url, token=token)


async def register(rpc, **body):
    response = await rpc.http.post("/api/agents", json=body)
    assert response.is_success, response.text
    return response.json()


async def run(rpc, goal, *steps):
    return await rpc.send(goal, {"data": {"plan": {"steps": list(steps)}}})


async def test_one_plan_runs_across_three_sdks(rpc, js, sdk03, fasta2a):
    added = [await register(rpc, url=url) for url in (f"{js}/rpc", f"{sdk03}/", fasta2a)]
    assert [(each["name"], each["signature"]) for each in added] == [
        ("js-sdk", "pinned"),
        ("old-sdk", "pinned"),
        ("fast-a2a", "unsigned"),
    ]
    done = await run(
        rpc,
        "go",
        {"id": "a", "agent": "js-sdk", "input": "{{ goal }}"},
        {"id": "b", "skill": "echo-03", "input": "{{ goal }}"},
        {"id": "c", "agent": "fast-a2a", "input": "{{ steps.a.text }} {{ steps.b.text }}"},
    )
    assert wire.state(done) == "completed", done["status"]
    assert wire.text(done) == "fasta2a(js(go) sdk03(go))"


@pytest.mark.parametrize("name", ["js", "sdk03", "fasta2a"])
async def test_their_questions_reach_our_caller(rpc, request, name):
    await register(rpc, url=request.getfixturevalue(name), name=name)
    asked = await run(rpc, "go", {"id": "a", "agent": name, "input": "ask"})
    assert wire.questions(asked)[0]["text"] == "Which?"
    assert wire.text(await rpc.send("blue", taskId=asked["id"])) == f"{name}(blue)"


def best_on_the_shortlist(request):
    return {
        "steps": [{"id": "a", "agent": request["shortlist"][0]["agent"], "input": "{{ goal }}"}]
    }


async def test_a_second_network_is_a_worker_and_plans_with_a_new_agent(rpc, js, tmp_path):
    model = network_model(plan=best_on_the_shortlist, work=lambda *_: "Lisbon")
    with model.serve() as env, Home(tmp_path, **env) as home:
        url = home.up().urls["orchestrator"]
        client = home.json("clients", "add", "partner")
        secret = {key: client[key] for key in ("client_id", "client_secret")}
        auth = {"type": "oauth2", "token_url": f"{url}/oauth/token", **secret}
        assert (await register(rpc, url=url, name="partner", auth=auth))["signature"] == "pinned"
        step = {"id": "a", "agent": "partner", "input": "{{ goal }}"}
        done = await run(rpc, "What is the capital of Portugal?", step)
        assert wire.state(done) == "completed", done["status"]
        assert wire.text(done) == "Lisbon"

        home.json("agents", "add", js)
        assert wire.text(await run(rpc, "echo this", step)) == "js(echo this)"


async def test_a_service_joins_though_the_orchestrator_comes_later(rpc, orchestrator):
    orchestrator.kill()
    options = {"home": orchestrator.home, "args": ["--join", orchestrator.url]}
    with Served("deputize_agent:echo", cwd=peers.SCRIPTS, **options):
        orchestrator.start()

        async def joined():
            return (await rpc.http.get("/api/agents/ours")).is_success

        await wire.eventually(joined)
        done = await run(rpc, "go", {"id": "a", "skill": "echo-ours", "input": "hi"})
        assert wire.text(done) == "ours(hi)"


async def test_a_join_that_is_refused_says_why(rpc, orchestrator):
    token = Keys(orchestrator.home).token(orchestrator.url, sub="admin")
    with pytest.raises(RemoteError, match=r"Cannot join .*agents:write"):
        await join(Settings(token=token), orchestrator.url, orchestrator.url)


async def test_an_answer_after_our_timeout_is_cancelled_and_discarded(rpc):
    async with mock_agent() as agent:
        agent.on(STREAM, [{"task": task("working")}, HANG])
        agent.on("CancelTask", task("completed", output="too late"))
        await register(rpc, url=agent.url, name="slow")
        done = await run(rpc, "go", {"id": "a", "agent": "slow", "input": "x", "timeout": 2})
        await wire.eventually(lambda: agent.calls["CancelTask"])
        assert (wire.state(done), agent.sends) == ("failed", 1)
        assert "too late" not in str(await rpc.get(done["id"]))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ([{"task": task("working")}, update("rejected", "not my job")], "not my job"),
        ([], "without an event"),
        (http(200, "<html>"), "HTML"),
        (http(502, "<html>"), "HTTP 502"),
        (http(401), "credentials"),
    ],
)
async def test_a_broken_agent_costs_its_own_step(rpc, answer, reason):
    async with mock_agent() as broken, mock_agent() as sound:
        broken.on(STREAM, answer)
        sound.on(STREAM, http(429, Retry_After="1"), [{"task": task("completed", output="fine")}])
        names = [f"mock-{each.port}" for each in (broken, sound)]
        for name, each in zip(names, (broken, sound), strict=True):
            await register(rpc, url=each.url, name=name)
        steps = [
            {"id": id, "agent": name, "input": "x"} for id, name in zip("ab", names, strict=True)
        ]
        done = await run(rpc, "go", *steps)
        assert (wire.state(done), broken.sends) == ("failed", 1)
        assert reason in wire.reason(done)
        assert wire.text(done, "b") == "fine"


async def test_a_pool_mate_stands_in_for_an_agent_that_is_down(rpc):
    async with mock_agent() as up:
        async with mock_agent() as down:
            await register(rpc, url=down.url, name="down", pool="mates")
        await register(rpc, url=up.completes("stood in").url, name="up", pool="mates")
        done = await run(rpc, "go", {"id": "a", "agent": "down", "input": "x"})
        assert wire.text(done) == "stood in"
