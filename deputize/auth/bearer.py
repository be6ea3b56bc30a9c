"""An httpx.Auth that obtains a token, keeps it, and replaces it when it is old or refused."""

import asyncio
import base64
import math
import re
import time
from collections.abc import AsyncGenerator, Generator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from deputize.auth.discovery import ask, detail_of
from deputize.errors import RefusedError, RemoteError

_TOKEN = re.compile(r"[\x21-\x7e]+")
_UNSTATED_SECONDS = 300


class Obtained(NamedTuple):
    token: str | None
    """None if there is no way to sign in. The service may not need one."""
    seconds: float = math.inf


class Bearer(httpx.Auth):
    def __init__(self) -> None:
        self._token: str | None = None
        self._renew_at = -math.inf
        self._renewing = asyncio.Lock()

    async def obtain(self) -> Obtained:
        raise NotImplementedError

    async def token(self, *, refused: str | None = None) -> str | None:
        """The token to send. Requests that were all refused with one token share its renewal."""
        async with self._renewing:
            if time.time() >= self._renew_at or (refused and refused == self._token):
                began = time.time()
                self._token, seconds = await self.obtain()
                # Whoever receives it may have to exchange it, so it is not used to the last.
                self._renew_at = began + seconds / 2 if self._token else -math.inf
            return self._token

    def sync_auth_flow(
        self, request: httpx.Request
    ) -> Generator[httpx.Request, httpx.Response, None]:
        raise TypeError("Deputize signs in with httpx.AsyncClient only.")

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        if token := await self.token():
            request.headers["Authorization"] = f"Bearer {token}"
        response = yield request
        if response.status_code == 401:
            if token is None:
                raise self.not_signed_in()
            if (renewed := await self.token(refused=token)) and renewed != token:
                request.headers["Authorization"] = f"Bearer {renewed}"
                yield request

    def not_signed_in(self) -> RefusedError:
        return RefusedError(
            "You are not signed in to this network. Run `deputize login`, or set DEPUTIZE_TOKEN, "
            "or DEPUTIZE_CLIENT_ID and DEPUTIZE_CLIENT_SECRET.",
            status=401,
        )


def is_token(text: object) -> bool:
    """Whether `text` can stand in a header."""
    return isinstance(text, str) and _TOKEN.fullmatch(text) is not None


class GrantError(RefusedError):
    """A token endpoint said no. `code` is its `error` (RFC 6749, 5.2)."""

    def __init__(self, url: str, reply: Mapping[str, Any]) -> None:
        self.code = str(reply["error"])[:100]
        reason = self.code + detail_of(reply)
        super().__init__(f"{url} refused to issue a token: {reason}.", status=401)


async def post_form(
    http: httpx.AsyncClient,
    url: str,
    form: Mapping[str, str | None],
    client: tuple[str, str] | None = None,
) -> dict[str, Any]:
    """Call an OAuth endpoint, as `client` (its id and secret) if one is given."""
    headers = {"Accept": "application/json"}
    if client:
        # RFC 6749, 2.3.1: each half is form-encoded first.
        pair = ":".join(quote(half.strip(), safe="") for half in client)
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    fields = {name: value for name, value in form.items() if value}
    response, reply = await ask(http, "POST", url, data=fields, headers=headers)
    if isinstance(reply.get("error"), str):
        raise GrantError(url, reply)
    if not response.is_success:
        raise RemoteError(f"{url} answered {response.status_code}.")
    return reply


def read_token(url: str, reply: Mapping[str, Any]) -> Obtained:
    if not is_token(reply.get("access_token")):
        raise RemoteError(f"{url} answered without an access token.")
    try:
        return Obtained(reply["access_token"], float(reply["expires_in"]))
    except (KeyError, TypeError, ValueError):
        return Obtained(reply["access_token"], _UNSTATED_SECONDS)
