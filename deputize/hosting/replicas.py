"""Acting on what a service's other replicas do: write to tasks, hand over turns, and die."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from deputize.hosting.log import reading
from deputize.hosting.push.courier import Courier
from deputize.hosting.reconcile import reconcile
from deputize.hosting.service import Host
from deputize.hosting.turns import Turns
from deputize.storage.database import PROCESS
from deputize.storage.retry import until_stored

if TYPE_CHECKING:
    from deputize.storage.roster import Roster

_SWEEP_SECONDS = 30


class Replicas:
    def __init__(self, host: Host, roster: Roster, turns: Turns, courier: Courier) -> None:
        self._host, self._roster, self._turns, self._courier = host, roster, turns, courier
        self._sweep_due = asyncio.Event()
        roster.load = lambda: None if turns.draining else turns.running()
        host.database.on_doubt = self._sweep_due.set

    async def listen(self) -> None:
        roster = self._roster
        while await roster.news.wait():
            roster.news.clear()
            if roster.dead or roster.missed:
                roster.missed = False
                self._sweep_due.set()
            heard, roster.heard = roster.heard, set()
            if PROCESS in heard:
                self._turns.workflows.wake()
            await self._refresh(heard)

    async def sweep(self) -> None:
        """Take over from the dead, and make up for whatever was not announced or not heard."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SWEEP_SECONDS):
                    await self._sweep_due.wait()
            self._sweep_due.clear()
            await until_stored(self._sweep)

    async def _sweep(self) -> None:
        roster, turns = self._roster, self._turns
        await self._refresh(self._host.log.followed() | turns.held())
        if dead := roster.dead:
            roster.dead = []
            await turns.workflows.recover(dead)
            await roster.strike(dead)
        await reconcile(self._host, turns, roster)
        self._courier.look_again()

    async def _refresh(self, task_ids: Collection[str]) -> None:
        log, turns = self._host.log, self._turns
        if wanted := [each for each in task_ids if log.is_followed(each) or turns.holds(each)]:
            read = self._host.database.read
            for record in await until_stored(lambda: read(lambda db: reading.records(db, wanted))):
                log.offer(record)
                turns.notice(record)
