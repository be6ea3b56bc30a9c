"""The five-call run on Deputize, Microsoft Agent Framework and Google ADK: CPU and latency.

python benchmarks/peers.py
"""

import asyncio
import hashlib
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from five_calls import CONCURRENCY, FiveCalls, five_calls
from harness import HERE, Server, client, cpu_ms, judge, new_home, repeat, serve

ROUNDS = 5
RUNS_TOGETHER, RUNS_ALONE = 128, 40
OURS, CHECKPOINTS, GOOGLE = "Deputize", "Agent Framework, tuned, checkpoints", "ADK, sessions"
STOCK = "Agent Framework, stock, in memory"
PEERS = {
    CHECKPOINTS: ["agent_framework_run"],
    "Agent Framework, tuned, in memory": ["agent_framework_run", "--memory"],
    STOCK: ["agent_framework_run", "--memory", "--stock"],
    GOOGLE: ["adk_run"],
}


def install(module: str) -> Path:
    """The Python of an environment that has a peer's pinned packages, made on first use."""
    pins = HERE / "subjects" / f"{module}.txt"
    digest = hashlib.sha256(sys.version.encode() + pins.read_bytes()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    folder = cache / "deputize" / "peers" / f"{module}-{digest}"
    python, finished = folder / "bin" / "python", folder / "installed"
    if not finished.exists():
        print(f"Installing {pins.name} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", pins], check=True)
        finished.touch()
    return python


async def compare(five: FiveCalls, servers: dict[str, Server]) -> None:
    costs, times = defaultdict(list), defaultdict(list)
    async with client() as http:
        runs = {
            name: partial(five.run, server, http, plan=name == OURS)
            for name, server in servers.items()
        }
        for run in runs.values():
            await run()
            await repeat(run, 2 * CONCURRENCY, CONCURRENCY)
        # They take turns, so that a busy moment of the machine's falls on all alike.
        for _ in range(ROUNDS):
            for name, run in runs.items():
                costs[name].append(await cpu_ms(servers[name], run, RUNS_TOGETHER, CONCURRENCY))
                for _ in range(RUNS_ALONE):
                    began = time.perf_counter()
                    await run()
                    times[name].append((time.perf_counter() - began) * 1000)
    cost = {name: statistics.median(each) for name, each in costs.items()}
    took = {name: statistics.median(each) for name, each in times.items()}
    for name, server in servers.items():
        print(
            f"{name:<36}{cost[name]:6.1f} CPU-ms a run ({min(costs[name]):.1f} to "
            f"{max(costs[name]):.1f}), {took[name]:5.1f} ms alone, {server.megabytes():.0f} MB"
        )
    judge(f"CPU, to {CHECKPOINTS}", cost[OURS] / cost[CHECKPOINTS], 0.5)
    judge(f"CPU, to {STOCK}", cost[OURS] / cost[STOCK], 0.9)
    judge(f"CPU, to {GOOGLE}", cost[OURS] / cost[GOOGLE], 0.4)
    judge(f"Median latency, to {CHECKPOINTS}", took[OURS] / took[CHECKPOINTS], 1)


def main() -> None:
    pythons = {name: install(module) for name, (module, *_) in PEERS.items()}
    with new_home() as home, five_calls(home) as five, ExitStack() as stack:
        servers = {OURS: stack.enter_context(five.orchestrator(home))}
        for name, (module, *flags) in PEERS.items():
            folder = stack.enter_context(new_home())
            command = pythons[name], "-m", f"subjects.{module}", five.url, folder, *flags
            servers[name] = stack.enter_context(serve(*command, home=home))
        asyncio.run(compare(five, servers))


if __name__ == "__main__":
    main()
