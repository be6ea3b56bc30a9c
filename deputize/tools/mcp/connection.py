"""A connection to one MCP server, which is made again when the server dies."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import ClientCredentialsAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from deputize.errors import RemoteError
from deputize.remote.errors import NotDeliveredError, OutcomeUnknownError
from deputize.remote.proxy import proxy_options
from deputize.settings import Settings
from deputize.tools.mcp.config import Server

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


class Connection:
    def __init__(self, name: str, server: Server, settings: Settings) -> None:
        self.name = name
        self.server = server
        self._settings = settings
        self._client: Client | None = None
        self._lock = asyncio.Lock()
        self._holder: asyncio.Task[None] | None = None
        self._release = asyncio.Event()
        self._refusal = ""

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

    async def open(self) -> Client:
        async with self._lock:
            return self._client or await self._connect()

    async def aclose(self) -> None:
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

    async def _connect(self) -> Client:
        await self._disconnect()
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._release = asyncio.Event()
        self._holder = holder = asyncio.create_task(self._hold(ready, self._release))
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
        server, oauth = self.server, self.server.oauth
        if server.url is None:
            program = StdioServerParameters(
                command=server.command or "",
                args=server.args,
                env=server.environment(),
                cwd=server.cwd,
            )
            async with Client(program, cache=None) as client:
                yield client
            return
        async with httpx2.AsyncClient(
            headers=server.headers,
            auth=ClientCredentialsAuth(server.url, **oauth.model_dump()) if oauth else None,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [self._watch]},
            **proxy_options(self._settings, server.url),
        ) as http:
            transport = streamable_http_client(
                server.url, http_client=http, keep_open_on_network_error=True
            )
            async with Client(transport, cache=None) as client:
                yield client

    async def _watch(self, response: httpx2.Response) -> None:
        """The SDK reports every HTTP error in the same words."""
        refused = response.status_code in (401, 403)
        self._refusal = f"it refuses our credentials (HTTP {response.status_code})" * refused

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
            case ConnectionClosedError():
                return "it cannot be reached" if self.server.url else "it exited; see its output"
        return str(error).rstrip(".") or type(error).__name__
