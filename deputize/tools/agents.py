"""Another agent, or a served workflow, as a tool."""

import asyncio
import hashlib
import json
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

import httpx
from a2a.types import a2a_pb2 as pb
from pydantic import ValidationError

from deputize.auth.bearer import Bearer, Obtained
from deputize.auth.exchange import on_behalf_of
from deputize.errors import ConfigError, DeputizeError, RemoteError
from deputize.protocol import data_of, files_of, from_struct, questions_of, text_of, to_part
from deputize.remote.errors import DeclinedError, OutcomeUnknownError
from deputize.remote.outbound import Outbound
from deputize.remote.patience import patiently
from deputize.remote.peer import Peer
from deputize.remote.tracker import Completed, Failed, Outcome, Started, Update, Waiting
from deputize.runtime import TaskContext, host_of, loose_ends_of
from deputize.schemas.usage import Usage
from deputize.settings import Settings
from deputize.tasks import TaskRecord
from deputize.telemetry.content import describe
from deputize.tools.tool import Call, Delegating, Tool

logger = logging.getLogger(__name__)

_PARAMETERS = {
    "type": "object",
    "properties": {"task": {"type": "string", "minLength": 1, "description": "All it will know."}},
    "required": ["task"],
}
_CANCEL_SECONDS = 5
_TIDY_SECONDS = 3600


class AgentTool(Delegating):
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
            card = self._card = self._card or (await self._find(task)).card
        except DeputizeError as error:
            await task.progress(f"The agent at {self._url} is left out. {error}")
            return []
        peer = Peer(card, self._outbound, auth=self._auth(task))
        slug = re.sub(r"[^a-z0-9]+", "_", card.name.lower()).strip("_")[:50]
        offered = Tool(
            name=self._name or f"ask_{slug or 'agent'}",
            description=self._description or " ".join(card.description.split())[:500],
            parameters=_PARAMETERS,
            run=lambda call: _Delegation(self._url, peer, call).run(self._timeout),
            # Such an agent answers a repeated message with the task that it already started.
            effect="idempotent" if peer.recognises_repeats else "neither",
            timeout=self._timeout + 2 * _CANCEL_SECONDS,
        )
        return [offered]

    async def _tidy(self, task: TaskContext) -> None:
        for loose in loose_ends_of(task).held():
            if loose["url"] != self._url:
                continue
            try:
                peer = await patiently(lambda: self._find(task), _TIDY_SECONDS)
                await peer.cancel(loose["task"], patience=_TIDY_SECONDS)
            except DeclinedError:
                pass  # It has ended already, or the agent cannot cancel.
            except DeputizeError as error:
                logger.warning("Cannot cancel a task at %s: %s", self._url, describe(error))

    async def _find(self, task: TaskContext) -> Peer:
        # Given credentials, this keeps the card's addresses to the origin that was configured.
        return await Peer.at(self._url, self._outbound, auth=self._auth(task))

    def _auth(self, task: TaskContext) -> httpx.Auth | None:
        if self._network:
            return on_behalf_of(
                task.caller, self._url, settings=task.settings, actor=host_of(task).name
            )
        return _Fixed(self._token) if self._token else None


class _Fixed(Bearer):
    def __init__(self, token: str) -> None:
        super().__init__()
        self._obtained = Obtained(token)

    async def obtain(self) -> Obtained:
        return self._obtained


class _Delegation:
    def __init__(self, url: str, peer: Peer, call: Call) -> None:
        self._url, self._peer, self._call, self._task = url, peer, call, call.task
        self._loose = loose_ends_of(call.task)
        self._remote_id = ""

    async def run(self, timeout: float) -> str:
        try:
            async with asyncio.timeout(timeout):
                outcome = await self._converse()
        except TimeoutError:
            await self._cancel()
            raise OutcomeUnknownError(f"The agent did not finish in {timeout:g} s.") from None
        except asyncio.CancelledError:
            # A restart and a question also cancel this call, and the remote task outlives them.
            if await self._task_ended():
                await self._cancel()
            raise
        with suppress(KeyError, ValidationError):
            self._call.spent.append(
                Usage.model_validate(from_struct(outcome.task.metadata)["usage"])
            )
        if not isinstance(outcome, Waiting):
            self._loose.release(self._call.key)
        match outcome:
            case Completed():
                return _conclusion(outcome.output)
            case Failed():
                raise RemoteError(f"The agent failed: {outcome.reason}")
        await self._cancel()
        asked = text_of(outcome.task.status.message.parts)
        raise RemoteError(f"The agent needs more to go on, so give it the task again: {asked}")

    async def _converse(self) -> Outcome:
        outcome = await self._send(self._call.key, self._call.arguments["task"])
        # Asking our own caller runs this call again, which only a recognised repeat makes safe.
        while isinstance(outcome, Waiting) and self._peer.recognises_repeats:
            if not (questions := questions_of(outcome.task.status.message)):
                break
            asked = questions[0]
            reply = await self._task.ask(
                f"{self._peer.card.name} asks: {asked.text}",
                data=[*asked.data, {"question": asked.id}],
                kind=asked.kind,
            )
            answer = reply.model_copy(update={"question": asked.id}).model_dump(exclude_none=True)
            key = hashlib.sha256(f"{self._call.key} {asked.id}".encode()).hexdigest()[:32]
            outcome = await self._send(key, answer)
        return outcome

    async def _send(self, message_id: str, content: Any) -> Outcome:
        message = pb.Message(
            message_id=message_id,
            task_id=self._remote_id,
            role=pb.ROLE_USER,
            parts=[to_part(content)],
        )
        return await self._outcome(self._peer.send(message, metadata=self._handed_on()))

    async def _outcome(self, updates: AsyncGenerator[Update]) -> Outcome:
        async with aclosing(updates):
            async for update in updates:
                if isinstance(update, Started):
                    self._remote_id = update.task_id
                    self._loose.hold(self._call.key, {"url": self._url, "task": update.task_id})
                elif isinstance(update, Outcome):
                    return update
        raise OutcomeUnknownError("The agent stopped answering.")

    def _handed_on(self) -> dict[str, Any]:
        task = self._task
        given = task.metadata.get("depth")
        depth = given if isinstance(given, int) else 0
        if depth >= task.settings.max_depth:
            raise RemoteError(f"Agents have handed this task on {depth} times, which is max_depth.")
        budget = task.budget.left_after(task.usage).model_dump(exclude_none=True)
        return {"depth": depth + 1, "budget": budget}

    async def _task_ended(self) -> bool:
        database = host_of(self._task).database
        record = await database.read(lambda db: TaskRecord.load(db, self._task.id))
        return record is None or record.ended

    async def _cancel(self) -> None:
        if self._remote_id:
            with suppress(DeputizeError, TimeoutError):
                await asyncio.wait_for(self._peer.cancel(self._remote_id), _CANCEL_SECONDS)
                self._loose.release(self._call.key)


def _conclusion(output: Sequence[pb.Part]) -> str:
    data = (json.dumps(each, ensure_ascii=False) for each in data_of(output))
    files = (f"[file {each.name}]" for each in files_of(output))
    return "\n".join(filter(None, (text_of(output), *data, *files)))
