"""Finding an agent's card from whatever address a person has for it."""

import asyncio
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx

from deputize.remote.cards.reading import parse_card
from deputize.remote.cards.upgrading import Json
from deputize.remote.errors import BrokenAnswerError, CardError, NotDeliveredError
from deputize.remote.guard import may_be_loopback
from deputize.remote.outbound import Outbound, origin_of, read_body
from deputize.remote.wire.faults import read_retry_after

_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_SECONDS = 15


@dataclass(frozen=True)
class Fetched:
    document: Json
    url: str
    """Where the card is."""
    address: str
    """Where the agent is, going by what was typed."""
    validators: dict[str, str] = field(default_factory=dict)
    """The headers that ask for the card only if it has changed."""


class AbsentError(CardError):
    """There is nothing at one of the places to look."""


async def find_card(typed: str, outbound: Outbound, *, auth: httpx.Auth | None = None) -> Fetched:
    """Look from an origin, an RPC endpoint or the card's own URL, with or without a scheme."""
    *others, last = spellings(typed)
    for url in others:
        try:
            return await _search(url, outbound, auth)
        except NotDeliveredError as error:
            # Plain HTTP is no remedy for a bad certificate or for an address that is refused.
            if type(error) is not NotDeliveredError or "certificate" in str(error):
                raise
    return await _search(last, outbound, auth)


def spellings(typed: str) -> list[str]:
    """The URLs that an address may stand for. Without a scheme, TLS is tried first."""
    text = typed.strip()
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        valid = url.hostname and url.port != 0 and " " not in url.netloc
        valid = valid and bool(httpx.URL(url._replace(scheme="http").geturl()).host)
    except (ValueError, httpx.InvalidURL):
        valid = False
    if not valid or url.scheme not in ("", "http", "https"):
        raise CardError(f"{text.rpartition('@')[2][:80]!r} is not an http(s) address.")
    if url.username is not None:
        raise CardError("Leave the user name and password out of the address; give credentials.")
    schemes = ["http", "https"] if may_be_loopback(url.hostname or "") else ["https", "http"]
    url = url._replace(fragment="")
    return [
        url._replace(scheme=each).geturl() for each in ([url.scheme] if url.scheme else schemes)
    ]


def places(url: str) -> list[tuple[str, str]]:
    """Where to look for a card, in order, each with the agent's address that it implies."""
    parts = urlsplit(url)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    exact = parts._replace(path=path).geturl()
    if "/.well-known/" in path or path.endswith(".json"):
        prefix = path.partition("/.well-known/")[0] if "/.well-known/" in path else ""
        # Only beside the one named: another agent may be at the origin.
        siblings = [origin + prefix + each for each in _PATHS] if path.endswith(_PATHS) else []
        return [(each, origin + prefix) for each in dict.fromkeys([exact, *siblings])]
    urls = [origin + path + each for each in _PATHS] + ([exact] if path else [])
    urls += [origin + each for each in _PATHS]
    return [(each, origin + parts.path) for each in dict.fromkeys(urls)]


async def fetch_card(
    url: str,
    outbound: Outbound,
    *,
    address: str,
    auth: httpx.Auth | None = None,
    validators: dict[str, str] | None = None,
) -> Fetched | None:
    """The card at a known place, or None if `validators` show that it has not changed."""
    headers = {"Accept": "application/json", "A2A-Version": "1.0", **(validators or {})}
    try:
        async with asyncio.timeout(_SECONDS):
            response, signed = await _get(httpx.URL(url), headers, outbound, auth)
            try:
                if response.status_code == 304 and validators:
                    return None
                _check_status(response, url, signed=signed)
                raw = await read_body(response, outbound.max_card_bytes)
            finally:
                await response.aclose()
    except BrokenAnswerError:
        limit = f"{outbound.max_card_bytes:,} bytes (max_card_bytes)"
        raise CardError(f"The card is larger than the limit of {limit}.") from None
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise NotDeliveredError(f"Cannot reach {url}: {str(error) or 'timed out'}.") from error
    if raw.lstrip().startswith(b"<"):
        raise AbsentError("HTML")  # Web apps answer any path with their page.
    seen = {ask: response.headers.get(name, "") for name, ask in _VALIDATORS.items()}
    kept = {ask: value for ask, value in seen.items() if value and value.isascii()}
    return Fetched(parse_card(raw, outbound.max_card_bytes), url, address, kept)


async def _search(typed: str, outbound: Outbound, auth: httpx.Auth | None) -> Fetched:
    faults: list[CardError] = []
    misses = []
    for url, address in places(typed):
        named = url.endswith(".json") or url == places(typed)[0][0]
        try:
            fetched = await fetch_card(url, outbound, address=address, auth=auth)
            if fetched and not fetched.document.keys().isdisjoint(("name", "url", "skills")):
                return fetched
            misses.append(f"{url} (JSON that is no card: it has no name)")
        except CardError as error:
            if named and not isinstance(error, AbsentError):
                faults.append(CardError(f"{url}: {error}"))
            misses.append(f"{url} ({str(error).rstrip('.')})")
        # A damaged card here must not be passed over for another agent's at the origin.
        if faults and not url.endswith(_PATHS[0]):
            break
    raise faults[0] if faults else CardError(f"Found no Agent Card. Tried {', '.join(misses)}.")


async def _get(
    url: httpx.URL, headers: dict[str, str], outbound: Outbound, auth: httpx.Auth | None
) -> tuple[httpx.Response, bool]:
    """Follow redirects. Gives the answer, and whether it is to a request with credentials.

    They go only to the first origin, and only once it asks.
    """
    home, client = origin_of(url), outbound.client
    for _ in range(client.max_redirects + 1):
        response = await client.send(client.build_request("GET", url, headers=headers), stream=True)
        signed = response.status_code in (401, 403) and auth is not None and origin_of(url) == home
        if signed:
            await response.aclose()
            request = client.build_request("GET", url, headers=headers)
            response = await client.send(request, auth=auth, stream=True)
        if response.next_request is None:
            return response, signed
        await response.aclose()
        url = response.next_request.url
    raise AbsentError("too many redirects")


def _check_status(response: httpx.Response, url: str, *, signed: bool) -> None:
    status = response.status_code
    if status in (429, 503):
        wait = read_retry_after(response.headers.get("retry-after"))
        raise NotDeliveredError(f"{url} is busy (HTTP {status}).", busy=True, retry_after=wait)
    if status in (401, 403):
        problem = "refused our credentials" if signed else "asks for credentials"
        raise AbsentError(f"HTTP {status}, which {problem}")
    if status != 200:
        raise AbsentError(f"HTTP {status}")
    if "event-stream" in response.headers.get("content-type", ""):
        raise AbsentError("a stream")
