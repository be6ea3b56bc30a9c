"""The response that carries every A2A stream over HTTP."""

import asyncio

import pytest

from deputize.hosting import streams


class Connection:
    """The server's side of ASGI. While `open` is clear, the caller is not reading."""

    def __init__(self, events, method="POST"):
        self.bodies, self.open, self.left = asyncio.Queue(), asyncio.Event(), asyncio.Event()
        self.open.set()
        response = streams.EventStream(events)
        self.serving = asyncio.create_task(response({"method": method}, self._receive, self._send))

    async def _receive(self):
        await self.left.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message):
        if body := message.get("body"):
            self.bodies.put_nowait(body)
            await self.open.wait()


async def test_events_that_are_ready_share_a_write_and_none_waits_for_the_next():
    go_on = asyncio.Event()

    async def events():
        yield {"data": "a"}
        yield {"data": "b"}
        await go_on.wait()
        yield {"event": "error", "data": "c"}

    connection = Connection(events())
    assert await connection.bodies.get() == b"data: a\r\n\r\ndata: b\r\n\r\n"
    go_on.set()
    await connection.serving
    assert connection.bodies.get_nowait() == b"event: error\r\ndata: c\r\n\r\n"


async def test_a_silent_stream_is_pinged_and_closed_when_its_caller_leaves(monkeypatch):
    monkeypatch.setattr(streams, "PING_SECONDS", 0.01)
    closed = asyncio.Event()

    async def events():
        try:
            yield await asyncio.Future()
        finally:
            closed.set()

    connection = Connection(events())
    assert [await connection.bodies.get() for _ in range(2)] == [b": ping\r\n\r\n"] * 2
    connection.left.set()
    await connection.serving
    await closed.wait()


async def test_little_is_read_ahead_of_a_slow_caller_who_then_gets_everything():
    made = []

    async def events():
        for number in range(1000):
            made.append(f"{number:1000}")
            yield {"data": made[-1]}

    connection = Connection(events())
    connection.open.clear()
    received = await connection.bodies.get()
    await asyncio.sleep(0.05)
    assert len(made) < 150
    connection.open.set()
    await connection.serving
    while not connection.bodies.empty():
        received += connection.bodies.get_nowait()
    assert received.decode() == "".join(f"data: {n:1000}\r\n\r\n" for n in range(1000))


async def test_a_fault_breaks_the_stream_after_its_earlier_events():
    async def events():
        yield {"data": "a"}
        raise LookupError

    connection = Connection(events())
    with pytest.raises(LookupError):
        await connection.serving
    assert connection.bodies.get_nowait() == b"data: a\r\n\r\n"


async def test_head_does_not_wait_for_events():
    async def events():
        yield await asyncio.Future()

    connection = Connection(events(), "HEAD")
    await connection.serving
    assert connection.bodies.empty()
