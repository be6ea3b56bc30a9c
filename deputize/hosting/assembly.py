"""Putting a service together from its parts, and taking it apart in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI

from deputize.auth.vault import Vault
from deputize.auth.verifier import open_verifier
from deputize.hosting.card import Cards
from deputize.hosting.function import FunctionDriver
from deputize.hosting.gate import Admission, Gate
from deputize.hosting.gate.exposure import local_url
from deputize.hosting.handler import Handler
from deputize.hosting.health import health_routes
from deputize.hosting.home import sole_copy, storage_name
from deputize.hosting.http import a2a_routes
from deputize.hosting.log import MIGRATIONS, TaskLog
from deputize.hosting.push.configs import PushConfigs
from deputize.hosting.push.courier import Courier
from deputize.hosting.reconcile import reconcile
from deputize.hosting.replicas import Replicas
from deputize.hosting.retention import delete_expired
from deputize.hosting.service import Driver, Host, Service
from deputize.hosting.tasks import Tasks
from deputize.hosting.turns import Turns
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from deputize.storage.database import Database
from deputize.storage.retry import until_stored
from deputize.telemetry import tracing
from deputize.telemetry.requests import ContinueTrace
from deputize.telemetry.tasks import note_change

if TYPE_CHECKING:
    from deputize.storage.roster import Roster

logger = logging.getLogger(__name__)

_UPKEEP_SECONDS = 30
# FastAPI would trace every probe and poll, and record queries and the messages of exceptions.
_NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False}


@asynccontextmanager
async def assemble(service: Service, settings: Settings, url: str) -> AsyncIterator[Host]:
    """Yield a host whose app is ready to serve and whose interrupted tasks are running again."""
    async with AsyncExitStack() as stack:
        host = _open_host(service, settings, url, stack)
        if service.lifespan is not None:
            await stack.enter_async_context(service.lifespan(host))

        grpc = None
        if settings.grpc_port is not None:
            from deputize.hosting.grpc import GrpcServer

            grpc = GrpcServer(host)
        cards = Cards(service, settings, url, grpc.port if grpc else None)

        driver = service.run
        if not isinstance(driver, Driver):
            driver = FunctionDriver(driver, direct=service.direct)
        roster = _join_replicas(host.database, stack) if host.database.shared else None
        courier = Courier(host)
        _run_in_background(courier.run, stack)
        if grpc is not None:
            stack.push_async_callback(grpc.stop)
        stack.callback(host.log.end_followers)
        host.log.listeners.append(note_change)
        while_draining = await stack.enter_async_context(AsyncExitStack())
        turns = Turns(host, driver, roster)
        stack.push_async_callback(turns.close, settings.drain_seconds)
        await reconcile(host, turns, roster)
        if days := settings.retention_days:
            expire = partial(delete_expired, host.database, turns.workflows, days)
            _run_in_background(expire, stack, every=_UPKEEP_SECONDS)
        if roster is None:
            _run_in_background(partial(reconcile, host, turns), stack, every=_UPKEEP_SECONDS)
        else:
            replicas = Replicas(host, roster, turns, courier)
            _run_in_background(replicas.sweep, stack)
            # Streams and cancels go on while turns drain.
            _run_in_background(replicas.listen, while_draining)

        host.tasks = Tasks(host, driver, turns, direct=service.direct)
        handler = Handler(cards, host.tasks, PushConfigs(host))
        host.app.routes[:0] = [*a2a_routes(handler), *cards.routes(), *health_routes(host, turns)]
        if tracing.is_on():
            host.app.add_middleware(ContinueTrace)
        host.app.add_middleware(Gate, host=host)
        if grpc is not None:
            await grpc.start(handler)
        yield host


def _open_host(service: Service, settings: Settings, url: str, stack: AsyncExitStack) -> Host:
    database = Database(settings, storage_name(service.name))
    if database.path is not None:
        stack.enter_context(sole_copy(database.path, local_url(settings)))
    stack.callback(database.close)
    database.migrate(MIGRATIONS)
    host = Host(
        settings=settings,
        name=service.name,
        url=url,
        database=database,
        log=TaskLog(database),
        app=FastAPI(openapi_url=None, redirect_slashes=False, telemetry=_NO_TELEMETRY),
        outbound=Outbound(settings),
        vault=Vault(settings),
        verifier=open_verifier(settings, url),
    )
    stack.push_async_callback(host.outbound.aclose)
    host.admission = Admission(host)
    return host


def _join_replicas(database: Database, stack: AsyncExitStack) -> "Roster":
    from deputize.storage.roster import Roster

    roster = Roster(database)
    stack.enter_context(roster.joined())
    return roster


def _run_in_background(
    work: Callable[[], Awaitable[None]], stack: AsyncExitStack, *, every: float = 1
) -> None:
    """Repeat `work` until the stack closes, whether it returns or fails."""

    async def repeat() -> None:
        while True:
            try:
                await until_stored(work)
            except Exception:
                logger.exception("Background work failed, and is tried again in %g s.", every)
            await asyncio.sleep(every)

    stack.callback(asyncio.create_task(repeat()).cancel)
