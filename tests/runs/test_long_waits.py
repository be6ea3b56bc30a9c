"""A long run stays in memory for a while as it waits, so that a reply need not run it again."""

import asyncio

import pytest

from deputize.runtime import turn as turn_module
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import TaskRecord
from support import thinking
from support.stage import open_stage, plan, step, unique
from support.thinking import close_tasks  # noqa: F401
from support.wire import eventually, progress, questions, state, text

MANY = 60


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("waits"), DEPUTIZE_DRAIN_SECONDS=60) as opened:
        yield opened


async def row(stage, task):
    url = stage.orchestrator.env.get("DEPUTIZE_DATABASE_URL")
    database = Database(Settings(home=stage.home, database_url=url), "orchestrator")
    try:
        return await database.read(lambda db: TaskRecord.load(db, task["id"]))
    finally:
        database.close()


async def start(stage, items=MANY, **options):
    """A run that asks about each of its items, and the tag that their calls have."""
    tag = unique()
    each = step("pay", f"say {tag} {{{{ item }}}}", for_each="{{ goal }}", approve="each")
    task = await stage.rpc.send("\n".join(f"n{n}" for n in range(items)), plan(each, **options))
    assert len(questions(task)) == items
    return task, tag


async def approve(stage, task, how_many=1):
    asked = questions(task)[:how_many]
    replies = [{"data": {"question": each["id"], "approve": True}} for each in asked]
    return await stage.rpc.send(*replies, taskId=task["id"])


def times_it_waited(task):
    said = [*task["history"], task["status"]["message"]]
    return sum("questions" in part.get("data", {}) for each in said for part in each["parts"])


async def test_replies_to_a_long_run_go_to_the_turn_that_asked(stage):
    task, tag = await start(stage)
    for left in (MANY - 1, MANY - 2):
        task = await approve(stage, task)
        assert (state(task), len(questions(task))) == ("input-required", left)
    assert times_it_waited(task) == 3
    assert "deputize_tasks_running 0.0" in (await stage.rpc.http.get("/metrics")).text

    task = await approve(stage, task, MANY)
    assert text(task).splitlines() == [f"{tag} n{n}" for n in range(MANY)]
    assert len(stage.calls(tag)) == MANY
    assert (await row(stage, task)).turn == 1


async def test_the_history_does_not_repeat_a_long_list_of_questions(stage):
    task, _ = await start(stage, 21)
    task = await approve(stage, await approve(stage, task))
    data = [part.get("data", {}) for each in task["history"] for part in each["parts"]]
    assert [len(each["questions"]) for each in data if "questions" in each] == [0, 20]
    assert (len(progress(task, "asked")), len(questions(task))) == (21, 19)
    assert await stage.rpc.get(task["id"]) == task
    await stage.rpc.call("CancelTask", id=task["id"])


@pytest.mark.parametrize(("items", "options"), [(3, {}), (MANY, {"budget": {"seconds": 600}})])
async def test_a_short_run_and_one_with_a_time_limit_are_only_rows(stage, items, options):
    task, _ = await start(stage, items, **options)
    assert not (await row(stage, task)).pending


async def test_a_cancel_stops_a_run_that_stays(stage):
    task, tag = await start(stage)
    assert state(await stage.rpc.call("CancelTask", id=task["id"])) == "canceled"

    async def cleaned_up():
        return not (await row(stage, task)).pending

    await eventually(cleaned_up)
    assert stage.calls(tag) == []


async def test_it_waits_on_as_it_was_after_a_kill_and_after_a_stop(stage):
    task, tag = await start(stage)
    task = await approve(stage, task)
    stage.orchestrator.restart()

    async def taken_up():
        return (await row(stage, task)).epoch > 1

    await eventually(taken_up)
    assert stage.orchestrator.stop() == 0
    assert not (await row(stage, task)).pending
    stage.orchestrator.start()
    assert await stage.rpc.get(task["id"]) == task

    assert state(await approve(stage, task, MANY)) == "completed"
    assert len(stage.calls(tag)) == MANY


async def test_only_so_many_stay(stage):
    tasks = [(await start(stage))[0] for _ in range(33)]
    assert [(await row(stage, each)).pending for each in tasks[-2:]] == [True, False]
    for task in tasks:
        await stage.rpc.call("CancelTask", id=task["id"])


async def test_when_its_time_is_up_the_turn_ends_and_the_task_is_unchanged(monkeypatch):
    monkeypatch.setattr(turn_module, "_STAY_SECONDS", 0.05)
    monkeypatch.setattr(turn_module, "_EVENTS_TO_STAY", 0)
    task, stays = thinking.new_task("go"), []
    turn = task._turn
    turn.may_stay, turn._find_room = True, lambda each: stays.append(each) or True
    with pytest.raises(asyncio.CancelledError):
        await task.ask("Which colour?")
    record, waiting = await turn.host.log.get(task.id, task.caller.owner)
    assert (stays, record.pending, len(record.open_questions)) == ([turn], False, 1)
    assert waiting.status.message.parts[0].text == "Which colour?"
    assert "Which colour?" not in [each.parts[0].text for each in waiting.history]
