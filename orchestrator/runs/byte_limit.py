"""A semaphore that counts bytes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

SMALL_BYTES = 64 * 1024


class ByteLimit:
    """Holders go in the order that they came, and one that is over the limit goes alone.

    Small ones are not counted, so they never queue behind large ones.
    """

    def __init__(self, limit: int) -> None:
        self._limit, self._held = limit, 0
        self._queue, self._released = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def hold(self, size: int) -> AsyncIterator[None]:
        if size < SMALL_BYTES:
            yield
            return
        async with self._queue:
            while self._held and self._held + size > self._limit:
                self._released.clear()
                await self._released.wait()
            self._held += size
        try:
            yield
        finally:
            self._held -= size
            self._released.set()
