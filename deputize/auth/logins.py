"""Signing a person in at their identity provider (RFC 8628), and keeping them signed in."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic import AliasChoices, Field, ValidationError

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
from deputize.auth.records import digest
from deputize.auth.vault import Vault
from deputize.errors import ConfigError, RefusedError, RemoteError, explain
from deputize.schemas.base import Schema
from deputize.settings import Settings

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class _Offer(Schema):
    """How a network says that its people sign in."""

    issuer: str
    client_id: str | None = None
    scope: str
    audience: str


class Invitation(Schema):
    """Where a person approves the login (RFC 8628, 3.2)."""

    device_code: str
    user_code: str
    verification_uri: str = Field(
        validation_alias=AliasChoices("verification_uri", "verification_url")
    )
    verification_uri_complete: str | None = None
    expires_in: float
    interval: float = Field(5, ge=0)


class _Login(Schema):
    token_endpoint: str
    revocation_endpoint: str | None = None
    client_id: str
    resource: str | None = None
    access_token: str = ""
    refresh_token: str | None = None
    renew_at: float = 0
    expires: float = 0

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

    async def begin(self, url: str, invite: Callable[[Invitation], None]) -> None:
        """Run the device flow for the network at `url`. `invite` tells the person where to go."""
        offer = await self._offer(url)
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
                resource=offer.audience if is_resource(offer.audience) else None,
            )
            start = endpoint(self._settings, metadata, "device_authorization_endpoint")
            form = {"client_id": client_id, "scope": offer.scope, "resource": login.resource}
            try:
                invitation = Invitation.model_validate(await post_form(http, start, form))
            except ValidationError as error:
                raise RemoteError(f"{start} gave an unusable reply: {explain(error)}.") from error
            invite(invitation)
            login = login.with_reply(await _await_approval(http, login, invitation))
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
        if not same_address(offer.audience, self._settings.oidc_audience or url):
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


async def _await_approval(
    http: httpx.AsyncClient, login: _Login, invitation: Invitation
) -> dict[str, Any]:
    form = {"grant_type": _DEVICE_GRANT, "device_code": invitation.device_code}
    sender = {"client_id": login.client_id, "resource": login.resource}
    interval, deadline = max(1, invitation.interval), time.monotonic() + invitation.expires_in
    while time.monotonic() < deadline:
        await asyncio.sleep(interval)
        try:
            return await post_form(http, login.token_endpoint, form | sender)
        except RemoteError:
            interval *= 2  # RFC 8628, 3.5.
        except GrantError as error:
            if error.code == "slow_down":
                interval += 5
            elif error.code == "expired_token":
                break
            elif error.code != "authorization_pending":
                raise
    raise RefusedError("The code expired before it was approved. Log in again.", status=401)


async def _refreshed(url: str, login: _Login) -> _Login:
    usable = time.time() < login.expires
    try:
        if login.refresh_token:
            form = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
            sender = {"client_id": login.client_id, "resource": login.resource}
            async with issuer_client(login.token_endpoint) as http:
                return login.with_reply(await post_form(http, login.token_endpoint, form | sender))
    except GrantError:
        usable = False
    except RemoteError:
        if not usable:
            raise
    if usable:
        return login
    raise RefusedError(f"Your login to {url} has ended. Run `deputize login` again.", status=401)
