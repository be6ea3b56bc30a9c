"""Questions and approvals."""

import pytest

from support.stage import plan, step, unique
from support.wire import RpcError, eventually, progress, questions, reason, state, text


def reply(question, **fields):
    return {"data": {"question": question["id"], **fields}}


async def test_a_question_reaches_the_caller_and_the_reply_goes_to_the_same_remote_task(stage):
    tag = unique()
    task = await stage.rpc.send(
        "", plan(step("a", f"ask {tag}?"), step("b", "say {{ steps.a.text }}!"))
    )
    assert state(task) == "input-required"
    [question] = questions(task)
    assert (question["text"], question["step"]) == (f"{tag}?", "a")
    assert question["data"] == [{"form": f"{tag}?"}]
    task = await stage.rpc.send("blue", taskId=task["id"])
    assert text(task) == "blue!"
    assert tag not in str(progress(task, "note"))
    assert len(stage.calls(tag)) == 1


async def test_other_branches_go_on_and_a_reply_may_come_while_they_do(stage):
    gate, rpc = unique(), stage.rpc
    steps = (
        step("slow", f"hold {gate}"),
        step("a", "ask colour?"),
        step("b", f"touch {gate}", needs=["a"]),
    )
    task_id = await rpc.start("", plan(*steps))

    async def asked():
        return progress(await rpc.get(task_id), "asked")

    [event] = await eventually(asked)
    assert state(await rpc.get(task_id)) == "working"
    task = await rpc.send(reply(event["question"], text="red"), taskId=task_id)
    assert (state(task), text(task, "a")) == ("completed", "red")


async def test_the_task_waits_only_once_nothing_else_can_run(stage):
    chain = [step(f"s{n}", "say x", needs=[f"s{n - 1}"] if n else []) for n in range(12)]
    task = await stage.rpc.send("", plan(step("a", "ask colour?"), *chain))
    assert state(task) == "input-required"
    assert len(task["artifacts"]) == 12


async def test_several_questions_are_answered_in_any_order(stage):
    rpc = stage.rpc
    task = await rpc.send("", plan(step("a", "ask one?|two?"), step("b", "ask three?")))
    open_now = {each["text"]: each for each in questions(task)}
    assert open_now.keys() == {"one?", "two?", "three?"}
    task = await rpc.send(reply(open_now["two?"], text="2"), taskId=task["id"])
    assert {each["text"] for each in questions(task)} == {"one?", "three?"}
    with pytest.raises(RpcError, match="not an open question"):
        await rpc.send(reply(open_now["two?"], text="again"), taskId=task["id"])
    both = reply(open_now["three?"], text="3"), reply(open_now["one?"], text="1")
    task = await rpc.send(*both, taskId=task["id"])
    assert (text(task, "a"), text(task, "b")) == ("1 2", "3")
    assert len(progress(task, "asked")) == 3


async def test_auth_required_reaches_the_caller_as_such(stage):
    task = await stage.rpc.send("", plan(step("a", "sign-in Please sign in")))
    assert (state(task), questions(task)[0]["kind"]) == ("auth-required", "auth")
    assert text(await stage.rpc.send("done", taskId=task["id"])) == "done"


async def test_a_step_waits_for_approval_which_text_cannot_give(stage):
    tag = unique()
    task = await stage.rpc.send(tag, plan(step("a", "say {{ goal }}", approve=True)))
    [question] = questions(task)
    assert question["data"] == [{"agent": "puppet", "input": f"say {tag}"}]
    for words in ("yes", reply(question, text="yes"), reply(question, approve="true")):
        with pytest.raises(RpcError) as refused:
            await stage.rpc.send(words, taskId=task["id"])
        assert refused.value.code == -32602
    assert stage.calls(tag) == []
    assert text(await stage.rpc.send(reply(question, approve=True), taskId=task["id"])) == tag


async def test_a_denied_plan_runs_nothing(stage):
    tag = unique()
    task = await stage.rpc.send("", plan(step("a", f"say {tag}"), approve_plan=True))
    denial = reply(questions(task)[0], approve=False, text="Too dear.")
    task = await stage.rpc.send(denial, taskId=task["id"])
    assert (state(task), reason(task)) == ("failed", "The caller denied the plan. Too dear.")
    assert stage.calls(tag) == []


async def test_cancel_reaches_running_and_waiting_remote_tasks(stage):
    gate, tag = unique(), unique()
    task_id = await stage.rpc.start("", plan(step("a", f"hold {gate}"), step("b", f"ask {tag}?")))
    remote = [await stage.called(gate), await stage.called(tag)]
    assert state(await stage.rpc.call("CancelTask", id=task_id)) == "canceled"
    for call in remote:
        await stage.puppet_rpc().until(call["task"], "canceled")
