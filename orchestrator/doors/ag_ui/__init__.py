"""AG-UI at `/ag-ui`: a run as the events that an agent's user interface shows."""

import asyncio
from importlib import import_module

from a2a.types import a2a_pb2 as pb
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from deputize.auth.caller import RUN
from deputize.hosting import WebHost

from ..caller_tasks import CallerTasks


def open_ag_ui(host: WebHost, card: pb.AgentCard) -> None:
    host.app.routes.append(Route("/ag-ui", _AgUiDoor(host, card), methods=["POST"]))


class _AgUiDoor:
    """Loads the protocol's models at the first request, and so costs the start nothing."""

    def __init__(self, host: WebHost, card: pb.AgentCard) -> None:
        self._host, self._card = host, card
        self._loaded = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["caller"].require(RUN)
        if not self._loaded:
            await asyncio.to_thread(import_module, ".endpoint", __name__)
            self._loaded = True
        from .endpoint import serve_run

        await serve_run(CallerTasks(self._host, self._card, scope["caller"]), scope, receive, send)
