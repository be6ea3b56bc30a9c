"""Which other agents a service may call, and how the registry treats them."""

from typing import Literal

from pydantic import BaseModel, Field

from deputize.settings.fields import UserPath, Words


class RemoteSettings(BaseModel):
    outbound_allow: Words = Field((), description="Private hosts and networks that may be called.")
    card_keys: UserPath | None = Field(
        None, description="A JWK Set file with the keys of card signers that you trust."
    )
    card_signatures: Literal["optional", "required", "configured"] = Field(
        "optional",
        description="`required` refuses a card that is not verified; `configured` also refuses one "
        "that was not signed with a key from `card_keys`.",
    )
    card_refresh_seconds: float = Field(
        30, gt=0, description="How often the registry checks each agent's card and health."
    )
    skill_embeddings: str | None = Field(
        None, description="An ONNX sentence model for skill search: a folder or a hub repository."
    )
