"""One service's process, which cannot outlive the supervisor, and the wait until it is ready."""

import asyncio
import os
import signal
import socket
import ssl
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from deputize.supervisor.forks import ForkServer
from deputize.supervisor.log_file import append

_READ_BYTES = 1024 * 1024
_LAST_BYTES = 8192
# The guard leads the service's process group and reads a pipe that only the supervisor writes to.
# However the supervisor ends, kill -9 included, the pipe closes and the guard kills the group.
_GUARD = "read line; kill -s KILL 0"


class _Output:
    """Copies a pipe to a log. It keeps the last lines itself, since the disk may be full."""

    def __init__(self, pipe: int, log: Path) -> None:
        self.last = b""
        self._pipe = open(pipe, "rb", buffering=0)  # noqa: SIM115
        self._log = log
        self._loop = asyncio.get_running_loop()
        append(log, b"")
        os.set_blocking(pipe, False)
        self._loop.add_reader(pipe, self.read)

    def read(self) -> None:
        if self._pipe.closed:
            return
        if output := self._pipe.read(_READ_BYTES):
            self.last = (self.last + output)[-_LAST_BYTES:]
            append(self._log, output)
        elif output is not None:
            self._loop.remove_reader(self._pipe)

    def close(self) -> None:
        self.read()
        if not self._pipe.closed:
            self._loop.remove_reader(self._pipe)
            self._pipe.close()


@dataclass(frozen=True)
class Child:
    ended: asyncio.Task[int]
    """Gives its exit status."""
    log: Path
    _pid: int
    _guard: Process
    _output: _Output

    @classmethod
    async def start(
        cls,
        forks: ForkServer,
        target: str,
        listener: socket.socket,
        env: Mapping[str, str],
        cwd: str,
        log: Path,
    ) -> Self:
        guard = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", _GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
        )
        reading, writing = os.pipe()
        output = _Output(reading, log)
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_callback(_kill_group, guard)
            on_failure.callback(output.close)
            with os.fdopen(writing, "wb"), os.fdopen(os.open(os.devnull, os.O_RDONLY)) as nothing:
                channel = forks.run(
                    ["serve", target],
                    env=env,
                    cwd=cwd,
                    streams=(nothing.fileno(), writing, writing),
                    group=guard.pid,
                    listener=listener.fileno(),
                )
            on_failure.callback(_give_up, channel)
            lines, connection = await asyncio.open_unix_connection(sock=channel)
            on_failure.callback(connection.close)
            if not (pid := await lines.readline()):
                raise OSError(f"the fork server has ended. See {log}.")
            on_failure.pop_all()
        ended = asyncio.create_task(_status(lines))
        ended.add_done_callback(lambda _: connection.close())
        return cls(ended, log, int(pid), guard, output)

    async def stop(self, patience: float) -> None:
        """Ask it to end, and after `patience` seconds kill it, with whatever it started."""
        try:
            if not self.ended.done():
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGTERM)
                await asyncio.wait([self.ended], timeout=patience)
        finally:
            await _kill_group(self._guard)
            await self.ended
            self._output.close()

    def complaint(self) -> str | None:
        """The one-line error that it ended with, if it gave one and no signal ended it."""
        if self.ended.result() < 0:
            return None
        self._output.read()
        for line in reversed(self._output.last.decode(errors="replace").splitlines()):
            if line.startswith("Error: "):
                return line.removeprefix("Error: ")
        return None

    def ending(self) -> str:
        if (status := self.ended.result()) < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"stopped with status {status}"


def _give_up(channel: socket.socket) -> None:
    """Before the group is killed. A fork that joins it later is then killed by the server."""
    with suppress(OSError):
        channel.shutdown(socket.SHUT_RDWR)


async def _status(channel: asyncio.StreamReader) -> int:
    """If the fork server has died, the service is no longer watched, and is about to be killed."""
    with suppress(OSError, ValueError):
        return int(await channel.readline())
    return -signal.SIGKILL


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
        # /readyz would fail on a full disk, where a command can still read, or be told the cause.
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_connection(host, port, ssl=context)
            with closing(writer):
                writer.write(f"GET /healthz HTTP/1.0\r\nHost: localhost:{port}\r\n\r\n".encode())
                if b" 200 " in await reader.readline():
                    return
        await asyncio.sleep(0.05)
