"""A task's events: making them, and what they add up to."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict, ParseError

from deputize.protocol.parts import from_value, to_part
from deputize.protocol.proto_json import to_dict

TERMINAL = frozenset(
    {pb.TASK_STATE_COMPLETED, pb.TASK_STATE_FAILED, pb.TASK_STATE_CANCELED, pb.TASK_STATE_REJECTED}
)
INTERRUPTED = frozenset({pb.TASK_STATE_INPUT_REQUIRED, pb.TASK_STATE_AUTH_REQUIRED})
SETTLED = TERMINAL | INTERRUPTED

# A stream may hold only updates after its Task (3.1.2), so a caller's later message reaches
# subscribers in the metadata of the status update that it caused.
REPLY_KEY = "urn:deputize:reply"
# In an artifact's metadata, it marks text that is still being written and may be taken back.
DRAFT_KEY = "urn:deputize:draft"
# Beside it, this marks text that its writer does not mean to take back.
FIRM_KEY = "urn:deputize:firm"
# In a task's metadata, it names the agent at whose address on the network the task was sent.
ADDRESS_KEY = "urn:deputize:address"
# In a waiting status's message, it counts the questions of a list too long to keep in the history.
LONG_LIST_KEY = "urn:deputize:long-list"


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
        event.status_update.metadata[REPLY_KEY] = to_dict(self.addressed(message))
        return event

    def status(self, state: pb.TaskState, *contents: Any) -> pb.StreamResponse:
        event = pb.StreamResponse()
        update = event.status_update
        update.task_id, update.context_id = self.task_id, self.context_id
        update.status.state = state
        if contents:
            self._write_message(update.status.message, contents)
        return event

    def artifact(
        self, name: str, contents: Iterable[Any], *, append: bool = False, last: bool = True
    ) -> pb.StreamResponse:
        event = pb.StreamResponse()
        update = event.artifact_update
        update.task_id, update.context_id = self.task_id, self.context_id
        update.append, update.last_chunk = append, last
        update.artifact.artifact_id = update.artifact.name = name
        update.artifact.parts.extend(map(to_part, contents))
        return event

    def draft(self, name: str, text: str, *, append: bool, firm: bool = False) -> pb.StreamResponse:
        event = self.artifact(name, [text], append=append, last=False)
        event.artifact_update.artifact.metadata[DRAFT_KEY] = True
        if firm:
            event.artifact_update.artifact.metadata[FIRM_KEY] = True
        return event

    def message(self, contents: Iterable[Any]) -> pb.Message:
        message = pb.Message()
        self._write_message(message, contents)
        return message

    def addressed(self, message: pb.Message) -> pb.Message:
        copy = pb.Message()
        copy.CopyFrom(message)
        copy.task_id, copy.context_id = self.task_id, self.context_id
        return copy

    def _write_message(self, message: pb.Message, contents: Iterable[Any]) -> None:
        message.message_id, message.role = str(uuid.uuid4()), pb.ROLE_AGENT
        message.task_id, message.context_id = self.task_id, self.context_id
        message.parts.extend(map(to_part, contents))


def _empty_list(waiting: pb.Message) -> None:
    """Leave only what came with the questions. Each has an earlier message of its own."""
    del waiting.parts[:2]
    waiting.parts.insert(0, to_part({"questions": []}))


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Fold:
    """Applies events to a task in place, each at a cost that does not grow with the task."""

    def __init__(self, task: pb.Task | None = None, *, history: bool = True) -> None:
        """Without `history`, no later message is added to it."""
        self.task = pb.Task()
        self.direct = False
        """The answer was a bare Message, which is then the status's."""
        self._history = history
        self._artifacts: dict[str, pb.Artifact] = {}
        self._has_drafts = False
        self._covered: dict[str, bytes] = {}
        """The artifacts in whose place a draft stands."""
        if task is not None:
            self._reset(task)

    def apply(self, event: pb.StreamResponse) -> None:
        match event.WhichOneof("payload"):
            case "artifact_update":
                self._apply_artifact(event.artifact_update)
            case "status_update":
                self._apply_status(event.status_update)
            case "task":
                self._reset(event.task)
            case "message":
                self.direct = True
                self.task.status.state = pb.TASK_STATE_COMPLETED
                self.task.status.message.CopyFrom(event.message)

    def artifact(self, artifact_id: str) -> pb.Artifact:
        return self._artifacts[artifact_id]

    def _reset(self, task: pb.Task) -> None:
        self.task.CopyFrom(task)
        self._artifacts = {artifact.artifact_id: artifact for artifact in self.task.artifacts}
        self._has_drafts = any(map(is_draft, self._artifacts.values()))

    def _apply_status(self, update: pb.TaskStatusUpdateEvent) -> None:
        task, status = self.task, self.task.status
        if self._history and status.HasField("message"):
            if status.state in INTERRUPTED and LONG_LIST_KEY in status.message.metadata.fields:
                _empty_list(status.message)
            task.history.append(status.message)
        status.CopyFrom(update.status)
        if self._has_drafts and status.state in SETTLED:
            self._take_back_drafts()
        for key in update.metadata.fields if update.HasField("metadata") else ():
            if key != REPLY_KEY:
                task.metadata.fields[key].CopyFrom(update.metadata.fields[key])
            elif self._history and (reply := reply_in(update)) is not None:
                task.history.append(reply)

    def _take_back_drafts(self) -> None:
        """Leave the task as the log has it, from which drafts are deleted."""
        for draft in list(filter(is_draft, self.task.artifacts)):
            if covered := self._covered.get(draft.artifact_id):
                draft.ParseFromString(covered)
            else:
                self._artifacts.pop(draft.artifact_id, None)
                self.task.artifacts.remove(draft)
        self._covered.clear()
        self._has_drafts = False

    def _apply_artifact(self, update: pb.TaskArtifactUpdateEvent) -> None:
        self._has_drafts = self._has_drafts or is_draft(update.artifact)
        artifact = self._artifacts.get(update.artifact.artifact_id)
        if artifact is None:
            artifact = self._artifacts[update.artifact.artifact_id] = self.task.artifacts.add()
        elif update.append:
            artifact.parts.extend(update.artifact.parts)
            if update.artifact.HasField("metadata"):
                artifact.metadata.MergeFrom(update.artifact.metadata)
            return
        elif is_draft(update.artifact) and not is_draft(artifact):
            self._covered[artifact.artifact_id] = artifact.SerializeToString()
        artifact.CopyFrom(update.artifact)


def is_draft(artifact: pb.Artifact) -> bool:
    """A task keeps no draft once it has ended or waits."""
    return DRAFT_KEY in artifact.metadata.fields


def reply_in(update: pb.TaskStatusUpdateEvent) -> pb.Message | None:
    """The caller's message that caused a status update, if one did."""
    if REPLY_KEY not in update.metadata.fields:
        return None
    try:
        return ParseDict(from_value(update.metadata.fields[REPLY_KEY]), pb.Message())
    except (ParseError, TypeError, ValueError):
        return None


def state_name(state: int) -> str:
    """A state as people say it: `input-required`."""
    return pb.TaskState.Name(state).removeprefix("TASK_STATE_").lower().replace("_", "-")
