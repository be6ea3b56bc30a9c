"""Who asked for a task, where it was sent on with credentials that are not theirs.

Each service that delegates adds a mark for its own caller to the request's metadata. A mark is
salted, so an agent can test it against a person, and cannot tell that two tasks are one person's.
Any caller can make marks up, so they may only ever withhold an approval.
"""

import hashlib

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.auth.decisions import person_of
from deputize.tasks.tables import messages

SUBMITTERS = "submitters"
_MOST = 64
_MAX_LENGTH = 200


def marks_to_send(request: pb.SendMessageRequest, owner: str, salt: str) -> list[str]:
    """Those that a task's first request brought, and one for its owner."""
    return [*_marks(request), _mark(salt, owner)]


def was_sent_for(connection: sa.Connection, task_id: str, owner: str) -> bool:
    query = sa.select(messages.c.envelope).where(messages.c.task_id == task_id)
    envelope = connection.scalar(query.order_by(messages.c.seq).limit(1))
    marks = _marks(pb.SendMessageRequest.FromString(envelope or b""))
    return any(each == _mark(each.rpartition(":")[0], owner) for each in marks)


def _marks(request: pb.SendMessageRequest) -> list[str]:
    """The last, since whatever a caller made up comes before the mark that names her."""
    if SUBMITTERS not in request.metadata.fields:
        return []
    given = request.metadata.fields[SUBMITTERS].list_value.values[-_MOST:]
    return [each.string_value[:_MAX_LENGTH] for each in given]


def _mark(salt: str, owner: str) -> str:
    return f"{salt}:{hashlib.sha256(f'{salt} {person_of(owner)}'.encode()).hexdigest()[:32]}"
