"""How commands, `--join` and the Python client sign in."""

import asyncio

from deputize.auth.addresses import canonical, is_local, same_address
from deputize.auth.bearer import Bearer, Obtained, is_token, post_form, read_token
from deputize.auth.discovery import (
    RESOURCE_METADATA,
    SERVER_METADATA,
    TOKEN_ENDPOINT,
    fetch,
    issuer_client,
    require_private,
)
from deputize.auth.logins import Logins
from deputize.auth.minting import Minter, administrator
from deputize.auth.records import Records
from deputize.auth.store import Store
from deputize.errors import ConfigError
from deputize.settings import Settings

_ADMINISTRATOR_SECONDS = 300


def sign_in(settings: Settings, url: str) -> Bearer:
    """Sign in to `url` with a token, a client's secret, a login, or as the home's administrator."""
    return _SignIn(settings, url.rstrip("/"))


def client_of(settings: Settings) -> tuple[str, str] | None:
    if settings.client_id and settings.client_secret:
        return settings.client_id, settings.client_secret.get_secret_value()
    if settings.client_id or settings.client_secret:
        raise ConfigError("DEPUTIZE_CLIENT_ID and DEPUTIZE_CLIENT_SECRET must be set together.")
    return None


class _SignIn(Bearer):
    def __init__(self, settings: Settings, url: str) -> None:
        super().__init__()
        self._settings = settings
        self._url = url
        self._store = Store(settings)

    async def obtain(self) -> Obtained:
        require_private(self._settings, self._url)
        if self._settings.token:
            token = self._settings.token.get_secret_value().strip().removeprefix("Bearer ")
            if not is_token(token):
                raise ConfigError("DEPUTIZE_TOKEN must hold a token and nothing else.")
            return Obtained(token)
        if client := client_of(self._settings):
            return await self._as_client(client)
        login = await Logins(self._settings).token(self._url, refused=self._token)
        return login or await self._as_administrator()

    async def _as_client(self, client: tuple[str, str]) -> Obtained:
        # The secret goes to an address that the user gave, never to one that a service names.
        async with issuer_client(self._url) as http:
            issues_tokens = bool(await fetch(http, self._url + SERVER_METADATA))
        issuer = self._url if issues_tokens else self._settings.issuer or self._settings.url
        if issuer is None:
            return Obtained(None)
        require_private(self._settings, issuer)
        form = {
            "grant_type": "client_credentials",
            "resource": None if issues_tokens else self._url,
        }
        async with issuer_client(token_url := issuer + TOKEN_ENDPOINT) as http:
            return read_token(token_url, await post_form(http, token_url, form, client))

    async def _as_administrator(self) -> Obtained:
        # A lone agent makes its home's keys only when it first sees a token.
        read = self._store.load if is_local(self._url) else self._store.find
        records = await asyncio.to_thread(read)
        if records is None or (audience := await self._audience(records)) is None:
            return Obtained(None)
        seconds = _ADMINISTRATOR_SECONDS
        token = Minter(self._store.vault).mint(records, administrator(records), audience, seconds)
        return Obtained(token, seconds)

    async def _audience(self, records: Records) -> str | None:
        """The service's audience if it is this home's. What it says of itself is not taken."""
        issuers = records.addresses.values()
        if any(same_address(self._url, issuer) for issuer in issuers):
            return self._url
        if public_url := records.addresses.get(canonical(self._url)):
            return public_url
        async with issuer_client(self._url) as http:
            metadata = await fetch(http, self._url + RESOURCE_METADATA)
        servers = metadata.get("authorization_servers")
        servers = [str(each) for each in servers] if isinstance(servers, list) else []
        joined = any(same_address(each, issuer) for each in servers for issuer in issuers)
        # An agent on its home's keys names no issuer, though it may name an identity provider.
        alone = "resource" in metadata and len(servers) == ("login" in metadata)
        return self._url if joined or (alone and is_local(self._url)) else None
