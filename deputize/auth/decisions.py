"""The orchestrator's signature on an approver's decision.

A decision is relayed with the submitter's token, which any agent that acts for her also has. So
only the signature tells it from a reply of her own.
"""

import time
from collections.abc import Sequence

from joserfc import jwt
from joserfc.jwk import ECKey

from deputize.auth.records import NETWORK_PREFIX
from deputize.auth.tokens import Token
from deputize.auth.trust import Trusted
from deputize.errors import RefusedError

# Its own type keeps it from passing for an access token, and the reverse (RFC 8725, 3.11).
_TYPE = "decision+jwt"
# It names one question of one task, so it needs only to outlast an agent's time away.
_SECONDS = 365 * 86400


def sign(digest: str, key: ECKey, network: str) -> str:
    claims = {"iss": network, "sub": digest, "exp": int(time.time()) + _SECONDS}
    return jwt.encode({"alg": "ES256", "typ": _TYPE, "kid": key.kid}, claims, key)


async def is_signed(digest: str, proof: str, issuers: Sequence[Trusted]) -> bool:
    """Whether one of these issuers is a network that has signed `digest`."""
    try:
        token = Token.parse(proof)
        for issuer in issuers:
            if (published := await issuer.published_for(token)) and published.network:
                published.check(token, _TYPE)
                return token.claims.sub == digest
    except RefusedError as error:
        if error.status != 401:
            raise
    return False


def person_of(owner: str) -> str:
    """An owner without the networks that have vouched for it on the way, each with its name."""
    while owner.startswith(NETWORK_PREFIX) and owner.count("#") > 1:
        owner = owner.partition("#")[2]
    return owner
