"""An editor's file of MCP servers: where it keeps them, and what it says around them."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, AliasPath, Field

from deputize.schemas.base import Schema
from deputize.tools.mcp.config import Server
from deputize.yaml_file import YamlFile

# Claude Code's and GitHub Copilot's. Cline, Roo Code and Deputize count seconds.
_IN_MILLISECONDS = (".mcp.json", ".claude.json", "mcp-config.json")


class _File(Schema):
    servers: dict[str, Server] = Field(
        validation_alias=AliasChoices("mcpServers", "servers", AliasPath("mcp", "servers"), "mcp")
    )


def read_servers(path: Path) -> dict[str, Server]:
    file = YamlFile(path)
    top = _mapping(file.data)
    mcp = _mapping(top.get("mcp"))
    servers = _mapping(top.get("mcpServers", top.get("servers", mcp.get("servers", mcp))))
    gemini = path.absolute().parent.name == ".gemini" or {"allowed", "excluded"} & mcp.keys()
    for name, entry in servers.items():
        if not isinstance(entry, dict):
            continue
        if gemini:
            _from_gemini(name, entry, mcp)
        elif mcp and not {"mcpServers", "servers"} & top.keys():
            _from_opencode(str(name), entry, top)
        elif path.name in _IN_MILLISECONDS:
            _count_seconds(entry)
    return file.validate(_File).servers


def _from_gemini(name: str, entry: dict[str, Any], mcp: dict[str, Any]) -> None:
    if name in (mcp.get("excluded") or ()) or name not in (mcp.get("allowed") or [name]):
        entry["disabled"] = True
    _rewrite(entry, lambda text: re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text))
    _count_seconds(entry)


def _from_opencode(name: str, entry: dict[str, Any], top: dict[str, Any]) -> None:
    _rewrite(entry, lambda text: re.sub(r"(?<!\$)(?=\{(?:env|file):)", "$", text))
    entry.pop("timeout", None)  # It limits the listing of tools, and not a call.
    rules = [*_mapping(top.get("tools")).items(), *_mapping(top.get("permission")).items()]
    denied = [str(pattern) for pattern, rule in rules if rule is False or rule == "deny"]
    if name in denied:
        entry["disabled"] = True
    if off := [rest for pattern in denied for rest in _after(f"{name}_", pattern)]:
        entry["excludeTools"] = off


def _after(prefix: str, pattern: str) -> Iterator[str]:
    """The patterns for what may follow `prefix`, in a name that matches `pattern`."""
    for cut in range(1, len(pattern) + 1):
        if fnmatchcase(prefix, pattern[:cut]):
            yield pattern[cut - 1 :] if pattern[cut - 1] == "*" else pattern[cut:]


def _count_seconds(entry: dict[str, Any]) -> None:
    """Less than a second is no use to anyone, so a smaller number was written as seconds."""
    if isinstance(timeout := entry.get("timeout"), int | float) and timeout >= 1000:
        entry["timeout"] = timeout / 1000


def _rewrite(values: dict[str, Any] | list[Any], change: Callable[[str], str]) -> None:
    places: Any = values.items() if isinstance(values, dict) else enumerate(values)
    for place, value in places:
        if isinstance(value, str):
            values[place] = change(value)
        elif isinstance(value, dict | list):
            _rewrite(value, change)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
