"""Seeing one remote task through, from its message to its outcome."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from typing import Protocol

from a2a.types import a2a_pb2 as pb

from deputize.errors import RemoteError
from deputize.protocol import INTERRUPTED
from deputize.remote.errors import (
    BrokenAnswerError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
    TaskLostError,
    TooLargeError,
    UnsupportedError,
    is_fault,
    is_outage,
)
from deputize.remote.patience import Patience
from deputize.remote.tracker import Tracker, Update, shows_an_answered_question
from deputize.remote.wire import Operation, Request
from deputize.retry import backoff

# How long a stream is read after its last word: to reuse the connection, and for stragglers.
LINGER_SECONDS = 0.25
# The same after a bare message, which some agents follow with more.
MESSAGE_SECONDS = 5.0
# After this much silence the task is looked up, in case the stream is dead but open.
SILENCE_SECONDS = 10.0
# How long an unchanged question counts as stale, where it has no timestamp to tell by.
STALE_SECONDS = 30.0
_SLOWEST_POLL = 2.0
_MOST_FAULTS = 8
_GAP_PATIENCE = 60.0


class Callee(Protocol):
    """What is needed of a `Peer`."""

    name: str
    card: pb.AgentCard
    interface: pb.AgentInterface
    recognises_repeats: bool
    max_answer_bytes: int

    async def get(self, task_id: str, *, history: int | None = None) -> pb.Task: ...

    def call(self, operation: Operation, request: Request) -> AsyncGenerator[pb.StreamResponse]: ...


class RemoteTask:
    """Sees one task through. It streams where it can, reattaches when cut off, and else polls."""

    def __init__(self, peer: Callee, chunks: bool, events: bool) -> None:
        self._peer, self._ours = peer, peer.recognises_repeats
        self._tracker = Tracker(
            peer.name, limit=peer.max_answer_bytes, ours=self._ours, chunks=chunks, events=events
        )
        self._streams = peer.card.capabilities.streaming
        # While a2a-sdk 0.3 has a second subscriber it stores each chunk twice, so there we poll.
        self._subscribes = self._streams and (
            self._ours or peer.interface.protocol_version == "1.0"
        )
        self._heard = False
        self._from_snapshot = False
        self._history: int | None = None

    async def send(self, request: pb.SendMessageRequest, patience: float) -> AsyncGenerator[Update]:
        tracker, waiting, message = self._tracker, Patience(patience), request.message
        closed = False
        while not (closed or self._heard):
            operation: Operation = "SendStreamingMessage" if self._streams else "SendMessage"
            if not self._streams:  # So that the task's id is known at once.
                request.configuration.return_immediately = True
            try:
                if message.task_id and not self._ours and tracker.answered is None:
                    tracker.answered = await self._question(message.task_id)
                async with aclosing(self._read(operation, request)) as updates:
                    async for update in updates:
                        yield update
                closed = True
            except RemoteError as error:
                if self._heard:
                    if not self._can_follow_after(error):
                        raise
                elif isinstance(error, NotDeliveredError):
                    await waiting.pause(error)
                elif isinstance(error, UnsupportedError) and self._streams and not self._ours:
                    # Its card promised too much, and nothing was started.
                    self._streams = self._subscribes = False
                else:
                    raise
        for update in await self._fill_gaps(missed=False):
            yield update
        if tracker.settled or (closed and tracker.messages):
            yield tracker.outcome()
            return
        # An agent that keeps no tasks may send artifacts and nothing else.
        whole = closed and bool(tracker.task.artifacts) and not tracker.task.status.state
        try:
            if not tracker.task.id:
                raise BrokenAnswerError(
                    f"{tracker.agent} answered with neither a task nor a result."
                )
            async with aclosing(self.follow(tracker.task.id, float("inf"))) as updates:
                async for update in updates:
                    yield update
        except (TaskLostError, UnsupportedError, BrokenAnswerError):
            if not whole:
                raise
            yield tracker.outcome()

    async def follow(self, task_id: str, patience: float) -> AsyncGenerator[Update]:
        tracker, began = self._tracker, time.monotonic()
        waiting, faults = None, 0
        while True:
            try:
                task = await self._look(task_id, time.monotonic() - began)
                waiting, faults = None, 0
                for update in tracker.apply(pb.StreamResponse(task=task)) if task else ():
                    yield update
                if tracker.settled:
                    break
                if task is None or (self._subscribes and task.status.state not in INTERRUPTED):
                    async with aclosing(self._subscribe(task_id)) as updates:
                        async for update in updates:
                            yield update
                    for update in await self._fill_gaps(missed=not self._from_snapshot):
                        yield update
                    if tracker.settled or tracker.messages:
                        break
                # Polling adds at most a tenth to the time that the task takes.
                await asyncio.sleep(min(0.02 + (time.monotonic() - began) / 10, _SLOWEST_POLL))
            except RemoteError as error:
                faults += is_fault(error)
                if not (is_outage(error) or is_fault(error)) or faults > _MOST_FAULTS:
                    raise
                waiting = waiting or Patience(patience)
                await waiting.pause(error)
        yield tracker.outcome()

    async def _look(self, task_id: str, waited: float) -> pb.Task | None:
        """The task as it stands, or None if the agent can only stream it."""
        tracker = self._tracker
        tracker.messages = []
        try:
            task = await self._get(task_id)
        except UnsupportedError:
            if self._streams:
                return None
            raise
        if not self._heard and not self._ours and shows_an_answered_question(task):
            tracker.answered = task.status
        if waited > STALE_SECONDS and not (self._heard and task.status.HasField("timestamp")):
            tracker.answered = None
        return task

    async def _get(self, task_id: str) -> pb.Task:
        """If its history makes a task too large, it is read without, and from then on polled."""
        try:
            return await self._peer.get(task_id, history=self._history)
        except TooLargeError:
            if self._history is not None:
                raise
        # To a2a-sdk 0.3, a length of 0 means all. A subscription always begins with all.
        self._history, self._subscribes = 1, False
        return await self._get(task_id)

    async def _subscribe(self, task_id: str) -> AsyncGenerator[Update]:
        request = pb.SubscribeToTaskRequest(tenant=self._peer.interface.tenant, id=task_id)
        try:
            async with aclosing(self._read("SubscribeToTask", request)) as updates:
                async for update in updates:
                    yield update
        except (DeclinedError, BrokenAnswerError):
            # The task ended meanwhile, or it cannot be subscribed to. Polling tells which.
            self._streams = self._subscribes = self._ours

    async def _fill_gaps(self, *, missed: bool) -> Iterable[Update]:
        """Fetch a settled task if its stream may not have told all.

        A subscription that starts with no snapshot has `missed` what came before. And some
        agents store their output, or their question, without ever streaming it.
        """
        tracker, task = self._tracker, self._tracker.task
        if self._ours or not (tracker.settled and task.id):
            return ()
        done = task.status.state == pb.TASK_STATE_COMPLETED
        bare = self._streams and not (task.artifacts if done else task.status.message.parts)
        if not (missed or bare):
            return ()
        # A status message is an answer of sorts, and not worth waiting to better.
        answered = bool(task.status.message.parts) and not missed
        waiting = Patience(_GAP_PATIENCE)
        while True:
            try:
                whole = await self._get(task.id)
                break
            except RemoteError as error:
                if answered or not is_outage(error):
                    return ()
                # Never NotDeliveredError, which would invite the caller to send the work again.
                await waiting.pause(OutcomeUnknownError(f"The result cannot be fetched. {error}"))
        return tracker.apply(pb.StreamResponse(task=whole)) if tracker.settles(whole.status) else ()

    async def _read(self, operation: Operation, request: Request) -> AsyncGenerator[Update]:
        tracker, loop = self._tracker, asyncio.get_running_loop()
        deadline, first = None, True
        async with aclosing(self._peer.call(operation, request)) as events:
            while True:
                try:
                    event = await self._next(events, deadline)
                except RemoteError:
                    if tracker.settled:
                        return
                    raise
                if event is None:
                    return
                if first:
                    self._from_snapshot, first = event.HasField("task"), False
                self._heard = self._heard or operation != "SubscribeToTask"
                for update in tracker.apply(event):
                    yield update
                if tracker.settled:
                    deadline = loop.time() + LINGER_SECONDS
                else:
                    deadline = loop.time() + MESSAGE_SECONDS if tracker.messages else None

    async def _next(
        self, events: AsyncGenerator[pb.StreamResponse], deadline: float | None
    ) -> pb.StreamResponse | None:
        """The next event, or None if the stream has closed or has nothing more to give."""
        if deadline is None and (self._ours or not self._tracker.task.id):
            return await anext(events, None)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline) as scope:
                if deadline is not None:  # It comes before any silence would be noticed.
                    return await anext(events, None)
                watchers = []
                timer = asyncio.get_running_loop().call_later(
                    SILENCE_SECONDS,
                    lambda: watchers.append(asyncio.create_task(self._watch(scope))),
                )
                try:
                    return await anext(events, None)
                finally:
                    timer.cancel()
                    for watcher in watchers:
                        watcher.cancel()
        return None

    async def _watch(self, scope: asyncio.Timeout) -> None:
        """End a silent stream once its task has settled; sooner might stop the work."""
        for pause in backoff(2 * SILENCE_SECONDS, 120):
            with suppress(RemoteError):
                if self._tracker.settles((await self._get(self._tracker.task.id)).status):
                    scope.reschedule(0)
                    return
            await asyncio.sleep(pause)

    def _can_follow_after(self, error: RemoteError) -> bool:
        # An error event is how a2a-sdk reports a crashed executor, whose task may never end.
        return bool(self._tracker.task.id) and (
            is_outage(error) or (self._ours and isinstance(error, DeclinedError))
        )

    async def _question(self, task_id: str) -> pb.TaskStatus | None:
        try:
            status = (await self._get(task_id)).status
        except (DeclinedError, OutcomeUnknownError):
            return None  # The reply itself will meet the same fault, and report it.
        return status if status.state in INTERRUPTED else None
