"""One attempt at a call: a remote task, with the questions that it asks on the way."""

import asyncio
import uuid
from dataclasses import dataclass
from itertools import count

from a2a.types import a2a_pb2 as pb

from deputize.errors import DeputizeError
from deputize.protocol import input_modes, text_of
from deputize.schemas.progress import Note
from deputize.schemas.questions import Question, Reply
from deputize.telemetry.calls import delegation

from .desk import Call, Desk
from .errors import StepError
from .handover import fit
from .ledger import Ended, Sent
from .leg import Leg
from .relay import Relayed, relay

_MAX_UNASKED_RESENDS = 3


@dataclass(frozen=True)
class _Answers:
    """The replies that the next message carries, and the remote task that it goes to."""

    to: Ended
    questions: list[str]
    parts: list[pb.Part]


class Attempt:
    def __init__(self, desk: Desk, call: Call, key: str, agent: str, patience: float) -> None:
        self._desk, self._call, self._key = desk, call, key
        self._agent, self._patience = agent, patience
        self._replies: dict[str, asyncio.Future[Reply]] = {}
        self._answered: set[str] = set()
        self.replied: list[tuple[Question, Reply]] = []
        """The agent's questions that the caller has answered."""

    async def run(self) -> Ended:
        answers = None
        try:
            for number in count():
                key = leg_key(self._key, number)
                ended = await self._leg(key, answers)
                if ended.state == "waiting":
                    answers = await self._ask(ended, number)
                    self._answered.update(answers.questions)
                elif ended.state == "unknown":
                    await self._confirm_resend(key, ended, number)
                    if not ended.task_id:
                        answers, self._answered = None, set()
                else:
                    break
            return ended
        finally:
            for reply in self._replies.values():
                reply.cancel()

    async def _leg(self, key: str, answers: _Answers | None) -> Ended:
        desk, call = self._desk, self._call
        if ended := desk.ledger.get(Ended, key):
            return ended
        async with desk.slots.take(desk.parallel, desk.turn.record.owner, self._agent):
            sent = desk.ledger.get(Sent, key)
            if sent is None:
                sent = Sent(
                    attempt=self._key,
                    agent=self._agent,
                    message_id=str(uuid.uuid5(uuid.UUID(desk.turn.record.id), key)),
                    step_call=call.key if call.label is not None else None,
                    signature=call.signature,
                    task_id=answers.to.task_id if answers else "",
                    answers=answers.questions if answers else [],
                    background=len(call.work) < len(call.parts),
                )
                desk.meter.begin(sent.step_call)
            try:
                peer = await desk.directory.peer(self._agent)
            except DeputizeError as error:
                raise StepError(str(error), final=desk.ledger.get(Sent, key) is not None) from error
            desk.turn.check_running()
            first = call.parts if sent.background else call.work
            parts = self._fit(answers.parts if answers else first, peer.card)
            desk.announce(key, call.label, "running", text_of(call.parts[:1]), agent=self._agent)
            leg = Leg(desk, call, key, sent, self._patience)
            with delegation(self._agent, call.label) as observed:
                ended = await leg.run(peer, parts, answers.to.context_id if answers else "")
                failed = ended.state not in ("completed", "waiting")
                observed.end(ended.state, failed=failed, reason=ended.reason)
            return ended

    def _fit(self, parts: list[pb.Part], card: pb.AgentCard) -> list[pb.Part]:
        fitted, refused = fit(parts, input_modes(card))
        if refused:
            text = f"Left out, since {self._agent} does not take it: {', '.join(refused)}."
            self._desk.report(f"{self._key} left out", Note(step=self._call.label, text=text))
        return fitted

    async def _ask(self, waiting: Ended, number: int) -> _Answers:
        desk, label = self._desk, self._call.label
        relayed = relay(
            waiting,
            self._agent,
            label,
            number,
            lambda name: desk.question_id(f"{self._key} {name}"),
        )
        if any(each.question.id in self._answered for each in relayed):
            raise StepError(f"{self._agent} did not take the reply to its question.", final=True)
        for each in relayed:
            if each.question.id not in self._replies:
                self._replies[each.question.id] = desk.turn.pose(each.question, each.attachments)
        text = relayed[0].question.text
        desk.announce(leg_key(self._key, number), label, "waiting", text, agent=self._agent)
        # A resumed run must repeat the message as it was, though more replies may have come since.
        if sent := desk.ledger.get(Sent, leg_key(self._key, number + 1)):
            return self._answers(waiting, [r for r in relayed if r.question.id in sent.answers])
        await desk.turn.wait_for([self._replies[each.question.id] for each in relayed])
        return self._answers(waiting, [r for r in relayed if self._replies[r.question.id].done()])

    def _answers(self, waiting: Ended, answered: list[Relayed]) -> _Answers:
        parts = []
        for each in answered:
            reply = self._replies[each.question.id].result()
            self.replied.append((each.question, reply))
            parts += each.answer(reply, self._desk.turn.message_with(reply))
        return _Answers(waiting, [each.question.id for each in answered], parts)

    async def _confirm_resend(self, key: str, ended: Ended, number: int) -> None:
        if self._call.idempotent and number < _MAX_UNASKED_RESENDS:
            return
        text = f"{ended.reason} The work may have been done already. Send it again?"
        if await self._desk.refusal(key, self._call.label, text) is not None:
            raise StepError(f"{ended.reason} It was not sent again.", final=True)


def leg_key(attempt: str, number: int) -> str:
    return f"{attempt}.{number}"
