"""What we sent to another agent does not count against its answer."""

import gc
from contextlib import aclosing

import httpx
import pytest

from deputize.remote.errors import TooLargeError
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.settings import Settings
from support.delegating import collect, outcome
from support.mock_agent import chunk, mock_agent, said, task, update

LIMIT = 2**20
LARGE = "x" * (LIMIT * 3 // 4)
ASKED = said(LARGE, "asked", "ROLE_USER")


@pytest.fixture
async def agent():
    async with mock_agent() as made, aclosing(Outbound(Settings(max_body_bytes=LIMIT))) as outbound:
        made.peer = await Peer.at(made.url, outbound)
        yield made


async def test_the_request_that_a_stream_repeats_is_not_counted(agent):
    begun = {"task": task("working", history=[ASKED])}
    agent.on("SendStreamingMessage", [begun, chunk(LARGE), update("completed")])
    assert (await outcome(agent.peer, LARGE)).text == LARGE


async def test_a_request_is_freed_without_the_cycle_collector(agent):
    agent.completes("done")
    gc.collect()
    gc.disable()
    try:
        await outcome(agent.peer, LARGE)
        kept = [each for each in gc.get_objects() if type(each) is httpx.Request]
    finally:
        gc.enable()
    assert [each for each in kept if each.url.port == agent.port and each.method == "POST"] == []


async def test_a_task_whose_history_is_too_large_is_polled_without_it(agent):
    whole = task("working", history=[ASKED] * 3)
    agent.on("GetTask", whole, task("working"), task("completed", output=LARGE, history=[ASKED]))
    assert (await collect(agent.peer.follow("t1")))[-1].text == LARGE
    assert [each.get("historyLength") for each in agent.calls["GetTask"]] == [None, 1, 1]
    assert not agent.calls["SubscribeToTask"]


async def test_an_answer_that_is_itself_too_large_is_still_refused(agent):
    agent.on("GetTask", task("completed", output=LARGE * 3))
    with pytest.raises(TooLargeError, match="over 2,097,152 bytes"):
        await collect(agent.peer.follow("t1"))
    assert len(agent.calls["GetTask"]) == 2


async def test_an_answer_past_its_limit_is_refused_though_no_event_follows_it(agent):
    agent.on("GetTask", task("completed", output=LARGE * 2))
    with pytest.raises(TooLargeError, match="over 1,048,576 bytes"):
        await collect(agent.peer.follow("t1"))
