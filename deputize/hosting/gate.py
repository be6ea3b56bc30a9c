"""The gate: ASGI middleware that every request passes before a route sees it.

Every path needs a token unless it is opened, whether or not a route serves it.
"""

import asyncio
from typing import Any
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deputize.auth.caller import ADMIN
from deputize.auth.card import CARD_KEYS, card_key_set
from deputize.auth.discovery import RESOURCE_METADATA, TOKEN_ENDPOINT
from deputize.errors import RefusedError, StorageError
from deputize.hosting.browsers import Sites
from deputize.hosting.json_limits import check_json
from deputize.hosting.refusals import refusal, resource_metadata
from deputize.hosting.service import WebHost
from deputize.settings import Settings

_PUBLIC_BODY_BYTES = 64 * 1024
_SCAN_IN_PLACE_BYTES = 256 * 1024

_PROBES = ("/healthz", "/readyz")
_METRICS = "/metrics"


class Gate:
    """Admits a request and sets `scope["caller"]`.

    A route refuses by raising RefusedError. A StorageError from any route is a 503.
    """

    def __init__(self, app: ASGIApp, host: WebHost) -> None:
        self._app = app
        self._host = host
        self._settings = host.settings
        self._sites = Sites(host.settings, host.url)
        self._entry: ASGIApp = self._guard
        if origins := self._settings.allowed_origins:
            self._entry = CORSMiddleware(
                self._guard,
                allow_origins=[origin.rstrip("/") for origin in origins],
                allow_methods=["*"],
                allow_headers=["*"],
                expose_headers=["Retry-After", "WWW-Authenticate"],
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app if scope["type"] == "lifespan" else self._entry)(scope, receive, send)

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        path = scope["path"]
        answering = False

        async def sending(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            receive = await self._admit(scope, path, headers, receive)
            app = self._own_answer(scope, path) or self._app
            await app(scope, receive, sending)
        except ClientDisconnect:
            return
        except (RefusedError, StorageError) as raised:
            error = raised if isinstance(raised, RefusedError) else _unavailable(raised, scope)
            host = self._host
            peer = scope["client"][0] if scope.get("client") else None
            target = f"{scope['method']} {path}"
            host.admission.refused(error, peer=peer, target=target, caller=scope.get("caller"))
            if not answering:
                had_token = b"authorization" in headers
                response = refusal(error, url=host.url, rpc=path == "/", had_token=had_token)
                await response(scope, receive, send)

    async def _admit(
        self, scope: Scope, path: str, headers: dict[bytes, bytes], receive: Receive
    ) -> Receive:
        settings = self._settings
        self._sites.check(_text(headers, b"host"), _text(headers, b"origin"))
        public = _is_public(self._host.app, settings, path)
        limit = settings.max_body_bytes
        if public:
            limit = min(limit, _PUBLIC_BODY_BYTES)
        else:
            admission = self._host.admission
            scope["caller"] = await admission.identify(_text(headers, b"authorization"))
            admission.count(scope["caller"])
            if path == _METRICS:
                scope["caller"].require(ADMIN)
        # The server has already refused a Content-Length that is not a number.
        if int(headers.get(b"content-length", 0)) > limit:
            raise _too_large(limit)
        body = await _read_body(receive, limit=limit, idle_seconds=settings.body_idle_seconds)
        if body and not public:
            limits = {"max_depth": settings.max_json_depth, "max_values": settings.max_json_values}
            if len(body) <= _SCAN_IN_PLACE_BYTES:
                check_json(body, **limits)
            else:
                await asyncio.to_thread(check_json, body, **limits)
        return _replay(body, receive)

    def _own_answer(self, scope: Scope, path: str) -> JSONResponse | None:
        if scope["method"] not in ("GET", "HEAD") or not path.startswith("/.well-known/"):
            return None
        host = self._host
        document: dict[str, Any]
        if path == CARD_KEYS:
            document = card_key_set(self._settings)
        # RFC 9728 (3.1) puts a path prefix after the well-known name, not before it.
        elif path in (RESOURCE_METADATA, RESOURCE_METADATA + urlsplit(host.url).path):
            issues_tokens = _is_public(host.app, self._settings, TOKEN_ENDPOINT)
            document = resource_metadata(self._settings, host.url, issues_tokens=issues_tokens)
        else:
            return None
        return JSONResponse(document)


def _unavailable(error: StorageError, scope: Scope) -> RefusedError:
    # Its words may name the database's host, which is not for callers without a token.
    reason = str(error) if "caller" in scope else "The database cannot be used."
    return RefusedError(reason, status=503, retry_after=5)


def _text(headers: dict[bytes, bytes], name: bytes) -> str | None:
    return headers[name].decode("latin-1") if name in headers else None


def open_path(app: Starlette, path: str) -> None:
    """Let requests to `path`, and to whatever is below it, in without a token."""
    app.state.open_paths = (*_opened(app), path.rstrip("/"))


def _is_public(app: Starlette, settings: Settings, path: str) -> bool:
    if path in _PROBES or path.startswith("/.well-known/"):
        return True
    if path == _METRICS:
        return not settings.private_metrics
    return any(path == opened or path.startswith(f"{opened}/") for opened in _opened(app))


def _opened(app: Starlette) -> tuple[str, ...]:
    return getattr(app.state, "open_paths", ())


def _too_large(limit: int) -> RefusedError:
    return RefusedError(f"The request is larger than the limit of {limit} bytes.", status=413)


async def _read_body(receive: Receive, *, limit: int, idle_seconds: float) -> bytes:
    """A chunked body states no length, so it is refused at the chunk that passes the limit."""
    chunks: list[bytes] = []
    size = 0
    while True:
        try:
            async with asyncio.timeout(idle_seconds):
                message = await receive()
        except TimeoutError:
            problem = f"The request's body stopped for {idle_seconds:g} seconds."
            raise RefusedError(problem, status=408) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > limit:
            raise _too_large(limit)
        if not message.get("more_body"):
            return b"".join(chunks)


def _replay(body: bytes, receive: Receive) -> Receive:
    """Hand over a body that has been read, and hold no copy of it while a stream stays open."""
    unread = [body]

    async def replaying() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replaying
