"""Other agents as tools. The examples' tests cover our own agents further."""

import asyncio
import hashlib
import math
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from deputize import AgentTool, Toolbox
from deputize.runtime import FunctionDriver, Ledger, Sent
from deputize.runtime.exchange import Exchange
from deputize.settings import Settings
from deputize.tools.agents import connect_tool
from support.archive import FOLDER, stand_in
from support.mock_agent import CUT, HANG, MockAgent, mock_agent, said, task
from support.services import TESTS, Served, reserve_port
from support.thinking import close_tasks, new_task  # noqa: F401
from support.wire import Rpc, eventually, message, progress, questions, reason, state, text

SEND = "SendStreamingMessage"


@pytest.fixture(scope="module")
def port():
    with reserve_port() as holder:
        yield holder.getsockname()[1]


@pytest.fixture(scope="module")
def deputy(tmp_path_factory, port):
    home, env = tmp_path_factory.mktemp("deputy"), {"THEIRS": f"http://127.0.0.1:{port}"}
    with Served("support.deputy:deputy", home=home, env=env, args=["--no-auth"]) as served:
        yield served


@pytest.fixture
def rpc(deputy):
    return Rpc(deputy.url)


@pytest.fixture
async def theirs(port):
    """A third party's agent."""
    agent = MockAgent()
    await agent.start(port)
    agent.publish(name="Tide Tables")
    yield agent
    await agent.stop()


def sent(agent):
    return [each["message"] for each in agent.calls[SEND]]


def decision(waiting, approve):
    return {"data": {"question": questions(waiting)[0]["id"], "approve": approve}}


async def test_a_third_party_gets_its_token_the_task_and_what_is_left_of_the_budget(rpc, theirs):
    theirs.pages.clear()
    assert "is left out" in progress(await rpc.send("theirs When?"), "note")[0]["text"]

    theirs.publish(name="Tide Tables")
    parts = [{"text": "At 6."}, {"data": {"metres": 4}}]
    theirs.on(SEND, [{"message": said("") | {"parts": parts}}])
    asked = {"message": message("theirs When?"), "metadata": {"budget": {"tokens": 100}}}
    assert text((await rpc.call("SendMessage", **asked))["task"]) == 'At 6.\n{"metres": 4}'
    [request] = theirs.calls[SEND]
    assert theirs.requests[-1].headers["Authorization"] == "Bearer sesame"
    assert request["message"]["parts"] == [{"text": "When?"}]
    assert request["metadata"] == {"budget": {"tokens": 70}, "depth": 1}


async def test_a_call_to_a_third_party_is_never_repeated_unasked(rpc, theirs):
    toolset = AgentTool(theirs.url)
    async with toolset.running(Settings.load()):
        [tool] = await toolset.tools(None)
    assert (tool.name, tool.effect) == ("ask_tide_tables", "neither")

    theirs.on(SEND, [CUT])
    waiting = await rpc.send("theirs Pay.")
    assert "not known whether Tide Tables received" in reason(waiting)
    ended = await rpc.send(decision(waiting, False), taskId=waiting["id"])
    assert text(ended).endswith("It was not sent again. It may or may not have taken effect.")
    assert theirs.sends == 1


async def test_a_call_runs_out_of_time_only_in_the_way_that_cancels_the_remote_task(
    theirs, monkeypatch
):
    take = Exchange._take

    async def take_and_let_the_time_pass(exchange, update):
        exchange._deadline.reschedule(exchange._deadline.when() - 500)
        return await take(exchange, update)

    # There is nothing to cancel until the agent has named its task.
    monkeypatch.setattr(Exchange, "_take", take_and_let_the_time_pass)
    theirs.on(SEND, [{"task": task("working")}, HANG])
    toolset, caller = AgentTool(theirs.url, timeout=500), new_task("When?")
    async with toolset.running(caller.settings):
        [tool] = await toolset.tools(caller)
        evidence = await Toolbox(caller, [tool]).call(tool.name, {"task": "When?"})
    assert evidence.result.endswith("within 500 s. It may or may not have taken effect.")
    assert theirs.calls["CancelTask"] == [{"id": "t1"}]
    # A limit on the whole call would also count the wait for a reply, and cancel nothing.
    assert tool.timeout == math.inf


@pytest.mark.parametrize("ending", ["failed", "rejected", "canceled"])
async def test_the_model_is_told_why_a_task_ended_badly(rpc, theirs, ending):
    theirs.on(SEND, [{"task": task(ending, "No such port.")}])
    assert text(await rpc.send("theirs When?")) == "The agent failed: No such port."


async def test_a_third_partys_questions_reach_the_caller(rpc, theirs):
    form = said("Which port?")
    form["parts"].append({"data": {"ports": ["Hull"]}})
    usage = {"usage": {"model_calls": 2}}
    theirs.on(
        SEND,
        [{"task": task("input_required", form)}],
        [{"task": task("input_required", "Which day?")}],
        [{"task": task("completed", output="At 6.", metadata=usage)}],
    )
    waiting = await rpc.send("theirs When?")
    [question] = questions(waiting)
    assert question["text"] == "Tide Tables asks: Which port?"
    assert question["data"] == [{"ports": ["Hull"]}]
    waiting = await rpc.send("Hull", taskId=waiting["id"])
    assert reason(waiting) == "Tide Tables asks: Which day?"
    ended = await rpc.send("Monday", taskId=waiting["id"])

    assert text(ended) == "At 6."
    assert ended["metadata"]["usage"]["model_calls"] == 2
    assert [(each.get("taskId"), each["parts"]) for each in sent(theirs)] == [
        (None, [{"text": "When?"}]),
        ("t1", [{"text": "Hull"}]),
        ("t1", [{"text": "Monday"}]),
    ]
    assert len({each["messageId"] for each in sent(theirs)}) == 3
    assert not theirs.calls["CancelTask"]


async def test_a_restart_reattaches_to_a_third_party_and_a_cancel_reaches_it(deputy, rpc, theirs):
    theirs.on(SEND, [{"task": task("working")}, HANG], [{"task": task("input_required", id="t2")}])
    running = await rpc.start("theirs When?")
    await eventually(lambda: theirs.sends)
    waiting = await rpc.send("theirs Where?")
    assert reason(waiting) == "Tide Tables asks: Tide Tables needs more input."
    theirs.on("GetTask", task("completed", output="At 6."))
    await asyncio.to_thread(deputy.restart)

    assert text(await rpc.until(running)) == "At 6."
    await rpc.call("CancelTask", id=waiting["id"])
    assert await eventually(lambda: theirs.calls["CancelTask"]) == [{"id": "t2"}]
    assert theirs.sends == 2


@pytest.mark.own_database
async def test_calls_that_the_first_release_left_open_go_on(tmp_path):
    async with mock_agent() as theirs:
        options = {"home": tmp_path, "args": ["--no-auth"]}
        ours = Served("archivist:archivist", env={"ARCHIVIST_ERA": "now"}, cwd=FOLDER, **options)
        urls = {"OURS": ours.url, "THEIRS": theirs.url}
        deputy = Served("support.deputy:deputy", env=urls, **options)
        for path in (TESTS / "tools/release-0.1.0").glob("*.sql"):
            dump = path.read_text()
            for name, url in urls.items():
                dump = dump.replace(stand_in(name.lower()), url)
            with closing(sqlite3.connect(tmp_path / f"{path.stem}.db")) as database:
                database.executescript(dump)
        with ours, deputy:
            rpc, inner = Rpc(deputy.url), Rpc(ours.url)
            ids = {each["contextId"]: each["id"] for each in (await rpc.call("ListTasks"))["tasks"]}

            assert text(await rpc.until(ids["running"])) == "begun then, finished now"

            # The reply is to the question that the release asked, and no other is asked.
            ended = await rpc.send("replied", taskId=ids["answered"])
            assert text(ended) == "asked then, replied"
            [asked] = progress(ended, "asked")

            await rpc.call("CancelTask", id=ids["canceled"])
            await eventually(lambda: tasks_in(inner, "TASK_STATE_CANCELED"))
            delegated = await tasks_in(inner)
            assert sorted(map(state, delegated)) == ["canceled", "completed", "completed"]
            [(first, reply)] = [ids for ids in map(callers_ids, delegated) if len(ids) == 2]
            remote_id = asked["question"]["data"][-1]["question"]
            assert reply == hashlib.sha256(f"{first} {remote_id}".encode()).hexdigest()[:32]

            # The release did not write down that it had sent to a third party, so we ask.
            waiting = await rpc.until(ids["theirs"], "input-required")
            assert "cut off by a restart" in reason(waiting)
            await rpc.send(decision(waiting, False), taskId=waiting["id"])
            assert await eventually(lambda: theirs.calls["CancelTask"]) == [{"id": "t1"}]
            assert theirs.sends == 0


async def tasks_in(rpc, status=None):
    return (await rpc.call("ListTasks", status=status, historyLength=100))["tasks"]


def callers_ids(remote):
    return [each["messageId"] for each in remote["history"] if each["role"] == "ROLE_USER"]


async def test_a_task_is_canceled_with_the_token_of_the_tool_that_started_it(theirs):
    theirs.on(SEND, [{"task": task("working")}, HANG])
    tools = [AgentTool(theirs.url, name=name, token=name) for name in ("first", "second")]
    caller = new_task("When?")
    async with tools[0].running(caller.settings), tools[1].running(caller.settings):
        toolbox = Toolbox(caller, await tools[1].tools(caller))
        call = asyncio.create_task(toolbox.call("second", {"task": "When?"}))
        await eventually(lambda: "Begun" in str(caller._turn.journal.results))
        call.cancel()
        await FunctionDriver(None, connect=partial(connect_tool, tools)).clean_up(caller._turn)
    assert theirs.calls["CancelTask"] == [{"id": "t1"}]
    assert theirs.requests[-1].headers["Authorization"] == "Bearer second"


async def test_an_agent_that_holds_a_call_is_waited_for_and_not_left_out(theirs, port):
    caller, toolset = new_task("When?"), AgentTool(theirs.url)
    Ledger(caller._turn.journal).put("a.0", Sent(delegation="a", agent=theirs.url, message_id="m"))
    await theirs.stop()
    async with toolset.running(caller.settings):
        assert await toolset.tools(new_task("Other")) == []
        offered = asyncio.create_task(toolset.tools(caller))
        await asyncio.wait([offered], timeout=0.2)
        await theirs.start(port)
        assert [each.name for each in await offered] == ["ask_tide_tables"]


async def test_an_agent_that_acted_before_it_failed_may_have_done_the_work(rpc, theirs):
    evidence = {"evidence": [{"tool": "pay", "result": "Paid.", "acted": True}]}
    artifacts = [{"artifactId": "evidence", "parts": [{"data": evidence}]}]
    theirs.on(SEND, [{"task": task("failed", "Oops.", artifacts=artifacts)}])
    assert "after it called pay: Oops. It may or may not" in text(await rpc.send("theirs Pay."))
