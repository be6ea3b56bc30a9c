"""Hosted models and OpenAI-compatible servers, through pydantic-ai's direct API."""

from __future__ import annotations

import asyncio
import math
import os
import threading
import time
from typing import TYPE_CHECKING, Any

from deputize.errors import ModelError
from deputize.models.features import FILES, STREAM, Feature, blamed, without
from deputize.models.messages import Backend, Completion, ContextError, Report, Request
from deputize.models.pictures import PDF, files_in
from deputize.models.replies import Visible, end_of_thinking, without_thinking
from deputize.models.routes import COMPATIBLE, lacks_extra, needs_extra, require_key, route_of
from deputize.models.servers import Served, ask_server
from deputize.models.tokens import size_of_request

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from deputize.settings import Settings

_UNKNOWN_CONTEXT = 32_000
# Ollama may be started again with another context.
_OLLAMA_SECONDS = 60
# The SDKs import themselves in circles, so a second thread would meet a half-made module.
_connecting = threading.Lock()


class ProviderBackend(Backend):
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.route = route = route_of(name, settings)
        self.identity = "openai" if route.provider == COMPATIBLE else route.provider, route.model
        self.small = bool(settings.small_model)
        self.served = Served()
        self._settings = settings
        self._model: Model | None = None
        self._asking: asyncio.Task[None] | None = None
        self._served_until = 0.0 if route.self_hosted else math.inf
        self._refused: set[Feature] = set() if settings.model_stream else {STREAM}
        self._thinks_first = False
        self._set_context()

    @property
    def profile(self) -> dict[str, Any]:
        """What pydantic-ai knows of the model, once it is prepared."""
        return dict(self._model.profile) if self._model else {}

    def require_key(self) -> None:
        """This imports no SDK."""
        require_key(self.name, self.route)

    def missing_extra(self) -> str | None:
        return needs_extra(self.name, self.route) if lacks_extra(self.route) else None

    async def prepare(self) -> None:
        if self._model is None:
            # A provider's SDK takes seconds to import, which would stall every other task.
            await asyncio.to_thread(self._connect)
        if time.monotonic() >= self._served_until:
            if self._asking is None or self._asking.done():
                self._asking = asyncio.create_task(self._ask_server())
            await asyncio.shield(self._asking)

    def takes(self, media_type: str) -> bool | None:
        kind = "document" if media_type == PDF else "image"
        profile = self.profile
        listed = profile.get(f"supported_{kind}_media_types") or [media_type]
        known = bool(profile.get(f"supports_{kind}_input", True)) and media_type in listed
        if not self.route.self_hosted:
            return known
        pictures = self.served.pictures  # The servers that tell of this take no PDFs.
        return pictures if media_type != PDF or (known and pictures is None) else False

    async def complete(self, request: Request, report: Report) -> Completion:
        await self.prepare()
        from pydantic_ai.exceptions import AgentRunError, UserError

        from deputize.models.failures import as_model_error, said, where

        if self.served.ollama:
            self._require_room(size_of_request(request))
        visible = request.on_text and Visible(request.on_text, thinks_first=self._thinks_first)
        sent, culprit, reason = without(request, *self._refused), None, ""
        while True:
            try:
                reply = await self._send(sent, visible if sent.on_text else None)
                break
            except TimeoutError:
                raise ModelError(
                    f"{where(self.name, self.route)} did not reply in "
                    f"{self._settings.model_timeout_seconds:g} s (DEPUTIZE_MODEL_TIMEOUT_SECONDS)."
                ) from None
            except (AgentRunError, UserError) as error:
                failure = as_model_error(error, self.name, self.route)
                if not (culprit := blamed(error, failure, sent)):
                    raise failure from error
                sent = without(sent, culprit)
                reason = said(error, self.route) if culprit is FILES else reason
        if reason:
            names = ", ".join(dict.fromkeys(each.name for each in files_in(request)))
            await report(f"Left out, since {self.name} refused it: {names}. It said: {reason}")
        if culprit and culprit is not FILES:  # Of files, it may have refused only one.
            self._refused.add(culprit)
        if self.served.ollama:
            self._require_room(reply.usage.input_tokens + 1)
        reply = self._note_thinking(reply)
        if visible:
            await visible.show(without_thinking(reply.text))
        return reply

    async def _send(self, request: Request, visible: Visible | None) -> Completion:
        from pydantic_ai.direct import model_request, model_request_stream

        from deputize.models import wire

        assert self._model is not None
        seconds, route = self._settings.model_timeout_seconds, self.route
        history = wire.history(request.messages)
        options: dict[str, Any] = {
            "model_settings": wire.options(request, seconds + 5, cache=not route.self_hosted),
            "model_request_parameters": wire.parameters(request),
        }
        async with asyncio.timeout(seconds):
            if visible is None:
                response = await model_request(self._model, history, **options)
            else:
                async with model_request_stream(self._model, history, **options) as stream:
                    async for text in wire.texts(stream):
                        await visible.so_far(text)
                response = stream.get()
        prices = self._settings.model_prices
        price = prices.get(self.name) or prices.get(route.model)
        return wire.completion(response, wire.cost(response, price, listed=not route.self_hosted))

    def _note_thinking(self, reply: Completion) -> Completion:
        """Thinking with no opening tag looks like an answer until it ends, so learn the habit."""
        if end_of_thinking(reply.text):
            self._thinks_first = True
        elif self._thinks_first and reply.cut_off:
            return reply.model_copy(update={"text": ""})
        elif not reply.calls:
            self._thinks_first = False
        return reply

    def _require_room(self, tokens: int) -> None:
        """Ollama cuts a request that is too long, and answers as if it had read it all."""
        if (context := self.served.context) and tokens > context:
            self._served_until = 0
            raise ContextError(
                f"The request is too long for the {context} tokens that Ollama gives "
                f"{self.route.model}. {self.served.advice}"
            )

    async def _ask_server(self) -> None:
        if served := await ask_server(self.route, self._settings):
            self.served = served
            self._served_until = time.monotonic() + _OLLAMA_SECONDS if served.ollama else math.inf
            self._set_context()

    def _set_context(self) -> None:
        """The setting may lower what a server says that it has, and cannot raise it."""
        known = [each for each in (self._settings.model_context, self.served.context) if each]
        usual = _UNKNOWN_CONTEXT if self.route.self_hosted else Backend.context
        self.context = min(known, default=self.profile.get("context_window") or usual)

    def _connect(self) -> None:
        with _connecting:
            if self._model is None:
                os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
                os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
                from deputize.models.connect import connect

                self._model = connect(self.name, self.route, self._settings)
                self._set_context()
