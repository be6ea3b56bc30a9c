"""Following a task until it ends or waits for someone else, asking its questions on the way."""

import asyncio
import time
from collections.abc import Awaitable, Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from deputize.cli.downloads import report_files
from deputize.cli.prompt import Answer, ask, can_ask
from deputize.cli.terminal import note, one_line, print_json, say
from deputize.cli.view.display import Lines, open_display
from deputize.cli.view.outcome import describe_usage, print_outcome
from deputize.cli.view.tree import duration
from deputize.client import Client, Draft, Task
from deputize.errors import ConfigError, DeputizeError, RemoteError
from deputize.remote.errors import NotDeliveredError, OutcomeUnknownError, TaskLostError
from deputize.schemas.questions import Question
from deputize.settings import Settings
from deputize.supervisor.control import Running
from deputize.supervisor.task_options import remember

T = TypeVar("T")

_CANCEL_SECONDS = 10
_RECENT_TASKS = 500
SHORTEST_PREFIX = 4


@dataclass(frozen=True)
class TaskReporter:
    """A command's way of following a task and reporting on it."""

    client: Client
    running: Running
    settings: Settings
    as_json: bool = False
    output: Path | None = None
    detach: bool = False
    began: float = field(default_factory=time.monotonic)

    async def start(self, submitting: Awaitable[Task]) -> Task:
        """Follow a task that this command starts, and so cancels on Ctrl-C."""
        submission = asyncio.ensure_future(submitting)
        try:
            task = await asyncio.shield(submission)
            remember(self.settings, task.id, self.running)
            return await self.follow(task)
        except asyncio.CancelledError:
            await self._cancel(submission)
            raise

    async def follow(self, task: Task) -> Task:
        if self.detach or not task.id:  # An agent's bare message has no task to follow.
            return task
        display = open_display(as_json=self.as_json)
        display.status = f"Task {task.id}"
        try:
            with display.running():
                return await _InteractiveWatch(self.client, task.id, display, can_ask()).run()
        except (NotDeliveredError, OutcomeUnknownError) as error:
            remedy = f"To follow the task again: deputize tasks watch {task.id}"
            raise RemoteError(f"{error} {remedy}") from error

    def report(self, task: Task) -> None:
        if self.as_json:
            print_json(task.to_json())
            if task.state != "completed" and task.ended:
                print_outcome(task)
        elif self.detach:
            say(task.id)
        else:
            print_outcome(task)
        if not self.detach and (self.output or not self.as_json):
            report_files(task, self.output)
        if task.state == "completed" and not self.as_json:
            facts = [duration(time.monotonic() - self.began), *describe_usage(task.usage)]
            named = [f"Task {one_line(task.id)}"] if task.id else []
            note(" · ".join([*named, *facts]), dim=True)

    async def _cancel(self, submission: Awaitable[Task]) -> None:
        try:
            async with asyncio.timeout(_CANCEL_SECONDS):
                task = await self.client.cancel((await submission).id)
        except (DeputizeError, TimeoutError) as error:
            note(f"The task could not be canceled: {one_line(str(error)) or 'no answer.'}")
            return
        if self.as_json:
            print_json(task.to_json())
        note(f"Canceled. To go on from its finished steps: deputize tasks retry {task.id}")


class _InteractiveWatch:
    """Reads events in the background, so that other steps go on while a question is answered."""

    def __init__(self, client: Client, task_id: str, display: Lines, interactive: bool) -> None:
        self._client = client
        self._task_id = task_id
        self._display = display
        self._interactive = interactive
        self._shown = 0
        self._answered: set[str] = set()
        self._changed = asyncio.Event()

    async def run(self) -> Task:
        while True:
            answered = len(self._answered)
            task = await self._until_at_rest()
            if task.ended or not self._interactive:
                return task
            # A reply that was sent as the task came to rest has set it going again.
            if len(self._answered) == answered:
                question = next((each for each in task.questions if not each.approver), None)
                if question is None:
                    return task
                with self._display.paused():
                    answer = await ask(question)
                if answer is None:
                    return task
                await self._reply(question, answer)

    async def _until_at_rest(self) -> Task:
        reading = self._watched(self._read())
        try:
            while not reading.done():
                self._changed.clear()
                if self._interactive and (questions := self._open_questions()):
                    await self._ask_meanwhile(questions[0], reading)
                else:
                    await self._changed.wait()
            return reading.result()
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    async def _read(self) -> Task:
        # Events always come from the task's start, and in the same order.
        position = 0
        async for event in self._client.events(self._task_id, drafts=True):
            if isinstance(event, Task):
                task = event
            elif isinstance(event, Draft):
                self._display.write(event)
            elif (position := position + 1) > self._shown:
                self._shown = position
                self._display.show(event)
                self._changed.set()
        return task

    def _open_questions(self) -> list[Question]:
        asked = self._display.run.questions
        return [each for each in asked if each.id not in self._answered and not each.approver]

    async def _ask_meanwhile(self, question: Question, reading: "asyncio.Task[Task]") -> None:
        with self._display.paused():
            asking = self._watched(ask(question))
            try:
                while not asking.done():
                    ended = reading.done() and reading.result().ended
                    if ended or question not in self._open_questions():
                        note("\nThat question is no longer open.")
                        return
                    await self._changed.wait()
                    self._changed.clear()
            finally:
                asking.cancel()
                await asyncio.wait([asking])
        if answer := asking.result():
            await self._reply(question, answer)
        else:
            self._interactive = False

    async def _reply(self, question: Question, answer: Answer) -> None:
        self._answered.add(question.id)
        try:
            await self._client.reply(
                self._task_id,
                answer.text,
                question=question.id or None,
                approve=answer.approve,
                revise=answer.revise,
            )
        except DeputizeError:
            still_open = (await self._client.get(self._task_id)).questions
            if question.id in (each.id for each in still_open):
                raise
            note("That question is no longer open, so your answer was not used.")

    def _watched(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._changed.set())
        return task


async def find_task(client: Client, name: str) -> Task:
    """Get a task by its id, or by the start of a recent task's id."""
    try:
        return await client.get(name)
    except TaskLostError:
        recent = await client.tasks(limit=_RECENT_TASKS) if len(name) >= SHORTEST_PREFIX else []
    match [task.id for task in recent if task.id.startswith(name)]:
        case []:
            raise ConfigError(f"There is no task {name}. See `deputize tasks list`.")
        case [found]:
            return await client.get(found)
        case several:
            raise ConfigError(f"{len(several)} tasks start with {name}. Give more of the id.")
