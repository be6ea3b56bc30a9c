"""Waiting out a database that is full, locked or away."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeVar

from deputize.errors import StorageError

T = TypeVar("T")
logger = logging.getLogger(__name__)

accepted_work = ContextVar("accepted_work", default=False)
"""Set for a task's work, which waits for the database where a request would be refused."""


async def until_stored(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try until the database answers."""
    delay = 0.1
    while True:
        try:
            return await attempt()
        except StorageError as error:
            logger.warning("%s Trying again in %.1f s.", error, delay)
            await asyncio.sleep(delay)
            delay = min(delay * 2, 3)


def patiently(attempt: Callable[[], Awaitable[T]]) -> Awaitable[T]:
    """Try until the database answers if this is accepted work, and otherwise once."""
    return until_stored(attempt) if accepted_work.get() else attempt()
