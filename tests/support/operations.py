"""Sending to a `TaskOperations` in the test's own process."""

import uuid
from contextlib import aclosing

from a2a.types import a2a_pb2 as pb

from deputize.auth.caller import Caller
from deputize.protocol import to_part
from deputize.tasks import Incoming

ALICE, BOB = (Caller(issuer="urn:test", subject=name) for name in ("alice", "bob"))


def incoming(*contents, caller=ALICE, **ids):
    parts = [to_part(each) for each in contents]
    message = pb.Message(message_id=uuid.uuid4().hex, role=pb.ROLE_USER, parts=parts, **ids)
    return Incoming(pb.SendMessageRequest(message=message), caller, frozenset())


async def start(operations, message):
    """The id of the task that the message goes to."""
    async with aclosing(operations.send(message, wait=False)) as events:
        return (await anext(events)).task.id
