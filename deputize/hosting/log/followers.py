"""Readers that are told of a task's events as they are committed."""

import asyncio
from collections import deque
from collections.abc import Sequence

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.hosting.log import reading
from deputize.storage.database import Database
from deputize.storage.retry import until_stored

_BUFFER_BYTES = 1024 * 1024


class Follower:
    """Gives every event after `seq`, in order and once.

    A reader that keeps up is handed events from memory. One that falls behind is handed nothing,
    and reads the log at its own pace, so it holds up nobody and takes bounded memory.
    """

    def __init__(self, database: Database, task_id: str) -> None:
        self._database = database
        self.task_id = task_id
        self._buffer: deque[bytes] = deque()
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
        reached = self.seq + len(self._buffer)
        if last <= reached:
            return
        fits = self._buffered_bytes < _BUFFER_BYTES
        if fits and not self._behind and last - len(payloads) == reached:
            self._fill(payloads)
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
                payloads = await until_stored(lambda: self._database.read(self._page))
                self._fill(payloads)
                self._behind = self._latest > self.seq + len(payloads)
                if self._behind and not payloads:
                    await asyncio.sleep(0.1)
            elif self._ended:
                return None
            else:
                self._woken.clear()
                await self._woken.wait()
        payload = self._buffer.popleft()
        self._buffered_bytes -= len(payload)
        self.seq += 1
        return pb.StreamResponse.FromString(payload)

    def _page(self, connection: sa.Connection) -> list[bytes]:
        return reading.page(connection, self.task_id, self.seq)

    def _fill(self, payloads: Sequence[bytes]) -> None:
        self._buffer.extend(payloads)
        self._buffered_bytes += sum(map(len, payloads))
