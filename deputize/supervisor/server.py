"""The supervisor: it grants leases, and keeps running what their holders need."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from deputize.errors import DeputizeError
from deputize.supervisor.control import LINE_LIMIT, Claim, Running, folder_of, receive, send
from deputize.supervisor.idle import mark_idle
from deputize.supervisor.launch import AGENTS, ORCHESTRATOR, Launch, is_plain_loopback
from deputize.supervisor.listeners import listen
from deputize.supervisor.services import Services


class Supervisor:
    def __init__(self, home: Path, claim: Claim, report: Callable[[str], None]) -> None:
        self._home = home
        self._claim = claim
        self._report = report
        self._sockets = ExitStack()
        self._services: Services | None = None
        self._url = ""
        self._agents: Launch | None = None
        """How the three agents were started, while they run."""
        self._lasting = False
        self._holders: dict[asyncio.StreamWriter, bool] = {}
        """Each lease, and whether it needs the three agents."""
        self._changing = asyncio.Lock()
        self._finished = asyncio.Event()

    async def serve_leases(self) -> None:
        """Run until the last lease ends, or a signal comes."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # `nohup` asks for SIGHUP to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._finish)
        server = await asyncio.start_unix_server(
            self._serve, sock=self._claim.control, limit=LINE_LIMIT
        )
        with self._sockets:
            try:
                await self._finished.wait()
            finally:
                self._finished.set()
                server.close()
                if self._services:
                    await self._services.aclose()
                    mark_idle(self._home, [])

    async def serve_lasting(self, launch: Launch, on_ready: Callable[[Running], None]) -> None:
        """Run all four services until a signal comes."""
        self._lasting = True
        self._start(launch, agents=True)
        serving = asyncio.create_task(self.serve_leases())
        starting = asyncio.create_task(self._provide(launch, agents=True))
        try:
            await asyncio.wait([serving, starting], return_when=asyncio.FIRST_COMPLETED)
            if not self._finished.is_set():
                on_ready(starting.result())
                await self._finished.wait()
        finally:
            self._finished.set()
            starting.cancel()
            await serving

    def _finish(self) -> None:
        if self._finished.is_set():
            # A second signal does not wait for the services to drain: their guards kill them.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)
        self._finished.set()

    def _start(self, launch: Launch, *, agents: bool) -> Services:
        if self._services is None:
            sockets = listen(folder_of(self._home), launch.host, launch.port)
            listeners = self._sockets.enter_context(sockets)
            self._services = Services(
                self._home, listeners, self._report, tls=launch.tls, lock=self._claim.lock
            )
            local = self._services.urls[ORCHESTRATOR]
            # Commands need not go through a proxy, but a certificate holds only the public name.
            self._url = local if is_plain_loopback(local) else launch.public_url or local
        self._services.start([ORCHESTRATOR], launch if self._lasting else launch.brief())
        if agents and self._agents is None:
            self._agents = launch
            self._services.start(AGENTS, launch)
        self._note_idle(self._services)
        return self._services

    def _note_idle(self, services: Services) -> None:
        mark_idle(self._home, [] if self._agents else [services.urls[name] for name in AGENTS])

    async def _provide(self, launch: Launch, *, agents: bool) -> Running:
        async with self._changing:
            if self._finished.is_set():
                raise asyncio.CancelledError
            services = self._start(launch, agents=agents)
        await services.ready([ORCHESTRATOR, *AGENTS] if agents else [ORCHESTRATOR])
        urls = {name: services.urls[name] for name in AGENTS} if self._agents else {}
        options = self._agents.options if self._agents else None
        return Running(self._url, self._lasting, urls, options)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._holders[writer] = False
        # Raised where the supervisor is ending, which the command learns from the closed socket.
        with suppress(asyncio.CancelledError):
            request = await receive(reader)
            if request and "describe" in request:
                send(writer, **asdict(self._agents) if self._agents else {})
            elif request:
                self._holders[writer] = request["agents"]
                granting = asyncio.create_task(self._grant(writer, Launch(**request["launch"])))
                await receive(reader)
                granting.cancel()
            await self._release(writer)

    async def _grant(self, writer: asyncio.StreamWriter, launch: Launch) -> None:
        try:
            send(writer, running=asdict(await self._provide(launch, agents=self._holders[writer])))
        except DeputizeError as error:
            send(writer, error=str(error))
        except Exception as error:  # The command must hear of it, or it would wait for ever.
            send(writer, error=f"The network could not be started: {error}")
            raise

    async def _release(self, writer: asyncio.StreamWriter) -> None:
        del self._holders[writer]
        if not self._lasting and not self._holders:
            # The connection closes as this process exits, so the command knows when all is over.
            send(writer, last=True)
            self._finished.set()
            await asyncio.Event().wait()
        async with self._changing:
            if self._services and not self._lasting and not any(self._holders.values()):
                # The next command that needs them may bring other documents or another model.
                self._agents = None
                self._note_idle(self._services)
                await self._services.stop(AGENTS)
        writer.close()
