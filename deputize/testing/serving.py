"""Running an agent for a test, in a process and a home of its own."""

import asyncio
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any

from deputize.client import Client
from deputize.errors import ConfigError
from deputize.settings import Settings
from deputize.supervisor.child import Child, until_ready
from deputize.supervisor.forks import ForkServer
from deputize.supervisor.launch import LOOPBACK
from deputize.telemetry.export import wanted_exporters
from deputize.testing.scripted import ScriptedModel

_DEPLOYMENT = (
    "DATABASE_URL",
    "GRPC_PORT",
    "ISSUER",
    "OIDC_ISSUER",
    "PUBLIC_URL",
    "TLS_CERT",
    "TLS_KEY",
    "SECRET_KEY",
)
_STOP_SECONDS = 10


@asynccontextmanager
async def served(
    target: str | os.PathLike[str],
    *,
    model: ScriptedModel | None = None,
    cwd: str | os.PathLike[str] = ".",
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[Client]:
    """Run `deputize serve TARGET` in a scratch home, and yield a client that is signed in to it.

    It sees no `DEPUTIZE_*` variable but those in `env`. `model` stands in for the configured one.
    """
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deputize-")))
        variables = {k: v for k, v in os.environ.items() if not k.startswith("DEPUTIZE_")}
        # A deputize.yaml beside the agent may describe its deployment, which a test must not touch.
        variables |= {f"DEPUTIZE_{name}": "null" for name in _DEPLOYMENT}
        # Its author needs the errors' messages. The same setting would put prompts in a trace.
        if not wanted_exporters(variables):
            variables["DEPUTIZE_RECORD_CONTENT"] = "true"
        variables |= {"DEPUTIZE_HOME": str(home), "DEPUTIZE_HOST": LOOPBACK, **(env or {})}
        if model:
            variables |= stack.enter_context(model.serve())
        listener = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        port = listener.getsockname()[1]
        log = home / "logs" / "agent.log"
        forks = stack.enter_context(closing(ForkServer()))
        child = await Child.start(
            forks, os.fspath(target), listener, variables, os.fspath(cwd), log
        )
        stack.push_async_callback(child.stop, _STOP_SECONDS)
        # Pytest shows this when a test fails, and with it the traceback of a fault in the agent.
        stack.callback(lambda: print(log.read_text(errors="replace"), end=""))
        waits: list[asyncio.Future[Any]] = [
            asyncio.create_task(until_ready(LOOPBACK, port)),
            asyncio.shield(child.ended),
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if child.ended.done():
            raise ConfigError(
                child.complaint() or f"{target} did not start: it {child.ending()}. See its output."
            )
        settings = Settings.model_construct(home=home)
        yield await stack.enter_async_context(
            Client(f"http://{LOOPBACK}:{port}", settings=settings)
        )
