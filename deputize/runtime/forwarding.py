"""A delegation that stands in for its agent: messages go on, and events come back, as they are."""

import base64
import logging
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.errors import RemoteError
from deputize.protocol import from_struct, questions_of
from deputize.remote.concealing import Concealer
from deputize.remote.errors import (
    BrokenAnswerError,
    CredentialError,
    DeclinedError,
    NotDeliveredError,
    TooLargeError,
)
from deputize.remote.peer import Peer
from deputize.remote.tracker import Completed, Failed, Heard, Progressed, Update, Waiting
from deputize.runtime.delegation import Answers, Delegation
from deputize.runtime.exchange import Exchange
from deputize.runtime.ledger import Ended, Sent, pack, unpack
from deputize.runtime.mirror import Mirror
from deputize.runtime.relay import Relayed, questions_in
from deputize.schemas.base import Schema
from deputize.schemas.questions import Question
from deputize.tasks import VERBATIM, Change, LogEntry, Received, names_verbatim
from deputize.telemetry.content import describe

logger = logging.getLogger(__name__)

_BAD_REPLY = ("INVALID_PARAMS", "CONTENT_TYPE_NOT_SUPPORTED")


class Settled(Schema):
    """The ledger's entry for the status with which the agent ended an exchange."""

    update: str
    """A status update without its message's parts, as base64."""
    parts: str | list[str] = ""
    bare: bool = False
    """The agent answered with a Message, and made no task."""
    relayed: bool = False
    """It holds the questions of an agent of ours, which have ids and may have approvers."""

    @property
    def event(self) -> pb.StreamResponse:
        event = pb.StreamResponse()
        event.status_update.ParseFromString(base64.b64decode(self.update))
        if parts := unpack(self.parts):
            event.status_update.status.message.parts.extend(parts)
        return event


@dataclass(kw_only=True, eq=False)
class Forwarding(Delegation):
    """Our whole task is this one delegation. Only ids differ between the two tasks."""

    concealer: Concealer
    shown: pb.Task
    """Our task as the turn found it."""
    references: Mapping[str, str]
    """The agent's id for each of our tasks that the first message refers to."""
    relays_progress: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        ours = {theirs: ours for ours, theirs in self.references.items()}
        self.mirror = Mirror(self.turn, self.agent, self.shown, self.concealer, ours)
        self.request = self.turn.received[0].request
        """The caller's request that is being passed on."""

    async def finish(self, ended: Ended) -> None:
        """End our task as the agent's ended, or with the reason why that is not known."""
        turn, events = self.turn, self.turn.events
        settled = self.ledger.get(Settled, self.last_key)
        if settled is None or not (ended.reported or ended.state == "completed"):
            await turn.end(events.status(pb.TASK_STATE_FAILED, self.concealer.text(ended.reason)))
            return
        event = settled.event
        status = event.status_update.status
        if ended.state != "completed" and not status.message.parts:
            status.message.CopyFrom(events.message([self.concealer.text(ended.reason)]))
        elif ended.state == "completed" and not self.mirror.has_answer:
            answer = LogEntry.of(events.artifact("answer", ended.unpacked or [""]))

            def attach(change: Change) -> None:
                if not (settled.bare and change.record.seq == 1):
                    change.append(answer)

            turn.writer.edit(attach)
        await (turn.end_with_message(status.message) if settled.bare else turn.end(event))

    def questions(self, waiting: Ended, number: int) -> list[Relayed]:
        settled = self.ledger.get(Settled, f"{self.key}.{number}")
        asked = questions_in(waiting, self.agent)
        if settled is None or settled.relayed:
            return asked
        event = settled.event
        self.mirror.asked.append(event.status_update.status.message)
        # One message answers all that it asked, so a person is shown it all as one question.
        only = asked[0] if len(asked) == 1 else None
        question = Question(
            id=f"{VERBATIM}{number}",
            text="\n".join(each.question.text for each in asked),
            kind=only.question.kind if only else "input",
            data=[data for each in asked for data in each.question.data],
        )
        self.turn.verbatim[question.id] = event
        return [Relayed(question, [], respond=only.respond if only else None)]

    def begin(self, key: str, sent: Sent, answers: Answers | None, peer: Peer) -> Exchange:
        received = self._holding(answers) if answers else self.turn.received[0]
        if received is None or (answers and names_verbatim(received.request.message)):
            return _Mirrored(self, key, peer, self.message(sent, answers, peer))
        self.request = received.request
        message = pb.Message()
        message.CopyFrom(received.request.message)
        message.message_id, message.task_id = sent.message_id, sent.task_id
        message.context_id = answers.to.context_id if answers else sent.context_id
        # Another caller's task may be at the agent, under the same credentials.
        known = filter(None, map(self.references.get, received.request.message.reference_task_ids))
        message.reference_task_ids[:] = known
        return _Mirrored(self, key, peer, message)

    def _holding(self, answers: Answers) -> Received | None:
        """The caller's message that holds just these replies. A decision is not the caller's."""
        replies = [reply for _, reply in self.replied[-len(answers.questions) :]]
        if any(reply.decision for reply in replies):
            return None
        ids = {reply.question for reply in replies}
        holders = (each for each in self.turn.received if each.replies)
        return next((each for each in holders if {r.question for r in each.replies} == ids), None)


class _Mirrored(Exchange):
    def __init__(self, delegation: Forwarding, key: str, peer: Peer, message: pb.Message) -> None:
        super().__init__(delegation, key, peer, message)
        self._forwarding, self._mirror = delegation, delegation.mirror

    def _send(self, metadata: dict[str, Any], patience: float) -> AsyncGenerator[Update]:
        request = self._forwarding.request
        return self._peer.send(
            self._message,
            metadata=from_struct(request.metadata) | metadata,
            patience=patience,
            events=True,
            output_modes=request.configuration.accepted_output_modes,
        )

    def _follow(self, task_id: str) -> AsyncGenerator[Update]:
        return self._peer.follow(task_id, events=True)

    async def _take(self, update: Update) -> Ended | None:
        match update:
            case Heard(event, task):
                self._mirror.heard(event, task)
                await self._turn.writer.keep_pace()
                return None
            case Progressed(message):
                self._mirror.progressed(message)
            case Completed(task) | Failed(task) | Waiting(task):
                self._settle(task)
                for part in update.output if isinstance(update, Completed) else ():
                    self._forwarding.concealer.apply(part, output=True)
                self._forwarding.concealer.apply(task.status, output=True)
        return await super()._take(update)

    def _settle(self, task: pb.Task) -> None:
        update = self._mirror.outcome(task)
        message = update.status.message
        relayed = self._peer.recognises_repeats and bool(questions_of(message))
        if parts := pack(list(message.parts)):
            message.ClearField("parts")
        packed = base64.b64encode(update.SerializeToString()).decode()
        bare = not task.id and bool(parts)
        self._ledger.put(self._key, Settled(update=packed, parts=parts, bare=bare, relayed=relayed))

    def _failure(self, error: RemoteError) -> Ended:
        """The error's own words may name hosts and addresses, so they go to the log alone."""
        ended, agent = super()._failure(error), self._peer.name
        logger.warning("Task %s: %s", self._turn.record.id, describe(error))
        match error:
            case DeclinedError(reason=code) if code in _BAD_REPLY and (
                again := self._ask_again(error)
            ):
                return again
            case _ if ended.state == "unknown" or isinstance(error, TooLargeError):
                return ended
            case CredentialError() if not self._peer.has_credentials:
                reason = f"{agent} wants credentials, and the network has none for it."
            case CredentialError():
                reason = f"{agent} does not accept the network's credentials."
            case DeclinedError(reason=code) if code:
                reason = str(error)
            case DeclinedError():
                reason = f"{agent} refused the request."
            case NotDeliveredError(busy=busy):
                reason = f"{agent} is busy." if busy else f"{agent} cannot be reached."
            case BrokenAnswerError():
                reason = f"{agent} gave an answer that is not valid A2A."
            case _:
                reason = f"Contact with {agent} was lost."
        return ended.model_copy(update={"reason": reason})

    def _ask_again(self, error: RemoteError) -> Ended | None:
        """An agent that refuses a reply goes on waiting, so the caller may send a better one."""
        name, _, number = self._key.rpartition(".")
        last = f"{name}.{int(number) - 1}"
        settled, waiting = self._ledger.get(Settled, last), self._ledger.get(Ended, last)
        if self._begun or not self._message.task_id or settled is None or settled.relayed:
            return None
        words = self._forwarding.concealer.text(str(error))
        self._turn.set_status(self._turn.events.status(pb.TASK_STATE_WORKING, words), self._key)
        self._ledger.put(self._key, settled)
        return waiting
