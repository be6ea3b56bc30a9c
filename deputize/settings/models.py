"""The model that agents think with, and the documents that the worker searches."""

from pydantic import BaseModel, Field

from deputize.settings.fields import Url, UserPath


class ModelSettings(BaseModel):
    model: str | None = Field(None, description="`provider:name`. Unset means the embedded model.")
    model_url: Url | None = Field(None, description="An OpenAI-compatible `/v1` address.")
    docs: UserPath | None = Field(None, description="The folder that the worker searches.")
