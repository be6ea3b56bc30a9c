"""The replicas of one service on PostgreSQL: who is alive, how busy, and what they announce.

psycopg is an extra, so it is imported only where it is used.
"""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import sqlalchemy as sa

from deputize.errors import StorageError
from deputize.storage.database import REPLICAS, Database, storage_errors
from deputize.storage.engines import this_process

if TYPE_CHECKING:
    from psycopg import Connection

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 1
# A replica is dead after this long without a heartbeat, or sooner if its connections are closed.
_SILENT_SECONDS = 8
_DISCONNECTED_SECONDS = 2
_RECONNECT_SECONDS = 0.25
# It looks at its load four times a heartbeat.
_RECENT_LOOKS = 12

_BEAT = """
WITH beat AS (
    INSERT INTO replicas VALUES (%(id)s, now(), %(load)s)
    ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, load = excluded.load
)
SELECT id, load, extract(epoch FROM now() - seen_at),
    EXISTS (SELECT FROM pg_stat_activity WHERE application_name = id)
FROM replicas WHERE id <> %(id)s
"""
_UPTIME = "SELECT extract(epoch FROM now() - pg_postmaster_start_time())"
# A paused replica may be in the middle of a transaction, and hold locks that others need.
_DISCONNECT = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = ANY(%s) AND usename = current_user
"""


class Membership:
    """Keeps this process among the replicas, from a thread, since an agent may block the loop.

    Being taken for dead is safe, as the task log refuses a replica whose turn another has.
    """

    def __init__(self, database: Database) -> None:
        self.load: Callable[[], int | None] = lambda: None
        """How many turns this process runs, or None if it takes no more."""
        self.news = asyncio.Event()
        self.heard: set[str] = set()
        """What others have announced. The reader takes it away, and resets `missed`."""
        self.missed = False
        """The connection was lost, and announcements with it."""
        self.dead: list[str] = []
        self._loads: dict[str, int] = {}
        self._recent_loads: deque[int] = deque(maxlen=_RECENT_LOOKS)
        self._database = database
        self._loop = asyncio.get_running_loop()
        self._leaving = threading.Event()
        self._steady_since = self._last_beat = time.monotonic()

    def __enter__(self) -> Self:
        self._database.migrate(Path(__file__).parent / "migrations")
        with storage_errors():
            connection = self._connect()
        ((uptime,),) = connection.execute(_UPTIME)
        self._steady_since -= float(uptime)
        self._beat(connection)
        self._thread = threading.Thread(target=self._stay_connected, args=[connection], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join(2 * _BEAT_SECONDS)

    def less_busy(self) -> str | None:
        """A replica that should run a new turn in place of this one, being much less busy."""
        if not self._loads:
            return None
        other = min(self._loads, key=self._loads.__getitem__)
        own, least = self.load(), self._loads[other]
        if own is not None and own <= least + max(2, least // 4):
            return None
        self._loads[other] += 1
        return other

    async def members(self) -> set[str]:
        return await self._database.read(lambda db: set(db.scalars(sa.select(REPLICAS.c.id))))

    async def remove(self, dead: Sequence[str]) -> None:
        """Take replicas off the list. One that was only paused is back with its next beat."""
        delete = REPLICAS.delete().where(REPLICAS.c.id.in_(dead))
        await self._database.write(lambda connection: connection.execute(delete))

    def _connect(self) -> Connection:
        from psycopg import sql

        pooled = self._database.engine.raw_connection()
        connection: Connection = pooled.driver_connection  # type: ignore[assignment]
        pooled.detach()
        connection.autocommit = True
        # A slow disk must not delay a heartbeat, and one that a crash loses is not missed.
        connection.execute("SET synchronous_commit = off")
        connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(self._database.schema or "")))
        return connection

    def _stay_connected(self, connection: Connection | None) -> None:
        import psycopg

        while not self._leaving.is_set():
            try:
                if connection is None:
                    connection = self._connect()
                    self._steady_since = time.monotonic()
                    self._loop.call_soon_threadsafe(self._reconnected)
                with connection:
                    self._listen(connection)
            except (psycopg.Error, sa.exc.SQLAlchemyError, StorageError) as error:
                if connection is not None:
                    logger.warning("Lost the database: %s", str(error).partition("\n")[0])
                connection = None
                self._leaving.wait(_RECONNECT_SECONDS)

    def _listen(self, connection: Connection) -> None:
        while not self._leaving.is_set():
            self._recent_loads.append(self.load() or 0)
            if time.monotonic() - self._last_beat >= _BEAT_SECONDS:
                self._beat(connection)
            for notice in connection.notifies(timeout=_BEAT_SECONDS / 4):
                sender, *words = notice.payload.split() or [""]
                if sender != this_process():
                    self._loop.call_soon_threadsafe(self._hear, words)
        connection.execute("UPDATE replicas SET seen_at = NULL WHERE id = %s", [this_process()])

    def _beat(self, connection: Connection) -> None:
        from psycopg.errors import InsufficientPrivilege

        # A hand-over costs more than a short turn, so a lull of a moment must not invite one.
        busiest = None if self.load() is None else max(self._recent_loads, default=0)
        others = connection.execute(_BEAT, {"id": this_process(), "load": busiest}).fetchall()
        now = time.monotonic()
        if now - self._last_beat > _SILENT_SECONDS / 2:
            self._steady_since = now
        self._last_beat = now
        # What silenced this replica may have silenced the others. They get the time to come back.
        judging = now - self._steady_since >= _SILENT_SECONDS
        dead, loads = [], {}
        for replica, load, silent, connected in others:
            limit = _SILENT_SECONDS if connected else _DISCONNECTED_SECONDS
            if silent is None or (judging and silent >= limit):
                dead.append(replica)
            elif load is not None and connected and silent < 2 * _BEAT_SECONDS:
                loads[replica] = load
        if dead:
            with suppress(InsufficientPrivilege):
                connection.execute(_DISCONNECT, [dead])
        self._loop.call_soon_threadsafe(self._note, dead, loads)

    def _note(self, dead: list[str], loads: dict[str, int]) -> None:
        self.dead, self._loads = dead, loads
        if dead:
            self.news.set()

    def _hear(self, words: Sequence[str]) -> None:
        self.heard.update(words)
        self.news.set()

    def _reconnected(self) -> None:
        self.missed = True
        self.news.set()
