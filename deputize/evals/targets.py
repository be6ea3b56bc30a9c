"""What can be evaluated, and a client for each."""

import hashlib
import io
import json
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import SecretStr

from deputize.auth.addresses import same_address
from deputize.client import Client
from deputize.errors import ConfigError
from deputize.files import read_text
from deputize.reasoning.strategies import read_strategy
from deputize.settings import Settings
from deputize.settings.models import ModelSettings
from deputize.testing import served

_INSTRUCTIONS = "Answer the question. A final answer is a few words, or a number."
_MODEL_OPTIONS = {
    *("planner_model", "worker_model", "reviewer_model"),
    *("model_thinking", "model_temperature", "model_max_tokens"),
}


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

    def signing_in(self, settings: Settings) -> Settings:
        """Credentials that were set beside a network's address go to no other address."""
        if settings.url is None or same_address(settings.url, self.value):
            return settings
        return settings.model_copy(update=dict.fromkeys(("token", "client_id", "client_secret")))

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
            # Only those that are set, so that the results of 0.1.0 keep their digests.
            facts += settings.model_dump(include=_MODEL_OPTIONS, exclude_none=True).items()
        return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:16]


NETWORK = Target("network", "network")


@asynccontextmanager
async def serve(
    target: Target, settings: Settings, on_fault: Callable[[str], None]
) -> AsyncIterator[Client]:
    """Run a file, a module or a strategy in a home of its own, which is then thrown away.

    `on_fault` is given the agent's log if that shows a bug.
    """
    async with AsyncExitStack() as stack:
        name, env = target.value, _variables(settings)
        if target.kind == "strategy":
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="deputize-eval-"))
            name = _strategy_file(target, Path(folder))
            env["PYTHONPATH"] = os.pathsep.join(
                filter(None, (str(Path.cwd()), os.getenv("PYTHONPATH")))
            )
        # The agent's log is printed as it stops, and would bury the report.
        log = stack.enter_context(redirect_stdout(io.StringIO()))
        try:
            async with served(name, env=env) as client:
                yield client
        finally:
            if "Traceback" in log.getvalue():
                on_fault(log.getvalue())


def _variables(settings: Settings) -> dict[str, str]:
    """The settings that bear on an answer. Those of a deployment stay behind."""
    variables = {"DEPUTIZE_RATE_LIMIT": "0"}
    names = {*ModelSettings.model_fields, "outbound_allow"}
    for name, value in settings.model_dump(include=names, exclude_none=True).items():
        match value:
            case SecretStr() as secret:
                text = secret.get_secret_value()
            case tuple(words):
                text = " ".join(words)
            case dict():
                text = json.dumps(value)
            case _:
                text = str(value)
        variables[f"DEPUTIZE_{name.upper()}"] = text
    return variables


def _strategy_file(target: Target, folder: Path) -> str:
    agent = {
        "name": "evaluated",
        "description": "Answers the questions of an evaluation.",
        "instructions": _INSTRUCTIONS,
        "tools": ["calculator", "search_documents"],
        "strategy": json.loads(target.value),
    }
    path = folder / "agent.json"
    path.write_text(json.dumps(agent))
    return str(path)
