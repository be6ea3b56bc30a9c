"""Connecting to SQLite and to PostgreSQL."""

from __future__ import annotations

import os
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from deputize.errors import ConfigError
from deputize.files import cannot_write

if TYPE_CHECKING:  # psycopg is an extra.
    from psycopg import Connection

_BUSY_SECONDS = 5
_POOLER_TRIALS = 5
# A timeout that the user gave in `options=` has the source `client`.
_SET_UP = """
SELECT set_config('search_path', %s, false), (
    SELECT set_config(name, '60s', false) FROM pg_settings
    WHERE name = 'idle_in_transaction_session_timeout' AND source <> 'client'
)
"""


@cache
def this_process() -> str:
    """Names this process to DBOS, to PostgreSQL and to the other replicas."""
    return f"deputize-{uuid.uuid4().hex[:16]}"


os.register_at_fork(after_in_child=this_process.cache_clear)


def sqlite_engine(path: Path, *, connections: int) -> sa.Engine:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            # Closing any descriptor of an open database would drop this process's locks on it.
            path.touch(mode=0o600)
    except OSError as error:
        raise cannot_write(path.parent, error) from error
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


def postgres_engine(address: str, schema: str) -> sa.Engine:
    if not address.startswith(("postgres://", "postgresql://", "postgresql+")):
        raise ConfigError("DEPUTIZE_DATABASE_URL must start with postgresql://.")
    try:
        engine = sa.create_engine(
            sa.make_url(address).set(drivername="postgresql+psycopg"),
            connect_args={
                "application_name": this_process(),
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

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: sa.Dialect, _record: object, _args: object, options: Any) -> Connection:
        return _open_session(partial(dialect.loaded_dbapi.connect, **options), schema)

    return engine


def _open_session(connect: Callable[[], Connection], schema: str) -> Connection:
    """Set a session up by statements, since a pooler refuses or drops start-up options."""
    from psycopg import OperationalError

    with ExitStack() as on_failure:
        connection = on_failure.enter_context(closing(connect()))
        connection.autocommit = True
        if _is_shared(connection, connect):
            raise OperationalError(
                "its pooler is in transaction mode, where services would use each other's tables. "
                "Set pool_mode = session, or connect to PostgreSQL itself"
            )
        connection.execute(_SET_UP, [schema])
        connection.autocommit = False
        on_failure.pop_all()
    return connection


def _is_shared(connection: Connection, connect: Callable[[], Connection]) -> bool:
    """Whether a pooler lends this connection's server process to others between transactions."""

    def process_of(client: Connection) -> int:
        [(pid,)] = client.execute("SELECT pg_backend_pid()", prepare=False)
        return int(pid)

    ours = process_of(connection)
    if ours == connection.info.backend_pid:  # A pooler makes up the id that it gives a client.
        return False
    with closing(connect()) as other:
        for _ in range(_POOLER_TRIALS):
            # While the other's transaction is open, it has our process or has pushed us off it.
            if process_of(other) == ours or process_of(connection) != ours:
                return True
            other.rollback()
    return False


def borrowing_engine(
    lender: sa.Engine, borrow: Callable[[], sa.PoolProxiedConnection]
) -> sa.Engine:
    """An engine with no connections of its own. `borrow` gives it one from `lender`'s pool."""

    class Borrowing(sa.NullPool):
        def connect(self) -> sa.PoolProxiedConnection:
            return borrow()

    return sa.Engine(Borrowing(borrow), lender.dialect, lender.url, hide_parameters=True)


def upsert(connection: sa.Connection, table: sa.TableClause) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take an ON CONFLICT clause, on either database."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
