"""One task of a framework's agent: its input, its session, its saved state and its usage."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, Self

from pydantic import JsonValue

from deputize.adapters.calls import Calls
from deputize.adapters.questions import Ask
from deputize.errors import RejectedError
from deputize.protocol import File
from deputize.reasoning.job import describe
from deputize.runtime import DraftWriter, TaskContext, current_turn
from deputize.runtime.steps import digest
from deputize.schemas.base import Schema
from deputize.schemas.questions import Reply
from deputize.schemas.usage import Usage
from deputize.tasks import result_in_context

current_run: ContextVar["Run | None"] = ContextVar("framework run", default=None)
"""For the hooks that are put on an agent once, and serve all its tasks."""

_USAGE = "framework usage"
_SAVED = "framework state "
_TEXT_TYPES = ("text/", "application/json")


class Stop(Schema):
    """How a round ended. A round is one run of the framework, until it answers or has to ask."""

    answer: JsonValue = None
    asks: list[Ask] = []
    state: JsonValue = None
    """What the adapter needs to go on from here."""


Advance = Callable[[Stop | None, dict[str, Reply]], Awaitable[Stop]]


class Run:
    def __init__(self, task: TaskContext, framework: str) -> None:
        self.task = task
        self.thread = digest(task.caller.owner, task.context_id)
        """The framework's name for the context. No two callers share one."""
        self.session: Any = None
        """What the last task that completed in the context passed to `keep`."""
        self.round = 0
        self.recovered = False
        """An earlier try at this round was cut off."""
        self.calls = Calls(task)
        self._turn = current_turn(task)
        self.draft = DraftWriter(self._turn, "answer")
        self._session_key = f"{framework} session"
        self._loop = asyncio.get_running_loop()
        self._writer: object = None
        self._turn.usage = Usage.model_validate(self._turn.journal.results.get(_USAGE, {}))

    @classmethod
    async def open(cls, task: TaskContext, framework: str) -> Self:
        run = cls(task, framework)
        turn, key = run._turn, run._session_key
        # The task keeps its own copy, since the earlier one may expire while this one waits.
        if (start := f"{key} at the start") not in turn.journal.results:
            read = partial(result_in_context, record=turn.record, keys=[key], completed=True)
            turn.journal.put(start, await turn.host.database.read(read))
        run.session = json.loads(turn.journal.results[start] or "null")
        return run

    def content(self, *, chat: bool = True) -> list[str | File]:
        """The message: its texts, and the files that are not text.

        The orchestrator retells the conversation so far. Only a `chat` that has no session of it
        is given that.
        """
        retold = chat and not self.session
        parts = [each for each in self.task.parts if retold or each.label != "earlier"]
        content = [
            _file(each.content) if isinstance(each.content, File) else describe(each)
            for each in parts
        ]
        if not any(content):
            raise RejectedError("The message is empty.")
        return [each for each in content if each]

    def keep(self, session: Any) -> None:
        """Leave the session for the context's next task, if this one completes."""
        # As one text, a long session is stored once for this task and the next.
        self._turn.journal.put(self._session_key, json.dumps(session, separators=(",", ":")))

    def saved(self, prefix: str = "") -> dict[str, Any]:
        """What `put` has stored under keys with this prefix, oldest first, without the prefix."""
        results, prefix = self._turn.journal.results, _SAVED + prefix
        return {key[len(prefix) :]: results[key] for key in results if key.startswith(prefix)}

    def get(self, key: str) -> Any:
        return self._turn.journal.results.get(_SAVED + key)

    def put(self, key: str, value: Any) -> None:
        self._turn.journal.put(_SAVED + key, value)

    async def commit(self) -> None:
        await self._turn.journal.flush()
        self._turn.check_running()

    def on_loop(self, function: Callable[[], object]) -> None:
        """Call a function in the task's own thread. Frameworks run plain functions in others."""
        try:
            here = asyncio.get_running_loop() is self._loop
        except RuntimeError:
            here = False
        if here:
            function()
        else:
            self._loop.call_soon_threadsafe(function)

    def spend(self, usage: Usage) -> None:
        self._turn.usage += usage
        self._turn.journal.put(_USAGE, self._turn.usage.model_dump())

    def write(self, message: object, text: str) -> None:
        """Stream a piece of a model's message. A new message replaces the one before it."""
        if text:
            self.draft.write(text, append=message == self._writer)
            self._writer = message

    async def in_rounds(self, advance: Advance) -> Any:
        """The answer. `advance` is given the last round's stop, and the replies to what it asked.

        A round that has ended never runs again. One that a crash cut off is advanced again.
        """
        stop: Stop | None = None
        replies: dict[str, Reply] = {}

        async def one_round(number: int) -> Stop:
            self.recovered = self.get("round") == number
            self.put("round", number)
            ended = await advance(stop, replies)
            self.calls.close()
            return ended

        while True:
            stop = Stop.model_validate(await self.task.step("round", one_round, self.round))
            if not stop.asks:
                return stop.answer
            replies = await self.calls.ask(self.round, stop.asks)
            self.round += 1


def _file(file: File) -> str | File:
    if file.content is None:
        # A framework would fetch the address, or have its provider do so, past the outbound guard.
        return f"(Attached file: {file.name or 'unnamed'}, at {file.url})"
    if file.media_type.startswith(_TEXT_TYPES):
        return f"Attached file {file.name}:\n{file.content.decode(errors='replace')}"
    return file
