"""A reply's text reaches `on_text` as it is written, and its thinking does not."""

import threading
from contextlib import contextmanager

import pytest

from deputize import Model
from deputize.agents.reviewer.judgement import Judgement
from deputize.errors import ModelError
from deputize.models.messages import Message, Request, TransientError
from deputize.models.replies import without_thinking
from deputize.models.sources import open_backend
from deputize.settings import Settings
from deputize.testing import ScriptedModel, ToolCall
from support.providers import (
    answering,
    anthropic,
    chat,
    events,
    gemini,
    in_turn,
    refusal,
    responses,
)
from support.thinking import new_task

SUM = ToolCall(id="c1", name="calculator", arguments={"expression": "6*7"})


@contextmanager
def reached(model, served):
    if not served:
        yield model
        return
    with model.serve() as env:
        yield at(env["DEPUTIZE_MODEL_URL"])


def at(url):
    return open_backend("served", Settings.load(model_url=url))


async def listen(backend, then=lambda: None):
    heard = []

    async def hear(text):
        heard.append(text)
        then()

    request = Request(messages=[Message(role="user", text="Say it")], on_text=hear)
    return heard, await backend.complete(request, None)


@pytest.mark.parametrize("served", [False, True])
async def test_a_word_is_heard_before_the_next_is_written(served):
    was_heard = threading.Event()

    def speak(_):
        yield from ("<thi", "nk>Hm.</think>", "Let me")
        assert was_heard.wait(60)
        yield from (" see.", SUM)

    with reached(ScriptedModel(speak), served) as backend:
        heard, reply = await listen(backend, was_heard.set)
    assert heard == ["Let me", "Let me see."]
    assert (reply.calls, reply.usage.input_tokens, reply.usage.output_tokens) == ([SUM], 2, 4)


async def test_thinking_with_no_opening_tag_is_taken_back_and_then_held_back():
    model = ScriptedModel(then=lambda _: iter(["Hm.", "\n</think>\n\n", "Yes"]))
    with reached(model, served=True) as backend:
        assert (await listen(backend))[0] == ["Hm.", "", "Yes"]
        assert (await listen(backend))[0] == ["Yes"]


async def test_an_error_in_mid_stream_keeps_its_cause():
    def fail(_):
        yield "Half"
        raise RuntimeError("out of memory")

    with reached(ScriptedModel(fail), True) as backend, pytest.raises(ModelError, match="memory"):
        await listen(backend)


@pytest.mark.parametrize(("reply", "text", "calls"), [(chat("42"), "42", []), (chat(), "", [SUM])])
async def test_a_server_that_ignores_the_wish_for_a_stream_is_asked_once(reply, text, calls):
    with in_turn(reply) as server:
        heard, reply = await listen(at(server.url))
    assert ("".join(heard), reply.text, reply.calls) == (text, text, calls)
    assert (reply.usage.tokens, len(server.requests)) == (110, 1)


async def test_a_whole_reply_that_is_not_labelled_as_json_is_read():
    with in_turn((200, {"Content-Type": "text/plain"}, chat("42"))) as server:
        assert (await listen(at(server.url)))[0] == ["42"]


async def test_a_stand_in_for_a_provider_need_not_stream(monkeypatch):
    with in_turn(responses("42")) as server:
        backend = open_backend("openai:gpt-6.1-sol", hosted_at(server.url, monkeypatch))
        assert [(await listen(backend))[0] for _ in range(2)] == [["42"], ["42"]]
    assert [each.json["stream"] for each in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    "refused",
    [
        refusal(400, "Unknown field: stream_options"),
        refusal(400, "Bad request"),
        refusal(500, "Cannot use tools with stream"),  # llama.cpp, until May 2025.
        refusal(501, "Not implemented"),
        events({"error": {"message": "Streaming with tools is not supported"}}),
    ],
)
async def test_a_server_that_refuses_a_stream_is_asked_without_from_then_on(refused):
    with answering(lambda r: refused if r.json["stream"] else chat("42")) as server:
        assert [(await listen(at(server.url)))[0] for _ in range(2)] == [["42"], ["42"]]
    assert [each.json["stream"] for each in server.requests] == [True, False, False]


async def test_an_outage_that_mentions_a_stream_does_not_end_streaming():
    with in_turn(refusal(500, "stream error: INTERNAL_ERROR"), chat("42")) as server:
        with pytest.raises(TransientError):
            await listen(at(server.url))
        await listen(at(server.url))
    assert [each.json["stream"] for each in server.requests] == [True, True]


async def test_a_stream_that_stops_short_is_not_taken_for_the_whole_reply():
    half = chat() | {"choices": [{"index": 0, "delta": {"content": "Half"}}]}
    with in_turn(events(half), events(half, "[DONE]")) as server:
        with pytest.raises(TransientError, match="ended before the reply did"):
            await listen(at(server.url))
        assert (await listen(at(server.url)))[1].text == "Half"


async def test_a_verdict_is_read_from_the_reply_and_not_from_the_thinking():
    verdict = '{"reason": "Hm.", "decision": "%s"}'
    with in_turn(chat(f"{verdict % 'approve'}? No.\n</think>\n{verdict % 'revise'}")) as server:
        model = Model(new_task("Judge", model="a", model_url=server.url))
        assert (await model.extract("Judge.", "This.", Judgement)).decision == "revise"


def with_commentary():
    whole = responses("42")
    [final] = whole["output"]
    [aside] = responses("Let me think.")["output"]
    items = [aside | {"id": "msg_0", "phase": "commentary"}, final | {"phase": "final_answer"}]
    return whole | {"output": items}


def responses_stream(whole):
    sent = [{"type": "response.created", "response": whole | {"output": [], "usage": None}}]
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0, "logprobs": []}
        sent += [
            {"type": "response.output_item.added", "item": item | {"content": []}} | place,
            {"type": "response.output_text.delta", "delta": item["content"][0]["text"]} | place,
            {"type": "response.output_item.done", "item": item} | place,
        ]
    sent.append({"type": "response.completed", "response": whole})
    return events(*(each | {"sequence_number": number} for number, each in enumerate(sent)))


STREAMS = {
    "openai:gpt-6.1-sol": responses_stream(with_commentary()),
    "anthropic:claude-sonnet-5-5": anthropic("42"),
    "google:gemini-3.8-flash": events(gemini("42")),
}


@pytest.mark.parametrize(("name", "reply"), STREAMS.items())
async def test_each_provider_streams_its_answer_alone(name, reply, monkeypatch):
    with in_turn(reply) as server:
        heard, reply = await listen(open_backend(name, hosted_at(server.url, monkeypatch)))
    assert (heard, reply.text, reply.usage.tokens) == (["42"], "42", 110)
    assert reply.usage.cost > 0


@pytest.mark.parametrize(("name", "reply"), STREAMS.items())
async def test_no_provider_s_stream_may_stop_short(name, reply, monkeypatch):
    status, headers, body = reply
    body = body.replace(b', "finishReason": "STOP"', b"")
    half = body[: body.index(b"\n\n", body.index(b'"42"')) + 2]
    with in_turn((status, headers, half)) as server:
        backend = open_backend(name, hosted_at(server.url, monkeypatch))
        with pytest.raises(TransientError, match="ended before the reply did"):
            await listen(backend)


async def test_commentary_is_not_part_of_the_answer(monkeypatch):
    with in_turn(with_commentary()) as server:
        backend = open_backend("openai:gpt-6.1-sol", hosted_at(server.url, monkeypatch))
        reply = await backend.complete(Request(messages=[Message(role="user", text="?")]), None)
    assert reply.text == "42"


def hosted_at(url, monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"):
        monkeypatch.setenv(f"{provider}_BASE_URL", url)
        monkeypatch.setenv(f"{provider.partition('_')[0]}_API_KEY", "key")
    return Settings.load()


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("<think>a</think>\nb", "b"),
        ("<think>cut off", ""),
        ('So {"decision": "approve"}?\n</think>\n{"decision": "revise"}', '{"decision": "revise"}'),
        ('{"decision": "approve"}? No.</think>{"decision": "revise"}', '{"decision": "revise"}'),
        ("They ask of `</think>`.</think>A tag.", "A tag."),
        ("It ends with `</think>`.", None),
        ("It ends its thinking with </think> and then answers.", None),
        ("The closing tag is </think>.", None),
        ("So it is four </think> Four.", "Four."),
        ("So it is four </think>\nfour", "four"),
        ("Write <think> and then </think> around it.", None),
        ('{"reason": "It says \\"x\\" </think> {}", "decision": "revise"}', None),
        ('```json\n{"reason": "a </think> b"}\n```', None),
    ],
)
def test_thinking_is_cut_and_a_quoted_tag_is_kept(written, reply):
    assert without_thinking(written) == (written if reply is None else reply)
