"""Starting the services, and starting them again when they die."""

import asyncio
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from deputize.auth.addresses import authority
from deputize.errors import ConfigError
from deputize.retry import backoff
from deputize.supervisor.child import Child, until_ready
from deputize.supervisor.forks import ForkServer
from deputize.supervisor.launch import AGENTS, ORCHESTRATOR, Launch
from deputize.supervisor.listeners import address_of

_START_SECONDS = 120
_STEADY_SECONDS = 5
_STOP_SECONDS = 5


class RestartPauses:
    """They grow for as long as a service keeps dying soon after it is ready."""

    def __init__(self) -> None:
        self._pauses: Iterator[float] | None = None

    def after(self, lived: float) -> float:
        if self._pauses is None or lived >= _STEADY_SECONDS:
            self._pauses = backoff(0.1, 10, jitter=0)
        return next(self._pauses)


class Services:
    def __init__(
        self,
        home: Path,
        listeners: Mapping[str, socket.socket],
        report: Callable[[str], None],
        *,
        tls: bool,
        lock: int,
    ) -> None:
        self.logs = home / "logs"
        self.urls = {name: _url_of(listener) for name, listener in listeners.items()}
        if tls:
            self.urls[ORCHESTRATOR] = self.urls[ORCHESTRATOR].replace("http:", "https:")
        self._listeners = listeners
        self._report = report
        # The services of a killed supervisor outlive it by a moment, and keep their ports. On Linux
        # they hold its lock too, so the next one waits and does not start them on other ports.
        self._forks = ForkServer(held=[lock])
        self._keepers: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}

    def start(self, names: Iterable[str], launch: Launch) -> None:
        """Start those that are not running."""
        for name in names:
            if name not in self._keepers or self._keepers[name][0].done():
                ready = asyncio.Event()
                self._keepers[name] = asyncio.create_task(self._keep(name, launch, ready)), ready

    async def ready(self, names: Iterable[str]) -> None:
        """Wait until each has been ready once, or raise the reason why one could not start."""
        keepers = dict(self._keepers[name] for name in names)

        async def all_ready() -> None:
            for ready in keepers.values():
                await ready.wait()

        waiter = asyncio.create_task(all_ready())
        try:
            done, _ = await asyncio.wait([waiter, *keepers], return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            waiter.cancel()

    async def stop(self, names: Iterable[str]) -> None:
        keepers = [self._keepers.pop(name)[0] for name in names if name in self._keepers]
        for keeper in keepers:
            keeper.cancel()
        await asyncio.gather(*keepers, return_exceptions=True)

    async def aclose(self) -> None:
        # The orchestrator goes first, or it would take its agents' leaving for their failure.
        await self.stop([ORCHESTRATOR])
        await self.stop(AGENTS)
        self._forks.close()

    async def _keep(self, name: str, launch: Launch, ready: asyncio.Event) -> None:
        env = launch.environment(name, self.urls)
        log, pauses = self.logs / f"{name}.log", RestartPauses()
        while True:
            lived = 0.0
            try:
                child = await Child.start(
                    self._forks, name, self._listeners[name], env, launch.cwd, log
                )
            except OSError as error:
                ending = f"could not be started: {error}"
            else:
                lived, ending = await self._watch(name, child, ready, launch.drain_seconds)
            if not ready.is_set():
                raise ConfigError(f"The {name} {ending}")
            delay = pauses.after(lived)
            self._report(f"The {name} {ending.rstrip('.')}. Restarting it in {delay:g} s.")
            await asyncio.sleep(delay)

    async def _watch(
        self, name: str, child: Child, ready: asyncio.Event, drain: float
    ) -> tuple[float, str]:
        """Wait for a process to end. Return how long it had been ready, and how it ended."""
        probe = asyncio.create_task(self._announce(name, ready))
        exited = asyncio.shield(child.ended)
        try:
            either: list[asyncio.Future[Any]] = [probe, exited]
            done, _ = await asyncio.wait(
                either, timeout=_START_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if not done:
                return 0, f"was not ready after {_START_SECONDS} s. See {child.log}."
            await exited
            lived = time.monotonic() - probe.result() if probe.done() else 0
            return lived, _describe(child)
        finally:
            probe.cancel()
            exited.cancel()
            # One that never became ready has no work to drain.
            await child.stop(drain + _STOP_SECONDS if ready.is_set() else 0)

    async def _announce(self, name: str, ready: asyncio.Event) -> float:
        tls = self.urls[name].startswith("https:")
        await until_ready(*address_of(self._listeners[name]), tls=tls)
        if ready.is_set():
            self._report(f"The {name} is back.")
        ready.set()
        return time.monotonic()


def _url_of(listener: socket.socket) -> str:
    return f"http://{authority(*address_of(listener))}"


def _describe(child: Child) -> str:
    if complaint := child.complaint():
        return f"stopped: {complaint}"
    return f"{child.ending()}. See {child.log}."
