"""An executor that streams an artifact in as many chunks as the message says.

python -m subjects.chunks memory|DATABASE_FILE --port PORT
"""

import sys

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import a2a_pb2 as pb


class Chunks(AgentExecutor):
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


def main(database: str) -> None:
    from a2a.server.tasks import DatabaseTaskStore
    from sqlalchemy.ext.asyncio import create_async_engine

    from subjects import stock

    store = None
    if database != "memory":
        store = DatabaseTaskStore(create_async_engine(f"sqlite+aiosqlite:///{database}?timeout=60"))
    stock.serve(stock.routes(Chunks(), "chunks", store=store))


if __name__ == "__main__":
    main(sys.argv[1])
