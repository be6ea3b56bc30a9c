"""A client that is granted only a workflow runs it, and reaches its agents in no other way."""

import json

import pytest

from deputize.auth.caller import AGENTS, Caller
from support.stage import plan, step, unique
from support.team import Member, read, usage_of
from support.wire import Rpc, RpcError, message, questions, reason, state, text

REFUND = [
    step("check", "spend 1"),
    step("pay", "say paid {{ goal }}", "twin", approve=True, needs=["check"]),
]


@pytest.fixture(scope="module")
def refund(stage):
    """`refund` has a home and a client of its own. `desk` shares the network's, and calls it."""
    for name, steps in {"refund": REFUND, "desk": [step("all", "{{ goal }}", "refund")]}.items():
        (stage.folder / f"{name}.yaml").write_text(json.dumps({"steps": steps}))
    desk = stage.serve(stage.folder / "desk.yaml")
    served = stage.serve(stage.folder / "refund.yaml", home=stage.folder / "other", start=False)
    served.client = Member(stage, serves=served.url)
    served.env |= served.client.env | {"DEPUTIZE_ISSUER": stage.url}
    stage.register("refund", served.start().url)
    stage.register("desk", desk.wait_ready().url)
    return served


async def approve(rpc, task, **reply):
    [question] = questions(task)
    data = {"question": question["id"]} | (reply or {"approve": True})
    return await rpc.send({"data": data}, taskId=task["id"])


@pytest.mark.parametrize("workflow", ["refund", "desk"])
async def test_it_runs_the_workflow_and_its_usage_counts_once(stage, refund, workflow):
    member = Member(stage, agents=[workflow], monthly_cap={"runs": 1})
    task = await member.send("T1", {"data": {"agent": workflow}})
    assert text(await approve(member, task)) == "paid T1"
    assert await usage_of(member) == {member.name: (1, 100)}
    assert await usage_of(member, "agent") == {workflow: (1, 100)}


async def test_it_may_call_the_workflow_at_its_own_address(stage, refund):
    member = Member(stage, agents=["refund"])
    direct = Rpc(refund.url, token=member.sign_in(resource=refund.url).json()["access_token"])
    assert text(await approve(direct, await direct.send("T2"))) == "paid T2"
    assert await usage_of(member, "agent") == {"puppet": (1, 100), "twin": (1, 0)}

    token = member.sign_in().json()["access_token"]
    addressed = Rpc(f"{stage.url}/agents/refund", token=token)
    assert text(await approve(addressed, await addressed.send("T2"))) == "paid T2"
    assert await usage_of(member) == {member.name: (2, 200)}


async def test_registered_with_a_clients_credentials_it_runs_as_that_client(stage, refund):
    name, member, holder = unique(), Member(stage), Member(stage)
    auth = {"type": "oauth2", "token_url": f"{stage.url}/oauth/token", "resource": refund.url}
    stage.register(
        name, refund.url, auth | {"client_id": holder.id, "client_secret": holder.secret}
    )
    task = await member.send("T4", {"data": {"agent": name}})
    assert text(await approve(member, task)) == "paid T4"
    assert await usage_of(member, "agent") == {name: (1, 100)}
    assert await usage_of(holder, "agent") == {"puppet": (1, 100), "twin": (1, 0)}


async def test_it_cannot_reach_the_inner_agents(stage, refund):
    member, tag = Member(stage, agents=["refund"]), unique()
    pay = step("pay", f"say {tag}", "twin")
    for options in (plan(pay), plan(*REFUND), {"data": {"agent": "twin"}}):
        with pytest.raises(RpcError, match="not allowed to use"):
            await member.send(tag, options)
    assert member.sign_in(resource=stage.puppet.url).json()["error"] == "invalid_target"
    assert [each["name"] for each in (await read(member, "/api/agents"))["agents"]] == ["refund"]
    said = [{"role": "user", "content": f"say {tag}"}]
    for path, body in {
        "/agents/twin/message:send": {"message": message(f"say {tag}")},
        "/v1/chat/completions": {"model": "twin", "messages": said},
    }.items():
        assert (await member.http.post(path, json=body)).status_code in (403, 404), path

    # Its own plan does not replace the workflow's, nor can it have the planner write another.
    direct = Rpc(refund.url, token=member.sign_in(resource=refund.url).json()["access_token"])
    task = await direct.send(stage.script(plans=[[pay]]), plan(pay, approve_plan=True))
    with pytest.raises(RpcError):
        await approve(direct, task, revise=True, text="Only pay.")
    task = await approve(direct, await approve(direct, task), approve=False)
    assert state(task) == "failed"

    # The run that the workflow started is the client's, but a retry of it has no grant.
    [inner] = (await read(member, "/api/me/tasks"))["tasks"]
    retry = await member.send({"data": {"retry": inner["id"]}})
    while state(retry) == "input-required":
        retry = await approve(member, retry)
    assert "not allowed to use" in reason(retry)
    assert stage.calls(tag) == []


async def test_only_the_workflow_itself_has_the_grant(stage, refund):
    member, other = Member(stage, agents=["refund"]), Member(stage, serves=stage.puppet.url)

    def acting(actor, agents):
        claims = {"sub": member.id, "agents": agents, "act": {"sub": actor}}
        return Rpc(stage.url, token=stage.keys.token(stage.url, **claims))

    say = plan(step("a", "say hello", "twin"))
    assert text(await acting(refund.client.id, ["refund"]).send("", say)) == "hello"
    for actor, agents in [
        (other.id, ["refund"]),
        ("orchestrator", ["refund"]),
        ("agent:desk", ["refund"]),
        (refund.client.id, ["desk"]),
    ]:
        with pytest.raises(RpcError, match="not allowed to use"):
            await acting(actor, agents).send("", say)


def test_an_inner_agents_token_does_not_open_the_others():
    caller = Caller(issuer="i", subject="s", agents=("refund",), granted=("check", "pay"))
    assert [name for name in ("check", "pay") if caller.at("check").may_use(name)] == ["check"]


async def test_only_an_administrators_registration_grants(stage, refund):
    name, writer = unique(), Member(stage, scopes=(AGENTS,))
    member, body = Member(stage, agents=[name]), {"url": refund.url, "name": name}
    added = await writer.http.post("/api/agents", json=body | {"auth": {"type": "network"}})
    assert "cannot use puppet, twin" in added.json()["warnings"][0]
    assert "not allowed to use" in reason(await member.send("T3", {"data": {"agent": name}}))

    for registrar in (stage.rpc, writer):  # The second keeps what the first has granted.
        agent = (await registrar.http.post("/api/agents", json=body)).json()
        assert (agent["uses"]["agents"], agent["warnings"]) == (["puppet", "twin"], [])
        assert state(await member.send("T3", {"data": {"agent": name}})) == "input-required"
