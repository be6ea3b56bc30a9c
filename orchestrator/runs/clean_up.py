"""Cancelling the remote tasks that an ended run would leave behind."""

import asyncio
import logging

from a2a.types import a2a_pb2 as pb

from deputize.errors import DeputizeError
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
)
from deputize.remote.patience import Patience
from deputize.remote.peer import Peer
from deputize.runtime import Turn
from deputize.telemetry.content import describe

from .directory import Directory
from .ledger import Ledger, Sent
from .leg import SETTLE_SECONDS

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3600
_LOOK_SECONDS = 60


async def cancel_loose(turn: Turn, directory: Directory) -> None:
    async def cancel(sent: Sent, task_id: str) -> None:
        try:
            peer = await directory.peer(sent.agent)
            if task_id := task_id or await _look_up(peer, sent):
                await _cancel(peer, task_id)
        except DeclinedError:
            pass  # It has ended already, or the agent cannot cancel.
        except DeputizeError as error:
            logger.warning(
                "Task %s: cannot cancel on %s: %s", turn.record.id, sent.agent, describe(error)
            )

    await asyncio.gather(*(cancel(*loose) for loose in Ledger(turn.journal).loose()))


async def _look_up(peer: Peer, sent: Sent) -> str:
    for pause in (0, SETTLE_SECONDS):
        await asyncio.sleep(pause)
        found = await peer.find(sent.message_id, patience=_LOOK_SECONDS)
        if isinstance(found, pb.Task):
            return found.id
    return ""


async def _cancel(peer: Peer, task_id: str) -> None:
    patience = Patience(_PATIENCE_SECONDS)
    while True:
        try:
            await peer.cancel(task_id)
            return
        except BrokenAnswerError as error:
            if error.status < 500:
                raise
            await patience.pause(error)
        except (NotDeliveredError, OutcomeUnknownError) as error:
            await patience.pause(error)
