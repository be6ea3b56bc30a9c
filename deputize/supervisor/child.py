"""One service's process, which cannot outlive the supervisor, and the wait until it is ready."""

import asyncio
import os
import signal
import socket
import ssl
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

_LOG_BYTES = 10 * 1024 * 1024
# The guard leads the service's process group and reads a pipe that only the supervisor writes to.
# However the supervisor ends, kill -9 included, the pipe closes and the guard kills the group.
_GUARD = "read line; kill -s KILL 0"


@dataclass(frozen=True)
class Child:
    process: Process
    log: Path
    _guard: Process
    _log_start: int

    @classmethod
    async def start(
        cls, target: str, listener: socket.socket, env: Mapping[str, str], cwd: str, log: Path
    ) -> Self:
        guard = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", _GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
        )
        try:
            with open_log(log) as output:
                start = output.tell()
                process = await asyncio.create_subprocess_exec(
                    *python("deputize", "serve", target),
                    stdin=DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**env, "DEPUTIZE_LISTEN_FD": str(listener.fileno())},
                    cwd=cwd,
                    pass_fds=[listener.fileno()],
                    process_group=guard.pid,
                )
        except BaseException:
            await _kill_group(guard)
            raise
        return cls(process, log, guard, start)

    async def stop(self, patience: float) -> None:
        """Ask it to end, and after `patience` seconds kill it, with whatever it started."""
        try:
            with suppress(ProcessLookupError, TimeoutError):
                self.process.terminate()
                await asyncio.wait_for(self.process.wait(), patience)
        finally:
            await _kill_group(self._guard)
            await self.process.wait()

    def complaint(self) -> str | None:
        """The one-line error that it ended with, if it gave one."""
        with suppress(OSError), self.log.open("rb") as file:
            file.seek(max(self._log_start, file.seek(0, os.SEEK_END) - 8192))
            for line in reversed(file.read().decode(errors="replace").splitlines()):
                if line.startswith("Error: "):
                    return line.removeprefix("Error: ")
        return None


def python(module: str, *arguments: str) -> list[str]:
    # Without -P, a user's own `random.py` or `deputize/` in the current folder would be imported.
    return [sys.executable, "-P", "-m", module, *arguments]


def open_log(path: Path) -> BinaryIO:
    """Open a log for appending, first setting it aside if it has grown large."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if path.exists() and path.stat().st_size > _LOG_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


async def _kill_group(guard: Process) -> None:
    # macOS answers EPERM for a group that holds only the dead.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(guard.pid, signal.SIGKILL)
    await guard.wait()


async def until_ready(host: str, port: int, *, tls: bool = False) -> None:
    context = None
    if tls:
        # The socket is our own and the request holds no secret, so any certificate will do.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    while True:
        # The request waits in the socket's queue, and is answered the moment the service is up.
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_connection(host, port, ssl=context)
            with closing(writer):
                writer.write(f"GET /readyz HTTP/1.0\r\nHost: localhost:{port}\r\n\r\n".encode())
                if b" 200 " in await reader.readline():
                    return
        await asyncio.sleep(0.05)
