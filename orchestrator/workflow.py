"""A workflow file, served as an agent.

Each of its tasks hands the plan to the network's orchestrator for its caller, so the registry and
its credentials stay in one place.
"""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError

from deputize.auth.caller import ANONYMOUS, Caller
from deputize.auth.credentials import sign_in
from deputize.auth.exchange import on_behalf_of
from deputize.hosting import Service
from deputize.protocol import REPEATS, from_part, to_part
from deputize.remote.cards.reading import slug
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.runtime import Host, Turn
from deputize.schemas.plan import Plan, read_plan
from deputize.supervisor.locate import locate

from .runs.brief import Brief
from .runs.delegate import delegate
from .runs.delegating import DelegatingDriver, check_depth
from .runs.desk import Call, Desk
from .runs.scope import bind_inputs
from .runs.slots import Slots

_NETWORK = "the network"
# Each step of the plan has a timeout of its own.
_TIMEOUT_SECONDS = 365 * 86400


def create(path: Path) -> Service:
    plan = read_plan(path)
    name = plan.name or path.stem
    description = plan.description or f"Runs the workflow {name}."
    inputs = [f"{key} ({spec.description or spec.type})" for key, spec in plan.inputs.items()]
    takes = f" Its inputs, as a JSON object: {', '.join(inputs)}." if inputs else ""
    skill = pb.AgentSkill(
        id=slug(name), name=name, description=description + takes, tags=["workflow"]
    )
    card = pb.AgentCard(
        name=name,
        description=description,
        version="1.0.0",
        default_input_modes=["text/plain", "application/json", "*/*"],
        default_output_modes=["text/plain", "application/json", "*/*"],
        skills=[skill],
    )
    driver = _WorkflowDriver(plan)
    return Service(name=name, card=card, run=driver, lifespan=driver.lifespan)


class _WorkflowDriver(DelegatingDriver):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @asynccontextmanager
    async def lifespan(self, host: Host) -> AsyncIterator[None]:
        self._host, self._slots = host, Slots(host.settings)
        # These say where this service listens, not where a network that it starts should.
        own = dict.fromkeys(("port", "grpc_port", "public_url", "listen_fd"))
        settings = host.settings.model_copy(
            update=own
            | {
                "host": "127.0.0.1",
                "no_auth": False,
                "url": host.settings.url or host.settings.issuer,
            }
        )
        async with locate(settings, agents=True) as network:
            self.url = network.url
            self.outbound = Outbound(host.settings, allow=[network.url])
            try:
                yield
            finally:
                await self.outbound.aclose()

    def directory(self, caller: Caller) -> "_Network":
        return _Network(self._host, self.url, self.outbound, caller)

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> None:
        try:
            brief = self._read(request)
            bind_inputs(self._plan, brief.options.inputs, brief.goal)
        except ValueError as error:
            raise InvalidParamsError(f"Cannot run this message: {error}.") from None
        check_depth(brief, self._host.settings)

    async def work(self, turn: Turn) -> None:
        brief = self._read(turn.received[0].request)
        network = self.directory(turn.caller)
        desk = Desk(turn, network, self._slots, budget=None, depth=brief.depth)
        options = to_part(brief.options.model_dump(exclude_defaults=True))
        call = Call(
            key="workflow",
            label=None,
            agent=_NETWORK,
            parts=[to_part(brief.goal), options, *brief.attachments],
            timeout=_TIMEOUT_SECONDS,
        )
        output = (await delegate(desk, call)).output
        desk.attach("answer", "answer", output.parts)
        if output.evidence:
            desk.attach("evidence", "evidence", [{"evidence": output.evidence}])

    def _read(self, request: pb.SendMessageRequest) -> Brief:
        """The caller's message with this plan in it. Inputs may be a bare object, or JSON text."""
        inputs: dict[str, Any] = {}
        others = []
        for part in request.message.parts:
            if (found := self._inputs_in(part)) is None:
                others.append(part)
            else:
                inputs |= found
        ours = {"plan": self._plan.model_dump(exclude_defaults=True)}
        merged = pb.SendMessageRequest(metadata=request.metadata)
        merged.message.parts.extend(
            [*others, to_part(ours | ({"inputs": inputs} if inputs else {}))]
        )
        brief = Brief.read(merged)
        if brief.options.retry:
            raise ValueError("a workflow's task cannot be retried; send its message again")
        return brief

    def _inputs_in(self, part: pb.Part) -> dict[str, Any] | None:
        content = from_part(part).content
        if isinstance(content, str) and content.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                content = json.loads(content)
        is_inputs = isinstance(content, dict) and content.keys() & self._plan.inputs.keys()
        return content if is_inputs else None


@dataclass(frozen=True)
class _Network:
    host: Host
    url: str
    outbound: Outbound
    caller: Caller

    async def candidates(
        self, agent: str | None, skill: str | None, *, adviser: bool = False
    ) -> list[str]:
        return [_NETWORK]

    async def peer(self, name: str) -> Peer:
        settings = self.host.settings
        if self.caller == ANONYMOUS:
            auth = sign_in(settings, self.url)
        else:
            auth = on_behalf_of(self.caller, self.url, settings=settings, actor=self.host.name)
        card = pb.AgentCard(name=name)
        card.supported_interfaces.add(
            url=f"{self.url}/", protocol_binding="JSONRPC", protocol_version="1.0"
        )
        card.capabilities.streaming = True
        card.capabilities.extensions.add(uri=REPEATS)
        return Peer(card, self.outbound, auth=auth)
