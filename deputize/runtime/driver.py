"""Drivers, which do the work of a turn, and what becomes of a task whose driver fails."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.auth.caller import Caller
from deputize.errors import DeputizeError, RefusedError, RejectedError, TaskError
from deputize.remote.peer import Peer
from deputize.retry import accepted_work
from deputize.runtime.context import TaskContext
from deputize.runtime.ledger import Ledger, OpenDelegation
from deputize.runtime.open_delegations import cancel_open_delegations, replies_in_open_delegations
from deputize.runtime.turn import Turn
from deputize.schemas.questions import Reply
from deputize.tasks import turn_of
from deputize.telemetry.content import describe
from deputize.telemetry.tracing import Span

logger = logging.getLogger(__name__)


AgentFunction = Callable[[TaskContext], Awaitable[Any]]
Connect = Callable[[TaskContext, OpenDelegation], Awaitable[Peer]]


class Driver(ABC):
    """Does a service's work, a turn at a time."""

    asks_questions = True
    """A later message must answer an open question. Otherwise each one gets a turn."""
    direct = False
    """It may answer with a bare Message, so a caller sees no task before its first event."""
    delegates = False
    """It calls further agents on its caller's behalf."""
    cleans_up = False
    """A task that is cancelled gets one more turn, for `clean_up`."""

    @abstractmethod
    async def drive(self, turn: Turn) -> None:
        """Work until the task ends or waits. An exception fails the task."""

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> str | None:
        """Raise an A2A error to refuse a new task before it is stored.

        It may give the task's id. If that task exists, the message starts nothing and leads to it.
        """
        return None

    async def admit_at(self, address: str, request: pb.SendMessageRequest, caller: Caller) -> None:
        """The same for a task sent to `/agents/NAME/`, at a service that has such addresses."""
        raise RefusedError("This service stands in for no other agent.", status=404)

    async def clean_up(self, turn: Turn) -> None:  # noqa: B027
        """Undo what a cancelled task left running elsewhere. A crash runs this again."""

    async def replies_below(self, turn: Turn) -> list[Reply]:
        """The replies in the remote tasks that a task waits on. `turn` is only for reading."""
        return []


class FunctionDriver(Driver):
    """Drives an async function.

    One that delegates gives `connect`, which reaches the agent of an open delegation. However
    its task ends, the remote tasks that it leaves open are then cancelled.
    """

    def __init__(
        self, function: AgentFunction, *, direct: bool = False, connect: Connect | None = None
    ) -> None:
        self._function = function
        self.direct = direct
        self._connect = connect
        self.delegates = self.cleans_up = connect is not None

    async def drive(self, turn: Turn) -> None:
        events = turn.events
        if not self.direct:
            turn.set_status(events.status(pb.TASK_STATE_WORKING), "started")
        try:
            answer = await self._function(TaskContext(turn))
        finally:
            turn.needs_clean_up = self.cleans_up and bool(Ledger(turn.journal).open_delegations())
        if self.direct and answer is not None and turn.writer.unused:
            await turn.end_with_message(events.message([answer]))
            return
        if answer is not None:
            turn.writer.add(events.artifact("answer", [answer]))
        await turn.end(events.status(pb.TASK_STATE_COMPLETED))

    async def clean_up(self, turn: Turn) -> None:
        if self._connect is not None:
            await cancel_open_delegations(turn, partial(self._connect, TaskContext(turn)))

    async def replies_below(self, turn: Turn) -> list[Reply]:
        if self._connect is None:
            return []
        return await replies_in_open_delegations(turn, partial(self._connect, TaskContext(turn)))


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
        await turn.resume()
    state, reason, denied = pb.TASK_STATE_FAILED, "", False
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
        denied = isinstance(error, TaskError) and error.denied
    if record.ended:
        await turn.release(record.received)
    elif reason:
        event = turn.events.status(state, reason)
        if denied:
            event.status_update.metadata["denied"] = True
        await turn.end(event)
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
