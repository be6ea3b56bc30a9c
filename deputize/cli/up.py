"""`deputize up`."""

import asyncio
import socket
import time
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

import typer

from deputize.auth.links import LINK_MINUTES, make_link
from deputize.auth.store import Store
from deputize.cli.options import DocsOption, ModelOption, load_settings
from deputize.cli.terminal import note, one_line, say
from deputize.errors import ConfigError
from deputize.models.choice import ROLES, choose
from deputize.models.provider import ProviderBackend
from deputize.models.sources import open_backend
from deputize.settings import Settings
from deputize.supervisor.control import Claim, Running, claim
from deputize.supervisor.launch import ORCHESTRATOR, Launch
from deputize.supervisor.locate import check_docs, is_supervised
from deputize.supervisor.server import Supervisor

DEFAULT_PORT = 8400
_HANDOVER_SECONDS = 30

app = typer.Typer()


@app.command()
def up(
    port: Annotated[
        int | None, typer.Option(metavar="N", help="The orchestrator's port: 8400, or 0 for any.")
    ] = None,
    docs: DocsOption = None,
    model: ModelOption = None,
) -> None:
    """Run the orchestrator, planner, worker and reviewer until Ctrl-C.

    Each is its own process, and is restarted if it dies. Tasks that are running when the network
    stops go on when it next starts.
    """
    settings = load_settings(port=port, docs=docs, model=model)
    if settings.port is None:
        settings = settings.model_copy(update={"port": DEFAULT_PORT})
    check_docs(settings)
    _check_model(settings)
    asyncio.run(_up(settings))


def _check_model(settings: Settings) -> None:
    """Say what can be known without a request. A model's server may well start after us."""
    choices = [choose(None, settings, role) for role in ROLES]
    names = (name for each in choices for name in (each.name, *(each.fallbacks or ())))
    backends = [open_backend(name, settings) for name in dict.fromkeys(names)]
    for missing in filter(None, (each.missing_extra() for each in backends)):
        note(f"Warning: {missing}")
    if not (hosted := [each for each in backends if isinstance(each, ProviderBackend)]):
        return
    for backend in hosted:
        backend.require_key()
    if settings.model_url and (url := urlsplit(settings.model_url)).port:
        with suppress(OSError):  # Other faults may not be those of a request through a proxy.
            try:
                socket.create_connection((url.hostname, url.port), timeout=1).close()
            except ConnectionRefusedError:
                note(f"Warning: the model's server at {url.hostname}:{url.port} is not running.")


async def _up(settings: Settings) -> None:
    supervisor = Supervisor(settings.home, await _claim(settings), _report)
    await supervisor.serve_lasting(
        Launch.of(settings), lambda running: _announce(running, settings)
    )


async def _claim(settings: Settings) -> Claim:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while not (claimed := claim(settings.home)):
        # A supervisor that has the lock but does not answer is on its way in or out.
        if await is_supervised(settings) or time.monotonic() > deadline:
            raise ConfigError(
                f"A network is already running in {settings.home}. "
                "Stop it, or set DEPUTIZE_HOME to another folder."
            )
        await asyncio.sleep(0.1)
    return claimed


def _announce(running: Running, settings: Settings) -> None:
    public = {"public": settings.public_url} if settings.public_url else {}
    rows = {ORCHESTRATOR: running.url, **public, **running.agents, "logs": settings.home / "logs"}
    rows["console"] = make_link(Store(settings), settings.public_url or running.url)
    for name, value in rows.items():
        say(f"{name:<14}{value}")
    say(f"That link signs in once, within {LINK_MINUTES} minutes. `deputize console` makes more.")
    say('Ready. Try `deputize run "GOAL"` in another terminal. Ctrl-C stops the network.')


def _report(text: str) -> None:
    with suppress(OSError):  # Output to a full disk must not stop services being restarted.
        note(f"{time.strftime('%H:%M:%S')} {one_line(text)}")
