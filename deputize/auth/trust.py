"""The issuers that a service trusts, each with its latest keys."""

import asyncio
import logging
import math
import time
from typing import NamedTuple, Protocol, Self

from deputize.auth.addresses import same_address
from deputize.auth.discovery import fetch_published
from deputize.auth.providers import dialect_of
from deputize.auth.records import Records
from deputize.auth.store import Store
from deputize.auth.tokens import Published, Token
from deputize.errors import DeputizeError, RefusedError
from deputize.settings import Settings

_log = logging.getLogger("deputize.auth")

REFRESH_SECONDS = 30
_COOLDOWN_SECONDS = 1
_PATIENCE_SECONDS = 3


class Issuers(NamedTuple):
    """Whose tokens a service accepts. Its verifier, its card and its metadata all go by this."""

    own: bool
    network: str | None
    provider: str | None

    @classmethod
    def of(cls, settings: Settings, url: str, *, issues_tokens: bool) -> Self:
        issuer, provider = settings.issuer, settings.oidc_issuer
        # Services often share their settings, so an orchestrator may be told of itself.
        itself = issues_tokens and same_address(issuer or "", url)
        network = None if itself or issuer == provider else issuer
        if issues_tokens:
            return cls(True, network, provider)
        # A provider's tokens often share one audience, and one that is meant for the orchestrator
        # must not open the agents behind it.
        return cls(issuer is None, network, None if network else provider)


class Trusted(Protocol):
    async def latest(self) -> Published | None:
        """What is known now. It is the same object until it may have changed."""

    async def published_for(self, token: Token) -> Published | None:
        """What to judge `token` by, or None if it does not claim to be this issuer's."""


class OwnIssuer:
    """The keys of this home, or of the database that replicas share."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: tuple[Records, Published] | None = None

    async def latest(self) -> Published:
        records = await self._store.current()
        if self._known is None or self._known[0] is not records:
            self._known = (records, Published.by_network(records.published()))
        return self._known[1]

    async def published_for(self, token: Token) -> Published | None:
        published = await self.latest()
        return published if token.claims.iss in published.names else None


class RemoteIssuer:
    """Another process's keys. While it is away, the last ones that it published stay in use."""

    def __init__(self, settings: Settings, url: str, *, may_be_network: bool) -> None:
        self._settings = settings
        self._url = url
        self._may_be_network = may_be_network
        self._published: Published | None = None
        self._problem: str | None = None
        self._as_of = self._ended = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def latest(self) -> Published | None:
        age = time.monotonic() - self._ended
        if self._published and age > REFRESH_SECONDS:
            fetching = self._fetch_soon()
            # After a quiet spell the keys may have been revoked long ago, so wait to hear.
            if age > 2 * REFRESH_SECONDS:
                await asyncio.wait([fetching], timeout=_PATIENCE_SECONDS)
        return self._published

    async def published_for(self, token: Token) -> Published | None:
        dialect = dialect_of(self._settings.oidc_provider)
        if not (self._may_be_network or dialect.may_be_named(token.claims.iss, self._url)):
            return None
        arrived = time.monotonic()
        while self._may_be_outdated(token, arrived):
            await asyncio.shield(self._fetch_soon())
            if self._problem and not self._knows(token):
                message = "The token cannot be checked, because its issuer's keys are unavailable."
                raise RefusedError(message, status=503, retry_after=5)
        published = await self.latest()
        return published if published and token.claims.iss in published.names else None

    def _may_be_outdated(self, token: Token, arrived: float) -> bool:
        if self._knows(token):
            return False
        if self._published and token.claims.iss not in self._published.names:
            # A network seldom changes its address, so a stranger's token need not wait for that.
            return self._ended < arrived - _COOLDOWN_SECONDS
        # An unknown key may be new. Only a fetch begun since the token came shows that it is not.
        return self._as_of < arrived

    def _knows(self, token: Token) -> bool:
        known = self._published
        return bool(known and token.claims.iss in known.names and known.keys_for(token))

    def _fetch_soon(self) -> asyncio.Task[None]:
        if self._fetching is None:
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> None:
        try:
            # Tokens with made-up key ids must not turn into a flood of requests to the issuer.
            await asyncio.sleep(max(0, self._ended + _COOLDOWN_SECONDS - time.monotonic()))
            began = time.monotonic()
            self._published = await fetch_published(
                self._settings, self._url, may_be_network=self._may_be_network
            )
            self._as_of, self._problem = began, None
        except DeputizeError as error:
            if str(error) != self._problem:
                _log.warning("Cannot fetch the issuer's keys. %s", error)
            self._problem = str(error)
        finally:
            self._ended = time.monotonic()
            self._fetching = None
