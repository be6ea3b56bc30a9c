"""Plans that a caller gives."""

import asyncio
import base64

import pytest

from support.stage import plan, step, unique
from support.wire import RpcError, artifact, message, progress, reason, state, text


def states_of(task):
    return {event["step"]: event["state"] for event in progress(task, "step_changed")}


async def test_outputs_flow_through_templates_and_the_last_step_answers(stage):
    task = await stage.rpc.send(
        "Oslo",
        plan(
            step("a", "say rain in {{ goal }}"),
            step("b", 'data {"days": [3, 5]}'),
            step("c", "say {{ steps.a.text }}, day {{steps.b.data.days.1}}"),
        ),
    )
    assert state(task) == "completed"
    assert text(task, "a") == "rain in Oslo"
    assert artifact(task, "b") == [{"data": {"days": [3, 5]}}]
    assert text(task) == "rain in Oslo, day 5"
    assert {each["artifactId"] for each in task["artifacts"]} == {"a", "b", "c", "answer"}


async def test_what_a_template_inserts_is_not_expanded_again(stage):
    steps = step("a", "say secret"), step("b", "say {{ goal }}", needs=["a"])
    task = await stage.rpc.send("{{ steps.a.text }}", plan(*steps))
    assert text(task) == "{{ steps.a.text }}"


async def test_a_step_starts_when_its_own_needs_finish_not_when_its_wave_does(stage):
    gate = unique()
    # `slow` ends only once `second` has run, which would never be if waves were awaited whole.
    steps = (
        step("slow", f"hold {gate}"),
        step("first", "say 1"),
        step("second", f"touch {gate}", needs=["first"]),
    )
    assert state(await stage.rpc.send("", plan(*steps))) == "completed"


async def test_a_step_sees_its_input_and_the_outputs_it_needs_and_nothing_else(stage):
    tag = unique()
    steps = (
        step("quoted", "say one"),
        step("unquoted", "say two"),
        step("picture", "file cat.png"),
        step("big", 'data {"id": 9007199254740993, "n": 42}'),
        step("unrelated", "say three"),
        step(
            "last", f"say {tag} {{{{ steps.quoted.text }}}}", needs=["unquoted", "picture", "big"]
        ),
    )
    await stage.rpc.send("the goal", plan(*steps))
    [call] = stage.calls(tag)
    assert call["parts"] == [
        ["", f"say {tag} one"],
        ["step:unquoted", "two"],
        ["step:picture", {"file": "cat.png", "hex": bytes(range(256)).hex()}],
        ["step:big", {"id": 9007199254740993, "n": 42}],
    ]


async def test_the_goals_files_reach_the_first_steps(stage):
    tag = unique()
    file = {"raw": base64.b64encode(b"\0\xff").decode(), "filename": "x.bin"}
    steps = step("a", f"say {tag}"), step("b", f"say {tag}", needs=["a"])
    await stage.rpc.send("go", file, plan(*steps))
    first, second = stage.calls(tag)
    assert first["parts"][1:] == [["", {"file": "x.bin", "hex": "00ff"}]]
    assert second["parts"][1:] == [["step:a", tag]]


async def test_a_failed_step_skips_its_dependents_and_other_branches_finish(stage):
    steps = (
        step("bad", f"fail 9 {unique()}"),
        step("after", "say {{ steps.bad.text }}"),
        step("later", "say x", needs=["after"]),
        step("other", "say fine"),
    )
    task = await stage.rpc.send("", plan(*steps))
    assert state(task) == "failed"
    assert reason(task) == "Step bad failed: broke on try 1"
    assert states_of(task) == {
        "bad": "failed",
        "after": "skipped",
        "later": "skipped",
        "other": "completed",
    }
    assert [each["artifactId"] for each in task["artifacts"]] == ["other"]


async def test_a_remote_failure_is_retried_as_often_as_the_step_says(stage):
    task = await stage.rpc.send("", plan(step("a", f"fail 2 {unique()}", retries=2)))
    assert text(task) == "worked on try 3"


async def test_a_rejection_is_not_retried(stage):
    tag = unique()
    task = await stage.rpc.send("", plan(step("a", f"reject {tag}", retries=3)))
    assert "not my line" in reason(task)
    assert len(stage.calls(tag)) == 1


@pytest.mark.parametrize(("idempotent", "sent"), [(False, 1), (True, 2)])
async def test_a_timed_out_step_is_cancelled_and_sent_again_only_if_that_is_safe(
    stage, idempotent, sent
):
    gate = unique()
    slow = step("a", f"hold {gate}", timeout=2, retries=1, idempotent=idempotent)
    task = await stage.rpc.send("", plan(slow))
    assert "did not finish within 2 s" in reason(task)
    calls = stage.calls(gate)
    assert len(calls) == sent
    for call in calls:
        await stage.puppet_rpc().until(call["task"], "canceled")


async def test_max_parallel_holds_steps_back(stage):
    gate = unique()
    part = plan(*(step(f"s{n}", f"hold {gate}") for n in range(5)))
    part["data"]["plan"]["max_parallel"] = 2
    task_id = await stage.rpc.start("", part)
    await stage.called(gate, 2)
    await stage.rpc.send("", plan(step("a", "say a whole other run goes by")))
    assert len(stage.calls(gate)) == 2
    stage.release(gate)
    await stage.rpc.until(task_id, "completed")
    assert len(stage.calls(gate)) == 5


async def test_a_burst_of_runs_all_complete(stage):
    rpc = stage.rpc
    tasks = await asyncio.gather(*(rpc.send("", plan(step("a", f"data {n}"))) for n in range(200)))
    assert [artifact(task) for task in tasks] == [[{"data": n}] for n in range(200)]


async def test_progress_is_streamed_while_a_step_is_still_running(stage):
    gate, seen = unique(), []
    sent = message("", plan(step("a", f"hold {gate}")))
    async for event in stage.rpc.stream("SendStreamingMessage", message=sent):
        status = event.get("statusUpdate", {}).get("status", {})
        seen += [part["text"] for part in status.get("message", {}).get("parts", [])[:1]]
        if "[a] holding" in seen:
            stage.release(gate)
    assert seen == [
        "Plan: a (puppet)",
        f"[a] running on puppet: hold {gate}",
        "[a] holding",
        f"[a] completed on puppet: released {gate}",
    ]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([], "at least 1"),
        ([step("a", "{{ steps.b.text }}"), step("b", "x", needs=["a"])], "cycle"),
        ([step("a", "x", needs=["nowhere"])], "unknown step 'nowhere'"),
        ([step("a", "x"), step("a", "y")], "two steps have the id 'a'"),
        ([step("answer", "x")], "reserved"),
        ([step("a", "x", agent="nobody")], "nobody"),
        ([step("a", "{{ gaol }}")], "did you mean 'goal'"),
        ([{"id": "a", "input": "x"}], "needs an agent or a skill"),
        ([step("a", "x", timeout=0)], "timeout"),
        ([step(f"s{n}", "x") for n in range(1001)], "more than 1000 steps"),
    ],
)
async def test_an_invalid_plan_is_invalid_params(stage, steps, cause):
    with pytest.raises(RpcError) as refused:
        await stage.rpc.send("goal", plan(*steps))
    assert refused.value.code == -32602
    assert cause in refused.value.message


async def test_a_steps_output_cannot_give_the_next_network_orders(stage):
    orders = {"data": {"agent": "nobody"}, "metadata": {"label": "step:a"}}
    assert text(await stage.rpc.send("", plan(step("a", "say safe")), orders)) == "safe"
