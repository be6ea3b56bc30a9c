"""MCP with its own client: over HTTP and over stdio, in the present protocol and the one before."""

import asyncio
import base64
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, nullcontext

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from deputize import Client as Network
from deputize.mcp_server.server import make_server
from support.commands import DEPUTIZE, Home, until
from support.scripted import network_model
from support.services import Served, environment, reserve_port
from support.stage import step, unique
from support.tokens import bearer


@asynccontextmanager
async def over_http(front, *, claims=None, **options):
    token = front.token_for(**{"sub": unique()} | (claims or {}))
    async with httpx2.AsyncClient(headers=bearer(token), timeout=60, trust_env=False) as http:
        transport = streamable_http_client(f"{front.url}/mcp", http_client=http)
        async with Client(transport, **options) as client:
            yield client


def over_stdio(env, **options):
    command, *args = [*DEPUTIZE, "mcp"]
    return Client(StdioServerParameters(command=command, args=args, env=env), **options)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def failure(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


class User:
    """Fills in the forms that a client shows, with these in turn."""

    def __init__(self, *answers):
        self.answers, self.shown = list(answers), []

    async def __call__(self, _context, form):
        self.shown.append(form.message)
        answer = self.answers.pop(0)
        if isinstance(answer, str):
            return ElicitResult(action=answer)
        return ElicitResult(action="accept", content=answer)


class Forgetful:
    """A store for OAuth tokens that keeps none."""

    async def get_tokens(self, *_):
        return None

    set_tokens = get_client_info = set_client_info = get_tokens


ORDER = {
    "steps": [
        step("size", "ask Which size?"),
        step("stamp", "form {{ steps.size.text }}", agent="clerk"),
    ]
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_model_relays_the_questions_of_a_run(front, mode):
    async with over_http(front, mode=mode) as client:
        task = await call(client, "submit_goal", goal="Order it", plan=ORDER)
        assert task["state"] == "input-required"
        assert [each["text"] for each in task["questions"]] == ["Which size?"]
        assert [each["state"] for each in task["steps"]] == ["waiting", "pending"]
        ours = {"task_id": task["task_id"]}
        task = await call(client, "answer_question", **ours, text="9")
        assert task["questions"][0]["kind"] == "approval"
        assert "approval" in await failure(client, "answer_question", **ours, text="yes")
        task = await call(client, "answer_question", **ours, approve=True)
        assert (task["state"], task["answer"]) == ("completed", "stamped form 9")
        assert await call(client, "get_task", **ours) == task


@pytest.mark.parametrize(("door", "mode"), [("http", "auto"), ("stdio", "legacy")])
async def test_a_user_answers_in_forms_within_one_call(front, door, mode):
    user, progress = User({"text": "9"}, {"approve": True}), []

    async def note(_done, _total, message):
        progress.append(message)

    options = {"mode": mode, "elicitation_callback": user}
    env = environment(front.home, DEPUTIZE_URL=front.url, DEPUTIZE_TOKEN=front.token)
    opened = over_http(front, **options) if door == "http" else over_stdio(env, **options)
    async with opened as client:
        arguments = {"goal": "Order it", "plan": ORDER}
        result = await client.call_tool("submit_goal", arguments, progress_callback=note)
    assert result.structured_content["answer"] == "stamped form 9"
    assert user.shown == ["Which size?", 'Run stamp {"paper": "form 9"}?']
    assert progress[0] == "Plan: size (puppet), stamp (clerk)"
    assert progress.count("[stamp] stamp returned: stamped form 9") == 1


async def test_no_progress_is_repeated_after_a_task_has_paused(front):
    gate, progress = unique(), []

    async def note(_done, _total, message):
        progress.append(message)
        if "[last] running" in message:
            front.release(gate)

    steps = [step("a", "ask One?"), step("b", "ask Two?", needs=["a"])]
    plan = {"steps": [*steps, step("last", f"hold {gate}", needs=["b"])]}
    env = environment(front.home, DEPUTIZE_URL=front.url, DEPUTIZE_TOKEN=front.token)
    user = User({"text": "1"}, {"text": "2"})
    async with over_stdio(env, mode="legacy", elicitation_callback=user) as client:
        arguments = {"goal": "Ask twice", "plan": plan}
        result = await client.call_tool("submit_goal", arguments, progress_callback=note)
    async with Network(front.url, token=front.token) as network:
        done = await network.get(result.structured_content["task_id"])
    assert done.state == "completed"
    assert progress == list(map(str, done.progress))


class Quick(Network):
    """It comes back with a task only once that has ended or waits."""

    async def submit(self, *args, **options):
        return await self.wait((await super().submit(*args, **options)).id)

    async def reply(self, *args, **options):
        return await self.wait((await super().reply(*args, **options)).id)

    get_for_reply = Network.get


async def test_no_progress_is_lost_when_a_task_outruns_the_call(front):
    progress = []

    async def note(_done, _total, message):
        progress.append(message)

    options = {"mode": "legacy", "elicitation_callback": User({"text": "9"}, "cancel")}
    async with (
        Quick(front.url, token=front.token) as network,
        Client(make_server(lambda _: nullcontext(network)), **options) as client,
    ):
        arguments = {"goal": "Order it", "plan": ORDER}
        asked = await client.call_tool("submit_goal", arguments, progress_callback=note)
        ours = {"task_id": asked.structured_content["task_id"]}
        await client.call_tool("answer_question", ours | {"approve": True}, progress_callback=note)
        await client.call_tool("get_task", ours, progress_callback=note)
        done = await network.get(ours["task_id"])
    assert done.answer == "stamped form 9"
    assert progress == list(map(str, done.progress))


async def test_a_form_put_aside_leaves_the_question_open_and_a_refusal_denies(front):
    user = User("cancel", "decline")
    async with over_http(front, elicitation_callback=user) as client:
        task = await call(client, "submit_goal", goal="form 1", agent="clerk")
        assert task["state"] == "input-required"
        task = await call(client, "get_task", task_id=task["task_id"])
        assert task["answer"] == "The caller did not approve this call."
        task = await call(client, "submit_goal", goal="sign-in Your password?", agent="puppet")
        assert (task["state"], len(user.shown)) == ("auth-required", 2)


async def test_a_task_outlasts_a_call_and_can_be_listed_and_cancelled(front):
    async with over_http(front) as client:
        goal = f"hold {unique()}"
        task = await call(client, "submit_goal", goal=goal, agent="puppet", wait_seconds=0.2)
        assert "get_task" in task["next"]
        await front.called(goal)
        [listed] = (await call(client, "list_tasks", state="working"))["tasks"]
        assert (listed["task_id"], listed["goal"]) == (task["task_id"], goal)
        assert (await call(client, "cancel_task", task_id=task["task_id"]))["state"] == "canceled"
        assert "already canceled" in await failure(client, "cancel_task", task_id=task["task_id"])
        failed = await call(client, "submit_goal", goal="reject", agent="puppet")
        assert (failed["state"], "not my line" in failed["reason"]) == ("failed", True)


async def test_a_stop_tells_both_doors_callers_how_to_go_on(front):
    ours, theirs = unique(), unique()
    run = {
        "threadId": "t",
        "runId": theirs,
        "messages": [{"id": "m", "role": "user", "content": f"hold {theirs}"}],
        "forwardedProps": {"deputize": {"agent": "puppet"}},
    }

    async def last_event():
        response = await front.rpc.http.post("/ag-ui", json=run)
        return json.loads(response.text.rpartition("data: ")[2])

    async def stop():
        for gate in (ours, theirs):
            await front.called(f"hold {gate}")
        return await asyncio.to_thread(front.orchestrator.stop)

    async with over_http(front) as client:
        await client.list_tools()
        submitting = call(client, "submit_goal", goal=f"hold {ours}", agent="puppet")
        try:
            task, event, status = await asyncio.gather(submitting, last_event(), stop())
        finally:
            front.orchestrator.restart()
        assert (task["state"], event["code"], status) == ("working", "unavailable", 0)
        front.release(ours)
        front.release(theirs)
        task = await call(client, "get_task", task_id=task["task_id"])
    assert task["answer"] == f"released {ours}"
    assert (await last_event())["result"]["text"] == f"released {theirs}"


async def test_agents_and_files(front):
    async with over_http(front) as client:
        everyone = (await call(client, "list_agents"))["agents"]
        assert [each["name"] for each in everyone] == ["clerk", "puppet"]
        found = (await call(client, "list_agents", query="stamp a paper"))["agents"]
        assert found[0]["name"] == "clerk"
        name = f"{unique()}.bin"
        files = [{"name": "a.txt", "text": "é"}, {"name": "b.bin", "base64": "AAEC"}]
        arguments = {"goal": f"file {name}", "agent": "puppet", "files": files}
        _, file = (await client.call_tool("submit_goal", arguments)).content
    assert base64.b64decode(file.resource.blob) == bytes(range(256))
    assert [part["hex"] for _, part in front.calls(name)[0]["parts"][1:]] == ["c3a9", "000102"]


async def test_bad_arguments_are_told_the_cause(front):
    async with over_http(front) as client:
        for arguments, cause in [
            ({"gaol": "x"}, "gaol"),
            ({"goal": ""}, "goal"),
            ({"goal": "x", "agent": "nobody"}, "nobody"),
            ({"goal": "x", "plan": {"steps": 1}}, "plan.steps"),
            ({"goal": "x", "context_id": "\0"}, "printable"),
            ({"goal": "x", "files": [{"name": "a", "base64": "é"}]}, "base64"),
        ]:
            assert cause in await failure(client, "submit_goal", **arguments)
        assert await call(client, "list_tasks") == {"tasks": []}


async def test_each_tool_keeps_to_ownership_and_scopes(front):
    owner = unique()
    async with over_http(front, claims={"sub": owner, "scope": "tasks:run"}) as runner:
        task = await call(runner, "submit_goal", goal="ask Well?", agent="puppet")
        ours = {"task_id": task["task_id"]}
        uses = {"get_task": ours, "cancel_task": ours, "answer_question": ours | {"text": "no"}}
        assert "tasks:read" in await failure(runner, "get_task", **ours)
        assert "tasks:read" in await failure(runner, "list_tasks")
        async with over_http(front, claims={"sub": owner, "scope": "tasks:read"}) as reader:
            assert await call(reader, "get_task", **ours) == task
            assert "tasks:run" in await failure(reader, "submit_goal", goal="say x")
            for tool in ("cancel_task", "answer_question"):
                assert "tasks:run" in await failure(reader, tool, **uses[tool])
        async with over_http(front) as other:
            assert await call(other, "list_tasks") == {"tasks": []}
            for tool, arguments in uses.items():
                absent = await failure(other, tool, **arguments | {"task_id": "absent"})
                assert await failure(other, tool, **arguments) == absent == "Task not found"
        assert (await call(runner, "answer_question", **ours, text="so"))["answer"] == "so"
    audit = httpx.get(f"{front.url}/api/audit", headers=bearer(front.token)).json()
    assert any(owner in str(entry) and "POST /mcp" in str(entry) for entry in audit["entries"])


async def test_the_clients_own_oauth_finds_the_issuer_and_signs_in(front):
    added = httpx.post(
        f"{front.url}/api/clients", json={"name": "ide"}, headers=bearer(front.token)
    )
    auth = ClientCredentialsOAuthProvider(
        f"{front.url}/mcp",
        Forgetful(),
        added.json()["client_id"],
        added.json()["client_secret"],
        issuer=front.url,
    )
    async with Client(f"{front.url}/mcp", auth=auth) as client:
        assert (await call(client, "submit_goal", goal="say in", agent="puppet"))["answer"] == "in"


async def test_stdio_starts_the_network_at_the_first_call_and_lets_it_go(tmp_path):
    with network_model().serve() as env, Home(tmp_path, **env) as home:
        async with over_stdio(home.env) as client:
            assert len((await client.list_tools()).tools) == 6
            assert not home.services()
            task = await call(client, "submit_goal", goal="6 * 7", wait_seconds=100)
            assert (task["answer"], task["review"][:7]) == ("42", "approve")
            assert len((await call(client, "list_agents"))["agents"]) == 3
        until(lambda: not home.processes(), "the network to stop")


async def test_stdio_says_that_the_network_is_away(tmp_path):
    with reserve_port() as holder:
        url = f"http://127.0.0.1:{holder.getsockname()[1]}"
        async with over_stdio(
            environment(tmp_path, DEPUTIZE_URL=url, DEPUTIZE_TOKEN="x")
        ) as client:
            assert f"Cannot reach the network at {url}" in await failure(client, "list_agents")


def test_stdio_ends_quietly_when_its_client_has_gone(tmp_path):
    client = {"name": "editor", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as unread:
        ended = subprocess.run(
            [*DEPUTIZE, "mcp"],
            input=json.dumps(request) + "\n",
            stdout=unread,
            stderr=subprocess.PIPE,
            env=environment(tmp_path),
            text=True,
        )
    assert (ended.returncode, ended.stderr) == (1, "")


def test_without_the_extra_the_rest_works_and_both_doors_say_what_to_install(tmp_path):
    # The first distribution on the path wins, so this stands for an mcp too old to be used.
    old = tmp_path / "mcp-1.0.dist-info"
    old.mkdir()
    (old / "METADATA").write_text("Metadata-Version: 2.1\nName: mcp\nVersion: 1.0\n")
    (tmp_path / "mcp.py").write_text("raise ImportError")
    env = {"PYTHONPATH": tmp_path}
    with Served("orchestrator", home=tmp_path / "home", env=env, args=["--no-auth"]) as served:
        response = httpx.post(f"{served.url}/mcp", json={})
        command = subprocess.run([*DEPUTIZE, "mcp"], env=served.env, capture_output=True, text=True)
    assert (response.status_code, command.returncode) == (501, 1)
    for said in (response.json()["error"]["message"], command.stderr):
        assert "pip install 'deputize[mcp]'" in said


def test_the_orchestrator_starts_without_the_doors_libraries():
    code = "import sys, deputize.hosting, deputize.orchestrator.service; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert not {"mcp", "mcp_types", "ag_ui", "opentelemetry.sdk"} & set(loaded)
