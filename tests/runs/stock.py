"""A third party's agent: a2a-sdk's own server, which takes a repeated message for a new one.

    python stock.py FOLDER MODE PORT

In the mode `unlisted` it has no task list. `slow NAME` takes the message, and names no task
until the file NAME exists.
"""

import asyncio
import json
import sys
from pathlib import Path

import uvicorn
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import UnsupportedOperationError
from google.protobuf.json_format import MessageToDict, ParseDict
from starlette.applications import Starlette

folder, mode, port = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])


async def wait_for(name):
    while not (folder / name).exists():
        await asyncio.sleep(0.02)


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        parts = [["", part.text or MessageToDict(part)] for part in context.message.parts]
        with (folder / "calls.jsonl").open("a") as file:
            file.write(json.dumps({"agent": mode, "task": context.task_id, "parts": parts}) + "\n")
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        verb, _, rest = context.message.parts[0].text.partition(" ")
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        if verb == "form":
            form = ParseDict({"data": {"fields": ["seat"]}}, pb.Part())
            await updater.requires_input(updater.new_agent_message([pb.Part(text="Seat?"), form]))
            return
        if verb == "hold":
            await updater.start_work()
            await wait_for(rest)
        await updater.add_artifact([pb.Part(text=f"done: {json.dumps(parts[0][1])}")])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class Handler(DefaultRequestHandler):
    async def on_list_tasks(self, params, context):
        if mode == "unlisted":
            raise UnsupportedOperationError
        return await super().on_list_tasks(params, context)

    async def on_message_send_stream(self, params, context):
        verb, _, rest = params.message.parts[0].text.partition(" ")
        async for event in super().on_message_send_stream(params, context):
            if verb == "slow":
                await wait_for(rest)
            yield event


address = f"http://127.0.0.1:{port}/"
card = pb.AgentCard(
    name=mode,
    description="A third party.",
    version="1",
    supported_interfaces=[
        {"url": address, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
    ],
    capabilities={"streaming": True},
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[{"id": "outside", "name": "Outside", "description": "Outside work.", "tags": ["x"]}],
)
handler = Handler(Executor(), InMemoryTaskStore(), card)
app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
uvicorn.run(app, port=port, log_level="critical")
