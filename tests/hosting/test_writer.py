"""A turn's writer, apart from any service."""

import asyncio

from deputize.runtime.journal import TurnWriter
from deputize.tasks.record import TaskRecord


class LostJournal:
    async def flush(self):
        await asyncio.sleep(0)
        raise asyncio.CancelledError


async def test_nobody_is_left_waiting_for_events_behind_a_journal_that_was_lost():
    record = TaskRecord("task", "context", "owner", "{}")
    writer = TurnWriter(None, record, LostJournal())
    waiting = []
    for name in ("in the commit", "in the next"):
        writer.add(record.events.artifact(name, ["x"]))
        waiting.append(asyncio.create_task(writer.flush()))
        await asyncio.sleep(0)
    await asyncio.wait(waiting, timeout=10)
    assert [each.cancelled() for each in waiting] == [True, True]
