"""Reflexion's lessons: kept for each caller and agent, and bounded."""

from __future__ import annotations

import asyncio
import hashlib
import time
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

import sqlalchemy as sa

from deputize.retry import patiently

if TYPE_CHECKING:
    from deputize.runtime import TaskContext
    from deputize.storage import Database

MAX_LENGTH = 400
_TABLE = sa.table("lessons", *map(sa.column, ("owner", "agent", "id", "text", "learned_at")))
_migrated: WeakSet[Database] = WeakSet()


class Lessons:
    def __init__(self, task: TaskContext) -> None:
        from deputize.runtime import host_of

        host = host_of(task)
        self._database = host.database
        self._scope = {"owner": task.caller.owner, "agent": host.name}
        self._ours = sa.and_(*(_TABLE.c[name] == value for name, value in self._scope.items()))

    async def read(self) -> list[tuple[str, str]]:
        """Each lesson's id and text, oldest first."""
        await self._prepare()
        query = sa.select(_TABLE.c.id, _TABLE.c.text).where(self._ours).order_by("learned_at")
        return await self._database.read(lambda db: [(r.id, r.text) for r in db.execute(query)])

    async def add(self, text: str, keep: int) -> None:
        """Store a lesson, once however often it is learned, and drop all but the newest."""
        await self._prepare()
        lesson_id = hashlib.sha256(text.encode()).hexdigest()[:8]
        row = self._scope | {"id": lesson_id, "text": text, "learned_at": time.time()}
        newest = sa.select(_TABLE.c.id).where(self._ours).order_by(_TABLE.c.learned_at.desc())

        def store(db: sa.Connection) -> None:
            db.execute(sa.delete(_TABLE).where(self._ours, _TABLE.c.id == lesson_id))
            db.execute(sa.insert(_TABLE).values(row))
            kept = db.scalars(newest.limit(keep)).all()
            db.execute(sa.delete(_TABLE).where(self._ours, _TABLE.c.id.not_in(kept)))

        await self._database.write(store)

    async def delete(self, lesson_id: str) -> int:
        """Delete one lesson, or `all`, and say how many there were."""
        await self._prepare()
        chosen = sa.true() if lesson_id == "all" else _TABLE.c.id == lesson_id
        statement = sa.delete(_TABLE).where(self._ours, chosen)
        return await self._database.write(lambda db: db.execute(statement).rowcount)

    async def _prepare(self) -> None:
        if self._database not in _migrated:
            async with _migrating:
                folder = Path(__file__).parent / "migrations"
                await patiently(lambda: asyncio.to_thread(self._database.migrate, folder))
            _migrated.add(self._database)


# Alembic keeps its context in a global, so two migrations must not overlap.
_migrating = asyncio.Lock()
