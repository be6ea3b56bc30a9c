"""Making the events of a task's log."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict

from deputize.hosting.fold import REPLY_KEY
from deputize.parts import to_part


class Entry(NamedTuple):
    """An event as the log stores it."""

    payload: bytes
    """A serialized `StreamResponse`."""
    key: str | None = None
    """Says which event of the agent's this is, so that a replay does not append it again."""
    state: int | None = None
    """The state that it puts the task in; None for an artifact."""
    at: int = 0

    @classmethod
    def of(cls, event: pb.StreamResponse, key: str | None = None) -> "Entry":
        """Freeze an event. A status is stamped with the time, which orders the task list."""
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            return cls(event.SerializeToString(), key)
        at = now_ms()
        if kind == "message":
            return cls(event.SerializeToString(), key, pb.TASK_STATE_COMPLETED, at)
        status = event.task.status if kind == "task" else event.status_update.status
        status.timestamp.FromMilliseconds(at)
        return cls(event.SerializeToString(), key, status.state, at)


@dataclass(frozen=True)
class Events:
    """Makes events that carry one task's ids."""

    task_id: str
    context_id: str

    def submitted(self, message: pb.Message) -> pb.StreamResponse:
        status = pb.TaskStatus(state=pb.TASK_STATE_SUBMITTED)
        task = pb.Task(id=self.task_id, context_id=self.context_id, status=status)
        task.history.append(self.addressed(message))
        return pb.StreamResponse(task=task)

    def replied(self, message: pb.Message) -> pb.StreamResponse:
        event = self.status(pb.TASK_STATE_WORKING)
        event.status_update.metadata[REPLY_KEY] = MessageToDict(self.addressed(message))
        return event

    def status(self, state: pb.TaskState, *contents: Any) -> pb.StreamResponse:
        event = pb.StreamResponse()
        update = event.status_update
        update.task_id, update.context_id = self.task_id, self.context_id
        update.status.state = state
        if contents:
            update.status.message.CopyFrom(self.message(contents))
        return event

    def artifact(
        self, name: str, contents: Iterable[Any], *, append: bool = False, last: bool = True
    ) -> pb.StreamResponse:
        event = pb.StreamResponse()
        update = event.artifact_update
        update.task_id, update.context_id = self.task_id, self.context_id
        update.append, update.last_chunk = append, last
        update.artifact.artifact_id = update.artifact.name = name
        update.artifact.parts.extend(to_part(content) for content in contents)
        return event

    def message(self, contents: Iterable[Any]) -> pb.Message:
        return pb.Message(
            message_id=str(uuid.uuid4()),
            task_id=self.task_id,
            context_id=self.context_id,
            role=pb.ROLE_AGENT,
            parts=[to_part(content) for content in contents],
        )

    def addressed(self, message: pb.Message) -> pb.Message:
        copy = pb.Message()
        copy.CopyFrom(message)
        copy.task_id, copy.context_id = self.task_id, self.context_id
        return copy


def now_ms() -> int:
    return time.time_ns() // 1_000_000
