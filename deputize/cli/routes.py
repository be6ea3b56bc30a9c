"""The route of what a command's argument names."""

from urllib.parse import quote

from deputize.errors import ConfigError


def route_of(kind: str, name: str) -> str:
    """`/api/KINDs/NAME`. A name of dots, or one with a slash, would lead to another route."""
    if name in ("", ".", "..") or "/" in name:
        raise ConfigError(f"No {kind} can be named {name!r}. See `deputize {kind}s list`.")
    return f"/api/{kind}s/{quote(name, safe='', errors='replace')}"
