"""The orchestrator as shipped: how close it keeps to the critical path, and what it costs.

python benchmarks/runs.py [paths] [sizes] [waiting] [approvals] [dead]
"""

import asyncio
import random
import sys
import time
import uuid
from functools import partial
from typing import Any

import aiohttp
from harness import (
    DEPUTIZE,
    Server,
    client,
    cpu_ms,
    judge,
    new_home,
    orchestrator_with,
    repeat,
    serve,
)

SLEEPER = "subjects.workers:sleeper"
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


async def idle(orchestrator: Server, having: str, after: float = 2) -> float:
    await asyncio.sleep(after)
    before = orchestrator.cpu()
    await asyncio.sleep(IDLE_SECONDS)
    used = (orchestrator.cpu() - before) / IDLE_SECONDS
    print(f"{having}: {used:.2%} of a core, {orchestrator.megabytes():.0f} MB")
    return used


async def waiting(orchestrator: Server, http: aiohttp.ClientSession) -> None:
    await idle(orchestrator, "No waiting tasks")
    held = plan([(0, [])], approve_plan=True)
    await repeat(lambda: orchestrator.finish(http, held, ends="INPUT_REQUIRED"), WAITING, 64)
    # The next round of upkeep summarizes the last of them, once.
    await idle(orchestrator, f"{WAITING:,} waiting tasks", IDLE_SECONDS + 15)


async def approvals(orchestrator: Server, http: aiohttp.ClientSession) -> None:
    """A chain in which each step is approved first. A reply is answered with the whole task."""

    async def chain(size: int, configuration: dict[str, int]) -> None:
        async def send(part: Any, **to: str) -> Any:
            message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part], **to}
            sent = {"message": message, "configuration": configuration}
            return (await orchestrator.call(http, "SendMessage", **sent))["task"]

        given = plan([(0, [n - 1] if n else []) for n in range(size)])
        for step in given["data"]["plan"]["steps"]:
            step["approve"] = True
        task = await send(given)
        for _ in range(size):
            [asked] = task["status"]["message"]["parts"][1]["data"]["questions"]
            reply = {"question": asked["id"], "approve": True}
            task = await send({"data": reply}, taskId=task["id"])
        if task["status"]["state"] != "TASK_STATE_COMPLETED":
            raise RuntimeError(f"The chain did not complete: {task['status']}")

    for history, configuration in (("with", {}), ("without", {"historyLength": 0})):
        short = await cpu_ms(orchestrator, partial(chain, 10, configuration), 10, 1)
        long = await cpu_ms(orchestrator, partial(chain, 100, configuration), 1, 1)
        judge(f"100 approvals ({long:.0f} CPU-ms) to 10, {history} history", long / short, 15)


async def dead(orchestrator: Server, _http: aiohttp.ClientSession) -> None:
    """Agents that are registered, and whose server then stops."""
    used = []
    for numbers in (range(100), range(100, 1000)):
        with new_home() as home, serve(*DEPUTIZE, "serve", SLEEPER, home=home) as agent:
            for number in numbers:
                orchestrator.register(agent.url, name=f"agent-{number}")
        # The registry takes one round to find each of them down.
        used.append(await idle(orchestrator, f"{numbers.stop:,} dead agents", IDLE_SECONDS + 10))
    judge("Idle CPU with 1,000 dead agents, to that with 100", used[1] / used[0], 2)


async def measure(orchestrator: Server, names: list[str]) -> None:
    parts = {each.__name__: each for each in (paths, sizes, approvals, waiting, dead)}
    async with client() as http:
        await repeat(lambda: orchestrator.finish(http, plan([(0, [])])), 20, 1)
        for name in names or parts:
            await parts[name](orchestrator, http)


def main() -> None:
    with orchestrator_with("sleeper") as orchestrator:
        asyncio.run(measure(orchestrator, sys.argv[1:]))


if __name__ == "__main__":
    main()
