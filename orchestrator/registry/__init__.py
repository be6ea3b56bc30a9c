"""The agents that this network can use: their cards, credentials, health and skills."""

import asyncio
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from deputize.errors import ConfigError
from deputize.hosting import WebHost

from .registrar import Registrar, unknown_agent
from .registry import HopToken, Registry
from .removed import sweep
from .routes import agent_routes, check_may_list, find_agents
from .routing import UnroutableError
from .secrets import concealer_for
from .store import AgentStore, Entry
from .vetting import Vetting
from .workflows import WorkflowVerifier

__all__ = [
    "Entry",
    "Registry",
    "UnroutableError",
    "WorkflowVerifier",
    "check_may_list",
    "concealer_for",
    "find_agents",
    "open_registry",
    "unknown_agent",
]


async def open_registry(host: WebHost, hop_token: HopToken) -> Registry:
    """Serve `/api/agents`, and keep the registry current in the background."""
    settings = host.settings
    if settings.skill_embeddings and not all(map(find_spec, ("onnxruntime", "tokenizers"))):
        raise ConfigError("skill_embeddings needs Deputize's `embeddings` extra.")
    vetting = Vetting(settings, host.outbound)
    await asyncio.to_thread(host.database.migrate, Path(__file__).parent / "migrations")
    store = AgentStore(host.database)
    await store.sync()
    if settings.previous_secret_key:
        await _reseal(host, store)
    registry = Registry(host, store, vetting, hop_token)
    registrar = Registrar(host, store, vetting, registry.health)
    host.app.include_router(agent_routes(host, registry, registrar))
    host.background += [registry.upkeep.run, partial(sweep, host, store)]
    return registry


async def _reseal(host: WebHost, store: AgentStore) -> None:
    """Put all credentials under the current key, so that the previous one can be dropped."""

    def resealed(entry: Entry | None) -> Entry | None:
        return entry and replace(entry, sealed=host.vault.seal(host.vault.open(entry.sealed)))

    for name in [*store.entries, *store.removed]:
        await store.change(name, resealed)
