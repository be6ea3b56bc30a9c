"""Reaching the network: the one at `DEPUTIZE_URL`, else this home's, started if need be."""

import asyncio
import importlib
import sys
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deputize.cli.terminal import note
from deputize.errors import ConfigError
from deputize.settings import Settings
from deputize.supervisor.control import Running
from deputize.supervisor.launch import AGENT_OPTIONS, Launch
from deputize.supervisor.locate import locate

if TYPE_CHECKING:
    from deputize.client import Client


@asynccontextmanager
async def connect(
    settings: Settings, *, agents: bool = False, flags: Collection[str] = ()
) -> AsyncIterator["Client"]:
    """`reach`, for a command that needs only the client."""
    async with reach(settings, agents=agents, flags=flags) as (client, _):
        yield client


@asynccontextmanager
async def reach(
    settings: Settings, *, agents: bool, flags: Collection[str] = (), lasting: bool = False
) -> AsyncIterator[tuple["Client", Running]]:
    """Yield a client that is signed in, and what is known of its network.

    `agents` starts the planner, worker and reviewer as well as the orchestrator. `flags` names the
    settings that were given as flags, which a network that is already running must agree with.
    `lasting` refuses a network that would stop with this command.
    """
    async with AsyncExitStack() as stack:
        with _spinner("Starting the network"):
            import_client = partial(importlib.import_module, "deputize.client")
            running = await stack.enter_async_context(
                locate(settings, agents=agents, lasting=lasting, meanwhile=import_client)
            )
            from deputize.client import Client

        if agents:
            _check_options(settings, running, flags)
        yield await stack.enter_async_context(Client(running.url, settings=settings)), running


def call(settings: Settings, method: str, path: str, **options: Any) -> Any:
    """Make one request of the network's API, and return its JSON."""

    async def request() -> Any:
        async with connect(settings) as client:
            return await client.request(method, path, **options)

    return asyncio.run(request())


def _check_options(settings: Settings, running: Running, flags: Collection[str]) -> None:
    wanted = Launch.of(settings).options
    for name in AGENT_OPTIONS:
        if wanted[name] is None:
            continue
        if running.options is None:
            if name in flags:
                raise ConfigError(
                    f"The network at {running.url} would ignore --{name}. "
                    f"Give it to that network's `deputize up`{_or_attach(name)}."
                )
        elif not _same(name, wanted[name], theirs := running.options[name]):
            has = f"{name} {theirs}" if theirs else f"no {name} set"
            if name in flags:
                raise ConfigError(
                    f"The network running in this home has {has}, and would ignore --{name}. "
                    f"Stop it, or set DEPUTIZE_HOME to another folder{_or_attach(name)}."
                )
            note(f"The network running in this home has {has}, and keeps to that.")


def _same(name: str, ours: str | None, theirs: str | None) -> bool:
    if name == "docs" and ours and theirs:
        return Path(ours).resolve() == Path(theirs).resolve()
    return ours == theirs


def _or_attach(name: str) -> str:
    return ", or send documents with --file" if name == "docs" else ""


@contextmanager
def _spinner(text: str) -> Iterator[None]:
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status(f"[dim]{text}", spinner_style="cyan"):
        yield
