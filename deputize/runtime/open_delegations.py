"""The remote tasks that are running or waiting: finding them, and cancelling those left behind."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError

from deputize.errors import DeputizeError
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
)
from deputize.remote.patience import Patience, until_delivered
from deputize.remote.peer import Peer
from deputize.runtime.exchange import SETTLE_SECONDS
from deputize.runtime.host import Host
from deputize.runtime.ledger import Ledger, OpenDelegation, open_delegations
from deputize.runtime.turn import Turn
from deputize.schemas.questions import Reply
from deputize.tasks import unfinished_with
from deputize.tasks.replies import named_replies
from deputize.telemetry.content import describe

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3600
_LOOK_SECONDS = 60


async def open_at(host: Host, agent: str) -> AsyncGenerator[OpenDelegation]:
    """The open delegations to an agent, of all the service's tasks."""
    for task_id in await host.database.read(lambda db: unfinished_with(db, agent)):
        for each in open_delegations(await host.log.results(task_id)):
            if each.agent == agent:
                yield each


async def cancel_open_delegations(
    turn: Turn, connect: Callable[[OpenDelegation], Awaitable[Peer]]
) -> None:
    async def cancel(left: OpenDelegation) -> None:
        try:
            peer = await until_delivered(lambda: connect(left), _PATIENCE_SECONDS)
            if task_id := left.task_id or await _look_up(peer, left.message_id):
                await _cancel(peer, task_id)
        except DeclinedError:
            pass  # It has ended already, or the agent cannot cancel.
        except DeputizeError as error:
            logger.warning(
                "Task %s: cannot cancel on %s: %s", turn.record.id, left.agent, describe(error)
            )

    await asyncio.gather(*map(cancel, Ledger(turn.journal).open_delegations()))


async def replies_in_open_delegations(
    turn: Turn, connect: Callable[[OpenDelegation], Awaitable[Peer]]
) -> list[Reply]:
    async def read(left: OpenDelegation) -> list[Reply]:
        with suppress(DeputizeError, InvalidParamsError):
            task = await (await connect(left)).get(left.task_id)
            sent = (message for message in task.history[1:] if message.role == pb.ROLE_USER)
            return [reply for message in sent for reply in named_replies(message)]
        return []

    begun = [each for each in Ledger(turn.journal).open_delegations() if each.task_id]
    return [reply for replies in await asyncio.gather(*map(read, begun)) for reply in replies]


async def _look_up(peer: Peer, message_id: str) -> str:
    for pause in (0, SETTLE_SECONDS):
        await asyncio.sleep(pause)
        found = await peer.find(message_id, patience=_LOOK_SECONDS)
        if isinstance(found, pb.Task):
            return found.id
    return ""


async def _cancel(peer: Peer, task_id: str) -> None:
    patience = Patience(_PATIENCE_SECONDS)
    while True:
        try:
            await peer.cancel(task_id)
            return
        except (NotDeliveredError, OutcomeUnknownError) as error:
            if isinstance(error, BrokenAnswerError) and error.status < 500:
                raise
            await patience.pause(error)
