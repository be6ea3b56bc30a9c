"""What an agent's address on the network adds to a call, beside calling the agent directly.

python benchmarks/address.py [CALLS_IN_A_ROUND]
"""

import asyncio
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial

import httpx
from harness import DEPUTIZE, SETTLE_SECONDS, Server, client, new_home, repeat, serve

ROUNDS = 3
CONCURRENCY = 16
DIRECT, ADDRESS = "direct", "address"


async def compare(agent: Server, address: Server, chunks: int, calls: int) -> None:
    cpu, took = defaultdict(list), defaultdict(list)
    async with client() as http:

        async def call(server: Server) -> None:
            events = await server.finish(http, {"text": str(chunks)})
            if sum("artifactUpdate" in event for event in events) != chunks:
                raise RuntimeError("Chunks are missing.")

        ways = {DIRECT: partial(call, agent), ADDRESS: partial(call, address)}
        for work in ways.values():
            await repeat(work, max(calls // 4, 1), CONCURRENCY)
        # They take turns, so that a busy moment of the machine's falls on both alike.
        for _ in range(ROUNDS):
            for way, work in ways.items():
                before = agent.cpu() + address.cpu()
                await repeat(work, calls, CONCURRENCY)
                await asyncio.sleep(SETTLE_SECONDS)
                cpu[way].append((agent.cpu() + address.cpu() - before) * 1000 / calls)
                for _ in range(max(calls // 4, 1)):
                    began = time.perf_counter()
                    await work()
                    took[way].append((time.perf_counter() - began) * 1000)
    for measure, figures in (("CPU-ms, both servers", cpu), ("ms alone", took)):
        direct, through = (statistics.median(figures[way]) for way in (DIRECT, ADDRESS))
        print(
            f"{chunks:>4} chunks  {measure:<22}{direct:7.1f} direct {through:7.1f} at the address"
            f"  {through - direct:+7.1f}  ({through / max(direct, 0.01):.1f} times)"
        )


def main(calls: int) -> None:
    stock = (sys.executable, "-m", "subjects.chunks", "memory")
    with (
        new_home() as home,
        serve(*DEPUTIZE, "serve", "orchestrator", home=home) as orchestrator,
        serve(*stock, home=home) as agent,
    ):
        added = httpx.post(
            f"{orchestrator.url}/api/agents",
            json={"url": agent.url},
            headers={"Authorization": f"Bearer {orchestrator.token}"},
            trust_env=False,
        )
        address = replace(orchestrator, url=added.raise_for_status().json()["address"])
        asyncio.run(compare(agent, address, 1, calls))
        asyncio.run(compare(agent, address, 100, max(calls // 5, 1)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
