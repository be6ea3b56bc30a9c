"""Work by the item: conditions, approvals and failures that concern one item of a map."""

import json

import pytest

from support.stage import plan, step, unique
from support.wire import artifact, progress, questions, reason, state, text

ABOVE_100 = {"value": "{{ item.amount }}", "above": 100}


def over(items, *steps, **fields):
    """A plan whose input `items` is this list."""
    inputs = {"items": {"type": "list"}}
    return {
        "data": {"plan": {"inputs": inputs, "steps": steps, **fields}, "inputs": {"items": items}}
    }


def each(id, input, **more):
    return step(id, input, for_each="{{ inputs.items }}", **more)


def tickets(*amounts):
    tag = unique()
    return tag, [{"id": f"{tag}-{at}", "amount": amount} for at, amount in enumerate(amounts)]


def sent(stage, tag):
    return sorted(call["parts"][0][1] for call in stage.calls(tag))


async def decide(stage, task, question, approve, words=""):
    reply = {"question": question["id"], "approve": approve, "text": words}
    return await stage.rpc.send({"data": reply}, taskId=task["id"])


async def test_each_chosen_item_is_decided_by_itself_and_a_denial_spares_the_rest(stage):
    tag, items = tickets(20, 400, 900, "much")
    pay = each("pay", "do {{ item.id }}", when=ABOVE_100, approve="each", on_error="continue")
    task = await stage.rpc.send(over(items, pay, answer="{{ steps.pay.errors }}"))
    first, second = questions(task)
    assert first["text"] == f"Approve step pay[1]?\npuppet: do {tag}-1"
    assert second["data"] == [{"agent": "puppet", "input": f"do {tag}-2"}]

    task = await decide(stage, task, second, True)
    assert (questions(task), sent(stage, tag)) == ([first], [f"do {tag}-2"])
    task = await decide(stage, task, first, False, "Too late.")
    assert (state(task), sent(stage, tag)) == ("completed", [f"do {tag}-2"])
    errors = [
        {"step": "pay[1]", "item": items[1], "error": "The caller denied it. Too late."},
        {"step": "pay[3]", "item": items[3], "error": "There is no number to compare in 'much'."},
    ]
    assert artifact(task) == [{"data": errors}]
    assert artifact(task, "pay")[-1]["data"] == {"errors": errors}
    states = {event["step"]: event["state"] for event in progress(task, "step_changed")}
    assert [states[f"pay[{at}]"] for at in range(4)] == ["skipped", "failed", "completed", "failed"]
    assert "2 of 3 items failed or were denied." in [n["text"] for n in progress(task, "note")]


async def test_approve_true_asks_once_about_the_chosen_items(stage):
    tag, items = tickets(20, 400, 900)
    task = await stage.rpc.send(
        over(items, each("pay", "say {{ item.id }}", when=ABOVE_100, approve=True))
    )
    [question] = questions(task)
    assert question["text"] == f"Approve step pay?\npuppet: say {tag}-1\npuppet: say {tag}-2"
    assert text(await decide(stage, task, question, True)) == f"{tag}-1\n{tag}-2"


async def test_a_list_that_is_known_to_fail_is_not_put_to_anyone(stage):
    tag, items = tickets(400)
    task = await stage.rpc.send(
        over([*items, {"Id": "x"}], each("pay", "say {{ item.id }}", approve=True))
    )
    assert reason(task) == (
        "Step pay failed: pay[1] (Id: x): item.id does not exist: no 'id' (did you mean 'Id'?)."
    )
    assert sent(stage, tag) == []


async def test_a_failed_map_names_its_item_and_a_retry_does_only_that_one(stage):
    tag = unique()
    items = [f"say {tag}", f"fail 1 {tag}"]
    task = await stage.rpc.send(over(items, each("pay", "{{ item }}", approve="each")))
    for question in questions(task):
        task = await decide(stage, task, question, True)
    assert reason(task).startswith(f"Step pay failed: pay[1] (fail 1 {tag}): ")
    assert reason(task).endswith("broke on try 1")

    task = await stage.rpc.send({"data": {"retry": task["id"]}})
    [question] = questions(task)
    assert question["step"] == "pay[1]"
    assert text(await decide(stage, task, question, True)) == f"{tag}\nworked on try 2"
    assert sent(stage, tag) == [f"fail 1 {tag}", f"fail 1 {tag}", f"say {tag}"]


async def test_a_failed_step_that_may_be_spared_reads_as_empty(stage):
    steps = (
        step("a", "reject", on_error="continue"),
        step("b", "say fine", on_error="continue"),
        step("c", "say [{{ steps.a.text }}{{ steps.a.data.n }}] {{ steps.b.errors }}"),
        step("d", "say {{ item.step }}: {{ item.error }}", for_each="{{ steps.a.errors }}"),
    )
    task = await stage.rpc.send("", plan(*steps))
    assert (state(task), text(task, "c")) == ("completed", "[] []")
    assert text(task).startswith("a: ") and text(task).endswith("not my line")


async def test_an_answer_says_what_was_left_out_of_it(stage):
    task = await stage.rpc.send(
        over(["say 1", "reject"], each("a", "{{ item }}", on_error="continue"))
    )
    lines, listed, left_out = artifact(task)
    assert (lines, listed) == ({"text": "1"}, {"data": ["1"]})
    assert [error["item"] for error in left_out["data"]["errors"]] == ["reject"]


async def test_a_spent_budget_is_not_spared(stage):
    run = over([1, 2, 3], each("a", "say {{ item }}", on_error="continue"))
    run["data"]["budget"] = {"steps": 2}
    assert "budget of 2 steps" in reason(await stage.rpc.send(run))


@pytest.mark.parametrize("verb", ["data", "say"])
async def test_the_outputs_of_a_map_are_read_by_field(stage, verb):
    read = each("a", verb + ' {"amount": {{ item }}}')
    task = await stage.rpc.send(over([5, 7], read, answer="{{ steps.a.data.1.amount }}"))
    assert artifact(task) == [{"data": 7}]
    typed = [{"amount": 5}, {"amount": 7}]
    assert artifact(task, "a")[1]["data"] == (
        typed if verb == "data" else [*map(json.dumps, typed)]
    )


async def test_a_second_map_has_each_item_beside_its_output(stage):
    items = [
        {"id": "A", "amount": 500, "do": "reject"},
        {"id": "B", "amount": 500, "do": "say refund"},
        {"id": "C", "amount": 500, "do": "say question"},
        {"id": "D", "amount": 50, "do": "say refund"},
    ]
    when = [
        {"value": "{{ goal }}", "equals": "go"},
        {"value": "{{ item.output }}", "equals": "refund"},
        {"value": "{{ item.item.amount }}", "above": 100},
    ]
    run = over(
        items,
        each("kind", "{{ item.do }}", on_error="continue"),
        step("pay", "say {{ item.item.id }}", for_each="{{ steps.kind.results }}", when=when),
    )
    assert text(await stage.rpc.send("go", run), "pay") == "B"
    states = progress(await stage.rpc.send("stop", run), "step_changed")
    assert [each["state"] for each in states if each["step"].startswith("pay")] == ["skipped"]


async def test_progress_says_which_of_several_numbers_was_compared(stage):
    pay = step("pay", "say paid", when={"value": "{{ goal }}", "above": 100})
    task = await stage.rpc.send("T5 refund 250 of 900", plan(pay))
    [note] = progress(task, "note")
    assert (text(task), note["step"]) == ("paid", "pay")
    assert note["text"].endswith("The one that was compared is 250.")


async def test_a_planner_may_not_spare_a_step(stage):
    goal = stage.script(plans=[[step("a", "say 1", on_error="continue")]])
    assert "only a given plan may use" in reason(await stage.rpc.send(goal))
