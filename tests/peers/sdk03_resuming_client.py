"""Streams a task with a2a-sdk 0.3's client, and resubscribes if it is cut off."""

import asyncio
import json
import os
import sys
import uuid

import httpx
from a2a import types
from a2a.client import A2ACardResolver, A2AClientError, ClientConfig, ClientFactory


async def main(url, binding, text):
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    async with httpx.AsyncClient(headers=headers, timeout=150, trust_env=False) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        config = ClientConfig(
            httpx_client=http, supported_transports=[binding], use_client_preference=True
        )
        client = ClientFactory(config).create(card)
        parts = [types.Part(root=types.TextPart(text=text))]
        message = types.Message(message_id=str(uuid.uuid4()), role="user", parts=parts)
        events, task = client.send_message(message), None
        for _ in range(500):
            try:
                async for seen, update in events:
                    if update is None:
                        print("resubscribed" if task else "started", flush=True)
                    task = seen
            except (A2AClientError, httpx.TransportError):
                if task is None:
                    raise
            if task.status.state.value == "completed":
                break
            await asyncio.sleep(0.3)
            events = client.resubscribe(types.TaskIdParams(id=task.id))
        task = await client.get_task(types.TaskQueryParams(id=task.id))
    print(json.dumps([[each.artifact_id, each.parts[0].root.text] for each in task.artifacts]))


asyncio.run(main(*sys.argv[1:]))
