"""Finding tasks by what they hold."""

import json

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.tasks.reading import UNENDED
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
