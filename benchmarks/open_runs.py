"""10,000 five-call runs open at once on one orchestrator: completion, memory and CPU.

python benchmarks/open_runs.py [RUNS]
"""

import asyncio
import resource
import sys
from functools import partial

import aiohttp
from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import Server, client, cpu_ms, judge, new_home, repeat


async def usual_cost(five: FiveCalls, server: Server) -> float:
    async with client() as http:
        run = partial(five.run, server, http)
        await repeat(run, 2 * CONCURRENCY, CONCURRENCY)
        return await cpu_ms(server, run, 200, CONCURRENCY)


async def all_at_once(five: FiveCalls, server: Server, runs: int) -> tuple[float, float]:
    """The CPU-ms of a run, and the most megabytes. No agent answers until every run is open."""
    peak, before = 0.0, server.cpu()
    # A burst larger than the server's backlog would lose connections.
    connecting, opened = asyncio.Semaphore(100), asyncio.Semaphore(0)

    async def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, server.megabytes())
            await asyncio.sleep(0.1)

    async def accepted(*_: object) -> None:
        connecting.release()
        opened.release()

    # A stream's headers come once its task is committed.
    hooks = aiohttp.TraceConfig()
    hooks.on_request_end.append(accepted)
    async with client(hooks) as http, client() as plain, asyncio.TaskGroup() as group:
        watching, running = group.create_task(watch()), []
        await plain.post(f"{five.url}/hold", raise_for_status=True)
        for _ in range(runs):
            await connecting.acquire()
            running.append(group.create_task(five.run(server, http)))
        for _ in range(runs):
            await opened.acquire()
        print(f"{runs:,} runs are open, in {server.megabytes():.0f} MB.")
        await plain.delete(f"{five.url}/hold", raise_for_status=True)
        await asyncio.gather(*running)
        watching.cancel()
    return (server.cpu() - before) * 1000 / runs, peak


def main(runs: int = 10_000) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, runs + 4096), most))
    # One caller does the work of many here.
    limits = dict.fromkeys(["max_streams", "max_running_tasks"], str(runs))
    with new_home() as home, five_calls(home) as five, five.orchestrator(home, **limits) as server:
        usual = asyncio.run(usual_cost(five, server))
        cost, peak = asyncio.run(all_at_once(five, server, runs))
    print(f"CPU-ms a run: {usual:.1f} with {CONCURRENCY} open, {cost:.1f} with {runs:,}")
    judge(f"CPU, to that with {CONCURRENCY}", cost / usual, 1.5)
    judge("Peak memory", peak, 1500, " MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
