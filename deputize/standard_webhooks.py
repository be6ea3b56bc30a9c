"""The secrets and the symmetric signature of Standard Webhooks 1.0.0. No I/O."""

import base64
import hmac
import secrets
from contextlib import suppress

_PREFIX = "whsec_"
_LEAST_BYTES = 24


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def key_of(secret: str) -> bytes:
    """Raise ValueError for a secret that is malformed or too short."""
    encoded = secret.strip().removeprefix(_PREFIX).rstrip("=")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= _LEAST_BYTES:
            return key
    raise ValueError(f"secret must be {_PREFIX} and then at least {_LEAST_BYTES} bytes in base64")


def signature(key: bytes, name: bytes, sent: bytes, body: bytes) -> bytes:
    """For the header `webhook-signature`, from `webhook-id` and `webhook-timestamp`."""
    return b"v1," + base64.b64encode(hmac.digest(key, b".".join([name, sent, body]), "sha256"))
