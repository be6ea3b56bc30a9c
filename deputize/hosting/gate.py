"""The gate, which every request passes before a route sees it.

Every path needs a token unless it is opened, whether or not a route serves it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deputize.auth.audit import audit
from deputize.auth.caller import ADMIN, ANONYMOUS, Caller
from deputize.auth.card import CARD_KEYS, card_key_set
from deputize.auth.discovery import RESOURCE_METADATA, TOKEN_ENDPOINT
from deputize.auth.exchange import remember
from deputize.auth.throttle import Throttle
from deputize.auth.tokens import is_hop
from deputize.auth.verifier import Verifier
from deputize.errors import RefusedError, StorageError
from deputize.hosting.addresses import CARD_PATHS, local_path
from deputize.hosting.browsers import AllowedSites
from deputize.hosting.json_limits import check_json
from deputize.hosting.refusals import challenge, refusal, resource_metadata
from deputize.runtime import Host
from deputize.settings import Settings
from deputize.telemetry.metrics import REFUSED
from deputize.telemetry.tracing import continuing

_PUBLIC_BODY_BYTES = 64 * 1024
_SCAN_IN_PLACE_BYTES = 256 * 1024

_PROBES = ("/healthz", "/readyz")
_METRICS = "/metrics"


class KeyedRoute(NamedTuple):
    """A route whose clients hold one fixed key, and read errors in a shape of their own."""

    caller_with: Callable[[str], Awaitable[Caller | None]]
    refusal: Callable[[RefusedError, Mapping[str, str]], Response]


class Admission:
    """Who is calling and whether they may now, on any transport."""

    def __init__(self, host: Host, verifier: Verifier) -> None:
        self.verifier = verifier
        self.resources: set[str] = set()
        """The paths that are protected resources (RFC 9728): a token may be for one alone."""
        self.listeners: list[Callable[[Caller], Awaitable[None]]] = []
        """Each is told of the caller of every good token."""
        self.keyed: dict[str, KeyedRoute] = {}
        """The paths that take a key as well as a token."""
        self._host = host
        rate = host.settings.rate_limit
        self._requests = Throttle(rate, 60) if rate else None
        # Anyone can cause refusals, so they must not be able to fill the disk with them.
        self._refusals = Throttle(1000, 600)
        self._unlogged = 0

    async def admit(self, authorization: str | None) -> Caller:
        caller = await self.identify(authorization)
        self.count(caller)
        return caller

    def resource_at(self, path: str) -> str:
        path = path.rstrip("/")
        return path if path in self.resources else ""

    async def identify(self, authorization: str | None, path: str = "") -> Caller:
        if self._host.settings.no_auth:
            return ANONYMOUS
        scheme, _, token = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise RefusedError("This needs a token: Authorization: Bearer TOKEN.", status=401)
        # A token is a JWT, which has dots. A key has none.
        keyed = self.keyed.get(path) if "." not in token else None
        try:
            if keyed is None:
                caller = await self.verifier.verify(token, self.resource_at(path))
            elif holder := await keyed.caller_with(token):
                caller = holder
            else:
                raise RefusedError("The API key is not the secret of any client.", status=401)
        except StorageError as error:
            message = "The token cannot be checked, because the service's keys are unavailable."
            raise RefusedError(message, status=503, retry_after=5) from error
        if self._host.settings.client_id and keyed is None:
            remember(caller, token)
        for listener in self.listeners:
            await listener(caller)
        return caller

    def count(self, caller: Caller) -> None:
        """Count a request against the caller's rate. A run's hops were counted as its goal."""
        if self._requests and not is_hop(caller) and (wait := self._requests.spend(caller.owner)):
            limit = f"{self._host.settings.rate_limit:g} a minute (DEPUTIZE_RATE_LIMIT)"
            message = f"Too many requests: the limit is {limit}."
            raise RefusedError(message, status=429, retry_after=wait)

    def refused(
        self, error: RefusedError, *, peer: str | None, target: str, caller: Caller | None = None
    ) -> None:
        """Audit a refusal. In a flood, the next entry says how many were left out."""
        REFUSED.labels(error.status).inc()
        if self._refusals.spend(caller.owner if caller else None):
            self._unlogged += 1
            return
        unlogged, self._unlogged = self._unlogged, 0
        audit(
            self._host,
            "refused",
            caller,
            status=error.status,
            reason=str(error),
            target=target,
            peer=peer,
            unlogged=unlogged or None,
        )


class Gate:
    """ASGI middleware that admits a request, sets `scope["caller"]` and continues its trace.

    A route refuses by raising RefusedError. A StorageError from any route is a 503.
    """

    def __init__(self, app: ASGIApp, host: Host, admission: Admission) -> None:
        self._app = app
        self._url = host.url
        self._admission = admission
        self._settings = host.settings
        self._sites = AllowedSites(host.settings, host.url)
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
        headers = dict(Headers(scope=scope).items())
        path = scope["path"]
        answering = False

        async def sending(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            receive = await self._admit(scope, path, headers, receive)
            app = self._own_answer(scope, path) or self._app
            with continuing(headers):
                await app(scope, receive, sending)
        except ClientDisconnect:
            return
        except (RefusedError, StorageError) as raised:
            error = raised if isinstance(raised, RefusedError) else _unavailable(raised, scope)
            peer = scope["client"][0] if scope.get("client") else None
            target = f"{scope['method']} {path}"
            self._admission.refused(error, peer=peer, target=target, caller=scope.get("caller"))
            if not answering:
                resource = self._admission.resource_at(path)
                response: Response = refusal(
                    error,
                    challenge=challenge(self._settings, self._url, resource),
                    rpc=local_path(path) == "/",
                    had_token="authorization" in headers,
                )
                if keyed := self._admission.keyed.get(path):
                    kept = {
                        k: v for k, v in response.headers.items() if not k.startswith("content")
                    }
                    response = keyed.refusal(error, kept)
                await response(scope, receive, send)

    async def _admit(
        self, scope: Scope, path: str, headers: dict[str, str], receive: Receive
    ) -> Receive:
        settings = self._settings
        self._sites.check(headers.get("host"), headers.get("origin"))
        public = _public_body_bytes(scope["app"], settings, path)
        limit = settings.max_body_bytes
        if public:
            limit = min(limit, public)
        else:
            scope["caller"] = await self._admission.identify(headers.get("authorization"), path)
            self._admission.count(scope["caller"])
            if path == _METRICS:
                scope["caller"].require(ADMIN)
        # The server has already refused a Content-Length that is not a number.
        if int(headers.get("content-length", 0)) > limit:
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
        if path == CARD_KEYS:
            return JSONResponse(card_key_set(self._settings))
        # RFC 9728 (3.1) puts a path prefix after the well-known name, not before it.
        for start in (RESOURCE_METADATA + urlsplit(self._url).path, RESOURCE_METADATA):
            if (resource := path.removeprefix(start)) in ("", *self._admission.resources):
                issues = bool(_public_body_bytes(scope["app"], self._settings, TOKEN_ENDPOINT))
                return JSONResponse(
                    resource_metadata(self._settings, self._url, resource, issues_tokens=issues)
                )
        return None


def _unavailable(error: StorageError, scope: Scope) -> RefusedError:
    # Its words may name the database's host, which is not for callers without a token.
    reason = str(error) if "caller" in scope else "The database cannot be used."
    return RefusedError(reason, status=503, retry_after=5)


def open_path(app: Starlette, path: str, *, max_body_bytes: int = _PUBLIC_BODY_BYTES) -> None:
    """Let requests to `path`, and to whatever is below it, in without a token."""
    app.state.open_paths = _opened(app) | {path.rstrip("/"): max_body_bytes}


def _public_body_bytes(app: Starlette, settings: Settings, path: str) -> int | None:
    """How much may be sent to a path without a token. None if the path needs one."""
    if path in _PROBES or path.startswith("/.well-known/") or local_path(path) in CARD_PATHS:
        return _PUBLIC_BODY_BYTES
    if path == _METRICS:
        return None if settings.private_metrics else _PUBLIC_BODY_BYTES
    opened = _opened(app)
    return next((opened[each] for each in opened if f"{path}/".startswith(f"{each}/")), None)


def _opened(app: Starlette) -> dict[str, int]:
    return getattr(app.state, "open_paths", {})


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
