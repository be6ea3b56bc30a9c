"""The socket that a service listens on, and the address that its callers know it by."""

import errno
import os
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send

from deputize.errors import ConfigError
from deputize.hosting.gate.exposure import scheme
from deputize.settings import Settings

BACKLOG = 2048


def listen(settings: Settings, default_port: int) -> socket.socket:
    if settings.listen_fd is not None:
        inherited = socket.socket(fileno=settings.listen_fd)
        inherited.set_inheritable(False)
        return inherited
    host = settings.host.strip("[]")
    port = default_port if settings.port is None else settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=BACKLOG, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(
                f"Port {port} is already in use. Choose another with --port."
            ) from None
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise ConfigError(f"Cannot listen on {host}:{port}: {reason}.") from None


def public_url(settings: Settings, port: int) -> str:
    """The configured address, or else the bound one. `0.0.0.0` is no address for a caller."""
    if settings.public_url:
        if _is_wildcard(urlsplit(settings.public_url).hostname or ""):
            raise ConfigError("The public URL must be an address that callers can reach.")
        return settings.public_url
    host = settings.host.strip("[]")
    if _is_wildcard(host):
        host = socket.gethostname().lower()
    host = f"[{host}]" if ":" in host else host
    return f"{scheme(settings)}://{host}:{port}"


def _is_wildcard(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return not host


class StripPrefix:
    """Serves a public URL that has a path, whether or not the proxy in front takes it off."""

    def __init__(self, app: ASGIApp, url: str) -> None:
        self._app = app
        self._prefix = urlsplit(url).path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if self._prefix and f"{path}/".startswith(f"{self._prefix}/"):
            scope["path"] = path.removeprefix(self._prefix) or "/"
        await self._app(scope, receive, send)
