"""What the gate answers by itself: refusals, and how to get past it."""

import json
import math
import re
from typing import Any

from starlette.responses import JSONResponse

from deputize.auth.caller import SCOPES, TASK_SCOPES
from deputize.auth.discovery import RESOURCE_METADATA
from deputize.auth.providers import dialect_of
from deputize.auth.trust import Issuers
from deputize.errors import RefusedError
from deputize.hosting.json_limits import UncarriedError
from deputize.settings import Settings

_SCOPE = re.compile(r"[!#-\[\]-~]+")
_INVALID_PARAMS = -32602
_SERVER_ERROR = -32000
_STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    402: "FAILED_PRECONDITION",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    409: "ALREADY_EXISTS",
    413: "RESOURCE_EXHAUSTED",
    429: "RESOURCE_EXHAUSTED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}


def challenge(settings: Settings, url: str, resource: str) -> str:
    """How a client gets past a 401. An MCP client asks for just the scopes that this names."""
    where = f'resource_metadata="{url}{RESOURCE_METADATA}{resource}"'
    return f'{where}, scope="{" ".join(_needed(settings))}"' if resource else where


def _needed(settings: Settings) -> list[str]:
    """The scopes for working on tasks, in the words of the first authorization server."""
    scopes = settings.oidc_login_scopes if settings.oidc_issuer else TASK_SCOPES
    # A refresh token is the client's own affair. The rest is what RFC 6749 (3.3) allows in a scope.
    return [each for each in scopes if each != "offline_access" and _SCOPE.fullmatch(each)]


def refusal(error: RefusedError, *, challenge: str, rpc: bool, had_token: bool) -> JSONResponse:
    """A JSON-RPC error at the RPC endpoint, and a google.rpc.Status (A2A 11.6) elsewhere."""
    status, message = error.status, str(error)
    headers = {"Cache-Control": "no-store"}
    if status == 401 or (status == 403 and had_token):
        # RFC 6750, 3.1: a request that brought no token is not told of an error in it.
        code = "invalid_token" if status == 401 else "insufficient_scope"
        named = f'error="{code}", ' if had_token else ""
        headers["WWW-Authenticate"] = f"Bearer {named}{challenge}"
    if error.retry_after is not None or status == 429:
        headers["Retry-After"] = str(max(1, math.ceil(error.retry_after or 0)))
    body: dict[str, Any]
    if not rpc:
        name = _STATUS_NAMES.get(status, "INVALID_ARGUMENT")
        detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": name}
        details = [detail | {"domain": "deputize"}]
        body = {"error": {"code": status, "status": name, "message": message, "details": details}}
    elif isinstance(error, UncarriedError):
        # JSON-RPC clients show an error's message only if it comes with status 200.
        problem = {"code": _INVALID_PARAMS, "message": message}
        status, body = 200, {"jsonrpc": "2.0", "id": error.request_id, "error": problem}
    else:
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": message}}
    return _AsciiJSON(body, status, headers)


class _AsciiJSON(JSONResponse):
    def render(self, content: Any) -> bytes:
        # A refusal may quote a lone surrogate, which UTF-8 cannot hold.
        return json.dumps(content).encode()


def resource_metadata(
    settings: Settings, url: str, resource: str, *, issues_tokens: bool
) -> dict[str, Any]:
    """RFC 9728. `login` is our own member: what `deputize login` needs to start."""
    _, network, provider = Issuers.of(settings, url, issues_tokens=issues_tokens)
    dialect = dialect_of(settings.oidc_provider)
    # Clients take the first, and only an identity provider can sign a person in.
    servers = [provider and dialect.spelt(provider), issues_tokens and url, network]
    scopes = SCOPES if issues_tokens else TASK_SCOPES
    metadata: dict[str, Any] = {
        "resource": url + resource,
        "bearer_methods_supported": ["header"],
        "scopes_supported": _needed(settings) if resource else list(scopes),
    }
    if provider:
        metadata["login"] = {
            "issuer": provider,
            "provider": settings.oidc_provider,
            "client_id": settings.oidc_client_id,
            "scope": " ".join(settings.oidc_login_scopes),
            "audience": dialect.audience(settings, url),
        }
    if any(servers):
        metadata["authorization_servers"] = list(filter(None, servers))
    return metadata
