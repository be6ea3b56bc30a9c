"""How an agent has been answering this process, and the circuit breaker that follows from it."""

import time
from collections.abc import AsyncGenerator, Callable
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
    UnsupportedError,
)
from deputize.remote.outbound import Outbound, origin_of
from deputize.remote.peer import Peer
from deputize.remote.tracker import Update
from deputize.remote.wire import Operation, Request

from .store import Entry

FAILURES_TO_OPEN = 5
_SHORTEST_REST = 1.0
_LONGEST_REST = 15.0
_DOUBT_SECONDS = 30.0


class Health:
    """After enough failures in a row the agent gets a rest, and then one trial at a time."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.load = 0
        """The delegations that are open."""
        self.last_error: str | None = None
        self.latency: float | None = None
        """Seconds to the first answer, as a moving average."""
        self.reachable = True
        self._clock = clock
        self._failures = 0
        self._only_unreachable = True
        self._failing_since = self._failed_at = 0.0
        self._resting_until = 0.0
        self._turns_calls_away = False

    @property
    def healthy(self) -> bool:
        return self.reachable and self._failures < FAILURES_TO_OPEN and not self._turns_calls_away

    @property
    def available(self) -> bool:
        """Whether to give it work while there is a choice."""
        now = self._clock()
        # Nothing checks on an agent that has no card to fetch, so in time it gets another chance.
        answers = self.reachable and not self._turns_calls_away
        worth_trying = answers or now - self._failed_at > _DOUBT_SECONDS
        return worth_trying and self._resting_until <= now

    def admit(self) -> float:
        """0 if new work may be sent now, and else the seconds until it may."""
        wait = self._resting_until - self._clock()
        if wait <= 0 and self._failures >= FAILURES_TO_OPEN:
            self._rest()  # This is the trial; others wait for its result.
        return max(wait, 0)

    def answered(self, seconds: float | None = None) -> None:
        self.reachable, self._failures, self._resting_until = True, 0, 0
        self._only_unreachable, self._turns_calls_away = True, False
        if seconds is not None:
            self.latency = seconds if self.latency is None else 0.8 * self.latency + 0.2 * seconds

    def failed(self, error: str, *, unreachable: bool = False) -> None:
        self.last_error, self._failed_at = error, self._clock()
        self.reachable = not unreachable
        self._only_unreachable &= unreachable
        if self._failures == 0:
            self._failing_since = self._clock()
        self._failures += 1
        if self._failures >= FAILURES_TO_OPEN:
            self._rest()

    def turned_away(self, error: str) -> None:
        """A call failed in a way that its card says nothing of, so only another call clears it."""
        self.last_error, self._failed_at, self._turns_calls_away = error, self._clock(), True

    def registered(self) -> None:
        """It may have been given the right address or credentials."""
        self._turns_calls_away = False

    def served_card(self, seconds: float) -> None:
        """That shows it is up again, though not that calls which it bungled now work."""
        self.reachable = True
        self.latency = self.latency or seconds
        if self._only_unreachable:
            self._failures, self._resting_until = 0, 0

    def _rest(self) -> None:
        now = self._clock()
        # Knocking on a closed port burdens nobody, and an agent that restarts is wanted at once.
        rest = 0 if self._only_unreachable else (now - self._failing_since) / 4
        self._resting_until = now + min(max(rest, _SHORTEST_REST), _LONGEST_REST)


class WatchedPeer(Peer):
    """Its calls keep the agent's health up to date, and obey its circuit breaker."""

    def __init__(
        self, entry: Entry, outbound: Outbound, auth: httpx.Auth | None, health: Health
    ) -> None:
        super().__init__(entry.card, outbound, auth=auth, name=entry.record.name)
        self._health = health
        record = entry.record
        self._token_per_caller = record.auth == "network"
        places = {origin_of(httpx.URL(url)) for url in (record.card_url, self.interface.url) if url}
        self._card_is_elsewhere = len(places) > 1

    def send(self, message: pb.Message, **options: Any) -> AsyncGenerator[Update]:
        return self._counted(super().send(message, **options))

    def follow(self, task_id: str, **options: Any) -> AsyncGenerator[Update]:
        return self._counted(super().follow(task_id, **options))

    async def _counted(self, updates: AsyncGenerator[Update]) -> AsyncGenerator[Update]:
        self._health.load += 1
        try:
            async for update in updates:
                yield update
        finally:
            self._health.load -= 1
            await updates.aclose()

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        health, began = self._health, time.monotonic()
        # Only new work is held back. A task that has started must still be followed or cancelled.
        new = isinstance(request, pb.SendMessageRequest) and not request.message.task_id
        if new and (wait := health.admit()):
            resting = f"{self.name} keeps failing, so it is being rested. {health.last_error}"
            raise NotDeliveredError(resting, retry_after=wait)
        answered = False
        try:
            async with aclosing(super().call(operation, request)) as events:
                async for event in events:
                    if not answered:
                        health.answered(time.monotonic() - began if new else None)
                        answered = True
                    yield event
        except RemoteError as error:
            self._note(error, new)
            raise

    def _note(self, error: RemoteError, new: bool) -> None:
        health = self._health
        match error:
            case NotDeliveredError(busy=True) if error.retry_after is not None:
                health.last_error = str(error)  # It said when to come back, maybe to one caller.
            case NotDeliveredError():
                health.failed(str(error), unreachable=not error.busy)
                if self._card_is_elsewhere and not error.busy:
                    health.turned_away(str(error))
            case CredentialError() if not (error.forbidden and self._token_per_caller):
                health.turned_away(str(error))
            case UnsupportedError(reason="METHOD_NOT_FOUND") if new:
                health.turned_away(str(error))
            case OutcomeUnknownError() | DeclinedError(reason="INTERNAL_ERROR"):
                health.failed(str(error))
            case _ if new or isinstance(error, CredentialError):
                health.last_error = str(error)
