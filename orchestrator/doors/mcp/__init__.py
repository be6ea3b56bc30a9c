"""MCP at `/mcp`, over Streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from a2a.types import a2a_pb2 as pb
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from deputize.errors import RefusedError
from deputize.hosting import WebHost
from deputize.mcp_server import missing_extra
from deputize.runtime import detached

from ...registry import Registry, check_may_list

_PARTING_SECONDS = 1


@asynccontextmanager
async def open_mcp(host: WebHost, registry: Registry, card: pb.AgentCard) -> AsyncIterator[None]:
    door = _McpDoor(host, registry, card)
    # Without sessions there is no stream to GET and nothing to DELETE: MCP wants 405 for both.
    host.app.routes.append(Route("/mcp", door, methods=["POST"]))
    host.admission.resources.add("/mcp")
    try:
        yield
    finally:
        await door.close()


class _McpDoor:
    """The MCP library is slow to import, so it waits for the first request."""

    def __init__(self, host: WebHost, registry: Registry, card: pb.AgentCard) -> None:
        self._host, self._registry, self._card = host, registry, card
        self._app: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        self._serving: asyncio.Task[None] | None = None
        self._requests: set[asyncio.Future[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        check_may_list(scope["caller"])  # No tool needs less.
        if self._serving is None:
            if problem := missing_extra():
                raise RefusedError(problem, status=501)
            self._serving = detached(self._serve())
        answered = asyncio.get_running_loop().create_future()
        self._requests.add(answered)
        try:
            await (await asyncio.shield(self._app))(scope, receive, send)
        finally:
            self._requests.remove(answered)
            answered.set_result(None)

    async def close(self) -> None:
        # Streams have ended by now, and each open call is about to tell its client the task's id.
        if self._requests:
            await asyncio.wait(self._requests, timeout=_PARTING_SECONDS)
        if self._serving is not None:
            self._serving.cancel()
            await asyncio.wait([self._serving])

    async def _serve(self) -> None:
        """The library's task group must be left by the task that entered it."""
        try:
            await asyncio.to_thread(import_module, ".endpoint", __name__)
            from .endpoint import make_endpoint

            endpoint = make_endpoint(self._host, self._registry, self._card)
        except Exception as error:
            self._app.set_exception(error)
            return
        async with endpoint.run():
            self._app.set_result(endpoint.handle_request)
            await asyncio.Event().wait()
