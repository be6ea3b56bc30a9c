"""Having a driver do a turn's work, and ending the task if the driver fails."""

import asyncio
import logging

from a2a.types import a2a_pb2 as pb

from deputize.errors import DeputizeError, RejectedError
from deputize.hosting.log import reading
from deputize.hosting.service import Driver
from deputize.hosting.turn import Turn
from deputize.storage.retry import accepted_work
from deputize.telemetry.content import describe
from deputize.telemetry.tasks import turn_of
from deputize.telemetry.tracing import Span

logger = logging.getLogger(__name__)


async def drive(turn: Turn, driver: Driver) -> None:
    accepted_work.set(True)
    with turn_of(turn.host.name, turn.record, recovered=turn.recovered) as span:
        await _work(turn, driver, span)


async def _work(turn: Turn, driver: Driver, span: Span) -> None:
    record = turn.record
    if not turn.received:
        await turn.catch_up()
    if turn.writer.closed:
        return
    if turn.recovered or record.turn > 1:
        await turn.journal.resume(record.id, record.turn)
        written = await turn.host.database.read(lambda db: reading.keys(db, record.id))
        turn.writer.remember(written)
    state, reason = pb.TASK_STATE_FAILED, ""
    try:
        if record.ended:
            await driver.clean_up(turn)
        else:
            await driver.drive(turn)
    except asyncio.CancelledError:
        if not turn.writer.closed:
            reason = "The agent's work was cancelled from within."
    except (Exception, SystemExit) as error:
        state, reason = _failure(error, record.id, span)
    if record.ended:
        await turn.release(record.received)
    elif reason:
        await turn.end(turn.events.status(state, reason))
    await turn.writer.flush()


def _failure(error: BaseException, task_id: str, span: Span) -> tuple[pb.TaskState, str]:
    """What the caller is told. Only a `DeputizeError` is written for their eyes."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    span.fail(type(error).__name__, describe(error))
    if isinstance(error, DeputizeError):
        logger.info("Task %s failed: %s", task_id, describe(error))
        rejected = isinstance(error, RejectedError)
        return pb.TASK_STATE_REJECTED if rejected else pb.TASK_STATE_FAILED, str(error) or "Failed."
    logger.error("Task %s failed.", task_id, exc_info=error)
    reason = f"The agent failed with an internal error. Its log has the cause, under {task_id}."
    return pb.TASK_STATE_FAILED, reason
