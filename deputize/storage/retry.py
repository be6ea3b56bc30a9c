"""Waiting out a database that is full, locked or away."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from deputize.errors import StorageError
from deputize.storage.database import storage_errors

T = TypeVar("T")
logger = logging.getLogger(__name__)


async def until_stored(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try until the database answers. Work that was accepted waits; it does not fail."""
    delay = 0.1
    while True:
        try:
            with storage_errors():
                return await attempt()
        except StorageError as error:
            logger.warning("%s Trying again in %.1f s.", error, delay)
            await asyncio.sleep(delay)
            delay = min(delay * 2, 3)
