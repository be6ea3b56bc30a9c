"""One service's database: a SQLite file, or a schema in PostgreSQL."""

import asyncio
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from deputize.errors import ConfigError, StorageError
from deputize.retry import patiently
from deputize.settings import Settings

T = TypeVar("T")
Work = Callable[[sa.Connection], T]
_Outcome = tuple[Any, Exception | None]

PROCESS = f"deputize-{uuid.uuid4().hex[:16]}"
"""Names this process to PostgreSQL, and to the other replicas."""
REPLICAS = sa.table("replicas", sa.column("id"))
"""The table of replicas, which only PostgreSQL has."""
GROUP_SIZE = 128
"""The most writes in one commit. So many tasks' ids fit in the 8,000 bytes of one NOTIFY."""

_BUSY_SECONDS = 5
_DEADLOCK = "40P01"
_NOTIFY = sa.text("SELECT pg_notify(:channel, :words)")


class CommitInDoubtError(StorageError):
    """The connection was lost during a commit, which may or may not have been made."""


class Database:
    """Runs functions of a connection off the event loop.

    Writes that arrive together share one commit. A function given to `write` may therefore run
    more than once, and must do nothing but use its connection.
    """

    def __init__(self, settings: Settings, name: str) -> None:
        self.path: Path | None = None
        self.schema: str | None = None
        if settings.database_url is None:
            self.path = settings.home / f"{name}.db"
            self.engine = _sqlite_engine(self.path, connections=8)
            # SQLite has one writer. With one connection, this process's writers, DBOS among
            # them, queue for it instead of sleeping and trying again.
            self.write_engine = _sqlite_engine(self.path, connections=1)
            self._reading = self.engine
        else:
            self.schema = "deputize_" + name.replace("-", "_")
            self.engine = _postgres_engine(settings.database_url.get_secret_value(), self.schema)
            self.write_engine = self.engine
            self._reading = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self.shared = self.schema is not None
        """Replicas may be using it too."""
        self.on_doubt: Callable[[], None] = lambda: None
        """Called when a commit may have been made although its writers were given an error."""
        self._announced: set[str] = set()
        self._readers = ThreadPoolExecutor(4, "database-reader")
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._waiting: list[tuple[Work[Any], asyncio.Future[Any]]] = []
        self._flushing: asyncio.Task[None] | None = None
        self._closed = False

    def migrate(self, migrations: Path, *, name: str = "") -> None:
        """Apply a folder of Alembic revisions. Each package that has tables keeps its own.

        The version reached is stored under `name`, which by default is the package's.
        """
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "deputize.storage:alembic")
        config.set_main_option("path_separator", "newline")
        config.set_main_option("version_locations", str(migrations).replace("%", "%%"))
        with self.transaction() as connection:
            if self.schema:
                # Replicas start together; the lock makes them migrate one after another.
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(0x6465707574697A65)))
                connection.execute(sa.schema.CreateSchema(self.schema, if_not_exists=True))
            table = f"{name or migrations.parent.name}_version"
            config.attributes.update(connection=connection, version_table=table)
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StorageError(
                    f"{self.path or self.schema} was written by a newer Deputize. Upgrade to it."
                ) from error

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """A blocking write transaction, for code that is not on the event loop."""
        with storage_errors(), self._connect(self.write_engine) as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            with storage_errors(CommitInDoubtError if self.shared else StorageError):
                connection.commit()

    async def read(self, work: Work[T]) -> T:
        def run() -> T:
            with storage_errors(), self._connect(self._reading) as connection:
                return work(connection)

        loop = asyncio.get_running_loop()
        return await patiently(lambda: loop.run_in_executor(self._readers, run))

    async def write(self, work: Work[T]) -> T:
        """Run `work` in a transaction, and return once it is committed."""
        return await patiently(lambda: self._queue(work))

    def announce(self, word: str) -> None:
        """In a function given to `write`: tell the other replicas a word when it is committed."""
        if self.shared:
            self._announced.add(word)

    def close(self) -> None:
        """Finish the commit in progress. A request that comes later gets a `StorageError`."""
        self._closed = True
        self._writer.submit(lambda: None).result()
        self.engine.dispose()
        self.write_engine.dispose()

    def _connect(self, engine: sa.Engine) -> sa.Connection:
        if self._closed:
            raise StorageError("The service is stopping.")
        return engine.connect()

    def _queue(self, work: Work[T]) -> asyncio.Future[T]:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, done))
        if self._flushing is None:
            self._flushing = asyncio.create_task(self._flush())
        return done

    async def _flush(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while self._waiting:
                group, self._waiting = self._waiting[:GROUP_SIZE], self._waiting[GROUP_SIZE:]
                works = [work for work, _ in group]
                outcomes = await loop.run_in_executor(self._writer, self._commit, works)
                if isinstance(outcomes[0][1], CommitInDoubtError):
                    self.on_doubt()
                for (_, done), (result, error) in zip(group, outcomes, strict=True):
                    if done.cancelled():
                        continue
                    if error is None:
                        done.set_result(result)
                    else:
                        done.set_exception(error)
        finally:
            self._flushing = None

    def _commit(self, works: list[Work[Any]]) -> list[_Outcome]:
        try:
            try:
                return self._together(works, lambda work, connection: (work(connection), None))
            except StorageError:
                raise
            except Exception:
                if len(works) == 1:
                    raise
            # One function refused and took the others with it. Savepoints cost more, but isolate.
            return self._together(works, _isolated)
        except Exception as error:
            return [(None, error)] * len(works)

    def _together(
        self, works: list[Work[Any]], run: Callable[[Work[Any], sa.Connection], _Outcome]
    ) -> list[_Outcome]:
        while True:
            self._announced.clear()
            try:
                with self.transaction() as connection:
                    outcomes = [run(work, connection) for work in works]
                    if self._announced:
                        words = " ".join([PROCESS, *self._announced])
                        connection.execute(_NOTIFY, {"channel": self.schema, "words": words})
                    return outcomes
            except StorageError as error:
                # Two replicas' groups may lock the same rows in opposite orders.
                if getattr(getattr(error.__cause__, "orig", None), "sqlstate", "") != _DEADLOCK:
                    raise


def _isolated(work: Work[Any], connection: sa.Connection) -> _Outcome:
    try:
        with storage_errors(), connection.begin_nested():
            return work(connection), None
    except StorageError:
        raise
    except Exception as error:
        return None, error


@contextmanager
def storage_errors(kind: type[StorageError] = StorageError) -> Iterator[None]:
    """Report a database that is full, locked, damaged or away, and leave other errors alone."""
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError, sa.exc.DataError):
        raise
    except sa.exc.TimeoutError as error:
        raise StorageError("The database cannot be used: it is locked or too busy.") from error
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        raise kind(f"The database cannot be used: {reason}.") from error


def _sqlite_engine(path: Path, *, connections: int) -> sa.Engine:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            # Closing any descriptor of an open database would drop this process's locks on it.
            path.touch(mode=0o600)
    except OSError as error:
        raise ConfigError(f"Cannot write to {path.parent}: {error.strerror}.") from error
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": "IMMEDIATE"},
        pool_size=connections,
        max_overflow=0,
        pool_timeout=2 * _BUSY_SECONDS,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def _postgres_engine(address: str, schema: str) -> sa.Engine:
    if not address.startswith(("postgres://", "postgresql://", "postgresql+")):
        raise ConfigError("DEPUTIZE_DATABASE_URL must start with postgresql://.")
    try:
        return sa.create_engine(
            sa.make_url(address).set(drivername="postgresql+psycopg"),
            connect_args={
                "options": f"-c search_path={schema} -c idle_in_transaction_session_timeout=60s",
                "application_name": PROCESS,
                "connect_timeout": 5,
                # A server that vanishes without closing its connections is given up in 15 s.
                "keepalives_idle": 5,
                "keepalives_interval": 5,
                "tcp_user_timeout": 15_000,
            },
            pool_size=6,
            max_overflow=0,
            pool_use_lifo=True,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError as error:
        raise ConfigError("PostgreSQL needs Deputize's `postgres` extra.") from error
