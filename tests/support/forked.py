"""Commands that start as the supervisor's do: as forks of a process that has imported everything.

A start then costs a fraction of what it would, and each is a real process all the same.
"""

import atexit
import os
import signal
import subprocess
from contextlib import suppress
from functools import cache
from multiprocessing.connection import wait

from deputize.supervisor.forks import ForkServer

_ENV = {
    key: value
    for key, value in os.environ.items()
    if not key.startswith("DEPUTIZE_") and key != "PYTHONDONTWRITEBYTECODE"
}
NOTHING = os.open(os.devnull, os.O_RDWR)


@cache
def _server(_number):
    server = ForkServer()
    atexit.register(server.close)
    # It keeps the environment of its first command, which must not be any test's.
    Forked(server.run(["--version"], env=_ENV, cwd="/", streams=(NOTHING,) * 3)).wait()
    return server


def can_fork(env):
    """A fork's interpreter has read its own variables, and the locale's, already."""
    return all(_ENV.get(key) == env[key] for key in env if key.startswith(("PYTHON", "L")))


def fork(arguments, *, env, cwd, streams, start=0):
    """Starts take turns on two servers, so that a restart puts sets and maps in a new order."""
    server, env = _server(start % 2), {key: str(value) for key, value in env.items()}
    return Forked(server.run(arguments, env=env, cwd=str(cwd), streams=streams, group=os.getpgrp()))


class Forked:
    """What the tests use of a `Popen`."""

    def __init__(self, channel):
        self._channel = channel
        self.returncode = None
        self.pid = self._number()

    def poll(self, timeout=0):
        if self.returncode is None and wait([self._channel], timeout):
            with self._channel:
                self.returncode = self._number()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired("deputize", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _number(self):
        with self._channel.makefile("rb", buffering=0) as lines:
            return int(lines.readline())
