"""What the benchmarks host.

Run as a program, this serves the executor on a2a-sdk's own handler:

    python subjects.py memory|DATABASE_FILE --port PORT
"""

import asyncio
import os
import sys
from pathlib import Path

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import a2a_pb2 as pb

from deputize import Agent, TaskContext


class Chunks(AgentExecutor):
    """Streams an artifact in as many chunks as the message says."""

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        for number in range(int(context.get_user_input())):
            parts = [pb.Part(text=f"word {number} ")]
            await updater.add_artifact(parts, artifact_id="answer", append=number > 0)
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """There is nothing to undo."""


@Agent
async def sleeper(task: TaskContext) -> str:
    """Sleeps for as many seconds as the message says."""
    await asyncio.sleep(float(task.parts[0].content))
    return "slept"


def serve_stock(store: str, port: int) -> None:
    import uvicorn
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import DatabaseTaskStore, InMemoryTaskStore, TaskStore
    from sqlalchemy.ext.asyncio import create_async_engine
    from starlette.applications import Starlette

    from deputize.remote.cards import read_own_card

    tasks: TaskStore = InMemoryTaskStore()
    if store != "memory":
        tasks = DatabaseTaskStore(create_async_engine(f"sqlite+aiosqlite:///{store}?timeout=60"))
    card = read_own_card(Path(__file__).with_name("card.json"))
    card.supported_interfaces.add(
        url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0"
    )
    handler = DefaultRequestHandler(Chunks(), tasks, card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
    uvicorn.run(app, port=port, log_level="warning")


if __name__ == "__main__":
    serve_stock(sys.argv[1], int(sys.argv[-1]))
