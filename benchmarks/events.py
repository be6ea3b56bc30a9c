"""How long a worker's event takes to reach the caller, through both of their task logs.

python benchmarks/events.py
"""

import asyncio
import statistics
import time

from harness import Server, client, judge, orchestrator_with, status_of

EVENTS = 400


async def delays(orchestrator: Server, events: int) -> list[float]:
    plan = {"steps": [{"id": "tick", "agent": "clock", "input": str(events)}]}
    found = []
    async with client() as http:
        async for event in orchestrator.stream(http, {"data": {"plan": plan}}):
            match status_of(event):
                case {"message": {"parts": [_, {"data": {"progress": {"text": sent}}}]}}:
                    found.append((time.time() - float(sent)) * 1000)
    if len(found) != events:
        raise RuntimeError(f"{len(found)} of {events} events arrived.")
    return found


def main() -> None:
    with orchestrator_with("clock") as orchestrator:
        took = asyncio.run(delays(orchestrator, EVENTS))
    print(f"{EVENTS} events: median {statistics.median(took):.1f} ms, slowest {max(took):.1f} ms")
    judge("p99", statistics.quantiles(took, n=100)[-1], 50, " ms")


if __name__ == "__main__":
    main()
