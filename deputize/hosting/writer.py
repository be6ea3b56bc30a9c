"""A turn's pen: it writes the agent's events to the log, in groups, while it has the right to."""

import asyncio
import secrets
from collections.abc import Callable, Sequence

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.hosting.events import Entry
from deputize.hosting.log import TaskLog
from deputize.hosting.log.record import Change, Record
from deputize.storage.journal import Journal
from deputize.storage.retry import until_stored

Edit = Callable[[Change], None]

_MAX_WAITING = 500
_MAX_WAITING_BYTES = 512 * 1024


class Writer:
    """The agent does not wait for each commit: what it writes meanwhile shares the next one.

    Events follow the journal's entries so far, so that no caller sees a result that a crash loses.
    """

    def __init__(self, log: TaskLog, record: Record, journal: Journal) -> None:
        self._log, self._journal = log, journal
        self._task_id, self._epoch = record.id, record.epoch
        self._written: set[str] = set()
        self._waiting: list[Entry | Edit] = []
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
        entry = Entry.of(event, key)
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

    def edit(self, edit: Entry | Edit) -> None:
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

    async def _commit(self, edits: Sequence[Entry | Edit]) -> None:
        stamp = secrets.randbits(63)

        def apply(change: Change) -> None:
            # After a cancel or a takeover the epoch has moved on, and this writer is refused.
            if change.record.epoch != self._epoch or change.record.stamp == stamp:
                return
            change.record.stamp = stamp
            for edit in edits:
                if isinstance(edit, Entry):
                    change.append(edit)
                else:
                    edit(change)

        try:
            await until_stored(lambda: self._log.change(self._task_id, apply))
        except TaskNotFoundError:
            self.closed = True
