"""The many ways in which agents say how a task ended."""

from itertools import pairwise

import pytest
from a2a.types import a2a_pb2 as pb
from hypothesis import given
from hypothesis import strategies as st

from deputize.protocol import REPEATS, File, data_of, files_of, text_of
from deputize.remote.peer import Missing, Peer
from deputize.remote.tracker import Completed, Failed, Progressed, Started, Waiting
from deputize.remote.wire.reading import Reader
from deputize.remote.wire.sse import EventParser
from support.delegating import collect, message, outcome, progress
from support.mock_agent import HANG, chunk, error, http, said, status, task, update

STREAM = "SendStreamingMessage"
BEGUN = {"task": task("submitted")}
DONE = update("completed")


def working(*texts, id=None):
    return [update("working", said(text, id or f"m{n}")) for n, text in enumerate(texts)]


OUTPUTS = {
    "a bare message": [{"message": said("it is 42")}],
    "several bare messages": [{"message": said(each)} for each in ("it ", "is ", "42")],
    "a message after a task": [BEGUN, *working("thinking"), {"message": said("it is 42")}],
    "a finished task": [{"task": task("completed", output="it is 42")}],
    "a final status message": [BEGUN, *working("thinking"), update("completed", "it is 42")],
    "artifacts over remarks": [BEGUN, chunk("it is 42"), update("completed", "Done!")],
    "an empty artifact": [BEGUN, chunk(""), update("completed", "it is 42")],
    "chunks": [BEGUN, chunk("it i"), chunk("s 4", append=True), chunk("2", append=True), DONE],
    "chunks with fresh ids": [
        BEGUN,
        *(chunk(text, id=text, append=True) for text in ("it i", "s 4", "2")),
        DONE,
    ],
    "a replaced artifact": [BEGUN, chunk("it is 41"), chunk("it is 42"), DONE],
    "an artifact after the end": [BEGUN, DONE, chunk("it is 42")],
    "artifacts and no status": [chunk("it is 42", lastChunk=True)],
    "no first task": [update("working"), chunk("it is 42"), DONE],
    "a working update": [BEGUN, *working("it is 42"), DONE],
    "tokens in working updates": [BEGUN, *working("it", " is ", "4", "2"), DONE],
    "tokens that share an id": [BEGUN, *working("it", " ", "is", " ", "42", id="m"), DONE],
    "the text so far": [BEGUN, *working("it", "it is", "it is 42"), DONE],
    "only the history": [
        {"task": task("completed", history=[said("?", role="ROLE_USER"), said("it is 42")])}
    ],
    "a stream that stays open": [BEGUN, chunk("it is 42"), DONE, HANG],
    "a change of heart": [BEGUN, chunk("it is 42"), DONE, update("failed")],
    "comments and a marker": [b": ping\n\n", BEGUN, chunk("it is 42"), DONE, b"data: [DONE]\n\n"],
    "pings and unknown events": [
        b"event: ping\ndata: 12:00\n\n",
        BEGUN,
        {"kind": "thought", "text": "hm"},
        chunk("it is 42"),
        DONE,
    ],
    "a stream under another type": http(200, 'data: {"result": {"parts": ["it is 42"]}}\n\n'),
    "0.3 shapes under 1.0 methods": [
        {"kind": "task", "id": "t1", "status": {"state": "submitted"}},
        {
            "kind": "status-update",
            "taskId": "t1",
            "status": {
                "state": "completed",
                "message": {"parts": [{"type": "text", "text": "it is 42"}]},
            },
        },
    ],
    "untidy fields": [
        {"task": task("submitted", {"role": "agent", "parts": []}, history=None, extra={"a": 1})},
        {"statusUpdate": {"taskId": "t1", "status": status("working", {"parts": None})}},
        {"statusUpdate": {"status": status("pondering", timestamp="2026-01-01T10:00:00.123456")}},
        {"statusUpdate": {"taskId": "t1", "status": status("working", timestamp="yesterday")}},
        {"artifactUpdate": {"artifact": {"parts": [{"kind": "video"}, {"text": "it is 42"}]}}},
        DONE,
    ],
}


@pytest.mark.parametrize("events", OUTPUTS.values(), ids=OUTPUTS)
async def test_the_output_is_found_wherever_it_is(agent, outbound, events):
    agent.on(STREAM, events)
    result = await outcome(await Peer.at(agent.url, outbound))
    assert isinstance(result, Completed)
    assert result.text == "it is 42"
    assert agent.sends == 1


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize(
    "answer",
    [
        {"message": said("42")},
        {"task": task("completed", "42")},
        task("completed", output="42"),
        {"id": "t1", "artifacts": [{"parts": [{"text": "42"}]}]},
    ],
)
async def test_a_plain_answer_will_do(agent, outbound, answer, streaming):
    agent.publish(streaming=streaming)
    agent.on(STREAM, answer).on("SendMessage", answer)
    assert (await outcome(await Peer.at(agent.url, outbound))).text == "42"


async def test_the_id_comes_first_then_progress_then_one_outcome(agent, outbound):
    agent.on(STREAM, [BEGUN, *working("Looking it up.", "It is sunny."), DONE])
    updates = await collect((await Peer.at(agent.url, outbound)).send(message()))
    assert [type(each) for each in updates] == [Started, Progressed, Progressed, Completed]
    assert updates[0] == Started("t1", "c1")
    assert updates[-1].text == "Looking it up.\nIt is sunny."


async def test_progress_has_unique_ids_though_the_agent_gave_none(agent, outbound):
    nameless = update("working", {"parts": [{"text": "ha"}]})
    agent.on(STREAM, [BEGUN, nameless, nameless, DONE])
    updates = await collect((await Peer.at(agent.url, outbound)).send(message()))
    assert len({each.message.message_id for each in updates[1:3]}) == 2
    assert updates[-1].text == "haha"


async def test_artifacts_that_were_stored_and_never_streamed_are_fetched(agent, outbound):
    agent.on(STREAM, [BEGUN, *working("busy"), DONE]).on("GetTask", task("completed", output="42"))
    assert (await outcome(await Peer.at(agent.url, outbound))).text == "42"


@pytest.mark.parametrize("state", ["failed", "rejected", "canceled"])
async def test_a_failure_is_a_reason_and_never_content(agent, outbound, state):
    agent.on(STREAM, [BEGUN, chunk("half"), update(state, "out of coffee")], [BEGUN, update(state)])
    peer = await Peer.at(agent.url, outbound)
    failed = await outcome(peer)
    assert isinstance(failed, Failed)
    assert failed.reason == "out of coffee"
    assert state in (await outcome(peer)).reason


async def test_submitted_is_polled_to_the_end_with_progress_given_once(agent, outbound):
    agent.publish(streaming=False)
    agent.on("SendMessage", BEGUN).on(
        "GetTask",
        task("working", "one"),
        task("working", "one"),
        task("working", "three", history=[said("one"), said("two")]),
        task("completed", output="42", history=[said("one"), said("two"), said("three")]),
    )
    updates = await collect((await Peer.at(agent.url, outbound)).send(message()))
    assert progress(updates) == ["one", "two", "three"]
    assert updates[-1].text == "42"
    assert agent.sends == 1


async def test_files_and_data_come_through_whole(agent, outbound):
    parts = [
        {"kind": "file", "file": {"name": "a.bin", "mimeType": "x/y", "bytes": "/wA+"}},
        {"raw": "_wA-", "filename": "b.bin", "mediaType": "x/y"},
        {"kind": "file", "file": {"uri": "https://files.example/c"}},
        {"data": {"id": 2**60 + 1}},
        {"data": {"data": [1]}},
    ]
    agent.on(STREAM, [{"task": task("completed", artifacts=[{"parts": parts}])}])
    output = (await outcome(await Peer.at(agent.url, outbound))).output
    assert files_of(output) == [
        File("a.bin", b"\xff\x00>", "x/y"),
        File("b.bin", b"\xff\x00>", "x/y"),
        File("", url="https://files.example/c"),
    ]
    assert data_of(output) == [{"id": 2**60 + 1}, {"data": [1]}]


async def test_of_our_own_agents_the_answer_and_the_files_are_the_output(agent, outbound):
    agent.publish(capabilities={"streaming": True, "extensions": [{"uri": REPEATS}]})
    artifacts = [
        {"name": "step", "parts": [{"text": "a draft"}, {"raw": "AA==", "filename": "f"}]},
        {"name": "answer", "parts": [{"text": "42"}]},
        {"name": "review", "parts": [{"data": {"decision": "approve"}}]},
    ]
    agent.on(STREAM, [{"task": task("completed", artifacts=artifacts)}])
    result = await outcome(await Peer.at(agent.url, outbound))
    assert (result.text, data_of(result.output), len(files_of(result.output))) == ("42", [], 1)


@pytest.mark.parametrize("state", ["input_required", "auth_required"])
async def test_a_question_keeps_its_structure(agent, outbound, state):
    asking = {"messageId": "q", "parts": [{"text": "Which?"}, {"data": {"options": ["a", "b"]}}]}
    agent.on(STREAM, [BEGUN, update(state, asking), HANG])
    waiting = await outcome(await Peer.at(agent.url, outbound))
    assert isinstance(waiting, Waiting)
    assert data_of(waiting.task.status.message.parts) == [{"options": ["a", "b"]}]


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("ending", [task("completed", output="ok"), task("input_required", "And?")])
async def test_the_old_question_after_a_reply_is_not_a_new_one(agent, outbound, streaming, ending):
    asked = task("input_required", "Which?")
    agent.publish(streaming=streaming)
    agent.on(STREAM, [{"task": asked}]).on("SendMessage", {"task": asked})
    agent.on("GetTask", asked, asked, asked, ending)
    result = await outcome(await Peer.at(agent.url, outbound), task_id="t1")
    if isinstance(result, Waiting):
        assert text_of(result.task.status.message.parts) == "And?"
    else:
        assert result.text == "ok"


async def test_nor_is_it_after_a_reattach(agent, outbound):
    history = [said("go", role="ROLE_USER"), said("Which?"), said("b", role="ROLE_USER")]
    agent.on("GetTask", task("input_required", history=history), task("completed", output="ok"))
    peer = await Peer.at(agent.url, outbound)
    assert (await collect(peer.follow("t1")))[-1].text == "ok"


async def test_a_reply_may_start_a_new_task(agent, outbound):
    agent.publish(streaming=False)
    agent.on("SendMessage", {"task": task("submitted", id="t2")})
    agent.on("GetTask", task("input_required", "Which?"), task("completed", id="t2", output="ok"))
    updates = await collect((await Peer.at(agent.url, outbound)).send(message(task_id="t1")))
    assert (updates[0].task_id, updates[-1].text) == ("t2", "ok")
    assert agent.calls["GetTask"][-1]["id"] == "t2"


async def test_a_card_that_is_wrong_about_streaming_or_version_is_borne(agent, outbound):
    agent.on("message/send", {"kind": "message", "parts": [{"kind": "text", "text": "42"}]})
    assert (await outcome(await Peer.at(agent.url, outbound))).text == "42"
    assert agent.calls["message/send"][0]["message"]["parts"] == [{"kind": "text", "text": "hello"}]


async def test_the_tenant_and_the_metadata_are_sent(agent, outbound):
    agent.publish()["supportedInterfaces"][0]["tenant"] = "acme"
    agent.completes("ok")
    await collect((await Peer.at(agent.url, outbound)).send(message(), metadata={"depth": 2}))
    [params] = agent.calls[STREAM]
    assert (params["tenant"], params["metadata"]) == ("acme", {"depth": 2})


async def test_find_tells_found_from_absent_from_unknown(agent, outbound):
    def asked(id):
        return task("working", id=f"task-{id}", history=[said("go", id, "ROLE_USER")])

    peer = await Peer.at(agent.url, outbound)
    assert await peer.find("m2") is Missing.UNKNOWN
    agent.on("ListTasks", {"tasks": [asked("m1")], "nextPageToken": "x"}, {"tasks": [asked("m2")]})
    assert (await peer.find("m2")).id == "task-m2"
    assert await peer.find("m3") is Missing.ABSENT
    agent.on("ListTasks", {"tasks": [task("working")]}).on("GetTask", task("working"))
    assert await peer.find("m3") is Missing.UNKNOWN
    agent.on("ListTasks", error(-32603))
    assert await peer.find("m3") is Missing.UNKNOWN


def test_a_timestamp_with_no_zone_is_utc():
    event = Reader().event({"id": "t", "status": {"timestamp": "1970-01-02T00:00:00"}})
    assert event.task.status.timestamp.seconds == 86400


_KEYS = "task message statusUpdate artifactUpdate artifact kind id status state parts data file raw"
_KEYS += " bytes text url history artifacts metadata timestamp role taskId append"
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=5)
    ),
    max_leaves=15,
)


@given(_JSON, _JSON, st.sampled_from(["task", "message", "statusUpdate", "artifactUpdate"]))
def test_any_json_is_an_event_or_a_value_error(first, second, kind):
    for data in (first, {kind: {"status": first, "parts": [second], "artifact": second}}):
        try:
            assert isinstance(Reader().event(data), pb.StreamResponse)
        except ValueError as refusal:
            assert str(refusal).startswith(("it is not", "a file"))


@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.lists(st.integers(1, 70), unique=True))
def test_events_are_the_same_however_the_bytes_are_split(newline, cuts):
    lines = [
        b"\xef\xbb\xbfdata: [1,",
        b"data:2]",
        b"",
        b": ping",
        b"",
        b"event: x",
        b"data: 3",
        b"",
    ]
    raw, parser = newline.join([*lines, b""]), EventParser()
    edges = [0, *sorted(cuts), 100]
    pieces = filter(None, (raw[a:b] for a, b in pairwise(edges)))
    assert [event for piece in pieces for event in parser.feed(piece)] == [b"[1,\n2]", b"3"]
