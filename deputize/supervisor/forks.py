"""Running commands as forks of one process that has imported what a service needs.

Imports are most of what a service's start costs, so four services pay for them once.
multiprocessing's fork server would import from the current folder, and die with the terminal.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

# Python's documentation of `os.fork` warns that on macOS a fork may crash in a system library, as
# when `urllib.request` looks up proxies. There, each fork starts a new interpreter.
_SHARES_IMPORTS = sys.platform == "linux"
_PRELOADED = (
    "deputize.cli.serve",  # First, since it sets a variable that a2a-sdk reads as it is imported.
    "alembic.command",
    "anyio._backends._asyncio",
    "httpcore",
    "pydantic.v1",
    "uvicorn.protocols.http.auto",
    "uvloop",
    "deputize.adapters",
    "deputize.agent",
    "deputize.cli.targets",
    "deputize.hosting.server",
    "deputize.instructed",
    "deputize.models.embedded.backend",
    "deputize.orchestrator.service",
    "deputize.tools.documents",
)
_HELD_BACK = {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM}


def python(module: str, *arguments: str) -> list[str]:
    # Without -P, a user's own `random.py` or `deputize/` in the current folder would be imported.
    return [sys.executable, "-P", "-m", module, *arguments]


class ForkServer:
    """It starts with the first command, in that one's environment, and ends with its owner.

    It and each fork keep the descriptors in `held` open, until they end or start a new program.
    """

    def __init__(self, held: Sequence[int] = ()) -> None:
        self._held = held
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def run(
        self,
        arguments: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: str,
        streams: tuple[int, int, int],
        group: int = 0,
        listener: int | None = None,
    ) -> socket.socket:
        """Start `deputize ARGUMENTS` in a process group, or in a new one.

        `streams` are its standard input, output and error. The socket gives a line with its
        process id, and later one with its exit status.
        """
        if self._running is None or self._running[0].poll() is not None:
            self.close()
            self._running = _start(env, streams[2], self._held)
        ours, theirs = socket.socketpair()
        with theirs:
            handed = [theirs.fileno(), *streams, *([] if listener is None else [listener])]
            socket.send_fds(self._running[1], [b"\0"], handed)
            if not _SHARES_IMPORTS:  # macOS drops a socket that is closed on its way (bpo-14669).
                self._running[1].recv(1)
        request = {"arguments": arguments, "env": dict(env), "cwd": cwd, "group": group}
        with suppress(OSError):  # The reader learns that the server has died.
            ours.sendall(json.dumps(request).encode() + b"\n")
        return ours

    def close(self) -> None:
        if self._running is not None:
            (process, control), self._running = self._running, None
            control.close()
            process.kill()
            process.wait()


def _start(
    env: Mapping[str, str], output: int, held: Sequence[int]
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        descriptors = [theirs.fileno(), *held]
        process = subprocess.Popen(
            python(__name__, *map(str, descriptors)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # setproctitle would otherwise write over what /proc shows of the environment.
            env={**env, "SPT_NOENV": "1"},
            pass_fds=descriptors,
            process_group=0,
        )
    return process, ours


def _serve(control: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """Return in each fork, with its request and its descriptors."""
    channels: dict[int, socket.socket] = {}

    def report_exits(*_: object) -> None:
        # The next signal can interrupt this handler, so only the kernel knows if a fork is left.
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with channels.pop(ended[0]) as channel, suppress(OSError):
                    channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, report_exits)
    while handed := socket.recv_fds(control, 1, 5)[1]:
        if not _SHARES_IMPORTS:
            control.sendall(b"\0")
        channel = socket.socket(fileno=handed.pop(0))
        with channel.makefile("rb") as lines:
            request = json.loads(lines.readline())
        signal.pthread_sigmask(signal.SIG_BLOCK, _HELD_BACK)
        if not (pid := os.fork()):
            for inherited in (control, channel, *channels.values()):
                inherited.close()
            return request, handed
        channels[pid] = channel
        # Either may run first, so both set the group. Once the fork has started a new program,
        # this call is refused (POSIX, setpgid, EACCES). Any other failure is the fork's to report.
        with suppress(OSError):
            os.setpgid(pid, request["group"])
        try:
            channel.sendall(b"%d\n" % pid)
        except OSError:  # Whoever asked for it has given up.
            os.kill(pid, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD_BACK)
        for descriptor in handed:
            os.close(descriptor)
    sys.exit()


def _become(request: Mapping[str, Any], descriptors: Sequence[int]) -> None:
    for standard, stream in enumerate(descriptors[:3]):
        os.dup2(stream, standard)
        os.close(stream)
    try:
        os.setpgid(0, request["group"])
    except OSError as error:
        sys.exit(f"Error: Cannot join the process group {request['group']}: {error.strerror}.")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD_BACK)
    sys.argv = ["deputize", *request["arguments"]]
    if _SHARES_IMPORTS:
        from setproctitle import setproctitle

        setproctitle(" ".join(sys.argv))
    os.environ.clear()
    os.environ.update(request["env"])
    for listener in descriptors[3:]:
        os.environ["DEPUTIZE_LISTEN_FD"] = str(listener)
    try:
        os.chdir(request["cwd"])
    except OSError as error:
        sys.exit(f"Error: Cannot work in {error.filename}: {error.strerror}.")
    if not _SHARES_IMPORTS:
        os.execv(sys.executable, python("deputize", *request["arguments"]))
    try:
        runpy.run_module("deputize")
    except SystemExit as ending:
        if ending.code:
            raise
    _exit()


def _exit() -> NoReturn:
    """End without freeing each object, which would copy every shared page.

    The two private calls are the first steps of Python's own exit. They have no public form, and
    multiprocessing ends its forks with them too.
    """
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    # systemd signals every process at once, and the services' ends must still be reported.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for descriptor in sys.argv[2:]:
        os.set_inheritable(int(descriptor), False)
    gc.disable()
    for name in _PRELOADED if _SHARES_IMPORTS else ():
        with suppress(ImportError):  # A fork that needs it fails, and says so in its own log.
            importlib.import_module(name)
    gc.freeze()
    gc.enable()
    _become(*_serve(socket.socket(fileno=int(sys.argv[1]))))
