"""A client's monthly cap, and the rotation of its secret."""

import asyncio
import json
from contextlib import closing
from datetime import timedelta

import grpc
import httpx
import pytest
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict

from deputize.auth.caller import ADMIN, READ
from deputize.auth.records import MonthlyCap, now
from deputize.errors import ConfigError, RemoteError
from deputize.storage import Database
from support.stage import plan, step, unique
from support.team import Member, read, usage_of
from support.triggers import standard
from support.wire import message, state, text

SPEND = plan(step("a", "spend 2"))


async def refusal(member):
    with pytest.raises(httpx.HTTPStatusError) as refused:
        await member.send("", SPEND)
    assert refused.value.response.status_code == 402
    return refused.value.response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("cap", "words"),
    [
        ({"runs": 2}, "2 of 2 runs"),
        ({"tokens": 300}, "400 of 300 tokens"),
        ({"cost": 1}, "1 of 1 US dollars"),
    ],
)
async def test_new_work_is_refused_past_the_cap_until_it_is_raised(stage, cap, words):
    member = Member(stage, monthly_cap=cap)
    for _ in range(2):
        await member.send("", SPEND)
    reason = await refusal(member)
    assert member.name in reason and words in reason and "-01 (UTC)" in reason
    assert await usage_of(member) == {member.name: (2, 400)}
    stage.keys.admin.set_cap(member.name, MonthlyCap())
    assert state(await member.send("", SPEND)) == "completed"


async def test_runs_that_arrive_together_do_not_pass_the_cap(stage):
    member = Member(stage, monthly_cap={"runs": 3})
    sent = await asyncio.gather(*(member.send("", SPEND) for _ in range(8)), return_exceptions=True)
    assert sum(isinstance(each, dict) for each in sent) == 3


async def test_work_that_was_accepted_goes_on_and_counts_while_it_waits(stage):
    member = Member(stage, monthly_cap={"tokens": 100})
    sent = message("", plan(step("a", "spend-then 1 ask Well?"), step("b", "say b", needs=["a"])))
    task = (await member.call("SendMessage", message=sent))["task"]
    assert "100 of 100 tokens" in await refusal(member)
    assert (await member.call("SendMessage", message=sent))["task"]["id"] == task["id"]
    assert text(await member.send("Yes", taskId=task["id"])) == "b"


async def test_an_earlier_month_does_not_count(stage):
    member = Member(stage, monthly_cap={"runs": 1})
    await member.send("", SPEND)
    await usage_of(member)
    await refusal(member)
    day = (now().replace(day=1) - timedelta(days=1)).date()
    with closing(Database(stage.keys.settings, "orchestrator")) as db, db.transaction() as change:
        change.exec_driver_sql(f"UPDATE usage SET day = '{day}' WHERE caller = '{member.name}'")
    assert state(await member.send("", SPEND)) == "completed"


async def test_every_door_refuses_with_the_reason(stage, command):
    member, words, tag = Member(stage), "0 of 0 runs", unique()
    goal = f"say {tag}"
    hook = {"name": tag, "webhook": "standard", "agent": "puppet", "goal": goal}
    secret = (await member.http.post("/api/triggers", json=hook)).json()["secret"]
    stage.keys.admin.set_cap(member.id, MonthlyCap(runs=0))

    sent = {"message": message(goal, {"data": {"agent": "puppet"}})}
    said = [{"id": "m", "role": "user", "content": goal}]
    bodies = {
        "/": {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": sent},
        "/message:send": sent,
        "/agents/puppet/message:send": {"message": message(goal)},
        "/ag-ui": {"threadId": tag, "runId": tag, "messages": said},
        "/v1/chat/completions": {"model": "puppet", "messages": said},
    }
    for path, body in bodies.items():
        response = await member.http.post(path, json=body)
        assert (response.status_code, words in response.text) == (402, True), (path, response.text)
    response = await member.http.post(f"/hooks/{tag}", content="{}", headers=standard(secret, "{}"))
    assert response.is_client_error
    assert words in json.dumps(await read(member, f"/api/triggers/{tag}"))

    submit = {"name": "submit_goal", "arguments": {"goal": goal, "agent": "puppet"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": submit}
    accept = {"Accept": "application/json, text/event-stream"}
    assert words in (await member.http.post("/mcp", json=call, headers=accept)).text

    interfaces = (await read(member, "/.well-known/agent-card.json"))["supportedInterfaces"]
    address = next(each["url"] for each in interfaces if each["protocolBinding"] == "GRPC")
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        send = channel.unary_unary("/lf.a2a.v1.A2AService/SendMessage")
        metadata = [(name, member.http.headers[name]) for name in ("authorization", "a2a-version")]
        with pytest.raises(grpc.RpcError, match=f"(?s)FAILED_PRECONDITION.*{words}"):
            send(ParseDict(sent, pb.SendMessageRequest()).SerializeToString(), 60, metadata)

    with pytest.raises(RemoteError, match=words):
        await asyncio.to_thread(command, member, "run", goal, "--agent", "puppet")
    assert "monthly cap" in member.sign_in(resource=stage.puppet.url).json()["error_description"]
    assert stage.calls(tag) == []


def test_the_commands_set_show_and_lift_a_cap(stage, command):
    admin, name = Member(stage, scopes=(ADMIN,)), unique()
    added = json.loads(command(admin, "clients", "add", name, "--monthly-runs", "5", "--json"))
    assert added["monthly_cap"] == {"runs": 5, "tokens": None, "cost": None}
    command(admin, "clients", "cap", name, "--monthly-cost", "12.5", "--monthly-tokens", "1000")
    [row] = [line for line in command(admin, "clients", "list").splitlines() if name in line]
    assert row.endswith("  1,000 tokens, $12.5")
    assert "is gone" in command(admin, "clients", "cap", name, "--none")
    for bad in ([], ["--monthly-cost", "nan"], ["--monthly-runs", "-1"]):
        with pytest.raises(ConfigError, match=r"--none|Bad cap"):
            command(admin, "clients", "cap", name, *bad)


def test_a_rotated_secret_overlaps_and_the_client_keeps_its_tasks(stage, command):
    admin, member = Member(stage, scopes=(ADMIN,)), Member(stage)
    task = asyncio.run(member.send("", SPEND))

    def rotate(*options):
        return json.loads(command(admin, "clients", "rotate", member.name, *options, "--json"))

    def working(*secrets):
        records = stage.keys.store.load()
        works = [member.sign_in(secret).is_success for secret in secrets]
        assert works == [records.client_with_secret(secret) is not None for secret in secrets]
        return works

    first, rotated = member.secret, rotate()
    member.secret = second = rotated["client_secret"]
    assert (rotated["client_id"], working(first, second)) == (member.id, [True, True])
    assert task["id"] in command(member, "tasks", "list")
    assert "digest" not in command(admin, "clients", "list", "--json")
    third = rotate("--overlap", "2h")["client_secret"]
    assert working(first, second, third) == [False, True, True]

    def two_hours_later(client):
        until = client.old_secret_until - timedelta(hours=2)
        return client.model_copy(update={"old_secret_until": until})

    stage.keys.store.change(lambda records: records.with_changed(member.id, two_hours_later))
    assert working(second, third) == [False, True]
    assert working(third, rotate("--overlap", "0")["client_secret"]) == [False, True]
    for bad in ("soon", "12", "999d"):
        with pytest.raises(ConfigError, match="--overlap"):
            rotate("--overlap", bad)
    audited = command(admin, "audit", "--event", "client.rotated", "--subject", admin.id)
    assert audited.count(member.id) == 3 and "dpz_" not in audited


def test_a_stored_caller_has_the_present_rights_of_its_client(stage):
    member = Member(stage)
    stored = stage.keys.store.load().caller(stage.keys.store.load().clients[member.id])
    less = {"scopes": (READ,), "agents": ("twin",)}
    records = stage.keys.store.load().with_changed(member.id, lambda c: c.model_copy(update=less))
    assert records.present(stored) == stored.model_copy(update=less)
