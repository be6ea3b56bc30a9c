"""Signing a person in at their identity provider, and keeping them signed in."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from deputize.auth import private_files
from deputize.auth.addresses import canonical, is_resource, same_address
from deputize.auth.bearer import GrantError, Obtained, post_form, read_token
from deputize.auth.discovery import (
    RESOURCE_METADATA,
    endpoint,
    fetch,
    issuer_client,
    provider_metadata,
    require_private,
)
from deputize.auth.login_flows import Flow, Invitation
from deputize.auth.providers import dialect_of
from deputize.auth.records import digest
from deputize.auth.tokens import Token
from deputize.auth.vault import Vault
from deputize.errors import ConfigError, RefusedError, RemoteError
from deputize.schemas.base import Schema
from deputize.settings import Settings


class _Offer(Schema):
    """How a network says that its people sign in."""

    issuer: str
    provider: str | None = None
    client_id: str | None = None
    scope: str
    audience: str


class _Login(Schema):
    token_endpoint: str
    revocation_endpoint: str | None = None
    client_id: str
    resource: str | None = None
    scope: str | None = None
    access_token: str = ""
    refresh_token: str | None = None
    renew_at: float = 0
    expires: float = 0

    @property
    def sender(self) -> dict[str, str]:
        """What goes with each request to the token endpoint."""
        return self.model_dump(include={"client_id", "resource", "scope"}, exclude_none=True)

    def with_reply(self, reply: Mapping[str, Any]) -> Self:
        token, seconds = read_token(self.token_endpoint, reply)
        now = time.time()
        update = {"access_token": token, "renew_at": now + seconds / 2, "expires": now + seconds}
        if isinstance(reply.get("refresh_token"), str):
            update["refresh_token"] = reply["refresh_token"]
        return self.model_copy(update=update)


class Logins:
    """One login for each network, encrypted in the home."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._vault = Vault(settings)

    async def begin(
        self, url: str, invite: Callable[[Invitation], None], *, browser: bool = False
    ) -> None:
        """Sign in to the network at `url`. `invite` tells the person where to go.

        It uses the device flow, unless `browser` is set or the provider has none.
        """
        offer = await self._offer(url)
        dialect = dialect_of(offer.provider)
        client_id = self._settings.oidc_client_id or offer.client_id
        if not client_id:
            raise ConfigError(
                f"{url} names no client to sign in with. Set DEPUTIZE_OIDC_CLIENT_ID."
            )
        async with issuer_client(offer.issuer) as http:
            metadata = await provider_metadata(http, offer.issuer)
            revocable = "revocation_endpoint" in metadata
            login = _Login(
                token_endpoint=endpoint(self._settings, metadata, "token_endpoint"),
                revocation_endpoint=(
                    endpoint(self._settings, metadata, "revocation_endpoint") if revocable else None
                ),
                client_id=client_id,
                **dialect.redeeming(offer.audience, offer.scope),
            )
            flow = Flow(
                http=http,
                token_endpoint=login.token_endpoint,
                asking={"client_id": client_id, "scope": offer.scope}
                | dialect.asking(offer.audience),
                redeeming=login.sender,
                invite=invite,
            )
            if browser or "device_authorization_endpoint" not in metadata:
                start = endpoint(self._settings, metadata, "authorization_endpoint")
                port = self._settings.oidc_login_port
                consent = dialect.offline_needs_consent and "offline_access" in offer.scope.split()
                reply = await flow.by_browser(
                    start, issuer=metadata["issuer"], port=port, consent=consent
                )
            else:
                start = endpoint(self._settings, metadata, "device_authorization_endpoint")
                reply = await flow.by_device(start, pkce=dialect.device_pkce)
        login = login.with_reply(reply)
        _check_meant_for(login.access_token, offer)
        async with self._locked(url):
            self._save(url, login)

    async def token(self, url: str, *, refused: str | None = None) -> Obtained | None:
        """The login's access token, refreshed if it is old or is the one that was `refused`."""
        if not self._path(url).exists():
            return None
        # A refresh token may be good for one use, so two commands must not both spend it.
        async with self._locked(url):
            if (login := self._load(url)) is None:
                return None
            if time.time() >= login.renew_at or login.access_token == refused:
                login = await _refreshed(url, login)
                self._save(url, login)
        return Obtained(login.access_token, login.expires - time.time())

    async def end(self, url: str) -> bool:
        """Forget a login, and revoke it at the provider. False if there was none."""
        async with self._locked(url):
            try:
                login = self._load(url)
            finally:
                self._path(url).unlink(missing_ok=True)
        if login and login.revocation_endpoint and login.refresh_token:
            async with issuer_client(login.revocation_endpoint) as http:
                form = {"token": login.refresh_token, "client_id": login.client_id}
                await post_form(http, login.revocation_endpoint, form)
        return login is not None

    async def _offer(self, url: str) -> _Offer:
        require_private(self._settings, url)
        async with issuer_client(url) as http:
            metadata = await fetch(http, url + RESOURCE_METADATA)
        try:
            offer = _Offer.model_validate(metadata.get("login"))
        except ValidationError as error:
            raise ConfigError(
                f"{url} has no identity provider to log in at. Its operator can set "
                "DEPUTIZE_OIDC_ISSUER, or give you a client with `deputize clients add`."
            ) from error
        if not is_resource(offer.issuer):
            raise RemoteError(f"{url} names an identity provider that is not an address.")
        require_private(self._settings, offer.issuer)
        # RFC 9728, 7.3: otherwise a service could collect tokens that are meant for another.
        expected = dialect_of(self._settings.oidc_provider).audience(self._settings, url)
        if not same_address(offer.audience, expected):
            raise ConfigError(
                f"{url} asks for a token whose audience is {offer.audience[:200]!r}. "
                "If that name is this network's, log in with --audience set to it."
            )
        return offer

    @asynccontextmanager
    async def _locked(self, url: str) -> AsyncIterator[None]:
        with ExitStack() as stack:
            await asyncio.to_thread(stack.enter_context, private_files.locked(self._path(url)))
            yield

    def _path(self, url: str) -> Path:
        return self._settings.home / f"login-{digest(canonical(url))[:16]}"

    def _load(self, url: str) -> _Login | None:
        sealed = private_files.read(self._path(url))
        return None if sealed is None else _Login.model_validate_json(self._vault.open(sealed))

    def _save(self, url: str, login: _Login) -> None:
        private_files.replace(self._path(url), self._vault.seal(login.model_dump_json().encode()))


def _check_meant_for(token: str, offer: _Offer) -> None:
    """A provider may ignore the audience that it is asked for, and go by the client and the scope.

    The service chose those, so it could be sent a token that is good elsewhere.
    """
    dialect = dialect_of(offer.provider)
    try:
        Token.parse(token).require_audience(dialect.spellings(offer.audience), dialect)
    except RefusedError as error:
        raise ConfigError(
            f"{offer.issuer} signed you in, but not to this network. {error} Its operator should "
            "check `oidc_provider`, `oidc_audience` and the client at the provider."
        ) from error


async def _refreshed(url: str, login: _Login) -> _Login:
    usable = time.time() < login.expires
    try:
        if login.refresh_token:
            form = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
            async with issuer_client(login.token_endpoint) as http:
                reply = await post_form(http, login.token_endpoint, form | login.sender)
            return login.with_reply(reply)
    except GrantError:
        usable = False
    except RemoteError:
        if not usable:
            raise
    if usable:
        return login
    raise RefusedError(f"Your login to {url} has ended. Run `deputize login` again.", status=401)
