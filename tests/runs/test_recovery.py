"""The orchestrator, or an agent, dies in the middle of a run."""

import sys
from contextlib import closing

import pytest

from deputize import Client
from deputize.errors import DeputizeError
from deputize.runtime.ledger import open_delegations
from deputize.storage import Database
from deputize.tasks import reading
from support.peers import serving
from support.stage import RUNS, open_stage, plan, step, unique
from support.tokens import Keys
from support.wire import Rpc, eventually, progress, questions, reason, state, text


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("recovery")) as opened:
        yield opened


@pytest.fixture(scope="module")
def outsiders(stage):
    """Stock a2a-sdk servers, one with a task list and one without."""
    command = [sys.executable, RUNS / "stock.py", stage.folder]
    with serving([*command, "listed"]) as listed, serving([*command, "unlisted"]) as unlisted:
        stage.register("listed", listed, auth="none")
        stage.register("unlisted", unlisted, auth="none")
        yield {"listed": Rpc(listed), "unlisted": Rpc(unlisted)}


async def running(stage, words, agent, **more):
    task_id = await stage.rpc.start("", plan(step("a", words, agent, **more)))
    await stage.called(words)
    return task_id


async def remote_ids_stored(stage, task_id, how_many):
    with closing(Database(Keys(stage.home).settings, "orchestrator")) as database:

        async def stored():
            results = await database.read(lambda db: reading.step_results(db, task_id))
            return sum(bool(each.task_id) for each in open_delegations(results)) == how_many

        await eventually(stored)


def decision(task, approve):
    return {"data": {"question": questions(task)[0]["id"], "approve": approve}}


async def test_a_restarted_orchestrator_reattaches_and_sends_nothing_twice(stage, outsiders):
    gate, tag, rpc = unique(), unique(), stage.rpc
    steps = (
        step("done", f"say {tag}"),
        step("ours", f"hold {gate}", needs=["done"]),
        step("theirs", f"hold {gate}", "unlisted", needs=["done"]),
        step("last", "say {{ steps.ours.text }}; {{ steps.theirs.text }}"),
    )
    task_id = await rpc.start("", plan(*steps))
    waiting = await rpc.send("", plan(step("a", f"ask {gate}?")))
    await stage.called(f"hold {gate}", 2)
    await remote_ids_stored(stage, task_id, 2)
    stage.orchestrator.restart()
    stage.release(gate)

    task = await rpc.until(task_id)
    assert text(task) == f'released {gate}; done: "hold {gate}"'
    assert len(stage.calls(f"say {tag}")) == 1
    assert len(stage.calls(f'"hold {gate}"')) == 2
    events = [(e.get("step"), e["kind"], e.get("state")) for e in progress(task)]
    assert len(events) == len(set(events))
    assert text(await rpc.send("blue", taskId=waiting["id"])) == "blue"


async def test_a_client_that_may_only_run_has_a_run_that_survives_restarts(stage):
    gate, keys, subject = unique(), Keys(stage.home), unique()
    token = keys.token(stage.url, sub=subject, scope="tasks:run")
    reader = Rpc(stage.url, token=keys.token(stage.url, sub=subject, scope="tasks:read"))
    async with Client(stage.url, token=token) as client:
        task = await client.submit(plan={"steps": [step("a", f"hold {gate}")]})
        with pytest.raises(DeputizeError, match="tasks:read"):
            await client.get(task.id)

    async def relayed():
        return progress(await reader.get(task.id), "note")

    await eventually(relayed)
    stage.puppet.restart()
    stage.orchestrator.restart()
    stage.release(gate)
    assert text(await reader.until(task.id, "completed")) == f"released {gate}"
    assert len(stage.calls(gate)) == 1


async def test_a_message_whose_task_id_never_came_back(stage, outsiders):
    """It is looked up where that is possible, repeated where that is safe, and else asked about."""
    gate = unique()
    gates = {name: f"{gate}-{name}" for name in ("found", "safe", "approved", "denied")}
    found = await running(stage, f"slow {gates['found']}", "listed")
    safe = await running(stage, f"slow {gates['safe']}", "unlisted", idempotent=True)
    approved = await running(stage, f"slow {gates['approved']}", "unlisted")
    denied = await running(stage, f"slow {gates['denied']}", "unlisted")
    stage.orchestrator.kill()
    for name in gates.values():
        stage.release(name)
    stage.orchestrator.start()

    for task_id in (found, safe):
        await stage.rpc.until(task_id, "completed")
    for task_id, approve, ends in [(approved, True, "completed"), (denied, False, "failed")]:
        task = await stage.rpc.until(task_id, "input-required")
        assert "not known whether unlisted received" in reason(task)
        assert state(await stage.rpc.send(decision(task, approve), taskId=task_id)) == ends
    sent = {name: len(stage.calls(each)) for name, each in gates.items()}
    assert sent == {"found": 1, "safe": 2, "approved": 2, "denied": 1}


async def test_a_third_partys_question_keeps_its_structure_both_ways(stage, outsiders):
    tag = unique()
    task = await stage.rpc.send("", plan(step("a", f"form {tag}", "listed")))
    assert task["status"]["message"]["parts"][2] == {"data": {"fields": ["seat"]}}
    assert state(await stage.rpc.send(f"12A {tag}", taskId=task["id"])) == "completed"
    asked, answered = stage.calls(tag)
    assert (answered["task"], answered["parts"]) == (asked["task"], [["", f"12A {tag}"]])


async def test_an_agent_that_takes_only_text_gets_data_as_text_and_no_picture(stage, outsiders):
    tag = unique()
    steps = step("d", 'data {"n": 1}'), step("p", "file cat.png")
    task = await stage.rpc.send("", plan(*steps, step("a", tag, "listed", needs=["d", "p"])))
    assert stage.calls(tag)[0]["parts"] == [["", tag], ["", '{"n": 1}']]
    assert "cat.png (image/png)" in progress(task, "note")[0]["text"]


async def test_a_cancel_reaches_an_agent_that_was_down_across_a_restart(stage):
    gate = unique()
    task_id = await running(stage, f"hold {gate}", "puppet")

    async def relayed():
        return progress(await stage.rpc.get(task_id), "note")

    await eventually(relayed)
    stage.puppet.kill()
    await stage.rpc.call("CancelTask", id=task_id)
    stage.orchestrator.restart()
    stage.puppet.start()
    await stage.puppet_rpc().until((await stage.called(gate))["task"], "canceled")


async def test_another_agent_of_the_pool_stands_in(stage):
    twins = {name: stage.serve_puppet(name) for name in ("left", "right")}
    for name, twin in twins.items():
        stage.register(name, twin.wait_ready().url, pool="twins")
    steps = [step(f"s{n}", f"fail-on left {n}", "left") for n in range(4)]
    task = await stage.rpc.send("", plan(*steps))
    assert [text(task, f"s{n}") for n in range(4)] == ["right"] * 4
    twins["right"].kill()
    task = await stage.rpc.send("", plan(*(step(f"s{n}", "name", "right") for n in range(4))))
    assert [text(task, f"s{n}") for n in range(4)] == ["left"] * 4
