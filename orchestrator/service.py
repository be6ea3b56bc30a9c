"""The orchestrator, put together: issuer, registry and runs on the host that every agent uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from a2a.types import a2a_pb2 as pb

from deputize.hosting import Service, WebHost

from .console import open_console
from .doors.address import open_addresses
from .doors.ag_ui import open_ag_ui
from .doors.chat import open_chat
from .doors.mcp import open_mcp
from .history import open_history
from .issuer import open_issuer
from .registry import WorkflowVerifier, open_registry
from .runs.driver import RunDriver
from .triggers import open_triggers

_DESCRIPTION = (
    "Takes a goal, splits it into steps, delegates them to the agents of its network, and has the "
    "result checked against their evidence."
)


def create() -> Service:
    driver = RunDriver()

    @asynccontextmanager
    async def lifespan(host: WebHost) -> AsyncIterator[None]:
        issuer = await open_issuer(host)
        registry = await open_registry(host, issuer.hop_token)
        issuer.agent_at = registry.agent_at
        host.admission.verifier = WorkflowVerifier(host.admission.verifier, registry, issuer.store)
        open_console(host, issuer)
        driver.open(host, registry)
        open_addresses(host, registry)
        await open_history(host, issuer.store)
        await open_triggers(host, issuer, registry, card)
        await open_chat(host, issuer.store, registry, card)
        open_ag_ui(host, card)
        async with open_mcp(host, registry, card):
            yield

    card = pb.AgentCard(
        name="orchestrator",
        description=_DESCRIPTION,
        version=version("deputize"),
        default_input_modes=["text/plain", "application/json", "*/*"],
        default_output_modes=["text/plain", "application/json", "*/*"],
        skills=[
            pb.AgentSkill(
                id="goal",
                name="Reach a goal",
                description="Plans and carries out a goal given as text, and reviews the answer.",
                tags=["planning", "delegation", "review"],
            ),
            pb.AgentSkill(
                id="plan",
                name="Run a plan",
                description='Runs the steps given in the data part {"plan": {"steps": [...]}}.',
                tags=["workflow"],
            ),
        ],
    )
    return Service(
        name="orchestrator",
        card=card,
        driver=driver,
        lifespan=lifespan,
        port=8400,
        issues_tokens=True,
    )
