"""Hosted models and OpenAI-compatible servers, through pydantic-ai's direct API."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from deputize.errors import ConfigError, DeputizeError, ModelError
from deputize.models.messages import (
    Backend,
    Completion,
    ContextError,
    Report,
    Request,
    TransientError,
)

if TYPE_CHECKING:
    from pydantic_ai.exceptions import ModelAPIError
    from pydantic_ai.models import Model

    from deputize.settings import Settings

_ALIASES = {"gemini": "google", "google-gla": "google"}
_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GOOGLE_API_KEY"}
_TOO_LONG = re.compile(r"context.{0,12}(length|size|window)|prompt is too long", re.IGNORECASE)
_UNKNOWN_CONTEXT = 32_000
# The SDKs import themselves in circles, so a second thread would meet a half-made module.
_connecting = threading.Lock()


class ProviderBackend(Backend):
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._settings = settings
        provider, _, self._bare_name = name.partition(":")
        self._provider = "openai" if settings.model_url else _ALIASES.get(provider, provider)
        self.identity = self._provider, name if settings.model_url else self._bare_name
        self._model: Model | None = None
        self._takes_schemas = True
        if settings.model_url:
            self.context = _UNKNOWN_CONTEXT

    def require_key(self) -> None:
        """Refuse a provider of which the environment says nothing. This imports no SDK."""
        if self._settings.model_url or self._provider not in _KEYS:
            return
        # Each SDK has other ways to sign in, such as ANTHROPIC_AUTH_TOKEN.
        names = [self._provider, *(a for a, name in _ALIASES.items() if name == self._provider)]
        prefixes = tuple(f"{name.upper()}_" for name in names)
        if not any(value for name, value in os.environ.items() if name.startswith(prefixes)):
            raise ConfigError(f"The model {self.name} needs a key: set {_KEYS[self._provider]}.")

    async def complete(self, request: Request, report: Report) -> Completion:
        # A provider's SDK takes seconds to import, which would stall every other task.
        model = self._model or await asyncio.to_thread(self._connect_once)
        from pydantic_ai import exceptions

        constrained = request.json_schema is not None and self._takes_schemas
        try:
            try:
                return await self._send(model, request, constrained)
            except (exceptions.UserError, exceptions.ModelHTTPError) as error:
                if not constrained or getattr(error, "status_code", 400) not in (400, 422):
                    raise
            # The prompt also states the schema, so a server that cannot enforce it still serves.
            reply = await self._send(model, request, constrained=False)
            self._takes_schemas = False
            return reply
        except TimeoutError:
            seconds = self._settings.model_timeout_seconds
            raise ModelError(
                f"{self._where()} did not reply in {seconds:g} s (DEPUTIZE_MODEL_TIMEOUT_SECONDS)."
            ) from None
        except exceptions.ModelAPIError as error:
            raise self._explain(error) from error
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            raise ModelError(
                f"{self._where()} gave no usable reply: {self._said(error)}"
            ) from error

    async def _send(self, model: Model, request: Request, constrained: bool) -> Completion:
        from pydantic_ai.direct import model_request

        from deputize.models import wire

        async with asyncio.timeout(self._settings.model_timeout_seconds):
            response = await model_request(
                model,
                wire.history(request.messages),
                model_settings=wire.options(request, self._settings.model_timeout_seconds + 5),
                model_request_parameters=wire.parameters(request, constrained),
            )
        return wire.completion(response, priced=not self._settings.model_url)

    def _connect_once(self) -> Model:
        with _connecting:
            self._model = self._model or self._connect()
            return self._model

    def _connect(self) -> Model:
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
        os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.models import infer_model

        try:
            if self._settings.model_url:
                model = self._compatible(self._settings.model_url)
            else:
                model = infer_model(f"{self._provider}:{self._bare_name}")
        except ImportError as error:
            package = "deputize" if self._provider in _KEYS else "pydantic-ai-slim"
            raise ConfigError(
                f"The model {self.name} needs an extra: pip install '{package}[{self._provider}]'."
            ) from error
        except (UserError, ValueError) as error:
            if needed := re.search(r"`(\w+_API_KEY)`", str(error)):
                raise ConfigError(f"The model {self.name} needs a key: set {needed[1]}.") from error
            raise ConfigError(f"Cannot use the model {self.name}: {self._said(error)}") from error
        # Retries are ours, so that they are the same for every provider and are not multiplied.
        client: Any = getattr(model, "client", None)
        if hasattr(client, "max_retries"):
            client.max_retries = 0
        self.context = model.profile.get("context_window") or self.context
        return model

    def _compatible(self, url: str) -> Model:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        # OPENAI_API_KEY is OpenAI's secret, and is never sent to another server.
        key = self._settings.model_key.get_secret_value() if self._settings.model_key else "none"
        return OpenAIChatModel(
            self.name,
            provider=OpenAIProvider(base_url=url, api_key=key),
            profile=OpenAIModelProfile(
                supports_json_schema_output=True,
                openai_supports_strict_tool_definition=False,
                openai_chat_supports_max_completion_tokens=False,
            ),
        )

    def _explain(self, error: ModelAPIError) -> DeputizeError:
        from pydantic_ai import exceptions

        where, said = self._where(), self._said(error)
        status = getattr(error, "status_code", 0)
        if isinstance(error, exceptions.ModelAuthenticationError) or status in (401, 403):
            key = "DEPUTIZE_MODEL_KEY" if self._settings.model_url else _KEYS.get(self._provider)
            return ModelError(f"{where} refused the API key. Check {key or 'it'}.")
        if isinstance(error, exceptions.ModelConnectionError):
            return TransientError(
                f"{where} cannot be reached. Check its address and that it is up."
            )
        if isinstance(error, exceptions.ModelQuotaExceededError):
            return ModelError(f"{where} is out of quota: {said}")
        if status == 404:
            return ModelError(f"{where} was not found. Check its name and address: {said}")
        if status in (408, 409, 429) or status >= 500:
            state = "is rate limited" if status == 429 else "is overloaded or down"
            return TransientError(f"{where} {state} (HTTP {status}): {said}", error.retry_after)
        if isinstance(error, exceptions.ModelContextWindowExceededError) or _TOO_LONG.search(said):
            return ContextError(f"The request is too long for the context of {self.name}.")
        if isinstance(error, exceptions.ModelEmptyResponseError):
            return TransientError(f"{where} gave an empty reply.", retry_after=0)
        return ModelError(f"{where} gave no usable reply: {said}")

    def _where(self) -> str:
        if not self._settings.model_url:
            return f"The model {self.name}"
        url = urlsplit(self._settings.model_url)
        address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        return f"The model {self.name} at {address}"

    def _said(self, error: Exception) -> str:
        """The provider's own words, on one line and without any key that they repeat."""
        body = getattr(error, "body", None)
        while isinstance(body, dict):
            body = body.get("error") or body.get("message")
        text = " ".join(str(body or error).split())
        key = self._settings.model_key
        for secret in (key and key.get_secret_value(), *map(os.environ.get, _KEYS.values())):
            text = text.replace(secret, "[key]") if secret and len(secret) > 7 else text
        return text[:200].rstrip(".") + "."
