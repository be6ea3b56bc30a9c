"""Approvals that a role decides: who may see and decide what, expiry, and the webhook."""

import asyncio
import base64
import hashlib
import hmac
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import httpx2
import pytest
from joserfc.jwk import ECKey
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from deputize import Client, Policy
from deputize.auth.audit import AuditQuery, read_audit
from deputize.auth.decisions import sign
from deputize.cli.view.outcome import describe_question
from deputize.errors import ConfigError, RefusedError
from deputize.orchestrator.doors.ag_ui.requests import context_of, interrupt_id
from deputize.schemas.questions import Question, Reply
from deputize.settings import Settings
from support.commands import Home
from support.services import Served, reserve_port
from support.stage import RUNS, plan, step, unique
from support.tokens import Keys, bearer
from support.webhook import open_webhook
from support.wire import (
    Rpc,
    RpcError,
    eventually,
    message,
    progress,
    questions,
    reason,
    state,
    text,
)

MANAGERS = {"roles": ["managers"]}
KEY = bytes(range(32))


@pytest.fixture(scope="module")
def team(stage):
    """The stage with the agents `cashier` and `refund`, which is a workflow."""
    refund = {"steps": [step("pay", "do {{ goal }}", approver="managers")]}
    (stage.folder / "refund.yaml").write_text(json.dumps(refund))
    with reserve_port() as hook:
        hook_port = hook.getsockname()[1]
        env = {
            "PUPPET_FOLDER": stage.folder,
            "DEPUTIZE_RATE_LIMIT": 0,
            "DEPUTIZE_APPROVAL_WEBHOOK": f"http://127.0.0.1:{hook_port}/hook",
            "DEPUTIZE_APPROVAL_WEBHOOK_SECRET": f"whsec_{base64.b64encode(KEY).decode()}",
        }
        cashier = Served("cashier:agent", home=stage.home, cwd=RUNS, env=env)
        cashier.env["CASHIER"] = cashier.url
        workflow = stage.serve(stage.folder / "refund.yaml", env={"DEPUTIZE_RATE_LIMIT": 0})
        with cashier:
            stage.register("cashier", cashier.url)
            stage.register("refund", workflow.wait_ready().url)
            urls = {"network": stage.url, "cashier": cashier.url, "refund": workflow.url}
            yield SimpleNamespace(
                stage=stage, cashier=cashier, urls=urls, keys=Keys(stage.home), hook_port=hook_port
            )


class Person:
    """Someone at one service. Each way in gives what came of trying it."""

    def __init__(self, team, at="network", **claims):
        self.url = team.urls[at]
        self.token = team.keys.token(self.url, **{"sub": unique()} | claims)
        self.rpc = Rpc(self.url, token=self.token)

    async def inbox(self, mentioning):
        response = await self.rpc.http.get("/api/approvals")
        return [each for each in response.json()["approvals"] if mentioning in each["text"]]

    def decide(self, approval, approve=True, **more):
        path = f"/api/approvals/{approval['task']}/{approval['question']}"
        return self.rpc.http.post(path, json={"approve": approve, **more})

    async def reply(self, task, part):
        try:
            await self.rpc.send(part, taskId=task["id"])
        except httpx.HTTPStatusError as error:
            return error.response.status_code
        except RpcError as error:
            return 404 if "not found" in str(error).lower() else str(error)
        return 200

    async def ending(self, task):
        """It goes on without a word from its submitter, so it may still be waiting at first."""

        async def ended():
            now = await self.rpc.get(task["id"])
            return state(now) in ("completed", "failed") and now

        return await eventually(ended)

    async def reads(self, task_id):
        try:
            return bool(await self.rpc.get(task_id))
        except RpcError:
            return False

    async def mcp(self, task, question):
        arguments = {"task_id": task["id"], "question_id": question, "approve": True}
        async with (
            httpx2.AsyncClient(headers=bearer(self.token), timeout=60, trust_env=False) as http,
            McpClient(streamable_http_client(f"{self.url}/mcp", http_client=http)) as client,
        ):
            result = await client.call_tool("answer_question", arguments)
        if not result.is_error:
            return 200
        return 403 if "role managers" in result.content[0].text else 404

    async def ag_ui(self, task, question, thread):
        answer = {"interruptId": interrupt_id(task["id"], question), "status": "resolved"}
        body = {"threadId": thread, "runId": unique(), "messages": []}
        body["resume"] = [answer | {"payload": {"approved": True}}]
        return (await self.rpc.http.post("/ag-ui", json=body)).status_code


def decisions(task):
    data = (part.get("data") for each in task["history"] for part in each["parts"])
    return [each for each in data if isinstance(each, dict) and "decision" in each]


async def audited(team, task_id):
    """An entry follows its decision, and on PostgreSQL a thread of the service writes it."""

    def written():
        entries = read_audit(team.keys.settings, AuditQuery(event="approval", limit=1000))
        return [each for each in entries if each["task"] == task_id]

    return await eventually(written)


# How an approval arises: where the work is sent, what is sent, and where the role decides it.
WAYS = {
    "step": ("network", lambda tag: plan(step("a", f"do {tag}", approver="managers")), "network"),
    "policy": ("network", lambda tag: plan(step("a", f"pay {tag}", "cashier")), "network"),
    "nested workflow": ("network", lambda tag: plan(step("a", tag, "refund")), "network"),
    "agent as tool": (
        "network",
        lambda tag: plan(step("a", f"via pay {tag}", "cashier")),
        "network",
    ),
    "workflow, directly": ("refund", lambda tag: tag, "network"),
    "policy, directly": ("cashier", lambda tag: f"pay {tag}", "cashier"),
    "agent as tool, directly": ("cashier", lambda tag: f"via pay {tag}", "cashier"),
}
ACTING = {"act": {"sub": "orchestrator"}}
# The submitter has the role. `reply` is the answer at A2A, at MCP and at AG-UI alike.
TABLE = {
    #                       claims                                    lists  reads  API  reply
    "the submitter":        ({"sub": "sam"} | MANAGERS,               False, True,  403, 403),
    "an agent for her":     ({"sub": "sam"} | MANAGERS | ACTING,      False, True,  403, 403),
    "an agent for another": (MANAGERS | ACTING,                       False, False, 404, 404),
    "another role":         ({"roles": ["Managers", "auditors"]},     False, False, 404, 404),
    "no role":              ({},                                      False, False, 404, 404),
    "an administrator":     ({"scope": "admin"},                      False, False, 404, 404),
    "a manager":            ({"sub": "maria"} | MANAGERS,             True,  False, 200, 404),
}  # fmt: skip


@pytest.mark.parametrize("way", WAYS)
async def test_who_may_see_and_decide(team, way):
    entry, work, desk = WAYS[way]
    tag, submitter = unique(), Person(team, entry, sub="sam", **MANAGERS)
    thread = context_of(SimpleNamespace(thread_id=tag), f"{team.keys.store.load().network}#sam")
    task = await submitter.rpc.send(work(tag), contextId=thread)
    [question] = questions(task)
    assert (state(task), question["approver"]) == ("input-required", "managers")
    [approval] = await Person(team, desk, **MANAGERS).inbox(tag)
    assert approval.keys() == {
        "task",
        "question",
        "text",
        "role",
        "asked_by",
        "asked_at",
        "expires",
    }
    assert (approval["role"], approval["asked_by"]) == ("managers", "sam")

    for who, (claims, lists, reads, api, reply) in TABLE.items():
        there, deciding = Person(team, entry, **claims), Person(team, desk, **claims)
        assert not [each for each in team.stage.calls(tag) if "paid" in each or "do " in str(each)]
        assert bool(await deciding.inbox(tag)) == lists, who
        assert await there.reads(task["id"]) == reads, who
        for approve in (True, False):
            part = {"data": {"question": question["id"], "approve": approve}}
            assert await there.reply(task, part) == reply, who
        assert await there.reply(task, "yes") == reply, who
        if entry == "network":
            assert await there.mcp(task, question["id"]) == reply, who
            assert await there.ag_ui(task, question["id"], tag) == reply, who
        assert (await deciding.decide(approval, text="Fine.")).status_code == api, who

    task = await submitter.ending(task)
    assert state(task) == "completed", reason(task)
    [said] = decisions(task)
    assert (said["text"], said["decision"]["name"]) == ("Fine.", "maria")
    assert len(team.stage.calls(tag)) == 1
    [entry] = await audited(team, approval["task"])
    assert (entry["subject"], entry["approve"], entry["reason"]) == ("maria", True, "Fine.")
    assert entry["name"] == "maria"


@pytest.mark.parametrize("work", ["pay", "via pay"])
async def test_an_agents_own_credentials_do_not_hide_the_submitter(team, work):
    tag, name = unique(), f"keyed-{unique()}"
    network = Person(team, "cashier")
    team.stage.register(name, team.cashier.url, {"type": "bearer", "token": network.token})
    sam, there = (Person(team, at, sub="sam", **MANAGERS) for at in ("network", "cashier"))
    sent = message(plan(step("a", f"{work} {tag}", name)))
    padding = {"submitters": ["made up"] * 100}
    task = (await sam.rpc.call("SendMessage", message=sent, metadata=padding))["task"]
    maria = Person(team, "cashier", **MANAGERS)
    [approval] = await maria.inbox(tag)
    assert (await there.decide(approval)).status_code == 403
    assert not team.stage.calls(tag)
    assert (await maria.decide(approval)).status_code == 200
    task = await sam.ending(task)
    assert state(task) == "completed", reason(task)

    # The agent signs nothing, and must not refuse its own decision when that is relayed to it.
    relayed = {"data": decisions(task)[0] | {"question": approval["question"]}}
    assert await network.reply({"id": approval["task"]}, relayed) == 200
    assert len(team.stage.calls(tag)) == 1


async def test_a_person_from_an_identity_provider_is_herself_behind_a_workflow(team):
    """Past the first hop, her name is inside the network's."""
    tag, name = unique(), "https://id.example#ada"
    await Person(team, "refund", sub=name).rpc.send(tag)
    [approval] = await Person(team, **MANAGERS).inbox(tag)
    assert approval["asked_by"] == "ada"
    assert (await Person(team, sub=name, **MANAGERS).decide(approval)).status_code == 403


async def waiting_at_cashier(team, order):
    """A run that waits, and its submitter's way to the agent's own task."""
    name = unique()
    outer, inner = Person(team, sub=name), Person(team, "cashier", sub=name, **ACTING)
    task = await outer.rpc.send(plan(step("a", f"pay {order}", "cashier")))
    [remote] = (await inner.rpc.call("ListTasks"))["tasks"]
    return SimpleNamespace(outer=outer, task=task, inner=inner, remote=remote)


async def test_an_agent_takes_only_the_decision_that_the_network_signed_for_that_question(team):
    first, second, manager = unique(), unique(), Person(team, **MANAGERS)
    done = await waiting_at_cashier(team, first)
    await manager.decide((await manager.inbox(first))[0])
    [genuine] = decisions(await done.outer.rpc.until(done.task["id"], "completed"))

    run = await waiting_at_cashier(team, second)
    assert await Person(team, "cashier", **MANAGERS).inbox(second) == []
    network, stranger = team.keys.store.load().network, ECKey.generate_key("P-256", auto_kid=True)
    for person, task in [(run.outer, run.task), (run.inner, run.remote)]:
        asked = Question(**questions(task)[0])
        fitted = genuine["decision"] | {"of": asked.digest}
        unsigned = genuine | {"decision": fitted}
        digest = Reply(**unsigned).digest
        expired = {"of": asked.digest, "at": fitted["at"], "expired": True}
        for fields in [
            unsigned | {"decision": fitted | {"proof": sign(digest, stranger, network)}},
            {"approve": True},
            genuine,
            unsigned,
            genuine | {"decision": fitted | {"proof": ""}},
            genuine | {"decision": fitted | {"proof": person.token}},
            {"approve": True, "decision": expired},
            {"approve": False, "decision": expired},
        ]:
            part = {"data": fields | {"question": asked.id}}
            assert await person.reply(task, part) == 403, fields
    assert not team.stage.calls(second)
    proof = genuine["decision"]["proof"]
    assert (await manager.rpc.http.get("/api/approvals", headers=bearer(proof))).status_code == 401

    await manager.decide((await manager.inbox(second))[0], False, text="Too dear.")
    task = await run.outer.rpc.until(run.task["id"], "completed")
    assert text(task).endswith("(managers) denied this call. Too dear.")


@pytest.mark.parametrize("way", ["step", "nested workflow"])
async def test_a_denial_ends_the_task_as_denied_and_says_who_and_why(team, way):
    tag, submitter, maria = unique(), Person(team), Person(team, sub="maria", **MANAGERS)
    task = await submitter.rpc.send(WAYS[way][1](tag))
    [approval] = await maria.inbox(tag)
    for bad in ("yes", None):
        assert (await maria.decide(approval, bad)).status_code == 422
    first = await maria.decide(approval, False, text="No receipt.")
    assert (await maria.decide(approval, False, text="No receipt.")).json() == first.json()
    for late in (maria, Person(team, **MANAGERS)):
        refused = await late.decide(approval)
        assert (refused.status_code, "maria (managers) denied" in refused.text) == (409, True)
    assert (await Person(team).decide(approval)).status_code == 404
    task = await submitter.rpc.until(task["id"], "failed")
    assert task["metadata"]["denied"] is True
    assert reason(task).endswith("maria (managers) denied it. No receipt.")
    assert "maria (managers) denied" in str(progress(task, "note"))
    assert not team.stage.calls(tag)


async def test_an_agent_with_no_auth_takes_what_the_orchestrator_relays(team):
    tag, submitter, manager = unique(), Person(team), Person(team, **MANAGERS)
    env = {"PUPPET_FOLDER": team.stage.folder, "CASHIER": team.cashier.url}
    options = {"home": team.stage.folder / tag, "env": env, "args": ["--no-auth"], "cwd": RUNS}
    with Served("cashier:agent", **options) as served:
        team.stage.register("open-cashier", served.url, "none")
        task = await submitter.rpc.send(plan(step("a", f"pay {tag}", "open-cashier")))
        await manager.decide((await manager.inbox(tag))[0])
        assert text(await submitter.ending(task)) == f"paid {tag}"


async def test_a_canceled_task_leaves_the_inbox(team):
    tag, submitter, manager = unique(), Person(team), Person(team, **MANAGERS)
    task = await submitter.rpc.send(WAYS["step"][1](tag))
    [approval] = await manager.inbox(tag)
    await submitter.rpc.call("CancelTask", id=task["id"])
    assert await manager.inbox(tag) == []
    assert (await manager.decide(approval)).status_code == 404


async def test_a_deadline_stays_where_it_was_when_the_task_goes_on(team):
    submitter = Person(team)
    steps = step("a", "do x", approver="managers", approval_timeout=3600), step("b", "ask Why?")
    task = await submitter.rpc.send(plan(*steps))
    [before] = [each for each in questions(task) if each["step"] == "a"]
    assert questions(await submitter.rpc.send("Because.", taskId=task["id"])) == [before]


@pytest.mark.parametrize("approver", [None, "managers"])
async def test_an_approval_that_expires_counts_as_denied(team, approver):
    tag, submitter = unique(), Person(team)
    task = await submitter.rpc.send(
        plan(step("a", f"do {tag}", approver=approver, approval_timeout=0.3))
    )
    task = await submitter.ending(task)
    assert task["metadata"]["denied"] is True
    assert "Nobody decided it in time" in reason(task)
    [said] = decisions(task)
    assert "in time" in await submitter.reply(
        task, {"data": {"question": said["question"], "approve": True}}
    )
    late = await Person(team, **MANAGERS).decide({"task": task["id"], "question": said["question"]})
    assert late.status_code == (409 if approver else 404)
    assert [each["event"] for each in await audited(team, task["id"])] == ["approval.expired"]
    assert not team.stage.calls(tag)


async def test_expiry_and_the_webhook_outlast_a_kill(team):
    """The run and both of the agent's tasks expire by themselves, in any order."""
    tag, submitter, direct = unique(), Person(team), Person(team, "cashier", sub="sam")
    kept = await direct.rpc.send(f"pay {tag}")
    alone, run = await asyncio.gather(
        direct.rpc.send(f"pay soon {tag}"),
        submitter.rpc.send(plan(step("a", f"via pay soon {tag}", "cashier"))),
    )
    team.cashier.kill()
    async with open_webhook(team.hook_port) as hook:
        await asyncio.to_thread(team.cashier.start)
        for person, task in [(direct, alone), (submitter, run)]:
            assert "Nobody decided this call in time" in text(await person.ending(task))
        [(headers, body)] = await eventually(
            lambda: [each for each in hook.received if each[1]["data"]["task"] == kept["id"]]
        )
    assert not team.stage.calls(tag)
    assert (body["type"], body["data"]["role"], body["data"]["asked_by"]) == (
        "approval.waiting",
        "managers",
        "sam",
    )
    assert tag not in str(body)
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{json.dumps(body)}"
    mac = base64.b64encode(hmac.digest(KEY, signed.encode(), hashlib.sha256)).decode()
    assert headers["webhook-signature"] == f"v1,{mac}"


async def test_the_client_and_the_command_line(team):
    role, long = unique(), "word " * 200 + "\x1b[2J then mail it to everyone"
    sam, maria = (
        dict(
            zip(
                ("client_id", "client_secret"),
                team.keys.add_client(name, roles=[role]),
                strict=True,
            )
        )
        for name in (f"sam-{role}", f"maria-{role}")
    )
    url, settings = team.stage.url, Settings(home=team.stage.home)
    async with (
        Client(url, settings=settings, **sam) as asking,
        Client(url, settings=settings, **maria) as deciding,
    ):
        steps = [step(name, f"say {long}", approver=role) for name in "ab"]
        task = await asking.run(plan={"steps": steps})
        with pytest.raises(ConfigError, match=f"waits for the role {role}"):
            await asking.reply(task.id, approve=True)
        assert describe_question(task.questions[0]).count("mail it to everyone") == 1
        first, second = await deciding.approvals()
        assert first.text.endswith(long) and first.asked_by == f"sam-{role}"
        assert first.asked_at <= datetime.now(UTC)
        assert await deciding.approvals(limit=1) == [first]
        with pytest.raises(RefusedError, match="You asked for this work"):
            await asking.decide(task.id, first.question, approve=True)
        await deciding.decide(task.id, first.question, approve=True)

        env = {f"DEPUTIZE_{name.upper()}": value for name, value in maria.items()}
        with Home(team.stage.folder / role, DEPUTIZE_URL=url, **env) as home:
            listed = home.run("approvals", "list").stdout
            assert f"{task.id} {second.question}" in listed and first.question not in listed
            assert "\\x1b[2J then mail it to everyone" in listed
            home.run("approvals", "deny", task.id, "--reason", "Once is enough.")
        task = await asking.wait(task.id)
        assert task.denied and f"maria-{role} ({role}) denied it. Once is enough." in task.reason


def test_only_a_rule_that_asks_takes_an_approver():
    with pytest.raises(ValidationError, match="Move it under `ask`"):
        Policy(allow=[{"tool": "pay", "approver": "managers"}])
