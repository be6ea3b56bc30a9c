"""Goals: planning, review, new plans, retries and budgets."""

import pytest

from support.stage import plan, step, unique
from support.wire import RpcError, artifact, progress, questions, reason, state, text

APPROVE = {"decision": "approve"}


def revise(failures=1, **feedback):
    checks = [{"name": "sum", "outcome": "failed"}] * failures
    return {"decision": "revise", "reason": "Wrong sum.", "feedback": feedback, "checks": checks}


def requests(stage, goal, key):
    asked = (call["parts"][0][1] for call in stage.calls(goal))
    return [request for request in asked if isinstance(request, dict) and key in request]


async def test_a_goal_is_planned_run_and_reviewed(stage):
    goal = stage.script(plans=[[step("a", "say 2"), step("b", "say {{ steps.a.text }}1")]])
    task = await stage.rpc.send(goal)
    assert (state(task), text(task)) == ("completed", "21")
    assert artifact(task, "review")[0]["data"]["decision"] == "approve"
    [review] = requests(stage, goal, "answer")
    assert [(s["input"], s["output"]) for s in review["steps"]] == [
        ("say 2", "2"),
        ("say 21", "21"),
    ]


async def test_the_reviewer_is_not_asked_while_a_step_waits_for_a_person(stage):
    goal = stage.script(plans=[[step("a", "ask colour?")]])
    task = await stage.rpc.send(goal)
    assert text(await stage.rpc.send("blue", taskId=task["id"])) == "blue"
    assert [request["answer"] for request in requests(stage, goal, "answer")] == ["blue"]


async def test_a_rejected_output_is_not_reused_under_an_earlier_id(stage):
    count = f"count {unique()}"
    plans = [
        [step("a", count), step("x", f"fail 9 {unique()}")],
        [step("b", count)],
        [step("c", count)],
    ]
    goal = stage.script(plans=plans, verdicts=[{"decision": "replan"}, APPROVE])
    assert text(await stage.rpc.send(goal)) == "2"


async def test_a_map_with_an_item_that_may_have_been_done_is_not_planned_around(stage):
    items = step("items", f"say fail 9 {unique()}\nhold {unique()}")
    each = step("each", "{{ item }}", for_each="{{ steps.items.text }}", timeout=3)
    task = await stage.rpc.send(stage.script(plans=[[items, each], [step("a", "say x")]]))
    assert "did not finish" in reason(task)


async def test_a_given_plan_is_reviewed_only_on_request(stage):
    goal = stage.script()
    await stage.rpc.send(goal, plan(step("a", "say x")))
    assert stage.calls(goal) == []
    await stage.rpc.send(goal, plan(step("a", "say x"), review=True))
    assert len(requests(stage, goal, "answer")) == 1


async def test_an_invalid_plan_goes_back_with_the_reason(stage):
    plans = [[step("a", "x", needs=["a"])], [step("a", "x", agent="nobody")], [step("a", "say ok")]]
    goal = stage.script(plans=plans)
    assert text(await stage.rpc.send(goal)) == "ok"
    first, second, third = (each["feedback"] for each in requests(stage, goal, "shortlist"))
    assert (first, "cycle" in second, "nobody" in third) == ("", True, True)


async def test_a_planner_that_never_gets_it_right_fails_the_task(stage):
    goal = stage.script(plans=[[step("a", "{{ steps.z.text }}")]])
    assert "no valid plan in 3 tries" in reason(await stage.rpc.send(goal))


async def test_only_rejected_steps_and_their_dependents_run_again(stage):
    tag = unique()
    steps = [
        step("kept", f"say kept {tag}"),
        step("wrong", f"redo wrong {tag}"),
        step("sum", "say {{ steps.wrong.text }}", needs=["kept"]),
    ]
    goal = stage.script(plans=[steps], verdicts=[revise(wrong="more care"), APPROVE])
    task = await stage.rpc.send(goal)
    assert text(task) == f"wrong {tag}, with more care"
    running = [e["step"] for e in progress(task, "step_changed") if e["state"] == "running"]
    assert sorted(running) == ["kept", "sum", "sum", "wrong", "wrong"]


async def test_when_the_rounds_are_used_up_the_best_attempt_is_attached(stage):
    verdicts = [revise(3, a="no"), revise(1, a="no"), revise(2, a="no")]
    goal = stage.script(plans=[[step("a", f"count {unique()}")]], verdicts=verdicts)
    task = await stage.rpc.send(goal)
    assert state(task) == "failed"
    assert "Wrong sum." in reason(task)
    assert text(task) == "2"
    assert len(artifact(task, "review")[0]["data"]["checks"]) == 1


async def test_a_run_whose_outputs_repeat_is_stopped(stage):
    goal = stage.script(plans=[[step("a", "say same")]], verdicts=[revise(a="no")])
    assert "repeating itself" in reason(await stage.rpc.send(goal))
    assert len(requests(stage, goal, "answer")) == 1


async def test_a_new_plan_keeps_finished_work(stage):
    tag = unique()
    first = [step("a", f"say {tag}"), step("b", f"fail 9 {unique()}", needs=["a"])]
    second = [step("renamed", f"say {tag}"), step("c", "say around {{ steps.renamed.text }}")]
    goal = stage.script(plans=[first, second])
    assert text(await stage.rpc.send(goal)) == f"around {tag}"
    assert len([c for c in stage.calls(tag) if c["parts"][0][1] == f"say {tag}"]) == 1
    again = requests(stage, goal, "shortlist")[1]
    assert "Step b failed: broke" in again["feedback"]
    assert again["finished"] == [{"id": "a", "input": f"say {tag}", "output": tag}]


async def test_the_same_failing_plan_is_not_run_twice(stage):
    tag = unique()
    task = await stage.rpc.send(stage.script(plans=[[step("a", f"fail 9 {tag}")]]))
    assert reason(task).startswith("Step a failed: broke on try 1")
    assert "repeating itself" in reason(task)
    assert len(stage.calls(f"fail 9 {tag}")) == 1


async def test_work_that_may_have_been_done_is_not_planned_around(stage):
    goal = stage.script(plans=[[step("a", f"hold {unique()}", timeout=0.5)], [step("a", "say x")]])
    assert "did not finish" in reason(await stage.rpc.send(goal))


async def test_a_follow_up_knows_the_earlier_results(stage):
    first = stage.script(plans=[[step("a", "say 42")]])
    earlier = await stage.rpc.send(first)
    second = stage.script(plans=[[step("a", "say 43")]])
    await stage.rpc.send(second, contextId=earlier["contextId"])
    [request] = requests(stage, second, "shortlist")
    assert request["earlier"] == [{"id": earlier["id"], "input": first, "output": "42"}]


def partial(*steps):
    return {"steps": list(steps), "partial": True}


async def test_a_partial_plan_is_continued_and_its_steps_stay_in_the_run(stage):
    tag = unique()
    first = partial(step("a", f"count {tag}", approve=True), step("aside", "say noted"))
    goal = stage.script(plans=[first, [step("b", "say found {{ steps.a.text }}")]])
    task = await stage.rpc.send(goal)
    approval = {"question": questions(task)[0]["id"], "approve": True}
    task = await stage.rpc.send({"data": approval}, taskId=task["id"])
    assert (state(task), text(task)) == ("completed", "found 1")
    again = requests(stage, goal, "shortlist")[1]
    assert {each["id"]: each["output"] for each in again["finished"]} == {
        "a": "1",
        "aside": "noted",
    }
    assert again["feedback"] == ""
    [review] = requests(stage, goal, "answer")
    assert [each["id"] for each in review["steps"]] == ["a", "aside", "b"]


async def test_a_finished_step_may_be_listed_again_but_not_changed(stage):
    same = step("a", f"count {unique()}")
    goal = stage.script(plans=[partial(same), [step("a", "say other")], [same]])
    assert text(await stage.rpc.send(goal)) == "1"
    assert "needs another id" in requests(stage, goal, "shortlist")[2]["feedback"]


async def test_partial_plans_leave_the_rounds_for_revisions(stage):
    plans = [partial(step(name, f"say {name}")) for name in "abc"]
    verdicts = [revise(z="no"), revise(z="no"), APPROVE]
    goal = stage.script(plans=[*plans, [step("z", f"count {unique()}")]], verdicts=verdicts)
    task = await stage.rpc.send(goal)
    assert (state(task), text(task)) == ("completed", "3")


async def test_partial_plans_are_bounded(stage):
    task = await stage.rpc.send(stage.script(plans=[partial(step(i, "say x")) for i in "abcdefgh"]))
    assert "after 5 partial plans, it must be the whole plan" in reason(task)
    assert [each["artifactId"] for each in task["artifacts"]] == list("abcde")


async def test_a_plan_after_a_failure_may_refer_to_a_finished_step(stage):
    first = [step("a", f"count {unique()}"), step("b", f"fail 9 {unique()}")]
    goal = stage.script(plans=[first, [step("b", "say had {{ steps.a.text }}")]])
    assert text(await stage.rpc.send(goal)) == "had 1"


async def test_a_run_with_no_new_plan_fails_with_what_went_wrong(stage):
    plans = [[step("a", f"fail 9 {unique()}")], [step("a", "x", agent="nobody")]]
    task = await stage.rpc.send(stage.script(plans=plans))
    assert reason(task).startswith("Step a failed: broke on try 1")


async def test_a_revised_step_gets_its_rejected_output(stage):
    tag = unique()
    goal = stage.script(plans=[[step("a", f"redo {tag}")]], verdicts=[revise(a="care"), APPROVE])
    await stage.rpc.send(goal)
    assert stage.calls(f"redo {tag}")[-2]["parts"][1:] == [["rejected", tag], ["feedback", "care"]]


async def test_a_rejected_rounds_evidence_does_not_stay_with_the_answer(stage):
    goal = stage.script(plans=[[step("a", "cite 1999")]], verdicts=[revise(a="no"), APPROVE])
    task = await stage.rpc.send(goal)
    assert text(task) == "1999, unsupported"
    assert artifact(task, "evidence") == [{"data": {"evidence": []}}]


async def test_not_found_is_the_verdict_that_stays_attached(stage):
    missing = revise(3) | {"final": True, "not_found": True, "reason": "Not found."}
    goal = stage.script(plans=[[step("a", f"count {unique()}")]], verdicts=[revise(1), missing])
    task = await stage.rpc.send(goal)
    assert (reason(task), artifact(task, "review")[0]["data"]["outcome"]) == (
        "Not found.",
        "not-found",
    )


@pytest.mark.parametrize(("answer", "feeding"), [(None, {"a", "b"}), ("{{ steps.b.text }}", {"a"})])
async def test_a_step_is_told_when_it_only_feeds_another(stage, answer, feeding):
    tag = unique()
    needs = {"a": [], "b": ["a"], "aside": [], "c": ["b"]}
    steps = [step(name, f"say {tag} {name}", needs=each) for name, each in needs.items()]
    await stage.rpc.send("", {"data": {"plan": {"steps": steps, "answer": answer}}})
    told = (call for call in stage.calls(tag) if call["metadata"].get("feeds_step"))
    assert {call["parts"][0][1].split()[-1] for call in told} == feeding


async def test_plan_only_answers_with_a_plan_that_can_be_sent_back(stage):
    tag = unique()
    goal = stage.script(plans=[[step("a", f"say {tag}")]])
    [part] = artifact(await stage.rpc.send(goal, {"data": {"plan_only": True}}))
    assert stage.calls(tag) == []
    assert text(await stage.rpc.send("", {"data": {"plan": part["data"]}})) == tag


async def test_a_retry_reuses_finished_steps_through_a_chain_of_retries(stage):
    tag = unique()
    steps = step("a", f"say {tag} {{{{ goal }}}}"), step("b", f"fail 2 {unique()}", needs=["a"])
    first = await stage.rpc.send("goal", plan(*steps))
    second = await stage.rpc.send({"data": {"retry": first["id"]}})
    third = await stage.rpc.send({"data": {"retry": second["id"]}})
    assert [state(each) for each in (first, second, third)] == ["failed", "failed", "completed"]
    assert text(third, "a") == f"{tag} goal"
    assert len(stage.calls(f"say {tag}")) == 1
    assert third["contextId"] == first["contextId"]
    assert third["history"][0]["referenceTaskIds"] == [second["id"]]
    with pytest.raises(RpcError, match="completed"):
        await stage.rpc.send({"data": {"retry": third["id"]}})


async def test_a_retrys_message_shows_the_goal_the_files_and_the_choices(stage):
    file = {"raw": "AAE=", "filename": "a.bin", "mediaType": "application/octet-stream"}
    parts = [{"text": f"fail 9 {unique()}"}, file, {"data": {"agent": "puppet"}}]
    task = await stage.rpc.send(*parts)
    for _ in range(2):
        task = await stage.rpc.send({"data": {"retry": task["id"]}})
        _, goal, shown, choices = task["history"][0]["parts"]
        assert [goal, shown] == parts[:2]
        assert choices["data"] == {"agent": "puppet", "approve_plan": False}


async def test_usage_is_summed_across_agents(stage):
    task = await stage.rpc.send("", plan(step("a", "spend 2"), step("b", "spend 3")))
    usage = {"model_calls": 5, "input_tokens": 450, "output_tokens": 50, "cost": 1.25}
    assert task["metadata"]["usage"] == usage | {"cached_tokens": 0}


@pytest.mark.parametrize(
    ("budget", "named"),
    [
        ({"model_calls": 2}, "2 model calls"),
        ({"tokens": 200}, "200 tokens"),
        ({"cost": 0.5}, "0.5 US dollars"),
        ({"steps": 1}, "1 steps"),
    ],
)
async def test_a_run_that_hits_its_budget_ends_with_what_it_has(stage, budget, named):
    steps = step("a", "spend 2"), step("b", "spend 2", needs=["a"])
    task = await stage.rpc.send("", plan(*steps, budget=budget))
    assert (state(task), text(task, "a")) == ("failed", "spent")
    assert named in reason(task)
    assert task["metadata"]["usage"]["model_calls"] == 2


async def test_an_agent_is_told_what_is_left_of_the_budget(stage):
    steps = step("a", "spend 2"), step("b", "spend 9", needs=["a"])
    task = await stage.rpc.send("", plan(*steps, budget={"model_calls": 3}))
    assert "budget" in reason(task)
    assert task["metadata"]["usage"]["model_calls"] == 3


async def test_a_time_budget_cancels_what_is_running(stage):
    gate = unique()
    task = await stage.rpc.send("", plan(step("a", f"hold {gate}"), budget={"seconds": 2}))
    assert "2 seconds" in reason(task)
    await stage.puppet_rpc().until((await stage.called(gate))["task"], "canceled")
