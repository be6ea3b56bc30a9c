"""An agent's function: failures, cancelling, questions, and readers that are slow."""

import asyncio

import psutil
import pytest

from support.wire import eventually, message, progress, reason, state, text


@pytest.mark.parametrize("verb", ["crash", "exit"])
async def test_a_bug_fails_the_task_and_its_text_stays_in_the_log(agent, verb):
    events = [e async for e in agent.rpc.stream("SendStreamingMessage", message=message(verb))]
    assert state(events[-1]["statusUpdate"]) == "failed"
    assert "hunter2" not in str(events)
    assert f"Task {events[0]['task']['id']} failed" in agent.output()


async def test_a_task_error_is_the_reason(agent):
    assert reason(await agent.rpc.send("fail Out of stock.")) == "Out of stock."


async def test_cancel_stops_the_running_work(agent, tag):
    task_id = await agent.hold("hold", tag)
    assert state(await agent.rpc.call("CancelTask", id=task_id)) == "canceled"
    await agent.marked(f"{tag}.cancelled")


async def test_a_task_outlives_the_connection_that_started_it(agent, tag):
    stream = agent.rpc.stream("SendStreamingMessage", message=message(f"hold {tag}"))
    task_id = (await anext(stream))["task"]["id"]
    await stream.aclose()
    await agent.marked(f"{tag}.reached")
    agent.open(tag)
    assert text(await agent.rpc.until(task_id)) == "first ran 1x"


async def test_a_question_is_streamed_at_once_and_a_running_step_is_not_interrupted(agent, tag):
    task_id = await agent.hold("ask-while", tag)
    await eventually(lambda: agent.asked(task_id))
    await asyncio.sleep(0.3)  # A turn that took itself for idle would have ended by now.
    task = await agent.rpc.get(task_id)
    assert (state(task), len(progress(task, "asked"))) == ("working", 1)
    agent.open(tag)
    await agent.rpc.until(task_id, "input-required")
    assert text(await agent.rpc.send("red", taskId=task_id)) == "red"
    assert agent.count(f"{tag}.reached") == 1


async def test_thousands_of_chunks_arrive_in_order(agent, tag):
    agent.open(tag)
    stream = agent.rpc.stream("SendStreamingMessage", message=message(f"chunks {tag} 5000 4"))
    updates = [event["artifactUpdate"] async for event in stream if "artifactUpdate" in event]
    expected = "".join(f"{number:04}" for number in range(5000))
    assert "".join(update["artifact"]["parts"][0]["text"] for update in updates) == expected
    assert [update.get("append", False) for update in updates[:2]] == [False, True]
    assert updates[-1]["lastChunk"]
    assert text(await agent.rpc.get(updates[0]["taskId"])) == expected


async def test_slow_readers_hold_up_nobody_and_miss_nothing(agent, tag):
    size, count, readers = 100_000, 200, 15
    task_id = await agent.rpc.start(f"chunks {tag} {count} {size}")
    streams = [agent.rpc.stream("SubscribeToTask", id=task_id) for _ in range(readers)]
    for stream in streams:
        await anext(stream)
    before = psutil.Process(agent.process.pid).memory_info().rss
    agent.open(tag)
    while (await agent.rpc.call("ListTasks", pageSize=1))["tasks"][0]["status"][
        "state"
    ] != "TASK_STATE_COMPLETED":
        await asyncio.sleep(0.05)
    grown = psutil.Process(agent.process.pid).memory_info().rss - before
    assert grown < readers * count * size / 2
    updates = [event["artifactUpdate"] async for event in streams[0] if "artifactUpdate" in event]
    assert [int(u["artifact"]["parts"][0]["text"][-4:]) for u in updates[:-1]] == list(range(count))
    for stream in streams:
        await stream.aclose()
