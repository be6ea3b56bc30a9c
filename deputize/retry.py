"""Trying again: how long to pause, and waiting out a database that is full, locked or away."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from deputize.errors import StorageError

T = TypeVar("T")
logger = logging.getLogger(__name__)

accepted_work = ContextVar("accepted_work", default=False)
"""Set for a task's work, which waits for the database where a request would be refused."""


def backoff(first: float, longest: float, *, jitter: float = 0.25) -> Iterator[float]:
    """The seconds to pause after each failure in a row, which double from `first` to `longest`.

    Each is off by up to the fraction `jitter`, so that those who failed together try again apart.
    """
    pause = first
    while True:
        yield pause * random.uniform(1 - jitter, 1 + jitter)
        pause = min(2 * pause, longest)


async def until_stored(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try until the database answers."""
    pauses = backoff(0.1, 3)
    while True:
        try:
            return await attempt()
        except StorageError as error:
            pause = next(pauses)
            logger.warning("%s Trying again in %.1f s.", error, pause)
            await asyncio.sleep(pause)


def patiently(attempt: Callable[[], Awaitable[T]]) -> Awaitable[T]:
    """Try until the database answers if this is accepted work, and otherwise once."""
    return until_stored(attempt) if accepted_work.get() else attempt()
