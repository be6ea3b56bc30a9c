"""The paths at which a service stands in for other agents: `/agents/NAME/` and all below it."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from a2a.types import a2a_pb2 as pb
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
PREFIX = "/agents/{address}"
_START = "/agents/"


class ServedCards(Protocol):
    extended: pb.AgentCard

    async def serve(self, request: Request) -> Response: ...


CardsAt = Callable[[str], Awaitable[ServedCards]]
"""The cards at an address, by its name. It raises RefusedError if there is no such address."""


def local_path(path: str) -> str:
    """A path as A2A names it, whether it is the service's own or below an address."""
    if not path.startswith(_START):
        return path
    return "/" + path.removeprefix(_START).partition("/")[2]


def card_routes(cards_at: CardsAt) -> list[Route]:
    async def serve(request: Request) -> Response:
        return await (await cards_at(request.path_params["address"])).serve(request)

    return [Route(PREFIX + path, serve, name="card") for path in CARD_PATHS]
