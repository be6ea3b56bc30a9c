"""Whom a service trusts, how it is reached, and how a command signs in."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, SecretStr, StringConstraints

from deputize.settings.fields import Url, UserPath, Words

MAX_TOKEN_SECONDS = 24 * 3600

_Stripped = Annotated[str, StringConstraints(strip_whitespace=True)]


class AuthSettings(BaseModel):
    issuer: Url | None = Field(None, description="The issuer whose tokens a service accepts.")
    no_auth: bool = Field(False, description="Accept requests without a token. Loopback only.")
    token_seconds: int = Field(
        3600, gt=0, le=MAX_TOKEN_SECONDS, description="How long a client's token lasts."
    )
    hop_token_seconds: int = Field(
        300, gt=0, le=3600, description="How long a token for one hop lasts."
    )
    secret_key: SecretStr | None = Field(None, description="Encrypts the secrets that are stored.")
    previous_secret_key: SecretStr | None = Field(
        None, description="Decrypts what was stored before `secret_key` changed."
    )
    audit_days: int = Field(0, ge=0, description="Days of audit log to keep. 0 keeps all of it.")

    oidc_issuer: Url | None = Field(None, description="Your identity provider's issuer URL.")
    oidc_provider: Literal["auth0", "entra", "keycloak", "cognito"] | None = Field(
        None, description="The provider, if it departs from the standards."
    )
    oidc_audience: str | None = Field(
        None, description="The `aud` of its tokens. Unset means the service's public URL."
    )
    oidc_claims: Words = Field(
        ("scope", "scp"), description="The claims that hold a caller's scopes, roles or groups."
    )
    oidc_scopes: dict[str, Words] = Field(
        {}, description="The scopes that each value of those claims grants. `*` is everyone."
    )
    oidc_role_claims: Words = Field((), description="The claims whose values are a caller's roles.")
    oidc_client_id: str | None = Field(None, description="The public client that `login` uses.")
    oidc_login_scopes: Words = Field(
        ("openid", "offline_access", "tasks:run", "tasks:read"),
        description="The scopes that `login` asks the provider for.",
    )
    oidc_login_port: int = Field(
        8765, gt=0, le=65535, description="The port to which a browser returns from `login`."
    )

    tls_cert: UserPath | None = Field(None, description="Serve TLS with this PEM certificate.")
    tls_key: UserPath | None = Field(None, description="Its private key, if in another file.")
    allow_http: bool = Field(False, description="Let tokens travel in plain HTTP off loopback.")
    trusted_proxies: Words = Field((), description="Addresses whose X-Forwarded-For is believed.")
    allowed_hosts: Words = Field((), description="Host names to answer to, beside the public one.")
    allowed_origins: Words = Field((), description="Other web origins whose pages may call.")
    private_metrics: bool = Field(False, description="Ask for the `admin` scope at /metrics.")

    token: SecretStr | None = Field(None, description="The access token that commands send.")
    client_id: _Stripped | None = Field(None, description="The OAuth client to sign in as.")
    client_secret: SecretStr | None = Field(None, description="That client's secret.")
