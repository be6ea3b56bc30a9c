"""Which network a command or a `Client` uses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from deputize.errors import ConfigError
from deputize.settings import Settings
from deputize.supervisor.control import Running, dial, is_claimed
from deputize.supervisor.discovery import orchestrator_at
from deputize.supervisor.launch import Launch
from deputize.supervisor.lease import lease

_NOT_LASTING = "Nothing would run the task once this command ends. Start `deputize up` first."


@asynccontextmanager
async def locate(
    settings: Settings, *, agents: bool, lasting: bool = False
) -> AsyncIterator[Running]:
    """Use the network at `settings.url`, else this home's, which is started if need be."""
    if url := settings.url or await _served_by_hand(settings):
        yield Running(url, lasting=True, agents={}, options=None)
        return
    if lasting and not await is_supervised(settings):
        raise ConfigError(_NOT_LASTING)
    if agents:
        check_docs(settings)
    async with lease(settings.home, Launch.of(settings), agents=agents) as running:
        if lasting and not running.lasting:
            raise ConfigError(_NOT_LASTING)
        yield running


async def is_supervised(settings: Settings) -> bool:
    connection = await dial(settings.home)
    if connection:
        connection[1].close()
    return connection is not None


async def _served_by_hand(settings: Settings) -> str | None:
    """The address of a `deputize serve orchestrator` in this home, or on its database."""
    while url := await asyncio.to_thread(orchestrator_at, settings):
        if is_claimed(settings.home):
            return None
        # The orchestrator of a supervisor that was killed takes a moment to follow it.
        await asyncio.sleep(0.2)
        again = await asyncio.to_thread(orchestrator_at, settings)
        if again == url and not is_claimed(settings.home):
            return url
    return None


def check_docs(settings: Settings) -> None:
    if settings.docs is None or settings.docs.is_dir():
        return
    if settings.docs.exists():
        raise ConfigError(f"{settings.docs} is not a folder. Send a single document with --file.")
    raise ConfigError(f"The documents folder {settings.docs} does not exist.")
