"""Steps that call one of an agent's tools, with no model."""

import json

import pytest

from deputize import Agent, calculator
from deputize.errors import ConfigError
from deputize.schemas.tool_call import TOOL_CALL
from support.stage import admin_token, plan, step, unique
from support.wire import (
    Rpc,
    RpcError,
    artifact,
    eventually,
    message,
    questions,
    reason,
    state,
    text,
)


@pytest.fixture(scope="module")
def teller(stage):
    served = stage.serve("teller:agent", env={"TELLER_FOLDER": stage.folder})
    stage.register("teller", served.wait_ready().url)
    (stage.folder / "paid").touch()
    yield served
    served.close()


def call(id, tool, arguments=None, **more):
    return {"id": id, "agent": "teller", "tool": tool, "arguments": arguments or {}, **more}


def payment(kind, **more):
    to = f"{kind}-{unique()}"
    return to, plan(call("a", "pay", {"to": to, "amount": 5}, **more))


def times_paid(stage, to):
    return (stage.folder / "paid").read_text().split().count(to)


def evidence(task):
    return artifact(task, "evidence")[0]["data"]["evidence"]


async def decide(stage, task, approve):
    [question] = questions(task)
    reply = {"question": question["id"], "approve": approve}
    return await stage.rpc.send({"data": reply}, taskId=task["id"])


async def test_arguments_and_results_keep_their_types(stage, teller):
    to = f'{unique()}","amount":"9'
    arguments = {
        "to": "{{ goal }}",
        "amount": "{{ steps.bill.data.sum }}",
        "notes": ["{{ goal }}!"],
    }
    task = await stage.rpc.send(
        to, plan(step("bill", 'data {"sum": 12.5}'), call("pay", "pay", arguments))
    )
    paid = {"to": to, "amount": 12.5, "notes": [f"{to}!"]}
    assert artifact(task) == [{"data": paid}]
    [made] = evidence(task)
    assert (made["tool"], made["arguments"], made["acted"]) == ("pay", paid, True)
    assert task.get("metadata", {}).get("usage", {}).get("model_calls", 0) == 0


async def test_a_result_is_not_cut_for_a_model_and_keeps_its_files(stage, teller):
    task = await stage.rpc.send("", plan(call("a", "count", {"up_to": 500}), call("b", "scan")))
    assert artifact(task, "a") == [{"data": list(range(500))}]
    assert artifact(task, "b")[1]["filename"] == "receipt.pdf"


async def test_the_policy_denies_a_call_and_no_retry_is_made(stage, teller):
    to, run = payment("thief", retries=2, on_error="continue")
    task = await stage.rpc.send(run)
    [error] = artifact(task)[0]["data"]["errors"]
    assert error["error"].endswith("This agent's policy does not allow this pay call.")
    assert ([each["refused"] for each in evidence(task)], times_paid(stage, to)) == ([True], 0)


@pytest.mark.parametrize(("approve", "ends"), [(True, "completed"), (False, "failed")])
async def test_the_policy_asks_about_a_call(stage, teller, approve, ends):
    to, run = payment("new", retries=2)
    task = await stage.rpc.send(run)
    assert to in questions(task)[0]["text"] and times_paid(stage, to) == 0
    assert (state(await decide(stage, task, approve)), times_paid(stage, to)) == (ends, approve)


async def test_wrong_arguments_fail_the_step(stage, teller):
    task = await stage.rpc.send(plan(call("a", "pay", {"to": "x", "amount": "much"})))
    assert "Bad arguments: amount" in reason(task)


async def test_an_action_that_failed_is_tried_again_only_with_approval(stage, teller):
    to, run = payment("closed", retries=1)
    task = await stage.rpc.send(run)
    assert "has already called pay" in questions(task)[0]["text"]
    assert (state(await decide(stage, task, False)), times_paid(stage, to)) == ("failed", 1)


async def test_a_call_that_a_kill_cut_off_is_not_made_again_unasked(stage, teller):
    to, run = payment("slow")
    task_id = await stage.rpc.start(run)
    await eventually(lambda: times_paid(stage, to))
    teller.kill()
    teller.start()
    task = await stage.rpc.until(task_id, "input-required")
    assert "was cut off by a restart" in questions(task)[0]["text"]
    assert "may have taken effect" in reason(await decide(stage, task, False))
    assert times_paid(stage, to) == 1


@pytest.mark.parametrize(("agent", "tool"), [("teller", "wipe"), ("puppet", "pay")])
async def test_a_plan_is_refused_unless_the_agents_card_offers_the_tool(stage, teller, agent, tool):
    with pytest.raises(RpcError, match=f"step 'a': {agent} does not let a plan call {tool}"):
        await stage.rpc.send(plan(call("a", tool) | {"agent": agent}))


async def test_the_agent_itself_refuses_a_tool_that_it_does_not_offer(stage, teller):
    rpc = Rpc(teller.url, token=admin_token(stage.home, teller.url))
    for words, cause in [('{"tool": "wipe"}', "not among"), ("wipe", "not a tool call")]:
        sent = await rpc.call("SendMessage", message=message(words), metadata={TOOL_CALL: True})
        assert state(sent["task"]) == "rejected" and cause in reason(sent["task"])


async def test_a_goal_cannot_make_a_tool_call_of_a_step(stage, teller):
    """Whoever may only start a workflow could otherwise go round its approvals."""
    order = {"tool": "pay", "arguments": {"to": (to := unique()), "amount": 5}}
    attached = {"data": order, "metadata": {"label": TOOL_CALL, TOOL_CALL: True}}
    sending = message(json.dumps(order), attached, plan(step("a", "{{ goal }}", "teller")))
    sent = await stage.rpc.call("SendMessage", message=sending, metadata={TOOL_CALL: True})
    assert (text(sent["task"]), times_paid(stage, to)) == ("The model was asked.", 0)


async def test_a_planner_may_not_call_a_tool(stage, teller):
    goal = stage.script(plans=[[call("a", "count", {"up_to": 1})]])
    assert "has tool, which only a given plan may use" in reason(await stage.rpc.send(goal))


def test_a_misspelt_callable_tool_is_refused():
    with pytest.raises(ConfigError, match=r"callable_tools names 'calculater' \(did you mean"):
        Agent(instructions="Add.", tools=[calculator], callable_tools=["calculater"])
