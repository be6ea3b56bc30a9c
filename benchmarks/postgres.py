"""What a five-call run costs PostgreSQL and the orchestrator, with one replica and with three.

python benchmarks/postgres.py

Three orchestrators with a database each show how much of the difference is only that they share
the machine's cores.
"""

import asyncio
import itertools
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

import psutil
import psycopg
from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import HERE, Server, client, judge, new_home, repeat

sys.path.append(str(HERE.parent / "tests"))

from support.postgres import Postgres

RUNS = 480
IDLE_SECONDS = 5
# The database of each orchestrator.
SET_UPS = {"One replica": "a", "Three replicas": "aaa", "Three that share nothing": "abc"}
# The address of their load balancer, whose work the client does here.
BALANCER = "http://127.0.0.1:8400"

# The statistics views lag by seconds. These two counters do not.
_COUNTERS = """
    SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint,
           pg_current_wal_insert_lsn() - '0/0',
           pg_database_size(current_database())
"""


def read_meters(database: psycopg.Connection[Any], replicas: list[Server]) -> dict[str, float]:
    [[transactions, wal, size]] = database.execute(_COUNTERS)
    postmaster = psutil.Process(database.info.backend_pid).parent()
    # Its first four times are its own, and those of its children that have ended.
    cpu = sum(postmaster.cpu_times()[:4])
    for child in postmaster.children():
        with suppress(psutil.NoSuchProcess):
            cpu += sum(child.cpu_times()[:2])
    return {
        "orchestrator CPU-ms": sum(replica.cpu() for replica in replicas) * 1000,
        "database CPU-ms": cpu * 1000,
        "write transactions": transactions,
        "WAL kB": float(wal) / 1000,
        "stored kB": size / 1000,
    }


async def measure(five: FiveCalls, replicas: list[Server], url: str) -> tuple[float, list[str]]:
    """The orchestrator's CPU-ms a run, and the lines of a report. The size is of `url` alone."""
    turns = itertools.cycle(replicas)
    concurrency = CONCURRENCY * len(replicas)
    with psycopg.connect(url, autocommit=True) as database:
        async with client() as http:
            await repeat(lambda: five.run(next(turns), http), 3 * concurrency, concurrency)
            before = read_meters(database, replicas)
            await repeat(lambda: five.run(next(turns), http), RUNS, concurrency)
        await asyncio.sleep(1)
        after, began = read_meters(database, replicas), time.monotonic()
        await asyncio.sleep(IDLE_SECONDS)
        rested, idle = read_meters(database, replicas), time.monotonic() - began
    cost = {name: (after[name] - before[name]) / RUNS for name in after}
    lines = []
    for name, figure in cost.items():
        at_rest = (rested[name] - after[name]) / idle
        lines.append(f"  {name:<20}{figure:6.1f} a run,{at_rest:6.1f} an idle second")
    ratio = cost["orchestrator CPU-ms"] / cost["database CPU-ms"]
    lines.append(f"  One core of the database serves {ratio:.1f} of the orchestrator's.")
    return cost["orchestrator CPU-ms"], lines


def main() -> None:
    report, costs = [], []
    for title, databases in SET_UPS.items():
        with (
            new_home() as home,
            Postgres() as postgres,
            five_calls(home) as five,
            ExitStack() as stack,
        ):
            replicas = []
            for name in databases:
                shared = postgres.settings(name)
                url, key = shared["DEPUTIZE_DATABASE_URL"], shared["DEPUTIZE_SECRET_KEY"]
                settings = {"database_url": url, "secret_key": key, "public_url": BALANCER}
                replicas.append(stack.enter_context(five.orchestrator(home, **settings)))
            cost, lines = asyncio.run(measure(five, replicas, url))
            costs.append(cost)
            report += [f"{title}, with {CONCURRENCY} runs open on each", *lines]
    # Last, below all that PostgreSQL prints.
    print(*report, sep="\n")
    one, three, apart = costs
    judge("CPU a run with three replicas, to that with one", three / one, 1.25)
    print(f"The same, to that with three that share nothing: {three / apart:.3g} times")


if __name__ == "__main__":
    main()
