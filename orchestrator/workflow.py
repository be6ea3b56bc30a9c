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
from deputize.protocol import REPEATS, WORKFLOW, from_part, to_part
from deputize.remote.cards.reading import slug
from deputize.remote.errors import OutcomeUnknownError
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.runtime import (
    Answers,
    Delegation,
    Ended,
    FunctionDriver,
    Host,
    Ledger,
    OpenDelegation,
    Sent,
    TaskContext,
    current_turn,
)
from deputize.schemas.plan import Plan, read_plan
from deputize.schemas.usage import Budget
from deputize.supervisor.locate import locate

from .runs.context import Slots, StepError
from .runs.request import RunRequest
from .runs.rows import check_inputs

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
    uses = card.capabilities.extensions.add(uri=WORKFLOW, description="What its steps use.").params
    uses["agents"] = sorted({agent for step in plan.steps for agent in step.agents})
    uses["skills"] = sorted({step.skill for step in plan.steps if step.skill})
    driver = _WorkflowDriver(plan)
    return Service(name=name, card=card, driver=driver, lifespan=driver.lifespan)


class _WorkflowDriver(FunctionDriver):
    def __init__(self, plan: Plan) -> None:
        super().__init__(self._run, connect=self._network)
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
            self._url = network.url
            self._outbound = Outbound(host.settings, allow=[network.url])
            try:
                yield
            finally:
                await self._outbound.aclose()

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> None:
        try:
            asked = self._read(request)
            await check_inputs(self._plan, asked, self._host.settings.max_plan_steps)
        except ValueError as error:
            raise InvalidParamsError(f"Cannot run this message: {error}.") from None
        asked.check_depth(self._host.settings.max_depth)

    async def _run(self, task: TaskContext) -> None:
        turn = current_turn(task)
        asked = self._read(turn.received[0].request)
        options = to_part(asked.options.model_dump(exclude_defaults=True))
        turn.usage += Ledger(turn.journal).usage()
        delegation = _WorkflowDelegation(
            peer=await self._network(task),
            slots=self._slots,
            turn=turn,
            key="workflow/1",
            agent=_NETWORK,
            parts=[to_part(asked.goal), options, *asked.attachments],
            timeout=_TIMEOUT_SECONDS,
            patience=task.settings.patience_seconds,
            budget=Budget(),  # The caller's is among the options.
            metadata={"depth": asked.depth + 1},
        )
        try:
            ended = await delegation.run()
        except OutcomeUnknownError as error:
            ended = Ended(state="unknown", reason=str(error))
        if completed := ended.state == "completed":
            turn.writer.add(turn.events.artifact("answer", ended.unpacked or [""]), "answer")
        # An answer with no evidence may have come of anything. A failure has to say so.
        if ended.evidence or (ended.may_have_acted_unseen and not completed):
            unseen = {"acted_unseen": True} if ended.may_have_acted_unseen else {}
            shown = {"evidence": ended.evidence or [], **unseen}
            turn.writer.add(turn.events.artifact("evidence", [shown]), "evidence")
        if not completed:
            raise StepError(ended.reason, denied=ended.denied)

    async def _network(self, task: TaskContext, _: OpenDelegation | None = None) -> Peer:
        if task.caller == ANONYMOUS:
            auth = sign_in(task.settings, self._url)
        else:
            auth = on_behalf_of(
                task.caller, self._url, settings=task.settings, actor=self._host.name
            )
        card = pb.AgentCard(name=_NETWORK)
        card.supported_interfaces.add(
            url=f"{self._url}/", protocol_binding="JSONRPC", protocol_version="1.0"
        )
        card.capabilities.streaming = True
        card.capabilities.extensions.add(uri=REPEATS)
        return Peer(card, self._outbound, auth=auth)

    def _read(self, request: pb.SendMessageRequest) -> RunRequest:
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
        asked = RunRequest.read(merged)
        if asked.options.retry:
            raise ValueError("a workflow's task cannot be retried; send its message again")
        return asked

    def _inputs_in(self, part: pb.Part) -> dict[str, Any] | None:
        content = from_part(part).content
        if isinstance(content, str) and content.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                content = json.loads(content)
        is_inputs = isinstance(content, dict) and content.keys() & self._plan.inputs.keys()
        return content if is_inputs else None


@dataclass(kw_only=True, eq=False)
class _WorkflowDelegation(Delegation):
    peer: Peer
    slots: Slots

    async def connect(self, key: str, sent: Sent) -> Peer:
        return self.peer

    async def exchange(self, key: str, answers: Answers | None) -> Ended:
        async with self.slots.take(self.turn.record.owner, self.agent):
            return await super().exchange(key, answers)
