"""Mints and revokes the network's tokens."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import NamedTuple

from cachetools import LRUCache

from deputize.auth.caller import ORCHESTRATOR, Caller
from deputize.auth.decisions import sign
from deputize.auth.minting import Minter, with_actor
from deputize.auth.records import Records
from deputize.auth.store import Store
from deputize.auth.tokens import Claims
from deputize.settings import Settings

_CACHED_HOPS = 4096


class _Hop(NamedTuple):
    token: str
    records: Records
    renew_at: float


async def _no_agent(url: str) -> str | None:
    return None


class Issuer:
    def __init__(self, settings: Settings, url: str, store: Store, records: Records) -> None:
        self.url = url
        self.store = store
        self.minter = Minter(store.vault, url)
        self.network = records.network
        self.agent_at: Callable[[str], Awaitable[str | None]] = _no_agent
        """The registered name of the agent at an address."""
        self._seconds = settings.hop_token_seconds
        self._hops: LRUCache[tuple[Caller, str], _Hop] = LRUCache(_CACHED_HOPS)
        # A wrong secret key should stop the start, not the first run.
        self.minter.signing_key(records)

    async def hop_token(self, caller: Caller, audience: str, *, fresh: bool = False) -> str:
        """A short-lived token for one agent, on behalf of a task's stored caller."""
        records = await self.store.current()
        records.check_standing(caller)
        hop = self._hops.get((caller, audience))
        if fresh or hop is None or hop.records is not records or hop.renew_at <= time.time():
            acting = with_actor(caller, ORCHESTRATOR)
            token = self.minter.mint(records, acting, audience, self._seconds)
            # Its receiver may exchange it, so it is handed out only while most of it is left.
            hop = _Hop(token, records, int(time.time()) + self._seconds / 5)
            self._hops[caller, audience] = hop
        return hop.token

    async def sign_decision(self, digest: str) -> str:
        return sign(digest, self.minter.signing_key(await self.store.current()), self.network)

    async def client_names(self) -> dict[str, str]:
        """Each client's name, by the owner that it is of its tasks."""
        records = await self.store.current()
        return {records.caller(each).owner: each.name for each in records.clients.values()}

    async def revoke(self, claims: Claims) -> None:
        until = datetime.fromtimestamp(claims.exp, UTC)
        await asyncio.to_thread(self.store.change, lambda old: old.with_revoked(claims.jti, until))
