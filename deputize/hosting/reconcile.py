"""Finding turns that the log is owed and nobody runs. It and DBOS commit apart, so a crash can
come between the two."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.hosting.events import Entry
from deputize.hosting.log.record import Change, Record
from deputize.hosting.log.tables import tasks
from deputize.hosting.service import Host
from deputize.hosting.turns import Turns
from deputize.storage.workflows import workflow_id

if TYPE_CHECKING:
    from deputize.storage.roster import Roster

logger = logging.getLogger(__name__)

_BATCH = 500
_PENDING = sa.select(tasks).where(tasks.c.pending == sa.true())


async def reconcile(host: Host, turns: Turns, roster: Roster | None = None) -> None:
    rows = await host.database.read(lambda connection: connection.execute(_PENDING).all())
    owed = [Record(*row) for row in rows if not turns.holds(row.id)]
    runners: set[str] = set()
    for start in range(0, len(owed), _BATCH):
        batch = {workflow_id(each.id, each.turn): each for each in owed[start : start + _BATCH]}
        found = await turns.workflows.find(list(batch))
        for name, record in batch.items():
            workflow = found.get(name)
            if workflow is None:
                turns.start_late(record)
            elif workflow.status == "PENDING":
                runners.add(workflow.executor_id or "")
            elif workflow.status != "ENQUEUED":
                await _abandon(host, record, workflow.status, cleans_up=turns.driver.cleans_up)
    # A replica that woke from a pause may have taken a turn, and died before its next heartbeat.
    if roster is not None and runners and (strays := runners - await roster.members()):
        await turns.workflows.recover(list(strays))


async def _abandon(host: Host, stale: Record, status: str, *, cleans_up: bool) -> None:
    """Deal with a turn whose workflow is over although the log still waits for it."""

    def decide(change: Change) -> None:
        record = change.record
        if not record.pending or record.turn != stale.turn:
            return
        logger.error("Task %s: its workflow ended as %s, with work left.", record.id, status)
        reason = "The service could not go on with this task. Its log has the cause."
        was_running = not record.ended
        change.append(Entry.of(record.events.status(pb.TASK_STATE_FAILED, reason)))
        record.pending = False
        if cleans_up and was_running:
            record.next_turn()

    await host.log.change(stale.id, decide)
