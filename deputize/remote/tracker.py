"""What an agent's events add up to. This decides, and `following` does the I/O.

A task that is followed gives `Started`, any number of `Progressed`, and then one outcome.
If its chunks are asked for, `Wrote` comes among the `Progressed`.
If its events are, `Heard` follows whatever else each one gives.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

from a2a.types import a2a_pb2 as pb

from deputize.protocol import (
    FIRM_KEY,
    INTERRUPTED,
    SETTLED,
    TERMINAL,
    Fold,
    data_of,
    is_draft,
    state_name,
    text_of,
)
from deputize.remote.errors import TooLargeError
from deputize.remote.frameworks import USED_SINCE, ModelCalls, without_thoughts
from deputize.remote.interrupts import asked_in_artifact
from deputize.remote.output import output_of, spoken, whole_of

# Roughly what holding a message or a chunk costs beyond its content.
_OVERHEAD = 128


@dataclass(frozen=True)
class Started:
    """The remote task's id is known. It comes again if the agent moves to another task."""

    task_id: str
    context_id: str


@dataclass(frozen=True)
class Progressed:
    """A status message. Its id is unique in the task, and the same after a reattach."""

    message: pb.Message
    task: pb.Task
    """The task so far, with its metadata. Later events change it."""


@dataclass(frozen=True)
class Wrote:
    """Text of an artifact that is still being written."""

    artifact: str
    text: str
    append: bool
    """It follows what came before for this artifact. Otherwise it replaces that."""
    firm: bool
    """The agent does not mean to take it back."""


@dataclass(frozen=True)
class Heard:
    """An event as the agent sent it, but that a chunk has the id of the artifact that it is for."""

    event: pb.StreamResponse
    task: pb.Task
    """The task after it. Later events change it."""


@dataclass(frozen=True)
class Completed:
    task: pb.Task
    """Its id is empty if the agent answered with a bare message."""
    output: list[pb.Part]

    @property
    def text(self) -> str:
        return text_of(self.output)


@dataclass(frozen=True)
class Failed:
    """The task failed, was rejected or was canceled; its status says which."""

    task: pb.Task
    reason: str


@dataclass(frozen=True)
class Waiting:
    """The task needs input or authorization. Its status message asks for it."""

    task: pb.Task


Outcome = Completed | Failed | Waiting
Update = Started | Progressed | Wrote | Heard | Outcome


class Tracker:
    """Takes snapshots and updates in any mix, with repeats, and reports each thing once."""

    def __init__(
        self, agent: str, *, limit: int, ours: bool, chunks: bool = False, events: bool = False
    ) -> None:
        self.answered: pb.TaskStatus | None = None
        """The status that we replied to. A snapshot that still shows it is not a new question."""
        self.messages: list[pb.Message] = []
        """The bare messages since the last event of any other kind."""
        self.ours = ours
        """The agent is hosted by Deputize, and needs none of the allowances made for others."""
        self.agent, self._limit = agent, limit
        self._fold = Fold()
        self._said: list[pb.Message] = []
        self._seen: Counter[tuple[str, int]] = Counter()
        self._uses: Counter[str] = Counter()
        self._open: pb.Artifact | None = None
        self._weight = 0
        self._calls = ModelCalls()
        self._chunks, self._events = chunks, events
        self._reported: set[str] = set()
        """The artifacts whose text so far has been given as `Wrote`."""

    @property
    def task(self) -> pb.Task:
        return self._fold.task

    @property
    def settled(self) -> bool:
        return self.settles(self.task.status)

    def settles(self, status: pb.TaskStatus) -> bool:
        """Whether a status is an outcome, which a question that we answered does not."""
        before = self.answered
        return status.state in SETTLED and not (
            before is not None
            and (status.state, status.timestamp) == (before.state, before.timestamp)
            and (not status.HasField("message") or status.message == before.message)
        )

    def apply(self, event: pb.StreamResponse) -> Iterator[Update]:
        size = event.ByteSize()
        if not self.ours:
            self._calls.take(event)
        for update in self._apply(event):
            self._note_usage()
            yield update
        self._note_usage()
        self._weigh(size)
        if self._events:
            yield Heard(event, self.task)

    def _note_usage(self) -> None:
        if self._calls.usage.model_calls:
            self.task.metadata[USED_SINCE] = self._calls.usage.model_dump()

    def _apply(self, event: pb.StreamResponse) -> Iterator[Update]:
        kind = event.WhichOneof("payload")
        if self.task.status.state in TERMINAL and kind != "artifact_update":
            # A terminal state never changes, though some agents send their output after it.
            if event.task.status.state != self.task.status.state:
                return
            if not event.task.status.HasField("message"):
                event.task.status.CopyFrom(self.task.status)
        if kind == "message":
            self.messages.append(event.message)
            return
        if kind == "task":
            yield from self._identify(event.task.id, event.task.context_id)
        elif not self.task.id:
            update = event.status_update if kind == "status_update" else event.artifact_update
            yield from self._identify(update.task_id, update.context_id)
        for message in self.messages:
            yield from self._hear(message)
        self.messages = []
        if kind == "task":
            yield from self._snapshot(event.task)
            self._reported.clear()
            for draft in filter(is_draft, self.task.artifacts if self._chunks else ()):
                yield self._text_so_far(draft)
        elif kind == "artifact_update":
            self._aim(event.artifact_update)
            self._fold.apply(event)
            if self._chunks:
                yield from self._chunk(event.artifact_update)
        else:
            self.answered = None
            self._fold.apply(event)
            status = event.status_update.status
            if status.state not in SETTLED:
                yield from self._hear(status.message)

    def outcome(self) -> Outcome:
        """The outcome, once the task has settled or the agent has no more to say."""
        task, state = self.task, self.task.status.state
        if self.messages and not self.settled:
            task.context_id = task.context_id or self.messages[-1].context_id
            task.status.message.CopyFrom(
                pb.Message(role=pb.ROLE_AGENT, parts=spoken(self.messages))
            )
        elif state in INTERRUPTED:
            if asked := asked_in_artifact(task):
                task.status.message.CopyFrom(pb.Message(role=pb.ROLE_AGENT, parts=asked))
            elif self._said and not task.status.message.parts:
                task.status.message.CopyFrom(self._said[-1])  # It asked in its history.
            return Waiting(task)
        elif state in TERMINAL and state != pb.TASK_STATE_COMPLETED:
            parts = without_thoughts(task.status.message.parts)
            data = data_of(parts)
            reason = text_of(parts).strip() or (json.dumps(data[0]) if data else "")
            if not reason:
                reason = f"{self.agent} gave no reason; its task is {state_name(state)}."
                if self._said and (words := text_of(without_thoughts(self._said[-1].parts))):
                    reason += f" It last said: {words}"
            return Failed(task, reason[:4000])
        task.status.state = pb.TASK_STATE_COMPLETED
        return Completed(task, output_of(task, self._said, ours=self.ours))

    def _identify(self, task_id: str, context_id: str) -> Iterator[Started]:
        if task_id and task_id != self.task.id:
            if self.task.id:
                self.answered = None
            self._fold = Fold(pb.Task(id=task_id, context_id=context_id))
            yield Started(task_id, context_id)

    def _snapshot(self, task: pb.Task) -> Iterator[Progressed]:
        if not task.artifacts:  # Not every agent stores what it streamed.
            task.artifacts.extend(each for each in self.task.artifacts if not is_draft(each))
        self._fold = Fold(task)
        messages, status = list(task.history), task.status
        if messages and _identity(messages[-1]) == _identity(status.message):
            messages.pop()
        if status.state not in SETTLED:
            messages.append(status.message)
        turn: list[pb.Message] = []
        counts: Counter[tuple[str, int]] = Counter()
        for message in messages:
            if message.role == pb.ROLE_USER:
                turn = []
            elif message.parts:
                turn.append(message)
                counts[key := _identity(message)] += 1
                if counts[key] > self._seen[key]:
                    self._said.append(message)
                    yield self._progress(message, key)
        # What was said before the caller's last message is not this turn's output. The history has
        # the true order, unless the agent keeps less of it than we heard.
        earlier = counts.keys() - map(_identity, turn)
        heard = [each for each in self._said if _identity(each) not in earlier]
        self._said = turn if len(turn) >= len(heard) else heard

    def _hear(self, message: pb.Message) -> Iterator[Progressed]:
        if not message.parts or message.role == pb.ROLE_USER:
            return
        key = _identity(message)
        # Some agents give all their chunks one id, or none; then equal chunks are no repeats.
        if not (self._seen[key] and message.message_id and self._uses[message.message_id] == 1):
            self._said.append(message)
            yield self._progress(message, key)

    def _progress(self, message: pb.Message, key: tuple[str, int]) -> Progressed:
        name, digest = key
        self._seen[key] += 1
        self._uses[name] += 1
        if not name or self._uses[name] > 1:
            original, message = message, pb.Message()
            message.CopyFrom(original)
            message.message_id = f"{name}:{digest:08x}:{self._seen[key]}"
        return Progressed(message, self.task)

    def _chunk(self, update: pb.TaskArtifactUpdateEvent) -> Iterator[Wrote]:
        artifact = self._fold.artifact(update.artifact.artifact_id)
        if update.append and artifact.artifact_id in self._reported:
            text = text_of(without_thoughts(update.artifact.parts), "")
            again = update.last_chunk and not self.ours and text == text_of(whole_of(artifact), "")
            yield _wrote(artifact, text, append=not again)
        elif update.last_chunk and not update.append:
            self._reported.discard(artifact.artifact_id)
        elif any(part.HasField("text") for part in update.artifact.parts):
            yield self._text_so_far(artifact)

    def _text_so_far(self, artifact: pb.Artifact) -> Wrote:
        self._reported.add(artifact.artifact_id)
        text = text_of(without_thoughts(artifact.parts), "")
        return _wrote(artifact, text, append=False)

    def _aim(self, update: pb.TaskArtifactUpdateEvent) -> None:
        """Send a chunk with no id, or with a fresh id, to the artifact that it continues."""
        artifact, last = update.artifact, self._open
        if update.append and last and not self.ours and artifact.name in ("", last.name):
            known = artifact.artifact_id == last.artifact_id or any(
                each.artifact_id == artifact.artifact_id for each in self.task.artifacts
            )
            artifact.artifact_id = artifact.artifact_id if known else last.artifact_id
        artifact.artifact_id = artifact.artifact_id or f"artifact-{len(self.task.artifacts)}"
        self._open = None if update.last_chunk else artifact

    def _weigh(self, added: int) -> None:
        self._weight += added + _OVERHEAD
        if self._weight <= self._limit:
            return
        task, kept = self.task, self._said + self.messages
        # What we sent is no part of the answer. Only where it stands in the history matters.
        for message in task.history:
            if message.role == pb.ROLE_USER:
                message.ClearField("parts")
        pieces = len(task.history) + len(kept) + sum(len(each.parts) for each in task.artifacts)
        size = max(task.ByteSize(), sum(each.ByteSize() for each in kept)) + pieces * _OVERHEAD
        if size > self._limit:
            raise TooLargeError.of(self.agent, self._limit)
        # Protobuf frees what was replaced only with the whole message, so start a new one.
        self._fold = Fold(task)
        self._weight = min(size, self._limit * 3 // 4)


def _wrote(artifact: pb.Artifact, text: str, *, append: bool) -> Wrote:
    # A network may yet revise one of its steps, however firm that step's own agent is.
    firm_answer = artifact.artifact_id == "answer" and FIRM_KEY in artifact.metadata.fields
    firm = firm_answer or not is_draft(artifact)
    return Wrote(artifact.name or artifact.artifact_id, text, append, firm)


def _identity(message: pb.Message) -> tuple[str, int]:
    return message.message_id, crc32(text_of(message.parts).encode())


def shows_an_answered_question(task: pb.Task) -> bool:
    """Whether the history ends with a reply, to a question that the status has not moved past."""
    if task.status.state not in INTERRUPTED or len(task.history) < 2:
        return False
    asked = task.status.message
    return task.history[-1].role == pb.ROLE_USER and (
        asked in task.history if asked.parts else task.history[-2].role == pb.ROLE_AGENT
    )
