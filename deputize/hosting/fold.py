"""What a task's events add up to."""

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

TERMINAL = frozenset(
    {pb.TASK_STATE_COMPLETED, pb.TASK_STATE_FAILED, pb.TASK_STATE_CANCELED, pb.TASK_STATE_REJECTED}
)
INTERRUPTED = frozenset({pb.TASK_STATE_INPUT_REQUIRED, pb.TASK_STATE_AUTH_REQUIRED})
SETTLED = TERMINAL | INTERRUPTED

# A stream may hold only updates after its Task (3.1.2), so a caller's later message reaches
# subscribers in the metadata of the status update that it caused.
REPLY_KEY = "urn:deputize:reply"


class Fold:
    """Applies events to a task in place, each at a cost that does not grow with the task."""

    def __init__(self, task: pb.Task | None = None) -> None:
        self.task = pb.Task()
        self.direct = False
        """The answer was a bare Message, which is then the status's."""
        self._artifacts: dict[str, pb.Artifact] = {}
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

    def _reset(self, task: pb.Task) -> None:
        self.task.CopyFrom(task)
        self._artifacts = {artifact.artifact_id: artifact for artifact in self.task.artifacts}

    def _apply_status(self, update: pb.TaskStatusUpdateEvent) -> None:
        if self.task.status.HasField("message"):
            self.task.history.append(self.task.status.message)
        self.task.status.CopyFrom(update.status)
        if (reply := reply_in(update)) is not None:
            self.task.history.append(reply)
        for key, value in update.metadata.fields.items():
            if key != REPLY_KEY:
                self.task.metadata.fields[key].CopyFrom(value)

    def _apply_artifact(self, update: pb.TaskArtifactUpdateEvent) -> None:
        artifact = self._artifacts.get(update.artifact.artifact_id)
        if artifact is None:
            artifact = self._artifacts[update.artifact.artifact_id] = self.task.artifacts.add()
        elif update.append:
            artifact.parts.extend(update.artifact.parts)
            if update.artifact.HasField("metadata"):
                artifact.metadata.MergeFrom(update.artifact.metadata)
            return
        artifact.CopyFrom(update.artifact)


def reply_in(update: pb.TaskStatusUpdateEvent) -> pb.Message | None:
    """The caller's message that caused a status update, if one did."""
    if REPLY_KEY not in update.metadata.fields:
        return None
    try:
        return ParseDict(MessageToDict(update.metadata.fields[REPLY_KEY]), pb.Message())
    except (ParseError, TypeError, ValueError):
        return None


def state_name(state: int) -> str:
    """A state as people say it: `input-required`."""
    return pb.TaskState.Name(state).removeprefix("TASK_STATE_").lower().replace("_", "-")
