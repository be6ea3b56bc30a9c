"""Starts, stops and resumes the turns of a service's tasks."""

import asyncio
import logging
from collections import Counter
from collections.abc import Coroutine
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.errors import DeputizeError, RejectedError
from deputize.hosting.events import Entry, now_ms
from deputize.hosting.log import reading
from deputize.hosting.log.record import Change, Received, Record
from deputize.hosting.log.tables import tasks
from deputize.hosting.service import Driver, Host
from deputize.hosting.turn import Turn
from deputize.storage.retry import until_stored
from deputize.storage.workflows import Workflows, detached, workflow_id
from deputize.telemetry.content import describe
from deputize.telemetry.tasks import turn_of
from deputize.telemetry.tracing import Span

logger = logging.getLogger(__name__)

_UNWIND_SECONDS = 1
_BATCH = 500


class Turns:
    """Making it resumes the work that a crash interrupted."""

    def __init__(self, host: Host, driver: Driver) -> None:
        self._host = host
        self._driver = driver
        self._running: dict[str, Turn] = {}
        self._starting: dict[str, tuple[Record, list[Received] | None]] = {}
        self._background: set[asyncio.Task[Any]] = set()
        self._workflows: set[asyncio.Task[Any]] = set()
        self._closing = False
        self.draining = False
        self._per_owner: Counter[str] = Counter()
        self.workflows = Workflows(host.database, self._run)
        host.log.listeners.append(self._notice)

    def running(self, owner: str | None = None) -> int:
        """How many turns this process is running or about to, for one caller or for all."""
        starting = (record for record, _ in self._starting.values())
        if owner is None:
            return len(self._running) + len(self._starting)
        return self._per_owner[owner] + sum(record.owner == owner for record in starting)

    async def reconcile(self, *, older_than: float = 0) -> None:
        """Start the turns that the log is owed. It and DBOS commit apart, so a crash can come
        between the two."""
        before = now_ms() - int(older_than * 1000)
        query = sa.select(tasks).where(tasks.c.pending == sa.true(), tasks.c.updated_at <= before)
        rows = await self._host.database.read(lambda connection: connection.execute(query).all())
        owed = [
            Record(*row)
            for row in rows
            if row.id not in self._running and row.id not in self._starting
        ]
        for start in range(0, len(owed), _BATCH):
            batch = {workflow_id(each.id, each.turn): each for each in owed[start : start + _BATCH]}
            statuses = await self.workflows.statuses(list(batch))
            for workflow, record in batch.items():
                match statuses.get(workflow):
                    case None:
                        self._start(record)
                    case "PENDING" | "ENQUEUED":
                        pass
                    case status:
                        await self._abandon(record, status)

    async def close(self, drain_seconds: float) -> None:
        """Give running turns a moment, and leave the rest to be resumed at the next start."""
        self.draining = True
        if self._workflows:
            await asyncio.wait(self._workflows, timeout=drain_seconds)
        self._closing = True
        unfinished = self._workflows | self._background
        for turn in self._running.values():
            turn.stop()
        for task in unfinished:
            task.cancel()
        if unfinished:
            await asyncio.wait(unfinished, timeout=2 * _UNWIND_SECONDS)
        await asyncio.to_thread(self.workflows.close)

    def _notice(self, change: Change) -> None:
        record = change.record
        if starting := self._starting.get(record.id):
            if record.epoch >= starting[0].epoch:
                self._starting[record.id] = record, None
        elif turn := self._running.get(record.id):
            if record.epoch > turn.record.epoch:
                turn.stop()
            elif record.received > len(turn.received) and not record.ended:
                self._spawn(turn.catch_up())
        if change.starts_turn:
            # A new task's first turn need not read back what was written a moment ago.
            self._start(record, [change.received] if change.new and change.received else None)

    def _start(self, record: Record, received: list[Received] | None = None) -> None:
        async def start() -> None:
            await until_stored(lambda: self.workflows.start(record.id, record.turn))

        if not self._closing:
            self._starting[record.id] = record, received
            self._spawn(start())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = detached(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _run(self, task_id: str, number: int) -> None:
        """The body of a turn's workflow. Cancelling it leaves the workflow to be resumed."""
        workflow = asyncio.current_task()
        if self._closing or workflow is None:
            raise asyncio.CancelledError
        self._workflows.add(workflow)
        workflow.add_done_callback(self._workflows.discard)
        turn = await self._open(task_id, number)
        if turn is None:
            return
        self._per_owner[turn.record.owner] += 1
        work = asyncio.create_task(self._observe(turn))
        try:
            await asyncio.wait([work, turn.stopped], return_when=asyncio.FIRST_COMPLETED)
            if work.done() and not work.cancelled():
                work.result()
        finally:
            turn.stop()
            self._per_owner -= Counter([turn.record.owner])
            if self._running.get(task_id) is turn:
                del self._running[task_id]
            if work.cancel():
                await asyncio.wait([work], timeout=_UNWIND_SECONDS)

    async def _open(self, task_id: str, number: int) -> Turn | None:
        """Take the right to write for a turn, unless the task has moved past it."""
        starting = self._starting.get(task_id)
        recovered = starting is None or starting[0].turn != number
        if starting is None or recovered:
            record, received = await self._claim(task_id, number), None
        else:
            record, received = self._starting.pop(task_id)
        if record is None or record.turn != number or not record.pending:
            return None
        turn = Turn(self._host, record, received or [], recovered=recovered)
        if previous := self._running.get(task_id):
            previous.stop()
        self._running[task_id] = turn
        return turn

    async def _claim(self, task_id: str, number: int) -> Record | None:
        def claim(change: Change) -> None:
            if change.record.turn == number and change.record.pending:
                change.record.epoch += 1

        try:
            return (await until_stored(lambda: self._host.log.change(task_id, claim))).record
        except TaskNotFoundError:
            return None

    async def _observe(self, turn: Turn) -> None:
        with turn_of(self._host.name, turn.record, recovered=turn.recovered) as span:
            await self._work(turn, span)

    async def _work(self, turn: Turn, span: Span) -> None:
        record = turn.record
        if not turn.received:
            await turn.catch_up()
        if turn.writer.closed:
            return
        if turn.recovered or record.turn > 1:
            await turn.journal.resume(record.id, record.turn)
            written = await until_stored(
                lambda: self._host.database.read(lambda db: reading.keys(db, record.id))
            )
            turn.writer.remember(written)
        state, reason = pb.TASK_STATE_FAILED, ""
        try:
            if record.ended:
                await self._driver.clean_up(turn)
            else:
                await self._driver.drive(turn)
        except asyncio.CancelledError:
            if not turn.writer.closed:
                reason = "The agent's work was cancelled from within."
        except (Exception, SystemExit) as error:
            state, reason = _failure(error, record.id, span)
        if record.ended:
            await turn.release(record.received)
        elif reason:
            await turn.end(turn.events.status(state, reason))
        await turn.writer.flush()

    async def _abandon(self, stale: Record, status: str) -> None:
        """Deal with a turn whose workflow is over although the log still waits for it."""

        def decide(change: Change) -> None:
            record = change.record
            if not record.pending or record.turn != stale.turn:
                return
            logger.error("Task %s: its workflow ended as %s, with work left.", record.id, status)
            reason = "The service could not go on with this task. Its log has the cause."
            cleans_up = self._driver.cleans_up and not record.ended
            change.append(Entry.of(record.events.status(pb.TASK_STATE_FAILED, reason)))
            record.pending = False
            if cleans_up:
                record.next_turn()

        await self._host.log.change(stale.id, decide)


def _failure(error: BaseException, task_id: str, span: Span) -> tuple[pb.TaskState, str]:
    """What the caller is told. Only a `DeputizeError` is written for their eyes."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    span.fail(type(error).__name__, describe(error))
    if isinstance(error, DeputizeError):
        logger.info("Task %s failed: %s", task_id, describe(error))
        rejected = isinstance(error, RejectedError)
        return pb.TASK_STATE_REJECTED if rejected else pb.TASK_STATE_FAILED, str(error) or "Failed."
    logger.error("Task %s failed.", task_id, exc_info=error)
    reason = f"The agent failed with an internal error. Its log has the cause, under {task_id}."
    return pb.TASK_STATE_FAILED, reason
