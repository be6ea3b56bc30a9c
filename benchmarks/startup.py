"""How long `deputize --help` takes, and `deputize up` in a new home until it is ready.

python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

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
