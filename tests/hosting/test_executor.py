"""An unchanged a2a-sdk `AgentExecutor`."""

import sqlite3
from contextlib import closing

import pytest

from support.subject import Subject
from support.wire import message, reason, state, text


async def streamed(subject, sent):
    return [event async for event in subject.rpc.stream("SendStreamingMessage", message=sent)]


async def test_its_events_follow_one_task(executor):
    events = await streamed(executor, message("say hi"))
    assert [next(iter(e)) for e in events] == [
        "task",
        "statusUpdate",
        "artifactUpdate",
        "statusUpdate",
    ]


async def test_a_direct_message_is_the_whole_answer_and_leaves_no_task(executor, tag):
    sent = message("message hello", contextId=tag)
    [event] = await streamed(executor, sent)
    assert event["message"]["parts"] == [{"text": "hello"}]
    assert (event["message"]["contextId"], "taskId" in event["message"]) == (tag, False)
    assert await executor.rpc.call("SendMessage", message=sent) == event
    assert (await executor.rpc.call("ListTasks", contextId=tag))["tasks"] == []


async def test_a_caller_who_will_not_wait_for_a_message_gets_a_task_that_ends_with_it(
    executor, tag
):
    task_id = await executor.hold("late-message", tag)
    executor.open(tag)
    assert reason(await executor.rpc.until(task_id, "completed")) == "late"


async def test_an_exception_fails_the_task_without_its_text(executor):
    events = await streamed(executor, message("crash"))
    assert state(events[-1]["statusUpdate"]) == "failed"
    assert "hunter2" not in str(events)


async def test_returning_early_fails_the_task(executor):
    assert "without finishing" in reason(await executor.rpc.send("return"))


async def test_a_reply_runs_it_again_with_the_task_so_far_also_after_a_restart(executor):
    task = await executor.rpc.send("ask")
    executor.restart()
    assert text(await executor.rpc.send("history", taskId=task["id"])) == "ask|Colour?|history"


async def test_a_cancelled_task_stays_cancelled_though_its_executor_goes_on(executor, tag):
    task_id = await executor.hold("stubborn", tag)
    await executor.rpc.call("CancelTask", id=task_id)
    await executor.marked(f"{tag}.completed")
    await executor.marked(f"{task_id}.cancel")
    task = await executor.rpc.get(task_id)
    assert (state(task), "artifacts" in task) == ("canceled", False)


@pytest.mark.own_database
async def test_it_is_told_of_a_cancel_though_the_turns_end_could_not_be_stored(executor, tag):
    task_id = await executor.hold("hold", tag)
    [path] = executor.home.glob("*.db")
    with closing(sqlite3.connect(path, isolation_level=None, timeout=30)) as database:
        database.execute(
            "CREATE TRIGGER full_disk BEFORE UPDATE ON workflow_status "
            f"WHEN old.workflow_uuid = '{task_id}/1' BEGIN SELECT raise(ABORT, 'full'); END"
        )
        await executor.rpc.call("CancelTask", id=task_id)
        await executor.marked(f"{task_id}.cancel")
        database.execute("DROP TRIGGER full_disk")


async def test_after_a_crash_its_task_fails_and_says_why(executor, tag):
    task_id = await executor.hold("hold", tag)
    executor.restart()
    assert "cannot be resumed" in reason(await executor.rpc.until(task_id, "failed"))
    assert executor.count(f"{tag}.reached") == 1


async def test_one_that_is_declared_safe_runs_again(tmp_path, tag):
    with Subject(tmp_path, "executor", args=["--no-auth", "--safe-to-rerun"]) as safe:
        task_id = await safe.hold("hold", tag)
        safe.restart().open(tag)
        assert text(await safe.rpc.until(task_id)) == tag


async def test_metadata_that_json_cannot_hold_fails_the_task_and_leaves_it_readable(executor):
    task = await executor.rpc.send("nan")
    assert "NaN" in reason(await executor.rpc.get(task["id"]))
