"""The server's CPU for one executor: on Deputize, with a token, and on a2a-sdk's own handler.

python benchmarks/hosting.py
"""

import asyncio
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import DEPUTIZE, Server, client, repeat, serve

ROUNDS = 3
CONCURRENCY = 16
OURS, MEMORY, SQLITE = "Deputize", "stock, in memory", "stock, SQLite"
# The chunks in a task, the tasks in a round, and who runs them.
CASES = [(1, 400, (OURS, MEMORY, SQLITE)), (5_000, 1, (OURS, MEMORY)), (50_000, 1, (OURS,))]


async def cost(server: Server, chunks: int, tasks: int) -> float:
    """CPU-ms for each task."""
    async with client() as http:

        async def task() -> None:
            if await server.finish(http, {"text": str(chunks)}) != chunks + 3:
                raise RuntimeError("Events are missing.")

        before = server.cpu()
        await repeat(task, tasks, CONCURRENCY)
        await asyncio.sleep(0.3)  # What a server does after its last event counts too.
        return (server.cpu() - before) * 1000 / tasks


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
    print(f"One chunk, to the SQLite store:      {median[1, OURS] / median[1, SQLITE]:.2f}")
    print(f"5,000 chunks, to the memory store:   {median[5_000, OURS] / median[5_000, MEMORY]:.2f}")
    print(f"50,000 chunks, to 5,000:             {median[50_000, OURS] / median[5_000, OURS]:.1f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, stock = Path(folder), (sys.executable, "subjects.py")
        with (
            serve(*DEPUTIZE, "serve", "subjects:Chunks", "--card", "card.json", home=home) as ours,
            serve(*stock, "memory", home=home, token=False) as memory,
            serve(*stock, f"{home}/stock.db", home=home, token=False) as sqlite,
        ):
            asyncio.run(compare({OURS: ours, MEMORY: memory, SQLITE: sqlite}))


if __name__ == "__main__":
    main()
