"""One caller's use of the tasks through a door that is not A2A, under the same rules."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import UnsupportedOperationError

from deputize.auth.caller import READ, RUN, Caller
from deputize.hosting import WebHost
from deputize.protocol import SETTLED, check_id, check_message
from deputize.tasks import Incoming


class CallerTasks:
    """Raises RefusedError for a missing scope or a limit, and A2A's errors for a bad request."""

    def __init__(self, host: WebHost, card: pb.AgentCard, caller: Caller) -> None:
        self.caller = caller
        self._tasks = host.tasks
        self._card = card
        self._written_to: set[str] = set()

    async def send(self, message: pb.Message, *, task_id: str | None = None) -> pb.Task:
        """Start a task or reply to one. Returns as soon as the message is stored.

        `task_id` is the id for a new task. If that task is there already, nothing is started.
        """
        self.caller.require(RUN)
        request = pb.SendMessageRequest(message=message)
        check_message(self._card, request)
        incoming = Incoming(request, self.caller, frozenset(), task_id=task_id)
        async with aclosing(self._tasks.send(incoming, wait=False)) as events:
            task = (await anext(events)).task
        self._written_to.add(task.id)
        return task

    async def get(self, task_id: str) -> pb.Task:
        self._check_readable(task_id)
        return await self._tasks.get(task_id, self.caller)

    async def get_for_reply(self, task_id: str) -> pb.Task:
        self.caller.require(RUN)
        return await self._tasks.get(task_id, self.caller)

    async def rejoin(self, task_id: str) -> None:
        """Let the caller follow a task that an earlier request of theirs left waiting."""
        await self.get_for_reply(task_id)
        self._written_to.add(task_id)

    async def follow(self, task_id: str) -> AsyncGenerator[pb.StreamResponse]:
        """Yield the task, then its events until it ends or waits, or the service stops."""
        self._check_readable(task_id)
        with suppress(UnsupportedOperationError):  # It has ended.
            async with aclosing(self._tasks.subscribe(task_id, self.caller)) as events:
                async for event in events:
                    yield event
                    if (event.task.status.state or event.status_update.status.state) in SETTLED:
                        break
            return
        yield pb.StreamResponse(task=await self.get(task_id))

    async def cancel(self, task_id: str) -> pb.Task:
        self.caller.require(RUN)
        task = await self._tasks.cancel(task_id, self.caller)
        self._written_to.add(task_id)
        return task

    async def list(self, request: pb.ListTasksRequest) -> list[pb.Task]:
        self.caller.require(READ)
        check_id(request.context_id, "The context's id")
        return list((await self._tasks.list(request, self.caller)).tasks)

    def _check_readable(self, task_id: str) -> None:
        # As in A2A, whoever may send a message is shown what comes of it.
        if task_id not in self._written_to:
            self.caller.require(READ)
