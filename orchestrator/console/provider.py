"""The console's side of the authorization code flow with PKCE (RFC 7636).

The page keeps the verifier and the tokens. Its requests to the token endpoint pass through here,
so the provider needs no CORS setting and the page may connect to nothing but its own origin.
"""

import asyncio
import time
from typing import Any, NamedTuple

from deputize.auth.bearer import post_form, read_token
from deputize.auth.discovery import endpoint, issuer_client, provider_metadata
from deputize.auth.providers import dialect_of
from deputize.errors import ConfigError
from deputize.settings import Settings

_METADATA_SECONDS = 300


class _ProviderUrls(NamedTuple):
    issuer: str
    authorization: str
    token: str
    stale_at: float


class Provider:
    def __init__(self, settings: Settings, issuer: str, url: str) -> None:
        self._settings = settings
        self._issuer = issuer
        self._dialect = dialect_of(settings.oidc_provider)
        self._audience = self._dialect.audience(settings, url)
        self._scope = " ".join(settings.oidc_login_scopes)
        self._endpoints: _ProviderUrls | None = None
        self._discovering = asyncio.Lock()

    async def invitation(self) -> dict[str, Any]:
        """Where the page sends a person, and the parameters that it need not make itself."""
        parameters = {"scope": self._scope} | self._client() | self._dialect.asking(self._audience)
        endpoints = await self._discover()
        return {"issuer": endpoints.issuer, "url": endpoints.authorization, "query": parameters}

    async def exchange(self, grant: dict[str, str]) -> dict[str, Any]:
        form = grant | self._client() | self._dialect.redeeming(self._audience, self._scope)
        url = (await self._discover()).token
        async with issuer_client(url) as http:
            reply = await post_form(http, url, form)
        token, seconds = read_token(url, reply)
        refresh = reply.get("refresh_token")
        return {
            "access_token": token,
            "expires_in": seconds,
            "refresh_token": refresh if isinstance(refresh, str) else None,
        }

    def _client(self) -> dict[str, str]:
        if not (client_id := self._settings.oidc_client_id):
            raise ConfigError("The network's operator has not set DEPUTIZE_OIDC_CLIENT_ID.")
        return {"client_id": client_id}

    async def _discover(self) -> _ProviderUrls:
        async with self._discovering:
            if self._endpoints is None or self._endpoints.stale_at < time.monotonic():
                async with issuer_client(self._issuer) as http:
                    metadata = await provider_metadata(http, self._issuer)
                self._endpoints = _ProviderUrls(
                    metadata["issuer"],
                    endpoint(self._settings, metadata, "authorization_endpoint"),
                    endpoint(self._settings, metadata, "token_endpoint"),
                    time.monotonic() + _METADATA_SECONDS,
                )
            return self._endpoints
