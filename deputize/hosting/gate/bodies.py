"""Reads a request's body, but no further than its limit."""

import asyncio

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from deputize.errors import RefusedError


def too_large(limit: int) -> RefusedError:
    return RefusedError(f"The request is larger than the limit of {limit} bytes.", status=413)


async def read_body(receive: Receive, *, limit: int, idle_seconds: float) -> bytes:
    """A chunked body states no length, so it is refused at the chunk that passes the limit."""
    chunks: list[bytes] = []
    size = 0
    while True:
        try:
            async with asyncio.timeout(idle_seconds):
                message = await receive()
        except TimeoutError:
            problem = f"The request's body stopped for {idle_seconds:g} seconds."
            raise RefusedError(problem, status=408) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > limit:
            raise too_large(limit)
        if not message.get("more_body"):
            return b"".join(chunks)


def replay(body: bytes, receive: Receive) -> Receive:
    """Hand over a body that has been read, and hold no copy of it while a stream stays open."""
    unread = [body]

    async def replaying() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replaying
