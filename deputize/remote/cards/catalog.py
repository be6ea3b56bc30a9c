"""Catalogs of agents, as the Agentic Resource Discovery specification (ARD) has them.

Version 0.9 puts a catalog at `ai-catalog.json`, and 0.91 at `ard.json` (5.1). The entries are the
same.
"""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx

from deputize.auth.addresses import canonical
from deputize.errors import RemoteError
from deputize.remote.cards.finding import fetch_card
from deputize.remote.cards.upgrading import Json
from deputize.remote.errors import CardError
from deputize.remote.outbound import Outbound

PATHS = ("/.well-known/ard.json", "/.well-known/ai-catalog.json")
CARD_TYPE = "application/a2a-agent-card+json"
_CARD_TYPES = (CARD_TYPE, "application/agent-card+json")
_CATALOG_TYPE = "application/ai-catalog+json"
_MAX_DEPTH = 4
_MAX_ENTRIES = 1000


@dataclass(frozen=True)
class Listed:
    """An entry of a catalog: an agent's card or its URL, or else why it gives neither."""

    label: str
    url: str | None = None
    card: Json | None = None
    other: str = ""
    """Its media type, if it is not an agent."""
    fault: str = ""


def is_catalog(document: Json) -> bool:
    return "entries" in document and "skills" not in document


def site_of(url: str) -> str:
    """A URL's origin, spelt one way."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return canonical(f"{parts.scheme}://{parts.netloc}")


class CatalogReader:
    """Reads one catalog, and those inside it. `auth` goes to the origin of `home` alone."""

    def __init__(self, outbound: Outbound, home: str = "", auth: httpx.Auth | None = None) -> None:
        self._outbound, self._home, self._auth = outbound, home, auth
        self._seen: set[str] = set()
        self._count = 0

    async def fetch(self, url: str) -> Json:
        self._seen.add(url)
        auth = self._auth if site_of(url) == site_of(self._home) else None
        try:
            fetched = await fetch_card(url, self._outbound, address=url, auth=auth)
        except CardError as error:
            raise CardError(f"Found no catalog at {url}: {str(error).rstrip('.')}.") from None
        if fetched is None or not is_catalog(fetched.document):
            raise CardError(f"{url} is not a catalog: it has no `entries`.")
        return fetched.document

    async def read(self, catalog: Json, url: str = "") -> list[Listed]:
        """The entries, with a catalog inside it replaced by its own. `url` is where it is."""
        if not isinstance(catalog.get("entries"), list):
            raise CardError("The catalog's `entries` must be a list.")
        return [each async for each in self._walk(catalog, url, 1)]

    async def _walk(self, catalog: Json, base: str, depth: int) -> AsyncGenerator[Listed]:
        self._count += len(catalog["entries"])
        if self._count > _MAX_ENTRIES:
            raise CardError(f"The catalog has more than {_MAX_ENTRIES:,} entries.")
        for number, entry in enumerate(catalog["entries"], 1):
            kind, listed = _read_entry(entry, number, base)
            if listed.fault or kind != _CATALOG_TYPE:
                yield listed
            elif depth == _MAX_DEPTH:
                yield Listed(listed.label, fault=f"Catalogs may be nested {_MAX_DEPTH} deep.")
            elif listed.url not in self._seen:
                try:
                    inner = await self.fetch(listed.url) if listed.url else listed.card or {}
                    if not isinstance(inner.get("entries"), list):
                        raise CardError("Its `entries` must be a list.")
                except RemoteError as error:
                    yield Listed(listed.label, fault=str(error))
                    continue
                async for each in self._walk(inner, listed.url or base, depth + 1):
                    yield each


def _read_entry(entry: Any, number: int, base: str) -> tuple[str, Listed]:
    if not isinstance(entry, dict):
        return "", Listed(f"entry {number}", fault="It is not a JSON object.")
    label = str(entry.get("displayName") or entry.get("identifier") or f"entry {number}")[:100]
    kind = str(entry.get("type") or "").partition(";")[0].strip().lower()
    url, data = entry.get("url"), entry.get("data")
    if not kind:
        return kind, Listed(label, fault="It has no `type`.")
    if kind not in (*_CARD_TYPES, _CATALOG_TYPE):
        return kind, Listed(label, other=kind[:100])
    if isinstance(data, dict) and url is None:
        return kind, Listed(label, card=data)
    if not (isinstance(url, str) and url.strip()) or data is not None:
        return kind, Listed(label, fault="It must have either `url` or `data`.")  # ARD, 4.3.
    try:
        return kind, Listed(label, url=urljoin(base, url.strip()))
    except ValueError:
        return kind, Listed(label, fault="Its `url` is not an address.")
