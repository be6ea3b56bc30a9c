"""Waiting for an agent that is down or busy."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from deputize.errors import RemoteError
from deputize.remote.errors import BlockedError, NotDeliveredError
from deputize.retry import backoff

T = TypeVar("T")


class Patience:
    """Pauses between tries, for so many seconds in all."""

    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._pauses = backoff(0.1, 2)

    async def pause(self, error: RemoteError) -> None:
        """Sleep before the next try, or raise `error` if there is to be none."""
        pause = next(self._pauses)
        if isinstance(error, NotDeliveredError):
            pause = max(pause, error.retry_after or 0)
        if isinstance(error, BlockedError) or time.monotonic() + pause > self._deadline:
            raise error
        await asyncio.sleep(pause)


async def until_delivered(call: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Repeat a call for as long as it surely had no effect."""
    patience = Patience(seconds)
    while True:
        try:
            return await call()
        except NotDeliveredError as error:
            await patience.pause(error)
