"""`deputize.Client`, against a real service."""

import asyncio

import pytest

from deputize import Client, File, Task
from deputize.cli.follow import TaskReporter
from deputize.errors import ConfigError, DeputizeError, RemoteError
from deputize.schemas.progress import Note
from deputize.settings import Settings
from deputize.supervisor.control import Running
from support.mock_agent import http, mock_agent
from support.mock_agent import task as remote_task
from support.services import reserve_port


@pytest.fixture
async def client(desk, monkeypatch):
    monkeypatch.setenv("DEPUTIZE_HOME", str(desk.home))
    async with Client(desk.url) as client:
        yield client


async def test_a_goal_goes_in_with_its_files_and_an_answer_comes_out(client):
    task = await client.run("read", files=[File("a.txt", b"one"), File("b.txt", b"two")])
    assert (task.state, task.goal, task.answer) == ("completed", "read", "a.txt=one b.txt=two")
    follow_up = await client.run("earlier", context=task.context_id)
    assert follow_up.answer == task.answer


async def test_an_empty_goal_is_sent_for_an_agents_opening_line(client):
    task = await client.run("")
    assert (task.state, task.goal) == ("completed", "")


async def test_a_budget_reaches_a_lone_agent_as_its_budget(client):
    task = await client.run("budget", budget={"tokens": 500})
    assert task.answer == "500 tokens, and the data []"
    with pytest.raises(ConfigError, match="Bad budget: cost"):
        await client.run("budget", budget={"cost": float("inf")})


async def test_a_reply_can_be_data(client):
    task = await client.run("ask Which seats?")
    assert [(each.kind, each.text) for each in task.questions] == [("input", "Which seats?")]
    with pytest.raises(ConfigError, match="waits for an answer, not an approval"):
        await client.reply(task.id, approve=True)
    await client.reply(task.id, data=[1, 2])
    assert (await client.wait(task.id)).answer == "You said [1, 2]"
    with pytest.raises(ConfigError, match="is completed, so it takes no reply"):
        await client.reply(task.id, "again")


async def test_events_come_once_each_across_a_crash_of_the_service(client, desk, tmp_path):
    task = await client.submit(f"hold {tmp_path / 'gate'}")
    events = client.events(task.id)
    assert await anext(events) == Note(text="Holding")

    desk.kill()
    (tmp_path / "gate").touch()
    restarting = asyncio.create_task(asyncio.to_thread(desk.start))
    *progress, last = [event async for event in events]
    await restarting

    assert progress == [Note(text="Let go")]
    assert isinstance(last, Task)
    assert last.answer == "released"


async def test_a_list_goes_on_past_its_first_page(client):
    for number in range(103):
        await client.run(str(number), context="many")
    listed = await client.tasks(context="many", limit=102)
    assert len({task.id for task in listed}) == 102
    assert len(await client.tasks(context="many", limit=500)) == 103


async def test_a_list_has_the_goals_and_neither_files_nor_events(client):
    await client.run("read " + "x" * 2000, files=[File("a.txt", b"a" * 10**6)], context="light")
    [listed] = await client.tasks(context="light")
    assert (listed.goal, listed.state) == ("read " + "x" * 995, "completed")
    assert len(str(listed.to_json())) < 2000


async def test_given_credentials_outrank_the_environments(desk, monkeypatch):
    monkeypatch.setenv("DEPUTIZE_HOME", str(desk.home))
    async with Client(desk.url, token="not.a.token") as client:
        with pytest.raises(DeputizeError, match="token"):
            await client.run("hello")


async def test_a_network_that_is_down_is_named_at_once():
    with reserve_port() as holder:
        url = f"http://127.0.0.1:{holder.getsockname()[1]}"
        async with Client(url) as client:
            with pytest.raises(RemoteError, match=f"Cannot reach the network at {url}"):
                await client.run("hello")


async def test_a_command_that_loses_the_network_says_how_to_find_its_task(desk, tmp_path):
    settings = Settings(home=desk.home)
    async with Client(desk.url, settings=settings, patience=0) as client:
        task = await client.submit(f"hold {tmp_path / 'gate'}")
        desk.kill()
        try:
            with pytest.raises(RemoteError) as lost:
                await TaskReporter(client, Running(desk.url, True, {}, None), settings).follow(task)
        finally:
            (tmp_path / "gate").touch()
            await asyncio.to_thread(desk.start)
    assert str(lost.value).count(desk.url.removeprefix("http://")) == 1
    assert str(lost.value).endswith(f"deputize tasks watch {task.id}")


async def test_it_must_be_opened():
    with pytest.raises(ConfigError, match="async with"):
        await Client().get("x")


async def test_a_caller_is_told_once_why_a_goal_is_not_taken_yet(caplog):
    busy, done = http(429), remote_task("completed", output="Done.")
    async with mock_agent() as agent, Client(agent.url, token="any") as client:
        agent.on("SendStreamingMessage", busy, busy, [{"task": done}])
        agent.on("GetTask", done)
        assert (await client.submit("Go.")).state == "completed"
    [warning] = [each.message for each in caplog.records if each.name.startswith("deputize")]
    assert "is busy (HTTP 429)" in warning
    assert warning.endswith("Trying again for up to 60 s.")
