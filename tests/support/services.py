"""Real `deputize serve` processes."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from support.forked import NOTHING, can_fork, fork

TESTS = Path(__file__).parent.parent
START_SECONDS = 90
# With `--postgres`, the server that every home's services use in place of SQLite.
postgres = None


def environment(home, **settings):
    """This process's variables, with only the given `DEPUTIZE_*` ones."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("DEPUTIZE_")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # Compiling at every start doubles its cost.
    if postgres is not None:
        env |= postgres.settings(home)
    return env | {"DEPUTIZE_HOME": str(home)} | {key: str(value) for key, value in settings.items()}


def reserve_port():
    """A socket that holds a free port without listening, so that no other test is given it.

    A server that sets SO_REUSEADDR can bind the port all the same, and while none does,
    connections to it are refused.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Served:
    """One service. It keeps its port and its home when it is killed and started again.

    `module:attr` targets are imported from `cwd`, by default the tests' folder.
    """

    def __init__(self, target, *, home, env=None, args=(), cwd=TESTS, python=sys.executable):
        self._holder = reserve_port()
        self.port = self._holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.target = str(target)
        self.home = Path(home)
        self.env = environment(home, **(env or {}))
        self.args = [str(arg) for arg in args]
        self.cwd = cwd
        self.python = python
        self.process = None
        self._starts = 0
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        if sys.platform != "linux":
            self._holder.close()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self, *, wait=True, under=()):
        """`under` is the start of a command that runs it."""
        command = ["serve", self.target, "--port", str(self.port), *self.args]
        where = {"env": self.env, "cwd": self.cwd}
        if self.python == sys.executable and can_fork(self.env) and not under:
            streams = NOTHING, self._output.fileno(), self._output.fileno()
            self.process = fork(command, streams=streams, start=self._starts, **where)
        else:
            self.process = subprocess.Popen(
                [*under, self.python, "-m", "deputize", *command],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                **where,
            )
        self._starts += 1
        return self.wait_ready() if wait else self

    def wait_ready(self):
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False, verify=False, timeout=START_SECONDS) as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    if http.get(f"{self.url}/readyz").status_code == 200:
                        return self
                except httpx.TransportError:
                    pass
                time.sleep(0.05)
        raise AssertionError(f"{self.target} did not start:\n{self.output()}")

    def kill(self):
        """kill -9."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)

    def restart(self):
        self.kill()
        return self.start()

    def output(self):
        """Everything that it has printed, over all its starts."""
        return os.pread(self._output.fileno(), 10_000_000, 0).decode(errors="replace")

    def close(self):
        self.kill()
        if not self._output.closed:
            print(f"--- {self.target} ---\n{self.output()[-5000:]}")
        self._output.close()
        self._holder.close()
