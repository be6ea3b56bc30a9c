"""The task log: every task is an append-only list of events, and one small row.

An event is committed before anyone sees it. GetTask, streams and push all read this log.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.hosting.events import Entry
from deputize.hosting.log import reading
from deputize.hosting.log.followers import Follower
from deputize.hosting.log.record import Change, Record
from deputize.storage.database import Database

MIGRATIONS = Path(__file__).parent / "migrations"


class TaskLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.listeners: list[Callable[[Change], None]] = []
        """Each is called after every commit that this process makes."""
        self._followers: dict[str, set[Follower]] = {}
        self._ended = False

    async def write(self, work: Callable[[sa.Connection], Change]) -> Change:
        """Commit a change and announce it, even if whoever asked for it stops waiting."""

        def announced(connection: sa.Connection) -> Change:
            change = work(connection)
            if not change.new:
                self.database.announce(change.record.id)
            return change

        async def commit() -> Change:
            change = await self.database.write(announced)
            self.offer(change.record, change.entries)
            for listener in self.listeners:
                listener(change)
            return change

        return await asyncio.shield(commit())

    async def change(self, task_id: str, decide: Callable[[Change], None]) -> Change:
        """Lock a task's row, and commit what `decide` does to it."""

        def work(connection: sa.Connection) -> Change:
            record = Record.load(connection, task_id, lock=True)
            if record is None:
                raise TaskNotFoundError
            change = Change(record)
            decide(change)
            return change.save(connection)

        return await self.write(work)

    async def get(self, task_id: str, owner: str) -> tuple[Record, pb.Task]:
        def read(connection: sa.Connection) -> tuple[Record, pb.Task]:
            record = owned(connection, task_id, owner)
            return record, reading.snapshot(connection, task_id, record.seq)

        return await self.database.read(read)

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

    def offer(self, record: Record, last: Sequence[Entry] = ()) -> None:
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


def owned(connection: sa.Connection, task_id: str, owner: str, *, lock: bool = False) -> Record:
    """A caller's task. Someone else's is as unknown as one that never was (3.3.2, 13.1)."""
    record = Record.load(connection, task_id, lock=lock) if task_id.isprintable() else None
    if record is None or record.owner != owner or record.direct:
        raise TaskNotFoundError
    return record
