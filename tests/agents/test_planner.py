import pytest

from deputize.agents.language.outline import Outline, fault
from deputize.agents.planner import plan
from deputize.errors import ModelError, TaskError
from deputize.schemas.plan import Plan
from deputize.testing import ScriptedModel
from support.thinking import Desk

WORKER = {"agent": "worker", "skill": "look-up", "description": "Finds facts."}
WEATHER = {"agent": "weather", "skill": "forecast", "description": "Forecasts the weather."}
KIP_LOP = "A: How tall is Kip?\nB: How tall is Lop?\n= "


@pytest.fixture
def planned(monkeypatch):
    async def make(goal, *replies, small=False, shortlist=(WORKER,), **more):
        make.model = ScriptedModel(*replies)
        make.model.small = small
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: make.model)
        request = {"goal": goal, "shortlist": list(shortlist)} | more
        return Plan.model_validate(await plan(Desk(request))).steps

    return make


def steps(*inputs, agent="worker"):
    return {
        "steps": [{"id": i, "agent": agent, "input": t} for i, t in zip("ab", inputs, strict=False)]
    }


@pytest.mark.parametrize(
    ("invalid", "reason"),
    [
        (steps("{{ steps.b.text }}", "{{ steps.a.text }}"), "cycle"),
        (steps("Go", agent="nobody"), "no agent 'nobody'"),
        (steps("{{ steps.z.text }}"), "'z'"),
        (steps("{{ a }}"), "neither the goal"),
        ("I would rather not.", "not JSON"),
    ],
)
async def test_an_invalid_plan_goes_back_with_the_reason(planned, invalid, reason):
    (step,) = await planned(
        "Go.", invalid, steps("{{ goal }}", agent="weather"), shortlist=[WORKER, WEATHER]
    )
    assert step.agent == "weather"
    assert reason in planned.model.requests[1].messages[-1].text


async def test_it_goes_back_a_bounded_number_of_times(planned):
    with pytest.raises(ModelError, match="3 invalid replies"):
        await planned("Go.", *[steps("Go", agent="nobody")] * 3)


@pytest.mark.parametrize(
    "goal", ["Who owns Dun Mill?", "What is 6 times 7?", "Write about {{ x }}."]
)
async def test_a_simple_goal_is_one_step_and_needs_no_small_model(planned, goal):
    assert [step.input for step in await planned(goal, small=True)] == ["{{ goal }}"]


async def test_values_are_passed_by_reference_and_a_reversed_formula_is_repaired(planned):
    *_, last = await planned("Subtract Kip's height from Lop's.", KIP_LOP + "A - B", small=True)
    assert last.input == "Calculate B - A\nA = {{ steps.a.text }}\nB = {{ steps.b.text }}"


async def test_a_goal_that_spells_out_its_look_ups_is_not_reworded(planned):
    goal = "What is the birth year of Kip's owner plus the year of Salt, minus 5?"
    first, second, last = await planned(goal, small=True)
    assert first.input == "What is the birth year of Kip's owner?"
    assert second.input == "What is the year of Salt?"
    assert last.input.startswith("Calculate A + B - 5\n")


async def test_an_outline_that_skips_a_hop_is_never_used(planned):
    with pytest.raises(TaskError, match="no look-up asks about 'owner'"):
        await planned(
            "Add the height of Kip's owner to that of Lop.", *[KIP_LOP + "A + B"] * 3, small=True
        )


async def test_a_small_model_can_choose_a_third_party_and_chain_it(planned):
    goal = "Find where Ida Roe lives, then get the forecast for that town."
    first, second = await planned(goal, "weather", small=True, shortlist=[WORKER, WEATHER])
    assert (first.agent, second.agent) == ("worker", "weather")
    assert second.input == "get the forecast for {{ steps.a.text }}."


async def test_a_follow_up_takes_the_last_answer(planned):
    earlier = [{"id": "t", "input": "When?", "output": "1990"}]
    (step,) = await planned("Multiply that by 2", small=True, earlier=earlier)
    assert step.input == "Multiply 1990 by 2"


@pytest.mark.parametrize(
    ("goal", "right", "wrong"),
    [
        (
            "What is Kip's height plus Lop's?",
            "A + B",
            ["A - B", "A * B", "A", "A + B + 2", "A + B + B"],
        ),
        ("What is Kip's height minus Lop's?", "A - B", ["B - A", "A + B", "abs(A - B) / 2"]),
        ("Divide Lop's height by Kip's.", "B / A", ["A / B"]),
        (
            "What is the average height of Kip and Lop?",
            "(A + B) / 2",
            ["A + B", "(A + B) / 3", "A + B / 2"],
        ),
        ("How tall are 3 Kip and 2 Lop together?", "3 * A + 2 * B", ["2 * A + 3 * B", "A + B"]),
        (
            "What is twice Kip's height plus Lop's?",
            "2 * A + B",
            ["A + B", "A + 2 * B", "A + B + 2"],
        ),
        ("Add Kip's height and Lop's, then multiply by 3.", "(A + B) * 3", ["A + B * 3"]),
        ("How much taller is Kip than Lop?", "abs(A - B)", ["A + B"]),
        ("Which is taller, Kip or Lop?", "compare", ["A - B"]),
    ],
)
def test_a_formula_must_be_what_the_goal_says(goal, right, wrong):
    lookups = {"A": "How tall is Kip?", "B": "How tall is Lop?"}
    assert fault(goal, Outline(lookups, right)) == ""
    assert [formula for formula in wrong if not fault(goal, Outline(lookups, formula))] == []
