"""Serving an executor on a2a-sdk's own handler, as fast as it goes."""

import gc
import sys

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskStore
from a2a.types import a2a_pb2 as pb
from starlette.applications import Starlette
from starlette.routing import BaseRoute


def card_at(url: str, name: str) -> pb.AgentCard:
    return pb.AgentCard(
        name=name,
        description="Takes part in a benchmark.",
        version="1.0.0",
        supported_interfaces=[
            pb.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=pb.AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[pb.AgentSkill(id=name, name=name, description="Answers.", tags=["benchmark"])],
    )


def routes(
    executor: AgentExecutor, name: str, *, path: str = "/", store: TaskStore | None = None
) -> list[BaseRoute]:
    card = card_at(f"http://127.0.0.1:{_port()}{path}", name)
    handler = DefaultRequestHandler(executor, store or InMemoryTaskStore(), card)
    return [
        *create_agent_card_routes(card, card_url=f"{path}.well-known/agent-card.json"),
        *create_jsonrpc_routes(handler, path),
    ]


def serve(served: list[BaseRoute]) -> None:
    gc.freeze()  # As Deputize does.
    uvicorn.run(
        Starlette(routes=served),
        port=_port(),
        loop="uvloop",
        http="httptools",
        log_level="warning",
        timeout_keep_alive=120,
    )


def _port() -> int:
    return int(sys.argv[sys.argv.index("--port") + 1])
