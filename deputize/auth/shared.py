"""The issuer's records and the audit log in PostgreSQL, where replicas share them."""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from deputize.settings import Settings
from deputize.storage import Database, storage_errors

_metadata = sa.MetaData()
_records = sa.Table(
    "issuer_records",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("document", sa.LargeBinary),
)
_audit = sa.Table(
    "audit_log",
    _metadata,
    sa.Column("id", sa.BigInteger, primary_key=True),
    sa.Column("time", sa.DateTime(timezone=True), nullable=False),
    sa.Column("entry", sa.JSON, nullable=False),
)

_databases: dict[object, Database] = {}
_opening = threading.Lock()


def _database(settings: Settings) -> Database:
    with _opening:
        if settings.database_url not in _databases:
            database = Database(settings, "auth")
            database.migrate(Path(__file__).parent / "migrations")
            _databases[settings.database_url] = database
        return _databases[settings.database_url]


class RowDocument:
    """Readers keep what they read for a lease, which each writer waits out before it returns."""

    name = "The issuer's row in the database"
    lease = 0.5

    def __init__(self, settings: Settings) -> None:
        self._open = functools.partial(_database, settings)
        self._read_at = -self.lease

    def changed(self) -> bool:
        return time.monotonic() - self._read_at >= self.lease

    def read(self) -> bytes | None:
        began = time.monotonic()
        with self._open().transaction() as connection:
            stored: bytes | None = connection.scalar(sa.select(_records.c.document))
        self._read_at = began
        return stored

    def update(self, change: Callable[[bytes | None], bytes]) -> None:
        with self._open().transaction() as connection:
            stored = connection.scalar(sa.select(_records.c.document).with_for_update())
            connection.execute(sa.update(_records).values(document=change(stored)))


def append_entries(settings: Settings, entries: list[dict[str, Any]]) -> None:
    rows = [{"time": datetime.fromisoformat(each["time"]), "entry": each} for each in entries]
    with _database(settings).transaction() as connection:
        connection.execute(sa.insert(_audit), rows)


def newest_entries(settings: Settings) -> Iterator[dict[str, Any]]:
    query = sa.select(_audit.c.entry).order_by(_audit.c.time.desc(), _audit.c.id.desc())
    with storage_errors(), _database(settings).engine.connect() as connection:
        entries = connection.execution_options(yield_per=500).scalars(query)
        with closing(entries):  # A reader may stop early, and the cursor is the server's.
            yield from entries


def drop_entries(settings: Settings, before: datetime) -> None:
    with _database(settings).transaction() as connection:
        connection.execute(sa.delete(_audit).where(_audit.c.time < before))
