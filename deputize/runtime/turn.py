"""A turn: one stretch of work on a task, from a message until it ends or waits for a person."""

import asyncio
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NoReturn

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.auth.caller import ORCHESTRATOR, Caller
from deputize.protocol import INTERRUPTED
from deputize.protocol.events import LONG_LIST_KEY
from deputize.retry import until_stored
from deputize.runtime.activity import Activity
from deputize.runtime.host import Host
from deputize.runtime.journal import Journal, TurnWriter
from deputize.schemas.progress import Asked, Note, Progress
from deputize.schemas.questions import Question, Reply
from deputize.schemas.usage import Usage
from deputize.tasks import Change, LogEntry, Received, TaskRecord, reading

# No replica is taken for dead within this time of its last sign of life.
_SURE_SECONDS = 1
# Twenty approved steps write so many events. Running those again makes a reply cost half more.
_EVENTS_TO_STAY = 100
_STAY_SECONDS = 300
# Each reply lists the rest again, so a history with every list grows as the square of their number.
_LONG_LIST = 20


class Turn:
    """What a driver works with. `recovered` says that a crash cut this turn's first try short."""

    def __init__(
        self,
        host: Host,
        record: TaskRecord,
        received: Sequence[Received],
        *,
        recovered: bool,
        find_room: Callable[["Turn"], bool] = lambda _: False,
    ) -> None:
        self.host = host
        self.record = record
        self.recovered = recovered
        self.caller = Caller.model_validate_json(record.caller)
        self.events = record.events
        self.writer = TurnWriter(host.log, record)
        self.journal = Journal(self.writer)
        self.activity = Activity()
        self.usage = Usage()
        self.needs_clean_up = False
        """Set by a driver that would leave something running elsewhere if the task ended now."""
        self.may_stay = False
        """Set by a driver whose work can be kept in memory while the task waits for a person."""
        self.staying = False
        self.stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.displaced = False
        """It was stopped because someone else claimed this same turn."""
        self.received: list[Received] = []
        self.verbatim: dict[str, pb.StreamResponse] = {}
        """By a question's id, an outside agent's own status, which asks it in place of ours."""
        self._find_room = find_room
        self._waiting: asyncio.Event | None = None
        """It exists while the task's status has its open questions, and is set as that ends."""
        self._sure_at = record.updated_at / 1000
        self._reported_usage = self.usage
        self._replies: dict[str, Reply] = {}
        self._asked: dict[str, tuple[Question, asyncio.Future[Reply]]] = {}
        self._attachments: dict[str, Sequence[pb.Part]] = {}
        self._take(received)

    async def resume(self) -> None:
        """Learn what the task has finished and reported so far, so that neither is repeated."""
        host, task_id = self.host, self.record.id
        self.journal.results = await host.log.results(task_id)
        self.writer.remember(await host.database.read(lambda db: reading.keys(db, task_id)))

    def stop(self) -> None:
        """Let no more events be written, and have the work cancelled."""
        self.writer.closed = True
        if not self.stopped.done():
            self.stopped.set_result(None)

    def yield_to(self, record: TaskRecord) -> None:
        """Stop, since the right to write has changed hands."""
        self.displaced = record.pending and record.turn == self.record.turn
        self.stop()

    async def confirm(self) -> None:
        """Before acting on the world: stop if a replica took over while this one was paused."""
        if self.host.database.shared and abs(time.time() - self._sure_at) > _SURE_SECONDS:
            await self.catch_up()
        self.check_running()

    def check_running(self) -> None:
        """Stop a coroutine that has outlived its turn, as one under `gather` or a group can."""
        if self.writer.closed:
            raise asyncio.CancelledError

    def set_status(self, event: pb.StreamResponse, key: str | None = None) -> bool:
        """Write a status update. It carries the task's usage, if that has grown."""
        if key is not None and self.writer.wrote(key):
            return False
        if self.usage is not self._reported_usage and self.usage != self._reported_usage:
            event.status_update.metadata["usage"] = self.usage.model_dump()
            self._reported_usage = self.usage
        self._stop_waiting()
        return self.writer.add(event, key)

    def report(self, progress: Progress, key: str | None) -> bool:
        if key is not None and self.writer.wrote(key):
            return False
        data = {"progress": progress.model_dump(mode="json", exclude_none=True)}
        return self.set_status(self.events.status(pb.TASK_STATE_WORKING, str(progress), data), key)

    async def end(self, event: pb.StreamResponse) -> None:
        """Put the task in a terminal state."""
        self.set_status(event)
        if self.needs_clean_up:
            self.writer.edit(lambda change: change.record.next_turn())
        await self._close()

    async def end_with_message(self, message: pb.Message) -> None:
        """Answer with a bare Message, or if the caller has seen the task, complete it with one."""
        bare = self.events.addressed(message)
        bare.ClearField("task_id")
        completed = self.events.status(pb.TASK_STATE_COMPLETED)
        completed.status_update.status.message.CopyFrom(self.events.addressed(message))

        def finish(change: Change) -> None:
            direct = change.record.direct = change.record.seq == 1
            change.append(LogEntry.of(pb.StreamResponse(message=bare) if direct else completed))

        self.writer.edit(finish)
        await self._close()

    async def release(self, handled: int) -> None:
        """End the turn but not the task. A message that it has not seen starts the next one."""

        def let_go(change: Change) -> None:
            record = change.record
            record.handled = handled
            if record.received > handled and not record.ended:
                record.next_turn()
            else:
                record.pending = False

        self.writer.edit(let_go)
        await self._close()

    async def start_over(self) -> NoReturn:
        """End the turn and start the next, which runs the agent's function from the top."""
        self.writer.edit(lambda change: change.record.next_turn())
        await self._close()
        self.stop()
        raise asyncio.CancelledError

    @property
    def open_questions(self) -> list[Question]:
        return [question for question, reply in self._asked.values() if not reply.done()]

    def pose(
        self, question: Question, attachments: Sequence[pb.Part] = ()
    ) -> asyncio.Future[Reply]:
        """Stream a question at once. The future holds the reply, from this turn or an earlier."""
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        if question.approver or question.expires or question.origin:
            question = self._to_decide(question)
        if question.id in self._replies:
            self._report_decision(question)
            reply.set_result(self._replies[question.id])
            return reply
        self._asked[question.id] = question, reply
        self._attachments[question.id] = attachments
        if question.id in self.verbatim:
            return reply
        if self.report(Asked(step=question.step, question=question), f"asked {question.id}"):
            self.writer.edit(lambda change: change.record.ask(question))
        return reply

    def _to_decide(self, question: Question) -> Question:
        """An approval with an approver or a deadline, as this task asks it."""
        relayed, network = bool(question.origin), self.host.network
        origin = question.origin or f"{self.record.id}/{question.id}"
        # It is decided in the run that its submitter started. Of the services that relay it, only
        # an orchestrator can prove a decision to the next.
        in_a_run = ORCHESTRATOR in self.caller.actors and network in ("", self.caller.issuer)
        takes_it = not (in_a_run or self.host.settings.no_auth) and (bool(network) or not relayed)
        ours = {
            "kind": "approval",
            "origin": origin,
            "offered": bool(question.approver) and takes_it,
            "offered_below": question.offered or question.offered_below,
        }
        question = question.model_copy(update=ours)
        # Ids are short enough to be made to collide, and a reply counts only for its own words.
        while question.approver and (reply := self._replies.get(question.id)):
            if reply.decision and reply.decision.of == question.digest:
                break
            question = question.model_copy(update={"id": f"{question.id}x"})
        if question.expires and (first := self._deadlines.get(question.id)):
            question = question.model_copy(update={"expires": first})
        return question

    @cached_property
    def _deadlines(self) -> dict[str, datetime | None]:
        """Those that earlier turns set. Asking again does not put them off."""
        return {question.id: question.expires for question in self.record.open_questions}

    def _report_decision(self, question: Question) -> None:
        if (reply := self._replies[question.id]).decision:
            self.report(Note(step=question.step, text=reply.describe()), f"decided {question.id}")

    async def wait_for(self, replies: Sequence[asyncio.Future[Reply]]) -> None:
        """Return when one of the replies has come, or end the turn once nothing else can run."""
        while True:
            seen = len(self.received)
            if await self.activity.wait(replies):
                return
            # A reply to another branch may have come at the last moment, and given it work.
            if seen == len(self.received):
                await self._pause(seen)

    def message_with(self, reply: Reply) -> pb.Message:
        """The caller's message that held a reply."""
        return next(each.request.message for each in self.received if reply in each.replies)

    def leave(self) -> None:
        """Have a turn that stays end as any other does."""
        self.may_stay = False
        self._stop_waiting()

    async def _pause(self, seen: int) -> None:
        """Leave the task waiting for its open questions. Every branch that waits comes here.

        The turn ends, and a reply runs the task again from the top. That takes longer the more it
        has done, so a long one stays for a while, and this returns if a reply comes by then.
        """
        if self._waiting is None:
            self._waiting = asyncio.Event()
            self._show_questions(seen)
            if self.may_stay and self.writer.keys_written() >= _EVENTS_TO_STAY:
                self.staying = self._find_room(self)
        if not self.staying:
            await self.release(seen)
            self.stop()
            raise asyncio.CancelledError
        waiting = self._waiting
        await self.writer.flush()
        try:
            async with asyncio.timeout(_STAY_SECONDS):
                await waiting.wait()
        except TimeoutError:
            self.leave()

    def _stop_waiting(self) -> None:
        if self._waiting is not None:
            self._waiting.set()
            self._waiting, self.staying = None, False

    def _show_questions(self, seen: int) -> None:
        questions = self.open_questions
        auth = bool(questions) and all(question.kind == "auth" for question in questions)
        waiting = self.events.status(
            pb.TASK_STATE_AUTH_REQUIRED if auth else pb.TASK_STATE_INPUT_REQUIRED,
            "\n".join(question.text for question in questions),
            {"questions": [each.model_dump(mode="json", exclude_none=True) for each in questions]},
            *(part for question in questions for part in self._attachments[question.id]),
        )
        waiting.status_update.metadata["usage"] = self.usage.model_dump()
        if len(questions) > _LONG_LIST:
            waiting.status_update.status.message.metadata[LONG_LIST_KEY] = len(questions)
        elif len(questions) == 1:
            waiting = self.verbatim.get(questions[0].id, waiting)

        def show(change: Change) -> None:
            record = change.record
            if record.received > seen or record.ended:
                return
            before, record.open_questions = record.questions, questions
            # A turn that stayed comes here again as it leaves, or after a crash.
            if record.state not in INTERRUPTED or record.questions != before:
                change.append(LogEntry.of(waiting))

        self.writer.edit(show)

    async def catch_up(self) -> None:
        """Learn what others have done to the task: sent it messages, or taken it away."""
        known, task_id, began = len(self.received), self.record.id, time.time()

        def read(connection: sa.Connection) -> tuple[TaskRecord | None, list[Received]]:
            record = TaskRecord.load(connection, task_id)
            return record, reading.received(connection, task_id, skip=known)

        record, found = await until_stored(lambda: self.host.database.read(read))
        if record is None:
            self.stop()
        elif record.epoch != self.record.epoch:
            self.yield_to(record)
        self._sure_at = began
        self._take(found[len(self.received) - known :])

    def _take(self, received: Sequence[Received]) -> None:
        self.received.extend(received)
        if received:
            self._stop_waiting()
        for reply in (reply for message in received for reply in message.replies):
            self._replies[reply.question] = reply
            if (asked := self._asked.pop(reply.question, None)) and not asked[1].done():
                self._report_decision(asked[0])
                asked[1].set_result(reply)

    async def _close(self) -> None:
        self.writer.closed = True
        await self.writer.flush()
