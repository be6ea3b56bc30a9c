"""Keeping the registry current: this network's own agents, and everyone's card and health."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from deputize.auth.audit import audit
from deputize.errors import DeputizeError
from deputize.remote.cards.finding import AbsentError, fetch_card, find_card
from deputize.remote.credentials import NetworkTokens, auth_for, reveal
from deputize.remote.errors import BlockedError, NotDeliveredError
from deputize.retry import backoff
from deputize.runtime import Host

from .health import Health
from .store import AgentStore, Entry, Record
from .vetting import Vetting

_log = logging.getLogger("deputize.registry")
# Checks are spaced out and do not wait for each other, or silent agents would hold up the rest.
_SPACING_SECONDS = 0.005
_RECHECK_SECONDS = 3.0
_RECHECKS_AT_ONCE = 10


def due_checks(
    waited: Mapping[str, float], down_for: Mapping[str, float], period: float
) -> list[str]:
    """The agents to check now, given the seconds since each was checked, and since it went down.

    Those that are down share a few checks, so that any number of them cost the same. The shorter
    one has been down, the likelier it is to come back, and the more of the checks it gets.
    """
    up = [name for name in waited if name not in down_for and waited[name] >= period]
    down = [name for name in waited if name in down_for]
    down.sort(key=lambda name: (down_for[name] + _RECHECK_SECONDS) / (waited[name] or 1))
    return up + down[:_RECHECKS_AT_ONCE]


class Upkeep:
    def __init__(
        self, host: Host, store: AgentStore, vetting: Vetting, health_of: Callable[[str], Health]
    ) -> None:
        self.awaited = set(host.settings.agents)
        """The addresses of this network's own agents that have not answered yet."""
        self._host, self._store, self._vetting, self._health_of = host, store, vetting, health_of
        self._names: dict[str, str] = {}
        self._checked: dict[str, float] = {}
        self._down_since: dict[str, float] = {}
        self._checking: set[str] = set()

    def has_registered(self, name: str) -> bool:
        """Whether one of our own agents has answered under this name since we started."""
        return any(name == each and at not in self.awaited for at, each in self._names.items())

    async def run(self) -> None:
        period = self._host.settings.card_refresh_seconds
        async with asyncio.TaskGroup() as group:
            for address in list(self.awaited):
                group.create_task(self._await_own(address))
            while True:
                with suppress(DeputizeError):
                    await self._store.sync()
                for entry in self._due(period, time.monotonic()):
                    self._checking.add(entry.record.name)
                    group.create_task(self._check(entry))
                    await asyncio.sleep(_SPACING_SECONDS)
                await asyncio.sleep(min(period, _RECHECK_SECONDS))

    def _due(self, period: float, now: float) -> list[Entry]:
        entries = self._store.entries
        self._checked = {name: self._checked.get(name, now) for name in entries}
        down = (name for name in entries if not self._health_of(name).reachable)
        self._down_since = {name: self._down_since.get(name, now) for name in down}
        waited = {
            name: now - self._checked[name]
            for name, entry in entries.items()
            if entry.record.card_url and name not in self._checking
        }
        down_for = {name: now - since for name, since in self._down_since.items()}
        return [entries[name] for name in due_checks(waited, down_for, period)]

    async def refresh(self, entry: Entry) -> None:
        """Fetch an agent's card if it has changed. An unusable one leaves the old in force."""
        record, outbound = entry.record, self._host.outbound
        health, began = self._health_of(record.name), time.monotonic()
        try:
            auth = auth_for(entry.credentials(self._host.vault), outbound)
            fetched = await fetch_card(
                record.card_url or "",
                outbound,
                address=record.address or record.url,
                auth=auth,
                validators=record.validators,
            )
            health.served_card(time.monotonic() - began)
            if fetched is None:
                return
            if record.own:  # Configuration vouches for it, so its keys are pinned afresh.
                fresh = await self._vetting.first(fetched, keys=[], own=True, origin=record.url)
                if fresh.card["name"] != record.card["name"]:
                    return  # Another of our agents has its port now, and it has another.
                fresh = fresh.model_copy(update=record.model_dump(include={"name", "auth", "pool"}))
            else:
                fresh = await self._vetting.again(record, fetched)
            if fresh != record:
                await self._store.change(record.name, lambda old: _if_still(old, entry, fresh))
        except NotDeliveredError as error:
            if isinstance(error, BlockedError) or error.retry_after is not None:
                health.last_error = str(error)
            else:
                health.failed(str(error), unreachable=True)
        except AbsentError as error:
            health.failed(f"It no longer serves its card: {error}.", unreachable=True)
        except DeputizeError as error:
            health.last_error = str(error)

    async def _check(self, entry: Entry) -> None:
        name = entry.record.name
        try:
            await self.refresh(entry)
        except Exception:
            _log.exception("Checking the agent %s failed", name)
        finally:
            self._checking.discard(name)
            self._checked[name] = time.monotonic()

    async def _await_own(self, address: str) -> None:
        began, complained = time.monotonic(), False
        for pause in backoff(0.1, 0.25):
            try:
                await self._register_own(address)
                break
            except Exception as error:  # Whatever it is, the other agents' upkeep must go on.
                down = type(error) is NotDeliveredError
                if not complained and (not down or time.monotonic() - began > 60):
                    _log.warning("Cannot register the agent at %s yet: %s", address, error)
                    complained = True
            await asyncio.sleep(pause)
        self.awaited.discard(address)

    async def _register_own(self, address: str) -> None:
        """Register one of our own agents, taking over its name from wherever it last was."""
        began = time.monotonic()
        fetched = await find_card(address, self._host.outbound)
        record = await self._vetting.first(fetched, keys=[], own=True)
        self._vetting.check_privacy(record.url)
        name = self._names[address] = self._name_for(address, record)
        sealed = self._host.vault.seal(reveal(NetworkTokens()))

        def decide(old: Entry | None) -> Entry:
            # Several of our own agents with one card are copies, so they share a pool.
            pool = (old.record.pool if old and old.record.own else None) or record.name
            given = {"name": name, "auth": "network", "address": address, "pool": pool}
            return Entry(record.model_copy(update=given), sealed)

        old = await self._store.change(name, decide)
        self._health_of(name).answered(time.monotonic() - began)
        if old is None or old.record.url != record.url:
            audit(self._host, "agent.registered", None, agent=name, url=record.url, auth="network")

    def _name_for(self, address: str, record: Record) -> str:
        """Its card's name. Copies are numbered, and each keeps the name that its tasks know."""
        copies = range(2, len(self._host.settings.agents) + 1)
        taken = {name for each, name in self._names.items() if each != address}
        names = [record.name, *(f"{record.name}-{number}" for number in copies)]
        free = [name for name in names if name not in taken]
        entries = self._store.entries
        return next(
            (n for n in free if n in entries and entries[n].record.address == address), free[0]
        )


def _if_still(current: Entry | None, checked: Entry, fresh: Record) -> Entry | None:
    """An agent that was removed or registered anew meanwhile stays so."""
    if current is None or current.revision != checked.revision:
        return current
    return replace(current, record=fresh)
