"""The orchestrator's memory over 10,000 five-call runs.

python benchmarks/memory.py
"""

import asyncio
import statistics
from functools import partial

from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import Server, client, new_home, repeat

RUNS, WARM_UP, STRIDE = 10_000, 2_000, 500


async def measure(five: FiveCalls, server: Server) -> None:
    sizes = {}
    async with client() as http:
        while five.runs < RUNS:
            await repeat(partial(five.run, server, http), STRIDE, CONCURRENCY)
            sizes[five.runs] = server.megabytes()
            if five.runs % WARM_UP == 0:
                print(f"After {five.runs:>6,} runs: {sizes[five.runs]:.1f} MB")
    warm = {runs: size for runs, size in sizes.items() if runs >= WARM_UP}
    slope, _ = statistics.linear_regression(list(warm), list(warm.values()))
    print(f"Growth after the first {WARM_UP:,}: {slope * 1e6:.0f} bytes a run")


def main() -> None:
    with new_home() as home, five_calls(home) as five, five.orchestrator(home) as server:
        asyncio.run(measure(five, server))


if __name__ == "__main__":
    main()
