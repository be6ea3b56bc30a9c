"""1,000 five-call runs open at once on slow agents: completion, memory and CPU.

python benchmarks/open_runs.py
"""

import asyncio
from functools import partial

import aiohttp
from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import Server, client, cpu_ms, judge, new_home, repeat

RUNS = 1000
SECONDS_PER_CALL = 4


async def usual_cost(five: FiveCalls, server: Server) -> float:
    async with client() as http:
        run = partial(five.run, server, http)
        await repeat(run, 2 * CONCURRENCY, CONCURRENCY)
        return await cpu_ms(server, run, 400, CONCURRENCY)


async def all_at_once(five: FiveCalls, server: Server) -> tuple[float, float]:
    """The CPU-ms of a run, and the most megabytes."""
    peak = 0.0

    async def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, server.megabytes())
            await asyncio.sleep(0.1)

    async def accepted(*_: object) -> None:
        if five.runs:
            raise RuntimeError("A run ended before all had begun. Raise SECONDS_PER_CALL.")

    # A stream's headers come once its task is committed.
    headers = aiohttp.TraceConfig()
    headers.on_request_end.append(accepted)
    watching = asyncio.create_task(watch())
    async with client(headers) as http:
        cost = await cpu_ms(server, partial(five.run, server, http), RUNS, RUNS)
    watching.cancel()
    return cost, peak


def main() -> None:
    with new_home() as home, five_calls(home) as five, five.orchestrator(home) as server:
        usual = asyncio.run(usual_cost(five, server))
    with (
        new_home() as home,
        five_calls(home, seconds=SECONDS_PER_CALL) as five,
        five.orchestrator(home) as server,
    ):
        cost, peak = asyncio.run(all_at_once(five, server))
    print(f"CPU-ms a run: {usual:.1f} with {CONCURRENCY} open, {cost:.1f} with {RUNS:,}")
    judge(f"CPU, to that with {CONCURRENCY}", cost / usual, 1.5)
    judge("Peak memory", peak, 500, " MB")


if __name__ == "__main__":
    main()
