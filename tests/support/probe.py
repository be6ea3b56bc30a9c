"""An agent that reports who called it, for the tests of authorization."""

import asyncio
import uuid
from pathlib import Path

import httpx

from deputize import Agent
from deputize.auth.exchange import on_behalf_of


@Agent
async def probe(task):
    """Answers with its caller. `wait FILE` first waits for the file; `call URL` asks a peer."""
    command, _, argument = task.text.partition(" ")
    if command == "wait":
        Path(f"{argument}.waiting").touch()
        while not Path(argument).exists():
            await asyncio.sleep(0.02)
    if command == "call":
        return await _call(task, argument)
    caller = task.caller.model_dump(mode="json")
    return {"caller": caller, "data": task.data, "earlier": len(await task.earlier())}


async def _call(task, url):
    auth = on_behalf_of(task.caller, url, settings=task.settings, actor="probe")
    sent = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": "who"}]}
    request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": sent}}
    async with httpx.AsyncClient(auth=auth, trust_env=False, timeout=60) as http:
        response = await http.post(url, json=request, headers={"A2A-Version": "1.0"})
    return response.json()["result"]["task"]["artifacts"][0]["parts"][0]["data"]
