"""A command's hold on its home's network."""

import asyncio
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import asdict
from pathlib import Path

from deputize.errors import ConfigError, DeputizeError
from deputize.supervisor.control import Claim, Running, claim, dial, receive, send
from deputize.supervisor.forks import python
from deputize.supervisor.launch import Launch
from deputize.supervisor.log_file import open_log

_HANDOVER_SECONDS = 60
"""How long the last supervisor may take to stop."""


@asynccontextmanager
async def lease(
    home: Path, launch: Launch, *, agents: bool, meanwhile: Callable[[], object] | None
) -> AsyncIterator[Running]:
    """Use this home's network, starting the orchestrator and, if asked, the three agents.

    When the last lease on a network that a command started ends, it returns once all has stopped.
    """
    held = _Lease(home, launch, agents)
    try:
        running = await held.acquire(meanwhile)
        renewal = asyncio.create_task(held.renew(running))
        try:
            yield running
        finally:
            renewal.cancel()
            await asyncio.wait([renewal])
    finally:
        await held.release()


class _Lease:
    def __init__(self, home: Path, launch: Launch, agents: bool) -> None:
        self._home = home
        self._launch = launch
        self._agents = agents
        self._log = home / "logs" / "supervisor.log"
        self._connection: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._reaper: threading.Thread | None = None

    async def acquire(self, meanwhile: Callable[[], object] | None = None) -> Running:
        deadline = time.monotonic() + _HANDOVER_SECONDS
        while time.monotonic() < deadline:
            await self.release()
            self._connection = await dial(self._home)
            claimed = None if self._connection else claim(self._home)
            if claimed:
                with closing(claimed):
                    # Connecting first gives the supervisor a lease to end with, come what may.
                    self._connection = await dial(self._home)
                    self._spawn(claimed)
            if self._connection:
                reader, writer = self._connection
                send(writer, launch=asdict(self._launch), agents=self._agents)
                if meanwhile:
                    meanwhile()
                match await receive(reader):
                    case {"running": running}:
                        return Running(**running)
                    case {"error": error}:
                        raise ConfigError(error)
            if claimed:
                raise ConfigError(f"The network stopped as it was starting. See {self._log}.")
            await asyncio.sleep(0.05)
        raise ConfigError(f"The network that last ran in {self._home} has not stopped.")

    async def renew(self, running: Running) -> None:
        """Start the network again if its supervisor is killed. `up` is stopped on purpose."""
        with suppress(DeputizeError):
            while self._connection and not running.lasting:
                await receive(self._connection[0])
                running = await self.acquire()

    async def release(self) -> None:
        if self._connection is None:
            return
        (reader, writer), self._connection = self._connection, None
        with closing(writer), suppress(OSError):
            writer.write_eof()
            while message := await receive(reader):
                if message.get("last") and self._reaper:
                    await asyncio.to_thread(self._reaper.join)

    def _spawn(self, claimed: Claim) -> None:
        descriptors = [claimed.lock, claimed.control.fileno()]
        with open_log(self._log) as log:
            process = subprocess.Popen(
                python("deputize.supervisor", str(self._home), *map(str, descriptors)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                # It may serve other commands after this one and its terminal are gone.
                start_new_session=True,
            )
        self._reaper = threading.Thread(target=process.wait, daemon=True)
        self._reaper.start()
