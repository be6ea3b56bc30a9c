"""The one way out of a service: for cards, calls, keys, webhooks and fetch tools alike."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies

import httpx

from deputize.remote.errors import BlockedError, BrokenAnswerError, NotDeliveredError
from deputize.remote.guard import Guard, may_be_loopback
from deputize.remote.transport import PinnedTransport
from deputize.settings import Settings

Resolve = Callable[[str], Awaitable[Sequence[str]]]

_LOOK_UP_SECONDS = 2


async def _system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(info[4][0]) for info in found]


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """A cookie set for one caller's request must not ride on the next caller's."""


class _Client(httpx.AsyncClient):
    cookies = _NoCookies()  # type: ignore[override]

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        try:
            return await super().send(request, **options)
        except UnicodeError as error:  # httpx lets this out for a Location of bad Punycode.
            raise httpx.RemoteProtocolError("it redirects to an invalid address") from error


class Outbound:
    """Holds `client`, which raises `BlockedError` for any request or redirect that may not go.

    The addresses that the operator configured (the network, its issuer and its agents) may be
    called though they are private, on their own port; `allow` adds more of that kind.
    """

    def __init__(
        self, settings: Settings, *, allow: Iterable[str] = (), resolve: Resolve = _system_resolver
    ) -> None:
        configured = filter(None, (settings.url, settings.issuer, *settings.agents))
        self._guard = Guard(
            [*settings.outbound_allow, *configured, *allow], loopback=may_be_loopback(settings.host)
        )
        self._proxy = settings.outbound_proxy
        # What is configured may well be outside, so only the allow-list itself bypasses the proxy.
        self._bypass = Guard(settings.outbound_allow, loopback=False)
        self.max_answer_bytes = settings.max_body_bytes
        self.max_task_bytes = 2 * settings.max_body_bytes
        """A task holds its request beside its answer, and a run holds its answer twice."""
        self.max_card_bytes = settings.max_card_bytes
        self._resolve = resolve
        self._literals: set[tuple[str, int]] = set()
        self.client: httpx.AsyncClient = _Client(
            transport=PinnedTransport(self.addresses, self.proxy_for, 3 * settings.max_body_bytes),
            event_hooks={"request": [_check_scheme]},
            headers={"User-Agent": "deputize", "Accept-Encoding": "gzip"},
            timeout=httpx.Timeout(30, connect=10),
            max_redirects=5,
            trust_env=False,
        )

    async def check(self, url: str) -> None:
        """Refuse an address now, as a request to it would be later. Nothing is sent."""
        try:
            request = httpx.Request("GET", url)
        except (httpx.InvalidURL, ValueError):
            raise BlockedError("Refusing to call an address that is not a valid URL.") from None
        await _check_scheme(request)
        _, host, port = origin_of(request.url)
        try:
            if await self.proxy_for(host, port) is None:
                await self.addresses(host, port)
        except OSError as error:
            raise NotDeliveredError(f"Cannot reach {host}: {error}.") from error

    async def proxy_for(self, host: str, port: int) -> str | None:
        """The proxy through which to call a host, or None to call one of its `addresses`."""
        if self._proxy is None:
            return None
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                found = await self._resolve(host)
        except (OSError, UnicodeError):
            found = []
        outside = self._bypass.is_outside(host, port, found)
        return self._proxy.get_secret_value() if outside else None

    async def addresses(self, host: str, port: int) -> list[str]:
        """The addresses of a host that may be connected to."""
        if (host, port) in self._literals:
            return [host]
        try:
            ip_address(host)
        except ValueError:
            return self._guard.admit(host, port, await self._look_up(host))
        admitted = self._guard.admit(host, port, [host])
        if len(self._literals) < 10_000:
            self._literals.add((host, port))
        return admitted

    async def aclose(self) -> None:
        await self.client.aclose()

    async def _look_up(self, host: str) -> Sequence[str]:
        if ":" in host or host.replace(".", "").isdigit():
            # Libraries disagree on what 2130706433 or 0177.1 mean.
            raise BlockedError(f"Refusing to call {host}: write the address in its usual form.")
        try:
            if found := await self._resolve(host):
                return found
        except (OSError, UnicodeError):
            pass
        if self._proxy is None and "https" in getproxies() and self._bypass.is_outside(host, 0, []):
            raise OSError("the name does not resolve. To use a proxy, set DEPUTIZE_OUTBOUND_PROXY")
        raise OSError("the name does not resolve")


def origin_of(url: httpx.URL) -> tuple[str, str, int]:
    return url.scheme, url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)


async def release(response: httpx.Response) -> None:
    """Close a streamed response, and let its request's body be freed at once.

    httpx's response and its stream refer to each other. They would keep the body, however large,
    until the cycle collector ran, and that counts objects, not bytes.
    """
    await response.aclose()
    response.stream = httpx.ByteStream(b"")


async def read_body(response: httpx.Response, limit: int) -> bytes:
    """Read a streamed response, and stop as soon as it passes `limit` bytes."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            raise BrokenAnswerError(f"The answer is larger than the limit of {limit:,} bytes.")
    return bytes(body)


async def _check_scheme(request: httpx.Request) -> None:
    url = request.url
    if (
        url.scheme not in ("http", "https")
        or not url.raw_host
        or b"%" in url.raw_host
        or (url.port or 0) > 65535
    ):
        raise BlockedError("Refusing to call an address that is not an http(s) URL.")
