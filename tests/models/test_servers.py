"""Providers by name and by address, and the context that a server really gives.

The stand-in for Ollama answers as version 0.24 was seen to. Those for OpenRouter, Azure and
DeepSeek refuse what their documentation says that they refuse.
"""

import json
from contextlib import contextmanager

import pytest

from deputize import File, Model, calculator, tool
from deputize.checkup.model import check_model
from deputize.errors import ModelError
from deputize.models.routes import route_of
from deputize.settings import Settings
from support.canned import canned
from support.providers import KEY, PNG, answering, chat, in_turn, refusal
from support.thinking import new_task, reported, think

PROPS = {"default_generation_settings": {"n_ctx": 2048}}
ECHO = json.loads(json.dumps(chat()).replace("calculator", "echo"))


@contextmanager
def ollama(reply=lambda _: chat("Yes"), context=4096, bytes_a_token=4):
    loaded, read, cut = [], [], []

    def answer(request):
        match request.path:
            case "/api/ps":
                return 200, {}, {"models": loaded}
            case "/api/show":
                trained = {"qwen3.context_length": 40960}
                return 200, {}, {"model_info": trained, "capabilities": ["completion", "tools"]}
            case "/api/generate":
                loaded.append({"name": "qwen3:latest", "context_length": context})
                return 200, {}, {"done": True, "done_reason": "load"}
            case "/v1/chat/completions":
                assert request.json["model"] == "qwen3"
                read.append(request.json["messages"])
                tokens = len(json.dumps(read[-1])) // bytes_a_token
                cut.append(tokens > context)
                usage = {"prompt_tokens": min(tokens, context), "completion_tokens": 1}
                return 200, {}, reply(request) | {"usage": usage | {"total_tokens": 1}}
        return 404, {}, b"404 page not found"

    with canned(answer) as server:
        server.read, server.cut = read, cut
        yield server


@pytest.mark.parametrize("by", ["name", "address"])
async def test_ollama_is_sent_no_more_than_its_context_holds(by, monkeypatch):
    page = tool(lambda expression: "word " * 1500, name="calculator", description="Read.")
    with ollama(lambda _: chat("Read." if len(server.read) > 2 else None)) as server:
        monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
        chosen = {"model": "ollama:qwen3", "model_context": 32000}
        chosen = chosen if by == "name" else {"model": "qwen3", "model_url": f"{server.url}/v1"}
        task = new_task("Read", **chosen)
        assert await think(task, tools=[page]) == "Read."
        assert Model(task).context == 4096
        with pytest.raises(ModelError, match=r"4096 tokens.*OLLAMA_CONTEXT_LENGTH"):
            await Model(task).ask("Say.", "word " * 4000)
    assert server.cut == [False] * 3


async def test_a_reply_to_a_prompt_that_ollama_cut_is_not_used():
    with ollama(bytes_a_token=1) as server, pytest.raises(ModelError, match="4096 tokens"):
        await think(new_task("1" * 5000, model="qwen3", model_url=f"{server.url}/v1"))


async def test_a_context_that_is_only_assumed_for_ollama_names_the_setting_that_corrects_it():
    with in_turn(chat("Hi")) as server:
        gateway, long = {"model": "ollama:qwen3", "model_url": server.url}, "word " * 4000
        with pytest.raises(ModelError, match=r"4096 tokens.*DEPUTIZE_MODEL_CONTEXT"):
            await Model(new_task("Hi", **gateway)).ask("Say.", long)
        assert await Model(new_task("Hi", **gateway, model_context=9000)).ask("Say.", long) == "Hi"


async def test_a_picture_that_ollama_would_ignore_is_said_to_be_left_out():
    with ollama() as server:
        task = new_task("What?", File("a.png", PNG), model="qwen3", model_url=f"{server.url}/v1")
        await think(task)
    assert "image_url" not in json.dumps(server.read)
    assert "Left out, since qwen3 cannot look at such pictures: a.png." in await reported(task)


@pytest.mark.parametrize(
    ("pages", "context"),
    [
        ({"/props": PROPS}, 2048),
        ({"/props": PROPS, "/api/ps": {"models": []}}, 2048),
        ({"/v1/models": {"data": [{"id": "a"}, {"id": "served", "max_model_len": 8192}]}}, 8192),
        ({"/v1/models": {"data": [7]}, "/props": [], "/api/ps": b"<html>"}, 32_000),
    ],
    ids=["llama.cpp", "an imitator of Ollama", "vLLM", "another"],
)
async def test_a_server_is_asked_for_its_context(pages, context):
    with in_turn(chat("Hi"), pages=pages) as server:
        model = Model(new_task("Hi", model="served", model_url=f"{server.url}/v1"))
        assert (await model.ready()).context == context


def test_doctor_checks_each_model_with_a_tool_call_and_its_real_context(monkeypatch):
    with ollama(lambda _: ECHO) as small, in_turn(chat("I cannot.")) as plain:
        monkeypatch.setenv("OLLAMA_BASE_URL", small.url)
        monkeypatch.setenv("VLLM_BASE_URL", plain.url)
        monkeypatch.setenv("DEPUTIZE_REVIEWER_MODEL", '{"name": "vllm:b", "fallbacks": ["b"]}')
        found = list(check_model(Settings.load(model="ollama:qwen3")))
    assert [each.outcome for each in found] == ["ok", "warning", "warning", "ok", "failed"]
    assert found[0].detail.startswith("planner, worker: ollama:qwen3 called a tool")
    assert "4096 tokens" in found[1].detail and "OLLAMA_CONTEXT_LENGTH" in found[1].fix
    assert found[2].detail.startswith("reviewer: vllm:b answered")
    assert "32000 tokens are assumed" in found[3].detail
    assert found[4].detail.startswith("fallback: The model 'b' is not of the form")


def test_doctor_finds_a_server_that_loses_tool_calls_in_a_stream():
    with answering(lambda r: chat("<tool_call>") if r.json["stream"] else ECHO) as server:
        chosen = {"model": "served", "model_url": server.url}
        warned, _ = check_model(Settings.load(**chosen))
        cured, _ = check_model(Settings.load(**chosen, model_stream=False))
    assert (warned.outcome, warned.fix) == ("warning", "Set DEPUTIZE_MODEL_STREAM=false.")
    assert cured.outcome == "ok"


def deepseek(request):
    if "response_format" in request.json or "max_tokens" not in request.json:
        return refusal(400, "This response_format type is unavailable now")
    said = [each for each in request.json["messages"] if each["role"] == "assistant"]
    if any(each.get("reasoning_content") != "Hm." for each in said):
        return refusal(400, "The reasoning_content in the thinking mode must be passed back")
    return turn(request, reasoning_content="Hm.") | {"model": "deepseek-flash"}


def openrouter(request):
    signed = [{"type": "reasoning.encrypted", "data": "c2ln", "format": "anthropic-claude-v1"}]
    said = [each for each in request.json["messages"] if each["role"] == "assistant"]
    if any("c2ln" not in json.dumps(each.get("reasoning_details")) for each in said):
        return refusal(400, "Provider returned error")
    assert request.json["model"] == "anthropic/claude-sonnet-5.5"
    assert "cache_control" in json.dumps(request.json)
    reply = turn(request, reasoning_details=signed) | {"provider": "Anthropic"}
    return reply | {"usage": reply["usage"] | {"cost": 0.25}}


def azure(request):
    if "max_tokens" in request.json:
        return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if request.path not in (
        "/openai/v1/chat/completions",
        "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
    ):
        return refusal(404, "Resource not found")
    return turn(request) | {"model": "gpt-6.1-sol"}


def turn(request, **fields):
    assert KEY in request.headers.get("api-key", request.headers["Authorization"])
    reply = chat("42" if request.json["messages"][-1]["role"] == "tool" else None)
    reply["choices"][0]["message"] |= fields
    return reply


@pytest.mark.parametrize(
    ("name", "path", "reply"),
    [
        ("deepseek:deepseek-flash", "", deepseek),
        ("openrouter:anthropic/claude-sonnet-5.5", "/api/v1", openrouter),
        ("azure:mine", "", azure),
        ("azure:any", "/openai/deployments/mine/chat/completions?api-version=2024-10-21", azure),
    ],
)
async def test_a_provider_is_spoken_to_by_its_own_rules(name, path, reply):
    with answering(reply) as server:
        settings = {"model_url": server.url + path, "model_key": KEY, "model_max_tokens": 2000}
        task = new_task("What is 6*7?", model=name, **settings)
        assert await think(task, tools=[calculator]) == "42"
    assert len(server.requests) == 2
    assert task.usage.cost == 0.5 if reply is openrouter else task.usage.cost > 0


AZURE = "https://a.openai.azure.com"
OLLAMA = "http://127.0.0.1:11434"


@pytest.mark.parametrize(
    ("name", "url", "provider", "model", "address"),
    [
        ("a/b:free", "https://openrouter.ai", "openrouter", "a/b:free", "/api/v1"),
        ("deepseek-flash", "https://api.deepseek.com/v1", "deepseek", "deepseek-flash", ""),
        ("openai:gpt", "https://api.openai.com/v1", "openai", "gpt", ""),
        ("mine", AZURE, "azure", "mine", "/openai/v1"),
        ("mistral:7b", OLLAMA, "ollama", "mistral:7b", "/v1"),
        ("openai:gpt", "https://openrouter.ai.example.com/v1", "compatible", "openai:gpt", ""),
    ],
)
def test_a_provider_is_known_by_its_address(name, url, provider, model, address):
    route = route_of(name, Settings.load(model_url=url))
    assert (route.provider, route.model, route.url) == (provider, model, url + address)
    assert (route.key is None) == (provider not in ("ollama", "compatible"))


async def test_a_provider_s_key_goes_only_to_its_own_address(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    with in_turn(chat("Hi")) as server:
        await think(new_task("Hi", model="deepseek:deepseek-flash", model_url=server.url))
    assert KEY not in str(server.requests[0].headers)
