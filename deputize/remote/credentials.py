"""How we sign in to one agent. The secrets are `SecretStr`, so that no repr or dump shows one."""

import json
import re
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Sequence
from typing import Annotated, Literal

import httpx
from pydantic import AfterValidator, Field, SecretStr, TypeAdapter

from deputize.auth.bearer import Bearer, GrantError, Obtained, post_form, read_token
from deputize.auth.discovery import UnavailableError
from deputize.errors import RemoteError
from deputize.remote.cards.finding import spellings
from deputize.remote.errors import BlockedError, CredentialError, NotDeliveredError
from deputize.remote.outbound import Outbound
from deputize.remote.wire.faults import quote
from deputize.schemas.base import Written

_FRAMING = ("host", "content-length", "content-type", "transfer-encoding", "connection")


def _fits_a_header(secret: SecretStr) -> SecretStr:
    # A secret that was pasted or read from a file often brings a newline with it.
    text = secret.get_secret_value().strip()
    if not re.fullmatch(r"[\x20-\x7e]{1,16000}", text):
        raise ValueError("expected one line of printable ASCII")
    return SecretStr(text)


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", name) or name.lower() in _FRAMING:
        raise ValueError("expected the name of a header, such as X-API-Key")
    return name


def _token_url(url: str) -> str:
    try:
        [only] = spellings(url)
    except (RemoteError, ValueError):
        raise ValueError("expected an address that starts with http:// or https://") from None
    return only


Secret = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class NoCredentials(Written):
    type: Literal["none"] = "none"


class BearerToken(Written):
    type: Literal["bearer"]
    token: Secret


class ApiKey(Written):
    type: Literal["api_key"]
    header: Annotated[str, AfterValidator(_header_name)] = "X-API-Key"
    key: Secret


class OAuth2Client(Written):
    type: Literal["oauth2"]
    token_url: Annotated[str, AfterValidator(_token_url)]
    client_id: str = Field(min_length=1)
    client_secret: Secret
    scope: str | list[str] | None = None
    resource: str | None = None
    """For an issuer that asks which service the token is for (RFC 8707)."""


class NetworkTokens(Written):
    """The agent trusts our issuer, which mints a token for each hop."""

    type: Literal["network"] = "network"


Credentials = Annotated[
    NoCredentials | BearerToken | ApiKey | OAuth2Client | NetworkTokens, Field(discriminator="type")
]
CREDENTIALS: TypeAdapter[Credentials] = TypeAdapter(Credentials)


def reveal(credentials: Credentials) -> bytes:
    """The credentials as JSON, secrets included, for a vault to seal."""
    return json.dumps(credentials.model_dump(), default=SecretStr.get_secret_value).encode()


def auth_for(credentials: Credentials, outbound: Outbound) -> httpx.Auth | None:
    """What signs a request with the credentials. For `network` see `HopTokens`."""
    match credentials:
        case BearerToken(token=token):
            bare = token.get_secret_value().removeprefix("Bearer ")
            return HeaderAuth("Authorization", f"Bearer {bare}")
        case ApiKey(header=header, key=key):
            return HeaderAuth(header, key.get_secret_value())
        case OAuth2Client():
            return _ClientGrant(credentials, outbound)
    return None


def secrets_sent(auth: httpx.Auth | None) -> Sequence[str] | None:
    """The stored credentials that an agent is shown. OAuth2 tokens join as they are obtained."""
    match auth:
        case HeaderAuth():
            return [auth.value.removeprefix("Bearer ")]
        case _ClientGrant():
            return auth.tokens
    return None


class HopTokens(httpx.Auth):
    """Asks our issuer at every request, since a client that was removed gets no further hop."""

    def __init__(self, mint: Callable[[bool], Awaitable[str]]) -> None:
        self._mint = mint

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        for fresh in (False, True):
            request.headers["Authorization"] = f"Bearer {await self._mint(fresh)}"
            if (yield request).status_code != 401:
                return


class HeaderAuth(httpx.Auth):
    def __init__(self, name: str, value: str) -> None:
        self._name, self.value = name, value

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        request.headers[self._name] = self.value
        yield request


class _ClientGrant(Bearer):
    """Client credentials at someone else's token endpoint, whose faults are the agent's."""

    def __init__(self, client: OAuth2Client, outbound: Outbound) -> None:
        super().__init__()
        self._client, self._http = client, outbound.client
        # RFC 6749, 2.3.1 has every server take the secret as Basic. Some take it only in the form.
        self._in_form = [False, True]
        self.tokens: deque[str] = deque(maxlen=3)
        """The latest. Each is renewed at half its life, so any before these has expired."""

    async def obtain(self) -> Obtained:
        client = self._client
        secret = client.client_secret.get_secret_value()
        scope = " ".join(client.scope) if isinstance(client.scope, list) else client.scope
        form = {"grant_type": "client_credentials", "scope": scope, "resource": client.resource}
        refusals = []
        for in_form in self._in_form:
            own = {"client_id": client.client_id, "client_secret": secret} if in_form else {}
            basic = None if in_form else (client.client_id, secret)
            try:
                reply = await post_form(self._http, client.token_url, form | own, basic)
                self._in_form = [in_form]
                obtained = read_token(client.token_url, reply)
                self.tokens.append(obtained.token or "")
                return obtained
            except BlockedError:
                raise
            except (GrantError, RemoteError) as error:
                words = quote(str(error), [secret])
                if isinstance(error, UnavailableError):
                    raise NotDeliveredError(f"No token could be had. {words}") from None
                refusals.append(words)
        raise CredentialError(f"Our OAuth2 client credentials were not accepted. {refusals[0]}")
