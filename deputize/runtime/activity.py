"""Telling when a task can do nothing more until a person replies."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_SETTLE_SECONDS = 0.03
_SETTLE_CYCLES = 30

_enclosing: ContextVar[tuple[object, ...]] = ContextVar("enclosing", default=())


class Activity:
    """Work is marked `busy`. A busy stretch that is waiting for a reply does not count."""

    def __init__(self) -> None:
        self._busy: set[object] = set()
        self._blocked: Counter[object] = Counter()
        self._changes = 0
        self._idle: asyncio.Future[None] | None = None
        self._settling: asyncio.Task[None] | None = None

    @contextmanager
    def busy(self) -> Iterator[None]:
        stretch = object()
        token = _enclosing.set((*_enclosing.get(), stretch))
        self._busy.add(stretch)
        self._changes += 1
        try:
            yield
        finally:
            _enclosing.reset(token)
            self._busy.remove(stretch)
            self._check()

    async def wait(self, replies: Sequence[asyncio.Future[Any]]) -> bool:
        """Wait for one of the replies. False means that nothing else is running either."""
        if any(reply.done() for reply in replies):
            return True
        if self._idle is None or self._idle.done():
            self._idle = asyncio.get_running_loop().create_future()
        blocked = Counter(_enclosing.get())
        self._blocked += blocked
        try:
            self._check()
            await asyncio.wait([*replies, self._idle], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._blocked -= blocked
            self._changes += 1
        return any(reply.done() for reply in replies)

    def _check(self) -> None:
        self._changes += 1
        if self._idle is not None and self._settling is None and self._is_quiet():
            self._settling = asyncio.create_task(self._settle())

    def _is_quiet(self) -> bool:
        return self._busy <= self._blocked.keys()

    async def _settle(self) -> None:
        """A branch that has finished one stretch gets the time to begin its next."""
        seen = None
        while self._is_quiet() and seen != self._changes:
            seen = self._changes
            await asyncio.sleep(_SETTLE_SECONDS)
            # On a loaded machine the time alone can pass within one cycle of the event loop.
            for _ in range(_SETTLE_CYCLES):
                await asyncio.sleep(0)
        self._settling = None
        if self._is_quiet() and self._idle is not None:
            self._idle.set_result(None)
            self._idle = None
