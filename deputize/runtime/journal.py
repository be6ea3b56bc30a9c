"""What a turn writes: the results of its steps, and its events."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError
from dbos import DBOS
from dbos import error as dbos_errors

from deputize.retry import until_stored
from deputize.runtime.workflows import checkpoint, detached, few_at_once, workflow_id
from deputize.storage import Database, storage_errors
from deputize.tasks import Change, LogEntry, TaskLog, TaskRecord

T = TypeVar("T")

_CHECKPOINT: Any = {"name": "results"}

Edit = Callable[[Change], None]

_MAX_WAITING = 500
_MAX_WAITING_BYTES = 512 * 1024


class Journal:
    """Used inside a turn's workflow.

    DBOS replays by position, so concurrent branches that finish in another order would silently
    swap results, and a new workflow would know nothing of the last. Each checkpoint is therefore
    a map of results by key, and a resumed task reads those of all its turns at once.

    Results are stored in the order given. Those that wait for one checkpoint share the next.
    Once the workflow is another replica's, `on_lost` is called and whoever waits is cancelled.
    """

    def __init__(self, database: Database, workflow: str, on_lost: Callable[[], None]) -> None:
        self.lost = False
        self._database, self._workflow = database, workflow
        self._on_lost = on_lost
        self.results: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}
        self._next: asyncio.Task[None] | None = None
        self._last: asyncio.Task[None] | None = None

    async def resume(self, task_id: str, turn: int) -> None:
        self.results, filled = await _read(task_id, turn)
        if not self._database.shared:
            return
        # Move this workflow past the positions that it filled before the crash.
        for _ in range(filled):
            async with few_at_once:
                await self._checkpoint({})

    async def confirm(self) -> None:
        """Return only if the workflow is still this one's to run."""
        await self._save(self._last)

    def put(self, key: str, result: Any) -> None:
        """Store a result soon."""
        self.results[key] = self._unsaved[key] = result
        if self._next is None:
            self._next = self._last = asyncio.create_task(self._save(self._last))

    async def flush(self) -> None:
        """Wait until every result given so far is stored."""
        if self._last is not None:
            await asyncio.shield(self._last)

    async def record(self, key: str, result: Any) -> None:
        self.put(key, result)
        await self.flush()

    async def _save(self, previous: asyncio.Task[None] | None) -> None:
        if previous is not None:
            await previous
        if not self._database.shared:
            work = checkpoint(self._workflow, _CHECKPOINT["name"], self._take())
            await until_stored(lambda: self._database.write(work))
            return
        async with few_at_once:
            results = self._take()
            # DBOS notices that a successor has the workflow only past what that one has filled.
            while not await self._checkpoint(results):
                pass

    def _take(self) -> dict[str, Any]:
        results, self._unsaved, self._next = self._unsaved, {}, None
        return results

    async def _checkpoint(self, results: dict[str, Any]) -> bool:
        """False if this position was filled already: DBOS then stores nothing, and says nothing."""
        stored = False

        def give() -> dict[str, Any]:
            nonlocal stored
            stored = True
            return results

        try:
            await _insist(lambda: DBOS.run_step_async(_CHECKPOINT, give))
        except dbos_errors.DBOSWorkflowConflictIDError:
            self.lost = True
            self._on_lost()
            raise asyncio.CancelledError from None
        return stored


async def results_of(database: Database, task_id: str) -> dict[str, Any]:
    """The results of a task's finished steps by key, oldest first."""
    record = await database.read(lambda connection: TaskRecord.load(connection, task_id))
    return (await _read(task_id, record.turn if record else 0))[0]


async def _read(task_id: str, turns: int) -> tuple[dict[str, Any], int]:
    results: dict[str, Any] = {}
    steps = []
    for turn in range(1, turns + 1):
        steps = await _checkpoints(workflow_id(task_id, turn))
        for step in steps:
            results.update(step["output"] or {})
    return results, max((step["function_id"] for step in steps), default=0)


async def _checkpoints(workflow: str) -> list[Any]:
    async with few_at_once:
        return await _insist(lambda: detached(DBOS.list_workflow_steps_async(workflow)))


async def _insist(call: Callable[[], Awaitable[T]]) -> T:
    async def attempt() -> T:
        with storage_errors():
            return await call()

    return await until_stored(attempt)


class TurnWriter:
    """The agent does not wait for each commit: what it writes meanwhile shares the next one.

    Events follow the journal's entries so far, so that no caller sees a result that a crash loses.
    """

    def __init__(self, log: TaskLog, record: TaskRecord, journal: Journal) -> None:
        self._log, self._journal = log, journal
        self._task_id, self._epoch = record.id, record.epoch
        self._written: set[str] = set()
        self._waiting: list[LogEntry | Edit] = []
        self._waiting_bytes = 0
        self._next: asyncio.Future[None] | None = None
        self._last: asyncio.Future[None] | None = None
        self._committing: asyncio.Task[None] | None = None
        self._error: Exception | None = None
        self.closed = False

    def add(self, event: pb.StreamResponse, key: str | None = None) -> bool:
        """Queue an event, unless an earlier try of this task wrote one under the same key."""
        if key is not None:
            if key in self._written:
                return False
            self._written.add(key)
        entry = LogEntry.of(event, key)
        self._waiting_bytes += len(entry.payload)
        self.edit(entry)
        return True

    @property
    def unused(self) -> bool:
        return self._last is None and not self._written

    def remember(self, keys: set[str]) -> None:
        self._written |= keys

    def wrote(self, key: str) -> bool:
        return key in self._written

    def edit(self, edit: LogEntry | Edit) -> None:
        """Queue a change to the task's row, committed with the events queued around it."""
        if self.closed:
            return
        self._waiting.append(edit)
        if self._next is None:
            self._next = self._last = asyncio.get_running_loop().create_future()
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_all())

    async def keep_pace(self) -> None:
        """Hold back an agent that writes faster than the database."""
        if len(self._waiting) >= _MAX_WAITING or self._waiting_bytes >= _MAX_WAITING_BYTES:
            await self.flush()

    async def flush(self) -> None:
        """Wait until everything queued so far is committed."""
        if self._last is not None:
            await asyncio.shield(self._last)
        if self._error is not None:
            raise self._error

    async def _commit_all(self) -> None:
        try:
            while self._next is not None:
                edits, done = self._waiting, self._next
                self._waiting, self._waiting_bytes, self._next = [], 0, None
                try:
                    if self._error is None:
                        await self._journal.flush()
                        await self._commit(edits)
                except Exception as error:
                    # Later events must not follow a gap. The turn fails at its next flush.
                    self._error = error
                done.set_result(None)
        except asyncio.CancelledError:
            # The journal was lost to another replica, so these events are never written.
            done.cancel()
            if self._next is not None:
                self._next.cancel()
            raise
        finally:
            self._committing = None

    async def _commit(self, edits: Sequence[LogEntry | Edit]) -> None:
        stamp = secrets.randbits(63)

        def apply(change: Change) -> None:
            # After a cancel or a takeover the epoch has moved on, and this writer is refused.
            if change.record.epoch != self._epoch or change.record.stamp == stamp:
                return
            change.record.stamp = stamp
            for edit in edits:
                if isinstance(edit, LogEntry):
                    change.append(edit)
                else:
                    edit(change)

        try:
            await until_stored(lambda: self._log.change(self._task_id, apply))
        except TaskNotFoundError:
            self.closed = True
