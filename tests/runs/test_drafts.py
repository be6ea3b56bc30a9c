"""A model's words on their way to the caller, while the model is still writing."""

import sqlite3
import threading
import time
from contextlib import aclosing, closing

import pytest
from a2a.types import a2a_pb2 as pb

from deputize import Client, Draft, Task
from deputize.protocol import Events
from deputize.remote.tracker import Tracker
from deputize.testing import ScriptedModel, ToolCall
from support import services
from support.commands import Home
from support.mock_agent import HANG, MockAgent, chunk, task, update
from support.stage import plan, step, unique
from support.wire import artifact, message

WRITER = """
name: writer
description: Writes.
instructions: Write.
tools: [calculator]
"""


class Writer:
    """An agent whose model plays the functions in `replies`. `go` ends a pause."""

    def __init__(self):
        self.replies = []
        self.go = threading.Event()

    def pausing(self, first, *rest):
        def reply(_):
            yield first
            assert self.go.wait(120)
            yield from rest

        return reply


@pytest.fixture(scope="module")
def served_writer(stage):
    writer = Writer()
    (stage.folder / "writer.yaml").write_text(WRITER)
    with ScriptedModel(then=lambda request: writer.replies.pop(0)(request)).serve() as env:
        writer.service = stage.serve(stage.folder / "writer.yaml", env=env).wait_ready()
        stage.register("writer", writer.service.url)
        yield writer


@pytest.fixture
def writer(served_writer):
    served_writer.go.clear()
    yield served_writer
    served_writer.go.set()


async def follow(stage, agent, react):
    """Run one step, and give `react` each text that the caller has. Returns them and the task."""
    texts = [""]
    async with Client(stage.url, token=stage.token) as client:
        started = await client.submit("Go.", plan={"steps": [step("a", "Go.", agent)]})
        async with aclosing(client.events(started.id, drafts=True)) as events:
            async for event in events:
                if isinstance(event, Draft):
                    assert event.step == "a"
                    texts.append(texts[-1] * event.append + event.text)
                    if (acting := react(texts[-1], client, started.id)) is not None:
                        await acting
        assert event.artifacts == (await client.get(started.id)).artifacts
    return texts[1:], event


async def test_words_arrive_joined_before_the_model_ends_and_are_not_kept(stage, writer):
    def reply(request):
        yield from writer.pausing("First")(request)
        for _ in range(300):
            time.sleep(0.002)
            yield " word"

    writer.replies = [reply]
    updates, began = [], time.monotonic()
    async for event in stage.rpc.stream(
        "SendStreamingMessage", message=message(plan(step("a", "Go.", "writer")))
    ):
        if found := event.get("artifactUpdate"):
            updates.append(found)
            writer.go.set()
    whole = "First" + " word" * 300
    *drafts, output = [each for each in updates if each["artifact"]["artifactId"] == "a"]
    assert drafts[0]["artifact"]["parts"] == [{"text": "First"}]
    assert all(each["append"] for each in drafts[1:])
    assert "".join(each["artifact"]["parts"][0]["text"] for each in drafts) == whole
    assert len(drafts) <= 20 * (time.monotonic() - began) + 2
    assert (output["artifact"]["parts"], output["lastChunk"]) == ([{"text": whole}], True)
    assert [each["artifact"]["artifactId"] for each in updates].count("answer") == 1
    finished = await stage.rpc.get(output["taskId"])
    assert artifact(finished, "a") == artifact(finished) == [{"text": whole}]
    for name in () if services.postgres else ("orchestrator", "writer"):
        [path] = stage.home.rglob(f"{name}*.db")
        with closing(sqlite3.connect(path)) as database:
            marked = "SELECT count(*) FROM events WHERE instr(payload, CAST(? AS BLOB))"
            assert database.execute(marked, ["urn:deputize:draft"]).fetchone() == (0,)


async def test_text_before_a_tool_call_is_taken_back(stage, writer):
    call = ToolCall(name="calculator", arguments={"expression": "6 * 7"})
    taken_back = threading.Event()

    def answer(_):
        assert taken_back.wait(120)
        return "It is 42."

    writer.replies = [writer.pausing("Let me see.", call), answer]
    texts, done = await follow(
        stage, "writer", lambda text, *_: (writer.go if text else taken_back).set()
    )
    assert texts[:2] == ["Let me see.", ""]
    assert done.artifacts["a"] == done.artifacts["answer"] == ["It is 42."]


@pytest.mark.parametrize("killed", ["agent", "orchestrator"])
async def test_a_kill_in_mid_stream_leaves_the_answer_whole_and_once(stage, writer, killed):
    writer.replies = [writer.pausing("One two", " three."), writer.pausing("Uno dos", " tres.")]
    victims = [writer.service if killed == "agent" else stage.orchestrator]

    def react(text, *_):
        if victims:
            victims.pop().restart()
        elif text == ("Uno dos" if killed == "agent" else "One two"):
            writer.go.set()

    texts, done = await follow(stage, "writer", react)
    whole = "Uno dos tres." if killed == "agent" else "One two three."
    assert done.artifacts["a"] == done.artifacts["answer"] == [whole]
    assert all(whole.startswith(each) or each == "One two" for each in texts)


async def test_a_canceled_task_keeps_no_draft(stage, writer):
    writer.replies = [writer.pausing("Half a")]
    _, done = await follow(stage, "writer", lambda _, client, task_id: client.cancel(task_id))
    assert (done.state, done.artifacts) == ("canceled", {})


def followed(*events):
    """The task as a caller has it, after it started and then had these events."""
    tracker = Tracker("writer", limit=10_000, ours=True)
    for event in (snapshot(pb.TASK_STATE_WORKING), *events):
        list(tracker.apply(event))
    return Task(tracker.task)


def snapshot(state):
    return pb.StreamResponse(task={"id": "t", "context_id": "c", "status": {"state": state}})


def test_a_draft_never_passes_for_an_artifact_or_costs_one():
    events = Events("t", "c")
    half = events.draft("answer", "Half", append=False)
    working = followed(half)
    assert (working.answer, working.artifacts) == ("", {})
    reattached = followed(half, snapshot(pb.TASK_STATE_COMPLETED))
    assert "artifacts" not in reattached.to_json()
    first_round, failed = events.artifact("answer", ["Whole"]), events.status(pb.TASK_STATE_FAILED)
    assert followed(first_round, half, failed).answer == "Whole"


async def test_a_third_partys_chunks_are_passed_on_as_they_come(stage):
    mock, name = MockAgent(), f"outside-{unique()}"
    await mock.start()
    try:
        mock.publish()
        start = {"task": task("working")}
        # The fresh id of the second chunk is a common mistake.
        stream = [start, update("working"), chunk("So "), chunk("far", "b", append=True), HANG]
        mock.on("SendStreamingMessage", stream).on("CancelTask", task("canceled"))
        async with Client(stage.url, token=stage.token) as client:
            await client.register(mock.url, name=name)
        texts, _ = await follow(
            stage, name, lambda text, client, id: client.cancel(id) if text == "So far" else None
        )
    finally:
        await mock.stop()
    assert texts[-1] == "So far"


@pytest.mark.parametrize("on_terminal", [False, True])
def test_run_shows_the_words_as_text_and_prints_the_answer_once(
    stage, writer, tmp_path, on_terminal
):
    writer.replies = [writer.pausing("\x1b[2JFirst\nError: no", " and last.")]
    with Home(tmp_path, DEPUTIZE_URL=stage.url, DEPUTIZE_TOKEN=stage.token) as home:
        command = (home.terminal if on_terminal else home.start)("run", "Go.", "--agent", "writer")
        command.expect(r"\\x1b\[2JFirst\s+(│| ) Error: no")
        writer.go.set()
        command.finish()
        assert command.process.returncode == 0
        assert on_terminal or command.stdout == "\\x1b[2JFirst\nError: no and last.\n"
