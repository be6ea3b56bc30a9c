"""A task's row, and the ways in which it may change."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError
from pydantic import TypeAdapter

from deputize.protocol import INTERRUPTED, SETTLED, TERMINAL, Events, is_draft, now_ms
from deputize.schemas.questions import Question, Reply
from deputize.tasks.approvals import keep_in_step
from deputize.tasks.large_parts import LargeParts
from deputize.tasks.tables import events, tasks

QUESTIONS = TypeAdapter(list[Question])
REPLIES = TypeAdapter(list[Reply])
DRAFT = "draft"
"""The key of each event of a draft. They alone are ever deleted from a task that is kept."""

_SELECT = sa.select(tasks).where(tasks.c.id == sa.bindparam("task_id"))
_LOCK = _SELECT.with_for_update()
_UPDATE = tasks.update().where(tasks.c.id == sa.bindparam("task_id"))
_INSERT = tasks.insert()
_INSERT_EVENTS = events.insert()
_DELETE_DRAFTS = events.delete().where(
    events.c.task_id == sa.bindparam("task_id"), events.c.key == DRAFT
)
_INSERT_RESULTS = sa.text(
    "INSERT INTO results SELECT :task_id, coalesce(max(number), 0) + 1, :by_key "
    "FROM results WHERE task_id = :task_id"
)

# Replicas add to different rows, or each commit would wait for the others'.
_SHARD = random.SystemRandom().randrange(64)
_TALLY = sa.text(
    "INSERT INTO tallies VALUES (:owner, :state, :shard, :tasks) "
    "ON CONFLICT (owner, state, shard) DO UPDATE SET tasks = tallies.tasks + excluded.tasks"
)


class LogEntry(NamedTuple):
    """An event as the log stores it."""

    payload: bytes
    """A serialized `StreamResponse`."""
    key: str | None = None
    """Says which event of the agent's this is, so that a replay does not append it again."""
    state: int | None = None
    """The state that it puts the task in; None for an artifact."""
    at: int = 0

    @classmethod
    def of(cls, event: pb.StreamResponse, key: str | None = None) -> "LogEntry":
        """Freeze an event. A status is stamped with the time, which orders the task list."""
        kind = event.WhichOneof("payload")
        if kind == "artifact_update":
            key = DRAFT if is_draft(event.artifact_update.artifact) else key
            return cls(event.SerializeToString(), key)
        at = now_ms()
        if kind == "message":
            return cls(event.SerializeToString(), key, pb.TASK_STATE_COMPLETED, at)
        status = event.task.status if kind == "task" else event.status_update.status
        status.timestamp.FromMilliseconds(at)
        return cls(event.SerializeToString(), key, status.state, at)


@dataclass(frozen=True)
class Received:
    """A caller's message, with the request that it came in."""

    request: pb.SendMessageRequest
    extensions: frozenset[str] = frozenset()
    replies: Sequence[Reply] = ()


@dataclass
class TaskRecord:
    """A row of `tasks`, where the columns are described."""

    id: str
    context_id: str
    owner: str
    caller: str
    state: int = pb.TASK_STATE_SUBMITTED
    created_at: int = 0
    updated_at: int = 0
    waited: int = 0
    seq: int = 0
    turn: int = 1
    pending: bool = True
    epoch: int = 1
    received: int = 1
    handled: int = 0
    questions: str = "[]"
    direct: bool = False
    pushes: bool = False
    trace: str = ""
    stamp: int = 0
    summarized: bool = False
    address: str | None = None

    @classmethod
    def load(cls, connection: sa.Connection, task_id: str, *, lock: bool = False) -> Self | None:
        row = connection.execute(_LOCK if lock else _SELECT, {"task_id": task_id}).first()
        return None if row is None else cls(*row)

    @property
    def ended(self) -> bool:
        return self.state in TERMINAL

    @property
    def events(self) -> Events:
        return Events(self.id, self.context_id)

    @property
    def open_questions(self) -> list[Question]:
        return QUESTIONS.validate_json(self.questions)

    @open_questions.setter
    def open_questions(self, questions: Sequence[Question]) -> None:
        self.questions = QUESTIONS.dump_json(list(questions)).decode()

    def ask(self, question: Question) -> None:
        # Appended as text: a plan may ask hundreds, and each need not parse those before it.
        comma = "" if self.questions == "[]" else ","
        self.questions = f"{self.questions[:-1]}{comma}{question.model_dump_json()}]"

    def next_turn(self) -> None:
        self.turn += 1
        self.epoch += 1
        self.pending = True


def owned(connection: sa.Connection, task_id: str, owner: str, *, lock: bool = False) -> TaskRecord:
    """A caller's task. Someone else's is as unknown as one that never was (3.3.2, 13.1)."""
    record = TaskRecord.load(connection, task_id, lock=lock) if task_id.isprintable() else None
    if record is None or record.owner != owner or record.direct:
        raise TaskNotFoundError
    return record


_COLUMNS = [column.name for column in fields(TaskRecord)]


@dataclass
class Change:
    """What one transaction does to one task. Every write to the log goes through `save`."""

    record: TaskRecord
    entries: list[LogEntry] = field(default_factory=list)
    new: bool = False
    received: Received | None = None
    """The caller's message that made the change, if one did."""
    results: str = ""
    """The results of steps that have finished, as a JSON object."""
    adds_approval: bool = False
    """Saving it put a question in the table `approvals`."""

    def __post_init__(self) -> None:
        self._before = dict(vars(self.record))

    @property
    def starts_turn(self) -> bool:
        return self.new or self.record.turn != self._before["turn"]

    def append(self, *entries: LogEntry) -> None:
        """Add events. A terminal state never changes, so whatever would follow one is dropped."""
        record = self.record
        for entry in entries:
            if record.ended:
                return
            self.entries.append(entry)
            record.seq += 1
            if entry.state is not None:
                if record.state in INTERRUPTED:
                    record.waited += entry.at - record.updated_at
                record.state, record.updated_at = entry.state, entry.at
            if record.ended:
                record.pending, record.questions = False, "[]"

    def save(self, connection: sa.Connection) -> Self:
        record = self.record
        record.summarized = False
        values: dict[str, Any] = {name: getattr(record, name) for name in _COLUMNS}
        if self.new:
            connection.execute(_INSERT, values)
        elif changed := {k: v for k, v in values.items() if v != self._before[k]}:
            connection.execute(_UPDATE, {"task_id": record.id, **changed})
        if record.ended and self._before["state"] not in TERMINAL and not record.direct:
            _tally(connection, record.owner, record.state)
        asked = self._before["questions"], record.questions
        if asked[0] != asked[1] and any('"origin":' in each for each in asked):
            self.adds_approval = keep_in_step(
                connection, record.id, record.owner, record.open_questions
            )
        large = LargeParts(connection, record.id)
        if self.entries:
            rows = [
                {
                    "task_id": record.id,
                    "seq": seq,
                    "key": entry.key,
                    "artifact": entry.state is None,
                    "size": len(entry.payload),
                    "payload": large.store_event(entry.payload),
                }
                for seq, entry in enumerate(self.entries, record.seq - len(self.entries) + 1)
            ]
            connection.execute(_INSERT_EVENTS, rows)
            if record.state in SETTLED:
                connection.execute(_DELETE_DRAFTS, {"task_id": record.id})
        if self.results:
            by_key = large.store_results(self.results)
            connection.execute(_INSERT_RESULTS, {"task_id": record.id, "by_key": by_key})
        return self


def _tally(connection: sa.Connection, owner: str, state: int, count: int = 1) -> None:
    connection.execute(_TALLY, {"owner": owner, "state": state, "shard": _SHARD, "tasks": count})


def untally(connection: sa.Connection, deleted: Iterable[tuple[str, int]]) -> None:
    """Take deleted tasks, each given as its owner and its state, out of the tallies."""
    for (owner, state), count in sorted(Counter(deleted).items()):
        _tally(connection, owner, state, -count)
