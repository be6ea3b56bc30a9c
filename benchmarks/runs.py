"""The orchestrator as shipped: how close it keeps to the critical path, and what it costs.

python benchmarks/runs.py [paths] [sizes] [waiting]
"""

import asyncio
import random
import sys
import time
from functools import partial
from typing import Any

import aiohttp
from harness import Server, client, cpu_ms, judge, orchestrator_with, repeat

WAITING = 10_000
# One whole round of the orchestrator's upkeep.
IDLE_SECONDS = 30


def plan(steps: list[tuple[float, list[int]]], **more: Any) -> dict[str, Any]:
    """Each step is its seconds, and the earlier steps that it needs."""
    listed = [
        {
            "id": f"s{n}",
            "agent": "sleeper",
            "input": str(seconds),
            "needs": [f"s{i}" for i in needs],
        }
        for n, (seconds, needs) in enumerate(steps)
    ]
    return {"data": {"plan": {"steps": listed}, **more}}


async def paths(orchestrator: Server, http: aiohttp.ClientSession) -> None:
    """Random graphs of twelve steps, from a quarter of a second to two seconds each."""
    ratios = []
    for seed in range(5):
        dice = random.Random(seed)
        steps = [
            (round(dice.uniform(0.25, 2), 2), [i for i in range(n) if dice.random() < 0.25])
            for n in range(12)
        ]
        ends: list[float] = []
        for seconds, needs in steps:
            ends.append(seconds + max((ends[i] for i in needs), default=0))
        began = time.perf_counter()
        await orchestrator.finish(http, plan(steps))
        ratios.append((time.perf_counter() - began) / max(ends))
        print(f"Graph {seed}: critical path {max(ends):.2f} s, took {ratios[-1]:.3f} of it")
    judge("The worst, to its critical path", max(ratios), 1.05)


async def sizes(orchestrator: Server, http: aiohttp.ClientSession) -> None:
    for shape in ("chain", "fan-out and join"):
        for size in (50, 500):
            steps: list[tuple[float, list[int]]]
            if shape == "chain":
                steps = [(0, [n - 1] if n else []) for n in range(size)]
            else:
                steps = [*[(0, [])] * (size - 1), (0, list(range(size - 1)))]
            run = partial(orchestrator.finish, http, plan(steps))
            cost = await cpu_ms(orchestrator, run, 500 // size, 1) / size
            print(f"A {shape} of {size}: {cost:.1f} CPU-ms a step")


async def waiting(orchestrator: Server, http: aiohttp.ClientSession) -> None:
    async def idle(tasks: int) -> None:
        await asyncio.sleep(2)
        before = orchestrator.cpu()
        await asyncio.sleep(IDLE_SECONDS)
        used = (orchestrator.cpu() - before) / IDLE_SECONDS
        print(f"{tasks:,} waiting tasks: {used:.2%} of a core, {orchestrator.megabytes():.0f} MB")

    await idle(0)
    held = plan([(0, [])], approve_plan=True)
    await repeat(lambda: orchestrator.finish(http, held, ends="INPUT_REQUIRED"), WAITING, 64)
    await idle(WAITING)


async def measure(orchestrator: Server, names: list[str]) -> None:
    parts = {"paths": paths, "sizes": sizes, "waiting": waiting}
    async with client() as http:
        await repeat(lambda: orchestrator.finish(http, plan([(0, [])])), 20, 1)
        for name in names or parts:
            await parts[name](orchestrator, http)


def main() -> None:
    with orchestrator_with("sleeper") as orchestrator:
        asyncio.run(measure(orchestrator, sys.argv[1:]))


if __name__ == "__main__":
    main()
