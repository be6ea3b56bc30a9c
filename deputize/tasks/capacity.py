"""Holding each caller to `max_running_tasks`, in the transaction that adds a task."""

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.errors import RefusedError
from deputize.storage import GROUP_SIZE, REPLICAS
from deputize.tasks.tables import tasks

_RUNNING = sa.select(sa.func.count()).where(
    tasks.c.state.in_([pb.TASK_STATE_SUBMITTED, pb.TASK_STATE_WORKING]),
    tasks.c.owner == sa.bindparam("owner"),
    tasks.c.pending,
)
# No replica has more tasks on their way to a commit than one group holds.
_UNSEEN = (
    sa.select(sa.func.count() * sa.bindparam("group", type_=sa.Integer))
    .select_from(REPLICAS)
    .scalar_subquery()
)
_NEAR = _RUNNING.scalar_subquery() + _UNSEEN >= sa.bindparam("limit", type_=sa.BigInteger)
_KEY = sa.func.hashtextextended(
    sa.func.concat(sa.func.current_schema(), " running ", sa.cast(sa.bindparam("owner"), sa.Text)),
    0,
)
_SHARE = sa.select(sa.case((_NEAR, False), else_=sa.func.pg_try_advisory_xact_lock_shared(_KEY)))
_IS_NEAR = sa.select(_NEAR)
_TAKE = sa.select(sa.func.pg_try_advisory_xact_lock(_KEY))


class ContendedError(RefusedError):
    """Another replica is adding a task of this caller's, so they cannot be counted just now."""


def check_capacity(connection: sa.Connection, owner: str, limit: int) -> None:
    """Raise RefusedError unless the caller may start one more task.

    SQLite has one writer, so its count is exact. Replicas cannot see each other's open
    transactions. They add tasks side by side while even those could not reach the limit, and one
    at a time from there. None waits for the lock, since that would hold up its other writes.
    """
    values = {"owner": owner, "limit": limit, "group": GROUP_SIZE}
    if connection.dialect.name == "postgresql":
        if connection.scalar(_SHARE, values) and not connection.scalar(_IS_NEAR, values):
            return
        if not connection.scalar(_TAKE, values):
            raise ContendedError("Your running tasks cannot be counted.", status=503, retry_after=1)
    if (connection.scalar(_RUNNING, values) or 0) >= limit:
        raise RefusedError(
            f"You have {limit} tasks running, which is the limit (max_running_tasks).",
            status=429,
            retry_after=1,
        )
