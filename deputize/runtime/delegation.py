"""Handing work to another agent, and finding its remote task again after a restart."""

import asyncio
import hashlib
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic import TypeAdapter, ValidationError

from deputize.errors import RefusedError, RemoteError
from deputize.protocol import JSON, TERMINAL, data_of, from_struct, input_modes, text_of
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
)
from deputize.remote.frameworks import USED_SINCE
from deputize.remote.interrupts import as_one_message
from deputize.remote.peer import Missing, Peer
from deputize.remote.tracker import Completed, Failed, Progressed, Started, Update, Wrote
from deputize.retry import backoff
from deputize.runtime.approval import ask_approval
from deputize.runtime.draft import DraftWriter
from deputize.runtime.ledger import Begun, Ended, Interrupted, Ledger, Sent, pack
from deputize.runtime.relay import (
    Relayed,
    announce,
    fit,
    progress_in,
    question_id,
    questions_in,
)
from deputize.runtime.turn import Turn
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import Loading, Note
from deputize.schemas.questions import Question, Reply
from deputize.schemas.usage import Budget, Usage
from deputize.tasks.submitters import SUBMITTERS, marks_to_send
from deputize.telemetry import calls

_EVIDENCE = TypeAdapter(list[Evidence])
# A message whose connection broke may still be on its way into the agent's task list.
SETTLE_SECONDS = 1
_CANCEL_SECONDS = 3
_MAX_LOADING_SECONDS = 4 * 3600
_MAX_RELAYED = 2000
_MAX_UNASKED_RESENDS = 3
_UNUSED = Usage()


@dataclass(frozen=True)
class Answers:
    """The replies that the next message carries, and the waiting task that it goes to."""

    to: Ended
    questions: list[Relayed]
    parts: list[pb.Part]


@dataclass(kw_only=True, eq=False)
class Delegation(ABC):
    """One remote task, from its first message through its questions to its outcome.

    A subclass says how to reach the agent. After a restart or a reply, `run` starts from the top,
    and the ledger takes it to where it was without sending anything again.
    """

    turn: Turn
    key: str
    """Names it in the ledger. It is the same whenever the task is resumed."""
    agent: str
    parts: list[pb.Part]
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
    approver: str | None = None
    """The role that approved the work, and so decides whether it is sent again."""
    context_id: str = ""
    """The agent's context to continue. Without one, the agent begins another."""

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.turn.journal)
        self.usage = Usage()
        """What the agent has used so far."""
        self.replied: list[tuple[Question, Reply]] = []
        """The agent's questions that the caller has answered."""
        self.last_key = ""
        """Names the exchange that it has come to."""
        self._replies: dict[str, asyncio.Future[Reply]] = {}

    async def run(self) -> Ended:
        """Raises OutcomeUnknownError if the work may have been done and cannot go on."""
        answers: Answers | None = None
        answered: set[str] = set()
        try:
            for number in count():
                key = self.last_key = f"{self.key}.{number}"
                ended = self.ledger.get(Ended, key) or await self.exchange(key, answers)
                self.usage = ended.usage
                if ended.state == "waiting":
                    answers = await self._ask(ended, number, answered)
                    answered.update(each.question.id for each in answers.questions)
                elif ended.state == "unknown":
                    if not (self.idempotent and number < _MAX_UNASKED_RESENDS):
                        await self._confirm_resend(key, ended)
                    if not ended.task_id:
                        answers, answered = None, set()
                else:
                    break
            return ended
        finally:
            for reply in self._replies.values():
                reply.cancel()

    @abstractmethod
    async def connect(self, key: str, sent: Sent) -> Peer:
        """The agent, for the exchange with this key."""

    def entry(self, key: str, answers: Answers | None) -> Sent:
        """What is written down before a message first leaves."""
        return Sent(
            delegation=self.key,
            agent=self.agent,
            message_id=str(uuid.uuid5(uuid.UUID(self.turn.record.id), key)),
            idempotent=self.idempotent,
            task_id=answers.to.task_id if answers else "",
            context_id=self.context_id,
            answers=[each.question.id for each in answers.questions] if answers else [],
        )

    def questions(self, waiting: Ended, number: int) -> list[Relayed]:
        """What to ask the caller. A question keeps its id for as long as it is open."""
        relayed = []
        for place, each in enumerate(questions_in(waiting, self.agent)):
            # Stored replies are found by these ids, so the words that make them cannot change.
            name = f"leg {number}.{place}" if place else f"leg {number}"
            name = name if each.remote_id is None else f"remote {each.remote_id}"
            ours = {"id": question_id(f"{self.key} {name}"), "step": self.step}
            relayed.append(replace(each, question=each.question.model_copy(update=ours)))
        return relayed

    def on_usage(self, more: Usage) -> None:
        """Count what the agent has just used. `Ledger.usage` has what earlier turns counted."""
        self.turn.usage += more

    def on_progress(self) -> None:  # noqa: B027
        """Raise here to stop following the remote task."""

    def on_context(self, context_id: str) -> None:  # noqa: B027
        """The agent has said which context the work is in."""

    def begin(self, key: str, sent: Sent, answers: Answers | None, peer: Peer) -> "Exchange":
        return Exchange(self, key, peer, self.message(sent, answers, peer))

    def message(self, sent: Sent, answers: Answers | None, peer: Peer) -> pb.Message:
        """The work or the replies, in a form that the agent takes."""
        modes = input_modes(peer.card)
        if modes and answers and any(each.takes_data for each in answers.questions):
            modes.append(JSON)
        parts, refused = fit(answers.parts if answers else self.parts, modes)
        if refused:
            text = f"Left out, since {self.agent} does not take it: {', '.join(refused)}."
            self.turn.report(Note(step=self.step, text=text), f"{self.key} left out")
        return pb.Message(
            message_id=sent.message_id,
            role=pb.ROLE_USER,
            task_id=sent.task_id,
            context_id=answers.to.context_id if answers else sent.context_id,
            parts=parts,
        )

    async def exchange(self, key: str, answers: Answers | None) -> Ended:
        sent = self.ledger.get(Sent, key) or self.entry(key, answers)
        peer = await self.connect(key, sent)
        self.turn.check_running()
        exchange = self.begin(key, sent, answers, peer)
        announce(self.turn, key, self.step, "running", text_of(self.parts[:1]), agent=self.agent)
        with calls.delegation(self.agent, self.step) as observed:
            ended = await exchange.run(sent)
            failed = ended.state not in ("completed", "waiting")
            observed.end(ended.state, failed=failed, reason=ended.reason)
        return ended

    async def _ask(self, waiting: Ended, number: int, answered: set[str]) -> Answers:
        turn, replies, relayed = self.turn, self._replies, self.questions(waiting, number)
        if any(each.question.id in answered for each in relayed):
            raise OutcomeUnknownError(f"{self.agent} did not take the reply to its question.")
        for each in relayed:
            if each.question.id not in replies:
                replies[each.question.id] = turn.pose(each.question, each.attachments)
        text = relayed[0].question.text
        announce(turn, f"{self.key}.{number}", self.step, "waiting", text, agent=self.agent)
        # A resumed task must repeat the message as it was, though more replies may have come since.
        if sent := self.ledger.get(Sent, f"{self.key}.{number + 1}"):
            ready = [each for each in relayed if each.question.id in sent.answers]
        else:
            awaited = [replies[each.question.id] for each in relayed]
            # Only an agent of ours goes on waiting for the replies that a message lacks.
            for any_of in [[each] for each in awaited] if relayed[0].respond else [awaited]:
                await turn.wait_for(any_of)
            ready = [each for each in relayed if replies[each.question.id].done()]
        parts = []
        for each in ready:
            reply = replies[each.question.id].result()
            self.replied.append((each.question, reply))
            parts += each.answer(reply, turn.message_with(reply))
        return Answers(waiting, ready, as_one_message(parts))

    async def _confirm_resend(self, key: str, ended: Ended) -> None:
        text = f"{ended.reason} The work may have been done already. Send it again?"
        if self.approver:
            text += f"\n{self.agent}: {text_of(self.parts[:1])}"
        if not (
            await ask_approval(self.turn, key, self.step, text, approver=self.approver)
        ).approve:
            raise OutcomeUnknownError(f"{ended.reason} It was not sent again.")


class Exchange:
    """One message of a delegation, seen through until the remote task ends or waits."""

    def __init__(self, delegation: Delegation, key: str, peer: Peer, message: pb.Message) -> None:
        self._delegation, self._key, self._peer, self._message = delegation, key, peer, message
        self._turn, self._ledger = delegation.turn, delegation.ledger
        self._patience = min(delegation.patience, 0.9 * delegation.timeout)
        self._may_repeat = peer.recognises_repeats or delegation.idempotent
        self._begun = self._ledger.get(Begun, key)
        # After a restart, a message that was written down may or may not have left.
        self._in_doubt = self._ledger.get(Sent, key) is not None
        self._began = time.monotonic()
        self._relayed = 0
        self._used_before = delegation.usage
        self._draft: DraftWriter | None = None
        if delegation.artifact:
            # Our own agents send a draft only of text that is still being written.
            ours = peer.recognises_repeats
            self._draft = DraftWriter(self._turn, delegation.artifact, at_once=ours)
        self._drafted = ""
        """The agent's artifact that the draft shows, which is the last that it began."""

    async def run(self, sent: Sent) -> Ended:
        timeout = self._delegation.timeout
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
            if self._delegation.usage != _UNUSED:
                self._ledger.put(self._key, Interrupted(usage=self._delegation.usage))
            raise
        ended = ended.model_copy(update={"usage": self._delegation.usage})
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
        metadata = dict(self._delegation.metadata)
        left = self._delegation.budget.left_after(self._turn.usage)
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
                self._delegation.on_context(begun.context_id)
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
                self._delegation.on_progress()
                if self._delegation.relays_progress:
                    await self._relay(message)
                return None
            case Completed(_, output):
                if not task.id:
                    self._delegation.on_context(task.context_id)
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
                    if (more := total.beyond(self._delegation.usage)) != _UNUSED:
                        self._delegation.usage += more
                        self._delegation.on_usage(more)

    async def _relay(self, message: pb.Message) -> None:
        delegation, progress = self._delegation, progress_in(message)
        if isinstance(progress, Loading) and time.monotonic() - self._began < _MAX_LOADING_SECONDS:
            self._deadline.reschedule(asyncio.get_running_loop().time() + delegation.timeout)
        self._relayed += 1
        if progress is not None and self._relayed <= _MAX_RELAYED:
            digest = hashlib.sha256(message.message_id.encode()).hexdigest()[:16]
            event = progress.model_copy(update={"step": delegation.step})
            self._turn.report(event, f"{delegation.key} {digest}")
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
