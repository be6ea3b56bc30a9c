"""Deleting tasks that ended long ago."""

import sqlalchemy as sa

from deputize.hosting.events import now_ms
from deputize.hosting.fold import TERMINAL
from deputize.hosting.log import tallies
from deputize.hosting.log.tables import tasks
from deputize.storage.database import Database
from deputize.storage.workflows import Workflows, workflow_id

_DAY_MS = 86_400_000
_BATCH = 200


async def delete_expired(database: Database, workflows: Workflows, days: float) -> None:
    """A task goes with its events, its webhooks and its checkpoints. One that waits is kept."""
    expired = sa.select(tasks.c.id, tasks.c.turn).limit(_BATCH)
    expired = expired.where(
        tasks.c.state.in_(TERMINAL),
        tasks.c.pending == sa.false(),
        tasks.c.updated_at < now_ms() - int(days * _DAY_MS),
    )
    while rows := await database.read(lambda connection: connection.execute(expired).all()):
        # Checkpoints first: after a crash in between, the task is still there to be found.
        await workflows.delete(
            [workflow_id(row.id, turn) for row in rows for turn in range(1, row.turn + 1)]
        )
        await _delete(database, [row.id for row in rows])


async def _delete(database: Database, ids: list[str]) -> None:
    delete = tasks.delete().where(tasks.c.id.in_(ids))

    def work(connection: sa.Connection) -> None:
        gone = connection.execute(delete.returning(tasks.c.owner, tasks.c.state, tasks.c.direct))
        tallies.remove(connection, [(row.owner, row.state) for row in gone if not row.direct])

    await database.write(work)
