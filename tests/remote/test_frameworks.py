"""What the A2A servers of agent frameworks send, going by their source."""

import pytest
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict, ParseDict

from deputize.protocol import from_struct, text_of
from deputize.remote.frameworks import USED_SINCE
from deputize.remote.interrupts import as_one_message
from deputize.remote.peer import Peer
from deputize.remote.tracker import Progressed, Wrote
from deputize.runtime.ledger import Ended, pack
from deputize.runtime.relay import progress_in, questions_in
from deputize.schemas.questions import Reply
from support.delegating import collect, message
from support.mock_agent import card, chunk, said, task, update

BEGUN, DONE = {"task": task("submitted")}, update("completed")
ANSWER = "High tide is at six."
PIECES = ["High tide", " is at", " six."]
THOUGHT = {"text": "Five? Look again. ", "metadata": {"adk_thought": True}}
THINKING = {"text": "Five? Look again. ", "metadata": {"type": "thinking", "thinking_id": "1"}}
CALL = {"data": {"id": "1", "name": "tides"}, "metadata": {"adk_type": "function_call"}}
RESULT = {"data": {"id": "1", "response": {}}, "metadata": {"adk_type": "function_response"}}
PARTIAL = {"adk_partial": True}


def parts(*given):
    return [{"text": each} if isinstance(each, str) else each for each in given]


def artifact(id, *given, append=False, last=False, **fields):
    made = {"artifactId": id, "parts": parts(*given), **fields}
    return {
        "artifactUpdate": {"taskId": "t1", "artifact": made, "append": append, "lastChunk": last}
    }


def saying(*given, state="working", **fields):
    return update(state, {"role": "ROLE_AGENT", "parts": parts(*given), **fields})


def streamed(id, **fields):
    return [artifact(id, each, append=at > 0, **fields) for at, each in enumerate(PIECES)]


async def follow(agent, outbound, *events):
    agent.on("SendStreamingMessage", [BEGUN, *events])
    return await collect((await Peer.at(agent.url, outbound)).send(message(), chunks=True))


ONCE = {
    "a thought in the artifact": [artifact("a", THOUGHT, ANSWER)],
    "a thought in chunks": [artifact("a", THOUGHT), *(chunk(p, append=True) for p in PIECES)],
    "a thought in a status": [saying(THOUGHT, ANSWER)],
    "a thought in the last status": [saying(THOUGHT, ANSWER, state="completed")],
    "an artifact of only thought": [artifact("a", THOUGHT), saying(ANSWER, state="completed")],
    "fasta2a's thinking": [saying(THINKING, ANSWER)],
    "ADK's events as artifacts": [
        artifact("a", "Let me look.", CALL),
        artifact("b", RESULT),
        artifact("c", ANSWER),
    ],
    "ADK's events as statuses": [saying("Let me look.", CALL), saying(RESULT), saying(ANSWER)],
    "marked pieces": [artifact("a", "High", metadata=PARTIAL), artifact("b", ANSWER)],
    "marked pieces, and no whole": streamed("a", metadata=PARTIAL),
    "marked pieces that are cleared": [
        *streamed("a", metadata=PARTIAL),
        artifact("b", ANSWER),
        artifact("a", {"data": {}, "metadata": PARTIAL}, metadata=PARTIAL),
    ],
    "marked parts": [
        artifact("a", {"text": "High", "metadata": PARTIAL}),
        artifact("a", ANSWER, append=True, last=True),
    ],
    "marked statuses": [saying("High", metadata=PARTIAL), saying(ANSWER)],
    "chunks, then another artifact": [*streamed("a"), artifact("b", ANSWER, name="result")],
    "chunks, then the whole as one more": [
        *streamed("a"),
        artifact("a", ANSWER, append=True, last=True),
    ],
    "an artifact a piece": [artifact(each, each) for each in [*PIECES, ANSWER]],
    "tokens, then a status": [saying(each) for each in [*PIECES, ANSWER]],
    "Strands' tokens, then an artifact": [*map(saying, PIECES), artifact("a", ANSWER)],
    "LangGraph's text so far, then a status": [saying(t) for t in ("High", ANSWER, ANSWER)],
    "a question that was answered": [
        artifact("i", {"data": {"id": "1", "value": "Where?"}}, name="Interrupt"),
        artifact("a", ANSWER),
    ],
}


@pytest.mark.parametrize("events", ONCE.values(), ids=ONCE)
async def test_the_output_is_the_answer_once(agent, outbound, events):
    updates = await follow(agent, outbound, *events, DONE)
    assert [part.text for part in updates[-1].output] == [ANSWER]
    draft = ""
    for each in updates:
        if isinstance(each, Wrote):
            draft = draft * each.append + each.text
            assert "Five" not in draft
            assert draft.count("High") < 2
        elif isinstance(each, Progressed):
            assert "Five" not in str(progress_in(each.message))


@pytest.mark.parametrize("tokens", [["1", "2", "12"], ["ha ", "ha ", "ha ha "], ["b", "on", "bon"]])
async def test_tokens_that_repeat_by_chance_are_kept(agent, outbound, tokens):
    updates = await follow(agent, outbound, *(chunk(each, append=True) for each in tokens), DONE)
    assert updates[-1].text == "".join(tokens)


async def test_several_artifacts_stay_apart_and_keep_their_names(agent, outbound):
    texts = {"first": "Ann", "last": "Lee", "handle": "AnnLee"}
    events = [artifact(name, text, name=name) for name, text in texts.items()]
    output = (await follow(agent, outbound, *events, DONE))[-1].output
    assert text_of(output) == text_of(output, "") == "Ann\n\nLee\n\nAnnLee"
    assert [part.metadata["artifact"] for part in output] == list(texts)


async def test_a_thought_is_no_reason_for_a_failure(agent, outbound):
    failed = (await follow(agent, outbound, saying(THOUGHT, "No chart.", state="failed")))[-1]
    assert failed.reason == "No chart."


async def test_each_of_adks_model_calls_is_counted_once(agent, outbound):
    def used(event, output):
        counts = {"promptTokenCount": 10, "candidatesTokenCount": output, "thoughtsTokenCount": 1}
        return {"adk_event_id": event, "adk_usage_metadata": counts}

    first = saying(CALL)
    first["statusUpdate"]["metadata"] = used("1", 2)
    growing = (
        artifact("a", "High", metadata=used("2", 1)),
        artifact("a", ANSWER, metadata=used("2", 5)),
    )
    done = (await follow(agent, outbound, first, *growing, DONE))[-1]
    usage = from_struct(done.task.metadata)[USED_SINCE]
    assert (usage["model_calls"], usage["input_tokens"], usage["output_tokens"]) == (2, 20, 9)


def adk(name, **args):
    marks = {"adk_type": "function_call", "adk_is_long_running": True}
    asked = {"data": {"id": "c7", "name": name, "args": args}, "metadata": marks}
    return [saying(asked, state="input_required")]


def to_adk(name, response):
    data = {"id": "c7", "name": name, "response": response}
    return [{"data": data, "metadata": {"adk_type": "function_response"}}]


def langgraph(*values):
    asked = [{"data": {"id": f"i{at}", "value": value}} for at, value in enumerate(values)]
    return [artifact("i", *asked, name="Interrupt"), update("input_required", said("{'state': 1}"))]


def resume(value):
    return [{"data": {"resume": value}}]


CONFIRM = "adk_request_confirmation"
MOOR = {"name": "moor", "args": {"berth": 4}}
MAY_MOOR = [("approval", 'Run moor with {"berth": 4}?')]
STRANDS = {"data": {"interrupts": [{"interruptId": "s1", "name": "ask", "reason": "Where?"}]}}
WHERE = [("input", "Where?")]
ASKED = {
    "ADK approved": (
        adk(CONFIRM, originalFunctionCall=MOOR),
        MAY_MOOR,
        {"approve": True},
        to_adk(CONFIRM, {"confirmed": True}),
    ),
    "ADK denied, with a hint": (
        adk(CONFIRM, originalFunctionCall=MOOR, toolConfirmation={"hint": "It costs 9."}),
        [("approval", 'Run moor with {"berth": 4}? It costs 9.')],
        {"approve": False, "text": "yes"},
        to_adk(CONFIRM, {"confirmed": False}),
    ),
    "ADK with other arguments": (
        adk(CONFIRM, berth=4),
        [("approval", 'Go ahead with {"berth": 4}?')],
        {"approve": True, "data": {"nights": 2}},
        to_adk(CONFIRM, {"confirmed": True, "payload": {"nights": 2}}),
    ),
    "ADK's input": (
        adk("adk_request_input", message="Where?"),
        WHERE,
        {"text": "Hull"},
        to_adk("adk_request_input", {"result": "Hull"}),
    ),
    "ADK's long-running tool": (
        adk("survey"),
        [("input", "What is the result of survey with {}?")],
        {"data": {"depth": 3}},
        to_adk("survey", {"depth": 3}),
    ),
    "Strands": (
        [saying("Agent requires input:\n- ask: Where?", STRANDS, state="input_required")],
        WHERE,
        {"text": "Hull"},
        [{"data": {"interruptResponse": {"interruptId": "s1", "response": "Hull"}}}],
    ),
    "LangGraph": (langgraph("Where?"), WHERE, {"data": [1]}, resume([1])),
    "LangGraph, twice": (
        langgraph("Where?", "Where?"),
        WHERE * 2,
        {"text": "Hull"},
        resume({"i0": "Hull", "i1": "Hull"}),
    ),
    "LangChain's approval": (
        langgraph({"action_requests": [MOOR]}),
        MAY_MOOR,
        {"approve": False, "text": "Too dear."},
        resume({"decisions": [{"type": "reject", "message": "Too dear."}]}),
    ),
    "LangChain's approval of one call": (
        langgraph({"type": "tool_approval", **MOOR}),
        MAY_MOOR,
        {"approve": True},
        resume({"type": "approve"}),
    ),
}


async def questions_after(agent, outbound, events):
    waiting = (await follow(agent, outbound, *events))[-1]
    return questions_in(Ended(state="waiting", parts=pack(waiting.task.status.message.parts)), "x")


@pytest.mark.parametrize(("events", "asked", "reply", "sent"), ASKED.values(), ids=ASKED)
async def test_a_frameworks_question_is_answered_in_its_form(
    agent, outbound, events, asked, reply, sent
):
    relayed = await questions_after(agent, outbound, events)
    assert [(each.question.kind, each.question.text) for each in relayed] == asked
    given = Reply(question="q", **reply)
    answers = [part for each in relayed for part in each.answer(given, pb.Message())]
    assert list(map(MessageToDict, as_one_message(answers))) == sent


async def test_a_reply_to_any_question_of_data_keeps_its_metadata(agent, outbound):
    events = [saying({"data": {"form": "berth"}}, state="input_required")]
    [relayed] = await questions_after(agent, outbound, events)
    assert relayed.takes_data
    filled = {"data": {"berth": 4}, "metadata": {"form": "f1"}}
    for given in (filled, filled | {"data": {"question": "q", "data": filled["data"]}}):
        held = ParseDict({"parts": [given]}, pb.Message())
        [part] = relayed.answer(Reply(question="q", data=filled["data"]), held)
        assert MessageToDict(part) == filled


async def test_a_card_with_a_dead_or_anothers_port_is_called_where_it_was_found(
    agent, other, outbound
):
    agent.publish(card(other.url, "Tides"))
    other.publish(name="Tides")
    assert (await Peer.at(agent.url, outbound)).interface.url == other.url
    other.publish(name="Weather")
    assert (await Peer.at(agent.url, outbound)).interface.url == agent.url
    await other.stop()
    assert (await Peer.at(agent.url, outbound)).interface.url == agent.url
