"""A turn's writer and journal on a real database, apart from any service."""

import asyncio
from contextlib import closing

import pytest
from a2a.types import a2a_pb2 as pb

from deputize.runtime.journal import Journal, TurnWriter
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import Change, LogEntry, TaskLog, TaskRecord, migrate
from support.services import environment


@pytest.fixture
async def log(tmp_path):
    url = environment(tmp_path).get("DEPUTIZE_DATABASE_URL")
    settings = Settings(home=tmp_path, database_url=url, secret_key="a secret for this test alone")
    with closing(Database(settings, "test")) as database:
        migrate(database)
        log = TaskLog(database)
        record = TaskRecord("task", "context", "owner", "{}")
        await log.write(Change(record, new=True).save)
        yield log


async def claim(log):
    """Raise the epoch, as whoever is given a turn does, and return that turn's two halves."""

    def raise_epoch(change):
        change.record.epoch += 1

    writer = TurnWriter(log, (await log.change("task", raise_epoch)).record)
    return writer, Journal(writer)


async def cancel(log):
    def decide(change):
        change.append(LogEntry.of(change.record.events.status(pb.TASK_STATE_CANCELED)))
        change.record.next_turn()

    await log.change("task", decide)


def artifact(name):
    return TaskRecord("task", "context", "owner", "{}").events.artifact(name, ["x"])


async def stored(log):
    _, task = await log.get("task", "owner")
    results = await log.results("task")
    return [each.name for each in task.artifacts], list(results.items())


async def test_results_keep_their_first_place_and_their_last_value_across_turns(log):
    _, first = await claim(log)
    await first.record("b", 1)
    await first.record("a \0 \ud800", 2**70)
    _, second = await claim(log)
    await second.record("b", None)
    assert await stored(log) == ([], [("b", None), ("a \0 \ud800", 2**70)])


async def test_a_result_and_the_events_around_it_are_stored_together_or_not_at_all(log):
    writer, journal = await claim(log)
    writer.add(artifact("kept"))
    await journal.record("kept", 1)
    writer.add(artifact("lost"))
    journal.put("lost", 2)
    writer.edit(lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await journal.flush()
    with pytest.raises(ZeroDivisionError):
        await journal.record("after the gap", 3)
    assert await stored(log) == (["kept"], [("kept", 1)])


async def test_a_turn_that_was_taken_over_stores_nothing_and_leaves_nobody_waiting(log):
    writer, journal = await claim(log)
    await journal.record("before", 1)
    await claim(log)
    waiting = []
    for name in ("in the commit", "in the next"):
        writer.add(artifact(name))
        journal.put(name, 2)
        waiting.append(asyncio.create_task(journal.flush()))
        await asyncio.sleep(0)
    await asyncio.wait(waiting, timeout=10)
    assert [each.cancelled() for each in waiting] == [True, True]
    assert await stored(log) == ([], [("before", 1)])


async def test_only_the_last_turn_leaves_results_for_the_clean_up_of_a_cancelled_task(log):
    _, stale = await claim(log)
    await stale.record("sent", "by the stale turn")
    writer, last = await claim(log)
    await last.record("sent", "by the last turn")
    await cancel(log)
    writer.add(artifact("late"))
    for journal, key in ((last, "begun"), (stale, "sent"), (last, "ended")):
        with pytest.raises(asyncio.CancelledError):
            await journal.record(key, "late")
    results = [("sent", "by the last turn"), ("begun", "late"), ("ended", "late")]
    assert await stored(log) == ([], results)
