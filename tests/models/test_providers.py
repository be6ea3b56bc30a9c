"""Each provider's wire format, through its real SDK, against a local server."""

import asyncio
import json
import os
import time
from dataclasses import replace

import pytest
from pydantic import BaseModel

from deputize import Model, calculator
from deputize.errors import ConfigError, ModelError
from deputize.models import routes
from deputize.testing import ScriptedModel, served
from support.providers import KEY, answering, anthropic, chat, gemini, in_turn, refusal, responses
from support.services import reserve_port
from support.thinking import new_task, think

# A provider may retire a model on any day, which changes nothing on the wire.
pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")


def check_chat(first, second):
    assert first.path == "/v1/chat/completions"
    assert first.headers["Authorization"] == f"Bearer {KEY}"
    assert first.json["messages"][0] == {"role": "system", "content": "Be brief."}
    assert first.json["tools"][0]["function"]["parameters"]["required"] == ["expression"]
    assert second.json["messages"][-1] == {"role": "tool", "tool_call_id": "c1", "content": "42"}


def check_responses(first, second):
    assert first.path == "/responses"
    assert first.headers["Authorization"] == f"Bearer {KEY}"
    assert first.json["tools"][0]["name"] == "calculator"
    assert second.json["input"][-1] == {
        "type": "function_call_output",
        "call_id": "c1",
        "output": "42",
    }


def check_anthropic(first, second):
    assert first.path.startswith("/v1/messages")
    assert KEY in (first.headers["x-api-key"] or first.headers["Authorization"])
    assert "Be brief." in json.dumps(first.json["system"])
    assert first.json["tools"][0]["input_schema"]["required"] == ["expression"]
    assert second.json["messages"][1]["content"][0]["signature"] == "c2lnbmVk"
    result = second.json["messages"][-1]["content"][0]
    assert (result["type"], result["tool_use_id"]) == ("tool_result", "c1")


def check_gemini(first, second):
    assert first.path == "/v1beta/models/gemini-3.5-flash:generateContent"
    assert first.headers["x-goog-api-key"] == KEY
    assert first.json["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    assert first.json["tools"][0]["functionDeclarations"][0]["name"] == "calculator"
    assert second.json["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"
    assert "42" in second.json["contents"][-1]["parts"][0]["functionResponse"]["response"].values()


PROVIDERS = {
    "served": (chat, check_chat, "DEPUTIZE_MODEL_KEY"),
    "openai:gpt-4o": (responses, check_responses, "OPENAI_API_KEY"),
    "anthropic:claude-sonnet-5-5": (anthropic, check_anthropic, "ANTHROPIC_API_KEY"),
    "google:gemini-3.5-flash": (gemini, check_gemini, "GOOGLE_API_KEY"),
}


@pytest.fixture
def task_on(monkeypatch):
    def make(name, url, **settings):
        for variable in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(variable, url)
        monkeypatch.setenv(PROVIDERS[name][2], KEY)
        address = f"{url}/v1" if name == "served" else None
        return new_task("What is 6*7?", model=name, model_url=address, **settings)

    return make


@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_tool_is_called_and_its_result_goes_back(name, task_on):
    reply, check, _ = PROVIDERS[name]
    with in_turn(reply(), reply("42")) as server:
        task = task_on(name, server.url)
        assert await think(task, tools=[calculator]) == "42"
    check(*server.requests)
    assert (task.usage.model_calls, task.usage.input_tokens, task.usage.output_tokens) == (
        2,
        200,
        20,
    )
    assert (task.usage.cost > 0) == (name != "served")


class Colour(BaseModel):
    shade: str


@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_shape_is_asked_for(name, task_on):
    with in_turn(PROVIDERS[name][0]('```json\n{"shade": "teal"}\n```')) as server:
        found = await Model(task_on(name, server.url)).extract("Pick.", "A colour?", Colour)
    assert found.shade == "teal"
    assert json.dumps(server.requests[-1].json).count("shade") >= 2


@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_wrong_key_is_one_line_and_is_not_retried(name, task_on):
    with in_turn(refusal(401, f"Bad key {KEY}")) as server, pytest.raises(ModelError) as raised:
        await think(task_on(name, server.url))
    assert f"refused the API key. Check {PROVIDERS[name][2]}." in str(raised.value)
    assert KEY not in str(raised.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", PROVIDERS)
async def test_a_rate_limit_an_overload_and_an_empty_reply_are_retried(name, task_on):
    reply = PROVIDERS[name][0]
    soon = {"Retry-After": "0"}
    failures = refusal(429, "Slow down", **soon), refusal(503, "Overloaded", **soon), reply(" ")
    with in_turn(*failures, reply("42")) as server:
        assert await think(task_on(name, server.url)) == "42"
    assert len(server.requests) == 4


@pytest.mark.parametrize("name", PROVIDERS)
async def test_an_unreachable_model_is_named(name, task_on):
    with reserve_port() as holder, pytest.raises(ModelError, match=f"{name}.* cannot be reached"):
        await think(task_on(name, f"http://127.0.0.1:{holder.getsockname()[1]}", model_retries=0))


async def test_a_server_that_takes_no_schema_is_asked_without(task_on):
    with in_turn(refusal(400, "response_format is unknown"), chat('{"shade": "red"}')) as server:
        model = Model(task_on("served", server.url))
        await model.extract("Pick.", "One?", Colour)
        await model.extract("Pick.", "Two?", Colour)
    assert ["response_format" in each.json for each in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (refusal(404, "No such model"), "was not found"),
        (refusal(429, "Slow down", **{"Retry-After": "3600"}), "asks to wait 3600 s"),
        (refusal(500, "Oh\ndear", **{"Retry-After": "0"}), "Oh dear. Tried 4 times"),
        (refusal(400, "maximum context length is 8 tokens"), "too long for the context"),
        ((200, {"Content-Type": "text/html"}, b"<html>Welcome</html>"), "no usable reply"),
        ((200, {}, b"{broken"), "no usable reply"),
        ((200, {}, {"choices": []}), "reply"),
        (chat("", finish="length"), "output limit.*model_max_tokens"),
        (chat("The answer is", finish="length"), "cut off.*model_max_tokens"),
    ],
)
async def test_a_failure_says_what_happened(reply, said, task_on):
    with in_turn(reply) as server, pytest.raises(ModelError, match=said):
        await think(task_on("served", server.url))


async def test_a_model_that_hangs_times_out(task_on):
    slow = answering(lambda _: time.sleep(2) or chat("late"))
    with slow as server, pytest.raises(ModelError, match=r"did not reply in 0\.2 s"):
        await think(task_on("served", server.url, model_timeout_seconds=0.2))


async def test_openai_s_key_is_not_sent_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with in_turn(chat("hi")) as server:
        await think(new_task("Hi", model="qwen3:8b", model_url=server.url))
    assert KEY not in str(server.requests[0].headers)
    assert server.requests[0].json["model"] == "qwen3:8b"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"model": "gpt-5"}, "provider:name"),
        ({"model": "qwen3:8b"}, r"no provider qwen3\. .* write ollama:qwen3:8b\.$"),
        ({"model": "anthropic:claude-sonnet-5-5"}, "set ANTHROPIC_API_KEY"),
        ({"model_url": "http://127.0.0.1:9/v1"}, "set DEPUTIZE_MODEL"),
        ({"model": "local:models/absent.gguf"}, "no model file"),
    ],
)
async def test_a_bad_choice_of_model_says_what_to_set(settings, said, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(ConfigError, match=said):
        await think(new_task("Hi", **settings))


async def test_a_provider_is_sent_nothing_without_its_key(monkeypatch):
    for name in [each for each in os.environ if each.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    with in_turn(responses("Hi")) as server:
        monkeypatch.setitem(
            routes.PROVIDERS, "openai", replace(routes.PROVIDERS["openai"], url=server.url)
        )
        with pytest.raises(ConfigError, match="needs a key: set OPENAI_API_KEY"):
            await think(new_task("Hi", model="openai:gpt-6.1-sol"))
    assert not server.requests


async def test_an_agent_that_has_just_started_completes_thirty_tasks_sent_at_once(tmp_path):
    (tmp_path / "echo.yaml").write_text("name: echo\ndescription: Echoes.\ninstructions: Echo.")
    model = ScriptedModel(then=lambda request: request.messages[-1].text)
    async with served(tmp_path / "echo.yaml", model=model) as client:
        tasks = await asyncio.gather(*(client.run(f"Task {n}") for n in range(30)))
    assert [each.answer or each.reason for each in tasks] == [f"Task {n}" for n in range(30)]
