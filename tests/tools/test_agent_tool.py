"""A third party's agent as a tool. The examples' tests cover our own agents."""

import json
from types import SimpleNamespace

import pytest

from deputize import AgentTool
from deputize.errors import RemoteError
from deputize.schemas.usage import Budget, Usage
from deputize.settings import Settings
from deputize.tools.tool import Call

JSON = {"Content-Type": "application/json"}


async def test_a_third_party_gets_its_token_the_task_and_what_is_left_of_the_budget(site):
    interface = {"url": f"{site.url}/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    card = {
        "name": "Tide Tables",
        "description": "Knows tides.",
        "supportedInterfaces": [interface],
    }
    notes = []

    async def progress(text):
        notes.append(text)

    def answer(result):
        site.pages["/rpc"] = (200, JSON, json.dumps({"jsonrpc": "2.0", "result": result}).encode())

    task = SimpleNamespace(
        settings=Settings.load(),
        metadata={},
        budget=Budget(tokens=100),
        usage=Usage(input_tokens=30),
        progress=progress,
        _turn=SimpleNamespace(journal=SimpleNamespace(results={}, put=lambda *_: None)),
    )
    toolset = AgentTool(f"{site.url}/tides", token="sesame")
    async with toolset.running(task.settings):
        assert await toolset.tools(task) == [] and "is left out" in notes[0]
        site.pages["/tides/.well-known/agent-card.json"] = (200, JSON, json.dumps(card).encode())
        [tool] = await toolset.tools(task)
        # It may not recognise a repeated message, so a call is never repeated unasked.
        assert (tool.name, tool.effect) == ("ask_tide_tables", "neither")

        parts = [{"text": "At 6."}, {"data": {"metres": 4}}]
        answer({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": parts}})
        assert await tool.run(Call({"task": "When?"}, task, "key")) == 'At 6.\n{"metres": 4}'
        sent = json.loads(site.requests[-1].body)["params"]
        assert site.requests[-1].headers["Authorization"] == "Bearer sesame"
        assert sent["message"]["parts"] == [{"text": "When?"}]
        assert sent["metadata"] == {"budget": {"tokens": 70}, "depth": 1}

        said = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Which port?"}]}
        for state, why in [("FAILED", "failed: .*port"), ("INPUT_REQUIRED", "needs more.*port")]:
            status = {"state": f"TASK_STATE_{state}", "message": said}
            answer({"task": {"id": "t", "contextId": "c", "status": status}})
            with pytest.raises(RemoteError, match=why):
                await tool.run(Call({"task": "When?"}, task, "key"))
        assert json.loads(site.requests[-1].body)["method"] == "CancelTask"
