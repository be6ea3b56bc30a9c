"""Lets a served agent call a further agent on its caller's behalf (RFC 8693)."""

import asyncio

from cachetools import LRUCache

from deputize.auth.addresses import same_address
from deputize.auth.bearer import Bearer, Obtained, post_form, read_token
from deputize.auth.caller import ANONYMOUS, Caller
from deputize.auth.credentials import client_of
from deputize.auth.discovery import TOKEN_ENDPOINT, issuer_client, require_private
from deputize.auth.minting import Minter, with_actor
from deputize.auth.store import Store
from deputize.errors import ConfigError, RefusedError
from deputize.settings import Settings

EXCHANGE_GRANT = "urn:ietf:params:oauth:grant-type:token-exchange"
ACCESS_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:access_token"

_CALLERS_KEPT = 10_000

# No token is stored with a task. Each caller's latest one is held in this process's memory.
_latest: LRUCache[Caller, str] = LRUCache(_CALLERS_KEPT)


def remember(caller: Caller, token: str) -> None:
    _latest[caller] = token


def needs_callers_token(settings: Settings) -> bool:
    """Whether acting for a caller takes the token that they sent to this process."""
    return bool(client_of(settings) and settings.issuer)


def on_behalf_of(caller: Caller, url: str, *, settings: Settings, actor: str) -> Bearer:
    """Sign in to the agent at `url` as `caller`, with the agent named `actor` acting.

    With a client of its own, the agent exchanges the caller's latest token at its issuer, and
    cannot once that has expired. Without one it must share the issuer's home, and signs for itself.
    """
    return _OnBehalf(settings, caller, url.rstrip("/"), actor)


class _OnBehalf(Bearer):
    def __init__(self, settings: Settings, caller: Caller, url: str, actor: str) -> None:
        super().__init__()
        self._settings = settings
        self._caller = caller
        self._url = url
        self._actor = actor

    async def obtain(self) -> Obtained:
        if self._caller == ANONYMOUS:
            return Obtained(None)
        require_private(self._settings, self._url)
        client, issuer = client_of(self._settings), self._settings.issuer
        if client and issuer:
            return await self._exchange(issuer + TOKEN_ENDPOINT, client)
        return await asyncio.to_thread(self._sign)

    def not_signed_in(self) -> RefusedError:
        message = f"{self._url} needs a token, and an agent served with --no-auth has none to give."
        return RefusedError(message, status=401)

    async def _exchange(self, token_url: str, client: tuple[str, str]) -> Obtained:
        if (token := _latest.get(self._caller)) is None:
            message = "This agent holds no token of the task's caller. Any request brings one."
            raise RefusedError(message, status=401)
        form = {
            "grant_type": EXCHANGE_GRANT,
            "subject_token": token,
            "subject_token_type": ACCESS_TOKEN_TYPE,
            "resource": self._url,
        }
        async with issuer_client(token_url) as http:
            return read_token(token_url, await post_form(http, token_url, form, client))

    def _sign(self) -> Obtained:
        store, caller = Store(self._settings), self._caller
        records = store.find()
        if records is None or (self._settings.issuer and caller.issuer != records.network):
            raise ConfigError(
                "To call another agent for its caller, this agent needs a client. Run `deputize "
                "clients add NAME --serves ITS_URL`, and give it DEPUTIZE_CLIENT_ID and "
                "DEPUTIZE_CLIENT_SECRET."
            )
        records.check_standing(caller)
        network = (*records.addresses, *records.addresses.values())
        if caller.agents is not None and not any(same_address(self._url, url) for url in network):
            # Only the orchestrator's registry knows which name an address has.
            raise RefusedError(f"This caller may use only {', '.join(caller.agents)}.", status=403)
        seconds = self._settings.hop_token_seconds
        acting = with_actor(caller, f"agent:{self._actor}")
        return Obtained(Minter(store.vault).mint(records, acting, self._url, seconds), seconds)
