"""Running one service until it is told to stop."""

import asyncio
import gc
import logging
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn

from deputize.auth.discovery import identify_issuer
from deputize.hosting.assembly import assemble
from deputize.hosting.gate.exposure import check_exposure, uvicorn_options
from deputize.hosting.listening import BACKLOG, StripPrefix, listen, public_url
from deputize.hosting.service import Service
from deputize.settings import Settings
from deputize.telemetry.export import start_tracing
from deputize.telemetry.logs import name_service

logger = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would close the streams at once, while their tasks are still draining."""
        yield


async def serve(service: Service, settings: Settings, *, join: str | None = None) -> None:
    name_service(service.name)
    start_tracing(service.name)
    check_exposure(settings)
    settings = await identify_issuer(settings)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    with listen(settings, service.port) as listener:
        port = listener.getsockname()[1]
        settings = settings.model_copy(update={"port": port})
        url = public_url(settings, port)
        async with assemble(service, settings, url) as host:
            config = uvicorn.Config(
                StripPrefix(host.app, url),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                backlog=BACKLOG,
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
        server.should_exit = True
        await serving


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
