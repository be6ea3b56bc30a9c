"""A model as one task uses it: every call is durable, retried, and counted against the budget."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict, TypeVar, Unpack

from pydantic import BaseModel, ValidationError

from deputize.errors import ConfigError, ModelError, TaskError, explain
from deputize.models.choice import ModelSource, choose
from deputize.models.formats import FORMATS, CallFormat
from deputize.models.messages import Backend, Completion, Message, Request
from deputize.models.pictures import viewable
from deputize.models.prompts import opening
from deputize.models.replies import find_object
from deputize.models.sources import open_backend
from deputize.models.telemetry import chat
from deputize.models.transcript import Transcript
from deputize.models.tries import Tries, tell
from deputize.protocol import File
from deputize.schemas.usage import Usage

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

Shape = TypeVar("Shape", bound=BaseModel)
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
    """The model of a task. Without a `source`, it is the one in the settings.

    `source` is `provider:name`, a mapping of `name` and options, or a scripted model.
    A prompt is a string of instructions, or the path of a prompt file.
    """

    def __init__(self, task: TaskContext, source: ModelSource = None) -> None:
        from deputize.runtime import host_of, steps_of

        self._task = task
        self._transcript = Transcript(steps_of(task))
        choice = choose(source, task.settings, host_of(task).name)
        scripted = source if isinstance(source, Backend) else None
        self._backend = open_backend(scripted or choice.name, task.settings)
        self._tries = Tries(task, self._backend, choice)
        self._firm = False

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
        """How many tokens a request and its reply may have together. A guess until `ready`."""
        given = self._task.settings.model_context
        return min(given, self._backend.context) if given else self._backend.context

    async def ready(self) -> Self:
        """Learn the model's real `context`, from its provider or its server."""
        with suppress(ConfigError):  # A call will say so, and a resumed task may make none.
            await self._backend.prepare()
        return self

    async def ask(
        self,
        prompt: str | Path,
        text: str,
        *,
        files: Iterable[File] = (),
        stream: bool = False,
        **options: Unpack[_Options],
    ) -> str:
        """`stream` shows the caller the reply as it is written, as a draft of the answer."""
        messages = [*opening(prompt), _question(text, files)]
        request = Request(messages=messages, **options)
        return (await self._complete(request, _kind("ask", prompt), text, stream=stream)).text

    async def odds(
        self, prompt: str | Path, text: str, *, choices: list[str], files: Iterable[File] = ()
    ) -> dict[str, float]:
        """How likely the reply is to start with each choice. A provider's model gives 1 or 0."""
        messages = [*opening(prompt), _question(text, files)]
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
        files: Iterable[File] = (),
    ) -> Shape:
        """Ask for JSON of a shape. A reply that it or `check` refuses goes back with the reason."""
        schema = shape.model_json_schema()
        wanted = f"{text}\n\nReply with one JSON object of this schema:\n{json.dumps(schema)}"
        messages = [*opening(prompt), _question(wanted, files)]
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

    def _takes(self, file: File) -> bool | None:
        return self._backend.takes(file.media_type)

    async def _working_on(self, question: str, instructions: str, *, firm: bool) -> Self:
        """This model, for a strategy. A resumed task finds its calls by their order.

        `firm` says that the first reply which it streams is the answer.
        """
        model = copy.copy(self)
        model._firm = firm
        model._transcript = await self._transcript.about(question, instructions)
        return await model.ready()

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
        send = partial(self._try, (form or CallFormat()) if stream else None)
        ask = partial(self._tries.complete, request, send)
        reply = await self._transcript.reply(request, ask, kind=kind, text=text, form=form)
        await self._task.spend(reply.usage)
        for counted in _counts.get():
            counted.append(reply.usage)
        return reply

    async def _try(
        self, streamed_as: CallFormat | None, backend: Backend, request: Request
    ) -> Completion:
        from deputize.runtime import DraftWriter, current_turn

        report = partial(tell, self._task)
        if streamed_as is None:
            return await chat(backend, request, report)
        # A local fallback is asked for its calls as JSON.
        form = FORMATS["json"] if request.json_schema and backend.local else streamed_as

        async def show(text: str) -> None:
            draft.show(form.answer_so_far(text))

        with DraftWriter(current_turn(self._task), "answer") as draft:
            draft.firm = self._firm
            reply = await chat(backend, request.model_copy(update={"on_text": show}), report)
            if reply.calls:
                draft.show("")
        return reply


def _question(text: str, files: Iterable[File]) -> Message:
    seen = []
    for file in files:
        if (picture := viewable(file)) is None:
            raise TaskError(f"{file.name} is not a PNG, JPEG, GIF, WebP or PDF file.")
        seen.append(picture)
    return Message(role="user", text=text, files=seen)


def _kind(method: str, prompt: str | Path, *details: str) -> str:
    """What tells a call from others about the same text, when a prompt's words may change."""
    return " ".join([method, prompt.name if isinstance(prompt, Path) else "", *details])
