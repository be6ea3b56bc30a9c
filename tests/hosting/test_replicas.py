"""Replicas of one agent on PostgreSQL."""

import asyncio
import signal
from contextlib import ExitStack, suppress

import httpx
import psycopg
import pytest

from support.postgres import Postgres
from support.relay import CuttingRelay
from support.subject import Subject
from support.webhook import open_webhook
from support.wire import RpcError, eventually, message, progress, state, text

pytestmark = pytest.mark.own_database


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def started_together(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    settings = postgres.settings(folder) | {"DEPUTIZE_DRAIN_SECONDS": 0.2}
    settings["SUBJECT_LONG_OUTAGES"] = "1"
    with ExitStack() as stack:
        replicas = [Subject(folder, DEPUTIZE_HOME=folder / name, **settings) for name in "abc"]
        for replica in replicas:
            stack.callback(replica.close)
            replica.start(wait=False)
        yield [replica.wait_ready() for replica in replicas]


@pytest.fixture
def replicas(started_together):
    for replica in started_together:
        if replica.process.poll() is not None:
            replica.start()
    return started_together


async def running(replica):
    lines = (await replica.rpc.http.get("/metrics")).text.splitlines()
    return next(
        float(each.split()[1]) for each in lines if each.startswith("deputize_tasks_running")
    )


async def watch(replica, task_id):
    """Subscribe now, and give a task that ends with the later events."""

    async def rest():
        return [event async for event in stream]

    stream = replica.rpc.stream("SubscribeToTask", id=task_id)
    await anext(stream)
    return asyncio.create_task(rest())


def kinds(events):
    return [next(iter(event)) for event in events]


async def test_any_replica_streams_a_task_and_takes_its_replies(replicas, tag):
    a, b, c = replicas
    task_id = (await a.rpc.send(f"ask {tag}"))["id"]
    watchers = [await watch(each, task_id) for each in replicas]
    assert state(await b.rpc.send("red", taskId=task_id)) == "input-required"
    assert text(await c.rpc.send("big", taskId=task_id)) == "red big 1"
    first, *others = await asyncio.gather(*watchers)
    assert others == [first, first]
    assert await a.rpc.get(task_id) == await c.rpc.get(task_id)


async def test_a_reply_reaches_a_turn_that_runs_on_another_replica(replicas, tag):
    a, b, _ = replicas
    task_id = await a.hold("ask-while", tag)
    await eventually(lambda: b.asked(task_id))
    await b.rpc.send("red", taskId=task_id, wait=False)
    a.open(tag)
    assert text(await b.rpc.until(task_id, "completed")) == "red"
    assert a.count(f"{tag}.reached") == 1


async def test_a_cancel_on_another_replica_stops_the_work_for_good(replicas, tag):
    a, b, c = replicas
    task_id = await a.hold("hold", tag)
    assert state(await b.rpc.call("CancelTask", id=task_id)) == "canceled"
    await a.marked(f"{tag}.cancelled")
    with pytest.raises(RpcError, match="already canceled"):
        await c.rpc.call("CancelTask", id=task_id)


async def test_one_message_to_every_replica_at_once_is_one_task(replicas, tag):
    replicas[0].open(tag)
    sent = message(f"hold {tag}")
    sends = [each.rpc.call("SendMessage", message=sent) for each in replicas * 3]
    tasks = [answer["task"] for answer in await asyncio.gather(*sends)]
    assert {(task["id"], text(task)) for task in tasks} == {(tasks[0]["id"], "first ran 1x")}


async def test_work_sent_to_one_replica_is_spread_over_all(replicas, tag):
    a = replicas[0]
    await asyncio.sleep(5)  # By then each knows that the others have been idle for a while.
    task_ids = [await a.hold("hold", f"{tag}{number}") for number in range(18)]
    loads = [await running(each) for each in replicas]
    for number in range(18):
        a.open(f"{tag}{number}")
    assert {text(await a.rpc.until(each)) for each in task_ids} == {"first ran 1x"}
    assert sum(loads) == 18 and min(loads) >= 2


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
async def test_a_survivor_takes_over_a_task_and_its_webhook(replicas, tag, end):
    a, b, _ = replicas
    async with open_webhook() as webhook:
        webhook.status = 503
        configuration = {"returnImmediately": True, "taskPushNotificationConfig": webhook.config}
        sent = await a.rpc.call(
            "SendMessage", message=message(f"hold {tag}"), configuration=configuration
        )
        task_id = sent["task"]["id"]
        await eventually(lambda: webhook.tries and b.noted(task_id))
        watcher = await watch(b, task_id)
        a.process.send_signal(end)
        await asyncio.to_thread(a.process.wait)
        webhook.status = 200
        await b.marked(f"{tag}.reached", 2)
        b.open(tag)
        assert kinds(await watcher) == ["artifactUpdate", "statusUpdate"]
        assert text(await b.rpc.get(task_id)) == "first ran 1x"
        pushed = await webhook.until_completed()
    assert kinds(pushed).count("task") == 1 and kinds(pushed).count("artifactUpdate") == 2


async def test_a_paused_replica_that_wakes_cannot_write_or_begin_a_step(replicas, tag):
    a, b, _ = replicas
    drafting, stepping = await a.hold("draft", tag), await a.hold("late-step", f"{tag}-step")
    assert await running(a) == 2
    a.process.send_signal(signal.SIGSTOP)
    try:
        await b.marked(f"{tag}.reached", 2)
        await b.marked(f"{tag}-step.reached", 2)
        b.open(tag)
        b.open(f"{tag}-step")
        finished = [await b.rpc.until(each) for each in (drafting, stepping)]
    finally:
        a.process.send_signal(signal.SIGCONT)

    async def idle():
        return await running(a) == 0

    await eventually(idle)
    assert [text(task) for task in finished] == ["try 2 done", "1"]
    assert [await b.rpc.get(each) for each in (drafting, stepping)] == finished
    assert a.count(f"{tag}-step") == 1
    assert text(await a.rpc.send("say awake")) == "awake"


async def test_a_turn_that_a_stale_replica_claims_goes_back_to_its_runner(replicas, tag):
    a = replicas[0]
    task_id = await a.hold("hold", tag)
    url = a.env["DEPUTIZE_DATABASE_URL"]
    with psycopg.connect(url, options="-c search_path=deputize_subject") as connection:
        connection.execute("UPDATE tasks SET epoch = epoch + 1 WHERE id = %s", [task_id])
    a.open(tag)
    assert text(await a.rpc.until(task_id)) == "first ran 1x"


async def test_turns_that_end_after_being_taken_away_hold_up_no_others(replicas, tag):
    a = replicas[0]
    held = [await a.hold("hold", f"{tag}-{number}") for number in range(3)]
    assert await running(a) == 3
    url = a.env["DEPUTIZE_DATABASE_URL"]
    with psycopg.connect(url, options="-c search_path=deputize_subject") as connection:
        connection.execute(
            "UPDATE workflow_status SET owner_xid = 'another' WHERE workflow_uuid = ANY(%s)",
            [[f"{each}/1" for each in held]],
        )
    for number, task_id in enumerate(held):
        a.open(f"{tag}-{number}")
        await a.rpc.until(task_id)
    async with asyncio.timeout(20):
        assert text(await a.rpc.send("say free")) == "free"


async def test_to_its_last_moment_a_replica_that_stops_says_to_come_back(replicas):
    a = replicas[0]
    rpc = a.rpc
    a.process.terminate()
    with suppress(httpx.TransportError):
        while True:
            try:
                await rpc.send("say x")
            except httpx.HTTPStatusError as error:
                assert error.response.status_code == 503
    assert await asyncio.to_thread(a.process.wait) == 0


async def test_a_replica_stops_in_a_long_outage_and_another_goes_on_after_it(
    replicas, postgres, tag
):
    a, b, _ = replicas
    task_id = await a.hold("late-step", tag)
    postgres.crash()
    try:
        a.open(tag)
        await asyncio.sleep(2)
        a.process.terminate()
        assert await asyncio.to_thread(a.process.wait, 10) == 0
        await asyncio.sleep(8)  # DBOS, left to itself, would by now pause for over 3 s.
    finally:
        postgres.start()
    await b.marked(f"{tag}.reached", 2)
    assert state(await b.rpc.until(task_id)) == "completed"


async def test_a_database_crash_loses_nothing_and_interrupts_nobody(replicas, postgres, tag):
    a, b, _ = replicas
    ending, lasting = await a.hold("hold", tag), await a.hold("hold", f"{tag}-lasting")
    reading = await b.hold("earlier", f"{tag}-reading")
    await eventually(lambda: b.noted(ending))
    watcher = await watch(b, ending)
    postgres.crash()
    try:
        a.open(tag)
        b.open(f"{tag}-reading")
        with pytest.raises(httpx.HTTPStatusError, match="503"):
            await b.rpc.send("say x")
        assert (await b.rpc.http.get("/readyz")).status_code == 503
        await asyncio.sleep(3)  # Long enough for a replica without connections to count as dead.
    finally:
        postgres.start()
    assert kinds(await watcher) == ["artifactUpdate", "statusUpdate"]
    assert state(await b.rpc.until(reading)) == "completed"
    await asyncio.sleep(2)
    a.open(f"{tag}-lasting")
    assert text(await b.rpc.until(lasting)) == "first ran 1x"
    assert a.count(f"{tag}-lasting.reached") == 1


async def test_a_commit_whose_answer_is_lost_is_neither_refused_nor_repeated(postgres, tmp_path):
    settings = postgres.settings(tmp_path)
    with CuttingRelay(settings["DEPUTIZE_DATABASE_URL"]) as relay:
        settings["DEPUTIZE_DATABASE_URL"] = relay.url
        with Subject(tmp_path, **settings) as subject:
            subject.open("cut")
            relay.cut_commit_of(b"hold cut", b"halfway", b"first ran")
            task = await subject.rpc.send("hold cut")
            assert relay.cuts == 3
            assert (text(task), len(progress(task))) == ("first ran 1x", 1)
            assert (await subject.rpc.call("ListTasks"))["totalSize"] == 1
