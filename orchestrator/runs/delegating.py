"""Driving a task that delegates."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError

from deputize.auth.caller import Caller
from deputize.protocol import now_ms
from deputize.runtime import Driver, Turn
from deputize.schemas.usage import Budget
from deputize.settings import Settings

from .brief import Brief
from .clean_up import cancel_loose
from .directory import Directory
from .ledger import Ledger
from .meter import spent


class DelegatingDriver(Driver):
    """However its task ends, the remote tasks that it leaves behind are cancelled."""

    delegates = True
    cleans_up = True

    @abstractmethod
    def directory(self, caller: Caller) -> Directory: ...

    @abstractmethod
    async def work(self, turn: Turn) -> None:
        """Attach the answer, or raise."""

    async def drive(self, turn: Turn) -> None:
        turn.set_status(turn.events.status(pb.TASK_STATE_WORKING), "started")
        try:
            await self.work(turn)
        finally:
            turn.needs_clean_up = bool(Ledger(turn.journal).loose())
        await turn.end(turn.events.status(pb.TASK_STATE_COMPLETED))

    async def clean_up(self, turn: Turn) -> None:
        await cancel_loose(turn, self.directory(turn.caller))


def check_depth(brief: Brief, settings: Settings) -> None:
    if brief.depth >= settings.max_depth:
        raise InvalidParamsError(
            f"The work has been delegated {brief.depth} times in a row, which is the depth limit "
            "(max_depth). Do these networks delegate to each other in a circle?"
        )


@asynccontextmanager
async def time_limit(turn: Turn, budget: Budget) -> AsyncIterator[None]:
    """Time counts from the task's acceptance, but not while it waits for a person."""
    record, left = turn.record, budget.seconds
    if left is not None:
        left -= (now_ms() - record.created_at - record.waited) / 1000
    try:
        async with asyncio.timeout(left) as limit:
            yield
    except TimeoutError:
        if not limit.expired():
            raise
        raise spent(f"{budget.seconds:g} seconds") from None
