"""Which task a request belongs to, when all that a client sends is the conversation again.

Each request is a row, with a digest of the conversation as it stood after the answer. The next
request brings that same conversation, and so finds the row. No text is kept here.
"""

import uuid
from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from deputize.protocol import now_ms
from deputize.schemas.base import Schema
from deputize.schemas.usage import Usage
from deputize.storage import Database
from deputize.tasks import TaskRecord, tasks

from .requests import ChatRequest

# The `openai` package waits ten minutes for an answer, and tries twice more.
_RETRY_MS = 30 * 60 * 1000
_DAY_MS = 24 * 3600 * 1000
_MOST_ALIKE = 200

_TURNS = sa.table(
    "chat_turns",
    sa.column("id"),
    sa.column("at", sa.BigInteger),
    sa.column("request"),
    sa.column("system"),
    sa.column("action"),
    sa.column("transcript"),
    sa.column("ending"),
    sa.column("continued", sa.Boolean),
    sa.column("task_id"),
)


class Action(Schema):
    """What a request does. It is stored first, so that a retry does the very same."""

    kind: Literal["start", "reply", "watch"]
    task_id: str
    context_id: str
    message_id: str = ""
    question: str = ""
    used_before: Usage = Usage()


class Ending(Schema):
    """What the assistant's turn left the user with."""

    kind: Literal["answer", "question", "approval"]
    question: str = ""
    used: Usage = Usage()


class Turns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._swept_at = 0

    async def begin(self, request: ChatRequest) -> tuple[str, Action, bool]:
        """Decide what a request does. Gives its row's id, that action, and if it is a repeat."""
        turn_id, now = uuid.uuid4().hex, now_ms()
        if sweep := now - self._swept_at > _DAY_MS:
            self._swept_at = now
        before, digest = request.before, request.digest

        def work(connection: sa.Connection) -> tuple[str, Action, bool]:
            if sweep:
                has_task = sa.exists().where(tasks.c.id == _TURNS.c.task_id)
                connection.execute(sa.delete(_TURNS).where(_TURNS.c.at < now - _DAY_MS, ~has_task))
            same = _newest(connection, _TURNS.c.request == digest, 1)
            repeated = Action.model_validate_json(same[0].action) if same else None
            if repeated and (request.idempotency_key or _is_retry(connection, request, same[0])):
                action = repeated
            else:
                action = _decide(connection, _answered(connection, before, request), repeated)
            row = {
                "id": turn_id,
                "at": now,
                "request": digest,
                "system": request.system_digest,
                "action": action.model_dump_json(exclude_defaults=True),
                "continued": False,
                "task_id": action.task_id,
            }
            connection.execute(sa.insert(_TURNS).values(row))
            return turn_id, action, action is repeated

        return await self._database.write(work)

    async def end(self, turn_id: str, transcript: str, ending: Ending) -> None:
        values = {"transcript": transcript, "ending": ending.model_dump_json(exclude_defaults=True)}
        change = sa.update(_TURNS).where(_TURNS.c.id == turn_id).values(values)
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    async def forget(self, turn_id: str) -> None:
        change = sa.delete(_TURNS).where(_TURNS.c.id == turn_id)
        await self._database.write(lambda connection: connection.execute(change).rowcount)


def _newest(connection: sa.Connection, which: Any, limit: int) -> Sequence[Any]:
    query = sa.select(_TURNS).where(which).order_by(_TURNS.c.at.desc()).limit(limit)
    return connection.execute(query).all()


def _is_retry(connection: sa.Connection, request: ChatRequest, first: Any) -> bool:
    """Any other repeat is a person who wants another answer."""
    if not request.is_retry:
        return False
    record = TaskRecord.load(connection, first.task_id)
    return now_ms() - first.at < _RETRY_MS or bool(record and record.pending)


def _answered(connection: sa.Connection, transcript: str, request: ChatRequest) -> Sequence[Any]:
    """The turns that left a conversation as this one is. Two chats may be the same so far."""
    rows = _newest(connection, _TURNS.c.transcript == transcript, _MOST_ALIKE)
    return [row for row in rows if row.system == request.system_digest] or rows


def _decide(connection: sa.Connection, answered: Sequence[Any], repeated: Action | None) -> Action:
    new = Action(kind="start", task_id=_id(), context_id=_id(), message_id=_id())
    # An agent remembers its system prompt, and of several, one may be about another user.
    may_continue = len({row.system for row in answered}) == 1
    for row in answered:
        if (record := TaskRecord.load(connection, row.task_id)) is None:
            continue
        ending = Ending.model_validate_json(row.ending)
        there = {"task_id": record.id, "context_id": record.context_id, "used_before": ending.used}
        if ending.kind == "approval":
            return Action(kind="watch", **there)
        if ending.kind == "question":
            if any(each.id == ending.question for each in record.open_questions):
                return Action(kind="reply", message_id=_id(), question=ending.question, **there)
        elif may_continue and not row.continued and _take(connection, row):
            return new.model_copy(update={"context_id": record.context_id})
    # The same reply once more shows what came of it. As a goal, it might do the work again.
    if repeated and repeated.kind == "reply" and TaskRecord.load(connection, repeated.task_id):
        return repeated
    return new


def _take(connection: sa.Connection, row: Any) -> bool:
    """One message follows an answer in its context. An agent would remember it in an edit."""
    of_task = _TURNS.c.task_id == row.task_id
    if _newest(connection, of_task & (_TURNS.c.continued == sa.true()), 1):
        return False
    free = of_task & (_TURNS.c.continued == sa.false())
    return connection.execute(sa.update(_TURNS).where(free).values(continued=True)).rowcount > 0


def _id() -> str:
    return str(uuid.uuid4())
