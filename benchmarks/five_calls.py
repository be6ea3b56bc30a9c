"""The five-call run: one call, three in parallel, then one. Every answer and call is checked."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp
import httpx
from harness import DEPUTIZE, Server, serve, status_of
from subjects.five import MIDDLE, NEEDS, answer

CONCURRENCY = 16
_PLAN = {
    "steps": [
        {"id": "first", "agent": "first", "input": "{{ goal }}"},
        *({"id": name, "agent": name, "input": "{{ steps.first.text }}"} for name in MIDDLE),
        {
            "id": "last",
            "agent": "last",
            "input": " ".join(f"{{{{ steps.{name}.text }}}}" for name in MIDDLE),
        },
    ]
}


class FiveCalls:
    """The five agents, which are at `url`, and the runs that are made on them."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.runs = 0

    @contextmanager
    def orchestrator(self, home: Path, **settings: str) -> Iterator[Server]:
        with serve(*DEPUTIZE, "serve", "orchestrator", home=home, **settings) as server:
            for name in NEEDS:
                server.register(f"{self.url}/{name}/")
            yield server

    async def run(self, server: Server, http: aiohttp.ClientSession, *, plan: bool = True) -> str:
        """Return the task's id. A peer has the plan in its code, and is sent only the goal."""
        outputs = {"goal": f"goal-{uuid.uuid4().hex}"}
        for name, needs in NEEDS.items():
            outputs[name] = answer(name, (outputs[need] for need in needs))
        parts: list[Any] = [{"text": outputs["goal"]}, *([{"data": {"plan": _PLAN}}] * plan)]
        events = await server.finish(http, *parts)
        if (said := _last_words(events)) != outputs["last"]:
            raise RuntimeError(f"The answer is {said!r}, and should be {outputs['last']!r}.")
        self.runs += 1
        return str(events[0]["task"]["id"])


@contextmanager
def five_calls(home: Path) -> Iterator[FiveCalls]:
    with serve(sys.executable, "-m", "subjects.five", home=home) as agents:
        five = FiveCalls(agents.url)
        yield five
        calls = httpx.get(f"{agents.url}/calls", trust_env=False).json()
        if calls != dict.fromkeys(NEEDS, five.runs):
            raise RuntimeError(f"{five.runs} runs made these calls: {calls}")
        print(f"All {five.runs:,} runs gave the right answer, and called each agent once.")


def _last_words(events: list[Any]) -> str | None:
    """Agent Framework answers in a status message, and the others in an artifact."""
    for event in reversed(events):
        if said := event.get("artifactUpdate", {}).get("artifact", status_of(event).get("message")):
            return str(said["parts"][0].get("text"))
    return None
