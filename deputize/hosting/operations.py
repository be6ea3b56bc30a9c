"""What a caller can do with tasks, whichever door the request came through."""

import asyncio
import base64
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, UnsupportedOperationError

from deputize.auth.audit import audit
from deputize.auth.caller import Caller
from deputize.errors import RefusedError
from deputize.hosting.approvals import Approvals
from deputize.protocol import SETTLED, TERMINAL, Fold, state_name
from deputize.retry import backoff, until_stored
from deputize.runtime import Host, TurnRunner
from deputize.storage import CommitInDoubtError
from deputize.tasks import (
    Change,
    ContendedError,
    Follower,
    Incoming,
    LogEntry,
    Webhook,
    owned,
    reading,
    span_attributes,
)
from deputize.telemetry import tracing

_DEFAULT_PAGE = 50
# How long a caller who will not wait is kept, in case the answer is a bare Message.
_DIRECT_SECONDS = 1
# The same for a stream at an agent's address. a2a-sdk's client gives up after five.
_DIRECT_STREAM_SECONDS = 3
_CONTENDED_TRIES = 50


class TaskOperations:
    def __init__(self, host: Host, runner: TurnRunner, approvals: Approvals) -> None:
        self._host = host
        self._approvals = approvals
        self._log = host.log
        self._driver = runner.driver
        self._runner = runner
        self._streams: Counter[str] = Counter()

    def open_streams(self) -> int:
        return self._streams.total()

    async def send(
        self,
        incoming: Incoming,
        webhook: Webhook | None = None,
        *,
        wait: bool = True,
        streamed: bool = False,
    ) -> AsyncGenerator[pb.StreamResponse]:
        """Take a message. Yields one Message, or a Task and its events until it ends or waits."""
        with self._stream_of(incoming.caller):
            change = await self._accept_traced(incoming, webhook)
            with self._log.follow(change.record.id) as follower:
                if change.new:
                    fold = Fold()
                    fold.apply(pb.StreamResponse.FromString(change.entries[0].payload))
                    follower.start_after(1)
                else:
                    fold = await self._snapshot(follower, incoming.request.configuration)
                first, address = None, change.record.address
                if self._driver.direct or address:
                    seconds = _DIRECT_STREAM_SECONDS if streamed and address else None
                    first = await self._first_event(follower, seconds if wait else _DIRECT_SECONDS)
                if first is not None and first.HasField("message"):
                    yield first
                    return
                if first is not None and (not wait or _is_submitted(first)):
                    fold.apply(first)
                    first = None
                if fold.direct:
                    yield pb.StreamResponse(message=fold.task.status.message)
                    return
                yield pb.StreamResponse(task=fold.task)
                state = fold.task.status.state
                del change, fold  # Each has a copy of the message, and the task may take hours.
                while wait and state not in SETTLED and (event := first or await follower.next()):
                    first, state = None, event.status_update.status.state or state
                    yield event

    async def subscribe(self, task_id: str, caller: Caller) -> AsyncGenerator[pb.StreamResponse]:
        """Yields the task as it is, then every later event until it ends (3.1.6)."""
        with self._stream_of(caller), self._log.follow(task_id) as follower:
            record, task = await self._log.get(task_id, caller.owner)
            if record.ended:
                raise UnsupportedOperationError(
                    f"The task is {state_name(record.state)}, so it has no more events. Get it."
                )
            follower.start_after(record.seq)
            yield pb.StreamResponse(task=task)
            while event := await follower.next():
                yield event
                if event.status_update.status.state in TERMINAL:
                    return

    async def get(self, task_id: str, caller: Caller, history: int | None = None) -> pb.Task:
        """The task, with so many of its last messages, or with all."""
        return (await self._log.get(task_id, caller.owner, history))[1]

    async def address_of(self, task_id: str, caller: Caller) -> str | None:
        return (await self._log.record(task_id, caller.owner)).address

    async def cancel(self, task_id: str, caller: Caller, *, owner: str = "") -> pb.Task:
        """Cancel the caller's own task, or for an operator, one of `owner`'s."""
        owner = owner or caller.owner
        # Whoever did not cancel their own task is told what became of it.
        words = () if owner == caller.owner else ("An operator canceled the task.",)

        def cancel(connection: sa.Connection) -> Change:
            change = Change(owned(connection, task_id, owner, lock=True))
            record = change.record
            if record.ended:
                raise TaskNotCancelableError(f"The task is already {state_name(record.state)}.")
            change.append(LogEntry.of(record.events.status(pb.TASK_STATE_CANCELED, *words)))
            record.epoch += 1
            if self._driver.cleans_up:
                record.next_turn()
            return change.save(connection)

        await self._log.write(cancel)
        audit(self._host, "task.canceled", caller, task=task_id)
        return (await self._log.get(task_id, owner))[1]

    async def list(
        self, request: pb.ListTasksRequest, caller: Caller, address: str | None = None
    ) -> pb.ListTasksResponse:
        size = request.page_size or _DEFAULT_PAGE
        before = _read_cursor(request.page_token) if request.page_token else None
        since = -(-request.status_timestamp_after.ToNanoseconds() // 1_000_000)
        listing = reading.Listing(
            caller.owner, request.context_id, request.status, since, address=address
        )

        def read(connection: sa.Connection) -> pb.ListTasksResponse:
            records = listing.records(connection, size + 1, before)
            page = pb.ListTasksResponse(page_size=size, total_size=listing.count(connection))
            done = reading.listed(
                connection,
                records[:size],
                page,
                artifacts=request.include_artifacts,
                history=history_asked(request),
            )
            if done < len(records):
                cursor = f"{records[done - 1].updated_at} {records[done - 1].id}"
                page.next_page_token = base64.urlsafe_b64encode(cursor.encode()).decode()
            return page

        return await self._host.database.read(read)

    async def _accept_traced(self, incoming: Incoming, webhook: Webhook | None) -> Change:
        if incoming.request.message.task_id or not tracing.is_on():
            return await self._accept(incoming, webhook)
        with tracing.span("accept task", {}, kind="SERVER") as span:
            change = await self._accept(replace(incoming, trace=tracing.save()), webhook)
            span.set(span_attributes(change.record))
            return change

    async def _accept(self, incoming: Incoming, webhook: Webhook | None) -> Change:
        if not incoming.request.message.task_id:
            try:
                if self._runner.draining:
                    raise RefusedError("The service is stopping.", status=503, retry_after=1)
                if incoming.address:
                    await self._driver.admit_at(incoming.address, incoming.request, incoming.caller)
                elif task_id := await self._driver.admit(incoming.request, incoming.caller):
                    incoming = replace(incoming, task_id=task_id)
            except Exception:
                # What was accepted once stays accepted, whatever has changed since.
                if await self._host.database.read(incoming.repeated) is None:
                    raise
        elif self._driver.asks_questions:
            proven = await self._approvals.proven(incoming.request.message)
            incoming = replace(incoming, proven=proven)
        for pause in islice(backoff(0.005, 0.1, jitter=0.9), _CONTENDED_TRIES):
            try:
                return await self._store(incoming, webhook)
            except ContendedError:
                await asyncio.sleep(pause)
        return await self._store(incoming, webhook)

    async def _store(self, incoming: Incoming, webhook: Webhook | None) -> Change:
        asks, limit = self._driver.asks_questions, self._host.settings.max_running_tasks

        def store(connection: sa.Connection) -> Change:
            change = incoming.store(connection, must_answer=asks, max_running=limit)
            if webhook is not None:
                webhook.save(connection, change.record, delivered=change.record.seq - 1)
            return change

        try:
            change = await self._log.write(store)
        except CommitInDoubtError:
            # A refusal would tell the caller that it is safe to give the work to another agent.
            change = await until_stored(lambda: self._log.write(store))
        self._audit(change, incoming.caller)
        return change

    def _audit(self, change: Change, caller: Caller) -> None:
        task = change.record.id
        if change.new:
            audit(self._host, "task.asked", caller, task=task, agent=change.record.address)
        elif change.received is not None:
            replied = partial(audit, self._host, "task.replied", caller, task=task)
            for reply in change.received.replies:
                replied(
                    question=reply.question,
                    approve=reply.approve,
                    revise=reply.revise or None,
                    decided_by=(reply.decision.by or "expiry") if reply.decision else None,
                )
            if not change.received.replies:
                replied()

    @contextmanager
    def _stream_of(self, caller: Caller) -> Iterator[None]:
        limit = self._host.settings.max_streams
        if self._streams[caller.owner] >= limit:
            raise RefusedError(
                f"You have {limit} streams open, which is the limit (max_streams).",
                status=429,
                retry_after=1,
            )
        self._streams[caller.owner] += 1
        try:
            yield
        finally:
            self._streams -= Counter([caller.owner])

    async def _snapshot(self, follower: Follower, asked: pb.SendMessageConfiguration) -> Fold:
        read = partial(reading.latest, task_id=follower.task_id, history=history_asked(asked))
        fold, seq = await until_stored(lambda: self._host.database.read(read))
        follower.start_after(seq)
        return fold

    async def _first_event(
        self, follower: Follower, seconds: float | None
    ) -> pb.StreamResponse | None:
        """Where the answer may be a bare Message, nothing is sent before the agent has spoken."""
        if follower.seq > 1:
            return None
        if seconds is not None:
            try:
                async with asyncio.timeout(seconds):
                    return await follower.next()
            except TimeoutError:
                await until_stored(lambda: self._log.change(follower.task_id, _make_task))
        return await follower.next()


def history_asked(
    request: pb.GetTaskRequest | pb.ListTasksRequest | pb.SendMessageConfiguration,
) -> int | None:
    """How many of a task's last messages a request wants. None is all, and 0 is none."""
    return request.history_length if request.HasField("history_length") else None


def _make_task(change: Change) -> None:
    if change.record.seq == 1:
        change.append(LogEntry.of(change.record.events.status(pb.TASK_STATE_WORKING)))


def _is_submitted(event: pb.StreamResponse) -> bool:
    return event.status_update.status.state == pb.TASK_STATE_SUBMITTED


def _read_cursor(token: str) -> tuple[int, str]:
    try:
        updated_at, task_id = base64.urlsafe_b64decode(token).decode().split(" ")
        if len(updated_at) > 15 or not task_id.isprintable():
            raise ValueError(token)
        return int(updated_at), task_id
    except ValueError:
        raise InvalidParamsError("pageToken is not one that this agent gave.") from None
