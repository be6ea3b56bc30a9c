"""Answering one `POST /ag-ui`."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError, TaskNotCancelableError, TaskNotFoundError
from ag_ui.core import BaseEvent, RunAgentInput
from ag_ui.encoder import EventEncoder
from pydantic import ValidationError
from sse_starlette.sse import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from deputize.errors import explain

from ..caller_tasks import CallerTasks
from .requests import context_of, goal_of, reply_of, task_resumed
from .translation import Translation


async def serve_run(tasks: CallerTasks, scope: Scope, receive: Receive, send: Send) -> None:
    """A request that cannot run gets an HTTP error. A client that leaves stops no task."""
    body = (await Request(scope, receive).body()).removeprefix(b"\xef\xbb\xbf")
    async with aclosing(_run(tasks, body)) as events:
        response: Response
        try:
            response = EventSourceResponse(_encoded(await anext(events), events), sep="\n")
        except ValidationError as error:
            response = _error(400, f"This is not an AG-UI RunAgentInput: {explain(error)}.")
        except ValueError as error:
            response = _error(400, f"Cannot run this: {error}.")
        except A2AError as error:
            response = _error(404 if isinstance(error, TaskNotFoundError) else 400, error.message)
        await response(scope, receive, send)


async def _run(tasks: CallerTasks, body: bytes) -> AsyncGenerator[BaseEvent]:
    run = RunAgentInput.model_validate_json(body)
    task_id, after = await _act(tasks, run)
    async with aclosing(tasks.follow(task_id)) as updates:
        translation = Translation(run, (await anext(updates)).task)
        for event in translation.begin(after):
            yield event
        async for update in updates:
            for event in translation.take(update):
                yield event
    for event in translation.finish():
        yield event


async def _act(tasks: CallerTasks, run: RunAgentInput) -> tuple[str, str | None]:
    """Do what a run asks. Returns its task, and the last message that the client knows of."""
    context_id = context_of(run, tasks.caller.owner)
    if run.resume and any(entry.status == "cancelled" for entry in run.resume):
        task = await tasks.get_for_reply(task_resumed(run.resume))
        if task.context_id != context_id:
            raise ValueError("the interrupt is not of this thread")
        with suppress(TaskNotCancelableError):
            await tasks.cancel(task.id)
        return task.id, task.status.message.message_id
    if message := reply_of(run, context_id) if run.resume else goal_of(run, context_id):
        return (await tasks.send(message)).id, message.message_id
    if latest := await tasks.list(pb.ListTasksRequest(context_id=context_id, page_size=1)):
        return latest[0].id, None
    raise ValueError("its last message is not the user's, and the thread has no task to follow")


async def _encoded(first: BaseEvent, rest: AsyncIterator[BaseEvent]) -> AsyncIterator[bytes]:
    encoder = EventEncoder()
    yield encoder.encode(first).encode()
    async for event in rest:
        yield encoder.encode(event).encode()


def _error(status: int, message: str) -> Response:
    # Not a RefusedError: the audit log would keep the message, which may quote the request.
    return JSONResponse({"error": {"code": status, "message": message}}, status)
