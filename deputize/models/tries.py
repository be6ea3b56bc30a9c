"""One call's tries: again after a passing failure, and then on each fallback model in turn."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from deputize.errors import ConfigError, ModelError
from deputize.models.formats import FORMATS, MalformedReplyError
from deputize.models.messages import (
    LONGER_REPLIES,
    Backend,
    Completion,
    ContextError,
    Request,
    TransientError,
)
from deputize.models.pictures import fit_files
from deputize.models.replies import without_thinking
from deputize.models.sources import open_backend
from deputize.retry import backoff
from deputize.schemas.progress import Loading
from deputize.schemas.usage import Usage
from deputize.settings.models import ModelChoice

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

Send = Callable[[Backend, Request], Awaitable[Completion]]
_FIRST_WAIT = 0.625
_LONGEST_WAIT = 60
_said: WeakKeyDictionary[TaskContext, set[str]] = WeakKeyDictionary()


async def tell(task: TaskContext, news: Loading | str) -> None:
    """Report progress. What holds for each of a task's calls is said once."""
    if isinstance(news, str):
        if news in (said := _said.setdefault(task, set())):
            return
        said.add(news)
    await task.progress(news)


class Tries:
    def __init__(self, task: TaskContext, backend: Backend, choice: ModelChoice) -> None:
        self._task, self._choice = task, choice
        fallbacks = (open_backend(name, task.settings) for name in choice.fallbacks or ())
        self._backends = [backend, *fallbacks]
        self._current = 0
        """A model that has failed is passed over, or each call would wait for it again."""

    async def complete(self, request: Request, send: Send) -> Completion:
        """The reply has the usage of every try. If there is no reply, that is counted here."""
        spent = Usage()

        async def counted(backend: Backend, request: Request) -> Completion:
            nonlocal spent
            reply = await send(backend, request)
            spent += reply.usage
            return reply

        try:
            reply = await self._ask_each(with_options(request, self._choice), counted)
        except ModelError:
            await self._task.spend(spent)
            raise
        return reply.model_copy(update={"usage": spent})

    async def _ask_each(self, request: Request, send: Send) -> Completion:
        failures: list[str] = []
        for index in range(self._current, len(self._backends)):
            backend = self._backends[index]
            # The call format was chosen for the first model.
            adapted = index and backend.local and request.tools
            try:
                reply = await self._persist(
                    backend, request, partial(_with_calls_as_json, send) if adapted else send
                )
            except (ModelError, ConfigError) as error:
                mistaken = isinstance(error, ConfigError) and not failures
                if isinstance(error, ContextError) or mistaken or len(self._backends) == 1:
                    raise
                failures.append(str(error))
                if following := self._backends[index + 1 :]:
                    await tell(self._task, f"{error} Asking {following[0].name} instead.")
            else:
                self._current = index
                return reply
        raise ModelError(" ".join(failures))

    async def _persist(self, backend: Backend, request: Request, send: Send) -> Completion:
        await backend.prepare()
        request, notes = fit_files(request, backend)
        for note in notes:
            await tell(self._task, note)
        tries = self._task.settings.model_retries + 1
        pauses = backoff(_FIRST_WAIT, _LONGEST_WAIT)
        for attempt in range(1, tries + 1):
            try:
                reply = await send(backend, request)
            except TransientError as error:
                failure = error
            else:
                text = without_thinking(reply.text)
                if text or reply.calls or reply.odds:
                    await self._check_counted(backend, reply)
                    return reply.model_copy(update={"text": text})
                if reply.cut_off:
                    raise ModelError(
                        f"{backend.name} reached its output limit before it replied. "
                        f"{LONGER_REPLIES}"
                    )
                failure = TransientError(f"{backend.name} gave an empty reply.", retry_after=0)
            wait = failure.retry_after
            if wait is None:
                wait = next(pauses)
            elif wait > _LONGEST_WAIT:
                raise ModelError(f"{failure} It asks to wait {wait:.0f} s.") from failure
            if attempt < tries:
                await asyncio.sleep(wait)
        raise ModelError(f"{failure} Tried {tries} times." if tries > 1 else str(failure))

    async def _check_counted(self, backend: Backend, reply: Completion) -> None:
        budget = self._task.budget
        limited = [name for name in ("tokens", "cost") if getattr(budget, name) is not None]
        if limited and not reply.usage.tokens:
            kinds, why = " and ".join(limited), "does not say how many tokens it used"
        elif "cost" in limited and not reply.priced:
            kinds, why = "cost", "has no known price. Give it one in the setting model_prices"
        else:
            return
        await tell(self._task, f"The budget for {kinds} cannot be enforced: {backend.name} {why}.")


def with_options(request: Request, choice: ModelChoice) -> Request:
    """A call's own temperature stands, since a strategy that samples depends on it."""
    longest = min(filter(None, (request.max_tokens, choice.max_tokens)), default=None)
    temperature = choice.temperature if request.temperature is None else request.temperature
    options = {"thinking": choice.thinking, "temperature": temperature, "max_tokens": longest}
    return request.model_copy(update=options)


async def _with_calls_as_json(send: Send, backend: Backend, request: Request) -> Completion:
    form = FORMATS["json"]
    worded = form.request(request.messages, request.tools)
    changes = {"messages": worded.messages, "json_schema": worded.json_schema, "tools": []}
    reply = await send(backend, request.model_copy(update=changes))
    try:
        read = form.read(reply)
    except MalformedReplyError:
        raise ModelError(f"{backend.name} gave a reply that was malformed.") from None
    return reply.model_copy(update={"text": read.text, "calls": read.calls})
