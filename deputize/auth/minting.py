"""Signs access tokens (RFC 9068)."""

import secrets
import time
from typing import Any

from joserfc import jwt
from joserfc.jwk import ECKey

from deputize.auth.caller import ADMINISTRATOR, SCOPES, TASK_SCOPES, Caller
from deputize.auth.records import Records
from deputize.auth.vault import Vault
from deputize.errors import RefusedError

MAX_ACTORS = 16


def administrator(records: Records) -> Caller:
    return Caller(issuer=records.network, subject=ADMINISTRATOR, scopes=tuple(SCOPES))


def with_actor(caller: Caller, actor: str) -> Caller:
    """The caller as the next hop sees them: with `actor` acting, and able to work on tasks only."""
    if len(caller.actors) >= MAX_ACTORS:
        raise RefusedError(f"A request may pass through {MAX_ACTORS} agents at most.", status=403)
    scopes = tuple(scope for scope in TASK_SCOPES if caller.has(scope))
    actors = (actor, *caller.actors)
    return caller.model_copy(update={"scopes": scopes, "actors": actors, "roles": ()})


class Minter:
    def __init__(self, vault: Vault, issuer: str | None = None) -> None:
        self._vault = vault
        self._issuer = issuer
        self._key: ECKey | None = None

    def mint(self, records: Records, caller: Caller, audience: str, seconds: int) -> str:
        issued = int(time.time())
        # Another issuer's subject keeps that issuer's name, so that it never passes for ours.
        subject = caller.subject if caller.issuer == records.network else caller.owner
        claims: dict[str, Any] = {
            "iss": self._issuer or records.issuer,
            "sub": subject,
            "aud": audience,
            "client_id": caller.actors[0] if caller.actors else subject,
            "scope": " ".join(caller.scopes),
            "iat": issued,
            "exp": issued + seconds,
            "jti": secrets.token_urlsafe(16),
        }
        if caller.agents is not None:
            claims["agents"] = list(caller.agents)
        if caller.roles:
            claims["roles"] = list(caller.roles)  # RFC 9068, 2.2.3.1.
        for actor in reversed(caller.actors):
            claims["act"] = {"sub": actor} | ({"act": claims["act"]} if "act" in claims else {})
        key = self.signing_key(records)
        return jwt.encode({"alg": "ES256", "typ": "at+jwt", "kid": key.kid}, claims, key)

    def signing_key(self, records: Records) -> ECKey:
        current, key = records.signing_key, self._key
        if key is None or key.kid != current.public["kid"]:
            key = self._key = current.open(self._vault)
        return key
