"""The server on standard input and output, in front of a network that `Client` finds or starts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from a2a.types import a2a_pb2 as pb
from mcp.server.stdio import stdio_server

from deputize.client import Client, Task
from deputize.mcp_server.network import NetworkAccess
from deputize.mcp_server.server import Context, make_server
from deputize.protocol import progress_of
from deputize.schemas.progress import Progress
from deputize.settings import Settings


class _Remote(Client):
    async def agents(self, query: str, limit: int) -> list[dict[str, Any]]:
        found = await self.request("GET", "/api/agents", params={"q": query, "limit": limit})
        return list(found["agents"])

    async def get_for_reply(self, task_id: str) -> Task:
        return await self.get(task_id)

    def _event_in(self, message: pb.Message) -> Progress | None:
        # `Client` would also make a note of each earlier pause, which `Task.progress` does not.
        return progress_of(message)


async def serve_stdio(settings: Settings) -> None:
    """An editor starts its servers with every window, so the network waits for the first call."""
    lock = asyncio.Lock()
    client: _Remote | None = None

    async with AsyncExitStack() as stack:

        @asynccontextmanager
        async def reach(_context: Context) -> AsyncIterator[NetworkAccess]:
            nonlocal client
            async with lock:
                client = client or await stack.enter_async_context(_Remote(settings=settings))
            yield client

        server = make_server(reach)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
