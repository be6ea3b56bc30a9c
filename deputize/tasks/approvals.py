"""The table of open approvals, by which a role or a timer finds them without reading any task."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from deputize.auth.caller import Caller
from deputize.auth.decisions import person_of
from deputize.protocol import now_ms
from deputize.schemas.questions import Question
from deputize.tasks.tables import approvals

_FIRST_LOOK_MS = 500


def keep_in_step(
    connection: sa.Connection, task_id: str, owner: str, questions: Sequence[Question]
) -> bool:
    """Make a task's rows those of its open questions, and say whether any is new."""
    wanted = {question.id: question for question in questions if question.origin}
    of_task = approvals.c.task_id == task_id
    query = sa.select(approvals.c.question, approvals.c.digest).where(of_task)
    known = dict(connection.execute(query).all())
    kept = {name for name in known.keys() & wanted.keys() if known[name] == wanted[name].digest}
    if closed := known.keys() - kept:
        connection.execute(approvals.delete().where(of_task, approvals.c.question.in_(closed)))
    if rows := [_row(task_id, owner, each) for each in wanted.values() if each.id not in kept]:
        connection.execute(approvals.insert(), rows)
    return bool(rows)


def _row(task_id: str, owner: str, question: Question) -> dict[str, Any]:
    now = now_ms()
    return {
        "task_id": task_id,
        "question": question.id,
        "digest": question.digest,
        "role": question.approver if question.offered else None,
        "shown": question.model_dump_json(exclude={"data"}),
        "asker": person_of(owner),
        "asked_at": now,
        "expire_at": question.expires and int(question.expires.timestamp() * 1000) + 1,
        "notify_at": now if question.offered else None,
        "look_at": now + _FIRST_LOOK_MS if question.offered_below else None,
    }


def open_to(caller: Caller) -> sa.ColumnElement[bool]:
    """The approvals that a caller may decide.

    If two of a service's tasks have the same question, one has relayed it from the other. Only the
    later is offered, since its owner is the one who asked for the work.
    """
    later = approvals.alias()
    relayed = sa.exists().where(
        later.c.digest == approvals.c.digest,
        later.c.number > approvals.c.number,
        later.c.role.is_not(None),
    )
    return sa.and_(
        approvals.c.role.in_(() if caller.actors else caller.roles),
        approvals.c.asker != person_of(caller.owner),
        ~relayed,
    )
