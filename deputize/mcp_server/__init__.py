"""The network as an MCP server. `/mcp` and `deputize mcp` serve the same tools."""

from importlib.metadata import PackageNotFoundError, version


def missing_extra() -> str | None:
    """What to tell a user whose installation cannot serve MCP. This imports none of it."""
    try:
        if int(version("mcp").partition(".")[0]) >= 2:
            return None
    except PackageNotFoundError:
        pass
    return "Serving MCP needs an extra: pip install 'deputize[mcp]'."
