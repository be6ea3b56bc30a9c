"""The MCP server over the orchestrator's own tasks."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from deputize.client.messages import goal_message, reply_message
from deputize.client.task import STATES, State, Task
from deputize.errors import DeputizeError, RefusedError
from deputize.hosting import WebHost
from deputize.mcp_server.network import NetworkAccess
from deputize.mcp_server.server import Context, make_server
from deputize.protocol import File, Fold, progress_of
from deputize.schemas.progress import Progress

from ...registry import Registry, find_agents
from ..caller_tasks import CallerTasks


def make_endpoint(
    host: WebHost, registry: Registry, card: pb.AgentCard
) -> StreamableHTTPSessionManager:
    """It keeps no session, so a restart or another replica serves the next request as well."""

    @asynccontextmanager
    async def reach(context: Context) -> AsyncIterator[NetworkAccess]:
        request: Any = context.request
        caller = request.scope["caller"]
        try:
            yield _LocalNetwork(CallerTasks(host, card, caller), registry)
        except RefusedError as error:
            # The answer has begun, so the gate will not see this refusal.
            peer = request.client.host if request.client else None
            host.admission.refused(error, peer=peer, target="POST /mcp", caller=caller)
            raise
        except A2AError as error:
            raise DeputizeError(error.message) from None

    return StreamableHTTPSessionManager(
        make_server(reach),
        stateless=True,
        # The gate has checked Host and Origin, against the operator's settings.
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        max_request_body_size=host.settings.max_body_bytes,
    )


class _LocalNetwork:
    def __init__(self, tasks: CallerTasks, registry: Registry) -> None:
        self._tasks, self._registry = tasks, registry

    async def agents(self, query: str, limit: int) -> list[dict[str, Any]]:
        return await find_agents(self._registry, query, limit, self._tasks.caller)

    async def submit(
        self, goal: str, *, files: Iterable[File], context: str | None, **options: Any
    ) -> Task:
        given = {name: value for name, value in options.items() if value}
        return Task(await self._tasks.send(goal_message(goal, files, context, given)))

    async def events(self, task_id: str) -> AsyncGenerator[Progress | Task]:
        fold = Fold()
        async with aclosing(self._tasks.follow(task_id)) as updates:
            async for update in updates:
                fold.apply(update)
                if update.HasField("task"):
                    for event in Task(update.task).progress:
                        yield event
                elif progress := progress_of(update.status_update.status.message):
                    yield progress
        yield Task(fold.task)

    async def get(self, task_id: str) -> Task:
        return Task(await self._tasks.get(task_id))

    async def get_for_reply(self, task_id: str) -> Task:
        return Task(await self._tasks.get_for_reply(task_id))

    async def tasks(self, *, state: State | None, context: str | None, limit: int) -> list[Task]:
        status = STATES[state] if state else None
        request = pb.ListTasksRequest(
            context_id=context, status=status, page_size=limit, history_length=0
        )
        return [Task(task) for task in await self._tasks.list(request)]

    async def reply(self, task_id: str, text: str, *, question: str | None, **fields: Any) -> Task:
        task = await self.get_for_reply(task_id)
        return Task(await self._tasks.send(reply_message(task, question, fields | {"text": text})))

    async def cancel(self, task_id: str) -> Task:
        return Task(await self._tasks.cancel(task_id))
