"""Turns a bearer token into a Caller."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cachetools import LRUCache

from deputize.auth.caller import Caller
from deputize.auth.decisions import is_signed
from deputize.auth.store import Store
from deputize.auth.tokens import Published, Token, invalid
from deputize.auth.trust import Issuers, OwnIssuer, RemoteIssuer, Trusted
from deputize.settings import Settings

_CACHED_TOKENS = 4096


class Verifier(Protocol):
    async def verify(self, token: str, resource: str = "") -> Caller:
        """Raise RefusedError, with status 401, unless the token is good and is for this service,
        or for its path `resource`."""

    async def has_signed(self, digest: str, proof: str) -> bool:
        """Whether this service's own network has signed a decision."""


class _Verified(NamedTuple):
    caller: Caller
    expires: float
    issuer: Trusted
    published: Published


class TokenVerifier:
    """Checks a signature once, and again whenever the issuer's keys or revocations change."""

    def __init__(
        self, settings: Settings, audiences: Sequence[str], issuers: Sequence[Trusted]
    ) -> None:
        self._settings = settings
        self._audiences = audiences
        self._issuers = issuers
        self._verified: LRUCache[tuple[str, str], _Verified] = LRUCache(_CACHED_TOKENS)

    async def verify(self, token: str, resource: str = "") -> Caller:
        known = self._verified.get((token, resource))
        if known and known.expires > time.time() and await known.issuer.latest() is known.published:
            return known.caller
        self._verified.pop((token, resource), None)
        verified = await self._judge(Token.parse(token), resource)
        self._verified[token, resource] = verified
        return verified.caller

    async def has_signed(self, digest: str, proof: str) -> bool:
        # Its own network is the first. Another's roles are not ours.
        return await is_signed(digest, proof, self._issuers[:1])

    async def _judge(self, token: Token, resource: str) -> _Verified:
        for issuer in self._issuers:
            if published := await issuer.published_for(token):
                caller = published.caller(token, self._audiences, self._settings, resource)
                return _Verified(caller, token.claims.exp, issuer, published)
        raise invalid("is from an issuer that this service does not trust")


def open_verifier(settings: Settings, audience: str) -> Verifier:
    """A served agent's verifier: for the configured issuer, else for this home's keys."""
    own, network, provider = Issuers.of(settings, audience, issues_tokens=False)
    trusted: list[Trusted] = [OwnIssuer(Store(settings))] if own else []
    if issuer := network or provider:
        trusted.append(RemoteIssuer(settings, issuer, may_be_network=bool(network)))
    return TokenVerifier(settings, [audience], trusted)
