"""How to start the services: what a command hands to the supervisor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # The supervisor's own process starts sooner without it.
    from deputize.settings import Settings

ORCHESTRATOR = "orchestrator"
AGENTS = ("planner", "worker", "reviewer")
LOOPBACK = "127.0.0.1"

AGENT_OPTIONS = ("docs", "model", "model_url")
"""The settings that the three agents read as they start, and that a later command cannot change."""

# Merely dropping a variable would let the same setting through from deputize.yaml.
_UNSET = "null"
# How the world reaches the network, and whom it lets in. The agents stay on loopback, and trust
# the orchestrator alone.
_ORCHESTRATOR_ONLY = {
    "host": LOOPBACK,
    "no_auth": "false",
    **dict.fromkeys(("port", "grpc_port", "public_url", "extended_card"), _UNSET),
    **dict.fromkeys(("issuer", "oidc_issuer", "tls_cert", "tls_key"), _UNSET),
}
_COMMAND_ONLY = ("url", "token", "client_id", "client_secret")


@dataclass(frozen=True)
class Launch:
    env: dict[str, str]
    cwd: str
    host: str
    port: int | None
    public_url: str | None
    tls: bool
    other_agents: list[str]
    drain_seconds: float
    options: dict[str, str | None]

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        values = {name: getattr(settings, name) for name in AGENT_OPTIONS}
        options = {name: None if value is None else str(value) for name, value in values.items()}
        given = {name: value for name, value in options.items() if value is not None}
        env = {k: v for k, v in os.environ.items() if k not in map(_variable, _COMMAND_ONLY)}
        return cls(
            env=env | _variables(home=str(settings.home), **given),
            cwd=str(Path.cwd()),
            host=settings.host,
            port=settings.port,
            public_url=settings.public_url,
            tls=settings.tls_cert is not None,
            other_agents=list(settings.agents),
            drain_seconds=settings.drain_seconds,
            options=options,
        )

    def brief(self) -> Self:
        """For a network that ends with a command, and would abandon the runs of its schedules."""
        return replace(self, env=self.env | _variables(run_schedules="false"))

    def environment(self, name: str, urls: Mapping[str, str]) -> dict[str, str]:
        """The variables of one service, given where each one listens."""
        if name == ORCHESTRATOR:
            agents = [*(urls[agent] for agent in AGENTS), *self.other_agents]
            return self.env | _variables(agents=" ".join(agents))
        env = self.env | _variables(**_ORCHESTRATOR_ONLY)
        # Their cards then name its token endpoint. Otherwise they read the same keys in the home.
        if is_plain_loopback(urls[ORCHESTRATOR]):
            env |= _variables(issuer=urls[ORCHESTRATOR])
        return env


def is_plain_loopback(url: str) -> bool:
    return url.startswith((f"http://{LOOPBACK}:", "http://[::1]:"))


def _variable(setting: str) -> str:
    return f"DEPUTIZE_{setting.upper()}"


def _variables(**settings: str) -> dict[str, str]:
    return {_variable(name): value for name, value in settings.items()}
