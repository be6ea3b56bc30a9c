"""Where each identity provider departs from the standards, by its own documentation. No I/O.

The setting `oidc_provider` chooses one. Nothing is guessed from an address or a token.
"""

import re
from collections.abc import Mapping
from typing import Any

from deputize.auth.addresses import is_resource, same_address
from deputize.settings import Settings

Fields = Mapping[str, Any]

_ENTRA_APPLICATION = re.compile(r"(?:api://)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I)


class Dialect:
    """A provider that follows OpenID Connect and RFC 8707."""

    device_pkce = False
    """It may demand PKCE in the device flow, for which RFC 8628 has none."""
    offline_needs_consent = True
    """In a browser it ignores `offline_access` without `prompt=consent` (OpenID Connect, 11)."""

    def audience(self, settings: Settings, url: str) -> str:
        """The provider's name for the service at `url`."""
        return settings.oidc_audience or url

    def spellings(self, audience: str) -> list[str]:
        return [audience]

    def addressees(self, claims: Fields) -> list[str]:
        """Whom a token says that it is for."""
        return [claims["aud"]] if isinstance(claims["aud"], str) else list(claims["aud"])

    def is_access_token(self, claims: Fields, client_id: str | None) -> bool:
        """`client_id` is the client through which people sign in, if the service knows it."""
        marked = claims.get("typ") == "ID" or claims.get("token_use") == "id"
        if marked or claims.keys() & {"at_hash", "c_hash"}:
            return False
        # Otherwise an ID token has no scope, and is for a client or repeats a sign-in's nonce.
        for_client = "nonce" in claims or client_id in self.addressees(claims)
        return bool(claims.keys() & {"scope", "scp", "client_id"}) or not for_client

    def asking(self, audience: str) -> dict[str, str]:
        """What names the service in a request for authorization."""
        return {"resource": audience} if is_resource(audience) else {}

    def redeeming(self, audience: str, scope: str) -> dict[str, str]:
        """What names it in each request to the token endpoint."""
        return self.asking(audience)

    def spelt(self, issuer: str) -> str:
        """The setting has lost its last slash."""
        return issuer

    def second_issuer(self, issuer: str) -> str | None:
        """Where it describes the tokens that it signs under another name."""
        return None

    def may_be_named(self, name: str, issuer: str) -> bool:
        return same_address(name, issuer)


class _Auth0(Dialect):
    """Without `audience`, its access token is opaque."""

    offline_needs_consent = False

    def is_access_token(self, claims: Fields, client_id: str | None) -> bool:
        names_client = bool(claims.keys() & {"azp", "client_id"})
        return names_client and super().is_access_token(claims, client_id)

    def asking(self, audience: str) -> dict[str, str]:
        return {"audience": audience}

    def redeeming(self, audience: str, scope: str) -> dict[str, str]:
        return {}

    def spelt(self, issuer: str) -> str:
        return f"{issuer}/"


class _Entra(Dialect):
    """The scopes name the service, and its registration decides the version of its tokens."""

    offline_needs_consent = False

    def spellings(self, audience: str) -> list[str]:
        # A v2.0 token has the application's id, and a v1.0 token that or its URI.
        found = _ENTRA_APPLICATION.fullmatch(audience)
        return [audience, found[1].lower(), f"api://{found[1].lower()}"] if found else [audience]

    def is_access_token(self, claims: Fields, client_id: str | None) -> bool:
        # An ID token may have the same audience and roles, but has none of these.
        return bool(claims.keys() & {"scp", "appidacr", "azpacr"})

    def asking(self, audience: str) -> dict[str, str]:
        return {}

    def redeeming(self, audience: str, scope: str) -> dict[str, str]:
        return {"scope": scope}

    def second_issuer(self, issuer: str) -> str | None:
        return issuer.removesuffix("/v2.0") if issuer.endswith("/v2.0") else None

    def may_be_named(self, name: str, issuer: str) -> bool:
        """The two names differ in their hosts, and both paths begin with the tenant."""
        return name.split("/")[3:4] == issuer.split("/")[3:4]


class _Keycloak(Dialect):
    """A mapper of the client sets the audience."""

    device_pkce = True
    offline_needs_consent = False

    def is_access_token(self, claims: Fields, client_id: str | None) -> bool:
        return claims.get("typ") == "Bearer"

    def asking(self, audience: str) -> dict[str, str]:
        return {}


class _Cognito(Dialect):
    """An access token names its client. It has an `aud` only if the client asked for one."""

    def audience(self, settings: Settings, url: str) -> str:
        return settings.oidc_audience or settings.oidc_client_id or url

    def addressees(self, claims: Fields) -> list[str]:
        return super().addressees(claims) or [str(claims.get("client_id"))]

    def is_access_token(self, claims: Fields, client_id: str | None) -> bool:
        return claims.get("token_use") == "access"


_DIALECTS = {"auth0": _Auth0(), "entra": _Entra(), "keycloak": _Keycloak(), "cognito": _Cognito()}


def dialect_of(provider: str | None) -> Dialect:
    return _DIALECTS.get(provider or "") or Dialect()
