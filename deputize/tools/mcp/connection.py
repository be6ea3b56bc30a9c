"""A connection to one MCP server, which is made again when the server dies."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import ClientCredentialsAuth
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from deputize.errors import RemoteError, explain
from deputize.remote.errors import NotDeliveredError, OutcomeUnknownError
from deputize.remote.proxy import proxy_options
from deputize.settings import Settings
from deputize.tools.mcp.config import Server
from deputize.tools.mcp.open_calls import OpenCalls
from deputize.tools.mcp.results import tolerate

T = TypeVar("T")
log = logging.getLogger(__name__)

_GONE = (
    ConnectionClosedError,
    SessionNotFoundError,
    anyio.ClosedResourceError,
    anyio.BrokenResourceError,
)
_REFUSALS = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
_START_SECONDS = 60
_MAX_PAGES = 100
# A sign-in by URL would give one caller's account to all who share the session.
_FORMS_ONLY = types.ElicitationCapability(form=types.FormElicitationCapability())


async def pages(fetch: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items: list[Any] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        try:
            page = await fetch(cursor=cursor)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:
                break
            raise
        items += getattr(page, field)
        if not (cursor := page.next_cursor):
            break
    return items


class Connection:
    def __init__(self, name: str, server: Server, settings: Settings) -> None:
        self.name = name
        self.server = server
        self.calls = OpenCalls()
        self._settings = settings
        self._client: Client | None = None
        self._lock = asyncio.Lock()
        self._holder: asyncio.Task[None] | None = None
        self._release = asyncio.Event()
        self._status = 200

    async def use(self, request: Callable[[Client], Awaitable[T]], *, repeatable: bool) -> T:
        """Make a request. One that is not `repeatable` is never sent twice."""
        if repeatable:
            try:
                return await self._use(request)
            except OutcomeUnknownError:
                log.warning("The MCP server %s went away. Connecting again.", self.name)
        else:
            # A server that died while idle is found out here, where nothing is left in doubt.
            try:
                await self.use(lambda client: client.list_tools(), repeatable=True)
            except OutcomeUnknownError as error:
                raise NotDeliveredError(str(error)) from error
        return await self._use(request)

    async def read(self, request: Callable[[Client], Awaitable[T]]) -> T:
        """Make a request that changes nothing. If the server asks a question, it is dismissed."""
        result: T = await self.calls.start(self.use(request, repeatable=True), can_ask=False)
        return result

    async def open(self) -> Client:
        async with self._lock:
            return self._client or await self._connect()

    async def aclose(self) -> None:
        self.calls.release()
        async with self._lock:
            await self._disconnect()

    async def _use(self, request: Callable[[Client], Awaitable[T]]) -> T:
        client = await self.open()
        try:
            return await request(client)
        except _GONE as error:
            if self._client is client:
                self._client = None
            raise OutcomeUnknownError(f"The MCP server {self.name} went away.") from error
        except MCPError as error:
            reason = self._refusal or error.message.rstrip(".")
            # Anything but a refusal of the request itself may have come after the work was done.
            kind = RemoteError if error.code in _REFUSALS else OutcomeUnknownError
            raise kind(f"The MCP server {self.name} failed: {reason}.") from error
        except ValidationError as error:
            problem = f"The MCP server {self.name} gave a malformed answer: {explain(error)}."
            raise OutcomeUnknownError(problem) from error

    async def _connect(self) -> Client:
        await self._disconnect()
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._release = asyncio.Event()
        # The session is everyone's, so it takes no context from the call that happens to open it.
        holder = asyncio.create_task(self._hold(ready, self._release), context=Context())
        self._holder = holder
        try:
            async with asyncio.timeout(max(self.server.timeout, _START_SECONDS)):
                self._client = await ready
        except Exception as error:
            raise NotDeliveredError(
                f"Cannot use the MCP server {self.name}: {self._why(error)}."
            ) from error
        finally:
            if ready.cancelled():
                holder.cancel()
        return self._client

    async def _disconnect(self) -> None:
        self._client = None
        self._release.set()
        if self._holder:
            await asyncio.wait([self._holder])

    async def _hold(self, ready: asyncio.Future[Client], release: asyncio.Event) -> None:
        """The SDK's client must be entered and left by one task, and it outlives our callers."""
        try:
            async with self._open() as client:
                ready.set_result(client)
                await release.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
        self._client = None

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Client]:
        server, self._status = self.server, 200
        async with AsyncExitStack() as stack:
            if server.url is None:
                program = StdioServerParameters(
                    command=server.command or "",
                    args=server.args,
                    env=server.environment(),
                    cwd=server.cwd,
                )
                yield await stack.enter_async_context(self._session(program))
                return
            client = None
            if server.type != "sse":
                http = await stack.enter_async_context(self._http(server.url))
                transport = streamable_http_client(
                    server.url, http_client=http, keep_open_on_network_error=True
                )
                try:
                    client = await stack.enter_async_context(self._session(transport))
                except Exception:
                    # The specification's way to find out a server of the older transport.
                    if self._status not in (400, 404, 405):
                        raise
            if client is None:
                events = sse_client(
                    server.url, httpx_client_factory=partial(self._http, server.url)
                )
                client = await stack.enter_async_context(self._session(events, mode="legacy"))
            yield client

    def _session(self, transport: Any, *, mode: str = "auto") -> Client:
        return Client(
            transport,
            mode=mode,
            cache=None,
            validate_tool_results=False,
            middleware=[tolerate],
            elicitation_callback=self.calls.elicit,
            elicitation_capabilities=_FORMS_ONLY,
        )

    def _http(self, url: str, /, *_: Any, **__: Any) -> httpx2.AsyncClient:
        oauth = self.server.oauth
        return httpx2.AsyncClient(
            headers=self.server.headers,
            auth=ClientCredentialsAuth(url, **oauth.model_dump()) if oauth else None,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [self._watch]},
            **proxy_options(self._settings, url),
        )

    async def _watch(self, response: httpx2.Response) -> None:
        """The SDK reports every HTTP error in the same words."""
        self._status = response.status_code

    @property
    def _refusal(self) -> str:
        if self._status not in (401, 403):
            return ""
        if self.server.headers or self.server.oauth:
            return f"it refuses our credentials (HTTP {self._status})"
        return f"it wants a token in `headers`, or a client in `oauth` (HTTP {self._status})"

    def _why(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        match error:
            case _ if self._refusal:
                return self._refusal
            case TimeoutError():
                return "it did not answer in time"
            case OSError() if self.server.command:
                return f"{error.filename or self.server.command}: {error.strerror}"
            case httpx2.HTTPStatusError():
                return f"its url answers with HTTP {error.response.status_code}"
            case ConnectionClosedError() | httpx2.TransportError():
                return "it cannot be reached" if self.server.url else "it exited; see its output"
        return str(error).rstrip(".") or type(error).__name__
