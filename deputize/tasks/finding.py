"""Finding tasks by what they hold."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotFoundError

from deputize.tasks.large_parts import LargeParts
from deputize.tasks.reading import UNENDED, ended_before
from deputize.tasks.record import TaskRecord
from deputize.tasks.tables import events, results, tasks


def referring_to(connection: sa.Connection, record: TaskRecord) -> list[tuple[str, pb.Message]]:
    """The ids of the later tasks in a task's context that refer to it, with their first messages.

    They are oldest first, and the messages' large parts are not filled in.
    """
    query = (
        sa.select(tasks.c.id, events.c.payload)
        .join_from(tasks, events)
        .where(tasks.c.context_id == record.context_id, tasks.c.owner == record.owner)
        .where(tasks.c.created_at >= record.created_at, events.c.seq == 1)
        .order_by(tasks.c.created_at)
    )
    return [
        (task_id, message)
        for task_id, payload in connection.execute(query)
        for message in pb.StreamResponse.FromString(payload).task.history[:1]
        if record.id in message.reference_task_ids
    ]


def unfinished_with(connection: sa.Connection, text: str) -> list[str]:
    """The ids of the tasks that have work or a clean-up ahead, and this string in a result."""
    holds = sa.exists().where(
        results.c.task_id == tasks.c.id,
        results.c.by_key.contains(json.dumps(text), autoescape=True),
    )
    unfinished = tasks.c.state.in_(UNENDED) | (tasks.c.pending == sa.true())
    return list(connection.scalars(sa.select(tasks.c.id).where(unfinished, holds)))


def result_in_context(
    connection: sa.Connection, record: TaskRecord, keys: Sequence[str], *, completed: bool = False
) -> Any:
    """The latest result under one of these keys, among the other tasks of a task's context.

    With `completed`, only the tasks that had completed when this one came count.
    """
    others = sa.select(tasks.c.id).where(*_beside(record)).order_by(tasks.c.created_at.desc())
    if completed:
        others = others.where(*ended_before(record), tasks.c.state == pb.TASK_STATE_COMPLETED)
        others = others.order_by(None).order_by(tasks.c.updated_at.desc(), tasks.c.id)
    holds = (results.c.by_key.contains(f"{json.dumps(key)}:", autoescape=True) for key in keys)
    rows = sa.select(results.c.by_key).where(sa.or_(*holds)).order_by(results.c.number.desc())
    for task_id in connection.scalars(others).all():
        with suppress(TaskNotFoundError):  # It has just expired.
            for by_key in connection.scalars(rows.where(results.c.task_id == task_id)).all():
                # A row may hold a key's words without the key, as in an agent's output.
                found = LargeParts(connection, task_id).read_results(by_key)
                if held := [key for key in found if key in keys]:
                    return found[held[-1]]
    return None


def follows_running_task(connection: sa.Connection, record: TaskRecord) -> bool:
    """Whether an earlier task with the same context and address is at work."""
    earlier = sa.tuple_(tasks.c.created_at, tasks.c.id) < (record.created_at, record.id)
    running = (tasks.c.pending == sa.true(), tasks.c.state.in_(UNENDED))
    same = (*_beside(record), tasks.c.address == record.address)
    return bool(connection.scalar(sa.select(sa.exists().where(*same, earlier, *running))))


def _beside(record: TaskRecord) -> list[sa.ColumnElement[bool]]:
    return [
        tasks.c.context_id == record.context_id,
        tasks.c.owner == record.owner,
        tasks.c.id != record.id,
    ]
