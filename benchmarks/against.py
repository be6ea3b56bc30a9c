"""The five-call run's CPU in this checkout, beside that of an earlier commit.

python benchmarks/against.py 013b069
"""

import asyncio
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import HERE, Server, client, cpu_ms, judge, new_home

ROUNDS, RUNS = 7, 96


def unpack(commit: str, folder: Path) -> None:
    """Lay a commit's source out as it is installed."""
    for source, prefix in (
        ("deputize", ""),
        ("agents", "deputize/"),
        ("orchestrator", "deputize/"),
    ):
        command = ["git", "archive", f"--prefix={prefix}", commit, source]
        archive = subprocess.check_output(command, cwd=HERE.parent)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)


async def measure(five: FiveCalls, servers: dict[str, Server]) -> dict[str, list[float]]:
    """They take turns, and the first round only warms them up."""
    costs: dict[str, list[float]] = {name: [] for name in servers}
    async with client() as http:
        for _ in range(ROUNDS + 1):
            for name, server in servers.items():
                run = partial(five.run, server, http)
                costs[name].append(await cpu_ms(server, run, RUNS, CONCURRENCY))
    return {name: rounds[1:] for name, rounds in costs.items()}


def main(commit: str) -> None:
    with ExitStack() as stack:
        agents, ours, theirs, source = (stack.enter_context(new_home()) for _ in range(4))
        unpack(commit, source)
        five = stack.enter_context(five_calls(agents))
        servers = {"this checkout": stack.enter_context(five.orchestrator(ours))}
        with patch.dict(os.environ, PYTHONPATH=str(source)):
            servers[commit] = stack.enter_context(five.orchestrator(theirs))
        costs = asyncio.run(measure(five, servers))
    for name, rounds in costs.items():
        spread = f"{min(rounds):.1f} to {max(rounds):.1f}"
        print(f"{name}: {statistics.median(rounds):.1f} CPU-ms a run ({spread})")
    now, then = map(statistics.median, costs.values())
    judge(f"CPU beside {commit}", now / then, 1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
