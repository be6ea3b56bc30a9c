"""Finding the orchestrator that already serves a home's data."""

from contextlib import closing

from deputize.home import running_at
from deputize.settings import Settings
from deputize.supervisor.launch import ORCHESTRATOR

_HAS_ROSTER = "SELECT to_regclass('replicas') IS NOT NULL"
# A replica names its connections after itself, and a dead one has none.
_ANY_ALIVE = """
SELECT EXISTS (
    SELECT FROM replicas JOIN pg_stat_activity ON application_name = id WHERE seen_at IS NOT NULL
)
"""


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
        alive = all(reader.exec_driver_sql(each).scalar() for each in (_HAS_ROSTER, _ANY_ALIVE))
    return Store(settings).load().issuer if alive else None
