"""Keeping triggers, and what came of their ticks and deliveries."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, fields
from typing import Any

import sqlalchemy as sa

from deputize.auth.caller import Caller
from deputize.errors import RefusedError
from deputize.protocol import now_ms
from deputize.storage import Database, upsert
from deputize.tasks import TaskRecord

from .trigger import Definition, Firing, Trigger

HISTORY = 20
"""How many of a trigger's firings are kept, beside those that are needed to know a repeat."""

_PER_OWNER = 100
_KEPT_MS = 600_000
_STARTING_MS = 60_000

_TRIGGERS = sa.table(
    "triggers",
    sa.column("id"),
    sa.column("name"),
    sa.column("definition"),
    sa.column("secret", sa.LargeBinary),
    sa.column("owner"),
    sa.column("caller"),
    sa.column("seen_at", sa.BigInteger),
    sa.column("created_at", sa.BigInteger),
    sa.column("active_since", sa.BigInteger),
    # For a schedule whose runs must not overlap: the task that may run, and since when.
    sa.column("holder"),
    sa.column("held_at", sa.BigInteger),
)
_FIRINGS = sa.table(
    "trigger_firings",
    sa.column("trigger_id"),
    sa.column("key"),
    sa.column("at", sa.BigInteger),
    sa.column("outcome"),
    sa.column("task_id"),
    sa.column("reason"),
)
_FIRING = sa.select(*(_FIRINGS.c[each.name] for each in fields(Firing)))


class TriggerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, trigger: Trigger) -> None:
        owner = trigger.caller.owner
        row = vars(trigger) | {
            "name": trigger.name,
            "definition": trigger.definition.model_dump_json(exclude_none=True),
            "owner": owner,
            "caller": trigger.caller.model_dump_json(),
        }
        values = {name: row[name] for name in row if name in _TRIGGERS.c}
        count = sa.select(sa.func.count()).where(_TRIGGERS.c.owner == owner)

        def work(connection: sa.Connection) -> None:
            if connection.execute(count).scalar_one() >= _PER_OWNER:
                message = f"You have {_PER_OWNER} triggers, which is the limit. Remove one."
                raise RefusedError(message, status=409)
            insert = upsert(connection, _TRIGGERS).values(values).on_conflict_do_nothing()
            if connection.scalar(insert.returning(_TRIGGERS.c.id)) is None:
                message = f"The name {trigger.name!r} is taken by a trigger. Pick another."
                raise RefusedError(message, status=409)

        await self._database.write(work)

    async def find(self, **columns: str) -> list[Trigger]:
        """Those with this `id`, `name` or `owner`, or all. They are sorted by name."""
        query = sa.select(_TRIGGERS).filter_by(**columns).order_by(_TRIGGERS.c.name)
        return await self._database.read(lambda db: [_trigger(row) for row in db.execute(query)])

    async def set_paused(self, trigger: Trigger, paused: bool) -> None:
        since = None if paused else sa.func.coalesce(_TRIGGERS.c.active_since, now_ms())
        await self._write(_change(trigger).values(active_since=since))

    async def remove(self, trigger: Trigger) -> None:
        await self._write(sa.delete(_TRIGGERS).where(_TRIGGERS.c.id == trigger.id))

    async def reseal(self, reseal: Callable[[bytes], bytes]) -> None:
        for trigger in await self.find():
            if trigger.secret:
                await self._write(_change(trigger).values(secret=reseal(trigger.secret)))

    async def note_owner(self, caller: Caller) -> None:
        """Give a caller's triggers the rights that the caller has now."""
        theirs = _TRIGGERS.c.owner == caller.owner
        if await self._database.read(lambda db: db.scalar(sa.select(sa.exists().where(theirs)))):
            values = {"caller": caller.model_dump_json(), "seen_at": now_ms()}
            await self._write(sa.update(_TRIGGERS).where(theirs).values(values))

    async def hold(self, trigger: Trigger, task_id: str) -> str | None:
        """Make this the trigger's one running task. If another still is, return that one's id."""

        def work(connection: sa.Connection) -> str | None:
            row = _lock(connection, trigger)
            if row and row.holder not in (None, task_id):
                found = TaskRecord.load(connection, row.holder)
                # A task that is not there yet is being started by another replica.
                if not found.ended if found else now_ms() - row.held_at < _STARTING_MS:
                    return str(row.holder)
            connection.execute(_change(trigger).values(holder=task_id, held_at=now_ms()))
            return None

        return await self._database.write(work)

    async def record(self, trigger: Trigger, firing: Firing) -> bool:
        """Replicas may each record one firing. False if it was already known to have started."""
        task_id = trigger.task_id(firing.key)

        def work(connection: sa.Connection) -> bool:
            if (row := _lock(connection, trigger)) is None:
                return True
            values = asdict(firing)
            # Its task may have been stored by a process that was killed before it came here.
            if TaskRecord.load(connection, task_id):
                values |= {"outcome": "started", "task_id": task_id, "reason": None}
            elif firing.outcome == "refused" and row.holder == task_id:
                connection.execute(_change(trigger).values(holder=None))
            insert = upsert(connection, _FIRINGS).values(trigger_id=trigger.id, **values)
            insert = insert.on_conflict_do_update(
                index_elements=["trigger_id", "key"],
                set_=values,
                where=_FIRINGS.c.task_id.is_(None),
            )
            written = connection.scalar(insert.returning(_FIRINGS.c.key))
            if trigger.definition.cron or values["task_id"] is None:
                connection.execute(_old_firings(trigger))
            return written is not None

        return await self._database.write(work)

    async def firings(self, trigger: Trigger, keys: Collection[str]) -> dict[str, Firing]:
        query = _FIRING.where(_FIRINGS.c.trigger_id == trigger.id, _FIRINGS.c.key.in_(keys))
        return await self._database.read(
            lambda db: {row.key: Firing(*row) for row in db.execute(query)}
        )

    async def histories(
        self, triggers: Sequence[Trigger], limit: int
    ) -> list[list[tuple[Firing, int | None]]]:
        """Each one's latest firings, with the states of the tasks that are still kept."""

        def history(connection: sa.Connection, trigger: Trigger) -> list[tuple[Firing, int | None]]:
            query = _FIRING.where(_FIRINGS.c.trigger_id == trigger.id)
            rows = connection.execute(query.order_by(_FIRINGS.c.at.desc()).limit(limit)).all()
            tasks = (TaskRecord.load(connection, row.task_id) for row in rows if row.task_id)
            states = {task.id: task.state for task in tasks if task}
            return [(Firing(*row), states.get(row.task_id)) for row in rows]

        return await self._database.read(lambda db: [history(db, each) for each in triggers])

    async def _write(self, statement: sa.Executable) -> None:
        await self._database.write(lambda connection: connection.execute(statement).close())


def _old_firings(trigger: Trigger) -> sa.Delete:
    """A delivery that started a run is never old, since it may be sent again at any time."""
    ours = _FIRINGS.c.trigger_id == trigger.id
    times = sa.select(_FIRINGS.c.at).where(ours).order_by(_FIRINGS.c.at.desc()).correlate(None)
    oldest_shown = times.offset(HISTORY - 1).limit(1).scalar_subquery()
    old = sa.delete(_FIRINGS).where(ours, _FIRINGS.c.at < oldest_shown)
    if trigger.definition.cron:
        return old.where(_FIRINGS.c.at < now_ms() - _KEPT_MS)
    return old.where(_FIRINGS.c.task_id.is_(None))


def _change(trigger: Trigger) -> sa.Update:
    return sa.update(_TRIGGERS).where(_TRIGGERS.c.id == trigger.id)


def _lock(connection: sa.Connection, trigger: Trigger) -> Any:
    """Its row's `holder` and `held_at`, or None if it was removed."""
    query = sa.select(_TRIGGERS.c.holder, _TRIGGERS.c.held_at).where(_TRIGGERS.c.id == trigger.id)
    return connection.execute(query.with_for_update()).first()


def _trigger(row: sa.Row[Any]) -> Trigger:
    return Trigger(
        id=row.id,
        definition=Definition.model_validate_json(row.definition),
        secret=row.secret and bytes(row.secret),
        caller=Caller.model_validate_json(row.caller),
        seen_at=row.seen_at,
        created_at=row.created_at,
        active_since=row.active_since,
    )
