"""Whom a service trusts, and how a command signs in."""

from pydantic import BaseModel, Field, SecretStr

from deputize.settings.fields import Url


class AuthSettings(BaseModel):
    issuer: Url | None = Field(None, description="The issuer whose tokens a service accepts.")
    no_auth: bool = Field(False, description="Accept requests without a token. Loopback only.")
    secret_key: SecretStr | None = Field(None, description="Encrypts the secrets that are stored.")
    token: SecretStr | None = Field(None, description="The access token that commands send.")
    client_id: str | None = Field(None, description="The OAuth client that commands sign in as.")
    client_secret: SecretStr | None = Field(None, description="That client's secret.")
