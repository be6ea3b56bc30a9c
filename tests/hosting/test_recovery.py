"""Crashes, signals, and a database that cannot be written."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import httpx
import psycopg
import pytest

from support.disk import limit_files, linux_only, with_files_limited
from support.services import START_SECONDS
from support.subject import HOSTING, Subject
from support.wire import eventually, message, progress, state, text


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    with Subject(tmp_path_factory.mktemp("recovery"), DEPUTIZE_DRAIN_SECONDS=60) as served:
        yield served


def database(subject):
    if url := subject.env.get("DEPUTIZE_DATABASE_URL"):
        return psycopg.connect(url, autocommit=True, options="-c search_path=deputize_subject")
    return closing(sqlite3.connect(subject.home / "subject.db", isolation_level=None, timeout=30))


async def test_after_kill_9_every_task_goes_on_and_nothing_finished_is_repeated(subject):
    held = await subject.hold("hold", "held")
    branches = await subject.hold("branches", "branches")
    draft = await subject.hold("draft", "draft")
    waiting = (await subject.rpc.send("ask waiting"))["id"]
    subject.restart()
    await subject.marked("branches.reached", 2)
    subject.restart()

    stream = subject.rpc.stream("SubscribeToTask", id=held)
    assert state((await anext(stream))["task"]) == "working"
    for gate in ("held", "branches", "draft"):
        subject.open(gate)
    later = [event async for event in stream]
    assert [next(iter(event)) for event in later] == ["artifactUpdate", "statusUpdate"]
    task = await subject.rpc.get(held)
    assert (text(task), len(progress(task))) == ("first ran 1x", 1)

    assert text(await subject.rpc.until(branches)) == "a1x1 a2x1 b1x1 b2x1"
    assert text(await subject.rpc.until(draft)) == f"try {subject.count('draft')} done"
    await subject.rpc.send("red", taskId=waiting)
    assert text(await subject.rpc.send("big", taskId=waiting)) == "red big 1"


async def test_sigterm_lets_short_work_finish_and_leaves_the_rest_to_be_resumed(subject):
    short = subject.rpc.stream("SendStreamingMessage", message=message("hold short"))
    await anext(short)
    await subject.marked("short.reached")
    subject.process.terminate()

    async def draining():
        return (await subject.rpc.http.get("/readyz")).status_code == 503

    await eventually(draining)
    subject.open("short")
    assert state([event async for event in short][-1]["statusUpdate"]) == "completed"
    assert subject.process.wait(30) == 0

    subject.env["DEPUTIZE_DRAIN_SECONDS"] = "0.2"
    long = await subject.start().hold("hold", "long")
    assert subject.stop() == 0
    assert "Traceback" not in subject.output()
    subject.start().open("long")
    assert text(await subject.rpc.until(long)) == "first ran 1x"


async def test_a_task_that_was_accepted_but_never_started_is_started(subject, tag):
    task_id = await subject.hold("hold", tag)
    subject.kill()
    with database(subject) as connection:
        connection.execute(f"DELETE FROM workflow_status WHERE workflow_uuid = '{task_id}/1'")
    subject.start().open(tag)
    assert state(await subject.rpc.until(task_id)) == "completed"


@pytest.mark.own_database
async def test_a_locked_database_refuses_new_work_and_keeps_what_it_accepted(subject, tag):
    accepted = await subject.hold("hold", tag)
    with database(subject) as connection:
        connection.execute("BEGIN IMMEDIATE")
        with pytest.raises(httpx.HTTPStatusError) as refused:
            await subject.rpc.send("say x", contextId=tag)
        subject.open(tag)
        await eventually(lambda: "Trying again" in subject.output())
    assert refused.value.response.status_code == 503
    assert text(await subject.rpc.until(accepted)) == "first ran 1x"
    assert (await subject.rpc.call("ListTasks", contextId=tag))["tasks"] == []


@pytest.mark.own_database
@linux_only
async def test_tasks_that_a_restart_on_a_full_disk_could_not_resume_go_on_later(subject, tag):
    held = [await subject.hold("hold", f"{tag}{number}") for number in range(3)]
    subject.kill()
    # There is room for SQLite's index of its log, and none at the end of that log.
    subject.start(wait=False, under=with_files_limited(32_768))

    async def readiness():
        assert subject.process.poll() is None, subject.output()[-3000:]
        with suppress(httpx.ConnectError):
            return (await subject.rpc.http.get("/readyz")).status_code

    async def unready():
        return await readiness() == 503

    await eventually(unready)
    assert state(await subject.rpc.get(held[0])) == "working"
    limit_files(subject.process.pid, None)
    for number, task_id in enumerate(held):
        subject.open(f"{tag}{number}")
        assert text(await subject.rpc.until(task_id)) == "first ran 1x"
        assert subject.count(f"{tag}{number}.reached") == 2
    assert await readiness() == 200


@pytest.mark.own_database
@linux_only
async def test_a_full_disk_refuses_new_work_and_keeps_what_it_accepted(subject):
    accepted, refusal = [], None
    largest = max(path.stat().st_size for path in subject.home.glob("subject.db*"))
    limit_files(subject.process.pid, largest + 500_000)
    while refusal is None:
        try:
            accepted.append(await subject.rpc.start("say " + "x" * 50_000))
        except httpx.HTTPStatusError as error:
            refusal = error.response
    limit_files(subject.process.pid, None)
    assert (refusal.status_code, "database" in refusal.text) == (503, True)
    assert accepted
    for task_id in accepted:
        assert len(text(await subject.rpc.until(task_id))) == 50_000


@pytest.mark.own_database
def test_a_second_copy_on_the_same_file_is_refused(subject):
    command = [sys.executable, "-m", "deputize", "serve", "subjects:agent", "--port", "0"]
    options = {"env": subject.env, "cwd": HOSTING, "timeout": START_SECONDS}
    second = subprocess.run(command, capture_output=True, text=True, **options)
    assert second.returncode == 1
    assert f"Another copy of this service is running at {subject.url}" in second.stderr


async def test_retention_deletes_ended_tasks_with_their_results_and_keeps_waiting_ones(subject):
    subject.open("old")
    old = (await subject.rpc.send("hold old"))["id"]
    waiting = (await subject.rpc.send("ask patient"))["id"]

    def rows_of(task_id):
        tables = {"tasks": "id", "events": "task_id", "messages": "task_id"}
        tables |= {"results": "task_id", "workflow_status": "workflow_uuid"}
        with database(subject) as connection:
            query = f"SELECT count(*) FROM {{}} WHERE {{}} LIKE '{task_id}%'"
            return [
                connection.execute(query.format(*pair)).fetchone()[0] for pair in tables.items()
            ]

    assert all(rows_of(old))
    subject.env["DEPUTIZE_RETENTION_DAYS"] = "0.000001"
    subject.restart()
    await eventually(lambda: not any(rows_of(old)))
    assert all(rows_of(waiting))
    listed = await subject.rpc.call("ListTasks", pageSize=100)
    assert listed["totalSize"] == len(listed["tasks"])
