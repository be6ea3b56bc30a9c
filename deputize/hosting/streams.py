"""Sending a stream of server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Self

from sse_starlette.event import ensure_bytes
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

# Proxies close a connection that stays silent.
PING_SECONDS = 15.0
_PING = b": ping\r\n\r\n"
_BATCH_BYTES = 64 * 1024
_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
}


class EventStream(Response):
    """Events that were committed together go out in one write.

    sse-starlette's response spends five tasks on a stream, and a system call on each event.
    """

    def __init__(self, events: AsyncGenerator[Any]) -> None:
        self.status_code = 200
        self.init_headers(_HEADERS)
        self.first: Any = None
        """An event that was taken from `events` already, until it is sent."""
        self._events = events
        self._batch: list[bytes] = []
        self._batch_bytes = 0
        self._due, self._taken = asyncio.Event(), asyncio.Event()

    @classmethod
    async def once_begun(cls, events: AsyncGenerator[Any]) -> Self:
        """Wait for the first event, so that a refusal can still set the response's status."""
        stream = cls(events)
        stream.first = await anext(events, None)
        return stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        if scope["method"] != "HEAD":
            await self._relay(receive, send)
        await send({"type": "http.response.body", "body": b""})

    async def _relay(self, receive: Receive, send: Send) -> None:
        """Send events until there are no more, or the caller has left."""
        reading, leaving = asyncio.create_task(self._read()), asyncio.create_task(_leaves(receive))
        for task in (reading, leaving):
            task.add_done_callback(lambda _: self._due.set())
        try:
            while self._batch or not reading.done():
                timer = asyncio.get_running_loop().call_later(PING_SECONDS, self._add, _PING)
                await self._due.wait()
                timer.cancel()
                if leaving.done():
                    return
                await send({"type": "http.response.body", "body": self._take(), "more_body": True})
            reading.result()
        finally:
            leaving.cancel()
            reading.cancel()

    async def _read(self) -> None:
        async with aclosing(self._events):
            if self.first is not None:
                self._add(ensure_bytes(self.first, "\r\n"))
                self.first = None
            async for event in self._events:
                self._add(ensure_bytes(event, "\r\n"))
                if self._batch_bytes >= _BATCH_BYTES:
                    self._taken.clear()
                    await self._taken.wait()

    def _add(self, chunk: bytes) -> None:
        self._batch.append(chunk)
        self._batch_bytes += len(chunk)
        self._due.set()

    def _take(self) -> bytes:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        self._due.clear()
        self._taken.set()
        return b"".join(batch)


async def _leaves(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
