"""Fetches what an issuer publishes: its metadata and its keys."""

import asyncio
import functools
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx

from deputize.auth.addresses import is_local, is_private, is_resource
from deputize.auth.providers import dialect_of
from deputize.auth.tokens import Published
from deputize.errors import ConfigError, RemoteError
from deputize.settings import Settings

SERVER_METADATA = "/.well-known/oauth-authorization-server"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
OPENID_METADATA = "/.well-known/openid-configuration"
KEY_SET = "/.well-known/jwks.json"
TOKEN_ENDPOINT = "/oauth/token"

_TIMEOUT_SECONDS = 10
_STARTUP_SECONDS = 2


class UnavailableError(RemoteError):
    """An issuer is away or busy. It has refused nothing, and a later try may work."""


def issuer_client(url: str) -> httpx.AsyncClient:
    """A client for an issuer. The operator chose it, so it is not behind the outbound guard."""
    return httpx.AsyncClient(verify=_tls(), timeout=_TIMEOUT_SECONDS, trust_env=not is_local(url))


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def require_private(settings: Settings, url: str) -> None:
    if not (is_private(url) or settings.allow_http):
        raise ConfigError(
            f"{url} is plain HTTP, which anyone on the way can read and change. "
            "Use https://, or set DEPUTIZE_ALLOW_HTTP=true."
        )


async def ask(
    http: httpx.AsyncClient, method: str, url: str, **options: Any
) -> tuple[httpx.Response, dict[str, Any]]:
    """An issuer's answer with its JSON object, which is empty if it sent anything else."""
    try:
        response = await http.request(method, url, follow_redirects=False, **options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        reason = str(error) or type(error).__name__
        raise UnavailableError(f"Cannot reach {url}: {reason}.") from error
    document = _json_object(response)
    # `slow_down` is part of the device flow (RFC 8628, 3.5), with whatever status it is sent.
    busy = response.status_code == 429 and document.get("error") != "slow_down"
    if busy or response.is_server_error:
        raise UnavailableError(f"{url} answered {response.status_code}{detail_of(document)}.")
    return response, document


def detail_of(reply: Mapping[str, Any]) -> str:
    """An OAuth error's description, to follow its code."""
    detail = str(reply.get("error_description") or "")[:300].rstrip(".")
    return f" ({detail})" if detail else ""


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        document = response.json()
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


async def fetch(http: httpx.AsyncClient, url: str) -> dict[str, Any]:
    """The JSON object at `url`, or an empty one if nothing is there."""
    response, document = await ask(http, "GET", url)
    return document if response.is_success else {}


async def provider_metadata(http: httpx.AsyncClient, issuer: str) -> dict[str, Any]:
    parts = urlsplit(issuer := issuer.rstrip("/"))
    inserted = parts._replace(path=SERVER_METADATA + parts.path).geturl()
    metadata = await fetch(http, issuer + OPENID_METADATA) or await fetch(http, inserted)
    if not metadata:
        raise RemoteError(f"{issuer} is not an issuer: it has no {OPENID_METADATA}.")
    # RFC 8414, 3.3. Without this, one issuer could speak for another's subjects.
    if (named := str(metadata.get("issuer"))).rstrip("/") != issuer:
        raise RemoteError(f"{issuer} calls itself {named[:200]}. Configure that address.")
    return metadata


async def identify_issuer(settings: Settings) -> Settings:
    """If `issuer` is an identity provider, set `oidc_issuer` too, so that the card says so.

    One that does not answer at once is taken for a network that is still starting.
    """
    issuer = settings.issuer
    if issuer is None or settings.oidc_issuer or settings.listen_fd is not None:
        return settings
    try:
        async with asyncio.timeout(_STARTUP_SECONDS), issuer_client(issuer) as http:
            is_provider = "issuer" in await fetch(http, issuer + OPENID_METADATA)
    except (RemoteError, TimeoutError):
        return settings
    return settings.model_copy(update={"oidc_issuer": issuer}) if is_provider else settings


def endpoint(settings: Settings, metadata: dict[str, Any], name: str) -> str:
    url = metadata.get(name)
    if not isinstance(url, str) or not is_resource(url):
        raise RemoteError(f"{metadata['issuer']} has no {name}.")
    require_private(settings, url)
    return url


async def fetch_published(settings: Settings, issuer: str, *, may_be_network: bool) -> Published:
    async with issuer_client(issuer) as http:
        try:
            # A network is asked at the address we were given, which may be an internal one.
            if may_be_network and "network" in (key_set := await fetch(http, issuer + KEY_SET)):
                return Published.by_network(key_set)
            published = await _published(settings, http, await provider_metadata(http, issuer))
            dialect = dialect_of(settings.oidc_provider)
            if second := dialect.second_issuer(issuer):
                metadata = await fetch(http, second + OPENID_METADATA)
                if metadata and dialect.may_be_named(metadata["issuer"], issuer):
                    return published.joined(await _published(settings, http, metadata))
            return published
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RemoteError(f"{issuer} publishes no usable key set.") from error


async def _published(
    settings: Settings, http: httpx.AsyncClient, metadata: dict[str, Any]
) -> Published:
    key_set = await fetch(http, endpoint(settings, metadata, "jwks_uri"))
    return Published.by_provider(metadata["issuer"], key_set)
