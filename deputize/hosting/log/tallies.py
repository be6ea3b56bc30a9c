"""How many tasks of each caller have ended in each state, so that a listing need not count them."""

import random
from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from deputize.hosting.log.tables import tallies

# Replicas add to different rows, or each commit would wait for the others'.
_SHARD = random.SystemRandom().randrange(64)
_ADD = sa.text(
    "INSERT INTO tallies VALUES (:owner, :state, :shard, :tasks) "
    "ON CONFLICT (owner, state, shard) DO UPDATE SET tasks = tallies.tasks + excluded.tasks"
)
_SUM = sa.select(sa.func.sum(tallies.c.tasks)).where(tallies.c.owner == sa.bindparam("owner"))


def add(connection: sa.Connection, owner: str, state: int, tasks: int = 1) -> None:
    connection.execute(_ADD, {"owner": owner, "state": state, "shard": _SHARD, "tasks": tasks})


def remove(connection: sa.Connection, deleted: Iterable[tuple[str, int]]) -> None:
    for (owner, state), tasks in sorted(Counter(deleted).items()):
        add(connection, owner, state, -tasks)


def total(connection: sa.Connection, owner: str, state: int) -> int:
    query = _SUM.where(tallies.c.state == state) if state else _SUM
    return int(connection.scalar(query, {"owner": owner}) or 0)
