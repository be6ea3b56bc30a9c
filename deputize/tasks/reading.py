"""Queries on the task log."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.protocol import TERMINAL, Fold, reply_in
from deputize.tasks.large_parts import LargeParts, is_file, parts_of, size_when_filled
from deputize.tasks.record import REPLIES, Received, TaskRecord
from deputize.tasks.tables import events, messages, results, tallies, tasks

_PAGE_EVENTS = 1000
_PAGE_BYTES = 1024 * 1024
_LISTED_BYTES = 4 * 1024 * 1024
_GOAL_CHARACTERS = 1000
UNENDED = sorted(set(pb.TaskState.values()) - TERMINAL)

_HOLDS_MESSAGE = sa.and_(events.c.task_id == messages.c.task_id, events.c.seq == messages.c.seq)
_OF_TASK = events.c.task_id == sa.bindparam("task_id")
_AFTER = sa.and_(_OF_TASK, events.c.seq > sa.bindparam("after"))
_SIZES = sa.select(events.c.seq, events.c.size).where(_AFTER).order_by(events.c.seq)
_PAYLOADS = (
    sa.select(events.c.seq, events.c.payload)
    .where(_AFTER, events.c.seq <= sa.bindparam("last"))
    .order_by(events.c.seq)
)


def records(connection: sa.Connection, task_ids: Sequence[str]) -> list[TaskRecord]:
    query = sa.select(tasks).where(tasks.c.id.in_(task_ids))
    return [TaskRecord(*row) for row in connection.execute(query)]


def pending(connection: sa.Connection) -> list[TaskRecord]:
    """The tasks whose turn is due or running."""
    query = sa.select(tasks).where(tasks.c.pending == sa.true())
    return [TaskRecord(*row) for row in connection.execute(query)]


def snapshot(
    connection: sa.Connection, task_id: str, last: int, history: int | None = None
) -> pb.Task:
    """The task as it was after its event number `last`, with so many of its last messages."""
    return latest(connection, task_id, last, history)[0].task


def latest(
    connection: sa.Connection, task_id: str, last: int = 2**31 - 1, history: int | None = None
) -> tuple[Fold, int]:
    """What a task's events add up to, and the number of the last."""
    fold, reached = Fold(history=history != 0), 0
    for seq, payload in connection.execute(
        _PAYLOADS, {"task_id": task_id, "after": 0, "last": last}
    ):
        fold.apply(pb.StreamResponse.FromString(payload))
        reached = seq
    del fold.task.history[: _surplus(fold.task, history)]
    LargeParts(connection, task_id).fill(parts_of(fold.task))
    return fold, reached


def page(
    connection: sa.Connection, task_id: str, after: int, limit: int = _PAGE_EVENTS
) -> list[tuple[int, bytes]]:
    """The next events with their numbers: about a megabyte of them, and at least one if any.

    The numbers have gaps where drafts were deleted.
    """
    last, total, where = after, 0, {"task_id": task_id, "after": after}
    for seq, size in connection.execute(_SIZES.limit(limit), where).all():
        if total >= _PAGE_BYTES:
            break
        last, total = seq, total + size
    large, rows = (
        LargeParts(connection, task_id),
        connection.execute(_PAYLOADS, where | {"last": last}),
    )
    return [(seq, large.read_event(payload)) for seq, payload in rows.all()]


def event(connection: sa.Connection, task_id: str, seq: int) -> pb.StreamResponse | None:
    row = connection.execute(_PAYLOADS, {"task_id": task_id, "after": seq - 1, "last": seq}).first()
    if row is None:
        return None
    return pb.StreamResponse.FromString(LargeParts(connection, task_id).read_event(row.payload))


def keys(connection: sa.Connection, task_id: str) -> set[str]:
    query = sa.select(events.c.key).where(events.c.task_id == task_id, events.c.key.is_not(None))
    return set(connection.scalars(query))


def step_results(connection: sa.Connection, task_id: str) -> dict[str, Any]:
    """The results of a task's finished steps by key, oldest first."""
    query = sa.select(results.c.by_key).where(results.c.task_id == task_id)
    found: dict[str, Any] = {}
    large = LargeParts(connection, task_id)
    for by_key in connection.scalars(query.order_by(results.c.number)).all():
        found |= large.read_results(by_key)
    return found


def received(connection: sa.Connection, task_id: str, *, skip: int = 0) -> list[Received]:
    """The caller's messages to a task, oldest first."""
    query = (
        sa.select(events.c.payload, messages.c.envelope, messages.c.extensions, messages.c.replies)
        .join_from(messages, events, _HOLDS_MESSAGE)
        .where(messages.c.task_id == task_id)
        .order_by(messages.c.seq)
        .offset(skip)
    )
    found = []
    for payload, envelope, extensions, replies in connection.execute(query).all():
        request = pb.SendMessageRequest.FromString(envelope)
        request.message.CopyFrom(_message_in(pb.StreamResponse.FromString(payload)))
        LargeParts(connection, task_id).fill(request.message.parts)
        found.append(
            Received(request, frozenset(extensions.split()), REPLIES.validate_json(replies))
        )
    return found


def listed(
    connection: sa.Connection,
    records: Sequence[TaskRecord],
    page: pb.ListTasksResponse,
    *,
    artifacts: bool,
    history: int | None,
) -> int:
    """Put the first tasks on a page, and say how many of the records that has dealt with.

    A task that would take the page past its bytes is left for the next, unless it is the first.
    """
    room = _LISTED_BYTES
    for done, task in enumerate(outlines(connection, records, artifacts=artifacts)):
        if not task.id:
            continue
        large = LargeParts(connection, task.id)
        with suppress(TaskNotFoundError):
            # A2A keeps the end of a history, and a list of tasks needs its start: what was asked.
            if surplus := _surplus(task, history):
                if goal := large.start_of_text(task.history[0].parts, _GOAL_CHARACTERS):
                    task.metadata["goal"] = goal
                del task.history[:surplus]
            room -= size_when_filled(task)
            if room < 0 and page.tasks:
                return done
            page.tasks.append(task)
            try:
                large.fill(parts_of(page.tasks[-1]))
            except TaskNotFoundError:
                del page.tasks[-1]
    return len(records)


def _surplus(task: pb.Task, history: int | None) -> int:
    return 0 if history is None else max(len(task.history) - history, 0)


def outlines(
    connection: sa.Connection, records: Sequence[TaskRecord], *, artifacts: bool
) -> Iterator[pb.Task]:
    """Each record's task without its large parts, or an empty one if it has been deleted since.

    Small tasks are read together, and no more than about a megabyte ahead.
    """
    wanted = sa.true() if artifacts else ~events.c.artifact
    query = sa.select(events.c.task_id, sa.func.sum(events.c.size)).group_by(events.c.task_id)
    query = query.where(wanted, events.c.task_id.in_([record.id for record in records]))
    sizes = dict(connection.execute(query).all())
    last: dict[str, int] = {}
    total = 0
    for record in records:
        last[record.id] = record.seq
        total += sizes.get(record.id, 0)
        if total < _PAGE_BYTES and record is not records[-1]:
            continue
        rows = sa.select(events.c.task_id, events.c.seq, events.c.payload)
        rows = rows.where(wanted, events.c.task_id.in_(last))
        folds = {task_id: Fold() for task_id in last}
        for task_id, seq, payload in connection.execute(rows.order_by("task_id", "seq")):
            if seq <= last[task_id]:
                folds[task_id].apply(pb.StreamResponse.FromString(payload))
        yield from (fold.task for fold in folds.values())
        last, total = {}, 0


@dataclass(frozen=True)
class Listing:
    """Which of a caller's tasks to list. They come newest first, by their status's time."""

    owner: str
    context_id: str = ""
    state: int = pb.TASK_STATE_UNSPECIFIED
    since: int = 0
    address: str | None = None

    def count(self, connection: sa.Connection) -> int:
        query = sa.select(sa.func.count()).where(*self._conditions())
        if self.context_id or self.since or self.address:
            return connection.scalar(query) or 0
        unended = connection.scalar(query.where(tasks.c.state.in_(UNENDED))) or 0
        ended = sa.select(sa.func.sum(tallies.c.tasks)).where(tallies.c.owner == self.owner)
        if self.state:
            ended = ended.where(tallies.c.state == self.state)
        return unended + int(connection.scalar(ended) or 0)

    def records(
        self, connection: sa.Connection, limit: int, before: tuple[int, str] | None = None
    ) -> list[TaskRecord]:
        query = sa.select(tasks).where(*self._conditions())
        if before:
            query = query.where(sa.tuple_(tasks.c.updated_at, tasks.c.id) < before)
        query = query.order_by(tasks.c.updated_at.desc(), tasks.c.id.desc()).limit(limit)
        return [TaskRecord(*row) for row in connection.execute(query)]

    def _conditions(self) -> list[sa.ColumnElement[bool]]:
        conditions = [tasks.c.owner == self.owner, tasks.c.direct == sa.false()]
        if self.context_id:
            conditions.append(tasks.c.context_id == self.context_id)
        if self.state:
            conditions.append(tasks.c.state == self.state)
        if self.address:
            conditions.append(tasks.c.address == self.address)
        if self.since:
            conditions.append(tasks.c.updated_at >= self.since)
        return conditions


def earlier(
    connection: sa.Connection, record: TaskRecord, limit: int, *, unfinished: bool
) -> list[pb.Task]:
    """The tasks of a context that had completed, or ended at all, when this one came.

    They are for reading as text: they have no large files, and no artifact but the answer.
    """
    query = sa.select(tasks).where(*ended_before(record))
    if not unfinished:
        query = query.where(tasks.c.state == pb.TASK_STATE_COMPLETED)
    query = query.order_by(tasks.c.updated_at.desc()).limit(limit)
    records = [TaskRecord(*row) for row in connection.execute(query)]
    found = []
    for outline in outlines(connection, records[::-1], artifacts=True):
        task = pb.Task(id=outline.id, status=outline.status, history=outline.history)
        task.artifacts.extend(each for each in outline.artifacts if each.artifact_id == "answer")
        for part in filter(is_file, parts_of(task)):
            part.url = ""
        with suppress(TaskNotFoundError):
            LargeParts(connection, task.id).fill(parts_of(task))
            found.append(task)
    return [task for task in found if task.id]


def earlier_messages(
    connection: sa.Connection, record: TaskRecord, limit: int, max_bytes: int
) -> list[pb.Message]:
    """The caller's last messages to the other tasks that had ended in this context, newest first.

    A message that would take their size past `max_bytes` is left out.
    """
    query = (
        sa.select(messages.c.task_id, messages.c.seq, events.c.size)
        .join_from(tasks, messages)
        .join(events, _HOLDS_MESSAGE)
        .where(*ended_before(record))
        .order_by(tasks.c.created_at.desc(), messages.c.seq.desc())
        .limit(limit)
    )
    found = []
    for task_id, seq, size in connection.execute(query).all():
        with suppress(TaskNotFoundError):
            if size <= max_bytes and (held := event(connection, task_id, seq)):
                max_bytes -= size
                found.append(_message_in(held))
    return found


def ended_before(record: TaskRecord) -> list[sa.ColumnElement[bool]]:
    """A task that has ended never changes, so a resumed task finds the same ones."""
    return [
        tasks.c.context_id == record.context_id,
        tasks.c.owner == record.owner,
        tasks.c.id != record.id,
        tasks.c.state.in_(sorted(TERMINAL)),
        tasks.c.updated_at <= record.created_at,
    ]


def _message_in(event: pb.StreamResponse) -> pb.Message:
    return reply_in(event.status_update) or event.task.history[0]
