"""Removed agents. One gets no new work, and is remembered for as long as it holds open tasks."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing

from deputize.runtime import Host, open_at

from .store import AgentStore, Entry

_GRACE_SECONDS = 10
_SWEEP_SECONDS = 300


async def count_open_tasks(host: Host, store: AgentStore, name: str) -> int:
    """How many running or waiting tasks the agent that has this name now holds for runs."""
    return sum(
        [store.removed_after(name, each.registration) is None async for each in open_at(host, name)]
    )


async def forget_unneeded(host: Host, store: AgentStore, removed: Mapping[str, Entry]) -> None:
    """Delete those of the removed agents that hold no open task, and their credentials."""
    for key, entry in removed.items():
        name = entry.record.name
        async with aclosing(open_at(host, name)) as delegations:
            async for each in delegations:
                if store.removed_after(name, each.registration) == key:
                    break
            else:
                await store.change(key, lambda _: None)


async def sweep(host: Host, store: AgentStore) -> None:
    removed = store.removed
    # A run may have chosen one of them a moment ago, and not have written that down yet.
    await asyncio.sleep(_GRACE_SECONDS)
    await forget_unneeded(host, store, removed)
    await asyncio.sleep(_SWEEP_SECONDS)
