"""Waiting for an agent that is down or busy."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from deputize.errors import RemoteError
from deputize.remote.errors import BlockedError, NotDeliveredError

T = TypeVar("T")
_LONGEST_PAUSE = 2.0


class Backoff:
    """Pauses between tries, until `patience` seconds would be exceeded."""

    def __init__(self, patience: float) -> None:
        self._deadline = time.monotonic() + patience
        self._pause = 0.1

    async def wait(self, error: RemoteError) -> None:
        """Sleep before the next try, or raise `error` if there is to be none."""
        pause = self._pause * random.uniform(0.75, 1.25)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        if isinstance(error, NotDeliveredError):
            pause = max(pause, error.retry_after or 0)
        if isinstance(error, BlockedError) or time.monotonic() + pause > self._deadline:
            raise error
        await asyncio.sleep(pause)


async def patiently(call: Callable[[], Awaitable[T]], patience: float) -> T:
    """Repeat a call for as long as it surely had no effect."""
    backoff = Backoff(patience)
    while True:
        try:
            return await call()
        except NotDeliveredError as error:
            await backoff.wait(error)
