"""Finding the turns that are due and that nobody runs, after a crash or a replica's death.

A task is saved before its workflow is started, so a crash can come between the two.
"""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

from a2a.types import a2a_pb2 as pb

from deputize.errors import StorageError
from deputize.retry import until_stored
from deputize.runtime.host import Host
from deputize.runtime.runner import TurnRunner
from deputize.runtime.workflows import Workflows, workflow_id
from deputize.storage import Membership, this_process
from deputize.tasks import Change, LogEntry, PushSender, TaskRecord, reading

logger = logging.getLogger(__name__)

_BATCH = 500
_SWEEP_SECONDS = 30


async def reconcile(host: Host, runner: TurnRunner, membership: Membership | None = None) -> None:
    due = [each for each in await host.database.read(reading.pending) if not runner.holds(each.id)]
    for start in range(0, len(due), _BATCH):
        batch = {workflow_id(each.id, each.turn): each for each in due[start : start + _BATCH]}
        found = await runner.workflows.find(list(batch))
        for name, record in batch.items():
            workflow = found.get(name)
            if workflow is None:
                runner.start_late(record)
            elif workflow.status not in ("PENDING", "ENQUEUED"):
                await _abandon(host, record, workflow.status, cleans_up=runner.driver.cleans_up)
    await _take_over(runner.workflows, membership)


async def _take_over(workflows: Workflows, membership: Membership | None) -> None:
    """Resume the turns of every process that is not known to live. On SQLite only this one does.

    A replica that woke from a pause may have taken a turn, and died before its next heartbeat.
    """
    gone = await workflows.holders() - {this_process()}
    if gone and membership is not None:
        gone -= await membership.members()
    if gone:
        await workflows.recover(gone)
        if gone & await workflows.holders():
            raise StorageError("Some interrupted tasks could not be resumed yet.")


async def _abandon(host: Host, stale: TaskRecord, status: str, *, cleans_up: bool) -> None:
    """Deal with a turn whose workflow is over although the log still waits for it."""

    def decide(change: Change) -> None:
        record = change.record
        if not record.pending or record.turn != stale.turn:
            return
        logger.error("Task %s: its workflow ended as %s, with work left.", record.id, status)
        reason = "The service could not go on with this task. Its log has the cause."
        was_running = not record.ended
        change.append(LogEntry.of(record.events.status(pb.TASK_STATE_FAILED, reason)))
        record.pending = False
        if cleans_up and was_running:
            record.next_turn()

    await host.log.change(stale.id, decide)


class ReplicaWatcher:
    """Acts on what the other replicas do: they write to tasks, hand over turns, and die."""

    def __init__(
        self, host: Host, membership: Membership, runner: TurnRunner, push: PushSender
    ) -> None:
        self._host, self._membership, self._runner, self._push = host, membership, runner, push
        self._sweep_due = asyncio.Event()
        self._sweep_due.set()
        membership.load = lambda: None if runner.draining else runner.running()
        host.database.on_doubt = self._sweep_due.set

    async def listen(self) -> None:
        membership = self._membership
        while await membership.news.wait():
            membership.news.clear()
            if membership.dead or membership.missed:
                membership.missed = False
                self._sweep_due.set()
            heard, membership.heard = membership.heard, set()
            if this_process() in heard:
                self._runner.workflows.wake()
            await self._refresh(heard)

    async def sweep(self) -> None:
        """Take over from the dead, and make up for whatever was not announced or not heard."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SWEEP_SECONDS):
                    await self._sweep_due.wait()
            self._sweep_due.clear()
            await until_stored(self._sweep)

    async def _sweep(self) -> None:
        membership, runner = self._membership, self._runner
        await self._refresh(self._host.log.followed() | runner.held())
        if dead := membership.dead:
            membership.dead = []
            await runner.workflows.recover(dead)
            await membership.remove(dead)
        await reconcile(self._host, runner, membership)
        self._push.look_again()

    async def _refresh(self, task_ids: Collection[str]) -> None:
        log, runner = self._host.log, self._runner
        if wanted := [each for each in task_ids if log.is_followed(each) or runner.holds(each)]:
            read = self._host.database.read
            for record in await until_stored(lambda: read(lambda db: reading.records(db, wanted))):
                log.offer(record)
                runner.notice(record)
