import base64
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from deputize.auth.caller import ANONYMOUS
from deputize.auth.vault import Vault
from deputize.orchestrator.triggers.scheduler import next_upkeep
from deputize.orchestrator.triggers.trigger import Definition, Trigger
from deputize.settings import Settings
from support.commands import Home, until
from support.stage import unique
from support.triggers import EVERY_SECOND
from support.wire import text

at = datetime.fromisoformat


async def test_ticks_overlap_unless_they_are_to_be_skipped(network):
    word = unique()
    fields = {"cron": EVERY_SECOND, "agent": "puppet", "goal": f"ask {word}?"}
    allowing, skipping = network.add(**fields), network.add(**fields, overlap="skip")
    waiting = network.runs(allowing, "started", 2)
    network.act(allowing, "remove")
    for run in waiting[:2]:
        await network.rpc().until(run["task"], "input-required")

    skipped = network.runs(skipping, "skipped", 2)
    [first] = [each for each in network.show(skipping)["runs"] if each["task"]]
    assert skipped[0]["reason"] == f"Its last run, {first['task']}, has not ended."
    await network.rpc().until(first["task"], "input-required")
    assert text(await network.rpc().send("9", taskId=first["task"])) == "9"
    assert network.runs(skipping, "started", 2)[1]["at"] > skipped[1]["at"]
    network.act(skipping, "remove")


def test_the_ticks_of_a_pause_are_not_made_up(network):
    fields = {"cron": EVERY_SECOND, "agent": "puppet", "goal": "say hi"}
    trigger = network.add(**fields)
    assert network.act(trigger, "pause").json()["next_run"] is None
    paused = datetime.now(UTC)

    client, _ = network.keys.add_client(unique())
    orphan = network.add(network.token(sub=client), **fields)
    network.keys.admin.remove_client(client)
    assert "was removed" in network.runs(orphan, "refused", 2)[0]["reason"]
    network.act(orphan, "remove")

    resumed = datetime.now(UTC)
    network.act(trigger, "resume")
    network.runs(trigger, "started", 2)
    assert [run for run in network.show(trigger)["runs"] if paused < at(run["at"]) < resumed] == []
    network.act(trigger, "remove")


async def test_after_an_outage_the_latest_tick_runs_and_the_rest_are_missed(network):
    """The restarts also move the webhooks' secrets to a new key and back."""
    [orchestrator], word = network.replicas, unique()
    tick = (datetime.now(UTC) - timedelta(hours=5)).replace(second=0, microsecond=0)
    daily = network.add(cron=f"{tick.minute} {tick.hour} * * *", agent="puppet", goal=f"say {word}")
    assert at(daily["next_run"]) == tick + timedelta(days=1)
    hook = network.hook()
    delivered = network.deliver(hook, "say hi", id="before").json()

    def restart(key, previous):
        orchestrator.env |= {"DEPUTIZE_SECRET_KEY": key, "DEPUTIZE_PREVIOUS_SECRET_KEY": previous}
        orchestrator.restart()

    orchestrator.kill()
    network.age(daily, "active_since", 10 * 86_400)
    restart("second key", "first key")
    [run] = network.runs(daily, "started")
    assert text(await network.rpc().until(run["task"])) == word
    [sealed] = network.sql("SELECT secret FROM triggers WHERE name = :name", name=hook["name"])
    opened = Vault(Settings(secret_key="second key")).open(sealed)
    assert f"whsec_{base64.b64encode(opened).decode()}" == hook["secret"]

    # As if it had been killed after it stored each task, and before it noted that.
    orchestrator.kill()
    forget = "DELETE FROM trigger_firings WHERE task_id IN (:a, :b) RETURNING key"
    assert len(network.sql(forget, a=run["task"], b=delivered["task"])) == 2
    restart("first key", "second key")
    assert network.runs(daily, "started")[0]["task"] == run["task"]
    assert network.deliver(hook, "say hi", id="before").json() == delivered
    assert [(at(each["at"]), each["outcome"]) for each in network.show(daily)["runs"]] == [
        (tick, "started"),
        (tick - timedelta(days=1), "missed"),
    ]
    assert len(network.calls(word)) == 1


@pytest.mark.parametrize(("age", "pause"), [(0, 5), (50, 5), (60, 20)])
def test_a_tick_is_waited_for_only_until_dbos_has_read_its_schedule(age, pause):
    now = at("2026-03-02T09:00:00Z")
    since = int(now.timestamp() - age) * 1000
    definition = Definition(name="often", cron="*/5 * * * * *", timezone="UTC")
    trigger = Trigger("id", definition, None, ANONYMOUS, since, since, since)
    assert next_upkeep([trigger], now) == now + timedelta(seconds=pause)


def test_dbos_keeps_a_schedule_only_for_a_trigger_that_is_active(network):
    trigger = network.add(cron="0 0 1 1 *", agent="puppet", goal="say hi")
    everything = "SELECT schedule_name FROM workflow_schedules"
    [id] = network.sql("SELECT id FROM triggers WHERE name = :name", name=trigger["name"])
    until(lambda: id in network.sql(everything))
    network.act(trigger, "remove")
    until(lambda: id not in network.sql(everything))


@pytest.mark.own_database
def test_a_network_that_ends_with_its_command_starts_no_scheduled_run(tmp_path):
    with Home(tmp_path) as home:
        added = home.run("triggers", "add", "often", "Say hi", "--cron", EVERY_SECOND)
        assert "deputize up" in added.stderr
    with closing(sqlite3.connect(tmp_path / "orchestrator.db")) as database:
        tables = ("triggers", "workflow_schedules", "tasks")
        rows = [database.execute(f"SELECT count(*) FROM {each}").fetchone()[0] for each in tables]
    assert rows == [1, 0, 0]
