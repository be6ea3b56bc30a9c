"""The doors of two replicas, with each request going to the one that did not get the last."""

import asyncio
import itertools
import json
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from deputize.auth.links import make_link
from support.postgres import Postgres
from support.services import Served
from support.stage import RUNS, plan, step, unique
from support.tokens import Keys, bearer
from support.wire import Rpc, eventually, progress, questions, state


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with Postgres() as postgres, ExitStack() as stack:
        env = postgres.settings(folder)
        replicas = [Served("orchestrator", home=folder / name, env=env) for name in "ab"]
        options = {"env": {"PUPPET_FOLDER": folder}, "args": ["--no-auth"], "cwd": RUNS}
        puppet = Served("puppet:agent", home=folder, **options)
        url, ports = replicas[0].url, itertools.cycle(each.port for each in replicas)
        for each in replicas:
            each.env["DEPUTIZE_PUBLIC_URL"] = url
        for each in (*replicas, puppet):
            stack.callback(each.close)
            each.start(wait=False)
        for each in (*replicas, puppet):
            each.wait_ready()

        def balance(request):
            request.url = request.url.copy_with(port=next(ports))

        hooks = {"request": [balance]}
        http = httpx.Client(base_url=url, event_hooks=hooks, timeout=60, trust_env=False)
        stack.enter_context(http)
        shared = {name.removeprefix("DEPUTIZE_").lower(): value for name, value in env.items()}
        keys = Keys(folder, **shared)
        admin = bearer(keys.token(url, scope="admin"))
        http.post("/api/agents", json={"url": puppet.url}, headers=admin).raise_for_status()
        yield SimpleNamespace(url=url, http=http, balance=balance, keys=keys, admin=admin)


def test_the_console_signs_in_once_and_out_everywhere(pair):
    grant = {"grant_type": "link", "code": make_link(pair.keys.store, "").partition("=")[2]}
    session = bearer(pair.http.post("/console/token", json=grant).json()["access_token"])
    assert pair.http.post("/console/token", json=grant).status_code == 400

    def statuses():
        return [pair.http.get("/api/session", headers=session).status_code for _ in range(2)]

    assert statuses() == [200, 200]
    pair.http.delete("/api/session", headers=session).raise_for_status()
    assert statuses() == [401, 401]


async def test_an_mcp_form_is_asked_by_one_and_answered_to_the_other(pair):
    async def balance(request):
        pair.balance(request)

    async def fill_in(_context, _form):
        return ElicitResult(action="accept", content={"text": "9"})

    options = {"headers": pair.admin, "event_hooks": {"request": [balance]}}
    async with httpx2.AsyncClient(timeout=60, trust_env=False, **options) as http:
        transport = streamable_http_client(f"{pair.url}/mcp", http_client=http)
        async with Client(transport, elicitation_callback=fill_in) as client:
            done = await client.call_tool("submit_goal", {"goal": "ask Size?", "agent": "puppet"})
    assert done.structured_content["answer"] == "9"


def test_an_ag_ui_run_is_resumed_on_the_other(pair):
    def last_event(**fields):
        body = {"threadId": "thread", "runId": unique(), "messages": [], **fields}
        lines = pair.http.post("/ag-ui", json=body, headers=pair.admin).text.split("\n")
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")][-1]

    goal = {"id": "m", "role": "user", "content": "ask Size?"}
    asked = last_event(messages=[goal], forwardedProps={"deputize": {"agent": "puppet"}})
    [interrupt] = asked["outcome"]["interrupts"]
    reply = {"interruptId": interrupt["id"], "status": "resolved", "payload": "9"}
    assert last_event(resume=[reply])["result"]["text"] == "9"


async def test_each_approval_is_settled_once_whoever_comes_first(pair):
    terms = {"approver": "managers"}
    steps = step("a", "say x", **terms), step("b", "say y", approval_timeout=0.5, **terms)
    rpc = Rpc(pair.url, token=pair.keys.token(pair.url))
    task_id = (await rpc.send(plan(*steps)))["id"]
    managers = [bearer(pair.keys.token(pair.url, sub=each, roles=["managers"])) for each in "wxyz"]
    listed = pair.http.get("/api/approvals", headers=managers[0]).json()["approvals"]
    path = f"/api/approvals/{task_id}/{listed[0]['question']}"
    posts = (
        asyncio.to_thread(pair.http.post, path, json={"approve": True}, headers=each)
        for each in managers
    )
    assert sorted(each.status_code for each in await asyncio.gather(*posts)) == [200, 409, 409, 409]

    async def ended():
        return state(task := await rpc.get(task_id)) == "failed" and task

    notes = progress(await eventually(ended), "note")
    assert sorted(each["step"] for each in notes) == ["a", "b"]
    assert pair.http.get("/api/approvals", headers=managers[0]).json()["total"] == 0


def test_a_chat_goes_on_at_either_replica(pair):
    client = pair.http.post("/api/clients", json={"name": unique()}, headers=pair.admin).json()
    messages = []
    for said, answer in [("ask Day?", "Day?"), ("Monday", "Monday"), ("say bye", "bye")]:
        messages.append({"role": "user", "content": said})
        asked = {"model": "puppet", "messages": messages}
        key = bearer(client["client_secret"])
        [choice] = pair.http.post("/v1/chat/completions", json=asked, headers=key).json()["choices"]
        messages.append(choice["message"])
        assert choice["message"]["content"] == answer


async def test_a_long_run_that_stays_on_one_takes_replies_that_come_to_either(pair):
    async def balance(request):
        pair.balance(request)

    rpc = Rpc(pair.url, headers=pair.admin)
    rpc.http.event_hooks = {"request": [balance]}
    each = step("pay", "say {{ item }}", for_each="{{ goal }}", approve="each")
    task = await rpc.send("\n".join("x" * 60), plan(each))
    for left, approve in ((60, True), (59, True), (58, False)):
        asked = questions(task)
        assert len(asked) == left
        chosen = asked[:1] if approve else asked
        replies = [{"data": {"question": one["id"], "approve": approve}} for one in chosen]
        task = await rpc.send(*replies, taskId=task["id"])
    done = [event["step"] for event in progress(task) if event.get("state") == "completed"]
    assert (state(task), done) == ("failed", ["pay[0]", "pay[1]"])
