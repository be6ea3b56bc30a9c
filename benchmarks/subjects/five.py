"""The agents of the five-call run, on a2a-sdk's own handler. Each is at /NAME/.

python -m subjects.five --port PORT

After `POST /hold` they answer nothing until `DELETE /hold`.
"""

import asyncio
import hashlib
import re
from collections.abc import Iterable

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import a2a_pb2 as pb
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from subjects import stock

MIDDLE = ["left", "centre", "right"]
NEEDS = {"first": ["goal"], **{name: ["first"] for name in MIDDLE}, "last": MIDDLE}


def answer(name: str, inputs: Iterable[str]) -> str:
    """A digest of the outputs that an agent needs, so the last is right only if every call was."""
    return f"{name}-{hashlib.sha256(' '.join(sorted(inputs)).encode()).hexdigest()[:32]}"


class Digest(AgentExecutor):
    def __init__(self, name: str, free: asyncio.Event) -> None:
        self.calls = 0
        self._name, self._free = name, free
        # Each framework wraps earlier outputs in words of its own.
        self._needed = re.compile(f"(?:{'|'.join(NEEDS[name])})-[0-9a-f]{{32}}")

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        self.calls += 1
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        await self._free.wait()
        text = answer(self._name, set(self._needed.findall(context.get_user_input())))
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([pb.Part(text=text)])
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """There is nothing to undo."""


def main() -> None:
    free = asyncio.Event()
    free.set()
    agents = {name: Digest(name, free) for name in NEEDS}

    def calls(_: object) -> JSONResponse:
        return JSONResponse({name: agent.calls for name, agent in agents.items()})

    async def hold(request: Request) -> Response:
        (free.clear if request.method == "POST" else free.set)()
        return Response()

    routes: list[BaseRoute] = [
        Route("/calls", calls),
        Route("/hold", hold, methods=["POST", "DELETE"]),
    ]
    for name, agent in agents.items():
        routes += stock.routes(agent, name, path=f"/{name}/")
    stock.serve(routes)


if __name__ == "__main__":
    main()
