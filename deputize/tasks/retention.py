"""Deleting tasks that ended long ago."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

import sqlalchemy as sa

from deputize.protocol import TERMINAL, now_ms
from deputize.storage import Database
from deputize.tasks import large_parts
from deputize.tasks.record import untally
from deputize.tasks.tables import tasks

_DAY_MS = 86_400_000
_BATCH = 200

_Hooks = Sequence[Callable[[sa.Connection, Sequence[str]], None]]


async def delete_expired(
    database: Database,
    days: float,
    delete_workflows: Callable[[Mapping[str, int]], Awaitable[None]],
    before_delete: _Hooks = (),
) -> None:
    """A task goes with its events, results, webhooks and workflows. One that waits is kept.

    A large part goes with the last task that has it.

    `delete_workflows` is given the tasks' ids, each with its number of turns.
    """
    expired = sa.select(tasks.c.id, tasks.c.turn).limit(_BATCH)
    expired = expired.where(
        tasks.c.state.in_(TERMINAL),
        tasks.c.pending == sa.false(),
        tasks.c.updated_at < now_ms() - int(days * _DAY_MS),
    )
    while rows := await database.read(lambda connection: connection.execute(expired).all()):
        # Workflows first: after a crash in between, the task is still there to be found.
        await delete_workflows({row.id: row.turn for row in rows})
        await _delete(database, [row.id for row in rows], before_delete)


async def _delete(database: Database, ids: list[str], before_delete: _Hooks) -> None:
    delete = tasks.delete().where(tasks.c.id.in_(ids))

    def work(connection: sa.Connection) -> None:
        for hook in before_delete:
            hook(connection, ids)
        digests = large_parts.used_by(connection, ids)
        gone = connection.execute(delete.returning(tasks.c.owner, tasks.c.state, tasks.c.direct))
        untally(connection, [(row.owner, row.state) for row in gone if not row.direct])
        large_parts.delete_unused(connection, digests)

    await database.write(work)
