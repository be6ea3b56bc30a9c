import json

import pytest

from deputize.agents.planner import plan
from deputize.errors import ModelError, RejectedError
from deputize.models.replies import find_object
from deputize.testing import ScriptedModel
from support.thinking import answering, new_task

WORKER = {"agent": "worker", "skill": "look-up", "description": "Finds facts."}
WEATHER = {"agent": "weather", "skill": "forecast", "description": "Forecasts the weather."}


@pytest.fixture
def planned(monkeypatch):
    async def make(goal, *replies, small=False, shortlist=(WORKER,), **more):
        make.model = ScriptedModel(*replies)
        make.model.small = small
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: make.model)
        task = new_task({"goal": goal, "shortlist": list(shortlist)} | more)
        made, make.questions = await answering(task, plan, "Oslo")
        return made

    return make


def steps(*inputs, agent="worker"):
    return {
        "steps": [{"id": i, "agent": agent, "input": t} for i, t in zip("ab", inputs, strict=False)]
    }


def whole_goal(agent):
    patience = {"timeout": 4 * 3600} if agent == "worker" else {}
    return {"steps": [{"id": "work", "agent": agent, "input": "{{ goal }}"} | patience]}


@pytest.mark.parametrize(
    ("invalid", "reason"),
    [
        (steps("{{ steps.b.text }}", "{{ steps.a.text }}"), "cycle"),
        (steps("Go", agent="nobody"), "no agent 'nobody'"),
        (steps("{{ steps.z.text }}"), "'z'"),
        (steps("{{ item }}"), "not known here"),
        (steps("{{ goal | upper }}"), "neither the goal"),
        (steps(" "), "no input"),
        (steps(), "no steps"),
        ("I would rather not.", "not JSON"),
    ],
)
async def test_an_invalid_plan_goes_back_with_the_reason(planned, invalid, reason):
    valid = steps("{{ goal }}", agent="weather")
    assert await planned("Go.", invalid, valid, shortlist=[WORKER, WEATHER]) == valid
    assert reason in planned.model.requests[1].messages[-1].text


async def test_it_goes_back_a_bounded_number_of_times(planned):
    with pytest.raises(ModelError, match="3 invalid replies"):
        await planned("Go.", *[steps("Go", agent="nobody")] * 3)


@pytest.mark.parametrize(("goal", "shortlist"), [(" ", [WORKER]), ("Go.", [])])
async def test_a_request_that_cannot_be_planned_is_rejected(planned, goal, shortlist):
    with pytest.raises(RejectedError):
        await planned(goal, shortlist=shortlist)


async def test_a_capable_model_may_map_test_and_ask_for_approval(planned):
    draft = steps("List the towns.", "Forecast for {{ item }}")
    draft["steps"][1] |= {
        "for_each": "{{ steps.a.text }}",
        "when": {"value": "{{ steps.a.text }}", "not_equals": "none"},
        "approve": True,
    }
    assert await planned("Go.", draft) == draft


async def test_a_plan_may_be_partial_and_refer_to_a_finished_step(planned):
    draft = steps("Forecast for {{ steps.town.text }}") | {"partial": True}
    finished = [{"id": "town", "input": "Where?", "output": "Oslo"}]
    assert await planned("Go.", draft, finished=finished) == draft


async def test_an_unclear_goal_is_put_to_the_caller(planned):
    made = await planned("Forecast, please.", {"question": "Where?"}, steps("Forecast for Oslo"))
    assert (made, planned.questions) == (steps("Forecast for Oslo"), ["Where?"])
    again = find_object(planned.model.requests[1].messages[-1].text)
    assert again["clarifications"] == ["The caller was asked: Where?\nThe reply: Oslo"]


async def test_the_caller_is_asked_twice_at_most(planned):
    questions = [{"question": text} for text in ("Where?", "When?", "Why?")]
    assert await planned("Go.", *questions, steps("Go")) == steps("Go")
    assert planned.questions == ["Where?", "When?"]


@pytest.mark.parametrize("goal", ["Who owns Dun Mill?", "谁拥有磨坊", "Write about {{ x }}."])
async def test_a_lone_worker_costs_a_small_model_nothing(planned, goal):
    assert await planned(goal, small=True) == whole_goal("worker")
    assert planned.model.requests == []


async def test_a_small_model_gives_the_whole_goal_to_a_specialist(planned):
    made = await planned("Rain in Oslo?", "weather", small=True, shortlist=[WORKER, WEATHER])
    assert made == whole_goal("weather")


async def test_a_small_model_drafts_plain_steps_for_several_agents(planned):
    draft = steps("Where does Ida live?", "Forecast for {{ steps.a.text }}")
    draft["steps"][1]["agent"] = "weather"
    assert await planned("Go.", "several", draft, small=True, shortlist=[WORKER, WEATHER]) == draft
    assert "for_each" not in json.dumps(planned.model.requests[1].json_schema)


async def test_a_small_models_invalid_drafts_leave_the_goal_to_the_worker(planned):
    replies = "several", *[steps("Go", agent="nobody")] * 3
    made = await planned("Go.", *replies, small=True, shortlist=[WORKER, WEATHER])
    assert made == whole_goal("worker")
    with pytest.raises(ModelError, match="no agent 'nobody'"):
        await planned("Go.", *replies, small=True, shortlist=[WEATHER, WEATHER | {"agent": "sky"}])
