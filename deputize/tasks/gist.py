"""Reading many tasks for a summary of each, without their large parts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.tasks.large_parts import LargeParts
from deputize.tasks.reading import outlines
from deputize.tasks.record import TaskRecord
from deputize.tasks.tables import results

_PIECE_BYTES = 1024 * 1024


class Gist(NamedTuple):
    """In `task` and `results`, a large part is a short string that stands for it."""

    task: pb.Task
    results: dict[str, Any]
    goal: str
    answer: str
    status: str


def gists(
    connection: sa.Connection, records: Sequence[TaskRecord], characters: int
) -> Iterator[Gist]:
    """One for each record, with the start of each text. The caller holds the rows' locks."""
    tasks = outlines(connection, records, artifacts=True)
    for task, found in zip(tasks, _results(connection, [each.id for each in records]), strict=True):
        large = LargeParts(connection, task.id)
        answer = [p for each in task.artifacts if each.artifact_id == "answer" for p in each.parts]
        texts = (task.history[0].parts, answer, task.status.message.parts)
        yield Gist(task, found, *(large.start_of_text(parts, characters) for parts in texts))


def _results(connection: sa.Connection, task_ids: list[str]) -> Iterator[dict[str, Any]]:
    """Each task's step results. They are read together if they are small."""
    theirs = results.c.task_id.in_(task_ids)
    size = sa.select(sa.func.sum(sa.func.length(results.c.by_key))).where(theirs)
    if len(task_ids) > 1 and (connection.scalar(size) or 0) > _PIECE_BYTES:
        for task_id in task_ids:
            yield from _results(connection, [task_id])
        return
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    query = sa.select(results.c.task_id, results.c.by_key).where(theirs).order_by(results.c.number)
    for task_id, by_key in connection.execute(query).all():
        found[task_id] |= json.loads(by_key)
    yield from (found[task_id] for task_id in task_ids)
