"""Inputs, conditions, routing, maps, votes and loops; and a workflow served as an agent."""

import json
from pathlib import Path

import pytest

from deputize.schemas.plan import read_plan
from deputize.testing import ScriptedModel
from support.stage import admin_token, plan, step, unique
from support.wire import Rpc, RpcError, artifact, progress, questions, reason, state, text

EXAMPLES = Path(__file__).parents[2] / "examples" / "workflows"


def workflow(*steps, given=None, **fields):
    return {"data": {"plan": {"steps": list(steps), **fields}, "inputs": given or {}}}


async def test_inputs_have_types_and_defaults(stage):
    inputs = {"city": "Where.", "days": {"type": "number", "default": 2}, "who": {"type": "list"}}
    say = step("a", "say {{ inputs.city }} {{ inputs.days }} {{ inputs.who.1 }}")
    given = {"city": "Oslo", "who": "cats, dogs"}
    assert text(await stage.rpc.send(workflow(say, inputs=inputs, given=given))) == "Oslo 2 dogs"
    for wrong, cause in [
        ({"city": "Oslo"}, "needs a value for its input 'who'"),
        (given | {"days": "many"}, "'days' must be a number"),
        (given | {"dais": 3}, "did you mean 'days'"),
    ]:
        with pytest.raises(RpcError, match=cause):
            await stage.rpc.send(workflow(say, inputs=inputs, given=wrong))


@pytest.mark.parametrize(("goal", "answer"), [("Cat.", "[purr][]"), ("dog", "[][bark loudly]")])
async def test_conditions_choose_branches_and_a_join_takes_whichever_ran(stage, goal, answer):
    kind = {"value": "{{ steps.kind.text }}"}
    steps = (
        step("kind", "say {{ goal }}"),
        step("cat", "say purr", when=kind | {"equals": "cat"}),
        step("dog", "say bark", when=kind | {"not_equals": "cat"}),
        step("loud", "say {{ steps.dog.text }} loudly"),
        step("join", "say [{{ steps.cat.text }}][{{ steps.loud.text }}]"),
    )
    assert text(await stage.rpc.send(goal, plan(*steps))) == answer


async def test_a_route_picks_the_agent_and_names_a_value_that_has_none(stage):
    routed = {
        "id": "a",
        "input": "name",
        "route": {"value": "{{ goal }}", "agents": {"A": "puppet"}},
    }
    assert text(await stage.rpc.send("a.", plan(routed))) == "puppet"
    assert "no route for 'b'" in reason(await stage.rpc.send("b", plan(routed)))


@pytest.mark.parametrize(
    ("source", "reference", "item"),
    [
        ("say 1. ant\n\n- bee\ncat", "text", "item"),
        ('say ```json\n["ant", "bee", "cat"]\n```', "text", "item"),
        ('data {"all": [{"n": "ant"}, {"n": "bee"}, {"n": "cat"}]}', "data.all", "item.n"),
    ],
)
async def test_a_map_runs_for_each_item_and_keeps_their_order(stage, source, reference, item):
    each = step("each", f"say <{{{{ {item} }}}}>", for_each=f"{{{{ steps.list.{reference} }}}}")
    task = await stage.rpc.send("", plan(step("list", source), each))
    assert artifact(task) == [
        {"text": "<ant>\n<bee>\n<cat>"},
        {"data": ["<ant>", "<bee>", "<cat>"]},
    ]


async def test_a_vote_survives_a_minority_of_failures(stage):
    tag = unique()
    task = await stage.rpc.send("", plan(step("a", f"fail 1 {tag}", votes=3)))
    assert (state(task), len(stage.calls(tag))) == ("completed", 3)
    assert (
        state(await stage.rpc.send("", plan(step("a", f"fail 2 {unique()}", votes=3)))) == "failed"
    )


@pytest.mark.parametrize(("rounds", "ends"), [(3, "completed"), (2, "failed")])
async def test_the_improving_loop_is_bounded(stage, rounds, ends):
    tag = unique()
    loop = {"agent": "puppet", "input": "say {{ draft }} of 10", "until": {"above": 2}}
    task = await stage.rpc.send(
        "", plan(step("a", f"count {tag}", improve=loop | {"rounds": rounds}))
    )
    assert (state(task), text(task, "a")) == (ends, str(rounds))
    label, feedback = stage.calls(tag)[1]["parts"][1]
    assert (label, feedback.endswith("1 of 10")) == ("feedback", True)


async def test_a_workflow_is_served_as_an_agent_and_nests_in_a_plan(stage):
    steps = [step("ask", "ask Seat?"), step("say", "say {{ inputs.city }} {{ steps.ask.text }}")]
    asked = {"value": "{{ steps.ask.text }}", "equals": "wrong"}
    steps.insert(1, step("fail", "reject", when=asked))
    (stage.folder / "trip.yaml").write_text(json.dumps({"inputs": ["city"], "steps": steps}))
    served = stage.serve(stage.folder / "trip.yaml").wait_ready()

    direct = Rpc(served.url, token=admin_token(stage.home, served.url))
    task = await direct.send({"data": {"city": "Oslo"}})
    assert text(await direct.send("1A", taskId=task["id"])) == "Oslo 1A"

    stage.register("trip", served.url)
    task = await stage.rpc.send("", plan(step("outer", "Rome", "trip")))
    assert [(q["text"], q["step"]) for q in questions(task)] == [("Seat?", "outer")]
    assert text(await stage.rpc.send("2B", taskId=task["id"])) == "Rome 2B"

    # It fails after a step that may have acted, and so is not simply tried again.
    task = await stage.rpc.send("", plan(step("outer", "Bern", "trip", retries=1)))
    assert "may have done" in reason(await stage.rpc.send("wrong", taskId=task["id"]))


async def test_delegation_in_a_circle_stops_at_the_depth_limit(stage):
    (stage.folder / "circle.yaml").write_text(json.dumps({"steps": [step("again", "x", "circle")]}))
    stage.register("circle", stage.serve(stage.folder / "circle.yaml").wait_ready().url)
    assert "depth limit" in reason(await stage.rpc.send("", plan(step("a", "x", "circle"))))


@pytest.fixture(scope="module")
def worker(stage):
    """The built-in worker, on a model that says `yes` on three lines."""
    with ScriptedModel(then=lambda _: "yes\nyes\nyes").serve() as env:
        stage.register("worker", stage.serve("worker", env=env).wait_ready().url)
        yield


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("chaining", ["benefit", "slogan", "french"]),
        ("routing", ["kind", "fault"]),
        ("voting", ["verdict[0]", "verdict[1]", "verdict[2]"]),
        (
            "orchestrator_workers",
            ["topics", "sections[0]", "sections[1]", "sections[2]", "briefing"],
        ),
        ("evaluator_optimizer", ["explanation[draft 1]", "explanation[critic 1]"]),
    ],
)
async def test_the_examples_run(stage, worker, name, calls):
    example = read_plan(EXAMPLES / f"{name}.yaml").model_dump(exclude_defaults=True)
    task = await stage.rpc.send("a subject", {"data": {"plan": example}})
    assert state(task) == "completed"
    assert [e["step"] for e in progress(task, "step_changed") if e["state"] == "running"] == calls
