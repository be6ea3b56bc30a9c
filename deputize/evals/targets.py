"""What can be evaluated, and a client for each."""

import asyncio
import hashlib
import json
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import yaml

from deputize.client import Client
from deputize.errors import ConfigError
from deputize.files import read_text
from deputize.reasoning.strategies import read_strategy
from deputize.settings import FILE_NAME, Settings
from deputize.supervisor.child import Child
from deputize.supervisor.launch import LOOPBACK, Launch
from deputize.supervisor.readiness import until_ready

_INSTRUCTIONS = "Answer the question. Give only the answer itself: a few words, or a number."


@dataclass(frozen=True)
class Target:
    label: str
    kind: Literal["network", "registered", "url", "served", "strategy"]
    value: str = ""

    @classmethod
    def agent(cls, name: str) -> Self:
        """An address, a YAML file, `module:attr`, or the name of a registered agent."""
        if name.startswith(("http://", "https://")):
            return cls(name, "url", name)
        own = ":" in name or name.lower().endswith((".yaml", ".yml", ".json"))
        return cls(name, "served" if own else "registered", name)

    @classmethod
    def strategy(cls, given: str) -> Self:
        """A strategy's name, or its options as in an agent's file: `{name: ..., ...}`."""
        try:
            spec = yaml.safe_load(given)
        except yaml.YAMLError:
            raise ConfigError(f"The strategy {given!r} is neither a name nor YAML.") from None
        sys.path.insert(0, str(Path.cwd()))  # Its options may name functions.
        name = read_strategy(spec).name
        options: dict[str, Any] = (spec if isinstance(spec, dict) else {}) | {"name": name}
        if name == "reflexion":
            # Or a question's result would depend on those before it, and on where a run resumed.
            options.setdefault("remember", False)
        return cls(given, "strategy", json.dumps(options, sort_keys=True))

    def setup(self, settings: Settings) -> str:
        """A digest of what decides its answers, as far as can be told from here."""
        facts: list[object] = [self.kind, self.value]
        if self.kind == "served":
            module = self.value.rpartition(":")[0]
            files = (self.value, module, module.replace(".", "/") + ".py")
            facts += [read_text(Path(each)) for each in files if Path(each).is_file()]
        if self.kind in ("network", "registered"):
            facts.append(settings.url)
        if self.kind != "url":
            facts += [settings.model, settings.docs]
        return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:16]


NETWORK = Target("network", "network")


@asynccontextmanager
async def serve(target: Target, settings: Settings) -> AsyncIterator[Client]:
    """Run a file, a module or a strategy in a home of its own, which is then thrown away."""
    with tempfile.TemporaryDirectory(prefix="deputize-eval-", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        if (settings.home / FILE_NAME).is_file():
            shutil.copy(settings.home / FILE_NAME, home)
        served = _strategy_file(target, home) if target.kind == "strategy" else target.value
        launch = Launch.of(settings)
        env = launch.environment("agent", []) | {
            "DEPUTIZE_HOME": folder,
            "DEPUTIZE_DATABASE_URL": "null",
            "DEPUTIZE_RATE_LIMIT": "0",
        }
        if target.kind == "strategy":
            env["PYTHONPATH"] = os.pathsep.join(filter(None, (launch.cwd, env.get("PYTHONPATH"))))
        with socket.create_server((LOOPBACK, 0)) as listener:
            port = listener.getsockname()[1]
            child = await Child.start(served, listener, env, launch.cwd, home / "agent.log")
        try:
            await _until_ready(child, port, target)
            unset = dict.fromkeys(("token", "client_id", "client_secret", "issuer", "database_url"))
            own = settings.model_copy(
                update=unset | {"home": home, "url": f"http://{LOOPBACK}:{port}"}
            )
            async with Client(settings=own, patience=5) as client:
                yield client
        finally:
            await child.stop(settings.drain_seconds + 5)


def _strategy_file(target: Target, home: Path) -> str:
    agent = {
        "name": "evaluated",
        "description": "Answers the questions of an evaluation.",
        "instructions": _INSTRUCTIONS,
        "tools": ["calculator", "search_documents"],
        "strategy": json.loads(target.value),
    }
    path = home / "agent.json"
    path.write_text(json.dumps(agent))
    return str(path)


async def _until_ready(child: Child, port: int, target: Target) -> None:
    waits = [
        asyncio.create_task(until_ready(LOOPBACK, port)),
        asyncio.create_task(child.process.wait()),
    ]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
    if child.process.returncode is not None:
        last_line = read_text(child.log).strip().rpartition("\n")[2]
        raise ConfigError(child.complaint() or f"{target.label} did not start. {last_line}")
