"""`max_running_tasks` holds against a burst, also one that is spread over replicas."""

import asyncio
from itertools import cycle

import pytest

from deputize.errors import RefusedError
from support.operations import ALICE, BOB, incoming, start

pytestmark = pytest.mark.own_database


async def burst(replicas, callers, times):
    async def attempt(replica, caller):
        try:
            return caller.subject, await start(replica, incoming("x", caller=caller))
        except RefusedError as error:
            assert (error.status, "max_running_tasks" in str(error)) == (429, True)

    turns = zip(range(times), cycle(replicas), cycle(callers))
    return [*filter(None, await asyncio.gather(*(attempt(*each[1:]) for each in turns)))]


async def test_a_burst_starts_exactly_as_many_as_each_caller_may(open_replica):
    replicas = [open_replica(max_running_tasks=5)[1] for _ in range(3)]
    first = incoming("x")
    oldest = await start(replicas[0], first)
    accepted = await burst(replicas, [ALICE, BOB], 40)
    assert sorted(name for name, _ in accepted) == ["alice"] * 4 + ["bob"] * 5

    assert await start(replicas[1], first) == oldest, "a repeat is no new task"
    await replicas[2].cancel(oldest, ALICE)
    assert len(await burst(replicas, [ALICE], 6)) == 1


async def test_it_holds_when_the_burst_begins_far_below_it(open_replica, monkeypatch):
    monkeypatch.setattr("deputize.storage.database.GROUP_SIZE", 4)
    monkeypatch.setattr("deputize.tasks.capacity.GROUP_SIZE", 4)
    replicas = [open_replica(max_running_tasks=30)[1] for _ in range(3)]
    assert len(await burst(replicas, [ALICE], 60)) == 30
