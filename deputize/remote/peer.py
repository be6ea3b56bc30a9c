"""The one client for other agents: any binding, A2A 1.0 or 0.3, however they behave."""

import enum
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Self

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.errors import RemoteError
from deputize.protocol import REPEATS, to_part
from deputize.remote.cards.addresses import choose, keep_to, under
from deputize.remote.cards.finding import find_card
from deputize.remote.cards.ports import is_there, move_to, other_port
from deputize.remote.cards.reading import cautions, read_card
from deputize.remote.concealing import Concealer
from deputize.remote.credentials import secrets_sent
from deputize.remote.errors import BrokenAnswerError, DeclinedError
from deputize.remote.following import RemoteTask
from deputize.remote.outbound import Outbound
from deputize.remote.patience import until_delivered
from deputize.remote.tracker import Update
from deputize.remote.wire import Binding, Operation, Request
from deputize.remote.wire.faults import quote
from deputize.remote.wire.http import JsonRpc, Rest

_MOST_PAGES = 20
_LARGE_MESSAGE_BYTES = 2**20


class Missing(enum.Enum):
    """Why `Peer.find` has no task to show."""

    ABSENT = "absent"
    """The agent lists its tasks with their histories, and the message is in none."""
    UNKNOWN = "unknown"
    """It has no list, or not one that would show the message."""


class Peer:
    """Another agent. Every error is one of `deputize.remote.errors`.

    `patience` is how many seconds a call backs off while the agent is down or busy. A message is
    sent again only if it surely did not arrive.
    """

    def __init__(
        self,
        card: pb.AgentCard,
        outbound: Outbound,
        *,
        auth: httpx.Auth | None = None,
        name: str | None = None,
    ) -> None:
        self.card = card
        self.name = name or quote(card.name)[:64]
        self.recognises_repeats = any(each.uri == REPEATS for each in card.capabilities.extensions)
        interface = choose(card)
        if interface is None:
            raise DeclinedError(f"{self.name}: {cautions(card)[-1]}")
        self.interface = interface
        # An agent of ours may be a network, whose task holds its answer twice.
        ours = self.recognises_repeats
        self.max_answer_bytes = outbound.max_task_bytes if ours else outbound.max_answer_bytes
        self.has_credentials = auth is not None
        self._secrets = secrets_sent(auth)
        self._binding: Binding = _bind(interface, self.name, outbound, auth)

    @classmethod
    async def at(
        cls,
        url: str,
        outbound: Outbound,
        *,
        auth: httpx.Auth | None = None,
        name: str | None = None,
    ) -> Self:
        """The agent at an address. With credentials, it is called at that origin or not at all."""
        fetched = await find_card(url, outbound, auth=auth)
        card = read_card(fetched.document, address=fetched.address).card
        if auth is not None and not keep_to(card, fetched.address):
            # One service has several names, such as localhost and 127.0.0.1.
            for interface in card.supported_interfaces:
                interface.url = under(fetched.address, interface.url)
            keep_to(card, fetched.address)
        elif (port := other_port(card, fetched.address)) and (
            await is_there(card, port, outbound) is False
        ):
            move_to(card, port, fetched.address)
        return cls(card, outbound, auth=auth, name=name)

    def send(
        self,
        message: pb.Message,
        *,
        metadata: Mapping[str, Any] | None = None,
        patience: float = 30,
        chunks: bool = False,
        events: bool = False,
        output_modes: Sequence[str] = (),
    ) -> AsyncGenerator[Update]:
        """Send a message, or with `task_id` set a reply, and see its task through.

        `metadata` is the request's. Once the task has started, no outage ends this: bound it with
        a timeout. `chunks` asks for the text of its artifacts as that is written, and `events`
        for every event.
        """
        message.message_id = message.message_id or str(uuid.uuid4())
        message.role = message.role or pb.ROLE_USER
        request = pb.SendMessageRequest(tenant=self.interface.tenant, message=message)
        if metadata:
            request.metadata.CopyFrom(to_part(dict(metadata)).data.struct_value)
        if output_modes:
            request.configuration.accepted_output_modes.extend(output_modes)
        if self.recognises_repeats and message.ByteSize() >= _LARGE_MESSAGE_BYTES:
            request.configuration.history_length = 0  # It would send the message back.
        return RemoteTask(self, chunks, events).send(request, patience)

    def follow(
        self,
        task_id: str,
        *,
        patience: float = float("inf"),
        chunks: bool = False,
        events: bool = False,
    ) -> AsyncGenerator[Update]:
        """Reattach to a task. Its earlier progress comes again, under the same message ids."""
        return RemoteTask(self, chunks, events).follow(task_id, patience)

    async def get(
        self, task_id: str, *, patience: float = 0, history: int | None = None
    ) -> pb.Task:
        """The task, with so many of its last messages, or with all."""
        request = pb.GetTaskRequest(
            tenant=self.interface.tenant, id=task_id, history_length=history
        )
        return await until_delivered(lambda: self._task_from("GetTask", request), patience)

    async def cancel(self, task_id: str, *, patience: float = 0) -> pb.Task:
        request = pb.CancelTaskRequest(tenant=self.interface.tenant, id=task_id)
        return await until_delivered(lambda: self._task_from("CancelTask", request), patience)

    async def list(
        self, request: pb.ListTasksRequest, *, patience: float = 0
    ) -> pb.ListTasksResponse:
        request.tenant = self.interface.tenant
        return await until_delivered(lambda: self._binding.list(request), patience)

    async def find(
        self, message_id: str, *, task_id: str = "", patience: float = 30
    ) -> pb.Task | Missing:
        """The task that holds a message whose delivery is in doubt. A reply names its `task_id`."""
        try:
            if task_id and _holds(task := await self.get(task_id, patience=patience), message_id):
                return task
            return await self._scan(message_id, patience)
        except RemoteError:
            return Missing.UNKNOWN

    def call(self, operation: Operation, request: Request) -> AsyncGenerator[pb.StreamResponse]:
        """The events of one request. A subclass may watch them, or hold the request back."""
        events = self._binding.call(operation, request)
        return events if self._secrets is None else _without(self._secrets, events)

    async def _task_from(
        self, operation: Operation, request: pb.GetTaskRequest | pb.CancelTaskRequest
    ) -> pb.Task:
        async with aclosing(self.call(operation, request)) as events:
            event = await anext(events)
        if not event.HasField("task"):
            raise BrokenAnswerError(
                f"The agent answered {operation} with something other than a task."
            )
        event.task.id = request.id
        return event.task

    async def _scan(self, message_id: str, patience: float) -> pb.Task | Missing:
        request = pb.ListTasksRequest(page_size=100, history_length=10_000)
        verdict = Missing.ABSENT
        for _ in range(_MOST_PAGES):
            page = await self.list(request, patience=patience)
            for task in page.tasks:
                if not _has_request(task):
                    task = await self.get(task.id, patience=patience)
                if _holds(task, message_id):
                    return task
                if not _has_request(task):
                    verdict = Missing.UNKNOWN
            if not page.next_page_token:
                return verdict
            request.page_token = page.next_page_token
        return Missing.UNKNOWN


def _bind(
    interface: pb.AgentInterface, name: str, outbound: Outbound, auth: httpx.Auth | None
) -> Binding:
    if interface.protocol_binding == "GRPC":
        from deputize.remote.wire.grpc import Grpc

        return Grpc(interface, name, outbound, auth)
    kind = JsonRpc if interface.protocol_binding == "JSONRPC" else Rest
    return kind(interface, name, outbound, auth)


async def _without(
    secrets: Sequence[str], events: AsyncGenerator[pb.StreamResponse]
) -> AsyncGenerator[pb.StreamResponse]:
    """Take out the credentials that an agent repeats, before anything can store or show them."""
    concealer = None
    async with aclosing(events):
        async for event in events:
            # By the first event, the request's own token has been obtained.
            concealer = concealer or Concealer([], secrets, "")
            concealer.apply(event)
            yield event


def _holds(task: pb.Task, message_id: str) -> bool:
    return any(each.message_id == message_id for each in task.history)


def _has_request(task: pb.Task) -> bool:
    """Whether the history goes back to the message that started the task."""
    return bool(task.history) and task.history[0].role == pb.ROLE_USER
