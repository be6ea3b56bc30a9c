"""Approvals that a role decides: listing them for its holders, and recording each decision."""

import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from pydantic import Field, StrictBool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from deputize.auth.audit import audit
from deputize.auth.caller import READ, RUN, Caller, subject_of
from deputize.auth.decisions import person_of
from deputize.errors import RefusedError
from deputize.hosting.api import caller_of, private_json, read_body, read_query
from deputize.hosting.gate import Admission
from deputize.protocol import to_part
from deputize.runtime import Host
from deputize.schemas.base import Written
from deputize.schemas.questions import Approval, Decision, Question, Reply
from deputize.tasks import Change, Incoming, TaskRecord
from deputize.tasks.approvals import open_to
from deputize.tasks.replies import decided, named_replies
from deputize.tasks.submitters import was_sent_for
from deputize.tasks.tables import approvals

_LISTED_BYTES = 4 * 1024 * 1024


class Issuer(Protocol):
    async def sign_decision(self, digest: str) -> str: ...

    async def client_names(self) -> dict[str, str]: ...


class _Query(Written):
    limit: int = Field(1000, ge=0, le=10_000)
    task: str | None = Field(None, pattern=r"^[\w-]{1,100}$")


class _Choice(Written):
    approve: StrictBool
    text: str | None = Field(None, max_length=10_000)


class Approvals:
    def __init__(self, host: Host, admission: Admission) -> None:
        self.issuer: Issuer | None = None
        """An orchestrator sets it."""
        self._host, self._admission = host, admission

    def routes(self) -> list[Route]:
        return [
            Route("/api/approvals", self._list),
            Route("/api/approvals/{task}/{question}", self._decide, methods=["POST"]),
        ]

    async def proven(self, message: pb.Message) -> frozenset[str]:
        """The digests of a message's replies whose decision this network or the clock made.

        Another is no error yet. It may be one that was made here, which a caller only repeats.
        """
        replies = named_replies(message)
        return frozenset([reply.digest for reply in replies if await self._is_proven(reply)])

    async def _is_proven(self, reply: Reply) -> bool:
        if (decision := reply.decision) is None:
            return False
        if self._host.settings.no_auth:
            return True
        if decision.expired:
            return reply == expiry(reply.question, decision.of, decision.at, decision.role)
        return await self._admission.verifier.has_signed(reply.digest, decision.proof)

    async def record(
        self, task_id: str, choose: Callable[[sa.Connection, TaskRecord], Sequence[Reply]]
    ) -> Sequence[Reply]:
        """Lock a task, and add the decisions that `choose` gives to it as one message."""

        def work(connection: sa.Connection) -> Change:
            record = TaskRecord.load(connection, task_id, lock=True)
            if record is None:
                raise _unknown()
            if not (replies := choose(connection, record)):
                return Change(record)
            parts = [to_part(reply.model_dump(exclude_defaults=True)) for reply in replies]
            message = pb.Message(
                message_id=str(uuid.uuid4()), task_id=task_id, role=pb.ROLE_USER, parts=parts
            )
            owner = Caller.model_validate_json(record.caller)
            incoming = Incoming(
                pb.SendMessageRequest(message=message), owner, frozenset(), own=True
            )
            return incoming.store(connection, must_answer=True)

        change = await self._host.log.write(work)
        return change.received.replies if change.received else ()

    async def shown(self, rows: Sequence[sa.Row[Any]]) -> list[Approval]:
        """All that an approver learns of each task."""
        names = await self._names()
        questions = (Question.model_validate_json(row.shown) for row in rows)
        return [
            Approval(
                task=row.task_id,
                question=question.id,
                text=question.text,
                role=row.role,
                asked_by=names.get(row.asker) or subject_of(row.asker),
                asked_at=datetime.fromtimestamp(row.asked_at / 1000, UTC),
                expires=question.expires,
            )
            for row, question in zip(rows, questions, strict=True)
        ]

    async def _names(self) -> dict[str, str]:
        return await self.issuer.client_names() if self.issuer else {}

    async def _list(self, request: Request) -> JSONResponse:
        caller, query = caller_of(request, READ), read_query(request, _Query)
        wanted = open_to(caller) & (approvals.c.task_id == query.task if query.task else sa.true())

        def read(connection: sa.Connection) -> tuple[Sequence[sa.Row[Any]], int]:
            sizes = sa.select(approvals.c.number, sa.func.length(approvals.c.shown)).where(wanted)
            last, room = 0, _LISTED_BYTES
            for number, size in connection.execute(sizes.order_by("number").limit(query.limit)):
                if room > 0:
                    last, room = number, room - size
            rows = approvals.select().where(wanted, approvals.c.number <= last).order_by("number")
            total = sa.select(sa.func.count()).select_from(approvals).where(wanted)
            return connection.execute(rows).all(), connection.scalar(total) or 0

        rows, total = await self._host.database.read(read)
        listed = [each.model_dump(mode="json") for each in await self.shown(rows)]
        return private_json({"approvals": listed, "total": total})

    async def _decide(self, request: Request) -> JSONResponse:
        caller = caller_of(request, RUN)
        task_id, name = request.path_params["task"], request.path_params["question"]
        if not (task_id + name).isprintable():
            raise _unknown()

        def find(connection: sa.Connection) -> Question | Reply:
            return _find(connection, TaskRecord.load(connection, task_id), name, caller)

        found = await self._host.database.read(find)
        choice = await read_body(request, _Choice)
        if isinstance(found, Question):
            found = await self._settle(task_id, found, choice, caller)
        assert found.decision is not None
        # A request that is sent again gets the answer that it got before.
        if (found.decision.by, found.approve) != (person_of(caller.owner), choice.approve):
            raise RefusedError(f"It is too late. {found.describe()}", status=409)
        shown = {"task": task_id, "question": name, "approve": found.approve, "text": found.text}
        who = {"by": found.decision.name, "at": found.decision.at}
        return private_json(shown | who)

    async def _settle(
        self, task_id: str, question: Question, choice: _Choice, caller: Caller
    ) -> Reply:
        """Record a decision, and give the one that counts, since another may have come first."""
        person = person_of(caller.owner)
        decision = Decision(
            of=question.digest,
            at=stamp(datetime.now(UTC)),
            by=person,
            name=(await self._names()).get(person) or subject_of(person),
            role=question.approver or "",
        )
        reply = Reply(
            question=question.id, approve=choice.approve, text=choice.text or "", decision=decision
        )
        if self.issuer:
            signed = {"proof": await self.issuer.sign_decision(reply.digest)}
            reply = reply.model_copy(update={"decision": decision.model_copy(update=signed)})
        counts = reply

        def choose(connection: sa.Connection, record: TaskRecord) -> list[Reply]:
            nonlocal counts
            found = _find(connection, record, question.id, caller)
            if isinstance(found, Question) and found.digest != question.digest:
                raise _unknown()
            if reply.approve and was_sent_for(connection, task_id, caller.owner):
                raise RefusedError("You asked for this work, so you cannot approve it.", status=403)
            counts = found if isinstance(found, Reply) else reply
            return [reply] if counts is reply else []

        if await self.record(task_id, choose):
            audit(
                self._host,
                "approval.decided",
                caller,
                task=task_id,
                question=question.id,
                name=decision.name,
                role=question.approver,
                approve=reply.approve,
                reason=reply.text or None,
            )
        return counts


def _find(
    connection: sa.Connection, record: TaskRecord | None, name: str, caller: Caller
) -> Question | Reply:
    """An approval that is the caller's to decide, or how it was settled."""
    if record is None:
        raise _unknown()
    if person_of(record.owner) == person_of(caller.owner):
        raise RefusedError("You asked for this work, so you cannot decide it here.", status=403)
    query = sa.select(approvals.c.shown).where(
        open_to(caller), approvals.c.task_id == record.id, approvals.c.question == name
    )
    if shown := connection.scalar(query):
        question = Question.model_validate_json(shown)
        if question.expires and question.expires <= datetime.now(UTC):
            return expiry(name, question.digest, stamp(question.expires))
        return question
    reply = decided(connection, record.id).get(name)
    if reply and reply.decision and reply.decision.role in caller.roles:
        return reply
    raise _unknown()


def expiry(question: str, digest: str, at: str, role: str = "") -> Reply:
    decision = Decision(of=digest, at=at, role=role, expired=True)
    return Reply(question=question, approve=False, decision=decision)


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def _unknown() -> RefusedError:
    return RefusedError("No such approval waits for a role that you have.", status=404)
