"""Runs that start by themselves: on a schedule, or when a signed webhook arrives."""

import asyncio
from pathlib import Path

from a2a.types import a2a_pb2 as pb

from deputize.hosting import WebHost, open_path

from ..issuer import Issuer
from ..registry import Registry
from .hooks import HOOKS, hook_routes
from .owners import People
from .routes import trigger_routes
from .scheduler import Scheduler
from .starter import Starter
from .store import TriggerStore

__all__ = ["open_triggers"]


async def open_triggers(
    host: WebHost, issuer: Issuer, registry: Registry, card: pb.AgentCard
) -> None:
    """Serve `/api/triggers` and `/hooks`, and keep the schedules while the service runs."""
    await asyncio.to_thread(host.database.migrate, Path(__file__).parent / "migrations")
    store = TriggerStore(host.database)
    if host.settings.previous_secret_key:
        await store.reseal(lambda sealed: host.vault.seal(host.vault.open(sealed)))
    if host.settings.oidc_issuer:
        host.admission.listeners.append(People(store).note)
    starter = Starter(host, card, issuer.store, store)
    scheduler = Scheduler(store, starter)
    if host.settings.run_schedules:
        host.background.append(scheduler.run)
    host.app.include_router(trigger_routes(host, issuer, registry, store, scheduler.notice_change))
    host.app.include_router(hook_routes(host, store, starter))
    open_path(host.app, HOOKS, max_body_bytes=host.settings.max_webhook_bytes)
