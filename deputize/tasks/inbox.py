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

from deputize.auth.caller import Caller
from deputize.protocol import state_name
from deputize.protocol.events import ADDRESS_KEY
from deputize.schemas.questions import Question, Reply
from deputize.tasks.capacity import check_capacity
from deputize.tasks.record import REPLIES, Change, LogEntry, Received, TaskRecord, owned
from deputize.tasks.replies import (
    VERBATIM,
    check_rights,
    decided,
    match_replies,
    named_replies,
    names_verbatim,
)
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
    proven: frozenset[str] = frozenset()
    """The digests of its replies whose decision is signed, or says that time is up."""
    own: bool = False
    """The service wrote it, to record decisions."""
    address: str | None = None
    """The NAME of a message to `/agents/NAME/`."""

    @cached_property
    def digest(self) -> str:
        content = self.request.message.SerializeToString(deterministic=True)
        sender = self.caller.owner + (f"\1{self.address}" if self.address else "")
        return hashlib.sha256(sender.encode() + b"\0" + content).hexdigest()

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
            if not change.entries:
                return change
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
        record.trace, record.address = self.trace, self.address
        change = Change(record, new=True)
        submitted = record.events.submitted(message)
        if self.address:
            submitted.task.metadata[ADDRESS_KEY] = self.address
        change.append(_readable(submitted))
        record.created_at = record.updated_at
        return change

    def _reply(self, connection: sa.Connection, must_answer: bool) -> tuple[Change, list[Reply]]:
        message = self.request.message
        record = owned(connection, message.task_id, self.caller.owner, lock=True)
        if message.context_id and message.context_id != record.context_id:
            raise InvalidParamsError("The message's contextId is not that of its task.")
        questions = record.open_questions
        verbatim = record.address and any(each.id.startswith(VERBATIM) for each in questions)
        ours = not verbatim or names_verbatim(message)
        named = named_replies(message) if must_answer and ours else []
        if named and not (named := self._not_settled(connection, named, questions)):
            return Change(record), []
        if record.ended:
            raise UnsupportedOperationError(
                f"The task is {state_name(record.state)} and takes no more messages. "
                "Start a new task in its context."
            )
        change = Change(record)
        replies = match_replies(message, named, questions) if must_answer else []
        if not self.own:
            check_rights(replies, questions, record.owner, proven=self.proven)
        answered = {reply.question for reply in replies}
        record.open_questions = [each for each in questions if each.id not in answered]
        record.received += 1
        change.append(_readable(record.events.replied(message)))
        if not record.pending:
            record.next_turn()
        return change, replies

    def _not_settled(
        self, connection: sa.Connection, replies: list[Reply], questions: Sequence[Question]
    ) -> list[Reply]:
        """A task that relays a question may reply after it was decided here, or expired here."""
        closed = {reply.question for reply in replies} - {question.id for question in questions}
        settled = decided(connection, self.request.message.task_id) if closed else {}
        for reply in replies:
            if reply.question in settled and not (reply.decision or self.caller.actors):
                raise InvalidParamsError(settled[reply.question].describe(reply.question))
        return [reply for reply in replies if reply.question not in settled]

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
