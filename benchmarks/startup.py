"""How long `deputize --help` takes, and `deputize up` in a new home until it is ready.

python benchmarks/startup.py [COMMIT]

With a commit, it compares `deputize run "6*7"` with no network up, here and there.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from against import unpack
from harness import environment, judge, new_home

COMMAND = Path(sys.executable).with_name("deputize")


def show_help(home: Path) -> float:
    began = time.perf_counter()
    subprocess.run([COMMAND, "--help"], env=environment(home), capture_output=True, check=True)
    return time.perf_counter() - began


def up(home: Path) -> float:
    began = time.perf_counter()
    with subprocess.Popen(
        [COMMAND, "up", "--port", "0"], cwd=home, env=environment(home), stdout=subprocess.PIPE
    ) as network:
        try:
            if not any(line.startswith(b"Ready.") for line in network.stdout or ()):
                raise RuntimeError("The network did not start.")
            return time.perf_counter() - began
        finally:
            network.terminate()


def run_sum(home: Path, **env: str) -> float:
    began = time.perf_counter()
    command = [COMMAND, "run", "6*7"]
    done = subprocess.run(command, cwd=home, env=environment(home) | env, capture_output=True)
    if done.stdout.strip() != b"42":
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - began


def compare(commit: str) -> None:
    """They take turns, each time in a new home. The first round compiles bytecode."""
    took: dict[str, list[float]] = {"this checkout": [], commit: []}
    with new_home() as source:
        unpack(commit, source)
        for _ in range(6):
            for times, env in zip(took.values(), [{}, {"PYTHONPATH": str(source)}], strict=True):
                with new_home() as home:
                    times.append(run_sum(home, **env))
    now, then = (statistics.median(times[1:]) for times in took.values())
    judge(f'deputize run "6*7", {now:.1f} s, to {then:.1f} s at {commit}', now / then, 0.6)


def median(start: Callable[[Path], float], times: int) -> float:
    """The first time is left out, since it may compile bytecode."""
    took = []
    for _ in range(1 + times):
        with new_home() as home:
            took.append(start(home))
    return statistics.median(took[1:])


if __name__ == "__main__":
    judge("deputize --help", median(show_help, 9), 0.3, " s")
    judge("deputize up", median(up, 3), 8, " s")
    for commit in sys.argv[1:]:
        compare(commit)
