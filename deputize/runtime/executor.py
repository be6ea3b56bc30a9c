"""Driving an unchanged a2a-sdk `AgentExecutor`."""

import asyncio
import logging
from collections.abc import Iterator

from a2a.auth.user import User
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events.event_queue import Event, EventQueue
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError, InternalError, TaskNotFoundError
from google.protobuf.struct_pb2 import Struct

from deputize.auth.caller import Caller
from deputize.errors import TaskError
from deputize.protocol import INTERRUPTED, TERMINAL, is_json
from deputize.runtime.driver import Driver
from deputize.runtime.turn import Turn
from deputize.tasks import reading
from deputize.telemetry.content import describe

logger = logging.getLogger(__name__)

_Update = pb.TaskStatusUpdateEvent | pb.TaskArtifactUpdateEvent
_CANCEL_SECONDS = 10
_MAX_REFERENCES = 20


class ExecutorDriver(Driver):
    """Calls `execute` once for each message, one at a time, as the SDK's own handler does."""

    asks_questions = False
    direct = True
    cleans_up = True

    def __init__(self, executor: AgentExecutor) -> None:
        self._executor = executor

    async def drive(self, turn: Turn) -> None:
        record = turn.record
        if turn.recovered and record.state in INTERRUPTED:
            await turn.release(record.handled + 1)
            return
        if turn.recovered and not turn.host.settings.safe_to_rerun:
            raise TaskError(
                "The service stopped while this task was running. Its executor cannot be resumed "
                "and is not declared safe to run again, so part of the work may have been done."
            )
        queue = _Queue(turn)
        try:
            await self._executor.execute(await _request_context(turn), queue)
        except InternalError:
            raise
        except A2AError as error:
            # The executor chose this error, and its words, for the caller.
            raise TaskError(error.message) from error
        if queue.state in INTERRUPTED:
            await turn.release(record.handled + 1)
        elif queue.state not in TERMINAL:
            raise TaskError("The agent returned without finishing the task.")

    async def clean_up(self, turn: Turn) -> None:
        try:
            async with asyncio.timeout(_CANCEL_SECONDS):
                await self._executor.cancel(await _request_context(turn), _Queue(turn))
        except Exception as error:
            # Many executors do not support `cancel` and raise. `execute` has been stopped anyway.
            logger.info("Task %s: the executor's cancel raised %s", turn.record.id, describe(error))


async def _request_context(turn: Turn) -> RequestContext:
    record = turn.record
    received = turn.received[min(record.handled, len(turn.received) - 1)]
    task = None
    if record.handled or record.ended:
        task = await turn.host.database.read(
            lambda connection: reading.snapshot(connection, record.id, record.seq)
        )
    related = []
    for task_id in received.request.message.reference_task_ids[:_MAX_REFERENCES]:
        try:
            related.append((await turn.host.log.get(task_id, record.owner))[1])
        except TaskNotFoundError:
            continue
    call = ServerCallContext(
        user=_User(turn.caller),
        state={"headers": {}},
        tenant=received.request.tenant,
        requested_extensions=set(received.extensions),
    )
    return RequestContext(call, received.request, record.id, record.context_id, task, related)


class _User(User):
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def is_authenticated(self) -> bool:
        return True

    @property
    def user_name(self) -> str:
        return self._caller.owner


class _Queue(EventQueue):
    """Writes an executor's events to the log, under the ids that the server gave the task."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.state: int = pb.TASK_STATE_WORKING

    async def enqueue_event(self, event: Event) -> None:
        if self.state in TERMINAL:
            return
        if not isinstance(event, pb.Message | pb.Task | _Update):
            raise TaskError(f"The agent sent a {type(event).__name__}, which is no A2A 1.0 event.")
        if isinstance(event, pb.Message):
            _check_json(event)
            self.state = pb.TASK_STATE_COMPLETED
            await self._turn.end_with_message(event)
            return
        for update in self._updates(event) if isinstance(event, pb.Task) else [event]:
            self._write(update)
        await self._turn.writer.keep_pace()

    def _write(self, update: _Update) -> None:
        ids = self._turn.events
        if isinstance(update, pb.TaskArtifactUpdateEvent):
            _check_json(update.artifact, update.metadata)
            event = pb.StreamResponse(artifact_update=update)
            event.artifact_update.task_id = ids.task_id
            event.artifact_update.context_id = ids.context_id
        else:
            _check_json(update.status.message, update.metadata)
            event = pb.StreamResponse(status_update=update)
            copy = event.status_update
            copy.task_id, copy.context_id = ids.task_id, ids.context_id
            self.state = copy.status.state = copy.status.state or pb.TASK_STATE_WORKING
            if copy.status.HasField("message"):
                copy.status.message.task_id = ids.task_id
                copy.status.message.context_id = ids.context_id
        self._turn.writer.add(event)

    def _updates(self, task: pb.Task) -> Iterator[_Update]:
        """A stream has one Task, at its start, so an executor's is sent as what it changes."""
        status = pb.TaskStatus()
        status.CopyFrom(task.status)
        if self._turn.record.handled:
            # On a later turn this is the task that it was given, and says nothing new of its past.
            if status.state not in TERMINAL | INTERRUPTED:
                status.state = pb.TASK_STATE_WORKING
        else:
            for message in task.history:
                if message.role == pb.ROLE_AGENT and message != status.message:
                    said = pb.TaskStatus(state=pb.TASK_STATE_WORKING, message=message)
                    yield pb.TaskStatusUpdateEvent(status=said)
        for artifact in task.artifacts:
            yield pb.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True)
        metadata = task.metadata if task.HasField("metadata") else None
        yield pb.TaskStatusUpdateEvent(status=status, metadata=metadata)


def _check_json(content: pb.Message | pb.Artifact, *metadata: Struct) -> None:
    if not is_json(content, *metadata):
        raise TaskError("The agent sent a number that JSON cannot hold: NaN or infinity.")
