"""Limits on how many steps run at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from deputize.settings import Settings


class Slots:
    """Shared by the runs of one process. A step that waits for a person holds no slot."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._semaphores: WeakValueDictionary[tuple[str, str], asyncio.Semaphore]
        self._semaphores = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, run: asyncio.Semaphore, owner: str, agent: str) -> AsyncIterator[None]:
        # The agent's is taken last, so that one caller's backlog cannot hold an agent's slots idle.
        async with (
            run,
            self._of("caller", owner, self._settings.max_parallel_per_caller),
            self._of("agent", agent, self._settings.max_parallel_per_agent),
        ):
            yield

    def _of(self, kind: str, name: str, limit: int) -> asyncio.Semaphore:
        return self._semaphores.setdefault((kind, name), asyncio.Semaphore(limit))
