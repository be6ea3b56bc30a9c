"""Putting a service together from its parts, and taking it apart in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from deputize.auth.exposure import local_url
from deputize.auth.vault import Vault
from deputize.auth.verifier import open_verifier
from deputize.errors import StorageError
from deputize.home import sole_copy, storage_name
from deputize.hosting.addresses import card_routes
from deputize.hosting.approval_timers import DecisionsBelow, Expiry, Notices, Timer
from deputize.hosting.approvals import Approvals
from deputize.hosting.card import own_cards
from deputize.hosting.gate import Admission, Gate
from deputize.hosting.handler import Handler
from deputize.hosting.http import a2a_routes, at_addresses
from deputize.hosting.operations import TaskOperations
from deputize.hosting.service import Service, WebHost
from deputize.remote.outbound import Outbound
from deputize.retry import until_stored
from deputize.runtime import ReplicaWatcher, TurnRunner, reconcile
from deputize.settings import Settings
from deputize.storage import Database, Membership
from deputize.tasks import PushConfigs, PushSender, TaskLog, delete_expired, migrate, observe_change
from deputize.telemetry.metrics import RUNNING, STREAMS

logger = logging.getLogger(__name__)

_UPKEEP_SECONDS = 30
# FastAPI would trace every probe and poll, and record queries and the messages of exceptions.
_NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False}


@asynccontextmanager
async def assemble(service: Service, settings: Settings, url: str) -> AsyncIterator[WebHost]:
    """Yield a host whose app is ready to serve and whose interrupted tasks are being resumed."""
    async with AsyncExitStack() as stack:
        host = _open_host(service, settings, url, stack)
        if service.lifespan is not None:
            await stack.enter_async_context(service.lifespan(host))

        grpc = None
        if settings.grpc_port is not None:
            from deputize.hosting.grpc import GrpcServer

            grpc = GrpcServer(host)
        cards = own_cards(service, settings, url, grpc.port if grpc else None)

        membership = (
            stack.enter_context(Membership(host.database)) if host.database.shared else None
        )
        push = PushSender(host.log, host.outbound, host.vault)
        _run_in_background(push.run, stack)
        if grpc is not None:
            stack.push_async_callback(grpc.stop)
        stack.callback(host.log.end_followers)
        host.log.listeners.append(observe_change)
        while_draining = await stack.enter_async_context(AsyncExitStack())
        runner = TurnRunner(host, service.driver, membership)
        stack.push_async_callback(runner.close, settings.drain_seconds)
        if days := settings.retention_days:
            expire = partial(
                delete_expired, host.database, days, runner.workflows.delete, host.log.before_delete
            )
            _run_in_background(expire, stack, every=_UPKEEP_SECONDS)
        if membership is None:
            _run_in_background(partial(reconcile, host, runner), stack, every=_UPKEEP_SECONDS)
        else:
            replicas = ReplicaWatcher(host, membership, runner, push)
            _run_in_background(replicas.sweep, stack)
            # Streams and cancels go on while turns drain.
            _run_in_background(replicas.listen, while_draining)

        _start_timers(host, service, stack)

        host.tasks = TaskOperations(host, runner, host.approvals)
        push_configs = PushConfigs(host.database, host.outbound, host.vault)
        handler = Handler(cards, host.tasks, push_configs, host.addresses)
        a2a = a2a_routes(handler)
        host.app.routes[:0] = [*a2a, *cards.routes(), *_health_routes(host, runner)]
        if host.addresses:
            host.app.routes.extend([*at_addresses(a2a), *card_routes(host.addresses)])
        host.app.routes.extend(host.approvals.routes())
        host.app.add_middleware(Gate, host=host, admission=host.admission)
        if grpc is not None:
            await grpc.start(handler)
        for work in host.background:
            _run_in_background(work, stack)
        yield host


def _open_host(service: Service, settings: Settings, url: str, stack: AsyncExitStack) -> WebHost:
    database = Database(settings, storage_name(service.name))
    if database.path is not None:
        stack.enter_context(sole_copy(database.path, local_url(settings)))
    stack.callback(database.close)
    migrate(database)
    host = WebHost(
        settings=settings,
        name=service.name,
        url=url,
        database=database,
        log=TaskLog(database),
        app=FastAPI(openapi_url=None, redirect_slashes=False, telemetry=_NO_TELEMETRY),
        outbound=Outbound(settings),
        vault=Vault(settings),
    )
    stack.push_async_callback(host.outbound.aclose)
    host.admission = Admission(host, open_verifier(settings, url))
    host.approvals = Approvals(host, host.admission)
    return host


def _start_timers(host: WebHost, service: Service, stack: AsyncExitStack) -> None:
    timers: list[Timer] = [Expiry(host, host.approvals)]
    if service.driver.delegates:
        timers.append(DecisionsBelow(host, host.approvals, service.driver))
    if webhook := host.settings.approval_webhook:
        timers.append(notices := Notices(host, host.approvals, webhook.get_secret_value()))
        stack.push_async_callback(notices.outbound.aclose)
    for timer in timers:
        _run_in_background(timer.run, stack)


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


def _health_routes(host: WebHost, runner: TurnRunner) -> list[Route]:
    RUNNING.set_function(runner.running)
    STREAMS.set_function(host.tasks.open_streams)

    async def alive(_request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(_request: Request) -> Response:
        try:
            await host.database.check()
        except StorageError:
            return JSONResponse({"status": "the database cannot be used"}, 503)
        if runner.draining:
            return JSONResponse({"status": "stopping"}, 503)
        return JSONResponse({"status": "ok"})

    async def metrics(_request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
