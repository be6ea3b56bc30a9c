"""Sending one message to another agent, and finding its remote task again after a restart."""

import asyncio
import hashlib
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic import TypeAdapter, ValidationError

from deputize.errors import RefusedError, RemoteError
from deputize.protocol import TERMINAL, data_of, from_struct
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
)
from deputize.remote.frameworks import USED_SINCE
from deputize.remote.peer import Missing, Peer
from deputize.remote.tracker import Completed, Failed, Progressed, Started, Update, Wrote
from deputize.retry import backoff
from deputize.runtime.draft import DraftWriter
from deputize.runtime.ledger import Begun, Ended, Interrupted, Ledger, Sent, pack
from deputize.runtime.relay import progress_in
from deputize.runtime.turn import Turn
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import Loading
from deputize.schemas.usage import Budget, Usage
from deputize.tasks.submitters import SUBMITTERS, marks_to_send

_EVIDENCE = TypeAdapter(list[Evidence])
# A message whose connection broke may still be on its way into the agent's task list.
SETTLE_SECONDS = 1
_CANCEL_SECONDS = 3
_MAX_LOADING_SECONDS = 4 * 3600
_MAX_RELAYED = 2000
_UNUSED = Usage()


@dataclass(kw_only=True, eq=False)
class Terms:
    """What the exchanges of one delegation share: its limits, its usage, and who is told."""

    turn: Turn
    key: str
    """Names it in the ledger. It is the same whenever the task is resumed."""
    timeout: float
    """The seconds that the agent has for each message."""
    patience: float
    """The seconds that it may be down or busy before the first message is given up."""
    budget: Budget
    """Our own task's. The agent is told what is left of it."""
    metadata: Mapping[str, Any]
    idempotent: bool = False
    step: str | None = None
    """The step of a plan that its progress and its questions are shown under."""
    relays_progress: bool = True
    artifact: str | None = None
    """Our task's artifact that shows the agent's text as it is written."""

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.turn.journal)
        self.usage = Usage()
        """What the agent has used so far."""

    def on_usage(self, more: Usage) -> None:
        """Count what the agent has just used. `Ledger.usage` has what earlier turns counted."""
        self.turn.usage += more

    def on_progress(self) -> None:
        """Raise here to stop following the remote task."""

    def on_context(self, context_id: str) -> None:
        """The agent has said which context the work is in."""


class Exchange:
    """One message of a delegation, seen through until the remote task ends or waits."""

    def __init__(self, terms: Terms, key: str, peer: Peer, message: pb.Message) -> None:
        self._terms, self._key, self._peer, self._message = terms, key, peer, message
        self._turn, self._ledger = terms.turn, terms.ledger
        self._patience = min(terms.patience, 0.9 * terms.timeout)
        self._may_repeat = peer.recognises_repeats or terms.idempotent
        self._begun = self._ledger.get(Begun, key)
        # After a restart, a message that was written down may or may not have left.
        self._in_doubt = self._ledger.get(Sent, key) is not None
        self._began = time.monotonic()
        self._relayed = 0
        self._used_before = terms.usage
        self._draft: DraftWriter | None = None
        if terms.artifact:
            # Our own agents send a draft only of text that is still being written.
            ours = peer.recognises_repeats
            self._draft = DraftWriter(self._turn, terms.artifact, at_once=ours)
        self._drafted = ""
        """The agent's artifact that the draft shows, which is the last that it began."""

    async def run(self, sent: Sent) -> Ended:
        timeout = self._terms.timeout
        if not self._in_doubt:
            await self._ledger.record(self._key, sent)
        try:
            with self._draft or nullcontext():
                async with asyncio.timeout(timeout) as self._deadline:
                    ended = await self._see_through()
                if self._draft and ended.state != "completed":
                    self._draft.write("", append=False)
        except TimeoutError:
            reason = f"{self._peer.name} did not finish within {timeout:g} s."
            ended = Ended(state="abandoned", reason=reason, left_open=not await self._cancel())
        except RefusedError as refusal:
            ended = Ended(state="declined", reason=str(refusal), left_open=self._begun is not None)
        except RemoteError as failure:
            ended = self._failure(failure)
        except BaseException:
            if self._terms.usage != _UNUSED:
                self._ledger.put(self._key, Interrupted(usage=self._terms.usage))
            raise
        ended = ended.model_copy(update={"usage": self._terms.usage})
        # It shares a commit with whatever is sent next, and no event is seen before it is stored.
        self._ledger.put(self._key, ended)
        return ended

    async def _see_through(self) -> Ended:
        message, pauses = self._message, backoff(0.2, 5)
        while (updates := await self._open()) is not None:
            try:
                async with aclosing(updates):
                    async for update in updates:
                        if ended := await self._take(update):
                            return ended
            except BrokenAnswerError as error:
                # A proxy says 502 while the agent behind it restarts, maybe with the message.
                if error.status != 502 or self._begun or not self._may_repeat:
                    raise
            except OutcomeUnknownError:
                if self._begun:
                    raise
            except DeclinedError:
                # A task that waited for authorization may have gone on without any reply.
                if self._begun or not message.task_id or not await self._has_ended():
                    raise
                self._begun = Begun(task_id=message.task_id, context_id=message.context_id)
            self._in_doubt = True
            await asyncio.sleep(next(pauses))
        reason = f"It is not known whether {self._peer.name} received the message."
        return Ended(state="unknown", reason=reason, task_id=message.task_id, left_open=True)

    async def _open(self) -> AsyncGenerator[Update] | None:
        """Reattach if we can, send if that is safe, and otherwise give None."""
        peer, message = self._peer, self._message
        if self._begun:
            return self._follow(self._begun.task_id)
        if self._in_doubt and not self._may_repeat:
            await asyncio.sleep(SETTLE_SECONDS)
            found = await peer.find(
                message.message_id, task_id=message.task_id, patience=self._patience
            )
            if found is Missing.UNKNOWN:
                return None
            if isinstance(found, pb.Task):
                await self._take(Started(found.id, found.context_id))
                return self._follow(found.id)
            self._in_doubt = False
        metadata = dict(self._terms.metadata)
        left = self._terms.budget.left_after(self._turn.usage)
        if budget := left.model_dump(exclude_none=True):
            metadata["budget"] = budget
        if peer.recognises_repeats and not message.task_id:  # An agent of ours begins a task.
            first, owner = self._turn.received[0].request, self._turn.record.owner
            metadata[SUBMITTERS] = marks_to_send(first, owner, message.message_id)
        # A refused connection does not show that an earlier try failed to arrive.
        patience = float("inf") if self._in_doubt or message.task_id else self._patience
        return self._send(metadata, patience)

    def _send(self, metadata: dict[str, Any], patience: float) -> AsyncGenerator[Update]:
        chunks = self._draft is not None
        return self._peer.send(self._message, metadata=metadata, patience=patience, chunks=chunks)

    def _follow(self, task_id: str) -> AsyncGenerator[Update]:
        return self._peer.follow(task_id, chunks=self._draft is not None)

    async def _take(self, update: Update) -> Ended | None:
        if isinstance(update, Started):
            begun = Begun(task_id=update.task_id, context_id=update.context_id)
            if begun != self._begun:
                self._begun = begun
                self._ledger.put(self._key, begun)
                self._terms.on_context(begun.context_id)
            return None
        if isinstance(update, Wrote):
            if self._draft and (update.artifact == self._drafted or not update.append):
                self._drafted, self._draft.firm = update.artifact, update.firm
                self._draft.write(update.text, append=update.append)
            return None
        task, state = update.task, update.task.status.state
        self._count(task)
        match update:
            case Progressed(message):
                self._terms.on_progress()
                if self._terms.relays_progress:
                    await self._relay(message)
                return None
            case Completed(_, output):
                if not task.id:
                    self._terms.on_context(task.context_id)
                return Ended(state="completed", parts=pack(output), **_evidence(task))
            case Failed(_, reason) if state == pb.TASK_STATE_FAILED:
                denied = from_struct(task.metadata).get("denied") is True
                return Ended(
                    state="failed", reason=reason, reported=True, denied=denied, **_evidence(task)
                )
            case Failed(_, reason) if state == pb.TASK_STATE_REJECTED:
                return Ended(state="declined", reason=reason, reported=True, **_evidence(task))
            case Failed(_, reason):
                return Ended(state="abandoned", reason=reason, reported=True)
        return Ended(
            state="waiting",
            parts=pack(list(task.status.message.parts)),
            task_id=task.id,
            context_id=task.context_id,
            auth=state == pb.TASK_STATE_AUTH_REQUIRED,
            left_open=True,
        )

    def _count(self, task: pb.Task) -> None:
        """A task reports all that it has used so far, and a reattach may report less."""
        for key, before in ((USED_SINCE, self._used_before), ("usage", _UNUSED)):
            if key in task.metadata.fields:
                with suppress(ValidationError):
                    total = before + Usage.model_validate(from_struct(task.metadata)[key])
                    if (more := total.beyond(self._terms.usage)) != _UNUSED:
                        self._terms.usage += more
                        self._terms.on_usage(more)

    async def _relay(self, message: pb.Message) -> None:
        terms, progress = self._terms, progress_in(message)
        if isinstance(progress, Loading) and time.monotonic() - self._began < _MAX_LOADING_SECONDS:
            self._deadline.reschedule(asyncio.get_running_loop().time() + terms.timeout)
        self._relayed += 1
        if progress is not None and self._relayed <= _MAX_RELAYED:
            digest = hashlib.sha256(message.message_id.encode()).hexdigest()[:16]
            event = progress.model_copy(update={"step": terms.step})
            self._turn.report(event, f"{terms.key} {digest}")
            await self._turn.writer.keep_pace()

    def _failure(self, error: RemoteError) -> Ended:
        reason, has_task = str(error), self._begun or self._message.task_id
        if isinstance(error, TaskLostError) and has_task:
            return Ended(state="unknown", reason=f"{self._peer.name} has lost its task.")
        if has_task or self._in_doubt:
            return Ended(state="abandoned", reason=reason, left_open=True)
        if isinstance(error, NotDeliveredError):
            return Ended(state="undelivered", reason=reason)
        declined = isinstance(error, DeclinedError)
        return Ended(state="declined" if declined else "abandoned", reason=reason)

    async def _has_ended(self) -> bool:
        with suppress(RemoteError):
            return (await self._peer.get(self._message.task_id)).status.state in TERMINAL
        return False

    async def _cancel(self) -> bool:
        if task_id := self._begun.task_id if self._begun else self._message.task_id:
            await self._turn.confirm()
            with suppress(RemoteError, RefusedError, TimeoutError):
                async with asyncio.timeout(_CANCEL_SECONDS):
                    await self._peer.cancel(task_id)
                    return True
        return False


def _evidence(task: pb.Task) -> dict[str, Any]:
    """The fields of `Ended` that a task's artifact `evidence` fills."""
    for artifact in task.artifacts:
        if artifact.artifact_id == "evidence":
            with suppress(ValidationError, LookupError, TypeError):
                given = data_of(artifact.parts)[0]
                evidence = _EVIDENCE.validate_python(given["evidence"])
                return {"evidence": evidence, "acted_unseen": given.get("acted_unseen") is True}
    return {}
