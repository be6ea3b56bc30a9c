"""A peer whose calls keep its agent's health up to date, and obey its circuit breaker."""

import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.errors import RemoteError
from deputize.remote.errors import (
    CredentialError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
)
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.remote.updates import Update
from deputize.remote.wire import Binding, Operation, Request

from .health import Health
from .record import Entry


class WatchedPeer(Peer):
    def __init__(
        self, entry: Entry, outbound: Outbound, auth: httpx.Auth | None, health: Health
    ) -> None:
        super().__init__(entry.card, outbound, auth=auth, name=entry.record.name)
        self._binding = _Watched(self._binding, self.name, health)
        self._health = health

    def send(
        self,
        message: pb.Message,
        *,
        metadata: Mapping[str, Any] | None = None,
        patience: float = 30,
    ) -> AsyncGenerator[Update]:
        return self._counted(super().send(message, metadata=metadata, patience=patience))

    def follow(self, task_id: str, *, patience: float = float("inf")) -> AsyncGenerator[Update]:
        return self._counted(super().follow(task_id, patience=patience))

    async def _counted(self, updates: AsyncGenerator[Update]) -> AsyncGenerator[Update]:
        self._health.load += 1
        try:
            async for update in updates:
                yield update
        finally:
            self._health.load -= 1
            await updates.aclose()


class _Watched:
    def __init__(self, binding: Binding, agent: str, health: Health) -> None:
        self._binding, self._agent, self._health = binding, agent, health

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        health, began = self._health, time.monotonic()
        # Only new work is held back. A task that has started must still be followed or cancelled.
        new = isinstance(request, pb.SendMessageRequest) and not request.message.task_id
        if new and (wait := health.admit()):
            resting = f"{self._agent} keeps failing, so it is being rested. {health.last_error}"
            raise NotDeliveredError(resting, retry_after=wait)
        answered = False
        try:
            async with aclosing(self._binding.call(operation, request)) as events:
                async for event in events:
                    if not answered:
                        health.answered(time.monotonic() - began if new else None)
                        answered = True
                    yield event
        except RemoteError as error:
            self._note(error, new)
            raise

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        return await self._binding.list(request)

    def _note(self, error: RemoteError, new: bool) -> None:
        health = self._health
        match error:
            case NotDeliveredError(busy=True) if error.retry_after is not None:
                health.last_error = str(error)  # It said when to come back, maybe to one caller.
            case NotDeliveredError():
                health.failed(str(error), unreachable=not error.busy)
            case OutcomeUnknownError() | DeclinedError(reason="INTERNAL_ERROR"):
                health.failed(str(error))
            case _ if new or isinstance(error, CredentialError):
                health.last_error = str(error)
