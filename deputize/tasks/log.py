"""The task log: every task is an append-only list of events, and one small row.

An event is committed before anyone sees it. GetTask, streams and push all read this log.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.retry import patiently, until_stored
from deputize.storage import Database
from deputize.tasks import reading
from deputize.tasks.record import Change, LogEntry, Received, TaskRecord, owned

_BUFFER_BYTES = 1024 * 1024


class Follower:
    """Gives every event after `seq`, in order and once.

    A reader that keeps up is handed events from memory. One that falls behind is handed nothing,
    and reads the log at its own pace, so it holds up nobody and takes bounded memory.
    """

    def __init__(self, database: Database, task_id: str) -> None:
        self._database = database
        self.task_id = task_id
        self._buffer: deque[tuple[int, bytes]] = deque()
        self._buffered_bytes = 0
        self._behind = True
        self._woken = asyncio.Event()
        self._latest = 0
        self._ended = False
        self.seq = 0

    def start_after(self, seq: int) -> None:
        """Say where the reader's snapshot, taken after it began to follow, ends."""
        self.seq, self._behind = seq, self._latest > seq

    def offer(self, last: int, payloads: Sequence[bytes]) -> None:
        """Tell it that the log has reached `last`, with the final events if they are at hand."""
        self._latest = max(self._latest, last)
        reached = self._reached
        if last <= reached:
            return
        fits = self._buffered_bytes < _BUFFER_BYTES
        if fits and not self._behind and last - len(payloads) == reached:
            self._fill(list(enumerate(payloads, reached + 1)))
        else:
            self._behind = True
        self._woken.set()

    def end(self) -> None:
        """The service is stopping. The reader gets what there is, and may come back later."""
        self._ended = True
        self._woken.set()

    async def next(self) -> pb.StreamResponse | None:
        while not self._buffer:
            if self._behind:
                self._fill(await until_stored(lambda: self._database.read(self._page)))
                self._behind = self._latest > self._reached
                if self._behind and not self._buffer:
                    await asyncio.sleep(0.1)
            elif self._ended:
                return None
            else:
                self._woken.clear()
                await self._woken.wait()
        self.seq, payload = self._buffer.popleft()
        self._buffered_bytes -= len(payload)
        return pb.StreamResponse.FromString(payload)

    @property
    def _reached(self) -> int:
        return self._buffer[-1][0] if self._buffer else self.seq

    def _page(self, connection: sa.Connection) -> list[tuple[int, bytes]]:
        return reading.page(connection, self.task_id, self.seq)

    def _fill(self, numbered: Sequence[tuple[int, bytes]]) -> None:
        self._buffer.extend(numbered)
        self._buffered_bytes += sum(len(payload) for _, payload in numbered)


class TaskLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.listeners: list[Callable[[Change], None]] = []
        """Each is called after every commit that this process makes."""
        self.checks: list[Callable[[sa.Connection, TaskRecord], None]] = []
        """Each is called in the transaction that adds a task, and may raise to refuse it."""
        self.before_delete: list[Callable[[sa.Connection, Sequence[str]], None]] = []
        """Each is given the ids of expired tasks, in the transaction that deletes them."""
        self._followers: dict[str, set[Follower]] = {}
        self._ended = False

    async def write(self, work: Callable[[sa.Connection], Change]) -> Change:
        """Commit a change and announce it, even if whoever asked for it stops waiting."""

        def announced(connection: sa.Connection) -> Change:
            change = work(connection)
            if change.new:
                for check in self.checks:
                    check(connection, change.record)
            else:
                self.database.announce(change.record.id)
            return change

        def commit() -> asyncio.Future[Change]:
            committing = self.database.submit(announced)
            committing.add_done_callback(self._tell_listeners)
            return asyncio.shield(committing)

        return await patiently(commit)

    async def change(self, task_id: str, decide: Callable[[Change], None]) -> Change:
        """Lock a task's row, and commit what `decide` does to it."""

        def work(connection: sa.Connection) -> Change:
            record = TaskRecord.load(connection, task_id, lock=True)
            if record is None:
                raise TaskNotFoundError
            change = Change(record)
            decide(change)
            return change.save(connection)

        return await self.write(work)

    async def get(
        self, task_id: str, owner: str, history: int | None = None
    ) -> tuple[TaskRecord, pb.Task]:
        def read(connection: sa.Connection) -> tuple[TaskRecord, pb.Task]:
            record = owned(connection, task_id, owner)
            return record, reading.snapshot(connection, task_id, record.seq, history)

        return await self.database.read(read)

    async def record(self, task_id: str, owner: str) -> TaskRecord:
        return await self.database.read(lambda connection: owned(connection, task_id, owner))

    async def owner_of(self, task_id: str) -> str:
        """For an operator, who may read anyone's task."""
        if task_id.isprintable() and (
            record := await self.database.read(lambda db: TaskRecord.load(db, task_id))
        ):
            return record.owner
        raise TaskNotFoundError

    async def received(self, task_id: str) -> list[Received]:
        return await self.database.read(lambda connection: reading.received(connection, task_id))

    async def results(self, task_id: str) -> dict[str, Any]:
        return await self.database.read(lambda db: reading.step_results(db, task_id))

    @contextmanager
    def follow(self, task_id: str) -> Iterator[Follower]:
        follower = Follower(self.database, task_id)
        if self._ended:
            follower.end()
        followers = self._followers.setdefault(task_id, set())
        followers.add(follower)
        try:
            yield follower
        finally:
            followers.remove(follower)
            if not followers:
                del self._followers[task_id]

    def followed(self) -> set[str]:
        return set(self._followers)

    def is_followed(self, task_id: str) -> bool:
        return task_id in self._followers

    def offer(self, record: TaskRecord, last: Sequence[LogEntry] = ()) -> None:
        """Tell a task's followers how far it has come, with its last events if they are at hand."""
        if followers := self._followers.get(record.id):
            payloads = [entry.payload for entry in last]
            for follower in followers:
                follower.offer(record.seq, payloads)

    def end_followers(self) -> None:
        self._ended = True
        for followers in self._followers.values():
            for follower in followers:
                follower.end()

    def _tell_listeners(self, committing: asyncio.Future[Change]) -> None:
        if committing.exception() is None:
            change = committing.result()
            self.offer(change.record, change.entries)
            for listener in self.listeners:
                listener(change)
