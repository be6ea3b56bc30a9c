"""A model as one task uses it: every call is durable, retried, and counted against the budget."""

from __future__ import annotations

import asyncio
import copy
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict, TypeVar, Unpack

from pydantic import BaseModel, ValidationError

from deputize.errors import ModelError, explain
from deputize.models.formats import CallFormat
from deputize.models.messages import Backend, Completion, Message, Request, TransientError
from deputize.models.prompts import opening
from deputize.models.replies import find_object, without_thinking
from deputize.models.sources import open_backend
from deputize.models.telemetry import chat
from deputize.models.transcript import Transcript
from deputize.retry import backoff
from deputize.schemas.usage import Usage

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

Shape = TypeVar("Shape", bound=BaseModel)
_FIRST_WAIT = 0.625
_LONGEST_WAIT = 60
_SHAPE_TRIES = 3
_counts: ContextVar[tuple[list[Usage], ...]] = ContextVar("counts", default=())


@contextmanager
def counting_calls() -> Iterator[list[Usage]]:
    """Collect the usage of each model call that is made within."""
    counted: list[Usage] = []
    token = _counts.set((*_counts.get(), counted))
    try:
        yield counted
    finally:
        _counts.reset(token)


class _Options(TypedDict, total=False):
    grammar: str | None
    temperature: float | None
    seed: int | None
    max_tokens: int | None


class Model:
    """The model of a task. `source` is `provider:name` or a scripted model; None means settings.

    A prompt is a string of instructions, or the path of a prompt file.
    """

    def __init__(self, task: TaskContext, source: str | Backend | None = None) -> None:
        from deputize.runtime import steps_of

        self._task = task
        self._transcript = Transcript(steps_of(task))
        self._backend = open_backend(source, task.settings)

    @property
    def name(self) -> str:
        return self._backend.name

    @property
    def local(self) -> bool:
        """It runs on this machine, and obeys a grammar."""
        return self._backend.local

    @property
    def small(self) -> bool:
        """It needs small steps and constrained replies."""
        return self._backend.small

    @property
    def context(self) -> int:
        """How many tokens a request and its reply may have together."""
        return self._task.settings.model_context or self._backend.context

    async def ask(
        self, prompt: str | Path, text: str, *, stream: bool = False, **options: Unpack[_Options]
    ) -> str:
        """`stream` shows the caller the reply as it is written, as a draft of the answer."""
        messages = [*opening(prompt), Message(role="user", text=text)]
        request = Request(messages=messages, **options)
        return (await self._complete(request, _kind("ask", prompt), text, stream=stream)).text

    async def odds(self, prompt: str | Path, text: str, *, choices: list[str]) -> dict[str, float]:
        """How likely the reply is to start with each choice. A provider's model gives 1 or 0."""
        messages = [*opening(prompt), Message(role="user", text=text)]
        request = Request(messages=messages, odds=self.local, max_tokens=1 if self.local else None)
        reply = await self._complete(request, _kind("odds", prompt, *choices), text)
        weights = dict.fromkeys(choices, 0.0)
        for token, chance in (reply.odds or {reply.text: 1.0}).items():
            first = "".join(token.split()[:1]).strip(".,:*\"'").casefold()
            meant = [each for each in choices if each.casefold() == first]
            if first and reply.odds and not meant:  # A token may be only the start of a word.
                meant = [each for each in choices if each.casefold().startswith(first)]
            if len(meant) == 1:
                weights[meant[0]] += chance
        total = sum(weights.values()) or 1
        return {choice: weight / total for choice, weight in weights.items()}

    async def extract(
        self,
        prompt: str | Path,
        text: str,
        shape: type[Shape],
        *,
        check: Callable[[Shape], object] | None = None,
    ) -> Shape:
        """Ask for JSON of a shape. A reply that it or `check` refuses goes back with the reason."""
        schema = shape.model_json_schema()
        wanted = f"{text}\n\nReply with one JSON object of this schema:\n{json.dumps(schema)}"
        messages = [*opening(prompt), Message(role="user", text=wanted)]
        for _ in range(_SHAPE_TRIES):
            request = Request(messages=messages, json_schema=schema)
            reply = await self._complete(request, _kind("extract", prompt, shape.__name__), text)
            try:
                if (found := find_object(reply.text)) is None:
                    raise ValueError("it was cut off" if reply.cut_off else "it is not JSON")
                value = shape.model_validate(found)
                if check:
                    check(value)
            except ValueError as error:
                reason = explain(error) if isinstance(error, ValidationError) else str(error)
            else:
                return value
            retry = Message(role="user", text=f"That reply is invalid: {reason}. Correct it.")
            messages = [*messages, reply.as_message(), retry]
        raise ModelError(f"{self.name} gave {_SHAPE_TRIES} invalid replies. The last: {reason}.")

    async def complete(
        self, request: Request, *, form: CallFormat | None = None, stream: bool = False
    ) -> Completion:
        """`form` is the format in which the request asks for tool calls."""
        text = next((each.text for each in request.messages[::-1] if each.role == "user"), "")
        return await self._complete(
            request, "calls" if form else "complete", text, form, stream=stream
        )

    async def _working_on(self, question: str) -> Self:
        """This model, for a strategy. A resumed task finds its calls by their order."""
        model = copy.copy(self)
        model._transcript = await self._transcript.about(question)
        return model

    async def _complete(
        self,
        request: Request,
        kind: str,
        text: str,
        form: CallFormat | None = None,
        *,
        stream: bool = False,
    ) -> Completion:
        self._task.check_budget()
        ask = partial(self._persist, request, (form or CallFormat()) if stream else None)
        reply = await self._transcript.reply(request, ask, kind=kind, text=text, form=form)
        await self._task.spend(reply.usage)
        for counted in _counts.get():
            counted.append(reply.usage)
        return reply

    async def _persist(self, request: Request, streamed_as: CallFormat | None) -> Completion:
        spent = Usage()
        tries = self._task.settings.model_retries + 1
        pauses = backoff(_FIRST_WAIT, _LONGEST_WAIT)
        for attempt in range(1, tries + 1):
            try:
                reply = await self._try(request, streamed_as)
            except TransientError as error:
                failure = error
            else:
                spent += reply.usage
                text = without_thinking(reply.text)
                if text or reply.calls or reply.odds:
                    return reply.model_copy(update={"text": text, "usage": spent})
                if reply.cut_off:
                    raise ModelError(f"{self.name} reached its output limit before it replied.")
                failure = TransientError(f"{self.name} gave an empty reply.", retry_after=0)
            wait = failure.retry_after
            if wait is None:
                wait = next(pauses)
            elif wait > _LONGEST_WAIT:
                raise ModelError(f"{failure} It asks to wait {wait:.0f} s.") from failure
            if attempt < tries:
                await asyncio.sleep(wait)
        raise ModelError(f"{failure} Tried {tries} times." if tries > 1 else str(failure))

    async def _try(self, request: Request, streamed_as: CallFormat | None) -> Completion:
        from deputize.runtime import Draft, current_turn

        if streamed_as is None:
            return await chat(self._backend, request, self._task.progress)

        async def show(text: str) -> None:
            draft.show(streamed_as.answer_so_far(text))

        with Draft(current_turn(self._task), "answer") as draft:
            request = request.model_copy(update={"on_text": show})
            reply = await chat(self._backend, request, self._task.progress)
            if reply.calls:
                draft.show("")
        return reply


def _kind(method: str, prompt: str | Path, *details: str) -> str:
    """What tells a call from others about the same text, when a prompt's words may change."""
    return " ".join([method, prompt.name if isinstance(prompt, Path) else "", *details])
