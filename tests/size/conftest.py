from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from deputize import storage
from deputize.auth.vault import Vault
from deputize.hosting.operations import TaskOperations
from deputize.runtime import FunctionDriver, Host
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import TaskLog, migrate
from support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def open_replica(request, tmp_path):
    """Gives a host and its operations, all on one real database. Their tasks are never run."""
    url = None
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").settings(tmp_path)["DEPUTIZE_DATABASE_URL"]

    def open_one(**more):
        settings = Settings(home=tmp_path, database_url=url, secret_key="s" * 32, **more)
        database = Database(settings, "test")
        stack.callback(database.close)
        migrate(database)
        if url:
            database.migrate(Path(storage.__file__).parent / "migrations")
            with database.transaction() as connection:
                connection.execute(storage.REPLICAS.insert(), {"id": str(id(database))})
        host = Host(
            settings=settings,
            name="test",
            url="http://127.0.0.1",
            database=database,
            log=TaskLog(database),
            outbound=None,
            vault=Vault(settings),
        )
        runner = SimpleNamespace(driver=FunctionDriver(None), draining=False)
        return host, TaskOperations(host, runner, approvals=None)

    with ExitStack() as stack:
        yield open_one
