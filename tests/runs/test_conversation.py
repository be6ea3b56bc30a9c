"""What a run knows besides its goal: earlier turns, their files, and replies to the planner."""

import base64

from deputize.testing import ScriptedModel
from support.stage import open_stage, plan, step, unique
from support.wire import questions, state, text


def file(name, content):
    return {"filename": name, "mediaType": "text/plain", "raw": base64.b64encode(content).decode()}


def received(name, content):
    return {"file": name, "hex": content.hex()}


def sent(stage, input):
    """The further parts of each message that had this input."""
    return [call["parts"][1:] for call in stage.calls(input) if call["parts"][0][1] == input]


def advice(stage, goal):
    """What the planner and the reviewer were asked about a goal, in order."""
    asked = (call["parts"][0][1] for call in stage.calls(goal))
    return [each for each in asked if isinstance(each, dict) and each["goal"].startswith(goal)]


async def test_a_follow_up_has_the_earlier_files_and_turns(stage):
    first = stage.script(plans=[[step("a", "say 42")]])
    task = await stage.rpc.send(first, file("a.txt", b"kept"), file("b.txt", b"old"))
    work = f"say {unique()}"
    second = stage.script(plans=[[step("a", work)]])
    await stage.rpc.send(second, file("b.txt", b"new"), contextId=task["contextId"])
    exchange = f"Earlier goal: {first}\nIts answer: 42"
    assert sent(stage, work) == [
        [
            ["", received("b.txt", b"new")],
            ["conversation", received("a.txt", b"kept")],
            ["earlier", exchange],
        ]
    ]
    planning, review = advice(stage, second)
    assert (planning["files"], review["earlier"]) == (["b.txt", "a.txt"], [exchange])


async def test_a_given_plan_gets_the_earlier_files_and_no_other_text(stage):
    task = await stage.rpc.send("", file("a.txt", b"kept"), plan(step("a", "say x")))
    work = f"say {unique()}"
    await stage.rpc.send("", plan(step("a", work)), contextId=task["contextId"])
    assert sent(stage, work) == [[["conversation", received("a.txt", b"kept")]]]


async def test_denied_and_canceled_turns_are_remembered_as_such(stage):
    context, asking = unique(), plan(step("a", "say x", approve=True))
    task = await stage.rpc.send("Book Monday", asking, contextId=context)
    denial = {"question": questions(task)[0]["id"], "approve": False, "text": "Too early."}
    await stage.rpc.send({"data": denial}, taskId=task["id"])
    task = await stage.rpc.send("Book Tuesday", asking, contextId=context)
    await stage.rpc.call("CancelTask", id=task["id"])
    goal = stage.script(plans=[[step("a", "say x")]])
    await stage.rpc.send(goal, contextId=context)
    assert [(each["input"], each["output"]) for each in advice(stage, goal)[0]["earlier"]] == [
        (
            "Book Monday",
            "None: the task ended as failed. Step a failed: The caller denied it. Too early.",
        ),
        ("Book Tuesday", "None: the task ended as canceled."),
    ]


async def test_a_retry_of_a_follow_up_repeats_no_finished_step(stage):
    context, done, left = unique(), f"say {unique()}", f"say {unique()}"
    await stage.rpc.send("One", file("a.txt", b"1"), plan(step("a", "say 1")), contextId=context)
    goal = stage.script(plans=[[step("a", done), step("b", left, needs=["a"])]])
    failed = await stage.rpc.send(goal, {"data": {"budget": {"steps": 1}}}, contextId=context)
    await stage.rpc.send("Two", file("b.txt", b"2"), plan(step("a", "say 2")), contextId=context)
    task = await stage.rpc.send({"data": {"retry": failed["id"], "budget": {"steps": 9}}})
    assert (state(failed), state(task), len(sent(stage, done))) == ("failed", "completed", 1)
    earlier = "Earlier goal: One\nIts answer: 1\n\nEarlier goal: Two\nIts answer: 2"
    assert sent(stage, left)[0][-1] == ["earlier", earlier]


async def test_a_reply_to_the_planner_reaches_the_steps_the_reviewer_and_a_retry(stage):
    failing, work = f"fail 9 {unique()}", f"say {unique()}"
    plans = [{"ask": "Which town?", "steps": [step("a", failing)]}, [step("b", work)]]
    goal = stage.script(plans=plans)
    task = await stage.rpc.send(goal, {"data": {"budget": {"steps": 1}}})
    assert [each["text"] for each in questions(task)] == ["Which town?"]
    task = await stage.rpc.send("Oslo", file("map.txt", b"x"), taskId=task["id"])
    task = await stage.rpc.send({"data": {"retry": task["id"], "budget": {"steps": 9}}})
    assert text(task) == work.split()[1]
    said = "The caller was asked: Which town?\nThe reply: Oslo map.txt"
    further = [["conversation", received("map.txt", b"x")], ["clarification", said]]
    assert (sent(stage, failing), sent(stage, work)) == ([further], [further])
    _, second_plan, review = advice(stage, goal)
    assert (second_plan["clarifications"], review["goal"]) == ([said], f"{goal}\n\n{said}")


async def test_the_built_in_planner_asks_and_plans_in_parts(tmp_path):
    first, second = f"say {unique()}", "say {{ steps.a.text }}!"
    replies = [
        {"question": "Which town?"},
        {"steps": [step("a", first, agent="hand")], "partial": True},
        {"steps": [step("b", second, agent="hand")]},
    ]
    model = ScriptedModel(*replies)
    with model.serve() as env, open_stage(tmp_path, DEPUTIZE_PLANNER="planner") as stage:
        stage.register("planner", stage.serve("planner", env=env).wait_ready().url)
        stage.register("hand", stage.serve_puppet("hand").wait_ready().url)
        task = await stage.rpc.send(stage.script())
        task = await stage.rpc.send("Oslo", file("map.txt", b"x"), taskId=task["id"])
        assert (state(task), text(task)) == ("completed", f"{first.split()[1]}!")
        said = "The caller was asked: Which town?\nThe reply: Oslo map.txt"
        assert [parts[-1] for parts in sent(stage, first)] == [["clarification", said]]
    assert ["Oslo" in each.messages[-1].text for each in model.requests] == [False, True, True]
