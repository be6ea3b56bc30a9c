"""Handing work to another agent, and taking its questions to our caller and the replies back."""

import asyncio
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import count

from a2a.types import a2a_pb2 as pb

from deputize.protocol import JSON, input_modes, text_of
from deputize.remote.errors import OutcomeUnknownError
from deputize.remote.interrupts import as_one_message
from deputize.remote.peer import Peer
from deputize.runtime.approval import ask_approval
from deputize.runtime.exchange import Exchange, Terms
from deputize.runtime.ledger import Ended, Sent
from deputize.runtime.relay import Relayed, announce, fit, question_id, questions_in
from deputize.schemas.progress import Note
from deputize.schemas.questions import Question, Reply
from deputize.telemetry import calls

_MAX_UNASKED_RESENDS = 3


@dataclass(frozen=True)
class Answers:
    """The replies that the next message carries, and the waiting task that it goes to."""

    to: Ended
    questions: list[Relayed]
    parts: list[pb.Part]


@dataclass(kw_only=True, eq=False)
class Delegation(Terms, ABC):
    """One remote task, from its first message through its questions to its outcome.

    A subclass says how to reach the agent. After a restart or a reply, `run` starts from the top,
    and the ledger takes it to where it was without sending anything again.
    """

    agent: str
    parts: list[pb.Part]
    approver: str | None = None
    """The role that approved the work, and so decides whether it is sent again."""
    context_id: str = ""
    """The agent's context to continue. Without one, the agent begins another."""

    def __post_init__(self) -> None:
        super().__post_init__()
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

    def begin(self, key: str, sent: Sent, answers: Answers | None, peer: Peer) -> Exchange:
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
