"""An httpx transport over aiohttp, which connects only to checked addresses, or to the proxy.

httpx's own pool costs CPU in proportion to the streams that are open. The httpx-aiohttp package
reports a connection lost after sending as a failure to connect, and delegation rests on telling
the two apart.
"""

import io
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from http import HTTPStatus

import aiohttp
import httpx
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.helpers import is_ip_address
from aiohttp.http_exceptions import HttpProcessingError

Admit = Callable[[str, int], Awaitable[list[str]]]
ProxyFor = Callable[[str, int], Awaitable[str | None]]

# Common servers close an idle connection after 2 or 5 s. A request that crosses with that close
# has an unknown outcome, so we stop using the connection first.
_IDLE_SECONDS = 1.8
_NO_AUTO_HEADERS = ("User-Agent", "Accept", "Accept-Encoding", "Content-Type")
_ssl_context = cache(httpx.create_ssl_context)
_LARGE_BYTES = 2**20


class PinnedTransport(httpx.AsyncBaseTransport):
    """Raises `ConnectError` or `ConnectTimeout` only if the request surely did not arrive."""

    def __init__(self, admit: Admit, proxy_for: ProxyFor, limit: int) -> None:
        self._admit = admit
        self._proxy_for = proxy_for
        self._limit = limit
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        timeout = request.extensions.get("timeout", {})
        streamed = not isinstance(request.stream, httpx.ByteStream)
        if streamed:
            request.headers.pop("transfer-encoding", None)  # aiohttp frames the body itself.
        proxy = None
        try:
            url = yarl.URL(str(request.url), encoded=True)
            host, port = url.raw_host or "", url.port or 0
            proxy = await self._proxy_for(host, port)
            if is_ip_address(host):  # aiohttp asks the resolver about names only.
                await self._admit(host, port)
            response = await self._open(proxy).request(
                request.method,
                url.with_user(None),
                headers=request.headers.multi_items(),
                data=request.stream if streamed else _body(request.read()),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(
                    connect=timeout.get("connect"), sock_read=timeout.get("read")
                ),
                ssl=_ssl_context() if url.scheme == "https" else True,
            )
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            raise _translate(error, proxied=proxy is not None) from error
        if proxy and response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            response.release()
            raise _refused_by_proxy(response.status)
        # aiohttp inflates a body in bounded pieces, where httpx would inflate each read whole.
        headers = [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]
        return httpx.Response(response.status, headers=headers, stream=_Body(response, self._limit))

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _open(self, proxy: str | None) -> aiohttp.ClientSession:
        if proxy not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                # The operator chose the proxy, and nobody else may call its address.
                resolver=None if proxy else _Resolver(self._admit),
                keepalive_timeout=_IDLE_SECONDS,
                socket_factory=_probing_socket,
            )
            self._sessions[proxy] = aiohttp.ClientSession(
                connector=connector,
                proxy=proxy,
                cookie_jar=aiohttp.DummyCookieJar(),
                skip_auto_headers=_NO_AUTO_HEADERS,
            )
        return self._sessions[proxy]


class _Resolver(AbstractResolver):
    """The addresses that were checked are the ones dialled, so a second answer from DNS is moot."""

    def __init__(self, admit: Admit) -> None:
        self._admit = admit

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await self._admit(host, port)
        ]

    async def close(self) -> None:
        pass


class _Body(httpx.AsyncByteStream):
    """A body ends at `limit`, whoever reads it, unless the request asked for an event stream."""

    def __init__(self, response: aiohttp.ClientResponse, limit: int) -> None:
        self._response = response
        self._limit = limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            while chunk := await self._response.content.readany():
                size += len(chunk)
                if size > self._limit and not self._is_stream():
                    raise httpx.RemoteProtocolError("the answer is too large")
                yield chunk
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            raise _translate(error) from error

    async def aclose(self) -> None:
        self._response.release()

    def _is_stream(self) -> bool:
        return "event-stream" in self._response.request_info.headers.get("Accept", "")


def _probing_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    """A stream may be silent for hours, so only TCP's probes can notice a host that vanished."""
    made = socket.socket(info[0], info[1], info[2])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, seconds in (("TCP_KEEPIDLE", 30), ("TCP_KEEPINTVL", 10)):
        if hasattr(socket, name):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), seconds)
    return made


def _translate(error: Exception, *, proxied: bool = False) -> httpx.TransportError:
    match error:
        case aiohttp.ConnectionTimeoutError():
            return httpx.ConnectTimeout("timed out while connecting")
        case aiohttp.ClientConnectorCertificateError():
            return httpx.ConnectError(f"its certificate is not valid: {error.certificate_error}")
        case aiohttp.ClientHttpProxyError():
            return _refused_by_proxy(error.status)
        case aiohttp.ClientProxyConnectionError():
            return httpx.ConnectError(f"the proxy at {error.host}:{error.port} does not answer")
        case aiohttp.ClientConnectorDNSError() if proxied:
            return httpx.ConnectError(f"the proxy's name, {error.host}, does not resolve")
        case aiohttp.ClientConnectorError():
            cause = error.os_error
            refused = isinstance(cause, ConnectionRefusedError) or "call failed" in str(cause)
            return httpx.ConnectError("connection refused" if refused else str(cause))
        case _ if "Cannot write to closing transport" in f"{error} {error.__cause__}":
            # A kept connection was found closed, so the request never left whole.
            return httpx.ConnectError("the connection was closed")
        case TimeoutError():
            return httpx.ReadTimeout("timed out waiting for the answer")
        case aiohttp.InvalidURL():
            return httpx.ConnectError("that is not a valid address")
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return httpx.RemoteProtocolError("the answer is not valid HTTP")
        case ValueError():
            # Its text would repeat the header, which may be a secret.
            return httpx.LocalProtocolError("the address or a header cannot be sent")
    return httpx.ReadError("the connection closed before the answer was whole")


def _refused_by_proxy(status: int) -> httpx.ConnectError:
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return httpx.ConnectError("the proxy wants a name and password in DEPUTIZE_OUTBOUND_PROXY")
    return httpx.ConnectError(f"the proxy would not connect to it (HTTP {status})")


def _body(content: bytes) -> bytes | io.BytesIO | None:
    """aiohttp writes bytes in one go, and a file in pieces that let other tasks run between."""
    return io.BytesIO(content) if len(content) > _LARGE_BYTES else content or None
