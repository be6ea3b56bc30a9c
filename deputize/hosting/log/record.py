"""A task's row, and the ways in which it may change."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from pydantic import TypeAdapter

from deputize.hosting.events import Entry, Events
from deputize.hosting.fold import INTERRUPTED, TERMINAL
from deputize.hosting.log import tallies
from deputize.hosting.log.tables import events, tasks
from deputize.schemas.questions import Question, Reply

QUESTIONS = TypeAdapter(list[Question])
REPLIES = TypeAdapter(list[Reply])

_SELECT = sa.select(tasks).where(tasks.c.id == sa.bindparam("task_id"))
_LOCK = _SELECT.with_for_update()
_UPDATE = tasks.update().where(tasks.c.id == sa.bindparam("task_id"))
_INSERT = tasks.insert()
_INSERT_EVENTS = events.insert()


@dataclass(frozen=True)
class Received:
    """A caller's message, with the request that it came in."""

    request: pb.SendMessageRequest
    extensions: frozenset[str] = frozenset()
    replies: Sequence[Reply] = ()


@dataclass
class Record:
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


_COLUMNS = [column.name for column in fields(Record)]


@dataclass
class Change:
    """What one transaction does to one task. Every write to the log goes through `save`."""

    record: Record
    entries: list[Entry] = field(default_factory=list)
    new: bool = False
    received: Received | None = None
    """The caller's message that made the change, if one did."""

    def __post_init__(self) -> None:
        self._before = dict(vars(self.record))

    @property
    def starts_turn(self) -> bool:
        return self.new or self.record.turn != self._before["turn"]

    def append(self, *entries: Entry) -> None:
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
        values: dict[str, Any] = {name: getattr(record, name) for name in _COLUMNS}
        if self.new:
            connection.execute(_INSERT, values)
        elif changed := {k: v for k, v in values.items() if v != self._before[k]}:
            connection.execute(_UPDATE, {"task_id": record.id, **changed})
        if record.ended and self._before["state"] not in TERMINAL and not record.direct:
            tallies.add(connection, record.owner, record.state)
        if self.entries:
            rows = [
                {
                    "task_id": record.id,
                    "seq": seq,
                    "key": entry.key,
                    "artifact": entry.state is None,
                    "size": len(entry.payload),
                    "payload": entry.payload,
                }
                for seq, entry in enumerate(self.entries, record.seq - len(self.entries) + 1)
            ]
            connection.execute(_INSERT_EVENTS, rows)
        return self
