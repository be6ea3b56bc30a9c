"""Each agent's model and options, its fallbacks, and what its calls cost."""

import json
from contextlib import nullcontext

import pytest

from deputize import Agent, Model, calculator
from deputize.agent_file import load_agent
from deputize.errors import BudgetError, ConfigError, ModelError
from deputize.models.choice import choose
from deputize.models.messages import Completion
from deputize.models.sources import open_backend
from deputize.schemas.usage import Usage
from deputize.settings import Settings
from deputize.testing import ScriptedModel
from support.providers import KEY, answering, anthropic, chat, in_turn, refusal
from support.scripted import small_model
from support.thinking import new_task, reported, think

CLAUDE = "anthropic:claude-sonnet-5-5"


def test_an_agent_s_own_options_come_before_its_role_s_and_those_for_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEPUTIZE_PLANNER_MODEL", "b:planner")
    (tmp_path / "deputize.yaml").write_text(
        "model: a:all\nmodel_thinking: off\nmodel_fallbacks: [a:spare]\n"
        "reviewer_model: {thinking: high, temperature: 0}"
    )

    def chosen(agent, source=None):
        return tuple(choose(source, Settings.load(), agent).model_dump().values())

    assert chosen("worker") == ("a:all", "off", None, None, ("a:spare",))
    assert chosen("planner") == ("b:planner", "off", None, None, ())
    assert chosen("reviewer", {"max_tokens": 9}) == ("a:all", "high", 0, 9, ("a:spare",))


async def test_a_role_s_model_is_the_one_that_is_asked():
    with in_turn(chat("Hi")) as server:
        for agent in ("reviewer", "worker"):
            await think(
                new_task("Hi", agent=agent, model="a", model_url=server.url, reviewer_model="b")
            )
    assert [each.json["model"] for each in server.requests] == ["b", "a"]


async def test_an_agent_file_s_options_reach_the_server_and_its_fallback(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARE", "spare")
    (tmp_path / "a.yaml").write_text(
        "name: a\ndescription: A.\ninstructions: Add.\ntools: [calculator]\nmodel:\n  name: main\n"
        "  thinking: low\n  temperature: 0.2\n  max_tokens: 500\n  fallbacks: ['${SPARE}']\n"
    )

    def reply(request):
        if request.json["model"] == "main":
            return refusal(503, "Overloaded", **{"Retry-After": "0"})
        return chat("42" if request.json["messages"][-1]["role"] == "tool" else None)

    with answering(reply) as server:
        task = new_task("6*7?", model_url=server.url, model_retries=1)
        assert await load_agent(tmp_path / "a.yaml")._run(task) == "42"
    sent = [each.json for each in server.requests]
    assert [each["model"] for each in sent] == ["main", "main", "spare", "spare"]
    options = {(e["reasoning_effort"], e["temperature"], e["max_tokens"]) for e in sent}
    assert options == {("low", 0.2, 500)}
    [note] = [each for each in await reported(task) if "instead" in each]
    assert note.endswith("Overloaded. Tried 2 times. Asking spare instead.")


async def test_when_every_model_fails_each_cause_is_given():
    with answering(lambda request: refusal(403, f"No {request.json['model']}")) as server:
        task = new_task("Hi", model="a", model_url=server.url, model_fallbacks="b")
        with pytest.raises(ModelError, match=r"No a\. .*No b\."):
            await think(task)


@pytest.mark.parametrize(("spare", "tokens"), [("Hi", 1000), ("", 1800)], ids=["answers", "fails"])
async def test_a_reply_that_was_of_no_use_is_counted_all_the_same(monkeypatch, spare, tokens):
    def reply(text):
        usage = Usage(model_calls=1, output_tokens=100 if text else 900)
        return ScriptedModel(Completion(text=text, cut_off=not text, usage=usage))

    monkeypatch.setattr("deputize.models.tries.open_backend", lambda *_: reply(spare))
    monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: reply(""))
    task = new_task("Hi", model_fallbacks="spare")
    with nullcontext() if spare else pytest.raises(ModelError, match="output limit"):
        await Model(task).ask("Greet.", "Hi")
    assert (task.usage.model_calls, task.usage.tokens) == (2, tokens)


async def test_a_local_fallback_is_given_the_tools_in_its_own_format(monkeypatch):
    local = small_model(
        {"tool": "calculator", "arguments": {"expression": "6*7"}}, {"answer": "42"}
    )
    monkeypatch.setattr(
        "deputize.models.tries.open_backend",
        lambda n, s: local if n == "local" else open_backend(n, s),
    )
    with in_turn(refusal(403, "No")) as server:
        task = new_task("6*7?", model="a", model_url=server.url, model_fallbacks="local")
        assert await think(task, tools=[calculator], stream=True) == "42"
    assert local.requests[-1].messages[-1].text == "Result of calculator: 42"


async def test_a_model_that_cannot_think_is_asked_without():
    with in_turn(refusal(400, '"a" does not support thinking'), chat("Hi")) as server:
        await think(new_task("Hi", model="a", model_url=server.url, model_thinking="high"))
    assert ["reasoning_effort" in each.json for each in server.requests] == [True, False]


@pytest.mark.parametrize("model", [{"thinking": "hard"}, {"temprature": 1}, {"max_tokens": 0}])
def test_a_bad_option_is_named_before_any_task(model):
    with pytest.raises(ConfigError, match=f"Bad model: {next(iter(model))}"):
        Agent(name="a", instructions="Do.", model=model)


@pytest.fixture
def claude(monkeypatch):
    def make(url, **settings):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        return new_task("6*7?", model=CLAUDE, **settings)

    return make


async def test_claude_is_asked_to_cache_a_loop_but_only_the_instructions_of_a_lone_call(claude):
    with in_turn(anthropic(), anthropic("42")) as server:
        task = claude(server.url, model_thinking="high")
        await think(task, tools=[calculator])
        await Model(task).ask("Be brief.", "Hi")
    first, second, lone = (each.json for each in server.requests)
    assert "cache_control" in first and "cache_control" not in lone
    assert all("cache_control" in each["system"][-1] for each in (first, lone))
    assert (second["system"], second["tools"]) == (first["system"], first["tools"])
    assert second["messages"][:1] == first["messages"]
    assert first["output_config"]["effort"] == "high"


async def test_cached_tokens_are_counted_at_their_own_price(claude):
    async def cost(prices=None):
        await think(task := claude(server.url, model_prices=prices))
        return task.usage.cost

    cached = anthropic("42", cache_read_input_tokens=9000, cache_creation_input_tokens=900)
    price = {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 2}
    with in_turn(anthropic("42", input_tokens=10_000), cached) as server:
        assert await cost() / 3 > await cost() > 0
        assert await cost({CLAUDE: price}) == pytest.approx((100 + 100 + 900 + 1800) / 1e6)


async def test_a_price_in_the_settings_makes_a_cost_budget_hold(monkeypatch):
    monkeypatch.setenv("DEPUTIZE_MODEL_PRICES", json.dumps({"Big": {"input": 1e4, "output": 0}}))
    with in_turn(chat()) as server:
        task = new_task("?", metadata={"budget": {"cost": 1}}, model="Big", model_url=server.url)
        with pytest.raises(BudgetError, match="1 US dollars"):
            await think(task, tools=[calculator])
    assert not any("enforced" in each for each in await reported(task))


@pytest.mark.parametrize(
    ("budget", "changes", "said"),
    [
        ({"cost": 1}, {}, ["cost cannot be enforced: a has no known price"]),
        ({"tokens": 999}, {"usage": None}, ["tokens cannot be enforced: a does not say how many"]),
        ({"tokens": 999}, {}, []),
    ],
)
async def test_a_task_says_once_that_its_budget_cannot_be_enforced(budget, changes, said):
    with in_turn(chat() | changes, chat("42") | changes) as server:
        task = new_task("?", metadata={"budget": budget}, model="a", model_url=server.url)
        await think(task, tools=[calculator])
    notes = [each for each in await reported(task) if "budget" in each]
    assert all(words in note for words, note in zip(said, notes, strict=True))
