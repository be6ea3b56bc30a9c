"""The two ways in which a webhook may be signed. No I/O."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Mapping
from typing import Literal, Protocol
from urllib.parse import unquote_to_bytes

from pydantic import JsonValue

from deputize import standard_webhooks
from deputize.errors import RefusedError

SchemeName = Literal["standard", "github"]

_TOLERANCE_SECONDS = 300
_SECRET_BYTES = 32


def unsigned() -> RefusedError:
    """Says the same whether or not the webhook exists."""
    return RefusedError(
        "No webhook of this name accepts this signature. Sign the exact bytes of the body, "
        "by the scheme and with the secret of the trigger.",
        status=401,
    )


class Scheme(Protocol):
    def new_secret(self) -> str: ...

    def key(self, secret: str) -> bytes:
        """Raise ValueError for a secret that is malformed or too short."""

    def verify(self, key: bytes, headers: Mapping[str, str], body: bytes, now: float) -> bytes:
        """Raise RefusedError, or return signed bytes that are the same in each resend."""

    def payload(self, body: bytes) -> bytes:
        """The JSON in a body."""

    def is_test(self, headers: Mapping[str, str], data: JsonValue) -> bool:
        """Whether the sender only wants to know that the webhook works."""


class _Standard:
    """Standard Webhooks 1.0.0, with its symmetric signature `v1`."""

    def new_secret(self) -> str:
        return standard_webhooks.new_secret()

    def key(self, secret: str) -> bytes:
        return standard_webhooks.key_of(secret)

    def verify(self, key: bytes, headers: Mapping[str, str], body: bytes, now: float) -> bytes:
        name, sent = _header(headers, "webhook-id"), _header(headers, "webhook-timestamp")
        signature = standard_webhooks.signature(key, name, sent, body)
        # A sender that is changing its secret signs with the old one and the new.
        given = _header(headers, "webhook-signature").split()
        signed = any(hmac.compare_digest(each, signature) for each in given)
        if not (signed and name and re.fullmatch(rb"\d{1,20}", sent)):
            raise unsigned()
        if abs(now - int(sent)) > _TOLERANCE_SECONDS:
            raise RefusedError(
                f"webhook-timestamp is more than {_TOLERANCE_SECONDS} seconds from this "
                "service's clock. Sign each attempt with its own time, in seconds since 1970.",
                status=401,
            )
        return name

    def payload(self, body: bytes) -> bytes:
        return body

    def is_test(self, headers: Mapping[str, str], data: JsonValue) -> bool:
        return False


class _GitHub:
    """GitHub signs the body alone. Whoever has seen a delivery can change its other headers."""

    def new_secret(self) -> str:
        return secrets.token_hex(_SECRET_BYTES)

    def key(self, secret: str) -> bytes:
        if len(secret) < 16:
            raise ValueError("secret must have at least 16 characters")
        return secret.encode()

    def verify(self, key: bytes, headers: Mapping[str, str], body: bytes, now: float) -> bytes:
        signature = b"sha256=" + hmac.new(key, body, hashlib.sha256).hexdigest().encode()
        if not hmac.compare_digest(_header(headers, "x-hub-signature-256"), signature):
            raise unsigned()
        return body

    def payload(self, body: bytes) -> bytes:
        """GitHub sends either JSON, or a form whose one field holds it."""
        if body.startswith(b"payload="):
            return unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
        return body

    def is_test(self, headers: Mapping[str, str], data: JsonValue) -> bool:
        by_body = isinstance(data, dict) and {"zen", "hook_id"} <= data.keys()
        return by_body or headers.get("x-github-event") == "ping"


SCHEMES: dict[SchemeName, Scheme] = {"standard": _Standard(), "github": _GitHub()}


def _header(headers: Mapping[str, str], name: str) -> bytes:
    """The bytes that were sent, which the server has read as Latin-1."""
    return headers.get(name, "").encode("latin-1")
