"""Drives the agent at a URL with a2a-sdk 0.3's client, and prints what it saw as JSON."""

import asyncio
import json
import os
import sys
import uuid

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.utils import get_text_parts


def message(text, **fields):
    parts = [types.Part(root=types.TextPart(text=text))]
    return types.Message(message_id=str(uuid.uuid4()), role="user", parts=parts, **fields)


def gist(task):
    holder = task.artifacts[0] if task.artifacts else task.status.message
    return [task.status.state.value, "".join(get_text_parts(holder.parts))]


async def send(client, sent):
    [(task, _)] = [event async for event in client.send_message(sent)]
    return task


async def main(url, binding):
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        card = await A2ACardResolver(http, url).get_agent_card()

        def connect(**options):
            config = ClientConfig(
                httpx_client=http,
                supported_transports=[binding],
                use_client_preference=True,
                **options,
            )
            return ClientFactory(config).create(card)

        plain = connect(streaming=False)
        seen = {"binding": binding, "send": gist(await send(plain, message("hello"))), "stream": []}
        async for _, update in connect().send_message(message("hello")):
            if update is None:
                seen["stream"].append("task")
            elif update.kind == "status-update":
                seen["stream"].append(update.status.state.value)
            else:
                seen["stream"].append("".join(get_text_parts(update.artifact.parts)))
        asked = await send(plain, message("ask"))
        seen["ask"] = gist(asked)
        reply = message("blue", task_id=asked.id, context_id=asked.context_id)
        seen["reply"] = gist(await send(plain, reply))
        waiting = await send(connect(streaming=False, polling=True), message("wait"))
        canceled = await plain.cancel_task(types.TaskIdParams(id=waiting.id))
        later = await plain.get_task(types.TaskQueryParams(id=waiting.id))
        seen["cancel"] = [canceled.status.state.value, later.status.state.value]
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
