"""Services that start as forks of a process which has imported everything.

A start then costs a fraction of what it did, and the service is a real process all the same.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from support.services import Served

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "pytest",  # A fork imports the main module of the process that asked for it.
        "alembic.command",
        "pydantic.v1",
        "uvicorn.protocols.http.auto",
        "deputize.cli.serve",
        "deputize.hosting.assembly",
        "deputize.hosting.server",
        "deputize.instructed",
        "deputize.orchestrator.service",
        "deputize.testing",
        "deputize.tools.agents",
    ]
)


class Forked(Served):
    def __init__(self, target, **options):
        super().__init__(target, **options)
        self._output.close()
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115

    def start(self, *, wait=True):
        command = ["deputize", "serve", self.target, "--port", str(self.port), *self.args]
        arguments = command, self.env, self.cwd, self._output.name
        self.process = _Process(_CONTEXT.Process(target=_serve, args=arguments, daemon=True))
        return self.wait_ready() if wait else self

    def output(self):
        return Path(self._output.name).read_text(errors="replace")


class _Process:
    """What `Served` uses of a `Popen`."""

    def __init__(self, process):
        process.start()
        self.pid, self.kill, self.wait, self._process = (
            process.pid,
            process.kill,
            process.join,
            process,
        )

    def poll(self):
        return self._process.exitcode

    def send_signal(self, signal):
        os.kill(self.pid, signal)


def _serve(command, env, cwd, log):
    from deputize.cli import main

    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv = command
    # As in any other process. A fork server names semaphores, which a kill would leave behind.
    multiprocessing.set_start_method("fork", force=True)
    main()
