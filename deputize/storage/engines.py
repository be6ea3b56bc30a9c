"""Connecting to SQLite and to PostgreSQL."""

import sqlite3
import uuid
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from deputize.errors import ConfigError
from deputize.files import cannot_write

PROCESS = f"deputize-{uuid.uuid4().hex[:16]}"
"""Names this process to PostgreSQL, and to the other replicas."""

_BUSY_SECONDS = 5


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


def borrowing_engine(
    lender: sa.Engine, borrow: Callable[[], sa.PoolProxiedConnection]
) -> sa.Engine:
    """An engine with no connections of its own. `borrow` gives it one from `lender`'s pool."""

    class Borrowing(sa.NullPool):
        def connect(self) -> sa.PoolProxiedConnection:
            return borrow()

    return sa.Engine(Borrowing(borrow), lender.dialect, lender.url, hide_parameters=True)
