"""Which network a command or a `Client` uses."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

from deputize.errors import ConfigError
from deputize.home import running_at
from deputize.settings import Settings
from deputize.supervisor.control import Running, dial, is_claimed
from deputize.supervisor.launch import ORCHESTRATOR, Launch
from deputize.supervisor.lease import lease

_NOT_LASTING = "Nothing would run the task once this command ends. Start `deputize up` first."

_HAS_REPLICAS = "SELECT to_regclass('replicas') IS NOT NULL"
# A replica names its connections after itself, and a dead one has none.
_ANY_ALIVE = """
SELECT EXISTS (
    SELECT FROM replicas JOIN pg_stat_activity ON application_name = id WHERE seen_at IS NOT NULL
)
"""


@asynccontextmanager
async def locate(
    settings: Settings,
    *,
    agents: bool,
    lasting: bool = False,
    meanwhile: Callable[[], object] | None = None,
) -> AsyncIterator[Running]:
    """Use the network at `settings.url`, else this home's, which is started if need be.

    `meanwhile` is called once a supervisor has been asked, when there is nothing to do but wait.
    """
    if url := settings.url or await _served_by_hand(settings):
        yield Running(url, lasting=True, agents={}, options=None)
        return
    if lasting and not await is_supervised(settings):
        raise ConfigError(_NOT_LASTING)
    if agents:
        check_docs(settings)
    launch = Launch.of(settings)
    async with lease(settings.home, launch, agents=agents, meanwhile=meanwhile) as running:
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


def orchestrator_at(settings: Settings) -> str | None:
    """The address of the one that runs on this home's file, or on the shared database. Blocks.

    A network started beside a deployed one would join it as a replica, take its tasks, and put
    short-lived agents in the registry in place of the deployed ones.
    """
    if settings.database_url is None:
        return running_at(settings.home, ORCHESTRATOR)
    from deputize.auth.store import Store
    from deputize.storage import Database

    with closing(Database(settings, ORCHESTRATOR)) as database, database.transaction() as reader:
        alive = all(reader.exec_driver_sql(each).scalar() for each in (_HAS_REPLICAS, _ANY_ALIVE))
    return Store(settings).load().issuer if alive else None
