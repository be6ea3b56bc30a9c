"""What a turn writes to the task log: its events, and the results of its steps."""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.retry import until_stored
from deputize.tasks import Change, LogEntry, TaskLog, TaskRecord

Edit = Callable[[Change], None]

_MAX_WAITING = 500
_MAX_WAITING_BYTES = 512 * 1024
_LINGER_SECONDS = 0.01


class TurnWriter:
    """Commits in the order given, for as long as the task's epoch is the turn's.

    The agent does not wait for each commit: what it writes in the next moment shares it, unless
    `flush` comes first. So a step's events are never stored after its result, nor is a result
    stored after an event that tells of it.
    """

    def __init__(self, log: TaskLog, record: TaskRecord) -> None:
        self.closed = False
        """It takes no more events."""
        self.superseded = False
        """A commit has found that the epoch has moved on."""
        self.unused = True
        """No turn of the task has written an event."""
        self._log = log
        self._task_id, self._epoch, self._stamp = record.id, record.epoch, record.stamp
        self._new_stamps = count(secrets.randbits(62))
        self._written: set[str] = set()
        self._edits: list[LogEntry | Edit] = []
        self._results: dict[str, Any] = {}
        self._waiting_bytes = 0
        self._lingering: asyncio.TimerHandle | None = None
        self._next: asyncio.Task[None] | None = None
        self._last: asyncio.Task[None] | None = None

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

    def remember(self, keys: set[str]) -> None:
        self._written |= keys
        self.unused = self.unused and not keys

    def wrote(self, key: str) -> bool:
        return key in self._written

    def keys_written(self) -> int:
        return len(self._written)

    def edit(self, edit: LogEntry | Edit) -> None:
        """Queue a change to the task's row, committed with the events queued around it."""
        if not self.closed:
            self.unused = False
            self._edits.append(edit)
            self._commit_soon()

    def add_result(self, key: str, result: Any) -> None:
        self._results[key] = result
        self._commit_soon()

    async def keep_pace(self) -> None:
        """Hold back an agent that writes faster than the database."""
        if len(self._edits) >= _MAX_WAITING or self._waiting_bytes >= _MAX_WAITING_BYTES:
            await self.flush()

    async def flush(self) -> None:
        """Wait until everything queued so far is committed or refused."""
        self._stop_lingering()
        if self._last is not None:
            await asyncio.shield(self._last)

    def _commit_soon(self) -> None:
        if self._next is None and self._lingering is None:
            loop = asyncio.get_running_loop()
            self._lingering = loop.call_later(_LINGER_SECONDS, self._stop_lingering)

    def _stop_lingering(self) -> None:
        if self._lingering is not None:
            self._lingering.cancel()
            self._lingering = None
            self._next = self._last = asyncio.create_task(self._commit_after(self._last))

    async def _commit_after(self, previous: asyncio.Task[None] | None) -> None:
        # Nothing may follow a gap, so an error fails every later commit, and the turn with it.
        if previous is not None:
            await previous
        edits, results = self._edits, self._results
        self._edits, self._results, self._waiting_bytes, self._next = [], {}, 0, None
        await self._commit(edits, json.dumps(results, separators=(",", ":")) if results else "")

    async def _commit(self, edits: Sequence[LogEntry | Edit], results: str) -> None:
        stamp = next(self._new_stamps)

        def apply(change: Change) -> None:
            record = change.record
            current = record.epoch == self._epoch
            # A cancel raises the epoch too, but the clean-up needs the last results, such as a
            # remote task's id. They are taken if no other turn has written since this one did.
            is_last = record.ended and record.stamp == self._stamp
            if record.stamp == stamp or not (current or is_last):
                return
            record.stamp, change.results = stamp, results
            for edit in edits if current else ():
                if isinstance(edit, LogEntry):
                    change.append(edit)
                else:
                    edit(change)

        try:
            record = (await until_stored(lambda: self._log.change(self._task_id, apply))).record
        except TaskNotFoundError:
            self.closed = self.superseded = True
            return
        self.superseded = record.epoch != self._epoch
        if record.stamp == stamp:
            self._stamp = stamp


class Journal:
    """The results of a task's finished steps, from all its turns.

    A result is found by its key and not by its position, so concurrent branches may finish in any
    order, and a new release can resume a task that an older one began.
    """

    def __init__(self, writer: TurnWriter) -> None:
        self.results: dict[str, Any] = {}
        self._writer = writer

    def put(self, key: str, result: Any) -> None:
        """Store a result soon."""
        self.results[key] = result
        self._writer.add_result(key, result)

    async def flush(self) -> None:
        """Wait until every result so far is stored. Cancels a caller whose turn is superseded."""
        await self._writer.flush()
        if self._writer.superseded:
            raise asyncio.CancelledError

    async def record(self, key: str, result: Any) -> None:
        self.put(key, result)
        await self.flush()
