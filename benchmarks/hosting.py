"""The server's CPU for one executor: on Deputize, with a token, and on a2a-sdk's own handler.

python benchmarks/hosting.py
"""

import asyncio
import statistics
import sys
from collections import defaultdict

from harness import DEPUTIZE, Server, client, cpu_ms, judge, new_home, serve

ROUNDS = 3
CONCURRENCY = 16
OURS, MEMORY, SQLITE = "Deputize", "stock, in memory", "stock, SQLite"
# The chunks in a task, the tasks in a round, and who runs them.
CASES = [(1, 250, (OURS, MEMORY, SQLITE)), (5_000, 1, (OURS, MEMORY)), (50_000, 1, (OURS,))]


async def cost(server: Server, chunks: int, tasks: int) -> float:
    """CPU-ms for each task."""
    async with client() as http:

        async def task() -> None:
            if len(await server.finish(http, {"text": str(chunks)})) != chunks + 3:
                raise RuntimeError("Events are missing.")

        return await cpu_ms(server, task, tasks, CONCURRENCY)


async def compare(servers: dict[str, Server]) -> None:
    for server in servers.values():
        await cost(server, 1, 1)
        await cost(server, 1, 50)
    costs = defaultdict(list)
    for _ in range(ROUNDS):
        for chunks, tasks, names in CASES:
            for name in names:
                costs[chunks, name].append(await cost(servers[name], chunks, tasks))
    median = {case: statistics.median(each) for case, each in costs.items()}
    for (chunks, name), each in costs.items():
        spread = f"{min(each):.1f} to {max(each):.1f}"
        print(f"{chunks:>6} chunks  {name:<18}{median[chunks, name]:>9.1f} CPU-ms  ({spread})")
    judge("One chunk, to the SQLite store", median[1, OURS] / median[1, SQLITE], 0.4)
    judge("5,000 chunks, to the memory store", median[5_000, OURS] / median[5_000, MEMORY], 0.5)
    print(f"50,000 chunks, to 5,000: {median[50_000, OURS] / median[5_000, OURS]:.1f} times")


def main() -> None:
    hosted = (*DEPUTIZE, "serve", "subjects.chunks:Chunks", "--card", "subjects/chunks.json")
    stock = (sys.executable, "-m", "subjects.chunks")
    with (
        new_home() as home,
        serve(*hosted, home=home) as ours,
        serve(*stock, "memory", home=home) as memory,
        serve(*stock, home / "stock.db", home=home) as sqlite,
    ):
        asyncio.run(compare({OURS: ours, MEMORY: memory, SQLITE: sqlite}))


if __name__ == "__main__":
    main()
