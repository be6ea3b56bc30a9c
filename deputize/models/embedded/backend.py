"""Calling the embedded model.

It is called with httpx and not through pydantic-ai: grammars are llama.cpp's own, and importing a
provider's SDK would cost each of three services seconds on the cores that the model needs.
"""

from __future__ import annotations

import hashlib
import json
import math
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import httpx

from deputize.errors import ConfigError, ModelError
from deputize.models.embedded import weights
from deputize.models.embedded.launch import Launcher
from deputize.models.messages import (
    Backend,
    Completion,
    ContextError,
    Report,
    Request,
    TransientError,
)
from deputize.models.replies import Visible, without_thinking
from deputize.schemas.usage import Usage

if TYPE_CHECKING:
    from deputize.settings import Settings

_SMALL_BYTES = 3 * 10**9
_CONTEXT = 16_384
_MAX_TOKENS = 1024


class EmbeddedBackend(Backend):
    local = True

    def __init__(self, source: str, settings: Settings) -> None:
        self.name = f"local:{source}" if source else "The embedded model"
        source = source or weights.EMBEDDED
        self.identity = "llama.cpp", source.rpartition("/")[2]
        self.context = settings.model_context or _CONTEXT
        source = weights.resolve(source)
        cache = settings.model_cache or weights.default_cache()
        file = weights.location(source, cache)
        # A model that is yet to be fetched has no size, and guiding it does no harm.
        light = not file.is_file() or weights.size_of(file) < _SMALL_BYTES
        self.small = light if settings.small_model is None else settings.small_model
        folder = settings.home / "models" / hashlib.sha256(source.encode()).hexdigest()[:12]
        self._launcher = Launcher(folder, [source, str(cache), str(self.context)])

    def missing_extra(self) -> str | None:
        if all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub"))):
            return None
        return (
            "The embedded model needs an extra: pip install 'deputize[local]'. "
            "Or choose another model with --model."
        )

    async def complete(self, request: Request, report: Report) -> Completion:
        if missing := self.missing_extra():
            raise ConfigError(missing)
        if request.tools:
            raise ConfigError("A local: model takes the json or hermes call format, not native.")
        server = await self._launcher.ready(report)
        try:
            # No read timeout: calls queue for the one model, and a step has a timeout of its own.
            async with (
                httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as http,
                http.stream(
                    "POST",
                    f"{server.url}/v1/chat/completions",
                    json=_body(request),
                    headers={"Authorization": f"Bearer {server.key}"},
                ) as response,
            ):
                if response.is_success and request.on_text:
                    return _completion(await self._gather(response, Visible(request.on_text)))
                await response.aread()
        except httpx.TransportError as error:
            raise TransientError(f"{self.name} stopped while it was answering.") from error
        if response.is_success:
            return _completion(response.json())
        raise self._refusal(response.text)

    async def _gather(self, response: httpx.Response, visible: Visible) -> dict[str, Any]:
        """Read a stream into the reply that would have come without one."""
        text, choice = "", dict[str, Any]()
        async for line in response.aiter_lines():
            if not line.startswith("data: {"):
                continue
            chunk = json.loads(line.removeprefix("data: "))
            if "error" in chunk:
                raise self._refusal(line.removeprefix("data: "))
            for each in chunk["choices"]:
                text += each["delta"].get("content") or ""
                choice = {name: value for name, value in each.items() if value} | choice
                await visible.so_far(text)
            if chunk.get("usage"):
                await visible.show(without_thinking(text))
                return {**chunk, "choices": [choice | {"message": {"content": text}}]}
        raise TransientError(f"{self.name} stopped while it was answering.")

    def _refusal(self, said: str) -> ModelError:
        if "exceed_context_size" in said:
            return ContextError(f"The request is longer than the model's {self.context} tokens.")
        return ModelError(f"{self.name} refused a request: {' '.join(said.split())[:200]}")


def _body(request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        # The server would read `<|im_end|>` in a document as the end of a turn.
        "messages": [
            {"role": message.role, "content": message.text.replace("<|", "< |")}
            for message in request.messages
        ],
        "temperature": request.temperature or 0,
        "max_tokens": request.max_tokens or _MAX_TOKENS,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    if request.on_text:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if request.seed is not None:
        body["seed"] = request.seed
    if request.grammar:
        body["grammar"] = request.grammar
    elif request.json_schema:
        body["json_schema"] = request.json_schema
    if request.odds:
        body |= {"logprobs": True, "top_logprobs": 10}
    return body


def _completion(reply: dict[str, Any]) -> Completion:
    choice = reply["choices"][0]
    tokens = (choice.get("logprobs") or {}).get("content") or [{"top_logprobs": []}]
    return Completion(
        text=choice["message"].get("content") or "",
        cut_off=choice["finish_reason"] == "length",
        odds={each["token"]: math.exp(each["logprob"]) for each in tokens[0]["top_logprobs"]},
        usage=Usage(
            model_calls=1,
            input_tokens=reply["usage"]["prompt_tokens"],
            cached_tokens=reply["timings"]["cache_n"],
            output_tokens=reply["usage"]["completion_tokens"],
        ),
    )
