"""The tools, resources and prompts of MCP servers."""

from __future__ import annotations

import asyncio
import importlib.util
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from deputize.errors import ConfigError, RemoteError, explain
from deputize.tools.mcp.config import Server
from deputize.tools.mcp.editors import read_servers
from deputize.tools.tool import Tool, Toolset

if TYPE_CHECKING:
    from deputize.runtime import TaskContext
    from deputize.settings import Settings
    from deputize.tools.mcp.connection import Connection


class McpServers(Toolset):
    """MCP servers, from a JSON file with `mcpServers` or from that mapping. Each is started with
    the agent, and its tools are named `SERVER__TOOL`."""

    def __init__(self, servers: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        if importlib.util.find_spec("mcp") is None:
            raise ConfigError("MCP servers need Deputize's `mcp` extra.")
        self._servers = {name: each for name, each in _read(servers).items() if not each.disabled}
        self._offers: dict[Connection, list[Tool]] = {}
        self.names = [re.sub(r"[^A-Za-z0-9_-]|^[\d-]", "_", name) + "__*" for name in self._servers]

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        from deputize.tools.mcp.connection import Connection

        self._offers = {Connection(*named, settings): [] for named in self._servers.items()}
        try:
            for connection, failure in await self._refresh():
                # A server on the network may come up after us; a program that fails is a mistake.
                if connection.server.command:
                    raise ConfigError(failure)
                logging.getLogger(__name__).warning("%s", failure)
            yield
        finally:
            await asyncio.gather(*(connection.aclose() for connection in self._offers))

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        for _, failure in await self._refresh():
            await task.progress(failure)
        return [each for offers in self._offers.values() for each in offers]

    async def _refresh(self) -> list[tuple[Connection, str]]:
        """List each server's offers. One that fails keeps its last, so that a task can resume."""
        failures = await asyncio.gather(*map(self._list, self._offers))
        return [pair for pair in zip(self._offers, failures, strict=True) if pair[1]]

    async def _list(self, connection: Connection) -> str:
        from deputize.tools.mcp.offers import list_offers

        try:
            await connection.open()
            async with asyncio.timeout(max(connection.server.timeout, 10)):
                self._offers[connection] = await list_offers(connection)
        except TimeoutError:
            await connection.aclose()
            return f"The MCP server {connection.name} stopped answering."
        except RemoteError as error:
            return str(error)
        return ""


def _read(servers: str | os.PathLike[str] | Mapping[str, Any]) -> dict[str, Server]:
    if not isinstance(servers, Mapping):
        return read_servers(Path(servers).expanduser())
    try:
        return TypeAdapter(dict[str, Server]).validate_python(servers.get("mcpServers", servers))
    except ValidationError as error:
        raise ConfigError(f"Bad MCP server {explain(error)}.") from error
