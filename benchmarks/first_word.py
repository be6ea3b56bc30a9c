"""How long a model's first word takes to reach the caller, through an agent and the orchestrator.

python benchmarks/first_word.py
"""

import asyncio
import statistics
import time
from collections.abc import Iterator

from harness import DEPUTIZE, Server, client, judge, new_home, serve

from deputize.testing import ScriptedModel

RUNS = 20
AGENT = "{name: writer, description: Writes., instructions: Write., tools: [calculator]}"


def write(_: object) -> Iterator[str]:
    """Its first word is the time. A hundred more follow within a second."""
    time.sleep(0.2)
    yield f"{time.time()}"
    for _ in range(100):
        time.sleep(0.01)
        yield " word"


async def measure(orchestrator: Server) -> tuple[float, float]:
    """The first word's delay in milliseconds, and the draft's events a second."""
    plan = {"steps": [{"id": "a", "agent": "writer", "input": "Go."}]}
    async with client() as http:
        drafts = [
            (time.time(), update["artifact"]["parts"][0]["text"])
            async for event in orchestrator.stream(http, {"data": {"plan": plan}})
            if (update := event.get("artifactUpdate")) and not update.get("lastChunk")
        ]
    (first_at, text), (last_at, _) = drafts[0], drafts[-1]
    return (first_at - float(text.split()[0])) * 1000, (len(drafts) - 1) / (last_at - first_at)


def main() -> None:
    with new_home() as home, ScriptedModel(then=write).serve() as env:
        (home / "writer.yaml").write_text(AGENT)
        model = {"model": env["DEPUTIZE_MODEL"], "model_url": env["DEPUTIZE_MODEL_URL"]}
        with (
            serve(*DEPUTIZE, "serve", "orchestrator", home=home) as orchestrator,
            serve(*DEPUTIZE, "serve", home / "writer.yaml", home=home, **model) as agent,
        ):
            orchestrator.register(agent.url)
            delays, rates = zip(
                *(asyncio.run(measure(orchestrator)) for _ in range(RUNS)), strict=True
            )
    print(f"{RUNS} runs: median {statistics.median(delays):.0f} ms, the first {delays[0]:.0f} ms")
    print(f"Events a second: median {statistics.median(rates):.0f}")
    judge("Slowest first word", max(delays), 150, " ms")


if __name__ == "__main__":
    main()
