"""Listening on a service's address, and serving it until the process is told to stop."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from deputize.auth.addresses import authority
from deputize.auth.discovery import identify_issuer
from deputize.auth.exposure import check_exposure, scheme, uvicorn_options
from deputize.errors import ConfigError
from deputize.hosting.assembly import assemble
from deputize.hosting.service import Service
from deputize.settings import Settings
from deputize.telemetry.export import start_tracing
from deputize.telemetry.logs import name_service

logger = logging.getLogger(__name__)

_BACKLOG = 2048


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would close the streams at once, while their tasks are still draining."""
        yield

    async def stop(self, serving: asyncio.Task[None]) -> None:
        """Uvicorn's own way sleeps for up to 0.2 s, which only a request in progress needs."""
        if self.started and not serving.done():
            for server in self.servers:
                server.close()
            for connection in list(self.server_state.connections):
                connection.shutdown()
            await asyncio.sleep(0)  # The idle connections close.
            if not self.server_state.connections and not self.server_state.tasks:
                serving.cancel()
                return
        self.should_exit = True
        await serving


async def serve(service: Service, settings: Settings, *, join: str | None = None) -> None:
    name_service(service.name)
    start_tracing(service.name)
    check_exposure(settings)
    settings = await identify_issuer(settings)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    with _listen(settings, service.port) as listener:
        port = listener.getsockname()[1]
        settings = settings.model_copy(update={"port": port})
        url = public_url(settings, port)
        async with assemble(service, settings, url) as host:
            config = uvicorn.Config(
                _StripPrefix(host.app, url),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                backlog=_BACKLOG,
                # Longer than clients keep a connection, so that none is closed as it is reused.
                timeout_keep_alive=120,
                timeout_graceful_shutdown=1,
                **uvicorn_options(settings),
            )
            server = _Server(config)
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: stop.set())
            # What is loaded by now stays for good; the collector need not walk it again.
            gc.freeze()
            # At the default of 700 objects, it walks each task's several times while they live.
            gc.set_threshold(20_000)
            logger.info("Serving %s at %s", service.name, url)
            await _until(stop, _join(settings, join, url, service.card.name) if join else None)
        await server.stop(serving)


async def _join(settings: Settings, network: str, url: str, name: str) -> None:
    from deputize.remote.join import join

    await join(settings, network, url, name=name)


async def _until(stop: asyncio.Event, joining: Coroutine[Any, Any, None] | None) -> None:
    """Wait for the signal. A network that refuses to be joined stops the service too."""
    stopping = asyncio.create_task(stop.wait())
    if joining is not None:
        attempt = asyncio.create_task(joining)
        await asyncio.wait([stopping, attempt], return_when=asyncio.FIRST_COMPLETED)
        if not attempt.cancel():
            attempt.result()
    await stopping


def _listen(settings: Settings, default_port: int) -> socket.socket:
    if settings.listen_fd is not None:
        inherited = socket.socket(fileno=settings.listen_fd)
        inherited.set_inheritable(False)
        return inherited
    host = settings.host.strip("[]")
    port = default_port if settings.port is None else settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::"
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
    return f"{scheme(settings)}://{authority(host, port)}"


def _is_wildcard(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return not host


class _StripPrefix:
    """Serves a public URL that has a path, whether or not the proxy in front takes it off."""

    def __init__(self, app: ASGIApp, url: str) -> None:
        self._app = app
        self._prefix = urlsplit(url).path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if self._prefix and f"{path}/".startswith(f"{self._prefix}/"):
            scope["path"] = path.removeprefix(self._prefix) or "/"
        await self._app(scope, receive, send)
