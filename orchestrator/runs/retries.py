"""A task's retries form one line, so that its remaining steps are never run by two of them."""

import uuid

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.protocol import data_of, files_of, text_of, to_part
from deputize.runtime import Host
from deputize.tasks import TaskRecord, referring_to

from .request import RunRequest


def retry_id(task_id: str) -> str:
    """Two retries that arrive together are given one id, and so become one task."""
    return str(uuid.uuid5(uuid.UUID(task_id), "retry"))


async def line_of(host: Host, task: TaskRecord) -> list[TaskRecord]:
    """A task, its retry, that one's retry, and so on."""
    line = [task]
    while retries := await _retries(host, line[-1]):
        # Release 0.1.0 let a task have several. One that has not failed is the one to go to.
        line.append(next((each for each in retries if not has_failed(each)), retries[-1]))
    return line


async def tried_before(host: Host, retry: TaskRecord, named: str) -> str:
    """The id of the task that a retry goes on from: the one that it names, or a retry of that."""
    line = await line_of(host, await host.log.record(named, retry.owner))
    return next((each.id for each in line if retry_id(each.id) == retry.id), named)


def has_failed(task: TaskRecord) -> bool:
    return task.ended and task.state != pb.TASK_STATE_COMPLETED


async def _retries(host: Host, task: TaskRecord) -> list[TaskRecord]:
    def read(connection: sa.Connection) -> list[TaskRecord]:
        if known := TaskRecord.load(connection, retry_id(task.id)):
            return [known]
        older = (
            TaskRecord.load(connection, task_id)
            for task_id, message in referring_to(connection, task)
            for data in data_of(message.parts)
            if isinstance(data, dict) and data.get("retry") == task.id
        )
        return [each for each in older if each]

    return await host.database.read(read)


async def restate(host: Host, task_id: str, message: pb.Message) -> None:
    """Add its task's goal, files and choices to a retry's message, for whoever reads or lists it.

    The run itself goes by the first message of the line.
    """
    request = (await host.log.received(task_id))[0].request
    parts, named = request.message.parts, {file.name for file in files_of(message.parts)}
    if not text_of(message.parts).strip():
        message.parts.extend(part for part in parts if part.HasField("text"))
    message.parts.extend(
        part for part in parts if any(file.name not in named for file in files_of([part]))
    )
    options = RunRequest.read(request).options
    approve = options.approve_plan or bool(options.plan and options.plan.approve)
    if options.agent or approve:
        message.parts.append(to_part({"agent": options.agent, "approve_plan": approve}))
