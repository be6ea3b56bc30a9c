"""A2A's operations, the same on every binding."""

import logging
import uuid
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass

from a2a.server.context import ServerCallContext
from a2a.server.events.event_queue import Event
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import (
    A2AError,
    InternalError,
    InvalidParamsError,
    PushNotificationNotSupportedError,
    TaskNotFoundError,
    UnsupportedOperationError,
    VersionNotSupportedError,
)
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size
from google.protobuf.message import Message as Protobuf

from deputize.auth.caller import READ, RUN, Caller
from deputize.auth.tokens import is_hop
from deputize.errors import RefusedError, StorageError
from deputize.hosting.addresses import CardsAt
from deputize.hosting.card import Cards
from deputize.hosting.operations import TaskOperations, history_asked
from deputize.protocol import Fold, checks, is_draft
from deputize.tasks import Incoming, PushConfigs

logger = logging.getLogger(__name__)


@dataclass
class CallState:
    """What a binding knows of a request. It is `state["call"]` in the SDK's context."""

    caller: Caller
    version: str
    """The A2A-Version that was asked for."""
    served: str | None = None
    """The version that the route speaks, where the SDK does not compare the two itself."""
    refusal: RefusedError | None = None
    """A2A has no error for 403, 429 or 503, so the binding answers with this in its place."""

    understood: bool = False
    """The SDK could read the request, and called the handler."""
    address: str | None = None
    """The NAME of a request to `/agents/NAME/`."""

    @property
    def legacy(self) -> bool:
        return checks.protocol_version(self.version) == "0.3"


class Handler(RequestHandler):
    def __init__(
        self,
        cards: Cards,
        tasks: TaskOperations,
        push: PushConfigs,
        addresses: CardsAt | None = None,
    ) -> None:
        self._addresses = addresses
        self._cards = cards
        self._card = cards.public
        self._tasks = tasks
        self._push = push

    async def on_message_send(
        self, params: pb.SendMessageRequest, context: ServerCallContext
    ) -> pb.Task | pb.Message:
        with self._operation(params, context, RUN) as call:
            fold = Fold()
            wait = not params.configuration.return_immediately
            async with aclosing(await self._send(params, context, call, wait=wait)) as events:
                async for event in events:
                    if not is_draft(event.artifact_update.artifact):
                        fold.apply(event)
            if fold.direct:
                return fold.task.status.message
            return apply_history_length(fold.task, params.configuration)

    async def on_message_send_stream(
        self, params: pb.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with self._operation(params, context, RUN) as call:
            self._check_streaming()
            async with aclosing(
                await self._send(params, context, call, wait=True, streamed=True)
            ) as events:
                async for event in events:
                    if event.HasField("task"):
                        yield apply_history_length(event.task, params.configuration)
                    else:
                        yield _payload(event)

    async def on_subscribe_to_task(
        self, params: pb.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with self._operation(params, context, _to_read(context)) as call:
            self._check_streaming()
            await self._check_address(params.id, call)
            async with aclosing(self._tasks.subscribe(params.id, call.caller)) as events:
                async for event in events:
                    yield _payload(event)

    async def on_get_task(self, params: pb.GetTaskRequest, context: ServerCallContext) -> pb.Task:
        with self._operation(params, context, _to_read(context)) as call:
            validate_history_length(params)
            await self._check_address(params.id, call)
            return await self._tasks.get(params.id, call.caller, history_asked(params))

    async def on_list_tasks(
        self, params: pb.ListTasksRequest, context: ServerCallContext
    ) -> pb.ListTasksResponse:
        with self._operation(params, context, _to_read(context, listing=True)) as call:
            validate_history_length(params)
            checks.check_id(params.context_id, "contextId")
            checks.check_id(call.address or "", "The agent's name")
            if params.HasField("page_size"):
                validate_page_size(params.page_size)
            if params.status not in pb.TaskState.values():
                raise InvalidParamsError("status is not a task state.")
            return await self._tasks.list(params, call.caller, call.address)

    async def on_cancel_task(
        self, params: pb.CancelTaskRequest, context: ServerCallContext
    ) -> pb.Task:
        with self._operation(params, context, RUN) as call:
            await self._check_address(params.id, call)
            return await self._tasks.cancel(params.id, call.caller)

    async def on_create_task_push_notification_config(
        self, params: pb.TaskPushNotificationConfig, context: ServerCallContext
    ) -> pb.TaskPushNotificationConfig:
        with self._operation(params, context, RUN, push=True) as call:
            await self._check_address(params.task_id, call)
            await self._push.check_task(params.task_id, call.caller.owner)
            webhook = await self._push.check(params, legacy=call.legacy)
            await self._push.add(params.task_id, call.caller.owner, webhook)
            return await self._push.get(params.task_id, call.caller.owner, webhook.id)

    async def on_get_task_push_notification_config(
        self, params: pb.GetTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> pb.TaskPushNotificationConfig:
        with self._operation(params, context, READ, push=True) as call:
            await self._check_address(params.task_id, call)
            return await self._push.get(params.task_id, call.caller.owner, params.id)

    async def on_list_task_push_notification_configs(
        self, params: pb.ListTaskPushNotificationConfigsRequest, context: ServerCallContext
    ) -> pb.ListTaskPushNotificationConfigsResponse:
        with self._operation(params, context, READ, push=True) as call:
            await self._check_address(params.task_id, call)
            configs = await self._push.list(params.task_id, call.caller.owner)
            rest = [config for config in configs if config.id > params.page_token]
            page = rest[: params.page_size] if params.page_size > 0 else rest
            token = page[-1].id if len(page) < len(rest) else ""
            return pb.ListTaskPushNotificationConfigsResponse(configs=page, next_page_token=token)

    async def on_delete_task_push_notification_config(
        self, params: pb.DeleteTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> None:
        with self._operation(params, context, RUN, push=True) as call:
            await self._check_address(params.task_id, call)
            await self._push.delete(params.task_id, call.caller.owner, params.id)

    async def on_get_extended_agent_card(
        self, params: pb.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> pb.AgentCard:
        with self._operation(params, context, None) as call:
            if call.address and self._addresses:
                return (await self._addresses(call.address)).extended
            if not self._card.capabilities.extended_agent_card:
                raise UnsupportedOperationError("This agent has no extended card.")
            return self._cards.extended

    async def _send(
        self,
        params: pb.SendMessageRequest,
        context: ServerCallContext,
        call: CallState,
        *,
        wait: bool,
        streamed: bool = False,
    ) -> AsyncGenerator[pb.StreamResponse]:
        validate_history_length(params.configuration)
        checks.check_extensions(self._card, context.requested_extensions)
        checks.check_message(self._card, params)
        if params.message.task_id:
            await self._check_address(params.message.task_id, call)
        webhook = None
        if params.configuration.HasField("task_push_notification_config"):
            self._check_push()
            config = params.configuration.task_push_notification_config
            # A repeat of the request must name the same config, or each event would go twice.
            sent_with = f"{params.message.message_id} {config.url}"
            config.id = config.id or str(uuid.uuid5(uuid.NAMESPACE_URL, sent_with))
            webhook = await self._push.check(config, legacy=call.legacy)
        incoming = Incoming(
            params, call.caller, frozenset(context.requested_extensions), address=call.address
        )
        return self._tasks.send(incoming, webhook, wait=wait, streamed=streamed)

    @contextmanager
    def _operation(
        self, params: Protobuf, context: ServerCallContext, scope: str | None, *, push: bool = False
    ) -> Iterator[CallState]:
        """Check what every operation checks, and keep a bug's text from the caller."""
        call: CallState = context.state["call"]
        call.understood = True
        try:
            if scope:
                call.caller.require(scope)
            version = checks.protocol_version(call.version)
            if call.served not in (None, version):
                raise VersionNotSupportedError(
                    f"This is the A2A {call.served} service, and the request is for {version}."
                )
            if push:
                self._check_push()
            checks.check_required(params)
            yield call
        except A2AError:
            raise
        except RefusedError as error:
            call.refusal = error
            raise InternalError(str(error)) from None
        except StorageError as error:
            logger.error("%s", error)
            call.refusal = RefusedError(str(error), status=503, retry_after=1)
            raise InternalError(str(error)) from None
        except Exception:
            logger.exception("A request failed.")
            raise InternalError from None

    async def _check_address(self, task_id: str, call: CallState) -> None:
        """An agent's address has only the tasks that were sent to it. The service's own has all."""
        if call.address and await self._tasks.address_of(task_id, call.caller) != call.address:
            raise TaskNotFoundError

    def _check_streaming(self) -> None:
        if not self._card.capabilities.streaming:
            raise UnsupportedOperationError("This agent does not stream.")

    def _check_push(self) -> None:
        if not self._card.capabilities.push_notifications:
            raise PushNotificationNotSupportedError


def _to_read(context: ServerCallContext, *, listing: bool = False) -> str:
    """The scope that a read needs.

    A service that runs tasks for a caller must be able to go back to them, though its token holds
    no more than the caller's. It reads by id, which `tasks:run` could learn by cancelling. Only
    the orchestrator lists, to find a task whose id a crash lost.
    """
    caller: Caller = context.state["call"].caller
    acting = is_hop(caller) if listing else bool(caller.actors)
    return RUN if acting and caller.has(RUN) else READ


def _payload(event: pb.StreamResponse) -> Event:
    payload: Event = getattr(event, event.WhichOneof("payload") or "")
    return payload
