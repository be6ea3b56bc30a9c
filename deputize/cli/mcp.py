"""`deputize mcp`."""

import asyncio
from contextlib import suppress

import typer

from deputize.errors import ConfigError
from deputize.mcp_server import missing_extra
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve the network to an editor or an assistant, as an MCP server over stdio.

    It uses the network at DEPUTIZE_URL, else this home's, which it starts at the first call.
    """
    if problem := missing_extra():
        raise ConfigError(problem)
    settings = Settings.load()
    from deputize.mcp_server.stdio import serve_stdio

    with suppress(KeyboardInterrupt):
        asyncio.run(serve_stdio(settings))
