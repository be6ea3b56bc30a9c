"""Bringing the summaries and the usage up to date with the task log.

A run spends nothing on this: the log only clears `summarized` in each row that it changes. The
tasks are summarized later and in batches, when someone asks, when many are due, and before one
is deleted. A summary remembers what it has added to the usage, and only the difference is added
the next time, in the same transaction. So a task may be summarized any number of times.
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from deputize.auth.caller import Caller, subject_of
from deputize.auth.decisions import person_of
from deputize.auth.records import Records
from deputize.auth.store import Store
from deputize.errors import RefusedError
from deputize.protocol import SETTLED
from deputize.storage import Database, upsert
from deputize.tasks import TaskRecord, gists, tasks

from .summary import SEARCHED_CHARACTERS, Counted, count, describe, is_nested, used_by
from .tables import AMOUNTS, WHOLE_RUN, summaries, usage

_BATCH = 50
_IDLE_BACKLOG = 500
_BUSY_BACKLOG = 5000
_LOOK_SECONDS = 30
_WAIT_SECONDS = 10
_NOTHING = [0] * len(AMOUNTS)

# A running task changes all the time, so after its first summary it is left until it stops.
_DUE = sa.select(tasks.c.id).where(
    tasks.c.summarized == sa.false(),
    ~tasks.c.pending
    | tasks.c.state.in_(sorted(SETTLED))
    | ~sa.exists().where(summaries.c.task_id == tasks.c.id),
)


class Summarizer:
    def __init__(self, database: Database, store: Store) -> None:
        self._database, self._store = database, store

    async def catch_up(self, owner: str | None = None) -> None:
        """Before a query: summarize what is due, of one caller's tasks or of everyone's."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while await self._summarize_batch(owner):
            if time.monotonic() > deadline:
                message = "The stored tasks are still being indexed. Try again shortly."
                raise RefusedError(message, status=503, retry_after=1)

    async def keep_up(self) -> None:
        """Keep the backlog short enough for a query to wait for."""
        if await self._database.read(_has_backlog):
            while await self._summarize_batch(None):
                pass
        await asyncio.sleep(_LOOK_SECONDS)

    def catch_up_within(self, connection: sa.Connection, owner: str, since: int) -> None:
        """In a write: summarize what is due of the tasks that a caller has started since a time."""
        due = _DUE.where(tasks.c.owner == owner, tasks.c.created_at >= since).limit(_BATCH)
        while ids := connection.scalars(due).all():
            self.summarize(connection, ids)
            if len(ids) < _BATCH:
                break

    def summarize(self, connection: sa.Connection, ids: Sequence[str]) -> None:
        """In a write: summarize those of these tasks that have changed."""
        chosen = sa.select(tasks).where(tasks.c.id.in_(ids)).order_by(tasks.c.id).with_for_update()
        changed = [TaskRecord(*row) for row in connection.execute(chosen) if not row.summarized]
        if not changed:
            return
        ids, records = [record.id for record in changed], self._store.last_read()
        known = sa.select(summaries.c.task_id, summaries.c.caller, summaries.c.counted)
        known = known.where(summaries.c.task_id.in_(ids))
        before = {row.task_id: row for row in connection.execute(known)}
        rows, sums = [], _Sums()
        for record, gist in zip(
            changed, gists(connection, changed, SEARCHED_CHARACTERS), strict=True
        ):
            used, old = used_by(gist.task, gist.results), before.get(record.id)
            name, nested = _caller_of(record, records)
            name = old.caller if old else name
            counted = {} if nested else count(record.state, used)
            sums.add(record, name, counted, json.loads(old.counted) if old else {})
            row = {"task_id": record.id, "owner": record.owner, "created_at": record.created_at}
            row |= {"caller": name, "counted": json.dumps(counted)}
            rows.append(row | describe(gist, used[WHOLE_RUN]))
        if before:
            connection.execute(summaries.delete().where(summaries.c.task_id.in_(before)))
        connection.execute(summaries.insert(), rows)
        sums.save(connection)
        connection.execute(tasks.update().where(tasks.c.id.in_(ids)).values(summarized=True))

    async def _summarize_batch(self, owner: str | None) -> bool:
        """Returns whether more may be due. If none is, nothing is written."""
        due = (_DUE if owner is None else _DUE.where(tasks.c.owner == owner)).limit(_BATCH)
        ids = await self._database.read(lambda connection: connection.scalars(due).all())
        if ids:
            await self._database.write(lambda connection: self.summarize(connection, ids))
        return len(ids) == _BATCH


class _Sums:
    """What a batch of tasks adds to the usage."""

    def __init__(self) -> None:
        self._added: dict[tuple[str, str, str], list[int]] = defaultdict(_NOTHING.copy)
        self._names: dict[str, str] = {}

    def add(self, record: TaskRecord, name: str, now: Counted, before: Counted) -> None:
        # A person who comes through a served workflow has a token of the network's.
        owner = person_of(record.owner)
        self._names[owner] = name
        day = datetime.fromtimestamp(record.created_at / 1000, UTC).date().isoformat()
        for sign, counted in ((1, now), (-1, before)):
            for agent, amounts in counted.items():
                for place, amount in enumerate(amounts):
                    self._added[owner, day, agent][place] += sign * amount

    def save(self, connection: sa.Connection) -> None:
        rows: list[dict[str, Any]] = [
            {"owner": owner, "day": day, "agent": agent, "caller": self._names[owner]}
            | dict(zip(AMOUNTS, amounts, strict=True))
            for (owner, day, agent), amounts in sorted(self._added.items())
            if any(amounts)
        ]
        if rows:
            insert = upsert(connection, usage)
            sums = {name: usage.c[name] + insert.excluded[name] for name in AMOUNTS}
            key = list(usage.primary_key)
            connection.execute(insert.on_conflict_do_update(index_elements=key, set_=sums), rows)


def _has_backlog(connection: sa.Connection) -> bool:
    """While tasks are running, more is left for later."""
    busy = connection.scalar(sa.select(tasks.c.id).where(tasks.c.pending == sa.true()).limit(1))
    return bool(connection.scalar(_DUE.offset(_BUSY_BACKLOG if busy else _IDLE_BACKLOG).limit(1)))


def _caller_of(record: TaskRecord, records: Records) -> tuple[str, bool]:
    """The name of a task's caller, and whether the task is part of another run."""
    caller = Caller.model_validate_json(record.caller)
    client = records.client_of(caller)
    name = client.name if client else subject_of(person_of(record.owner))
    return name, is_nested(caller, records.network)
