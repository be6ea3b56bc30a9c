"""Making a task of ours say what a remote task says, as it said it."""

import hashlib
import uuid
from collections.abc import Mapping

from a2a.types import a2a_pb2 as pb
from google.protobuf.message import DecodeError
from google.protobuf.struct_pb2 import Struct

from deputize.protocol import (
    INTERRUPTED,
    SETTLED,
    TERMINAL,
    Fold,
    data_of,
    is_draft,
    is_json,
    progress_of,
    questions_of,
    to_part,
)
from deputize.protocol.events import ADDRESS_KEY, LONG_LIST_KEY, REPLY_KEY
from deputize.remote.concealing import Concealer
from deputize.remote.errors import BrokenAnswerError, TooLargeError
from deputize.remote.frameworks import USED_SINCE
from deputize.runtime.turn import Turn
from deputize.schemas.progress import Asked

# These keys of a task's metadata are notes of our own, about the remote task.
_NOT_COPIED = (ADDRESS_KEY, REPLY_KEY, USED_SINCE)
_NO_VERDICT = {"progress": {"kind": "note", "text": "The agent reports a review of its own."}}


class Mirror:
    """Copies a remote task's progress, artifacts and metadata. The outcome is not its to write.

    `shown` is our task so far. A snapshot is compared with it, so that polling, reattaching and
    resuming add only what is new. `references` maps remote tasks' ids to ours.
    """

    def __init__(
        self,
        turn: Turn,
        agent: str,
        shown: pb.Task,
        concealer: Concealer,
        references: Mapping[str, str],
    ) -> None:
        self.asked: list[pb.Message] = []
        """The questions so far, which a snapshot's history has again."""
        self.bare: list[pb.Message] = []
        """The bare messages since the last event of any other kind."""
        self._turn, self._agent, self._concealer = turn, agent, concealer
        self._references = references
        self._fold = Fold(pb.Task(artifacts=shown.artifacts))
        self._metadata = shown.metadata
        self._progress: list[pb.Message] = []
        self._last_words = pb.Message()
        # An agent may replace an artifact any number of times, and the log keeps each.
        self._limit, self._written = 16 * turn.host.settings.max_body_bytes, 0

    @property
    def has_answer(self) -> bool:
        artifacts = self._fold.task.artifacts
        return any(each.artifact_id == "answer" and not is_draft(each) for each in artifacts)

    def progressed(self, message: pb.Message) -> None:
        """It is written with the event that brought it, which comes next and has its metadata."""
        self._progress.append(message)

    def heard(self, event: pb.StreamResponse, task: pb.Task) -> None:
        """`task` is the remote task after the event."""
        if event.HasField("message"):
            self.bare.append(event.message)
            return
        self.bare = []
        if task.status.state in SETTLED:
            self._last_words.CopyFrom(task.status.message)
        self._turn.set_status(self._turn.events.status(pb.TASK_STATE_WORKING), "started")
        messages, self._progress = self._progress, []
        if event.HasField("artifact_update"):
            self._say(messages, Struct())
            self._attach(event.artifact_update)
        elif event.HasField("task"):
            if task.status.state in INTERRUPTED and not task.status.message.parts:
                del messages[-1:]  # It asks in its history, and that becomes our status.
            self._say(list(filter(self._is_news, messages)), self._changed(task.metadata))
            for artifact in task.artifacts:
                self._bring_up_to(artifact, last=task.status.state in SETTLED)
        elif task.status.state in TERMINAL or event.status_update.status.state in SETTLED:
            self._say(messages, Struct())
        else:
            self._say(messages, event.status_update.metadata)

    def outcome(self, task: pb.Task) -> pb.TaskStatusUpdateEvent:
        """A settled task's status as ours, with the metadata that has yet to be passed on."""
        # Where the agent's own status says nothing, the task has the question that was found.
        message = self._last_words if self._last_words.parts else task.status.message
        if len(self.bare) == 1:
            message = self.bare[0]
        return self._status(task.status.state, message, self._changed(task.metadata)).status_update

    def _is_news(self, message: pb.Message) -> bool:
        if questions_of(message) or LONG_LIST_KEY in message.metadata.fields:
            return False
        self._concealer.apply(copy := pb.Message(parts=message.parts), output=True)
        return all(copy.parts != each.parts for each in self.asked)

    def _say(self, messages: list[pb.Message], metadata: Struct) -> None:
        # A question is asked by our own task, once it can be answered here.
        messages = [each for each in messages if not isinstance(progress_of(each), Asked)]
        if not messages and any(key not in _NOT_COPIED for key in metadata.fields):
            self._turn.set_status(self._status(pb.TASK_STATE_WORKING, pb.Message(), metadata))
        for message in messages:
            key = f"said {hashlib.sha256(message.message_id.encode()).hexdigest()[:16]}"
            extra = metadata if message is messages[-1] else Struct()
            if not self._turn.writer.wrote(key):
                self._turn.set_status(self._status(pb.TASK_STATE_WORKING, message, extra), key)
            elif extra.fields:
                self._say([], extra)

    def _status(
        self, state: pb.TaskState, message: pb.Message, metadata: Struct
    ) -> pb.StreamResponse:
        event = self._turn.events.status(state)
        update = event.status_update
        if message.parts:
            ours = update.status.message
            ours.CopyFrom(self._turn.events.addressed(message))
            ours.message_id, ours.role = ours.message_id or str(uuid.uuid4()), pb.ROLE_AGENT
            known = filter(None, map(self._references.get, message.reference_task_ids))
            ours.reference_task_ids[:] = known
            # It would pass for the word of this network's reviewer.
            for part in filter(_is_verdict, ours.parts):
                part.CopyFrom(to_part(_NO_VERDICT))
        for key, value in metadata.fields.items():
            if key not in _NOT_COPIED:
                update.metadata.fields[key].CopyFrom(value)
        self._concealer.apply(update, output=state in (*INTERRUPTED, pb.TASK_STATE_COMPLETED))
        self._check(event, is_json(update.status.message, update.metadata))
        for key, value in update.metadata.fields.items():
            self._metadata.fields[key].CopyFrom(value)
        return event

    def _changed(self, metadata: Struct) -> Struct:
        (whole := Struct()).CopyFrom(metadata)
        self._concealer.apply(whole)
        known = self._metadata.fields
        return Struct(
            fields={k: v for k, v in whole.fields.items() if k not in known or known[k] != v}
        )

    def _bring_up_to(self, artifact: pb.Artifact, *, last: bool) -> None:
        update = pb.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=last)
        theirs, artifacts = update.artifact, self._fold.task.artifacts
        theirs.artifact_id = theirs.artifact_id or theirs.name or "artifact"
        self._concealer.apply(theirs, output=True)
        ours = next((each for each in artifacts if each.artifact_id == theirs.artifact_id), None)
        if ours == theirs:
            return
        if ours is not None and len(theirs.parts) > len(ours.parts):
            (start := pb.Artifact()).CopyFrom(theirs)
            del start.parts[len(ours.parts) :]
            if start == ours:
                update.append = True
                del theirs.parts[: len(ours.parts)]
        self._attach(update)

    def _attach(self, theirs: pb.TaskArtifactUpdateEvent) -> None:
        event = pb.StreamResponse(artifact_update=theirs)
        update, ids = event.artifact_update, self._turn.events
        update.task_id, update.context_id = ids.task_id, ids.context_id
        self._concealer.apply(update, output=True)
        self._check(event, is_json(update.artifact, update.metadata))
        self._fold.apply(event)
        self._turn.writer.add(event)

    def _check(self, event: pb.StreamResponse, json: bool) -> None:
        """Refuse what would make our task one that no client can read."""
        serialized = event.SerializeToString()
        self._written += len(serialized)
        if self._written > self._limit:
            raise TooLargeError.of(self._agent, self._limit)
        try:
            pb.StreamResponse.FromString(serialized)
        except DecodeError:
            json = False
        if not json:
            raise BrokenAnswerError(f"{self._agent} sent NaN, infinity or data nested too deeply.")


def _is_verdict(part: pb.Part) -> bool:
    match data_of([part]):
        case [{"progress": {"kind": "reviewed"}}]:
            return True
    return False
