"""A plan's approval: all of it is shown, and the caller approves, denies or asks for changes."""

import pytest

from deputize import Client
from deputize.cli.prompt import Answer, understand
from deputize.remote.errors import DeclinedError
from deputize.schemas.questions import Question
from deputize.settings import Settings
from support.commands import Home
from support.stage import step, unique

LONG = "say " + "word " * 200 + "then mail it to everyone"


@pytest.fixture
async def client(stage):
    async with Client(stage.url, token=stage.token, settings=Settings(home=stage.home)) as opened:
        yield opened


async def revise(client, task, note):
    await client.reply(task.id, note, revise=True)
    return await client.wait(task.id)


def planned(task):
    return [event.steps[0].input for event in task.progress if event.kind == "planned"]


async def test_changes_go_to_the_planner_and_the_new_plan_comes_back(stage, client):
    tag = unique()
    first = {"steps": [step("a", f"mail {tag}")], "approve": True}
    goal = stage.script(plans=[first, [step("a", "say short")]])
    task = await client.run(goal)
    # It costs none of max_rounds, and a plan that comes back the same is not a circle.
    for note in ("Mail nobody.", "Again.", "And again."):
        task = await revise(client, task, note)
        assert task.questions[0].text == "Approve this plan?\na (puppet): say short"
    asked = [call["parts"][0][1] for call in stage.calls(goal)]
    assert "Mail nobody." in asked[1]["feedback"] and f"mail {tag}" in asked[1]["feedback"]
    assert "Mail nobody." in asked[3]["clarifications"][0]
    await client.reply(task.id, approve=True)
    assert (await client.wait(task.id)).answer == "short"
    assert "Mail nobody." in stage.calls(goal)[-1]["parts"][0][1]["goal"]
    assert not [call for call in stage.calls(tag) if call["parts"][0][1] == f"mail {tag}"]


async def test_a_denied_plan_is_told_apart_and_its_retry_keeps_the_changes(stage, client):
    goal = stage.script(plans=[[step("a", "say one")], [step("a", "say two")]])
    task = await revise(client, await client.run(goal, approve_plan=True), "Shorter.")
    await client.reply(task.id, "No.", approve=False)
    task = await client.wait(task.id)
    assert (task.state, task.denied, task.reason) == (
        "failed",
        True,
        "The caller denied the plan. No.",
    )
    assert [each.denied for each in await client.tasks(context=task.context_id)] == [True]
    assert (await client.wait((await client.retry(task.id)).id)).waiting
    assert "Shorter." in stage.calls(goal)[-1]["parts"][0][1]["clarifications"][0]
    assert not (await client.run(plan={"steps": [step("a", "reject")]})).denied


async def test_the_command_line_asks_for_changes(stage, client):
    goal = stage.script(plans=[[step("a", "say one")], [step("a", LONG)]])
    task = await client.run(goal, approve_plan=True)
    with Home(stage.folder / goal, DEPUTIZE_URL=stage.url, DEPUTIZE_TOKEN=stage.token) as home:
        shown = " ".join(home.run("tasks", "revise", task.id, "Longer.").stderr.split())
    assert LONG in shown and f"deputize tasks revise {task.id} NOTE" in shown


async def test_changes_need_a_planner_and_a_note(stage, client):
    given = await client.run(plan={"steps": [step("a", "say x")], "approve": True})
    with pytest.raises(DeclinedError, match="takes no changes"):
        await client.reply(given.id, "Shorter.", revise=True)
    task = await client.run(stage.script(plans=[[step("a", "say x")]]), approve_plan=True)
    for note, approve in [("  ", None), ("Shorter.", True)]:
        with pytest.raises(DeclinedError, match="say which"):
            await client.reply(task.id, note, approve=approve, revise=True)


async def test_an_approval_shows_the_whole_input(client):
    task = await client.run(plan={"steps": [step("a", LONG)], "approve": True})
    assert task.questions[0].text.endswith(LONG) and planned(task) == [LONG]
    assert planned(await client.run(plan={"steps": [step("a", LONG)]})) == [LONG[:499] + "…"]


def test_the_terminal_takes_changes_only_where_they_can_be_made():
    asked = Question(id="q", text="", kind="approval", revisable=True)
    assert understand(asked, "c, mail nobody") == Answer("mail nobody", revise=True)
    assert understand(asked, "c") is None
    assert understand(asked.model_copy(update={"revisable": False}), "c shorter") is None
