"""Which other agents a service may call."""

from pydantic import BaseModel, Field

from deputize.settings.fields import Words


class RemoteSettings(BaseModel):
    outbound_allow: Words = Field((), description="Private hosts and networks that may be called.")
