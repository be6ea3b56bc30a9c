"""Taking a caller's message into the log: a new task, a reply, or a repeat of either."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError, UnsupportedOperationError
from google.protobuf.message import DecodeError
from pydantic import ValidationError

from deputize.auth.caller import Caller
from deputize.errors import explain
from deputize.protocol import data_of, state_name, text_of
from deputize.schemas.questions import Question, Reply
from deputize.tasks.capacity import check_capacity
from deputize.tasks.record import REPLIES, Change, LogEntry, Received, TaskRecord, owned
from deputize.tasks.tables import messages, tasks

_REPEATED = sa.select(messages.c.task_id).where(messages.c.digest == sa.bindparam("digest"))
_CONTEXT_OWNER = sa.select(tasks.c.owner).where(tasks.c.context_id == sa.bindparam("id")).limit(1)
_INSERT = messages.insert()
_LOCK = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || :name, 0))")


@dataclass(frozen=True)
class Incoming:
    request: pb.SendMessageRequest
    caller: Caller
    extensions: frozenset[str]
    trace: str = ""
    task_id: str | None = None
    """The id for its new task. If there is such a task already, the message is led to it."""

    @cached_property
    def digest(self) -> str:
        content = self.request.message.SerializeToString(deterministic=True)
        return hashlib.sha256(self.caller.owner.encode() + b"\0" + content).hexdigest()

    def repeated(self, connection: sa.Connection) -> TaskRecord | None:
        """The task that this same message already went to."""
        task_id = connection.scalar(_REPEATED, {"digest": self.digest})
        return TaskRecord.load(connection, task_id) if task_id else None

    def store(
        self, connection: sa.Connection, *, must_answer: bool, max_running: int | None = None
    ) -> Change:
        """Add the message to the log. A repeat gives a change with no events.

        With `must_answer`, a message to a task is refused unless it answers an open question.
        A new task is refused if the caller has `max_running` running.
        """
        _lock(connection, self.digest)
        if record := self.repeated(connection):
            return Change(record)
        if self.task_id:
            _lock(connection, self.task_id)
            if connection.scalar(sa.select(tasks.c.id).where(tasks.c.id == self.task_id)):
                return Change(owned(connection, self.task_id, self.caller.owner))
        replies: list[Reply] = []
        if self.request.message.task_id:
            change, replies = self._reply(connection, must_answer)
        else:
            if max_running is not None:
                check_capacity(connection, self.caller.owner, max_running)
            change = self._new_task(connection)
        change.received = Received(self.request, self.extensions, replies)
        change.save(connection)
        row = {
            "digest": self.digest,
            "task_id": change.record.id,
            "seq": change.record.seq,
            "envelope": self._envelope(),
            "extensions": " ".join(sorted(self.extensions)),
            "replies": REPLIES.dump_json(replies).decode(),
        }
        connection.execute(_INSERT, row)
        return change

    def _new_task(self, connection: sa.Connection) -> Change:
        message, owner = self.request.message, self.caller.owner
        # Agent frameworks key their memory by context id alone, so two callers never share one.
        if message.context_id:
            _lock(connection, message.context_id)
            holder = connection.scalar(_CONTEXT_OWNER, {"id": message.context_id})
            if holder not in (None, owner):
                raise TaskNotFoundError("Context not found")
        context_id = message.context_id or str(uuid.uuid4())
        task_id = self.task_id or str(uuid.uuid4())
        record = TaskRecord(task_id, context_id, owner, self.caller.model_dump_json())
        record.trace = self.trace
        change = Change(record, new=True)
        change.append(_readable(record.events.submitted(message)))
        record.created_at = record.updated_at
        return change

    def _reply(self, connection: sa.Connection, must_answer: bool) -> tuple[Change, list[Reply]]:
        message = self.request.message
        record = owned(connection, message.task_id, self.caller.owner, lock=True)
        if message.context_id and message.context_id != record.context_id:
            raise InvalidParamsError("The message's contextId is not that of its task.")
        if record.ended:
            raise UnsupportedOperationError(
                f"The task is {state_name(record.state)} and takes no more messages. "
                "Start a new task in its context."
            )
        change = Change(record)
        questions = record.open_questions
        replies = _match_replies(message, questions) if must_answer else []
        answered = {reply.question for reply in replies}
        record.open_questions = [each for each in questions if each.id not in answered]
        record.received += 1
        change.append(_readable(record.events.replied(message)))
        if not record.pending:
            record.next_turn()
        return change, replies

    def _envelope(self) -> bytes:
        envelope = pb.SendMessageRequest(tenant=self.request.tenant)
        if self.request.HasField("metadata"):
            envelope.metadata.CopyFrom(self.request.metadata)
        if self.request.HasField("configuration"):
            envelope.configuration.CopyFrom(self.request.configuration)
            envelope.configuration.ClearField("task_push_notification_config")
        return envelope.SerializeToString()


def _lock(connection: sa.Connection, name: str) -> None:
    """Two replicas may be given one message or context at once. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(_LOCK, {"name": name})


def _readable(event: pb.StreamResponse) -> LogEntry:
    """Protobuf writes deeper nesting than it reads, and such a task could never be opened."""
    entry = LogEntry.of(event)
    try:
        pb.StreamResponse.FromString(entry.payload)
    except DecodeError:
        raise InvalidParamsError("The message's data is nested too deeply.") from None
    return entry


def _match_replies(message: pb.Message, questions: Sequence[Question]) -> list[Reply]:
    """A data part names its question. Anything else answers the oldest, and approves nothing."""
    if not questions:
        raise UnsupportedOperationError("The task has no open question to answer.")
    data = data_of(message.parts)
    named = [each for each in data if isinstance(each, dict) and _is_reply(each)]
    if not named:
        question = next((each for each in questions if each.kind != "approval"), None)
        if question is None:
            raise InvalidParamsError(_needs_approval(questions[0]))
        structure = data[0] if len(data) == 1 else data or None
        return [Reply(question=question.id, text=text_of(message.parts), data=structure)]

    unanswered = {question.id: question for question in questions}
    replies = []
    for fields in named:
        try:
            reply = Reply.model_validate(fields, strict=True)
        except ValidationError as error:
            raise InvalidParamsError(f"The reply is not valid: {explain(error)}.") from None
        question = unanswered.pop(reply.question, None)
        if question is None:
            open_ids = ", ".join(each.id for each in questions[:20])
            raise InvalidParamsError(f"{reply.question!r} is not an open question: {open_ids}.")
        if question.kind == "approval" and reply.approve is None:
            raise InvalidParamsError(_needs_approval(question))
        replies.append(reply)
    return replies


def _is_reply(data: dict[str, object]) -> bool:
    return "question" in data and data.keys() <= Reply.model_fields.keys()


def _needs_approval(question: Question) -> str:
    return (
        f"Question {question.id} asks for approval, which text cannot give. Send the data part "
        f'{{"question": "{question.id}", "approve": true}}, or false.'
    )
