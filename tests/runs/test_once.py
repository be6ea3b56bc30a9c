"""No verdict, new plan, retry or change to the registry has an action done twice."""

import asyncio
import json
import sqlite3
from contextlib import closing

import httpx
import pytest
from typer.testing import CliRunner

from deputize.cli import agents
from deputize.orchestrator.runs.reuse import inherit
from support.mock_agent import mock_agent, task
from support.stage import plan, step, unique
from support.thinking import close_tasks, new_task  # noqa: F401
from support.wire import artifact, eventually, questions, reason, state, text

APPROVE, REPLAN = {"decision": "approve"}, {"decision": "replan"}
SEND = "SendStreamingMessage"


def revise(step_id="a"):
    return {"decision": "revise", "reason": "Too curt.", "feedback": {step_id: "Be kind."}}


async def decide(stage, waiting, approve):
    reply = {"question": questions(waiting)[0]["id"], "approve": approve}
    return await stage.rpc.send({"data": reply}, taskId=waiting["id"])


def runs(stage, input):
    return sum(call["parts"][0][1] == input for call in stage.calls(input))


@pytest.fixture(scope="module")
def effects(stage):
    """Serves an agent with a model as `mailer`, and counts its effects of a name."""
    world = stage.folder / "world.db"
    served = stage.serve("office:mailer", env={"WORLD": world})
    stage.register("mailer", served.wait_ready().url)

    def count(name):
        with closing(sqlite3.connect(world)) as connection:
            query = "SELECT count(*) FROM effects WHERE name = ?"
            return connection.execute(query, [name]).fetchone()[0]

    yield count
    served.kill()


@pytest.mark.parametrize("verdict", [revise(), REPLAN])
async def test_an_agent_of_ours_rewords_its_answer_and_sends_one_mail(stage, effects, verdict):
    mail = unique()
    plans = [[step("a", f"send:{mail}", "mailer")], [step("b", f"Please send:{mail}", "mailer")]]
    done = await stage.rpc.send(stage.script(plans=plans, verdicts=[verdict, APPROVE]))
    assert (state(done), effects(mail)) == ("completed", 1)
    assert [each["tool"] for each in artifact(done, "evidence")[0]["data"]["evidence"]] == ["send"]


@pytest.mark.parametrize("retries", [0, 1])
async def test_an_agent_that_failed_after_acting_is_told_so(stage, effects, retries):
    mail = unique()
    job = step("a", f"send:{mail} fail:{mail}", "mailer", retries=retries)
    done = await stage.rpc.send("", plan(job))
    if not retries:
        done = await stage.rpc.send({"data": {"retry": done["id"]}})
    assert (state(done), effects(mail)) == ("completed", 1)


async def test_a_critic_has_no_mail_sent_again(stage, effects):
    mail = unique()
    critic = {"agent": "puppet", "input": f"count {mail}", "until": {"equals": "2"}}
    done = await stage.rpc.send("", plan(step("a", f"send:{mail}", "mailer", improve=critic)))
    assert (state(done), effects(mail)) == ("completed", 1)


@pytest.mark.parametrize(
    ("verb", "why"), [("mail", "already called send"), ("do", "may have done")]
)
@pytest.mark.parametrize("approve", [False, True])
async def test_another_agents_step_is_run_again_only_if_the_caller_says_so(
    stage, verb, why, approve
):
    job = f"{verb} {unique()}"
    goal = stage.script(plans=[[step("a", job)]], verdicts=[revise(), APPROVE])
    waiting = await stage.rpc.send(goal)
    assert (why in reason(waiting), runs(stage, job)) == (True, 1)
    done = await decide(stage, waiting, approve)
    assert (state(done), text(done)) == (("completed", "2") if approve else ("failed", "1"))
    assert runs(stage, job) == 1 + approve


async def test_a_step_with_no_evidence_is_run_again_if_it_is_idempotent(stage):
    steps = [step("a", f"do {unique()}", idempotent=True)]
    assert (
        text(await stage.rpc.send(stage.script(plans=[steps], verdicts=[revise(), APPROVE]))) == "2"
    )


async def test_a_step_that_needs_a_rejected_one_is_not_run_again_unasked(stage):
    job = f"mail {unique()}"
    steps = [step("a", "redo draft"), step("b", job, needs=["a"])]
    waiting = await stage.rpc.send(stage.script(plans=[steps], verdicts=[revise(), APPROVE]))
    assert (questions(waiting)[0]["step"], runs(stage, job)) == ("b", 1)


async def test_a_new_plan_cannot_repeat_an_action_in_other_words(stage):
    first = [step("a", f"mail {unique()}"), step("b", f"fail 9 {unique()}", needs=["a"])]
    job = f"mail {unique()}"
    waiting = await stage.rpc.send(stage.script(plans=[first, [step("c", job)]]))
    assert (state(waiting), runs(stage, job)) == ("input-required", 0)

    # A plan that keeps the step, under any id, asks for new work.
    kept = [first[0] | {"id": "z"}, step("c", job, needs=["z"])]
    first[1]["input"] = f"fail 9 {unique()}"
    assert state(await stage.rpc.send(stage.script(plans=[first, kept]))) == "completed"


async def test_a_new_plan_cannot_repeat_an_action_on_another_agent(stage, effects):
    mail = unique()
    job = f"mail {mail}"
    plans = [[step("a", f"send:{mail}", "mailer")], [step("b", job)]]
    waiting = await stage.rpc.send(stage.script(plans=plans, verdicts=[REPLAN, APPROVE]))
    assert "has already called send, as step a on mailer" in reason(waiting)
    assert (effects(mail), runs(stage, job)) == (1, 0)


async def test_an_approved_step_is_still_told_of_the_actions_that_are_known(stage, effects):
    mail = unique()
    first = [step("a", f"do {unique()}"), step("b", f"send:{mail}", "mailer")]
    plans = [first, [step("c", f"Please send:{mail}", "mailer")]]
    waiting = await stage.rpc.send(stage.script(plans=plans, verdicts=[REPLAN, APPROVE]))
    assert "puppet may have done the work of step c already, as step a" in reason(waiting)
    assert (state(await decide(stage, waiting, True)), effects(mail)) == ("completed", 1)


async def test_a_retry_asks_about_a_step_that_was_canceled_midway(stage):
    job = f"hold {unique()}"
    started = await stage.rpc.start("", plan(step("a", job)))
    await stage.called(job)
    await stage.rpc.call("CancelTask", id=started)
    waiting = await stage.rpc.send({"data": {"retry": started}})
    assert ("may have done" in reason(waiting), runs(stage, job)) == (True, 1)


async def test_a_second_retry_leads_to_the_first_or_goes_on_from_it(stage):
    mail = f"mail {unique()}"
    steps = step("a", f"fail 1 {unique()}"), step("b", mail, needs=["a"])
    steps += (step("c", f"fail 1 {unique()}", needs=["b"]),)
    again = {"data": {"retry": (await stage.rpc.send("", plan(*steps)))["id"]}}
    first = await stage.rpc.send(again)
    assert (state(first), runs(stage, mail)) == ("failed", 1)

    together = await asyncio.gather(*(stage.rpc.send(again) for _ in range(4)))
    later = await stage.rpc.send(again)
    assert {(each["id"], state(each)) for each in together} == {(later["id"], "completed")}
    assert runs(stage, mail) == 1
    listed = await stage.rpc.call("ListTasks", contextId=first["contextId"])
    assert listed["totalSize"] == 3


async def test_a_retry_that_was_canceled_before_it_began_passes_the_work_on():
    first = new_task("Pay.")
    canceled = new_task({"retry": first.id})
    inheritance = await inherit(new_task({"retry": canceled.id})._turn, canceled.id)
    assert inheritance.original.message.parts[0].text == "Pay."


async def waiting_on(stage, name, agent, **auth):
    agent.on(
        SEND,
        [{"task": task("input_required", "Sure?")}],
        [{"task": task("completed", output="Paid.")}],
    )
    await asyncio.to_thread(stage.register, name, agent.url, auth=auth or "none")
    return await stage.rpc.send("", plan(step("a", "Pay.", name)))


def remove(stage, name):
    headers = {"Authorization": f"Bearer {stage.token}"}
    assert httpx.delete(f"{stage.url}/api/agents/{name}", headers=headers).status_code == 204


@pytest.mark.parametrize("moved", [False, True])
async def test_an_open_task_goes_on_at_the_agent_that_holds_it(stage, moved):
    name = f"payer-{unique()}"
    async with mock_agent() as old, mock_agent() as new:
        waiting = await waiting_on(stage, name, old)
        remove(stage, name)
        new.on(SEND, [{"task": task("completed", output="Paid here.")}])
        new.on("GetTask", task("input_required"))
        await asyncio.to_thread(stage.register, name, new.url, auth="none")
        if moved:
            await old.stop()
        done = await stage.rpc.send("Yes.", taskId=waiting["id"])
        assert (text(done), new.sends) == (("Paid here.", 1) if moved else ("Paid.", 0))
        assert text(await stage.rpc.send("", plan(step("a", "Pay.", name)))) == "Paid here."


async def test_a_removed_agent_gets_no_new_work_and_its_tasks_end_there(stage, monkeypatch):
    name = f"payer-{unique()}"
    async with mock_agent() as payer:
        answered = await waiting_on(stage, name, payer, type="bearer", token="sesame")
        payer.on(SEND, [{"task": task("input_required", "Sure?", id="t2")}])
        steps = step("a", "Pay.", name), step("b", "Pay more.", name, needs=["a"])
        canceled = await stage.rpc.send("", plan(*steps))

        monkeypatch.setenv("DEPUTIZE_URL", stage.url)
        monkeypatch.setenv("DEPUTIZE_TOKEN", stage.token)
        said = await asyncio.to_thread(CliRunner().invoke, agents.app, ["remove", name])
        assert "It has 2 open tasks" in said.stdout

        payer.on(SEND, [{"task": task("completed", output="Paid.")}])
        assert text(await stage.rpc.send("Yes.", taskId=answered["id"])) == "Paid."
        await stage.rpc.call("CancelTask", id=canceled["id"])
        await eventually(lambda: payer.calls["CancelTask"])
        assert payer.calls["CancelTask"] == [{"id": "t2"}]
        assert payer.requests[-1].headers["Authorization"] == "Bearer sesame"
        retried = await stage.rpc.send({"data": {"retry": canceled["id"]}})
        assert (state(retried), payer.sends) == ("failed", 3)
        assert "No agent is registered" in json.dumps(retried["status"])


async def test_a_run_tells_of_actions_that_its_evidence_does_not_show(stage):
    inner = await stage.rpc.send("", plan(step("a", "cite 1999"), step("b", f"do {unique()}")))
    name = f"network-{unique()}"
    async with mock_agent() as network:
        network.on(SEND, [{"task": task("completed", artifacts=inner["artifacts"])}])
        await asyncio.to_thread(stage.register, name, network.url, auth="none")
        goal = stage.script(plans=[[step("a", "Go.", name)]], verdicts=[revise()])
        assert "may have done" in reason(await stage.rpc.send(goal))
