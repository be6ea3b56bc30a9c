"""Sending one message to an agent at most once, and seeing it through to an outcome."""

import asyncio
import hashlib
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from a2a.types import a2a_pb2 as pb
from pydantic import TypeAdapter, ValidationError

from deputize.errors import RefusedError, RemoteError
from deputize.protocol import TERMINAL, data_of, from_struct, progress_of, questions_of, text_of
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
)
from deputize.remote.peer import Missing, Peer
from deputize.remote.tracker import Completed, Failed, Progressed, Started, Update
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import Asked, Loading, Note, Progress, ToolCalled, ToolReturned
from deputize.schemas.usage import Usage

from .desk import Call, Desk
from .ledger import Begun, Ended, Sent
from .output import pack

_EVIDENCE = TypeAdapter(list[Evidence])
_FOREVER = float("inf")
# A message whose connection broke may still be on its way into the agent's task list.
SETTLE_SECONDS = 1
_CANCEL_SECONDS = 3
_MAX_LOADING_SECONDS = 4 * 3600
_MAX_RELAYED = 2000
_MAX_NOTE = 4000


class Leg:
    """`patience` is how long the agent may be down or busy before the message is given up."""

    def __init__(self, desk: Desk, call: Call, key: str, sent: Sent, patience: float) -> None:
        self._desk, self._call, self._key, self._sent = desk, call, key, sent
        self._patience = min(patience, 0.9 * call.timeout)
        self._begun = desk.ledger.get(Begun, key)
        # After a restart, a message that was written down may or may not have left.
        self._in_doubt = desk.ledger.get(Sent, key) is not None
        self._began = time.monotonic()
        self._relayed = 0

    async def run(self, peer: Peer, parts: list[pb.Part], context_id: str) -> Ended:
        desk, sent = self._desk, self._sent
        if not self._in_doubt:
            await desk.ledger.record(self._key, sent)
        message = pb.Message(
            message_id=sent.message_id,
            role=pb.ROLE_USER,
            task_id=sent.task_id,
            context_id=context_id,
            parts=parts,
        )
        try:
            async with asyncio.timeout(self._call.timeout) as self._deadline:
                ended = await self._see_through(peer, message)
        except TimeoutError:
            reason = f"{peer.name} did not finish within {self._call.timeout:g} s."
            ended = Ended(state="abandoned", reason=reason, loose=not await self._cancel(peer))
        except RefusedError as refusal:
            ended = Ended(state="declined", reason=str(refusal), loose=self._begun is not None)
        except RemoteError as failure:
            ended = self._failure(failure)
        ended = ended.model_copy(update={"usage": desk.meter.of(sent.attempt)})
        # It shares a commit with whatever is sent next, and no event is seen before it is stored.
        desk.ledger.put(self._key, ended)
        return ended

    async def _see_through(self, peer: Peer, message: pb.Message) -> Ended:
        pause = 0.1
        while True:
            updates = await self._open(peer, message)
            if updates is None:
                reason = f"It is not known whether {peer.name} received the message."
                return Ended(state="unknown", reason=reason, task_id=message.task_id, loose=True)
            try:
                async with aclosing(updates):
                    async for update in updates:
                        if ended := await self._take(update):
                            return ended
            except BrokenAnswerError as error:
                # A proxy says 502 while the agent behind it restarts, maybe with the message.
                if error.status != 502 or self._begun or not self._may_repeat(peer):
                    raise
            except OutcomeUnknownError:
                if self._begun:
                    raise
            except DeclinedError:
                # A task that waited for authorization may have gone on without any reply.
                if self._begun or not message.task_id or not await _has_ended(peer, message):
                    raise
                self._begun = Begun(task_id=message.task_id, context_id=message.context_id)
            self._in_doubt = True
            await asyncio.sleep(pause := min(2 * pause, 5))

    async def _open(self, peer: Peer, message: pb.Message) -> AsyncGenerator[Update] | None:
        """Reattach if we can, send if that is safe, and otherwise give None."""
        if self._begun:
            return peer.follow(self._begun.task_id)
        if self._in_doubt and not self._may_repeat(peer):
            await asyncio.sleep(SETTLE_SECONDS)
            found = await peer.find(
                message.message_id, task_id=message.task_id, patience=self._patience
            )
            if found is Missing.UNKNOWN:
                return None
            if isinstance(found, pb.Task):
                await self._take(Started(found.id, found.context_id))
                return peer.follow(found.id)
            self._in_doubt = False
        metadata: dict[str, object] = {"depth": self._desk.depth + 1}
        if self._call.feeds_step:
            metadata["feeds_step"] = True
        if budget := self._desk.meter.left().model_dump(exclude_none=True):
            metadata["budget"] = budget
        # A refused connection does not show that an earlier try failed to arrive.
        patience = _FOREVER if self._in_doubt or message.task_id else self._patience
        return peer.send(message, metadata=metadata, patience=patience)

    def _may_repeat(self, peer: Peer) -> bool:
        return peer.recognises_repeats or self._call.idempotent

    async def _take(self, update: Update) -> Ended | None:
        if isinstance(update, Started):
            begun = Begun(task_id=update.task_id, context_id=update.context_id)
            if begun != self._begun:
                self._begun = begun
                self._desk.ledger.put(self._key, begun)
            return None
        task = update.task
        self._count(task)
        match update:
            case Progressed(message):
                self._desk.meter.check()
                await self._relay(message)
                return None
            case Completed(_, output):
                return Ended(state="completed", parts=pack(output), evidence=_evidence(task))
            case Failed(_, reason) if task.status.state == pb.TASK_STATE_FAILED:
                return Ended(state="failed", reason=reason)
            case Failed(_, reason) if task.status.state == pb.TASK_STATE_REJECTED:
                return Ended(state="declined", reason=reason)
            case Failed(_, reason):
                return Ended(state="abandoned", reason=reason)
        return Ended(
            state="waiting",
            parts=pack(list(task.status.message.parts)),
            task_id=task.id,
            context_id=task.context_id,
            auth=task.status.state == pb.TASK_STATE_AUTH_REQUIRED,
            loose=True,
        )

    def _failure(self, error: RemoteError) -> Ended:
        reason = str(error)
        if isinstance(error, TaskLostError) and (self._begun or self._sent.task_id):
            return Ended(state="unknown", reason=f"{self._sent.agent} has lost its task.")
        if self._begun or self._in_doubt or self._sent.task_id:
            return Ended(state="abandoned", reason=reason, loose=True)
        if isinstance(error, NotDeliveredError):
            return Ended(state="undelivered", reason=reason)
        return Ended(
            state="declined" if isinstance(error, DeclinedError) else "abandoned", reason=reason
        )

    async def _cancel(self, peer: Peer) -> bool:
        task_id = self._begun.task_id if self._begun else self._sent.task_id
        if task_id:
            await self._desk.turn.confirm()
            with suppress(RemoteError, RefusedError, TimeoutError):
                async with asyncio.timeout(_CANCEL_SECONDS):
                    await peer.cancel(task_id)
                    return True
        return False

    def _count(self, task: pb.Task) -> None:
        if "usage" in task.metadata.fields:
            with suppress(ValidationError):
                usage = Usage.model_validate(from_struct(task.metadata)["usage"])
                self._desk.meter.count(self._sent.attempt, usage)

    async def _relay(self, message: pb.Message) -> None:
        progress = _relayable(message)
        if isinstance(progress, Loading) and time.monotonic() - self._began < _MAX_LOADING_SECONDS:
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._call.timeout)
        self._relayed += 1
        if progress is not None and self._relayed <= _MAX_RELAYED:
            event = progress.model_copy(update={"step": self._call.label})
            self._desk.report(f"{self._sent.attempt} {_digest(message.message_id)}", event)
            await self._desk.turn.writer.keep_pace()


def _relayable(message: pb.Message) -> Progress | None:
    """An agent speaks for its own step only: another network's plan or verdict becomes a note."""
    match progress := progress_of(message):
        case Asked():
            return None  # It cannot be answered through us until that task waits.
        case ToolCalled() | ToolReturned() | Loading():
            return progress
    if questions_of(message):
        return None  # After a reply, the task's history still has the question.
    text = str(progress) if progress else text_of(message.parts)
    return Note(text=text[:_MAX_NOTE]) if text.strip() else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _evidence(task: pb.Task) -> list[Evidence] | None:
    for artifact in task.artifacts:
        if artifact.artifact_id == "evidence":
            with suppress(ValidationError, LookupError, TypeError):
                return _EVIDENCE.validate_python(data_of(artifact.parts)[0]["evidence"])
    return None


async def _has_ended(peer: Peer, reply: pb.Message) -> bool:
    try:
        return (await peer.get(reply.task_id)).status.state in TERMINAL
    except RemoteError:
        return False
