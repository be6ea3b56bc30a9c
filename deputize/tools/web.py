"""Reading a web page, and searching the web. Both go through the outbound guard."""

import asyncio
import html
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, Literal, get_args

import httpx

from deputize.errors import ConfigError, RemoteError
from deputize.files import decode
from deputize.models.pictures import viewable
from deputize.protocol import File
from deputize.remote.outbound import Outbound, read_body
from deputize.runtime import TaskContext, host_of
from deputize.settings import Settings
from deputize.tools.documents.formats import read_document
from deputize.tools.tool import Arguments, Tool, Toolset, tool

Backend = Literal["searxng", "brave", "tavily"]

_MAX_BYTES = 10 * 1024 * 1024
_PAGE = 6000
_ADDRESSES = {
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
}


@tool(effect="read-only")
async def fetch_url(task: TaskContext, url: str, start: int = 0) -> str | File:
    """Read a web page or an online document as text, from the character `start` onwards."""
    client = host_of(task).outbound.client
    try:
        request = client.build_request("GET", url)
    except httpx.InvalidURL:
        raise ValueError("That is not a valid URL.") from None
    response, body = await _send(client, request, follow_redirects=True)
    try:
        text = await asyncio.to_thread(_page_text, response, body)
    except ValueError as error:
        if picture := viewable(File(str(response.url), body)):
            return picture
        raise ValueError(f"Cannot read {url}: {error}.") from error
    if not 0 <= start < max(len(text), 1):
        raise ValueError(f"The page has {len(text)} characters.")
    end = start + _PAGE
    rest = f"\n[The page goes on at start={end}.]" if end < len(text) else ""
    return f"[{response.url}]\n{text[start:end]}{rest}"


def _page_text(response: httpx.Response, body: bytes) -> str:
    kind = response.headers.get("content-type", "text/plain").partition(";")[0].strip().lower()
    if response.charset_encoding and kind.startswith("text/"):
        with suppress(LookupError, UnicodeError):
            body = body.decode(response.charset_encoding).encode()
    if "html" in kind:
        blocks = read_document("page.html", body)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        return decode(body, strict=True)
    else:
        blocks = read_document(response.url.path, body, kind)
    lines: list[str] = []
    above: tuple[str, ...] = ()
    for headings, text, _ in blocks:
        lines += [f"# {heading}" for heading in headings if heading not in above]
        lines.append(" ".join(text.split()))
        above = headings
    return "\n".join(lines)


class WebSearch(Toolset):
    """The `web_search` tool. SearXNG needs its `url`; Brave and Tavily need an `api_key`."""

    names = ("web_search",)

    def __init__(
        self, backend: Backend, *, url: str = "", api_key: str = "", results: int = 5
    ) -> None:
        if backend not in get_args(Backend):
            raise ConfigError(f"Web search is by {', '.join(get_args(Backend))}, not {backend!r}.")
        if backend != "searxng" and not api_key:
            raise ConfigError(f"Web search by {backend} needs an api_key.")
        self._url = url or _ADDRESSES.get(backend, "")
        if not self._url.startswith(("http://", "https://")):
            raise ConfigError(f"Web search by {backend} needs a url that starts with http(s)://.")
        self._backend, self._key, self._limit = backend, api_key.strip(), results

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        # The operator named this address, so it may be a private one. `fetch_url` still may not.
        self._outbound = Outbound(settings, allow=[self._url])
        async with aclosing(self._outbound):
            yield

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        return [tool(self.web_search, effect="read-only")]

    async def web_search(self, query: str) -> str:
        """Search the web. Gives the title, the address and an excerpt of each page found."""
        response, body = await _send(self._outbound.client, self._request(query))
        try:
            answer = json.loads(body)
            results = answer.get("web", answer).get("results", [])[: self._limit]
            return "\n\n".join(map(_result, results)) or "The search found nothing."
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RemoteError(f"{response.url.host} did not answer as {self._backend}.") from None

    def _request(self, query: str) -> httpx.Request:
        build = self._outbound.client.build_request
        match self._backend:
            case "searxng":
                url = self._url.rstrip("/").removesuffix("/search") + "/search"
                return build("GET", url, params={"q": query, "format": "json"})
            case "brave":
                headers = {"X-Subscription-Token": self._key, "Accept": "application/json"}
                asked: Arguments = {"q": query, "count": self._limit}
                return build("GET", self._url, params=asked, headers=headers)
            case "tavily":
                headers = {"Authorization": f"Bearer {self._key}"}
                asked = {"query": query, "max_results": self._limit}
                return build("POST", self._url, json=asked, headers=headers)


def _result(found: dict[str, Any]) -> str:
    excerpt = found.get("content") or found.get("description") or ""
    text = html.unescape(re.sub(r"</?(?:strong|b|em)>", "", f"{found['title']}: {excerpt}"))
    return f"[{found['url']}]\n{' '.join(text.split())[:500]}"


async def _send(
    client: httpx.AsyncClient, request: httpx.Request, *, follow_redirects: bool = False
) -> tuple[httpx.Response, bytes]:
    # By hand, since httpx reads the whole body of a redirect, however long.
    for _ in range(client.max_redirects + 1):
        try:
            response = await client.send(request, stream=True, follow_redirects=False)
            try:
                if response.is_success:
                    return response, await read_body(response, _MAX_BYTES)
            finally:
                await response.aclose()
        except httpx.HTTPError as error:
            raise RemoteError(f"Cannot read from {request.url.host}: {error}.") from error
        if not (follow_redirects and response.next_request):
            raise RemoteError(f"{request.url.host} answered HTTP {response.status_code}.")
        request = response.next_request
    raise RemoteError(f"{request.url.host} redirects too many times.")
