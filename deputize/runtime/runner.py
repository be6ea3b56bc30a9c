"""Starts, stops and resumes the turns of a service's tasks."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from a2a.utils.errors import TaskNotFoundError

from deputize.auth.exchange import needs_callers_token
from deputize.retry import until_stored
from deputize.runtime.driver import Driver, drive
from deputize.runtime.host import Host
from deputize.runtime.turn import Turn
from deputize.runtime.workflows import Workflows, detached, workflow_id
from deputize.storage import Membership, this_process
from deputize.tasks import Change, Received, TaskRecord

_UNWIND_SECONDS = 1
_MAX_STAYING = 32


class TurnRunner:
    """DBOS says who runs a turn, and the log's epoch follows: whoever is given one claims it.

    The exception is a turn that this process has just made and starts itself, which nobody else
    can have written to.
    """

    def __init__(self, host: Host, driver: Driver, membership: Membership | None) -> None:
        self.driver = driver
        self.draining = False
        self._host = host
        self._membership = membership
        self._never_hands_over = driver.delegates and needs_callers_token(host.settings)
        self._running: dict[str, Turn] = {}
        self._starting: dict[str, tuple[TaskRecord, list[Received] | None]] = {}
        self._may_stay: set[Turn] = set()
        self._background: set[asyncio.Task[Any]] = set()
        self._workflows: set[asyncio.Task[Any]] = set()
        self._closing = False
        self.workflows = Workflows(host.database, self._run)
        host.log.listeners.append(self._changed)

    def running(self) -> int:
        """How many turns this process is working on or about to."""
        staying = sum(turn.staying for turn in list(self._may_stay))
        return len(self._running) + len(self._starting) - staying

    def holds(self, task_id: str) -> bool:
        return task_id in self._running or task_id in self._starting

    def held(self) -> set[str]:
        return self._running.keys() | self._starting.keys()

    def notice(self, record: TaskRecord) -> None:
        """Learn of a task's row as some replica, maybe this one, has left it."""
        if starting := self._starting.get(record.id):
            if record.epoch > starting[0].epoch:
                del self._starting[record.id]
            else:
                self._starting[record.id] = starting[0], None
        if turn := self._running.get(record.id):
            if record.epoch > turn.record.epoch:
                turn.yield_to(record)
            elif record.received > len(turn.received) and not record.ended:
                self._spawn(turn.catch_up())

    def start_late(self, record: TaskRecord) -> None:
        """Start a turn that has no workflow. Another replica may be about to, so it is queued."""
        if self._membership is not None:
            self._enqueue(record, this_process())
        elif not self.holds(record.id):
            self._start(record)

    async def close(self, drain_seconds: float) -> None:
        """Give running turns a moment, and leave the rest to be resumed."""
        self.draining = True
        for turn in self._running.values():
            turn.leave()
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
        await self.workflows.close()

    def _changed(self, change: Change) -> None:
        record = change.record
        self.notice(record)
        if not change.starts_turn or self._closing:
            return
        if (
            self._membership
            and not self._never_hands_over
            and (other := self._membership.less_busy())
        ):
            self._enqueue(record, other)
        else:
            # A new task's first turn need not read back what was written a moment ago.
            self._start(record, [change.received] if change.new and change.received else None)

    def _find_room(self, turn: Turn) -> bool:
        """Let a turn stay, unless the reply must start one wherever it brings its token."""
        if len(self._may_stay) < _MAX_STAYING and not self._never_hands_over:
            self._may_stay.add(turn)
        return turn in self._may_stay and not self.draining

    def _start(self, record: TaskRecord, received: list[Received] | None = None) -> None:
        self._starting[record.id] = record, received
        self._spawn(until_stored(lambda: self.workflows.start(record.id, record.turn)))

    def _enqueue(self, record: TaskRecord, replica: str) -> None:
        turn = record.id, record.turn, record.epoch
        self._spawn(until_stored(lambda: self.workflows.enqueue(*turn, replica)))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = detached(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _run(self, task_id: str, number: int, queued_at: int) -> None:
        """The body of a turn's workflow. Cancelling it leaves the workflow to be resumed.

        `queued_at` is the task's epoch when the turn was put in the queue, if it was.
        """
        workflow = asyncio.current_task()
        leave_to_others = self.draining and task_id not in self._starting
        if self._closing or workflow is None or leave_to_others:
            raise asyncio.CancelledError
        self._workflows.add(workflow)
        workflow.add_done_callback(self._workflows.discard)
        while turn := await self._open(task_id, number, queued_at):
            await self._run_turn(turn)
            if not turn.displaced:
                return
            # A replica that woke from a pause may have claimed a turn that was no longer its own.
            if not await self.workflows.is_ours():
                raise asyncio.CancelledError

    async def _open(self, task_id: str, number: int, queued_at: int) -> Turn | None:
        """Take the right to write for a turn, unless the task has moved past it."""
        starting = self._starting.get(task_id)
        if starting and starting[0].turn == number and not queued_at:
            record, received = self._starting.pop(task_id)
            recovered = False
        elif claimed := await self._claim(task_id, number):
            record, received, recovered = claimed, None, claimed.epoch != queued_at + 1
        else:
            return None
        turn = Turn(
            self._host, record, received or [], recovered=recovered, find_room=self._find_room
        )
        if previous := self._running.get(task_id):
            previous.yield_to(record)
        self._running[task_id] = turn
        return turn

    async def _claim(self, task_id: str, number: int) -> TaskRecord | None:
        def is_due(record: TaskRecord) -> bool:
            return record.turn == number and record.pending

        def claim(change: Change) -> None:
            if is_due(change.record):
                change.record.epoch += 1

        try:
            record = (await until_stored(lambda: self._host.log.change(task_id, claim))).record
        except TaskNotFoundError:
            return None
        return record if is_due(record) else None

    async def _run_turn(self, turn: Turn) -> None:
        record = turn.record
        work = asyncio.create_task(self._drive(turn))
        try:
            await asyncio.wait([work, turn.stopped], return_when=asyncio.FIRST_COMPLETED)
            if work.done() and not work.cancelled():
                work.result()
        finally:
            turn.stop()
            self._may_stay.discard(turn)
            if self._running.get(record.id) is turn:
                del self._running[record.id]
            if work.cancel():
                await asyncio.wait([work], timeout=_UNWIND_SECONDS)
        # A clean-up waits for this workflow to end, and then reads the results.
        await turn.writer.flush()

    async def _drive(self, turn: Turn) -> None:
        record = turn.record
        if record.ended:
            # Until the last turn hears of the cancel, it may record more that needs cleaning up.
            await detached(self.workflows.until_ended(workflow_id(record.id, record.turn - 1)))
        await drive(turn, self.driver)
