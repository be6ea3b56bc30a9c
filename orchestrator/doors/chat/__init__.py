"""OpenAI's chat completions at `/v1`: the network, and each of its agents, as a model."""

import asyncio
from pathlib import Path

from a2a.types import a2a_pb2 as pb
from starlette.routing import Route

from deputize.auth.caller import Caller
from deputize.auth.store import Store
from deputize.hosting import KeyedRoute, WebHost

from ...registry import Registry
from .endpoint import ChatDoor
from .errors import refusal


async def open_chat(host: WebHost, issued: Store, registry: Registry, card: pb.AgentCard) -> None:
    async def caller_with(key: str) -> Caller | None:
        records = await issued.current()
        client = records.client_with_secret(key)
        return records.caller(client) if client else None

    migrations = Path(__file__).parent / "migrations"
    await asyncio.to_thread(host.database.migrate, migrations, name="chat")
    door = ChatDoor(host, registry, card)
    routes = [
        Route("/v1/models", door.models, methods=["GET"]),
        Route("/v1/chat/completions", door, methods=["POST"]),
    ]
    host.app.routes.extend(routes)
    host.admission.keyed |= {route.path: KeyedRoute(caller_with, refusal) for route in routes}
