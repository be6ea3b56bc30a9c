"""The model that agents think with, and the documents that the worker searches."""

from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from deputize.settings.fields import Url, UserPath

CallFormatName = Literal["native", "hermes", "json"]


class ModelSettings(BaseModel):
    model: str | None = Field(None, description="`provider:name`. Unset means the embedded model.")
    model_url: Url | None = Field(None, description="An OpenAI-compatible `/v1` address.")
    model_key: SecretStr | None = Field(None, description="The API key for `model_url`.")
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
        None, description="Guide a `local:` model in small steps. Unset means if it is under 3 GB."
    )
    call_format: CallFormatName | None = Field(
        None, description="How tools are called. Unset means `json` for `local:`, else `native`."
    )
    docs: UserPath | None = Field(None, description="The folder that the worker searches.")
