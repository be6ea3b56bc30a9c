"""The agents that a caller may use, as the Agentic Resource Discovery specification lists them."""

import re
from typing import Any
from urllib.parse import urlsplit

from deputize.auth.caller import Caller
from deputize.hosting import WebHost
from deputize.remote.cards.catalog import CARD_TYPE

from ...registry import Entry, Registry
from .cards import own_card

_DOMAIN = re.compile(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]*")
# The specification's name for a publisher that has no domain.
_NO_DOMAIN = "agent.localhost"
_FEWEST_QUERIES, _MOST_QUERIES = 2, 5
_MOST_WORDS = 100


def catalog_for(host: WebHost, registry: Registry, caller: Caller) -> dict[str, Any]:
    entries = registry.store.entries
    usable = {name: e for name, e in sorted(entries.items()) if caller.may_use(name) and e.callable}
    pools = {e.record.pool: e for e in reversed(usable.values()) if e.record.pool}
    named = {name: entry for name, entry in pools.items() if name not in entries} | usable
    domain = urlsplit(host.url).hostname or ""
    publisher = domain if _DOMAIN.fullmatch(domain) else _NO_DOMAIN
    return {
        "specVersion": "1.0",
        "host": {"displayName": f"Deputize at {urlsplit(host.url).netloc}"},
        "entries": [_entry(host, registry, publisher, name, named[name]) for name in sorted(named)],
    }


def _entry(
    host: WebHost, registry: Registry, publisher: str, name: str, entry: Entry
) -> dict[str, Any]:
    card = own_card(host, name, entry)
    # An identifier is ASCII, and a name need not be.
    spelt = name if name.isascii() else "xn--" + name.encode("punycode").decode()
    tags = dict.fromkeys(tag for skill in card.skills for tag in skill.tags)
    listed = {
        "identifier": f"urn:air:{publisher}:{spelt}",
        "displayName": name,
        "type": CARD_TYPE,
        "url": f"{registry.address_of(name)}.well-known/agent-card.json",
        "description": card.description,
        "version": card.version,
        "capabilities": [skill.id for skill in card.skills[:_MOST_WORDS]],
        "tags": list(tags)[:_MOST_WORDS],
    }
    examples = dict.fromkeys(example for skill in card.skills for example in skill.examples)
    if len(examples) >= _FEWEST_QUERIES:
        listed["representativeQueries"] = list(examples)[:_MOST_QUERIES]
    return listed
