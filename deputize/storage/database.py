"""One service's database: a SQLite file, or a schema in PostgreSQL."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from deputize.errors import StorageError
from deputize.retry import patiently
from deputize.settings import Settings
from deputize.storage.engines import borrowing_engine, postgres_engine, sqlite_engine, this_process
from deputize.storage.shared_tables import REVISION, copy_shared, find_shared

T = TypeVar("T")
Work = Callable[[sa.Connection], T]
_Outcome = tuple[Any, Exception | None]

REPLICAS = sa.table("replicas", sa.column("id"))
"""The table of replicas, which only PostgreSQL has."""
GROUP_SIZE = 128
"""The most writes in one commit. So many tasks' ids fit in the 8,000 bytes of one NOTIFY."""

_RETRY_SECONDS = 0.5
_DEADLOCK = "40P01"
# What SQLite reports when a full disk leaves no room for the files beside the database.
_MAYBE_FULL = ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN")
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
            self.engine = sqlite_engine(self.path, connections=8)
            # SQLite has one writer. With one connection, this process's writers, DBOS among
            # them, queue for it instead of sleeping and trying again.
            self.write_engine = sqlite_engine(self.path, connections=1)
            self._reading = self.engine
        else:
            self.schema = "deputize_" + name.replace("-", "_")
            self.engine = postgres_engine(settings.database_url.get_secret_value(), self.schema)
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
        self._failing = False
        sa.event.listen(self.write_engine, "handle_error", self._note_error)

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
            if self.schema and (old := find_shared(connection, table)):
                command.upgrade(config, REVISION)
                copy_shared(connection, table, old)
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
        return await patiently(lambda: self.submit(work))

    def submit(self, work: Work[T]) -> asyncio.Future[T]:
        """One try at `write`."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, done))
        if self._flushing is None:
            self._flushing = asyncio.create_task(self._flush())
        return done

    async def check(self) -> None:
        """Raise `StorageError` if it cannot be read, or has failed and still takes no write."""
        await self.read(lambda connection: connection.scalar(sa.select(1)))
        if self._failing:
            await self.write(self._write_nothing)
            self._failing = False

    def waiting_engine(self, impatient: threading.Event) -> sa.Engine:
        """An engine on the writers' connections, which waits until the database can be written.

        It fails like any other while `impatient` is set.
        """
        one_at_a_time = threading.Lock()

        def borrow() -> sa.PoolProxiedConnection:
            while not impatient.is_set():
                with suppress(sa.exc.TimeoutError, unreachable):
                    if not self._failing:
                        return self.write_engine.raw_connection()
                # The other threads wait here, and hold no connection that a request needs.
                with one_at_a_time:
                    try:
                        with storage_errors(), self._connect(self.engine) as connection:
                            self._write_nothing(connection)
                            connection.commit()
                        self._failing = False
                    except StorageError:
                        self._failing = True
                        impatient.wait(_RETRY_SECONDS)
            return self.write_engine.raw_connection()

        unreachable = self.write_engine.dialect.loaded_dbapi.OperationalError
        return borrowing_engine(self.write_engine, borrow)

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

    def _note_error(self, context: sa.engine.ExceptionContext) -> None:
        self._failing |= isinstance(context.sqlalchemy_exception, sa.exc.OperationalError)

    def _write_nothing(self, connection: sa.Connection) -> None:
        """Change no table, in a way that a full disk or a standby server refuses."""
        connection.exec_driver_sql(
            "PRAGMA user_version = 0" if self.path else "SELECT txid_current()"
        )

    def _connect(self, engine: sa.Engine) -> sa.Connection:
        if self._closed:
            raise StorageError("The service is stopping.")
        return engine.connect()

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
                        words = " ".join([this_process(), *self._announced])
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
        if getattr(error.orig, "sqlite_errorname", "") in _MAYBE_FULL:
            reason += ". The disk may be full"
        raise kind(f"The database cannot be used: {reason}.") from error
