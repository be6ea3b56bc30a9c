"""The model that agents think with, and the documents that the worker searches."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr
from pydantic_settings import NoDecode

from deputize.settings.fields import Url, UserPath, Words

CallFormatName = Literal["native", "hermes", "json"]
Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
# YAML reads a bare `off` as false.
_Thinking = Annotated[Effort, BeforeValidator(lambda given: "off" if given is False else given)]


class _Written(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class ModelChoice(_Written):
    """An agent's model, and how to ask it. What is unset comes from the settings."""

    name: str | None = None
    """`provider:name`."""
    thinking: _Thinking | None = None
    """How hard a reasoning model thinks."""
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    """The longest reply, with its thinking."""
    fallbacks: Words | None = None
    """Models to ask, in order, when this one fails."""


def _from_name(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return json.loads(given) if given.lstrip().startswith("{") else {"name": given}


ModelSpec = Annotated[
    ModelChoice, BeforeValidator(_from_name, json_schema_input_type=str | ModelChoice)
]
"""A model's name, or a mapping of `name` and its options."""


class Price(_Written):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)

    def of(self, *, input: int, output: int, cache_read: int, cache_write: int) -> float:
        """The cached tokens are among the input's, and cost the same if they have no price."""
        cached = (cache_read, self.cache_read), (cache_write, self.cache_write)
        cost = max(input - cache_read - cache_write, 0) * self.input + output * self.output
        cost += sum(count * (self.input if rate is None else rate) for count, rate in cached)
        return cost / 1e6


class ModelSettings(BaseModel):
    model: str | None = Field(None, description="`provider:name`. Unset means the embedded model.")
    model_url: Url | None = Field(None, description="An OpenAI-compatible `/v1` address.")
    model_key: SecretStr | None = Field(None, description="The API key for `model_url`.")
    model_thinking: _Thinking | None = Field(
        None, description="How hard a reasoning model thinks. Unset leaves it to the model."
    )
    model_temperature: float | None = Field(
        None, ge=0, le=2, description="Unset leaves it to the model."
    )
    model_max_tokens: int | None = Field(
        None, ge=1, description="The longest reply in tokens, with its thinking."
    )
    model_fallbacks: Words = Field((), description="Models to ask, in order, when one fails.")
    planner_model: Annotated[ModelSpec | None, NoDecode] = Field(
        None, description="The planner's own model: a name, or a mapping with its options."
    )
    worker_model: Annotated[ModelSpec | None, NoDecode] = Field(
        None, description="The worker's own model."
    )
    reviewer_model: Annotated[ModelSpec | None, NoDecode] = Field(
        None, description="The reviewer's own model."
    )
    model_prices: dict[str, Price] = Field(
        {}, description="By a model's name, the US dollars for a million tokens of each kind."
    )
    model_stream: bool = Field(
        True, description="Ask a provider for answers as a stream. Turn it off if those go wrong."
    )
    model_timeout_seconds: float = Field(
        300, gt=0, description="Seconds to wait for a provider's reply."
    )
    model_retries: int = Field(
        3, ge=0, le=10, description="Further tries after a rate limit, an outage or an empty reply."
    )
    model_context: int | None = Field(
        None, ge=512, description="The model's context in tokens, where it is not known or too big."
    )
    model_cache: UserPath | None = Field(
        None, description="Holds `local:` models. Unset means the user's cache folder."
    )
    small_model: bool | None = Field(
        None, description="Guide the model in small steps. Unset means a `local:` one under 3 GB."
    )
    call_format: CallFormatName | None = Field(
        None, description="How tools are called. Unset means `json` for `local:`, else `native`."
    )
    docs: UserPath | None = Field(None, description="The folder that the worker searches.")
