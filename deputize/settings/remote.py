"""Which other agents a service may call, and how the registry treats them."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from deputize.settings.fields import UserPath, Words


def _check_proxy(secret: SecretStr) -> SecretStr:
    try:
        url = urlsplit(secret.get_secret_value().strip())
        if url.scheme == "http" and url.hostname and url.port != 0 and not url.path[1:]:
            return SecretStr(f"http://{url.netloc}")
    except ValueError:
        pass  # Its words may repeat a password.
    raise ValueError("expected an HTTP proxy, such as http://proxy.example.com:3128")


class RemoteSettings(BaseModel):
    outbound_allow: Words = Field((), description="Private hosts and networks that may be called.")
    outbound_proxy: Annotated[SecretStr, AfterValidator(_check_proxy)] | None = Field(
        None, description="The HTTP proxy for outside agents, pages, webhooks, models and MCP."
    )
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
