"""Agents that are cut off, down, busy or broken."""

import asyncio
import gzip
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from deputize.remote.errors import (
    BlockedError,
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
)
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.remote.wire.faults import read_retry_after
from deputize.settings import Settings
from support.delegating import collect, message, outcome, progress
from support.mock_agent import CUT, HANG, chunk, error, http, said, task, update
from support.services import reserve_port

STREAM = "SendStreamingMessage"
BEGUN = {"task": task("working")}
FINISHED = task("completed", output="all of it")


@pytest.fixture
async def peer(agent, outbound):
    return await Peer.at(agent.url, outbound)


def endless(piece, content_type="application/json", first=b""):
    async def answer(request):
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(request)
        await response.write(first)
        while True:
            await response.write(piece * (65536 // len(piece)))
            await asyncio.sleep(0)

    return answer


def hang_up(request):
    request.transport.close()
    return web.Response()


@pytest.mark.parametrize("ending", [[CUT], [], [b'data: {"jsonrpc": "2.0", "res']])
async def test_a_stream_closed_mid_task_is_resubscribed(agent, peer, ending):
    so_far = task("working", "two", output="all", history=[said("one")])
    agent.on(STREAM, [BEGUN, update("working", "one"), chunk("al"), *ending])
    agent.on("GetTask", so_far)
    agent.on(
        "SubscribeToTask", [{"task": so_far}, chunk(" of it", append=True), update("completed")]
    )
    updates = await collect(peer.send(message()))
    assert (progress(updates), updates[-1].text) == (["one", "two"], "all of it")
    assert agent.sends == 1


async def test_chunks_missed_by_a_subscription_with_no_snapshot_are_fetched(agent, peer):
    agent.on(STREAM, [BEGUN, chunk("all"), CUT]).on("GetTask", task("working"), FINISHED)
    agent.on("SubscribeToTask", [chunk(" it", append=True), update("completed")])
    assert (await outcome(peer)).text == "all of it"


@pytest.mark.parametrize("refusal", [error(-32004), error(-32001), error(-32601), [], http(502)])
async def test_where_subscribing_fails_it_polls(agent, peer, refusal):
    agent.on(STREAM, [BEGUN, CUT]).on("SubscribeToTask", refusal)
    agent.on("GetTask", task("working"), task("working"), FINISHED)
    assert (await outcome(peer)).text == "all of it"
    assert agent.sends == 1


async def test_silence_is_waited_out_without_closing_the_stream(agent, peer, monkeypatch):
    monkeypatch.setattr("deputize.remote.following.SILENCE_SECONDS", 0.02)

    async def until_looked_up_twice(_):
        while len(agent.calls["GetTask"]) < 2:
            await asyncio.sleep(0.01)

    agent.on(STREAM, [BEGUN, until_looked_up_twice, chunk("late"), update("completed")])
    agent.on("GetTask", task("working"))
    assert (await outcome(peer)).text == "late"
    assert (agent.sends, agent.calls["SubscribeToTask"]) == (1, [])


async def test_a_stream_that_is_open_but_dead_is_given_up(agent, peer, monkeypatch):
    monkeypatch.setattr("deputize.remote.following.SILENCE_SECONDS", 0.02)
    agent.on(STREAM, [BEGUN, HANG]).on("GetTask", FINISHED)
    assert (await outcome(peer)).text == "all of it"


async def test_a_restart_behind_a_proxy_is_ridden_out(agent, outbound):
    with reserve_port() as holder:
        port = holder.getsockname()[1]
        await agent.stop()
        await agent.start(port)
        agent.publish()
        agent.on(STREAM, [BEGUN, HANG]).on("GetTask", http(502, "<html>"), hang_up, FINISHED)
        updates = (await Peer.at(agent.url, outbound)).send(message())
        await anext(updates)
        await agent.stop()
        rest = asyncio.create_task(collect(updates))
        await asyncio.wait([rest], timeout=0.2)
        await agent.start(port)
        assert (await rest)[-1].text == "all of it"
    assert agent.sends == 1


async def test_a_task_that_the_agent_forgot_is_lost(agent, peer):
    agent.on(STREAM, [BEGUN, chunk("half"), CUT]).on("GetTask", error(-32001))
    with pytest.raises(TaskLostError):
        await outcome(peer)


_CHUNK = (
    b'data: {"result": {"artifactUpdate": {"append": true, "artifact": {"parts": ["%s"]}}}}\n\n'
)
BROKEN = {
    "no event": ([], "without an event"),
    "only comments": ([b": ping\n\n"], "without an event"),
    "no body": (http(200), "an empty body"),
    "HTML": (http(200, "<html>Sign in</html>", Content_Type="text/html"), "HTML"),
    "an error page": (http(500, "<html>Oops</html>", Content_Type="text/html"), "HTTP 500"),
    "broken JSON": (http(200, '{"result": {'), "broken JSON"),
    "broken JSON mid-task": ([BEGUN, b"data: {oops\n\n", HANG], "broken JSON"),
    "not UTF-8": (http(200, b'"\xff\xfe\xfd"'), "broken JSON"),
    "deep JSON": (http(200, "[" * 200_000), "broken JSON"),
    "other JSON": ({"status": "ok"}, "not A2A"),
    "a null result": (http(200, '{"result": null}'), "not A2A"),
    "a task with no id": ({"task": {"status": {"state": "working"}}}, "neither a task"),
    "an endless body": (endless(b" "), "too large"),
    "an endless line": (endless(b"x", "text/event-stream", b"data: "), "too large"),
    "endless comments": (endless(b":" * 999 + b"\n", "text/event-stream"), "too large"),
    "endless chunks": (endless(_CHUNK % (b"x" * 999), "text/event-stream"), "too large"),
    "a gzip bomb": (http(200, gzip.compress(b" " * 2**25), Content_Encoding="gzip"), "too large"),
}


@pytest.mark.parametrize(("answer", "cause"), BROKEN.values(), ids=BROKEN)
async def test_a_broken_answer_fails_the_attempt_at_once(agent, peer, answer, cause):
    agent.on(STREAM, answer)
    with pytest.raises(BrokenAnswerError, match=cause):
        await outcome(peer)
    assert (agent.sends, agent.calls["GetTask"]) == (1, [])


async def test_an_artifact_that_is_replaced_often_is_not_too_large(agent, peer):
    agent.on(STREAM, [BEGUN, *[chunk("x" * 100_000)] * 30, update("completed")])
    assert len((await outcome(peer)).text) == 100_000


@pytest.mark.parametrize("answer", [hang_up, [CUT], http(504)])
async def test_a_send_with_no_answer_is_never_repeated(agent, peer, answer):
    agent.on(STREAM, answer)
    with pytest.raises(OutcomeUnknownError) as raised:
        await outcome(peer)
    assert not isinstance(raised.value, BrokenAnswerError)
    assert agent.sends == 1


@pytest.mark.parametrize(
    "answer", [error(-32602, "no\x1b[2J good"), [BEGUN, error(-32603, "no good")]]
)
async def test_a_protocol_error_is_a_refusal_in_the_agents_words(agent, peer, answer):
    agent.on(STREAM, answer)
    with pytest.raises(DeclinedError, match=r"no( \[2J)? good"):
        await outcome(peer)
    assert agent.sends == 1


async def test_an_agent_that_is_down_has_surely_not_received_it(agent, peer):
    await agent.stop()
    with pytest.raises(NotDeliveredError, match="connection refused"):
        await outcome(peer, patience=0.3)


@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_is_honoured(agent, peer, status):
    agent.on(STREAM, http(status, Retry_After="0.4"), http(status), [{"task": FINISHED}])
    began = time.monotonic()
    assert (await outcome(peer)).text == "all of it"
    assert time.monotonic() - began >= 0.4
    assert len({call["message"]["messageId"] for call in agent.calls[STREAM]}) == 1


async def test_a_longer_wait_than_our_patience_is_the_callers_to_make(agent, peer):
    agent.on(STREAM, http(429, Retry_After="3600"))
    with pytest.raises(NotDeliveredError) as raised:
        await outcome(peer)
    assert (raised.value.retry_after, agent.sends) == (3600, 1)


def test_retry_after_may_be_a_date_or_nonsense():
    assert 50 < read_retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60
    assert [read_retry_after(each) for each in ("soon", "nan", None, "-5")] == [None, None, None, 0]


async def test_a_timeout_leaves_the_id_to_cancel_with(agent, peer):
    agent.on(STREAM, [BEGUN, HANG]).on("CancelTask", task("canceled"))
    updates = peer.send(message())
    started = await anext(updates)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(updates), 0.05)
    await peer.cancel(started.task_id)
    assert agent.calls["CancelTask"] == [{"id": "t1"}]


async def test_a_redirect_is_followed_within_the_origin_only(agent, other, outbound):
    agent.publish()["supportedInterfaces"][0]["url"] = f"{agent.url}/a2a"
    agent.completes("ok").pages["/a2a"] = http(307, Location="/a2a/")
    peer = await Peer.at(agent.url, outbound)
    assert (await outcome(peer)).text == "ok"
    agent.pages["/a2a"] = http(307, Location=other.url)
    with pytest.raises(DeclinedError, match="another origin"):
        await outcome(peer)
    assert other.requests == []


async def test_hundreds_of_open_streams_hold_up_no_call(agent, peer):
    agent.on(STREAM, [BEGUN, HANG])
    streams = [peer.send(message()) for _ in range(300)]
    await asyncio.gather(*map(anext, streams))
    agent.completes("ok")
    assert (await outcome(peer)).text == "ok"
    await asyncio.gather(*(each.aclose() for each in streams))


async def test_calls_in_a_row_share_a_connection(agent, peer):
    ports = set()

    def answer(request):
        ports.add(request.transport.get_extra_info("peername"))
        return [BEGUN, chunk("ok"), update("completed")]

    agent.on(STREAM, answer)
    for _ in range(10):
        await outcome(peer)
    assert len(ports) < 5


async def test_an_agent_that_can_only_stream_its_tasks_is_subscribed_to(agent, peer):
    agent.on(STREAM, [BEGUN, CUT]).on("SubscribeToTask", [BEGUN, CUT], [{"task": FINISHED}])
    assert (await outcome(peer)).text == "all of it"


async def test_grpc_tells_no_delivery_from_a_refused_address(agent, outbound):
    with reserve_port() as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        agent.publish()["supportedInterfaces"][0] |= {"url": address, "protocolBinding": "GRPC"}
        peer = await Peer.at(agent.url, outbound)
        with pytest.raises(NotDeliveredError, match="no connection"):
            await outcome(peer, patience=0)
        with pytest.raises(BlockedError):
            await outcome(Peer(peer.card, Outbound(Settings(host="0.0.0.0"))))
