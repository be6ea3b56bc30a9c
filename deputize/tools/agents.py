"""Another agent, or a served workflow, as a tool."""

import hashlib
import json
import math
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.auth.exchange import on_behalf_of
from deputize.errors import ConfigError, DeputizeError, RemoteError
from deputize.protocol import data_of, files_of, text_of, to_part
from deputize.remote.credentials import HeaderAuth
from deputize.remote.errors import NotDeliveredError, OutcomeUnknownError
from deputize.remote.outbound import Outbound
from deputize.remote.patience import until_delivered
from deputize.remote.peer import Peer
from deputize.runtime import (
    Answers,
    Delegation,
    Ended,
    Ledger,
    OpenDelegation,
    Relayed,
    Sent,
    TaskContext,
    current_turn,
    host_of,
    question_for,
)
from deputize.schemas.usage import Usage
from deputize.settings import Settings
from deputize.tools.tool import Invocation, Tool, Toolset

_PARAMETERS = {
    "type": "object",
    "properties": {"task": {"type": "string", "minLength": 1, "description": "All it will know."}},
    "required": ["task"],
}
_PATIENCE_SECONDS = 30


class AgentTool(Toolset):
    """The A2A agent at `url`. Each call is a task in a new context, and gives only its answer.

    With `network`, it is called on the caller's behalf, by token exchange. Otherwise it gets
    `token`, or no credentials. `name` and `description` default to what its card says.
    """

    def __init__(
        self,
        url: str,
        *,
        name: str = "",
        description: str = "",
        network: bool = False,
        token: str = "",
        timeout: float = 600,
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise ConfigError(
                f"An agent's url must start with http:// or https://, unlike {url!r}."
            )
        if network and token:
            raise ConfigError(f"The agent at {url} takes `network` or a `token`, not both.")
        self._url = url.rstrip("/")
        self._name, self._description = name, description
        self._network, self._token = network, token.strip()
        self._timeout = timeout
        self._card: pb.AgentCard | None = None
        self.names = (name or "ask_*",)

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        self._outbound = Outbound(settings, allow=[self._url])
        async with aclosing(self._outbound):
            yield

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        try:
            card = self._card = self._card or (await self._find_patiently(task)).card
        except DeputizeError as error:
            await task.progress(f"The agent at {self._url} is left out. {error}")
            return []
        peer = Peer(card, self._outbound, auth=self._auth(task))
        slug = re.sub(r"[^a-z0-9]+", "_", card.name.lower()).strip("_")[:50]
        offered = _DelegatingTool(
            name=self._name or f"ask_{slug or 'agent'}",
            description=self._description or " ".join(card.description.split())[:500],
            parameters=_PARAMETERS,
            run=partial(self._ask, peer),
            # Such an agent answers a repeated message with the task that it already started.
            effect="idempotent" if peer.recognises_repeats else "neither",
            # The delegation times each message, and cancels a remote task that it gives up.
            timeout=math.inf,
        )
        return [offered]

    async def _ask(self, peer: Peer, call: Invocation) -> str:
        task = call.task
        depth = given if isinstance(given := task.metadata.get("depth"), int) else 0
        if depth >= task.settings.max_depth:
            raise RemoteError(f"Agents have handed this task on {depth} times, which is max_depth.")
        ended = await _ToolDelegation(
            url=self._url,
            tool=self.names[0],
            peer=peer,
            call=call,
            turn=current_turn(task),
            key=task.step_key,
            agent=peer.name,
            parts=[to_part(call.arguments["task"])],
            timeout=self._timeout,
            patience=_PATIENCE_SECONDS,
            budget=task.budget,
            metadata={"depth": depth + 1},
            relays_progress=False,
            approver=call.approver,
        ).run()
        call.spent.append(ended.usage)
        if ended.state == "completed":
            return _conclusion(ended.unpacked)
        if acted := ", ".join(dict.fromkeys(e.tool for e in ended.evidence or () if e.acted)):
            raise OutcomeUnknownError(f"The agent failed after it called {acted}: {ended.reason}")
        if ended.reported:
            failure = OutcomeUnknownError if ended.acted_unseen else RemoteError
            raise failure(f"The agent failed: {ended.reason}")
        raise (OutcomeUnknownError if ended.state == "abandoned" else RemoteError)(ended.reason)

    async def _find_patiently(self, task: TaskContext) -> Peer:
        """An agent that holds one of the task's calls is waited for, as it may be restarting."""
        try:
            return await self._find(task)
        except NotDeliveredError:
            held = Ledger(current_turn(task).journal).open_delegations()
            if all(each.agent != self._url for each in held):
                raise
        return await until_delivered(partial(self._find, task), self._timeout)

    async def _find(self, task: TaskContext) -> Peer:
        # Given credentials, this keeps the card's addresses to the origin that was configured.
        return await Peer.at(self._url, self._outbound, auth=self._auth(task))

    def _auth(self, task: TaskContext) -> httpx.Auth | None:
        if self._network:
            return on_behalf_of(
                task.caller, self._url, settings=task.settings, actor=host_of(task).name
            )
        return HeaderAuth("Authorization", f"Bearer {self._token}") if self._token else None


async def connect_tool(tools: Sequence[AgentTool], task: TaskContext, left: OpenDelegation) -> Peer:
    """The agent of an open delegation, with the credentials of the tool that called it."""
    same_url = [tool for tool in tools if tool._url == left.agent]
    for tool in [each for each in same_url if left.tool in each.names] or same_url:
        return await tool._find(task)
    raise RemoteError("It is no longer one of this agent's tools.")


class _DelegatingTool(Tool):
    def _can_resume(self, task: TaskContext) -> bool:
        return Ledger(current_turn(task).journal).get(Sent, f"{task.step_key}.0") is not None


@dataclass(kw_only=True, eq=False)
class _ToolDelegation(Delegation):
    """Its ids come from the tool call. Stored tasks depend on how they are made."""

    url: str
    tool: str
    peer: Peer
    call: Invocation

    async def connect(self, key: str, sent: Sent) -> Peer:
        return self.peer

    def entry(self, key: str, answers: Answers | None) -> Sent:
        message_id = self.call.key
        if answers:
            asked = answers.questions[0]
            name = f"{message_id} {asked.remote_id or asked.question.id}"
            message_id = hashlib.sha256(name.encode()).hexdigest()[:32]
        ours = {"agent": self.url, "tool": self.tool, "message_id": message_id}
        return super().entry(key, answers).model_copy(update=ours)

    def questions(self, waiting: Ended, number: int) -> list[Relayed]:
        """With the agent's name, since there is no step to show them under.

        They come one at a time, unless the agent needs all its replies at once.
        """
        relayed = super().questions(waiting, number)
        return [self._named(each) for each in (relayed if relayed[0].respond else relayed[:1])]

    def _named(self, relayed: Relayed) -> Relayed:
        asked = relayed.question
        text = f"{self.peer.card.name} asks: {asked.text}"
        data = [*asked.data, {"question": relayed.remote_id}] if relayed.remote_id else asked.data
        ours = question_for(self.call.task, text, data, asked.kind)
        if asked.origin:
            # A decision is bound to the words that the approver saw, so they stay as they are.
            ours = asked.model_copy(update={"id": ours.id})
        return replace(relayed, question=ours)

    def on_usage(self, more: Usage) -> None:
        """The toolbox counts it, once it is recorded with the call's result."""


def _conclusion(output: Sequence[pb.Part]) -> str:
    data = (json.dumps(each, ensure_ascii=False) for each in data_of(output))
    files = (f"[file {each.name}]" for each in files_of(output))
    return "\n".join(filter(None, (text_of(output), *data, *files)))
